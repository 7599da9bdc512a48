//! The target and the weights, which are columns of the table or files beside it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Expected, Hints, Unread};
use crate::error::{Cause, Error, Result};
use crate::options::Dialect;
use crate::table::{Cells, Format, Heading, Sheet, find};

/// Where one value for each row is to be found.
pub(crate) enum Series {
    Column(usize),
    File(PathBuf),
}

impl Series {
    /// Whether `name` stands for a column of such a file and not for another file.
    pub fn is_column(format: Format, name: &str) -> bool {
        match format {
            Format::Delimited | Format::Parquet => true,
            Format::Libsvm => false,
            Format::Npy => name.parse::<usize>().is_ok(),
        }
    }

    /// Without a name, it is the file's own labels.
    pub fn find(format: Format, names: &[String], name: Option<&str>) -> Result<Self> {
        match (name, format) {
            (Some(name), _) if Self::is_column(format, name) => {
                Ok(Self::Column(find(names, &[name])?[0]))
            }
            (Some(path), _) if path == "-" || Path::new(path).exists() => {
                Ok(Self::File(path.into()))
            }
            (Some(path), _) => Err(Cause::NoSuchFile(path.into()).into()),
            (None, Format::Libsvm) => Ok(Self::Column(0)),
            (None, Format::Npy) => Err(Cause::NoTargetFile.into()),
            (None, _) => Err(Cause::NoTarget { columns: names.into() }.into()),
        }
    }

    fn read(self, table: &Arc<Sheet>) -> Result<Place> {
        match self {
            Self::Column(column) => Ok((table.clone(), column)),
            Self::File(path) => Error::within(&path, || {
                let whole =
                    table.job.agree(only_column(&path, table, table.style.given.clone()))?;
                Ok((whole.beside(table)?.into(), 0))
            }),
        }
    }
}

/// All of a file, which must have one value for each of the table's rows.
fn only_column(path: &Path, table: &Sheet, dialect: Dialect) -> Result<Sheet> {
    let hints = Hints { dialect, ..Hints::default() };
    let file = Unread::open(table.job.alone(), vec![path.into()], hints)?;
    let Heading { names, style, .. } = &file.heading;
    style.format.require_table()?;
    let width = names.len();
    let mut sheet = file.read(&vec![Expected::default(); width])?;
    if (sheet.rows, width) != (table.rows, 1) {
        return Err(Cause::NotOneColumn { wanted: table.rows, rows: sheet.rows, width }.into());
    } else if !sheet.style.has_header {
        let stem = Path::new(path.file_stem().unwrap_or_default()).with_extension("");
        sheet.names[0] = stem.display().to_string();
    }
    Ok(sheet)
}

/// A sheet, and a column of it.
type Place = (Arc<Sheet>, usize);

/// A table with its targets and weights, whose sheets have slots of the same lengths.
pub(crate) struct Input {
    pub table: Arc<Sheet>,
    /// The target and the weights.
    series: [Option<Place>; 2],
}

impl Input {
    pub fn new(table: Sheet, target: Option<Series>, weights: Option<Series>) -> Result<Self> {
        let table = Arc::new(table);
        let read = |series: Option<Series>| series.map(|series| series.read(&table)).transpose();
        Ok(Self { series: [read(target)?, read(weights)?], table })
    }

    /// The positions of the target and of the weights, if they are among the table's features.
    pub fn taken(&self) -> [Option<usize>; 2] {
        let is_own =
            |sheet| Arc::ptr_eq(sheet, &self.table) && self.table.style.format != Format::Libsvm;
        self.series.each_ref().map(|it| it.as_ref().filter(|it| is_own(&it.0)).map(|it| it.1))
    }

    pub fn target(&self) -> Result<Option<Cells>> {
        self.cells(0)
    }

    pub fn weights(&self) -> Result<Option<Cells>> {
        self.cells(1)
    }

    fn cells(&self, series: usize) -> Result<Option<Cells>> {
        let Some((sheet, column)) = &self.series[series] else { return Ok(None) };
        let mut cells = Cells::of(sheet, &[*column])?.remove(0);
        if !Arc::ptr_eq(sheet, &self.table) {
            cells.notes.clone_from(&sheet.notes);
        }
        Ok(Some(cells))
    }

    /// The other rows, and the held ones.
    pub fn split(self, is_held: &(dyn Fn(usize, usize) -> bool + Sync)) -> Result<[Self; 2]> {
        let tables = self.table.split(is_held)?.map(Arc::new);
        let mut halves = tables.clone().map(|table| Self { table, series: [None, None] });
        for (at, series) in self.series.iter().enumerate() {
            let Some((sheet, column)) = series else { continue };
            let is_own = Arc::ptr_eq(sheet, &self.table);
            let sheets = if is_own { tables.clone() } else { sheet.split(is_held)?.map(Arc::new) };
            halves
                .iter_mut()
                .zip(sheets)
                .for_each(|(half, it)| half.series[at] = Some((it, *column)));
        }
        Ok(halves)
    }
}

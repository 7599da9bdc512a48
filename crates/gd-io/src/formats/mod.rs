//! From a file of any format to its cells, before its columns are given their roles.

mod delimited;
mod float;
mod grid;
mod libsvm;
mod npy;
mod source;
mod table;

use std::mem::take;
use std::path::Path;

use crate::cell::Kind;
use crate::error::{Cause, Error, Result};
use crate::features::Features;
use crate::options::Dialect;
pub(crate) use grid::{Grid, Text};
pub(crate) use libsvm::Libsvm;
use source::Source;
pub(crate) use table::{Cells, Table, find, positions};

/// What the caller already knows about a file.
pub(crate) struct Hints<'a> {
    pub dialect: &'a Dialect,
    /// Columns that it will ask for. The row that names one is the header.
    pub names: Vec<&'a str>,
    /// Whether a file of bare labels is libsvm.
    pub libsvm: bool,
    /// Whether a row of empty cells is a row.
    pub keeps_gaps: bool,
    /// What it expects of each column of a table, whose rows are not read yet.
    pub expect: &'a dyn Fn(&Table) -> Result<Vec<Expected>>,
}

#[derive(Clone, Default)]
pub(crate) struct Expected {
    /// Whether even numbers must keep their spelling.
    pub verbatim: bool,
    pub holds: Holds,
}

/// What is data in a column. Any other cell in the last rows may belong to a footer.
#[derive(Clone, Default)]
pub(crate) enum Holds {
    #[default]
    Unknown,
    Values(Kind),
    Anything,
}

pub(crate) enum Input {
    Table(Box<Table>),
    /// Only finite numbers, which may serve as features as they are.
    Array(Features),
    Libsvm(Libsvm),
}

impl Input {
    pub fn open(path: &Path, hints: &Hints) -> Result<Self> {
        let mut input = match source::open(path, hints.dialect.encoding.as_deref())? {
            Source::Npy(stream, start, file) => npy::read(stream, &start, file)?,
            Source::Text(mut lines) => {
                match libsvm::is_libsvm(lines.head()?).unwrap_or(hints.libsvm) {
                    true => Self::Libsvm(Libsvm::read(lines)?),
                    false => Self::Table(delimited::read(lines, hints)?.into()),
                }
            }
        };
        let missing = hints.dialect.missing_numbers();
        if !missing.is_empty() {
            let grid = &mut input.table()?.grid;
            grid.spell(0..grid.width, |number| missing.contains(&number));
        }
        if let Self::Table(table) = &mut input {
            table.style.given = hints.dialect.clone();
        }
        if input.rows() == 0 { Err(Cause::NoRows.into()) } else { Ok(input) }
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Table(table) => table.grid.rows(),
            Self::Array(array) => array.dim().0,
            Self::Libsvm(libsvm) => libsvm.labels.rows(),
        }
    }

    /// Whether `name` stands for a column of this file and not for another file.
    pub fn has_column_for(&self, name: &str) -> bool {
        match self {
            Self::Table(table) if table.style.separator.is_some() => true,
            Self::Libsvm(_) => false,
            _ => name.parse::<usize>().is_ok(),
        }
    }

    /// The target or the weights, as a table of one column.
    pub fn series(&mut self, name: Option<&str>, dialect: &Dialect) -> Result<Table> {
        match (name, &*self) {
            (Some(path), _) if !self.has_column_for(path) => {
                let path = Path::new(path);
                if !path.exists() && path != "-" {
                    return Err(Cause::NoSuchFile(path.display().to_string()).into());
                }
                Error::within(path, || series_file(path, self.rows(), dialect))
            }
            (_, Self::Libsvm(libsvm)) => {
                Ok(Table { names: vec!["label".into()], ..Table::unnamed(libsvm.labels.column(0)) })
            }
            (Some(name), _) => self.table()?.extract(name),
            (None, Self::Table(table)) if table.style.separator.is_some() => {
                Err(Cause::NoTarget { columns: table.names.clone() }.into())
            }
            (None, _) => Err(Cause::NoTargetFile.into()),
        }
    }

    /// A copy of some rows.
    pub fn select(&mut self, rows: &[usize]) -> Result<Self> {
        match self {
            Self::Libsvm(libsvm) => libsvm.select(rows).map(Self::Libsvm),
            _ => Ok(Self::Table(self.table()?.select(rows)?.into())),
        }
    }

    /// The table, into which an array is turned first.
    pub fn table(&mut self) -> Result<&mut Table> {
        if let Self::Array(array) = self {
            *self = Self::Table(npy::table(array)?.into());
        }
        let wanted = "a table, which has names, categories and missing cells";
        if let Self::Table(table) = self {
            Ok(table)
        } else {
            Err(Cause::Format { found: "libsvm", wanted }.into())
        }
    }
}

/// The only column of a file, which must have `wanted` rows.
fn series_file(path: &Path, wanted: usize, dialect: &Dialect) -> Result<Table> {
    let expect = &|table: &Table| Ok(vec![Expected::default(); table.grid.width]);
    let hints = Hints { dialect, names: Vec::new(), libsvm: false, keeps_gaps: false, expect };
    let mut table = take(Input::open(path, &hints)?.table()?);
    let (rows, width) = (table.grid.rows(), table.grid.width);
    if (rows, width) != (wanted, 1) {
        return Err(Cause::NotOneColumn { wanted, rows, width }.into());
    } else if !table.style.has_header {
        let stem = Path::new(path.file_stem().unwrap_or_default()).with_extension("");
        table.names[0] = stem.display().to_string();
    }
    Ok(Table { file: path.into(), ..table })
}

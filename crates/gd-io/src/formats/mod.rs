//! From a file of any format to its cells, before its columns are given their roles.

mod delimited;
mod float;
mod grid;
mod libsvm;
mod npy;
mod source;
mod table;

use std::mem::take;
use std::path::{Path, PathBuf};

use crate::cell::Kind;
use crate::error::{Cause, Error, Result};
use crate::features::Features;
use crate::note::Note;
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
    Table(Table),
    /// Only finite numbers, which may serve as features as they are.
    Array(Features),
    Libsvm(Libsvm),
}

impl Input {
    pub fn open(path: &Path, hints: &Hints, notes: &mut Vec<Note>) -> Result<Self> {
        let input = match source::open(path, hints.dialect.encoding.as_deref())? {
            Source::Npy(stream, start, file) => npy::read(stream, &start, file)?,
            Source::Text(mut lines) => {
                let head = lines.head()?;
                let start = &head[..head.len().min(4096)];
                // Text has hardly any control characters, and UTF-16 and binary files have many.
                if 20 * start.iter().filter(|&&byte| byte < b'\t').count() > start.len().max(60) {
                    return Err(Cause::NotUtf8.into());
                } else if libsvm::is_libsvm(head).unwrap_or(hints.libsvm) {
                    Self::Libsvm(Libsvm::read(lines)?)
                } else {
                    Self::Table(delimited::read(lines, hints, notes)?)
                }
            }
        };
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
            Self::Table(table) if table.separator.is_some() => true,
            Self::Libsvm(_) => false,
            _ => name.parse::<usize>().is_ok(),
        }
    }

    /// The target or the weights as a table of one column, and its position if it is this file's.
    pub fn series(
        &mut self,
        name: Option<&str>,
        dialect: &Dialect,
        notes: &mut Vec<Note>,
    ) -> Result<(Table, Option<usize>)> {
        match (name, &*self) {
            (Some(path), _) if !self.has_column_for(path) => {
                Ok((series_file(Path::new(path), self.rows(), dialect, notes)?, None))
            }
            (_, Self::Libsvm(libsvm)) => {
                let labels = Table::unnamed(libsvm.labels.column(0));
                Ok((Table { names: vec!["label".into()], ..labels }, None))
            }
            (Some(name), _) => {
                let table = self.table()?;
                let column = find(&table.names, &[name])?[0];
                Ok((table.extract(column), Some(column)))
            }
            (None, Self::Table(table)) if table.separator.is_some() => {
                Err(Cause::NoTarget { columns: table.names.clone() }.into())
            }
            (None, _) => Err(Cause::NoTargetFile.into()),
        }
    }

    /// The table, into which an array is turned first.
    pub fn table(&mut self) -> Result<&mut Table> {
        if let Self::Array(array) = self {
            *self = Self::Table(npy::table(array)?);
        }
        match self {
            Self::Table(table) => Ok(table),
            _ => Err(Cause::Format { found: "libsvm", wanted: "a table" }.into()),
        }
    }
}

/// The only column of a file, which must have `wanted` rows.
fn series_file(
    path: &Path,
    wanted: usize,
    dialect: &Dialect,
    notes: &mut Vec<Note>,
) -> Result<Table> {
    if !path.exists() && path != "-" {
        return Err(Cause::NoSuchFile(path.display().to_string()).into());
    }
    let expect = &|table: &Table| Ok(vec![Expected::default(); table.grid.width]);
    let hints = Hints { dialect, names: Vec::new(), libsvm: false, keeps_gaps: false, expect };
    let table = Input::open(path, &hints, notes).and_then(|mut input| input.table().map(take));
    let mut table = Table { file: path.into(), ..table.map_err(|error| error.in_file(path))? };
    if let (rows, width) = (table.grid.rows(), table.grid.width)
        && (rows, width) != (wanted, 1)
    {
        return Err(Error::from(Cause::NotOneColumn { wanted, rows, width }).in_file(path));
    } else if !table.has_header {
        let stem = PathBuf::from(path.file_stem().unwrap_or_default()).with_extension("");
        table.names[0] = stem.display().to_string();
    }
    Ok(table)
}

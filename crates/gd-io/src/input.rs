//! A parsed file of any format, before its columns are given their roles.

use std::path::Path;

use crate::dataset::Features;
use crate::error::{Cause, Error, Result, quoted};
use crate::layout::Hints;
use crate::libsvm::{Libsvm, is_libsvm};
use crate::npy;
use crate::source::{self, Source};
use crate::table::{Table, find, positions};
use crate::target::{Role, Series};

pub(crate) enum Input {
    Table(Table),
    Array(Features),
    Libsvm(Libsvm),
}

impl Input {
    pub fn open(path: &Path, hints: &Hints, notes: &mut Vec<String>) -> Result<Self> {
        let mut lines = match source::open(path)? {
            Source::Npy(stream, start, file) => {
                return npy::read(stream, &start, file).map(Self::Array);
            }
            Source::Text(lines) => lines,
        };
        let head = lines.head()?;
        let start = &head[..head.len().min(4096)];
        if 20 * start.iter().filter(|&&byte| byte < b'\t').count() > start.len().max(60) {
            return Err(Error::format("the file is binary, or UTF-16 without a byte-order mark"));
        }
        if is_libsvm(head).unwrap_or(hints.libsvm) {
            Libsvm::read(lines).map(Self::Libsvm)
        } else {
            Table::read(lines, hints, notes).map(Self::Table)
        }
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Table(table) => table.grid.rows(),
            Self::Array(array) => array.dim().0,
            Self::Libsvm(libsvm) => libsvm.labels.len(),
        }
    }

    /// Whether `name` stands for a column of this file and not for another file.
    pub fn has_column_for(&self, name: &str) -> bool {
        match self {
            Self::Table(_) => true,
            Self::Array(_) => name.parse::<usize>().is_ok(),
            Self::Libsvm(_) => false,
        }
    }

    /// The target or the weights, and their column if they are one.
    pub fn series(
        &mut self,
        name: Option<&str>,
        role: Role,
        notes: &mut Vec<String>,
    ) -> Result<(Series, Option<usize>)> {
        if let Some(path) = name.filter(|name| !self.has_column_for(name)) {
            if !Path::new(path).exists() && path != "-" {
                return Err(Error::unusable(format!(
                    "there is no file {}; for .npy and libsvm data, a target or weights are given as a file",
                    quoted(path)
                )));
            }
            return Ok((Series::of_file(path, self.rows(), role, notes)?, None));
        }
        match (self, name) {
            (Self::Libsvm(libsvm), _) => Ok((Series::of_labels(libsvm.labels.clone()), None)),
            (Self::Table(table), None) => {
                Err(Cause::NoTarget { columns: table.names.clone() }.into())
            }
            (Self::Array(_), None) => Err(Error::unusable(
                "a .npy matrix needs a target: give --target (for a test, --test-target) a second file, such as y.npy, or a column's number",
            )),
            (Self::Table(table), Some(name)) => {
                let column = find(&table.names, &[name])?[0];
                Ok((Series::of_column(table, column, role, notes)?, Some(column)))
            }
            (Self::Array(array), Some(name)) => {
                let column = find(&positions(array.dim().1), &[name])?[0];
                let mut table = array.column(column)?;
                Ok((Series::of_column(&mut table, 0, role, notes)?, Some(column)))
            }
        }
    }

    pub fn into_table(self) -> Result<Table> {
        match self {
            Self::Table(table) => Ok(table),
            Self::Array(array) => array.into_table(),
            Self::Libsvm(_) => Err(Error::format("the file is libsvm, but a table is needed")),
        }
    }
}

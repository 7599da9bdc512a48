//! What can go wrong, and where.

use std::collections::TryReserveError;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// A failure to read. It prints as ``cars.csv, line 7, column `weight`: `35o4` is not a number``.
#[derive(Debug, thiserror::Error)]
pub struct Error {
    /// The file at fault; `-` is standard input.
    pub file: PathBuf,
    /// The line or row at fault, where there is one.
    pub place: Option<Place>,
    /// The name of the column at fault, where there is one.
    pub column: Option<String>,
    /// What is wrong.
    pub cause: Cause,
}

/// A position in a file, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// A line of text, as an editor counts them.
    Line(usize),
    /// A row of a `.npy` array.
    Row(usize),
}

/// The kinds of failure. Each prints as a sentence that names the bad value.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The file could not be opened, read or decompressed.
    #[error("{0}")]
    Io(std::io::Error),
    /// The data does not fit in memory.
    #[error("there is not enough memory to hold the data")]
    Memory,
    /// The file is damaged, or in another format than it should be.
    #[error("{0}")]
    Format(String),
    /// The file is past one of the [`limits`](crate::limits).
    #[error("past the limit of {limit} {what}")]
    Limit {
        /// The limit.
        limit: usize,
        /// What it limits.
        what: &'static str,
    },
    /// A cell does not hold what its column needs.
    #[error("{} {problem}", quoted(.value))]
    Cell {
        /// The cell.
        value: String,
        /// What is wrong with it.
        problem: String,
    },
    /// A table was read for a fit without a target.
    #[error("name the column to predict with --target; the columns are {}", listed(.columns))]
    NoTarget {
        /// The columns of the file.
        columns: Vec<String>,
    },
    /// The options or the schema name columns that the file lacks.
    #[error("no column named {}; the columns are {}", listed(.missing), listed(.columns))]
    MissingColumns {
        /// The names that were not found.
        missing: Vec<String>,
        /// The columns of the file.
        columns: Vec<String>,
    },
    /// The file is well formed, but cannot serve as asked: no rows, one class, and the like.
    #[error("{0}")]
    Unusable(String),
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.file == Path::new("-") {
            write!(f, "standard input")?;
        } else {
            write!(f, "{}", self.file.display())?;
        }
        match self.place {
            Some(Place::Line(line)) => write!(f, ", line {line}")?,
            Some(Place::Row(row)) => write!(f, ", row {row}")?,
            None => {}
        }
        if let Some(column) = &self.column {
            write!(f, ", column {}", quoted(column))?;
        }
        write!(f, ": {}", self.cause)
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self { file: PathBuf::new(), place: None, column: None, cause }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Cause::Io(error).into()
    }
}

impl From<TryReserveError> for Error {
    fn from(_: TryReserveError) -> Self {
        Cause::Memory.into()
    }
}

impl Error {
    pub(crate) fn format(message: impl Into<String>) -> Self {
        Cause::Format(message.into()).into()
    }

    pub(crate) fn unusable(message: impl Into<String>) -> Self {
        Cause::Unusable(message.into()).into()
    }

    pub(crate) fn limit(limit: usize, what: &'static str) -> Self {
        Cause::Limit { limit, what }.into()
    }

    pub(crate) fn cell(value: impl Display, problem: impl Into<String>) -> Self {
        Cause::Cell { value: value.to_string(), problem: problem.into() }.into()
    }

    pub(crate) fn not_utf8() -> Self {
        Self::format("the text is not UTF-8 or UTF-16; save the file as CSV UTF-8")
    }

    pub(crate) fn at(mut self, place: Place) -> Self {
        self.place = Some(place);
        self
    }

    pub(crate) fn in_column(mut self, name: impl Display) -> Self {
        self.column = Some(name.to_string());
        self
    }

    /// Names the file, unless the error already names another one.
    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        if self.file.as_os_str().is_empty() {
            self.file = path.to_owned();
        }
        self
    }

    /// Turns a line within a block into a line of the file.
    pub(crate) fn after_lines(mut self, lines: usize) -> Self {
        if let Some(Place::Line(line)) = &mut self.place {
            *line += lines;
        }
        self
    }
}

/// A user's text for a message: short, and harmless on a terminal.
pub(crate) fn quoted(text: &str) -> String {
    let mut shown = String::from('`');
    for (count, c) in text.chars().enumerate() {
        match c {
            _ if count == 60 => return shown + "…`",
            c if c.is_control() => shown.extend(c.escape_default()),
            c => shown.push(c),
        }
    }
    shown + "`"
}

pub(crate) fn listed(names: &[impl AsRef<str>]) -> String {
    joined(names.iter().map(|name| quoted(name.as_ref())))
}

/// The first and last items of a list of any length.
pub(crate) fn joined(items: impl ExactSizeIterator<Item = String>) -> String {
    let count = items.len();
    let shown = items.enumerate().filter_map(|(i, item)| match i {
        _ if i < 20 || count - i <= 3 => Some(item),
        20 => Some(format!("… {} more …", count - 23)),
        _ => None,
    });
    shown.collect::<Vec<_>>().join(", ")
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

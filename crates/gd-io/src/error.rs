//! What can go wrong, and where.

use std::collections::TryReserveError;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::cell::Kind;
use crate::limits::CATEGORIES;
use crate::note::{Note, counted, listed, quoted};
use crate::options::Setting;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) const TOO_MANY_CATEGORIES: Cause =
    Cause::Limit { limit: CATEGORIES, what: "categories" };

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
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Place {
    /// A line of text, as an editor counts them.
    Line(usize),
    /// A row of a `.npy` array or a Parquet file.
    Row(usize),
}

/// The kinds of failure. Each prints as a sentence that names the bad value.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say what each is")]
pub enum Cause {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("there is not enough memory to hold the data")]
    Memory,
    #[error("a memory budget of {budget} bytes is too small; reading takes at least {least}")]
    Budget { budget: usize, least: usize },
    #[error(
        "the data needs a temporary file, which cannot be written in {}: {error}; TMPDIR can name another folder",
        .folder.display()
    )]
    TemporaryFile { folder: PathBuf, error: std::io::Error },
    /// What another rank met with.
    #[error("{message}")]
    Elsewhere { message: String, remedies: Vec<Setting> },
    #[error("{difference}, unlike {}", .first.display())]
    Unlike { first: Box<Path>, difference: String },
    #[error("the Parquet file cannot be read: {0}")]
    Parquet(String),
    #[error("it holds lists, records or binary data, and not one value for each row")]
    Nested,
    #[error("past the limit of {limit} {what}")]
    Limit { limit: usize, what: &'static str },
    #[error("the file is {found}; give {wanted}")]
    Format { found: &'static str, wanted: &'static str },
    #[error("the text is not UTF-8, or UTF-16 with a byte-order mark")]
    NotUtf8,
    #[error("there is no encoding called {}", quoted(.0))]
    UnknownEncoding(String),
    #[error("the .npy file is damaged: {0}")]
    Damaged(&'static str),
    #[error("the array of shape {0:?} is not a matrix with rows and columns")]
    Shape(Vec<usize>),
    #[error("the .npy type {} is not supported; convert it with astype(float) or astype(str)", quoted(.0))]
    ElementType(String),
    #[error("a quote is not closed")]
    OpenQuote,
    #[error(
        "a quote opens here and closes on line {0}, which would make one cell of the rows between; \
         write a quote that is text as \"\"\"\""
    )]
    StrayQuotes(usize),
    #[error("the row has {}, but the table has {}", counted(*.cells, "cell"), counted(*.width, "column"))]
    RowLength { cells: usize, width: usize },
    #[error("the header has {}, but the rows below have {}", counted(*.names, "name"), counted(*.width, "cell"))]
    HeaderLength { names: usize, width: usize },
    #[error("the file has no data rows")]
    NoRows,
    #[error("{} {problem}", quoted(.value))]
    Cell { value: String, problem: Problem },
    #[error("no target is given; the columns are {}", listed(.columns))]
    NoTarget { columns: Vec<String> },
    #[error("a .npy matrix needs a target: a second file, such as y.npy, or a column's number")]
    NoTargetFile,
    #[error("no column named {}; the columns are {}", listed(.missing), listed(.columns))]
    MissingColumns { missing: Vec<String>, columns: Vec<String> },
    #[error("no column named {}; the indices are {} to {}", quoted(.0), .1.start, .1.end - 1)]
    MissingIndex(String, std::ops::Range<u32>),
    #[error("{} could mean column {} or {}", quoted(&.0[0]), quoted(&.0[1]), quoted(&.0[2]))]
    AmbiguousName(Box<[String; 3]>),
    #[error("there is no file {}; a target or weights for .npy and libsvm data are a file", quoted(.0))]
    NoSuchFile(String),
    #[error("one value is needed for each of {}, but the file has {} of {}", counted(*.wanted, "row"), counted(*.rows, "row"), counted(*.width, "column"))]
    NotOneColumn { wanted: usize, rows: usize, width: usize },
    #[error("the file has {} and no names, but the model's file had {fitted}", counted(*.width, "column"))]
    Width { width: usize, fitted: usize },
    #[error("index 0 occurs, but the model's indices start at 1")]
    IndexZero,
    #[error("{0}")]
    Contradiction(&'static str),
    #[error("no column can serve as a feature.{}", sentences(.0))]
    NoFeatures(Vec<Note>),
    #[error("no row is usable.{}", sentences(.0))]
    NoUsableRows(Vec<Note>),
    #[error("it has no value from which to impute")]
    NothingToImpute,
    #[error("{} is not among {}", quoted(.level), listed(.levels))]
    NoSuchLevel { level: String, levels: Vec<String> },
    #[error("the target holds text, such as {}, so it needs a logistic model", quoted(.0))]
    TextTarget(String),
    #[error("the target has only one class, {}", quoted(.0))]
    OneClass(String),
    #[error("only one of two classes can be the positive one, and there are {0}")]
    NotTwoClasses(usize),
    #[error("the model has no class {}, only {}", listed(.unseen), listed(.known))]
    UnseenClasses { unseen: Vec<String>, known: Vec<String> },
}

/// What is wrong with a cell.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say what each is")]
pub enum Problem {
    #[error("is not {0}")]
    Not(Kind),
    #[error("is not a number like its column's, which have no unit")]
    Unit,
    #[error("is infinite or too large")]
    Infinite,
    #[error("has another decimal mark than its column")]
    OtherMark,
    #[error("orders day and month unlike its column")]
    OtherOrder,
    #[error("could mean {0} or {1}")]
    AmbiguousNumber(f64, f64),
    #[error("could be day first or month first")]
    AmbiguousDate,
    #[error("is a negative weight")]
    NegativeWeight,
    #[error("is out of the model's range: the target must be {0}")]
    OutOfRange(&'static str),
    #[error("is not {0}")]
    Syntax(&'static str),
    #[error("occurs twice in its row")]
    RepeatedIndex,
}

impl Cause {
    /// The settings of which one may mend this.
    pub fn remedies(&self) -> &[Setting] {
        use Setting::*;
        match self {
            Self::Elsewhere { remedies, .. } => remedies,
            Self::NotUtf8 => &[Encoding],
            Self::HeaderLength { .. } => &[Header],
            Self::NoTarget { .. } | Self::NoTargetFile => &[Target],
            Self::NoFeatures(_) => &[Features],
            Self::NoUsableRows(_) => &[Impute, Exclude],
            Self::Cell { problem, .. } => match problem {
                Problem::AmbiguousNumber(..) => &[Decimal],
                Problem::AmbiguousDate => &[DateOrder],
                Problem::Infinite | Problem::NegativeWeight | Problem::OutOfRange(_) => &[Missing],
                Problem::Syntax(_) | Problem::RepeatedIndex => &[],
                _ => &[Missing, Categorical, Exclude],
            },
            _ => &[],
        }
    }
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

impl<C: Into<Cause>> From<C> for Error {
    fn from(cause: C) -> Self {
        Self { file: PathBuf::new(), place: None, column: None, cause: cause.into() }
    }
}

/// An error on its way to the other ranks, where it prints as it does on its own.
#[derive(Serialize, Deserialize)]
pub(crate) struct Relayed(String, Option<Place>, Option<String>, String, Vec<Setting>);

impl From<&Error> for Relayed {
    fn from(Error { file, place, column, cause }: &Error) -> Self {
        let file = file.display().to_string();
        Self(file, *place, column.clone(), cause.to_string(), cause.remedies().into())
    }
}

impl From<Relayed> for Error {
    fn from(Relayed(file, place, column, message, remedies): Relayed) -> Self {
        Self { file: file.into(), place, column, cause: Cause::Elsewhere { message, remedies } }
    }
}

impl From<TryReserveError> for Cause {
    fn from(_: TryReserveError) -> Self {
        Self::Memory
    }
}

impl Error {
    pub(crate) fn limit(limit: usize, what: &'static str) -> Self {
        Cause::Limit { limit, what }.into()
    }

    pub(crate) fn cell(value: impl Display, problem: Problem) -> Self {
        Cause::Cell { value: value.to_string(), problem }.into()
    }

    pub(crate) fn on_line(self, line: usize) -> Self {
        Self { place: Some(Place::Line(line)), ..self }
    }

    pub(crate) fn in_column(self, name: impl Display) -> Self {
        Self { column: Some(name.to_string()), ..self }
    }

    /// Names the file, unless the error already names another one.
    pub(crate) fn in_file(self, path: &Path) -> Self {
        if self.file.as_os_str().is_empty() { Self { file: path.into(), ..self } } else { self }
    }

    /// Runs `read`, whose errors concern this file.
    pub(crate) fn within<T>(path: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
        read().map_err(|error| error.in_file(path))
    }

    /// Turns the lines within a block into lines of the file.
    pub(crate) fn after_lines(mut self, lines: usize) -> Self {
        if let Some(Place::Line(line)) = &mut self.place {
            *line += lines;
        }
        if let Cause::StrayQuotes(line) = &mut self.cause {
            *line += lines;
        }
        self
    }
}

fn sentences(notes: &[Note]) -> String {
    notes.iter().map(|note| format!(" {note}")).collect()
}

//! From files of any format to the stored rows of one table.

mod delimited;
mod float;
mod libsvm;
mod lines;
mod npy;
#[cfg(feature = "parquet")]
mod parquet;
mod series;
mod share;
mod source;
mod unread;

use std::path::Path;

use crate::cell::Kind;
use crate::error::{Cause, Result};
use crate::options::Dialect;
use crate::table::{Format, Heading};
use lines::Lines;
pub(crate) use series::{Input, Series};
use share::Sink;
use source::Source;
pub(crate) use unread::Unread;

/// What the caller already knows about the files.
#[derive(Clone, Default)]
pub(crate) struct Hints {
    pub dialect: Dialect,
    /// Columns that it will ask for. The row that names one is the header.
    pub names: Vec<String>,
    /// Whether a file of bare labels is libsvm.
    pub libsvm: bool,
    /// Whether a row of empty cells is a row.
    pub keeps_gaps: bool,
}

/// What the caller expects of a column.
#[derive(Clone, Default)]
pub(crate) struct Expected {
    /// Whether even numbers must keep their spelling.
    pub verbatim: bool,
    /// Whether even strings are read as the values that they spell.
    pub parsed: bool,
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

/// A file's rows, which are still to be read.
enum Body {
    Delimited(Lines, delimited::Layout),
    Libsvm(Lines),
    Npy(npy::Array),
    #[cfg(feature = "parquet")]
    Parquet(parquet::Columns),
}

impl Body {
    /// `None` for a file without any text.
    fn open(path: &Path, hints: &Hints) -> Result<Option<(Heading, Self)>> {
        let (mut heading, body) = match source::open(path, hints.dialect.encoding.as_deref())? {
            Source::Npy(file, start) => {
                let array = npy::Array::open(file, &start)?;
                (Heading::unnamed(Format::Npy, array.width), Self::Npy(array))
            }
            #[cfg(feature = "parquet")]
            Source::Parquet(file) => {
                let columns = parquet::Columns::open(file)?;
                (columns.heading(), Self::Parquet(columns))
            }
            #[cfg(not(feature = "parquet"))]
            Source::Parquet(_) => {
                let wanted = "another format, or turn on gd-io's feature `parquet`";
                return Err(Cause::Format { found: Format::Parquet.name(), wanted }.into());
            }
            Source::Text(mut lines) => match libsvm::is_libsvm(lines.head()?) {
                verdict if verdict.unwrap_or(hints.libsvm) => {
                    let names = vec!["label".into()];
                    (Heading { names, ..Heading::unnamed(Format::Libsvm, 1) }, Self::Libsvm(lines))
                }
                _ => match delimited::open(&mut lines, hints) {
                    Err(error) if matches!(error.cause, Cause::NoRows) => return Ok(None),
                    opened => opened.map(|(layout, it)| (it, Self::Delimited(lines, layout)))?,
                },
            },
        };
        heading.style.given = hints.dialect.clone();
        Ok(Some((heading, body)))
    }

    /// Leaves out the columns that are not among these, if the format can skip them.
    #[cfg_attr(not(feature = "parquet"), expect(unused_variables))]
    fn narrow(&mut self, heading: &mut Heading, needed: &[String]) {
        #[cfg(feature = "parquet")]
        if let Self::Parquet(columns) = self {
            columns.narrow(heading, needed);
        }
    }

    fn read(self, expected: &[Expected], keeps_gaps: bool, sink: &mut Sink) -> Result<()> {
        match self {
            Self::Delimited(lines, layout) => layout.read(lines, expected, keeps_gaps, sink),
            Self::Libsvm(lines) => libsvm::read(lines, sink),
            Self::Npy(array) => array.read(sink),
            #[cfg(feature = "parquet")]
            Self::Parquet(columns) => columns.read(sink),
        }
    }
}

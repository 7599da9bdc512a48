//! What is known of a table before its rows are read.

use serde::{Deserialize, Serialize};

use super::{column_names, positions};
use crate::cell::text::unquoted;
use crate::cell::{Kind, Meaning, QUOTED_NA, date, number};
use crate::error::{Cause, Result};
use crate::note::Note;
use crate::options::{Decimal, Dialect};

#[derive(Clone)]
pub(crate) struct Heading {
    pub names: Vec<String>,
    pub style: Style,
    /// On how the files are laid out.
    pub notes: Vec<Note>,
}

impl Heading {
    pub fn unnamed(format: Format, width: usize) -> Self {
        let style = Style { format, ..Style::default() };
        Self { names: positions(width), style, notes: Vec::new() }
    }

    pub fn name_columns(&mut self, header: Vec<String>) {
        (self.style.has_header, self.style.has_row_names) = (true, header[0].is_empty());
        self.names = column_names(header, &mut self.notes);
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Format {
    #[default]
    Delimited,
    /// A table of one column, the labels, with sparse rows beside it.
    Libsvm,
    Npy,
    Parquet,
}

impl Format {
    /// Refuses libsvm.
    pub fn require_table(self) -> Result<()> {
        let wanted = "a table, which has names, categories and missing cells";
        let refusal = Cause::Format { found: self.name(), wanted };
        if self == Self::Libsvm { Err(refusal.into()) } else { Ok(()) }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Delimited => "delimited text",
            Self::Libsvm => "libsvm",
            Self::Npy => "a .npy array",
            Self::Parquet => "a Parquet file",
        }
    }
}

/// What a file declares a column to hold.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Type {
    /// Nothing: the cells must show it.
    Open,
    Number,
    /// Plain numbers are days since 1970-01-01.
    Date,
    /// Plain numbers are fractions of a day.
    Time,
    /// Every cell that is there is a word, whatever it looks like.
    Text,
    /// Such as lists. The cells are not read.
    Nested,
}

impl Type {
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "anything",
            Self::Number => "numbers",
            Self::Date => "dates",
            Self::Time => "times of day",
            Self::Text => "text",
            Self::Nested => "lists, records or binary data",
        }
    }

    /// What the column's plain numbers are.
    pub fn plain(self) -> Kind {
        match self {
            Self::Date => Kind::Date,
            Self::Time => Kind::Time,
            _ => Kind::Number,
        }
    }

    /// The spelling of a plain number.
    pub fn label(self, number: f64) -> String {
        let spelled = match self {
            Self::Date => date::spelled(number),
            Self::Time => date::spelled_time(number),
            _ => None,
        };
        spelled.unwrap_or_else(|| number::label(number))
    }
}

/// How a table is written.
#[derive(Clone, Default)]
pub(crate) struct Style {
    pub format: Format,
    pub given: Dialect,
    /// Of each column, if the format has types.
    pub types: Vec<Type>,
    /// Of delimited text.
    pub separator: Option<u8>,
    pub has_header: bool,
    /// Whether the header leaves the first column blank.
    pub has_row_names: bool,
    /// The decimal mark that was given, or on which the first rows agree.
    pub decimal: Option<Decimal>,
    /// The mark of the plain numbers. Without one, only whole numbers are plain.
    pub plain_decimal: Option<Decimal>,
    pub quoted_na_is_text: bool,
}

impl Style {
    pub fn type_of(&self, column: usize) -> Type {
        self.types.get(column).copied().unwrap_or(Type::Open)
    }

    pub fn meaning(&self, column: usize, raw: &[u8]) -> Meaning {
        let (cell, missing) = (unquoted(raw), self.given.missing.as_deref());
        match missing {
            _ if self.type_of(column) == Type::Text && !raw.is_empty() => {
                let is_listed = missing.is_some_and(|missing| missing.iter().any(|it| *it == cell));
                if is_listed { Meaning::Missing } else { Meaning::Word }
            }
            Some(missing) => Meaning::given_missing(&cell, missing),
            None if self.quoted_na_is_text && raw == QUOTED_NA => Meaning::Placeholder,
            None => Meaning::of(&cell),
        }
    }
}

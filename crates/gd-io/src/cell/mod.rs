//! What the text of one cell can mean, whatever its neighbours are.

pub(crate) mod date;
pub(crate) mod number;
pub(crate) mod text;

use serde::{Deserialize, Serialize};

use crate::note::quoted;

const MISSING: [&str; 13] =
    ["", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "?", ".", "\\n"];
const MISSING_AMONG_NUMBERS: [&str; 4] = ["none", "nil", "missing", "unknown"];
/// How R writes the text NA, to tell it from a gap.
pub(crate) const QUOTED_NA: &[u8] = b"\"NA\"";

/// A value as each convention reads it, NaN where one cannot. They are in the order of the variants
/// of `Decimal` for a number, and of `DateOrder` for a date.
pub(crate) type Readings = [f64; 3];

/// A kind of value that has a size. It prints as `a number`, `a date` and so on.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, thiserror::Error,
)]
#[expect(missing_docs, reason = "the messages say what each is")]
pub enum Kind {
    #[error("a number")]
    Number,
    #[error("a number in {}", quoted(.0))]
    Measure(Box<str>),
    #[error("a date")]
    Date,
    #[error("a time of day")]
    Time,
}

impl Kind {
    pub(crate) fn with_unit(unit: &str) -> Self {
        if unit.is_empty() { Self::Number } else { Self::Measure(unit.into()) }
    }
}

#[derive(Clone, PartialEq)]
pub(crate) enum Meaning {
    Missing,
    /// Missing among numbers and dates, but a category among words, as `none` and `Na` are.
    Placeholder,
    /// A placeholder with no letter or digit.
    Symbols,
    Value(Kind, Readings),
    Word,
}

impl Meaning {
    /// The meaning of a cell without its quotes, under the usual list of missing cells.
    pub fn of(cell: &str) -> Self {
        let text = text::trimmed(cell);
        if is_marker(text) {
            let is_name =
                text.starts_with('N') && text[1..].bytes().all(|b| b.is_ascii_lowercase());
            if is_name { Self::Placeholder } else { Self::Missing }
        } else if MISSING_AMONG_NUMBERS.iter().any(|word| word.eq_ignore_ascii_case(text)) {
            Self::Placeholder
        } else if let Some(days) = date::days(text) {
            Self::Value(Kind::Date, days)
        } else if let Some(([point, comma], unit)) = number::read(text) {
            Self::Value(Kind::with_unit(unit), [point, comma, f64::NAN])
        } else if let Some(fraction) = date::time_of_day(text) {
            Self::Value(Kind::Time, [fraction; 3])
        } else if text.parse().is_ok_and(f64::is_nan) {
            Self::Missing
        } else if text.contains(|c: char| c.is_alphanumeric() || c == char::REPLACEMENT_CHARACTER) {
            Self::Word
        } else {
            Self::Symbols
        }
    }

    pub fn is_value(&self) -> bool {
        matches!(self, Self::Value(..))
    }

    /// The first reading that there is.
    pub fn value(&self) -> Option<f64> {
        let Self::Value(_, readings) = self else { return None };
        readings.iter().copied().find(|value| !value.is_nan())
    }

    /// Whether the cell is missing in a column of numbers or dates.
    pub fn is_gap(&self) -> bool {
        !self.is_value() && *self != Self::Word
    }

    /// Whether the cell has no place in a column of this kind.
    pub fn is_foreign(&self, kind: &Kind) -> bool {
        if let Self::Value(its, _) = self { its != kind } else { *self == Self::Word }
    }

    /// Words, or a count of something, such as `48 records`.
    pub fn is_prose(&self) -> bool {
        matches!(self, Self::Word | Self::Value(Kind::Measure(_), _))
    }

    /// The meaning of a cell when only these, and empty ones, are missing.
    pub fn given_missing(cell: &str, missing: &[String]) -> Self {
        let (text, meaning) = (text::trimmed(cell), Self::of(cell));
        let is_same = |listed: &String| {
            listed.trim() == text || meaning.value().is_some_and(|x| listed.trim().parse() == Ok(x))
        };
        match meaning {
            _ if text.is_empty() || missing.iter().any(is_same) => Self::Missing,
            Self::Value(..) => meaning,
            _ => Self::Word,
        }
    }
}

/// Whether the text spells a usual missing cell, in any letter case.
pub(crate) fn is_marker(text: &str) -> bool {
    MISSING.iter().any(|marker| marker.eq_ignore_ascii_case(text))
}

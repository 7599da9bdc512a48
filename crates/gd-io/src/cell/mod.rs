//! What the text of one cell can mean, whatever its neighbours are.

mod date;
pub(crate) mod number;
pub(crate) mod text;

use std::fmt;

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

/// A kind of value that has a size.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// With its unit or currency sign, which may be empty.
    Number(Box<str>),
    /// A day, perhaps with a time.
    Date,
    /// A time of day.
    Time,
}

impl Kind {
    pub(crate) fn plain() -> Self {
        Self::Number("".into())
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(unit) if unit.is_empty() => write!(f, "a number"),
            Self::Number(unit) => write!(f, "a number in {}", quoted(unit)),
            Self::Date => write!(f, "a date"),
            Self::Time => write!(f, "a time of day"),
        }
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
        let among = |markers: &[&str]| markers.iter().any(|m| m.eq_ignore_ascii_case(text));
        let is_name =
            matches!(text.as_bytes(), [b'N', rest @ ..] if rest.iter().all(u8::is_ascii_lowercase));
        if among(&MISSING) {
            if is_name { Self::Placeholder } else { Self::Missing }
        } else if among(&MISSING_AMONG_NUMBERS) {
            Self::Placeholder
        } else if let Some(days) = date::days(text) {
            Self::Value(Kind::Date, days)
        } else if let Some(([point, comma], unit)) = number::read(text) {
            Self::Value(Kind::Number(unit.into()), [point, comma, f64::NAN])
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

    pub fn is_gap_among_values(&self) -> bool {
        !self.is_value() && *self != Self::Word
    }
}

/// Which cells are missing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Gaps {
    /// In place of the usual list.
    pub listed: Option<Vec<String>>,
    pub quoted_na_is_text: bool,
}

impl Gaps {
    /// The listed cells that are numbers.
    pub fn numbers(&self) -> Vec<f64> {
        self.listed.iter().flatten().filter_map(|cell| cell.trim().parse().ok()).collect()
    }

    /// What gives the meaning of a cell as it stands in the file.
    pub fn interpreter(&self) -> impl Fn(&[u8]) -> Meaning + Sync {
        let numbers = self.numbers();
        move |raw| {
            let cell = text::unquoted(raw);
            let (text, meaning) = (text::trimmed(&cell), Meaning::of(&cell));
            match (&self.listed, meaning.value()) {
                (None, _) if self.quoted_na_is_text && raw == QUOTED_NA => Meaning::Placeholder,
                (None, _) => meaning,
                (Some(listed), _) if listed.iter().any(|m| m.trim() == text) => Meaning::Missing,
                (_, Some(value)) if numbers.contains(&value) => Meaning::Missing,
                (_, Some(_)) => meaning,
                _ if text.is_empty() => Meaning::Missing,
                _ => Meaning::Word,
            }
        }
    }
}

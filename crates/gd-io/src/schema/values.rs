//! The number that each text of a column stands for.
//!
//! A cell such as `1,234` or `01/02/2024` has two readings. Its column's format chooses between
//! them. Other cells can only contradict that format, and then the cell is refused.

use std::cell::LazyCell;

use foldhash::HashMap;

use super::{Column, Encoding};
use crate::cell::number::{is_code, label};
use crate::cell::text::{key, level, trimmed};
use crate::cell::{Kind, Meaning, Readings};
use crate::error::{Error, Problem, Result};
use crate::formats::{Cells, Text};
use crate::note::Note;
use crate::options::{DateOrder, Decimal, Dialect};

/// An index into [`Readings`].
pub(super) type Format = usize;

const DECIMALS: [Decimal; 2] = [Decimal::Point, Decimal::Comma];
const ORDERS: [DateOrder; 3] = [DateOrder::MonthFirst, DateOrder::DayFirst, DateOrder::YearFirst];

/// Whether the first two formats both read the cell, and differ.
fn is_ambiguous(&[first, second, _]: &Readings) -> bool {
    (first - second).abs() > 0.0
}

/// The mark under which an ambiguous number is a fraction, and not thousands.
fn as_fraction([point, comma, _]: &Readings) -> Format {
    Format::from(comma.abs() < point.abs())
}

impl Column {
    pub(super) fn format(&self) -> Option<Format> {
        match self.encoding {
            Encoding::Number { decimal, .. } => decimal.map(|mark| mark as Format),
            Encoding::Date { order } => order.map(|order| order as Format),
            _ => None,
        }
    }

    /// The texts that are values of the column's kind.
    fn readings<'a>(
        &self,
        cells: &'a Cells,
    ) -> impl Iterator<Item = (&'a Text, &'a Readings)> + use<'a> {
        let own = self.kind();
        cells.texts().filter_map(move |(text, meaning)| match meaning {
            Meaning::Value(kind, readings) if own.as_ref() == Some(kind) => Some((text, readings)),
            _ => None,
        })
    }

    /// The format that reads most cells, if the cells tell the formats apart.
    pub(super) fn shown(&self, cells: &Cells) -> Option<Format> {
        let misses = [0, 1, 2].map(|format| {
            let missed = self.readings(cells).filter(|(_, readings)| readings[format].is_nan());
            missed.map(|(text, _)| text.count).sum::<usize>()
        });
        if self.readings(cells).any(|(_, [point, comma, _])| point != comma)
            && cells.plain().any(|(_, number)| number.fract() != 0.0)
        {
            return cells.table.plain_decimal.map(|mark| mark as Format);
        }
        let best = self.format().into_iter().chain(0..3).min_by_key(|&format| misses[format])?;
        (misses[0] != misses[1] || misses[best] < misses[0]).then_some(best)
    }

    /// Takes the format from the user's word or, if the column has none yet, from the file.
    pub fn settle(
        &mut self,
        cells: &Cells,
        dialect: &Dialect,
        notes: &mut Vec<Note>,
    ) -> Result<()> {
        let (shown, table) = (self.shown(cells), &*cells.table);
        let ambiguous = self.readings(cells).find(|(_, readings)| is_ambiguous(readings));
        let has_thousands = |mark: Decimal| {
            let other = if mark == Decimal::Point { b',' } else { b'.' };
            cells
                .texts()
                .any(|(text, meaning)| meaning.is_value() && cells.raw(text).contains(&other))
        };
        match &mut self.encoding {
            Encoding::Date { order } => {
                *order = dialect.date_order.or(*order).or(shown.map(|format| ORDERS[format]));
            }
            Encoding::Number { decimal, grouped, .. }
                if decimal.is_none() || dialect.decimal.is_some() =>
            {
                *decimal = shown.map(|format| DECIMALS[format]).or(table.decimal);
                // Where people separate with semicolons, `12.500` often means 12500. That is likely
                // in a column that also has whole numbers without a point.
                if let (None, Some((text, readings))) = (&decimal, ambiguous)
                    && as_fraction(readings) == Decimal::Point as Format
                {
                    if table.separator == Some(b';') {
                        let is_whole = |text| !cells.raw(text).contains(&b'.');
                        if cells.plain_count() > 0
                            || cells.texts().any(|(t, m)| m.is_value() && is_whole(t))
                        {
                            return Err(
                                cells.bad(text, Problem::AmbiguousNumber(readings[0], readings[1]))
                            );
                        }
                        notes.push(Note::DecimalPoint(trimmed(&cells.spelling(text)).into()));
                    }
                    *decimal = Some(Decimal::Point);
                }
                *grouped = decimal.is_some_and(has_thousands);
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives each text its value or its level's code, and returns the levels that are unknown.
    /// `departure` is another format than the fit's, which other columns of the file show.
    pub fn encode(&self, cells: &mut Cells, departure: Option<Format>) -> Result<Vec<String>> {
        let mut unseen = Vec::new();
        let values = match (&self.encoding, self.kind()) {
            (Encoding::Categories { levels, as_written }, _) => {
                cells.spell_numbers()?;
                cells.check_utf8()?;
                self.codes(cells, levels, *as_written, &mut unseen)
            }
            (_, kind) => self.numbers(cells, &kind.unwrap_or(Kind::plain()), departure)?,
        };
        cells.encode(values);
        Ok(unseen)
    }

    fn numbers(&self, cells: &Cells, kind: &Kind, departure: Option<Format>) -> Result<Vec<f64>> {
        if *kind != Kind::plain()
            && let Some((row, number)) = cells.plain().next()
        {
            return Err(
                cells.blame(Some(row), Error::cell(label(number), Problem::Not(kind.clone())))
            );
        }
        // A stray cell is more likely the mistake than one that recurs.
        let is_foreign = |meaning: &Meaning| match meaning {
            Meaning::Value(its, _) => its != kind,
            other => *other == Meaning::Word,
        };
        let foreign = cells.texts().filter(|(_, meaning)| is_foreign(meaning));
        match foreign.min_by_key(|(text, _)| text.count > 1) {
            Some((text, Meaning::Value(Kind::Number(_), _))) if *kind == Kind::plain() => {
                return Err(cells.bad(text, Problem::Unit));
            }
            Some((text, _)) => return Err(cells.bad(text, Problem::Not(kind.clone()))),
            None => {}
        }
        let shown = self.shown(cells).or(departure);
        let value = |(text, meaning): (&Text, &Meaning)| match meaning {
            Meaning::Value(_, readings) => {
                self.choose(readings, shown, cells.table.separator).map_err(|p| cells.bad(text, p))
            }
            _ => Ok(f64::NAN),
        };
        cells.texts().map(value).collect()
    }

    fn choose(
        &self,
        readings: &Readings,
        shown: Option<Format>,
        separator: Option<u8>,
    ) -> std::result::Result<f64, Problem> {
        let (own, is_date) = (self.format(), self.kind() == Some(Kind::Date));
        // Thousands in a column that had none may be fractions, as the separator suggests.
        let is_new = matches!(self.encoding, Encoding::Number { grouped: false, .. })
            && is_ambiguous(readings)
            && own.is_some_and(|own| own != as_fraction(readings));
        let expected = match separator {
            Some(b',') if is_new => Some(Decimal::Point as Format),
            Some(b';') if is_new => Some(Decimal::Comma as Format),
            _ => own,
        };
        let value = readings[shown.or(expected).unwrap_or(0)];
        let is_open = match (expected, shown) {
            (Some(expected), Some(_)) => (readings[expected] - value).abs() > 0.0,
            (Some(_), None) => expected != own && separator != Some(b','),
            (None, _) => shown.is_none() && is_ambiguous(readings),
        };
        match value {
            _ if value.is_infinite() => Err(Problem::Infinite),
            _ if value.is_nan() => {
                Err(if is_date { Problem::OtherOrder } else { Problem::OtherMark })
            }
            _ if is_open && is_date => Err(Problem::AmbiguousDate),
            _ if is_open => Err(Problem::AmbiguousNumber(readings[0], readings[1])),
            _ => Ok(value),
        }
    }

    fn codes(
        &self,
        cells: &Cells,
        levels: &[String],
        as_written: bool,
        unseen: &mut Vec<String>,
    ) -> Vec<f64> {
        let coded = || levels.iter().zip((0u32..).map(f64::from));
        let by_name: HashMap<_, _> =
            coded().map(|(name, code)| (key(&level(name)), code)).collect();
        // Another program may spell a number differently: `0.50` as `0.5` or `0,5`.
        let sizes = |name: &str| match Meaning::of(name) {
            Meaning::Value(Kind::Number(unit), readings)
                if !(as_written && is_code(name.as_bytes())) =>
            {
                Vec::from_iter(readings.iter().filter(|x| !x.is_nan()).map(|&x| label(x) + &unit))
            }
            _ => Vec::new(),
        };
        let by_size = LazyCell::new(|| -> HashMap<_, _> {
            coded()
                .filter_map(|(name, code)| Some((sizes(name).into_iter().next()?, code)))
                .collect()
        });
        let code = |(text, meaning): (&Text, &Meaning)| {
            if *meaning == Meaning::Missing {
                return if self.has_indicator() { levels.len() as f64 } else { f64::NAN };
            }
            let name = level(&cells.spelling(text));
            let known = by_name.get(&key(&name));
            let known = known.or_else(|| sizes(&name).iter().find_map(|size| by_size.get(size)));
            unseen.extend(known.is_none().then_some(name));
            known.map_or(f64::NAN, |&code| code)
        };
        cells.texts().map(code).collect()
    }
}

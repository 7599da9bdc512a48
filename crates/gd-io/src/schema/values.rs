//! The number that each text of a column stands for.
//!
//! A cell such as `1,234` or `01/02/2024` has two readings. Its column's format chooses between
//! them. Other cells can only contradict that format, and then the cell is refused.

use super::{Column, Encoding};
use crate::cell::{Kind, Meaning, Readings, text::tidied};
use crate::error::{Error, Problem, Result};
use crate::note::Note;
use crate::options::{DateOrder, Decimal};
use crate::table::{Cells, Part, Text};

/// An index into [`Readings`].
pub(crate) type Format = usize;

const POINT: Format = Decimal::Point as Format;
const COMMA: Format = Decimal::Comma as Format;
const YEAR_FIRST: Format = DateOrder::YearFirst as Format;
const DECIMALS: [Decimal; 2] = [Decimal::Point, Decimal::Comma];
const ORDERS: [DateOrder; 3] = [DateOrder::MonthFirst, DateOrder::DayFirst, DateOrder::YearFirst];

/// Whether both are readings, and not the same.
fn differ(a: f64, b: f64) -> bool {
    (a - b).abs() > 0.0
}

/// For a number with two readings, the mark under which it is a fraction and not thousands.
fn as_fraction(&[point, comma, _]: &Readings) -> Option<Format> {
    differ(point, comma).then_some(if point.abs() < comma.abs() { POINT } else { COMMA })
}

fn readings(cells: &Cells) -> impl Iterator<Item = (&Text, &Readings)> {
    cells.texts().filter_map(|(text, meaning)| match meaning {
        Meaning::Value(_, readings) => Some((text, readings)),
        _ => None,
    })
}

impl Column {
    pub fn format(&self) -> Option<Format> {
        match self.encoding {
            Encoding::Number { decimal, .. } => decimal.map(|mark| mark as Format),
            Encoding::Date { order } => order.map(|order| order as Format),
            _ => None,
        }
    }

    /// The format that reads most cells, if the cells tell the formats apart.
    fn shown(&self, cells: &Cells) -> Option<Format> {
        let (kind, mut misses, mut any_depends) = (self.kind()?, [0; 3], false);
        for (text, meaning) in cells.texts() {
            let Meaning::Value(its, readings) = meaning else { continue };
            let count = if *its == kind { text.count } else { 0 };
            (0..3).filter(|&at| readings[at].is_nan()).for_each(|at| misses[at] += count);
            any_depends |= readings[0] != readings[1];
        }
        if any_depends && cells.plain().any(|number| number.fract() != 0.0) {
            return cells.style().plain_decimal.map(|mark| mark as Format);
        }
        let best = self.format().into_iter().chain(0..3).min_by_key(|&format| misses[format])?;
        (misses[0] != misses[1] || misses[best] < misses[0]).then_some(best)
    }

    /// Takes the format from the user's word or, if the column has none yet, from the file.
    /// Returns the one that the cells show.
    pub fn settle(&mut self, cells: &mut Cells) -> Result<Option<Format>> {
        let sheet = cells.sheet.clone();
        let style = &sheet.style;
        if let Encoding::Date { order } = &mut self.encoding {
            *order = style.given.date_order.or(*order);
        }
        let shown = self.shown(cells);
        match &mut self.encoding {
            Encoding::Date { order: order @ None } => {
                *order = shown.map(|format| ORDERS[format]);
                cells.note(unproven_year(cells, shown.unwrap_or(0)));
            }
            Encoding::Number { decimal, grouped, .. }
                if decimal.is_none() || style.given.decimal.is_some() =>
            {
                *decimal = match shown.map(|format| DECIMALS[format]).or(style.decimal) {
                    None if style.separator.is_some() => Some(unproven_point(cells)?),
                    known => known,
                };
                let thousands = if *decimal == Some(Decimal::Comma) { b'.' } else { b',' };
                *grouped = readings(cells).any(|(text, _)| cells.raw(text).contains(&thousands));
            }
            _ => {}
        }
        Ok(shown)
    }

    /// Gives each text of a settled column its value, or its level's code. Returns the levels that
    /// are unknown. `shown` is the format that the column's cells show, or else the file's others.
    pub fn encode(&self, cells: &mut Cells, shown: Option<Format>) -> Result<Vec<String>> {
        let Some(kind) = self.kind() else { return self.encode_levels(cells) };
        cells.check_flat()?;
        check_kind(cells, kind)?;
        let (column, separator) =
            (Self::new(String::new(), self.encoding.clone()), cells.style().separator);
        for (text, of) in readings(cells) {
            column.choose(of, shown, separator).map_err(|problem| cells.bad(text, problem))?;
        }
        cells.encode(move |_, meaning| match meaning {
            Meaning::Value(_, of) => column.choose(of, shown, separator).unwrap_or(f64::NAN),
            _ => f64::NAN,
        });
        Ok(Vec::new())
    }

    fn choose(
        &self,
        of: &Readings,
        shown: Option<Format>,
        separator: Option<u8>,
    ) -> Result<f64, Problem> {
        let own = self.format();
        // Thousands in a column that had none may be fractions, as the separator suggests.
        let is_new = matches!(self.encoding, Encoding::Number { grouped: false, .. })
            && own.zip(as_fraction(of)).is_some_and(|(own, fraction)| own != fraction);
        let expected = match separator {
            Some(b',') if is_new => Some(POINT),
            Some(b';') if is_new => Some(COMMA),
            _ => own,
        };
        let value = of[shown.or(expected).unwrap_or(0)];
        let is_open = match (expected, shown) {
            (Some(expected), Some(_)) => differ(of[expected], value),
            (Some(_), None) => expected != own && separator != Some(b','),
            (None, _) => shown.is_none() && differ(of[0], of[1]),
        };
        let problem = match (matches!(self.encoding, Encoding::Date { .. }), is_open) {
            _ if value.is_infinite() => Problem::Infinite,
            (true, _) if value.is_nan() => Problem::OtherOrder,
            (false, _) if value.is_nan() => Problem::OtherMark,
            (true, true) => Problem::AmbiguousDate,
            (false, true) => Problem::AmbiguousNumber(of[0], of[1]),
            (_, false) => return Ok(value),
        };
        Err(problem)
    }
}

/// With nothing to show the mark, it is the point, and `1,234` is refused. Where people separate
/// with semicolons `12.500` often means 12500, so it is refused too beside whole numbers.
fn unproven_point(cells: &mut Cells) -> Result<Decimal> {
    let by_semicolons = cells.style().separator == Some(b';');
    let find = |mark| readings(cells).find(|(_, of)| as_fraction(of) == Some(mark));
    if let Some((text, of)) = find(COMMA).or(find(POINT).filter(|_| by_semicolons)) {
        let has_whole = cells.plain_count() > 0 || readings(cells).any(|(_, of)| of[0] == of[1]);
        if has_whole || as_fraction(of) == Some(COMMA) {
            return Err(cells.bad(text, Problem::AmbiguousNumber(of[POINT], of[COMMA])));
        }
        cells.note(Note::DecimalPoint(tidied(&cells.spelling(text))));
    }
    Ok(Decimal::Point)
}

/// A year of two digits is taken to come last, but `24/01/31` reads as well with the year first.
fn unproven_year(cells: &Cells, order: Format) -> Option<Note> {
    let (text, _) = readings(cells).find(|(_, of)| differ(of[order], of[YEAR_FIRST]))?;
    let is_open = readings(cells).all(|(_, of)| !of[YEAR_FIRST].is_nan());
    is_open.then(|| Note::YearLast(tidied(&cells.spelling(text))))
}

/// Refuses a cell of another kind. One that stands alone is more likely the mistake, and goes first.
fn check_kind(cells: &Cells, kind: Kind) -> Result<()> {
    let foreign = cells.texts().filter(|(_, meaning)| meaning.is_foreign(&kind));
    match (foreign.min_by_key(|(text, _)| text.count > 1), &kind) {
        (Some((text, Meaning::Value(Kind::Measure(_), _))), Kind::Number) => {
            Err(cells.bad(text, Problem::Unit))
        }
        (Some((text, _)), _) => Err(cells.bad(text, Problem::Not(kind))),
        (None, _) if kind == cells.declared().plain() || cells.plain_count() == 0 => Ok(()),
        (None, _) => {
            let first =
                |part: &Part| part.column(cells.column).enumerate().find(|it| !it.1.is_nan());
            let fault = |number| Error::cell(cells.declared().label(number), Problem::Not(kind));
            cells.refuse(|_, part| Ok(first(part)), fault)
        }
    }
}

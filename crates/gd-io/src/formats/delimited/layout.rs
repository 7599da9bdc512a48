//! Finds a table's separator and decimal mark from its first rows.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::cursor::{Cursor, Syntax};
use super::header::{self, row_naming};
use super::sample::{Row, Sample};
use crate::cell::number::{EXACT_DIGITS, is_code};
use crate::cell::text::{name_key, tidied, unquoted};
use crate::cell::{Kind, Meaning};
use crate::error::{Cause, Error, Result};
use crate::formats::Hints;
use crate::limits::COLUMNS;
use crate::note::Note;
use crate::options::Decimal;
use crate::table::{Format, Heading};

/// Among separators that fit equally well the first wins, since commas and spaces occur in cells.
const SEPARATORS: [u8; 5] = *b"\t;|, ";
/// A decimal mark that no number has, so that only whole ones are read.
const NO_MARK: u8 = 0xff;

pub(in crate::formats) struct Layout {
    pub(super) syntax: Syntax,
    /// The decimal marks of plain numbers, outside quotes and within.
    pub marks: [u8; 2],
    /// The byte at which the data begins.
    pub start: usize,
    /// The columns in which even numbers keep their spelling.
    pub verbatim: Vec<bool>,
    /// Whether lines are split before their cells are read. That pays unless most cells are
    /// fractions, which take long enough to read for their ends to be found meanwhile.
    pub splits: bool,
}

/// The layout, and the heading.
pub(super) fn detect(head: &[u8], hints: &Hints) -> Result<(Layout, Heading)> {
    let expected: HashSet<_> = hints.names.iter().map(|name| name_key(name)).collect();
    let (sample, named) = best_sample(head, &expected);
    let Sample { syntax, width, ref rows } = sample;
    if width > COLUMNS {
        return Err(Error::limit(COLUMNS, "columns"));
    }
    let mut heading = Heading::unnamed(Format::Delimited, width);
    (heading.style.given, heading.style.separator) =
        (hints.dialect.clone(), Some(syntax.separator));
    let Some((first, is_header)) = header::start(&sample, named, hints, &mut heading.notes) else {
        // An open quote in the first row is the one way for text to give no rows.
        Cursor::new(head.trim_ascii_start(), syntax).cell()?;
        return Err(Cause::NoRows.into());
    };
    let (row, above) =
        (&rows[first], Vec::from_iter(rows[..first].iter().filter(|r| !r.is_comment())));
    let misfit = match is_header {
        true => Some(row).filter(|row| !sample.fits(row) && !sample.heads_row_names(first)),
        false => above.iter().copied().find(|row| sample.names_any(row, &expected)),
    };
    if let Some(row) = misfit {
        return Err(Error::from(Cause::HeaderLength { names: row.reach, width }).on_line(row.line));
    } else if !above.is_empty() {
        let first = String::from_utf8_lossy(above[0].text).trim().into();
        heading.notes.push(Note::Title { lines: above.len(), first });
    }
    let mut start = if first == 0 { 0 } else { row.start };
    if is_header {
        str::from_utf8(row.text).map_err(|_| Error::from(Cause::NotUtf8).on_line(row.line))?;
        let blank = (row.raw.len() < width).then(String::new);
        let names = blank.into_iter().chain(row.raw.iter().map(|cell| tidied(&unquoted(cell))));
        heading.name_columns(names.take(width).collect());
        start = row.start + row.text.len();
    }
    let (verbatim, fractions) = survey(rows[first + usize::from(is_header)..].iter(), &mut heading);
    let mark = heading.style.plain_decimal.map_or(NO_MARK, |mark| b".,"[mark as usize]);
    let marks = [if mark == syntax.separator { NO_MARK } else { mark }, mark];
    let splits = syntax.separator != b' ' && 2 * fractions < width;
    Ok((Layout { syntax, marks, start, verbatim, splits }, heading))
}

/// The split that finds an expected name, then one that is regular, then that with most numbers.
fn best_sample<'a>(head: &'a [u8], expected: &HashSet<String>) -> (Sample<'a>, Option<usize>) {
    // The tab is always tried, so that there is a sample for a single column too.
    let present = SEPARATORS.into_iter().filter(|&s| s == b'\t' || head.contains(&s));
    let samples: Vec<_> = present.map(|separator| Sample::new(head, separator)).collect();
    let regular = |s: &Sample| if s.width > 1 { s.fitting().count() } else { 0 };
    let most = samples.iter().map(regular).max().unwrap_or(0);
    let by_tabs = regular(&samples[0]);
    let candidates =
        samples.into_iter().filter(|s| s.syntax.separator != b' ' || regular(s) > by_tabs);
    let candidates = candidates.map(|sample| {
        let named = row_naming(&sample, expected);
        (sample, named)
    });
    let best = candidates.min_by_key(|(sample, named)| {
        let cells = sample.fitting().take(30).flat_map(|row| &row.cells);
        let values = cells.filter(|cell| Meaning::of(cell).is_value());
        let splits = sample.width > 1 && 5 * regular(sample) >= 4 * most;
        Reverse((named.is_some(), splits, values.map(|cell| cell.trim().len()).sum::<usize>()))
    });
    best.expect("the tab is a candidate")
}

/// What the first rows show of one column.
#[derive(Clone, Copy, Default)]
struct Shows {
    /// Numbers that only a decimal point reads, and only a comma.
    marks: [bool; 2],
    /// Words, dates, or long numbers that recur and so may be labels.
    spelling: bool,
}

/// Finds how the table writes its numbers, which columns are read verbatim, and how many have fractions.
fn survey<'a>(
    rows: impl Iterator<Item = &'a Row<'a>>,
    heading: &mut Heading,
) -> (Vec<bool>, usize) {
    let (style, mut columns) = (&mut heading.style, vec![Shows::default(); heading.names.len()]);
    let (mut long, mut has_numbers) = (HashSet::default(), [false; 2]);
    for row in rows.filter(|row| !row.is_comment()) {
        for (column, (shows, raw)) in columns.iter_mut().zip(&row.raw).enumerate() {
            if raw.len() > EXACT_DIGITS
                && !shows.spelling
                && is_code(unquoted(raw).trim().as_bytes())
            {
                let value = unquoted(raw).trim().parse().map(f64::to_bits);
                shows.spelling = !long.insert((column, value.ok()));
            }
            let Some(cell) = row.cells.get(column).filter(|_| !shows.spelling) else { continue };
            let is_plain = fast_float2::parse::<f64, _>(cell.trim()).is_ok();
            has_numbers[usize::from(raw.starts_with(b"\""))] |=
                is_plain && (column > 0 || !style.has_row_names);
            if !is_plain || (!shows.marks[0] && cell.contains('.')) {
                match Meaning::of(cell) {
                    Meaning::Value(Kind::Number | Kind::Measure(_), [point, comma, _]) => {
                        shows.marks =
                            [shows.marks[0] || comma.is_nan(), shows.marks[1] || point.is_nan()];
                    }
                    other => shows.spelling = !other.is_gap(),
                }
            }
        }
    }
    let votes = |mark: usize| columns.iter().filter(|it| it.marks[mark] && !it.spelling).count();
    let (points, commas) = (votes(0), votes(1));
    let commoner =
        if commas > points { Some(Decimal::Comma) } else { (points > 0).then_some(Decimal::Point) };
    // Those who write a decimal comma separate with something else.
    let usual = (style.separator == Some(b',')).then_some(Decimal::Point);
    style.decimal = style.given.decimal.or(commoner.filter(|_| points.min(commas) == 0)).or(usual);
    style.plain_decimal = style.decimal.or(commoner);
    // A file that quotes all its numbers quotes everything.
    style.quoted_na_is_text = has_numbers != [false, true];
    let other = usize::from(style.plain_decimal != Some(Decimal::Comma));
    let verbatim = columns.iter().map(|shows| shows.spelling || shows.marks[other]);
    (verbatim.collect(), points + commas)
}

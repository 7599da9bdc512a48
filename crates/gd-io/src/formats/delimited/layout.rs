//! Finds a table's separator, header and decimal mark from its first rows.

use std::borrow::Cow;
use std::cmp::Reverse;

use foldhash::HashSet;

use super::cursor::{Cursor, Syntax};
use super::sample::{Row, SAMPLE_COLUMNS, Sample, tally};
use crate::cell::text::{name_key, tidied, unquoted};
use crate::cell::{Kind, Meaning};
use crate::error::{Cause, Error, Result};
use crate::formats::{Hints, Table, float, grid::Grid};
use crate::limits::COLUMNS;
use crate::note::Note;
use crate::options::{Decimal, Header};

/// Among separators that fit equally well the first wins, since commas and spaces occur in cells.
const SEPARATORS: [u8; 5] = *b"\t;|, ";

pub(super) struct Layout {
    pub syntax: Syntax,
    /// The byte at which the data begins.
    pub start: usize,
    /// The columns in which numbers keep their spelling too: those that also hold words, dates or
    /// numbers with another decimal mark.
    pub verbatim: Vec<bool>,
}

/// The layout, and the table without its rows.
pub(super) fn detect(head: &[u8], hints: &Hints, notes: &mut Vec<Note>) -> Result<(Layout, Table)> {
    let expected: HashSet<_> = hints.names.iter().map(|name| name_key(name)).collect();
    let (sample, named) = best_sample(head, &expected);
    let (syntax, width) = (sample.syntax, sample.width);
    if width > COLUMNS {
        return Err(Error::limit(COLUMNS, "columns"));
    }
    let Some((first, is_header)) = start(&sample, named, hints.dialect.header, &expected, notes)
    else {
        // An open quote in the first row is the one way for text to give no rows.
        Cursor::new(head.trim_ascii_start(), syntax).cell()?;
        return Err(Cause::NoRows.into());
    };
    let (above, row) = (&sample.rows[..first], &sample.rows[first]);
    let above: Vec<_> = above.iter().filter(|row| !row.is_comment()).collect();
    let misfit = match is_header {
        true => Some(row).filter(|row| !sample.fits(row) && row.raw.len() + 1 != width),
        false => above.iter().copied().find(|row| sample.names_any(row, &expected)),
    };
    if let Some(row) = misfit {
        return Err(Error::from(Cause::HeaderLength { names: row.reach, width }).on_line(row.line));
    } else if let Some(title) =
        above.first().filter(|_| !matches!(hints.dialect.header, Some(Header::Line(_))))
    {
        let first = String::from_utf8_lossy(title.text).trim().into();
        notes.push(Note::Title { lines: above.len(), first });
    }
    let mut table = Table::unnamed(Grid::new(width, Vec::new()));
    if is_header {
        str::from_utf8(row.text).map_err(|_| Error::from(Cause::NotUtf8).on_line(row.line))?;
        let blank = (row.raw.len() < width).then(String::new);
        let names = blank.into_iter().chain(row.raw.iter().map(|cell| tidied(&unquoted(cell))));
        table.name_columns(names.take(width).collect(), notes);
    }
    table.separator = Some(syntax.separator);
    let data = sample.rows[first + usize::from(is_header)..].iter().filter(|r| !r.is_comment());
    let verbatim = survey(&Vec::from_iter(data), hints.dialect.decimal, &mut table);
    let start = if first == 0 { 0 } else { row.start };
    let start = if is_header { row.start + row.text.len() } else { start };
    Ok((Layout { syntax, start, verbatim }, table))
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

/// The first row with an expected name, unless it lies well into the data.
fn row_naming(sample: &Sample, expected: &HashSet<String>) -> Option<usize> {
    let mut with_values = 0;
    let leading = sample.rows.iter().take_while(|row| {
        with_values +=
            usize::from(sample.fits(row) && !row.is_comment() && tally(&row.cells).0 > 0);
        with_values <= 3
    });
    let naming = leading.enumerate().filter(|(_, row)| sample.names_any(row, expected));
    let is_full = |row: &Row| sample.fits(row) && row.filled() >= sample.width.min(2);
    let headers = naming.filter(|&(at, row)| is_full(row) || sample.heads_row_names(at));
    headers.min_by_key(|(_, row)| !is_full(row)).map(|(at, _)| at)
}

/// The row with which the table starts and whether it is a header, with the user's word on it.
fn start(
    sample: &Sample,
    named: Option<usize>,
    given: Option<Header>,
    expected: &HashSet<String>,
    notes: &mut Vec<Note>,
) -> Option<(usize, bool)> {
    let rows = &sample.rows;
    let (first, is_header) = match given {
        Some(Header::Line(line)) => (rows.iter().position(|row| row.line >= line)?, true),
        Some(Header::Absent) => {
            (rows.iter().position(|r| sample.fits(r) && !r.is_comment())?, false)
        }
        _ => first_row(sample, named)?,
    };
    if is_header || given.is_some() {
        return Some((first, given != Some(Header::Absent)));
    } else if first > 0 && rows[first - 1].text[0] == b'"' && sample.heads_row_names(first - 1) {
        return Some((first - 1, true));
    }
    // pandas calls its columns `0,1,2,…`, and would write them with a point if they were data.
    let (names, below) =
        (&rows[first].cells, rows.get(first + 1).map_or(&[][..], |row| &row.cells));
    let index = usize::from(names[0].is_empty());
    let counts = names[index..].iter().zip(0..).all(|(name, i)| name.trim() == i.to_string());
    if !counts || names.len() < 2 {
        return Some((first, false));
    }
    let point = if names.len() > 2 { "." } else { ".0" };
    let as_header =
        index == 1 || expected.contains("0") || below.iter().any(|cell| cell.contains(point));
    notes.extend((as_header || names.len() > 2).then_some(Note::CountingRow { as_header }));
    Some((first, as_header))
}

/// The row with which the table starts, and whether it is a header.
fn first_row(sample: &Sample, named: Option<usize>) -> Option<(usize, bool)> {
    let (rows, columns) = (&sample.rows, sample.width.min(SAMPLE_COLUMNS));
    let last: Vec<_> = sample.fitting().rev().take(20).collect();
    let is_numeric = |&column: &usize| {
        let (values, words) = tally(last.iter().map(|row| &row.cells[column]));
        values > 0 && values >= words
    };
    let numeric: Vec<_> = (0..columns).filter(is_numeric).collect();
    let tallied = |row: &Row| tally(numeric.iter().filter_map(|&column| row.cells.get(column)));
    let is_names = |row: &Row| matches!(tallied(row), (values, words) if words > values);
    let is_full = |row: &Row| sample.fits(row) && 2 * row.filled() > columns;

    let data = rows.iter().position(|row| is_full(row) && !row.is_comment() && !is_names(row));
    if let Some(named) = named
        && (is_names(&rows[named]) || numeric.is_empty() || data.is_none_or(|data| named <= data))
    {
        return Some((named, true));
    }
    let Some(data) = data else {
        let first = rows.iter().position(|row| sample.fits(row))?;
        return Some((first, is_names(&rows[first])));
    };
    if numeric.is_empty() {
        return Some((data, stands_apart(&rows[data..])));
    }
    // Of the rows of words above the data, the header has the most different ones.
    let above = (0..data).rev().filter(|&i| is_names(&rows[i]) && is_full(&rows[i]));
    let variety = |row: &Row| row.cells.iter().collect::<HashSet<_>>().len().min(row.filled());
    let adjoins = |i: usize| rows[i + 1].line == rows[i].line + 1;
    if let Some(header) = above.max_by_key(|&i| (variety(&rows[i]), adjoins(i))) {
        return Some((header, true));
    }
    let patchy = |row: &&Row| sample.fits(row) && !row.is_comment() && tallied(row).0 > 0;
    let start = data - rows[..data].iter().rev().take_while(patchy).count();
    Some((start, false))
}

/// In a table of words, the first row is a header if its cells do not come again below.
fn stands_apart(rows: &[Row]) -> bool {
    let recurs = |&(column, cell): &(usize, &Cow<str>)| {
        rows[1..].iter().any(|row| row.cells.get(column) == Some(cell))
    };
    2 * rows[0].cells.iter().enumerate().filter(recurs).count() < rows[0].cells.len()
}

/// Finds how the table writes its numbers, and which columns are read verbatim.
fn survey(rows: &[&Row], given: Option<Decimal>, table: &mut Table) -> Vec<bool> {
    // For each column: whether it has only a point somewhere, only a comma, and anything else.
    let mut shows = vec![[false; 3]; table.grid.width];
    let (mut quoted, mut bare) = (false, false);
    for (column, (cell, raw)) in rows.iter().flat_map(|r| r.cells.iter().zip(&r.raw).enumerate()) {
        let Some(shows) = shows.get_mut(column) else { continue };
        let is_plain = float::leading(cell.as_bytes(), b'.').is_some_and(|n| n.1 == cell.len());
        if is_plain && (column > 0 || !table.has_row_names) {
            *if raw[0] == b'"' { &mut quoted } else { &mut bare } = true;
        }
        if shows[2] || (is_plain && (shows[0] || !cell.contains('.'))) {
            continue;
        }
        match Meaning::of(cell) {
            Meaning::Value(Kind::Number(_), [point, comma, _]) => {
                *shows = [shows[0] || comma.is_nan(), shows[1] || point.is_nan(), false];
            }
            other => shows[2] = !other.is_gap_among_values(),
        }
    }
    let votes =
        |mark: Decimal| shows.iter().filter(|shows| shows[mark as usize] && !shows[2]).count();
    let (points, commas) = (votes(Decimal::Point), votes(Decimal::Comma));
    let commoner = (points + commas > 0).then_some(if commas > points {
        Decimal::Comma
    } else {
        Decimal::Point
    });
    // Those who write a decimal comma separate with something else.
    let usual = (table.separator == Some(b',')).then_some(Decimal::Point);
    table.decimal = given.or(commoner.filter(|_| points.min(commas) == 0)).or(usual);
    table.plain_decimal = table.decimal.or(commoner);
    table.quotes_numbers = quoted && !bare;
    let other = usize::from(table.plain_decimal != Some(Decimal::Comma));
    shows.into_iter().map(|shows| shows[2] || shows[other]).collect()
}

//! Finds the row with which a table starts, and whether that names the columns.

use std::borrow::Cow;

use foldhash::HashSet;

use super::sample::{Row, SAMPLE_COLUMNS, Sample, tally};
use crate::formats::Hints;
use crate::note::Note;
use crate::options::Header;

/// The first row with an expected name, unless it lies well into the data.
pub(super) fn row_naming(sample: &Sample, expected: &HashSet<String>) -> Option<usize> {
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
pub(super) fn start(
    sample: &Sample,
    named: Option<usize>,
    hints: &Hints,
    notes: &mut Vec<Note>,
) -> Option<(usize, bool)> {
    let rows = &sample.rows;
    let is_data = |row: &Row| sample.fits(row) && !row.is_comment();
    match (hints.dialect.header, first_row(sample, named)?) {
        (Some(Header::Line(_)), _) => Some((0, true)),
        (Some(Header::Absent), _) => Some((rows.iter().position(is_data)?, false)),
        (Some(Header::Present), (first, _)) | (_, (first, true)) => Some((first, true)),
        (_, (first @ 1.., _))
            if rows[first - 1].text[0] == b'"' && sample.heads_row_names(first - 1) =>
        {
            Some((first - 1, true))
        }
        (_, (first, _)) => Some((first, counts_columns(&rows[first..], hints, notes))),
    }
}

/// pandas calls its columns `0,1,2,…`, and would write them with a point if they were data.
fn counts_columns(rows: &[Row], hints: &Hints, notes: &mut Vec<Note>) -> bool {
    let (names, mut below) = (&rows[0].cells, rows[1..].iter().take(1).flat_map(|row| &row.cells));
    let index = usize::from(names[0].is_empty());
    if names.len() < 2
        || names[index..].iter().zip(0..).any(|(name, i)| name.trim() != i.to_string())
    {
        return false;
    }
    // `0,1` is a likely first point of a curve, so it takes more to make it a header.
    let point = if names.len() > 2 { "." } else { ".0" };
    let as_header = index == 1
        || hints.names.iter().any(|name| name == "0")
        || below.any(|c| c.contains(point));
    notes.extend((as_header || names.len() > 2).then_some(Note::CountingRow { as_header }));
    as_header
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

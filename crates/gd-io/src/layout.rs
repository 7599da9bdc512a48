//! Finds a table's separator, header and decimal mark from its first rows.

use std::borrow::Cow;
use std::cmp::Reverse;

use foldhash::HashSet;

use crate::cell::{Meaning, name_key, plain_number, tidied};
use crate::cursor::Cursor;
use crate::error::{Error, Place, Result, counted, quoted};
use crate::limits::COLUMNS;
use crate::sample::{Row, SAMPLE_COLUMNS, Sample, tally};

/// Among separators that fit equally well the first wins, since commas and spaces occur in cells.
const SEPARATORS: [u8; 5] = *b"\t;|, ";

/// What the caller already knows about a file.
#[derive(Default)]
pub(crate) struct Hints<'a> {
    /// Columns that it will ask for. The row that names one is the header.
    pub names: Vec<&'a str>,
    /// The decimal mark, should the file not show it.
    pub decimal_comma: Option<bool>,
    /// Whether a file of bare labels is libsvm.
    pub libsvm: bool,
}

pub(crate) struct Layout {
    pub separator: u8,
    pub width: usize,
    pub header: Option<Vec<String>>,
    /// `None` if nothing shows it.
    pub decimal_comma: Option<bool>,
    /// The byte at which the data begins.
    pub start: usize,
}

pub(crate) fn detect(head: &[u8], hints: &Hints, notes: &mut Vec<String>) -> Result<Layout> {
    let expected: HashSet<_> = hints.names.iter().map(|name| name_key(name)).collect();
    let (sample, named) = best_sample(head, &expected);
    let (separator, width) = (sample.separator, sample.width);
    if width > COLUMNS {
        return Err(Error::limit(COLUMNS, "columns"));
    }
    let Some((first, is_header)) = first_row(&sample, named) else {
        // An open quote in the first row is the one way for text to give no rows.
        Cursor::new(head.trim_ascii_start(), separator).cell()?;
        return Err(Error::unusable("the file has no data rows"));
    };
    let (above, row) = (&sample.rows[..first], &sample.rows[first]);
    let above: Vec<_> = above.iter().filter(|row| !row.is_comment()).collect();
    if !is_header && let Some(row) = above.iter().find(|row| sample.names_any(row, &expected)) {
        let (names, cells) = (counted(row.reach, "name"), counted(width, "cell"));
        let message = format!("the header has {names}, but the rows below have {cells}");
        return Err(Error::format(message).at(Place::Line(row.line)));
    }
    if let Some(title) = above.first() {
        let (lines, title) = (counted(above.len(), "line"), String::from_utf8_lossy(title.text));
        notes.push(format!("Skipped {lines} above the table, from {}.", quoted(title.trim())));
    }
    let name = |cell| str::from_utf8(cell).map(tidied);
    let header = is_header.then(|| sample.all_cells(row).take(width).map(name).collect());
    let header = header.transpose().map_err(|_| Error::not_utf8().at(Place::Line(row.line)))?;

    let data = &sample.rows[first + usize::from(is_header)..];
    // Those who write a decimal comma separate with something else.
    let usual = if separator == b',' { Some(false) } else { hints.decimal_comma };
    let decimal_comma = shown_mark(data).or(usual);
    if decimal_comma.is_none() && separator == b';' {
        question_points(data, notes)?;
    }
    let start = row.start + if is_header { row.text.len() } else { 0 };
    Ok(Layout { separator, width, header, decimal_comma, start })
}

/// The split that finds an expected name, then one that is regular, then that with most numbers.
fn best_sample<'a>(head: &'a [u8], expected: &HashSet<String>) -> (Sample<'a>, Option<usize>) {
    // The tab is always tried, so that there is a sample for a single column too.
    let present = SEPARATORS.into_iter().filter(|&s| s == b'\t' || head.contains(&s));
    let samples: Vec<_> = present.map(|separator| Sample::new(head, separator)).collect();
    let regular = |s: &Sample| if s.width > 1 { s.fitting().count() } else { 0 };
    let most = samples.iter().map(regular).max().unwrap_or(0);
    let by_tabs = regular(&samples[0]);
    let candidates = samples.into_iter().filter(|s| s.separator != b' ' || regular(s) > by_tabs);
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
    let mut leading = sample.rows.iter().take_while(|row| {
        with_values +=
            usize::from(sample.fits(row) && !row.is_comment() && tally(&row.cells).0 > 0);
        with_values <= 3
    });
    leading.position(|row| {
        sample.fits(row) && row.filled() >= sample.width.min(2) && sample.names_any(row, expected)
    })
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
    Some((start, counts_columns(&rows[start..])))
}

/// In a table of words, the first row is a header if its cells do not come again below.
fn stands_apart(rows: &[Row]) -> bool {
    let recurs = |&(column, cell): &(usize, &Cow<str>)| {
        rows[1..].iter().any(|row| row.cells.get(column) == Some(cell))
    };
    2 * rows[0].cells.iter().enumerate().filter(recurs).count() < rows[0].cells.len()
}

/// pandas names columns `0,1,2,…`, which is a header if fractions follow it.
fn counts_columns(rows: &[Row]) -> bool {
    let number = |cell: &Cow<str>| plain_number(cell.as_bytes(), false);
    let names: Vec<_> = rows[0].cells.iter().filter_map(number).collect();
    let counting = names.len() >= 3
        && !rows[0].text.contains(&b'.')
        && (0..).zip(names).all(|(i, name)| name == f64::from(i));
    let fractions = |row: &Row| row.cells.iter().filter_map(number).any(|x| x.fract() != 0.0);
    counting && rows.get(1).is_some_and(fractions)
}

/// Whether the mark is a comma, if all the numbers that allow only one mark agree.
fn shown_mark(rows: &[Row]) -> Option<bool> {
    let cells = rows.iter().flat_map(|row| &row.cells).filter(|cell| cell.contains(['.', ',']));
    let mut votes = cells.take(1000).filter_map(|cell| match Meaning::of(cell) {
        Meaning::Number([point, comma], _) if point.is_nan() != comma.is_nan() => {
            Some(point.is_nan())
        }
        _ => None,
    });
    let first = votes.next()?;
    votes.all(|vote| vote == first).then_some(first)
}

/// Where people separate with semicolons, `12.500` often means 12500. That is likely, and so an
/// error, in a column that also has whole numbers without a point.
fn question_points(rows: &[Row], notes: &mut Vec<String>) -> Result<()> {
    let doubtful =
        |cell: &str| matches!(Meaning::of(cell), Meaning::Number([a, b], _) if a.abs() < b.abs());
    let mut first = None;
    for column in 0..SAMPLE_COLUMNS {
        let cells =
            || rows.iter().filter_map(|row| Some((row.line, row.cells.get(column)?.trim())));
        let Some((line, cell)) = cells().find(|(_, cell)| doubtful(cell)) else {
            continue;
        };
        if cells().any(|(_, cell)| cell.parse::<i32>().is_ok()) {
            let problem = "could have a decimal point or a thousands separator; \
                save numbers without thousands separators, or with a decimal comma";
            return Err(Error::cell(cell, problem).at(Place::Line(line)));
        }
        first = first.or(Some(cell));
    }
    notes.extend(
        first.map(|cell| format!("Read the point in {} as a decimal point.", quoted(cell))),
    );
    Ok(())
}

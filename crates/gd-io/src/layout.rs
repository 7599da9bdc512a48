//! Finds a table's separator, header and decimal mark from its first rows.

use std::borrow::Cow;
use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use crate::cell::{Meaning, key, plain_number, tidied};
use crate::cursor::Cursor;
use crate::error::{Error, Place, Result, counted, quoted};
use crate::limits::COLUMNS;

/// Among separators that fit equally well the first wins, since commas and spaces occur in cells.
const SEPARATORS: [u8; 5] = *b"\t;|, ";
const SAMPLE_ROWS: usize = 200;
/// Cells of a row that are weighed as evidence.
const SAMPLE_COLUMNS: usize = 100;

pub(crate) struct Layout {
    pub separator: u8,
    pub width: usize,
    pub header: Option<Vec<String>>,
    /// `None` if the first rows do not show it.
    pub decimal_comma: Option<bool>,
    /// The byte at which the data begins.
    pub start: usize,
}

struct Row<'a> {
    /// The first cells only.
    cells: Vec<Cow<'a, str>>,
    length: usize,
    /// The length without the empty cells at the end.
    reach: usize,
    line: usize,
    start: usize,
    end: usize,
}

impl Row<'_> {
    fn filled(&self) -> usize {
        self.cells
            .iter()
            .filter(|cell| !cell.trim().is_empty())
            .count()
    }

    fn is_comment(&self) -> bool {
        self.cells[0].starts_with(['#', '`'])
    }
}

/// The first rows, as one separator splits them.
struct Sample<'a> {
    separator: u8,
    rows: Vec<Row<'a>>,
    width: usize,
}

/// `expected` are names that the caller will ask for: the row that holds one is the header.
pub(crate) fn detect(head: &[u8], expected: &[&str], notes: &mut Vec<String>) -> Result<Layout> {
    let is_position = |name: &str| name.parse::<u16>().is_ok_and(|number| number < 1000);
    let expected: HashSet<_> = expected
        .iter()
        .filter(|name| !is_position(name))
        .map(|name| key(name))
        .collect();
    let sample = best_sample(head, &expected);
    if sample.width > COLUMNS {
        return Err(Error::limit(COLUMNS, "columns"));
    }
    let Some((first, is_header)) = sample.first_row(&expected) else {
        // An open quote in the first row is the one way for text to give no rows.
        Cursor::new(head.trim_ascii_start(), sample.separator).cell()?;
        return Err(Error::unusable("the file has no data rows"));
    };
    let row = &sample.rows[first];
    if let Some(title) = sample.rows[..first].iter().find(|row| !row.is_comment()) {
        notes.push(format!(
            "Skipped {} above the table, starting with {}.",
            counted(first, "line"),
            quoted(String::from_utf8_lossy(&head[title.start..title.end]).trim())
        ));
    }
    let header = is_header.then(|| sample.names(&head[row.start..row.end]));
    let header = header
        .transpose()
        .map_err(|error| error.at(Place::Line(row.line)))?;
    Ok(Layout {
        separator: sample.separator,
        width: header.as_ref().map_or(sample.width, Vec::len),
        header,
        decimal_comma: decimal_comma(&sample.rows[first + usize::from(is_header)..]),
        start: if is_header { row.end } else { row.start },
    })
}

fn best_sample<'a>(head: &'a [u8], expected: &HashSet<String>) -> Sample<'a> {
    // The tab is always tried, so that there is a sample for a single column too.
    let present = SEPARATORS
        .into_iter()
        .filter(|&s| s == b'\t' || head.contains(&s));
    let samples: Vec<_> = present
        .map(|separator| Sample::new(head, separator))
        .collect();
    let regular = |s: &Sample| if s.width > 1 { s.fitting().count() } else { 0 };
    let most = samples.iter().map(regular).max().unwrap_or(0);
    let by_tabs = regular(&samples[0]);
    let rank = |sample: &Sample| {
        let cells = sample.fitting().take(30).flat_map(|row| &row.cells);
        let values = cells.filter(|cell| Meaning::of(cell).is_value());
        let share = values.map(|cell| cell.trim().len()).sum::<usize>();
        let splits = sample.width > 1 && 5 * regular(sample) >= 4 * most;
        (sample.row_naming(expected).is_some(), splits, share)
    };
    let candidates = samples
        .into_iter()
        .filter(|s| s.separator != b' ' || regular(s) > by_tabs);
    candidates
        .min_by_key(|sample| Reverse(rank(sample)))
        .expect("the tab is a candidate")
}

impl<'a> Sample<'a> {
    fn new(head: &'a [u8], separator: u8) -> Self {
        let mut cursor = Cursor::new(head, separator);
        let mut rows: Vec<Row> = Vec::new();
        let mut comments = 0;
        'rows: while !cursor.rest.is_empty() && rows.len() < SAMPLE_ROWS + comments.min(10_000) {
            let (line, start) = (cursor.lines + 1, head.len() - cursor.rest.len());
            let (mut cells, mut length, mut reach) = (Vec::new(), 0, 0);
            loop {
                let Ok(cell) = cursor.cell() else { break 'rows };
                // `# x y` is how NumPy writes a header.
                if !(separator == b' ' && length == 0 && cell == b"#") {
                    length += 1;
                }
                if length <= SAMPLE_COLUMNS {
                    cells.push(String::from_utf8_lossy(cell));
                }
                if !cell.trim_ascii().is_empty() {
                    reach = length;
                }
                if !cursor.next_in_row() {
                    break;
                }
            }
            if reach > 0 {
                let end = head.len() - cursor.rest.len();
                let row = Row {
                    cells,
                    length,
                    reach,
                    line,
                    start,
                    end,
                };
                comments += usize::from(row.is_comment());
                rows.push(row);
            }
        }
        // The width is the length that repeats over the most cells, less any empty last columns.
        let mut lengths = HashMap::default();
        for row in rows
            .iter()
            .filter(|row| comments == rows.len() || !row.is_comment())
        {
            let (count, reach) = lengths.entry(row.length).or_insert((0, 0));
            (*count, *reach) = (*count + 1, row.reach.max(*reach));
        }
        let usual = lengths
            .into_iter()
            .max_by_key(|&(length, (n, _))| ((n - 1) * length, length));
        Self {
            separator,
            rows,
            width: usual.map_or(0, |(_, (_, reach))| reach),
        }
    }

    fn fits(&self, row: &Row) -> bool {
        (row.reach..=row.length).contains(&self.width)
    }

    fn fitting(&self) -> impl Iterator<Item = &Row<'a>> {
        self.rows.iter().filter(|row| self.fits(row))
    }

    /// The first row with an expected name that is not data itself.
    fn row_naming(&self, expected: &HashSet<String>) -> Option<usize> {
        let mut values_seen = 0;
        let mut leading = self.rows.iter().take_while(|row| {
            let numbers = row.cells.iter().any(|cell| Meaning::of(cell).is_value());
            values_seen += usize::from(numbers && self.fits(row) && !row.is_comment());
            values_seen <= 5
        });
        leading.position(|row| {
            let names = row
                .cells
                .iter()
                .map(|cell| key(cell.trim_start_matches("# ")));
            self.fits(row)
                && row.filled() >= self.width.min(2)
                && names.into_iter().any(|name| expected.contains(&name))
        })
    }

    /// The row with which the table starts, and whether it is a header.
    fn first_row(&self, expected: &HashSet<String>) -> Option<(usize, bool)> {
        let rows = &self.rows;
        let columns = self.width.min(SAMPLE_COLUMNS);
        let last: Vec<_> = rows
            .iter()
            .rev()
            .filter(|row| self.fits(row))
            .take(20)
            .collect();
        let numeric: Vec<_> = (0..columns)
            .filter(|&column| {
                let (values, words) = tally(last.iter().map(|row| &row.cells[column]));
                values > 0 && values >= words
            })
            .collect();
        let tallied = |row: &Row| tally(numeric.iter().filter_map(|&column| row.cells.get(column)));
        let is_names = |row: &Row| matches!(tallied(row), (values, words) if words > values);
        let is_full = |row: &Row| self.fits(row) && 2 * row.filled() > columns;

        let data = rows
            .iter()
            .position(|row| is_full(row) && !row.is_comment() && !is_names(row));
        if let Some(named) = self.row_naming(expected)
            && (is_names(&rows[named])
                || data.is_none_or(|data| named <= data)
                || numeric.is_empty())
        {
            return Some((named, true));
        }
        let Some(data) = data else {
            return (!rows.is_empty()).then(|| (0, is_names(&rows[0])));
        };
        if numeric.is_empty() {
            return Some((data, self.stands_apart(data)));
        }
        // Of the rows of words above the data, the header has the most different ones. One that is
        // a cell too short or long still counts, so that it is reported and not taken for a title.
        let above = (0..data).rev().filter(|&i| {
            let row = &rows[i];
            let nearly = row.reach > 1 && row.reach.abs_diff(self.width) == 1 && i + 1 == data;
            is_names(row)
                && (is_full(row) || (nearly && !row.is_comment() && self.separator != b' '))
        });
        let variety = |row: &Row| {
            row.cells
                .iter()
                .collect::<HashSet<_>>()
                .len()
                .min(row.filled())
        };
        let adjoins = |i: usize| rows[i + 1].line == rows[i].line + 1;
        if let Some(header) = above.max_by_key(|&i| (variety(&rows[i]), adjoins(i))) {
            return Some((header, true));
        }
        let sparse = |row: &&Row| self.fits(row) && !row.is_comment() && tallied(row).0 > 0;
        let start = data - rows[..data].iter().rev().take_while(sparse).count();
        Some((start, self.counts_columns(start)))
    }

    /// In a table of words, a header is a row whose cells do not come again below.
    fn stands_apart(&self, index: usize) -> bool {
        let first = &self.rows[index];
        let recurs = |(column, cell): &(usize, &Cow<str>)| {
            self.rows[index + 1..]
                .iter()
                .any(|row| row.cells.get(*column) == Some(cell))
        };
        2 * first.cells.iter().enumerate().filter(recurs).count() < first.cells.len()
    }

    /// pandas names columns `0,1,2,…`, which is a header if fractions follow it.
    fn counts_columns(&self, index: usize) -> bool {
        let number = |cell: &Cow<str>| plain_number(cell.as_bytes(), false);
        let names: Vec<_> = self.rows[index].cells.iter().filter_map(number).collect();
        let counting = names.len() >= 3 && (0..).zip(names).all(|(i, name)| name == f64::from(i));
        let fractions = |row: &Row| {
            row.cells
                .iter()
                .filter_map(number)
                .any(|x| x.fract() != 0.0)
        };
        counting && self.rows.get(index + 1).is_some_and(fractions)
    }

    fn names(&self, header: &[u8]) -> Result<Vec<String>> {
        let mut cursor = Cursor::new(header.strip_prefix(b"# ").unwrap_or(header), self.separator);
        let mut names = Vec::new();
        loop {
            names.push(tidied(
                str::from_utf8(cursor.cell()?).map_err(|_| Error::not_utf8())?,
            ));
            if !cursor.next_in_row() || names.len() > self.width {
                break;
            }
        }
        if names.len() > self.width {
            names.pop_if(|name| name.is_empty());
        }
        Ok(names)
    }
}

/// How many of the cells are numbers or dates, and how many are words.
fn tally<'a>(cells: impl Iterator<Item = &'a Cow<'a, str>>) -> (usize, usize) {
    cells
        .map(|cell| Meaning::of(cell))
        .fold((0, 0), |(values, words), meaning| {
            let word = matches!(meaning, Meaning::Word);
            (
                values + usize::from(meaning.is_value()),
                words + usize::from(word),
            )
        })
}

/// The mark that all the numbers that allow only one agree on.
fn decimal_comma(rows: &[Row]) -> Option<bool> {
    let cells = rows
        .iter()
        .flat_map(|row| &row.cells)
        .filter(|cell| cell.contains(['.', ',']));
    let mut votes = cells
        .take(10 * SAMPLE_COLUMNS)
        .filter_map(|cell| match Meaning::of(cell) {
            Meaning::Number([point, comma], _) if point.is_nan() != comma.is_nan() => {
                Some(point.is_nan())
            }
            _ => None,
        });
    let first = votes.next()?;
    votes.all(|vote| vote == first).then_some(first)
}

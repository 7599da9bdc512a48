//! The first rows of a table, as one separator splits them.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use crate::cell::{Meaning, name_key, plain_number};
use crate::cursor::Cursor;

/// Rows that are weighed as evidence, not counting comments.
const SAMPLE_ROWS: usize = 200;
/// Cells of a row that are weighed as evidence.
pub(crate) const SAMPLE_COLUMNS: usize = 100;

pub(crate) struct Sample<'a> {
    pub separator: u8,
    /// Without the empty ones.
    pub rows: Vec<Row<'a>>,
    /// The length of row that repeats over the most cells, less any empty last columns.
    pub width: usize,
}

pub(crate) struct Row<'a> {
    pub text: &'a [u8],
    pub start: usize,
    pub line: usize,
    /// The first cells only.
    pub cells: Vec<Cow<'a, str>>,
    length: usize,
    /// The length without the empty cells at the end.
    pub reach: usize,
}

impl Row<'_> {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }

    pub fn is_comment(&self) -> bool {
        matches!(self.text[0], b'#' | b'`')
    }
}

/// `# x y` is how NumPy writes a header.
fn without_hash(text: &[u8]) -> &[u8] {
    text.strip_prefix(b"# ").unwrap_or(text)
}

impl<'a> Sample<'a> {
    pub fn new(head: &'a [u8], separator: u8) -> Self {
        let mut cursor = Cursor::new(head, separator);
        let (mut rows, mut comments) = (Vec::new(), 0);
        'rows: while !cursor.rest.is_empty() && rows.len() < SAMPLE_ROWS + comments.min(20_000) {
            let (line, text) = (cursor.lines + 1, cursor.rest);
            let (mut cells, mut length, mut reach) = (Vec::new(), 0, 0);
            cursor.rest = without_hash(text);
            while length == 0 || cursor.next_in_row() {
                let Ok(cell) = cursor.cell() else { break 'rows };
                length += 1;
                if length <= SAMPLE_COLUMNS {
                    cells.push(String::from_utf8_lossy(cell));
                }
                if !cell.trim_ascii().is_empty() {
                    reach = length;
                }
            }
            if reach > 0 {
                let (start, text) =
                    (head.len() - text.len(), &text[..text.len() - cursor.rest.len()]);
                let row = Row { text, start, line, cells, length, reach };
                comments += usize::from(row.is_comment());
                rows.push(row);
            }
        }
        let mut lengths = HashMap::default();
        for row in rows.iter().filter(|row| comments == rows.len() || !row.is_comment()) {
            let (count, reach) = lengths.entry(row.length).or_insert((0, 0));
            (*count, *reach) = (*count + 1, row.reach.max(*reach));
        }
        let usual = lengths.into_iter().max_by_key(|&(length, (n, _))| ((n - 1) * length, length));
        Self { separator, rows, width: usual.map_or(0, |(_, (_, reach))| reach) }
    }

    pub fn fits(&self, row: &Row) -> bool {
        (row.reach..=row.length).contains(&self.width)
    }

    pub fn fitting(&self) -> impl DoubleEndedIterator<Item = &Row<'a>> {
        self.rows.iter().filter(|row| self.fits(row))
    }

    pub fn all_cells(&self, row: &Row<'a>) -> impl Iterator<Item = &'a [u8]> {
        let mut cursor = Cursor::new(without_hash(row.text), self.separator);
        (0..row.length).filter_map(move |_| {
            let cell = cursor.cell().ok();
            cursor.next_in_row();
            cell
        })
    }

    /// Whether a row holds one of the names. Numbers that could be positions of columns do not
    /// count, but years do.
    pub fn names_any(&self, row: &Row<'a>, names: &HashSet<String>) -> bool {
        let is_position = |cell: &str| {
            plain_number(cell.as_bytes(), false).is_some_and(|n| n <= self.width as f64 + 1.0)
        };
        let cells = self.all_cells(row).filter(|cell| cell.len() < 1000);
        let keys = cells.map(String::from_utf8_lossy).filter(|cell| !is_position(cell));
        keys.map(|cell| name_key(&cell)).any(|key| names.contains(&key) && !is_position(&key))
    }
}

/// How many of the cells are numbers or dates, and how many are words.
pub(crate) fn tally<'a>(cells: impl IntoIterator<Item = &'a Cow<'a, str>>) -> (usize, usize) {
    cells.into_iter().map(|cell| Meaning::of(cell)).fold((0, 0), |(values, words), meaning| {
        let word = matches!(meaning, Meaning::Word);
        (values + usize::from(meaning.is_value()), words + usize::from(word))
    })
}

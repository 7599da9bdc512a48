//! The first rows of a table, as one separator splits them.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::cursor::{Cursor, Syntax, is_blank};
use crate::cell::Meaning;
use crate::cell::text::{name_key, unquoted};

/// Rows that are weighed as evidence, not counting comments.
const SAMPLE_ROWS: usize = 200;
/// Comments that are looked past.
const MOST_COMMENTS: usize = 20_000;
/// Cells of a row that are weighed as evidence.
pub(super) const SAMPLE_COLUMNS: usize = 100;

pub(super) struct Sample<'a> {
    pub syntax: Syntax,
    /// Without the empty ones.
    pub rows: Vec<Row<'a>>,
    /// The length of row that repeats over the most cells, less any empty last columns.
    pub width: usize,
}

pub(super) struct Row<'a> {
    pub text: &'a [u8],
    pub start: usize,
    pub line: usize,
    /// All cells, with their quotes.
    pub raw: Vec<&'a [u8]>,
    /// The first cells only.
    pub cells: Vec<Cow<'a, str>>,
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

impl<'a> Sample<'a> {
    pub fn new(head: &'a [u8], separator: u8) -> Self {
        // Where quotes are doubled, only another quote or the cell's end can follow `\"`.
        let follows = |at: usize| head.get(at + 2).filter(|byte| !b"\"\r\n".contains(byte));
        let mut escaped = memchr::memmem::find_iter(head, b"\\\"").filter_map(follows);
        let escapes = separator == b' ' || escaped.any(|&byte| byte != separator);
        let syntax = Syntax { separator, escapes };
        let mut cursor = Cursor::new(head, syntax);
        let (mut rows, mut comments) = (Vec::new(), 0);
        while !cursor.rest.is_empty() && rows.len() < SAMPLE_ROWS + comments.min(MOST_COMMENTS) {
            let (line, text) = (cursor.lines + 1, cursor.rest);
            // `# x y` is how NumPy writes a header.
            cursor.rest = text.strip_prefix(b"# ").unwrap_or(text);
            let Ok(raw) = cursor.row() else { break };
            let Some(last) = raw.iter().rposition(|cell| !is_blank(cell)) else { continue };
            let cells = raw.iter().take(SAMPLE_COLUMNS).map(|cell| unquoted(cell)).collect();
            let (start, text) = (head.len() - text.len(), &text[..text.len() - cursor.rest.len()]);
            let row = Row { text, start, line, raw, cells, reach: last + 1 };
            comments += usize::from(row.is_comment());
            rows.push(row);
        }
        let mut lengths = HashMap::default();
        for row in rows.iter().filter(|row| comments == rows.len() || !row.is_comment()) {
            let (count, reach) = lengths.entry(row.raw.len()).or_insert((0, 0));
            (*count, *reach) = (*count + 1, row.reach.max(*reach));
        }
        let usual = lengths.into_iter().max_by_key(|&(length, (n, _))| ((n - 1) * length, length));
        Self { syntax, rows, width: usual.map_or(0, |(_, (_, reach))| reach) }
    }

    pub fn fits(&self, row: &Row) -> bool {
        (row.reach..=row.raw.len()).contains(&self.width)
    }

    pub fn fitting(&self) -> impl DoubleEndedIterator<Item = &Row<'a>> {
        self.rows.iter().filter(|row| self.fits(row))
    }

    /// Whether the rows below this one start with row names, for which R's header has no cell.
    pub fn heads_row_names(&self, row: usize) -> bool {
        let (header, below) = (&self.rows[row], &self.rows[row + 1..]);
        let firsts: HashSet<_> = below.iter().map(|row| row.raw[0]).collect();
        // Without quotes, an extra cell more likely comes from a comma or a space within a cell.
        let plausible = firsts.iter().all(|first| first.starts_with(b"\""))
            || (self.width > 2 && self.syntax.separator != b',');
        header.raw.len() + 1 == self.width && firsts.len() == below.len() && plausible
    }

    /// Whether a row holds one of the names. Numbers that could be positions of columns do not
    /// count, but years do.
    pub fn names_any(&self, row: &Row<'a>, names: &HashSet<String>) -> bool {
        let is_position = |key: &str| key.parse().is_ok_and(|n: f64| n <= self.width as f64 + 1.0);
        let cells = row.raw.iter().filter(|cell| cell.len() < 1000).map(|cell| unquoted(cell));
        let mut keys = cells.filter(|cell| !is_position(cell)).map(|cell| name_key(&cell));
        keys.any(|key| names.contains(&key) && !is_position(&key))
    }
}

/// How many of the cells are numbers or dates, and how many are words.
pub(super) fn tally<'a>(cells: impl IntoIterator<Item = &'a Cow<'a, str>>) -> (usize, usize) {
    cells.into_iter().map(|cell| Meaning::of(cell)).fold((0, 0), |(values, words), meaning| {
        (values + usize::from(meaning.is_value()), words + usize::from(meaning == Meaning::Word))
    })
}

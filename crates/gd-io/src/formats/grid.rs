//! The cells of a table in one row-major buffer, which later becomes the matrix.
//!
//! A plain number is stored as itself. Any other cell is a NaN whose spare bits index its column's
//! list of texts. So reading needs no types, and each column is judged afterwards on all its rows.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::{HashMap, fast::RandomState};
use hashbrown::HashTable;

use crate::cell::{Meaning, number::label};
use crate::error::{Place, Result};
use crate::features::{append, reserved};
use crate::limits::CATEGORIES;

const QUIET_NAN: u64 = 0x7ff8 << 48;

/// A spelling in one column.
#[derive(Clone)]
pub(crate) struct Text {
    span: Range<usize>,
    pub first_row: usize,
    pub count: usize,
}

/// The different spellings of a column. Past [`CATEGORIES`] of them, they may be listed again.
#[derive(Clone, Default)]
pub(crate) struct Texts {
    pub list: Vec<Text>,
    /// Of each text, once the column has been looked at.
    pub meanings: Vec<Meaning>,
    /// What each text stands for, once the column is encoded. NaN is a gap.
    pub values: Vec<f64>,
    bytes: Vec<u8>,
    /// The hash and the place of each spelling.
    index: HashTable<(u64, usize)>,
    hasher: RandomState,
}

impl Texts {
    /// As it stands in the file, with any quotes.
    pub fn raw(&self, text: &Text) -> &[u8] {
        &self.bytes[text.span.clone()]
    }

    /// How many cells are texts.
    pub fn count(&self) -> usize {
        self.list.iter().map(|text| text.count).sum()
    }

    /// How many cells each text has, and its value.
    pub fn counted_values(&self) -> impl Iterator<Item = (usize, f64)> {
        self.list.iter().zip(&self.values).map(|(text, &value)| (text.count, value))
    }

    /// Counts cells with this spelling, and returns what stands for them in the grid.
    #[inline]
    fn intern(&mut self, raw: &[u8], first_row: usize, count: usize) -> f64 {
        let Self { list, bytes, index, hasher, .. } = self;
        if list.len() <= CATEGORIES {
            let hash = hasher.hash_one(raw);
            if let Some(&(_, at)) = index.find(hash, |it| bytes[list[it.1].span.clone()] == *raw) {
                list[at].count += count;
                return pointing_at(at);
            }
            index.insert_unique(hash, (hash, list.len()), |&(hash, _)| hash);
        }
        list.push(Text { span: bytes.len()..bytes.len() + raw.len(), first_row, count });
        bytes.extend_from_slice(raw);
        pointing_at(list.len() - 1)
    }
}

#[derive(Default)]
pub(crate) struct Grid {
    pub width: usize,
    pub cells: Vec<f64>,
    /// For each column. A block has them only up to the last column that has a text.
    pub texts: Vec<Texts>,
    /// The row and line of each row that is not on the line after the one before.
    jumps: Vec<(usize, usize)>,
    /// Whether those are lines of text, and not rows of an array.
    has_lines: bool,
}

impl Grid {
    pub fn new(width: usize, cells: Vec<f64>) -> Self {
        Self { width, cells, texts: vec![Texts::default(); width], ..Self::default() }
    }

    pub fn block(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    pub fn rows(&self) -> usize {
        self.cells.len() / self.width
    }

    pub fn row(&self, row: usize) -> &[f64] {
        &self.cells[row * self.width..][..self.width]
    }

    /// The cells of a column as they are stored.
    pub fn stored(&self, column: usize) -> impl Iterator<Item = f64> {
        self.cells.chunks_exact(self.width).map(move |row| row[column])
    }

    /// What a stored cell stands for.
    #[inline]
    pub fn value(&self, column: usize, cell: f64) -> f64 {
        if cell.is_nan() { self.texts[column].values[index_in(cell)] } else { cell }
    }

    /// The text of a stored cell and its spelling, unless it is a plain number.
    pub fn text(&self, column: usize, cell: f64) -> Option<(&Text, &[u8])> {
        let text = cell.is_nan().then(|| &self.texts[column].list[index_in(cell)])?;
        Some((text, self.texts[column].raw(text)))
    }

    fn line(&self, row: usize) -> usize {
        let jump = self.jumps[..self.jumps.partition_point(|jump| jump.0 <= row)].last();
        jump.map_or(row + 1, |(from, line)| line + row - from)
    }

    pub fn place(&self, row: usize) -> Place {
        if self.has_lines { Place::Line(self.line(row)) } else { Place::Row(self.line(row)) }
    }

    /// Says on which line a row starts.
    #[inline]
    pub fn start_row(&mut self, row: usize, line: usize) {
        if self.jumps.last().is_none_or(|&(from, start)| start + row - from != line) {
            self.jumps.push((row, line));
        }
    }

    /// Counts a cell that is text, and returns what stands for it.
    #[inline]
    pub fn intern(&mut self, row: usize, column: usize, raw: &[u8]) -> f64 {
        if column >= self.texts.len() {
            self.texts.resize_with(column + 1, Texts::default);
        }
        self.texts[column].intern(raw, row, 1)
    }

    /// Turns the numbers that `chosen` picks in these columns into texts. NaN becomes an empty one.
    /// In a single column it gives up once more than [`CATEGORIES`] of them differ.
    pub fn spell(&mut self, columns: Range<usize>, chosen: impl Fn(f64) -> bool) {
        let mut seen = HashMap::default();
        for (row, cells) in self.cells.chunks_exact_mut(self.width).enumerate() {
            for column in columns.clone() {
                let (number, texts) = (cells[column], &mut self.texts[column]);
                if columns.len() == 1 && seen.len() > CATEGORIES {
                    return;
                } else if chosen(number) {
                    let spelling = || if number.is_nan() { String::new() } else { label(number) };
                    cells[column] = *(seen.entry((column, number.to_bits())))
                        .or_insert_with(|| texts.intern(spelling().as_bytes(), row, 0));
                    texts.list[index_in(cells[column])].count += 1;
                }
            }
        }
    }

    /// Keeps the first rows.
    pub fn truncate(&mut self, rows: usize) {
        let removed = self.cells.split_off(rows * self.width);
        self.uncount(&removed);
    }

    /// Takes note that rows are gone. Their texts stay listed, but are no longer counted.
    pub fn uncount(&mut self, rows: &[f64]) {
        for (at, &cell) in rows.iter().enumerate().filter(|(_, cell)| cell.is_nan()) {
            self.texts[at % self.width].list[index_in(cell)].count -= 1;
        }
    }

    /// A copy of one column.
    pub fn column(&self, column: usize) -> Self {
        let (cells, texts) = (self.stored(column).collect(), vec![self.texts[column].clone()]);
        Self { width: 1, cells, texts, jumps: self.jumps.clone(), ..*self }
    }

    /// A copy of some rows, which keep their places in the file.
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        let mut part = Self {
            has_lines: self.has_lines,
            ..Self::new(self.width, reserved(rows.len() * self.width)?)
        };
        for (new, &row) in rows.iter().enumerate() {
            part.start_row(new, self.line(row));
            for (column, &cell) in self.row(row).iter().enumerate() {
                let cell = self.text(column, cell).map_or(cell, |t| part.intern(new, column, t.1));
                part.cells.push(cell);
            }
        }
        Ok(part)
    }

    /// Adds a block's rows, which come after `lines` lines.
    pub fn append(&mut self, mut block: Self, lines: usize) -> Result<()> {
        let rows = self.rows();
        self.has_lines = true;
        for (column, more) in block.texts.iter().enumerate().filter(|(_, t)| !t.list.is_empty()) {
            let texts = &mut self.texts[column];
            texts.list.try_reserve(more.list.len())?;
            texts.bytes.try_reserve(more.bytes.len())?;
            let intern = |text| texts.intern(more.raw(text), rows + text.first_row, text.count);
            let renumbered: Vec<_> = more.list.iter().map(intern).collect();
            let cells = block.cells.iter_mut().skip(column).step_by(self.width);
            cells.filter(|cell| cell.is_nan()).for_each(|cell| *cell = renumbered[index_in(*cell)]);
        }
        block.jumps.into_iter().for_each(|(row, line)| self.start_row(rows + row, lines + line));
        append(&mut self.cells, &block.cells)
    }
}

fn pointing_at(index: usize) -> f64 {
    f64::from_bits(QUIET_NAN | index as u64)
}

fn index_in(cell: f64) -> usize {
    (cell.to_bits() & !QUIET_NAN) as usize
}

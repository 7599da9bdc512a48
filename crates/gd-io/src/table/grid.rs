//! Some rows of a table while they are parsed, in one row-major buffer.
//!
//! A plain number is stored as itself. Any other cell is a NaN whose spare bits index its column's
//! list of texts. So reading needs no types, and each column is judged afterwards on all its rows.

use std::hash::BuildHasher;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use foldhash::{HashMap, fast::RandomState};
use hashbrown::HashTable;

use super::Part;
use crate::cell::number::label;
use crate::features::Csr;

const QUIET_NAN: u64 = 0x7ff8 << 48;
const LONG: u64 = 1 << 63;

/// A spelling in one column.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Text {
    /// Where it first occurs: a row of a part, or a [`Spot`](super::Spot) of a whole table.
    pub first: u64,
    pub count: usize,
    /// Where its bytes are.
    pub(super) span: [usize; 2],
}

impl Text {
    #[inline]
    pub(super) fn within<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        &bytes[self.span[0]..self.span[1]]
    }
}

/// The different spellings of a column.
#[derive(Clone, Default)]
pub(crate) struct Texts {
    pub list: Vec<Text>,
    pub(super) bytes: Vec<u8>,
    /// The key and the place of each spelling.
    index: HashTable<(u64, usize)>,
    hasher: RandomState,
}

impl Texts {
    /// As it stands in the file, with any quotes.
    #[inline]
    pub fn raw(&self, text: &Text) -> &[u8] {
        text.within(&self.bytes)
    }

    /// A spelling of up to 7 bytes is its own key, so that its bytes need not be compared. The key of
    /// a longer one is a hash with the top bit set.
    #[inline(always)]
    fn key(&self, raw: &[u8]) -> u64 {
        let length = raw.len();
        let bytes = match (raw, raw.first_chunk().zip(raw.last_chunk())) {
            _ if length > 7 => return self.hasher.hash_one(raw) | LONG,
            (_, Some((&first, &last))) => {
                u64::from(u32::from_le_bytes(first))
                    | u64::from(u32::from_le_bytes(last)) << (8 * (length - 4))
            }
            ([], _) => 0,
            _ => u32::from_le_bytes([raw[0], raw[length / 2], raw[length - 1], 0]).into(),
        };
        bytes | (length as u64) << 56
    }

    #[inline(always)]
    fn find_by(&self, key: u64, raw: &[u8]) -> Option<usize> {
        let is_it =
            |it: &(u64, usize)| it.0 == key && (key < LONG || self.raw(&self.list[it.1]) == raw);
        self.index.find(self.hasher.hash_one(key), is_it).map(|it| it.1)
    }

    /// The place of a spelling in the list.
    #[inline]
    pub fn find(&self, raw: &[u8]) -> Option<usize> {
        self.find_by(self.key(raw), raw)
    }

    /// Counts cells with this spelling, and returns its place in the list.
    #[inline(always)]
    pub fn add(&mut self, raw: &[u8], count: usize, first: impl FnOnce() -> u64) -> usize {
        let key = self.key(raw);
        let at = self.find_by(key, raw).unwrap_or_else(|| self.insert(key, raw, first()));
        self.list[at].count += count;
        at
    }

    #[inline(never)]
    fn insert(&mut self, key: u64, raw: &[u8], first: u64) -> usize {
        let Self { list, bytes, index, hasher } = self;
        index.insert_unique(hasher.hash_one(key), (key, list.len()), |it| hasher.hash_one(it.0));
        list.push(Text { first, count: 0, span: [bytes.len(), bytes.len() + raw.len()] });
        bytes.extend_from_slice(raw);
        list.len() - 1
    }

    /// Counts a cell, and returns what stands for it in a grid.
    #[inline(always)]
    pub fn intern(&mut self, row: usize, raw: &[u8]) -> f64 {
        f64::from_bits(QUIET_NAN | self.add(raw, 1, || row as u64) as u64)
    }
}

/// The place of a cell's text in its column's list, unless it is a plain number.
#[inline]
pub(super) fn text_index(cell: f64) -> Option<usize> {
    cell.is_nan().then_some((cell.to_bits() & !QUIET_NAN) as usize)
}

#[derive(Default)]
pub(crate) struct Grid {
    pub width: usize,
    pub cells: Vec<f64>,
    /// For each column, up to the last that has a text.
    pub texts: Vec<Texts>,
    /// The row and line of each row that is not on the line after the one before.
    pub(super) jumps: Vec<[u64; 2]>,
    /// The rest of each row of a libsvm file, with the file's own indices.
    pub entries: Csr,
}

impl Grid {
    pub fn new(width: usize, cells: Vec<f64>) -> Self {
        Self { width, cells, ..Self::default() }
    }

    pub fn rows(&self) -> usize {
        self.cells.len() / self.width
    }

    /// Says on which line a row starts.
    #[inline]
    pub fn start_row(&mut self, row: usize, line: u64) {
        if self.jumps.last().is_none_or(|&[from, start]| start + row as u64 - from != line) {
            self.jumps.push([row as u64, line]);
        }
    }

    /// Counts a cell that is text, and returns what stands for it.
    #[inline(always)]
    pub fn intern(&mut self, row: usize, column: usize, raw: &[u8]) -> f64 {
        if column >= self.texts.len() {
            self.texts.resize_with(column + 1, Texts::default);
        }
        self.texts[column].intern(row, raw)
    }

    /// Turns the numbers that `chosen` picks into texts. NaN becomes an empty one.
    pub fn spell(&mut self, chosen: impl Fn(f64) -> bool) {
        let mut spellings = HashMap::default();
        for at in 0..self.cells.len() {
            let number = self.cells[at];
            if chosen(number) {
                let spell = || if number.is_nan() { String::new() } else { label(number) };
                let spelling = spellings.entry(number.to_bits()).or_insert_with(spell);
                self.cells[at] = self.intern(at / self.width, at % self.width, spelling.as_bytes());
            }
        }
    }

    /// Takes note that the cells of a row are gone. Their texts stay listed, but count for nothing.
    pub fn uncount(&mut self, row: &[f64]) {
        for (texts, &cell) in self.texts.iter_mut().zip(row) {
            text_index(cell).into_iter().for_each(|at| texts.list[at].count -= 1);
        }
    }

    /// Makes column `order[i]` column `i`.
    pub fn reorder(&mut self, order: &[usize]) {
        let mut old = vec![0.0; self.width];
        for row in self.cells.chunks_exact_mut(self.width) {
            old.copy_from_slice(row);
            row.iter_mut().zip(order).for_each(|(cell, &from)| *cell = old[from]);
        }
        if !self.texts.is_empty() {
            let take = |&from: &usize| self.texts.get_mut(from).map(std::mem::take);
            self.texts = order.iter().map(take).map(Option::unwrap_or_default).collect();
        }
    }

    /// Adds copies of a part's rows, which keep their places in their file.
    pub fn extend(&mut self, part: &Part, rows: Range<usize>) {
        let (first, width, entries) = (self.rows(), self.width, part.entries());
        self.cells.extend_from_slice(&part.cells()[rows.start * width..rows.end * width]);
        for row in part.breaks(rows.clone()) {
            self.start_row(first + row - rows.start, part.spot(row).0);
        }
        for column in (0..part.text_columns()).filter(|&column| part.texts(column).next().is_some())
        {
            for row in first..first + rows.len() {
                if let Some(raw) = part.raw_of(column, self.cells[row * width + column]) {
                    self.cells[row * width + column] = self.intern(row, column, raw);
                }
            }
        }
        for (indices, values) in rows.map_while(|row| entries.row(row)) {
            self.entries.indices.extend_from_slice(indices);
            self.entries.values.extend_from_slice(values);
            self.entries.end_row();
        }
    }
}

//! Some rows of a table as flat arrays, which can be stored and mapped as they are.

use std::iter::once;
use std::ops::Range;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::grid::{Grid, Text, text_index};
use crate::store::{bytes, items};

/// A line or row of one of several files. Adding to it moves down the file.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Spot(pub u64);

impl Spot {
    /// Leaves room for 16 million files of a million million lines.
    const LINE_BITS: u32 = 40;

    pub fn new(file: usize, line: usize) -> Self {
        Self(((file as u64) << Self::LINE_BITS) + line as u64)
    }

    pub fn file(self) -> usize {
        (self.0 >> Self::LINE_BITS) as usize
    }

    pub fn line(self) -> usize {
        (self.0 % (1 << Self::LINE_BITS)) as usize
    }
}

/// The places of a part's arrays.
#[derive(Clone, Copy)]
enum Array {
    Cells,
    /// Where each column's texts end.
    TextEnds,
    Texts,
    Spellings,
    Jumps,
    EntryEnds,
    Indices,
    Values,
}

#[derive(Clone)]
pub(crate) struct Part {
    pub width: usize,
    /// What its lines are counted from.
    pub(super) origin: Spot,
    pub(super) arrays: Vec<Bytes>,
}

impl From<Grid> for Part {
    fn from(Grid { width, cells, texts, jumps, entries }: Grid) -> Self {
        let mut part = Self::new(
            width,
            cells,
            texts.iter().map(|it| it.list.iter().map(|text| (text, it.raw(text)))),
        );
        part.arrays.extend([
            bytes(jumps),
            bytes(entries.ends),
            bytes(entries.indices),
            bytes(entries.values),
        ]);
        part
    }
}

impl Part {
    fn new<'a>(
        width: usize,
        cells: Vec<f64>,
        texts: impl Iterator<Item = impl Iterator<Item = (&'a Text, &'a [u8])>>,
    ) -> Self {
        let (mut ends, mut list, mut spellings) = (Vec::new(), Vec::new(), Vec::new());
        for column in texts {
            list.extend(column.map(|(text, raw)| {
                spellings.extend_from_slice(raw);
                Text { span: [spellings.len() - raw.len(), spellings.len()], ..*text }
            }));
            ends.push(list.len());
        }
        ends.truncate(if list.is_empty() {
            0
        } else {
            ends.partition_point(|&end| end < list.len()) + 1
        });
        let arrays = vec![bytes(cells), bytes(ends), bytes(list), bytes(spellings)];
        Self { width, origin: Spot::default(), arrays }
    }

    /// The columns of these parts side by side.
    #[cfg(feature = "parquet")]
    pub fn join(parts: &[Self]) -> Self {
        /// Rows that stay in cache while each of their columns is written.
        const TILE: usize = 128;
        let width = parts.iter().map(|part| part.width).sum();
        let mut cells = vec![0.0; parts[0].rows() * width];
        let columns =
            || parts.iter().flat_map(|part| (0..part.width).map(move |column| (part, column)));
        for (tile, rows) in cells.chunks_mut(TILE * width).enumerate() {
            for (to, (part, from)) in columns().enumerate() {
                let theirs = part.cells()[tile * TILE * part.width..].chunks_exact(part.width);
                rows.chunks_exact_mut(width)
                    .zip(theirs)
                    .for_each(|(row, theirs)| row[to] = theirs[from]);
            }
        }
        Self::new(width, cells, columns().map(|(part, column)| part.texts(column)))
    }

    #[inline]
    fn array<T: bytemuck::Pod>(&self, array: Array) -> &[T] {
        self.arrays.get(array as usize).map_or(&[], |bytes| items(bytes))
    }

    pub fn rows(&self) -> usize {
        self.cells().len() / self.width
    }

    /// Row-major, as in a [`Grid`].
    pub fn cells(&self) -> &[f64] {
        self.array(Array::Cells)
    }

    /// The cells of a column as they are stored.
    pub fn column(&self, column: usize) -> impl Iterator<Item = f64> {
        self.cells().chunks_exact(self.width).map(move |row| row[column])
    }

    /// The number of columns up to the last that has a text.
    pub fn text_columns(&self) -> usize {
        self.array::<usize>(Array::TextEnds).len()
    }

    /// A column's texts, each with its spelling.
    pub fn texts(&self, column: usize) -> impl Iterator<Item = (&Text, &[u8])> {
        let spellings = self.array(Array::Spellings);
        self.list(column).iter().map(|text| (text, text.within(spellings)))
    }

    fn list(&self, column: usize) -> &[Text] {
        span(self.array(Array::TextEnds), column).map_or(&[], |it| &self.array(Array::Texts)[it])
    }

    /// The spelling of a stored cell, unless it is a plain number.
    #[inline]
    pub fn raw_of(&self, column: usize, cell: f64) -> Option<&[u8]> {
        text_index(cell).map(|at| self.list(column)[at].within(self.array(Array::Spellings)))
    }

    pub fn spot(&self, row: usize) -> Spot {
        let (jumps, row) = (self.array::<[u64; 2]>(Array::Jumps), row as u64);
        let jump = jumps[..jumps.partition_point(|jump| jump[0] <= row)].last();
        Spot(self.origin.0 + jump.map_or(row + 1, |[from, line]| line + row - from))
    }

    /// Of these rows, the first and each that may not be on the line after the one before.
    pub(super) fn breaks(&self, rows: Range<usize>) -> impl Iterator<Item = usize> {
        let jumps = self.array::<[u64; 2]>(Array::Jumps);
        let later = &jumps[jumps.partition_point(|jump| jump[0] <= rows.start as u64)..];
        once(rows.start)
            .chain(later.iter().map(|jump| jump[0] as usize))
            .take_while(move |&row| row < rows.end)
    }

    pub fn entries(&self) -> Entries<'_> {
        let (indices, values) = (self.array(Array::Indices), self.array(Array::Values));
        Entries { ends: self.array(Array::EntryEnds), indices, values }
    }
}

/// The sparse rows of a libsvm file. Other files have none.
pub(crate) struct Entries<'a> {
    ends: &'a [usize],
    pub indices: &'a [u32],
    values: &'a [f64],
}

impl Entries<'_> {
    #[inline]
    pub fn row(&self, row: usize) -> Option<(&[u32], &[f64])> {
        span(self.ends, row).map(|span| (&self.indices[span.clone()], &self.values[span]))
    }
}

#[inline]
fn span(ends: &[usize], at: usize) -> Option<Range<usize>> {
    ends.get(at).map(|&end| at.checked_sub(1).map_or(0, |before| ends[before])..end)
}

//! One rank's share of one file, and where its rows go.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::job::{Job, Pace};
use crate::note::Note;
use crate::options::Decimal;
use crate::table::{Grid, Part, Slot, Spot, Type};

/// What to read of a file, and how to make it like the first.
pub(super) struct Share<'a> {
    pub job: &'a Job,
    /// The file's number.
    pub file: usize,
    /// The rank's bytes of the file, and all of them. Formats move the ends to whole rows.
    pub bytes: Range<u64>,
    pub size: u64,
    /// The file's column for each of the table's, unless they are in order.
    pub order: Option<Vec<usize>>,
    /// Numbers that stand for gaps.
    pub missing: &'a [f64],
}

impl Share<'_> {
    /// The same share of this many things.
    pub fn of(&self, count: usize) -> Range<usize> {
        let size = u128::from(self.size);
        let scaled = |byte| ((u128::from(byte) * count as u128 + size / 2) / size) as usize;
        scaled(self.bytes.start)..scaled(self.bytes.end)
    }

    pub fn mark_missing(&self, grid: &mut Grid) {
        if !self.missing.is_empty() {
            grid.spell(|number| self.missing.contains(&number));
        }
    }

    pub fn finish(&self, mut grid: Grid) -> Part {
        self.mark_missing(&mut grid);
        self.order.iter().for_each(|order| grid.reorder(order));
        grid.into()
    }
}

/// What the other ranks need to know of a share that has been read.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Piece {
    pub file: usize,
    pub rows: usize,
    /// Of text. Rows of other formats know their numbers.
    pub lines: usize,
    pub notes: Vec<Note>,
    pub types: Vec<Type>,
    pub decimal: Option<Decimal>,
    pub plain_decimal: Option<Decimal>,
    /// The table's column that comes first in the file.
    pub first_column: usize,
    pub remark: Option<Remark>,
    /// The first line with the libsvm index 0.
    pub zero: Option<usize>,
}

/// A row of the wrong length, which is an error unless it belongs to a footer.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Remark {
    pub rows_before: usize,
    pub line: usize,
    pub cells: usize,
}

pub(super) struct Sink<'a, 'b> {
    pub share: &'a Share<'a>,
    pub pace: &'a mut Pace<'b>,
    pub slots: Vec<Slot>,
    pub piece: Piece,
    /// How many of the share's bytes have been reported.
    pub reported: u64,
}

impl Sink<'_, '_> {
    /// Stores the next rows, which come after this many lines, with this many bytes now done.
    pub fn push(&mut self, part: &Part, lines: usize, done: u64) -> Result<()> {
        let origin = Spot::new(self.share.file, lines);
        self.push_slot(Slot::keep(part, origin, &self.share.job.store)?, done)
    }

    pub fn push_slot(&mut self, slot: Slot, done: u64) -> Result<()> {
        self.piece.rows += slot.rows;
        self.report(slot.rows, done);
        self.slots.extend(Some(slot).filter(|slot| slot.rows > 0));
        self.pace.step()
    }

    pub fn report(&mut self, rows: usize, done: u64) {
        let progress = self.pace.progress.get_or_insert_default();
        let done = match progress.total_bytes {
            Some(_) => done.min(self.share.bytes.end - self.share.bytes.start),
            None => done,
        };
        progress.rows += rows;
        progress.bytes += done.saturating_sub(self.reported);
        self.reported = self.reported.max(done);
    }

    /// The bytes that are done with `more` rows, if the share has `of` rows that are all alike.
    pub fn done_with(&self, more: usize, of: usize) -> u64 {
        let bytes = self.share.bytes.end - self.share.bytes.start;
        (bytes as f64 * (self.piece.rows + more) as f64 / of as f64) as u64
    }
}

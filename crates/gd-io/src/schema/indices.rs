//! Which indices of a libsvm file are features.

use serde::{Deserialize, Serialize};

use super::Complete;
use crate::error::{Cause, Result};
use crate::limits::COLUMN_INDEX;
use crate::note::Note;
use crate::table::Sheet;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Indices {
    pub base: u32,
    pub width: u32,
    /// In rising order, if only some were chosen.
    pub chosen: Option<Vec<u32>>,
}

impl Indices {
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        let all = if self.chosen.is_none() { self.base..self.base + self.width } else { 0..0 };
        all.chain(self.chosen.iter().flatten().copied())
    }

    pub fn is_sound(&self) -> bool {
        let chosen = self.chosen.as_deref().unwrap_or_default();
        (self.base <= 1 && self.width as usize <= COLUMN_INDEX + 1)
            && chosen.is_sorted_by(|a, b| a < b)
            && chosen.iter().all(|index| (self.base..self.base + self.width).contains(index))
    }

    /// Refuses an index below the first.
    pub fn check(&self, file: &Sheet) -> Result<()> {
        let zero = file.zero.filter(|_| self.base == 1);
        zero.map_or(Ok(()), |spot| Err(file.blame(spot, Cause::IndexZero)))
    }

    /// Counts the entries of complete rows that lie beyond the last index.
    pub fn unseen(&self, file: &Sheet, complete: &Complete) -> Result<Option<Note>> {
        let from = self.base + self.width;
        let Some(to) = file.largest.filter(|&largest| largest >= from) else { return Ok(None) };
        let count = |slot| {
            let part = file.load(slot)?;
            let entries = part.entries();
            let rows =
                complete.rows(slot, 0..part.rows())?.into_iter().filter_map(|row| entries.row(row));
            Ok(rows.flat_map(|(indices, _)| indices).filter(|&&index| index >= from).count())
        };
        let count = file.reduce(count, |all, more| *all += more)?;
        Ok((count > 0).then_some(Note::UnseenIndices { count, from, to }))
    }
}

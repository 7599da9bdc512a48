//! Which indices of a libsvm file are features.

use serde::{Deserialize, Serialize};

use super::Complete;
use crate::error::{Cause, Error, Result};
use crate::features::Features;
use crate::formats::Libsvm;
use crate::limits::COLUMN_INDEX;
use crate::note::Note;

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

    pub(super) fn is_sound(&self) -> bool {
        let chosen = self.chosen.as_deref().unwrap_or_default();
        (self.base <= 1 && self.width as usize <= COLUMN_INDEX + 1)
            && chosen.is_sorted_by(|a, b| a < b)
            && chosen.iter().all(|index| (self.base..self.base + self.width).contains(index))
    }

    /// Renumbers the columns in place, leaving out the entries and rows that are not wanted.
    pub fn features(
        &self,
        file: Libsvm,
        complete: &Complete,
        notes: &mut Vec<Note>,
    ) -> Result<Features> {
        if let (Some(line), 1) = (file.zero, self.base) {
            return Err(Error::from(Cause::IndexZero).on_line(line));
        }
        complete.report(notes)?;
        let (mut rows, end) = (file.rows, self.base + self.width);
        if self.chosen.is_none() && complete.is_all() && file.largest < Some(end) {
            rows.indices.iter_mut().for_each(|index| *index -= self.base);
            return Ok(rows.into_features(self.width as usize));
        }
        let (mut start, mut entries, mut count) = (0, 0, 0);
        let mut flags = complete.flags.iter();
        rows.ends.retain_mut(|row_end| {
            let keep = flags.next() == Some(&true);
            for at in (std::mem::replace(&mut start, *row_end)..*row_end).filter(|_| keep) {
                let index = rows.indices[at];
                let column = match &self.chosen {
                    Some(chosen) => chosen.binary_search(&index).ok().map(|column| column as u32),
                    None => (index < end).then(|| index - self.base),
                };
                count += usize::from(index >= end);
                if let Some(column) = column {
                    (rows.indices[entries], rows.values[entries]) = (column, rows.values[at]);
                    entries += 1;
                }
            }
            *row_end = entries;
            keep
        });
        rows.indices.truncate(entries);
        rows.values.truncate(entries);
        if let (1.., Some(to)) = (count, file.largest) {
            notes.push(Note::UnseenIndices { count, from: end, to });
        }
        Ok(rows.into_features(self.iter().count()))
    }
}

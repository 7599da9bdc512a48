//! Which rows have every cell that is needed.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use crate::error::{Cause, Result};
use crate::note::Note;
use crate::store::{Record, bytes, items};
use crate::table::{Cells, Part, Sheet, add};

pub(crate) struct Complete {
    /// For each slot, how many rows are left out, and their stored list.
    slots: Vec<(usize, Option<Record>)>,
    /// How many are left out on all ranks.
    pub left_out: usize,
}

impl Complete {
    /// Leaves out the rows with a gap in one of these columns, which are encoded, unless it is a
    /// feature's and is imputed. Notes why. It is an error if no row is left.
    pub fn find(
        table: &Sheet,
        series: &[&Cells],
        features: &[Cells],
        imputes: bool,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let columns =
            series.iter().map(|&it| (it, false)).chain(features.iter().map(|it| (it, true)));
        let patchy = Vec::from_iter(columns.filter(|(cells, _)| cells.is_patchy()));
        let is_required = |is_feature| !(is_feature && imputes);
        let find = |slot: usize| {
            let (mut is_lost, mut gaps) = (vec![false; table.slots[slot].rows], Vec::new());
            for alike in patchy.chunk_by(|a, b| Arc::ptr_eq(&a.0.sheet, &b.0.sheet)) {
                let part = alike[0].0.sheet.load(slot)?;
                for &(cells, is_feature) in alike {
                    let (mut decoder, mut count) = (cells.decoder(&part), 0);
                    let rows = is_lost.iter_mut().zip(part.column(cells.column));
                    for (is_lost, cell) in
                        rows.take(if decoder.is_plain() { 0 } else { usize::MAX })
                    {
                        if decoder.value(cell).is_nan() {
                            (*is_lost, count) = (*is_lost || is_required(is_feature), count + 1);
                        }
                    }
                    gaps.push(count);
                }
            }
            Ok((Vec::from_iter((0u32..).zip(is_lost).filter(|it| it.1).map(|it| it.0)), gaps))
        };
        let (mut slots, mut counts, mut all) = (Vec::new(), Vec::new(), Vec::new());
        if !patchy.is_empty() {
            table.each(find, |(rows, mut gaps)| {
                gaps.push(rows.len());
                let keep = |rows| table.job.store.keep(&[bytes(rows)]);
                slots.push((
                    rows.len(),
                    Some(rows).filter(|it| !it.is_empty()).map(keep).transpose()?,
                ));
                add(&mut counts, gaps);
                Ok(())
            })?;
            table.job.gather(counts).into_iter().for_each(|theirs| add(&mut all, theirs));
        }
        let (count, of) = (all.pop().unwrap_or(0), table.rows);
        let (mut gaps, mut imputed, mut in_features) = (Vec::new(), Vec::new(), false);
        for (&(cells, is_feature), count) in patchy.iter().zip(all).filter(|it| it.1 > 0) {
            let list = if is_required(is_feature) { &mut gaps } else { &mut imputed };
            list.push((cells.name.clone(), count));
            in_features |= is_feature && !imputes;
        }
        notes.extend((!imputed.is_empty()).then_some(Note::Imputed(imputed)));
        notes.extend((count > 0).then_some(Note::LeftOutRows { count, of, gaps, in_features }));
        match count < of {
            true => Ok(Self { slots, left_out: count }),
            false => Err(Cause::NoUsableRows(notes.clone()).into()),
        }
    }

    pub fn left_out_of(&self, slot: usize) -> usize {
        self.slots.get(slot).map_or(0, |slot| slot.0)
    }

    /// The rows of a slot that are left out, in rising order.
    pub fn lost(&self, slot: usize) -> Result<impl Iterator<Item = usize> + use<>> {
        let list = match self.slots.get(slot) {
            Some((_, Some(record))) => record.load()?.remove(0),
            _ => Bytes::new(),
        };
        Ok((0..self.left_out_of(slot)).map(move |at| items::<u32>(&list)[at] as usize))
    }

    /// Those of some rows of a slot that are complete.
    pub fn rows(&self, slot: usize, rows: Range<usize>) -> Result<Vec<usize>> {
        let (mut complete, mut start) = (Vec::with_capacity(rows.len()), rows.start);
        for lost in self.lost(slot)?.filter(|row| rows.contains(row)).chain([rows.end]) {
            complete.extend(start..lost);
            start = lost + 1;
        }
        Ok(complete)
    }

    /// The complete rows of a slot's part, each with the value of an encoded column.
    pub fn values<'a>(
        &self,
        cells: &'a Cells,
        slot: usize,
        part: &'a Part,
    ) -> Result<impl Iterator<Item = (usize, f64)> + use<'a>> {
        let mut value = cells.values(part);
        Ok(self.rows(slot, 0..part.rows())?.into_iter().map(move |row| (row, value(row))))
    }
}

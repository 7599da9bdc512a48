//! The rows to predict, a few at a time.

use std::collections::VecDeque;

use rayon::prelude::*;

use super::{Encoder, Rows, Stretch};
use crate::error::Result;
use crate::note::Note;

/// This rank's rows in the order of the files, in batches that keep within the budget.
///
/// Every bad cell has been found before the first batch. A batch has no notes, and counts the rows
/// that it leaves out from its own first. It may leave out all of them.
pub struct Batches {
    encoder: Encoder,
    /// The next slot, and what is left of the slots before.
    slot: usize,
    waiting: VecDeque<Stretch>,
    ready: VecDeque<Result<Rows>>,
}

impl Batches {
    pub(crate) fn new(encoder: Encoder) -> Self {
        Self { encoder, slot: 0, waiting: VecDeque::new(), ready: VecDeque::new() }
    }

    /// What was left out, merged or converted in all of the rows.
    pub fn notes(&self) -> &[Note] {
        &self.encoder.notes
    }

    /// How many rows are left out in all.
    pub fn left_out(&self) -> usize {
        self.encoder.complete.left_out
    }
}

impl Iterator for Batches {
    type Item = Result<Rows>;

    fn next(&mut self) -> Option<Self::Item> {
        let Self { encoder, slot, waiting, ready } = self;
        let (budget, slots) = (encoder.table.job.store.budget, encoder.table.slots.len());
        if ready.is_empty() {
            // A small file starts no threads.
            let count = if slots == 1 { 1 } else { budget.parts_at_once() };
            while waiting.len() < count && *slot < slots {
                waiting.extend(encoder.stretches(*slot, budget.part()));
                *slot += 1;
            }
            let wave = Vec::from_iter(waiting.drain(..count.min(waiting.len())));
            let rows = |stretch: &Stretch| match encoder.batch(stretch.clone(), true) {
                Ok(batch) => Ok(encoder.finish(batch).0),
                Err(error) => Err(encoder.blame(error)),
            };
            *ready = if count == 1 {
                wave.iter().map(rows).collect()
            } else {
                wave.par_iter().map(rows).collect()
            };
            wave.iter().for_each(|stretch| encoder.free(stretch));
        }
        ready.pop_front()
    }
}

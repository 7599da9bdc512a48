use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The rows that one gradient is computed on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Batch<'a> {
    /// Every row.
    All,
    /// The rows from the first index up to, but without, the second.
    Span(usize, usize),
    /// These rows.
    List(&'a [usize]),
}

impl Batch<'_> {
    /// How many rows this is, of data that has `rows`.
    #[inline]
    pub fn count(self, rows: usize) -> usize {
        match self {
            Self::All => rows,
            Self::Span(start, end) => end - start,
            Self::List(list) => list.len(),
        }
    }

    /// The index of this batch's i-th row.
    #[inline]
    pub fn row(self, i: usize) -> usize {
        match self {
            Self::All => i,
            Self::Span(start, _) => start + i,
            Self::List(list) => list[i],
        }
    }

    /// The indices of these rows, in data that has `rows`.
    pub fn indices(self, rows: usize) -> impl ExactSizeIterator<Item = usize> {
        (0..self.count(rows)).map(move |i| self.row(i))
    }

    /// The rows at these places in the batch.
    #[inline]
    pub fn part(self, places: Range<usize>) -> Self {
        match self {
            Self::All => Self::Span(places.start, places.end),
            Self::Span(start, _) => Self::Span(start + places.start, start + places.end),
            Self::List(list) => Self::List(&list[places]),
        }
    }
}

/// Which rows each step sees. An epoch goes once through [`order`](Self::order), in batches of
/// [`size`](Self::size) and a last one that may be smaller.
pub trait Sampler {
    /// Rows per batch.
    fn size(&self) -> usize;

    /// All `rows` rows in the order of `epoch`. For a run to resume exactly, the order must follow
    /// from the epoch alone.
    fn order(&mut self, _epoch: u64, _rows: usize) -> Batch<'_> {
        Batch::All
    }

    /// Steps per epoch on data that has `rows`.
    fn steps_per_epoch(&self, rows: usize) -> u64 {
        rows.div_ceil(self.size().max(1)).max(1) as u64
    }

    /// The rows of step `step`, counted from 0.
    fn batch(&mut self, step: u64, rows: usize) -> Batch<'_> {
        let size = self.size();
        let (rest, count) = rest_of_epoch(self, step, rows);
        rest.part(0..size.min(count))
    }
}

/// The rows from step `step` to the end of its epoch, and their number.
#[inline]
pub(crate) fn rest_of_epoch<S: Sampler + ?Sized>(
    sampler: &mut S,
    step: u64,
    rows: usize,
) -> (Batch<'_>, usize) {
    let per_epoch = sampler.steps_per_epoch(rows);
    let start = (step % per_epoch) as usize * sampler.size();
    (sampler.order(step / per_epoch, rows).part(start..rows), rows - start)
}

/// Every step sees every row: batch descent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FullBatch;

impl Sampler for FullBatch {
    #[inline]
    fn size(&self) -> usize {
        usize::MAX
    }
}

/// Batches of this size in stored order. `InOrder(1)` is the lectures' stochastic descent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InOrder(pub usize);

impl Sampler for InOrder {
    #[inline]
    fn size(&self) -> usize {
        self.0
    }
}

use crate::linear::kernel::LANES;
use crate::linear::scratch::Scratch;
use std::ops::Range;

/// The fewest operations in a chunk. Waking the threads pays from about eight chunks on.
pub(crate) const CHUNK_WORK: usize = 1 << 16;
const MOST_CHUNKS: usize = 64;

/// How the results of two sets of rows give that of both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// They are added.
    Sum,
    /// The larger is kept.
    Max,
}

impl Merge {
    /// The result of no rows.
    pub fn identity(self) -> f64 {
        match self {
            Self::Sum => 0.0,
            Self::Max => f64::NEG_INFINITY,
        }
    }

    /// Merges each value of `part` into its place in `total`.
    pub fn apply(self, total: &mut [f64], part: &[f64]) {
        let pairs = total.iter_mut().zip(part);
        match self {
            Self::Sum => pairs.for_each(|(total, part)| *total += part),
            Self::Max => pairs.for_each(|(total, part)| *total = part.max(*total)),
        }
    }
}

/// Adds a sum over `rows` rows to `total`, on the threads of the current `rayon` pool.
///
/// `add` adds the rows in a range to the buffer that it is given, at about `work_per_row` operations
/// each. The ranges depend on the sizes alone and are added in a fixed order, so the result has the same bits
/// on any number of threads. Small sums stay on the calling thread.
pub fn sum_over_rows(
    rows: usize,
    work_per_row: usize,
    total: &mut [f64],
    add: impl Fn(Range<usize>, &mut [f64]) + Sync,
) {
    reduce_over_rows(rows, work_per_row, Merge::Sum, total, add);
}

/// As [`sum_over_rows`], with any way to `merge`.
pub fn reduce_over_rows(
    rows: usize,
    work_per_row: usize,
    merge: Merge,
    total: &mut [f64],
    add: impl Fn(Range<usize>, &mut [f64]) + Sync,
) {
    // Each chunk has to clear and add a buffer, which must stay a small part of its work and memory. The
    // second gains most, and may spend more on that.
    let work = rows.saturating_mul(work_per_row);
    let worthwhile =
        (work / CHUNK_WORK.max(64 * total.len())).max((work / (4 * total.len().max(1))).min(2));
    let affordable = ((1 << 21) / total.len().max(1)).max(2);
    let chunks = worthwhile.min(affordable).min(MOST_CHUNKS).min(rows);
    if chunks < 2 || work < 8 * CHUNK_WORK || total.is_empty() {
        return add(0..rows, total);
    }
    // A power of two divides evenly among the usual numbers of threads.
    let chunks = 1 << chunks.ilog2();
    // Cuts fall between the kernel's groups of rows, where there are enough.
    let grain = if rows >= LANES * chunks { LANES } else { 1 };
    let cut =
        |chunk: usize| if chunk == chunks { rows } else { rows * chunk / chunks / grain * grain };
    let add = |chunk, part: &mut [f64]| add(cut(chunk)..cut(chunk + 1), part);
    reduce_halves(0..chunks, merge, total, &add);
}

/// Merges along a fixed tree, so that a thread holds one buffer for each level and not for each chunk.
fn reduce_halves(
    chunks: Range<usize>,
    merge: Merge,
    total: &mut [f64],
    add: &(dyn Fn(usize, &mut [f64]) + Sync),
) {
    if chunks.len() == 1 {
        return add(chunks.start, total);
    }
    let (middle, mut scratch) = (chunks.start.midpoint(chunks.end), Scratch::new());
    let part = scratch.take(total.len());
    let mut first = || reduce_halves(chunks.start..middle, merge, total, add);
    let mut second = || {
        part.fill(merge.identity());
        reduce_halves(middle..chunks.end, merge, part, add);
    };
    if rayon::current_num_threads() == 1 {
        (first(), second())
    } else {
        rayon::join(first, second)
    };
    merge.apply(total, part);
}

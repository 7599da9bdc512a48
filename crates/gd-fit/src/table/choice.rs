//! Samples and folds. Their rows follow from a hash, so no list of them is kept, and all ranks agree.

use crate::vectors::hash;
use gd_core::Batch;
use std::ops::Range;

/// The fewest runs in a sample, so that it sees every part of a sorted file.
const FEWEST_RUNS: usize = 200;

/// Some rows of a table, in their order. A *place* counts through them.
#[derive(Clone)]
pub(crate) struct Choice {
    pub count: usize,
    /// Each chooses from the rows that those before it left.
    steps: Vec<Step>,
}

#[derive(Clone, Copy)]
enum Step {
    /// A run of `length` rows from each of `runs` even stretches of `total` rows.
    Runs {
        total: usize,
        runs: usize,
        length: usize,
    },
    Training(Fold),
    HeldOut(Fold),
}

#[derive(Clone, Copy)]
struct Fold {
    index: usize,
    count: usize,
    key: u64,
}

impl Choice {
    pub fn all(count: usize) -> Self {
        Self { count, steps: vec![] }
    }

    pub fn is_all(&self) -> bool {
        self.steps.is_empty()
    }

    fn then(&self, step: Step, count: usize) -> Self {
        Self { count, steps: [&self.steps[..], &[step]].concat() }
    }

    /// About `wanted` rows, or all if that would be most. A run of up to `longest` rows is taken from each
    /// of some even stretches, which suits sorted files, and from a random place in it, which suits periodic ones.
    pub fn sample(&self, wanted: usize, longest: usize) -> Self {
        let total = self.count;
        let length = longest.clamp(1, (wanted.min(total) / FEWEST_RUNS + 1).next_power_of_two());
        let runs = wanted.div_ceil(length).max(1);
        if runs.saturating_mul(2 * length) > total {
            return self.clone();
        }
        self.then(Step::Runs { total, runs, length }, runs * length)
    }

    /// The rows to train on and those held out, in one of `count` folds. Each stretch of `count` rows
    /// is dealt to all folds, beginning with a random one, so folds are even also in a sorted file.
    pub fn split(&self, index: usize, count: usize, seed: u64) -> (Self, Self) {
        let (fold, whole) = (Fold { index, count, key: hash(seed).to_bits() }, self.count / count);
        let held = whole + usize::from(fold.held_out(whole) < self.count);
        (self.then(Step::Training(fold), self.count - held), self.then(Step::HeldOut(fold), held))
    }

    /// The row at a place.
    pub fn row(&self, place: usize) -> usize {
        trace(&self.steps, place)
    }

    /// The first of `places` whose row is not before `row`, or else their end.
    pub fn place_of(&self, row: usize, places: Range<usize>) -> usize {
        let Range { mut start, mut end } = places;
        if start == end || self.row(end - 1) < row {
            return end;
        }
        while start < end {
            let middle = start.midpoint(end);
            if self.row(middle) < row { start = middle + 1 } else { end = middle }
        }
        start
    }

    /// The rows at `places`, counted from the row `first`.
    pub fn batch<'l>(
        &self,
        places: Range<usize>,
        first: usize,
        list: &'l mut Vec<usize>,
    ) -> Batch<'l> {
        let Some((last, earlier)) = self.steps.split_last() else {
            return Batch::Span(places.start - first, places.end - first);
        };
        list.clear();
        list.reserve(places.len());
        let length = last.group_length();
        let (mut group, mut skipped) = (places.start / length, places.start % length);
        while list.len() < places.len() {
            let end = length.min(skipped + places.len() - list.len());
            list.extend((skipped..end).map(last.group(group)));
            (group, skipped) = (group + 1, 0);
        }
        list.iter_mut().for_each(|row| *row = trace(earlier, *row) - first);
        Batch::List(list)
    }
}

#[inline]
fn trace(steps: &[Step], place: usize) -> usize {
    let back =
        |place, step: &Step| step.group(place / step.group_length())(place % step.group_length());
    steps.iter().rev().fold(place, back)
}

impl Step {
    /// The rows come in groups of this many, each of which takes one hash.
    fn group_length(self) -> usize {
        match self {
            Self::Runs { length, .. } => length,
            Self::Training(fold) => fold.count - 1,
            Self::HeldOut(_) => 1,
        }
    }

    /// From a place in the i-th group to its row.
    #[inline]
    fn group(self, i: usize) -> impl Fn(usize) -> usize {
        let (start, gap) = match self {
            Self::Runs { total, runs, length } => {
                let (each, spare) = (total / runs, total % runs);
                let shift = (hash(i as u64) * (each - length + 1) as f64) as usize;
                (i * each + i * spare / runs + shift, usize::MAX)
            }
            Self::Training(fold) => (i * fold.count, fold.held_out(i)),
            Self::HeldOut(fold) => (fold.held_out(i), usize::MAX),
        };
        move |place| start + place + usize::from(start + place >= gap)
    }
}

impl Fold {
    /// The row that is held out of a stretch.
    #[inline]
    fn held_out(self, stretch: usize) -> usize {
        let first = stretch * self.count;
        let turn = self.index + (hash(self.key ^ first as u64) * self.count as f64) as usize;
        first + if turn < self.count { turn } else { turn - self.count }
    }
}

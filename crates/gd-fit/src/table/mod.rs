//! Where the rows are: in memory or in blocks on disk, in one process or shared among ranks. Nothing
//! outside this folder relies on which. It sees *slabs* of rows, and what all ranks found in theirs.

mod checks;
mod choice;
mod dealer;
mod examples;
mod permutation;

pub(crate) use choice::Choice;
pub(crate) use dealer::Dealer;
pub use examples::{Examples, matrix};
pub(crate) use permutation::permuted;

use examples::{Store, of_view};
use gd_core::Batch;
use gd_problems::{Matrix, Merge, reduce_over_rows};
use gd_ranks::Ranks;
use ndarray::Array2;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// A sample takes runs of rows that hold about this many values, which memory or a disk delivers at full speed.
const RUN_VALUES: usize = 1 << 9;
const RUN_VALUES_ON_DISK: usize = 1 << 15;
/// The same for a matrix stored by columns, in rows.
const RUN_BY_COLUMNS: usize = 128;
/// The rows of a slab that needs a list or a copy, unless the sums are longer still.
const LISTED: usize = 1 << 15;

/// Checked rows. Their numbers count through the shares of all ranks, and every public fact is about all.
pub(crate) struct Table<'a> {
    store: Store<'a>,
    weights: Option<&'a [f64]>,
    ranks: &'a dyn Ranks,
    /// The number of the first row of each block of this rank, and of the row after the last.
    starts: Vec<usize>,
    /// If the table has only some of the stored columns, those.
    only: Option<&'a [usize]>,
    /// Why a block could not be read. Sums are NaN from then on.
    failure: Arc<OnceLock<String>>,
    pub count: usize,
    pub columns: usize,
    pub values_per_row: usize,
    pub is_sparse: bool,
    pub mean_weight: f64,
    /// The bytes that the rows may take in memory.
    pub budget: usize,
    /// The rows in a run of a sample.
    run: usize,
}

/// Consecutive rows that are at hand.
pub(crate) struct Slab<'s> {
    pub x: Matrix<'s>,
    pub y: &'s [f64],
    pub weights: Option<&'s [f64]>,
    /// The number of the first.
    pub first: usize,
}

/// What is done with some rows of a slab, to the values that are being found.
pub(crate) type Add<'f> = dyn Fn(&Slab<'_>, Batch<'_>, &mut [f64]) + Sync + 'f;

impl Slab<'_> {
    #[inline(always)]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }
}

impl Table<'_> {
    pub fn all(&self) -> Choice {
        Choice::all(self.count)
    }

    /// See [`Choice::sample`].
    pub fn sample(&self, choice: &Choice, wanted: usize) -> Choice {
        choice.sample(wanted, self.run)
    }

    /// All rows, if they are in this process's memory. Only then may reductions run side by side.
    pub fn whole(&self) -> Option<Slab<'_>> {
        match &self.store {
            Store::Memory(x, y) if self.is_alone() && self.only.is_none() => {
                Some(Slab { x: x.view(), y, weights: self.weights, first: 0 })
            }
            _ => None,
        }
    }

    pub fn is_alone(&self) -> bool {
        self.ranks.count() == 1
    }

    /// The same rows with only these columns.
    pub fn with_only<'t>(&'t self, columns: &'t [usize]) -> Table<'t> {
        Table {
            store: self.store.view(),
            starts: self.starts.clone(),
            only: Some(columns),
            failure: self.failure.clone(),
            columns: columns.len(),
            values_per_row: columns.len().max(1),
            is_sparse: false,
            ..*self
        }
    }

    /// Merges what `add` finds in the chosen rows, at about `work_per_row` operations each, into `len`
    /// values. All ranks get the same, and must call it in step.
    pub fn reduce(
        &self,
        choice: &Choice,
        merge: Merge,
        len: usize,
        work_per_row: usize,
        add: &Add<'_>,
    ) -> Vec<f64> {
        let (own, mut total) = (self.own(choice, 0..choice.count), vec![merge.identity(); len]);
        reduce_over_rows(own.len(), work_per_row, merge, &mut total, |part, total| {
            let places = own.start + part.start..own.start + part.end;
            self.visit(choice, places, len, &mut |slab, rows| add(slab, rows, total));
        });
        self.merge(merge, &mut total);
        total
    }

    /// Merges what this rank found with what the others did.
    pub fn merge(&self, merge: Merge, values: &mut [f64]) {
        if self.failure.get().is_some() && merge == Merge::Sum {
            values.fill(f64::NAN);
        }
        match merge {
            Merge::Sum => self.ranks.sum(values),
            Merge::Max => self.ranks.max(values),
        }
    }

    /// The values that `push` finds in the chosen rows, in their order.
    pub fn collect(
        &self,
        choice: &Choice,
        mut push: impl FnMut(&Slab<'_>, Batch<'_>, &mut Vec<f64>),
    ) -> Vec<f64> {
        let (own, mut found) = (self.own(choice, 0..choice.count), vec![]);
        self.visit(choice, own, 0, &mut |slab, rows| push(slab, rows, &mut found));
        self.gather(found)
    }

    /// The values of every rank, one rank after another.
    pub fn gather(&self, mine: Vec<f64>) -> Vec<f64> {
        gather(self.ranks, mine)
    }

    /// Those of `places` whose rows this rank has.
    pub fn own(&self, choice: &Choice, places: Range<usize>) -> Range<usize> {
        if self.is_alone() {
            return places;
        }
        let Range { start, end } = self.share();
        choice.place_of(start, places.clone())..choice.place_of(end, places)
    }

    fn share(&self) -> Range<usize> {
        self.starts[0]..self.starts[self.starts.len() - 1]
    }

    /// Calls `each` with the rows at `places`, which must be this rank's [`own`](Self::own), a slab at a
    /// time. Slabs are long enough to outweigh `set_up` operations for each.
    pub fn visit(
        &self,
        choice: &Choice,
        mut places: Range<usize>,
        set_up: usize,
        each: &mut dyn FnMut(&Slab<'_>, Batch<'_>),
    ) {
        let is_free = choice.is_all() && self.only.is_none();
        let (longest, mut list) = (if is_free { places.len() } else { LISTED.max(set_up) }, vec![]);
        while !places.is_empty() && self.failure.get().is_none() {
            let (start, first) = (places.start, choice.row(places.start));
            let block = self.starts.partition_point(|&start| start <= first) - 1;
            let end =
                choice.place_of(self.starts[block + 1], start..places.end.min(start + longest));
            self.open(block, &mut |slab| {
                let Some(only) = self.only else {
                    return each(slab, choice.batch(start..end, slab.first, &mut list));
                };
                let rows = first - slab.first..choice.row(end - 1) + 1 - slab.first;
                let value = |(i, j): (usize, usize)| slab.x.value(rows.start + i, only[j]);
                let x = Array2::from_shape_fn((rows.len(), only.len()), value);
                let weights = slab.weights.map(|weights| &weights[rows.clone()]);
                let slab = Slab { x: (&x).into(), y: &slab.y[rows], weights, first };
                each(&slab, choice.batch(start..end, first, &mut list));
            });
            places.start = end;
        }
    }

    fn open(&self, block: usize, each: &mut dyn FnMut(&Slab<'_>)) {
        let first = self.starts[block];
        let given = self.weights.map(|weights| &weights[first - self.starts[0]..]);
        match &self.store {
            Store::Memory(x, y) => each(&Slab { x: x.view(), y, weights: given, first }),
            Store::Blocks(blocks) => match blocks.get(block) {
                Ok(block) => {
                    let (x, y) = (of_view(block.features()), block.target());
                    let weights = given.map(|weights| &weights[..y.len()]).or(block.weights());
                    each(&Slab { x, y, weights, first });
                }
                Err(error) => drop(self.failure.set(error.to_string())),
            },
        }
    }
}

impl Store<'_> {
    fn view(&self) -> Store<'_> {
        match self {
            Self::Memory(x, y) => Store::Memory(x.view(), y[..].into()),
            Self::Blocks(blocks) => Store::Blocks(blocks),
        }
    }
}

fn gather(ranks: &dyn Ranks, mine: Vec<f64>) -> Vec<f64> {
    if ranks.count() == 1 {
        return mine;
    }
    let all = ranks.gather(&Vec::from_iter(mine.into_iter().flat_map(f64::to_le_bytes))).concat();
    all.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect()
}

//! Some rows of a table, as a linear model reads them. The rest of a fit sees blocks of them, and only
//! through [`Source::reduce`] and [`Source::evaluate`].

use crate::table::{Choice, Dealer, Slab, Table};
use crate::vectors::add_scaled;
use gd_core::Batch;
use gd_problems::{Linear, Loss, Matrix, Merge};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// How many rows ahead memory is fetched.
const AHEAD: usize = 8;
/// The rows among which one that counts is looked for at a time.
const SEARCHED: usize = 1024;

/// All rows, or a choice of them that follows from their numbers.
#[derive(Clone)]
pub(crate) struct Source<'a> {
    pub(super) table: Arc<Table<'a>>,
    choice: Choice,
    /// What is subtracted from each column as it is read for the margins, if anything.
    centres: Arc<[f64]>,
    /// Rows read so far, by this source and all that stem from it.
    pub(super) read: Arc<AtomicUsize>,
    /// Where batches come from, unless all rows are at hand.
    pub(super) dealer: Option<Arc<Mutex<Dealer>>>,
    pub shape: Shape,
}

/// What is known of the data without reading it.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub family: Loss,
    pub columns: usize,
    /// 1 with an intercept, else 0.
    pub intercept: usize,
    pub values_per_row: usize,
    pub is_sparse: bool,
    pub mean_weight: f64,
}

/// Some consecutive rows of a source.
pub(super) struct Block<'b, 'a> {
    data: &'b Linear<'a>,
    batch: Batch<'b>,
    targets: &'b [f64],
    weights: Option<&'b [f64]>,
    pub matrix: Matrix<'a>,
}

/// A row of a block.
#[derive(Clone, Copy)]
pub(super) struct Row {
    /// Its place in the block's matrix.
    pub index: usize,
    pub target: f64,
    pub weight: f64,
}

impl<'a> Source<'a> {
    pub fn new(table: Arc<Table<'a>>, family: Loss, has_intercept: bool) -> Self {
        let Table { columns, values_per_row, is_sparse, mean_weight, .. } = *table;
        let intercept = has_intercept.into();
        let shape = Shape { family, columns, intercept, values_per_row, is_sparse, mean_weight };
        let (choice, centres) = (table.all(), Arc::default());
        Self { table, choice, centres, read: Arc::default(), dealer: None, shape }
    }

    /// The same rows, with `centres` subtracted as they are read for their margins.
    pub(super) fn centred(self, centres: &[f64]) -> Self {
        Self { centres: centres.into(), ..self }
    }

    pub fn count(&self) -> usize {
        self.choice.count
    }

    /// The work so far, in passes over all the data.
    pub fn passes(&self) -> f64 {
        self.read.load(Relaxed) as f64 / self.table.count as f64
    }

    /// All rows of the table, if they are in this process's memory. Only then may reductions run side by side.
    #[inline]
    pub fn whole(&self) -> Option<Linear<'_>> {
        self.table
            .whole()
            .map(|Slab { x, y, weights, .. }| self.linear(x, y, weights, &self.centres))
    }

    #[inline]
    pub(super) fn linear<'s>(
        &self,
        x: Matrix<'s>,
        y: &'s [f64],
        weights: Option<&'s [f64]>,
        centres: &'s [f64],
    ) -> Linear<'s> {
        let weights = weights.map(|weights| (weights, self.shape.mean_weight));
        let data = Linear::block(self.shape.family, x, y, weights, centres);
        if self.shape.intercept == 1 { data } else { data.without_intercept() }
    }

    pub(super) fn of_slab<'s>(&'s self, slab: &'s Slab<'_>) -> Linear<'s> {
        self.linear(slab.x.view(), slab.y, slab.weights, &self.centres)
    }

    /// See [`Choice::sample`].
    pub fn sample(&self, wanted: usize) -> Self {
        Self { choice: self.table.sample(&self.choice, wanted), ..self.clone() }
    }

    /// See [`Choice::split`].
    pub fn split(&self, fold: usize, folds: usize, seed: u64) -> (Self, Self) {
        let (training, held_out) = self.choice.split(fold, folds, seed);
        (Self { choice: training, ..self.clone() }, Self { choice: held_out, ..self.clone() })
    }

    /// Merges what `add` finds in each block, at about `work_per_row` operations a row, into `len` values.
    pub(super) fn reduce(
        &self,
        merge: Merge,
        len: usize,
        work_per_row: usize,
        add: &(dyn Fn(&Block<'_, '_>, &mut [f64]) + Sync),
    ) -> Vec<f64> {
        self.table.reduce(&self.choice, merge, len, work_per_row, &|slab, batch, total| {
            let data = self.of_slab(slab);
            let (targets, weights) = (slab.y, slab.weights);
            add(&Block { data: &data, batch, targets, weights, matrix: data.matrix() }, total);
        })
    }

    /// Counts a pass over the matrix.
    pub fn note_pass(&self) {
        self.read.fetch_add(self.count(), Relaxed);
    }

    /// The mean loss, and its gradient if there is a place for it, on all rows or a `batch` of them.
    pub(super) fn evaluate(
        &self,
        weights: &[f64],
        batch: Batch<'_>,
        gradient: Option<&mut [f64]>,
    ) -> f64 {
        let count = batch.count(self.count());
        self.read.fetch_add(count, Relaxed);
        if let Some(whole) = self.whole().filter(|_| self.choice.is_all()) {
            return whole.evaluate(weights, batch, gradient);
        }
        let len = 1 + gradient.as_ref().map_or(0, |gradient| gradient.len());
        let add = |slab: &Slab<'_>, rows: Batch<'_>, sums: &mut [f64]| {
            let mut part = vec![0.0; len];
            let gradient = Some(&mut part[1..]).filter(|gradient| !gradient.is_empty());
            part[0] = self.of_slab(slab).evaluate_here(weights, rows, gradient);
            add_scaled(sums, rows.count(0) as f64 / count as f64, &part);
        };
        let sums = if batch == Batch::All {
            let Shape { family, values_per_row, is_sparse, .. } = self.shape;
            let work = family.outputs() * (values_per_row * if is_sparse { 4 } else { 1 } + 16);
            self.table.reduce(&self.choice, Merge::Sum, len, work, &add)
        } else {
            let mut sums = vec![0.0; len];
            self.deal(batch, |slab, rows| add(slab, rows, &mut sums));
            self.table.merge(Merge::Sum, &mut sums);
            sums
        };
        gradient.into_iter().for_each(|gradient| gradient.copy_from_slice(&sums[1..]));
        sums[0]
    }

    /// The columns and values of about `wanted` rows that count.
    pub(super) fn few(&self, wanted: usize) -> Vec<(usize, f64)> {
        let (total, mut cells) = (self.count(), vec![]);
        let stretches = wanted.min(total);
        for i in 0..stretches {
            let places = i * total / stretches..(i + 1) * total / stretches;
            // The rank that has a stretch's first row looks for one.
            let own = self.table.own(&self.choice, places.clone());
            let mut is_done = own.start != places.start;
            for start in own.clone().step_by(SEARCHED) {
                if is_done {
                    break;
                }
                let places = start..own.end.min(start + SEARCHED);
                self.table.visit(&self.choice, places, 0, &mut |slab, rows| {
                    if let Some(row) =
                        rows.indices(0).find(|&row| !is_done && slab.weight(row) > 0.0)
                    {
                        slab.x.visit_row(row, |j, value| cells.extend([j as f64, value]));
                        is_done = true;
                    }
                });
            }
        }
        self.table
            .gather(cells)
            .as_chunks()
            .0
            .iter()
            .map(|&[j, value]| (j as usize, value))
            .collect()
    }
}

impl Block<'_, '_> {
    #[inline(always)]
    fn row(&self, index: usize) -> Row {
        let weight = self.weights.map_or(1.0, |weights| weights[index]);
        Row { index, target: self.targets[index], weight }
    }

    pub fn len(&self) -> usize {
        self.batch.count(0)
    }

    /// The rows that count: those with a weight above 0.
    #[inline(always)]
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        let mut places = 0..self.len();
        std::iter::from_fn(
            #[inline(always)]
            move || loop {
                let row = self.row(self.batch.row(places.next()?));
                if row.weight > 0.0 {
                    return Some(row);
                }
            },
        )
    }

    /// As [`Linear::sweep`], for the rows that count.
    #[inline(always)]
    pub fn sweep(&self, models: &[f64], sums: &mut [f64], mut visit: impl FnMut(Row, &mut [f64])) {
        if models.is_empty() {
            for (i, row) in self.rows().enumerate() {
                if let Batch::List(rows) = self.batch {
                    self.matrix.prefetch_row(rows[(i + AHEAD).min(rows.len() - 1)]);
                }
                visit(row, &mut []);
            }
            return;
        }
        self.data.sweep(models, self.batch, sums, &mut |index, margins| match self.row(index) {
            row if row.weight > 0.0 => visit(row, margins),
            _ => margins.fill(0.0),
        });
    }
}

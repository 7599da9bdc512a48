//! Where the rows are kept: in memory, as one matrix. Nothing outside this file relies on that. The
//! rest of a fit sees blocks of rows, and only through [`Source::reduce`] and [`Source::evaluate`].

use crate::vectors::hash;
use gd_core::Batch;
use gd_problems::{Linear, Loss, Matrix, Merge, reduce_over_rows};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A sample takes runs of rows that hold about this many values, which memory delivers at full speed.
const RUN_VALUES: usize = 512;
/// The same for a matrix stored by columns, in rows.
const RUN_BY_COLUMNS: usize = 128;
/// The fewest runs in a sample, so that it sees every part of a sorted file.
const FEWEST_RUNS: usize = 200;

/// How many rows ahead memory is fetched.
const AHEAD: usize = 8;

/// All rows, or a choice of them that follows from their numbers.
#[derive(Clone)]
pub(crate) struct Source<'a> {
    data: Arc<Linear<'a>>,
    chosen: Option<Arc<Vec<usize>>>,
    /// Rows read so far, by this source and all that stem from the same data.
    read: Arc<AtomicUsize>,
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
    pub fn new(data: Linear<'a>) -> Self {
        let matrix = data.matrix();
        let shape = Shape {
            family: data.loss_kind(),
            columns: matrix.columns(),
            intercept: data.has_intercept().into(),
            values_per_row: matrix.values_per_row(),
            is_sparse: matches!(matrix, Matrix::Sparse(_)),
            mean_weight: data.row_weights().and_then(|w| ndarray::aview1(w).mean()).unwrap_or(1.0),
        };
        Self { data: data.into(), chosen: None, read: Arc::default(), shape }
    }

    /// The same rows, with `centres` subtracted as they are read for their margins.
    pub(super) fn centred(self, centres: Vec<f64>) -> Result<Self, gd_problems::Error> {
        Ok(Self { data: Arc::unwrap_or_clone(self.data).centred(centres)?.into(), ..self })
    }

    pub fn count(&self) -> usize {
        self.batch().count(self.data.targets().len())
    }

    /// The work so far, in passes over all the data.
    pub fn passes(&self) -> f64 {
        self.read.load(Relaxed) as f64 / self.data.targets().len() as f64
    }

    /// The rows as `gd-core` steps on them one by one.
    pub fn objective(&self) -> &Linear<'a> {
        &self.data
    }

    fn batch(&self) -> Batch<'_> {
        self.chosen.as_ref().map_or(Batch::All, |rows| Batch::List(rows))
    }

    fn choose(&self, places: impl Iterator<Item = usize>) -> Self {
        let batch = self.batch();
        Self { chosen: Some(Arc::new(places.map(|i| batch.row(i)).collect())), ..self.clone() }
    }

    /// About `wanted` rows, or all if that would be most. A run of rows is taken from each of some
    /// even stretches, which suits sorted files, and from a random place in it, which suits periodic ones.
    pub fn sample(&self, wanted: usize) -> Self {
        let (total, by_columns) = (self.count(), self.data.matrix().is_by_columns());
        let run = if by_columns { RUN_BY_COLUMNS } else { RUN_VALUES / self.shape.values_per_row };
        let run = run.clamp(1, (wanted.min(total) / FEWEST_RUNS + 1).next_power_of_two());
        let runs = wanted.div_ceil(run).max(1);
        if runs.saturating_mul(2 * run) > total {
            return self.clone();
        }
        let room = (total / runs - run + 1) as f64;
        let starts = (0..runs).map(|i| i * total / runs + (hash(i as u64) * room) as usize);
        self.choose(starts.flat_map(|start| start..start + run))
    }

    /// The rows to train on and those held out, in one of `folds` folds. Each stretch of `folds` rows
    /// is dealt to all folds, beginning with a random one, so folds are even also in a sorted file.
    pub fn split(&self, fold: usize, folds: usize, seed: u64) -> (Self, Self) {
        let (total, key) = (self.count(), hash(seed).to_bits());
        let held_out = |first: usize| {
            first + (fold + (hash(key ^ first as u64) * folds as f64) as usize) % folds
        };
        let stretches = || (0..total).step_by(folds).map(|first| (first, held_out(first)));
        let others = |(first, out)| (first..total.min(first + folds)).filter(move |&i| i != out);
        (
            self.choose(stretches().flat_map(others)),
            self.choose(stretches().map(|(_, out)| out).filter(|&out| out < total)),
        )
    }

    /// Merges what `add` finds in each block, at about `work_per_row` operations a row, into `len` values.
    pub(super) fn reduce(
        &self,
        merge: Merge,
        len: usize,
        work_per_row: usize,
        add: &(dyn Fn(&Block<'_, 'a>, &mut [f64]) + Sync),
    ) -> Vec<f64> {
        let mut total = vec![merge.identity(); len];
        reduce_over_rows(self.count(), work_per_row, merge, &mut total, |places, total| {
            add(&self.block(self.batch().part(places)), total);
        });
        total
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
        let batch = if batch == Batch::All { self.batch() } else { batch };
        self.read.fetch_add(batch.count(self.count()), Relaxed);
        self.data.evaluate(weights, batch, gradient)
    }

    /// The columns and values of about `wanted` rows that count.
    pub(super) fn few(&self, wanted: usize) -> Vec<(usize, f64)> {
        let (total, mut cells) = (self.count(), vec![]);
        let stretches = wanted.min(total);
        for i in 0..stretches {
            let block =
                self.block(self.batch().part(i * total / stretches..(i + 1) * total / stretches));
            if let Some(row) = block.rows().next() {
                block.matrix.visit_row(row.index, |j, value| cells.push((j, value)));
            }
        }
        cells
    }

    fn block<'b>(&'b self, batch: Batch<'b>) -> Block<'b, 'a> {
        Block { data: &self.data, batch, matrix: self.data.matrix() }
    }
}

impl Block<'_, '_> {
    #[inline(always)]
    fn row(&self, index: usize) -> Row {
        let weight = self.data.row_weights().map_or(1.0, |weights| weights[index]);
        Row { index, target: self.data.targets()[index], weight }
    }

    pub fn len(&self) -> usize {
        self.batch.count(0)
    }

    /// The rows that count: those with a weight above 0.
    #[inline(always)]
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        (0..self.len()).map(|i| self.row(self.batch.row(i))).filter(|row| row.weight > 0.0)
    }

    /// As [`Linear::sweep`], for the rows that count.
    #[inline(always)]
    pub fn sweep(&self, models: &[f64], sums: &mut [f64], mut visit: impl FnMut(Row, &mut [f64])) {
        if models.is_empty() {
            for (i, row) in self.rows().enumerate() {
                self.matrix.prefetch_row(self.batch.row((i + AHEAD).min(self.len() - 1)));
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

//! A source as `gd-core` steps on it: in shuffled batches, and with weights in the columns' own units.

use super::{Rows, Source};
use crate::table::{Dealer, Slab};
use gd_core::{Batch, Objective, RowSteps, Sampler};
use gd_data::Shuffled;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

/// A step on the touched weights alone pays once there are this many weights for each value of a batch.
const FEW_TOUCHED: usize = 4;

/// The batches of a source.
#[derive(Clone)]
pub(crate) enum Batches {
    Rows(Shuffled),
    /// This many turns of its [`Dealer`], which knows their rows.
    Turns(usize),
}

impl Sampler for Batches {
    #[inline]
    fn size(&self) -> usize {
        match self {
            Self::Rows(shuffled) => shuffled.size(),
            Self::Turns(size) => *size,
        }
    }

    #[inline]
    fn order(&mut self, epoch: u64, rows: usize) -> Batch<'_> {
        match self {
            Self::Rows(shuffled) => shuffled.order(epoch, rows),
            Self::Turns(_) => Batch::Span(epoch as usize * rows, (epoch as usize + 1) * rows),
        }
    }
}

impl Source<'_> {
    /// Batches of `size` rows, and the source that takes them.
    pub fn in_batches(&self, size: usize, seed: u64) -> (Self, Batches) {
        let mut source = self.clone();
        if self.whole().is_some() {
            return (source, Batches::Rows(Shuffled::new(size, seed)));
        }
        source.dealer = Some(Arc::new(Mutex::new(Dealer::new(seed))));
        (source, Batches::Turns(size))
    }

    /// Calls `each` with this rank's rows of a batch.
    pub(super) fn deal(&self, batch: Batch<'_>, mut each: impl FnMut(&Slab<'_>, Batch<'_>)) {
        match &self.dealer {
            Some(dealer) => {
                let turns = batch.row(0)..batch.row(0) + batch.count(self.count());
                dealer.lock().unwrap_or_else(PoisonError::into_inner).deal(
                    &self.table,
                    turns,
                    each,
                );
            }
            None => self.table.whole().iter().for_each(|whole| each(whole, batch)),
        }
    }
}

impl Rows<'_> {
    /// Whether a `batch` of this many rows touches few of the weights, and one process has them all.
    pub fn is_touched_sparsely(&self, batch: usize) -> bool {
        let shape = self.source.shape;
        shape.is_sparse
            && self.source.table.is_alone()
            && batch < self.count()
            && batch.saturating_mul(FEW_TOUCHED * shape.values_per_row) < self.width()
    }

    /// As `Linear::gradient_terms`, in standard weights. `add` also gets the share of a penalty that the term
    /// bears: the shares of an average batch sum to 1 in each coordinate.
    #[inline]
    pub fn gradient_terms(
        &self,
        weight: impl Fn(usize) -> f64,
        batch: Batch<'_>,
        mut add: impl FnMut(usize, f64, f64),
    ) {
        let (columns, count) = (&*self.columns, batch.count(self.count()) as f64);
        let width = self.width();
        let place = |i: usize| if i < width { i } else { i % width };
        let raw = |i| {
            if columns.offset_place == Some(i) { 1.0 } else { weight(i) * columns.scale[place(i)] }
        };
        self.source.read.fetch_add(count as usize, Relaxed);
        self.source.deal(batch, |slab, rows| {
            let part = rows.count(0) as f64 / count;
            let data = self.source.linear(
                slab.x.view(),
                slab.y,
                slab.weights,
                &columns.centre[self.intercept()..],
            );
            data.gradient_terms(raw, rows, |i, term| {
                let (scale, density) = (columns.scale[place(i)], columns.density[place(i)]);
                if scale > 0.0 {
                    add(i, part * scale * term, (count * density).recip());
                }
            });
        });
    }
}

impl Objective for Source<'_> {
    fn loss(&self, weights: &[f64]) -> f64 {
        self.evaluate(weights, Batch::All, None)
    }

    fn gradient(&self, weights: &[f64], batch: Batch<'_>, gradient: &mut [f64]) {
        self.evaluate(weights, batch, Some(gradient));
    }

    fn loss_and_gradient(&self, weights: &[f64], gradient: &mut [f64]) -> f64 {
        self.evaluate(weights, Batch::All, Some(gradient))
    }

    fn rows(&self) -> usize {
        self.count()
    }

    fn penalty_factor(&self, coordinate: usize) -> f64 {
        f64::from(coordinate % (self.shape.intercept + self.shape.columns) >= self.shape.intercept)
    }

    #[inline]
    fn prefetch(&self, rows: &[usize]) {
        self.whole().iter().for_each(|whole| Objective::<f64>::prefetch(whole, rows));
    }

    fn step_on_rows(&self, steps: RowSteps<'_, f64>) -> bool {
        // Each step needs the weights of the last, wherever that was taken.
        let is_possible = self.table.is_alone() && self.shape.family.outputs() == 1;
        if is_possible {
            let (RowSteps { weights, shrinkage, rows, rate, l2 }, mut done) = (steps, 0);
            self.deal(rows, |slab, rows| {
                let rate = &|i| rate(done + i);
                self.of_slab(slab).step_on_rows(RowSteps { weights, shrinkage, rows, rate, l2 });
                done += rows.count(0);
            });
            self.read.fetch_add(done, Relaxed);
        }
        is_possible
    }
}

//! The objective that `gd-core` descends.

use crate::precondition::Basis;
use crate::task::{Point, Task};
use crate::vectors::{add_scaled, scaled};
use gd_core::{Batch, Objective};
use std::cell::{Ref, RefCell};

/// The task as a function of v, where the weights are origin + unit·T·v, divided by unit². That leaves
/// the curvature as T made it, and starts the objective at 1 in any units. L1 is left to `gd-core`.
pub(super) struct Rebased<'r, 'a> {
    task: &'r Task<'a>,
    basis: &'r Basis<'a>,
    origin: Vec<f64>,
    pub unit: f64,
    /// The v of the starting point. Under L1, a 0 in v is a weight of 0.
    pub start: Vec<f64>,
    /// Each entry's L1 weight.
    thresholds: Vec<f64>,
    /// unit·T, if that is diagonal and steps are to touch few weights.
    diagonal: Option<Vec<f64>>,
    /// The v that was last evaluated on all rows, and what was found.
    last: RefCell<(Vec<f64>, Point)>,
}

impl<'r, 'a> Rebased<'r, 'a> {
    /// Under L1 the basis must be a diagonal one.
    pub fn new(task: &'r Task<'a>, basis: &'r Basis<'a>, point: Point) -> Self {
        let unit = task.objective(&point).sqrt().max(f64::MIN_POSITIVE.sqrt());
        let (mut origin, mut start, mut thresholds) =
            (point.weights.clone(), vec![0.0; point.weights.len()], vec![]);
        if task.penalty.has_l1 {
            let scales = basis.scales();
            let scaled_ones =
                || (0..scales.len()).filter(|&i| scales[i] * task.penalty.l1[i] > 0.0);
            scaled_ones().for_each(|i| start[i] = origin[i] / (unit * scales[i]));
            add_scaled(&mut origin, -unit, &basis.apply(&start));
            scaled_ones().for_each(|i| origin[i] = 0.0);
            thresholds
                .extend(scales.iter().zip(&task.penalty.l1).map(|(scale, l1)| l1 * scale / unit));
        }
        let last = (start.clone(), point).into();
        Self { task, basis, origin, unit, thresholds, diagonal: None, last, start }
    }

    /// With a sparse gradient. The basis must be a [`Basis::scaling`].
    pub fn sparse(self) -> Self {
        Self { diagonal: Some(scaled(self.unit, &self.basis.scales())), ..self }
    }

    pub fn weights(&self, v: &[f64]) -> Vec<f64> {
        let mut weights = self.basis.apply(v);
        weights.iter_mut().zip(&self.origin).for_each(|(w, origin)| *w = origin + self.unit * *w);
        weights
    }

    /// The point that `v` stands for.
    pub fn at(&self, v: &[f64]) -> Ref<'_, Point> {
        if self.last.borrow().0 != v {
            self.last.replace((v.to_vec(), self.task.evaluate(self.weights(v))));
        }
        Ref::map(self.last.borrow(), |(_, point)| point)
    }

    fn value(&self, loss: f64, weights: &[f64]) -> f64 {
        let ridge: f64 = weights.iter().zip(&self.task.penalty.l2).map(|(w, l2)| l2 * w * w).sum();
        (loss + ridge / 2.0) / self.unit / self.unit
    }

    fn pull_back(&self, point: &Point, out: &mut [f64]) {
        let (v, per_unit) =
            (self.basis.pull_back(self.task.smooth_gradient(point)), self.unit.recip());
        out.iter_mut().zip(v).for_each(|(out, v)| *out = per_unit * v);
    }
}

impl Objective for Rebased<'_, '_> {
    fn loss(&self, v: &[f64]) -> f64 {
        let weights = self.weights(v);
        self.value(self.task.rows.loss(&weights), &weights)
    }

    fn gradient(&self, v: &[f64], batch: Batch<'_>, out: &mut [f64]) {
        if batch == Batch::All {
            return self.pull_back(&self.at(v), out);
        }
        let weights = self.weights(v);
        let (loss, gradient) = self.task.rows.loss_and_gradient(&weights, batch);
        self.pull_back(&Point { weights, loss, gradient }, out);
    }

    fn loss_and_gradient(&self, v: &[f64], out: &mut [f64]) -> f64 {
        let point = self.at(v);
        self.pull_back(&point, out);
        self.value(point.loss, &point.weights)
    }

    fn sparse_gradient(&self, v: &[f64], batch: Batch<'_>, terms: &mut Vec<(usize, f64)>) -> bool {
        let Some(diagonal) = &self.diagonal else { return false };
        let (weight, per_square) =
            (|i: usize| self.origin[i] + diagonal[i] * v[i], self.unit.powi(-2));
        self.task.rows.gradient_terms(weight, batch, |i, term, share| {
            let ridge = share * self.task.penalty.l2[i] * weight(i);
            terms.push((i, (term + ridge) * diagonal[i] * per_square));
        });
        true
    }

    fn rows(&self) -> usize {
        self.task.rows.count()
    }

    fn penalty_factor(&self, i: usize) -> f64 {
        self.thresholds.get(i).copied().unwrap_or(0.0)
    }

    fn prefetch(&self, rows: &[usize]) {
        self.task.rows.source.prefetch(rows);
    }
}

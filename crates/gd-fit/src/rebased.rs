//! The objective that `gd-core` descends.

use crate::basis::{Basis, add_scaled};
use crate::task::Task;
use gd_core::{Batch, Objective};
use std::cell::RefCell;

/// The task as a function of v, where the standard weights are origin + unit·T·v, divided by unit².
/// That leaves the curvature as T made it, and lets a rule's rate ignore the units of the target.
pub(crate) struct Rebased<'t, 'a> {
    pub task: Task<'t, 'a>,
    basis: &'t Basis,
    origin: Vec<f64>,
    unit: f64,
    /// The gradient that was last computed, before `gd-core` added L1's slopes to it.
    pub smooth_gradient: RefCell<Vec<f64>>,
    /// The same in the standard weights.
    standard_gradient: RefCell<Vec<f64>>,
}

impl<'t, 'a> Rebased<'t, 'a> {
    /// The objective, and the v that stands for `weights`.
    pub fn new(
        task: Task<'t, 'a>,
        basis: &'t Basis,
        weights: &[f64],
        unit: f64,
    ) -> (Self, Vec<f64>) {
        let (origin, mut start) = basis.locate(weights);
        start.iter_mut().for_each(|v| *v /= unit);
        let (smooth_gradient, standard_gradient) = (RefCell::default(), origin.clone().into());
        (Self { task, basis, origin, unit, smooth_gradient, standard_gradient }, start)
    }

    pub fn weights(&self, v: &[f64]) -> Vec<f64> {
        let mut weights = self.origin.clone();
        add_scaled(&mut weights, self.unit, &self.basis.apply(v));
        weights
    }

    /// The change of the standard weights that Newton's method would make next.
    pub fn newton_step(&self) -> Vec<f64> {
        self.basis
            .apply(&self.smooth_gradient.borrow())
            .iter()
            .map(|step| -self.unit * step)
            .collect()
    }

    /// The most that the last objective, `loss`, can be above the optimum, given that no curvature is
    /// below L2's. An intercept's is about the loss of a classifier, and 1 for least squares.
    pub fn gap_bound(&self, loss: f64) -> Option<f64> {
        let task = Some(self.task).filter(|task| task.l1 == 0.0 && task.l2 > 0.0)?;
        let of_intercept = if task.is_linear() { 1.0 } else { loss.min(1.0) / 100.0 };
        let least_curvature = |i| task.columns.column_of(i).map_or(of_intercept, |_| task.ridge(i));
        Some(
            self.standard_gradient
                .borrow()
                .iter()
                .enumerate()
                .map(|(i, g)| g * g / least_curvature(i) / 2.0)
                .sum(),
        )
    }

    fn evaluate(&self, rows: Batch<'_>, v: &[f64], out: &mut [f64]) -> f64 {
        let mut gradient = self.standard_gradient.borrow_mut();
        let loss = self.task.on(rows).evaluate(&self.weights(v), Some(&mut gradient));
        self.basis.pull_back(&gradient, out);
        out.iter_mut().for_each(|g| *g /= self.unit);
        out.clone_into(&mut self.smooth_gradient.borrow_mut());
        loss / self.unit / self.unit
    }
}

impl Objective for Rebased<'_, '_> {
    fn loss(&self, v: &[f64]) -> f64 {
        self.task.evaluate(&self.weights(v), None) / self.unit / self.unit
    }

    fn gradient(&self, v: &[f64], batch: Batch<'_>, gradient: &mut [f64]) {
        // Batches are only ever drawn from a task that has all rows.
        self.evaluate(if batch == Batch::All { self.task.rows } else { batch }, v, gradient);
    }

    fn loss_and_gradient(&self, v: &[f64], gradient: &mut [f64]) -> f64 {
        self.evaluate(self.task.rows, v, gradient)
    }

    fn rows(&self) -> usize {
        self.task.count()
    }

    fn penalty_factor(&self, i: usize) -> f64 {
        self.basis
            .scale_of(i)
            .map_or(0.0, |scale| scale * self.task.columns.penalty_scale(i) / self.unit)
    }

    fn prefetch(&self, rows: &[usize]) {
        rows.iter().for_each(|&row| self.task.matrix().prefetch_row(row));
    }
}

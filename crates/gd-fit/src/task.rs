//! The objective in standard weights, on some or all of the rows, and what work on it costs.

use crate::columns::Columns;
use gd_core::Batch;
use gd_problems::{Linear, Loss, Matrix};
use ndarray::Array2;
use std::sync::Mutex;

/// Work below this, a few milliseconds' worth, is not worth saving.
pub(crate) const LITTLE_WORK: f64 = 2e7;

#[derive(Clone, Copy)]
pub(crate) struct Task<'t, 'a> {
    pub data: &'t Linear<'a>,
    pub columns: &'t Columns,
    pub rows: Batch<'t>,
    pub l1: f64,
    pub l2: f64,
    pub log: &'t Log<'t>,
}

/// Counts the passes over the data and keeps the objective's course.
pub(crate) struct Log<'t> {
    pub entries: Mutex<(f64, Vec<(f64, f64)>)>,
    pub progress: Option<&'t (dyn Fn(f64, f64) + Sync)>,
}

impl Log<'_> {
    pub fn with<T>(&self, change: impl FnOnce(&mut f64, &mut Vec<(f64, f64)>) -> T) -> T {
        let (passes, course) =
            &mut *self.entries.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        change(passes, course)
    }
}

impl<'a> Task<'_, 'a> {
    pub fn matrix(&self) -> Matrix<'a> {
        self.data.matrix()
    }

    pub fn count(&self) -> usize {
        count(self.rows, self.matrix())
    }

    pub fn dimension(&self) -> usize {
        self.columns.dimension()
    }

    pub fn is_linear(&self) -> bool {
        self.data.loss_kind() == Loss::Squared
    }

    pub fn is_penalised(&self) -> bool {
        self.l1 > 0.0 || self.l2 > 0.0
    }

    /// Whether the optimum may lie at infinity.
    pub fn may_separate(&self) -> bool {
        !self.is_linear() && !self.is_penalised()
    }

    /// The same task on other rows.
    pub fn on<'s>(&'s self, rows: Batch<'s>) -> Task<'s, 'a> {
        Task { rows, ..*self }
    }

    /// The same task on the rows of a [`sample`].
    pub fn on_sample<'s>(&'s self, rows: &'s Option<Vec<usize>>) -> Task<'s, 'a> {
        self.on(rows.as_deref().map_or(self.rows, Batch::List))
    }

    /// The curvature that L2 gives a standard weight.
    pub fn ridge(&self, coordinate: usize) -> f64 {
        let scale = self.columns.penalty_scale(coordinate);
        self.l2 * scale * scale
    }

    /// The loss with L2 but without L1, and its gradient if there is a place for it.
    pub fn evaluate(&self, weights: &[f64], gradient: Option<&mut [f64]>) -> f64 {
        self.note_read();
        let raw = self.columns.to_raw(weights, true);
        let mut raw_gradient = gradient.is_some().then(|| vec![0.0; raw.len()]);
        let loss = self.data.evaluate(&raw, self.rows, raw_gradient.as_deref_mut());
        let (intercept, width) =
            (self.columns.intercept, self.columns.intercept + self.matrix().columns());
        let penalised = || raw.chunks(width.max(1)).map(|output| &output[intercept..]);
        if let (Some(gradient), Some(mut raw_gradient)) = (gradient, raw_gradient) {
            for (g, weights) in raw_gradient.chunks_mut(width).zip(penalised()) {
                g[intercept..].iter_mut().zip(weights).for_each(|(g, w)| *g += self.l2 * w);
            }
            self.columns.to_standard_gradient(&raw_gradient, gradient);
        }
        loss + penalised().flatten().map(|w| self.l2 / 2.0 * w * w).sum::<f64>()
    }

    /// The whole objective.
    pub fn objective(&self, weights: &[f64]) -> f64 {
        let size: f64 =
            weights.iter().enumerate().map(|(i, t)| t.abs() * self.columns.penalty_scale(i)).sum();
        self.evaluate(weights, None) + self.l1 * size
    }

    /// Every row's margins, a column for each output.
    pub fn margins(&self, weights: &[f64]) -> Array2<f64> {
        let (first, width) = (self.columns.intercept, self.columns.width());
        if first == 1 && weights.chunks(width).all(|output| output[1..].iter().all(|&w| w == 0.0)) {
            return Array2::from_shape_fn((self.count(), self.columns.outputs), |(_, output)| {
                weights[output * width]
            });
        }
        self.note_read();
        self.data.margins(&self.columns.to_raw(weights, true), self.rows)
    }

    /// The index, target and weight of every row.
    pub fn targets(&self) -> impl Iterator<Item = (usize, f64, f64)> {
        let (targets, weights) = (self.data.targets(), self.data.row_weights());
        (0..self.count())
            .map(|i| self.rows.row(i))
            .map(move |row| (row, targets[row], weights.map_or(1.0, |weights| weights[row])))
    }

    pub fn note_read(&self) {
        self.log.with(|passes, _| *passes += self.count() as f64 / self.matrix().rows() as f64);
    }

    /// Reports the objective, if it is that of the whole data.
    pub fn note_objective(&self, objective: f64) {
        if self.rows == Batch::All {
            let passes = self.log.with(|passes, course| {
                course.push((*passes, objective));
                *passes
            });
            self.log.progress.inspect(|progress| progress(passes, objective));
        }
    }

    /// The time that a loss and gradient take, in units of reading one dense value.
    pub fn pass_work(&self) -> f64 {
        let values =
            self.matrix().values_per_row() as f64 * if self.is_sparse() { 4.0 } else { 1.0 };
        self.count() as f64 * (values + 16.0) * (self.columns.outputs as f64 / 3.0).max(1.0)
    }

    /// The time that one row adds to a Hessian, in the same units.
    pub fn hessian_work_per_row(&self) -> f64 {
        let (values, outputs) =
            (self.matrix().values_per_row() as f64, self.columns.outputs as f64);
        let fitted = values.min(self.columns.width() as f64);
        let products = fitted * fitted * if self.is_sparse() { 1.5 } else { 0.04 };
        (products + 3.0 * values + 60.0) * outputs * (outputs + 1.0) / 2.0
    }

    pub fn is_sparse(&self) -> bool {
        matches!(self.matrix(), Matrix::Sparse(_))
    }
}

pub(crate) fn count(rows: Batch<'_>, matrix: Matrix<'_>) -> usize {
    rows.count(matrix.rows())
}

/// About `wanted` of `rows`, or nothing if that would be most of them. Short runs of rows are taken
/// from evenly sized stretches, which suits sorted files and the cache, and from an irregular place in
/// each, which suits periodic ones.
pub(crate) fn sample(rows: Batch<'_>, matrix: Matrix<'_>, wanted: usize) -> Option<Vec<usize>> {
    let total = count(rows, matrix);
    let run = if matrix.is_by_columns() { 128 } else { 512 / matrix.values_per_row() };
    let run = run.clamp(1, (wanted / 200 + 1).next_power_of_two());
    let stretches = wanted.div_ceil(run).max(1);
    let starts = (0..stretches).map(|i| {
        let place = (i as f64 * std::f64::consts::SQRT_2).fract();
        i * total / stretches + (place * (total / stretches - run + 1) as f64) as usize
    });
    (stretches.saturating_mul(2 * run) <= total)
        .then(|| starts.flat_map(|start| start..start + run).map(|i| rows.row(i)).collect())
}

//! From a Hessian to variables in which descent is quick, and to the solution of Newton's equations.

mod basis;
mod factor;

pub(crate) use basis::Basis;
pub(crate) use factor::Factor;

use crate::rows::{Gram, Hessian, Layout, Rows, Stored};
use crate::task::{Point, Task};
use crate::vectors::*;
use factor::Cholesky;
use faer::Mat;

/// Conjugate gradients end here at the latest. A complete basis that needs more than a few is better renewed.
const MOST_ITERATIONS: usize = 2000;
const FEW_ITERATIONS: usize = 10;
/// One run of conjugate gradients can lower the squared residual by about this factor.
const SOLVED: f64 = 1e-16;
/// A flat part is found once the squared move of the margins has fallen by this factor.
const FLAT: f64 = 1e-26;

/// Whether conjugate gradients may end at a solution, given its residual and that residual's square in the basis.
type Stop<'s> = &'s dyn Fn(&[f64], &[f64], f64) -> bool;

/// What is known of the curvature around a point.
pub(crate) struct Geometry<'a> {
    pub hessian: Hessian<'a>,
    pub layout: Layout,
    pub gram: Gram,
    pub basis: Basis<'a>,
    /// What the Gram matrix leaves out.
    pub stored: Option<Stored>,
}

impl<'a> Geometry<'a> {
    /// Its basis is on the coordinates that are free at `weights`.
    pub fn measure(task: &Task<'a>, hessian: Hessian<'a>, layout: Layout, weights: &[f64]) -> Self {
        let (gram, stored) =
            (!task.penalty.has_l1).then(|| hessian.store(&layout)).flatten().unzip();
        let gram = gram.unwrap_or_else(|| hessian.gram(&layout));
        let geometry = Self::of(task, hessian, (layout, gram), weights);
        // The entries have too few digits for a weak direction.
        let stored = stored.filter(|_| geometry.basis.factors.iter().all(Factor::is_plain));
        Self { stored, ..geometry }
    }

    /// The same from a Gram matrix that is known.
    pub fn of(
        task: &Task<'a>,
        hessian: Hessian<'a>,
        (layout, gram): (Layout, Gram),
        weights: &[f64],
    ) -> Self {
        let basis = Basis::new(task, &hessian, &gram, &|i| task.penalty.is_free(weights, i));
        Self { hessian, layout, gram, basis, stored: None }
    }

    /// Factors again, for the task's L2 and the coordinates that are free at `weights`.
    pub fn refactor(&mut self, task: &Task<'a>, weights: &[f64]) {
        self.basis =
            Basis::new(task, &self.hessian, &self.gram, &|i| task.penalty.is_free(weights, i));
    }

    /// Takes in the `wanted` places. The rows must be dense, with one output, and the Gram matrix whole.
    pub fn exchange(&mut self, wanted: &[usize]) {
        self.hessian.exchange(&mut self.gram.parts[0], wanted);
        self.layout.dense.clone_from(&self.gram.parts[0].coordinates);
        self.layout.dense.sort_unstable();
    }

    /// Factors again if L1 has let a coordinate go, or caught one.
    pub fn follow(&mut self, task: &Task<'a>, weights: &[f64]) {
        let has_changed =
            |i: usize| task.penalty.l1[i] > 0.0 && self.basis.kept[i] != (weights[i] != 0.0);
        if !(0..weights.len()).any(has_changed) {
            return;
        }
        let (keep, part) = (|i| task.penalty.is_free(weights, i), &self.gram.parts[0]);
        let is_dense =
            self.layout.is_complete() && part.diagonal.is_empty() && task.rows.outputs() == 1;
        if is_dense && self.basis.factors[0].update((part, &task.penalty.l2), weights, &keep) {
            self.basis.kept.fill(false);
            part.coordinates.iter().for_each(|&i| self.basis.kept[i] = keep(i));
        } else {
            self.refactor(task, weights);
        }
    }

    /// The basis that scales each column on its own, and so keeps zeros where they are.
    pub fn diagonal(&self, task: &Task<'a>) -> Basis<'a> {
        Basis::new(task, &self.hessian, &self.gram.diagonal(task.rows.intercept()), &|_| true)
    }

    /// Each coordinate's mean under the rows' curvatures, or 0 with no intercept. The outputs must not be coupled.
    pub fn means(&self, task: &Task<'_>) -> Vec<f64> {
        let (rows, mut means) = (&task.rows, vec![0.0; task.rows.dimension()]);
        rows.coordinates(0).for_each(|i| means[i] = rows.intercept() as f64);
        for loose in self.gram.diagonal(rows.intercept()).loose {
            means[loose.coordinate] = loose.mean;
        }
        means
    }

    /// Whether every entry of the Hessian is at hand, if not in the basis.
    pub fn has_all_entries(&self) -> bool {
        self.layout.is_complete() || self.stored.is_some()
    }

    /// H·v from the entries, which must all be at hand. They have half the digits that the rows have.
    pub fn times(&self, v: &[f64]) -> Vec<f64> {
        self.stored.as_ref().map_or_else(|| self.gram.parts[0].times(v), |stored| stored.times(v))
    }

    /// The Newton step in the free coordinates, as well as it is known without reading the rows. It may
    /// leave a residual whose square in the basis is `enough`.
    pub fn step(&self, task: &Task<'_>, point: &Point, enough: f64) -> Vec<f64> {
        let downhill = scaled(-1.0, &task.free_gradient(point));
        if self.stored.is_none() {
            return self.basis.solve(&downhill);
        }
        let is_rounding = self.is_rounding(task, point);
        let is_done =
            |_: &[f64], residual: &[f64], square| square <= enough || is_rounding(residual);
        self.solve(task, &|v| self.times(v), downhill, &is_done).0
    }

    /// A test of whether the residual of Newton's equations at `point` is lost in the gradient's rounding.
    pub fn is_rounding(&self, task: &Task<'_>, point: &Point) -> impl Fn(&[f64]) -> bool {
        let (kept, rounding) = (&self.basis.kept, task.gradient_rounding(point));
        move |residual| (0..kept.len()).all(|i| !kept[i] || residual[i].abs() <= rounding[i] / 4.0)
    }

    /// Whether the Gram matrix is whole, and from all of `rows`.
    pub fn is_exact(&self, rows: &Rows<'_>) -> bool {
        self.layout.is_complete() && self.hessian.rows.count() == rows.count()
    }

    /// Whether the Gram matrix is whole, and shows a curvature in every direction.
    pub fn is_plain(&self) -> bool {
        self.layout.is_complete() && self.basis.factors.iter().all(Factor::is_plain)
    }

    /// The number of directions with no curvature, if the Gram matrix is whole.
    pub fn nullity(&self) -> Option<usize> {
        self.layout.is_complete().then(|| self.basis.factors.iter().map(Factor::nullity).sum())
    }

    /// The directions that the factors found flat.
    pub fn flat_directions(&self) -> impl Iterator<Item = (&Factor, &[f64])> {
        let factors = self.basis.factors.iter();
        factors.flat_map(|factor| {
            (0..factor.flat.ncols()).map(move |k| (factor, factor.flat.col_as_slice(k)))
        })
    }

    /// Solves (H + L2)·x = `target` on the basis's coordinates, by conjugate gradients. `times` multiplies by H.
    /// Returns x and the residual.
    pub fn solve(
        &self,
        task: &Task<'_>,
        times: &dyn Fn(&[f64]) -> Vec<f64>,
        target: Vec<f64>,
        is_done: Stop<'_>,
    ) -> (Vec<f64>, Vec<f64>) {
        let (mut x, mut direction) = (vec![0.0; target.len()], vec![0.0; target.len()]);
        let (mut residual, mut last, mut lowest) = (target, f64::INFINITY, f64::INFINITY);
        for iteration in 0..if self.layout.is_complete() { FEW_ITERATIONS } else { MOST_ITERATIONS }
        {
            let v = self.basis.pull_back(residual.clone());
            let square = dot(&v, &v);
            lowest = lowest.min(square);
            if square == 0.0 || (iteration > 0 && is_done(&x, &residual, square)) {
                break;
            }
            // Once only rounding is left of the residual, singular equations make it grow again.
            if square * SOLVED.sqrt() > lowest {
                break;
            }
            direction = scaled(square / last, &direction);
            add_scaled(&mut direction, 1.0, &self.basis.apply(&v));
            let mut bent = times(&direction);
            bent.iter_mut()
                .zip(direction.iter().zip(&task.penalty.l2))
                .for_each(|(h, (d, l2))| *h += l2 * d);
            let length = square / dot(&direction, &bent);
            if !(length > 0.0 && length.is_finite()) {
                break;
            }
            add_scaled(&mut x, length, &direction);
            add_scaled(&mut residual, -length, &bent);
            last = square;
        }
        (x, residual)
    }

    /// The part of `x` that the Hessian maps to 0: x − H⁺Hx. It may be given as 0 if it is shorter than
    /// `negligible`. The task must have no L2.
    pub fn flat_part(&self, task: &Task<'_>, mut x: Vec<f64>, negligible: f64) -> Vec<f64> {
        // The entries only propose: they are asked first, and the rows have the last word.
        let times = |v: &[f64]| {
            self.stored.as_ref().map_or_else(|| self.hessian.times(v), |it| it.times(v))
        };
        let mut goal = None;
        for run in 0..3 {
            let bent = if run == 0 { times(&x) } else { self.hessian.times(&x) };
            let start = dot(&bent, &self.basis.solve(&bent));
            let goal = *goal.get_or_insert(FLAT * start);
            if start <= goal {
                break;
            }
            let is_negligible = |curved: &[f64]| {
                x.iter().zip(curved).map(|(x, curved)| (x - curved).powi(2)).sum::<f64>().sqrt()
                    < negligible
            };
            let is_done = |curved: &[f64], _: &[f64], square: f64| {
                square <= goal.max(SOLVED * start) || is_negligible(curved)
            };
            let curved = self.solve(task, &times, bent, &is_done).0;
            if is_negligible(&curved) {
                return vec![0.0; x.len()];
            }
            add_scaled(&mut x, -1.0, &curved);
        }
        x
    }

    /// Slides `weights` along the flat directions, to where the coefficients of standardised columns are
    /// smallest. Twin columns then share their weight.
    pub fn shrink(&self, task: &Task<'_>, weights: &mut [f64]) {
        let (rows, mut variances) = (&task.rows, vec![0.0; weights.len()]);
        let part = &self.gram.parts[0];
        for (i, &coordinate) in part.coordinates.iter().enumerate() {
            if (rows.intercept()..rows.width()).contains(&coordinate) {
                variances[coordinate] = part.loose(i, rows.intercept()).curvature;
            }
        }
        // The flat directions hold the last class still, so the others are measured from it.
        let last = rows.dimension() - rows.width();
        for i in (0..rows.dimension()).filter(|_| last > 0) {
            weights[i] -= weights[last + i % rows.width()];
        }
        for Factor { flat, coordinates, .. } in &self.basis.factors {
            let variance = |i: usize| variances[coordinates[i] % rows.width()];
            let weighted =
                Mat::from_fn(flat.nrows(), flat.ncols(), |i, k| variance(i) * flat[(i, k)]);
            let (matrix, own) = (flat.transpose() * &weighted, gather(weights, coordinates));
            let sizes = Vec::from_iter(matrix.diagonal().column_vector().iter().copied());
            let cholesky = Cholesky::new(matrix, &sizes, f64::EPSILON.sqrt());
            let order = &cholesky.order[..cholesky.rank()];
            let mut parts =
                Vec::from_iter(order.iter().map(|&k| dot(weighted.col_as_slice(k), &own)));
            cholesky.divide(as_column_mut(&mut parts));
            cholesky.divide_transposed(as_column_mut(&mut parts));
            for (&k, part) in order.iter().zip(parts) {
                coordinates
                    .iter()
                    .zip(flat.col_as_slice(k))
                    .for_each(|(&i, x)| weights[i] -= part * x);
            }
        }
        rows.centre_classes(weights, task.shiftable());
    }
}

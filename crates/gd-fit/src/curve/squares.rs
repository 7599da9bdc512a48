//! The weighted sum of squares of a curve, with its derivatives, as sums over rows.

use super::function::{BLOCK, Bound};
use crate::table::{Slab, Table};
use faer::{Mat, Side};
use gd_core::Batch;
use gd_problems::Merge;
use gd_simd::dot;
use ndarray::{Array1, Array2, aview1};
use std::sync::atomic::{AtomicU64, Ordering};

/// Half the weighted mean of (curve − target)².
pub(super) struct Squares<'a, 't> {
    pub curve: &'a Bound<'a>,
    pub table: &'a Table<'t>,
    pub passes: AtomicU64,
}

/// What the products of the Jacobian's columns are weighted by.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Products {
    Unwanted,
    /// The row's weight, for the Gauss–Newton matrix JᵀWJ.
    GaussNewton,
    /// The square of weight times residual, for the sandwich.
    Scores,
}

/// The loss and its derivatives at some parameters.
#[derive(Clone)]
pub(super) struct Local {
    pub parameters: Array1<f64>,
    pub loss: f64,
    pub gradient: Array1<f64>,
    pub products: Array2<f64>,
}

impl Squares<'_, '_> {
    /// One pass over the rows.
    pub fn at(&self, parameters: Array1<f64>, products: Products) -> Local {
        self.passes.fetch_add(1, Ordering::Relaxed);
        let (table, count, values) = (self.table, parameters.len(), parameters.to_vec());
        let width = if products == Products::Unwanted { 0 } else { count };
        let (len, work) = (1 + count + width * width, self.curve.work() + width * width);
        let mut sums = table.reduce(&table.all(), Merge::Sum, len, work, &|slab, rows, sums| {
            self.add(&values, products, (slab, rows), sums)
        });
        let rows = table.count as f64;
        sums.iter_mut().for_each(|sum| *sum /= rows);
        let product = |(i, j): (usize, usize)| sums[1 + count + i.min(j) * count + i.max(j)];
        Local {
            parameters,
            loss: sums[0] / 2.0,
            gradient: aview1(&sums[1..=count]).to_owned(),
            products: Array2::from_shape_fn((width, width), product),
        }
    }

    /// The sums are products among the residuals and the Jacobian's columns, once each row of them is
    /// multiplied by the root of its weight. The `rows` must be consecutive.
    fn add(
        &self,
        parameters: &[f64],
        products: Products,
        (slab, rows): (&Slab<'_>, Batch<'_>),
        sums: &mut [f64],
    ) {
        let (count, first) = (parameters.len(), rows.row(0));
        let end = first + rows.count(slab.y.len());
        let mut buffer = vec![0.0; (count + 2) * BLOCK.min(end - first)];
        let mut columns = vec![];
        for start in (first..end).step_by(BLOCK) {
            let (rows, size) = (start..end.min(start + BLOCK), BLOCK.min(end - start));
            let (spare, block) = buffer[..(count + 2) * size].split_at_mut(size);
            let (residuals, jacobian) = block.split_at_mut(size);
            self.curve.evaluate(
                parameters,
                (slab.x, rows.clone()),
                &mut columns,
                [residuals, jacobian],
            );
            let targets = self.curve.function.left_side(&slab.y[rows.clone()], spare);
            residuals.iter_mut().zip(targets).for_each(|(value, target)| *value -= target);
            if let Some(weights) = slab.weights {
                let roots =
                    weights[rows].iter().map(|weight| (weight / self.table.mean_weight).sqrt());
                spare.iter_mut().zip(roots).for_each(|(out, root)| *out = root);
                scale_rows(block, spare);
            }

            let (residuals, jacobian) = block.split_at_mut(size);
            sums[0] += dot(residuals, residuals);
            jacobian
                .chunks(size)
                .zip(&mut sums[1..])
                .for_each(|(column, sum)| *sum += dot(residuals, column));
            match products {
                Products::Unwanted => continue,
                Products::GaussNewton => {}
                Products::Scores => scale_rows(jacobian, residuals),
            }
            for (j, column) in jacobian.chunks(size).enumerate() {
                for (k, other) in jacobian.chunks(size).enumerate().skip(j) {
                    sums[1 + count + j * count + k] += dot(column, other);
                }
            }
        }
    }

    /// How many rows have a weight above 0.
    pub fn counted_rows(&self) -> usize {
        let add = |slab: &Slab<'_>, rows: Batch<'_>, sum: &mut [f64]| {
            sum[0] +=
                rows.indices(slab.y.len()).filter(|&row| slab.weight(row) > 0.0).count() as f64
        };
        self.table.reduce(&self.table.all(), Merge::Sum, 1, 1, &add)[0] as usize
    }
}

/// A factor of 0 also clears what is not finite, since a row that does not count may lie outside the curve's domain.
fn scale_rows(columns: &mut [f64], factors: &[f64]) {
    for column in columns.chunks_mut(factors.len()) {
        for (value, &factor) in column.iter_mut().zip(factors) {
            *value = if factor == 0.0 { 0.0 } else { factor * *value };
        }
    }
}

impl Local {
    pub fn is_finite(&self) -> bool {
        (self.loss + self.gradient.sum() + self.products.sum()).is_finite()
    }

    /// The eigenvalues of the products among the `free` parameters, once each is divided by its
    /// `scale`, and their vectors as changes of all parameters.
    pub fn spectrum(&self, free: &[usize], scales: &Array1<f64>) -> (Array1<f64>, Array2<f64>) {
        let scale = |i: usize| if scales[free[i]] > 0.0 { scales[free[i]] } else { 1.0 };
        let size = free.len();
        let scaled = Mat::from_fn(size, size, |i, j| {
            self.products[[free[i], free[j]]] / scale(i) / scale(j)
        });
        let mut directions = Array2::zeros((self.parameters.len(), size));
        let Ok(eigen) = scaled.self_adjoint_eigen(Side::Lower) else {
            return (Array1::zeros(size), directions);
        };
        for (i, k) in (0..size).flat_map(|i| (0..size).map(move |k| (i, k))) {
            directions[[free[i], k]] = eigen.U()[(i, k)] / scale(i);
        }
        (Array1::from_shape_fn(size, |k| eigen.S()[k].max(0.0)), directions)
    }

    pub fn norm(&self, parameter: usize) -> f64 {
        self.products[[parameter, parameter]].sqrt()
    }

    /// That of the curve, as the parameters make it up, or else of the residuals.
    pub fn size(&self) -> f64 {
        let parts = self.parameters.iter().enumerate().map(|(i, w)| w * self.norm(i));
        parts.fold(0.0, f64::hypot).max(self.loss.sqrt())
    }

    /// The length of each of the Jacobian's columns.
    pub fn norms(&self) -> Array1<f64> {
        self.products.diag().mapv(f64::sqrt)
    }
}

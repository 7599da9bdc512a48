//! The weighted sum of squares of a curve, with its derivatives, as sums over rows.

use super::function::{BLOCK, Bound};
use crate::table::{Slab, Table};
use gd_core::Batch;
use gd_problems::Merge;
use gd_simd::dot;
use ndarray::{Array1, Array2, aview1};
use std::sync::atomic::{AtomicU64, Ordering};

/// The share of a curve's size that rounding can change it by.
pub(super) const ROUNDING: f64 = 8.0 * f64::EPSILON;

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
    /// That of the curve, as the parameters make it up, or else of the residuals.
    pub size: f64,
}

impl<'a, 't> Squares<'a, 't> {
    pub fn new(curve: &'a Bound<'a>, table: &'a Table<'t>) -> Self {
        Self { curve, table, passes: 0.into() }
    }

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
        let (loss, part) = (sums[0] / 2.0, |i: usize| values[i] * product((i, i)).sqrt());
        Local {
            parameters,
            loss,
            size: (0..width).map(part).fold(0.0, f64::hypot).max(loss.sqrt()),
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
            let rows = rows.indices(slab.y.len());
            sum[0] += match slab.weights {
                Some(weights) => rows.filter(|&row| weights[row] > 0.0).count(),
                None => rows.len(),
            } as f64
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

    pub fn norm(&self, parameter: usize) -> f64 {
        self.products[[parameter, parameter]].sqrt()
    }

    /// The change of the loss that rounding can make, in the sum and in the residuals.
    pub fn resolution(&self) -> f64 {
        ROUNDING * (8.0 * self.loss + self.size * self.loss.sqrt())
    }

    /// The length of each of the Jacobian's columns.
    pub fn norms(&self) -> Array1<f64> {
        self.products.diag().mapv(f64::sqrt)
    }
}

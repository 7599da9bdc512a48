//! The weighted sum of squares of a curve, with its derivatives, as sums over rows.

use super::function::{BLOCK, Bound};
use crate::vectors::dot;
use faer::{Mat, Side};
use gd_problems::{Matrix, sum_over_rows};
use ndarray::{Array1, Array2, ArrayView2, aview1};
use std::sync::atomic::{AtomicU64, Ordering};

/// Half the weighted mean of (curve − target)².
pub(super) struct Squares<'a> {
    pub function: &'a Bound<'a>,
    pub x: Matrix<'a>,
    pub targets: &'a [f64],
    /// They add up to 1.
    pub weights: &'a [f64],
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

impl Squares<'_> {
    /// One pass over the rows.
    pub fn at(&self, parameters: Array1<f64>, products: Products) -> Local {
        self.passes.fetch_add(1, Ordering::Relaxed);
        let (count, values) = (parameters.len(), parameters.to_vec());
        let width = if products == Products::Unwanted { 0 } else { count };
        let mut sums = vec![0.0; 1 + count + width * width];
        sum_over_rows(
            self.targets.len(),
            self.function.work() + width * width,
            &mut sums,
            |rows, sums| {
                let mut buffer = vec![0.0; (count + 3) * BLOCK.min(rows.len())];
                let mut columns = vec![];
                for first in rows.clone().step_by(BLOCK) {
                    let rows = first..rows.end.min(first + BLOCK);
                    let (own, jacobian) =
                        buffer[..(count + 3) * rows.len()].split_at_mut(3 * rows.len());
                    self.function.evaluate(
                        &values,
                        (self.x, rows.clone()),
                        &mut columns,
                        [&mut own[..rows.len()], jacobian],
                    );
                    self.add_block(rows, own, jacobian, products, sums);
                }
            },
        );
        let upper =
            ArrayView2::from_shape((width, width), &sums[1 + count..]).expect("it was sized so");
        let products = Array2::from_shape_fn((width, width), |(i, j)| upper[[i.min(j), i.max(j)]]);
        Local {
            parameters,
            loss: sums[0] / 2.0,
            gradient: aview1(&sums[1..=count]).to_owned(),
            products,
        }
    }

    /// `own` begins with the curve's values, and has twice as much room again.
    fn add_block(
        &self,
        rows: std::ops::Range<usize>,
        own: &mut [f64],
        jacobian: &mut [f64],
        products: Products,
        sums: &mut [f64],
    ) {
        let (size, weights) = (rows.len(), &self.weights[rows.clone()]);
        let (residuals, rest) = own.split_at_mut(size);
        let (weighted, scaled) = rest.split_at_mut(size);
        for (i, target) in self.targets[rows].iter().enumerate() {
            residuals[i] -= target;
            weighted[i] = weights[i] * residuals[i];
        }
        // A row that does not count may lie outside the curve's domain.
        for i in (0..size).filter(|&i| weights[i] == 0.0) {
            (residuals[i], weighted[i]) = (0.0, 0.0);
            jacobian[i..].iter_mut().step_by(size).for_each(|derivative| *derivative = 0.0);
        }
        let count = jacobian.len() / size;
        sums[0] += dot(weighted, residuals);
        for (j, column) in jacobian.chunks(size).enumerate() {
            sums[1 + j] += dot(weighted, column);
            let factors = match products {
                Products::Unwanted => continue,
                Products::GaussNewton => weights,
                Products::Scores => &*weighted,
            };
            for ((out, factor), derivative) in scaled.iter_mut().zip(factors).zip(column) {
                *out =
                    factor * derivative * if products == Products::Scores { *factor } else { 1.0 };
            }
            for (k, other) in jacobian.chunks(size).enumerate().skip(j) {
                sums[1 + count + j * count + k] += dot(scaled, other);
            }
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

    /// The length of each of the Jacobian's columns.
    pub fn norms(&self) -> Array1<f64> {
        self.products.diag().mapv(f64::sqrt)
    }
}

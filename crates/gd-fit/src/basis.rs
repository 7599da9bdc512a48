//! The second change of variable: standard weights = origin + T·v, with T chosen so that the
//! curvature in v is nearly the identity.

use crate::columns::Columns;
use crate::hessian::{Curvatures, as_columns};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Accum, Mat, MatMut, Par};

pub(crate) enum Basis {
    /// Each weight scaled on its own, and the intercept moved to the columns' `means`. It keeps zeros
    /// where they are, as L1 needs. Both lists repeat for every output; with no means, nothing is moved.
    Diagonal { scale: Vec<f64>, means: Vec<f64> },
    /// T = D·L⁻ᵀ, from the Cholesky factor L of the Hessian scaled by D, less the directions `dropped`.
    Triangular { scale: Vec<f64>, factor: Vec<f64>, dropped: Vec<usize> },
    /// T itself.
    Dense(Mat<f64>),
}

impl Basis {
    /// Centres and scales the columns, under the rows' curvatures and that of L2.
    pub fn diagonal(curvatures: &Curvatures<'_, '_>) -> Self {
        let task = &curvatures.task;
        let (total, moments) = curvatures.moments();
        let total = total.max(1e-100);
        let mut scale = vec![total.sqrt().recip(); task.columns.intercept];
        let mut means = vec![0.0; task.columns.intercept];
        for [first, second] in moments {
            let mean = if task.columns.intercept == 1 { first / total } else { 0.0 };
            let curvature = (second - mean * first).max(1e-10 * total) + task.ridge(scale.len());
            scale.push(curvature.sqrt().recip());
            means.push(mean);
        }
        if task.count() < scale.len() {
            share_units(task.columns, &mut scale);
        }
        means.truncate(task.columns.intercept * means.len());
        Self::Diagonal { scale, means }
    }

    /// T·v
    pub fn apply(&self, v: &[f64]) -> Vec<f64> {
        let mut weights = v.to_vec();
        match self {
            Self::Diagonal { scale, means } => {
                for output in weights.chunks_mut(scale.len()) {
                    multiply(output, scale);
                    output[0] -= dot(output, means);
                }
            }
            Self::Triangular { scale, factor, dropped } => {
                dropped.iter().for_each(|&i| weights[i] = 0.0);
                solve_upper_triangular_in_place(
                    as_columns(factor, v.len()).transpose(),
                    as_column(&mut weights),
                    Par::Seq,
                );
                multiply(&mut weights, scale);
            }
            Self::Dense(basis) => {
                weights.resize(basis.nrows(), 0.0);
                matmul(
                    as_column(&mut weights),
                    Accum::Replace,
                    basis,
                    as_columns(v, v.len()),
                    1.0,
                    Par::Seq,
                );
            }
        }
        weights
    }

    /// Tᵀ·gradient
    pub fn pull_back(&self, gradient: &[f64], out: &mut [f64]) {
        match self {
            Self::Diagonal { scale, means } => {
                out.copy_from_slice(gradient);
                for output in out.chunks_mut(scale.len()) {
                    let pull = output[0];
                    output.iter_mut().zip(means).for_each(|(g, mean)| *g -= pull * mean);
                    multiply(output, scale);
                }
            }
            Self::Triangular { scale, factor, dropped } => {
                out.copy_from_slice(gradient);
                multiply(out, scale);
                solve_lower_triangular_in_place(
                    as_columns(factor, scale.len()),
                    as_column(out),
                    Par::Seq,
                );
                dropped.iter().for_each(|&i| out[i] = 0.0);
            }
            Self::Dense(basis) => matmul(
                as_column(out),
                Accum::Replace,
                basis.transpose(),
                as_columns(gradient, gradient.len()),
                1.0,
                Par::Seq,
            ),
        }
    }

    /// An origin and a v that together stand for `weights`. Where it can be, the origin is 0, so that
    /// a zero in v is a weight of zero.
    pub fn locate(&self, weights: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let zeros = |len| vec![0.0; len];
        match self {
            Self::Diagonal { scale, means } => {
                let mut v = weights.to_vec();
                for output in v.chunks_mut(scale.len()) {
                    output[0] += dot(output, means);
                    output.iter_mut().zip(scale).for_each(|(v, scale)| *v /= scale);
                }
                (zeros(v.len()), v)
            }
            Self::Triangular { .. } => (weights.to_vec(), zeros(weights.len())),
            Self::Dense(basis) => (weights.to_vec(), zeros(basis.ncols())),
        }
    }

    /// What coordinate `i` is scaled by, in a basis that does not mix weights.
    pub fn scale_of(&self, i: usize) -> Option<f64> {
        match self {
            Self::Diagonal { scale, .. } => Some(scale[i % scale.len()]),
            _ => None,
        }
    }
}

/// With more columns than rows, most directions have L2's curvature alone, and L-BFGS deals with them all
/// at once if they stay alike. So columns of about the same size are given just the same scale.
fn share_units(columns: &Columns, scale: &mut [f64]) {
    let scale = &mut scale[columns.intercept..];
    let logs = Vec::from_iter(
        scale.iter().zip(&columns.active).map(|(scale, &j)| (scale * columns.scale[j]).log2()),
    );
    let middle = logs.iter().sum::<f64>() / logs.len() as f64;
    for (scale, log) in scale.iter_mut().zip(logs) {
        *scale *= (2.0 * ((log - middle) / 2.0).round() + middle - log).exp2();
    }
}

pub(crate) fn as_column(values: &mut [f64]) -> MatMut<'_, f64> {
    let len = values.len();
    MatMut::from_column_major_slice_mut(values, len, 1)
}

/// The sum of products, as far as the shorter goes.
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let len = a.len().min(b.len());
    ndarray::aview1(&a[..len]).dot(&ndarray::aview1(&b[..len]))
}

/// `a ← a + factor·b`
pub(crate) fn add_scaled(a: &mut [f64], factor: f64, b: &[f64]) {
    a.iter_mut().zip(b).for_each(|(a, b)| *a += factor * b);
}

pub(crate) fn multiply(values: &mut [f64], factors: &[f64]) {
    values.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
}

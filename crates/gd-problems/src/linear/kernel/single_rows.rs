//! Plain descent a row at a time, straight from the row to the weights.

use super::{LANES, prefetch};
use crate::linear::scratch::Scratch;
use crate::linear::sparse_rows::SparseRows;
use crate::{Linear, Matrix};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use gd_core::{Batch, Plain, Real, RowSteps, Rule};

/// How many rows ahead are asked into the cache.
const AHEAD: usize = 4;
/// Rows whose pages are looked up together.
const TOGETHER: usize = 16;

/// `factor` turns a row's loss into its estimate of the whole loss.
pub(crate) fn step_on_rows<F: Real>(problem: &Linear<'_>, factor: f64, steps: RowSteps<'_, F>) {
    let RowSteps { weights, shrinkage, rows, rate, l2 } = steps;
    let shape = problem.shape();
    let (matrix, targets, count) =
        (&shape.matrix, problem.targets(), rows.count(shape.matrix.rows()));
    let (intercept, weights) = weights.split_at_mut(shape.intercept.into());
    let sparse =
        if let Matrix::Sparse(x) = matrix { Some(SparseRows::new(x, shape.offsets)) } else { None };
    let in_place = shape.in_place();
    let mut scratch = Scratch::new();
    let copy = scratch.take(if sparse.is_some() { 0 } else { weights.len() });
    dispatch!(Level::new(), simd => for i in 0..count {
        if let (Batch::List(list), 0) = (rows, i % TOGETHER) {
            let later = |turns: usize| list.chunks(TOGETHER).nth(i / TOGETHER + turns).unwrap_or_default();
            for &row in later(2) {
                prefetch(&targets[row]);
                sparse.into_iter().for_each(|x| prefetch(&x.starts[row]));
            }
            matrix.prefetch_pages(later(1));
        }
        let row = rows.row(i);
        matrix.prefetch_row(rows.row((i + AHEAD).min(count - 1)));

        let values = match in_place {
            Some(all) => &all[row * weights.len()..][..weights.len()],
            None if sparse.is_some() => &[],
            None => {
                matrix.copy_row(row, shape.offsets, copy);
                &*copy
            }
        };
        let dot = match sparse {
            Some(x) => x.dot(row, weights),
            None => dense_dot(simd, values, weights),
        };
        let mut margin = [[*shrinkage * dot + intercept.first().map_or(0.0, |b| b.wide()); LANES]];
        problem.loss_kind().apply(simd, &mut margin, f64x8::splat(simd, targets[row]));
        let slope = margin[0][0];

        let rate = rate(i);
        *shrinkage *= 1.0 - rate * l2;
        if !(1e-6..1e6).contains(&shrinkage.abs()) {
            let shrinkage = F::of(std::mem::replace(shrinkage, 1.0));
            weights.iter_mut().for_each(|w| *w *= shrinkage);
        }
        let rate = rate * factor * problem.row_weights().map_or(1.0, |weights| weights[row]);
        intercept.iter_mut().for_each(|b| *b = Plain.at(0, F::of(rate))(*b, F::of(slope), &mut []));
        let update = Plain.at(0, F::of(slope * (rate / *shrinkage)));
        if let Some(x) = sparse {
            x.visit(row, |j, value| weights[j] = update(weights[j], F::of(value), &mut []));
        } else {
            for (w, &value) in weights.iter_mut().zip(values) {
                *w = update(*w, F::of(value), &mut []);
            }
        }
    });
}

#[inline(always)]
fn dense_dot<S: Simd, F: Real>(simd: S, row: &[f64], weights: &[F]) -> f64 {
    let ((row, row_rest), (weights, weight_rest)) =
        (row.as_chunks::<LANES>(), weights.as_chunks::<LANES>());
    // Each row waits for the last, so what counts is the length of the chain of additions: two halve it.
    let (mut sum, mut other) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
    for (x, w) in row.iter().zip(weights) {
        let w = f64x8::from_fn(
            simd,
            #[inline(always)]
            |lane| w[lane].wide(),
        );
        (sum, other) = (other, sum + f64x8::load_array_ref(simd, x) * w);
    }
    (sum + other).reduce_sum()
        + row_rest.iter().zip(weight_rest).map(|(x, w)| x * w.wide()).sum::<f64>()
}

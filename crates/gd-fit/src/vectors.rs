//! Arithmetic on slices.

use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum, MatMut, MatRef, Par};

/// From this size on, threads share one product of matrices.
pub(crate) const WIDE: usize = 512;

pub(crate) fn threads_for(size: usize) -> Par {
    if size < WIDE { Par::Seq } else { Par::rayon(0) }
}

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    ndarray::aview1(a).dot(&ndarray::aview1(b))
}

/// a ← a + factor·b
#[inline(always)]
pub(crate) fn add_scaled(a: &mut [f64], factor: f64, b: &[f64]) {
    a.iter_mut().zip(b).for_each(|(a, b)| *a += factor * b);
}

pub(crate) fn scaled(factor: f64, values: &[f64]) -> Vec<f64> {
    values.iter().map(|value| factor * value).collect()
}

/// The largest absolute value.
pub(crate) fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |largest, value| value.abs().max(largest))
}

pub(crate) fn gather(values: &[f64], places: &[usize]) -> Vec<f64> {
    places.iter().map(|&place| values[place]).collect()
}

pub(crate) fn scatter(values: &[f64], places: &[usize], out: &mut [f64]) {
    places.iter().zip(values).for_each(|(&place, &value)| out[place] = value);
}

pub(crate) fn as_column(values: &[f64]) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, values.len(), 1)
}

pub(crate) fn as_column_mut(values: &mut [f64]) -> MatMut<'_, f64> {
    let len = values.len();
    MatMut::from_column_major_slice_mut(values, len, 1)
}

/// Gives a square matrix another size, with room to grow. Room that is never used costs no memory.
pub(crate) fn resize_square(matrix: &mut faer::Mat<f64>, size: usize) {
    if size > matrix.col_stride() as usize {
        matrix.reserve(2 * size, 2 * size);
    }
    matrix.resize_with(size, size, |_, _| 0.0);
}

/// sum ← sum + factor·left·right
#[inline]
pub(crate) fn add_product(
    sum: MatMut<'_, f64>,
    factor: f64,
    left: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
) {
    // Most factors have no levels and no weak directions, and a step on one row would feel the call.
    if left.nrows() > 0 && left.ncols() > 0 {
        let threads = threads_for(sum.nrows().min(sum.ncols()));
        matmul(sum, Accum::Add, left, right, factor, threads);
    }
}

/// Adds the lower triangle of factor·left·rightᵀ to `sum`.
pub(crate) fn add_lower_product(
    sum: MatMut<'_, f64>,
    factor: f64,
    left: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
) {
    use triangular::BlockStructure::{Rectangular as Whole, TriangularLower as Lower};
    let (right, threads) = (right.transpose(), threads_for(sum.nrows()));
    triangular::matmul(sum, Lower, Accum::Add, left, Whole, right, Whole, factor, threads);
}

/// A number in [0, 1) that looks random and follows from `key` alone (SplitMix64's mixer).
pub(crate) fn hash(key: u64) -> f64 {
    let mut z = key.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    ((z ^ (z >> 31)) >> 11) as f64 / (1u64 << 53) as f64
}

/// The `index`-th of many vectors whose entries look random, with mean 0 and variance 1.
pub(crate) fn probe(index: usize, len: usize) -> Vec<f64> {
    (0..len).map(|i| (hash((index * len + i) as u64) - 0.5) * 12f64.sqrt()).collect()
}

//! Padded `f64` copies of a block's rows, for dense matrices that cannot be read in place.

use super::block::MOST_ROWS;
use super::{LANES, Lanes, Shape, prefetch};
use crate::Matrix;
use fearless_simd::{f64x8, prelude::*};
use gd_core::{Batch, Real};
use ndarray::ArrayView2;

/// Fills `copies` with the first of `rows`, less the offsets.
#[inline(always)]
pub(super) fn rows<S: Simd>(simd: S, shape: &Shape<'_>, rows: Batch<'_>, copies: &mut [f64]) {
    let (matrix, padded, remaining) =
        (&shape.matrix, (shape.vectors * LANES).max(1), rows.count(0));
    let is_run = remaining >= MOST_ROWS
        && matrix.is_by_columns()
        && (0..MOST_ROWS).all(|i| rows.row(i) == rows.row(0) + i);
    let places = || [0, MOST_ROWS.min(remaining - 1)].map(|i| rows.row(i));
    let transposed = match matrix {
        Matrix::F64(x) if is_run => {
            transpose(simd, x, places(), shape.offsets, copies.as_chunks_mut().0)
        }
        Matrix::F32(x) if is_run => {
            transpose(simd, x, places(), shape.offsets, copies.as_chunks_mut().0)
        }
        _ => false,
    };
    for (i, copy) in copies.chunks_exact_mut(padded).enumerate().take_while(|_| !transposed) {
        matrix.prefetch_row(rows.row((i + LANES).min(remaining - 1)));
        copy[padded - LANES..].fill(0.0);
        matrix.copy_row(rows.row(i), shape.offsets, &mut copy[..matrix.columns()]);
    }
}

/// Copies a whole block, from row `first` on, out of a matrix stored by columns, in squares of eight by
/// eight, and fetches the block at row `next`. Returns `false` if the columns are not one piece of memory.
#[inline(always)]
fn transpose<S: Simd, F: Real>(
    simd: S,
    x: &ArrayView2<'_, F>,
    [first, next]: [usize; 2],
    offsets: &[f64],
    copies: &mut [Lanes],
) -> bool {
    let Some(all) = x.t().to_slice() else { return false };
    let ((height, width), vectors) = (x.dim(), copies.len() / MOST_ROWS);
    for vector in 0..vectors {
        let mut squares = [[f64x8::splat(simd, 0.0); LANES]; MOST_ROWS / LANES];
        for (lane, j) in (vector * LANES..width).take(LANES).enumerate() {
            let (column, offset) =
                (&all[j * height + first..][..MOST_ROWS], offsets.get(j).copied().unwrap_or(0.0));
            for (group, values) in column.as_chunks::<LANES>().0.iter().enumerate() {
                prefetch(all.as_ptr().wrapping_add(j * height + next + group * LANES + LANES - 1));
                squares[group][lane] = f64x8::from_fn(
                    simd,
                    #[inline(always)]
                    |i| values[i].wide(),
                ) - offset;
            }
        }
        for (group, mut square) in squares.into_iter().enumerate() {
            // Three perfect shuffles of 64 values exchange rows and columns.
            for _ in 0..3 {
                let before = square;
                for i in 0..LANES / 2 {
                    (square[2 * i], square[2 * i + 1]) =
                        before[i].interleave(before[i + LANES / 2]);
                }
            }
            for (lane, row) in square.into_iter().enumerate() {
                copies[(group * LANES + lane) * vectors + vector] = *row;
            }
        }
    }
    true
}

//! Rows of any matrix as contiguous `f64`.

use super::kernel::prefetch;
use crate::Matrix;
use fearless_simd::{Level, dispatch, f64x4, prelude::*};
use gd_core::Real;
use ndarray::{ArrayView1, ArrayView2};

/// The side of the squares that are transposed in registers.
const SIDE: usize = 4;
/// How many columns ahead memory is fetched.
const AHEAD: usize = 8;

impl Matrix<'_> {
    /// Writes `row` to `out`, which has a place for every column, less `offsets` if there are any.
    #[inline(always)]
    pub fn copy_row(&self, row: usize, offsets: &[f64], out: &mut [f64]) {
        match self {
            Self::F64(x) => widen(x.row(row), out),
            Self::F32(x) => widen(x.row(row), out),
            Self::Sparse(_) => {
                out.fill(0.0);
                self.visit_row(row, |j, value| out[j] = value);
            }
        }
        out.iter_mut().zip(offsets).for_each(|(out, offset)| *out -= offset);
    }

    /// As [`copy_row`](Self::copy_row) for each of `rows`, whose copies begin `stride` values apart. Of a matrix
    /// that is stored by columns, runs of consecutive rows are copied much faster so.
    pub fn copy_rows(&self, rows: &[usize], offsets: &[f64], out: &mut [f64], stride: usize) {
        dispatch!(Level::new(), simd => match self {
            Self::F64(x) if self.is_by_columns() => transpose(simd, x, rows, offsets, out, stride),
            Self::F32(x) if self.is_by_columns() => transpose(simd, x, rows, offsets, out, stride),
            _ => {
                for (i, &row) in rows.iter().enumerate() {
                    self.copy_row(row, offsets, &mut out[i * stride..][..self.columns()]);
                }
            }
        });
    }
}

#[inline(always)]
fn widen<F: Real>(row: ArrayView1<F>, out: &mut [f64]) {
    match row.as_slice() {
        Some(row) => out.iter_mut().zip(row).for_each(|(out, value)| *out = value.wide()),
        None => (0..row.len()).for_each(|j| out[j] = row[j].wide()),
    }
}

#[inline(always)]
fn transpose<S: Simd, F: Real>(
    simd: S,
    x: &ArrayView2<'_, F>,
    rows: &[usize],
    offsets: &[f64],
    out: &mut [f64],
    stride: usize,
) {
    let column = |j: usize| x.column(j).to_slice().expect("the matrix is stored by columns");
    let (whole, ahead) = (x.ncols() / SIDE * SIDE, AHEAD as isize * x.strides()[1]);
    let mut out = &mut out[..];
    for run in rows.chunk_by(|a, b| a + 1 == *b) {
        let (first, squares) = (run[0], run.len() / SIDE);
        for j in (0..if squares > 0 { whole } else { 0 }).step_by(SIDE) {
            let columns: [&[[F; SIDE]]; SIDE] =
                std::array::from_fn(|k| &column(j + k)[first..].as_chunks().0[..squares]);
            let offsets = offsets.get(j..j + SIDE).map_or(
                f64x4::splat(simd, 0.0),
                #[inline(always)]
                |offsets| f64x4::from_slice(simd, offsets),
            );
            for i in 0..squares {
                let [a, b, c, d] = std::array::from_fn(
                    #[inline(always)]
                    |k| {
                        prefetch(columns[k][i].as_ptr().wrapping_offset(ahead));
                        f64x4::load_array(simd, columns[k][i].map(F::wide))
                    },
                );
                let (ac, bd) = ([a.zip_low(c), a.zip_high(c)], [b.zip_low(d), b.zip_high(d)]);
                let square = [
                    ac[0].zip_low(bd[0]),
                    ac[0].zip_high(bd[0]),
                    ac[1].zip_low(bd[1]),
                    ac[1].zip_high(bd[1]),
                ];
                for (k, row) in square.into_iter().enumerate() {
                    (row - offsets).store_slice(&mut out[(i * SIDE + k) * stride + j..][..SIDE]);
                }
            }
        }
        for (i, &row) in run.iter().enumerate() {
            for j in if i < squares * SIDE { whole } else { 0 }..x.ncols() {
                out[i * stride + j] = x[[row, j]].wide() - offsets.get(j).unwrap_or(&0.0);
            }
        }
        out = out.get_mut(run.len() * stride..).unwrap_or_default();
    }
}

use crate::linear::kernel::{prefetch, prefetch_start};
use fearless_simd::{Level, dispatch, prelude::*};
use gd_core::Real;

/// The three arrays of a sparse matrix, with an offset to take from each column's stored values, or none.
#[derive(Clone, Copy)]
pub(crate) struct SparseRows<'a> {
    pub starts: &'a [usize],
    columns: &'a [u32],
    values: &'a [f64],
    offsets: &'a [f64],
}

impl<'a> SparseRows<'a> {
    #[inline(always)]
    pub fn new(x: &sprs::CsMatViewI<'a, f64, u32, usize>, offsets: &'a [f64]) -> Self {
        let (starts, columns, values) = x.into_raw_storage();
        Self { starts, columns, values, offsets }
    }

    /// The columns and values of `row`, as they are stored.
    #[inline(always)]
    pub fn row(self, row: usize) -> (&'a [u32], &'a [f64]) {
        // In a view of some rows, the starts still count from the whole matrix's first value.
        let range = self.starts[row] - self.starts[0]..self.starts[row + 1] - self.starts[0];
        (&self.columns[range.clone()], &self.values[range])
    }

    #[inline(always)]
    pub fn prefetch(self, row: usize) {
        let (columns, values) = self.row(row);
        prefetch_start(columns);
        prefetch_start(values);
    }

    /// Fetches `count` values from the start of `row` on. Among consecutive rows a fixed count covers
    /// them all, and costs less than a loop whose length the processor cannot foresee.
    #[inline(always)]
    pub fn prefetch_from(self, row: usize, count: usize) {
        let start = self.starts[row] - self.starts[0];
        for at in (0..count).step_by(16).map(|at| start + at) {
            prefetch(self.columns.as_ptr().wrapping_add(at));
            prefetch(self.values.as_ptr().wrapping_add(at));
            prefetch(self.values.as_ptr().wrapping_add(at + 8));
        }
    }

    #[inline(always)]
    pub fn visit(self, row: usize, mut each: impl FnMut(usize, f64)) {
        let (columns, values) = self.row(row);
        let entries = columns.iter().zip(values).map(|(&j, &value)| (j as usize, value));
        if self.offsets.is_empty() {
            for (j, value) in entries {
                each(j, value);
            }
        } else {
            for (j, value) in entries {
                each(j, value - self.offsets[j]);
            }
        }
    }

    #[inline(always)]
    pub fn dot<F: Real>(self, row: usize, weights: &[F]) -> f64 {
        // With four sums, each addition need not wait for the last.
        let mut sums = [0.0; 4];
        if !self.offsets.is_empty() {
            self.visit(row, |j, value| sums[0] += value * weights[j].wide());
            return sums[0];
        }
        let (columns, values) = self.row(row);
        let ((columns, last_columns), (values, last_values)) =
            (columns.as_chunks::<4>(), values.as_chunks::<4>());
        for (columns, values) in columns.iter().zip(values) {
            for i in 0..4 {
                sums[i] += values[i] * weights[columns[i] as usize].wide();
            }
        }
        for (&j, value) in last_columns.iter().zip(last_values) {
            sums[0] += value * weights[j as usize].wide();
        }
        (sums[0] + sums[1]) + (sums[2] + sums[3])
    }

    /// Writes the margins of `rows`, `stride` for each, from as many weights for each column and then the intercept.
    pub fn margins_across(
        self,
        rows: &[usize],
        weights: &[f64],
        stride: usize,
        margins: &mut [f64],
    ) {
        dispatch!(Level::new(), simd => for (&row, margins) in rows.iter().zip(margins.chunks_mut(stride)) {
            margins.copy_from_slice(&weights[weights.len() - stride..]);
            self.visit(row, #[inline(always)] |j, value| add_scaled(simd, margins, value, &weights[j * stride..]));
        });
    }

    /// Adds each of `rows`, times its slopes, to a `gradient` that is laid out as those weights.
    pub fn add_across(
        self,
        rows: &[usize],
        (slopes, apart): (&[f64], usize),
        gradient: &mut [f64],
        stride: usize,
    ) {
        let (gradient, intercepts) = gradient.split_at_mut(gradient.len() - stride);
        dispatch!(Level::new(), simd => for (&row, slopes) in rows.iter().zip(slopes.chunks(apart)) {
            add_scaled(simd, intercepts, 1.0, slopes);
            self.visit(row, #[inline(always)] |j, value| add_scaled(simd, &mut gradient[j * stride..][..stride], value, slopes));
        });
    }
}

/// a ← a + factor·b, in whole vectors.
#[inline(always)]
fn add_scaled<S: Simd>(simd: S, a: &mut [f64], factor: f64, b: &[f64]) {
    for (a, b) in a.chunks_exact_mut(S::f64s::LEN).zip(b.chunks_exact(S::f64s::LEN)) {
        S::f64s::from_slice(simd, b).mul_add(factor, S::f64s::from_slice(simd, a)).store_slice(a);
    }
}

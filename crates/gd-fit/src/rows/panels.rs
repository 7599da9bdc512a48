//! The dense part of a Hessian, as products of panels: a few rows at a time, in standard form.

use super::Hessian;
use super::hessian::{HEIGHT, weighted_entries};
use super::source::Block;
use crate::vectors::{WIDE, add_lower_product, gather};
use faer::{Mat, MatRef};
use fearless_simd::{Level, dispatch};
use gd_problems::{Matrix, add_product, vector_width};
use ndarray::{ArrayView2, ArrayViewMut2, s};
use rayon::prelude::*;

/// The rows of a wide product that a thread takes at a time.
const BAND: usize = 96;
/// Values in a cache line.
const LINE: usize = 8;
/// A matrix of sums up to this size is kept once for each part of the rows. Threads share a larger one.
const MOST_COPIED: usize = 1 << 20;

/// Some places of some rows.
pub(super) struct Panel<'p> {
    /// Padded to whole vectors.
    values: ArrayView2<'p, f64>,
    /// For each row, its weight and then its curvature for each output.
    curvatures: &'p [f64],
    spare: &'p mut [f64],
}

/// The work of a row as `Source::reduce` takes it, for `len` sums of products of `size` places. It is rated so that a
/// part has a few hundred rows, beside which its own matrix of sums costs little.
pub(super) fn work(len: usize, size: usize) -> usize {
    if len > MOST_COPIED { 0 } else { len / 4 + LINE * size }
}

impl Hessian<'_> {
    /// Calls `each` with the `places` of all rows of a dense `block` that count.
    pub(super) fn for_each_panel(
        &self,
        block: &Block<'_, '_>,
        places: &[usize],
        each: &mut dyn FnMut(Panel<'_>),
    ) {
        let columns = &*self.rows.columns;
        let [centres, scales] = [&columns.centre, &columns.scale].map(|all| gather(all, places));
        let stride = places.len().max(1).next_multiple_of(vector_width());
        let len = HEIGHT.min(block.len()) * stride;
        // The intercept's 1 is written once, and neither copying nor the standard form changes it.
        let mut buffer = vec![1.0; 2 * len + LINE];
        let aligned = buffer.as_ptr().align_offset(LINE * size_of::<f64>()).min(LINE);
        let (values, spare) = buffer[aligned..].split_at_mut(len);
        self.for_each_stretch(block, &mut |rows, curvatures| {
            copy(&block.matrix, rows, (places, self.rows.intercept()), values, stride);
            dispatch!(Level::new(), _ => for row in values.chunks_mut(stride).take(rows.len()) {
                for ((x, centre), scale) in row.iter_mut().zip(&centres).zip(&scales) {
                    *x = (*x - centre) * scale;
                }
            });
            let values =
                ArrayView2::from_shape((rows.len(), stride), &*values).expect("there is room");
            each(Panel { values, curvatures, spare });
        });
    }
}

/// Copies the `places` of `rows` but for the intercept's. The columns' places begin at `first`.
fn copy(
    matrix: &Matrix<'_>,
    rows: &[usize],
    (places, first): (&[usize], usize),
    out: &mut [f64],
    stride: usize,
) {
    if places.iter().copied().eq(0..first + matrix.columns()) {
        return matrix.copy_rows(rows, &[], &mut out[first..], stride);
    }
    fn pick<F: Copy + Into<f64>>(
        x: &ArrayView2<'_, F>,
        rows: &[usize],
        picks: &[(usize, usize)],
        out: &mut [f64],
        stride: usize,
    ) {
        if x.strides()[0] == 1 {
            for &(slot, j) in picks {
                let column = x.column(j);
                rows.iter()
                    .enumerate()
                    .for_each(|(i, &row)| out[i * stride + slot] = column[row].into());
            }
        } else {
            for (&row, out) in rows.iter().zip(out.chunks_mut(stride)) {
                let row = x.row(row);
                picks.iter().for_each(|&(slot, j)| out[slot] = row[j].into());
            }
        }
    }
    let columns = places
        .iter()
        .enumerate()
        .filter_map(|(slot, place)| Some((slot, place.checked_sub(first)?)));
    // In the order of memory, the processor foresees what is read next.
    let mut picks = Vec::from_iter(columns);
    picks.sort_by_key(|&(_, j)| j);
    match matrix {
        Matrix::F64(x) => pick(x, rows, &picks, out, stride),
        Matrix::F32(x) => pick(x, rows, &picks, out, stride),
        Matrix::Sparse(_) => unreachable!("sparse rows have no panels"),
    }
}

impl Panel<'_> {
    /// Each row with its weighted curvature h for the outputs a and b.
    #[inline(always)]
    fn rows(&self, outputs: (usize, usize)) -> impl Iterator<Item = (f64, &[f64])> {
        let rows =
            self.values.as_slice().expect("a panel is contiguous").chunks(self.values.ncols());
        weighted_entries(self.curvatures, self.values.nrows(), outputs).zip(rows)
    }

    /// Adds Σ h·xᵢ·xⱼ for the first `size` places i to each column j of `sums`, from the diagonal down.
    pub fn add_products(&mut self, outputs: (usize, usize), size: usize, sums: &mut [f64]) {
        if sums.is_empty() {
            return;
        }
        let (count, weighted) = (sums.len() / size, std::mem::take(&mut self.spare));
        dispatch!(Level::new(), _ => for ((h, row), weighted) in self.rows(outputs).zip(weighted.chunks_mut(self.values.ncols())) {
            weighted[..count].iter_mut().zip(row).for_each(|(weighted, x)| *weighted = h * x);
        });
        let left = ArrayView2::from_shape(self.values.dim(), &*weighted).expect("there is room");
        let add = |(band, sums): (usize, &mut [f64])| {
            let (first, count) = (band * BAND, sums.len() / size);
            let sums =
                ArrayViewMut2::from_shape((count, size), sums).expect("the columns are whole");
            let (left, right) =
                (left.slice(s![.., first..first + count]), self.values.slice(s![.., first..]));
            add_product(sums.slice_move(s![.., first..]), left.t(), right, true);
        };
        if count < WIDE {
            add((0, sums))
        } else {
            sums.par_chunks_mut(BAND * size).enumerate().for_each(add)
        }
        self.spare = weighted;
    }

    /// Σ h·x² of the first place for each pair of outputs below the diagonal, where h = −weight·cₐ·cᵦ.
    pub fn across_outputs(&self) -> Mat<f64> {
        let (rows, stride) = (self.values.nrows(), self.curvatures.len() / self.values.nrows());
        let (weights, c) =
            MatRef::from_row_major_slice(self.curvatures, rows, stride).split_at_col(1);
        let weighted = |a, i| weights[(i, 0)] * self.values[[i, 0]].powi(2) * c[(i, a)];
        let mut sums = Mat::zeros(c.ncols(), c.ncols());
        add_lower_product(
            sums.as_mut(),
            -1.0,
            Mat::from_fn(c.ncols(), rows, weighted).as_ref(),
            c.transpose(),
        );
        sums
    }

    /// Adds Σ h·x and Σ h·x² to the `moments` of `places`, which the panel has from the `first` on.
    pub fn add_moments(
        &self,
        outputs: (usize, usize),
        (first, places): (usize, &[usize]),
        moments: &mut [[f64; 2]],
    ) {
        if places.is_empty() {
            return;
        }
        let (mut sums, mut squares) = (vec![0.0; places.len()], vec![0.0; places.len()]);
        dispatch!(Level::new(), _ => for (h, row) in self.rows(outputs) {
            for ((sum, square), x) in sums.iter_mut().zip(&mut squares).zip(&row[first..]) {
                (*sum, *square) = (*sum + h * x, *square + h * x * x);
            }
        });
        for ((&place, sum), square) in places.iter().zip(sums).zip(squares) {
            moments[place] = [moments[place][0] + sum, moments[place][1] + square];
        }
    }
}

//! The product of two small matrices, a tile of registers at a time. Unlike a general library's, it
//! neither packs nor allocates, which would take as long as the product of one block of rows.

use fearless_simd::{Level, dispatch, prelude::*};
use ndarray::{ArrayView2, ArrayViewMut2};

/// Rows and vectors in a tile: 12 sums and 3 factors fit into the 16 registers of AVX2.
const TILE_ROWS: usize = 6;
const TILE_VECTORS: usize = 2;
/// The terms that are summed at a time, so that a tile's part of the right factor stays in the first cache.
const DEPTH: usize = 128;

/// How many `f64` this processor's vectors hold.
pub fn vector_width() -> usize {
    fn of<S: Simd>(_: S) -> usize {
        S::f64s::LEN
    }
    dispatch!(Level::new(), simd => of(simd))
}

/// sum ← sum + left·right. If only the `upper` triangle is wanted, entries below it may be left out.
///
/// # Panics
/// If the shapes do not match, or the rows of `sum` and `right` are not contiguous. Those of `right` must
/// be padded to whole [vectors](vector_width), and may be longer still.
pub fn add_product(
    mut sum: ArrayViewMut2<'_, f64>,
    left: ArrayView2<'_, f64>,
    right: ArrayView2<'_, f64>,
    upper: bool,
) {
    assert_eq!(left.dim(), (sum.nrows(), right.nrows()));
    assert!(right.ncols() >= sum.ncols().next_multiple_of(vector_width()));
    if !sum.is_empty() && !right.is_empty() {
        assert_eq!(right.strides()[1], 1);
        dispatch!(Level::new(), simd => add_tiles(simd, &mut sum, &left, &right, upper));
    }
}

#[inline(always)]
fn add_tiles<S: Simd>(
    simd: S,
    sum: &mut ArrayViewMut2<'_, f64>,
    left: &ArrayView2<'_, f64>,
    right: &ArrayView2<'_, f64>,
    upper: bool,
) {
    let ((rows, columns), depth, lanes) = (sum.dim(), right.nrows(), S::f64s::LEN);
    for first in (0..depth).step_by(DEPTH) {
        let terms = first..depth.min(first + DEPTH);
        for j in (0..columns).step_by(TILE_VECTORS * lanes) {
            for i in (0..rows).step_by(TILE_ROWS) {
                let (start, end) = (
                    if upper { j.max(i / lanes * lanes) } else { j },
                    columns.min(j + TILE_VECTORS * lanes),
                );
                match end.saturating_sub(start).div_ceil(lanes) {
                    0 => {}
                    1 => add_tile::<S, 1>(simd, sum, left, right, (i, start), terms.clone()),
                    _ => add_tile::<S, TILE_VECTORS>(
                        simd,
                        sum,
                        left,
                        right,
                        (i, start),
                        terms.clone(),
                    ),
                }
            }
        }
    }
}

/// The tile from (i, j) on, whose `VECTORS` vectors lie within the rows of `right`. Rows past the last repeat it.
#[inline(always)]
#[allow(unsafe_code)]
fn add_tile<S: Simd, const VECTORS: usize>(
    simd: S,
    sum: &mut ArrayViewMut2<'_, f64>,
    left: &ArrayView2<'_, f64>,
    right: &ArrayView2<'_, f64>,
    (i, j): (usize, usize),
    terms: std::ops::Range<usize>,
) {
    let (lanes, last) = (S::f64s::LEN, sum.nrows() - 1);
    let mut tile = [[S::f64s::splat(simd, 0.0); VECTORS]; TILE_ROWS];
    for k in terms {
        // SAFETY: `add_product` has checked the shapes and strides, and `add_tiles` stays within them.
        let factors = unsafe {
            std::slice::from_raw_parts(
                right.as_ptr().offset(k as isize * right.strides()[0]).add(j),
                VECTORS * lanes,
            )
        };
        for (r, sums) in tile.iter_mut().enumerate() {
            // SAFETY: as above.
            let factor = unsafe { *left.uget((last.min(i + r), k)) };
            for (v, sum) in sums.iter_mut().enumerate() {
                *sum =
                    S::f64s::from_slice(simd, &factors[v * lanes..][..lanes]).mul_add(factor, *sum);
            }
        }
    }
    for (r, sums) in tile.into_iter().enumerate() {
        if i + r <= last {
            let row = sum.row_mut(i + r).into_slice().expect("the rows are contiguous");
            for (v, sum) in sums.into_iter().enumerate() {
                let out = &mut row[j + v * lanes..];
                match out.get_mut(..lanes) {
                    Some(out) => (sum + S::f64s::from_slice(simd, out)).store_slice(out),
                    None => out.iter_mut().zip(sum.to_array()).for_each(|(out, sum)| *out += sum),
                }
            }
        }
    }
}

//! The two products for consecutive rows of a matrix that is stored by columns.

use super::{LANES, Lanes, prefetch};
use fearless_simd::{f64x8, prelude::*};
use gd_core::{Batch, Real};
use ndarray::ArrayView2;

/// Groups of rows that are taken together, each with a sum of its own.
const TOGETHER: usize = 4;
pub(super) const RUN: usize = TOGETHER * LANES;
/// Values that fit well into the second cache.
pub(super) const FAIRLY_NEAR: usize = 1 << 15;

/// A whole number of runs of rows. The margins or slopes of their groups are `stride` vectors apart.
#[derive(Clone, Copy)]
pub(super) struct Columns<'a, F> {
    /// The matrix, from the first of these rows on.
    values: &'a [F],
    height: usize,
    width: usize,
    pub len: usize,
    offsets: &'a [f64],
    /// How many values ahead memory is fetched.
    ahead: usize,
    cached: bool,
}

impl<'a, F: Real> Columns<'a, F> {
    /// The first rows of `rows`, at most `most`, if `x` is stored by columns and a run of them is consecutive.
    #[inline(always)]
    pub fn of(
        x: ArrayView2<'a, F>,
        offsets: &'a [f64],
        rows: Batch<'_>,
        most: usize,
    ) -> Option<Self> {
        let (values, (height, width), count) =
            (x.reversed_axes().to_slice()?, x.dim(), rows.count(0));
        let first = rows.row(0);
        let consecutive = match rows {
            Batch::List(list) => {
                list.iter().take(most).zip(first..).take_while(|(row, next)| *row == next).count()
            }
            _ => count.min(most),
        };
        let len = consecutive / RUN * RUN;
        // A block too large for the cache is fetched twice, a few columns ahead, and not the next one once.
        let cached = len * width <= FAIRLY_NEAR;
        let ahead =
            if cached { rows.row(len.min(count - 1)).wrapping_sub(first) } else { 2 * height };
        (len > 0).then(|| Self {
            values: &values[first..],
            height,
            width,
            len,
            offsets,
            ahead,
            cached,
        })
    }

    // Both products are kept out of line, where they do not crowd the loop for matrices stored by rows.
    #[inline(never)]
    pub fn margins<S: Simd>(
        self,
        simd: S,
        intercept: f64,
        weights: &[f64],
        margins: &mut [Lanes],
        stride: usize,
    ) {
        margins.iter_mut().step_by(stride).for_each(|z| *z = [intercept; LANES]);
        simd.vectorize(
            #[inline(always)]
            move || {
                for (j, &w) in weights[..self.width].iter().enumerate() {
                    let (runs, offset) = self.column(j);
                    for (group, values) in runs.as_flattened().iter().enumerate() {
                        let z = &mut margins[group * stride];
                        *z = *(self.load(simd, values, j % 2 == 0) - offset)
                            .mul_add(w, f64x8::load_array(simd, *z));
                    }
                }
            },
        );
    }

    /// Adds each row, times its slope, to `gradient`.
    #[inline(never)]
    pub fn add_scaled<S: Simd>(
        self,
        simd: S,
        slopes: &[Lanes],
        stride: usize,
        gradient: &mut [f64],
    ) {
        simd.vectorize(
            #[inline(always)]
            move || {
                for (j, g) in gradient[..self.width].iter_mut().enumerate() {
                    let ((runs, offset), mut sums) =
                        (self.column(j), [f64x8::splat(simd, 0.0); TOGETHER]);
                    for (r, run) in runs.iter().enumerate() {
                        for i in 0..TOGETHER {
                            let slopes =
                                f64x8::load_array(simd, slopes[(r * TOGETHER + i) * stride]);
                            sums[i] = (self.load(simd, &run[i], j % 2 == 1) - offset)
                                .mul_add(slopes, sums[i]);
                        }
                    }
                    *g += ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum();
                }
            },
        );
    }

    #[inline(always)]
    fn column(&self, j: usize) -> (&[[[F; LANES]; TOGETHER]], f64) {
        let values = &self.values[j * self.height..][..self.len];
        (values.as_chunks().0.as_chunks().0, self.offsets.get(j).copied().unwrap_or(0.0))
    }

    /// Each product fetches every other column of the next block.
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, values: &[F; LANES], fetch: bool) -> f64x8<S> {
        if fetch || !self.cached {
            prefetch(values.as_ptr().wrapping_add(self.ahead));
        }
        f64x8::from_fn(
            simd,
            #[inline(always)]
            |lane| values[lane].wide(),
        )
    }
}

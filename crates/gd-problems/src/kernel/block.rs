//! A few groups of eight rows, and the two products with them.

use super::{LANES, Lanes, Shape, copy, prefetch};
use crate::Matrix;
use crate::scratch::Scratch;
use crate::sparse_rows::SparseRows;
use fearless_simd::{f64x8, prelude::*};
use gd_core::Batch;

/// The most groups in a block. Their chains of operations overlap in the processor.
pub(super) const GROUPS: usize = 4;
pub(super) const MOST_ROWS: usize = GROUPS * LANES;

/// Rows in a block: few enough to stay in the nearest cache, unless that would cut columns into crumbs.
pub(super) fn size(shape: &Shape<'_>) -> usize {
    let fitting = 1600 / LANES / shape.matrix.values_per_row();
    if shape.matrix.is_by_columns() { MOST_ROWS } else { LANES * fitting.clamp(1, GROUPS) }
}

pub(super) struct Block<'a> {
    /// The block's rows, followed by those still to come.
    rows: Batch<'a>,
    /// How many rows the block has, and how many there are with those to come.
    len: usize,
    remaining: usize,
    values: Values<'a>,
}

#[derive(Clone, Copy)]
enum Values<'a> {
    /// The matrix itself, and its width. A row's last vector runs into the next row, where it meets
    /// weights that are zero.
    InPlace(&'a [f64], usize),
    /// Padded copies of the rows: for every other dense matrix, for the end of that one, and for rows
    /// that many outputs read, since copies are aligned.
    Copied(&'a [f64]),
    Sparse(SparseRows<'a>),
}

impl<'a> Block<'a> {
    /// The first `size` of `rows`.
    #[inline(always)]
    pub fn new<S: Simd>(
        simd: S,
        shape: &'a Shape<'_>,
        rows: Batch<'a>,
        size: usize,
        copies: &'a mut Scratch,
    ) -> Self {
        let remaining = rows.count(0);
        let (len, width, padded) =
            (size.min(remaining).min(MOST_ROWS), shape.matrix.columns(), shape.vectors * LANES);
        let last = match rows {
            Batch::List(list) => list[..len].iter().fold(0, |last, &row| row.max(last)),
            _ => rows.row(len - 1),
        };
        let values = match &shape.matrix {
            Matrix::Sparse(x) => Values::Sparse(SparseRows::new(x, shape.offsets)),
            Matrix::F64(x)
                if let Some(all) = x.to_slice()
                    && shape.offsets.is_empty()
                    && shape.outputs < 4
                    && last * width + padded <= all.len() =>
            {
                Values::InPlace(all, width)
            }
            _ => Values::Copied(copy::rows(simd, shape, rows, copies.take(len * padded))),
        };
        Self { rows, len, remaining, values }
    }

    #[inline(always)]
    pub fn groups(&self) -> usize {
        self.len.div_ceil(LANES)
    }

    /// The place in the block of a group's lane. Lanes past the end repeat the last row.
    #[inline(always)]
    fn place(&self, group: usize, lane: usize) -> usize {
        (group * LANES + lane).min(self.len - 1)
    }

    /// The entries of `column` for a group's rows.
    #[inline(always)]
    pub fn gather<S: Simd>(&self, simd: S, group: usize, column: &[f64]) -> f64x8<S> {
        match self.rows {
            Batch::Span(start, _) if (group + 1) * LANES <= self.len => {
                f64x8::from_slice(simd, &column[start + group * LANES..][..LANES])
            }
            rows => f64x8::from_fn(
                simd,
                #[inline(always)]
                |lane| column[rows.row(self.place(group, lane))],
            ),
        }
    }

    /// The weights of a group's rows: 1 unless `given`, and 0 past the end.
    #[inline(always)]
    pub fn weights<S: Simd>(&self, simd: S, group: usize, given: Option<&[f64]>) -> f64x8<S> {
        let weights = match given {
            Some(column) => self.gather(simd, group, column),
            None => f64x8::splat(simd, 1.0),
        };
        let lanes = f64x8::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
        lanes.simd_lt((self.len - group * LANES) as f64).select(weights, f64x8::splat(simd, 0.0))
    }

    #[inline(always)]
    fn dense_rows(&self, group: usize, vectors: usize) -> [&'a [Lanes]; LANES] {
        let mut rows = [&[][..]; LANES];
        for (lane, row) in rows.iter_mut().enumerate() {
            let place = self.place(group, lane);
            let from = match self.values {
                Values::InPlace(all, width) => &all[self.rows.row(place) * width..],
                Values::Copied(copies) => &copies[place * vectors * LANES..],
                Values::Sparse(_) => &[],
            };
            *row = &from.as_chunks().0[..vectors];
        }
        rows
    }

    /// The dot product of `weights` with each row of a group.
    #[inline(always)]
    pub fn dot<S: Simd>(&self, simd: S, group: usize, weights: &[Lanes]) -> f64x8<S> {
        if let Values::Sparse(x) = self.values {
            let mut dots = [0.0; LANES];
            for (dot, place) in dots.iter_mut().zip(group * LANES..self.len) {
                *dot = x.dot(self.rows.row(place), weights.as_flattened());
            }
            return f64x8::load_array(simd, dots);
        }
        let rows = self.dense_rows(group, weights.len());
        let mut sums = [f64x8::splat(simd, 0.0); LANES];
        for (j, w) in weights.iter().enumerate() {
            let w = f64x8::load_array_ref(simd, w);
            for (sum, row) in sums.iter_mut().zip(rows) {
                *sum = f64x8::load_array_ref(simd, &row[j]).mul_add(w, *sum);
            }
        }
        let [a, b, c, d, e, f, g, h] = sums;
        pair_sums(
            pair_sums(pair_sums(a, b), pair_sums(c, d)),
            pair_sums(pair_sums(e, f), pair_sums(g, h)),
        )
    }

    /// Adds each row of a group, times its slope, to `gradient`.
    #[inline(always)]
    pub fn add_scaled<S: Simd>(
        &self,
        simd: S,
        group: usize,
        slopes: &Lanes,
        gradient: &mut [Lanes],
    ) {
        if let Values::Sparse(x) = self.values {
            let gradient = gradient.as_flattened_mut();
            for (slope, place) in slopes.iter().zip(group * LANES..self.len) {
                x.visit(self.rows.row(place), |j, value| gradient[j] += slope * value);
            }
            return;
        }
        let rows = self.dense_rows(group, gradient.len());
        let Values::InPlace(all, width) = self.values else {
            return add_rows(simd, rows, slopes, gradient, |_, _| ());
        };
        // These rows come from the cache, so it is the time to fetch the next block.
        let mut next = [all.as_ptr(); LANES];
        for (lane, next) in next.iter_mut().enumerate() {
            let place = (self.len + group * LANES + lane).min(self.remaining - 1);
            *next = next.wrapping_add(self.rows.row(place) * width);
        }
        add_rows(simd, rows, slopes, gradient, |lane, j| {
            prefetch(next[lane].wrapping_add(j * LANES))
        });
    }
}

#[inline(always)]
fn add_rows<S: Simd>(
    simd: S,
    rows: [&[Lanes]; LANES],
    &slopes: &Lanes,
    gradient: &mut [Lanes],
    meanwhile: impl Fn(usize, usize),
) {
    for (j, g) in gradient.iter_mut().enumerate() {
        let mut sum = f64x8::load_array_ref(simd, g);
        for lane in 0..LANES {
            meanwhile(lane, j);
            sum = f64x8::load_array_ref(simd, &rows[lane][j]).mul_add(slopes[lane], sum);
        }
        *g = *sum;
    }
}

/// The sums of neighbouring lanes: those of `a`, then those of `b`.
#[inline(always)]
fn pair_sums<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
    a.unzip_low(b) + a.unzip_high(b)
}

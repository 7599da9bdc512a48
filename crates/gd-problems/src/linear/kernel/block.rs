//! A few groups of eight rows, and the two products with them.

use super::columns::{Columns, FAIRLY_NEAR, RUN};
use super::{LANES, Lanes, Shape, prefetch};
use crate::Matrix;
use crate::linear::scratch::Scratch;
use crate::linear::sparse_rows::SparseRows;
use fearless_simd::{f64x8, prelude::*};
use gd_core::Batch;

/// The most groups in a block of a matrix stored by rows. Their chains of operations overlap in the processor.
const GROUPS: usize = 4;

/// Values that fit well into the nearest cache, and how far ahead memory is fetched.
const NEAR: usize = 1600;

/// How the blocks of a matrix are read.
pub(super) struct Plan<'a> {
    /// Rows in a block: few enough to stay in the nearest cache.
    size: usize,
    /// The same for a matrix stored by columns, which is read well only in longer pieces.
    size_by_columns: Option<usize>,
    /// The matrix, if its rows are read where they are. Rows that many outputs read are worth
    /// copying, since copies are aligned.
    in_place: Option<&'a [f64]>,
    /// The values in a row.
    width: usize,
    /// How many rows ahead memory is fetched. Further ahead, it would leave the cache before it is used.
    ahead: usize,
    /// Whether only margins are wanted.
    read_once: bool,
}

impl<'a> Plan<'a> {
    pub fn new(shape: &Shape<'a>, read_once: bool) -> Self {
        let (per_row, columns) = (shape.matrix.values_per_row(), shape.matrix.columns());
        let (width, fitting) = (per_row.min(columns), NEAR / LANES / per_row);
        let in_place = shape.in_place().filter(|_| shape.outputs < 4);
        Self {
            size: LANES * fitting.clamp(1, GROUPS),
            size_by_columns: shape.matrix.is_by_columns().then(|| {
                match FAIRLY_NEAR / RUN / per_row {
                    ..8 => 16 * RUN,
                    runs => runs.min(16) * RUN,
                }
            }),
            in_place,
            read_once,
            width,
            ahead: LANES * fitting.clamp(1, 4 * GROUPS),
        }
    }

    pub fn most_groups(&self) -> usize {
        self.size_by_columns.unwrap_or(self.size) / LANES
    }
}

pub(super) struct Block<'a> {
    /// The block's rows, followed by those still to come.
    rows: Batch<'a>,
    /// How many rows the block has, and how many there are with those to come.
    pub len: usize,
    remaining: usize,
    /// As in the plan, but 0 for copies.
    ahead: usize,
    read_once: bool,
    values: Values<'a>,
}

/// Dense rows are read in whole vectors. In the matrix itself a row's last vector runs into the next
/// row, where it meets weights that are zero.
#[derive(Clone, Copy)]
enum Values<'a> {
    /// Whole groups of rows from the start of these values, this far apart: the matrix itself where
    /// it can be read so, or else copies.
    Evenly(&'a [f64], usize),
    /// The matrix itself and its width, for a list of rows.
    Listed(&'a [f64], usize),
    /// With the values in an average row.
    Sparse(SparseRows<'a>, usize),
    Columns64(Columns<'a, f64>),
    Columns32(Columns<'a, f32>),
}

impl<'a> Block<'a> {
    /// The first of `rows`.
    #[inline(always)]
    pub fn new(
        shape: &'a Shape<'_>,
        rows: Batch<'a>,
        plan: &Plan<'a>,
        copies: &'a mut Scratch,
    ) -> Self {
        let remaining = rows.count(0);
        let (mut len, width, padded) =
            (plan.size.min(remaining), plan.width, shape.vectors * LANES);
        let reaches = |all: &[f64], row: usize| row * width + padded <= all.len();
        let mut ahead = plan.ahead;
        let values = match (&shape.matrix, plan.in_place, rows) {
            (Matrix::Sparse(x), ..) => {
                Values::Sparse(SparseRows::new(x, shape.offsets), plan.width)
            }
            (_, Some(all), Batch::List(list))
                if list[..len].iter().all(|&row| reaches(all, row)) =>
            {
                Values::Listed(all, width)
            }
            (_, Some(all), Batch::Span(first, _))
                if len % LANES == 0 && reaches(all, first + len - 1) =>
            {
                Values::Evenly(&all[first * width..], width)
            }
            (Matrix::F64(x), ..)
                if let Some(most) = plan.size_by_columns
                    && let Some(columns) = Columns::of(x.view(), shape.offsets, rows, most) =>
            {
                len = columns.len;
                Values::Columns64(columns)
            }
            (Matrix::F32(x), ..)
                if let Some(most) = plan.size_by_columns
                    && let Some(columns) = Columns::of(x.view(), shape.offsets, rows, most) =>
            {
                len = columns.len;
                Values::Columns32(columns)
            }
            (matrix, ..) => {
                let values = copies.take(len.next_multiple_of(LANES) * padded);
                values[len * padded..].fill(0.0);
                for (i, copy) in values.chunks_exact_mut(padded.max(1)).take(len).enumerate() {
                    matrix.prefetch_row(rows.row((i + LANES).min(remaining - 1)));
                    copy[padded - LANES..].fill(0.0);
                    matrix.copy_row(rows.row(i), shape.offsets, &mut copy[..width]);
                }
                ahead = 0;
                Values::Evenly(values, padded)
            }
        };
        Self { rows, len, remaining, ahead, read_once: plan.read_once, values }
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
            let from = match self.values {
                Values::Evenly(values, stride) => &values[(group * LANES + lane) * stride..],
                Values::Listed(all, width) => {
                    &all[self.rows.row(self.place(group, lane)) * width..]
                }
                _ => &[],
            };
            *row = &from.as_chunks().0[..vectors];
        }
        rows
    }

    /// Where the rows start that are fetched during a group's first or second product, in two halves.
    /// The second product reads from the cache alone, so it is the time to fetch, if there is one.
    /// Scattered rows are slower to come, and need the first product's time as well.
    #[inline(always)]
    fn upcoming(&self, group: usize, in_first: bool) -> Upcoming {
        let early = [self.read_once || matches!(self.values, Values::Listed(..)), self.read_once];
        let mut halves = [None; 2];
        for half in 0..2 {
            if early[half] == in_first && self.ahead > 0 {
                halves[half] = self.starts(self.ahead + group * LANES + half * LANES / 2);
            }
        }
        halves
    }

    #[inline(always)]
    fn starts(&self, first: usize) -> Option<[*const f64; LANES / 2]> {
        let mut starts = [std::ptr::null(); LANES / 2];
        for (place, start) in (first..).zip(&mut starts) {
            *start = match self.values {
                Values::Evenly(values, stride) => values.as_ptr().wrapping_add(place * stride),
                Values::Listed(all, width) => {
                    let start = all
                        .as_ptr()
                        .wrapping_add(self.rows.row(place.min(self.remaining - 1)) * width);
                    // A row that starts within a cache line may end in one more than it has vectors.
                    prefetch(start.wrapping_add(width).wrapping_sub(1));
                    start
                }
                _ => return None,
            };
        }
        Some(starts)
    }

    /// Writes each row's margin. The groups' margins are `stride` apart.
    #[inline(always)]
    pub fn margins<S: Simd>(
        &self,
        simd: S,
        intercept: f64,
        weights: &[Lanes],
        margins: &mut [Lanes],
        stride: usize,
    ) {
        match self.values {
            Values::Columns64(x) => {
                x.margins(simd, intercept, weights.as_flattened(), margins, stride)
            }
            Values::Columns32(x) => {
                x.margins(simd, intercept, weights.as_flattened(), margins, stride)
            }
            _ => {
                for group in 0..self.groups() {
                    margins[group * stride] = *(self.dot(simd, group, weights) + intercept);
                }
            }
        }
    }

    /// Adds each row, times its slope, to `gradient`. The groups' slopes are `stride` apart.
    #[inline(always)]
    pub fn add_scaled<S: Simd>(
        &self,
        simd: S,
        slopes: &[Lanes],
        stride: usize,
        gradient: &mut [Lanes],
    ) {
        match self.values {
            Values::Columns64(x) => x.add_scaled(simd, slopes, stride, gradient.as_flattened_mut()),
            Values::Columns32(x) => x.add_scaled(simd, slopes, stride, gradient.as_flattened_mut()),
            _ => {
                for group in 0..self.groups() {
                    self.add_group(simd, group, &slopes[group * stride], gradient);
                }
            }
        }
    }

    #[inline(always)]
    fn dot<S: Simd>(&self, simd: S, group: usize, weights: &[Lanes]) -> f64x8<S> {
        if let Values::Sparse(x, _) = self.values {
            let mut dots = [0.0; LANES];
            for (dot, place) in dots.iter_mut().zip(group * LANES..self.len) {
                *dot = x.dot(self.rows.row(place), weights.as_flattened());
            }
            return f64x8::load_array(simd, dots);
        }
        let (rows, upcoming) = (self.dense_rows(group, weights.len()), self.upcoming(group, true));
        let mut sums = [f64x8::splat(simd, 0.0); LANES];
        for (j, w) in weights.iter().enumerate() {
            fetch(upcoming, j);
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

    #[inline(always)]
    fn add_group<S: Simd>(&self, simd: S, group: usize, &slopes: &Lanes, gradient: &mut [Lanes]) {
        if let Values::Sparse(x, per_row) = self.values {
            let gradient = gradient.as_flattened_mut();
            for (slope, place) in slopes.iter().zip(group * LANES..self.len) {
                x.prefetch_from(self.rows.row((place + self.len).min(self.remaining - 1)), per_row);
                x.visit(self.rows.row(place), |j, value| gradient[j] += slope * value);
            }
            return;
        }
        let (rows, upcoming) =
            (self.dense_rows(group, gradient.len()), self.upcoming(group, false));
        for (j, g) in gradient.iter_mut().enumerate() {
            fetch(upcoming, j);
            let mut sum = f64x8::load_array_ref(simd, g);
            for (row, slope) in rows.into_iter().zip(slopes) {
                sum = f64x8::load_array_ref(simd, &row[j]).mul_add(slope, sum);
            }
            *g = *sum;
        }
    }
}

type Upcoming = [Option<[*const f64; LANES / 2]>; 2];

/// Fetches the j-th vector of each of these rows.
#[inline(always)]
fn fetch([first, second]: Upcoming, j: usize) {
    let fetch = |starts: [*const f64; LANES / 2]| {
        starts.map(|start| prefetch(start.wrapping_add(j * LANES)))
    };
    first.map(fetch);
    second.map(fetch);
}

/// The sums of neighbouring lanes: those of `a`, then those of `b`.
#[inline(always)]
fn pair_sums<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
    a.unzip_low(b) + a.unzip_high(b)
}

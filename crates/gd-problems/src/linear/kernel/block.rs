//! The rows of a batch in blocks that stay in the cache, and the two products with a block.

use super::columns::Columns;
use super::dense::{DenseRows, Starts, Upcoming};
use super::shape::Shape;
use super::{LANES, Lanes, add_product, prefetch};
use crate::linear::scratch::Scratch;
use crate::linear::sparse_rows::SparseRows;
use crate::{Matrix, Merge};
use fearless_simd::{Level, dispatch};
use gd_core::Batch;
use ndarray::{ArrayView2, ArrayViewMut2};
use std::array::from_fn;
use std::cell::Cell;
use std::ops::Range;

/// The most groups in a block.
pub(super) const GROUPS: usize = 16;
/// The values in a block that is to stay in the first cache together with the next, and in the second.
const NEAR: usize = 1000;
pub(super) const FAIRLY_NEAR: usize = 1 << 16;

/// The numbers of eight rows.
pub(super) type Group = [usize; LANES];

/// The order in which a batch's rows are wanted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    Given,
    Any,
}

pub(super) struct Block<'a> {
    /// The rows. The last is repeated to fill its group.
    pub groups: &'a [Group],
    pub len: usize,
    /// Whether the rows are consecutive.
    is_run: bool,
    next: &'a [Group],
    upcoming: Upcoming<'a>,
    values: Values<'a>,
}

#[derive(Clone, Copy)]
enum Values<'a> {
    Dense(DenseRows<'a>),
    /// The block's piece of each column, as the rows of its transpose, for which the two products change places.
    Transposed(DenseRows<'a>, Upcoming<'a>),
    /// For many outputs: copies, each ending in the intercept's 1.
    Copies(ArrayView2<'a, f64>),
    Sparse(SparseRows<'a>),
}

/// The rows of a block, and where they begin.
struct Places {
    rows: [Group; GROUPS],
    starts: [Starts; GROUPS],
    groups: usize,
}

thread_local! {
    /// Clearing new ones would take longer than a small batch does.
    static SPARE: Cell<Option<Box<[Places; 2]>>> = const { Cell::new(None) };
}

impl Places {
    const NONE: Self = Self { rows: [[0; LANES]; GROUPS], starts: [[0; LANES]; GROUPS], groups: 0 };

    /// Takes these `groups` of `batch`, whose rows are `stride` bytes apart. If they are `spread`, each takes two rows from
    /// each quarter of the batch: four streams keep more requests to memory in flight than one.
    #[inline(always)]
    fn deal(&mut self, batch: Batch<'_>, groups: Range<usize>, spread: bool, stride: usize) {
        let count = batch.count(0);
        let (step, apart) = if spread { (2, count / LANES * 2) } else { (LANES, 2) };
        let first: Group = from_fn(|lane| lane / 2 * apart + lane % 2);
        self.groups = groups.len();
        for (g, (rows, starts)) in groups.zip(self.rows.iter_mut().zip(&mut self.starts)) {
            let places: Group = match g < count / LANES {
                true => from_fn(|lane| g * step + first[lane]),
                false => from_fn(|lane| (g * LANES + lane).min(count - 1)),
            };
            *rows = match batch {
                Batch::List(list) => from_fn(
                    #[inline(always)]
                    |lane| list[places[lane]],
                ),
                _ => from_fn(|lane| batch.row(0) + places[lane]),
            };
            *starts = from_fn(|lane| rows[lane].wrapping_mul(stride));
        }
    }
}

/// Calls `each` with every block of `batch`.
pub(super) fn for_each(
    shape: &Shape<'_>,
    batch: Batch<'_>,
    order: Order,
    each: &mut dyn FnMut(&Block<'_>),
) {
    let (matrix, lines, by_columns) = (&shape.matrix, shape.lines(), shape.matrix.is_by_columns());
    let (count, per_group) = (batch.count(matrix.rows()), LANES * matrix.values_per_row());
    let whole = count / LANES * LANES;
    if by_columns && whole > 0 && whole < count {
        // A group that is not full has to be copied, and should not make a whole block be.
        for_each(shape, batch.part(0..whole), order, each);
        return for_each(shape, batch.part(whole..count), order, each);
    }
    let columns = Columns::of(shape);
    let size = match by_columns || shape.is_across {
        _ if columns.is_some() => GROUPS,
        true => (FAIRLY_NEAR / per_group.max(LANES * shape.outputs)).clamp(GROUPS / 4, GROUPS),
        // Scattered rows are slower to come, and are fetched from further ahead.
        false if matches!(batch, Batch::List(_)) => (2 * NEAR / per_group).clamp(1, GROUPS / 2),
        false => (NEAR / per_group).clamp(1, GROUPS / 2),
    };
    let (batch, total) = (batch.part(0..count), count.div_ceil(LANES));
    let groups_from = |first: usize| first..total.min(first + size);
    // Rows of one line wait for their loss, and not for memory.
    let spread =
        order == Order::Any && lines > 1 && !by_columns && !matches!(matrix, Matrix::Sparse(_));
    let is_run = !spread && !matches!(batch, Batch::List(_));
    let (in_place, (start, row_bytes, value_bytes)) =
        (shape.in_place().filter(|_| !shape.is_across), matrix.addresses());
    let stride = if shape.is_across { matrix.columns() + 1 } else { lines * LANES };
    let (mut scratch, mut copied) = (Scratch::new(), None);
    let mut places = SPARE.take().unwrap_or_else(|| Box::new([Places::NONE; 2]));
    let [mut this, mut next] = places.each_mut();
    next.deal(batch, groups_from(0), spread, row_bytes);
    dispatch!(Level::new(), _ => for first in (0..total).step_by(size) {
        std::mem::swap(&mut this, &mut next);
        next.deal(batch, groups_from(first + size), spread, row_bytes);
        let (groups, len) = (&this.rows[..this.groups], (count - first * LANES).min(size * LANES));
        let values = if let Matrix::Sparse(x) = matrix {
            Values::Sparse(SparseRows::new(x, shape.offsets))
        } else if let Some(all) = in_place
            && let Some(rows) = DenseRows::new(all, &this.starts[..this.groups], lines)
        {
            Values::Dense(rows)
        } else if let Some((pieces, upcoming)) = columns.as_ref().and_then(|columns| columns.piece(groups)) {
            Values::Transposed(pieces, upcoming)
        } else {
            let copies = scratch.take(size.min(total) * LANES * stride);
            let starts: &[Starts; GROUPS] = copied.get_or_insert_with(|| {
                copies.fill(1.0);
                from_fn(|g| from_fn(|lane| (g * LANES + lane) * stride * size_of::<f64>()))
            });
            matrix.copy_rows(groups.as_flattened(), shape.offsets, copies, stride);
            match shape.is_across {
                true => Values::Copies(view(copies, len, stride)),
                false => Values::Dense(DenseRows::new(copies, &starts[..this.groups], lines).expect("copies have whole lines")),
            }
        };
        let ahead = if by_columns { 0 } else { next.groups };
        if let Batch::List(_) = batch {
            matrix.prefetch_pages(next.rows[..ahead].as_flattened());
        }
        let upcoming = Upcoming { values: start, groups: &next.starts[..ahead], line: LANES * value_bytes };
        each(&Block { groups, len, is_run, next: &next.rows[..ahead], upcoming, values });
    });
    SPARE.set(Some(places));
}

impl Block<'_> {
    pub fn rows(&self) -> &[usize] {
        &self.groups.as_flattened()[..self.len]
    }

    /// Writes each row's entry of `column`, and fetches those of the next block.
    #[inline(always)]
    pub fn gather(&self, column: &[f64], out: &mut [Lanes]) {
        if self.is_run && self.len.is_multiple_of(LANES) {
            self.next
                .iter()
                .for_each(|group| prefetch(column.as_ptr().wrapping_add(group[LANES - 1])));
            let values = column[self.groups[0][0]..][..self.len].as_chunks().0;
            return out.iter_mut().zip(values).for_each(|(out, values)| *out = *values);
        }
        for group in self.next {
            group.iter().for_each(|&row| prefetch(column.as_ptr().wrapping_add(row)));
        }
        for (out, group) in out.iter_mut().zip(self.groups) {
            (0..LANES).for_each(|lane| out[lane] = column[group[lane]]);
        }
    }

    /// Fetches a group of the next block, which the products across outputs do not.
    pub fn prefetch(&self, shape: &Shape<'_>, group: usize) {
        let rows = self.next.get(group).filter(|_| shape.is_across);
        rows.into_iter().flatten().for_each(|&row| shape.matrix.prefetch_row(row));
    }

    /// Writes the rows' margins, where [`Shape::steps`] says.
    pub fn margins(
        &self,
        shape: &Shape<'_>,
        weights: &[f64],
        margins: &mut [f64],
        no_gradient: bool,
    ) {
        let stride = shape.stride();
        match self.values {
            Values::Copies(x) => {
                let mut margins = view_mut(margins, self.len, stride);
                margins.fill(0.0);
                add_product(margins, x, view(weights, x.ncols(), stride), false);
            }
            Values::Sparse(x) if shape.is_across => {
                x.margins_across(self.rows(), weights, stride, margins)
            }
            Values::Sparse(x) => {
                for (weights, margins) in
                    weights.chunks(stride).zip(margins.chunks_mut(GROUPS * LANES))
                {
                    for (&row, margin) in self.rows().iter().zip(margins) {
                        *margin = x.dot(row, weights) + weights[stride - LANES];
                    }
                }
            }
            Values::Transposed(x, upcoming) => {
                for (output, weights) in weights.chunks(stride).enumerate() {
                    let margins = &mut margins[output * GROUPS * LANES..];
                    margins[..self.len].fill(weights[stride - LANES]);
                    x.add_scaled(weights.as_chunks().0, margins.as_chunks_mut().0, upcoming);
                }
            }
            Values::Dense(x) => {
                let mut upcoming = self.upcoming;
                for output in 0..shape.outputs {
                    let weights = weights[output * stride..].as_chunks().0;
                    let margins = margins[output * GROUPS * LANES..].as_chunks_mut().0;
                    x.margins((weights, weights[shape.lines()][0]), margins, upcoming, no_gradient);
                    upcoming.groups = &[];
                }
            }
        }
    }

    /// Adds each row, times its slopes, to `gradient`. Both have the outputs of `shape`, but across them a row's
    /// slopes are `apart` from the next one's.
    pub fn add_scaled(
        &self,
        shape: &Shape<'_>,
        (slopes, apart): (&[f64], usize),
        gradient: &mut [f64],
    ) {
        let stride = shape.stride();
        match self.values {
            Values::Copies(x) => {
                let slopes = view(slopes, self.len, apart);
                add_product(view_mut(gradient, x.ncols(), stride), x.t(), slopes, false);
            }
            Values::Sparse(x) if shape.is_across => {
                x.add_across(self.rows(), (slopes, apart), gradient, stride)
            }
            Values::Sparse(x) => {
                let (next, count) = (self.next.as_flattened(), shape.matrix.values_per_row());
                for (gradient, slopes) in
                    gradient.chunks_mut(stride).zip(slopes.chunks(GROUPS * LANES))
                {
                    let mut total = 0.0;
                    for (i, (&row, &slope)) in self.rows().iter().zip(slopes).enumerate() {
                        next.get(i).into_iter().for_each(|&row| x.prefetch_from(row, count));
                        x.visit(row, |j, value| gradient[j] += slope * value);
                        total += slope;
                    }
                    gradient[stride - LANES] += total;
                }
            }
            Values::Transposed(x, upcoming) => {
                let mut scratch = Scratch::new();
                let part = scratch.zeros(stride);
                for (gradient, slopes) in
                    gradient.chunks_mut(stride).zip(slopes.chunks(GROUPS * LANES))
                {
                    x.margins((slopes.as_chunks().0, 0.0), part.as_chunks_mut().0, upcoming, false);
                    part[stride - LANES] = ndarray::aview1(&slopes[..self.len]).sum();
                    Merge::Sum.apply(gradient, part);
                }
            }
            Values::Dense(x) => {
                let mut upcoming = self.upcoming;
                for output in 0..shape.outputs {
                    let slopes = slopes[output * GROUPS * LANES..].as_chunks().0;
                    x.add_scaled(slopes, gradient[output * stride..].as_chunks_mut().0, upcoming);
                    upcoming.groups = &[];
                }
            }
        }
    }
}

fn view(values: &[f64], rows: usize, columns: usize) -> ArrayView2<'_, f64> {
    ArrayView2::from_shape((rows, columns), values).expect("there are values enough")
}

fn view_mut(values: &mut [f64], rows: usize, columns: usize) -> ArrayViewMut2<'_, f64> {
    ArrayViewMut2::from_shape((rows, columns), values).expect("there are values enough")
}

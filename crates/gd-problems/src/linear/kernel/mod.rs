//! The one read of the matrix. For a block of rows: the margins, then the loss and its slopes, then
//! the gradient, while the block is still in the cache.

mod block;
mod columns;
mod single_rows;

pub(crate) use single_rows::step_on_rows;

use crate::linear::chunks::CHUNK_WORK;
use crate::linear::scratch::Scratch;
use crate::{Linear, Matrix, sum_over_rows};
use block::{Block, Plan};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use gd_core::{Batch, Real};
use ndarray::Array2;
use rayon::prelude::*;

/// Values in a vector, and rows in a group.
pub(crate) const LANES: usize = 8;
pub(crate) type Lanes = [f64; LANES];

/// Asks for the memory at `address` to be brought into the cache.
#[inline(always)]
#[allow(unsafe_code, unused_variables)]
pub(crate) fn prefetch<T>(address: *const T) {
    // SAFETY: a prefetch is a hint that never faults, whatever the address, and x86-64 always has it.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
}

/// Asks for the first two kilobytes of `values`; the processor itself foresees the rest.
#[inline(always)]
pub(crate) fn prefetch_start<T>(values: &[T]) {
    let start = values.as_ptr().cast::<u8>();
    let within_line = start.addr() % 64;
    for at in (0..(within_line + size_of_val(values)).min(2048)).step_by(64) {
        prefetch(start.wrapping_add(at));
    }
}

/// The rows, and how the kernel lays out weights for them: for each output, a weight for every column,
/// padded with zeros to whole vectors, and then one vector that sums to the intercept.
pub(crate) struct Shape<'a> {
    matrix: Matrix<'a>,
    offsets: &'a [f64],
    intercept: bool,
    outputs: usize,
    /// Vectors in a row.
    vectors: usize,
}

impl<'a> Shape<'a> {
    pub fn new(matrix: Matrix<'a>, offsets: &'a [f64], intercept: bool, outputs: usize) -> Self {
        Self { matrix, offsets, intercept, outputs, vectors: matrix.columns().div_ceil(LANES) }
    }

    /// The matrix, row after row, if it can be read as it is.
    fn in_place(&self) -> Option<&'a [f64]> {
        match self.matrix {
            Matrix::F64(x) if self.offsets.is_empty() => x.to_slice(),
            _ => None,
        }
    }

    fn padded_len(&self) -> usize {
        self.outputs * (self.vectors + 1) * LANES
    }

    fn work_per_row(&self) -> usize {
        let sparse = matches!(self.matrix, Matrix::Sparse(_));
        self.outputs * (self.matrix.values_per_row() * if sparse { 4 } else { 1 } + 2 * LANES)
    }

    fn pad<'s, F: Real>(&self, weights: &[F], scratch: &'s mut Scratch) -> &'s [Lanes] {
        let padded = scratch.zeros(self.padded_len());
        let stride = (self.vectors + 1) * LANES;
        for (padded, weights) in
            padded.chunks_mut(stride).zip(weights.chunks((weights.len() / self.outputs).max(1)))
        {
            let (intercept, weights) = weights.split_at(self.intercept.into());
            padded.iter_mut().zip(weights).for_each(|(padded, w)| *padded = w.wide());
            padded[stride - LANES] = intercept.first().map_or(0.0, |b| b.wide());
        }
        padded.as_chunks().0
    }

    fn unpad<F: Real>(&self, padded: &[f64], factor: f64, gradient: &mut [F]) {
        let (stride, width) = ((self.vectors + 1) * LANES, (gradient.len() / self.outputs).max(1));
        for (padded, gradient) in padded.chunks(stride).zip(gradient.chunks_mut(width)) {
            let (intercept, gradient) = gradient.split_at_mut(self.intercept.into());
            gradient.iter_mut().zip(padded).for_each(|(g, padded)| *g = F::of(factor * padded));
            intercept.fill(F::of(factor * padded[stride - LANES..].iter().sum::<f64>()));
        }
    }

    /// Calls `each` with every block of `batch` and its margins, a vector for each group and output.
    #[inline(always)]
    fn for_each_block<S: Simd>(
        &self,
        simd: S,
        weights: &[Lanes],
        batch: Batch<'_>,
        read_once: bool,
        mut each: impl FnMut(&Block<'_>, &mut [Lanes]),
    ) {
        let (mut margins, mut copies) = (Scratch::new(), Scratch::new());
        let (count, plan, mut start) =
            (batch.count(self.matrix.rows()), Plan::new(self, read_once), 0);
        let margins = margins.take(plan.most_groups() * self.outputs * LANES).as_chunks_mut().0;
        while start < count {
            let block = Block::new(self, batch.part(start..count), &plan, &mut copies);
            let margins = &mut margins[..block.groups() * self.outputs];
            for output in 0..self.outputs {
                let (weights, intercept) =
                    weights[output * (self.vectors + 1)..].split_at(self.vectors);

                block.margins(simd, intercept[0][0], weights, &mut margins[output..], self.outputs);
            }
            each(&block, margins);
            start += block.len;
        }
    }

    /// Adds a block's rows, times their `slopes`, to each output's part of `gradient`.
    #[inline(always)]
    fn add_scaled<S: Simd>(
        &self,
        simd: S,
        block: &Block<'_>,
        slopes: &[Lanes],
        gradient: &mut [Lanes],
    ) {
        for (output, gradient) in gradient.chunks_exact_mut(self.vectors + 1).enumerate() {
            let (gradient, intercept) = gradient.split_at_mut(self.vectors);
            block.add_scaled(simd, &slopes[output..], self.outputs, gradient);
            for group in 0..block.groups() {
                let slopes = f64x8::load_array(simd, slopes[group * self.outputs + output]);
                intercept[0] = *(f64x8::load_array(simd, intercept[0]) + slopes);
            }
        }
    }
}

/// The loss of `batch`, and its gradient if there is a place for it.
pub(crate) fn loss_and_gradient<F: Real>(
    problem: &Linear<'_>,
    weights: &[F],
    batch: Batch<'_>,
    on_threads: bool,
    gradient: Option<&mut [F]>,
) -> f64 {
    let shape = problem.shape();
    let (mut padded, mut total) = (Scratch::new(), Scratch::new());
    let weights = shape.pad(weights, &mut padded);
    let total = total.zeros(LANES + if gradient.is_some() { shape.padded_len() } else { 0 });
    let count = batch.count(shape.matrix.rows());
    let (factor, work) = (problem.factor(count), if on_threads { shape.work_per_row() } else { 0 });
    sum_over_rows(count, work, total, |places, sum| {
        add_rows(problem, &shape, weights, batch.part(places), sum.as_chunks_mut().0);
    });
    if let Some(gradient) = gradient {
        shape.unpad(&total[LANES..], factor, gradient);
    }
    factor * total[..LANES].iter().sum::<f64>()
}

/// Adds the loss of `batch` to the first vector of `sum`, and its gradient to the others, if any.
fn add_rows(
    problem: &Linear<'_>,
    shape: &Shape<'_>,
    weights: &[Lanes],
    batch: Batch<'_>,
    sum: &mut [Lanes],
) {
    let (loss, gradient) = sum.split_at_mut(1);
    dispatch!(Level::new(), simd => shape.for_each_block(simd, weights, batch, gradient.is_empty(), #[inline(always)] |block, margins| {
        let mut block_loss = f64x8::splat(simd, 0.0);
        for (group, margins) in margins.chunks_exact_mut(shape.outputs).enumerate() {
            let row_weights = block.weights(simd, group, problem.row_weights());
            // A row that does not count may overflow, and 0·∞ is not 0.
            let (counts, zero) = (row_weights.simd_gt(0.0), f64x8::splat(simd, 0.0));
            let losses = problem.loss_kind().apply(simd, margins, block.gather(simd, group, problem.targets()));
            block_loss += counts.select(losses, zero) * row_weights;
            for slope in margins {
                *slope = *(counts.select(f64x8::load_array(simd, *slope), zero) * row_weights);
            }
        }
        loss[0] = *(f64x8::load_array(simd, loss[0]) + block_loss);
        shape.add_scaled(simd, block, margins, gradient);
    }));
}

/// See [`Linear::sweep`]. The sums come with the shape of the models that they are for.
pub(crate) fn sweep(
    shape: &Shape<'_>,
    models: &[f64],
    batch: Batch<'_>,
    (summed, sums): (&Shape<'_>, &mut [f64]),
    visit: &mut dyn FnMut(usize, &mut [f64]),
) {
    let (mut padded, mut total, mut row) = (Scratch::new(), Scratch::new(), Scratch::new());
    let (models, row) = (shape.pad(models, &mut padded), row.take(shape.outputs));
    let (total, mut place) = (total.zeros(summed.padded_len()), 0);
    dispatch!(Level::new(), simd => shape.for_each_block(simd, models, batch, sums.is_empty(), #[inline(always)] |block, margins| {
        for (group, margins) in margins.chunks_exact_mut(shape.outputs).enumerate() {
            for lane in 0..LANES {
                let is_row = group * LANES + lane < block.len;
                if is_row {
                    row.iter_mut().zip(&*margins).for_each(|(z, lanes)| *z = lanes[lane]);
                    visit(batch.row(place), row);
                    place += 1;
                }
                margins.iter_mut().zip(&*row).for_each(|(lanes, &u)| lanes[lane] = if is_row { u } else { 0.0 });
            }
        }
        shape.add_scaled(simd, block, &margins[shape.outputs - summed.outputs..], total.as_chunks_mut().0);
    }));
    if !sums.is_empty() {
        let mut part = Scratch::new();
        let part = part.take(sums.len());
        summed.unpad(total, 1.0, part);
        sums.iter_mut().zip(part).for_each(|(sum, part)| *sum += *part);
    }
}

/// The margins of `batch`, a row for each of its rows and a column for each output.
pub(crate) fn margins(shape: &Shape<'_>, weights: &[f64], batch: Batch<'_>) -> Array2<f64> {
    let (count, outputs) = (batch.count(shape.matrix.rows()), shape.outputs);
    let mut scratch = Scratch::new();
    let weights = shape.pad(weights, &mut scratch);
    let chunk = (4 * CHUNK_WORK).div_ceil(shape.work_per_row());
    let fill = |(index, out): (usize, &mut [f64])| {
        let batch = batch.part(index * chunk..index * chunk + out.len() / outputs);
        let mut rows = out.chunks_exact_mut(outputs);
        dispatch!(Level::new(), simd => shape.for_each_block(simd, weights, batch, true, #[inline(always)] |_, margins| {
            for group in margins.chunks_exact(outputs) {
                for (lane, row) in (0..LANES).zip(&mut rows) {
                    row.iter_mut().zip(group).for_each(|(out, margins)| *out = margins[lane]);
                }
            }
        }));
    };
    let mut all = vec![0.0; count * outputs];
    if count <= 2 * chunk {
        all.chunks_mut(chunk * outputs).enumerate().for_each(fill);
    } else {
        all.par_chunks_mut(chunk * outputs).enumerate().for_each(fill);
    }
    Array2::from_shape_vec((count, outputs), all).expect("the length is the shape's")
}

//! The one read of the matrix. For a block of rows: the margins, then the loss and its slopes, then
//! the gradient, while the block is still in the cache.

mod block;
mod columns;
mod dense;
mod product;
mod shape;
mod single_rows;

pub use product::{add_product, vector_width};
pub(crate) use shape::Shape;
pub(crate) use single_rows::step_on_rows;

use crate::linear::chunks::CHUNK_WORK;
use crate::linear::scratch::Scratch;
use crate::{Linear, sum_over_rows};
use block::{GROUPS, Order};
use fearless_simd::{Level, dispatch};
use gd_core::{Batch, Real};
use ndarray::Array2;
use rayon::prelude::*;

/// Values in a cache line, and rows in a group.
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

/// The sum of `values`, which are read in four streams.
pub(crate) fn sum<F: Real>(values: &[F]) -> f64 {
    let (lines, mut sums) = (values.as_chunks::<LANES>().0, [[F::zero(); LANES]; 4]);
    let quarter = lines.len() / sums.len();
    dispatch!(Level::new(), _ => for i in 0..quarter {
        for (stream, sums) in sums.iter_mut().enumerate() {
            let line = lines[stream * quarter + i];
            *sums = std::array::from_fn(|lane| sums[lane] + line[lane]);
        }
    });
    sums.iter().flatten().chain(&values[sums.len() * quarter * LANES..]).map(|sum| sum.wide()).sum()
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
        add_rows(problem, &shape, weights, batch.part(places), sum);
    });
    if let Some(gradient) = gradient {
        shape.unpad(&total[LANES..], factor, gradient);
    }
    factor * total[..LANES].iter().sum::<f64>()
}

/// Adds the loss of `batch` to the first line of `sum`, and its gradient to the rest, if there is any.
fn add_rows(
    problem: &Linear<'_>,
    shape: &Shape<'_>,
    weights: &[f64],
    batch: Batch<'_>,
    sum: &mut [f64],
) {
    let (loss, gradient) = sum.split_first_chunk_mut().expect("the loss has a line");
    let (mut scratch, (row_step, output_step), outputs) =
        (Scratch::new(), shape.steps(), shape.outputs);
    let (lines, margins) = scratch
        .take((2 * GROUPS + outputs) * LANES + shape.margins_len())
        .split_at_mut((2 * GROUPS + outputs) * LANES);
    let (targets, lines) = lines.as_chunks_mut().0.split_at_mut(GROUPS);
    let (row_weights, grouped) = lines.split_at_mut(GROUPS);
    row_weights[..batch.count(0).div_ceil(LANES).min(GROUPS)].fill([1.0; LANES]);
    block::for_each(shape, batch, Order::Any, &mut |block| {
        let groups = block.groups.len();
        block.gather(problem.targets(), targets);
        problem.row_weights().into_iter().for_each(|column| block.gather(column, row_weights));
        // Only the last block has lanes to spare.
        if block.len < groups * LANES {
            row_weights.as_flattened_mut()[block.len..groups * LANES].fill(0.0);
        }

        block.margins(shape, weights, margins, gradient.is_empty());
        if outputs == 1 {
            problem.loss_kind().add(
                margins.as_chunks_mut().0,
                &targets[..groups],
                row_weights,
                loss,
            );
        } else {
            for g in 0..groups {
                block.prefetch(shape, g);
                let places = |output: usize| -> [usize; LANES] {
                    std::array::from_fn(|lane| (g * LANES + lane) * row_step + output * output_step)
                };
                for (output, lanes) in grouped.iter_mut().enumerate() {
                    *lanes = places(output).map(|place| margins[place]);
                }
                problem.loss_kind().add(grouped, &targets[g..=g], &row_weights[g..], loss);
                for (output, lanes) in grouped.iter().enumerate() {
                    places(output)
                        .into_iter()
                        .zip(lanes)
                        .for_each(|(place, slope)| margins[place] = *slope);
                }
            }
        }
        if !gradient.is_empty() {
            block.add_scaled(shape, (margins, row_step), gradient);
        }
    });
}

/// See [`Linear::sweep`]. The `sums` are those of the last `summed` models.
pub(crate) fn sweep(
    shape: &Shape<'_>,
    models: &[f64],
    batch: Batch<'_>,
    (summed, sums): (usize, &mut [f64]),
    visit: &mut dyn FnMut(usize, &mut [f64]),
) {
    let [mut padded, mut total, mut margins, mut own] = std::array::from_fn(|_| Scratch::new());
    let (models, own) = (shape.pad(models, &mut padded), own.take(shape.outputs));
    let (margins, (row_step, output_step)) = (margins.take(shape.margins_len()), shape.steps());
    let summed = Shape { outputs: summed, ..*shape };
    let total = total.zeros(summed.padded_len());
    block::for_each(shape, batch, Order::Given, &mut |block| {
        block.margins(shape, models, margins, sums.is_empty());
        for (i, &row) in block.groups.as_flattened().iter().enumerate() {
            if i % LANES == 0 {
                block.prefetch(shape, i / LANES);
            }
            let margins = &mut margins[i * row_step..];
            if i < block.len {
                own.iter_mut().enumerate().for_each(|(k, z)| *z = margins[k * output_step]);
                visit(row, own);
            } else {
                own.fill(0.0);
            }
            let factors = &own[shape.outputs - summed.outputs..];
            factors.iter().enumerate().for_each(|(k, u)| margins[k * output_step] = *u);
        }
        if !sums.is_empty() {
            block.add_scaled(&summed, (margins, row_step), total);
        }
    });
    if !sums.is_empty() {
        let part = padded.take(sums.len());
        summed.unpad(total, 1.0, part);
        sums.iter_mut().zip(part).for_each(|(sum, part)| *sum += *part);
    }
}

/// The margins of `batch`, a row for each of its rows and a column for each output.
pub(crate) fn margins(shape: &Shape<'_>, weights: &[f64], batch: Batch<'_>) -> Array2<f64> {
    let (count, outputs) = (batch.count(shape.matrix.rows()), shape.outputs);
    let mut scratch = Scratch::new();
    let (weights, (row_step, output_step)) = (shape.pad(weights, &mut scratch), shape.steps());
    let chunk = (4 * CHUNK_WORK).div_ceil(shape.work_per_row()).next_multiple_of(LANES);
    let fill = |(index, out): (usize, &mut [f64])| {
        let batch = batch.part(index * chunk..index * chunk + out.len() / outputs);
        let (mut scratch, mut rows) = (Scratch::new(), out.chunks_exact_mut(outputs));
        let margins = scratch.take(shape.margins_len());
        block::for_each(shape, batch, Order::Given, &mut |block| {
            block.margins(shape, weights, margins, true);
            for (i, row) in (0..block.len).zip(&mut rows) {
                row.iter_mut()
                    .enumerate()
                    .for_each(|(k, z)| *z = margins[i * row_step + k * output_step]);
            }
        });
    };
    let mut all = vec![0.0; count * outputs];
    if count <= 2 * chunk {
        all.chunks_mut(chunk * outputs).enumerate().for_each(fill);
    } else {
        all.par_chunks_mut(chunk * outputs).enumerate().for_each(fill);
    }
    Array2::from_shape_vec((count, outputs), all).expect("the length is the shape's")
}

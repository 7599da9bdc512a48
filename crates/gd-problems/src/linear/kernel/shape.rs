//! How the kernel lays out weights and margins.

use super::block::GROUPS;
use super::{LANES, vector_width};
use crate::Matrix;
use crate::linear::scratch::Scratch;
use gd_core::Real;

/// From this many outputs on, a vector runs across them and not along a row.
const MANY_OUTPUTS: usize = 4;

/// The rows, and the layout that suits their number of outputs. Weights are padded with zeros to whole vectors.
///
/// With few outputs, each has a weight for every column and then a line that sums to its intercept. With many,
/// each column and then the intercept has a weight for every output.
#[derive(Clone, Copy)]
pub(crate) struct Shape<'a> {
    pub matrix: Matrix<'a>,
    pub offsets: &'a [f64],
    pub intercept: bool,
    pub outputs: usize,
    pub is_across: bool,
}

impl<'a> Shape<'a> {
    pub fn new(matrix: Matrix<'a>, offsets: &'a [f64], intercept: bool, outputs: usize) -> Self {
        Self { matrix, offsets, intercept, outputs, is_across: outputs >= MANY_OUTPUTS }
    }

    /// The matrix, row after row, if it can be read as it is.
    pub fn in_place(&self) -> Option<&'a [f64]> {
        match self.matrix {
            Matrix::F64(x) if self.offsets.is_empty() => x.to_slice(),
            _ => None,
        }
    }

    /// The cache lines in a dense row.
    #[inline]
    pub fn lines(&self) -> usize {
        self.matrix.columns().div_ceil(LANES)
    }

    /// From one output's weights to the next one's or, across outputs, from one column's.
    #[inline]
    pub fn stride(&self) -> usize {
        match self.is_across {
            true => self.outputs.next_multiple_of(vector_width()),
            false => (self.lines() + 1) * LANES,
        }
    }

    pub fn padded_len(&self) -> usize {
        self.stride() * if self.is_across { self.matrix.columns() + 1 } else { self.outputs }
    }

    /// From a margin to that of the block's next row, and to that of the next output.
    #[inline]
    pub fn steps(&self) -> (usize, usize) {
        if self.is_across { (self.stride(), 1) } else { (1, GROUPS * LANES) }
    }

    /// Room for a block's margins, and a spare line.
    pub fn margins_len(&self) -> usize {
        GROUPS * LANES * self.outputs.max(self.steps().0) + LANES
    }

    pub fn work_per_row(&self) -> usize {
        let sparse = matches!(self.matrix, Matrix::Sparse(_));
        let work =
            self.outputs * (self.matrix.values_per_row() * if sparse { 4 } else { 1 } + 2 * LANES);
        // Rated lower, a matrix that is stored by columns gets longer chunks, which are read faster.
        if self.matrix.is_by_columns() { work / 2 } else { work }
    }

    /// Where an output's first weight is, the step to its next, and where its intercept is.
    fn places(&self, output: usize) -> (usize, usize, std::ops::Range<usize>) {
        let (stride, columns) = (self.stride(), self.matrix.columns());
        match self.is_across {
            true => (output, stride, columns * stride + output..columns * stride + output + 1),
            false => (output * stride, 1, (output + 1) * stride - LANES..(output + 1) * stride),
        }
    }

    pub fn pad<'s, F: Real>(&self, weights: &[F], scratch: &'s mut Scratch) -> &'s [f64] {
        let padded = scratch.zeros(self.padded_len());
        for (output, weights) in weights.chunks((weights.len() / self.outputs).max(1)).enumerate() {
            let (intercept, weights) = weights.split_at(self.intercept.into());
            let (first, step, of_intercept) = self.places(output);
            weights.iter().enumerate().for_each(|(j, w)| padded[first + j * step] = w.wide());
            padded[of_intercept.start] = intercept.first().map_or(0.0, |b| b.wide());
        }
        padded
    }

    pub fn unpad<F: Real>(&self, padded: &[f64], factor: f64, gradient: &mut [F]) {
        let width = (gradient.len() / self.outputs).max(1);
        for (output, gradient) in gradient.chunks_mut(width).enumerate() {
            let (intercept, gradient) = gradient.split_at_mut(self.intercept.into());
            let (first, step, of_intercept) = self.places(output);
            gradient
                .iter_mut()
                .enumerate()
                .for_each(|(j, g)| *g = F::of(factor * padded[first + j * step]));
            intercept.fill(F::of(factor * padded[of_intercept].iter().sum::<f64>()));
        }
    }
}

//! The objective's second derivatives in standard weights, whole or on the diagonal.

use crate::task::Task;
use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum, Mat, MatMut, MatRef, Par};
use gd_problems::{Loss, sum_over_rows};
use ndarray::Array2;
use std::ops::Range;

/// Rows that are brought into standard form at a time.
const BLOCK: usize = 256;
/// From this width on, threads share one product in place of each summing rows of their own, which
/// would take a matrix each.
const WIDE: usize = 512;

pub(crate) fn threads_for(width: usize) -> Par {
    if width < WIDE { Par::Seq } else { Par::rayon(0) }
}

/// How sharply each row's loss curves at some weights.
pub(crate) struct Curvatures<'t, 'a> {
    pub task: Task<'t, 'a>,
    /// What the model predicts for each row; nothing for least squares, whose curvature is 1.
    chances: Array2<f64>,
    /// Each row's share of the mean.
    shares: Vec<f64>,
}

impl<'t, 'a> Curvatures<'t, 'a> {
    pub fn at(task: Task<'t, 'a>, weights: &[f64]) -> Self {
        let mut chances =
            if task.is_linear() { Array2::zeros((0, 1)) } else { task.margins(weights) };
        if task.columns.outputs == 1 {
            // The smaller of the two chances has all its digits.
            chances.mapv_inplace(|z| -z.abs());
        }
        task.data.loss_kind().predict(&mut chances);
        let mut shares: Vec<f64> = task.targets().map(|(_, _, weight)| weight).collect();
        let total = shares.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        shares.iter_mut().for_each(|share| *share /= total);
        Self { task, chances, shares }
    }

    /// The second derivative of the i-th row's share of the loss, in its margins `a` and `b`.
    fn of(&self, i: usize, a: usize, b: usize) -> f64 {
        let chance = |class| self.chances[[i, class]];
        self.shares[i]
            * match self.task.data.loss_kind() {
                Loss::Squared => 1.0,
                Loss::Logistic => chance(0) * (1.0 - chance(0)),
                Loss::Softmax(_) if a != b => -chance(a) * chance(b),
                Loss::Softmax(classes) => {
                    chance(a) * (0..classes).filter(|&class| class != a).map(chance).sum::<f64>()
                }
            }
    }

    /// The curvature along an intercept.
    pub fn typical(&self) -> f64 {
        (0..self.shares.len()).map(|i| self.mean(i)).sum()
    }

    fn mean(&self, i: usize) -> f64 {
        let outputs = self.task.columns.outputs;
        (0..outputs).map(|a| self.of(i, a, a)).sum::<f64>() / outputs as f64
    }

    /// Σh, Σh·x and Σh·x² for each column in standard form, where h is the mean over the outputs.
    pub fn moments(&self) -> (f64, Vec<[f64; 2]>) {
        let (task, columns, matrix) = (&self.task, self.task.columns, self.task.matrix());
        task.note_read();
        let mut sums = vec![0.0; 2 * matrix.columns() + 1];
        sum_over_rows(task.count(), 4 * matrix.values_per_row(), &mut sums, |places, sums| {
            let (sums, total) = sums.as_chunks_mut();
            for i in places {
                let h = self.mean(i);
                total[0] += h;
                matrix.visit_row(task.rows.row(i), |j, value| {
                    let x = (value - columns.centre[j]) * columns.scale[j];
                    let [first, second] = &mut sums[j];
                    (*first, *second) = (*first + h * x, *second + h * x * x);
                });
            }
        });
        (
            sums[2 * matrix.columns()],
            columns.active.iter().map(|&j| [sums[2 * j], sums[2 * j + 1]]).collect(),
        )
    }

    /// The lower triangle of the Hessian, by columns.
    pub fn hessian(&self) -> Vec<f64> {
        let (task, width, size) = (&self.task, self.task.columns.width(), self.task.dimension());
        task.note_read();
        let mut hessian = vec![0.0; size * size];
        let work =
            if width < WIDE || task.is_sparse() { task.hessian_work_per_row() as usize } else { 0 };
        sum_over_rows(task.count(), work, &mut hessian, |places, sum| {
            if task.is_sparse() {
                self.add_sparse(places, sum)
            } else {
                self.add_dense(places, sum)
            }
        });
        // Each pair of outputs has a symmetric block, of which only the lower half was summed.
        for (a, b) in pairs(task.columns.outputs).filter(|(a, b)| a != b) {
            for (i, j) in pairs(width) {
                hessian[(b * width + i) * size + a * width + j] =
                    hessian[(b * width + j) * size + a * width + i];
            }
        }
        self.visit_extras(|i, j, value| hessian[j * size + i] += value);
        hessian
    }

    fn add_dense(&self, places: Range<usize>, sum: &mut [f64]) {
        let (width, size) = (self.task.columns.width(), self.task.dimension());
        let mut sum = MatMut::from_column_major_slice_mut(sum, size, size);
        let mut weighted = vec![];
        self.for_each_block(places, |first, rows| {
            if self.task.columns.outputs == 1 {
                for (i, row) in (first..).zip(rows.chunks_mut(width)) {
                    let root = self.of(i, 0, 0).sqrt();
                    row.iter_mut().for_each(|x| *x *= root);
                }
                return add_lower_product(
                    sum.as_mut(),
                    as_columns(rows, width),
                    as_columns(rows, width),
                );
            }
            weighted.resize(rows.len(), 0.0);
            for (a, b) in pairs(self.task.columns.outputs) {
                for (i, (weighted, row)) in
                    weighted.chunks_mut(width).zip(rows.chunks(width)).enumerate()
                {
                    let h = self.of(first + i, a, b);
                    weighted.iter_mut().zip(row).for_each(|(weighted, x)| *weighted = h * x);
                }
                let block = sum.as_mut().submatrix_mut(a * width, b * width, width, width);
                add_lower_product(block, as_columns(&weighted, width), as_columns(rows, width));
            }
        });
    }

    fn add_sparse(&self, places: Range<usize>, sum: &mut [f64]) {
        let (columns, width, size) =
            (self.task.columns, self.task.columns.width(), self.task.dimension());
        let mut place_of = vec![None; columns.scale.len()];
        columns
            .active
            .iter()
            .zip(columns.intercept..)
            .for_each(|(&j, place)| place_of[j] = Some(place));
        let mut row = vec![(0, 1.0); columns.intercept];
        for i in places {
            row.truncate(columns.intercept);
            self.task.matrix().visit_row(self.task.rows.row(i), |j, value| {
                if let Some(place) = place_of[j] {
                    row.push((place, (value - columns.centre[j]) * columns.scale[j]));
                }
            });
            for (a, b) in pairs(columns.outputs) {
                let h = self.of(i, a, b);
                for (k, &(j, x)) in row.iter().enumerate() {
                    let column = &mut sum[(b * width + j) * size + a * width..];
                    row[k..].iter().for_each(|&(i, other)| column[i] += h * x * other);
                }
            }
        }
    }

    /// The lower triangle of TᵀHT. It is summed from the rows times T, and so resolves directions
    /// whose curvature is lost in the rounding of H itself.
    pub fn hessian_in(&self, basis: MatRef<'_, f64>) -> Vec<f64> {
        let (width, outputs, size) =
            (self.task.columns.width(), self.task.columns.outputs, basis.ncols());
        self.task.note_read();
        let mut hessian = vec![0.0; size * size];
        let work = if size < WIDE { outputs * (width + size) * size / 16 } else { 0 };
        sum_over_rows(self.task.count(), work, &mut hessian, |places, sum| {
            let mut sum = MatMut::from_column_major_slice_mut(sum, size, size);
            self.for_each_block(places, |first, rows| {
                let rows = as_columns(rows, width);
                let mut margins = vec![Mat::zeros(size, rows.ncols()); outputs];
                for (a, margins) in margins.iter_mut().enumerate() {
                    matmul(
                        margins,
                        Accum::Replace,
                        basis.subrows(a * width, width).transpose(),
                        rows,
                        1.0,
                        threads_for(size),
                    );
                }
                // Softmax's curvature is the variance of the margins under the classes' chances.
                let chance = |i, a| if outputs == 1 { 0.0 } else { self.chances[[first + i, a]] };
                let mean = Mat::from_fn(size, rows.ncols(), |k, i| {
                    (0..outputs).map(|a| chance(i, a) * margins[a][(k, i)]).sum::<f64>()
                });
                for (a, margins) in margins.iter().enumerate() {
                    let h = |i| {
                        if outputs == 1 {
                            self.of(first + i, 0, 0)
                        } else {
                            self.shares[first + i] * chance(i, a)
                        }
                    };
                    let roots: Vec<f64> = (0..rows.ncols()).map(|i| h(i).sqrt()).collect();
                    let factor = Mat::from_fn(size, rows.ncols(), |k, i| {
                        roots[i] * (margins[(k, i)] - mean[(k, i)])
                    });
                    add_lower_product(sum.as_mut(), factor.as_ref(), factor.as_ref());
                }
            });
        });
        let mut extra = Mat::<f64>::zeros(size, basis.nrows());
        self.visit_extras(|i, j, value| {
            for k in 0..size {
                extra[(k, i)] += value * basis[(j, k)];
                extra[(k, j)] += if i == j { 0.0 } else { value * basis[(i, k)] };
            }
        });
        add_lower_product(
            MatMut::from_column_major_slice_mut(&mut hessian, size, size),
            extra.as_ref(),
            basis.transpose(),
        );
        hessian
    }

    /// Calls `add` with the lower entries of the curvature that does not come from the rows: L2's, and
    /// some for shifting all classes of a softmax alike. The loss ignores that shift and the gradient
    /// has no part along it, so the curvature only keeps the matrix regular.
    fn visit_extras(&self, mut add: impl FnMut(usize, usize, f64)) {
        let (columns, width) = (self.task.columns, self.task.columns.width());
        (0..self.task.dimension()).for_each(|i| add(i, i, self.task.ridge(i)));
        if columns.outputs > 1 {
            let typical = self.typical();
            for j in 0..if self.task.l1 > 0.0 { columns.intercept } else { width } {
                pairs(columns.outputs).for_each(|(a, b)| {
                    add(a * width + j, b * width + j, typical / columns.outputs as f64)
                });
            }
        }
    }

    /// Calls `each` with the place of a block's first row and the block's rows in standard form.
    fn for_each_block(&self, places: Range<usize>, mut each: impl FnMut(usize, &mut [f64])) {
        let (task, width) = (&self.task, self.task.columns.width());
        let (mut rows, mut buffer) =
            (vec![0.0; BLOCK.min(places.len()) * width], vec![0.0; task.matrix().columns()]);
        for first in places.clone().step_by(BLOCK) {
            let rows = &mut rows[..BLOCK.min(places.end - first) * width];
            for (i, row) in (first..).zip(rows.chunks_mut(width)) {
                task.matrix().prefetch_row(task.rows.row((i + 8).min(places.end - 1)));
                task.columns.standard_row(task.matrix(), task.rows.row(i), &mut buffer, row);
            }
            each(first, rows);
        }
    }
}

/// Every (a, b) with b ≤ a < `count`.
fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(|a| (0..=a).map(move |b| (a, b)))
}

pub(crate) fn as_columns(values: &[f64], height: usize) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, height, values.len() / height.max(1))
}

/// Adds the lower triangle of left·rightᵀ to `sum`.
fn add_lower_product(sum: MatMut<'_, f64>, left: MatRef<'_, f64>, right: MatRef<'_, f64>) {
    use triangular::BlockStructure::{Rectangular, TriangularLower};
    let threads = threads_for(sum.nrows());
    triangular::matmul(
        sum,
        TriangularLower,
        Accum::Add,
        left,
        Rectangular,
        right.transpose(),
        Rectangular,
        1.0,
        threads,
    );
}

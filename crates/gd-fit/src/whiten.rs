//! From a Hessian to a basis that undoes it, and to the directions that the data does not determine.

use crate::basis::{Basis, add_scaled, as_column, dot, multiply};
use crate::hessian::{Curvatures, as_columns, threads_for};
use crate::task::Task;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::ldlt::factor::{
    LdltRegularization, cholesky_in_place, cholesky_in_place_scratch,
};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Accum, Mat, MatMut, MatRef, Par};
use gd_problems::Matrix;

/// Of a curvature of 1, less than this left over after the earlier columns is not resolved.
const RESOLVED: f64 = 1e-7;
/// How far a flat direction seems to move the margins through the rounding of the factor: as it is first
/// found, and after it has been refined against the rows.
const FIRST_ERROR: f64 = 1e-9;
const REFINED_ERROR: f64 = 3e-12;

/// The Cholesky factor of a symmetric matrix that was first scaled to a diagonal of ones.
pub(crate) struct Cholesky {
    scale: Vec<f64>,
    factor: Vec<f64>,
    /// Columns that the earlier ones nearly or wholly explain. They are given a curvature of their own.
    unresolved: Vec<usize>,
}

impl Cholesky {
    /// Takes the lower triangle, by columns.
    pub fn new(matrix: Vec<f64>) -> Self {
        Self::resolving(matrix, RESOLVED)
    }

    /// The same, with pivots down to `least` counted as resolved.
    pub fn resolving(mut factor: Vec<f64>, least: f64) -> Self {
        let (size, scale) = (factor.len().isqrt(), equilibrate(&mut factor));
        let mut matrix = MatMut::from_column_major_slice_mut(&mut factor, size, size);
        let mut memory =
            MemBuffer::new(cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default()));
        // faer patches pivots soundly only in the form LDLᵀ. A real pivot is at most 1.
        let signs = vec![1; size];
        let patch = LdltRegularization {
            dynamic_regularization_signs: Some(&signs),
            dynamic_regularization_delta: 4.0,
            dynamic_regularization_epsilon: least,
        };
        // It fails only on NaN, which the first gradient reports.
        let _ = cholesky_in_place(
            matrix.as_mut(),
            patch,
            threads_for(size),
            MemStack::new(&mut memory),
            Default::default(),
        );
        let unresolved = (0..size).filter(|&i| matrix[(i, i)] > 2.0).collect();
        for (j, column) in factor.chunks_mut(size.max(1)).enumerate() {
            let root = std::mem::replace(&mut column[j], 1.0).sqrt();
            column[j..].iter_mut().for_each(|entry| *entry *= root);
        }
        Self { scale, factor, unresolved }
    }

    pub fn is_resolved(&self) -> bool {
        self.unresolved.is_empty()
    }

    /// The basis that leaves out what is not resolved.
    pub fn into_basis(self) -> Basis {
        Basis::Triangular { scale: self.scale, factor: self.factor, dropped: self.unresolved }
    }

    /// Divides `values` by the matrix.
    pub fn solve(&self, values: &mut [f64]) {
        let factor = as_columns(&self.factor, values.len());
        multiply(values, &self.scale);
        solve_lower_triangular_in_place(factor, as_column(values), Par::Seq);
        solve_upper_triangular_in_place(factor.transpose(), as_column(values), Par::Seq);
        multiply(values, &self.scale);
    }

    /// These columns of D·L⁻ᵀ.
    fn directions(&self, which: &[usize]) -> Mat<f64> {
        let size = self.scale.len();
        let mut directions = Mat::from_fn(size, which.len(), |i, k| f64::from(i == which[k]));
        solve_upper_triangular_in_place(
            as_columns(&self.factor, size).transpose(),
            directions.as_mut(),
            Par::Seq,
        );
        Mat::from_fn(size, which.len(), |i, k| self.scale[i] * directions[(i, k)])
    }
}

/// Scales a symmetric matrix to a diagonal of ones, and returns the scale.
pub(crate) fn equilibrate(matrix: &mut [f64]) -> Vec<f64> {
    let size = matrix.len().isqrt();
    let scale: Vec<f64> = matrix
        .iter()
        .step_by(size + 1)
        .map(|&entry| if entry > 1e-200 { entry.sqrt().recip() } else { 1.0 })
        .collect();
    for (column, own) in matrix.chunks_mut(size.max(1)).zip(&scale) {
        column.iter_mut().zip(&scale).for_each(|(entry, other)| *entry *= own * other);
    }
    scale
}

/// Directions in the standard weights along which the objective is flat.
#[derive(Default)]
pub(crate) struct Flat(Vec<Vec<f64>>);

impl Flat {
    fn of(directions: MatRef<'_, f64>) -> Self {
        let unit = |column: faer::ColRef<'_, f64>| {
            column.iter().map(|entry| entry / column.norm_l2()).collect()
        };
        Self(directions.col_iter().map(unit).collect())
    }

    /// Whether they move no margin, and so are flat because columns depend on each other, and not
    /// because the model is so sure of some rows that their curvature has vanished.
    pub fn moves_no_margin(&self, task: &Task<'_, '_>) -> bool {
        let mut blend = vec![0.0; task.dimension()];
        for (k, direction) in self.0.iter().enumerate() {
            add_scaled(&mut blend, 1.5 + (k as f64).sin(), direction);
        }
        let moved = |margins: ndarray::Array2<f64>| {
            let counted = margins
                .rows()
                .into_iter()
                .zip(task.targets())
                .filter(|(_, (.., weight))| *weight > 0.0);
            (counted.map(|(row, _)| row.dot(&row)).sum::<f64>() / task.count() as f64).sqrt()
        };
        self.0.is_empty() || moved(task.margins(&blend)) <= rounding(task, &blend, FIRST_ERROR)
    }

    /// The columns that take part in them.
    pub fn columns(&self, task: &Task<'_, '_>) -> Vec<usize> {
        task.columns.involved(|i| self.0.iter().any(|direction| direction[i].abs() > 1e-6))
    }

    /// Slides `weights` to the smallest of the fits that are equally good, so that twin columns share
    /// their weight and a wide table still predicts.
    pub fn shrink(&self, task: &Task<'_, '_>, weights: &mut [f64]) {
        let counted = Mat::from_fn(weights.len(), self.0.len(), |i, k| {
            if task.columns.column_of(i).is_some() { self.0[k][i] } else { 0.0 }
        });
        let mut gram = vec![0.0; self.0.len().pow(2)];
        let product = MatMut::from_column_major_slice_mut(&mut gram, self.0.len(), self.0.len());
        matmul(product, Accum::Replace, counted.transpose(), &counted, 1.0, Par::Seq);
        let mut parts: Vec<f64> =
            (0..self.0.len()).map(|k| dot(counted.col_as_slice(k), weights)).collect();
        Cholesky::new(gram).solve(&mut parts);
        self.0
            .iter()
            .zip(parts)
            .for_each(|(direction, part)| add_scaled(weights, -part, direction));
    }
}

/// How far `direction` can seem to move the margins through the rounding of the data and of the factor.
fn rounding(task: &Task<'_, '_>, direction: &[f64], error: f64) -> f64 {
    let precision =
        if matches!(task.matrix(), Matrix::F32(_)) { f32::EPSILON.into() } else { f64::EPSILON };
    let offsets = Vec::from_iter(task.columns.offsets());
    let parts = direction
        .iter()
        .zip(offsets.iter().cycle())
        .map(|(entry, offset)| entry * (error + precision * (1.0 + offset)));
    parts.map(|part| part * part).sum::<f64>().sqrt()
}

/// Settles, against the rows themselves, what `first` left unresolved.
pub(crate) fn resolve(curvatures: &Curvatures<'_, '_>, first: Cholesky) -> (Basis, Flat) {
    let task = &curvatures.task;
    let suspects = Flat::of(first.directions(&first.unresolved).as_ref());
    if first.is_resolved() || (task.l2 == 0.0 && suspects.moves_no_margin(task)) {
        return (first.into_basis(), suspects);
    }
    // Nearly dependent columns. Factoring the Hessian again, in the basis so far, finds seven more
    // digits each time (as CholeskyQR2 does).
    let all = |size: usize| Vec::from_iter(0..size);
    let (mut basis, mut flat) = (first.directions(&all(task.dimension())), Flat::default());
    let typical = curvatures.typical().sqrt();
    for _ in 0..4 {
        let (hessian, size) = (curvatures.hessian_in(basis.as_ref()), basis.ncols());
        let is_curved = |&k: &usize| {
            hessian[k * size + k].sqrt()
                > rounding(task, basis.col_as_slice(k), REFINED_ERROR) * typical
        };
        let (kept, lost): (Vec<usize>, Vec<usize>) = (0..size).partition(is_curved);
        let pick =
            |which: &[usize]| Mat::from_fn(basis.nrows(), which.len(), |i, k| basis[(i, which[k])]);
        flat.0.extend(Flat::of(pick(&lost).as_ref()).0);
        let again = Cholesky::new(submatrix(&hessian, &kept));
        let mut product = Mat::zeros(basis.nrows(), kept.len());
        matmul(
            &mut product,
            Accum::Replace,
            pick(&kept),
            again.directions(&all(kept.len())),
            1.0,
            Par::Seq,
        );
        basis = product;
        if again.is_resolved() {
            break;
        }
    }
    (Basis::Dense(basis), flat)
}

/// The rows and columns `which` of a square matrix.
pub(crate) fn submatrix(matrix: &[f64], which: &[usize]) -> Vec<f64> {
    let size = matrix.len().isqrt();
    which.iter().flat_map(|j| which.iter().map(move |i| matrix[j * size + i])).collect()
}

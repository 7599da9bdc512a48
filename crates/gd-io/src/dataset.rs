//! What reading gives.

use ndarray::{Array1, Array2, ArrayView2};
use sprs::{CsMatI, CsMatViewI};

use crate::npy::Mapped;
use crate::schema::Schema;

/// Rows with their targets, for a fit or a test.
#[derive(Debug)]
pub struct Dataset {
    /// The features, and what was left out on the way.
    pub rows: Rows,
    /// A value for each row of the features: a number, or an index into [`Schema::labels`].
    pub target: Array1<f64>,
    /// A weight for each row of the features, finite and not negative, if they were asked for.
    pub weights: Option<Array1<f64>>,
    /// The names and encodings, to be saved with the model.
    pub schema: Schema,
}

/// The rows of a file as a matrix.
#[derive(Debug)]
pub struct Rows {
    /// At least one row, and only finite numbers.
    pub features: Features,
    /// The file's data rows, counted from 0 and rising, that are not among the features.
    pub left_out: Vec<usize>,
    /// Sentences for the user about what was left out, merged or converted.
    pub notes: Vec<String>,
}

impl Rows {
    /// For each data row of the file, its row among the features, or `None` if it was left out.
    /// Predictions written in this order line up with the file.
    pub fn aligned(&self) -> impl Iterator<Item = Option<usize>> {
        let mut left_out = self.left_out.iter().peekable();
        let mut kept = 0..;
        (0..self.features.dim().0 + self.left_out.len())
            .map(move |row| if left_out.next_if_eq(&&row).is_some() { None } else { kept.next() })
    }
}

/// A matrix of features, with one row for each example.
#[derive(Debug)]
pub enum Features {
    /// Row-major, in memory.
    Dense(Array2<f64>),
    /// A `.npy` file of `f32` or `f64`, in C or Fortran order.
    Mapped(Mapped),
    /// Compressed sparse rows.
    Sparse(CsMatI<f64, u32, usize>),
}

/// [`Features`] by their element type and structure, wherever they are stored.
#[derive(Debug, Clone, Copy)]
pub enum View<'a> {
    /// Contiguous, in row-major or column-major order.
    F64(ArrayView2<'a, f64>),
    /// Contiguous, in row-major or column-major order.
    F32(ArrayView2<'a, f32>),
    /// Compressed sparse rows.
    Sparse(CsMatViewI<'a, f64, u32, usize>),
}

impl Features {
    /// Borrows the matrix without copying it.
    pub fn view(&self) -> View<'_> {
        match self {
            Self::Dense(matrix) => View::F64(matrix.view()),
            Self::Mapped(mapped) => mapped.view(),
            Self::Sparse(matrix) => View::Sparse(matrix.view()),
        }
    }

    /// The numbers of rows and columns.
    pub fn dim(&self) -> (usize, usize) {
        match self.view() {
            View::F64(matrix) => matrix.dim(),
            View::F32(matrix) => matrix.dim(),
            View::Sparse(matrix) => matrix.shape(),
        }
    }

    /// A dense `f64` copy, meant for small data.
    pub fn to_dense(&self) -> Array2<f64> {
        match self.view() {
            View::F64(matrix) => matrix.to_owned(),
            View::F32(matrix) => matrix.mapv(f64::from),
            View::Sparse(matrix) => {
                let mut dense = Array2::zeros(matrix.shape());
                for (&value, (row, column)) in matrix.iter() {
                    dense[[row as usize, column as usize]] = value;
                }
                dense
            }
        }
    }
}

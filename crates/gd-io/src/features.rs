//! A matrix of features, wherever it is stored.

use std::fs::File;
use std::io;
use std::ops::{Deref, Range};

use bytes::Bytes;
use ndarray::{Array2, ArrayView2, ShapeBuilder, s};
use rayon::prelude::*;
use sprs::{CompressedStorage::CSR, CsMatBase, CsMatI, CsMatViewI};

use crate::store::{items, map};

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
        self.view().to_dense()
    }
}

impl View<'_> {
    /// A dense `f64` copy in row-major order, meant for small data.
    pub fn to_dense(&self) -> Array2<f64> {
        match self {
            Self::F64(matrix) => matrix.as_standard_layout().into_owned(),
            Self::F32(matrix) => matrix.as_standard_layout().mapv(f64::from),
            // Not `sprs`'s own conversion: in a user's project it may use another version of `ndarray`.
            Self::Sparse(matrix) => {
                let mut dense = Array2::zeros(matrix.shape());
                matrix.iter().for_each(|(&value, (i, j))| dense[[i as usize, j as usize]] = value);
                dense
            }
        }
    }
}

/// A `.npy` file mapped into memory. The file must not change while this lives.
#[derive(Clone)]
pub struct Mapped {
    bytes: Bytes,
    pub(crate) shape: (usize, usize),
    pub(crate) is_f32: bool,
    pub(crate) is_fortran: bool,
    /// Those that are seen.
    rows: Range<usize>,
}

impl std::fmt::Debug for Mapped {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Mapped").field(&self.view()).finish()
    }
}

impl Mapped {
    /// The floats from the byte `start`, which are aligned and in this machine's byte order.
    pub(crate) fn new(
        file: &File,
        start: u64,
        shape: (usize, usize),
        is_f32: bool,
        is_fortran: bool,
    ) -> io::Result<Self> {
        let size = if is_f32 { size_of::<f32>() } else { size_of::<f64>() };
        let bytes = Bytes::from_owner(map(file, start, shape.0 * shape.1 * size)?);
        Ok(Self { bytes, shape, is_f32, is_fortran, rows: 0..shape.0 })
    }

    pub(crate) fn rows(&self, rows: Range<usize>) -> Self {
        Self { rows, ..self.clone() }
    }

    /// A share in the mapping, for cells that lie within it.
    pub(crate) fn bytes_of(&self, cells: &[f64]) -> Bytes {
        self.bytes.slice_ref(bytemuck::cast_slice(cells))
    }

    pub(crate) fn view(&self) -> View<'_> {
        if self.is_f32 { View::F32(self.matrix()) } else { View::F64(self.matrix()) }
    }

    fn matrix<T: bytemuck::Pod>(&self) -> ArrayView2<'_, T> {
        let all = ArrayView2::from_shape(self.shape.set_f(self.is_fortran), items(&self.bytes));
        all.expect("as much was mapped").slice_move(s![self.rows.clone(), ..])
    }

    pub(crate) fn is_finite(&self) -> bool {
        fn all<T: Copy + Sync>(cells: &[T], finite: impl Fn(T) -> bool + Sync) -> bool {
            // No early exit within a chunk, so that the loop vectorises.
            let chunk = |cells: &[T]| cells.iter().fold(true, |all, &cell| all & finite(cell));
            match cells.len() {
                ..1_000_000 => chunk(cells),
                _ => cells.par_chunks(1 << 16).all(chunk),
            }
        }
        match self.is_f32 {
            true => all(items(&self.bytes), f32::is_finite),
            false => all(items(&self.bytes), f64::is_finite),
        }
    }
}

/// Compressed sparse rows while they are built.
#[derive(Default)]
pub(crate) struct Csr {
    /// Where each row ends.
    pub ends: Vec<usize>,
    /// Rising within a row.
    pub indices: Vec<u32>,
    pub values: Vec<f64>,
}

impl Csr {
    #[inline]
    pub fn end_row(&mut self) {
        self.ends.push(self.indices.len());
    }
}

/// The matrix of arrays that were built as a [`Csr`] of this width, with a 0 before the ends.
pub(crate) fn sparse<P, I, V>(
    width: usize,
    starts: P,
    indices: I,
    values: V,
) -> CsMatBase<f64, u32, P, I, V, usize>
where
    P: Deref<Target = [usize]>,
    I: Deref<Target = [u32]>,
    V: Deref<Target = [f64]>,
{
    // SAFETY: the encoder writes each row's indices rising and below the width, and ends each row.
    // Checking that again would cost a block a second pass each time that it is mapped.
    #[expect(unsafe_code)]
    unsafe {
        CsMatBase::new_unchecked(CSR, (starts.len() - 1, width), starts, indices, values)
    }
}

//! A matrix of features, wherever it is stored.

use std::fs::File;

use memmap2::Mmap;
use ndarray::{Array2, ArrayView2, ArrayViewD, Axis};
use ndarray_npy::{ViewElement, ViewNpyExt};
use rayon::prelude::*;
use sprs::{CsMatI, CsMatViewI};

use crate::error::Result;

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
            Self::Mapped(mapped) => mapped.view().expect("it was checked when it was mapped"),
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
            // Not `sprs`'s own conversion: in a user's project it may use another version of `ndarray`.
            View::Sparse(matrix) => {
                let mut dense = Array2::zeros(matrix.shape());
                matrix.iter().for_each(|(&value, (i, j))| dense[[i as usize, j as usize]] = value);
                dense
            }
        }
    }

    /// Whether a matrix from a `.npy` file can be used as it is.
    pub(crate) fn is_finite(&self) -> bool {
        fn all<T: Copy + Sync>(matrix: ArrayView2<T>, finite: impl Fn(T) -> bool + Sync) -> bool {
            // No early exit within a chunk, so that the loop vectorises.
            let chunk = |cells: &[T]| cells.iter().fold(true, |all, &cell| all & finite(cell));
            matrix.as_slice_memory_order().is_some_and(|cells| match cells.len() {
                ..1_000_000 => chunk(cells),
                _ => cells.par_chunks(1 << 16).all(chunk),
            })
        }
        match self.view() {
            View::F64(matrix) => all(matrix, f64::is_finite),
            View::F32(matrix) => all(matrix, f32::is_finite),
            View::Sparse(_) => true,
        }
    }
}

/// A `.npy` file mapped into memory. The file must not change while this lives.
#[derive(Debug)]
pub struct Mapped(Mmap);

impl Mapped {
    /// `None` unless the file is whole and holds aligned floats in this machine's byte order.
    pub(crate) fn new(file: &File) -> Option<Self> {
        // SAFETY: the mapping is read-only, and every bit pattern is a float. As with any mapped
        // file, it rests on no other process changing the file meanwhile, which the docs ask for.
        #[expect(unsafe_code)]
        let map = unsafe { Mmap::map(file) }.ok()?;
        Some(Self(map)).filter(|mapped| mapped.view().is_some())
    }

    fn view(&self) -> Option<View<'_>> {
        self.matrix().map(View::F64).or_else(|| self.matrix().map(View::F32))
    }

    /// A vector is one column.
    fn matrix<T: ViewElement>(&self) -> Option<ArrayView2<'_, T>> {
        let array = ArrayViewD::view_npy(&self.0).ok()?;
        if array.ndim() == 1 { array.insert_axis(Axis(1)) } else { array }
            .into_dimensionality()
            .ok()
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
    pub fn with_capacity(entries: usize) -> Result<Self> {
        Ok(Self { ends: Vec::new(), indices: reserved(entries)?, values: reserved(entries)? })
    }

    pub fn append(&mut self, mut more: Self) -> Result<()> {
        more.ends.iter_mut().for_each(|end| *end += self.indices.len());
        append(&mut self.ends, &more.ends)?;
        append(&mut self.indices, &more.indices)?;
        append(&mut self.values, &more.values)
    }

    pub fn into_features(mut self, width: usize) -> Features {
        let shape = (self.ends.len(), width);
        self.ends.insert(0, 0);
        Features::Sparse(CsMatI::new(shape, self.ends, self.indices, self.values))
    }
}

/// `Vec::with_capacity`, but running out of memory is an error.
pub(crate) fn reserved<T>(capacity: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(capacity)?;
    Ok(items)
}

/// `extend_from_slice`, but running out of memory is an error.
pub(crate) fn append<T: Copy>(to: &mut Vec<T>, more: &[T]) -> Result<()> {
    if to.capacity() - to.len() < more.len() {
        // Doubling would reserve up to twice the matrix, which counts under a memory cap.
        to.try_reserve_exact(more.len().max(to.len() / 4))?;
    }
    to.extend_from_slice(more);
    Ok(())
}

//! NumPy's `.npy` arrays: mapped where they hold native floats, converted otherwise.

use std::fs::File;
use std::io::Read;
use std::ops::Range;

use memmap2::Mmap;
use ndarray::{Array2, ArrayView2, ArrayViewD, Axis, ShapeBuilder};
use ndarray_npy::npy::header::Header;
use ndarray_npy::{ReadableElement, ViewElement, ViewNpyExt};
use rayon::prelude::*;

use crate::dataset::{Features, View};
use crate::error::{Error, Result, quoted};
use crate::grid::Grid;
use crate::limits::COLUMNS;
use crate::source::{Stream, append};
use crate::table::Table;

/// A `.npy` file mapped into memory. The file must not change while this lives.
#[derive(Debug)]
pub struct Mapped {
    map: Mmap,
    single: bool,
}

impl Mapped {
    /// `None` unless the file is whole and holds aligned floats in this machine's byte order.
    fn new(file: &File) -> Option<Self> {
        // SAFETY: the mapping is read-only, and every bit pattern is a float. As with any mapped
        // file, it rests on no other process changing the file meanwhile, which the docs ask for.
        #[expect(unsafe_code)]
        let map = unsafe { Mmap::map(file) }.ok()?;
        let single = matrix::<f32>(&map).is_some();
        (single || matrix::<f64>(&map).is_some()).then_some(Self { map, single })
    }

    pub(crate) fn view(&self) -> View<'_> {
        let view = match self.single {
            true => matrix(&self.map).map(View::F32),
            false => matrix(&self.map).map(View::F64),
        };
        view.expect("the header was checked when the file was mapped")
    }
}

/// A vector is one column.
fn matrix<T: ViewElement>(bytes: &[u8]) -> Option<ArrayView2<'_, T>> {
    let mut array = ArrayViewD::view_npy(bytes).ok()?;
    if array.ndim() == 1 {
        array.insert_axis_inplace(Axis(1));
    }
    array.into_dimensionality().ok()
}

pub(crate) fn read(mut stream: Stream, start: &[u8], file: Option<File>) -> Result<Features> {
    // The header's parser allocates what the file claims, and is slow on nested brackets.
    let length = if start.get(6) == Some(&1) { start.get(8..10) } else { start.get(8..12) };
    let length = length.unwrap_or_default().iter().rfold(0, |n, &byte| n << 8 | usize::from(byte));
    let text = start.get(10..10 + length).ok_or_else(|| damaged("its header is cut short"))?;
    if text.iter().filter(|byte| b"([{".contains(byte)).count() > 2 {
        return Err(Error::format("the .npy file holds records; save a plain matrix of numbers"));
    }
    let header = Header::from_reader(&mut stream).map_err(|_| damaged("its header is invalid"))?;
    let shape = match header.shape[..] {
        [0] | [0, _] | [_, 0] => return Err(Error::unusable("the array is empty")),
        [_, columns] if columns > COLUMNS => return Err(Error::limit(COLUMNS, "columns")),
        [rows] => (rows, 1),
        [rows, columns] => (rows, columns),
        _ => {
            let shape = &header.shape;
            return Err(Error::format(format!("the array of shape {shape:?} is not a matrix")));
        }
    };
    if let Some(mapped) = file.as_ref().and_then(Mapped::new) {
        return Ok(Features::Mapped(mapped));
    }
    let count = shape.0.saturating_mul(shape.1);
    let descriptor = header.type_descriptor.as_string().map_or("", String::as_str);
    macro_rules! converted {
        ($($code:literal: $type:ty),*) => {
            match descriptor.trim_start_matches(['<', '>', '|']) {
                $($code => convert(stream, &header, count, |x: $type| x as f64)?,)*
                "b1" => convert(stream, &header, count, |x: bool| f64::from(x))?,
                _ => return Err(Error::format(format!(
                    "the .npy type {} is not supported; convert it with astype(float)",
                    quoted(descriptor)
                ))),
            }
        };
    }
    let values = converted!("f8": f64, "f4": f32, "i8": i64, "i4": i32, "i2": i16, "i1": i8,
        "u8": u64, "u4": u32, "u2": u16, "u1": u8);
    let matrix = Array2::from_shape_vec(shape.set_f(header.layout.is_fortran()), values);
    let matrix = matrix.expect("one value was read for each cell");
    Ok(Features::Dense(match matrix.is_standard_layout() {
        true => matrix,
        false => Array2::from_shape_vec(shape, row_major(matrix.view())?).expect("the same shape"),
    }))
}

/// Reads in pieces, so that memory follows what the file holds and not what it claims.
fn convert<T: ReadableElement>(
    mut stream: Stream,
    header: &Header,
    count: usize,
    to_f64: impl Fn(T) -> f64,
) -> Result<Vec<f64>> {
    let mut values = Vec::new();
    while values.len() < count {
        let length = (count - values.len()).min(1 << 15);
        let bytes = stream.by_ref().take((length * size_of::<T>()) as u64);
        let piece = T::read_to_end_exact_vec(bytes, &header.type_descriptor, length)
            .map_err(|error| damaged(&error.to_string()))?;
        append(&mut values, &piece.into_iter().map(&to_f64).collect::<Vec<_>>())?;
    }
    match stream.read(&mut [0])? {
        0 => Ok(values),
        _ => Err(damaged("it goes on after the array")),
    }
}

fn damaged(how: &str) -> Error {
    Error::format(format!("the .npy file is damaged: {how}"))
}

fn row_major<T: Copy + Into<f64>>(matrix: ArrayView2<T>) -> Result<Vec<f64>> {
    let mut cells = Vec::new();
    cells.try_reserve_exact(matrix.len())?;
    matrix.iter().for_each(|&cell| cells.push(cell.into()));
    Ok(cells)
}

impl Features {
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

    /// A matrix from a `.npy` file as a table, from which rows and columns can be taken.
    pub(crate) fn into_table(self) -> Result<Table> {
        let width = self.dim().1;
        let cells = match self {
            Self::Dense(matrix) => matrix.into_raw_vec_and_offset().0,
            other => other.copied(0..width)?,
        };
        Ok(Table::unnamed(Grid::of_numbers(width, cells)))
    }

    /// One column of such a matrix as a table.
    pub(crate) fn column(&self, column: usize) -> Result<Table> {
        let mut table = Table::unnamed(Grid::of_numbers(1, self.copied(column..column + 1)?));
        table.names[0] = (column + 1).to_string();
        Ok(table)
    }

    fn copied(&self, columns: Range<usize>) -> Result<Vec<f64>> {
        match self.view() {
            View::F64(matrix) => row_major(matrix.slice_axis(Axis(1), columns.into())),
            View::F32(matrix) => row_major(matrix.slice_axis(Axis(1), columns.into())),
            View::Sparse(_) => unreachable!("a .npy matrix is dense"),
        }
    }
}

//! NumPy's `.npy` arrays: mapped where they hold native floats, converted otherwise.

use std::fs::File;
use std::io::Read;

use half::f16;
use ndarray::Array2;
use ndarray_npy::npy::header::Header;

use super::source::Stream;
use super::{Input, Table, grid::Grid};
use crate::error::{Cause, Error, Result};
use crate::features::{Features, Mapped, View, append, reserved};
use crate::limits::{COLUMNS, LINE_BYTES};

/// Small enough to stay in cache.
const PIECE_BYTES: usize = 1 << 16;

pub(super) fn read(mut stream: Stream, start: &[u8], file: Option<File>) -> Result<Input> {
    // The header's parser allocates what the file claims, and is slow on nested brackets.
    let length = if start.get(6) == Some(&1) { start.get(8..10) } else { start.get(8..12) };
    let length = length.unwrap_or_default().iter().rfold(0, |n, &byte| n << 8 | usize::from(byte));
    let text = start.get(10..10 + length).ok_or(Cause::Damaged("its header is cut short"))?;
    if text.iter().filter(|byte| b"([{".contains(byte)).count() > 2 {
        return Err(Cause::Format { found: "an array of records", wanted: "a plain matrix" }.into());
    }
    let header =
        Header::from_reader(&mut stream).map_err(|_| Cause::Damaged("its header is invalid"))?;
    let shape = match header.shape[..] {
        [_, columns] if columns > COLUMNS => return Err(Error::limit(COLUMNS, "columns")),
        [rows @ (1..)] => (rows, 1),
        [rows @ (1..), columns @ (1..)] => (rows, columns),
        _ => return Err(Cause::Shape(header.shape).into()),
    };
    let mut array = match file.as_ref().and_then(Mapped::new) {
        Some(mapped) => Features::Mapped(mapped),
        None => match convert(stream, &header, shape)? {
            mut grid if !grid.texts.is_empty() => {
                grid.texts.resize_with(grid.width, Default::default);
                return Ok(Input::Table(Table::unnamed(grid).into()));
            }
            grid => Features::Dense(
                Array2::from_shape_vec(shape, grid.cells).expect("one value a cell"),
            ),
        },
    };
    if array.is_finite() {
        return Ok(Input::Array(array));
    }
    let mut table = table(&mut array)?;
    table.grid.spell(0..shape.1, |cell| !cell.is_finite());
    Ok(Input::Table(table.into()))
}

/// Reads in pieces, so that memory follows what the file holds and not what it claims.
fn convert(mut stream: Stream, header: &Header, (rows, width): (usize, usize)) -> Result<Grid> {
    let descriptor = header.type_descriptor.as_string().map_or("", String::as_str);
    let code = descriptor.trim_start_matches(['<', '>', '|']);
    let (kind, length) = code.split_at_checked(1).unwrap_or_default();
    // The bytes of a number or a letter, and of a whole element.
    let (unit, size) = match (kind, length.parse().unwrap_or(0)) {
        ("f" | "i" | "u", size @ (2 | 4 | 8)) | ("i" | "u" | "b", size @ 1) => (size, size),
        ("S", letters @ 1..LINE_BYTES) => (1, letters),
        ("U", letters @ 1..LINE_BYTES) => (4, 4 * letters),
        _ => return Err(Cause::ElementType(descriptor.into()).into()),
    };
    let (mut grid, is_fortran) = (Grid::block(width), header.layout.is_fortran());
    let (count, mut bytes) = (rows.saturating_mul(width), Vec::new());
    while let first = grid.cells.len()
        && first < count
    {
        bytes.resize((count - first).min(PIECE_BYTES.div_ceil(size)) * size, 0);
        stream.read_exact(&mut bytes).map_err(|_| Cause::Damaged("it is cut short"))?;
        if descriptor.starts_with('>') {
            bytes.chunks_mut(unit).for_each(<[u8]>::reverse);
        }
        let mut text = |at: usize, text: &[u8]| match is_fortran {
            true => grid.intern((first + at) % rows, (first + at) / rows, text),
            false => grid.intern((first + at) / width, (first + at) % width, text),
        };
        // A vector may hold labels, which rounding could merge.
        let mut whole = |at, x: i128| match i64::try_from(x) {
            Ok(x) if width > 1 || x.unsigned_abs() >> f64::MANTISSA_DIGITS == 0 => x as f64,
            _ => text(at, x.to_string().as_bytes()),
        };
        let cells = match code {
            "f2" => each(&bytes, |_, x| f16::from_le_bytes(x).into()),
            "f4" => each(&bytes, |_, x| f32::from_le_bytes(x).into()),
            "f8" => each(&bytes, |_, x| f64::from_le_bytes(x)),
            "u1" | "b1" => each(&bytes, |_, [x]| x.into()),
            "u2" => each(&bytes, |_, x| u16::from_le_bytes(x).into()),
            "u4" => each(&bytes, |_, x| u32::from_le_bytes(x).into()),
            "u8" => each(&bytes, |at, x| whole(at, u64::from_le_bytes(x).into())),
            "i1" => each(&bytes, |_, x| i8::from_le_bytes(x).into()),
            "i2" => each(&bytes, |_, x| i16::from_le_bytes(x).into()),
            "i4" => each(&bytes, |_, x| i32::from_le_bytes(x).into()),
            "i8" => each(&bytes, |at, x| whole(at, i64::from_le_bytes(x).into())),
            _ => Vec::from_iter(bytes.chunks(size).enumerate().map(|(at, element)| {
                let letters = element.as_chunks().0.iter().map(|&x| u32::from_le_bytes(x));
                let decoded = String::from_iter(letters.filter_map(char::from_u32));
                text(at, if kind == "U" { decoded.as_bytes() } else { element })
            })),
        };
        append(&mut grid.cells, &cells)?;
    }
    if stream.read(&mut [0])? > 0 {
        return Err(Cause::Damaged("it goes on after the array").into());
    } else if is_fortran {
        let mut cells = reserved(count)?;
        (0..rows).for_each(|row| cells.extend(grid.cells[row..].iter().step_by(rows)));
        grid.cells = cells;
    }
    Ok(grid)
}

fn each<const SIZE: usize>(
    bytes: &[u8],
    mut value: impl FnMut(usize, [u8; SIZE]) -> f64,
) -> Vec<f64> {
    bytes.as_chunks().0.iter().enumerate().map(|(at, &element)| value(at, element)).collect()
}

/// Takes a matrix in memory, and copies a mapped one.
pub(super) fn table(array: &mut Features) -> Result<Table> {
    let ((rows, width), mut cells) = (array.dim(), Vec::new());
    if let Features::Dense(matrix) = array {
        cells = std::mem::take(matrix).into_raw_vec_and_offset().0;
    }
    cells.try_reserve_exact(rows * width - cells.len())?;
    match array.view() {
        View::F64(matrix) => matrix.iter().for_each(|&cell| cells.push(cell)),
        View::F32(matrix) => matrix.iter().for_each(|&cell| cells.push(cell.into())),
        View::Sparse(_) => unreachable!("a .npy matrix is dense"),
    }
    Ok(Table::unnamed(Grid::new(width, cells)))
}

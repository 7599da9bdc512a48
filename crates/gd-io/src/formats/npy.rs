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

pub(super) fn read(mut stream: Stream, start: &[u8], file: Option<File>) -> Result<Input> {
    // The header's parser allocates what the file claims, and is slow on nested brackets.
    let length = if start.get(6) == Some(&1) { start.get(8..10) } else { start.get(8..12) };
    let length = unsigned(length.unwrap_or_default(), false) as usize;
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
            grid if grid.texts.iter().any(|texts| !texts.list.is_empty()) => {
                return Ok(Input::Table(Table::unnamed(grid)));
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
    Ok(Input::Table(table))
}

fn convert(mut stream: Stream, header: &Header, (rows, width): (usize, usize)) -> Result<Grid> {
    let descriptor = header.type_descriptor.as_string().map_or("", String::as_str);
    let (big_endian, code) =
        (descriptor.starts_with('>'), descriptor.trim_start_matches(['<', '>', '|']));
    let (kind, size) = code.split_at_checked(1).unwrap_or_default();
    let size = match (kind, size.parse().unwrap_or(0)) {
        ("f", size @ (2 | 4 | 8))
        | ("i" | "u" | "b", size @ 1..=8)
        | ("S", size @ 1..LINE_BYTES) => size,
        ("U", letters @ 1..LINE_BYTES) => 4 * letters,
        _ => return Err(Cause::ElementType(descriptor.into()).into()),
    };
    let (mut grid, is_fortran) = (Grid::new(width, Vec::new()), header.layout.is_fortran());
    // Reading in pieces lets memory follow what the file holds, and not what it claims.
    let (count, mut bytes) = (rows.saturating_mul(width), Vec::new());
    while grid.cells.len() < count {
        let (first, length) =
            (grid.cells.len(), (count - grid.cells.len()).min((1usize << 18).div_ceil(size)));
        bytes.resize(length * size, 0);
        stream.read_exact(&mut bytes).map_err(|_| Cause::Damaged("it is cut short"))?;
        let cell = |(element, at): (&[u8], usize)| {
            let (bits, unused) =
                (|| unsigned(element, big_endian), 64usize.saturating_sub(8 * size));
            let text = match (kind, size) {
                ("f", 2) => return f16::from_bits(bits() as u16).into(),
                ("f", 4) => return f32::from_bits(bits() as u32).into(),
                ("f", _) => return f64::from_bits(bits()),
                ("i", _) => return ((bits() << unused) as i64 >> unused) as f64,
                ("u" | "b", _) => return bits() as f64,
                ("S", _) => element.to_vec(),
                _ => {
                    let letters = element.chunks(4).map(|code| unsigned(code, big_endian) as u32);
                    String::from_iter(letters.filter_map(char::from_u32)).into_bytes()
                }
            };
            let (row, column) =
                if is_fortran { (at % rows, at / rows) } else { (at / width, at % width) };
            grid.intern(row, column, &text)
        };
        let cells: Vec<f64> = bytes.chunks_exact(size).zip(first..).map(cell).collect();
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

fn unsigned(bytes: &[u8], big_endian: bool) -> u64 {
    let push = |number, &byte| number << 8 | u64::from(byte);
    if big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) }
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

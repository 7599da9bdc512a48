//! NumPy's `.npy` arrays: mapped where they hold finite native floats, converted otherwise.

use std::ops::Range;
use std::sync::Arc;

use half::f16;
use ndarray_npy::npy::header::Header;

use super::share::Sink;
use super::source::Seekable;
use crate::error::{Cause, Error, Result};
use crate::features::Mapped;
use crate::limits::{COLUMNS, LINE_BYTES};
use crate::store::map;
use crate::table::{Grid, Part, Slot, Spot, Window};

/// Files that may stay open to be mapped later. A process may be allowed no more than 256.
const OPEN_FILES: usize = 128;

pub(super) struct Array {
    file: Seekable,
    /// The byte at which the elements start.
    start: u64,
    rows: usize,
    pub width: usize,
    is_fortran: bool,
    /// Such as `f8`.
    code: String,
    is_big_endian: bool,
    /// The bytes of a number or a letter, and of a whole element.
    unit: usize,
    size: usize,
}

enum Piece {
    Window(Window, usize),
    Converted(Part),
}

impl Array {
    pub fn open(file: Seekable, start: &[u8]) -> Result<Self> {
        // The header's parser allocates what the file claims, and is slow on nested brackets.
        let length = if start.get(6) == Some(&1) { start.get(8..10) } else { start.get(8..12) };
        let length =
            length.unwrap_or_default().iter().rfold(0, |n, &byte| n << 8 | usize::from(byte));
        let text = start.get(10..10 + length).ok_or(Cause::Damaged("its header is cut short"))?;
        if text.iter().filter(|byte| b"([{".contains(byte)).count() > 2 {
            return Err(
                Cause::Format { found: "an array of records", wanted: "a plain matrix" }.into()
            );
        }
        let mut rest = start;
        let header =
            Header::from_reader(&mut rest).map_err(|_| Cause::Damaged("its header is invalid"))?;
        let (rows, width) = match header.shape[..] {
            [_, columns] if columns > COLUMNS => return Err(Error::limit(COLUMNS, "columns")),
            [rows @ (1..)] => (rows, 1),
            [rows @ (1..), columns @ (1..)] => (rows, columns),
            _ => return Err(Cause::Shape(header.shape).into()),
        };
        let descriptor = header.type_descriptor.as_string().map_or("", String::as_str);
        let code = descriptor.trim_start_matches(['<', '>', '|']);
        let (kind, length) = code.split_at_checked(1).unwrap_or_default();
        let (unit, size) = match (kind, length.parse().unwrap_or(0)) {
            ("f" | "i" | "u", size @ (2 | 4 | 8)) | ("i" | "u" | "b", size @ 1) => (size, size),
            ("S", letters @ 1..LINE_BYTES) => (1, letters),
            ("U", letters @ 1..LINE_BYTES) => (4, 4 * letters),
            _ => return Err(Cause::ElementType(descriptor.into()).into()),
        };
        let start = (start.len() - rest.len()) as u64;
        let end = u128::from(start) + rows as u128 * width as u128 * size as u128;
        if end != u128::from(file.length) {
            let is_short = end > u128::from(file.length);
            return Err(Cause::Damaged(if is_short {
                "it is cut short"
            } else {
                "it goes on after the array"
            })
            .into());
        }
        let is_fortran = header.layout.is_fortran() && rows > 1 && width > 1;
        let (code, is_big_endian) = (code.into(), descriptor.starts_with('>'));
        Ok(Self { file, start, rows, width, is_fortran, code, is_big_endian, unit, size })
    }

    pub fn read(self, sink: &mut Sink) -> Result<()> {
        let (share, store) = (sink.share, &sink.share.job.store);
        let (mine, is_f32) = (share.of(self.rows), self.code == "f4");
        let is_native = (is_f32 || self.code == "f8")
            && self.is_big_endian == cfg!(target_endian = "big")
            && self.start.is_multiple_of(self.size as u64)
            && share.missing.is_empty();
        let start = |rows: &Range<usize>| self.start + (rows.start * self.width * self.size) as u64;
        let lease = |rows: usize| store.lease(rows * self.width * self.size, store.budget.matrix());
        let mut whole = None;
        if is_native
            && !(mine.is_empty() || self.is_fortran && mine.len() < self.rows)
            && let Some(lease) = lease(mine.len())
            && let Ok(mapped) = Mapped::new(
                &self.file.file,
                start(&mine),
                (mine.len(), self.width),
                is_f32,
                self.is_fortran,
            )
            && mapped.is_finite()
        {
            whole = Some(Arc::new((mapped, lease)));
        }
        // A wide column-major file would take a read for every few cells.
        let columns = (self.is_fortran && whole.is_none()).then(|| lease(self.rows)).flatten();
        let length = (self.file.length - self.start) as usize;
        let mapped = columns.as_ref().and_then(|_| map(&self.file.file, self.start, length).ok());

        let piece = |rows: Range<usize>| {
            let (first, shape) = (rows.start, (rows.len(), self.width));
            if let Some(share) = whole.clone() {
                let rows = rows.start - mine.start..rows.end - mine.start;
                return Ok((first, Piece::Window(Window::Of { share, rows }, shape.0)));
            } else if is_native && !self.is_fortran && share.file < OPEN_FILES {
                let window =
                    Window::At { file: self.file.file.clone(), start: start(&rows), shape, is_f32 };
                if window.map().is_ok_and(|mapped| mapped.is_finite()) {
                    return Ok((first, Piece::Window(window, shape.0)));
                }
            }
            let bytes = match self.is_fortran {
                true => self.transposed(rows, mapped.as_deref())?,
                false => self.file.bytes(start(&rows), rows.len() * self.width * self.size)?,
            };
            Ok((first, Piece::Converted(share.finish(self.convert(bytes)))))
        };
        let step = store.budget.part().div_ceil(self.width * self.size.max(size_of::<f64>()));
        let ranges = mine.clone().step_by(step).map(|first| Ok(first..mine.end.min(first + step)));
        let deliver = |(first, piece)| match piece {
            Piece::Converted(part) => {
                sink.push(&part, first, sink.done_with(part.rows(), mine.len()))
            }
            Piece::Window(window, rows) => {
                let slot = Slot::of_window(window, rows, Spot::new(share.file, first));
                sink.push_slot(slot, sink.done_with(rows, mine.len()))
            }
        };
        share.job.pipeline(ranges, piece, deliver)
    }

    /// Some rows of a column-major file, in row-major order.
    fn transposed(&self, rows: Range<usize>, mapped: Option<&[u8]>) -> Result<Vec<u8>> {
        let (size, length) = (self.size, rows.len() * self.size);
        let mut bytes = vec![0; length * self.width];
        for column in 0..self.width {
            let (at, read) = ((column * self.rows + rows.start) * size, &mut Vec::new());
            let elements = match mapped {
                Some(all) => &all[at..][..length],
                None => {
                    *read = self.file.bytes(self.start + at as u64, length)?;
                    read
                }
            };
            for (row, element) in
                bytes.chunks_exact_mut(size * self.width).zip(elements.chunks_exact(size))
            {
                row[column * size..][..size].copy_from_slice(element);
            }
        }
        Ok(bytes)
    }

    fn convert(&self, mut bytes: Vec<u8>) -> Grid {
        let (width, mut grid) = (self.width, Grid::new(self.width, Vec::new()));
        if self.is_big_endian {
            bytes.chunks_mut(self.unit).for_each(<[u8]>::reverse);
        }
        let mut text = |at: usize, text: &[u8]| grid.intern(at / width, at % width, text);
        // A vector may hold labels, which rounding could merge.
        let mut whole = |at, x: i128| match i64::try_from(x) {
            Ok(x) if width > 1 || x.unsigned_abs() >> f64::MANTISSA_DIGITS == 0 => x as f64,
            _ => text(at, x.to_string().as_bytes()),
        };
        grid.cells = match &*self.code {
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
            code => Vec::from_iter(bytes.chunks(self.size).enumerate().map(|(at, element)| {
                let letters = element.as_chunks().0.iter().map(|&x| u32::from_le_bytes(x));
                let decoded = String::from_iter(letters.filter_map(char::from_u32));
                text(at, if code.starts_with('U') { decoded.as_bytes() } else { element })
            })),
        };
        if self.code.starts_with('f') {
            grid.spell(|number| !number.is_finite());
        }
        grid
    }
}

fn each<const SIZE: usize>(
    bytes: &[u8],
    mut value: impl FnMut(usize, [u8; SIZE]) -> f64,
) -> Vec<f64> {
    bytes.as_chunks().0.iter().enumerate().map(|(at, &element)| value(at, element)).collect()
}

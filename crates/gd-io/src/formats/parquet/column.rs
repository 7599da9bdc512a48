//! From the typed values of one column to cells.

use half::f16;
use parquet::basic::{
    ConvertedType as Converted, LogicalType as Logical, TimeUnit, Type as Physical,
};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::ColumnDescriptor;

use crate::table::{Grid, Texts, Type};

/// What a column's stored values stand for.
#[derive(Clone, Copy)]
pub(super) enum Values {
    Nulls,
    Numbers,
    Unsigned,
    Halves,
    /// With the number that the stored one is divided by.
    Decimals(f64),
    /// These two with the ticks of a day.
    Dates(i64),
    Times(i64),
    Words,
    Uuids,
    Nested,
}

const DAY: i64 = 86_400;

impl Values {
    /// Older writers give only the converted type.
    pub fn of(column: &ColumnDescriptor) -> Self {
        let ticks = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => DAY * 1_000,
            TimeUnit::MICROS => DAY * 1_000_000,
            TimeUnit::NANOS => DAY * 1_000_000_000,
        };
        match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
            _ if column.max_rep_level() > 0 || column.path().parts().len() > 1 => Self::Nested,
            (Some(Logical::Unknown), ..) => Self::Nulls,
            (Some(Logical::Float16), ..) => Self::Halves,
            (Some(Logical::Uuid), ..) => Self::Uuids,
            (Some(Logical::Timestamp(it)), ..) => Self::Dates(ticks(&it.unit)),
            (Some(Logical::Time(it)), ..) => Self::Times(ticks(&it.unit)),
            (_, Converted::DATE, _) => Self::Dates(1),
            (_, Converted::TIMESTAMP_MILLIS, _) => Self::Dates(ticks(&TimeUnit::MILLIS)),
            (_, Converted::TIMESTAMP_MICROS, _) | (.., Physical::INT96) => {
                Self::Dates(ticks(&TimeUnit::MICROS))
            }
            (_, Converted::TIME_MILLIS, _) => Self::Times(ticks(&TimeUnit::MILLIS)),
            (_, Converted::TIME_MICROS, _) => Self::Times(ticks(&TimeUnit::MICROS)),
            (_, Converted::DECIMAL, _) => Self::Decimals(10f64.powi(column.type_scale())),
            (_, Converted::UINT_32 | Converted::UINT_64, _) => Self::Unsigned,
            (_, Converted::UTF8 | Converted::ENUM | Converted::JSON, _)
            | (.., Physical::BOOLEAN) => Self::Words,
            (.., Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => Self::Nested,
            _ => Self::Numbers,
        }
    }

    pub fn declared(self) -> Type {
        match self {
            Self::Nulls => Type::Open,
            Self::Numbers | Self::Unsigned | Self::Halves | Self::Decimals(_) => Type::Number,
            Self::Dates(_) => Type::Date,
            Self::Times(_) => Type::Time,
            Self::Words | Self::Uuids => Type::Text,
            Self::Nested => Type::Nested,
        }
    }

    /// The next rows, as a grid of one column.
    pub fn read(self, reader: &mut ColumnReader, rows: usize) -> Result<Grid> {
        use ColumnReader::*;
        match reader {
            BoolColumnReader(it) => {
                read(it, rows, |&x, cell| cell.text(if x { b"true" } else { b"false" }))
            }
            Int32ColumnReader(it) if matches!(self, Self::Unsigned) => {
                read(it, rows, |&x, _| x.cast_unsigned().into())
            }
            Int32ColumnReader(it) => read(it, rows, |&x, cell| self.whole(x.into(), cell)),
            Int64ColumnReader(it) => read(it, rows, |&x, cell| self.whole(x, cell)),
            Int96ColumnReader(it) => read(it, rows, |x, cell| self.whole(x.to_micros(), cell)),
            FloatColumnReader(it) => read(it, rows, |&x, cell| cell.float(x.into())),
            DoubleColumnReader(it) => read(it, rows, |&x, cell| cell.float(x)),
            ByteArrayColumnReader(it) => read(it, rows, |x, cell| self.bytes(x.data(), cell)),
            FixedLenByteArrayColumnReader(it) => {
                read(it, rows, |x, cell| self.bytes(x.data(), cell))
            }
        }
    }

    #[inline]
    fn whole(self, x: i64, cell: Cell) -> f64 {
        match self {
            Self::Decimals(divisor) => x as f64 / divisor,
            // In the steps by which a date in text is read, so that both give the same number.
            Self::Dates(ticks) | Self::Times(ticks) => {
                let seconds = x.rem_euclid(ticks) as f64 / (ticks / DAY).max(1) as f64;
                x.div_euclid(ticks) as f64 + seconds / DAY as f64
            }
            // Long numbers may be labels, which rounding could merge.
            Self::Unsigned if x < 0 => cell.text(x.cast_unsigned().to_string().as_bytes()),
            _ if x.unsigned_abs() >> f64::MANTISSA_DIGITS > 0 => {
                cell.text(x.to_string().as_bytes())
            }
            _ => x as f64,
        }
    }

    #[inline]
    fn bytes(self, bytes: &[u8], cell: Cell) -> f64 {
        match (self, bytes) {
            (Self::Halves, &[low, high]) => cell.float(f16::from_le_bytes([low, high]).into()),
            // Big-endian two's complement. What an `i128` cannot hold is taken off exactly.
            (Self::Decimals(divisor), [first, rest @ ..]) => {
                let (exact, beyond) = rest.split_at(rest.len().min(size_of::<i128>() - 1));
                let high = exact
                    .iter()
                    .fold(i128::from(first.cast_signed()), |x, &byte| x << 8 | i128::from(byte));
                cell.float(
                    beyond.iter().fold(high as f64, |x, &byte| 256.0 * x + f64::from(byte))
                        / divisor,
                )
            }
            (Self::Uuids, _) if let Ok(uuid) = bytes.try_into() => {
                let hex = format!("{:032x}", u128::from_be_bytes(uuid));
                cell.text(
                    [0..8, 8..12, 12..16, 16..20, 20..32].map(|at| &hex[at]).join("-").as_bytes(),
                )
            }
            // As a cell of text would be written, since an empty one stands for a null.
            (_, [] | [b'"', ..]) => cell.text(
                format!("\"{}\"", String::from_utf8_lossy(bytes).replace('"', "\"\"")).as_bytes(),
            ),
            _ => cell.text(bytes),
        }
    }
}

/// The place for one value.
struct Cell<'a>(&'a mut Texts, usize);

impl Cell<'_> {
    #[inline]
    fn text(self, raw: &[u8]) -> f64 {
        self.0.intern(self.1, raw)
    }

    #[inline]
    fn float(self, x: f64) -> f64 {
        match x {
            _ if x.is_finite() => x,
            _ if x.is_nan() => self.text(b""),
            _ => self.text(x.to_string().as_bytes()),
        }
    }
}

fn read<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    rows: usize,
    value: impl Fn(&T::T, Cell) -> f64,
) -> Result<Grid> {
    let (mut levels, mut values, mut texts) =
        (Vec::new(), Vec::with_capacity(rows), Texts::default());
    if reader.read_records(rows, Some(&mut levels), None, &mut values)?.0 != rows {
        return Err(ParquetError::General("a column is cut short".into()));
    }
    let cells = if values.len() == rows {
        values.iter().enumerate().map(|(row, x)| value(x, Cell(&mut texts, row))).collect()
    } else {
        let mut values = values.iter();
        let cell = |(row, &level): (usize, &i16)| match (level > 0).then(|| values.next()).flatten()
        {
            Some(x) => value(x, Cell(&mut texts, row)),
            None => texts.intern(row, b""),
        };
        levels.iter().enumerate().map(cell).collect()
    };
    let mut grid = Grid::new(1, cells);
    grid.texts.extend(Some(texts).filter(|texts| !texts.list.is_empty()));
    Ok(grid)
}

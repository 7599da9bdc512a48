//! The sizes past which a file is refused with [`Cause::Limit`](crate::Cause::Limit).

/// Bytes in a line of text, or in a row whose quoted cells span lines.
pub const LINE_BYTES: usize = 1 << 26;
/// Columns of a table or of a `.npy` matrix.
pub const COLUMNS: usize = 1_000_000;
/// The largest index in a libsvm file, and the most features that a table may turn into.
pub const COLUMN_INDEX: usize = 1 << 24;
/// Different values in one text column.
pub const CATEGORIES: usize = 100_000;
/// Classes of a target.
pub const CLASSES: usize = 1_000;

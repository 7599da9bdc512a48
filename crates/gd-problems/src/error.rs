/// Why data does not make a problem. Rows and columns are counted from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say what the fields are")]
pub enum Error {
    /// A wrong length, empty data or a bad setting.
    #[error(transparent)]
    Input(#[from] gd_core::Error),
    /// A cell of the matrix is NaN or infinite.
    #[error("the matrix has {value} in row {row}, column {column}; every value must be finite")]
    Cell { row: usize, column: usize, value: f64 },
    /// A target or a row weight is out of range.
    #[error("the {name} of row {row} is {value}, but must be {expected}")]
    Row { name: &'static str, row: usize, value: f64, expected: &'static str },
    /// A sparse matrix is stored by columns.
    #[error("the sparse matrix is stored by columns; convert it with `to_csr`")]
    NotByRows,
}

use crate::linear::kernel::{self, prefetch, prefetch_start};
use crate::linear::sparse_rows::SparseRows;
use crate::{Error, sum_over_rows};
use gd_core::{Batch, Real};
use ndarray::{Array2, ArrayBase, ArrayRef2, ArrayView1, ArrayView2, Data, Ix1, Ix2};
use std::borrow::Cow;

/// Sparse rows, as [`Matrix`] takes them. `to_other_types` makes them from any `sprs` matrix.
pub type SparseMatrix = sprs::CsMatI<f64, u32, usize>;

/// Borrowed features, a row for each observation. A reference to an `ndarray` matrix in any memory
/// layout, or to a [`SparseMatrix`], turns into one. It is never copied.
#[derive(Clone, Copy, Debug)]
pub enum Matrix<'a> {
    /// Dense `f64`.
    F64(ArrayView2<'a, f64>),
    /// Dense `f32`. Sums over it are still made in `f64`.
    F32(ArrayView2<'a, f32>),
    /// Compressed sparse rows.
    Sparse(sprs::CsMatViewI<'a, f64, u32, usize>),
}

/// A value for each row, such as the targets. A reference to an `ndarray` vector or a slice turns into one.
#[derive(Clone, Debug)]
pub struct Column<'a>(Cow<'a, [f64]>);

impl Matrix<'_> {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.shape().0
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.shape().1
    }

    /// The same matrix with a shorter lifetime, which `ndarray`'s views do not take on by themselves.
    pub fn view(&self) -> Matrix<'_> {
        match self {
            Self::F64(x) => Matrix::F64(x.view()),
            Self::F32(x) => Matrix::F32(x.view()),
            Self::Sparse(x) => Matrix::Sparse(x.view()),
        }
    }

    /// Some of the rows.
    ///
    /// # Panics
    /// If the range goes past the last row, or a sparse matrix is stored by columns.
    pub fn slice(&self, rows: std::ops::Range<usize>) -> Matrix<'_> {
        match self {
            Self::F64(x) => Matrix::F64(x.slice(ndarray::s![rows, ..])),
            Self::F32(x) => Matrix::F32(x.slice(ndarray::s![rows, ..])),
            Self::Sparse(x) => Matrix::Sparse(x.slice_outer(rows)),
        }
    }

    fn shape(&self) -> (usize, usize) {
        match self {
            Self::F64(x) => x.dim(),
            Self::F32(x) => x.dim(),
            Self::Sparse(x) => x.shape(),
        }
    }

    /// Whether this is dense, with the values of a column and not those of a row next to each other.
    #[inline]
    pub fn is_by_columns(&self) -> bool {
        match self {
            Self::F64(x) => x.strides()[0] == 1 && x.ncols() > 1,
            Self::F32(x) => x.strides()[0] == 1 && x.ncols() > 1,
            Self::Sparse(_) => false,
        }
    }

    /// How many values an average row stores, but at least 1.
    pub fn values_per_row(&self) -> usize {
        match self {
            Self::Sparse(x) => x.nnz().div_ceil(x.rows().max(1)),
            _ => self.columns(),
        }
        .max(1)
    }

    /// The value in one cell.
    #[inline(always)]
    pub fn value(&self, row: usize, column: usize) -> f64 {
        match self {
            Self::F64(x) => x[[row, column]],
            Self::F32(x) => x[[row, column]].into(),
            Self::Sparse(x) => x.get(row, column).copied().unwrap_or(0.0),
        }
    }

    /// Calls `each` with the column and value of everything that `row` stores.
    #[inline(always)]
    pub fn visit_row(&self, row: usize, each: impl FnMut(usize, f64)) {
        match self {
            Self::F64(x) => visit(x.row(row), each),
            Self::F32(x) => visit(x.row(row), each),
            Self::Sparse(x) => SparseRows::new(x, &[]).visit(row, each),
        }
    }

    /// intercept + x·w for every row x (down) and every model (across). Each row of `models` is an
    /// intercept followed by a weight for every column.
    ///
    /// # Errors
    /// If the shapes do not match.
    pub fn margins(&self, models: &ArrayRef2<f64>) -> Result<Array2<f64>, Error> {
        self.check_layout()?;
        gd_core::Error::unless_length(
            "each row",
            models.ncols().saturating_sub(1),
            self.columns(),
        )?;
        if models.is_empty() {
            return Err(gd_core::Error::Empty("the model").into());
        }
        let weights = Vec::from_iter(models.iter().copied());
        Ok(kernel::margins(
            &kernel::Shape::new(*self, &[], true, models.nrows()),
            &weights,
            Batch::All,
        ))
    }

    /// Checks every value.
    ///
    /// # Errors
    /// Names the first that is NaN or infinite.
    pub fn check_finite(&self) -> Result<(), Error> {
        // x·0 is NaN for just those values, and a sum is quicker than a search.
        fn poison<F: Real>(values: &[F]) -> f64 {
            let mut total = [0.0];
            sum_over_rows(values.len(), 1, &mut total, |range, total| {
                total[0] += kernel::sum(&values[range]) * 0.0
            });
            total[0]
        }
        self.check_layout()?;
        let poison = match self {
            Self::F64(x) => x.as_slice_memory_order().map(poison),
            Self::F32(x) => x.as_slice_memory_order().map(poison),
            Self::Sparse(x) => Some(poison(x.data())),
        };
        let mut found = Ok(());
        for row in (0..self.rows()).take_while(|_| poison != Some(0.0)) {
            self.visit_row(row, |column, value| {
                if !value.is_finite() && found.is_ok() {
                    found = Err(Error::Cell { row, column, value });
                }
            });
        }
        found
    }

    /// Checks that the rows can be read one by one.
    ///
    /// # Errors
    /// If a sparse matrix is stored by columns.
    pub fn check_layout(&self) -> Result<(), Error> {
        if matches!(self, Self::Sparse(x) if x.is_csc()) { Err(Error::NotByRows) } else { Ok(()) }
    }

    /// Where dense values begin, and the bytes from one row to the next and in a value.
    pub(crate) fn addresses(&self) -> (*const u8, usize, usize) {
        fn of<F>(x: &ArrayView2<F>) -> (*const u8, usize, usize) {
            (
                x.as_ptr().cast(),
                (x.strides()[0] as usize).wrapping_mul(size_of::<F>()),
                size_of::<F>(),
            )
        }
        match self {
            Self::F64(x) => of(x),
            Self::F32(x) => of(x),
            Self::Sparse(_) => (std::ptr::null(), 0, 0),
        }
    }

    /// Asks for both ends of each of some scattered `rows`. The processor must first look up each one's page, which takes
    /// longer than to read the row, but it does so for many at once if they are asked for together.
    #[inline(always)]
    pub(crate) fn prefetch_pages(&self, rows: &[usize]) {
        let (start, stride, size) = self.addresses();
        for &row in rows {
            if let Self::Sparse(x) = self {
                SparseRows::new(x, &[]).prefetch_from(row, 1);
            } else {
                let first = start.wrapping_add(row.wrapping_mul(stride));
                prefetch(first);
                prefetch(first.wrapping_add(self.columns() * size).wrapping_sub(1));
            }
        }
    }

    /// Asks for the start of `row` to be brought into the cache.
    #[inline(always)]
    pub fn prefetch_row(&self, row: usize) {
        match self {
            Self::F64(x) => prefetch_start(x.row(row).to_slice().unwrap_or_default()),
            Self::F32(x) => prefetch_start(x.row(row).to_slice().unwrap_or_default()),
            Self::Sparse(x) => SparseRows::new(x, &[]).prefetch(row),
        }
    }
}

#[inline(always)]
fn visit<F: Real>(row: ArrayView1<F>, mut each: impl FnMut(usize, f64)) {
    match row.as_slice() {
        Some(row) => row.iter().enumerate().for_each(|(j, value)| each(j, value.wide())),
        None => (0..row.len()).for_each(|j| each(j, row[j].wide())),
    }
}

impl<'a> From<ArrayView2<'a, f64>> for Matrix<'a> {
    fn from(x: ArrayView2<'a, f64>) -> Self {
        Self::F64(x)
    }
}

impl<'a> From<ArrayView2<'a, f32>> for Matrix<'a> {
    fn from(x: ArrayView2<'a, f32>) -> Self {
        Self::F32(x)
    }
}

impl<'a, F: 'a, S: Data<Elem = F>> From<&'a ArrayBase<S, Ix2>> for Matrix<'a>
where
    ArrayView2<'a, F>: Into<Self>,
{
    fn from(x: &'a ArrayBase<S, Ix2>) -> Self {
        x.view().into()
    }
}

impl<'a> From<&'a SparseMatrix> for Matrix<'a> {
    fn from(x: &'a SparseMatrix) -> Self {
        Self::Sparse(x.view())
    }
}

impl Column<'_> {
    /// Checks that the values can be the rows' weights.
    ///
    /// # Errors
    /// Names the first that is negative or not finite.
    pub fn check_weights(&self) -> Result<(), Error> {
        let is_valid = |weight| (0.0..f64::INFINITY).contains(&weight);
        super::check_rows("weight", self, "finite and at least 0", is_valid)
    }
}

impl std::ops::Deref for Column<'_> {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.0
    }
}

impl<'a> From<&'a [f64]> for Column<'a> {
    fn from(values: &'a [f64]) -> Self {
        Self(values.into())
    }
}

impl From<Vec<f64>> for Column<'_> {
    fn from(values: Vec<f64>) -> Self {
        Self(values.into())
    }
}

impl<'a> From<ArrayView1<'a, f64>> for Column<'a> {
    fn from(values: ArrayView1<'a, f64>) -> Self {
        values.to_slice().map_or_else(|| values.to_vec().into(), Self::from)
    }
}

impl From<ArrayView1<'_, f32>> for Column<'_> {
    fn from(values: ArrayView1<'_, f32>) -> Self {
        Self(values.iter().map(|&value| value.into()).collect())
    }
}

impl<'a, F: 'a, S: Data<Elem = F>> From<&'a ArrayBase<S, Ix1>> for Column<'a>
where
    ArrayView1<'a, F>: Into<Self>,
{
    fn from(values: &'a ArrayBase<S, Ix1>) -> Self {
        values.view().into()
    }
}

use crate::{Error, Matrix};
use gd_core::{Batch, Objective, Real};
use linfa_linalg::eigh::EigValsh;
use ndarray::{Array1, Array2};

/// The quadratic form xᵀMx. As in the lectures there is no ½, so the gradient is 2Mx.
///
/// ```
/// use gd_problems::Quadratic;
///
/// assert_eq!(Quadratic::diagonal([20.0, 1.0])?.condition_number(), Some(20.0));
/// # Ok::<(), gd_problems::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Quadratic(Form);

#[derive(Clone, Debug, PartialEq)]
enum Form {
    Diagonal(Vec<f64>),
    Symmetric(Array2<f64>),
}

impl Quadratic {
    /// The form of a square matrix. Only its symmetric part counts, and only that is kept.
    ///
    /// # Errors
    /// If the matrix is empty, not square or not finite.
    pub fn new<'a>(matrix: impl ndarray::AsArray<'a, f64, ndarray::Ix2>) -> Result<Self, Error> {
        let matrix = matrix.into();
        gd_core::Error::unless_length(
            "each row of a square matrix",
            matrix.nrows(),
            matrix.ncols(),
        )?;
        Self::check(matrix.into())?;
        Ok(Self(Form::Symmetric(Array2::from_shape_fn(matrix.dim(), |(i, j)| {
            matrix[[i, j]] / 2.0 + matrix[[j, i]] / 2.0
        }))))
    }

    /// The form of a diagonal matrix, which costs only as much as its diagonal.
    ///
    /// # Errors
    /// If the diagonal is empty or not finite.
    pub fn diagonal(diagonal: impl IntoIterator<Item = f64>) -> Result<Self, Error> {
        let diagonal = Vec::from_iter(diagonal);
        Self::check(ndarray::aview1(&diagonal).insert_axis(ndarray::Axis(0)).into())?;
        Ok(Self(Form::Diagonal(diagonal)))
    }

    fn check(matrix: Matrix<'_>) -> Result<(), Error> {
        if matrix.columns() == 0 {
            return Err(gd_core::Error::Empty("the matrix").into());
        }
        matrix.check_finite()
    }

    /// The eigenvalues of M, largest first. The loss's curvatures are twice these.
    pub fn eigenvalues(&self) -> Array1<f64> {
        let mut values = match &self.0 {
            Form::Diagonal(diagonal) => diagonal.clone(),
            Form::Symmetric(matrix) => matrix.eigvalsh().expect("the matrix is square").to_vec(),
        };
        values.sort_by(|a, b| b.total_cmp(a));
        values.into()
    }

    /// The largest eigenvalue over the smallest, if M is positive definite.
    pub fn condition_number(&self) -> Option<f64> {
        let values = self.eigenvalues();
        let smallest = *values.last()?;
        (smallest > 0.0).then(|| values[0] / smallest)
    }

    /// Calls `each` with every slot of `slots`, its weight and its entry of Mx.
    #[inline(always)]
    fn product<F: Real, T>(
        &self,
        w: &[F],
        slots: impl Iterator<Item = T>,
        mut each: impl FnMut(T, f64, f64),
    ) {
        let slots = slots.zip(w.iter().map(|w| w.wide()));
        match &self.0 {
            Form::Diagonal(diagonal) => {
                for ((slot, x), m) in slots.zip(diagonal) {
                    each(slot, x, m * x);
                }
            }
            Form::Symmetric(matrix) => slots.zip(matrix.rows()).for_each(|((slot, x), row)| {
                each(slot, x, row.iter().zip(w).map(|(m, w)| m * w.wide()).sum());
            }),
        }
    }
}

impl<F: Real> Objective<F> for Quadratic {
    #[inline]
    fn loss(&self, w: &[F]) -> f64 {
        let mut loss = 0.0;
        self.product(w, 0..w.len(), |_, x, mx| loss += x * mx);
        loss
    }

    #[inline]
    fn gradient(&self, w: &[F], _: Batch<'_>, gradient: &mut [F]) {
        gd_core::vectorized(
            w.len(),
            #[inline(always)]
            || self.product(w, gradient.iter_mut(), |g, _, mx| *g = F::of(2.0 * mx)),
        );
    }

    fn dimension(&self) -> Option<usize> {
        Some(match &self.0 {
            Form::Diagonal(diagonal) => diagonal.len(),
            Form::Symmetric(matrix) => matrix.nrows(),
        })
    }
}

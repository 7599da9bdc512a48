//! Linear models on data: a matrix, a family of losses, and the kernel that joins them.

mod chunks;
mod copies;
mod families;
mod kernel;
mod matrix;
mod scratch;
mod sparse_rows;

pub use chunks::{Merge, reduce_over_rows, sum_over_rows};
pub use families::Loss;
pub use kernel::{add_product, vector_width};
pub use matrix::{Column, Matrix, SparseMatrix};

use crate::Error;
use fearless_simd::{Level, dispatch};
use gd_core::{Batch, Objective, Real, RowSteps};
use kernel::Shape;
use ndarray::{Array1, Array2};

/// A batch's gradient with no more terms than this is summed before the kernel would be set up.
const FEW_TERMS: usize = 32;

/// The loss of a linear model on data: any [`Loss`], on dense or sparse rows.
///
/// The weights are the intercept, unless it is turned off, and then one for each column; softmax has
/// such a set for each class in turn. Penalties leave intercepts alone. The loss is the mean over
/// the rows, unless it is [`summed`](Self::summed).
#[must_use]
#[derive(Clone, Debug)]
pub struct Linear<'a> {
    matrix: Matrix<'a>,
    targets: Column<'a>,
    loss: Loss,
    row_weights: Option<Column<'a>>,
    mean_row_weight: f64,
    offsets: Column<'a>,
    intercept: bool,
    summed: bool,
}

impl<'a> Linear<'a> {
    /// Half the mean squared residual.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn least_squares(
        x: impl Into<Matrix<'a>>,
        y: impl Into<Column<'a>>,
    ) -> Result<Self, Error> {
        Self::new(Loss::Squared, x, y)
    }

    /// The mean cross-entropy of the labels 0 and 1. It is exact and finite at any finite margin.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn logistic(x: impl Into<Matrix<'a>>, y: impl Into<Column<'a>>) -> Result<Self, Error> {
        Self::new(Loss::Logistic, x, y)
    }

    /// The mean of any loss.
    ///
    /// # Errors
    /// If there are no rows, the shapes do not match, a value is not finite, or a label is no class.
    pub fn new(
        loss: Loss,
        x: impl Into<Matrix<'a>>,
        y: impl Into<Column<'a>>,
    ) -> Result<Self, Error> {
        let problem = Self::unscanned(loss, x, y)?;
        problem.matrix.check_finite()?;
        Ok(problem)
    }

    /// As [`new`](Self::new), but saves the read of the matrix that looks for NaN and infinity. Such a
    /// value shows in the first gradient, and [`Matrix::check_finite`] then names it.
    ///
    /// # Errors
    /// If there are no rows, the shapes do not match, or a target is not finite or no class.
    pub fn unscanned(
        loss: Loss,
        x: impl Into<Matrix<'a>>,
        y: impl Into<Column<'a>>,
    ) -> Result<Self, Error> {
        let (matrix, targets) = (x.into(), y.into());
        matrix.check_layout()?;
        gd_core::Error::unless_length("the target", matrix.rows(), targets.len())?;
        if targets.is_empty() {
            return Err(gd_core::Error::Empty("the data").into());
        }
        loss.check(&targets)?;
        Ok(Self { targets, ..Self::block(loss, matrix, &[], None, &[]) })
    }

    /// One block of a larger set of rows, made at no cost because nothing is checked again. The
    /// [weights](Self::weighted) come with their mean over all rows, and the `offsets` of
    /// [`centred`](Self::centred) may be empty. What those would refuse makes an evaluation panic or give NaN.
    pub fn block(
        loss: Loss,
        matrix: Matrix<'a>,
        targets: &'a [f64],
        weights: Option<(&'a [f64], f64)>,
        offsets: &'a [f64],
    ) -> Self {
        Self {
            matrix,
            targets: targets.into(),
            loss,
            row_weights: weights.map(|(weights, _)| weights.into()),
            mean_row_weight: weights.map_or(1.0, |(_, mean)| mean),
            offsets: offsets.into(),
            intercept: true,
            summed: false,
        }
    }

    /// The sum over the rows in place of the mean, as in the lectures. For least squares that is
    /// ‖y − Xβ‖², with no ½.
    pub fn summed(self) -> Self {
        Self { summed: true, ..self }
    }

    /// A model through the origin.
    pub fn without_intercept(self) -> Self {
        Self { intercept: false, ..self }
    }

    /// Counts each row as often as its weight says.
    ///
    /// # Errors
    /// If the length is wrong, a weight is negative or not finite, or all are 0.
    pub fn weighted(self, weights: impl Into<Column<'a>>) -> Result<Self, Error> {
        let weights = weights.into();
        gd_core::Error::unless_length(
            "the list of row weights",
            self.targets.len(),
            weights.len(),
        )?;
        weights.check_weights()?;
        let total = ndarray::aview1(&weights).sum();
        gd_core::Error::unless_positive("the sum of the row weights", total)?;
        Ok(Self {
            mean_row_weight: total / weights.len() as f64,
            row_weights: Some(weights),
            ..self
        })
    }

    /// Subtracts an offset from each column as it is read. That keeps the digits of a column, such as
    /// a timestamp, whose offset dwarfs its spread. The zeros that sparse rows leave out stay zero.
    ///
    /// # Errors
    /// If the length is wrong or an offset is not finite.
    pub fn centred(self, offsets: Vec<f64>) -> Result<Self, Error> {
        gd_core::Error::unless_length("the list of offsets", self.matrix.columns(), offsets.len())?;
        let stray = offsets.iter().copied().find(|offset| !offset.is_finite());
        stray
            .map_or(Ok(()), |value| gd_core::Error::unless(false, "an offset", "finite", value))?;

        Ok(Self { offsets: offsets.into(), ..self })
    }

    /// Zero for every weight: the usual start.
    pub fn zeros(&self) -> Array1<f64> {
        Array1::zeros(self.loss.outputs() * self.width())
    }

    /// The features.
    pub fn matrix(&self) -> Matrix<'a> {
        self.matrix
    }

    /// The targets.
    pub fn targets(&self) -> &[f64] {
        &self.targets
    }

    /// The rows' weights, if they have any.
    pub fn row_weights(&self) -> Option<&[f64]> {
        self.row_weights.as_deref()
    }

    /// The loss of a row.
    pub fn loss_kind(&self) -> Loss {
        self.loss
    }

    /// Whether each output's weights begin with an intercept.
    pub fn has_intercept(&self) -> bool {
        self.intercept
    }

    /// The margins of `batch` under `weights`, a column for each output.
    pub fn margins(&self, weights: &[f64], batch: Batch<'_>) -> Array2<f64> {
        kernel::margins(&self.shape(), weights, batch)
    }

    /// Reads `batch` once, on the calling thread, with several `models`: sets of weights, one after
    /// another, each as for a single output. `visit` gets each row's index and its margin under each
    /// model. It may replace the margins by factors u, for the last models: Σ u·x over the rows is
    /// added to `sums`, which has the layout of those models and may be empty.
    pub fn sweep(
        &self,
        models: &[f64],
        batch: Batch<'_>,
        sums: &mut [f64],
        visit: &mut dyn FnMut(usize, &mut [f64]),
    ) {
        let (count, summed) = (models.len() / self.width(), sums.len() / self.width());
        let shape = Shape::new(self.matrix.view(), &self.offsets, self.intercept, count);
        kernel::sweep(&shape, models, batch, (summed, sums), visit);
    }

    /// The loss on `batch`, with its gradient from the same read of the rows.
    pub fn evaluate<F: Real>(
        &self,
        weights: &[F],
        batch: Batch<'_>,
        gradient: Option<&mut [F]>,
    ) -> f64 {
        kernel::loss_and_gradient(self, weights, batch, true, gradient)
    }

    /// As [`evaluate`](Self::evaluate), but on the calling thread.
    pub fn evaluate_here(
        &self,
        weights: &[f64],
        batch: Batch<'_>,
        gradient: Option<&mut [f64]>,
    ) -> f64 {
        kernel::loss_and_gradient(self, weights, batch, false, gradient)
    }

    /// The gradient on `batch` as a term for each stored value, intercept and output, which `add` gets with its
    /// coordinate. It asks for the `weight` of those coordinates alone, so the others cost nothing.
    pub fn gradient_terms(
        &self,
        weight: impl Fn(usize) -> f64,
        batch: Batch<'_>,
        mut add: impl FnMut(usize, f64),
    ) {
        let (first, width, rows) = (usize::from(self.intercept), self.width(), self.targets.len());
        let (factor, mut scratch) = (self.factor(batch.count(rows)), scratch::Scratch::new());
        let margins = scratch.take(self.loss.outputs());
        let centred = |j: usize, value: f64| value - self.offsets.get(j).unwrap_or(&0.0);
        for row in batch.indices(rows) {
            for (output, margin) in margins.iter_mut().enumerate() {
                let mut sum = if self.intercept { weight(output * width) } else { 0.0 };
                self.matrix.visit_row(row, |j, value| {
                    sum += centred(j, value) * weight(output * width + first + j)
                });
                *margin = sum;
            }
            self.loss.slope(self.targets[row], margins);
            let share = factor * self.row_weights().map_or(1.0, |weights| weights[row]);
            for (output, slope) in margins.iter().enumerate() {
                // A row that does not count may overflow, and 0·∞ is not 0.
                let slope = if share > 0.0 { share * slope } else { 0.0 };
                (0..first).for_each(|_| add(output * width, slope));
                self.matrix.visit_row(row, |j, value| {
                    add(output * width + first + j, slope * centred(j, value))
                });
            }
        }
    }

    /// What the sum of the losses of `rows` rows is multiplied by.
    fn factor(&self, rows: usize) -> f64 {
        match (self.summed, self.loss) {
            (false, _) => 1.0 / (rows as f64 * self.mean_row_weight),
            (true, Loss::Squared) => 2.0,
            (true, _) => 1.0,
        }
    }

    fn width(&self) -> usize {
        usize::from(self.intercept) + self.matrix.columns()
    }

    pub(crate) fn shape(&self) -> Shape<'_> {
        Shape::new(self.matrix.view(), &self.offsets, self.intercept, self.loss.outputs())
    }
}

fn check_rows(
    name: &'static str,
    values: &[f64],
    expected: &'static str,
    is_valid: impl Fn(f64) -> bool,
) -> Result<(), Error> {
    // Without an early exit the usual case runs on vectors.
    if dispatch!(Level::new(), _ => values.iter().fold(true, |all, &value| all & is_valid(value))) {
        return Ok(());
    }
    let row = values.iter().take_while(|&&value| is_valid(value)).count();
    Err(Error::Row { name, row, value: values[row], expected })
}

impl<F: Real> Objective<F> for Linear<'_> {
    fn loss(&self, weights: &[F]) -> f64 {
        self.evaluate(weights, Batch::All, None)
    }

    fn gradient(&self, weights: &[F], batch: Batch<'_>, gradient: &mut [F]) {
        if batch != Batch::All && batch.count(0) * gradient.len() <= FEW_TERMS {
            gradient.fill(F::zero());
            self.gradient_terms(|i| weights[i].wide(), batch, |i, term| gradient[i] += F::of(term));
        } else {
            self.evaluate(weights, batch, Some(gradient));
        }
    }

    fn loss_and_gradient(&self, weights: &[F], gradient: &mut [F]) -> f64 {
        self.evaluate(weights, Batch::All, Some(gradient))
    }

    fn dimension(&self) -> Option<usize> {
        Some(self.loss.outputs() * self.width())
    }

    fn rows(&self) -> usize {
        self.targets.len()
    }

    fn is_sum(&self) -> bool {
        self.summed
    }

    #[inline]
    fn penalty_factor(&self, coordinate: usize) -> f64 {
        let place = if self.loss.outputs() == 1 { coordinate } else { coordinate % self.width() };
        f64::from(!(self.intercept && place == 0))
    }

    fn sparse_gradient(
        &self,
        weights: &[F],
        batch: Batch<'_>,
        terms: &mut Vec<(usize, F)>,
    ) -> bool {
        let is_sparse = matches!(self.matrix, Matrix::Sparse(_));
        if is_sparse {
            self.gradient_terms(
                |i| weights[i].wide(),
                batch,
                |i, term| terms.push((i, F::of(term))),
            );
        }
        is_sparse
    }

    fn prefetch(&self, rows: &[usize]) {
        for &row in rows {
            self.matrix.prefetch_row(row);
            kernel::prefetch(&self.targets[row]);
        }
    }

    fn step_on_rows(&self, steps: RowSteps<'_, F>) -> bool {
        let possible = self.loss.outputs() == 1;
        if possible {
            kernel::step_on_rows(self, self.factor(1), steps);
        }
        possible
    }
}

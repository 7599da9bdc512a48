//! What is minimised.

mod closures;
mod differences;
mod failure;
mod pointers;
mod problem;
mod stateful;

pub use closures::{scalar, vector};
pub(crate) use differences::Difference;
pub use failure::{BoxedError, ErrorSlot, Failure};
pub use problem::{Point, Problem};
pub use stateful::{
    batched, differentiable, function, try_batched, try_differentiable, try_function,
};

use crate::{Batch, Coordinate, Error, Real};

/// What is minimised. Only [`loss`](Self::loss) and [`gradient`](Self::gradient) are required.
pub trait Objective<F: Real = f64> {
    /// The loss at `weights`, on all rows.
    fn loss(&self, weights: &[F]) -> f64;

    /// Overwrites `gradient` with the gradient of the loss on `batch`. An objective that has no
    /// rows ignores the batch.
    fn gradient(&self, weights: &[F], batch: Batch<'_>, gradient: &mut [F]);

    /// Loss and gradient on all rows. Override it where one pass gives both.
    #[inline]
    fn loss_and_gradient(&self, weights: &[F], gradient: &mut [F]) -> f64 {
        self.gradient(weights, Batch::All, gradient);
        self.loss(weights)
    }

    /// The number of weights, if it is fixed.
    fn dimension(&self) -> Option<usize> {
        None
    }

    /// The number of rows that a [`Sampler`](crate::Sampler) chooses from; 0 if the loss is no sum or
    /// mean over rows.
    fn rows(&self) -> usize {
        0
    }

    /// Whether the loss is a sum over rows and not a mean. A batch then bears only its share of a penalty.
    fn is_sum(&self) -> bool {
        false
    }

    /// What the L1 and L2 weights are multiplied by for this coordinate: 0 for an intercept.
    fn penalty_factor(&self, _coordinate: usize) -> f64 {
        1.0
    }

    /// For an objective that can fail: the slot whose [`catch`](ErrorSlot::catch) its evaluations go
    /// through. A run ends as soon as that holds an error.
    #[inline]
    fn error_slot(&self) -> Option<&ErrorSlot> {
        None
    }

    /// For [`Lazy`](crate::Lazy): pushes the gradient on `batch` as `terms`, each with the coordinate that it adds to.
    /// Coordinates may repeat, and those that the rows do not touch are left out. Returns `false` if this
    /// objective has no such form.
    fn sparse_gradient(
        &self,
        _weights: &[F],
        _batch: Batch<'_>,
        _terms: &mut Vec<(usize, F)>,
    ) -> bool {
        false
    }

    /// A hint that these rows are needed soon.
    fn prefetch(&self, _rows: &[usize]) {}

    /// A shortcut for plain descent on single rows, with no gradient vector. Returns `false`, having
    /// changed nothing, if this objective has none.
    fn step_on_rows(&self, _steps: RowSteps<'_, F>) -> bool {
        false
    }
}

/// One plain step on each of `rows` in turn: see [`Objective::step_on_rows`].
pub struct RowSteps<'a, F> {
    /// The weights, whose penalised coordinates stand for `shrinkage` times their stored value.
    pub weights: &'a mut [F],
    /// The factor through which L2 acts, so that a step costs only as much as its row.
    pub shrinkage: &'a mut f64,
    /// The rows, in order.
    pub rows: Batch<'a>,
    /// The rate for the i-th of these rows.
    pub rate: &'a dyn Fn(usize) -> f64,
    /// The L2 weight that one row bears.
    pub l2: f64,
}

/// Collects a point, and checks that `objective` can be evaluated there.
pub(crate) fn checked_point<F: Real>(
    objective: &(impl Objective<F> + ?Sized),
    point: impl IntoIterator<Item: Coordinate<F>>,
) -> Result<Vec<F>, Error> {
    let point: Vec<F> = point.into_iter().map(Coordinate::value).collect();
    // An error that no one took belongs to an earlier run.
    objective.error_slot().map(ErrorSlot::take);
    Error::unless_length("the point", objective.dimension().unwrap_or(point.len()), point.len())?;
    if point.is_empty() {
        return Err(Error::Empty("the point"));
    }
    if point.iter().all(|w| w.is_finite()) { Ok(point) } else { Err(Error::NotFinite("the point")) }
}

/// The objective's error if it has failed, with the best point so far and the loss there.
pub(crate) fn unless_failed<'a, F: Real>(
    objective: &(impl Objective<F> + ?Sized),
    point: impl IntoIterator<Item = &'a F>,
    loss: f64,
) -> Result<(), Error> {
    objective.error_slot().and_then(ErrorSlot::take).map_or(Ok(()), |error| {
        let point = point.into_iter().map(|w| w.wide()).collect();
        let loss = Some(loss).filter(|loss| !loss.is_nan());
        Err(Error::Objective(Failure { error: error.into(), point, loss }))
    })
}

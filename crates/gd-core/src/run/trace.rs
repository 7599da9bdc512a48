use crate::linear_algebra::norm;
use crate::{Error, Point, Real};
use ndarray::{Array2, ArrayView1, ArrayView2};
use serde::{Deserialize, Serialize};

/// The weights, loss and gradient norm of a run, from step 0. Losses are on all rows. A trace ends
/// before the first value that is not finite, so that JSON can hold it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Columns<F>", bound(deserialize = "F: Real"))]
pub struct Trace<F = f64>(Columns<F>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Columns<F> {
    steps: Vec<u64>,
    losses: Vec<f64>,
    gradient_norms: Vec<f64>,
    weights: Array2<F>,
}

impl<F> TryFrom<Columns<F>> for Trace<F> {
    type Error = Error;

    fn try_from(columns: Columns<F>) -> Result<Self, Error> {
        for found in [columns.losses.len(), columns.gradient_norms.len(), columns.weights.nrows()] {
            Error::unless_length("a column of the trace", columns.steps.len(), found)?;
        }
        Ok(Self(columns))
    }
}

impl<F: Real> Trace<F> {
    pub(crate) fn new(dimension: usize) -> Self {
        Self(Columns {
            steps: vec![],
            losses: vec![],
            gradient_norms: vec![],
            weights: Array2::zeros((0, dimension)),
        })
    }

    /// Records `step` if its point is finite, in place of any earlier record of it.
    pub(crate) fn record(&mut self, step: u64, point: &Point<F>) {
        let Columns { steps, losses, gradient_norms, weights } = &mut self.0;
        if !point.is_finite() {
            return;
        }
        if steps.pop_if(|last| *last == step).is_some() {
            losses.pop();
            gradient_norms.pop();
            weights.row_mut(steps.len()).assign(&ArrayView1::from(&point.weights));
        } else if weights.push_row(ArrayView1::from(&point.weights)).is_err() {
            return;
        }
        steps.push(step);
        losses.push(point.loss);
        gradient_norms.push(norm(&point.gradient));
    }

    /// The number of recorded points: n + 1 for n steps.
    pub fn len(&self) -> usize {
        self.0.steps.len()
    }

    /// Whether nothing is recorded, as in the outcome of a run that was not asked for a trace.
    pub fn is_empty(&self) -> bool {
        self.0.steps.is_empty()
    }

    /// The step of each recorded point.
    pub fn steps(&self) -> &[u64] {
        &self.0.steps
    }

    /// The loss at each recorded point.
    pub fn losses(&self) -> &[f64] {
        &self.0.losses
    }

    /// The gradient's norm at each recorded point.
    pub fn gradient_norms(&self) -> &[f64] {
        &self.0.gradient_norms
    }

    /// The weights, a row for each recorded point.
    pub fn weights(&self) -> ArrayView2<'_, F> {
        self.0.weights.view()
    }
}

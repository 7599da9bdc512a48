//! The stopping rules, kept apart from the methods.

use crate::linear_algebra::{add_scaled, dot, norm};
use crate::{Cause, Objective, Point, Problem, Real, Settings, Status};
use serde::{Deserialize, Serialize};

/// How a run ends, and why.
pub(crate) type Verdict = (Status, Option<Cause>);

/// A run has diverged once its loss is this many times further above the start than it first was.
const RUNAWAY: f64 = 1e6;
/// The same for a run that is out of steps, and so cannot come back.
const RUNAWAY_AT_END: f64 = 10.0;

/// What is remembered of a run in order to judge it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Monitor<F> {
    pub start: Vec<F>,
    pub best: Vec<F>,
    best_loss: f64,
    start_loss: f64,
    /// How far above the start the loss was when it was first seen there.
    first_rise: f64,
    /// The loss at the last review, and the smallest gradient at any.
    reviewed: (f64, f64),
    last_loss: f64,
    /// A gradient this small has converged.
    pub tolerance: f64,
    /// A gradient this small has converged if the bottom is provably at hand.
    lenient_tolerance: f64,
}

impl<F: Real> Monitor<F> {
    pub fn new(point: &Point<F>, settings: &Settings) -> Self {
        let (slope, precision) = (norm(&point.gradient), F::epsilon().wide().sqrt());
        Self {
            start: point.weights.clone(),
            best: point.weights.clone(),
            best_loss: point.loss,
            start_loss: point.loss,
            first_rise: 0.0,
            reviewed: (point.loss, slope),
            last_loss: point.loss,
            tolerance: settings.tolerance.unwrap_or(precision * slope.min(1.0)),
            lenient_tolerance: settings.tolerance.unwrap_or(precision * slope.max(1.0)),
        }
    }

    /// Whether the loss has changed by no more than `tolerance` since the last call.
    pub fn loss_settled(&mut self, loss: f64, tolerance: f64) -> bool {
        (std::mem::replace(&mut self.last_loss, loss) - loss).abs() <= tolerance
    }

    /// Looks at the long-run course, which is too slow to do at every step.
    pub fn review(&mut self, point: &Point<F>, slope: f64, steps: u64) -> Option<Verdict> {
        if point.loss < self.best_loss {
            self.best_loss = point.loss;
            self.best.copy_from_slice(&point.weights);
        }
        if self.first_rise <= 0.0 {
            self.first_rise = point.loss - self.start_loss;
        }
        let (loss, least_slope) = self.reviewed;
        self.reviewed = (point.loss, slope.min(least_slope));
        // Early reviews are too close together to tell a stall from a slow start.
        let unchanged =
            steps >= 64 && (point.loss - loss).abs() <= 4.0 * F::epsilon().wide() * loss.abs();
        if self.has_risen(point.loss, RUNAWAY) {
            Some((Status::Diverged, None))
        } else {
            (unchanged && slope >= least_slope).then_some((Status::Stalled, None))
        }
    }

    /// The verdict on a run that is out of steps.
    pub fn at_end(&self, point: &Point<F>) -> Verdict {
        (
            if self.has_risen(point.loss, RUNAWAY_AT_END) {
                Status::Diverged
            } else {
                Status::StepLimit
            },
            None,
        )
    }

    fn has_risen(&self, loss: f64, factor: f64) -> bool {
        self.first_rise > 0.0
            && loss - self.start_loss > factor * self.first_rise.max(self.start_loss.abs())
    }

    /// Whether the gradient is small, or fairly small and reversed a hair's breadth downhill. The
    /// second recognises a minimum at which rounding keeps the gradient above the default tolerance.
    pub fn has_arrived<O: Objective<F> + ?Sized>(
        &self,
        problem: &Problem<O>,
        point: &Point<F>,
    ) -> bool {
        let slope = norm(&point.gradient);
        if slope <= self.tolerance || slope > self.lenient_tolerance {
            return slope <= self.tolerance;
        }
        let mut beyond = point.clone();
        let hair = F::epsilon().wide().sqrt() * norm(&point.weights).max(1.0);
        add_scaled(&mut beyond.weights, -hair / slope, &point.gradient);
        problem.evaluate(&mut beyond);
        dot(&beyond.gradient, &point.gradient) <= 0.0
    }
}

/// The verdict on a point at which something is not finite.
pub(crate) fn unless_finite<F: Real>(point: &Point<F>, slope: f64) -> Option<Verdict> {
    let cause = if point.loss == f64::NEG_INFINITY { Cause::Unbounded } else { Cause::NotFinite };
    let finite = point.loss.is_finite() && slope.is_finite() && norm(&point.weights).is_finite();
    (!finite).then_some((Status::Diverged, Some(cause)))
}

//! The stopping rules, kept apart from the methods.

use crate::linear_algebra::norm;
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
    /// The step at which either was last seen to change.
    last_progress: u64,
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
            last_progress: 0,
            last_loss: point.loss,
            tolerance: settings.tolerance.unwrap_or(precision * slope.min(1.0)),
            lenient_tolerance: settings.tolerance.unwrap_or(precision * slope.max(1.0)),
        }
    }

    /// Whether the loss has changed by no more than `tolerance` since the last call.
    pub fn loss_settled(&mut self, loss: f64, tolerance: f64) -> bool {
        (std::mem::replace(&mut self.last_loss, loss) - loss).abs() <= tolerance
    }

    /// Looks at the long-run course, which is too slow to do at every step. An `adaptive`
    /// rule takes a few steps to reach its stride, however near the minimum it starts.
    pub fn review(
        &mut self,
        point: &Point<F>,
        slope: f64,
        steps: u64,
        adaptive: bool,
    ) -> Option<Verdict> {
        if point.loss < self.best_loss {
            self.best_loss = point.loss;
            self.best.copy_from_slice(&point.weights);
        }
        if self.first_rise <= 0.0 || (adaptive && steps <= 16) {
            self.first_rise = self.first_rise.max(point.loss - self.start_loss);
        }
        let (loss, least_slope) = self.reviewed;
        self.reviewed = (point.loss, slope.min(least_slope));
        if slope < least_slope || (point.loss - loss).abs() > 4.0 * F::epsilon().wide() * loss.abs()
        {
            self.last_progress = steps;
        }
        // A gradient that swings as it shrinks sets no record for a while, so patience grows with the run.
        let stalled = steps >= 64 && steps.saturating_sub(self.last_progress) > steps / 4;
        if self.has_risen(point.loss, RUNAWAY) {
            Some((Status::Diverged, None))
        } else {
            stalled.then_some((Status::Stalled, None))
        }
    }

    /// Whether a run that is out of steps ended far above its start.
    pub fn ended_high(&self, point: &Point<F>) -> bool {
        self.has_risen(point.loss, RUNAWAY_AT_END)
    }

    /// Moves `point` to the best one seen, unless it is better still.
    pub fn retreat<O: Objective<F> + ?Sized>(&self, problem: &Problem<O>, point: &mut Point<F>) {
        if unless_finite(point, norm(&point.gradient)).is_some() || point.loss > self.best_loss {
            point.weights.copy_from_slice(&self.best);
            problem.evaluate(point);
        }
    }

    fn has_risen(&self, loss: f64, factor: f64) -> bool {
        self.first_rise > 0.0
            && loss - self.start_loss > factor * self.first_rise.max(self.start_loss.abs())
    }

    /// The verdict on a point whose gradient is small; `None` if it is not. A run is `stuck` if
    /// rounding lets it go no further.
    ///
    /// A tolerance that the caller gave is taken at its word. The default one is only a guess at the
    /// loss's scale, so the gradient must also turn round a little way downhill.
    pub fn arrival<O: Objective<F> + ?Sized>(
        &self,
        problem: &Problem<O>,
        point: &Point<F>,
        stuck: bool,
    ) -> Option<Verdict> {
        let (slope, epsilon) = (norm(&point.gradient), F::epsilon().wide());
        let turns_within = |distance: f64| {
            let mut beyond = point.clone();
            let length = distance * norm(&point.weights).max(1.0);
            for (i, (w, &g)) in beyond.weights.iter_mut().zip(&point.gradient).enumerate() {
                *w = problem.clamp(i, *w - F::of(g.wide() / slope * length));
            }
            problem.evaluate(&mut beyond);
            let along = beyond.gradient.iter().zip(&point.gradient);
            along.map(|(b, g)| b.wide() * (g.wide() / slope)).sum::<f64>() <= 0.0
        };
        let converged = (Status::Converged, None);
        if slope <= self.tolerance {
            let trusted = slope == 0.0 || problem.settings.tolerance.is_some();
            let turns = trusted || [1e-4, 1e-8, 1e-2, 1.0].into_iter().any(turns_within);
            return Some(if turns { converged } else { (Status::Stalled, Some(Cause::Plateau)) });
        }
        // Rounding can keep the gradient above the tolerance at the very bottom. But the wall of a
        // narrow valley turns it too, so a run that could go on gets far less leeway.
        let hair = if stuck { epsilon.sqrt() } else { 64.0 * epsilon };
        (slope <= self.lenient_tolerance && turns_within(hair)).then_some(converged)
    }
}

/// The verdict on a point at which something is not finite.
pub(crate) fn unless_finite<F: Real>(point: &Point<F>, slope: f64) -> Option<Verdict> {
    let cause = if point.loss == f64::NEG_INFINITY { Cause::Unbounded } else { Cause::NotFinite };
    let finite = point.loss.is_finite() && slope.is_finite() && norm(&point.weights).is_finite();
    (!finite).then_some((Status::Diverged, Some(cause)))
}

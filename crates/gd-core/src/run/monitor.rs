//! The watch that is kept on a run's course.

use crate::linear_algebra::norm;
use crate::verdict::precision;
use crate::{Objective, Point, Problem, Real, Settings, Status};
use serde::{Deserialize, Serialize};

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
    /// A gradient this small is worth a look. If the caller gave a tolerance, it is that.
    #[serde(alias = "tolerance")]
    pub small_gradient: f64,
    /// So is a search that has moved each variable by less than this share of its range.
    #[serde(alias = "lenient_tolerance")]
    small_move: f64,
}

impl<F: Real> Monitor<F> {
    pub fn new(point: &Point<F>, settings: &Settings) -> Self {
        let gradient_norm = norm(&point.gradient);
        // The more variables, the further the worst of them lags behind the gradient's norm.
        let margin = (point.weights.len() as f64).clamp(2.0, 16.0);
        Self {
            start: point.weights.clone(),
            best: point.weights.clone(),
            best_loss: point.loss,
            start_loss: point.loss,
            first_rise: 0.0,
            reviewed: (point.loss, gradient_norm),
            last_progress: 0,
            last_loss: point.loss,
            small_gradient: settings.tolerance.unwrap_or(precision::<F>() * gradient_norm / margin),
            small_move: precision::<F>(),
        }
    }

    /// Puts off the next look, after one that found the bottom `excess` times too far off.
    pub fn put_off(&mut self, gradient_norm: f64, excess: f64) {
        self.small_gradient = self.small_gradient.min(gradient_norm / (1.25 * excess));
    }

    /// Whether the point has all but stood still since the best one before it. The next time, it must
    /// stand stiller.
    pub fn has_slowed(&mut self, point: &Point<F>, ranges: &[f64]) -> bool {
        let moves = point.weights.iter().zip(&self.best).map(|(&w, &best)| (w - best).wide().abs());
        let has_slowed = moves.zip(ranges).all(|(moved, range)| moved <= self.small_move * range);
        self.small_move *= if has_slowed { self.small_move.min(1.0) } else { 1.0 };
        has_slowed
    }

    pub fn fall_to(&self, point: &Point<F>) -> f64 {
        (self.start_loss - point.loss).max(0.0)
    }

    pub fn keep_if_best(&mut self, point: &Point<F>) {
        if point.loss < self.best_loss {
            self.best_loss = point.loss;
            self.best.copy_from_slice(&point.weights);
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
        gradient_norm: f64,
        steps: u64,
        adaptive: bool,
    ) -> Option<Status> {
        self.keep_if_best(point);
        if self.first_rise <= 0.0 || (adaptive && steps <= 16) {
            self.first_rise = self.first_rise.max(point.loss - self.start_loss);
        }
        let (loss, least_norm) = self.reviewed;
        self.reviewed = (point.loss, gradient_norm.min(least_norm));
        if gradient_norm < least_norm
            || (point.loss - loss).abs() > 4.0 * F::epsilon().wide() * loss.abs()
        {
            self.last_progress = steps;
        }
        // A gradient that swings as it shrinks sets no record for a while, so patience grows with the run.
        let stalled = steps >= 64 && steps.saturating_sub(self.last_progress) > steps / 4;
        if self.has_risen(point.loss, RUNAWAY) {
            Some(Status::Diverged)
        } else {
            stalled.then_some(Status::Stalled)
        }
    }

    /// Whether a run that is out of steps ended far above its start.
    pub fn ended_high(&self, point: &Point<F>) -> bool {
        self.has_risen(point.loss, RUNAWAY_AT_END)
    }

    /// Moves `point` to the best one seen, unless it is better still.
    pub fn retreat<O: Objective<F> + ?Sized>(&self, problem: &Problem<O>, point: &mut Point<F>) {
        if !point.is_finite() || point.loss > self.best_loss {
            point.weights.copy_from_slice(&self.best);
            problem.evaluate(point);
            // An objective that has failed gives no more values.
            point.loss = if point.loss.is_nan() { self.best_loss } else { point.loss };
        }
    }

    fn has_risen(&self, loss: f64, factor: f64) -> bool {
        self.first_rise > 0.0
            && loss - self.start_loss > factor * self.first_rise.max(self.start_loss.abs())
    }
}

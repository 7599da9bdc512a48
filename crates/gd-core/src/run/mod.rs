//! A run: its settings, the loop (`steps`), the reviews between steps, and its ending.

mod checkpoint;
mod descent;
mod ending;
mod format;
mod monitor;
mod outcome;
mod review;
mod rows;
mod schedule;
mod settings;
mod steps;
mod trace;
mod units;

pub use checkpoint::Checkpoint;
pub use descent::Descent;
pub use format::FormatVersion;
pub use outcome::Outcome;
pub use schedule::Schedule;
pub use settings::{Length, Settings};
pub use trace::Trace;

use crate::linear_algebra::norm;
use crate::objective::unless_failed;
use crate::{Error, FullBatch, Method, Objective, Problem, Real, Sampler, Stride};
use ndarray::{Array1, CowArray, Ix1};
use review::next_multiple;
use std::borrow::Cow;

/// A descent under way, for the caller to drive.
///
/// ```
/// use gd_core::{Descent, Plain, scalar};
///
/// let f = scalar(|x: f64| x * x, |x| 2.0 * x);
/// let mut run = Descent::new(&f, Plain).rate(0.25).start([8.0])?;
/// while run.step() && run.loss() > 1.0 {
///     println!("step {}: {}", run.steps(), run.weights());
/// }
/// assert_eq!(run.stop().point[0], 1.0);
/// # Ok::<(), gd_core::Error>(())
/// ```
pub struct Run<'a, F: Real, O: ?Sized, M: Method, S = FullBatch> {
    objective: &'a O,
    now: Checkpoint<F, M, S>,
    /// The step at which the point was last evaluated on all rows.
    evaluated: Option<u64>,
}

impl<F: Real, O: Objective<F> + ?Sized, M: Method, S: Sampler> Run<'_, F, O, M, S> {
    /// Takes one step. Returns `false`, having taken none, if the run is over.
    #[inline]
    pub fn step(&mut self) -> bool {
        self.advance(1) == 1
    }

    /// Takes up to `steps` steps, and returns how many it took.
    pub fn advance(&mut self, steps: u64) -> u64 {
        let first = self.now.steps;
        let last = self.limit().min(first.saturating_add(steps));
        while self.now.verdict.is_none() && self.now.steps < last {
            let review = self.next_review();
            let every = self.now.settings.trace_every;
            let record = every.map_or(u64::MAX, |every| next_multiple(self.now.steps, every));
            let until = last.min(review).min(record);
            if !self.step_on_rows(until) {
                self.now.verdict =
                    self.step_until(until).err().and_then(|pause| self.attend(pause));
            }
            if self.now.verdict.is_none() && self.now.steps == review {
                self.now.verdict = self.review();
            }
            if self.now.verdict.is_none() && self.now.steps == record {
                self.refresh();
                self.now.verdict = self.breakdown();
                self.now.trace.record(record, &self.now.point);
            }
        }
        self.now.steps - first
    }

    /// Runs to the end. If the objective fails, the run has diverged, and the error is left in its
    /// [slot](Objective::error_slot).
    pub fn finish(mut self) -> Outcome<F> {
        self.advance(u64::MAX);
        self.stop()
    }

    /// Runs to the end, or until `goes_on` returns `false`. It is called at once and after every step.
    ///
    /// # Errors
    /// If the objective fails.
    pub fn finish_while(
        mut self,
        mut goes_on: impl FnMut(&Self) -> bool,
    ) -> Result<Outcome<F>, Error> {
        while goes_on(&self) && self.step() {}
        self.conclude()
    }

    /// The outcome, or the objective's error.
    fn conclude(self) -> Result<Outcome<F>, Error> {
        let (objective, outcome) = (self.objective, self.stop());
        unless_failed(objective, &outcome.point, outcome.loss).map(|()| outcome)
    }

    /// Allows `steps` more steps than the run was set up for.
    pub fn extend(&mut self, steps: u64) {
        let limit = self.limit().saturating_add(steps);
        self.now.settings.length =
            if self.may_stop() { Length::AtMost(limit) } else { Length::Exactly(limit) };
    }

    /// The number of steps taken.
    pub fn steps(&self) -> u64 {
        self.now.steps
    }

    /// The current weights.
    pub fn weights(&self) -> CowArray<'_, F, Ix1> {
        match self.point() {
            Cow::Borrowed(weights) => weights.into(),
            Cow::Owned(weights) => Array1::from(weights).into(),
        }
    }

    /// The current weights as a slice, as an objective takes them.
    pub fn point(&self) -> Cow<'_, [F]> {
        let mut weights = Cow::from(&self.now.point.weights);
        if self.now.shrinkage != 1.0 {
            rows::shrink(self.objective, weights.to_mut(), self.now.shrinkage);
        }
        weights
    }

    /// The current loss on all rows. With a rule, this evaluates it.
    pub fn loss(&self) -> f64 {
        if self.searches() {
            return self.now.point.loss;
        }
        let weights = self.point();
        self.objective.loss(&weights) + self.problem().penalty(&weights)
    }

    /// The norm of the latest gradient, which in batches may be that of one batch.
    pub fn gradient_norm(&self) -> f64 {
        norm(&self.now.point.gradient)
    }

    /// The run's state, to save and [resume](Checkpoint::resume).
    pub fn checkpoint(&self) -> &Checkpoint<F, M, S> {
        &self.now
    }

    fn limit(&self) -> u64 {
        self.now.settings.length.steps(self.now.sampler.steps_per_epoch(self.objective.rows()))
    }

    fn may_stop(&self) -> bool {
        matches!(self.now.settings.length, Length::AtMost(_))
    }

    fn in_batches(&self) -> bool {
        self.now.sampler.size() < self.objective.rows()
    }

    fn searches(&self) -> bool {
        self.now.method.stride() == Stride::Searched
    }

    fn problem(&self) -> Problem<'_, O> {
        self.now.settings.problem(self.objective)
    }
}

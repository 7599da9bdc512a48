//! The one descent loop.

pub(crate) mod checkpoint;
mod descent;
pub(crate) mod monitor;
mod outcome;
mod schedule;
mod settings;
mod trace;

pub use checkpoint::{Checkpoint, FormatVersion};
pub use descent::Descent;
pub use outcome::{Cause, Outcome, Status};
pub use schedule::Schedule;
pub use settings::{Length, Settings};
pub use trace::Trace;

use crate::linear_algebra::{add_scaled, norm, scale};
use crate::measure::gradient_check::check_coordinates;
use crate::run::monitor::{Verdict, unless_finite};
use crate::sampler::rest_of_epoch;
use crate::*;
use ndarray::{Array1, CowArray, Ix1};

/// Steps between reviews of the loss, which a rule has no other use for.
const REVIEW_EVERY: u64 = 32;
/// How many rows ahead of the batch are asked into the cache.
const PREFETCH: usize = 16;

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

impl<'a, F: Real, O: Objective<F> + ?Sized, M: Method, S: Sampler> Run<'a, F, O, M, S> {
    pub(crate) fn new(objective: &'a O, now: Checkpoint<F, M, S>) -> Self {
        Self { objective, evaluated: (now.steps == 0).then_some(0), now }
    }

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
            let record = self
                .now
                .settings
                .trace_every
                .map_or(u64::MAX, |every| next_multiple(self.now.steps, every));
            let until = last.min(review).min(record);
            if !self.step_on_rows(until) {
                self.now.verdict = self.step_until(until).err();
            }
            let due = (self.now.steps == review, self.now.steps == record);
            if self.now.verdict.is_none() && (due.0 || due.1) {
                self.now.verdict = self.inspect(due);
            }
        }
        self.now.steps - first
    }

    /// Runs to the end.
    pub fn finish(mut self) -> Outcome<F> {
        self.advance(u64::MAX);
        self.stop()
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
        if self.now.shrinkage == 1.0 {
            return CowArray::from(&self.now.point.weights[..]);
        }
        let mut weights = self.now.point.weights.clone();
        shrink(self.objective, &mut weights, self.now.shrinkage);
        Array1::from(weights).into()
    }

    /// The current loss on all rows. With a rule, this evaluates it.
    pub fn loss(&self) -> f64 {
        let weights = self.weights();
        match weights.as_slice() {
            Some(weights) if !self.searches() => {
                self.objective.loss(weights) + self.problem().penalty(weights)
            }
            _ => self.now.point.loss,
        }
    }

    /// The norm of the latest gradient, which in batches may be that of one batch.
    pub fn gradient_norm(&self) -> f64 {
        norm(&self.now.point.gradient)
    }

    /// The run's state, to save and [resume](Checkpoint::resume).
    pub fn checkpoint(&self) -> &Checkpoint<F, M, S> {
        &self.now
    }

    /// The loop itself: gradient, update, and the tests that are cheap enough for every step.
    fn step_until(&mut self, until: u64) -> Result<(), Verdict> {
        let (rows, in_batches, searches) =
            (self.objective.rows(), self.in_batches(), self.searches());
        let watch = self.may_stop() && !in_batches;
        let Checkpoint { method, sampler, settings, steps, point, state, average, monitor, .. } =
            &mut self.now;
        let problem = Problem { objective: self.objective, settings };
        let loss_tolerance = settings.loss_tolerance.filter(|_| watch);
        while *steps < until {
            if in_batches {
                let size = sampler.size();
                let (rest, count) = rest_of_epoch(sampler, *steps, rows);
                if let Batch::List(rest) = rest {
                    let ahead = size.max(PREFETCH);
                    self.objective
                        .prefetch(rest.get(ahead..ahead + size.min(PREFETCH)).unwrap_or_default());
                }
                problem.differentiate(point, rest.part(0..size.min(count)));
            }
            if let Some(longest) = settings.clip {
                let excess = norm(&point.gradient) / longest;
                scale(&mut point.gradient, excess.max(1.0).recip());
            }
            method.step(state, &problem, point, *steps, settings.rate_at(*steps)).map_err(
                |halt| match halt {
                    Halt::NoDescent => (Status::Stalled, Some(Cause::NoDescent)),
                    Halt::Unbounded => (Status::Diverged, Some(Cause::Unbounded)),
                },
            )?;
            *steps += 1;
            if let Some(from) = settings.average_from {
                let share = (steps.saturating_sub(from).max(1) as f64).recip();
                scale(average, 1.0 - share);
                add_scaled(average, share, &point.weights);
            }
            if !searches && loss_tolerance.is_some() {
                problem.evaluate(point);
            } else if !searches && !in_batches {
                problem.differentiate(point, Batch::All);
            }
            if watch && norm(&point.gradient) <= monitor.tolerance {
                return Err((Status::Converged, None));
            }
            if loss_tolerance.is_some_and(|tolerance| monitor.loss_settled(point.loss, tolerance)) {
                return Err((Status::Stalled, None));
            }
        }
        Ok(())
    }

    /// Hands plain steps on single rows to the objective, if it has a shortcut for them.
    fn step_on_rows(&mut self, until: u64) -> bool {
        let l2 = self.now.settings.l2 * self.problem().share(Batch::Span(0, 1));
        let Checkpoint { method, sampler, settings, steps, point, shrinkage, .. } = &mut self.now;
        let rows = self.objective.rows();
        let bare =
            settings.clip.is_none() && settings.average_from.is_none() && !settings.has_corners();
        if !(sampler.size() == 1 && rows > 1 && method.stride() == Stride::Plain && bare) {
            return false;
        }
        while *steps < until {
            let (first, (rest, count)) = (*steps, rest_of_epoch(sampler, *steps, rows));
            let count = (until - first).min(count as u64);
            let rate = &|i| settings.rate_at(first + i as u64).unwrap_or_default();
            let rows = rest.part(0..count as usize);
            if !self.objective.step_on_rows(RowSteps {
                weights: &mut point.weights,
                shrinkage,
                rows,
                rate,
                l2,
            }) {
                return false;
            }
            *steps += count;
        }
        true
    }

    /// Evaluates the loss on all rows, to review the run or to record it.
    fn inspect(&mut self, (review, record): (bool, bool)) -> Option<Verdict> {
        let slope = self.refresh();
        let (may_stop, in_batches) = (self.may_stop(), self.in_batches());
        let Checkpoint { method, settings, steps, point, monitor, trace, .. } = &mut self.now;
        if let Some(verdict) = unless_finite(point, slope) {
            return Some(verdict);
        }
        if record {
            trace.record(*steps, point, slope);
        }
        if !review {
            return None;
        }
        let settled = in_batches
            && settings
                .loss_tolerance
                .is_some_and(|tolerance| monitor.loss_settled(point.loss, tolerance));
        let verdict = monitor
            .review(point, slope, *steps, method.stable_rate(1.0).is_none())
            .or(settled.then_some((Status::Stalled, None)));
        if slope <= monitor.tolerance { Some((Status::Converged, None)) } else { verdict }
            .filter(|_| may_stop)
    }

    /// Brings the point's loss and gradient up to date, and returns the gradient's norm.
    fn refresh(&mut self) -> f64 {
        if !self.searches() && self.evaluated.replace(self.now.steps) != Some(self.now.steps) {
            let Checkpoint { settings, point, shrinkage, .. } = &mut self.now;
            shrink(self.objective, &mut point.weights, std::mem::replace(shrinkage, 1.0));
            Problem { objective: self.objective, settings }.evaluate(point);
        }
        norm(&self.now.point.gradient)
    }

    /// Ends the run where it is, and judges it.
    pub fn stop(mut self) -> Outcome<F> {
        let slope = self.refresh();
        let broken = unless_finite(&self.now.point, slope);
        if broken.is_none() && !self.now.trace.is_empty() {
            self.now.trace.record(self.now.steps, &self.now.point, slope);
        }
        let (status, cause) = self.explain(broken.or(self.now.verdict));
        let Checkpoint { settings, steps, mut point, average, monitor, trace, .. } = self.now;
        let problem = Problem { objective: self.objective, settings: &settings };
        let mut arrival = None;
        if status == Status::Diverged {
            monitor.retreat(&problem, &mut point);
        } else {
            if status != Status::Converged && settings.average_from.is_some() {
                point.weights = average;
                problem.clamp_all(&mut point.weights);
                problem.evaluate(&mut point);
            }
            let stuck = status == Status::Stalled && settings.loss_tolerance.is_none();
            arrival = monitor.arrival(&problem, &point, stuck);
        }
        let (status, cause) = arrival.unwrap_or((status, cause));
        Outcome {
            status,
            cause,
            loss: point.loss,
            gradient_norm: norm(&point.gradient),
            start: monitor.start.into(),
            point: point.weights.into(),
            steps,
            trace,
        }
    }

    /// Looks for the cause of a failure. A run with no verdict is out of steps.
    fn explain(&self, verdict: Option<Verdict>) -> Verdict {
        let Checkpoint { method, settings, steps, point, monitor, .. } = &self.now;
        let wrong_gradient = || {
            let passed = check_coordinates(self.objective, &monitor.start, 16).passed;
            (!passed).then_some(Cause::WrongGradient)
        };
        let rate_too_large = || {
            method.stable_rate(1.0)?;
            let curvature = Curvature::of(&self.problem(), &monitor.start, Batch::All)?;
            let stable = method.stable_rate(curvature.largest)?;
            (settings.rate > Some(stable)).then_some(Cause::RateTooLarge { stable })
        };
        match verdict {
            Some((Status::Diverged, cause @ Some(Cause::Unbounded))) => {
                (Status::Diverged, wrong_gradient().or(cause))
            }
            Some((Status::Diverged, cause)) => {
                (Status::Diverged, wrong_gradient().or_else(rate_too_large).or(cause))
            }
            // A search that got well away from the start had a gradient good enough to do so.
            Some((status, cause @ Some(Cause::NoDescent))) if *steps < 3 => {
                (status, wrong_gradient().or(cause))
            }
            Some(verdict) => verdict,
            // Momentum can swing high at a stable rate, so height alone is no divergence.
            None if monitor.ended_high(point) => match wrong_gradient().or_else(rate_too_large) {
                None if !self.in_batches() => (Status::StepLimit, None),
                cause => (Status::Diverged, cause),
            },
            None => (Status::StepLimit, None),
        }
    }

    /// The step after which the loss is next reviewed: in batches at the end of an epoch, and often
    /// at first, when a wrong rate shows. A run of fixed length needs ever fewer reviews.
    fn next_review(&self) -> u64 {
        let epoch = self.now.sampler.steps_per_epoch(self.objective.rows());
        let epochs = self.now.steps / epoch;
        let doubling = (epochs + 1).checked_next_power_of_two().unwrap_or(u64::MAX);
        let regular = next_multiple(epochs, REVIEW_EVERY.div_ceil(epoch));
        if self.may_stop() { doubling.min(regular) } else { doubling }.saturating_mul(epoch)
    }

    fn limit(&self) -> u64 {
        match self.now.settings.length {
            Length::AtMost(steps) | Length::Exactly(steps) => steps,
            Length::Epochs(epochs) => {
                epochs.saturating_mul(self.now.sampler.steps_per_epoch(self.objective.rows()))
            }
        }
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
        Problem { objective: self.objective, settings: &self.now.settings }
    }
}

fn next_multiple(after: u64, of: u64) -> u64 {
    (after / of + 1).saturating_mul(of)
}

/// Multiplies the penalised weights by `shrinkage`.
fn shrink<F: Real>(objective: &(impl Objective<F> + ?Sized), weights: &mut [F], shrinkage: f64) {
    if shrinkage != 1.0 {
        let penalised =
            weights.iter_mut().enumerate().filter(|&(i, _)| objective.penalty_factor(i) > 0.0);
        penalised.for_each(|(_, w)| *w *= F::of(shrinkage));
    }
}

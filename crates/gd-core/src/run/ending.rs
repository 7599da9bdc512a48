//! From a run that is over to its outcome.

use super::Run;
use crate::measure::{Rounding, find_mismatch};
use crate::verdict::{Progress, Verdict, precision};
use crate::*;

/// A run that ends with its gradient within this factor of the next look's gets that look now.
const NEARLY: f64 = 1e3;

impl<F: Real, O: Objective<F> + ?Sized, M: Method, S: Sampler> Run<'_, F, O, M, S> {
    /// Ends the run where it is, and judges it.
    pub fn stop(mut self) -> Outcome<F> {
        self.refresh();
        let is_interrupted = self.now.verdict.is_none() && self.now.steps < self.limit();
        let verdict = self.breakdown().or(self.now.verdict).unwrap_or((Status::StepLimit, None));
        let is_open = matches!(
            verdict,
            (Status::StepLimit | Status::Stalled, None | Some(Trouble::NoDescent))
        );
        let is_averaged = is_open && self.now.settings.average_from.is_some();
        let mut verdict = if is_open && !is_averaged { self.last_look(verdict) } else { verdict };
        if let Some(minimum) = self.minimum_jumped(verdict) {
            (self.now.point, verdict) = (minimum, Shape::Minimum.verdict());
        }
        if !self.now.trace.is_empty() {
            self.now.trace.record(self.now.steps, &self.now.point);
        }
        verdict = self.explain(verdict);
        if is_averaged && verdict.0 != Status::Diverged {
            self.now.point = self.problem().point_at(self.now.average.iter().copied());
            verdict = self.last_look(verdict);
        }
        let (status, cause) =
            self.breakdown().filter(|_| verdict.0 != Status::Diverged).unwrap_or(verdict);
        let Checkpoint { settings, steps, mut point, monitor, trace, .. } = self.now;
        if status == Status::Diverged {
            monitor.retreat(&settings.problem(self.objective), &mut point);
        }
        Outcome {
            status,
            cause,
            loss: point.loss,
            gradient_norm: linear_algebra::norm(&point.gradient),
            start: monitor.start.into(),
            point: point.weights.into(),
            steps,
            trace,
            is_interrupted,
        }
    }

    /// The verdict on a run that stalled or ran out of steps, which may yet be on a bottom.
    fn last_look(&mut self, verdict: Verdict) -> Verdict {
        let Checkpoint { method, settings, point, monitor, .. } = &self.now;
        if let Some(tolerance) = settings.tolerance {
            return if self.gradient_norm() <= tolerance {
                Shape::Minimum.verdict()
            } else {
                verdict
            };
        }
        let is_stuck = verdict.0 == Status::Stalled
            && (verdict.1.is_some() || settings.loss_tolerance.is_none());
        let is_unmoved = || {
            let mut pairs = point.weights.iter().zip(&monitor.start);
            pairs.all(|(&w, &start)| (w - start).abs() <= F::of(precision::<F>()) * w.abs())
        };
        let progress = match is_stuck {
            true if method.is_scale_free() && settings.average_from.is_none() => {
                Progress::Exhausted
            }
            true => Progress::Stuck,
            false if self.gradient_norm() <= NEARLY * monitor.small_gradient => Progress::Possible,
            false if is_unmoved() && self.is_stationary() => Progress::Possible,
            false => return verdict,
        };
        match self.judge(progress, self.may_stop()) {
            Ok(Shape::Slope | Shape::Corner) if !is_stuck => verdict,
            Ok(shape) => shape.verdict(),
            Err(_) => verdict,
        }
    }

    /// Before L-BFGS calls a loss unbounded or ends on a pole, it goes back to the start.
    fn minimum_jumped(&self, (_, cause): Verdict) -> Option<Point<F>> {
        let Checkpoint { method, settings, point, monitor, .. } = &self.now;
        let pole = match cause.filter(|_| method.is_scale_free() && settings.tolerance.is_none())? {
            Trouble::Unbounded => None,
            Trouble::Corner => Some(&point.weights[..]),
            _ => return None,
        };
        self.surveyor().short_of_poles(&monitor.start, pole)
    }

    /// Whether the gradient is zero as far as rounding lets one tell.
    pub(super) fn is_stationary(&self) -> bool {
        let problem = self.now.settings.problem(&self.objective as &dyn Objective<F>);
        self.gradient_norm() == 0.0 || Rounding::at(&problem, &self.now.point).is_stationary()
    }

    /// Looks for the cause of a failure in the gradient and the rate.
    fn explain(&self, (status, cause): Verdict) -> Verdict {
        let Checkpoint { method, settings, steps, point, monitor, .. } = &self.now;
        let objective = &self.objective as &dyn Objective<F>;
        let wrong_gradient = || {
            find_mismatch(objective, &monitor.start, self.in_batches()).map(Trouble::WrongGradient)
        };
        let rate_too_large = || {
            let rate = settings.rate.filter(|_| method.stable_rate(1.0).is_some())?;
            let curvature =
                Curvature::of(&settings.problem(objective), &monitor.start, Batch::All)?;
            let stable = method.stable_rate(curvature.largest).filter(|&stable| rate > stable);
            stable.map(|_| Trouble::RateTooLarge { rate, stable, at: Some(Place::Start) })
        };
        match (status, cause) {
            (Status::Diverged, Some(Trouble::Unbounded)) => (status, wrong_gradient().or(cause)),
            (Status::Diverged, _) => (status, wrong_gradient().or_else(rate_too_large).or(cause)),
            // Under a tolerance, a search that got well away from the start has merely met rounding.
            (_, Some(Trouble::NoDescent | Trouble::Corner))
                if settings.tolerance.is_none() || *steps < 3 =>
            {
                (status, wrong_gradient().or(cause))
            }
            // Momentum can swing high at a stable rate, so height alone is no divergence.
            (Status::StepLimit, _) if monitor.ended_high(point) => {
                match wrong_gradient().or_else(rate_too_large) {
                    None if !self.in_batches() => (status, None),
                    cause => (Status::Diverged, cause),
                }
            }
            _ => (status, cause),
        }
    }
}

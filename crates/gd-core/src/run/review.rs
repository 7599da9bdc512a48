//! What happens between steps: when a run is looked at, and what follows from that.

use super::steps::Pause;
use super::{Run, rows};
use crate::measure::Probing;
use crate::verdict::{Finding, LEASH, Progress, Surveyor, Verdict};
use crate::*;

/// Steps between reviews of the loss, which a rule has no other use for.
const REVIEW_EVERY: u64 = 32;
/// The first step after which the scales are renewed, in few variables and in many. The interval then doubles.
const FIRST_RENEWAL: (u64, u64) = (8, 64);

impl<F: Real, O: Objective<F> + ?Sized, M: Method, S: Sampler> Run<'_, F, O, M, S> {
    /// Looks at a start that may be the end already, and gives a search with no rate its scales.
    pub(super) fn begin(&mut self) {
        let has_arrived = || match self.now.settings.tolerance {
            Some(tolerance) => self.gradient_norm() <= tolerance,
            None => self.is_stationary(),
        };
        if self.may_stop() && has_arrived() {
            self.now.verdict = self.look();
        }
        if self.now.verdict.is_none() && self.searches() && self.now.settings.rate.is_none() {
            self.measure_scales();
        }
    }

    /// The step after which the loss is next reviewed: in batches at the end of an epoch, and often
    /// at first, when a wrong rate shows. A run of fixed length needs ever fewer reviews.
    pub(super) fn next_review(&self) -> u64 {
        let epoch = self.now.sampler.steps_per_epoch(self.objective.rows());
        let epochs = self.now.steps / epoch;
        let doubling = (epochs + 1).checked_next_power_of_two().unwrap_or(u64::MAX);
        let regular = next_multiple(epochs, REVIEW_EVERY.div_ceil(epoch));
        if self.may_stop() { doubling.min(regular) } else { doubling }.saturating_mul(epoch)
    }

    /// The verdict that follows from a pause of the loop, unless the run goes on.
    pub(super) fn attend(&mut self, pause: Pause) -> Option<Verdict> {
        match pause {
            Pause::Halted(Halt::NoDescent) if self.renew_scales() => None,
            Pause::Halted(Halt::NoDescent) => Some((Status::Stalled, Some(Trouble::NoDescent))),
            Pause::Halted(Halt::Unbounded) => Some(Shape::Endless.verdict()),
            Pause::SmallGradient => self.look(),
            Pause::LossSettled => Some((Status::Stalled, None)),
            Pause::ObjectiveFailed => self.breakdown(),
        }
    }

    /// Evaluates the loss on all rows, and looks at the long-run course.
    pub(super) fn review(&mut self) -> Option<Verdict> {
        self.refresh();
        if let Some(verdict) = self.breakdown() {
            return Some(verdict);
        }
        let (steps, may_stop) = (self.now.steps, self.may_stop());
        let Checkpoint { point, monitor, units, .. } = &mut self.now;
        if may_stop || steps >= REVIEW_EVERY {
            units.widen(&monitor.start, &point.weights);
        }
        let first_renewal = (point.weights.len() as u64).clamp(FIRST_RENEWAL.0, FIRST_RENEWAL.1);
        // A run of fixed length goes on whatever its course, but must still know how high it has been.
        let verdict = if may_stop { self.weigh() } else { self.course(0.0).and(None) };
        if verdict.is_none() && steps >= first_renewal && steps.is_power_of_two() {
            self.renew_scales();
        }
        verdict
    }

    /// The verdict at a review, if the run has arrived, run away or come to rest.
    fn weigh(&mut self) -> Option<Verdict> {
        let (gradient_norm, in_batches, searches) =
            (self.gradient_norm(), self.in_batches(), self.searches());
        let Checkpoint { settings, point, monitor, units, .. } = &mut self.now;
        let is_due = gradient_norm <= monitor.small_gradient
            || (searches
                && settings.tolerance.is_none()
                && monitor.has_slowed(point, &units.ranges));
        let loss_tolerance = settings.loss_tolerance.filter(|_| in_batches);
        let has_settled =
            loss_tolerance.is_some_and(|change| monitor.loss_settled(point.loss, change));
        let status = self.course(gradient_norm).or(has_settled.then_some(Status::Stalled));
        is_due.then(|| self.look()).flatten().or(status.map(|status| (status, None)))
    }

    fn course(&mut self, gradient_norm: f64) -> Option<Status> {
        let Checkpoint { method, steps, point, monitor, .. } = &mut self.now;
        monitor.review(point, gradient_norm, *steps, method.stable_rate(1.0).is_none())
    }

    /// Looks at a point whose gradient is small. Returns the verdict, or sets when to look again.
    pub(super) fn look(&mut self) -> Option<Verdict> {
        if self.now.settings.tolerance.is_some() {
            return Some(Shape::Minimum.verdict());
        }
        self.refresh();
        if let Some(verdict) = self.breakdown() {
            return Some(verdict);
        }
        let gradient_norm = self.gradient_norm();
        let excess = match self.judge(Progress::Possible, true) {
            Ok(shape @ (Shape::Minimum | Shape::Saddle | Shape::Plateau)) => {
                return Some(shape.verdict());
            }
            Ok(_) => LEASH,
            Err(excess) => excess,
        };
        self.now.monitor.put_off(gradient_norm, excess);
        self.breakdown().or((gradient_norm == 0.0).then_some((Status::Stalled, None)))
    }

    /// The shape of the bottom that the point is on, or how far short of one it is. The surveyor's steps
    /// are those of L-BFGS, so if it `may_move`, a run of that method ends on the point that they reach.
    pub(super) fn judge(&mut self, progress: Progress, may_move: bool) -> Result<Shape, f64> {
        self.now.units.widen(&self.now.monitor.start, &self.now.point.weights);
        let finding = self.surveyor().judge(&self.now.point, progress);
        let Checkpoint { method, steps, point, .. } = &mut self.now;
        match finding {
            Finding::Short(excess) => Err(excess),
            Finding::On(shape, bottom) => {
                let has_arrived = matches!(shape, Shape::Minimum | Shape::Saddle);
                let is_polished = has_arrived && may_move && method.is_scale_free() && *steps > 0;
                if is_polished || progress == Progress::Exhausted {
                    *point = bottom;
                }
                Ok(shape)
            }
        }
    }

    pub(super) fn surveyor(&self) -> Surveyor<'_, F> {
        let Checkpoint { settings, steps, point, monitor, units, .. } = &self.now;
        let problem = settings.problem(&self.objective as &dyn Objective<F>);
        Surveyor::after(problem, units.ranges.clone(), *steps).with_fall(monitor.fall_to(point))
    }

    /// Measures the scales afresh, if the method uses them and they are not from this very step. A
    /// caller who gives both a rate and a tolerance has chosen the units.
    pub(super) fn renew_scales(&mut self) -> bool {
        let Settings { rate, tolerance, .. } = self.now.settings;
        let is_wanted = self.now.method.is_scale_free() && (rate.is_none() || tolerance.is_none());
        let is_due = is_wanted
            && self.gradient_norm() > 0.0
            && self.now.units.measured_at != Some(self.now.steps);
        if is_due {
            self.measure_scales();
        }
        is_due
    }

    pub(super) fn measure_scales(&mut self) {
        let Checkpoint { settings, steps, point, units, .. } = &mut self.now;
        let problem = settings.problem(&self.objective as &dyn Objective<F>);
        units.scales =
            Probing::affordable(point.weights.len(), *steps).search_scales(&problem, point);
        if units.scales.iter().all(|&scale| scale == units.scales[0]) {
            units.scales = vec![units.scales[0]];
        }
        units.measured_at = Some(*steps);
    }

    /// Brings the point's loss and gradient up to date.
    pub(super) fn refresh(&mut self) {
        if !self.searches() && self.evaluated.replace(self.now.steps) != Some(self.now.steps) {
            let Checkpoint { settings, point, shrinkage, .. } = &mut self.now;
            rows::shrink(self.objective, &mut point.weights, std::mem::replace(shrinkage, 1.0));
            settings.problem(self.objective).evaluate(point);
        }
    }

    /// The verdict if the objective has failed, or something at the point is not finite.
    pub(super) fn breakdown(&self) -> Option<Verdict> {
        let has_failed = self.objective.error_slot().is_some_and(ErrorSlot::is_set);
        let is_endless = self.now.point.loss == f64::NEG_INFINITY;
        let cause = if is_endless { Trouble::Unbounded } else { Trouble::NotFinite };
        (has_failed || !self.now.point.is_finite()).then_some((Status::Diverged, Some(cause)))
    }
}

pub(super) fn next_multiple(after: u64, of: u64) -> u64 {
    (after / of + 1).saturating_mul(of)
}

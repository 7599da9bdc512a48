//! What happens between steps: when a run is looked at, and what follows from that.

use super::steps::Pause;
use super::{Run, rows};
use crate::linear_algebra::norm;
use crate::measure::Probing;
use crate::verdict::{Finding, Progress, Surveyor, Verdict};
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
        let (in_batches, searches, may_stop) =
            (self.in_batches(), self.searches(), self.may_stop());
        let Checkpoint { method, settings, steps, point, monitor, units, .. } = &mut self.now;
        if may_stop || *steps >= REVIEW_EVERY {
            units.widen(&monitor.start, &point.weights);
        }
        // A run of fixed length has no use for the norm.
        let gradient_norm = if may_stop { norm(&point.gradient) } else { 0.0 };
        let is_due = gradient_norm <= monitor.small_gradient
            || (searches
                && may_stop
                && settings.tolerance.is_none()
                && monitor.has_slowed(point, &units.ranges));
        let has_settled = in_batches
            && settings
                .loss_tolerance
                .is_some_and(|change| monitor.loss_settled(point.loss, change));
        let course =
            monitor.review(point, gradient_norm, *steps, method.stable_rate(1.0).is_none());
        let course = course.or(has_settled.then_some(Status::Stalled)).map(|status| (status, None));
        let verdict =
            (may_stop && is_due).then(|| self.look()).flatten().or(course.filter(|_| may_stop));
        let first_renewal =
            (self.now.point.weights.len() as u64).clamp(FIRST_RENEWAL.0, FIRST_RENEWAL.1);
        if verdict.is_none() && self.now.steps >= first_renewal && self.now.steps.is_power_of_two()
        {
            self.renew_scales();
        }
        verdict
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
            Ok(_) => 1e3,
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
        // A loss that ends near zero may be the difference of terms as large as its fall.
        let noise = 16.0 * F::epsilon().wide() * monitor.fall_to(point);
        let problem = Problem { noise, ..settings.problem(&self.objective as &dyn Objective<F>) };
        Surveyor::after(problem, units.ranges.clone(), *steps)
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

//! One round: a measurement of the curvature, and descent in the basis that undoes it.

use super::policy::{self, Pace, Plan, Policy, pass_work};
use super::rebased::Rebased;
use super::{Solver, Watcher};
use crate::precondition::{Basis, Geometry};
use crate::rows::Hessian;
use crate::task::{Point, Task};
use crate::vectors::scaled;
use crate::{Error, certify};
use gd_core::{AnyMethod, Descent, Lbfgs};

/// Steps in the first round. Each later one has as many more.
const ROUND_STEPS: usize = 40;
/// A fit that needs more rounds than this has a curvature that changes too fast for L-BFGS to learn.
const SMOOTH_ROUNDS: usize = 2;
/// Stored entries that need more Newton steps than this are of no use.
const STORED_STEPS: usize = 2;
/// By how much an incomplete basis is taken to underrate the gap. With a penalty there is a true bound, which
/// saves conjugate gradients and is worth waiting for.
pub(super) const UNDERRATED: f64 = 1e2;
const UNDERRATED_WITH_PENALTY: f64 = 1e7;

/// How a round ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    Arrived,
    /// A finer measurement would pay.
    Slow,
    /// The steps ran out.
    Outgrown,
    /// L1's working set lacks a column.
    Lacking,
    /// No step lowers the objective.
    Stuck,
}

impl<'a> Solver<'a> {
    /// Newton's steps take the place of the default method alone.
    fn is_default(&self) -> bool {
        self.method == AnyMethod::Lbfgs(Lbfgs::default())
    }

    pub(super) fn plan(&self, policy: Policy) -> Plan {
        match self.task.penalty.has_l1 && !self.is_default() {
            true => policy.partial(&self.task),
            false => policy.plan(&self.task, &self.point),
        }
    }

    /// The last round's geometry, if that was kept and can be made to fit the `plan`.
    fn adapt(&mut self, plan: &Plan) -> Option<Geometry<'a>> {
        let (mut known, task, wanted) = (self.geometry.take()?, &self.task, &plan.layout);
        let are_complete = known.layout.is_complete() && wanted.is_complete();
        if are_complete && known.hessian.rows.count() < plan.rows {
            return None;
        } else if are_complete && !task.rows.source.shape.is_sparse && task.rows.outputs() == 1 {
            known.exchange(&wanted.dense);
        } else if known.layout != *wanted
            && !(are_complete && wanted.dense.iter().all(|&place| known.layout.has(place)))
        {
            return None;
        }
        if task.penalty.has_l2 || !are_complete {
            known.refactor(task, &self.in_play(plan));
        }
        Some(known)
    }

    /// Weights that are 0 where the basis can wait. Under L1 a step factors what it needs, when it does. A
    /// sample is factored at once, to show what it has missed.
    fn in_play(&self, plan: &Plan) -> Vec<f64> {
        let can_wait = plan.layout.is_complete() && plan.rows == self.task.rows.count();
        scaled(f64::from(!can_wait), &self.point.weights)
    }

    pub(super) fn measure(&mut self, plan: &Plan) -> Geometry<'a> {
        if let Some(known) = self.adapt(plan) {
            return known;
        }
        let (task, weights) = (&self.task, &self.point.weights);
        let on = |rows| {
            Geometry::measure(
                task,
                Hessian::at(rows, weights, self.caution),
                plan.layout.clone(),
                &self.in_play(plan),
            )
        };
        let geometry = on(task.rows.sample(plan.rows));
        // What is flat in a sample may be a rare category that it missed.
        let is_doubtful = geometry.hessian.rows.count() < task.rows.count()
            && (geometry.flat_directions().next().is_some()
                || geometry.gram.loose.iter().any(|loose| loose.curvature == 0.0));
        if is_doubtful { on(task.rows.clone()) } else { geometry }
    }

    /// Measures, and descends until the estimate of the gap is below `goal`. If it is `for_proof`, that
    /// is the gap which the certificate will find.
    pub(super) fn round(
        &mut self,
        goal: &dyn Fn(&Task<'_>, &Point) -> f64,
        for_proof: bool,
        watcher: Watcher<'_>,
    ) -> Result<(Geometry<'a>, End), Error> {
        // Once descent has cost as much as a measurement, that is worth making.
        let spent = self.steps as f64 * pass_work(&self.task.rows);
        self.policy.allowance = self.policy.allowance.max(spent);
        let plan = self.plan(self.policy);
        let (task, is_complete) = (self.task.clone(), plan.layout.is_complete());
        let is_finest = is_complete && plan.rows == task.rows.count();
        let finer =
            if is_finest { self.policy } else { self.policy.finer(&task, &self.point, &plan) };
        let next = (!is_finest).then(|| self.plan(finer));
        let mut pace = Pace::new(&task.rows, &plan, next.as_ref().unwrap_or(&plan));
        let mut geometry = self.measure(&plan);
        self.rounds += 1;
        // Stored entries end a fit in a step or two, unless they lack digits that the rows have.
        geometry.stored.take_if(|_| self.rounds > 1);
        let is_stored = geometry.stored.is_some();

        // Along a separation the curvature keeps falling, and has to be measured more often.
        let most_steps =
            ROUND_STEPS * self.rounds / if task.may_separate() && !is_complete { 4 } else { 1 };
        let stretch = task.rows.count() as f64 / geometry.hessian.rows.count() as f64;
        let means = if is_complete { vec![] } else { geometry.means(&task) };
        // A point that the certificate has refused is not offered again.
        let fewest_steps = usize::from(self.was_refused);
        let mut review = |point: &Point, fall: f64| {
            let estimate = match (for_proof, is_complete, !task.penalty.is_none()) {
                (false, ..) => fall,
                (_, true, _) => stretch * fall,
                (.., true) => certify::gap_of_penalty(&task, point, point.gradient.clone(), &means)
                    .min(UNDERRATED_WITH_PENALTY * fall)
                    .max(fall),
                _ => UNDERRATED * fall,
            };
            let (objective, goal) = (task.objective(point), goal(&task, point));
            // Below a summed loss of ln 2, every row is on its own side.
            let is_separated = task.may_separate()
                && task.rows.family().is_classifier()
                && pace.steps() > 0
                && objective * (task.rows.count() as f64) < 0.5;
            if (estimate <= goal && pace.steps() >= fewest_steps)
                || objective <= certify::allowed_gap(&task, point)
                || is_separated
            {
                Some(End::Arrived)
            } else if pace.is_slow(estimate, goal) || (is_stored && pace.steps() > STORED_STEPS) {
                Some(End::Slow)
            } else {
                (pace.steps() > most_steps).then_some(End::Outgrown)
            }
        };
        let is_exact = geometry.is_exact(&task.rows) && self.is_default();
        // Least squares is its own quadratic model, so only a proof needs the rows again.
        let has_all_places = || {
            geometry.layout.dense.len() + geometry.layout.levels.len() == task.rows.places().len()
        };
        let is_own_model = !for_proof
            && task.rows.family().is_quadratic()
            && (is_stored || (is_exact && has_all_places()));
        let end = match (task.penalty.has_l1, is_complete) {
            (true, true) => self.by_newton(&mut geometry, is_own_model, &mut review, watcher),
            (false, true) if is_own_model || (is_exact && self.rounds > SMOOTH_ROUNDS) => {
                self.by_newton(&mut geometry, is_own_model, &mut review, watcher)
            }
            (false, false) if is_stored && self.is_default() => {
                self.by_newton(&mut geometry, is_own_model, &mut review, watcher)
            }
            (true, false) => {
                self.by_method(&geometry.diagonal(&task), false, &mut review, watcher)?
            }
            (false, _) => self.by_method(&geometry.basis, is_complete, &mut review, watcher)?,
        };
        self.steps += pace.steps();
        if end == End::Slow || end == End::Stuck {
            self.policy = finer;
        } else if end == End::Outgrown && !is_complete {
            self.policy = self.policy.grown();
        }
        Ok((geometry, end))
    }

    /// Runs the method of `gd-core` in `basis`.
    fn by_method(
        &mut self,
        basis: &Basis<'a>,
        is_complete: bool,
        review: &mut dyn FnMut(&Point, f64) -> Option<End>,
        watcher: Watcher<'_>,
    ) -> Result<End, Error> {
        let (task, rows) = (&self.task, &self.task.rows);
        let objective = Rebased::new(task, basis, self.point.clone());
        // A diagonal of ones is shared among as many curved directions as there are rows. A first step
        // that ignores this lands where most rows have no curvature left, and the way back is slow.
        let rate =
            if is_complete { 1.0 } else { (rows.count() as f64 / rows.width() as f64).min(1.0) };
        let descent =
            Descent::new(&objective, self.method).rate(rate).l1(f64::from(task.penalty.has_l1));
        let mut run = descent.tolerance(0.0).max_steps(u64::MAX).start(objective.start.clone())?;
        let end = loop {
            self.point = objective.at(&run.weights().to_vec()).clone();
            self.left = (run.gradient_norm() * objective.unit).powi(2) / 2.0;
            if run.steps() > 0 {
                watcher(task.objective(&self.point));
            }
            if let Some(end) = review(&self.point, self.left) {
                break end;
            } else if !run.step() {
                break End::Stuck;
            }
        };
        Ok(end)
    }

    fn by_newton(
        &mut self,
        geometry: &mut Geometry<'a>,
        is_own_model: bool,
        review: &mut dyn FnMut(&Point, f64) -> Option<End>,
        watcher: Watcher<'_>,
    ) -> End {
        loop {
            let step;
            (step, self.left) = self.newton_step(geometry);
            let keeps_zeros =
                self.point.weights.iter().zip(&step).all(|(w, d)| (*w == 0.0) == (w + d == 0.0));
            match review(&self.point, self.left) {
                Some(End::Arrived) if !keeps_zeros => {}
                Some(end) if self.has_all_columns(geometry) => return end,
                _ => {}
            }
            let is_taken = is_own_model && self.extrapolate(geometry, &step);
            let end = if is_taken { None } else { self.line_search(&step, self.left) };
            watcher(self.objective());
            if let Some(end) = end {
                return end;
            }
            if !self.has_all_columns(geometry) {
                return End::Lacking;
            } else if self.left <= self.task.floor(&self.point) {
                return End::Outgrown;
            }
        }
    }

    /// Whether the working set has every column that would leave 0.
    fn has_all_columns(&self, geometry: &Geometry<'_>) -> bool {
        !self.task.penalty.has_l1
            || policy::violations(&self.task, &self.point, 1.0)
                .iter()
                .all(|&(place, _)| geometry.layout.has(place))
    }
}

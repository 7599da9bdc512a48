//! Single Newton steps, for where the objective no longer resolves what a method does.

use super::{Solver, lasso};
use crate::certify::{self, Proof};
use crate::precondition::Geometry;
use crate::task::Point;
use crate::vectors::{add_scaled, dot, scaled};

/// The share of its predicted fall that a step must achieve.
const ARMIJO: f64 = 1e-4;
/// How often a step is doubled.
const DOUBLINGS: i32 = 6;

impl<'a> Solver<'a> {
    fn moved(&self, length: f64, step: &[f64]) -> Point {
        let mut weights = self.point.weights.clone();
        add_scaled(&mut weights, length, step);
        self.task.evaluate(weights)
    }

    /// Moves to `trial` if that lowers the objective by `fall`, as far as rounding can tell.
    pub(super) fn accept(&mut self, trial: Point, fall: f64) -> bool {
        let is_lower = self.task.objective(&trial)
            <= self.objective() - fall + self.task.objective_rounding(&self.point);
        if is_lower {
            self.point = trial;
        }
        is_lower
    }

    /// Halves `step` until it achieves a little of the `fall` that it predicts (Armijo's rule).
    pub(super) fn line_search(&mut self, step: &[f64], fall: f64) -> bool {
        let mut lengths = (0..f64::MANTISSA_DIGITS as i32).map(|halvings| 0.5f64.powi(halvings));
        lengths.any(|length| self.accept(self.moved(length, step), ARMIJO * length * fall))
    }

    /// Takes a Newton step in the free coordinates.
    pub(super) fn follow_newton(&mut self, step: &[f64]) {
        let (task, from) = (self.task.clone(), self.point.weights.clone());
        let fall = task.predicted_fall(&self.point, step);
        if task.penalty.has_l1 {
            let stop_at_zero =
                |i: usize| match task.penalty.l1[i] > 0.0 && from[i] * (from[i] + step[i]) < 0.0 {
                    true => -from[i],
                    false => step[i],
                };
            let stopped = Vec::from_iter((0..step.len()).map(stop_at_zero));
            if !self.accept(self.moved(1.0, &stopped), 0.0) {
                self.line_search(step, fall);
            }
        } else if self.line_search(step, fall) && !task.rows.family().is_quadratic() {
            // Newton's method moves a row whose loss is e⁻ᶻ by 1 at a time, however far it has to go.
            // While the objective does not turn upwards, the step is doubled.
            for length in (0..DOUBLINGS).map(|doublings| 2f64.powi(doublings)) {
                let trial = self.moved(length, step);
                if dot(&task.smooth_gradient(&trial), step) > task.floor(&trial)
                    || !self.accept(trial, 0.0)
                {
                    break;
                }
            }
        }
    }

    /// Newton's steps with the Hessian of all rows, for as long as they shrink. Returns what is left.
    pub(super) fn polish(&mut self, geometry: &mut Geometry<'a>, mut proof: Proof) -> Proof {
        let (task, mut last) = (self.task.clone(), f64::INFINITY);
        let is_exact =
            geometry.layout.is_complete() && geometry.hessian.rows.count() == task.rows.count();
        if !(is_exact && task.rows.family().is_quadratic()) {
            self.caution = 0.0;
            let plan = self.plan(self.policy.thorough(&task.rows));
            if plan.layout.is_complete() || geometry.layout.is_complete() {
                *geometry = self.measure(&plan);
            }
        }
        loop {
            let (step, fall) = if geometry.layout.is_complete() && task.penalty.has_l1 {
                lasso::step(&task, &self.point, geometry)
            } else {
                geometry.follow(&task, &self.point.weights);
                let step = match geometry.layout.is_complete() {
                    true => scaled(-1.0, &geometry.basis.solve(&task.free_gradient(&self.point))),
                    false => certify::newton_step(&task, &self.point, geometry).1,
                };
                let fall = task.predicted_fall(&self.point, &step);
                (step, fall)
            };
            if fall <= proof.gap || proof.step.is_none() {
                proof = Proof { gap: fall, step: Some(step.clone()) };
            }
            let is_done = !geometry.layout.is_complete() && last.is_finite();
            if is_done || fall >= last / 4.0 || !self.accept(self.moved(1.0, &step), 0.0) {
                return proof;
            }
            last = fall;
        }
    }
}

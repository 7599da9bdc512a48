//! Single Newton steps: under L1, where outliers make the curvature change too fast for L-BFGS, and where
//! the objective no longer resolves what a method does.

use super::round::{End, UNDERRATED};
use super::{CAUTION, Solver, lasso};
use crate::certify::{self, Proof};
use crate::precondition::Geometry;
use crate::task::Point;
use crate::vectors::{add_scaled, dot};

/// Wolfe's conditions: a step achieves this share of the fall that it predicts, and leaves less than this
/// share of the slope.
const ARMIJO: f64 = 1e-4;
const FLATTENED: f64 = 0.25;
/// Steps that lower the predicted fall by this factor show that their Hessian is right to within a fifth.
const QUICK: f64 = 25.0;
/// How often a step is doubled.
const DOUBLINGS: i32 = 6;
/// The share of the loss that may be rounding, where it comes from a Gram matrix.
const EXTRAPOLATION_ERROR: f64 = 1e-10;

/// The loss of least squares after a `step`, which the Hessian maps to `bent`, unless too many digits cancel
/// in steps that have come to this `gross` length.
pub(super) fn quadratic_loss(
    point: &Point,
    (step, bent): (&[f64], &[f64]),
    gross: f64,
) -> Option<f64> {
    let loss = point.loss + dot(&point.gradient, step) + dot(bent, step) / 2.0;
    (f64::EPSILON * gross * gross < EXTRAPOLATION_ERROR * loss).then_some(loss)
}

impl<'a> Solver<'a> {
    /// The step to the minimum of the quadratic model, and the fall that it predicts.
    pub(super) fn newton_step(&self, geometry: &mut Geometry<'a>) -> (Vec<f64>, f64) {
        let (task, point) = (&self.task, &self.point);
        if geometry.layout.is_complete() && task.penalty.has_l1 {
            return lasso::step(task, point, geometry);
        }
        geometry.follow(task, &point.weights);
        let step = match geometry.has_all_entries() {
            true => geometry.step(task, point, self.slack * self.objective() / UNDERRATED),
            false => certify::newton_step(task, point, geometry).1,
        };
        let fall = task.predicted_fall(point, &step);
        (step, fall)
    }

    fn moved(&self, length: f64, step: &[f64]) -> Point {
        let mut weights = self.point.weights.clone();
        add_scaled(&mut weights, length, step);
        self.task.evaluate(weights)
    }

    /// Moves to `trial` if that lowers the objective by `fall`, as far as rounding can tell.
    pub(super) fn accept(&mut self, trial: Point, fall: f64) -> bool {
        let allowed = self.objective() - fall + self.task.objective_rounding(&self.point);
        let is_lower = self.task.objective(&trial) <= allowed;
        if is_lower {
            (self.point, self.extrapolated) = (trial, 0.0);
        }
        is_lower
    }

    /// Takes a `step` of least squares by its Gram matrix alone, unless too many digits would cancel.
    pub(super) fn extrapolate(&mut self, geometry: &Geometry<'_>, step: &[f64]) -> bool {
        let (point, bent) = (&mut self.point, geometry.times(step));
        self.extrapolated += geometry.gram.gross(step);
        let Some(loss) = quadratic_loss(point, (step, &bent), self.extrapolated) else {
            return false;
        };
        point.loss = loss;
        add_scaled(&mut point.weights, 1.0, step);
        add_scaled(&mut point.gradient, 1.0, &bent);
        true
    }

    fn slope(&self, point: &Point, step: &[f64]) -> f64 {
        dot(&self.task.free_gradient(point), step)
    }

    /// Moves along `step`, which predicts this `fall`. Returns why the round ends, unless the whole step was right.
    pub(super) fn line_search(&mut self, step: &[f64], fall: f64) -> Option<End> {
        let is_curved = !self.task.rows.family().is_quadratic();
        let steep = self.task.floor(&self.point) - FLATTENED * 2.0 * fall;
        if self.accept(self.moved(1.0, step), ARMIJO * fall) {
            // Newton's method moves a row whose loss is e⁻ᶻ by 1 at a time, however far it has to go.
            let doublings =
                if is_curved && self.slope(&self.point, step) <= steep { DOUBLINGS } else { 0 };
            for length in (0..doublings).map(|doubled| 2f64.powi(doubled)) {
                let trial = self.moved(length, step);
                if self.slope(&trial, step) > self.task.floor(&trial) || !self.accept(trial, 0.0) {
                    break;
                }
            }
            // An outlier on the wrong side has far to go, and caution holds it back.
            self.caution *= if doublings > 0 { CAUTION } else { 1.0 };
            return (doublings > 0).then_some(End::Slow);
        }
        // The loss of an outlier rises like a wall. Bisection ends at its foot, where its curvature shows.
        let mut has_moved = false;
        self.caution = (self.caution / CAUTION).clamp(CAUTION.powi(4), CAUTION);
        for length in (1..f64::MANTISSA_DIGITS as i32).map(|halved| 0.5f64.powi(halved)) {
            has_moved |= self.accept(self.moved(length, step), ARMIJO * length * fall);
            if has_moved && !(is_curved && self.slope(&self.point, step) < steep) {
                break;
            }
        }
        Some(if has_moved { End::Slow } else { End::Stuck })
    }

    /// Takes a Newton step in the free coordinates. A weight that would pass 0 stops there, if that helps.
    pub(super) fn follow_newton(&mut self, step: &[f64]) {
        let (from, penalty) = (&self.point.weights, &self.task.penalty);
        let passes = |i: usize| penalty.l1[i] > 0.0 && from[i] * (from[i] + step[i]) < 0.0;
        let stopped =
            Vec::from_iter((0..step.len()).map(|i| if passes(i) { -from[i] } else { step[i] }));
        if stopped == step || !self.accept(self.moved(1.0, &stopped), 0.0) {
            self.line_search(step, self.task.predicted_fall(&self.point, step));
        }
    }

    /// Newton's steps with the Hessian at hand, for as long as they converge so fast that a better one would not
    /// pay. Returns whether all weights have their digits.
    pub(super) fn gain_digits(&mut self, geometry: &mut Geometry<'a>, proof: &mut Proof) -> bool {
        let mut last = None;
        loop {
            let digits = certify::digits(&self.task, &self.point, geometry, proof, false);
            if digits.iter().all(|&digits| digits == certify::MOST_DIGITS) {
                return true;
            } else if !geometry.layout.is_complete() {
                return false;
            }
            let (step, before) = last.unwrap_or_else(|| self.newton_step(geometry));
            if !self.accept(self.moved(1.0, &step), 0.0) {
                return false;
            }
            let (step, fall) = self.newton_step(geometry);
            // The old step no longer leads from the point, whatever the new one shows.
            proof.step = Some(step.clone());
            if fall * QUICK >= before {
                return false;
            }
            (proof.gap, last) = (proof.gap.min(2.0 * fall), Some((step, fall)));
        }
    }

    /// Newton's steps with the Hessian of all rows, for as long as they shrink. Returns what is left.
    pub(super) fn polish(&mut self, geometry: &mut Geometry<'a>, mut proof: Proof) -> Proof {
        let (rows, mut last) = (self.task.rows.clone(), f64::INFINITY);
        let has_all_rows = geometry.hessian.rows.count() == rows.count();
        if !(geometry.has_all_entries() && has_all_rows && rows.family().is_quadratic()) {
            self.caution = 0.0;
            let plan = self.plan(self.policy.thorough(&rows));
            if plan.layout.is_complete() || geometry.layout.is_complete() {
                *geometry = self.measure(&plan);
            }
        }
        loop {
            let (step, fall) = self.newton_step(geometry);
            if fall <= proof.gap || proof.step.is_none() {
                proof = Proof { gap: fall, step: Some(step.clone()) };
            }
            // Conjugate gradients are dear, and one of their steps is enough.
            let is_done = !geometry.layout.is_complete() && last.is_finite();
            if is_done || fall >= last / 4.0 || !self.accept(self.moved(1.0, &step), 0.0) {
                return proof;
            }
            last = fall;
        }
    }
}

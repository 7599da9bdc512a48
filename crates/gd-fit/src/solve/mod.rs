//! The way to the optimum, in rounds. Each measures the curvature where the last one ended, and descends
//! in the basis that undoes it, until the certificate is worth asking or a new measurement would pay.

pub(crate) mod by_rule;
pub(crate) mod cross_validation;
mod lasso;
mod policy;
mod rebased;

use crate::certify::{self, Proof, Separation, Verdict};
use crate::precondition::Geometry;
use crate::rows::Hessian;
use crate::task::{Penalty, Point, Task};
use crate::vectors::{add_scaled, dot, scaled};
use crate::{Error, Status};
use gd_core::{AnyMethod, Descent, Lbfgs};
use policy::{LITTLE_WORK, Pace, Plan, Policy, pass_work};
use rebased::Rebased;
use std::ops::Range;
use std::sync::Arc;

/// The work after which a fit gives up, in steps, and in rounds.
const MOST_STEPS: usize = 20_000;
const MOST_ROUNDS: usize = 1000;
/// Rounds in a row that gain nothing, after which a fit has stalled.
const PATIENCE: usize = 4;
/// Steps in the first round. Each later one has as many more.
const ROUND_STEPS: usize = 40;
/// Until the optimum is near, no row asks Newton's method to move it by more than 16.
const CAUTION: f64 = 1.0 / 16.0;
/// By how much an incomplete basis is taken to underrate the gap. With L2 there is a true bound, which
/// saves conjugate gradients and is worth waiting for.
const UNDERRATED: f64 = 1e2;
const UNDERRATED_WITH_L2: f64 = 1e7;
/// A slow fit that has this share of its objective left to gain is examined for a separation.
const SUSPECT: f64 = 1e-6;
/// The work of a pass up to which a fit goes on to its last digits unasked.
const POLISHED_UNASKED: f64 = LITTLE_WORK / 4.0;

/// Called with the objective after each step.
pub(crate) type Watcher<'w> = &'w dyn Fn(f64);

pub(crate) struct Solution {
    pub weights: Vec<f64>,
    pub objective: f64,
    pub status: Status,
    pub separation: Option<Separation>,
    /// Columns that depend on each other.
    pub undetermined: Vec<usize>,
    /// The right digits of each weight, if it has converged.
    pub digits: Vec<u8>,
}

impl Solution {
    pub fn new(weights: Vec<f64>, objective: f64, status: Status) -> Self {
        Self { weights, objective, status, separation: None, undetermined: vec![], digits: vec![] }
    }
}

/// How a round ended.
#[derive(Clone, Copy, PartialEq)]
enum End {
    Arrived,
    /// A finer measurement would pay.
    Slow,
    /// The steps ran out, or L1's working set lacks a column.
    Outgrown,
    /// No step lowers the objective.
    Stuck,
}

pub(crate) struct Solver<'a> {
    task: Task<'a>,
    method: AnyMethod,
    policy: Policy,
    pub point: Point,
    /// The last round's, if it arrived.
    geometry: Option<Geometry<'a>>,
    /// The last estimate of the fall that is left.
    left: f64,
    caution: f64,
    rounds: usize,
    steps: usize,
}

impl<'a> Solver<'a> {
    /// Starts from `weights`, or from the null fit if that is better.
    pub fn new(task: Task<'a>, method: AnyMethod, mut weights: Vec<f64>) -> Result<Self, Error> {
        task.rows.centre_classes(&mut weights, task.shiftable());
        let given =
            (weights != task.null.weights).then(|| task.evaluate_finite(weights).ok()).flatten();
        let point = match given {
            Some(point) if task.objective(&point) < task.null.loss => point,
            given => {
                let null = task.evaluate_finite(task.null.weights.clone())?;
                given.filter(|point| task.objective(point) < null.loss).unwrap_or(null)
            }
        };
        let policy = Policy::new(&task);
        Ok(Self {
            task,
            method,
            policy,
            point,
            geometry: None,
            left: f64::INFINITY,
            caution: CAUTION,
            rounds: 0,
            steps: 0,
        })
    }

    /// Starts from a rough fit to an eighth of the rows, if the data is large enough for that to pay.
    pub fn from_sample(task: Task<'a>, method: AnyMethod) -> Result<Self, Error> {
        let (rows, mut start) = (&task.rows, task.null.weights.clone());
        let sample = rows.count() / 8;
        // A rare class leaves the rows little curvature, and a sample little to learn from.
        let informative = sample as f64 * task.null.curvature / rows.width() as f64;
        if informative >= 5.0
            && pass_work(rows) > LITTLE_WORK / 8.0
            && !rows.family().is_quadratic()
        {
            let mut rough = Self::from_sample(task.on(rows.sample(sample)), method)?;
            // Coming closer to the sample's optimum than chance has put it to the real one gains nothing.
            rough.approach(0.05 * rows.dimension() as f64 / sample as f64)?;
            start = rough.point.weights;
        }
        Self::new(task, method, start)
    }

    /// Goes on from the same point and geometry under another penalty.
    pub fn change(&mut self, penalty: Arc<Penalty>) {
        (self.task.penalty, self.rounds, self.steps) = (penalty, 0, 0);
        self.policy.allowance = self.policy.allowance.max(Policy::new(&self.task).allowance);
    }

    /// Descends until about a share `tolerance` of the objective is left to gain. It proves nothing.
    pub fn approach(&mut self, tolerance: f64) -> Result<(), Error> {
        let goal = |task: &Task<'_>, point: &Point| {
            (tolerance * task.objective(point)).max(certify::allowed_gap(task, point))
        };
        let mut idle = 0;
        while idle < PATIENCE && !self.is_spent() {
            let before = self.objective();
            let (geometry, end) = self.round(&goal, false, &|_| {})?;
            if end == End::Arrived {
                self.geometry = Some(geometry);
                break;
            }
            idle = if before - self.objective() > tolerance * before { 0 } else { idle + 1 };
        }
        Ok(())
    }

    /// Descends until the certificate has a verdict. With `polish`, it then goes on to the last digits.
    pub fn solve(
        mut self,
        factors: &[Range<usize>],
        polish: bool,
        watcher: Watcher<'_>,
    ) -> Result<Solution, Error> {
        let (mut strictness, mut idle, mut lowest) = (0.5, 0, f64::INFINITY);
        watcher(self.objective());
        loop {
            let before = self.objective();
            let goal =
                |task: &Task<'_>, point: &Point| strictness * certify::allowed_gap(task, point);
            let (mut geometry, end) = self.round(&goal, true, watcher)?;
            let has_gained = before - self.objective() > self.task.objective_rounding(&self.point);
            idle = if has_gained || self.left < lowest / 2.0 { 0 } else { idle + 1 };
            lowest = lowest.min(self.left);

            let is_last = idle >= PATIENCE || self.is_spent();
            let is_suspect = self.task.may_separate()
                && self.rounds > 2
                && self.left <= SUSPECT * self.objective();
            if !(is_last || is_suspect || matches!(end, End::Arrived | End::Stuck)) {
                continue;
            }
            geometry.follow(&self.task, &self.point.weights);
            match certify::judge(&self.task, &self.point, &geometry, factors) {
                Verdict::Optimal(proof) => return Ok(self.finish(geometry, proof, polish, watcher)),
                Verdict::Separable(separation) => {
                    let undetermined = self.undetermined(&geometry);
                    let separation = Some(separation);
                    return Ok(Solution {
                        separation,
                        undetermined,
                        ..self.solution(Status::Separable)
                    });
                }
                Verdict::Open(_) if is_last => {
                    let status = if self.is_spent() { Status::StepLimit } else { Status::Stalled };
                    return Ok(self.solution(status));
                }
                Verdict::Open(step) => {
                    strictness *= if end == End::Arrived { 0.1 } else { 1.0 };
                    self.caution = 0.0;
                    self.policy.growth = self.policy.growth.saturating_mul(4);
                    self.follow_newton(&step);
                    watcher(self.objective());
                }
            }
        }
    }

    fn objective(&self) -> f64 {
        self.task.objective(&self.point)
    }

    fn is_spent(&self) -> bool {
        self.rounds >= MOST_ROUNDS || self.steps >= MOST_STEPS
    }

    fn solution(&self, status: Status) -> Solution {
        Solution::new(self.point.weights.clone(), self.objective(), status)
    }

    fn undetermined(&self, geometry: &Geometry<'a>) -> Vec<usize> {
        let (rows, places) = (&self.task.rows, self.task.rows.places());
        if self.task.penalty.is_none() && places.len() > rows.count() {
            return places[rows.intercept()..]
                .iter()
                .map(|place| place - rows.intercept())
                .collect();
        }
        certify::undetermined(&self.task, &self.point, geometry)
    }

    fn plan(&self, policy: Policy) -> Plan {
        // Under L1 a complete Gram matrix takes the place of the method, so it stands in for the default alone.
        match self.task.penalty.has_l1 && self.method != AnyMethod::Lbfgs(Lbfgs::default()) {
            true => policy.partial(&self.task),
            false => policy.plan(&self.task, &self.point),
        }
    }

    fn measure(&mut self, plan: &Plan) -> Geometry<'a> {
        let (task, weights) = (&self.task, &self.point.weights);
        if let Some(mut known) = self.geometry.take().filter(|known| known.layout == plan.layout) {
            known.refactor(task, weights);
            return known;
        }
        let on = |rows| {
            Geometry::measure(
                task,
                Hessian::at(rows, weights, self.caution),
                plan.layout.clone(),
                weights,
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
    fn round(
        &mut self,
        goal: &dyn Fn(&Task<'_>, &Point) -> f64,
        for_proof: bool,
        watcher: Watcher<'_>,
    ) -> Result<(Geometry<'a>, End), Error> {
        // Once descent has cost as much as a measurement, that is worth making.
        let spent = self.steps as f64 * pass_work(&self.task.rows);
        self.policy.allowance = self.policy.allowance.max(spent);
        let plan = self.plan(self.policy);
        let (mut geometry, finer) =
            (self.measure(&plan), self.policy.finer(&self.task, &self.point, &plan));
        let (task, is_complete) = (self.task.clone(), plan.layout.is_complete());
        let mut pace = Pace::new(&task.rows, &self.plan(finer));
        self.rounds += 1;

        let most_steps = ROUND_STEPS * self.rounds;
        let stretch = task.rows.count() as f64 / geometry.hessian.rows.count() as f64;
        let mut review = |point: &Point, fall: f64| {
            let estimate = match (for_proof, is_complete, task.penalty.has_l2) {
                (false, ..) => fall,
                (_, true, _) => 2.0 * stretch * fall,
                (.., true) => {
                    certify::gap_of_penalty(&task, point).min(UNDERRATED_WITH_L2 * fall).max(fall)
                }
                _ => UNDERRATED * fall,
            };
            let (objective, goal) = (task.objective(point), goal(&task, point));
            // Below a summed loss of ln 2, every row is on its own side.
            let is_separated = task.may_separate()
                && pace.steps() > 0
                && objective * (task.rows.count() as f64) < 0.5;
            if estimate <= goal || objective <= certify::allowed_gap(&task, point) || is_separated {
                Some(End::Arrived)
            } else if pace.is_slow(estimate, goal) {
                Some(End::Slow)
            } else {
                (pace.steps() > most_steps).then_some(End::Outgrown)
            }
        };
        let end = match (task.penalty.has_l1, is_complete) {
            (true, true) => self.by_proximal_newton(&mut geometry, &mut review, watcher),
            (true, false) => {
                self.by_method(&geometry.diagonal(&task), false, &mut review, watcher)?
            }
            (false, _) => self.by_method(&geometry.basis, is_complete, &mut review, watcher)?,
        };
        self.steps += pace.steps();
        if end == End::Slow || end == End::Stuck {
            self.policy = finer;
        }
        Ok((geometry, end))
    }

    /// Runs the method of `gd-core` in `basis`.
    fn by_method(
        &mut self,
        basis: &crate::precondition::Basis<'a>,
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

    fn by_proximal_newton(
        &mut self,
        geometry: &mut Geometry<'a>,
        review: &mut dyn FnMut(&Point, f64) -> Option<End>,
        watcher: Watcher<'_>,
    ) -> End {
        loop {
            let step;
            (step, self.left) = lasso::step(&self.task, &self.point, geometry);
            let keeps_zeros =
                self.point.weights.iter().zip(&step).all(|(w, d)| (*w == 0.0) == (w + d == 0.0));
            match review(&self.point, self.left) {
                Some(End::Arrived) if !keeps_zeros => {}
                Some(end) if self.has_all_columns(geometry) => return end,
                _ => {}
            }
            if !self.line_search(&step, self.left) {
                return End::Stuck;
            }
            watcher(self.objective());
            if !self.has_all_columns(geometry) || self.left <= self.task.floor(&self.point) {
                return End::Outgrown;
            }
        }
    }

    /// Whether the working set has every column that would leave 0.
    fn has_all_columns(&self, geometry: &Geometry<'_>) -> bool {
        let sets = [&geometry.layout.dense, &geometry.layout.levels];
        let violations = policy::violations(&self.task, &self.point);
        violations.iter().all(|(place, _)| sets.iter().any(|set| set.binary_search(place).is_ok()))
    }

    fn moved(&self, length: f64, step: &[f64]) -> Point {
        let mut weights = self.point.weights.clone();
        add_scaled(&mut weights, length, step);
        self.task.evaluate(weights)
    }

    /// Moves to `trial` if that lowers the objective by `fall`, as far as rounding can tell.
    fn accept(&mut self, trial: Point, fall: f64) -> bool {
        let is_lower = self.task.objective(&trial)
            <= self.objective() - fall + self.task.objective_rounding(&self.point);
        if is_lower {
            self.point = trial;
        }
        is_lower
    }

    /// Halves `step` until it achieves a little of the `fall` that it predicts (Armijo's rule).
    fn line_search(&mut self, step: &[f64], fall: f64) -> bool {
        let mut lengths = (0..f64::MANTISSA_DIGITS as i32).map(|halvings| 0.5f64.powi(halvings));
        lengths.any(|length| self.accept(self.moved(length, step), 1e-4 * length * fall))
    }

    /// Takes a Newton step in the free coordinates.
    fn follow_newton(&mut self, step: &[f64]) {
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
            for length in (0..6).map(|doublings| 2f64.powi(doublings)) {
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
    fn polish(&mut self, geometry: &mut Geometry<'a>, mut proof: Proof) -> Proof {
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

    fn finish(
        mut self,
        mut geometry: Geometry<'a>,
        mut proof: Proof,
        polish: bool,
        watcher: Watcher<'_>,
    ) -> Solution {
        let task = self.task.clone();
        let mut digits = certify::digits(&task, &self.point, &geometry, &proof);
        let is_cheap = pass_work(&task.rows)
            <= POLISHED_UNASKED / if geometry.layout.is_complete() { 1.0 } else { 16.0 };
        if is_cheap || (polish && digits.iter().any(|&digits| digits < certify::MOST_DIGITS)) {
            proof = self.polish(&mut geometry, proof);
            digits = certify::digits(&task, &self.point, &geometry, &proof);
            watcher(self.objective());
        }
        let undetermined = self.undetermined(&geometry);
        if task.penalty.is_none() && !undetermined.is_empty() {
            let mut weights = self.point.weights.clone();
            geometry.shrink(&task, &mut weights);
            if self.accept(task.evaluate(weights), -task.floor(&self.point)) {
                digits = certify::digits(&task, &self.point, &geometry, &proof);
            }
        }
        Solution { undetermined, digits, ..self.solution(Status::Converged) }
    }
}

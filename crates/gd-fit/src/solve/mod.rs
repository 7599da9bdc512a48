//! The way to the optimum, in rounds. Each measures the curvature where the last one ended, and descends
//! in the basis that undoes it, until the certificate is worth asking or a new measurement would pay.

pub(crate) mod by_rule;
pub(crate) mod cross_validation;
mod fold;
mod lasso;
mod newton;
mod policy;
mod rebased;
mod round;
pub(crate) mod standard_errors;

use crate::certify::{self, Proof, Separation, Verdict};
use crate::precondition::Geometry;
use crate::task::{Penalty, Point, Task};
use crate::{Error, Status};
use gd_core::AnyMethod;
use policy::{Policy, Start, is_cheap_to_polish};
use round::End;
use std::ops::Range;
use std::sync::Arc;

/// The work after which a fit gives up, in steps, and in rounds.
const MOST_STEPS: usize = 20_000;
const MOST_ROUNDS: usize = 1000;
/// Rounds in a row that gain nothing, after which a fit has stalled.
const PATIENCE: usize = 4;
/// Until the optimum is near, no row asks Newton's method to move it by more than 16.
const CAUTION: f64 = 1.0 / 16.0;
/// A slow fit that has this share of its objective left to gain is put to the certificate, which finds a
/// separation, or else a Newton step.
const SUSPECT: f64 = 1e-6;
/// A fit that a new penalty makes this many times worse than the null fit starts again from that.
const RESTART: f64 = 2.0;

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

pub(crate) struct Solver<'a> {
    task: Task<'a>,
    method: AnyMethod,
    policy: Policy,
    pub point: Point,
    /// The last round's, if it is still of use.
    geometry: Option<Geometry<'a>>,
    /// The last estimate of the fall that is left.
    left: f64,
    /// Σ √Hᵢᵢ·|stepᵢ| over the steps since the point was last evaluated on the rows.
    extrapolated: f64,
    /// The share of the objective that may be left, in a fit that needs no proof.
    slack: f64,
    caution: f64,
    /// Whether the certificate has refused a point.
    was_refused: bool,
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
            extrapolated: 0.0,
            slack: 0.0,
            caution: CAUTION,
            was_refused: false,
            rounds: 0,
            steps: 0,
        })
    }

    /// Starts from a rough fit to some of the rows, if the data is large enough for that to pay.
    pub fn from_sample(task: Task<'a>, method: AnyMethod) -> Result<Self, Error> {
        let (rows, null) = (&task.rows, task.null.weights.clone());
        let start = policy::start(&task);
        let (sample, mut rough) = match start {
            Start::Null => return Self::new(task, method, null),
            Start::Rough(sample) => {
                let rough = Self::from_sample(task.on(rows.sample(sample)), method)?;
                (sample, Self { policy: rough.policy.rough(), geometry: None, ..rough })
            }
            Start::Shared(sample) => {
                let exact = Self::new(task.on(rows.sample(sample)), method, null)?;
                (sample, Self { policy: exact.policy.thorough(rows), ..exact })
            }
        };
        // Coming closer to the sample's optimum than chance has put it to the real one gains nothing.
        rough.approach(0.05 * rows.dimension() as f64 / sample as f64)?;
        // What is flat in a sample may be a rare category that it missed.
        let is_shared = matches!(start, Start::Shared(_));
        let geometry = rough.geometry.filter(|geometry| is_shared && geometry.is_plain());
        Ok(Self { geometry, ..Self::new(task, method, rough.point.weights)? })
    }

    /// Goes on from the same point and geometry under another penalty.
    pub fn change(&mut self, penalty: Arc<Penalty>) {
        (self.task.penalty, self.rounds, self.steps) = (penalty, 0, 0);
        self.policy.allowance = self.policy.allowance.max(Policy::new(&self.task).allowance);
        if self.objective() > RESTART * self.task.null.loss {
            self.accept(self.task.evaluate(self.task.null.weights.clone()), 0.0);
        }
    }

    /// For a path of penalties, along which least squares has one Hessian: that of all rows.
    pub fn for_path(mut self) -> Self {
        let rows = &self.task.rows;
        if rows.family().is_quadratic() && !rows.source.shape.is_sparse {
            self.policy = self.policy.thorough(rows);
        }
        self
    }

    /// Descends until about a share `tolerance` of the objective is left to gain. It proves nothing.
    pub fn approach(&mut self, tolerance: f64) -> Result<(), Error> {
        let goal = |task: &Task<'_>, point: &Point| {
            (tolerance * task.objective(point)).max(certify::allowed_gap(task, point))
        };
        let mut idle = 0;
        self.slack = tolerance;
        while idle < PATIENCE && !self.is_spent() {
            let before = self.objective();
            let (geometry, end) = self.round(&goal, false, &|_| {})?;
            self.geometry = matches!(end, End::Arrived | End::Lacking).then_some(geometry);
            if end == End::Arrived {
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
        let (mut strictness, mut idle, mut lowest) = (0.9, 0, f64::INFINITY);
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
            let is_crawling = self.task.may_separate()
                || (end == End::Outgrown && !geometry.layout.is_complete());
            let is_suspect =
                is_crawling && self.rounds > 2 && self.left <= SUSPECT * self.objective();
            if !(is_last || is_suspect || matches!(end, End::Arrived | End::Stuck)) {
                self.geometry = (end == End::Lacking).then_some(geometry);
                continue;
            }
            geometry.follow(&self.task, &self.point.weights);
            match certify::judge(&self.task, &self.point, &geometry, factors) {
                Verdict::Optimal(proof) => return Ok(self.finish(geometry, proof, polish, watcher)),
                Verdict::Separable(separation) => {
                    let undetermined = certify::undetermined(&self.task, &self.point, &geometry);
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
                    if end == End::Arrived {
                        (strictness, self.caution) = (strictness / 10.0, 0.0);
                    }
                    self.was_refused = true;
                    self.policy = self.policy.grown();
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

    fn finish(
        mut self,
        mut geometry: Geometry<'a>,
        mut proof: Proof,
        polish: bool,
        watcher: Watcher<'_>,
    ) -> Solution {
        let task = self.task.clone();
        let is_polished = is_cheap_to_polish(&task.rows, &geometry.layout)
            || (polish && !self.gain_digits(&mut geometry, &mut proof));
        if is_polished {
            proof = self.polish(&mut geometry, proof);
        }
        if is_polished || polish {
            watcher(self.objective());
        }
        let undetermined = certify::undetermined(&task, &self.point, &geometry);
        if task.penalty.is_none() && !undetermined.is_empty() {
            let mut weights = self.point.weights.clone();
            geometry.shrink(&task, &mut weights);
            self.accept(task.evaluate(weights), -task.floor(&self.point));
        }
        let digits = certify::digits(&task, &self.point, &geometry, &proof, is_polished);
        Solution { undetermined, digits, ..self.solution(Status::Converged) }
    }
}

//! Runs one method on a formula, and judges where it ends.
//!
//! No size of gradient suits every formula, so a small gradient only prompts a look at the
//! [`Bottom`] below the point. The run has converged if that is a minimum and the point is on it.

use anyhow::ensure;
use gd_core::ndarray::{ArrayRef1, aview1};
use gd_core::*;
use gd_formula::Formula;
use serde::Serialize;

/// The share of the first gradient's size at which the bottom is first looked at.
const SMALL: f64 = 1e-8;
/// How near the bottom a run must come, and how near if rounding stops it first.
const NEAR: f64 = 1e-8;
const NEAR_IF_STUCK: f64 = 1e-4;
/// The most numbers in a trace. A longer run keeps evenly spaced steps.
const TRACE_VALUES: u64 = 10_000_000;

/// What all methods are given.
pub struct Task<'a> {
    pub formula: &'a Formula,
    pub start: Vec<f64>,
    pub first_slope: f64,
    /// The bottom below the start.
    pub bottom: Bottom,
    pub steps: u64,
    tolerance: Option<f64>,
}

/// A method with its settings.
#[derive(Clone, Copy)]
pub struct Plan {
    pub method: AnyMethod,
    pub rate: Option<f64>,
    pub schedule: Schedule,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Converged,
    StepLimit,
    Stalled,
    Diverged,
    Saddle,
}

pub struct Solution {
    pub plan: Plan,
    pub is_tuned: bool,
    pub status: Status,
    pub outcome: Outcome,
    /// Only if the run failed or crawled.
    pub diagnosis: Option<Diagnosis>,
}

impl Plan {
    pub fn momentum(&self) -> Option<f64> {
        matches!(self.method, AnyMethod::Momentum(_) | AnyMethod::Nesterov(_))
            .then(|| self.method.momentum())
    }

    pub fn decay(&self) -> Option<f64> {
        if let Schedule::Exponential { factor } = self.schedule { Some(factor) } else { None }
    }
}

impl<'a> Task<'a> {
    pub fn new(
        formula: &'a Formula,
        start: Vec<f64>,
        steps: u64,
        tolerance: Option<f64>,
    ) -> anyhow::Result<Self> {
        let (loss, first_slope) = (formula.loss(&start), slope(formula, &aview1(&start)));
        ensure!(
            loss.is_finite(),
            "the formula is {} at the start; choose another --start",
            if loss.is_nan() { "undefined" } else { "infinite" }
        );
        ensure!(
            first_slope.is_finite(),
            "the formula has no finite slope at the start; choose another --start"
        );
        let bottom = Bottom::below(formula, start.clone())?;
        Ok(Self { formula, start, first_slope, bottom, steps, tolerance })
    }

    pub fn descent(&self, plan: Plan) -> Descent<'a, Formula, AnyMethod> {
        let mut settings = Settings::default();
        (settings.rate, settings.schedule) = (plan.rate, plan.schedule);
        let descent = Descent::new(self.formula, plan.method).settings(settings);
        descent.max_steps(self.steps).tolerance(self.tolerance.unwrap_or(0.0))
    }

    /// Refuses bad settings before any method has run.
    pub fn check(&self, plan: Plan) -> Result<(), Error> {
        self.descent(Plan { rate: plan.rate.or(Some(1.0)), ..plan })
            .start(self.start.clone())
            .map(drop)
    }

    pub fn solve(&self, plan: Plan) -> Result<Solution, Error> {
        let is_tuned = plan.rate.is_none() && plan.method.stride() != Stride::Searched;
        let plan = if is_tuned { self.tune(plan)? } else { plan };
        let (status, mut outcome) = self.run(plan)?;
        if matches!(status, Status::Converged | Status::Saddle) {
            outcome.status = gd_core::Status::Converged;
        }
        let mut diagnosis = self.descent(plan).diagnose(&outcome)?;
        // The derivatives are exact, so a mismatch means a kink too near the start for finite differences.
        diagnosis.troubles.retain(|trouble| !matches!(trouble, Trouble::WrongGradient(_)));
        diagnosis.advice.method.take_if(|method| *method == plan.method);
        let diagnosis = Some(diagnosis)
            .filter(|found| status != Status::Converged || !found.troubles.is_empty());
        Ok(Solution { plan, is_tuned, status, outcome, diagnosis })
    }

    /// Takes the solution's steps again, now that their number is known, and records them.
    pub fn retrace(&self, solution: &Solution) -> Result<Trace, Error> {
        let steps = solution.outcome.steps;
        let every = steps.saturating_mul(self.start.len() as u64).div_ceil(TRACE_VALUES).max(1);
        let descent = self.descent(solution.plan).max_steps(steps).trace_every(every);
        Ok(descent.minimize(self.start.clone())?.trace)
    }

    fn run(&self, plan: Plan) -> Result<(Status, Outcome), Error> {
        let mut run = self.descent(plan).start(self.start.clone())?;
        let mut pairs = self.start.iter().zip(&self.bottom.point);
        let starts_there = pairs.all(|(a, b)| (a - b).abs() <= 1e-14 * a.abs());
        let small = self.first_slope * if starts_there { 1.0 } else { SMALL };
        let mut next_look = small;
        loop {
            let slope = slope(self.formula, &run.weights());
            if self.tolerance.is_none() && slope <= next_look && run.loss().is_finite() {
                let bottom = Bottom::below(self.formula, run.weights().to_vec())?;
                let distance = distance(&run.weights(), &bottom);
                if let Some(status) = status_on(&bottom).filter(|_| distance <= NEAR) {
                    return Ok((status, run.stop()));
                } else if bottom.shape == Shape::Plateau {
                    // Going on would only end where the gradient underflows, which hides the slope.
                    return Ok((Status::Stalled, run.stop()));
                }
                next_look = slope * (NEAR / distance).clamp(SMALL, 0.3);
            }
            if !run.step() {
                let outcome = run.stop();
                return Ok((self.judge(&outcome, small)?, outcome));
            }
        }
    }

    /// The status of a run that ended by itself.
    fn judge(&self, outcome: &Outcome, small: f64) -> Result<Status, Error> {
        let bottom = Bottom::below(self.formula, outcome.point.to_vec())?;
        let (distance, is_small) =
            (distance(&outcome.point, &bottom), outcome.gradient_norm <= small);
        let (has_arrived, otherwise) = match (outcome.status, self.tolerance) {
            (gd_core::Status::Diverged, _) => (false, Status::Diverged),
            (gd_core::Status::StepLimit, tolerance) => {
                (tolerance.is_none() && is_small && distance <= NEAR, Status::StepLimit)
            }
            _ if bottom.shape == Shape::Endless => (false, Status::Diverged),
            (status, Some(_)) => (status == gd_core::Status::Converged, Status::Stalled),
            // A start beside the bottom leaves the gradient little room to shrink.
            _ => (distance <= if is_small { NEAR_IF_STUCK } else { 1e-3 * NEAR }, Status::Stalled),
        };
        Ok(status_on(&bottom).filter(|_| has_arrived).unwrap_or(otherwise))
    }
}

pub fn is_on(point: &ArrayRef1<f64>, bottom: &Bottom) -> bool {
    distance(point, bottom) <= NEAR
}

fn status_on(bottom: &Bottom) -> Option<Status> {
    match bottom.shape {
        Shape::Minimum => Some(Status::Converged),
        Shape::Saddle => Some(Status::Saddle),
        _ => None,
    }
}

/// The largest difference in any variable: absolute, but relative for values far above 1,000.
fn distance(point: &ArrayRef1<f64>, bottom: &Bottom) -> f64 {
    let differences =
        point.iter().zip(&bottom.point).map(|(a, b)| (a - b).abs() / (1.0 + 1e-3 * a.abs()));
    // Unlike `f64::max`, this keeps a NaN.
    differences.max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0)
}

/// The gradient's size.
fn slope(formula: &Formula, point: &ArrayRef1<f64>) -> f64 {
    let mut gradient = vec![0.0; point.len()];
    formula.loss_and_gradient(&point.to_vec(), &mut gradient);
    gradient.into_iter().fold(0.0, f64::hypot)
}

//! One round: descent in a fixed basis, until it arrives or a new basis would pay.

use crate::Error;
use crate::basis::{Basis, add_scaled};
use crate::lasso::ProximalNewton;
use crate::rebased::Rebased;
use crate::separation::SEPARATED;
use crate::task::Task;
use gd_core::{AnyMethod, Descent, Method};

/// Where passes are cheap a fit goes on to this slope, so that small coefficients have their digits too.
const POLISHED: f64 = 1e-12;

/// How near the optimum, relatively, L2 must bound the objective for that to count as proof.
const PROVEN: f64 = 1e-6;

/// What a round descends in.
pub(crate) enum Geometry {
    Scaled(Basis),
    Whitened(Basis),
    /// With the Hessian in that basis.
    Lasso(Basis, Vec<f64>),
}

/// When a round ends. A *slope* is the gradient's norm over √objective, which has no unit.
pub(crate) struct Goal {
    /// The slope at which it has arrived.
    pub tolerance: f64,
    /// The slope at which it has arrived if L2 bounds the distance that is left.
    pub provable: f64,
    /// Whether to go on from there, as far as rounding allows.
    pub polish: bool,
    /// What a new basis costs, in passes.
    pub renewal: f64,
    /// How fast the slope would then fall: the logarithm of its ratio from step to step.
    pub renewed_pace: f64,
    pub first_rate: f64,
    pub most_steps: usize,
}

pub(crate) struct Round {
    pub weights: Vec<f64>,
    pub objective: f64,
    pub steps: usize,
    pub arrived: bool,
    /// Whether L2 proves it, so that it does not depend on the basis still being a good one.
    pub proven: bool,
    pub stalled: bool,
    pub first_slope: f64,
    /// How the round moved the weights, and how Newton's method would move them next.
    pub change: Vec<f64>,
    pub next_step: Vec<f64>,
}

impl Goal {
    pub fn pursue(
        &self,
        task: Task<'_, '_>,
        geometry: &Geometry,
        method: AnyMethod,
        from: &[f64],
    ) -> Result<Round, Error> {
        let (Geometry::Scaled(basis) | Geometry::Whitened(basis) | Geometry::Lasso(basis, _)) =
            geometry;
        let (objective, start) = Rebased::new(task, basis, from, 1.0);
        let mut round = match geometry {
            Geometry::Lasso(_, hessian) => {
                self.drive(&objective, ProximalNewton::new(&objective, hessian), start)
            }
            _ => self.drive(&objective, method, start),
        }?;
        add_scaled(&mut round.change, -1.0, from);
        Ok(round)
    }

    fn drive(
        &self,
        objective: &Rebased<'_, '_>,
        method: impl Method,
        start: Vec<f64>,
    ) -> Result<Round, Error> {
        let task = objective.task;
        let mut run = Descent::new(objective, method)
            .rate(self.first_rate)
            .l1(task.l1)
            .tolerance(0.0)
            .start(start)?;
        let (mut slopes, mut lowest) = (vec![], 0);
        loop {
            let (weights, loss) =
                (objective.weights(run.weights().as_slice().unwrap_or_default()), run.loss());
            task.note_objective(loss);
            let size = loss.sqrt().max(f64::MIN_POSITIVE);
            let (steps, slope, rounding) =
                (slopes.len(), run.gradient_norm() / size, rounding(&task, &weights) / size);
            slopes.push(slope);
            lowest = if slope < slopes[lowest] { steps } else { lowest };

            let tolerance = self.tolerance + 8.0 * rounding;
            // No loss is below 0, so residuals that are all rounding are the optimum too.
            let exact = 8.0 * rounding >= 1.0;
            let proven = slope <= self.provable
                && objective.gap_bound(loss).is_some_and(|gap| gap <= PROVEN * loss);
            let arrived = slope <= tolerance || exact || proven;
            let floor = if task.is_linear() { POLISHED / 100.0 + rounding / 2.0 } else { POLISHED };
            let finished = arrived && (!self.polish || slope <= floor || steps >= lowest + 3);
            let pace = (slopes[steps / 2] / slopes[lowest]).ln() / (steps - steps / 2) as f64;
            let slow = self.is_slow(
                steps,
                pace,
                slope / if arrived { POLISHED } else { tolerance },
                arrived,
            );
            // Below a summed loss of ln 2, every row is on its own side.
            let separated = task.may_separate()
                && steps >= 2
                && loss < SEPARATED.min(0.5 / task.count() as f64);
            let done = finished || slow || separated || steps >= self.most_steps;
            if done || !run.step() {
                let (change, next_step) = (weights.clone(), objective.newton_step());
                return Ok(Round {
                    weights,
                    objective: loss,
                    steps,
                    arrived,
                    proven,
                    stalled: !done,
                    first_slope: slopes[0],
                    change,
                    next_step,
                });
            }
        }
    }

    /// Whether lowering the slope by the factor `left`, at the recent pace, takes more steps than a new
    /// basis would cost and take. Polishing gets no new basis, so it is given longer.
    fn is_slow(&self, steps: usize, pace: f64, left: f64, polishing: bool) -> bool {
        let renewed =
            self.renewal + left.ln() / self.renewed_pace + if polishing { 30.0 } else { 0.0 };
        steps as f64 >= (self.renewal / 8.0).max(2.0) && left.ln() > pace * renewed
    }
}

/// The gradient that is left at an exact linear fit, from the rounding of the margins alone.
fn rounding(task: &Task<'_, '_>, weights: &[f64]) -> f64 {
    if !task.is_linear() {
        return 0.0;
    }
    let left_in = if task.columns.centred_in_kernel { 0.0 } else { 1.0 };
    let sizes =
        task.columns.offsets().zip(weights).map(|(offset, w)| (1.0 + left_in * offset) * w.abs());
    f64::EPSILON * sizes.sum::<f64>()
}

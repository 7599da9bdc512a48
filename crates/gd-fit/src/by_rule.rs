//! A fit by a rule of the user's choice, at a rate that is found for it.

use crate::basis::Basis;
use crate::hessian::Curvatures;
use crate::rebased::Rebased;
use crate::separation::{Culprits, separates_all};
use crate::solve::{Solution, Solver};
use crate::task::{Task, sample};
use crate::whiten::Cholesky;
use crate::{Error, Status};
use gd_core::{AnyMethod, Curvature, Descent, Lbfgs, Sampler, Schedule};
use gd_data::Shuffled;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub method: AnyMethod,
    pub batch: Option<usize>,
    pub epochs: Option<u64>,
    pub seed: u64,
}

pub(crate) fn solve(task: Task<'_, '_>, plan: Plan, start: Vec<f64>) -> Result<Solution, Error> {
    let batch = plan.batch.unwrap_or(usize::MAX).min(task.count());
    let sampler = Shuffled::new(batch, plan.seed);
    let per_epoch = sampler.steps_per_epoch(task.count());
    let epochs = plan.epochs.unwrap_or((20_000 / per_epoch).clamp(10, 1000));
    let steps = epochs.saturating_mul(per_epoch).max(1);

    let basis = basis(task, batch);
    let unit = task.objective(&start).sqrt().max(1e-150);
    let (objective, origin) = Rebased::new(task, &basis, &start, unit);
    let (mut rate, schedule) = pace(task, &basis, plan.method, batch, steps)?;
    let (outcome, course) = loop {
        let descent = Descent::new(&objective, plan.method)
            .rate(rate)
            .schedule(schedule)
            .l1(task.l1)
            .batches(sampler.clone());
        let mut run = descent
            .max_steps(steps)
            .tolerance(1e-8)
            .trace_every(per_epoch * epochs.div_ceil(100).max(1))
            .start(origin.clone())?;
        while run.advance(per_epoch * epochs.div_ceil(100).max(1)) > 0
            && task.log.progress.is_some()
        {
            task.note_objective(run.loss() * unit * unit);
        }
        let outcome = run.finish();
        // A few rows of great leverage can still make the rate too large.
        let worse =
            outcome.status == gd_core::Status::Diverged || outcome.loss > outcome.trace.losses()[0];
        if !worse || rate < 1e-12 {
            let course = outcome
                .trace
                .steps()
                .iter()
                .zip(outcome.trace.losses())
                .map(|(&step, loss)| ((step / per_epoch) as f64, loss * unit * unit))
                .collect();
            break (outcome, course);
        }
        rate /= 10.0;
    };

    let weights = objective.weights(&outcome.point.to_vec());
    let solution = if outcome.status == gd_core::Status::Converged {
        // A small gradient alone does not show that there is an optimum, or only one.
        Solver::new(task, AnyMethod::Lbfgs(Lbfgs::default()), weights).solve()?
    } else {
        let culprits = if task.may_separate() { Culprits::find(&task) } else { Culprits::Unknown };
        let status = match outcome.status {
            _ if culprits.are_known()
                || (task.may_separate() && separates_all(&task, &weights)) =>
            {
                Status::Separable
            }
            gd_core::Status::StepLimit => Status::StepLimit,
            _ => Status::Stalled,
        };
        Solution { culprits, ..Solution::new(outcome.loss * unit * unit, weights, status) }
    };
    task.log.with(|_, kept| *kept = course);
    Ok(solution)
}

/// A basis from the curvature at zero, where a classifier's is greatest. It whitens unless that would
/// cost much more than the batch itself.
fn basis(task: Task<'_, '_>, batch: usize) -> Basis {
    let (size, zeros) = (task.dimension(), vec![0.0; task.dimension()]);
    if task.l1 == 0.0 && size <= (4 * batch).clamp(32, 1000) {
        let rows = sample(task.rows, task.matrix(), 20_000 + 10 * size);
        let cholesky = Cholesky::new(Curvatures::at(task.on_sample(&rows), &zeros).hessian());
        if cholesky.is_resolved() {
            return cholesky.into_basis();
        }
    }
    Basis::diagonal(&Curvatures::at(task, &zeros))
}

/// A safe rate, for an objective that starts at 1 and has a curvature of about 1 in each coordinate.
fn pace(
    task: Task<'_, '_>,
    basis: &Basis,
    method: AnyMethod,
    batch: usize,
    steps: u64,
) -> Result<(f64, Schedule), Error> {
    let fading = Schedule::Cosine { length: steps, floor: 0.0 };
    let mu = match method {
        AnyMethod::Momentum(rule) => rule.mu,
        AnyMethod::Nesterov(rule) => rule.mu,
        AnyMethod::Plain(_) => 0.0,
        // These move each coordinate by about the rate, whatever the gradient, and have a few units to go.
        AnyMethod::AdaGrad(_) => return Ok((1.0, fading)),
        _ => return Ok(((50.0 / steps as f64).min(0.3), fading)),
    };
    let rows = sample(task.rows, task.matrix(), 2000).filter(|_| !task.is_sparse());
    let (probe, origin) =
        Rebased::new(task.on_sample(&rows), basis, &vec![0.0; task.dimension()], 1.0);
    let largest = Curvature::at(&probe, origin)?.largest.max(1.0);
    if batch == task.count() {
        return Ok((1.0 / largest, Schedule::Constant));
    }
    // One row has about as much curvature, all in its own direction, as all coordinates together. A long
    // run gains from a smaller rate still, which leaves less noise.
    let stable = 0.5 / (largest + task.dimension() as f64 / batch as f64);
    let quiet = if matches!(basis, Basis::Diagonal { .. }) { 3000.0 } else { 300.0 } / steps as f64;
    Ok(((1.0 - mu) * stable.min(quiet), fading))
}

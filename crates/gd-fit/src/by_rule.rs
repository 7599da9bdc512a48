//! A fit by a rule of the user's choice, at a rate that is found for it.

use crate::basis::Basis;
use crate::hessian::Curvatures;
use crate::rebased::Rebased;
use crate::separation::{Culprits, separates_all};
use crate::solve::{Solution, Solver};
use crate::task::{Task, sample};
use crate::whiten::Cholesky;
use crate::{Error, Status};
use gd_core::{
    AnyMethod, Curvature, Descent, Lbfgs, Method, Objective, Outcome, Sampler, Schedule, Stride,
};
use gd_data::Shuffled;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub method: AnyMethod,
    pub batch: Option<usize>,
    pub epochs: Option<u64>,
    pub seed: u64,
}

/// A plan, worked out for the data.
struct Course<'t, 'a> {
    task: Task<'t, 'a>,
    method: AnyMethod,
    sampler: Shuffled,
    per_epoch: u64,
    epochs: u64,
}

pub(crate) fn solve(task: Task<'_, '_>, plan: Plan, start: Vec<f64>) -> Result<Solution, Error> {
    let batch = plan.batch.unwrap_or(usize::MAX).min(task.count());
    let sampler = Shuffled::new(batch, plan.seed);
    let per_epoch = sampler.steps_per_epoch(task.count());
    let epochs = plan.epochs.unwrap_or((20_000 / per_epoch).clamp(10, 1000));
    let course = Course { task, method: plan.method, sampler, per_epoch, epochs };
    let steps = course.steps();

    // In any other basis a step costs as much as all columns, and not as much as its row.
    let by_sparse_rows = batch == 1
        && plan.method.stride() == Stride::Plain
        && task.dimension() > 50 * task.matrix().values_per_row()
        && (task.l1, task.columns.outputs, task.columns.centred_in_kernel) == (0.0, 1, false);
    let (outcome, weights, unit) = if by_sparse_rows {
        let pace = (
            1.0 / (largest_row_curvature(&task) + task.l2),
            Schedule::Cosine { length: steps, floor: 0.0 },
        );
        let outcome =
            course.run(task.data, task.l2, &task.columns.to_raw(&start, true), pace, 1.0)?;
        let weights = task.columns.to_standard(&outcome.point.to_vec());
        (outcome, weights, 1.0)
    } else {
        let (basis, unit) = (basis(task, batch), task.objective(&start).sqrt().max(1e-150));
        let (objective, origin) = Rebased::new(task, &basis, &start, unit);
        let outcome = course.run(
            &objective,
            0.0,
            &origin,
            pace(task, &basis, plan.method, batch, steps)?,
            unit,
        )?;
        let weights = objective.weights(&outcome.point.to_vec());
        (outcome, weights, unit)
    };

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
    let epochs = outcome.trace.steps().iter().map(|step| (step / per_epoch) as f64);
    let losses = outcome.trace.losses().iter().map(|loss| loss * unit * unit);
    task.log.with(|passes, kept| {
        // Steps straight on the data have not been counted, and each epoch ends in a review.
        *passes += if by_sparse_rows { (2 * outcome.steps / per_epoch) as f64 } else { 0.0 };
        *kept = epochs.zip(losses).collect();
    });
    Ok(solution)
}

impl Course<'_, '_> {
    fn steps(&self) -> u64 {
        self.epochs.saturating_mul(self.per_epoch)
    }

    /// Descends on `objective`, which is the task's over `unit`², less any L2 that is given here.
    fn run(
        &self,
        objective: &dyn Objective,
        l2: f64,
        start: &[f64],
        (mut rate, schedule): (f64, Schedule),
        unit: f64,
    ) -> Result<Outcome, Error> {
        let stretch = self.per_epoch.saturating_mul(self.epochs.div_ceil(100));
        loop {
            let descent = Descent::new(objective, self.method)
                .rate(rate)
                .schedule(schedule)
                .l1(self.task.l1)
                .l2(l2);
            let descent =
                descent.batches(self.sampler.clone()).max_steps(self.steps()).tolerance(1e-8);
            let mut run = descent.trace_every(stretch).start(start.to_vec())?;
            while self.task.log.progress.is_some() && run.advance(stretch) > 0 {
                self.task.note_objective(run.loss() * unit * unit);
            }
            let outcome = run.finish();
            // A few rows of great leverage can still make the rate too large.
            let worse = outcome.status == gd_core::Status::Diverged
                || outcome.loss > outcome.trace.losses()[0];
            if !worse || rate < 1e-12 {
                return Ok(outcome);
            }
            rate /= 10.0;
        }
    }
}

/// A bound on the curvature of any one row's loss, in the columns' own units.
fn largest_row_curvature(task: &Task<'_, '_>) -> f64 {
    let (mut largest, mut total_weight) = (0.0f64, 0.0);
    for (row, _, weight) in task.targets() {
        let mut square = 1.0;
        task.matrix().visit_row(row, |_, value| square += value * value);
        (largest, total_weight) = (largest.max(weight * square), total_weight + weight);
    }
    largest * task.count() as f64 / total_weight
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

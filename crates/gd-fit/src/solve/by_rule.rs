//! A fit by a rule of the user's choice, at a rate that is given or found for it.

use super::policy::{self, LITTLE_WORK, pass_work};
use super::rebased::Rebased;
use crate::precondition::{Basis, Geometry};
use crate::rows::{Batches, Hessian, Layout};
use crate::task::Task;
use crate::{Error, Status};
use gd_core::{AnyMethod, Curvature, Descent, Lazy, Method, Objective, Sampler, Schedule, Stride};
use gd_problems::Loss;

/// By default a rule takes about this many steps, within these numbers of epochs.
const STEPS: u64 = 20_000;
const EPOCHS: (u64, u64) = (10, 1000);
/// The points of a course: one for each epoch up to the first figure, and as many as cost little up to the second.
const RECORDS: (u64, u64) = (100, 500);
/// The gradient, of an objective that began at 1, at which the certificate takes over.
const ARRIVED: f64 = 1e-8;
/// The rate below which a run that ends above its start is not repeated.
const LOWEST_RATE: f64 = 1e-12;
/// A row is stepped on by itself if the weights outnumber its values this many times.
const SPARSE_ENOUGH: usize = 50;
/// Rows that are enough to find the largest curvature, and to whiten.
const PROBED: usize = 2000;
const WHITENED: usize = 20_000;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Recipe {
    pub method: AnyMethod,
    pub rate: Option<f64>,
    pub batch: Option<usize>,
    pub epochs: Option<u64>,
    pub records: Option<u64>,
    pub seed: u64,
}

/// Where a rule ended.
pub(crate) struct Ended {
    pub weights: Vec<f64>,
    /// `Converged` if the gradient is small, which proves nothing yet.
    pub status: Status,
    /// The objective against the epochs.
    pub course: Vec<(f64, f64)>,
}

/// A recipe, worked out for the data.
struct Runner<'r, 'a> {
    task: &'r Task<'a>,
    recipe: Recipe,
    sampler: Batches,
    per_epoch: u64,
    steps: u64,
    watcher: Option<&'r dyn Fn(f64)>,
}

/// `uniform_l2` is the L2 weight, if it is the same for every column in its own units.
pub(crate) fn run(
    task: &Task<'_>,
    recipe: Recipe,
    uniform_l2: Option<f64>,
    start: Vec<f64>,
    watcher: Option<&dyn Fn(f64)>,
) -> Result<Ended, Error> {
    let batch = recipe.batch.unwrap_or(usize::MAX).min(task.rows.count());
    let (source, sampler) = task.rows.source.in_batches(batch, recipe.seed);
    let task = &task.on(task.rows.with(source));
    let (rows, columns) = (&task.rows, &task.rows.columns);
    let per_epoch = sampler.steps_per_epoch(rows.count());
    let epochs = recipe.epochs.unwrap_or((STEPS / per_epoch).clamp(EPOCHS.0, EPOCHS.1));
    let runner = Runner {
        task,
        recipe,
        sampler,
        per_epoch,
        steps: epochs.saturating_mul(per_epoch),
        watcher,
    };

    // With the log link, a row's curvature has no bound from which a safe rate would follow.
    let is_bounded = !matches!(rows.family(), Loss::Poisson | Loss::Gamma);
    // In any other basis a step costs as much as all columns, and not as much as its row.
    let by_sparse_rows = batch == 1
        && recipe.method.stride() == Stride::Plain
        && rows.width() > SPARSE_ENOUGH * rows.source.shape.values_per_row
        && (task.penalty.has_l1, columns.centred_in_kernel, columns.offset_place)
            == (false, false, None)
        && is_bounded
        && rows.outputs() == 1;
    if let Some(l2) = uniform_l2.filter(|_| by_sparse_rows) {
        let pace = (1.0 / (rows.largest_row_curvature() + l2), runner.fading());
        let ended = runner.run(&rows.source, l2, &columns.to_raw(&start), pace, 1.0)?;
        return Ok(Ended { weights: columns.to_standard(&ended.weights), ..ended });
    }
    let point = task.evaluate_finite(start)?;
    let (basis, is_whitened) = basis(task, batch);
    let mut objective = Rebased::new(task, &basis, point);
    if rows.is_touched_sparsely(batch) {
        objective = objective.sparse();
    }
    let pace = runner.pace(&basis, is_whitened)?;
    let ended = runner.run(&objective, 0.0, &objective.start, pace, objective.unit)?;
    Ok(Ended { weights: objective.weights(&ended.weights), ..ended })
}

/// Where a rule's curvature is measured: at zero, where a classifier's is greatest, or else at the null fit.
fn anchor(task: &Task<'_>) -> Vec<f64> {
    let is_classifier = task.rows.family().is_classifier();
    task.null.weights.iter().map(|&w| if is_classifier { 0.0 } else { w }).collect()
}

/// A basis from the curvature at the anchor. It whitens unless that would
/// cost much more than the batch itself.
fn basis<'a>(task: &Task<'a>, batch: usize) -> (Basis<'a>, bool) {
    let (rows, anchor) = (&task.rows, anchor(task));
    let measure =
        |rows, layout| Geometry::measure(task, Hessian::at(rows, &anchor, 0.0), layout, &anchor);
    if rows.is_touched_sparsely(batch) {
        let gram = Hessian::at(rows.clone(), &anchor, 0.0).gram(&policy::diagonal(rows).layout);
        return (Basis::scaling(task, &gram), false);
    }
    if !task.penalty.has_l1 && anchor.len() <= batch.saturating_mul(4).clamp(32, 1000) {
        let layout = Layout { dense: rows.places(), coupled: true, ..Layout::default() };
        let geometry = measure(rows.sample(WHITENED), layout);
        if geometry.is_plain() {
            return (geometry.basis, true);
        }
    }
    (measure(rows.clone(), policy::diagonal(rows).layout).diagonal(task), false)
}

impl<'a> Runner<'_, 'a> {
    fn fading(&self) -> Schedule {
        Schedule::Cosine { length: self.steps, floor: 0.0 }
    }

    /// A safe rate, for an objective that starts at 1 and has a curvature of about 1 in each coordinate.
    fn pace(&self, basis: &Basis<'a>, is_whitened: bool) -> Result<(f64, Schedule), Error> {
        let (rows, steps, batch) = (&self.task.rows, self.steps as f64, self.sampler.size());
        // Coordinates that are seldom touched share the few units that there are to go, and their memory seldom fills.
        let (reach, boldness) = match rows.is_touched_sparsely(batch) {
            true => ((3.0 / (rows.dimension() as f64).sqrt()).min(1.0), 1.0),
            false => (1.0, 0.5),
        };
        let mu = match self.recipe.method {
            AnyMethod::Momentum(rule) => rule.mu,
            AnyMethod::Nesterov(rule) => rule.mu,
            AnyMethod::Plain(_) => 0.0,
            // These move each coordinate by about the rate, whatever the gradient, and have a few units to go.
            AnyMethod::AdaGrad(_) => return Ok((reach, self.fading())),
            _ => return Ok((reach * (50.0 / steps).min(0.3), self.fading())),
        };
        // With ones on its diagonal, the curvature is at most about the number of values in a row. That is small
        // beside what a sparse batch adds below, and measuring it would take many passes.
        let largest = match rows.is_touched_sparsely(batch) {
            true => (1 + rows.source.shape.values_per_row) as f64,
            false => self.largest_curvature(basis)?,
        };
        if batch == rows.count() {
            return Ok((1.0 / largest, Schedule::Constant));
        }
        // One row has about as much curvature, all in its own direction, as all coordinates together. A long
        // run gains from a smaller rate still, which leaves less noise.
        let trace = (rows.places().len() * rows.outputs()) as f64;
        let stable = boldness / (largest + trace / batch as f64);
        let quiet = if is_whitened { 300.0 } else { 3000.0 } / steps;
        Ok(((1.0 - mu) * stable.min(quiet), self.fading()))
    }

    fn largest_curvature(&self, basis: &Basis<'a>) -> Result<f64, Error> {
        let rows = &self.task.rows;
        let some = self.task.on(rows.sample(if rows.source.shape.is_sparse {
            usize::MAX
        } else {
            PROBED
        }));
        let probe = Rebased::new(&some, basis, some.evaluate(anchor(self.task)));
        Ok(Curvature::at(&probe, probe.start.clone())?.largest.max(1.0))
    }

    /// The steps between two points of the course. Each point costs a pass.
    fn stretch(&self) -> u64 {
        let cheap = ((5.0 * LITTLE_WORK / pass_work(&self.task.rows)) as u64).min(RECORDS.1);
        let usual = (self.steps / self.per_epoch).min(RECORDS.0).max(cheap);
        self.steps.div_ceil(self.recipe.records.unwrap_or(usual).max(1))
    }

    /// Descends on `objective`, which is the task's over `unit`², less any L2 that is given here.
    fn run(
        &self,
        objective: &dyn Objective,
        l2: f64,
        start: &[f64],
        pace: (f64, Schedule),
        unit: f64,
    ) -> Result<Ended, Error> {
        let (mut rate, schedule) = self.recipe.rate.map_or(pace, |rate| (rate, Schedule::Constant));
        let (l1, stretch) = (f64::from(self.task.penalty.has_l1), self.stretch());
        loop {
            let descent = Descent::new(objective, Lazy(self.recipe.method))
                .rate(rate)
                .schedule(schedule)
                .l1(l1)
                .l2(l2);
            let descent =
                descent.batches(self.sampler.clone()).max_steps(self.steps).tolerance(ARRIVED);
            let mut run = descent.trace_every(stretch).start(start.to_vec())?;
            while let Some(watcher) =
                self.watcher.filter(|_| run.advance(stretch.max(self.per_epoch)) > 0)
            {
                watcher(run.loss() * unit * unit);
            }
            let outcome = run.finish();
            let has_diverged = outcome.status == gd_core::Status::Diverged;
            // A few rows of great leverage can still make the rate too large.
            if (has_diverged || outcome.loss > outcome.trace.losses()[0])
                && self.recipe.rate.is_none()
                && rate > LOWEST_RATE
            {
                rate /= 10.0;
                continue;
            }
            let status = match outcome.status {
                gd_core::Status::Converged => Status::Converged,
                gd_core::Status::StepLimit => Status::StepLimit,
                gd_core::Status::Diverged => Status::Diverged,
                _ => Status::Stalled,
            };
            let epochs =
                outcome.trace.steps().iter().map(|&step| step as f64 / self.per_epoch as f64);
            let losses = outcome.trace.losses().iter().map(|loss| loss * unit * unit);
            let course = epochs.zip(losses).filter(|(_, loss)| loss.is_finite()).collect();
            let weights = if has_diverged { start.to_vec() } else { outcome.point.to_vec() };
            return Ok(Ended { weights, status, course });
        }
    }
}

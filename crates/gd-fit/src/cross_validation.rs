//! Chooses the penalty's strength along a path from strong to weak, each fit starting from the last.

use crate::solve::Solver;
use crate::task::Task;
use crate::{Error, Trial};
use gd_core::{AnyMethod, Batch, Lbfgs};

/// Strengths tried for every factor of ten, and in all.
const PER_DECADE: f64 = 4.0;
const MOST_TRIALS: f64 = 60.0;

/// Tries multiples of the task's penalties, or of L2 if it has none.
pub(crate) fn path(
    task: Task<'_, '_>,
    start: &[f64],
    folds: usize,
    seed: u64,
) -> Result<Vec<Trial>, Error> {
    let (l1, l2) = if task.is_penalised() { (task.l1, task.l2) } else { (0.0, 1.0) };

    let mut fits = vec![start.to_vec(); folds];
    let mut trials: Vec<Trial> = vec![];
    for strength in strengths(Task { l1, l2, ..task }, start) {
        let (l1, l2, mut loss) = (strength * l1, strength * l2, 0.0);
        for (split, weights) in gd_data::k_fold(task.count(), folds, seed)?.zip(&mut fits) {
            let training = Task { rows: Batch::List(&split.train), l1, l2, ..task };
            *weights =
                Solver::new(training, AnyMethod::Lbfgs(Lbfgs::default()), std::mem::take(weights))
                    .roughly(1e-4)
                    .solve()?
                    .weights;
            let held_out = Task { rows: Batch::List(&split.test), l1: 0.0, l2: 0.0, ..task };
            loss += held_out.objective(weights) * split.test.len() as f64 / task.count() as f64;
        }
        trials.push(Trial { l1, l2, loss });
        task.log.progress.inspect(|progress| progress(task.log.with(|passes, _| *passes), loss));
        // Past the best strength the fits only get slower and worse.
        if trials.len() > 4
            && trials
                .iter()
                .rev()
                .take(4)
                .all(|recent| trials.iter().any(|trial| recent.loss > 1.2 * trial.loss))
        {
            break;
        }
    }
    Ok(trials)
}

/// From a strength that holds every weight near zero to one that holds none back.
fn strengths(task: Task<'_, '_>, start: &[f64]) -> impl Iterator<Item = f64> + use<> {
    let mut gradient = vec![0.0; start.len()];
    let loss = Task { l2: 0.0, ..task }.evaluate(start, Some(&mut gradient));
    let (mut strongest, mut weakest) = (0.0f64, f64::INFINITY);
    for (i, slope) in
        gradient.iter().enumerate().filter(|&(i, _)| task.columns.column_of(i).is_some())
    {
        let spread = task.columns.penalty_scale(i).recip();
        let (holds, frees) = if task.l1 > 0.0 {
            (slope.abs() * spread / task.l1, 1e-4 * loss.sqrt() * spread / task.l1)
        } else {
            (100.0 * spread * spread / task.l2, 1e-5 * spread * spread / task.l2)
        };
        (strongest, weakest) = (strongest.max(holds), weakest.min(frees));
    }
    let strongest = if strongest > 0.0 { strongest } else { 1.0 };
    let decades = (strongest / weakest).log10().clamp(1.0, 100.0);
    let count = (decades * PER_DECADE).ceil().min(MOST_TRIALS);
    (0..=count as usize).map(move |i| strongest * 10f64.powf(-decades * i as f64 / count))
}

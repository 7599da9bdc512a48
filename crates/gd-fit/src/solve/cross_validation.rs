//! Chooses the penalty's strength along a path from strong to none, each fit starting from the last.

use super::Solver;
use super::fold::Fold;
use crate::rows::Rows;
use crate::task::{Penalty, Task};
use crate::{Error, Status, Trial};
use gd_core::{AnyMethod, Lbfgs, Rounded};
use rayon::prelude::*;

/// Strengths tried for every factor of ten, except where the fits do not change.
const PER_DECADE: i32 = 4;
/// The path ends here at the latest: no curvature that `f64` can tell from 0 is this far below the largest.
const DECADES: i32 = 30;
/// The training loss has not changed if it has by less than this share.
const UNCHANGED: f64 = 1e-5;
/// With no unpenalised fit to reach, the path ends once this share of the null fit's loss is left, and
/// a whole decade has not improved by this factor.
const INTERPOLATED: f64 = 1e-4;
const SETTLED: f64 = 1.01;
/// It also ends when a whole decade is this much worse than the best, unless the unpenalised fit is better.
const WORSE: f64 = 1.2;
/// An indicator's value counts as this many standard deviations: those of one that is set half the time.
const INDICATOR_SPREADS: f64 = 2.0;

/// The standardised columns. An indicator, or a column that is mostly 0, is measured by its other values: its
/// deviation would leave a rare level or word almost free of the penalty.
pub(crate) struct Standardised {
    /// For each place, the standardised coefficient that a standard weight of 1 stands for.
    pub units: Vec<f64>,
    /// The sum of the columns' variances.
    variance: f64,
}

impl Standardised {
    pub fn new(rows: &Rows<'_>) -> Self {
        let (mut units, mut variance) = (vec![], 0.0);
        for (place, (deviation, indicator)) in rows.spreads().into_iter().enumerate() {
            units.push(indicator.map_or(deviation, |value| value / INDICATOR_SPREADS));
            variance += if deviation > 0.0 { (deviation / units[place]).powi(2) } else { 0.0 };
        }
        Self { units, variance }
    }
}

pub(crate) struct Folds<'f, 'a> {
    /// With no penalty.
    pub task: &'f Task<'a>,
    pub columns: &'f Standardised,
    pub count: usize,
    pub seed: u64,
}

impl<'a> Folds<'_, 'a> {
    /// Tries multiples of the penalties `(l1, l2)`, and then none if that has an optimum.
    pub fn path(
        &self,
        (l1, l2): (f64, f64),
        watcher: super::Watcher<'_>,
    ) -> Result<Vec<Trial>, Error> {
        let (strongest, mut folds) = (self.strongest(l1, l2), self.fresh());
        let unpenalised = self.unpenalised(&mut folds)?;
        // Only least squares has the same Hessian at both ends of the path.
        if !self.task.rows.family().is_quadratic() {
            folds = self.fresh();
        }
        let (mut trials, mut last, mut index) = (Vec::<Trial>::new(), f64::INFINITY, 0);
        while index <= DECADES * PER_DECADE {
            // The digits that are printed give the very same fit.
            let strength = strongest * 10f64.powf(-f64::from(index) / f64::from(PER_DECADE));
            let [l1, l2] =
                [l1, l2].map(|weight| Rounded(Rounded(strength, 3).value() * weight, 7).value());
            let (training, loss) = self.trial(&mut folds, (l1, l2))?;
            trials.push(Trial { l1, l2, loss });
            watcher(loss);

            let best = trials.iter().fold(f64::INFINITY, |best, trial| trial.loss.min(best));
            let is_past = trials
                .iter()
                .rev()
                .take(PER_DECADE as usize)
                .all(|trial| trial.loss > WORSE * best);
            let is_over = match unpenalised {
                Some((lowest, loss)) => {
                    training <= lowest * (1.0 + UNCHANGED) + f64::EPSILON * self.task.null.loss
                        || (is_past && loss > best)
                }
                None => {
                    let decade = &trials[trials.len().saturating_sub(PER_DECADE as usize + 1)..];
                    let has_settled = decade.len() > PER_DECADE as usize
                        && decade.iter().all(|trial| decade[0].loss <= SETTLED * trial.loss);
                    is_past || (has_settled && training <= INTERPOLATED * self.task.null.loss)
                }
            };
            if is_over {
                break;
            }
            index += if (last - training).abs() <= UNCHANGED * training { PER_DECADE } else { 1 };
            last = training;
        }
        trials.extend(unpenalised.map(|(_, loss)| Trial { l1: 0.0, l2: 0.0, loss }));
        Ok(trials)
    }

    fn fresh(&self) -> Vec<Fold<'a>> {
        Fold::all(self.task, self.count, self.seed)
    }

    /// The training and held-out loss with no penalty, if there is a single such fit.
    fn unpenalised(&self, folds: &mut [Fold<'a>]) -> Result<Option<(f64, f64)>, Error> {
        let (task, rows) = (self.task, &self.task.rows);
        if rows.places().len() > rows.count() - rows.count().div_ceil(self.count) {
            return Ok(None);
        }
        if task.may_separate() {
            let is_apart = !crate::certify::single_columns(rows, &[]).is_empty();
            let solver = || Solver::from_sample(task.clone(), AnyMethod::Lbfgs(Lbfgs::default()));
            if is_apart || solver()?.solve(&[], false, &|_| {})?.status != Status::Converged {
                return Ok(None);
            }
        }
        Fold::pool_grams(task, folds);
        self.trial(folds, (0.0, 0.0)).map(Some)
    }

    /// A strength that holds every weight at or near 0.
    fn strongest(&self, l1: f64, l2: f64) -> f64 {
        let (task, rows) = (self.task, &self.task.rows);
        if l1 == 0.0 {
            // No curvature exceeds their sum, to which all levels of a text column add little.
            let sum = (rows.intercept() as f64 + self.columns.variance).round();
            return task.null.curvature * (10.0 * sum).max(100.0) / l2;
        }
        let (gradient, unit) = (
            task.evaluate(task.null.weights.clone()).gradient,
            Penalty::new(rows, (l1, 0.0), &self.columns.units).l1,
        );
        let holding = gradient
            .iter()
            .zip(unit)
            .filter(|(_, unit)| *unit > 0.0)
            .map(|(g, unit)| g.abs() / unit);
        Some(holding.fold(0.0, f64::max)).filter(|&strength| strength > 0.0).unwrap_or(1.0)
    }

    /// Fits each fold under these penalties. Returns the mean training loss and the held-out loss.
    fn trial(&self, folds: &mut [Fold<'a>], penalties: (f64, f64)) -> Result<(f64, f64), Error> {
        let rows = &self.task.rows;
        let task = self.task.under(Penalty::new(rows, penalties, &self.columns.units));
        let losses: Vec<_> = match rows.source.whole() {
            Some(_) => {
                folds.par_iter_mut().map(|fold| fold.fit(&task)).collect::<Result<_, Error>>()
            }
            None => folds.iter_mut().map(|fold| fold.fit(&task)).collect(),
        }?;
        Ok(losses.iter().fold((0.0, 0.0), |sums, part| (sums.0 + part.0, sums.1 + part.1)))
    }
}

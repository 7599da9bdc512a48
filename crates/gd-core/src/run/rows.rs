//! What makes steps on a few rows fast.

use super::Run;
use crate::sampler::rest_of_epoch;
use crate::{Batch, Checkpoint, Method, Objective, Real, RowSteps, Sampler, Stride};

/// How many rows ahead of the batch are asked into the cache.
const PREFETCH: usize = 16;

/// The rows of `step`. Those that follow are asked into the cache.
#[inline(always)]
pub(super) fn batch<'s, F: Real>(
    objective: &(impl Objective<F> + ?Sized),
    sampler: &'s mut impl Sampler,
    step: u64,
) -> Batch<'s> {
    let size = sampler.size();
    let (rest, count) = rest_of_epoch(sampler, step, objective.rows());
    if let Batch::List(rest) = rest {
        let ahead = size.max(PREFETCH);
        objective.prefetch(rest.get(ahead..ahead + size.min(PREFETCH)).unwrap_or_default());
    }
    rest.part(0..size.min(count))
}

/// Multiplies the penalised weights by `shrinkage`: see [`RowSteps::shrinkage`].
pub(super) fn shrink<F: Real>(
    objective: &(impl Objective<F> + ?Sized),
    weights: &mut [F],
    shrinkage: f64,
) {
    if shrinkage != 1.0 {
        let penalised =
            weights.iter_mut().enumerate().filter(|&(i, _)| objective.penalty_factor(i) > 0.0);
        penalised.for_each(|(_, w)| *w *= F::of(shrinkage));
    }
}

impl<F: Real, O: Objective<F> + ?Sized, M: Method, S: Sampler> Run<'_, F, O, M, S> {
    /// Hands plain steps on single rows to the objective, if it has a shortcut for them.
    pub(super) fn step_on_rows(&mut self, until: u64) -> bool {
        let problem = self.problem();
        let (l2, has_corners) =
            (problem.l2 * problem.share(Batch::Span(0, 1)), problem.has_corners());
        let Checkpoint { method, sampler, settings, steps, point, shrinkage, .. } = &mut self.now;
        let rows = self.objective.rows();
        let bare = settings.clip.is_none() && settings.average_from.is_none() && !has_corners;
        if !(sampler.size() == 1 && rows > 1 && method.stride() == Stride::Plain && bare) {
            return false;
        }
        while *steps < until {
            let (first, (rest, count)) = (*steps, rest_of_epoch(sampler, *steps, rows));
            let count = (until - first).min(count as u64);
            let rate = &|i| settings.rate_at(first + i as u64).unwrap_or_default();
            let rows = rest.part(0..count as usize);
            if !self.objective.step_on_rows(RowSteps {
                weights: &mut point.weights,
                shrinkage,
                rows,
                rate,
                l2,
            }) {
                return false;
            }
            *steps += count;
        }
        true
    }
}

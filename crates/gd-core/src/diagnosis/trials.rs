//! Advice is tried before it is given.

use super::terrain::distance;
use crate::verdict::precision;
use crate::*;

/// The most trials of one diagnosis.
const MOST_TRIALS: usize = 12;
/// A trial takes no more steps than this, or than the run did if that is more.
const MOST_STEPS: u64 = 100_000;

/// Runs of a descent with other settings, and the best of them so far.
pub(super) struct Trials<'t, 'a, F, O: ?Sized, M, S> {
    descent: &'t Descent<'a, O, M, S>,
    original: &'t Outcome<F>,
    pub tried: Vec<Advice>,
    pub best: Option<(Advice, Outcome<F>)>,
}

impl<'t, 'a, F, O, M, S> Trials<'t, 'a, F, O, M, S>
where
    F: Real,
    O: Objective<F> + ?Sized,
    M: Method + Clone,
    S: Sampler + Clone,
{
    pub fn new(descent: &'t Descent<'a, O, M, S>, original: &'t Outcome<F>) -> Self {
        Self { descent, original, tried: vec![], best: None }
    }

    pub fn has_converged(&self) -> bool {
        self.best.as_ref().is_some_and(|(_, best)| best.status == Status::Converged)
    }

    /// Tries each of `remedies`. Returns whether one beat the original run, and whether one is now the best.
    pub fn attempt(&mut self, remedies: Vec<Advice>) -> Result<(bool, bool), Error> {
        let (mut helps, mut leads) = (false, false);
        for advice in remedies {
            // The last trial is kept for L-BFGS.
            let is_last_resort = advice.method.is_some_and(|method| method.is_scale_free());
            if self.tried.contains(&advice)
                || (self.tried.len() + 2 >= MOST_TRIALS && !is_last_resort)
            {
                continue;
            }
            let Some(found) = self.run(&advice)? else { continue };
            helps = true;
            if self.best.as_ref().is_none_or(|(_, best)| {
                beats(&found, best) && (found.status == Status::Converged || !self.has_converged())
            }) {
                (self.best, leads) = (Some((advice, found)), true);
            }
        }
        Ok((helps, leads))
    }

    /// The outcome under `advice`, if it beats the original.
    fn run(&mut self, advice: &Advice) -> Result<Option<Outcome<F>>, Error> {
        let mut settings = self.descent.settings.clone();
        settings.trace_every = None;
        settings.schedule = advice.schedule.unwrap_or(settings.schedule);
        if let Length::AtMost(limit) = &mut settings.length {
            *limit = MOST_STEPS.max(self.original.steps).min(*limit);
            let arrivals = [self.original].into_iter().chain(self.best.iter().map(|best| &best.1));
            for arrived in arrivals.filter(|outcome| outcome.status == Status::Converged) {
                *limit = arrived.steps.min(*limit);
            }
        }
        // Whoever turns to a method that needs no rate may or may not leave the old one in place.
        let is_searching = advice.method.is_some_and(|method| method.stride() == Stride::Searched);
        let own = settings.rate;
        let rates = [advice.rate.or(own)]
            .into_iter()
            .chain((is_searching && own.is_some()).then_some(None));
        let mut last = None;
        for rate in rates {
            self.tried.push(advice.clone());
            settings.rate = rate;
            last = match self.run_with(advice, settings.clone()) {
                Err(error @ Error::Objective(_)) => return Err(error),
                found => found.ok().filter(|found| beats(found, self.original)),
            };
            if last.is_none() {
                break;
            }
        }
        Ok(last)
    }

    fn run_with(&self, advice: &Advice, settings: Settings) -> Result<Outcome<F>, Error> {
        let start = match &advice.start {
            Some(start) => start.iter().map(|&w| F::of(w)).collect(),
            None => self.original.start.to_vec(),
        };
        let Descent { objective, sampler, .. } = self.descent;
        match advice.method {
            None => self.descent.clone().settings(settings).minimize(start),
            Some(method) => {
                let descent = Descent::new(objective as &dyn Objective<F>, method);
                descent.batches(sampler.clone()).settings(settings).minimize(start)
            }
        }
    }
}

/// Whether `a` ends lower than `b`, or as low and sooner.
fn beats<F: Real>(a: &Outcome<F>, b: &Outcome<F>) -> bool {
    let rounding = 16.0 * F::epsilon().wide() * b.loss.abs();
    // Two runs that converge on one minimum differ in loss only by where each happened to stop.
    let is_same_minimum = [a.status, b.status] == [Status::Converged; 2]
        && distance(&a.point, &b.point) <= precision::<F>().sqrt() * distance(&b.start, &b.point);
    match a.status {
        Status::Diverged => false,
        _ if is_same_minimum || (a.loss - b.loss).abs() <= rounding => {
            a.status == Status::Converged && a.steps < b.steps
        }
        _ => a.loss < b.loss,
    }
}

//! Why a run failed or crawled.

mod rate;
mod report;
mod suspects;
mod terrain;
mod trials;

pub use report::{Advice, Diagnosis, Trial};

use crate::measure::find_mismatch;
use crate::objective::unless_failed;
use crate::*;
use suspects::{Case, Suspect};
use terrain::Terrain;
use trials::Trials;

/// A run that took more steps than this to converge has crawled. A search is allowed five times as many.
const CRAWL: u64 = 200;

impl<O: ?Sized, M: Method + Clone, S: Sampler + Clone> Descent<'_, O, M, S> {
    /// Says which troubles this descent met on its way to `outcome`, and what helps. It needs no trace.
    ///
    /// Advice has been tried: from the same start and with the same budget, it ended lower, or as low
    /// and sooner. That takes at most 12 runs, each of at most 100,000 steps or as many as this one
    /// took, and a search for the [`Bottom`].
    ///
    /// ```
    /// use gd_core::{Descent, Plain, Status, Trouble, scalar};
    ///
    /// let f = scalar(|x: f64| x * x, |x| 2.0 * x);
    /// let descent = Descent::new(&f, Plain).rate(1.5);
    /// let diagnosis = descent.diagnose(&descent.clone().minimize([1.0])?)?;
    /// assert!(matches!(diagnosis.troubles[..], [Trouble::RateTooLarge { .. }]));
    ///
    /// let second_try = descent.rate(diagnosis.advice.rate.unwrap()).minimize([1.0])?;
    /// assert_eq!(second_try.status, Status::Converged);
    /// # Ok::<(), gd_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a setting is out of range, the outcome does not fit the objective, or that fails.
    pub fn diagnose<F: Real>(&self, outcome: &Outcome<F>) -> Result<Diagnosis, Error>
    where
        O: Objective<F>,
    {
        let (start, point) = (self.checked(&outcome.start)?, self.checked(&outcome.point)?);
        Error::unless_length("the outcome's start", point.len(), start.len())?;
        let objective = &self.objective as &dyn Objective<F>;
        let curvature = Curvature::of(&self.settings.problem(objective), &point, Batch::All);
        let diagnosis = Diagnosis { curvature, ..Diagnosis::default() };
        let outcome = &self.confirm(outcome.clone())?;

        let in_batches = self.sampler.size() < objective.rows();
        let crawl = if self.method.stride() == Stride::Searched { 5 * CRAWL } else { CRAWL };
        let is_brisk = outcome.steps <= crawl || !matches!(self.settings.length, Length::AtMost(_));
        let diagnosis = if outcome.status == Status::Converged && is_brisk {
            diagnosis
        } else if let Some(check) = find_mismatch(objective, &start, in_batches) {
            Diagnosis { troubles: vec![Trouble::WrongGradient(check)], ..diagnosis }
        } else {
            unless_failed(objective, &point, outcome.loss)?;
            // A run that ended above its start has left the basin that it was meant for.
            let start_loss = self.settings.problem(objective).point_at(start.iter().copied()).loss;
            let bottom =
                self.bottom(&start, if outcome.loss > start_loss { &start } else { &point })?;
            let terrain = &Terrain::new(self, &start, bottom);
            let (method, settings, noise) =
                (&self.method, &self.settings, self.batch_noise(&point));
            unless_failed(objective, &point, outcome.loss)?;
            self.investigate(&Case { method, settings, outcome, terrain, noise }, diagnosis)?
        };
        unless_failed(objective, &point, outcome.loss).map(|()| diagnosis)
    }

    /// Tries the suspects' remedies. If none converges, it tries other rates, and then L-BFGS.
    fn investigate<F: Real>(
        &self,
        case: &Case<F, M>,
        mut diagnosis: Diagnosis,
    ) -> Result<Diagnosis, Error>
    where
        O: Objective<F>,
    {
        let (mut trials, troubles) = (Trials::new(self, case.outcome), &mut diagnosis.troubles);
        let is_rate = |trouble: &Trouble| {
            matches!(
                trouble,
                Trouble::RateTooLarge { .. }
                    | Trouble::RateTooSmall { .. }
                    | Trouble::Hovering { .. }
            )
        };
        for Suspect { trouble, is_certain, remedies } in case.suspects() {
            let (helps, leads) = trials.attempt(remedies)?;
            // The other remedies bring a rate of their own, so a wrong rate stays the main trouble.
            let place = if leads {
                troubles.iter().take_while(|&other| is_rate(other)).count()
            } else {
                troubles.len()
            };
            if helps || is_certain {
                troubles.insert(place, trouble);
            }
        }
        // Where there is no minimum, a lower loss is no help.
        let has_no_minimum = troubles.iter().any(|trouble| {
            matches!(trouble, Trouble::Unbounded | Trouble::Plateau | Trouble::Saddle)
        });
        if !trials.has_converged() && !has_no_minimum && !troubles.iter().any(is_rate) {
            let mut winner = None;
            for Suspect { trouble, remedies, .. } in case.other_rates() {
                winner = trials.attempt(remedies)?.1.then_some(trouble).or(winner);
            }
            // A factor of three in the rate is a trouble only if it is the cure.
            troubles.splice(..0, winner.filter(|_| trials.has_converged()));
        }
        let may_search = case.noise.0 == 0.0 && !self.method.is_scale_free();
        if !trials.has_converged() && !has_no_minimum && may_search {
            let schedule =
                (self.settings.schedule != Schedule::Constant).then_some(Schedule::Constant);
            let method = Some(AnyMethod::Lbfgs(Lbfgs::default()));
            trials.attempt(vec![Advice { method, schedule, ..Advice::default() }])?;
        }

        diagnosis.trials = trials.tried.len();
        if let Some((advice, found)) = trials.best {
            diagnosis.advice = advice;
            diagnosis.trial = Some(Trial::new(&found, case.outcome));
        }
        Ok(diagnosis)
    }

    fn step_limit<F: Real>(&self) -> u64
    where
        O: Objective<F>,
    {
        self.settings.length.steps(self.sampler.steps_per_epoch(self.objective.rows()))
    }
}

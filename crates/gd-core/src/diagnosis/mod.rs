//! Why a run failed or crawled.

mod bottom;
mod pace;
mod probe;
mod report;

pub use bottom::{Bottom, Shape};
pub use report::{Advice, Diagnosis, Trouble};

use crate::linear_algebra::{add_scaled, norm};
use crate::measure::gradient_check::check_coordinates;
use crate::*;
use pace::Pace;

/// A run that took more steps than this to converge has crawled.
const CRAWL: u64 = 200;
/// How many batches stand for all of them.
const BATCHES: u64 = 8;

impl<O: ?Sized, M: Method, S: Sampler + Clone> Descent<'_, O, M, S> {
    /// Says which troubles this descent met on its way to `outcome`, and what to try. It needs no
    /// trace, and costs a bounded number of gradients: see [`Bottom::below`].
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
    /// If a setting is out of range, or the outcome does not fit the objective.
    pub fn diagnose<F: Real>(&self, outcome: &Outcome<F>) -> Result<Diagnosis, Error>
    where
        O: Objective<F>,
    {
        let (start, point) = (outcome.start.to_vec(), outcome.point.to_vec());
        run::checkpoint::check(
            self.objective,
            &self.method,
            &self.sampler,
            &self.settings,
            &point,
        )?;
        Error::unless_length("the outcome's start", point.len(), start.len())?;
        let problem = Problem { objective: self.objective, settings: &self.settings };
        let curvature = Curvature::of(&problem, &point, Batch::All);
        let mut diagnosis = Diagnosis { curvature, ..Diagnosis::default() };

        let converged = outcome.status == Status::Converged;
        let misfit = |point: &[F]| {
            let check = check_coordinates(self.objective, point, 16);
            (!check.passed && check.difference.is_finite()).then_some(check)
        };
        // A wrong gradient can converge too, to a place where the loss is not level.
        let is_suspect = !converged || (outcome.steps > 0 && misfit(&point).is_some());
        if let Some(check) = misfit(&start).filter(|_| is_suspect) {
            diagnosis.troubles.push(Trouble::WrongGradient(check));
            return Ok(diagnosis);
        }
        let bottom = Bottom::of(&problem, point)?;
        match bottom.shape {
            Shape::Minimum | Shape::Slope if converged && outcome.steps <= CRAWL => {}
            Shape::Minimum | Shape::Slope => self.judge_pace(outcome, &bottom, &mut diagnosis),
            Shape::Saddle if outcome.status == Status::Diverged => {
                self.judge_pace(outcome, &bottom, &mut diagnosis)
            }
            Shape::Saddle => {
                diagnosis.troubles.push(Trouble::Saddle);
                diagnosis.advice.start =
                    bottom.way_down.map(|way| way.into_iter().map(F::wide).collect());
            }
            Shape::Endless => diagnosis.troubles.push(Trouble::Unbounded),
            Shape::Plateau => diagnosis.troubles.push(Trouble::Plateau),
            Shape::Corner => diagnosis.troubles.push(Trouble::Corner),
        }
        Ok(diagnosis)
    }

    /// Finds what slowed or upset a run that had a minimum to go to.
    fn judge_pace<F: Real>(
        &self,
        outcome: &Outcome<F>,
        bottom: &Bottom<F>,
        diagnosis: &mut Diagnosis,
    ) where
        O: Objective<F>,
    {
        let problem = Problem { objective: self.objective, settings: &self.settings };
        let Some(mut range) = bottom.curvature.or(diagnosis.curvature) else { return };
        let (rows, mut sampler) = (self.objective.rows(), self.sampler.clone());
        let batches = if sampler.size() < rows { BATCHES } else { 0 };
        // A step on a batch of a summed loss feels only this share of the gradient and curvature.
        let share = problem.share(sampler.batch(0, rows));
        let (start, mut point) = (outcome.start.to_vec(), Point::at(outcome.point.to_vec()));
        let steepest_at_bottom = share * range.largest;
        for other in
            [diagnosis.curvature, Curvature::of(&problem, &start, Batch::All)].into_iter().flatten()
        {
            range.largest = range.largest.max(other.largest);
        }

        problem.evaluate(&mut point);
        let (gradient, mut steepest, mut noise) =
            (point.gradient.clone(), share * range.largest, 0f64);
        for step in 0..batches {
            let batch = sampler.batch(step, rows);
            steepest =
                steepest.max(Curvature::of(&problem, &start, batch).map_or(0.0, |c| c.largest));
            problem.differentiate(&mut point, batch);
            add_scaled(&mut point.gradient, -problem.share(batch), &gradient);
            noise = noise.hypot(norm(&point.gradient) / (batches as f64).sqrt());
        }
        let distance_from = |weights: &[F]| {
            weights
                .iter()
                .zip(&bottom.point)
                .fold(0.0, |most, (&a, &b)| (a - b).wide().abs().max(most))
        };
        let pace = Pace {
            status: outcome.status,
            steps: outcome.steps,
            range,
            flattest: share * range.smallest.max(0.0),
            steepest,
            steepest_at_bottom,
            way: distance_from(&start),
            distance: distance_from(&point.weights),
            excess: share * (outcome.loss - bottom.loss),
            signal: share * outcome.gradient_norm,
            noise,
        };
        if steepest > 0.0 {
            pace.judge(&self.method, &self.settings, diagnosis);
        }
    }
}

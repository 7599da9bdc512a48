//! Hands a formula and the options to `gd-core`.

use anyhow::ensure;
use gd_core::*;
use gd_formula::Formula;

/// The most numbers in a trace. A longer run keeps evenly spaced steps.
const TRACE_VALUES: u64 = 10_000_000;
/// The most operations of the formula that one trial of a rate evaluates.
const TRIAL_WORK: u64 = 1_000_000;

/// What all methods are given.
pub struct Task<'a> {
    pub formula: &'a Formula,
    pub start: Vec<f64>,
    /// Empty if there are none.
    pub bounds: Vec<(f64, f64)>,
    pub steps: u64,
    pub tolerance: Option<f64>,
}

/// A method with its settings.
#[derive(Clone, Copy)]
pub struct Plan {
    pub method: AnyMethod,
    pub rate: Option<f64>,
    pub schedule: Schedule,
}

pub struct Solution {
    pub plan: Plan,
    pub is_tuned: bool,
    pub outcome: Outcome,
    /// Only if the run failed or crawled.
    pub diagnosis: Option<Diagnosis>,
}

impl Plan {
    pub fn momentum(&self) -> Option<f64> {
        matches!(self.method, AnyMethod::Momentum(_) | AnyMethod::Nesterov(_))
            .then(|| self.method.momentum())
    }

    pub fn decay(&self) -> Option<f64> {
        if let Schedule::Exponential { factor } = self.schedule { Some(factor) } else { None }
    }
}

impl<'a> Task<'a> {
    fn descent(&self, plan: Plan) -> Descent<'a, Formula, AnyMethod> {
        let mut settings = Settings::default();
        (settings.rate, settings.schedule) = (plan.rate, plan.schedule);
        settings.tolerance = self.tolerance;
        let descent = Descent::new(self.formula, plan.method).settings(settings);
        descent.bounds(self.bounds.iter().copied()).max_steps(self.steps)
    }

    /// Refuses a bad start or bad settings before any method has run.
    pub fn check(&self, plan: Plan) -> anyhow::Result<()> {
        let descent = self.descent(Plan { rate: plan.rate.or(Some(1.0)), ..plan }).steps(0);
        let started = descent.start(&self.start).map(drop);
        if let Err(Error::NotFinite(_)) = started {
            let limits = self.bounds.iter().chain(std::iter::repeat(&(f64::MIN, f64::MAX)));
            let start =
                self.start.iter().zip(limits).map(|(w, &(lower, upper))| w.clamp(lower, upper));
            let loss = self.formula.loss(&start.collect::<Vec<_>>());
            let fault = if loss.is_nan() { "undefined" } else { "infinite" };
            ensure!(
                loss.is_finite(),
                "the formula is {fault} at the start; choose another --start"
            );
            anyhow::bail!("the formula has no finite slope at the start; choose another --start");
        }
        Ok(started?)
    }

    pub fn solve(&self, asked: Plan) -> Result<Solution, Error> {
        let trial_steps = (TRIAL_WORK / self.formula.size() as u64).max(50);
        let descent = self.descent(asked).tune(&self.start, trial_steps)?;
        let Settings { rate, schedule, .. } = *descent.as_settings();
        let outcome = descent.confirm(descent.clone().minimize(&self.start)?)?;
        let diagnosis = Some(descent.diagnose(&outcome)?)
            .filter(|found| outcome.status != Status::Converged || !found.troubles.is_empty());
        Ok(Solution {
            plan: Plan { rate, schedule, ..asked },
            is_tuned: rate != asked.rate,
            outcome,
            diagnosis,
        })
    }

    /// Takes the solution's steps again, now that their number is known, and records them.
    pub fn retrace(&self, solution: &Solution) -> Result<Trace, Error> {
        let values = solution.outcome.steps.saturating_mul(self.start.len() as u64);
        let descent = self.descent(solution.plan).trace_every(values.div_ceil(TRACE_VALUES).max(1));
        Ok(descent.minimize(&self.start)?.trace)
    }
}

//! A plan carried out: its rate chosen if it had none, its outcome, and its diagnosis.

use gd_core::{Diagnosis, Outcome, Settings, Status, Trace};

use crate::{Decay, Error, Plan, Problem, Stop};

/// The most numbers in a trace. A longer run keeps evenly spaced steps.
const TRACE_VALUES: u64 = 10_000_000;
/// The most operations that one trial of a rate evaluates, if that allows it the least steps.
const TRIAL_WORK: u64 = 1_000_000;
const LEAST_TRIAL_STEPS: u64 = 50;

/// What came of a plan.
#[derive(Clone, Debug)]
pub struct Solution {
    /// The settings that were used.
    pub plan: Plan,
    /// Whether trial runs chose the rate.
    pub is_tuned: bool,
    /// How the run ended.
    pub outcome: Outcome,
    /// Only if the run failed or crawled.
    pub diagnosis: Option<Diagnosis>,
}

impl Plan {
    /// Refuses settings that are out of range, without running.
    ///
    /// # Errors
    /// With the first such setting.
    pub fn check(&self, problem: &Problem, stop: Stop) -> Result<(), Error> {
        let plan = Self { rate: self.rate.or(Some(1.0)), ..self.clone() };
        Ok(plan.descent(problem, stop).steps(0).start(&self.start).map(drop)?)
    }

    /// The plan with a rate, and perhaps a decay, from trial runs if it needs one and has none.
    pub(crate) fn tuned(&self, problem: &Problem, stop: Stop) -> Result<Self, Error> {
        let work = (problem.size.max(1) * problem.rows()) as u64;
        let steps = (TRIAL_WORK / work).max(LEAST_TRIAL_STEPS);
        let Settings { rate, schedule, .. } =
            *self.descent(problem, stop).tune(&self.start, steps)?.as_settings();
        Ok(Self { rate, decay: Decay::of(schedule), ..self.clone() })
    }

    /// The outcome, which has converged only on a minimum, also under a tolerance.
    pub(crate) fn run(
        &self,
        problem: &Problem,
        stop: Stop,
        traced: bool,
    ) -> Result<Outcome, Error> {
        let descent = self.descent(problem, stop);
        let descent = if traced { descent.trace() } else { descent };
        Ok(descent.confirm(descent.clone().minimize(&self.start)?)?)
    }

    /// Chooses a rate if there is none, runs, and diagnoses a run that failed or crawled.
    ///
    /// # Errors
    /// As [`check`](Self::check).
    pub fn solve(&self, problem: &Problem, stop: Stop) -> Result<Solution, Error> {
        let plan = self.tuned(problem, stop)?;
        let outcome = plan.run(problem, stop, false)?;
        let diagnosis = Some(plan.descent(problem, stop).diagnose(&outcome)?)
            .filter(|found| outcome.status != Status::Converged || !found.troubles.is_empty());
        Ok(Solution { is_tuned: plan.rate != self.rate, plan, outcome, diagnosis })
    }
}

impl Solution {
    /// Takes the steps again, now that their number is known, and records them.
    ///
    /// # Errors
    /// If the problem is not the one that was solved.
    pub fn retrace(&self, problem: &Problem, stop: Stop) -> Result<Trace, Error> {
        let values = self.outcome.steps.saturating_mul(self.plan.start.len() as u64);
        let descent =
            self.plan.descent(problem, stop).trace_every(values.div_ceil(TRACE_VALUES).max(1));
        Ok(descent.minimize(&self.plan.start)?.trace)
    }
}

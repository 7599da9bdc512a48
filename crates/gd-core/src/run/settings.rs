use crate::{Error, FullBatch, Method, Problem, Sampler, Schedule, Stride};
use serde::{Deserialize, Serialize};

/// How long a run may go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Length {
    /// Until it converges, stalls or diverges, but no more steps than this.
    AtMost(u64),
    /// This many steps, unless no further step is possible.
    Exactly(u64),
    /// This many passes over the rows, unless no further step is possible.
    Epochs(u64),
}

impl Length {
    /// The most steps.
    pub(crate) fn steps(self, per_epoch: u64) -> u64 {
        match self {
            Self::AtMost(steps) | Self::Exactly(steps) => steps,
            Self::Epochs(epochs) => epochs.saturating_mul(per_epoch),
        }
    }
}

impl Default for Length {
    fn default() -> Self {
        Self::AtMost(10_000)
    }
}

/// All that a [`Descent`](crate::Descent) is told, apart from its method and sampler. Each field is
/// described at the builder method that sets it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[expect(missing_docs, reason = "documented once, on `Descent`")]
pub struct Settings {
    pub rate: Option<f64>,
    pub schedule: Schedule,
    pub warm_up: u64,
    pub clip: Option<f64>,
    pub average_from: Option<u64>,
    pub l1: f64,
    pub l2: f64,
    pub bounds: Vec<(f64, f64)>,
    pub length: Length,
    pub tolerance: Option<f64>,
    pub loss_tolerance: Option<f64>,
    pub trace_every: Option<u64>,
}

impl Settings {
    /// The rate at `step`, counted from 0, if one was given.
    #[inline]
    pub fn rate_at(&self, step: u64) -> Option<f64> {
        let factor = match step.checked_sub(self.warm_up) {
            Some(since) => self.schedule.factor(since),
            None => (step + 1) as f64 / self.warm_up as f64,
        };
        self.rate.map(|rate| rate * factor)
    }

    /// The objective with these penalties and bounds.
    #[inline]
    pub(crate) fn problem<'a, O: ?Sized>(&'a self, objective: &'a O) -> Problem<'a, O> {
        Problem { l1: self.l1, l2: self.l2, bounds: &self.bounds, ..Problem::bare(objective) }
    }

    /// The checks that a new run and a resumed one share.
    pub(crate) fn check(
        &self,
        method: &impl Method,
        sampler: &impl Sampler,
        (rows, dimension): (usize, usize),
    ) -> Result<(), Error> {
        Error::unless_positive("the batch size", sampler.size() as f64)?;
        if rows == 0 && sampler.size() != FullBatch.size() {
            return Err(Error::NoRows);
        }
        let positive = [
            ("the rate", self.rate),
            ("the clipping norm", self.clip),
            ("the trace's interval", self.trace_every.map(|n| n as f64)),
        ];
        for (name, value) in positive {
            Error::unless_positive(name, value.unwrap_or(1.0))?;
        }
        Error::if_negative("the L1 weight", self.l1)?;
        Error::if_negative("the L2 weight", self.l2)?;
        Error::if_negative("the tolerance", self.tolerance.unwrap_or(0.0))?;
        Error::if_negative("the loss tolerance", self.loss_tolerance.unwrap_or(0.0))?;
        self.schedule.check()?;
        if !self.bounds.is_empty() {
            Error::unless_length("the list of bounds", dimension, self.bounds.len())?;
        }
        for &(lower, upper) in &self.bounds {
            Error::unless(lower <= upper, "a lower bound", "at most its upper bound", lower)?;
        }
        if self.l1 > 0.0 && self.average_from.is_some() {
            return Err(Error::Combination("averaging", "L1, whose zeros it would blur"));
        }
        if method.stride() != Stride::Searched {
            return self.rate.map(drop).ok_or(Error::NoRate);
        }
        let for_rules = [
            ("batches", sampler.size() < rows),
            ("a schedule", self.schedule != Schedule::Constant || self.warm_up > 0),
            ("clipping", self.clip.is_some()),
        ];
        match for_rules.into_iter().find(|&(_, asked)| asked) {
            Some((name, _)) => Err(Error::Combination("a method that searches for its step", name)),
            None => Ok(()),
        }
    }
}

use crate::Error;
use serde::{Deserialize, Serialize};
use std::f64::consts::PI;

/// How the rate changes with the step t, counted from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[expect(missing_docs, reason = "the formulas say what the fields are")]
pub enum Schedule {
    /// η
    #[default]
    Constant,
    /// η·factor^⌊t/every⌋, as torch's `StepLR`.
    Step { every: u64, factor: f64 },
    /// η·factorᵗ, as torch's `ExponentialLR`.
    Exponential { factor: f64 },
    /// η/(1 + decay·t)
    InverseTime { decay: f64 },
    /// Half a cosine from η down to η·floor over `length` steps. It then holds that value, whereas
    /// torch's `CosineAnnealingLR` climbs again.
    Cosine { length: u64, floor: f64 },
}

impl Schedule {
    /// What the rate is multiplied by at `step`.
    #[inline]
    pub fn factor(&self, step: u64) -> f64 {
        match *self {
            Self::Constant => 1.0,
            Self::Step { every, factor } => factor.powf((step / every.max(1)) as f64),
            Self::Exponential { factor } => factor.powf(step as f64),
            Self::InverseTime { decay } => 1.0 / (1.0 + decay * step as f64),
            Self::Cosine { length, floor } => {
                let angle = PI * step.min(length) as f64 / length as f64;
                floor + (1.0 - floor) * (1.0 + angle.cos()) / 2.0
            }
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let shrinks = |factor| {
            Error::unless(
                factor > 0.0 && factor <= 1.0,
                "the schedule's factor",
                "above 0 and at most 1",
                factor,
            )
        };
        match *self {
            Self::Constant => Ok(()),
            Self::Step { every, factor } => {
                Error::unless_positive("the schedule's period", every as f64).and(shrinks(factor))
            }
            Self::Exponential { factor } => shrinks(factor),
            Self::InverseTime { decay } => Error::if_negative("the schedule's decay", decay),
            Self::Cosine { length, floor } => {
                Error::unless_positive("the schedule's length", length as f64)
                    .and(Error::unless_fraction("the schedule's floor", floor))
            }
        }
    }
}

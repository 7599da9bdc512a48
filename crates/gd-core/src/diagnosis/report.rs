//! What a diagnosis says, as values and as text.

use crate::{AnyMethod, Curvature, GradientCheck, Method, Rounded, Schedule, Stride};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Why a run failed or crawled, from [`Descent::diagnose`](crate::Descent::diagnose). It prints as a
/// few sentences.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The troubles that the run met. A run that went well has none.
    pub troubles: Vec<Trouble>,
    /// The curvature at the outcome's point, if the gradient is finite around it.
    pub curvature: Option<Curvature>,
    /// What to try next.
    pub advice: Advice,
}

/// Something that keeps descent from a minimum.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Trouble {
    /// The `rate` is near or above the largest `stable` one. That is `None` if the steps overshot into
    /// ground steeper than any that was measured.
    RateTooLarge { rate: f64, stable: Option<f64> },
    /// The `rate` is far below a `good` one.
    RateTooSmall { rate: f64, good: f64 },
    /// The curvatures, from the start to the bottom, span too wide a range for any one rate.
    IllConditioned(Curvature),
    /// The `momentum` is well above the `critical` one, past which the run overshoots.
    Rolling { momentum: f64, critical: f64 },
    /// An adaptive rule's steps stay about as long as the `rate`, though the bottom is only `distance` away.
    Hovering { rate: f64, distance: f64 },
    /// A batch's gradient is off by `noise`, which drowns a true gradient of size `signal`.
    BatchNoise { noise: f64, signal: f64 },
    /// The run leads to level ground with a way down: a saddle, a maximum or an inflection.
    Saddle,
    /// The loss falls without end.
    Unbounded,
    /// The loss flattens out and never rises again.
    Plateau,
    /// The run leads to a kink, a pole or the edge of the domain.
    Corner,
    /// The gradient disagrees with the loss.
    WrongGradient(GradientCheck),
}

/// Settings to try in place of the run's own. What is `None` can stay.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Advice {
    /// Another method, or another momentum as [`AnyMethod::Momentum`].
    pub method: Option<AnyMethod>,
    /// Another rate.
    pub rate: Option<f64>,
    /// Another schedule.
    pub schedule: Option<Schedule>,
    /// Another start.
    pub start: Option<Vec<f64>>,
}

fn short(value: f64) -> Rounded {
    Rounded(value, 3)
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines: Vec<_> = self.troubles.iter().map(Trouble::to_string).collect();
        if lines.is_empty() {
            lines.push("None of the usual troubles shows.".to_owned());
        }
        lines.extend(self.curvature.map(|curvature| curvature.to_string()));
        lines.extend((self.advice != Advice::default()).then(|| self.advice.to_string()));
        f.write_str(&lines.join("\n"))
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::RateTooLarge { rate, stable: Some(stable) } => write!(
                f,
                "The rate {} is too large: the largest stable rate is {}.",
                short(rate), short(stable)
            ),
            Self::RateTooLarge { rate, stable: None } => write!(
                f,
                "The rate {} is too large: the steps overshot into steeper ground, or out of the domain.",
                short(rate)
            ),
            Self::RateTooSmall { rate, good } => write!(
                f,
                "The rate {} is too small: the problem allows about {}.",
                short(rate), short(good)
            ),
            Self::IllConditioned(Curvature { smallest, largest, settled }) => write!(
                f,
                "The problem is ill conditioned: a curvature of {} on the way limits the step, while that at the bottom is as low as {}{}.",
                short(largest), short(smallest.max(0.0)), if settled { "" } else { " or less" }
            ),
            Self::Rolling { momentum, critical } => write!(
                f,
                "The run rolls to and fro: at this rate a momentum above {} overshoots, and it is {}.",
                Rounded(critical, 2), short(momentum)
            ),
            Self::Hovering { rate, distance } => write!(
                f,
                "The rate {} is too large to settle: the run hovers {} from the bottom.",
                short(rate), Rounded(distance, 2)
            ),
            Self::BatchNoise { noise, signal } => write!(
                f,
                "The batches are noisy: a batch's gradient is off by about {}, and the true one is only {}.",
                Rounded(noise, 2), Rounded(signal, 2)
            ),
            Self::Saddle => f.write_str("The run leads to a saddle or a maximum: the gradient is zero there, but the loss can still fall."),
            Self::Unbounded => f.write_str("The loss falls without end, so there is no minimum this way."),
            Self::Plateau => f.write_str("The loss flattens out and never rises again, so no minimum can be confirmed this way."),
            Self::Corner => f.write_str("The run leads to a kink, a pole or the edge of the domain, where the gradient cannot confirm a minimum."),
            Self::WrongGradient(check) => check.fmt(f),
        }
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = self.method.map(|method| match method.stride() {
            Stride::Rule => format!("momentum {}", method.momentum()),
            _ => format!("the method {}", method.name()),
        });
        let rate = self.rate.map(|rate| format!("a rate of {}", short(rate)));
        let schedule = self.schedule.map(|schedule| match schedule {
            Schedule::Constant => "no schedule".to_owned(),
            Schedule::Exponential { factor } => {
                format!("a rate that shrinks by the factor {factor} each step")
            }
            _ => "a rate that falls to zero by the last step".to_owned(),
        });
        let start = self.start.as_ref().map(|_| "a start a little to one side".to_owned());
        let parts: Vec<_> = [method, rate, schedule, start].into_iter().flatten().collect();
        if parts.is_empty() { Ok(()) } else { write!(f, "Try {}.", parts.join(" with ")) }
    }
}

impl fmt::Display for Curvature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (least, most) = if self.settled { ("", "") } else { ("at least ", "at most ") };
        if self.smallest == self.largest {
            write!(f, "The curvature is {}", short(self.largest))?;
        } else {
            write!(
                f,
                "The curvature runs from {most}{} to {least}{}",
                short(self.smallest),
                short(self.largest)
            )?;
            if let Some(kappa) = self.condition_number() {
                write!(f, ", so the condition number κ is {least}{}", short(kappa))?;
            }
        }
        if let Some(stable) = self.stable_rate(0.0).filter(|_| self.smallest > 0.0) {
            write!(f, "; plain descent is stable below a rate of {most}{}", short(stable))?;
        }
        f.write_str(".")
    }
}

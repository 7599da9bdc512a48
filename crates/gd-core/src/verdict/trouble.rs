//! How a run can end, and the one list of what can keep it from a minimum.

use crate::{Curvature, GradientCheck, Rounded};
use serde::{Deserialize, Serialize};
use std::fmt;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// On a local minimum or, if a tolerance was given, where the gradient is within it.
    Converged,
    /// The steps ran out first, or the caller stopped the run.
    StepLimit,
    /// No more progress was made, and no minimum is confirmed.
    Stalled,
    /// The loss ran away or stopped being a number.
    Diverged,
    /// On level ground with a way down: a saddle, a maximum or an inflection.
    Saddle,
}

/// Where a figure was measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// At the run's start.
    Start,
    /// At the [`Bottom`](crate::Bottom) that the run was heading for.
    Bottom,
}

/// Something that keeps descent from a minimum. It prints as a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Trouble {
    /// The `rate` is near or above the largest that is `stable` `at` a place. Those two are `None` if
    /// no curvature that was measured explains why the steps overshoot.
    RateTooLarge { rate: f64, stable: Option<f64>, at: Option<Place> },
    /// The `rate` is far below a `good` one.
    RateTooSmall { rate: f64, good: f64 },
    /// The largest curvature, at the start or the bottom, is many times the smallest at the bottom.
    IllConditioned(Curvature),
    /// The `momentum` is well above the `critical` one, past which the run overshoots the bottom.
    Rolling { momentum: f64, critical: f64 },
    /// An adaptive rule's steps stay about as long as the `rate`, though the bottom is only `distance` away.
    Hovering { rate: f64, distance: f64 },
    /// At the last point a batch's gradient is off by `noise`, beside a true one of size `signal`.
    BatchNoise { noise: f64, signal: f64 },
    /// The rule's weight decay is no part of the loss, and holds the run beside the minimum.
    WeightDecay,
    /// The run leads to level ground with a way down: a saddle, a maximum or an inflection.
    Saddle,
    /// The loss falls without end.
    Unbounded,
    /// The loss flattens out and never rises again.
    Plateau,
    /// The run leads to a kink, a pole or the edge of the domain.
    Corner,
    /// The search finds no lower point, though no minimum is confirmed.
    NoDescent,
    /// The loss or its gradient became infinite or NaN.
    NotFinite,
    /// The gradient disagrees with the loss.
    WrongGradient(GradientCheck),
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let short = |value| Rounded(value, 3);
        match *self {
            Self::RateTooLarge { rate, stable, at } => {
                write!(f, "The rate {} is too large: ", short(rate))?;
                match (stable, at) {
                    (Some(stable), Some(Place::Start)) => {
                        write!(f, "the largest stable rate at the start is {}.", short(stable))
                    }
                    (Some(stable), _) if rate < 0.999 * stable => write!(
                        f,
                        "at the bottom it is so near the largest stable rate, {}, that every step overshoots.",
                        short(stable)
                    ),
                    (Some(stable), _) => {
                        write!(f, "at the bottom, the largest stable rate is {}.", short(stable))
                    }
                    (None, _) => f.write_str("the steps overshoot."),
                }
            }
            Self::RateTooSmall { rate, good } => write!(
                f,
                "The rate {} is too small: from this start the problem allows about {}.",
                short(rate), short(good)
            ),
            Self::IllConditioned(curvature @ Curvature { smallest, largest, settled }) => {
                let (least, most) = if settled { ("", "") } else { ("at least ", "at most ") };
                f.write_str("The problem is ill conditioned")?;
                if let Some(kappa) = curvature.condition_number() {
                    write!(f, ", with κ {} {}", if settled { "=" } else { "≥" }, short(kappa))?;
                }
                write!(
                    f,
                    ": the largest curvature at the start or the bottom, {least}{}, limits the step, while the smallest at the bottom is {most}{}.",
                    short(largest), short(smallest.max(0.0))
                )
            }
            Self::Rolling { momentum, critical } => write!(
                f,
                "The run rolls to and fro: at this rate a momentum above {} overshoots the bottom, and it is {}.",
                Rounded(critical, 2), short(momentum)
            ),
            Self::Hovering { rate, distance } => write!(
                f,
                "The rate {} is too large to settle: at the last point the run hovers {} from the bottom.",
                short(rate), Rounded(distance, 2)
            ),
            Self::BatchNoise { noise, signal } => write!(
                f,
                "The batches are noisy: at the last point a batch's gradient is off by about {}, and the true one is {}.",
                Rounded(noise, 2), Rounded(signal, 2)
            ),
            Self::WeightDecay => f.write_str("The weight decay is no part of the loss, so it holds the run beside the minimum."),
            Self::Saddle => f.write_str("The run leads to a saddle, a maximum or an inflection: the gradient is zero there, but the loss can still fall."),
            Self::Unbounded => f.write_str("The loss falls without end, so there is no minimum this way."),
            Self::Plateau => f.write_str("The loss flattens out and never rises again, so no minimum can be confirmed this way."),
            Self::Corner => f.write_str("The run leads to a kink, a pole or the edge of the domain, where the gradient cannot confirm a minimum."),
            Self::NoDescent => f.write_str("The search finds no lower point, yet this is no minimum that can be confirmed. The valley may be too narrow for rounding."),
            Self::NotFinite => f.write_str("The loss or its gradient stopped being a finite number."),
            Self::WrongGradient(check) => write!(f, "{check} `check_gradient` tests every coordinate."),
        }
    }
}

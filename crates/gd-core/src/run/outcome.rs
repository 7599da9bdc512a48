use crate::{Real, Rounded, Trace};
use ndarray::Array1;
use serde::{Deserialize, Serialize};
use std::fmt;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The gradient on all rows is within the tolerance. So it is at a saddle, which
    /// [`Descent::diagnose`](crate::Descent::diagnose) tells from a minimum.
    Converged,
    /// The steps ran out first.
    StepLimit,
    /// The loss stopped changing short of a minimum.
    Stalled,
    /// The loss ran away or stopped being a number.
    Diverged,
}

/// What made a run stall or diverge, where that is known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// The rate is above the largest that is stable at the start.
    RateTooLarge {
        /// That largest rate.
        stable: f64,
    },
    /// The gradient disagrees with finite differences of the loss.
    WrongGradient,
    /// The loss falls without end.
    Unbounded,
    /// The loss or its gradient became infinite or NaN.
    NotFinite,
    /// A line search found no lower point.
    NoDescent,
    /// The gradient faded away with no bottom near, as that of e⁻ˣ does.
    Plateau,
}

/// The result of a run. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "F: Real"))]
#[non_exhaustive]
pub struct Outcome<F = f64> {
    /// How the run ended.
    pub status: Status,
    /// Why it failed, where that is known.
    pub cause: Option<Cause>,
    /// Where the run began.
    pub start: Array1<F>,
    /// The last point, or the average if one was asked for. After divergence, the best point seen.
    pub point: Array1<F>,
    /// The loss at `point`, on all rows and with penalties.
    pub loss: f64,
    /// The gradient's norm at `point`.
    pub gradient_norm: f64,
    /// The number of steps taken.
    pub steps: u64,
    /// The way there; empty unless it was asked for.
    pub trace: Trace<F>,
}

impl<F: Real> fmt::Display for Outcome<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 6;
        let shown: Vec<_> =
            self.point.iter().take(SHOWN).map(|w| Rounded(w.wide(), 7).to_string()).collect();
        let place = match self.point.len() {
            1 => shown.concat(),
            ..=SHOWN => format!("({})", shown.join(", ")),
            _ => format!("({}, …)", shown.join(", ")),
        };
        let steps = format!("{} step{}", self.steps, if self.steps == 1 { "" } else { "s" });
        let (loss, slope) = (Rounded(self.loss, 7), Rounded(self.gradient_norm, 2));
        let unfinished =
            format!("{place}, where the loss is {loss} and the gradient's size is still {slope}.");
        match self.status {
            Status::Converged => {
                write!(f, "Converged after {steps} at {place}, where the loss is {loss}.")
            }
            Status::StepLimit => write!(f, "Reached the limit of {steps} at {unfinished}"),
            Status::Stalled => {
                write!(f, "Stalled after {steps}: the loss stopped changing at {unfinished}")
            }
            Status::Diverged => write!(
                f,
                "Diverged after {steps}; the best point seen was {place}, where the loss is {loss}."
            ),
        }?;
        self.cause.map_or(Ok(()), |cause| write!(f, " {cause}"))
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::RateTooLarge { stable } => write!(
                f,
                "The rate is too large: the largest stable rate at the start is {}.",
                Rounded(stable, 3)
            ),
            Self::WrongGradient => {
                f.write_str("The gradient does not match the loss; `check_gradient` shows where.")
            }
            Self::Unbounded => {
                f.write_str("The loss falls without end, so there is no minimum this way.")
            }
            Self::NotFinite => {
                f.write_str("The loss or its gradient stopped being a finite number.")
            }
            Self::NoDescent => f.write_str("No step from here lowers the loss."),
            Self::Plateau => {
                f.write_str("The ground is nearly level, but keeps falling: this is no minimum.")
            }
        }
    }
}

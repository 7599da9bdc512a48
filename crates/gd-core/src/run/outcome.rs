use crate::{Real, Rounded, Status, Trace, Trouble};
use ndarray::Array1;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The result of a run. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "F: Real"))]
#[non_exhaustive]
pub struct Outcome<F = f64> {
    /// How the run ended.
    pub status: Status,
    /// Why it failed, where that is known.
    pub cause: Option<Trouble>,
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
    /// Whether the caller stopped the run while it could have gone on.
    #[serde(default)]
    pub is_interrupted: bool,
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
        let (loss, gradient) = (Rounded(self.loss, 7), Rounded(self.gradient_norm, 2));
        let unfinished = format!(
            "{place}, where the loss is {loss} and the gradient's size is still {gradient}."
        );
        match self.status {
            Status::Converged => {
                write!(f, "Converged after {steps} at {place}, where the loss is {loss}.")
            }
            Status::Saddle => {
                write!(f, "Stopped after {steps} at {place}, where the loss is {loss}.")
            }
            Status::StepLimit if self.is_interrupted => {
                write!(f, "Stopped after {steps} at {unfinished}")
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

//! What a diagnosis says, as values and as text.

use crate::{AnyMethod, Curvature, Outcome, Rounded, Schedule, Status, Trouble};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Why a run failed or crawled, from [`Descent::diagnose`](crate::Descent::diagnose). It prints as a
/// few sentences.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The troubles that the run met, the main one first. A run that went well has none.
    pub troubles: Vec<Trouble>,
    /// The curvature at the outcome's point, if the gradient is finite around it.
    pub curvature: Option<Curvature>,
    /// What to try next. It is empty if nothing that was tried helps.
    pub advice: Advice,
    /// What the advice gave when it was tried.
    pub trial: Option<Trial>,
    /// How many trial runs were made.
    pub trials: usize,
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

/// What the run gave under the advice, beside what it gave without. It prints as a clause.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trial {
    /// How it ended under the advice.
    pub status: Status,
    /// The steps that it took.
    pub steps: u64,
    /// The loss that it ended at.
    pub loss: f64,
    /// How the original run ended.
    pub original_status: Status,
    /// The steps that the original run took.
    pub original_steps: u64,
    /// The loss that the original run ended at.
    pub original_loss: f64,
}

impl Trial {
    pub(super) fn new<F>(found: &Outcome<F>, original: &Outcome<F>) -> Self {
        Self {
            status: found.status,
            steps: found.steps,
            loss: found.loss,
            original_status: original.status,
            original_steps: original.steps,
            original_loss: original.loss,
        }
    }
}

impl Diagnosis {
    /// The troubles and the curvature, a line each: all of the text but the advice.
    pub fn findings(&self) -> String {
        let mut lines: Vec<_> = self.troubles.iter().map(Trouble::to_string).collect();
        if lines.is_empty() {
            lines.push("None of the usual troubles shows.".to_owned());
        }
        let has_limit =
            matches!(self.troubles[..], [Trouble::RateTooLarge { stable: Some(_), .. }, ..]);
        lines.extend(self.curvature.map(|curvature| {
            let stable =
                curvature.stable_rate(0.0).filter(|_| curvature.smallest > 0.0 && !has_limit);
            let most = if curvature.settled { "" } else { "at most " };
            let stable = stable.map(|rate| {
                format!(
                    "; plain descent is stable there below a rate of {most}{}",
                    Rounded(rate, 3)
                )
            });
            format!("At the point reported, {curvature}{}.", stable.unwrap_or_default())
        }));
        if self.trial.is_none() && self.trials > 0 {
            let trials = if self.trials == 1 {
                "a trial".to_owned()
            } else {
                format!("{} trials", self.trials)
            };
            lines.push(format!(
                "Nothing helps: in {trials} of other settings, no run ends lower or sooner."
            ));
        } else if self.trial.is_none() && !self.troubles.is_empty() {
            lines.push("Nothing helps here that a rate or a method can change.".to_owned());
        }
        lines.join("\n")
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.findings())?;
        self.trial.map_or(Ok(()), |trial| write!(f, "\n{} In a trial, that {trial}.", self.advice))
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { steps, original_steps, .. } = *self;
        // The fewest digits that tell the two losses apart.
        let losses = |digits| [self.loss, self.original_loss].map(|loss| Rounded(loss, digits));
        let [loss, original] =
            (3..17).map(losses).find(|[a, b]| a.value() != b.value()).unwrap_or(losses(7));
        let plural = if steps == 1 { "" } else { "s" };
        match (self.status, self.original_status) {
            (Status::Converged, Status::Converged) if steps < original_steps => {
                write!(f, "converges in {steps} step{plural}, against {original_steps}")
            }
            (Status::Converged, _) if self.loss < self.original_loss => {
                write!(
                    f,
                    "converges in {steps} step{plural}, at a loss of {loss} against {original}"
                )
            }
            (Status::Converged, _) => {
                write!(
                    f,
                    "converges in {steps} step{plural}, where this run had not in {original_steps}"
                )
            }
            _ => write!(f, "ends at a loss of {loss}, against {original}"),
        }
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = self.method.map(|method| match method {
            AnyMethod::Momentum(rule) => format!("momentum {}", rule.mu),
            _ => format!("the method {}", method.name()),
        });
        let rate = self.rate.map(|rate| format!("a rate of {}", Rounded(rate, 3)));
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

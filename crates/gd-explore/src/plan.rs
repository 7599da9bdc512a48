//! The settings of one run, and what to call it among others.

use std::{fmt, str::FromStr};

use gd_core::{
    Advice, AnyMethod, Descent, Method, Momentum, Nesterov, Objective, Outcome, Schedule, Status,
    Stride,
};
use gd_plot::short;
use serde::Serialize;

use crate::{Error, Order, Problem, problem::count};

/// The settings of one run.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// The method, with its momentum.
    pub method: AnyMethod,
    /// The learning rate, if one is set.
    pub rate: Option<f64>,
    /// How the rate shrinks.
    pub decay: Option<Decay>,
    /// The rows in each step, if not all.
    pub batch: Option<usize>,
    /// Where the run begins.
    pub start: Vec<f64>,
}

/// How a rate shrinks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Decay {
    /// Along half a cosine, to zero at the step limit.
    Cosine,
    /// By this factor at every step.
    #[serde(untagged)]
    Factor(f64),
}

/// When all runs of a comparison stop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stop {
    /// The step limit.
    pub steps: u64,
    /// The norm of the gradient that counts as arrival, in place of the default verdict.
    pub tolerance: Option<f64>,
}

impl Plan {
    /// μ, for the methods that let it be set.
    pub fn momentum(&self) -> Option<f64> {
        matches!(self.method, AnyMethod::Momentum(_) | AnyMethod::Nesterov(_))
            .then(|| self.method.momentum())
    }

    /// The same plan with another μ, if its method has one.
    #[must_use]
    pub fn with_momentum(self, mu: f64) -> Self {
        let method = match self.method {
            AnyMethod::Momentum(_) => AnyMethod::Momentum(Momentum { mu }),
            AnyMethod::Nesterov(_) => AnyMethod::Nesterov(Nesterov { mu }),
            other => other,
        };
        Self { method, ..self }
    }

    /// Whether the method searches for its step, and so has no use for a decay or for batches.
    pub fn searches(&self) -> bool {
        self.method.stride() == Stride::Searched
    }

    /// Whether a step is −η times the gradient, plus any momentum.
    pub(crate) fn is_heavy_ball(&self) -> bool {
        matches!(self.method, AnyMethod::Plain(_)) || self.momentum().is_some()
    }

    /// The plan with the advice taken.
    #[must_use]
    pub fn advised(&self, advice: &Advice) -> Self {
        let method = advice.method.unwrap_or(self.method);
        let searches = method.stride() == Stride::Searched;
        Self {
            method,
            rate: advice.rate.or(self.rate.filter(|_| !searches)),
            decay: advice.schedule.map_or(self.decay, Decay::of).filter(|_| !searches),
            batch: self.batch.filter(|_| !searches),
            start: advice.start.clone().unwrap_or_else(|| self.start.clone()),
        }
    }

    /// The descent that this plan describes.
    pub fn descent<'a>(
        &self,
        problem: &'a Problem,
        stop: Stop,
    ) -> Descent<'a, dyn Objective, AnyMethod, Order> {
        let descent = Descent::new(&*problem.objective, self.method)
            .batches(problem.order(self.batch))
            .schedule(self.schedule(stop))
            .bounds(problem.bounds.iter().copied())
            .max_steps(stop.steps);
        let descent = self.rate.into_iter().fold(descent, Descent::rate);
        stop.tolerance.into_iter().fold(descent, Descent::tolerance)
    }

    pub(crate) fn schedule(&self, stop: Stop) -> Schedule {
        self.decay.map_or(Schedule::Constant, |decay| match decay {
            Decay::Factor(factor) => Schedule::Exponential { factor },
            Decay::Cosine => Schedule::Cosine { length: stop.steps.max(1), floor: 0.0 },
        })
    }
}

impl Decay {
    /// The decay that stands for a schedule of the library's advice.
    pub fn of(schedule: Schedule) -> Option<Self> {
        match schedule {
            Schedule::Constant => None,
            Schedule::Exponential { factor } => Some(Self::Factor(factor)),
            _ => Some(Self::Cosine),
        }
    }
}

impl FromStr for Decay {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.eq_ignore_ascii_case("cosine") {
            return Ok(Self::Cosine);
        }
        let factor = text.parse().ok().filter(|&factor| 0.0 < factor && factor <= 1.0);
        let message = "the decay must be a factor above 0 and at most 1, or `cosine`";
        factor.map(Self::Factor).ok_or_else(|| Error::of("decay", message))
    }
}

impl fmt::Display for Decay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cosine => f.write_str("cosine"),
            Self::Factor(factor) => factor.fmt(f),
        }
    }
}

/// A name for each plan, of the settings in which the plans differ; else that of its method.
pub fn names(plans: &[Plan]) -> Vec<String> {
    /// Enough for any number that is typed by hand.
    const DIGITS: i32 = 8;
    let settings: [fn(&Plan) -> Option<String>; 6] = [
        |plan| Some(plan.method.name().into()),
        |plan| plan.rate.map(|rate| format!("η = {}", short(rate, DIGITS))),
        |plan| plan.momentum().map(|mu| format!("μ = {mu}")),
        |plan| {
            let decay = plan.decay.map_or("no decay".into(), |decay| format!("decay {decay}"));
            (!plan.searches()).then_some(decay)
        },
        |plan| {
            let batch = plan.batch.map_or("all rows".into(), |size| format!("batch {size}"));
            (!plan.searches()).then_some(batch)
        },
        |plan| Some(format!("from {}", vector(&plan.start, DIGITS))),
    ];
    let differing = settings.into_iter().filter(|setting| {
        let mut values = plans.iter().filter_map(setting);
        values.next().is_some_and(|first| values.any(|value| value != first))
    });
    let differing: Vec<_> = differing.collect();
    let name =
        |plan: &Plan| match Vec::from_iter(differing.iter().filter_map(|setting| setting(plan))) {
            parts if parts.is_empty() => plan.method.name().into(),
            parts => parts.join(", "),
        };
    plans.iter().map(name).collect()
}

/// A run's entry in a legend: its name, the steps that it took, and how it ended if not at a minimum.
pub fn legend(name: &str, outcome: &Outcome) -> String {
    let steps = count(outcome.steps, "step");
    match outcome.status {
        Status::Converged => format!("{name}: {steps}"),
        _ if outcome.steps == 0 => name.into(),
        Status::StepLimit => format!("{name}: {steps} (limit)"),
        status => format!("{name}: {steps} ({})", status_name(status)),
    }
}

/// A status in a word or two.
pub fn status_name(status: Status) -> &'static str {
    match status {
        Status::Converged => "converged",
        Status::StepLimit => "step limit",
        Status::Stalled => "stalled",
        Status::Diverged => "diverged",
        Status::Saddle => "saddle",
    }
}

/// A number alone, or several in brackets.
pub(crate) fn vector(values: &[f64], digits: i32) -> String {
    let list = Vec::from_iter(values.iter().map(|&value| short(value, digits))).join(", ");
    if values.len() == 1 { list } else { format!("({list})") }
}

//! Picks a rate for a rule that was given none: the curvature suggests some, and trial runs choose.

use super::solve::{Plan, Task, is_on};
use gd_core::*;

/// The most operations of the formula that one trial evaluates.
const TRIAL_WORK: u64 = 1_000_000;

/// How a trial went, best first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Score {
    /// A rate that is unstable at the start may arrive, but by a wild path.
    Arrived {
        is_wild: bool,
        steps: u64,
    },
    FellShort {
        loss: f64,
    },
    Diverged {
        rate: f64,
    },
}

impl Task<'_> {
    pub fn tune(&self, plan: Plan) -> Result<Plan, Error> {
        let rates = self.rates(plan.method);
        let (score, steady) = self.best(plan, &rates)?;
        // At a constant rate, an adaptive rule may hover over the minimum for ever.
        let may_hover = plan.method.stable_rate(1.0).is_none() && plan.decay().is_none();
        if may_hover && self.goal().is_some() && !matches!(score, Score::Arrived { .. }) {
            for factor in [0.997, 0.9997] {
                let plan = Plan { schedule: Schedule::Exponential { factor }, ..plan };
                if let (Score::Arrived { .. }, decaying) = self.best(plan, &rates)? {
                    return Ok(decaying);
                }
            }
        }
        Ok(steady)
    }

    fn best(&self, plan: Plan, rates: &[f64]) -> Result<(Score, Plan), Error> {
        let mut limit = (TRIAL_WORK / self.formula.size() as u64).max(50).min(self.steps);
        let (mut best, stable) = (None, self.stable_at_start(plan.method));
        for &rate in rates {
            let plan = Plan { rate: Some(rate), ..plan };
            let mut run =
                self.descent(plan).tolerance(0.0).max_steps(limit).start(self.start.clone())?;
            let mut has_arrived = false;
            while !has_arrived && run.step() {
                has_arrived = self.goal().is_some_and(|goal| is_on(&run.weights(), goal));
            }
            let Outcome { status, steps, loss, .. } = run.stop();
            let is_wild = stable.is_some_and(|stable| rate > stable);
            let score = match status {
                Status::Diverged => Score::Diverged { rate },
                _ if has_arrived => Score::Arrived { is_wild, steps },
                _ => Score::FellShort { loss },
            };
            limit = if has_arrived && !is_wild { steps } else { limit };
            best = best.filter(|&(least, _)| least <= score).or(Some((score, plan)));
        }
        best.ok_or(Error::NoRate)
    }

    /// Where a cautious run would come to rest, if anywhere.
    fn goal(&self) -> Option<&Bottom> {
        Some(&self.bottom)
            .filter(|bottom| matches!(bottom.shape, Shape::Minimum | Shape::Saddle | Shape::Slope))
    }

    fn stable_at_start(&self, method: AnyMethod) -> Option<f64> {
        method.stable_rate(Curvature::at(self.formula, self.start.clone()).ok()?.largest)
    }

    /// The rates worth a trial, to two digits.
    fn rates(&self, method: AnyMethod) -> Vec<f64> {
        let ways = self.goal().into_iter().flat_map(|goal| goal.point.iter().zip(&self.start));
        let way = ways.map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        let way = if way > 0.0 { way } else { 1.0 };

        let at_goal = self.goal().and_then(|goal| method.stable_rate(goal.curvature?.largest));
        let tops = if method.stable_rate(1.0).is_some() {
            [self.stable_at_start(method), at_goal, Some(way / self.first_slope)]
        } else {
            // An adaptive rule's rate is the length of its step, until its ε of 1e-8 outweighs the gradient.
            [Some(way * (1.0 + 1e-8 / self.first_slope)), (way > 100.0).then_some(1.0), None]
        };
        let ladder = |top: f64| {
            [0.9, 0.5, 0.25, 0.1, 0.03, 0.01, 0.003].map(|share| Rounded(share * top, 2).value())
        };
        let is_usable =
            |&rate: &f64| rate.is_normal() && at_goal.is_none_or(|stable| rate < 0.97 * stable);
        let rates: Vec<_> = tops.into_iter().flatten().flat_map(ladder).filter(is_usable).collect();
        if rates.is_empty() { vec![0.1] } else { rates }
    }
}

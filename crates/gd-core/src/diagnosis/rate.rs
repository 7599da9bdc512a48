//! The choice of a rate: the curvature suggests some, and trial runs choose.

use super::terrain::{Terrain, distance};
use crate::linear_algebra::norm;
use crate::*;

/// The shares of the largest plausible rate that get a trial.
const LADDER: [f64; 7] = [0.9, 0.5, 0.25, 0.1, 0.03, 0.01, 0.003];
/// The factors on an adaptive rule's rate that are tried if it does not settle at a constant one.
const DECAYS: [f64; 2] = [0.997, 0.9997];
/// The ε of the adaptive rules, below which a gradient no longer gives a step as long as the rate.
const ADAPTIVE_EPSILON: f64 = 1e-8;

/// How a trial went, best first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Score {
    /// A rate that is unstable at the start may arrive, but by a wild path, or somewhere else.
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

impl<O: ?Sized, M: Method + Clone, S: Sampler + Clone> Descent<'_, O, M, S> {
    /// Gives a rule that has no rate the one that does best from `start`, in trial runs of at most
    /// `steps` steps. There are up to 21 of them, or 42 for an adaptive rule, which also gets a decay if
    /// it cannot settle without one. Any other descent is returned as it is.
    ///
    /// ```
    /// use gd_core::{Descent, Plain, Status, scalar};
    ///
    /// let f = scalar(|x: f64| 1e6 * x * x, |x| 2e6 * x);
    /// let descent = Descent::new(&f, Plain).tune([3.0], 1000)?;
    /// assert_eq!(descent.as_settings().rate, Some(5e-7));
    /// assert_eq!(descent.minimize([3.0])?.status, Status::Converged);
    /// # Ok::<(), gd_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`minimize`](Self::minimize).
    pub fn tune<F: Real>(
        self,
        start: impl IntoIterator<Item: Coordinate<F>>,
        steps: u64,
    ) -> Result<Self, Error>
    where
        O: Objective<F>,
    {
        if self.settings.rate.is_some() || self.method.stride() == Stride::Searched {
            return Ok(self);
        }
        let steps = steps.min(self.step_limit());
        let mut trial = self.clone().rate(1.0);
        trial.settings.trace_every = None;
        let start = trial.checked(start)?;
        let terrain = Terrain::new(&trial, &start, trial.bottom(&start, &start)?);
        let (mut score, mut rate) = trial.best_rate(&terrain, steps)?;
        let mut schedule = self.settings.schedule;
        // At a constant rate, an adaptive rule may hover over the minimum for ever.
        let may_hover = self.method.stable_rate(1.0).is_none() && schedule == Schedule::Constant;
        for factor in DECAYS.into_iter().filter(|_| may_hover && terrain.at_bottom.is_some()) {
            if !matches!(score, Score::Arrived { .. }) {
                let decay = Schedule::Exponential { factor };
                if let found @ (Score::Arrived { .. }, _) =
                    trial.clone().schedule(decay).best_rate(&terrain, steps)?
                {
                    ((score, rate), schedule) = (found, decay);
                }
            }
        }
        Ok(self.rate(rate).schedule(schedule))
    }

    fn best_rate<F: Real>(
        &self,
        terrain: &Terrain<F>,
        mut limit: u64,
    ) -> Result<(Score, f64), Error>
    where
        O: Objective<F>,
    {
        let (mut best, stable) = (None, self.method.stable_rate(terrain.at_start));
        for rate in terrain.rates(&self.method) {
            let found =
                self.clone().rate(rate).max_steps(limit).minimize(&terrain.start.weights)?;
            let is_wild = stable.is_some_and(|stable| rate > stable)
                || distance(&found.point, &terrain.bottom.point) > terrain.way / 10.0;
            let score = match found.status {
                Status::Diverged => Score::Diverged { rate },
                Status::Converged | Status::Saddle => {
                    Score::Arrived { is_wild, steps: found.steps }
                }
                Status::StepLimit | Status::Stalled => Score::FellShort { loss: found.loss },
            };
            if let Score::Arrived { is_wild: false, steps } = score {
                limit = steps;
            }
            best = best.filter(|&(least, _)| least <= score).or(Some((score, rate)));
        }
        best.ok_or(Error::NoRate)
    }
}

impl<F: Real> Terrain<F> {
    /// The rate that theory suggests: 1/curvature. An adaptive rule's rate is the length of its steps.
    pub fn natural_rate(&self, method: &impl Method) -> Option<f64> {
        let rate = if method.stable_rate(1.0).is_some() {
            self.steepest().recip()
        } else {
            self.way / 3.0
        };
        Some(two_digits(rate)).filter(|rate| rate.is_normal())
    }

    /// The rates worth a trial when none is given.
    fn rates(&self, method: &impl Method) -> Vec<f64> {
        let (way, gradient_norm) =
            (if self.way > 0.0 { self.way } else { 1.0 }, norm(&self.start.gradient));
        let at_bottom = self.at_bottom.and_then(|curvature| method.stable_rate(curvature.largest));
        let tops = if method.stable_rate(1.0).is_some() {
            [method.stable_rate(self.at_start), at_bottom, Some(way / gradient_norm)]
        } else {
            [
                Some(way * (1.0 + ADAPTIVE_EPSILON / gradient_norm)),
                (way > 100.0).then_some(1.0),
                None,
            ]
        };
        let ladder = |top: f64| LADDER.map(|share| two_digits(share * top));
        let is_usable =
            |&rate: &f64| rate.is_normal() && at_bottom.is_none_or(|stable| rate < 0.97 * stable);
        let rates: Vec<_> = tops.into_iter().flatten().flat_map(ladder).filter(is_usable).collect();
        if rates.is_empty() { vec![0.1] } else { rates }
    }
}

/// Advice is rounded before it is tried, so that what is printed is what was tried.
pub(super) fn two_digits(value: f64) -> f64 {
    Rounded(value, 2).value()
}

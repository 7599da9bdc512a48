//! The troubles that a run shows signs of, each with the remedies that theory gives for a quadratic.

use super::rate::two_digits;
use super::terrain::{Terrain, distance};
use crate::*;

/// From this condition number on, a problem is ill conditioned.
const ILL: f64 = 10.0;

pub(super) struct Suspect {
    pub trouble: Trouble,
    /// Whether the measurements prove it. If not, it counts only if one of its remedies helps.
    pub is_certain: bool,
    pub remedies: Vec<Advice>,
}

/// A finished run, measured.
pub(super) struct Case<'a, F, M> {
    pub method: &'a M,
    pub settings: &'a Settings,
    pub outcome: &'a Outcome<F>,
    pub terrain: &'a Terrain<F>,
    /// How far a batch's gradient is off at the last point, and the true one's size.
    pub noise: (f64, f64),
}

impl<F: Real, M: Method> Case<'_, F, M> {
    /// The gravest first.
    pub fn suspects(&self) -> Vec<Suspect> {
        let Some(rate) = self.rate() else {
            let is_slow = !self.method.is_scale_free() || self.outcome.status == Status::StepLimit;
            let ill = || self.ill_conditioning(None).filter(|_| is_slow);
            return self.ground().or_else(ill).into_iter().collect();
        };
        if let Some(suspect) = self.rate_too_large(rate) {
            return vec![suspect];
        }
        // In batches the run does not come to rest, so the ground that lies beyond it matters least.
        let (first, last) =
            if self.noise.0 > 0.0 { (None, self.ground()) } else { (self.ground(), None) };
        if first.as_ref().is_some_and(|suspect| suspect.trouble != Trouble::Corner) {
            return first.into_iter().collect();
        }
        let last =
            last.filter(|suspect| matches!(suspect.trouble, Trouble::Unbounded | Trouble::Plateau));
        let pace = [
            self.rate_too_small(rate),
            self.batch_noise(rate),
            self.weight_decay(rate),
            self.rolling(rate),
            self.hovering(rate),
            self.ill_conditioning(Some(rate)),
        ];
        first.into_iter().chain(pace.into_iter().flatten()).chain(last).collect()
    }

    /// Rates to either side of the run's, for when no suspect's remedy converges.
    pub fn other_rates(&self) -> impl Iterator<Item = Suspect> {
        let own = self.settings.rate.filter(|_| self.rate().is_some());
        own.into_iter().flat_map(|rate| {
            let good = two_digits(3.0 * rate);
            let too_large = Trouble::RateTooLarge { rate, stable: None, at: None };
            [(too_large, rate / 3.0), (Trouble::RateTooSmall { rate, good }, good)].map(
                |(trouble, rate)| Suspect {
                    trouble,
                    is_certain: false,
                    remedies: vec![with_rate(rate)],
                },
            )
        })
    }

    /// The rate that a rule went by for most of its run.
    fn rate(&self) -> Option<f64> {
        let is_rule = self.method.stride() != Stride::Searched;
        self.settings.rate_at(self.outcome.steps / 2).filter(|_| is_rule)
    }

    fn is_adaptive(&self) -> bool {
        self.method.stable_rate(1.0).is_none()
    }

    fn flattest(&self) -> f64 {
        self.terrain.at_bottom.map_or(0.0, |curvature| curvature.smallest.max(0.0))
    }

    /// The momentum at which the flattest direction just fails to overshoot: (1 − √(η·λ))².
    fn critical_momentum(&self, rate: f64) -> f64 {
        (1.0 - (rate * self.flattest()).sqrt().min(1.0)).powi(2)
    }

    /// Shrinks the rate by about 10⁻¹⁰ in as many steps as the run took, but never abruptly.
    fn decay(&self) -> f64 {
        Rounded(1.0 - two_digits((23.0 / self.outcome.steps as f64).min(0.01)), 12).value()
    }

    /// What is wrong with the place that the run is on or is heading for.
    fn ground(&self) -> Option<Suspect> {
        let bottom = &self.terrain.bottom;
        let own = self
            .outcome
            .cause
            .filter(|_| self.outcome.status != Status::Diverged || self.rate().is_none());
        let trouble = own.or(bottom.shape.verdict().1.filter(|_| bottom.shape != Shape::Slope))?;
        let way_down = bottom.way_down.iter().filter(|_| trouble == Trouble::Saddle);
        // A tenth of the way from the start, or of the point's size, is far enough to leave briskly.
        let size =
            self.terrain.way.max(distance(&bottom.point, &vec![F::zero(); bottom.point.len()]));
        let remedies = way_down.map(|way| {
            let factor = 0.1 * if size > 0.0 { size } else { 1.0 } / distance(way, &bottom.point);
            let aside = way
                .iter()
                .zip(&bottom.point)
                .map(|(&way, &w)| w.wide() + factor * (way - w).wide());
            let start = Some(aside.map(|w| Rounded(w, 7).value()).collect());
            Advice { start, rate: self.settings.rate, ..Advice::default() }
        });
        Some(Suspect { trouble, is_certain: true, remedies: remedies.collect() })
    }

    fn rate_too_large(&self, late_rate: f64) -> Option<Suspect> {
        let (terrain, outcome) = (self.terrain, self.outcome);
        let has_fallen_away =
            outcome.cause == Some(Trouble::Unbounded) || terrain.bottom.shape == Shape::Endless;
        let went_up = outcome.status == Status::Diverged
            || (outcome.loss > terrain.start.loss
                && self.method.momentum() == 0.0
                && !self.method.has_weight_decay());
        let rate = if went_up { self.settings.rate? } else { late_rate };
        let is_minimum = terrain.bottom.shape == Shape::Minimum;
        let at_bottom = terrain
            .at_bottom
            .filter(|_| is_minimum)
            .and_then(|c| self.method.stable_rate(c.largest));
        // Just below the stable rate it is the rate's fault only if the curvatures are alike.
        let share = if self.conditioning().is_some() { 0.999 } else { 0.9 };
        let limits = [
            (at_bottom, Place::Bottom, share),
            (self.method.stable_rate(terrain.at_start).filter(|_| went_up), Place::Start, 1.0),
        ];
        let broken = limits
            .into_iter()
            .find(|&(stable, _, share)| stable.is_some_and(|stable| rate > share * stable));
        if has_fallen_away || (broken.is_none() && !went_up) {
            return None;
        }
        let natural = terrain.natural_rate(self.method).filter(|&natural| natural < rate);
        let top = natural.unwrap_or(rate / 3.0);
        let rates = [1.0, 1.6, 0.3, 0.03, 1e-3]
            .map(|share| share * top)
            .into_iter()
            .filter(|&other| other < rate);
        let trouble = Trouble::RateTooLarge {
            rate,
            stable: broken.and_then(|limit| limit.0),
            at: broken.map(|limit| limit.1),
        };
        Some(Suspect { trouble, is_certain: true, remedies: rates.map(with_rate).collect() })
    }

    fn rate_too_small(&self, rate: f64) -> Option<Suspect> {
        let good = self.terrain.natural_rate(self.method).filter(|good| rate < good / 10.0)?;
        let has_decayed =
            self.settings.rate > Some(rate) && self.outcome.status == Status::Converged;
        // An adaptive rule that is a few steps from the bottom gains nothing from longer ones.
        let is_near = distance(&self.outcome.point, &self.terrain.bottom.point) <= 10.0 * rate;
        if has_decayed || (self.is_adaptive() && is_near) {
            return None;
        }
        let steady = (self.settings.schedule != Schedule::Constant).then_some(Schedule::Constant);
        let decay =
            self.is_adaptive().then(|| Some(Schedule::Exponential { factor: self.decay() }));
        let remedies = [steady]
            .into_iter()
            .chain(decay)
            .map(|schedule| Advice { schedule, ..with_rate(good) });
        Some(Suspect {
            trouble: Trouble::RateTooSmall { rate, good },
            is_certain: false,
            remedies: remedies.collect(),
        })
    }

    fn batch_noise(&self, rate: f64) -> Option<Suspect> {
        let (noise, signal) = Some(self.noise).filter(|(noise, signal)| 3.0 * noise > *signal)?;
        let schedule = Some(Schedule::Cosine { length: self.outcome.steps.max(1), floor: 0.0 });
        let remedies = [1.0, 3.0].map(|factor| Advice {
            schedule,
            ..with_rate(factor * self.settings.rate.unwrap_or(rate))
        });
        Some(Suspect {
            trouble: Trouble::BatchNoise { noise, signal },
            is_certain: false,
            remedies: remedies.into(),
        })
    }

    fn weight_decay(&self, rate: f64) -> Option<Suspect> {
        let adam = Advice {
            method: Some(AnyMethod::Adam(Adam::default())),
            ..with_rate(self.settings.rate.unwrap_or(rate))
        };
        let is_held = self.method.has_weight_decay() && self.outcome.status != Status::Converged;
        let is_certain = self.outcome.status == Status::Stalled;
        is_held.then(|| Suspect { trouble: Trouble::WeightDecay, is_certain, remedies: vec![adam] })
    }

    fn rolling(&self, rate: f64) -> Option<Suspect> {
        let (momentum, critical) = (self.method.momentum(), self.critical_momentum(rate));
        let calm = self.terrain.natural_rate(self.method).map_or(rate, |natural| natural.min(rate));
        let critical_ones =
            [rate, calm].map(|rate| with_momentum(self.critical_momentum(rate), rate));
        // The run may need some of its momentum to reach this bottom at all.
        let milder = [2.0, 3.0]
            .map(|friction| with_momentum((1.0 - friction * (1.0 - momentum)).max(critical), rate));
        (1.0 - momentum < (1.0 - critical) / 2.5).then(|| Suspect {
            trouble: Trouble::Rolling { momentum, critical },
            is_certain: self.noise.0 == 0.0 && self.terrain.bottom.shape == Shape::Minimum,
            remedies: [critical_ones, milder].concat(),
        })
    }

    fn hovering(&self, rate: f64) -> Option<Suspect> {
        let distance = distance(&self.outcome.point, &self.terrain.bottom.point);
        let hovers = self.is_adaptive()
            && self.noise.0 == 0.0
            && self.outcome.status != Status::Converged
            && distance <= rate;
        let factor = self.decay();
        // The shrinking steps must still add up to the whole way.
        let first_rate = rate.max(5.0 * self.terrain.way * (1.0 - factor));
        let remedy =
            Advice { schedule: Some(Schedule::Exponential { factor }), ..with_rate(first_rate) };
        hovers.then(|| Suspect {
            trouble: Trouble::Hovering { rate, distance },
            is_certain: false,
            remedies: vec![remedy],
        })
    }

    /// From the smallest curvature at the bottom to the largest there or at the start, if that is wide.
    fn conditioning(&self) -> Option<Curvature> {
        let range = Curvature { largest: self.terrain.steepest(), ..self.terrain.at_bottom? };
        (range.largest > 0.0 && range.largest >= ILL * range.smallest).then_some(range)
    }

    fn ill_conditioning(&self, rate: Option<f64>) -> Option<Suspect> {
        let (range, mu) = (self.conditioning()?, self.method.momentum());
        // Past the critical momentum the flattest direction is no longer the slowest.
        if rate.is_some_and(|rate| mu > self.critical_momentum(rate)) {
            return None;
        }
        // More momentum leaves a stable rate stable.
        let natural = range.largest.recip();
        let rates = rate.filter(|_| !self.is_adaptive()).map(|rate| [rate.max(natural), natural]);
        let remedies = rates.into_iter().flatten().map(two_digits).map(|rate| {
            with_momentum(
                if range.smallest > 0.0 {
                    self.critical_momentum(rate)
                } else {
                    Momentum::default().mu
                },
                rate,
            )
        });
        let is_certain = self.noise.0 == 0.0 && !(self.is_adaptive() && rate.is_some());
        Some(Suspect {
            trouble: Trouble::IllConditioned(range),
            is_certain,
            remedies: remedies.collect(),
        })
    }
}

fn with_rate(rate: f64) -> Advice {
    Advice { rate: Some(two_digits(rate)), ..Advice::default() }
}

fn with_momentum(mu: f64, rate: f64) -> Advice {
    let mu = (mu * 1000.0 + 1e-9).floor().min(999.0) / 1000.0;
    Advice { method: Some(AnyMethod::Momentum(Momentum { mu })), ..with_rate(rate) }
}

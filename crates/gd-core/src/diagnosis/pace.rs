//! Compares a run's settings with what theory asks for on a quadratic of the same curvature.

use super::CRAWL;
use crate::*;

/// The measurements of a run. Curvatures, gradients and losses are those that one step feels.
pub(super) struct Pace {
    pub status: Status,
    pub steps: u64,
    /// From the flattest curvature at the bottom to the steepest on the way, on all rows.
    pub range: Curvature,
    pub flattest: f64,
    pub steepest: f64,
    pub steepest_at_bottom: f64,
    /// How far the bottom is from the start, and from the end.
    pub way: f64,
    pub distance: f64,
    /// How far the loss ended above the bottom.
    pub excess: f64,
    /// The gradient's size at the end, and by how much that of a batch differs from it.
    pub signal: f64,
    pub noise: f64,
}

impl Pace {
    pub fn judge(&self, method: &impl Method, settings: &Settings, diagnosis: &mut Diagnosis) {
        let Diagnosis { troubles, advice, .. } = diagnosis;
        let Self { status, steps, flattest, steepest, distance, excess, signal, noise, .. } = *self;
        let is_ill = self.range.condition_number().is_none_or(|kappa| kappa >= 10.0);
        let diverged = status == Status::Diverged;
        let rate = if diverged { settings.rate } else { settings.rate_at(steps / 2) };
        let Some(rate) = rate.filter(|_| method.stride() != Stride::Searched) else {
            if is_ill && (status != Status::Converged || steps > 5 * CRAWL) {
                troubles.push(Trouble::IllConditioned(self.range));
                advice.method = Some(AnyMethod::Lbfgs(Lbfgs::default()));
            }
            return;
        };

        let mu = method.momentum();
        let stable = method.stable_rate(if diverged { steepest } else { self.steepest_at_bottom });
        // An adaptive rule has no stable rate: its rate is the length of its steps.
        let good = two_digits(if stable.is_some() { 1.0 / steepest } else { self.way / 3.0 });
        // The momentum at which the flattest direction just fails to overshoot.
        let critical = |rate: f64| (1.0 - (rate * flattest).sqrt().min(1.0)).powi(2);
        // How far above the bottom the noise of the batches holds the loss.
        let noise_floor = rate * noise * if stable.is_some() { noise / (1.0 - mu) } else { 1.0 };
        let overshoots = |stable: f64| {
            rate > 0.9 * stable && (stable - rate) * self.steepest_at_bottom < rate * flattest
        };
        let is_on_a_wall = signal * signal >= excess * self.steepest_at_bottom / 2.0;
        // Shrinks the rate by about 10⁻¹⁰ in as many steps as the run took, but never abruptly.
        let factor = Rounded(1.0 - two_digits((23.0 / steps as f64).min(0.01)), 12).value();
        let decay = Schedule::Exponential { factor };
        let steady = (settings.schedule != Schedule::Constant).then_some(Schedule::Constant);

        if diverged || stable.is_some_and(overshoots) {
            let stable = stable.filter(|&stable| rate > 0.9 * stable);
            troubles.push(Trouble::RateTooLarge { rate, stable });
            advice.rate =
                Some(if stable.is_some() { good } else { good.min(two_digits(rate / 10.0)) });
        } else if noise > 0.0 && excess <= 3.0 * noise_floor {
            troubles.push(Trouble::BatchNoise { noise, signal });
            advice.schedule = Some(Schedule::Cosine { length: steps.max(1), floor: 0.0 });
        } else if 1.0 - mu < (1.0 - critical(rate)) / 2.5 {
            troubles.push(Trouble::Rolling { momentum: mu, critical: critical(rate) });
            advice.method = Some(momentum(critical(rate.min(good))));
            advice.rate = (rate > good).then_some(good);
        } else if stable.is_none()
            && status != Status::Converged
            && distance <= rate
            && is_on_a_wall
        {
            troubles.push(Trouble::Hovering { rate, distance });
            advice.schedule = Some(decay);
            // The shrinking steps must still add up to the whole way.
            advice.rate =
                Some(two_digits(5.0 * self.way * (1.0 - factor))).filter(|&least| least > rate);
        } else {
            // The steps of AdaGrad, the slowest adaptive rule, add up to about η·√t.
            let is_short = stable.is_some() || rate * (steps as f64).sqrt() < self.way;
            if rate < good / 10.0 && is_short {
                troubles.push(Trouble::RateTooSmall { rate, good });
                advice.rate = Some(good);
                advice.schedule = if stable.is_some() { steady } else { Some(decay) };
            }
            // Past the critical momentum the flattest direction is no longer the slowest.
            if is_ill && mu <= critical(rate) {
                troubles.push(Trouble::IllConditioned(self.range));
                // More momentum leaves a stable rate stable.
                let rate = good.max(two_digits(rate));
                let momentum_helps =
                    steepest < 1e4 * flattest && 1.0 - mu > 1.1 * (1.0 - critical(rate));
                if stable.is_some() && momentum_helps {
                    (advice.method, advice.rate) = (Some(momentum(critical(rate))), Some(rate));
                } else if noise == 0.0 {
                    (advice.method, advice.rate) = (Some(AnyMethod::Lbfgs(Lbfgs::default())), None);
                    advice.schedule = steady;
                }
            }
        }
    }
}

fn two_digits(value: f64) -> f64 {
    Rounded(value, 2).value()
}

fn momentum(mu: f64) -> AnyMethod {
    AnyMethod::Momentum(Momentum { mu: (mu * 1000.0).floor().min(999.0) / 1000.0 })
}

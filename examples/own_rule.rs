//! A rule of your own works with every schedule, sampler and penalty.

use gd_core::{Descent, Real, Rule, Schedule};
use gd_problems::Quadratic;

/// Signum: m ← β·m + (1 − β)·g, then w ← w − η·sign(m).
struct Signum {
    beta: f64,
}

impl Rule for Signum {
    /// One number for each coordinate: m.
    type Memory<F: Real> = [F; 1];

    fn at<F: Real>(&self, _step: u64, rate: F) -> impl Fn(F, F, &mut [F; 1]) -> F {
        let (beta, rest) = (F::of(self.beta), F::of(1.0 - self.beta));
        move |w, g, [m]| {
            *m = beta * *m + rest * g;
            w - rate * m.signum()
        }
    }
}

fn main() -> anyhow::Result<()> {
    let valley = Quadratic::diagonal([20.0, 1.0])?;
    // Every step is as long as the rate, so the rate has to shrink.
    let descent = Descent::new(&valley, Signum { beta: 0.5 }).rate(0.5);
    let found = descent.schedule(Schedule::Exponential { factor: 0.95 }).minimize([-2.0, -4.0])?;
    println!("{found}");
    Ok(())
}

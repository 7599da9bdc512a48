//! Tests of `gd-plot` through its public interface.

mod any_request;
mod cases;
mod comparisons;
mod descents;
mod files;
mod read;

use gd_core::{Batch, Descent, Objective, Plain, Trace, vector};

/// The sum of i·wᵢ², counting from 1.
static BOWL: Function = Function(|w| w.iter().zip(1..).map(|(w, i)| f64::from(i) * w * w).sum());

/// A loss whose gradient is found by central differences, which are exact for a quadratic.
struct Function(fn(&[f64]) -> f64);

impl Objective for Function {
    fn loss(&self, weights: &[f64]) -> f64 {
        self.0(weights)
    }

    fn gradient(&self, weights: &[f64], _: Batch<'_>, gradient: &mut [f64]) {
        for (i, slope) in gradient.iter_mut().enumerate() {
            let step = 1e-6 * weights[i].abs().max(1.0);
            let at =
                |step| self.0(&[&weights[..i], &[weights[i] + step], &weights[i + 1..]].concat());
            *slope = (at(step) - at(-step)) / (2.0 * step);
        }
    }
}

/// Plain descent on the bowl.
fn run(start: &[f64], rate: f64, steps: u64) -> Trace<f64> {
    let objective = vector(
        |w| BOWL.loss(&w.to_vec()),
        |w, mut gradient| (0..w.len()).for_each(|i| gradient[i] = 2.0 * (i + 1) as f64 * w[i]),
    );
    run_on(&objective, start, rate, steps)
}

fn run_on(objective: &dyn Objective, start: &[f64], rate: f64, steps: u64) -> Trace<f64> {
    let descent = Descent::new(objective, Plain).rate(rate).steps(steps).trace();
    descent.minimize(start.to_vec()).unwrap().trace
}

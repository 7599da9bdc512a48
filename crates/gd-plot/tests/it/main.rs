//! Tests of `gd-plot` through its public interface.

mod any_request;
mod cases;
mod descents;
mod files;
mod read;

use gd_core::{Descent, Plain, Trace, vector};

/// The sum of i·wᵢ², counting from 1.
fn bowl(w: &[f64]) -> f64 {
    w.iter().zip(1..).map(|(w, i)| f64::from(i) * w * w).sum()
}

/// Plain descent on `bowl`.
fn run(start: &[f64], rate: f64, steps: u64) -> Trace<f64> {
    let objective = vector(
        |w| bowl(&w.to_vec()),
        |w, mut gradient| (0..w.len()).for_each(|i| gradient[i] = 2.0 * (i + 1) as f64 * w[i]),
    );
    let descent = Descent::new(&objective, Plain).rate(rate).steps(steps).trace();
    descent.minimize(start.to_vec()).unwrap().trace
}

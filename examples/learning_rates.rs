//! On x² + 5 sin x, a small rate crawls and a large one never settles.

use gd_core::{Descent, Plain};
use gd_problems::Sine;

fn main() -> anyhow::Result<()> {
    for rate in [0.01, 0.1, 0.5] {
        let descent = Descent::new(&Sine, Plain).rate(rate).tolerance(1e-3).max_steps(100);
        let found = descent.trace().minimize([-5.0])?;
        let first_steps = Vec::from_iter(found.trace.weights().into_iter().take(4));
        println!("η = {rate} begins {first_steps:.6?}\n  {found}");
    }
    Ok(())
}

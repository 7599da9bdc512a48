//! Descent zig-zags through a narrow valley, and momentum damps that.

use gd_core::{Descent, Momentum};
use gd_problems::Quadratic;

fn main() -> anyhow::Result<()> {
    let round = Quadratic::diagonal([1.0, 1.0])?;
    let narrow = Quadratic::diagonal([20.0, 1.0])?;
    for (form, mu) in [(&round, 0.0), (&narrow, 0.0), (&narrow, 0.4)] {
        let descent = Descent::new(form, Momentum { mu }).rate(0.049).steps(300);
        let trace = descent.trace().minimize([-2.0, -4.0])?.trace;
        let losses = trace.losses();

        println!("Condition number {}, μ = {mu}", form.condition_number().unwrap_or(f64::INFINITY));
        for (step, loss) in losses.iter().enumerate().step_by(10).take(6) {
            println!("  step {step:2}: loss {loss:.6e}");
        }
        if let Some(step) = losses.iter().position(|&loss| loss < 1e-6) {
            println!("  first below 1e-6 at step {step}");
        }
    }
    Ok(())
}

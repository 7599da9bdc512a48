//! A line through ten points, fitted one point at a time, with and without momentum.

use gd_core::{Descent, InOrder, Lbfgs, Momentum};
use gd_problems::Linear;

fn main() -> anyhow::Result<()> {
    let (x, y) = gd_data::lecture::ten_points();
    let squares = Linear::least_squares(&x, &y)?.summed();
    let best = Descent::new(&squares, Lbfgs::default()).minimize([0.0, 0.0])?;
    println!("The minimum is {:.6}, at {:.8}", best.loss, best.point);

    for mu in [0.0, 0.8] {
        // A point's gradient is 2x(x·β − y), so this is the step β ← β − 0.002·x(x·β − y).
        let descent = Descent::new(&squares, Momentum { mu }).rate(0.001).batches(InOrder(1));
        let found = descent.steps(4000).trace().minimize([-8.0, -3.2])?;
        println!("μ = {mu} ends with {:.6}, at {:.8}", found.loss, found.point);
        if let Some(step) = found.trace.losses().iter().rposition(|&loss| loss > 1.05 * best.loss) {
            println!("  last more than 5% above the minimum at step {step}");
        }
    }
    Ok(())
}

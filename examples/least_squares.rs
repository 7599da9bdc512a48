//! A line settles on ten points, as descent lowers the sum of the squared residuals.

use gd_core::{Descent, Plain};
use gd_problems::Linear;

fn main() -> anyhow::Result<()> {
    let (x, y) = gd_data::lecture::ten_points();
    let squares = Linear::least_squares(&x, &y)?.summed();
    let mut run = Descent::new(&squares, Plain).rate(0.001).steps(1000).start([-8.0, -3.2])?;
    loop {
        println!(
            "step {:4}: loss {:11.6}, intercept and slope {:.8}",
            run.steps(),
            run.loss(),
            run.weights()
        );
        if run.advance(100) == 0 {
            return Ok(());
        }
    }
}

//! Enough momentum carries descent through the quartic's local minimum at −1.586 and on to the
//! global one at 2.042.

use gd_core::{Descent, Momentum};
use gd_problems::Quartic;

fn main() -> anyhow::Result<()> {
    for mu in [0.0, 0.65, 0.7, 0.9] {
        let found =
            Descent::new(&Quartic, Momentum { mu }).rate(0.05).steps(100).minimize([-2.8])?;
        println!(
            "μ = {mu:4.2} ends at x = {:11.8}, where the loss is {:.6}",
            found.point[0], found.loss
        );
    }
    Ok(())
}

//! Descent on x² + 5 sin x reaches the same minimum from either side, but not equally fast.

use gd_core::{Descent, Plain};
use gd_problems::Sine;

fn main() -> anyhow::Result<()> {
    for start in [-5.0, 5.0] {
        let found = Descent::new(&Sine, Plain).rate(0.1).tolerance(1e-3).minimize([start])?;
        println!("From {start}: {found}");
    }
    Ok(())
}

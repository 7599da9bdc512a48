//! The chance of passing an exam, as σ(α + β·hours of study).

use gd_core::{Descent, Objective, Plain};
use gd_problems::Linear;

fn main() -> anyhow::Result<()> {
    let (hours, passed) = gd_data::lecture::hours_of_study();
    let cross_entropy = Linear::logistic(&hours, &passed)?.summed();
    let start = [1.0_f64, 1.0];
    let found = Descent::new(&cross_entropy, Plain).rate(0.01).steps(1000).minimize(start)?;

    let (alpha, beta) = (found.point[0], found.point[1]);
    println!("The loss falls from {:.6} to {:.6}", cross_entropy.loss(&start), found.loss);
    println!("α = {alpha:.8}, β = {beta:.8}");
    for hours in [1.0, 2.0, 3.0, 4.0, 5.0] {
        let chance = 1.0 / (1.0 + (-alpha - beta * hours).exp());
        println!("{hours} h of study: {:2.0}% pass", 100.0 * chance);
    }
    Ok(())
}

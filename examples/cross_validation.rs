//! Picks the rate η and the momentum μ for 50 steps by the loss on rows that were held out.

use gd_core::{Descent, Momentum, Objective, Status};
use gd_data::{Generated, Generator, k_fold};
use gd_problems::Linear;

const FOLDS: usize = 5;

fn held_out_loss(data: &Generated, rate: f64, mu: f64) -> anyhow::Result<f64> {
    let mut total = 0.0;
    for split in k_fold(data.y.len(), FOLDS, 0)? {
        let (x, y) = split.train_rows(&data.x, &data.y)?;
        let training = Linear::least_squares(&x, &y)?;
        let descent = Descent::new(&training, Momentum { mu }).rate(rate).steps(50);
        let found = descent.minimize(training.zeros())?;
        if found.status == Status::Diverged {
            return Ok(f64::INFINITY);
        }

        let (x, y) = split.test_rows(&data.x, &data.y)?;
        total += Linear::least_squares(&x, &y)?.loss(&found.point.to_vec());
    }
    Ok(total / FOLDS as f64)
}

fn main() -> anyhow::Result<()> {
    let data = Generator::new(500, 20).correlation(0.9).noise(0.5).regression()?;
    let mut best = (f64::INFINITY, 0.0, 0.0);
    for rate in [0.01, 0.03, 0.1, 0.3] {
        for mu in [0.0, 0.5, 0.8, 0.95] {
            let loss = held_out_loss(&data, rate, mu)?;
            println!("η = {rate:5.3}, μ = {mu:4.2}: held-out loss {loss:.4}");
            if loss < best.0 {
                best = (loss, rate, mu);
            }
        }
    }
    println!("The best are η = {} and μ = {}", best.1, best.2);
    Ok(())
}

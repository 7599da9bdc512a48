//! A two-layer network learns sin(2a)·b from noisy rows, by mini-batch descent with momentum and with
//! Adam. Each run stops when the loss on rows that it never trains on has stopped falling, and keeps
//! the weights that were best on those. The loss curves go to `neural-network.png`.

use gd_core::{Adam, Descent, Method, Momentum, Objective, Sampler, batched};
use gd_data::Shuffled;
use gd_plot::{Color, Figure, Mark, Plot, Scale};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Hidden units. Each has two input weights, a bias and an output weight.
const UNITS: usize = 16;
/// The epochs without a better validation loss after which a run stops.
const PATIENCE: usize = 30;

/// Half the mean squared error of Σ v·tanh(p·a + q·b + r) on rows of (a, b, target).
fn network(rows: &[[f64; 3]]) -> impl Objective {
    let mut hidden = [0.0; UNITS];
    batched(rows.len(), move |weights, batch, gradient| {
        let (units, count) = (weights.as_chunks().0, batch.count(rows.len()) as f64);
        let mut loss = 0.0;
        for [a, b, target] in batch.indices(rows.len()).map(|i| rows[i]) {
            let mut error = -target;
            for (h, [p, q, r, v]) in hidden.iter_mut().zip(units) {
                *h = (p * a + q * b + r).tanh();
                error += v * *h;
            }
            loss += error * error / (2.0 * count);
            // Back-propagation: the chain rule, from the error to each weight.
            for ((h, [.., v]), unit) in hidden.iter().zip(units).zip(gradient.chunks_mut(4)) {
                let inner = v * (1.0 - h * h);
                let derivatives = [inner * a, inner * b, inner, *h];
                unit.iter_mut().zip(derivatives).for_each(|(g, d)| *g += error * d / count);
            }
        }
        loss
    })
}

/// Trains until the validation loss stops falling, and plots both losses by epoch.
fn train(
    (name, method, rate): (&str, impl Method, f64),
    [training, validation]: [&[[f64; 3]]; 2],
    start: &[f64],
) -> anyhow::Result<Plot<'static>> {
    let batches = Shuffled::new(32, 1);
    let per_epoch = batches.steps_per_epoch(training.len());
    let (training, validation) = (network(training), network(validation));

    let mut losses = Vec::new();
    let (mut best_epoch, mut best_loss, mut best_weights) = (0, f64::INFINITY, start.to_vec());
    let descent = Descent::new(&training, method).rate(rate).batches(batches).epochs(3000);
    descent.minimize_while(start, |run| {
        if run.steps() % per_epoch == 0 {
            let loss = validation.loss(&run.point());
            if loss < best_loss {
                (best_epoch, best_loss, best_weights) = (losses.len(), loss, run.point().to_vec());
            }
            losses.push([run.loss(), loss]);
        }
        losses.len() <= best_epoch + PATIENCE
    })?;
    println!(
        "{name} stopped after {} epochs, and keeps the weights of epoch {best_epoch}: training loss {:.4}, validation loss {best_loss:.4}",
        losses.len() - 1,
        training.loss(&best_weights),
    );

    let curves =
        [(0, "training", Color::BLUE), (1, "validation", Color::RED)].map(|(i, name, color)| {
            let points = losses.iter().enumerate().map(|(epoch, both)| [epoch as f64, both[i]]);
            Mark::line(points).name(name).color(color).weight(0.7)
        });
    let kept =
        Mark::dots([[best_epoch as f64, best_loss]]).name("weights kept").color(Color::GREEN);
    let plot = Plot::new("epoch", "loss").y_scale(Scale::Log).y_range(0.003..1.0);
    Ok(plot.title(format!("{name}, η = {rate}")).with_all(curves).with(kept.weight(1.4)))
}

fn main() -> anyhow::Result<()> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut within = |size: f64| random.random_range(-size..size);
    let rows: Vec<_> = (0..600)
        .map(|_| (within(2.0), within(2.0), within(0.2)))
        .map(|(a, b, noise)| [a, b, (2.0 * a).sin() * b + noise])
        .collect();
    let data = [&rows[..400], &rows[400..]];
    let start: Vec<_> = (0..4 * UNITS).map(|_| within(0.7)).collect();
    println!("{}", gd_core::check_gradient(&network(data[0]), &start)?);

    let momentum = train(("Momentum", Momentum { mu: 0.9 }, 0.05), data, &start)?;
    let adam = train(("Adam", Adam::default(), 0.01), data, &start)?;
    Figure::new([momentum, adam]).save("neural-network.png")?;
    println!("The loss curves are in neural-network.png.");
    Ok(())
}

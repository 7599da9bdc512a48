//! Fits the last column of a semicolon-separated table of numbers by three kinds of descent, and draws
//! their losses: `cargo run --example table -- TABLE.csv [FIGURE.png]`

use anyhow::{Context, Result};
use gd_core::{Curvature, Descent, Lbfgs, Momentum, Sampler};
use gd_data::Shuffled;
use gd_plot::{Figure, Mark, Plot, Scale};
use gd_problems::Linear;
use ndarray::{Array2, Axis, s};

fn main() -> Result<()> {
    let path = std::env::args().nth(1).context("give the path of a table")?;
    let figure = std::env::args().nth(2).unwrap_or("losses.png".into());
    let table = read(&path).with_context(|| format!("cannot read {path}"))?;
    let (x, y) = (table.slice(s![.., ..-1]), table.slice(s![.., -1]));

    // The check on the raw columns names a NaN where it stands, before it spreads through its column.
    let rows = Linear::least_squares(x, y)?.targets().len();
    let spreads = x.std_axis(Axis(0), 0.0).mapv(|spread| if spread > 0.0 { spread } else { 1.0 });
    let standardised = (&x - x.sum_axis(Axis(0)) / rows as f64) / spreads;
    let problem = Linear::least_squares(&standardised, y)?;
    let minimum = Descent::new(&problem, Lbfgs::default()).minimize(problem.zeros())?.loss;
    let rate = 1.0 / Curvature::at(&problem, problem.zeros())?.largest;

    let mut plot = Plot::new("passes over the rows", "loss above its minimum").y_scale(Scale::Log);
    for (name, rate, mu, batch) in [
        ("plain", rate, 0.0, rows),
        ("momentum", rate, 0.8, rows),
        ("mini-batch", rate / 20.0, 0.0, 32),
    ] {
        let batches = Shuffled::new(batch, 0);
        let pass = batches.steps_per_epoch(rows);
        let descent = Descent::new(&problem, Momentum { mu }).rate(rate).batches(batches);
        let descent = descent.tolerance(1e-6).max_steps(200 * pass).trace_every(pass);
        let found = descent.minimize(problem.zeros())?;
        println!("{name}: half the mean squared residual is {:.10}\n  {found}", found.loss);

        let losses = found.trace.losses().iter().enumerate();
        plot = plot.with(Mark::line(losses.map(|(i, loss)| [i as f64, loss - minimum])).name(name));
    }
    Figure::new([plot]).save(&figure)?;
    println!("The losses are drawn in {figure}");
    Ok(())
}

/// The rows below the header.
fn read(path: &str) -> Result<Array2<f64>> {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(b';').trim(csv::Trim::All).from_path(path)?;
    let rows: Vec<Vec<f64>> = reader.deserialize().collect::<Result<_, _>>()?;
    let columns = rows.first().context("it has no rows")?.len();
    Ok(Array2::from_shape_vec((rows.len(), columns), rows.concat())?)
}

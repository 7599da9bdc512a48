//! Lecture 1: descent on a curve.

use anyhow::Result;
use gd_core::{Trace, scalar};
use gd_plot::{Color, Figure, Mark, Plot, Side};
use gd_problems::Sine;

use super::{Files, runs};

pub fn derivative_sign(files: &Files) -> Result<()> {
    let (f, slope) = (|x: f64| 0.5 * (x - 1.0).powi(2) - 2.0, |x: f64| x - 1.0);
    let lowest = runs::minimum(&scalar(f, slope), [0.0])?;
    let lowest = [lowest.point[0], lowest.loss];
    let tangents = [-2.5, 0.0, 1.5, 3.0, 4.5].into_iter().flat_map(|x| {
        let (color, side) =
            if slope(x) < 0.0 { (Color::RED, Side::Left) } else { (Color::BLUE, Side::Right) };
        let label = format!("f′ = {:+}", slope(x)).replace('-', "−");
        let tangent = Mark::tangent([x, f(x)], slope(x), 0.55);
        [tangent, Mark::note([x, f(x) - 0.35], side, label)].map(|mark| mark.color(color))
    });
    let plot =
        Plot::new("x", "f(x) = ½(x − 1)² − 2").x_range(-4.0..6.0).y_range(-3.8..8.0).with_all([
            Mark::vertical(lowest[0]),
            Mark::curve(f),
            Mark::note([0.9, 6.5], Side::Left, "f′ < 0: step right →").color(Color::RED),
            Mark::note([1.1, 6.5], Side::Right, "← f′ > 0: step left").color(Color::BLUE),
        ]);
    let minimum =
        [Mark::dots([lowest]).weight(1.4).name("minimum, where f′ = 0").color(Color::GREEN)];
    files.save(Figure::new([plot.with_all(tangents).with_all(minimum)]), &[])
}

pub fn sine_starts(files: &Files) -> Result<()> {
    side_by_side(files, [("From −5", &runs::sine(-5.0, 0.1)?), ("From 5", &runs::sine(5.0, 0.1)?)])
}

pub fn sine_rates(files: &Files) -> Result<()> {
    side_by_side(
        files,
        [("η = 0.01", &runs::sine(-5.0, 0.01)?), ("η = 0.5", &runs::sine(-5.0, 0.5)?)],
    )
}

fn side_by_side(files: &Files, runs: [(&str, &Trace); 2]) -> Result<()> {
    let plots = runs.into_iter().zip(Color::CYCLE).map(|((name, trace), color)| {
        let last = trace.len() - 1;
        let weight = if last < 50 { 1.0 } else { 0.5 };
        let title = format!("{name}: at {:.4} after {last} steps", trace.weights()[[last, 0]]);
        let plot = Plot::new("x", "x² + 5 sin x").title(title.replace('-', "−")).x_range(-6.0..6.0);
        plot.with(Mark::curve(Sine::value))
            .with(Mark::path(trace).on(&Sine).name("descent").color(color).weight(weight))
    });
    files.save(Figure::new(plots), &runs)
}

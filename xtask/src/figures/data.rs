//! Descent on data: stochastic steps, batches, and fitted curves.

use anyhow::Result;
use gd_core::Objective;
use gd_explore::DataSet;
use gd_plot::{Color, Data, Figure, Mark, Plot, Scale};
use gd_problems::Linear;

use super::{
    Files, named,
    runs::{self, SGD_MOMENTUM},
};

fn plane<'a>(problem: &'a Linear) -> Plot<'a> {
    Plot::new("intercept β₀", "slope β₁").contours(|a, b| problem.loss(&[a, b]))
}

pub fn sgd_surface(files: &Files) -> Result<()> {
    let (problem, trace) = (runs::least_squares(), runs::sgd(0.0)?);
    // With the slope across and the intercept in depth, the view is along the valley.
    let plot = Plot::new("slope β₁", "intercept β₀").surface(|b, a| problem.loss(&[a, b]));
    let path = Mark::steps(trace.weights().outer_iter().map(|w| [w[1], w[0]]));
    let path = path.name("stochastic descent").color(Color::RED);
    let plot = plot.x_range(-3.6..3.2).y_range(-9.0..4.0).with(path);
    files.save(Figure::new([plot]), &[("plain", &trace)])
}

pub fn sgd_path(files: &Files, mu: f64) -> Result<()> {
    let (problem, trace) = (runs::least_squares(), runs::sgd(mu)?);
    let name = if mu == 0.0 { "plain" } else { "momentum" };
    let path = || Mark::path(&trace).color(Color::RED);
    let weights = || Plot::parameters(&trace, &["intercept β₀", "slope β₁"]);
    let figure = Figure::new([
        plane(&problem)
            .title("The whole path")
            .x_range(-9.0..2.0)
            .y_range(-3.6..1.4)
            .with(path().name(name).weight(0.6)),
        weights().title("Each parameter").y_range(-8.5..1.8),
    ])
    .row([
        plane(&problem)
            .title("Close-up of a stretch")
            .x_range(-4.15..-3.45)
            .y_range(-0.3..0.05)
            .with(path()),
        weights().title("Close-up of the last steps").x_range(3950.0..4000.0).y_range(0.4..0.95),
    ]);
    files.save(figure, &[(name, &trace)])
}

pub fn sgd_loss(files: &Files) -> Result<()> {
    let runs = [("plain", &runs::sgd(0.0)?), ("momentum", &runs::sgd(SGD_MOMENTUM)?)];
    let least = runs::minimum(&runs::least_squares(), [0.0, 0.0])?.loss;
    let floor = Mark::curve(|_| least).name(format!("minimum, {least:.2}")).weight(0.5).dashed();
    files.save(Figure::new([Plot::losses(&runs).with(floor)]), &runs)
}

pub fn least_squares_fit(files: &Files) -> Result<()> {
    let (problem, trace) = (runs::least_squares(), runs::least_squares_fit()?);
    let Data { points, model, .. } = DataSet::TenPoints.data();
    let fit = Plot::new("x", "y")
        .x_range(-11.0..6.0)
        .y_range(-10.0..6.0)
        .with_all([Mark::dots(points).name("data"), Mark::model(&trace, model).name("β₀ + β₁x")]);
    let path =
        plane(&problem).with(Mark::path(&trace).on(&problem).name("descent").color(Color::RED));
    files.save(Figure::new([fit, path]), &[("plain", &trace)])
}

pub fn logistic_fit(files: &Files) -> Result<()> {
    let (problem, trace) = (runs::logistic(), runs::logistic_fit()?);
    let Data { points, model, .. } = DataSet::HoursOfStudy.data();
    let fit = Plot::new("hours of study x", "chance of passing").x_range(0.0..6.0).with_all([
        Mark::dots(points).name("passed (1) or failed (0)"),
        Mark::model(&trace, model).name("σ(α + βx)"),
    ]);
    let path = Plot::new("α", "β").contours(|a, b| problem.loss(&[a, b]));
    let path = path.with(Mark::path(&trace).on(&problem).name("descent").color(Color::RED));
    files.save(Figure::new([fit, path]), &[("plain", &trace)])
}

pub fn batch_variants(files: &Files) -> Result<()> {
    let problem = DataSet::Generated.objective();
    let variants = [("Batch", 200), ("Mini-batch", 10), ("Stochastic", 1)];
    let traces =
        variants.map(|(name, size)| Ok((name.to_owned(), runs::in_batches(&problem, size)?)));
    let traces = traces.into_iter().collect::<Result<Vec<_>>>()?;
    let (mut paths, mut losses) = (Vec::new(), Vec::new());
    for (((name, size), (_, trace)), color) in variants.into_iter().zip(&traces).zip(Color::CYCLE) {
        let plot = plane(&problem)
            .x_range(-4.6..2.6)
            .y_range(-4.6..3.6)
            .filling()
            .title(format!("{name}: {size} of 200 rows"));
        paths.push(plot.with(Mark::path(trace).color(color).weight(0.6)));
        let points = trace.steps().iter().zip(trace.losses());
        let points = points.map(|(&step, &loss)| [step as f64 * size as f64, loss]);
        losses.push(Mark::line(points).name(name).color(color).weight(0.8));
    }
    // The roughest line first, so that the smoother ones lie on top.
    let plot = Plot::new("rows seen", "loss").x_scale(Scale::Log).y_scale(Scale::Log);
    files.save(Figure::new(paths).row([plot.with_all(losses.into_iter().rev())]), &named(&traces))
}

//! Lecture 2: the quartic, and what momentum does about its local minimum.

use anyhow::Result;
use gd_core::Outcome;
use gd_plot::{Color, Figure, Mark, Plot, Scale, Side};
use gd_problems::Quartic;

use super::{Files, named, runs};

/// The lecture's values of μ. Each keeps its colour from figure to figure.
const MOMENTA: [f64; 4] = [0.0, 0.65, 0.7, 0.9];
const MINIMA: [(&str, Color); 2] =
    [("local minimum", Color::RED), ("global minimum", Color::GREEN)];

fn graph() -> Plot<'static> {
    let plot = Plot::new("x", "0.3x⁴ − 0.1x³ − 2x² − 0.8x").x_range(-3.0..3.2).y_range(-7.5..12.0);
    plot.with(Mark::curve(Quartic::value))
}

pub fn curve(files: &Files) -> Result<()> {
    let marks =
        runs::quartic_minima()?.into_iter().zip(MINIMA).flat_map(|(minimum, (name, color))| {
            let at = [minimum.point[0], minimum.loss];
            let label = format!("{name} at x = {:.3}", at[0]).replace('-', "−");
            [Mark::dots([at]).weight(1.4), Mark::note(at, Side::Below, label)]
                .map(|mark| mark.color(color))
        });
    files.save(Figure::new([graph().with_all(marks)]), &[])
}

pub fn path(files: &Files, mu: f64) -> Result<()> {
    let (name, trace) = (format!("μ = {mu}"), runs::quartic(mu)?);
    let color = Color::CYCLE[MOMENTA.partition_point(|&other| other < mu)];
    let plot = graph().with(Mark::path(&trace).on(&Quartic).name(&name).color(color));
    files.save(Figure::new([plot]), &[(&name, &trace)])
}

pub fn loss(files: &Files) -> Result<()> {
    let traces = MOMENTA.iter().map(|&mu| Ok((format!("μ = {mu}"), runs::quartic(mu)?)));
    let traces = traces.collect::<Result<Vec<_>>>()?;
    files.save(Figure::new([Plot::losses(&named(&traces))]), &named(&traces))
}

pub fn sweep(files: &Files) -> Result<()> {
    let momenta = (0..100).map(|percent| f64::from(percent) / 100.0);
    let ends =
        momenta.map(|mu| Ok((mu, runs::quartic_to_rest(mu)?))).collect::<Result<Vec<_>>>()?;
    let dots = |height: fn(&Outcome) -> f64| {
        [false, true]
            .map(|global| {
                let group = ends.iter().filter(|(_, end)| (end.point[0] > 0.0) == global);
                Mark::dots(group.map(|(mu, end)| [*mu, height(end)]))
                    .color(MINIMA[usize::from(global)].1)
            })
            .map(|mark| mark.weight(0.9))
    };
    let places =
        dots(|end| end.point[0]).into_iter().zip(MINIMA).map(|(mark, (name, _))| mark.name(name));
    let places = Plot::new("momentum μ", "final x").y_range(-2.5..3.0).with_all(places);
    let steps = Plot::new("momentum μ", "steps to converge").y_scale(Scale::Log);
    let figure = Figure::new([places]).row([steps.with_all(dots(|end| end.steps as f64))]);
    let traces: Vec<_> = ends.iter().map(|(mu, end)| (format!("μ = {mu}"), &end.trace)).collect();
    files.save(figure, &named(&traces))
}

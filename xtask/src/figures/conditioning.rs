//! Lecture 2: narrow valleys, and momentum in them.

use anyhow::{Context, Result};
use gd_core::{Objective, Trace};
use gd_plot::{Color, Figure, Mark, Plot, Scale};
use gd_problems::Quadratic;

use super::{
    Files,
    runs::{self, VALLEY_MOMENTUM},
};

fn surface(form: &Quadratic) -> Plot<'_> {
    Plot::new("x₁", "x₂").surface(|x, y| form.loss(&[x, y]))
}

fn contours(form: &Quadratic) -> Plot<'_> {
    let plot = Plot::new("x₁", "x₂").contours(|x, y| form.loss(&[x, y]));
    plot.x_range(-2.6..2.6).y_range(-4.5..1.0).equal_scales()
}

pub fn surfaces(files: &Files) -> Result<()> {
    let plot = |name, form| {
        let [large, small] = [0, 1].map(|i| Quadratic::eigenvalues(form)[i]);
        let kappa = form.condition_number().context("the form is not positive definite")?;
        let title = format!("{name}: eigenvalues {large} and {small}, κ = {kappa}");
        anyhow::Ok(surface(form).x_range(-5.0..5.0).y_range(-5.0..5.0).title(title))
    };
    let [a, b] = &runs::forms()?;
    files.save(Figure::new([plot("xᵀAx", a)?, plot("xᵀBx", b)?]), &[])
}

pub fn paths(files: &Files) -> Result<()> {
    let [a, b] = &runs::forms()?;
    let (on_a, on_b) = (&runs::quadratic(a, 0.0, 50)?, &runs::quadratic(b, 0.0, 50)?);
    let sides = [(a, on_a, "xᵀAx", Color::BLUE), (b, on_b, "xᵀBx", Color::RED)];
    let above = sides.map(|(form, trace, name, color)| {
        let plot = surface(form).x_range(-3.5..3.5).y_range(-4.2..4.2);
        plot.with(Mark::path(trace).on(form).name(name).color(color).weight(0.7))
    });
    let below = sides.map(|(form, trace, _, color)| {
        contours(form).with(Mark::path(trace).color(color).weight(0.7))
    });
    files.save(Figure::new(above).row(below), &[("A", on_a), ("B", on_b)])
}

pub fn loss(files: &Files) -> Result<()> {
    let [a, b] = &runs::forms()?;
    let runs = [
        ("A (κ = 1)", &runs::quadratic(a, 0.0, 100)?),
        ("B (κ = 20)", &runs::quadratic(b, 0.0, 100)?),
    ];
    files.save(Figure::new([Plot::losses(&runs)]), &runs)
}

fn with_and_without_momentum(form: &Quadratic, steps: u64) -> Result<[Trace; 2]> {
    Ok([runs::quadratic(form, 0.0, steps)?, runs::quadratic(form, VALLEY_MOMENTUM, steps)?])
}

pub fn momentum_loss(files: &Files) -> Result<()> {
    let [plain, momentum] = &with_and_without_momentum(&runs::forms()?[1], 100)?;
    let runs = [("plain", plain), ("momentum", momentum)];
    files.save(Figure::new([Plot::losses(&runs)]), &runs)
}

pub fn momentum_paths(files: &Files) -> Result<()> {
    let [_, b] = &runs::forms()?;
    let [plain, momentum] = &with_and_without_momentum(b, 50)?;
    let runs = [("plain", plain), ("momentum", momentum)];
    let plots = runs.into_iter().zip(Color::CYCLE);
    let plots = plots.map(|((name, trace), color)| {
        contours(b).with(Mark::path(trace).on(b).name(name).color(color))
    });
    files.save(Figure::new(plots), &runs)
}

pub fn condition_number(files: &Files) -> Result<()> {
    let kappas = [1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1e3, 3e3, 1e4];
    let outcomes = kappas.map(runs::best_tuned).into_iter().collect::<Result<Vec<_>>>()?;
    let mut plot = Plot::new("condition number κ", "steps to converge")
        .x_scale(Scale::Log)
        .y_scale(Scale::Log);
    let mut traces = Vec::new();
    for (i, method) in ["plain", "momentum"].into_iter().enumerate() {
        let runs = kappas.iter().zip(&outcomes).map(|(&kappa, pair)| (kappa, &pair[i]));
        let points: Vec<_> = runs.clone().map(|(kappa, run)| [kappa, run.steps as f64]).collect();
        let name = format!("{method}: slope {:.2}", runs::log_log_slope(&points[2..])?);
        let marks = [Mark::line(points.clone()).name(name), Mark::dots(points)];
        plot = plot.with_all(marks.map(|mark| mark.color(Color::CYCLE[i])));
        traces.extend(runs.map(|(kappa, run)| (format!("{method} κ = {kappa}"), &run.trace)));
    }
    files.save(Figure::new([plot]), &super::named(&traces))
}

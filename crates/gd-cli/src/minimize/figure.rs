//! The options of `--plot`.

use anyhow::Context;
use gd_core::Trace;
use gd_explore::Problem;
use gd_plot::{Comparison, Figure, Format, View};
use std::ops::Range;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "Figure")]
#[group(id = "figure")]
pub struct Options {
    /// Draw the runs as .png, .svg or .gif
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,
    /// What to draw, side by side: curve, contours, surface, loss, parameters or fit [default: by the number of variables]
    #[arg(long, requires = "plot", value_delimiter = ',', value_name = "VIEWS")]
    view: Vec<View>,
    /// The range of the horizontal axis: -3,5 [default: the paths and the minima near them]
    #[arg(long, requires = "plot", allow_hyphen_values = true, value_parser = gd_explore::range, value_name = "FROM,TO")]
    x_range: Option<Range<f64>>,
    /// The range of the vertical axis, which on a curve is the loss
    #[arg(long, requires = "plot", allow_hyphen_values = true, value_parser = gd_explore::range, value_name = "FROM,TO")]
    y_range: Option<Range<f64>>,
    /// The heading [default: the formula]
    #[arg(long, requires = "plot", allow_hyphen_values = true, value_name = "TEXT")]
    title: Option<String>,
    /// The size in pixels [default: 1280x720, and more for several panels]
    #[arg(long, requires = "plot", value_parser = size, value_name = "WIDTHxHEIGHT")]
    size: Option<(u32, u32)>,
}

impl Options {
    /// Refuses, before any run, a figure of so many runs that could not be drawn.
    pub fn check(&self, problem: &Problem, runs: usize) -> Result<(), gd_plot::Error> {
        let Some(path) = &self.plot else { return Ok(()) };
        Format::of(path)?;
        self.comparison(problem, &[])?.check(self.views(problem), runs)
    }

    pub fn draw(&self, problem: &Problem, runs: &[(&str, &Trace)]) -> Result<(), gd_plot::Error> {
        let Some(path) = &self.plot else { return Ok(()) };
        let figure = self.comparison(problem, runs)?.figure(self.views(problem))?;
        let figure = figure.title(self.title.clone().unwrap_or_else(|| problem.title()));
        self.size
            .into_iter()
            .fold(figure, |figure, (width, height)| figure.size(width, height))
            .save(path)
    }

    fn views(&self, problem: &Problem) -> &[View] {
        if self.view.is_empty() { View::suiting(problem.variables.len()) } else { &self.view }
    }

    fn comparison<'a>(
        &self,
        problem: &'a Problem,
        runs: &[(&str, &'a Trace)],
    ) -> Result<Comparison<'a>, gd_plot::Error> {
        Ok(problem.comparison(runs)?.ranges([self.x_range.clone(), self.y_range.clone()]))
    }
}

fn size(text: &str) -> anyhow::Result<(u32, u32)> {
    let side = |text: &str| {
        text.trim().parse().ok().filter(|&side| Figure::SIDE.contains(&(side as usize)))
    };
    let sides = text
        .split_once(['x', 'X', '×', ','])
        .and_then(|(width, height)| side(width).zip(side(height)));
    let (least, most) = Figure::SIDE.into_inner();
    sides.with_context(|| format!("write a size as 1920x1080, with sides from {least} to {most}"))
}

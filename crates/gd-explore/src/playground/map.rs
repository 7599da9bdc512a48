//! The map over η and μ: how many steps a run takes, and which minimum it reaches.

use gd_core::{AnyMethod, Method, Momentum, Outcome, Rounded, Status};
use gd_plot::{Color, Figure, Format, Mark, Plot, Scale, Tiles, same_minimum, short};
use serde_json::{Value, json};

use super::{Settings, css, frame, query::Query, sized, stability::Steepness};
use crate::{Error, Plan, Stop, plan::vector, problem::count};

const COLUMNS: usize = 40;
const ROWS: usize = 33;
/// The difference in μ from row to row.
const SPACING: f64 = 0.03;
/// The rates at the map's sides, as multiples of the largest stable rate of plain descent.
const SIDES: [f64; 2] = [1.0 / 200.0, 5.0];
/// The map lets its runs take this many steps, if the page's limit is lower and the work allows.
const STEPS: u64 = 1000;
/// The most operations of a formula, or rows of data, that the whole map evaluates.
const WORK: u64 = 60_000_000;
/// A step costs at least as much as this many rows, however small its batch.
const STEP_WORK: usize = 10;
const SHADES: usize = 8;
/// The lowest minimum has the first of these colours. Any beyond the last share that one.
const HUES: [Color; 5] = [Color::BLUE, Color::RED, Color::GREEN, Color::PURPLE, Color::ORANGE];
const DIVERGED: Color = Color(176, 182, 191);
const UNFINISHED: Color = Color(238, 240, 243);
const SADDLE: Color = Color(244, 230, 140);

/// What the map depends on. Its method is the selected one if that has a μ, or else momentum.
pub fn inputs(settings: &Settings) -> (&str, Plan, Stop) {
    let (problem, selected) = (&settings.problem, settings.plans().swap_remove(settings.selected));
    let method =
        selected.momentum().map_or(AnyMethod::Momentum(Momentum::default()), |_| selected.method);
    let plan = Plan { method, rate: None, ..selected }.with_momentum(0.0);
    let work = problem.size.max(1) * plan.batch.map_or(problem.rows(), |rows| rows.max(STEP_WORK));
    // Batches never come to rest, so their map is of the loss at the page's own last step.
    let wanted = settings.stop.steps.max(if plan.batch.is_some() { 1 } else { STEPS });
    let steps = wanted.min(WORK / (COLUMNS * ROWS * work) as u64);
    (&problem.text, plan, Stop { steps, ..settings.stop })
}

pub fn of(settings: &Settings, query: &Query) -> Result<Value, Error> {
    let (problem, (_, plan, stop)) = (&settings.problem, inputs(settings));
    let steepness = Steepness::of(problem, plan.batch, &plan.start, &plan.start);
    let stable =
        |mu| plan.clone().with_momentum(mu).method.stable_rate(steepness.as_ref()?.curvature);
    let middle = stable(0.0).filter(|rate| (1e-100..1e100).contains(rate)).unwrap_or(1.0);
    let [low, high] = SIDES.map(|multiple| multiple * middle);
    let rate = |column: usize| low * (high / low).powf((column as f64 + 0.5) / COLUMNS as f64);
    let rates: Vec<_> = (0..COLUMNS).map(|column| Rounded(rate(column), 2).value()).collect();
    let momenta: Vec<_> = (0..ROWS).map(|row| Rounded(row as f64 * SPACING, 2).value()).collect();

    let mut ends = Vec::new();
    for (&mu, &rate) in momenta.iter().flat_map(|mu| rates.iter().map(move |rate| (mu, rate))) {
        let plan = Plan { rate: Some(rate), ..plan.clone().with_momentum(mu) };
        ends.push(plan.run(problem, stop, false)?);
    }
    let (method, steps) = (plan.method.name(), count(stop.steps, "step"));
    let (title, colouring) = match plan.batch {
        Some(_) => (format!("The loss of {method} after {steps}"), Colouring::by_loss(&ends)),
        None => {
            (format!("The steps that {method} needs"), Colouring::by_steps(settings, &ends, &steps))
        }
    };

    let (bottom, top) = (-SPACING / 2.0, (ROWS as f64 - 0.5) * SPACING);
    let limit = (0..=ROWS)
        .map(|row| bottom + row as f64 * SPACING)
        .filter_map(|mu| Some([stable(mu)?, mu]));
    let rows = colouring.cells.chunks(COLUMNS).map(<[_]>::to_vec).collect();
    let plot = Plot::new("learning rate η", "momentum μ")
        .tiles(Tiles { rows, key: colouring.key })
        .x_scale(Scale::Log)
        .x_range(low..high)
        .y_range(bottom..top)
        .with(Mark::line(limit).color(Color::INK).weight(0.5).dashed());
    let figure = sized(Figure::new([plot]), query, "map")?;
    let used = colouring.legend.into_iter().filter(|(sample, _)| sample.is_some());
    let legend = used.map(|(sample, text)| json!({ "color": sample.map(css), "text": text }));
    Ok(json!({
        "title": title,
        "method": method,
        "svg": String::from_utf8_lossy(&figure.render(Format::Svg)?),
        "frame": frame(figure.overlay()?.frames[0]),
        "rates": rates,
        "momenta": momenta,
        "legend": Vec::from_iter(legend),
        "cells": colouring.words,
    }))
}

/// How the outcomes are shown.
struct Colouring {
    cells: Vec<Color>,
    /// Each cell in words.
    words: Vec<String>,
    key: Vec<(Color, String)>,
    /// What the colours mean; with no sample where none occurs.
    legend: Vec<(Option<Color>, String)>,
}

impl Colouring {
    fn by_steps(settings: &Settings, ends: &[Outcome], limit: &str) -> Self {
        let objective = &*settings.problem.objective;
        let mut arrivals: Vec<_> =
            ends.iter().filter(|end| end.status == Status::Converged).collect();
        arrivals.sort_by(|a, b| a.loss.total_cmp(&b.loss));
        let mut minima: Vec<Vec<f64>> = Vec::new();
        let known = |minima: &[Vec<f64>], end: &Outcome| {
            minima.iter().position(|minimum| same_minimum(objective, minimum, &end.point.to_vec()))
        };
        for end in &arrivals {
            if minima.len() < HUES.len() && known(&minima, end).is_none() {
                minima.push(end.point.to_vec());
            }
        }
        let shades = Shades::over(arrivals.iter().map(|end| end.steps.max(1) as f64));
        // A coordinate that is zero but for the run's last error is printed as zero.
        let place = |point: &[f64]| {
            let cleaned = point.iter().zip(&settings.ranges).map(|(&value, range)| {
                if value.abs() < 1e-3 * (range.end - range.start) { 0.0 } else { value }
            });
            vector(&Vec::from_iter(cleaned), 3)
        };
        let cell = |end: &Outcome| match end.status {
            Status::Converged => {
                let hue = HUES[known(&minima, end).unwrap_or(HUES.len() - 1)];
                let words =
                    format!("{} to {}", count(end.steps, "step"), place(&end.point.to_vec()));
                (shades.color(hue, end.steps as f64), words)
            }
            Status::Diverged => (DIVERGED, "diverges".into()),
            Status::Saddle => (SADDLE, "ends on a saddle".into()),
            _ => (UNFINISHED, format!("not at rest in {limit}")),
        };
        let (cells, words): (Vec<_>, Vec<_>) = ends.iter().map(cell).unzip();
        let reached = minima.iter().zip(HUES).enumerate().map(|(i, (minimum, hue))| {
            match i + 1 == HUES.len() {
                true => (Some(hue), "to other minima".into()),
                false => (Some(hue), format!("to {}", place(minimum))),
            }
        });
        let others = [
            (SADDLE, "to a saddle".into()),
            (UNFINISHED, format!("not at rest in {limit}")),
            (DIVERGED, "diverges".into()),
        ];
        let others = others.map(|(color, text)| (cells.contains(&color).then_some(color), text));
        let key =
            shades.key(if minima.len() == 1 { HUES[0] } else { Color::GREY.mix(Color::INK, 0.4) });
        Self { legend: reached.chain(others).collect(), cells, words, key }
    }

    fn by_loss(ends: &[Outcome]) -> Self {
        let has_loss = |end: &Outcome| end.status != Status::Diverged;
        let least =
            ends.iter().filter(|end| has_loss(end)).map(|end| end.loss).fold(f64::MAX, f64::min);
        // Above a few times the least, a loss is just poor, and the shades are better spent below.
        let losses = ends.iter().filter(|end| has_loss(end)).map(|end| end.loss.min(4.0 * least));
        let shades = Shades::over(losses);
        let cell = |end: &Outcome| match has_loss(end) {
            true => (shades.color(HUES[0], end.loss), format!("loss {}", short(end.loss, 4))),
            false => (DIVERGED, "diverges".into()),
        };
        let (cells, words): (Vec<_>, _) = ends.iter().map(cell).unzip();
        let legend = vec![(cells.contains(&DIVERGED).then_some(DIVERGED), "diverges".into())];
        Self { cells, words, key: shades.key(HUES[0]), legend }
    }
}

/// The upper ends of bands that are evenly spaced on a log scale. The lowest band is the darkest.
struct Shades(Vec<f64>);

impl Shades {
    fn over(values: impl Iterator<Item = f64> + Clone) -> Self {
        let (least, most) =
            (values.clone().fold(f64::NAN, f64::min), values.fold(f64::NAN, f64::max));
        let end = |band: usize| {
            Rounded(least * (most / least).powf(band as f64 / SHADES as f64), 2).value()
        };
        let mut ends: Vec<_> = (1..SHADES).map(end).filter(|end| end.is_finite()).collect();
        ends.dedup();
        Self(ends)
    }

    fn shade(&self, hue: Color, band: usize) -> Color {
        let share = band as f64 / self.0.len().max(1) as f64;
        hue.mix(Color::INK, 0.45 * (1.0 - 3.0 * share).max(0.0))
            .mix(Color::WHITE, (1.15 * share - 0.33).max(0.0))
    }

    fn color(&self, hue: Color, value: f64) -> Color {
        self.shade(hue, self.0.partition_point(|&end| end < value))
    }

    fn key(&self, hue: Color) -> Vec<(Color, String)> {
        let labels = self.0.iter().map(|&end| short(end, 2)).chain([String::new()]);
        let key = labels.enumerate().map(|(band, label)| (self.shade(hue, band), label));
        key.filter(|_| !self.0.is_empty()).collect()
    }
}

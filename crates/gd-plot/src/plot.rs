//! One pair of axes and what it shows.

use std::ops::Range;

use gd_core::{Real, Trace};

use crate::{Color, Mark, Point, Side, number};

/// How an axis spaces its values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scale {
    /// Equal differences are equally long.
    #[default]
    Linear,
    /// Equal ratios are equally long.
    Log,
}

/// What was asked of an axis.
#[derive(Default)]
pub(crate) struct AxisSpec {
    pub label: String,
    pub scale: Scale,
    pub range: Option<Range<f64>>,
    /// Labels for 0, 1, 2, …, in place of numbers.
    pub names: Vec<String>,
}

pub(crate) type Field<'a> = Box<dyn Fn(f64, f64) -> f64 + 'a>;

/// What the marks are drawn on.
#[derive(Default)]
pub(crate) enum Ground<'a> {
    #[default]
    Grid,
    Blank,
    Contours(Field<'a>),
    Surface(Field<'a>),
    Tiles(Tiles),
}

/// A grid of colours that fills a plot's frame: a heat map.
#[derive(Clone, Debug, Default)]
pub struct Tiles {
    /// The rows from the bottom up, each from left to right.
    pub rows: Vec<Vec<Color>>,
    /// The key's colours from the bottom up, each with the label of its upper end.
    pub key: Vec<(Color, String)>,
}

/// One panel of a [`Figure`](crate::Figure): axes, and marks drawn in the order they were added.
///
/// Ranges that are not set are chosen from the marks. Of a run that blew up, they hold the first steps only.
/// On contours and surfaces a unit is equally long on both axes, unless the variables' scales are far apart.
#[derive(Default)]
#[must_use]
pub struct Plot<'a> {
    pub(crate) title: String,
    pub(crate) x: AxisSpec,
    pub(crate) y: AxisSpec,
    pub(crate) equal_scales: bool,
    pub(crate) fills: bool,
    /// What the frame holds in place of the marks, unless it is empty.
    pub(crate) held: Vec<Point>,
    pub(crate) ground: Ground<'a>,
    pub(crate) marks: Vec<Mark<'a>>,
    pub(crate) colors_taken: usize,
}

impl<'a> Plot<'a> {
    /// The most weights of a run that are drawn against the step.
    pub(crate) const PARAMETERS: usize = 107;

    /// Empty axes with these labels.
    pub fn new(x_label: impl Into<String>, y_label: impl Into<String>) -> Self {
        let mut plot = Self::default();
        (plot.x.label, plot.y.label) = (x_label.into(), y_label.into());
        plot
    }

    /// A panel without axes, for a drawing.
    pub fn blank() -> Self {
        Self { ground: Ground::Blank, ..Self::default() }
    }

    /// The losses of named runs against the step, on a log scale if none is negative and they span
    /// more than a factor of ten.
    pub fn losses<F: Real>(runs: &[(&str, &'a Trace<F>)]) -> Self {
        Self::of_losses(runs.iter().map(|&(name, trace)| Mark::loss(trace).name(name)).collect())
    }

    pub(crate) fn of_losses(marks: Vec<Mark<'a>>) -> Self {
        let losses = marks.iter().flat_map(|mark| &mark.points).map(|point| point[1]);
        let (low, high) = number::extent(losses.filter(|&loss| loss != 0.0)).unwrap_or_default();
        let scale = if low > 0.0 && high > 10.0 * low { Scale::Log } else { Scale::Linear };
        Self::new("step", "loss").y_scale(scale).with_all(marks)
    }

    /// The named weights of a run against the step: seven in colour, then up to a hundred in grey.
    pub fn parameters<F: Real>(trace: &'a Trace<F>, names: &[impl AsRef<str>]) -> Self {
        let count = names.len().min(trace.weights().ncols());
        let (colored, drawn) = (count.min(7), count.min(Self::PARAMETERS));
        let grey = |mark: Mark<'a>| mark.color(Color::GREY).weight(0.4);
        let others = (colored..drawn).map(|i| grey(Mark::parameter(trace, i)));
        let key = grey(Mark::line([])).name(format!("{} more", drawn - colored));
        let named = (0..colored).map(|i| Mark::parameter(trace, i).name(names[i].as_ref()));
        Self::new("step", "value")
            .with_all(others.chain(named).chain((drawn > colored).then_some(key)))
    }

    /// Pairs of `[truth, prediction]`, and the diagonal on which perfect predictions lie.
    pub fn predictions(pairs: impl IntoIterator<Item = Point>) -> Self {
        let diagonal = Mark::curve(|x| x).weight(0.6).dashed();
        Self::new("truth", "prediction").with(Mark::dots(pairs)).with(diagonal.name("perfect fit"))
    }

    /// A labelled row for each value, from the top down, with a dot on a log axis.
    pub fn dot_chart(x_label: impl Into<String>, rows: &[(impl AsRef<str>, f64)]) -> Self {
        let points = rows.iter().rev().enumerate().map(|(i, row)| [row.1, i as f64]);
        let values = points.clone().map(|at| Mark::note(at, Side::Right, number::short(at[0], 3)));
        let mut plot = Self::new(x_label, "").x_scale(Scale::Log).with(Mark::dots(points));
        plot.y.names = rows.iter().rev().map(|row| row.0.as_ref().to_owned()).collect();
        plot.y_range(-0.6..rows.len() as f64 - 0.4).with_all(values)
    }

    /// Lays the filled contours of `f(x, y)` under the marks, with a key to their levels.
    pub fn contours(mut self, f: impl Fn(f64, f64) -> f64 + 'a) -> Self {
        self.ground = Ground::Contours(Box::new(f));
        self
    }

    /// Shows `f(x, y)` as a surface in three dimensions, with the marks lying on it.
    /// No part of a mark is hidden by the surface.
    pub fn surface(mut self, f: impl Fn(f64, f64) -> f64 + 'a) -> Self {
        self.ground = Ground::Surface(Box::new(f));
        self
    }

    /// Lays a heat map under the marks, with its key.
    pub fn tiles(mut self, tiles: Tiles) -> Self {
        self.ground = Ground::Tiles(tiles);
        self
    }

    /// Adds a mark.
    pub fn with(mut self, mut mark: Mark<'a>) -> Self {
        if mark.color.is_none() {
            mark.color = Some(Color::CYCLE[self.colors_taken % Color::CYCLE.len()]);
            self.colors_taken += 1;
        }
        self.marks.push(mark);
        self
    }

    /// Adds several marks.
    pub fn with_all(self, marks: impl IntoIterator<Item = Mark<'a>>) -> Self {
        marks.into_iter().fold(self, Self::with)
    }

    /// Sets the heading of this panel.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = title.into();
        self
    }

    /// Sets the range of x.
    pub fn x_range(mut self, range: Range<f64>) -> Self {
        self.x.range = Some(range);
        self
    }

    /// Sets the range of y.
    pub fn y_range(mut self, range: Range<f64>) -> Self {
        self.y.range = Some(range);
        self
    }

    /// Sets the scale of x.
    pub fn x_scale(mut self, scale: Scale) -> Self {
        self.x.scale = scale;
        self
    }

    /// Sets the scale of y.
    pub fn y_scale(mut self, scale: Scale) -> Self {
        self.y.scale = scale;
        self
    }

    /// Widens one range until a unit is equally long on both axes, so that circles are round.
    pub fn equal_scales(mut self) -> Self {
        self.equal_scales = true;
        self.filling()
    }

    /// Where equal scales would narrow the frame around the ranges that were set, widens those instead.
    pub fn filling(mut self) -> Self {
        self.fills = true;
        self
    }
}

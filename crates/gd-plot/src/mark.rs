//! The things that a plot shows.

use gd_core::{Batch, Objective, Real, Trace};

use crate::{Color, Point};

/// One thing in a [`Plot`](crate::Plot): a line, a path, a curve, some dots, a note.
///
/// Paths, and all marks made from a trace, move in a GIF. A point that is not finite leaves a gap.
#[must_use]
pub struct Mark<'a> {
    pub(crate) kind: Kind<'a>,
    pub(crate) points: Vec<Point>,
    pub(crate) history: Option<History<'a>>,
    /// The weights at a recorded step, by its index.
    weights: Option<Box<dyn Fn(usize) -> Vec<f64> + 'a>>,
    objective: Option<&'a dyn Objective>,
    pub(crate) name: Option<String>,
    pub(crate) color: Option<Color>,
    pub(crate) weight: f64,
    pub(crate) dashed: bool,
}

pub(crate) enum Kind<'a> {
    Line,
    Path,
    Dots,
    Polygon,
    Minima,
    Arrow,
    Tangent,
    /// A tangent of this slope, as long on the page as any other.
    Slope(f64),
    Vertical,
    Note(String, Side),
    /// y from the index of a recorded step and x.
    Curve(Box<dyn Fn(usize, f64) -> f64 + 'a>),
}

/// Where a note stands in relation to its point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Side {
    Above,
    Below,
    Left,
    Right,
}

/// What a moving mark knows of its run.
#[derive(Clone, Copy)]
pub(crate) struct History<'a> {
    pub steps: &'a [u64],
    pub losses: &'a [f64],
    /// Absent from marks that print no state.
    pub gradient_norms: Option<&'a [f64]>,
}

impl<'a> Mark<'a> {
    fn new(kind: Kind<'a>, points: impl IntoIterator<Item = Point>) -> Self {
        Self {
            kind,
            points: points.into_iter().collect(),
            history: None,
            weights: None,
            objective: None,
            name: None,
            color: None,
            weight: 1.0,
            dashed: false,
        }
    }

    fn following<F: Real>(mut self, trace: &'a Trace<F>, prints_state: bool) -> Self {
        self.history = (!trace.steps().is_empty()).then(|| History {
            steps: trace.steps(),
            losses: trace.losses(),
            gradient_norms: prints_state.then(|| trace.gradient_norms()),
        });
        self.weights =
            Some(Box::new(|index| trace.weights().row(index).iter().map(wide).collect()));
        self
    }

    /// A line through points. Where y cannot be shown, a sign at the frame's edge says so.
    pub fn line(points: impl IntoIterator<Item = Point>) -> Self {
        Self::new(Kind::Line, points)
    }

    /// A dot at each point. Thousands of points are drawn as a cloud, darker where it is denser.
    pub fn dots(points: impl IntoIterator<Item = Point>) -> Self {
        Self::new(Kind::Dots, points)
    }

    /// A filled shape. Corners outside the frame are moved to its edge.
    pub fn polygon(corners: impl IntoIterator<Item = Point>) -> Self {
        Self::new(Kind::Polygon, corners)
    }

    /// The graph of `f` across the frame.
    pub fn curve(f: impl Fn(f64) -> f64 + 'a) -> Self {
        Self::new(Kind::Curve(Box::new(move |_, x| f(x))), []).color(Color::LABEL).weight(0.8)
    }

    /// A dot, and a line of the given slope through it that extends `reach` along x to each side.
    pub fn tangent([x, y]: Point, slope: f64, reach: f64) -> Self {
        Self::new(Kind::Tangent, [-reach, 0.0, reach].map(|dx| [x + dx, y + slope * dx]))
    }

    /// A short line of the given slope through a point.
    pub fn slope(at: Point, slope: f64) -> Self {
        Self::new(Kind::Slope(slope), [at]).color(Color::INK).weight(0.6)
    }

    /// An arrow, which lies on top of the paths.
    pub fn arrow(from: Point, to: Point) -> Self {
        Self::new(Kind::Arrow, [from, to])
    }

    /// A small cross at each minimum.
    pub fn minima(points: impl IntoIterator<Item = Point>) -> Self {
        Self::new(Kind::Minima, points).color(Color::LABEL)
    }

    /// A dashed line from the bottom of the frame to its top.
    pub fn vertical(x: f64) -> Self {
        Self::new(Kind::Vertical, [[x, f64::NAN]]).color(Color::GREY).weight(0.6).dashed()
    }

    /// Text beside a point.
    pub fn note(at: Point, side: Side, text: impl Into<String>) -> Self {
        Self::new(Kind::Note(text.into(), side), [at]).color(Color::INK)
    }

    /// A path that takes one step from each point to the next.
    pub fn steps(points: impl IntoIterator<Item = Point>) -> Self {
        Self::new(Kind::Path, points)
    }

    /// The path of a run: its loss against its weight if it has one, or else its first two weights.
    pub fn path<F: Real>(trace: &'a Trace<F>) -> Self {
        let weights = trace.weights();
        let points = weights
            .outer_iter()
            .zip(trace.losses())
            .map(|(w, &loss)| [w.get(0).map_or(f64::NAN, wide), w.get(1).map_or(loss, wide)]);
        Self::steps(points).following(trace, true)
    }

    /// The loss of a run against the step.
    pub fn loss<F: Real>(trace: &'a Trace<F>) -> Self {
        Self::against_step(trace, trace.losses().iter().copied()).following(trace, true)
    }

    /// The graph of `f(weights, x)` for the weights that a run has reached: a fitted curve.
    pub fn model<F: Real>(trace: &'a Trace<F>, f: impl Fn(&[f64], f64) -> f64 + 'a) -> Self {
        let graph = move |index, x| match trace.weights().outer_iter().nth(index) {
            Some(weights) => f(&weights.iter().map(wide).collect::<Vec<_>>(), x),
            None => f64::NAN,
        };
        Self::new(Kind::Curve(Box::new(graph)), []).following(trace, false)
    }

    pub(crate) fn parameter<F: Real>(trace: &'a Trace<F>, index: usize) -> Self {
        Self::against_step(trace, trace.weights().column(index).iter().map(wide))
            .following(trace, false)
    }

    fn against_step<F: Real>(trace: &Trace<F>, values: impl Iterator<Item = f64>) -> Self {
        Self::line(trace.steps().iter().zip(values).map(|(&step, y)| [step as f64, y]))
    }

    /// Names the objective that a run descends, so that a GIF prints its derivatives with their signs.
    pub fn on(mut self, objective: &'a dyn Objective) -> Self {
        self.objective = Some(objective);
        self
    }

    /// Lists the mark in the legend, unless the name is empty. In a GIF, the entry of a run's path or
    /// loss also prints its step, its loss and its gradient: see [`on`](Self::on).
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into()).filter(|name| !name.is_empty());
        self
    }

    /// Sets the colour, in place of the next of [`Color::CYCLE`].
    pub fn color(mut self, color: Color) -> Self {
        self.color = Some(color);
        self
    }

    /// Multiplies the width of lines and dots by a factor, which is kept between 0.1 and 10.
    pub fn weight(mut self, factor: f64) -> Self {
        self.weight = if factor.is_nan() { 1.0 } else { factor.clamp(0.1, 10.0) };
        self
    }

    /// Dashes the line.
    pub fn dashed(mut self) -> Self {
        self.dashed = true;
        self
    }

    pub(crate) fn ink(&self) -> Color {
        self.color.unwrap_or(Color::INK)
    }

    /// The gradient at a recorded step, if it is known and short enough to print.
    pub(crate) fn gradient(&self, index: usize) -> Option<Vec<f64>> {
        let weights = Some(self.weights.as_ref()?(index)).filter(|weights| weights.len() <= 2)?;
        let mut gradient = vec![0.0; weights.len()];
        self.objective?.gradient(&weights, Batch::All, &mut gradient);
        Some(gradient)
    }

    /// The step at which the mark stops moving, if it moves.
    pub(crate) fn last_step(&self) -> Option<u64> {
        match (self.history, &self.kind) {
            (Some(history), _) => history.steps.last().copied(),
            (None, Kind::Path) => (self.points.len() as u64).checked_sub(1),
            _ => None,
        }
    }

    /// The index of the last point reached by `step`.
    pub(crate) fn index_at(&self, step: u64) -> usize {
        match self.history {
            Some(history) => history.steps.partition_point(|&s| s <= step).saturating_sub(1),
            None => step.min(self.points.len().saturating_sub(1) as u64) as usize,
        }
    }
}

fn wide<F: Real>(weight: &F) -> f64 {
    weight.wide()
}

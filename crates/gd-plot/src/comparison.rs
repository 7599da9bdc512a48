//! Runs on one loss, seen in any choice of views.

use std::ops::Range;

use gd_core::{Batch, Objective, Real, Trace};

use crate::{Color, Error, Figure, Mark, Plot, Point, Side, View, draw, file, minima, number};

/// Observations, and the model whose weights the runs are fitting to them.
#[derive(Clone)]
pub struct Data {
    /// The names of x and y.
    pub labels: [&'static str; 2],
    /// Each observation's x and y.
    pub points: Vec<Point>,
    /// y, from the weights and x.
    pub model: fn(&[f64], f64) -> f64,
}

/// Named runs on one objective, to be drawn in any [`View`]s. A run has the same colour in each.
///
/// ```
/// use gd_plot::{Comparison, Format, View, gd_core::{Descent, Plain, scalar}};
///
/// let f = scalar(|x: f64| x * x, |x| 2.0 * x);
/// let run = |rate| Descent::new(&f, Plain).rate(rate).steps(20).trace().minimize([3.0]);
/// let (slow, fast) = (run(0.05)?.trace, run(0.9)?.trace);
/// let comparison = Comparison::new(&f, &["x"], &[("η = 0.05", &slow), ("η = 0.9", &fast)])?;
/// let svg = comparison.figure(&[View::Curve, View::Loss])?.render(Format::Svg)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Comparison<'a, F = f64> {
    objective: &'a dyn Objective,
    variables: Vec<String>,
    runs: Vec<(String, &'a Trace<F>)>,
    ranges: [Option<Range<f64>>; 2],
    data: Option<Data>,
}

/// The most minima that a default frame reaches out for.
const NEARBY_MINIMA: usize = 4;
/// How many times the paths' extent is searched for them, finely and then coarsely.
const REACHES: [f64; 2] = [5.0, 24.0];
/// With no minimum near, this share of a path's extent is shown past its flattest point.
const BEYOND: f64 = 0.5;

impl<'a, F: Real> Comparison<'a, F> {
    /// The runs on an objective of the named variables. A run with an empty name has no legend.
    ///
    /// # Errors
    /// If a trace does not have one weight for each variable.
    pub fn new(
        objective: &'a dyn Objective,
        variables: &[impl AsRef<str>],
        runs: &[(&str, &'a Trace<F>)],
    ) -> Result<Self, Error> {
        file::check_names(runs, variables.len())?;
        Ok(Self {
            objective,
            variables: variables.iter().map(|name| name.as_ref().to_owned()).collect(),
            runs: runs.iter().map(|&(name, trace)| (name.to_owned(), trace)).collect(),
            ranges: [None, None],
            data: None,
        })
    }

    /// Sets the ranges of the horizontal and the vertical axis in the views of the paths or, if a
    /// figure has none of those, in its first view.
    pub fn ranges(self, ranges: [Option<Range<f64>>; 2]) -> Self {
        Self { ranges, ..self }
    }

    /// Gives [`View::Fit`] its data.
    pub fn data(self, data: Option<Data>) -> Self {
        Self { data, ..self }
    }

    /// Checks, before they are run, that so many runs could be drawn in these views.
    ///
    /// # Errors
    /// If a view needs another number of variables, or data; or if there are too many views, or too
    /// many runs to tell apart.
    pub fn check(&self, views: &[View], runs: usize) -> Result<(), Error> {
        Error::unless_within("number of views", views.len(), Figure::PANELS)?;
        Error::unless_within("number of runs", runs, 0..=most_panels(views) * Color::CYCLE.len())?;
        views.iter().try_for_each(|view| view.check(self.variables.len(), self.data.is_some()))
    }

    /// The views side by side, with the nearby minima marked. Runs that would hide each other get
    /// panels of their own, on the same axes.
    ///
    /// # Errors
    /// Those of [`check`](Self::check).
    pub fn figure(&self, views: &[View]) -> Result<Figure<'a>, Error> {
        self.check(views, self.runs.len())?;
        let shows_paths = views.iter().any(|view| view.shows_paths());
        let minima = if shows_paths { self.minima() } else { Vec::new() };
        let held = self.held(&minima);
        let finish = |view: View, is_first, plot: Plot<'a>| match view.shows_paths() {
            true => Plot { held: held.clone(), ..plot }.with(Mark::minima(minima.clone())),
            false if is_first && !shows_paths => self.within_ranges(plot),
            false => plot,
        };
        let moves = self.runs.iter().any(|(_, trace)| trace.len() > 1);
        let (mut groups, mut was_alone): (Vec<Vec<Plot>>, _) = (Vec::new(), false);
        for (i, &view) in views.iter().enumerate() {
            let count = self.runs.len().max(1);
            let panels = if moves { count.div_ceil(view.runs_in_a_panel()) } else { 1 };
            let size = count.div_ceil(panels.min(most_panels(views)));
            let runs = (0..count).step_by(size).map(|j| j..self.runs.len().min(j + size));
            let panels = runs.map(|runs| finish(view, i == 0, self.panel(view, runs)));
            // Views of one panel each share a row.
            match groups.last_mut().filter(|_| was_alone && size == count) {
                Some(row) => row.extend(panels),
                None => groups.push(panels.collect()),
            }
            was_alone = size == count;
        }
        if groups.iter().map(Vec::len).sum::<usize>() < *Figure::PANELS.end() {
            groups = vec![groups.into_iter().flatten().collect()];
        }
        Ok(grid(groups))
    }

    /// All runs in one panel, with no search for minima.
    ///
    /// # Errors
    /// Those of [`check`](Self::check).
    pub fn plot(&self, view: View) -> Result<Plot<'a>, Error> {
        self.check(&[view], 1)?;
        Ok(self.panel(view, 0..self.runs.len()))
    }

    /// The minima inside the ranges or, where there are none, the few nearest to the paths. Each is
    /// a point of the paths' plot: for one variable, its y is the loss.
    pub fn minima(&self) -> Vec<Point> {
        let (points, dimension) = (draw::held(&self.paths()), self.variables.len().min(2));
        let extents =
            [0, 1].map(|i| number::extent(points.iter().map(|p| p[i])).unwrap_or_default());
        let longest = extents[..dimension].iter().map(|(low, high)| high - low).fold(0.0, f64::max);
        let window = |reach: f64| {
            let side = |(range, (low, high)): (&Option<Range<f64>>, (f64, f64))| {
                // A run that hardly moved says nothing of the scale, so its place has to.
                let (centre, span) =
                    ((low + high) / 2.0, if high > low { high - low } else { longest });
                let span = Some(span.max(centre.abs() / 4.0)).filter(|&span| span > 0.0);
                let half = reach * span.unwrap_or(1.0) / 2.0;
                range.as_ref().map_or((centre - half, centre + half), |r| (r.start, r.end))
            };
            Vec::from_iter(self.ranges.iter().zip(extents).take(dimension).map(side))
        };
        let [near, far] = REACHES.map(window);
        let (windows, most): (&[&[_]], _) =
            if near == far { (&[&near], usize::MAX) } else { (&[&near, &far], NEARBY_MINIMA) };
        let found = minima::within(self.objective, windows).into_iter().take(most);
        found
            .map(|w| [w[0], w.get(1).copied().unwrap_or_else(|| self.objective.loss(&w))])
            .collect()
    }

    fn paths(&self) -> Vec<Mark<'a>> {
        self.runs.iter().map(|(_, trace)| Mark::path(trace)).collect()
    }

    /// What the frames of all panels of paths must hold.
    fn held(&self, minima: &[Point]) -> Vec<Point> {
        let mut marks = self.paths();
        let flattest = marks.iter().zip(&self.runs).filter_map(|(path, (_, trace))| {
            let slopes = trace.gradient_norms().iter().zip(&path.points);
            slopes.min_by(|a, b| a.0.total_cmp(b.0)).map(|(_, &point)| point)
        });
        let flattest: Vec<_> = flattest.collect();
        marks.push(Mark::minima(minima.to_vec()));
        let held = draw::held(&marks);
        // Where a run slowed down at no minimum, the ground beyond shows why.
        let (low, high) = (held[0], held[2]);
        let is_inside = |point: &Point| (0..2).all(|i| (low[i]..=high[i]).contains(&point[i]));
        let is_explained = self.variables.len() == 1 || !minima.is_empty();
        let beyond = flattest
            .into_iter()
            .filter(|point| !is_explained && is_inside(point))
            .flat_map(|point| {
                [low, high].map(|corner| [0, 1].map(|i| point[i] + BEYOND * (point[i] - corner[i])))
            });
        beyond.chain(held).collect()
    }

    fn within_ranges(&self, mut plot: Plot<'a>) -> Plot<'a> {
        [plot.x.range, plot.y.range] = self.ranges.clone();
        plot
    }

    fn panel(&self, view: View, runs: Range<usize>) -> Plot<'a> {
        let (objective, names, shown) = (self.objective, &self.variables, &self.runs[runs.clone()]);
        let marks = |mark: &dyn Fn(&'a Trace<F>) -> Mark<'a>| {
            let colors = Color::CYCLE.into_iter().cycle().skip(runs.start);
            let marks = shown.iter().zip(colors);
            Vec::from_iter(marks.map(|((name, trace), color)| mark(trace).name(name).color(color)))
        };
        let paths = || marks(&|trace| Mark::path(trace).on(objective));
        let height = move |x, y| objective.loss(&[x, y]);
        let plane = || self.within_ranges(Plot::new(&names[0], &names[1])).with_all(paths());
        match (view, &self.data) {
            (View::Curve, _) => {
                let curve = Mark::curve(move |x| objective.loss(&[x]));
                let plot = self.within_ranges(Plot::new(&names[0], "loss")).with(curve);
                plot.with_all(paths()).with_all(self.derivatives(shown))
            }
            (View::Contours, _) => plane().contours(height),
            (View::Surface, _) => plane().surface(height),
            (View::Fit, Some(Data { labels: [x, y], points, model })) => {
                let dots = Mark::dots(points.clone()).color(Color::LABEL);
                // The data set the frame, and a run that is far off leaves it.
                let plot =
                    Plot { held: draw::held(&[Mark::dots(points.clone())]), ..Plot::new(*x, *y) };
                plot.with(dots).with_all(marks(&|trace| Mark::model(trace, *model)))
            }
            (View::Parameters, _) if let [(name, trace)] = shown => {
                Plot::parameters(trace, names).title(name)
            }
            (View::Parameters, _) => {
                let weights = (0..names.len().min(Plot::PARAMETERS)).flat_map(|i| {
                    let lines = marks(&|trace| Mark::parameter(trace, i)).into_iter();
                    lines.map(move |line| if i == 0 { line } else { line.name("") })
                });
                Plot::new("step", "value").with_all(weights)
            }
            (View::Loss | View::Fit, _) => {
                Plot::of_losses(marks(&|trace| Mark::loss(trace).on(objective)))
            }
        }
    }

    /// The tangent and the derivative where a run took no step, which would else show nothing.
    fn derivatives(&self, runs: &[(String, &Trace<F>)]) -> Vec<Mark<'a>> {
        let still = runs.iter().filter(|(name, trace)| trace.len() == 1 && !name.is_empty());
        let steepest =
            still.clone().map(|(_, trace)| trace.gradient_norms()[0]).fold(0.0, f64::max);
        let marks = still.flat_map(|(_, trace)| {
            let (at, mut slope) = ([trace.weights()[[0, 0]].wide(), trace.losses()[0]], [0.0]);
            self.objective.gradient(&at[..1], Batch::All, &mut slope);
            // The label stands clear of the curve: beside it where it is steep, and else below.
            let side = match slope[0] / steepest {
                ..-0.5 => Side::Left,
                0.5.. => Side::Right,
                _ => Side::Below,
            };
            let label = format!("f′ = {}", number::signed(slope[0], 3));
            [Mark::slope(at, slope[0]), Mark::note(at, side, label)]
        });
        marks.collect()
    }
}

/// The panels that each view may take, in whole rows.
fn most_panels(views: &[View]) -> usize {
    let most = *Figure::PANELS.end();
    most * (most / views.len())
}

/// Each group of panels on rows of its own, in a figure that gives a panel enough pixels.
fn grid(groups: Vec<Vec<Plot<'_>>>) -> Figure<'_> {
    let (most, alone) = (*Figure::PANELS.end(), groups.len() == 1);
    let mut rows: Vec<Vec<Plot>> = Vec::new();
    for group in groups {
        let count = if alone && group.len() == most { 2 } else { group.len().div_ceil(most) };
        let (length, mut panels) = (group.len().div_ceil(count), group.into_iter());
        rows.extend((0..count).map(|_| Vec::from_iter(panels.by_ref().take(length))));
    }
    rows.retain(|row| !row.is_empty());
    let columns = rows.iter().map(Vec::len).max().unwrap_or(1) as u32;
    let (width, height) = (960 + 320 * columns, 320 + 400 * rows.len() as u32);
    Figure { rows, ..Figure::new([]) }.size(width, height)
}

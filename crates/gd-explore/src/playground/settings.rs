//! The playground's whole state, which its address holds.

use std::{fmt, ops::Range, str::FromStr};

use gd_core::{AnyMethod, Outcome, Plain, Rounded};
use gd_plot::{Comparison, Figure, View};

use super::{
    presets::{DEFAULTS, FIRST, OWN, PRESETS, Preset, QUADRATIC},
    query::{self, Query},
};
use crate::{
    Choices, DataSet, Decay, Error, Plan, Problem, Stop,
    choices::{exact, joined, list},
};

// Together these limit the work of a request.
const STEPS: u64 = 20_000;
const OPERATIONS: usize = 300;
const STEPS_TIMES_OPERATIONS: u64 = 1_000_000;

/// A problem, runs on it and the way that they are shown. It is parsed from, and prints as, the
/// part of the playground's address after the `#`.
pub struct Settings {
    pub(super) preset: &'static Preset,
    pub(super) problem: Problem,
    pub(super) kappa: Option<f64>,
    pub(super) runs: Runs,
    pub(super) stop: Stop,
    pub(super) ranges: [Range<f64>; 2],
    /// How the paths are shown.
    pub(super) view: View,
    /// The run that the controls, the arrows and the verdict are about.
    pub(super) selected: usize,
    /// The step at which playing has paused; without one, the whole paths show.
    pub(super) step: Option<u64>,
}

/// Each list has one value that all runs share, or one for each run.
#[derive(Clone)]
pub(super) struct Runs {
    methods: Vec<AnyMethod>,
    rates: Vec<f64>,
    momenta: Vec<f64>,
    batches: Vec<Option<usize>>,
    decays: Vec<Option<Decay>>,
    starts: Vec<Vec<f64>>,
}

impl FromStr for Settings {
    type Err = Error;

    fn from_str(address: &str) -> Result<Self, Error> {
        let query = Query::new(address);
        let name =
            query.text("problem").unwrap_or(if query.names("formula") { OWN } else { FIRST });
        let preset = PRESETS.iter().find(|preset| preset.name == name);
        let preset =
            preset.ok_or_else(|| Error::of("problem", format!("there is no problem `{name}`")))?;
        let (name, query) = (preset.name, query.or(preset.settings).or(DEFAULTS));

        let kappa =
            || query::within("kappa", query.text("kappa").unwrap_or_default(), &(1.0..=1e6));
        let kappa = (name == QUADRATIC).then(kappa).transpose()?;
        let own = if name == OWN { &query } else { &Query::new(preset.settings) };
        let problem = match (kappa, own.value::<DataSet>("data")?.filter(|_| name != OWN)) {
            (Some(kappa), _) => Problem::formula(&format!("{kappa}*x^2 + y^2"))?,
            (_, Some(set)) => Problem::fitting(set),
            _ => Problem::formula(own.text("formula").unwrap_or_default())?,
        };
        let message =
            format!("the playground draws one or two variables, but {}", problem.wanted());
        Error::unless(problem.variables.len() <= 2, "formula", message)?;
        let message = format!("the playground takes formulas of up to {OPERATIONS} operations");
        Error::unless(problem.size <= OPERATIONS, "formula", message)?;

        let steps = query.within("steps", 0..=Self::most_steps(&problem))?.unwrap_or_default();
        let tolerance = query.value::<f64>("tolerance")?;
        let message = "the tolerance must be a number, 0 or more";
        Error::unless(
            tolerance.is_none_or(|norm| norm.is_finite() && norm >= 0.0),
            "tolerance",
            message,
        )?;
        let stop = Stop { steps, tolerance };
        let runs = Runs::read(&query, &problem, stop)?;
        let view = match query.value("view")? {
            Some(View::Surface) if problem.variables.len() == 2 => View::Surface,
            _ => View::suiting(problem.variables.len())[0],
        };
        let selected = query.value::<usize>("run")?.unwrap_or_default().min(runs.count() - 1);
        let (ranges, step) = ([0.0..1.0, 0.0..1.0], query.value("step")?);
        let mut settings =
            Self { preset, problem, kappa, runs, stop, ranges, view, selected, step };
        settings.ranges = settings.read_ranges(&query)?;
        Ok(settings)
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.address(&self.runs))
    }
}

impl Settings {
    /// The address of a formula, with all else left to the playground.
    ///
    /// # Errors
    /// If the playground cannot show the formula.
    pub fn address_of(formula: &str) -> Result<String, Error> {
        Ok(query::address(&[("formula", formula.into())]).parse::<Self>()?.to_string())
    }

    /// The command that repeats the runs and draws these views of them in the file. Runs that are
    /// not the combinations of any lists take a command each.
    pub fn command(&self, views: &[View], file: &str) -> String {
        let problem = match self.problem.data_set {
            Some(set) => format!("--data {}", set.name()),
            // No formula has a quote in it.
            None => format!("'{}'", joined(self.problem.text.split_whitespace(), " ")),
        };
        let tolerance = self.stop.tolerance.map(|norm| format!(" --tolerance {}", exact(norm)));
        let stop = format!("--steps {}{}", self.stop.steps, tolerance.unwrap_or_default());
        let [x, y] = self.ranges.each_ref().map(ends);
        let shows_paths = views.iter().any(|view| view.shows_paths());
        let ranges =
            if shows_paths { format!(" --x-range {x} --y-range {y}") } else { String::new() };
        let line = |choices: Choices, prefix: String| {
            let views = joined(views, ",");
            format!(
                "descend minimize {problem} {choices} {stop} --view {views}{ranges} --plot {prefix}{file}"
            )
        };
        let mut plans = self.plans();
        // In a list of batch sizes, all rows need a number too.
        if plans.iter().any(|plan| plan.batch.is_some()) {
            for plan in plans.iter_mut().filter(|plan| !plan.searches()) {
                plan.batch.get_or_insert(self.problem.rows());
            }
        }
        let alone =
            |(plan, i)| Some(line(Choices::behind(std::slice::from_ref(plan))?, format!("{i}-")));
        match Choices::behind(&plans) {
            Some(choices) => line(choices, String::new()),
            None => joined(plans.iter().zip(1..).filter_map(alone), "\n"),
        }
    }

    pub(super) fn most_steps(problem: &Problem) -> u64 {
        STEPS.min(STEPS_TIMES_OPERATIONS / problem.size.max(1) as u64)
    }

    /// The views that the page shows.
    pub(super) fn views(&self) -> Vec<View> {
        [self.view, View::Loss]
            .into_iter()
            .chain(self.problem.data_set.map(|_| View::Fit))
            .collect()
    }

    pub(super) fn plans(&self) -> Vec<Plan> {
        (0..self.runs.count()).map(|i| self.runs.plan(i)).collect()
    }

    /// The η and the μ on the sliders, each only if a run heeds it.
    pub(super) fn on_sliders(&self) -> [Option<f64>; 2] {
        let plans = self.plans();
        let heeded = |values: &[f64], setting: fn(&Plan) -> Option<f64>| match values {
            [_shared] => plans.iter().find_map(setting),
            _ => setting(&plans[self.selected]),
        };
        [heeded(&self.runs.rates, |plan| plan.rate), heeded(&self.runs.momenta, Plan::momentum)]
    }

    /// The outcome of each run, with its trace.
    pub(super) fn outcomes(&self) -> Result<Vec<Outcome>, Error> {
        self.plans().iter().map(|plan| plan.run(&self.problem, self.stop, true)).collect()
    }

    /// The named outcomes, ready to be drawn.
    pub(super) fn comparison<'a>(
        &'a self,
        names: impl IntoIterator<Item = &'a str>,
        outcomes: &'a [Outcome],
    ) -> Result<Comparison<'a>, Error> {
        let runs: Vec<_> = names.into_iter().zip(outcomes.iter().map(|end| &end.trace)).collect();
        Ok(self.problem.comparison(&runs)?.ranges(self.ranges.clone().map(Some)))
    }

    /// The address at which the selected run follows another plan, and the others stay as they are.
    pub(super) fn address_with(&self, plan: &Plan) -> String {
        let mut runs = self.runs.clone();
        runs.set(self.selected, plan);
        self.address(&runs)
    }

    /// The names and values of the address. It is complete, so that a link outlives a change of defaults.
    fn address(&self, runs: &Runs) -> String {
        let optional = |value: Option<String>| value.unwrap_or_default();
        let pairs = [
            ("problem", self.preset.name.into()),
            ("formula", optional((self.preset.name == OWN).then(|| self.problem.text.clone()))),
            ("kappa", joined(self.kappa, "")),
            ("method", joined(runs.methods.iter().map(AnyMethod::name), ";")),
            ("rate", joined(runs.rates.iter().copied().map(exact), ";")),
            ("momentum", joined(&runs.momenta, ";")),
            ("batch", joined(runs.batches.iter().map(|size| joined(*size, "")), ";")),
            ("decay", joined(runs.decays.iter().map(|decay| joined(*decay, "")), ";")),
            ("start", joined(runs.starts.iter().map(|start| list(start)), ";")),
            ("steps", self.stop.steps.to_string()),
            ("tolerance", joined(self.stop.tolerance.map(exact), "")),
            ("x", ends(&self.ranges[0])),
            ("y", ends(&self.ranges[1])),
            ("view", joined(Some(self.view).filter(|&view| view == View::Surface), "")),
            ("run", joined(Some(self.selected).filter(|&run| run > 0), "")),
            ("step", joined(self.step, "")),
        ];
        // An empty value is needed only to set aside the preset's.
        let preset = Query::new(self.preset.settings);
        let overrides = |name| name != "formula" && preset.text(name).is_some();
        let needed = pairs.into_iter().filter(|(name, value)| !value.is_empty() || overrides(name));
        query::address(&Vec::from_iter(needed))
    }

    /// The ranges that the query gives, times its zoom, or else those of the runs' default frame.
    fn read_ranges(&self, query: &Query) -> Result<[Range<f64>; 2], Error> {
        let range =
            |name| query.text(name).map(crate::range).transpose().map_err(|e| Error::of(name, e));
        let zoom = query.within("zoom", 0.01..=100.0)?;
        let ([x, y], zoom) = match ([range("x")?, range("y")?], zoom) {
            ([Some(x), Some(y)], None) => return Ok([x, y]),
            ([Some(x), Some(y)], Some(zoom)) => ([[x.start, x.end], [y.start, y.end]], zoom),
            (given, _) => {
                let outcomes = self.outcomes()?;
                let comparison = self.comparison(std::iter::repeat(""), &outcomes)?.ranges(given);
                let figure: Figure =
                    comparison.figure(View::suiting(self.problem.variables.len()))?;
                let [low, high] = figure.size(900, 720).overlay()?.frames[0].values;
                ([[low[0], high[0]], [low[1], high[1]]], 1.0)
            }
        };
        // Zooming in closes in on where the selected run ends, which is where its small steps are.
        let focus = match zoom < 1.0 {
            true => self
                .runs
                .plan(self.selected)
                .run(&self.problem, self.stop, false)
                .map(|end| [end.point[0], end.point.get(1).copied().unwrap_or(end.loss)])?,
            false => [f64::NAN; 2],
        };
        Ok([(x, focus[0]), (y, focus[1])].map(|([low, high], focus)| {
            let centre = if (low..high).contains(&focus) { focus } else { low.midpoint(high) };
            let half = zoom * (high / 2.0 - low / 2.0);
            // Three digits of the span keep the address short.
            let digits = 3 + (centre.abs() / half).log10().max(0.0) as usize;
            let [start, end] = [-half, half].map(|away| Rounded(centre + away, digits).value());
            if start < end && (end - start).is_finite() { start..end } else { low..high }
        }))
    }
}

fn ends(range: &Range<f64>) -> String {
    list(&[range.start, range.end])
}

impl Runs {
    fn read(query: &Query, problem: &Problem, stop: Stop) -> Result<Self, Error> {
        let rows = problem.rows();
        let mut runs = Self {
            methods: query
                .each("method", |name| name.parse().map_err(|cause| Error::of("method", cause)))?,
            rates: vec![1.0],
            momenta: query
                .each("momentum", |text| query::within("momentum", text, &(0.0..=0.9999)))?,
            batches: query.each("batch", |text| {
                let size = (!text.is_empty()).then(|| query::within("batch", text, &(1..=rows)));
                Ok(size.transpose()?.filter(|&size| size < rows))
            })?,
            decays: query
                .each("decay", |text| (!text.is_empty()).then(|| text.parse()).transpose())?,
            starts: match query.text("start") {
                Some(_) => query.each("start", |text| problem.start(text))?,
                None => query.each("near", |text| first_start(problem, text))?,
            },
        };
        runs.rates = match query.text("rate") {
            Some(_) => query.each("rate", |text| {
                let rate = text.parse().ok().filter(|&rate: &f64| rate.is_finite() && rate > 0.0);
                rate.ok_or_else(|| {
                    Error::of("rate", format!("the rate must be a number above 0, not `{text}`"))
                })
            })?,
            None => {
                let plan = Plan { method: AnyMethod::Plain(Plain), rate: None, ..runs.plan(0) };
                vec![plan.tuned(problem, stop)?.rate.unwrap_or(1.0)]
            }
        };
        let message = "each list in the address needs one value, or one for each run";
        Error::unless(
            runs.lengths().iter().all(|&n| n == 1 || n == runs.count()),
            "method",
            message,
        )?;
        // The page adds and removes runs by their methods.
        runs.methods.resize(runs.count(), runs.methods[0]);
        Ok(runs)
    }

    fn lengths(&self) -> [usize; 6] {
        let Self { methods, rates, momenta, batches, decays, starts } = self;
        [methods.len(), rates.len(), momenta.len(), batches.len(), decays.len(), starts.len()]
    }

    fn count(&self) -> usize {
        self.lengths().into_iter().fold(1, usize::max)
    }

    fn plan(&self, run: usize) -> Plan {
        let (method, start) = (of(&self.methods, run), of(&self.starts, run));
        let plan = Plan { method, rate: None, decay: None, batch: None, start };
        let plan = plan.with_momentum(of(&self.momenta, run));
        if plan.searches() {
            return plan;
        }
        let (rate, decay, batch) =
            (of(&self.rates, run), of(&self.decays, run), of(&self.batches, run));
        Plan { rate: Some(rate), decay, batch, ..plan }
    }

    fn set(&mut self, run: usize, plan: &Plan) {
        let count = self.count();
        put(&mut self.methods, (run, count), Some(plan.method));
        put(&mut self.rates, (run, count), plan.rate);
        put(&mut self.momenta, (run, count), plan.momentum());
        put(&mut self.decays, (run, count), (!plan.searches()).then_some(plan.decay));
        put(&mut self.starts, (run, count), Some(plan.start.clone()));
    }
}

fn of<T: Clone>(values: &[T], run: usize) -> T {
    values[run.min(values.len() - 1)].clone()
}

/// Gives one of the runs a value of its own, unless it has that value already.
fn put<T: Clone + PartialEq>(values: &mut Vec<T>, (run, count): (usize, usize), value: Option<T>) {
    if let Some(value) = value.filter(|value| *value != of(values, run)) {
        values.resize(count, values[0].clone());
        values[run] = value;
    }
}

/// The start that an earlier formula had, if it suits this one, or else a plain point that does.
fn first_start(problem: &Problem, earlier: &str) -> Result<Vec<f64>, Error> {
    const POINTS: [[f64; 2]; 6] =
        [[-2.0, 1.0], [2.0, 1.5], [0.5, 0.25], [-0.5, -0.25], [20.0, 10.0], [1.0, 2.0]];
    let others = POINTS.iter().map(|point| list(&point[..problem.variables.len()]));
    others.fold(problem.start(earlier), |found, text| found.or_else(|_| problem.start(&text)))
}

//! The playground's whole state, which its address holds.

use std::{fmt, ops::Range, str::FromStr};

use gd_core::{AnyMethod, Outcome};
use gd_plot::{Comparison, View};

use super::{
    presets::{DEFAULTS, FIRST, OWN, PRESETS, Preset, QUADRATIC},
    query::{self, Query},
    ranges::ends,
    runs::Runs,
};
use crate::{
    DataSet, Error, Plan, Problem, Stop,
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

    /// The address is complete, so that a link outlives a change of defaults.
    fn address(&self, runs: &Runs) -> String {
        let pairs = [
            ("problem", self.preset.name.into()),
            ("formula", joined((self.preset.name == OWN).then_some(&self.problem.text), "")),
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
}

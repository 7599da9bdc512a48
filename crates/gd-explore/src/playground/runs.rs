//! The settings of the runs on the page.

use gd_core::{AnyMethod, Plain};

use super::query::{self, Query};
use crate::{Decay, Error, Plan, Problem, Stop, choices::list};

/// Each list has one value that all runs share, or one for each run.
#[derive(Clone)]
pub struct Runs {
    pub methods: Vec<AnyMethod>,
    pub rates: Vec<f64>,
    pub momenta: Vec<f64>,
    pub batches: Vec<Option<usize>>,
    pub decays: Vec<Option<Decay>>,
    pub starts: Vec<Vec<f64>>,
}

impl Runs {
    pub fn read(query: &Query, problem: &Problem, stop: Stop) -> Result<Self, Error> {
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

    pub fn count(&self) -> usize {
        self.lengths().into_iter().fold(1, usize::max)
    }

    pub fn plan(&self, run: usize) -> Plan {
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

    pub fn set(&mut self, run: usize, plan: &Plan) {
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

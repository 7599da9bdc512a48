//! Finds each solver's best setting for a fit. That is done once, and holds at every level.

use crate::contest::{Referee, distance};
use crate::workers::{LONGEST, OURS};
use crate::{level::Level, python, tasks::Task};
use anyhow::{Context, Result};
use compare::{exchange::Request, job::Job};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fs};

/// A solver is given up once a run takes this many times as long as the fastest peer's, and over a second.
const PATIENCE: f64 = 2.5;
/// A solver is timed if its search came within this factor of the fastest.
const CLOSE: f64 = 1.6;
/// A single run that is shorter than this many seconds says too little to rule a solver out.
const BRIEF: f64 = 0.05;

/// Kept in a file. Delete the file to search again.
#[derive(Default, Serialize, Deserialize)]
pub struct Findings {
    /// The job, data and versions that the rest holds for.
    conditions: String,
    pub optimum: Option<f64>,
    pub solvers: BTreeMap<String, Search>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Search {
    Found {
        tolerance: f64,
        seconds: f64,
    },
    TooSlow {
        limit: f64,
    },
    NeverArrived,
    /// It is tried again in the next run.
    Failed,
}

impl Search {
    fn seconds(&self) -> Option<f64> {
        if let Self::Found { seconds, .. } = *self { Some(seconds) } else { None }
    }
}

impl Findings {
    pub fn of(task: &Task, request: &Request) -> Self {
        let pins = [include_str!("../../../Cargo.toml"), python::MAIN.pins, python::ADELIE.pins];
        let pins = pins.iter().flat_map(|text| text.lines());
        let pins = Vec::from_iter(pins.filter(|line| line.contains("==") || line.contains("\"=")));
        let Request { job, data, strengths, .. } = request;
        let conditions = format!("{job:?} {strengths:?} on {data:?} with {}", pins.join(", "));
        let saved =
            fs::read(Self::file(task)).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let saved = saved.filter(|saved: &Self| saved.conditions == conditions);
        let mut findings = saved.unwrap_or(Self { conditions, ..Self::default() });
        findings.solvers.retain(|solver, _| task.solvers.contains(&solver.as_str()));
        findings
    }

    /// Searches for all that is not known yet.
    pub fn complete(
        &mut self,
        referee: &mut Referee,
        task: &Task,
        request: &Request,
    ) -> Result<()> {
        // Vowpal Wabbit cannot get so near.
        let judges = if matches!(task.job, Job::FitCapped { .. }) { &[OURS] } else { task.solvers };
        self.optimum = self.optimum.or_else(|| {
            judges
                .iter()
                .find_map(|solver| Some(run(referee, request, solver, 1e-10, LONGEST).ok()??.0))
        });
        let optimum = self.optimum.context("the optimum was not found")?;
        for &solver in task.solvers {
            if matches!(self.solvers.get(solver), None | Some(Search::Failed)) {
                eprintln!("  searching for the tolerance of {solver}");
                let limit = (PATIENCE * self.fastest()).clamp(1.0, LONGEST);
                let search = search(referee, request, solver, optimum, limit);
                let search = search.inspect_err(|error| eprintln!("  {error:#}"));
                self.solvers.insert(solver.into(), search.unwrap_or(Search::Failed));
                fs::create_dir_all("searches")?;
                fs::write(Self::file(task), serde_json::to_string_pretty(self)?)?;
            }
        }
        Ok(())
    }

    /// The tolerance to time `solver` at, unless it has no chance.
    pub fn tolerance(&self, solver: &str) -> Option<f64> {
        match self.solvers.get(solver) {
            None => Some(0.0),
            Some(&Search::Found { tolerance, seconds }) => {
                (seconds <= BRIEF.max(CLOSE * self.fastest())).then_some(tolerance)
            }
            Some(_) => None,
        }
    }

    fn fastest(&self) -> f64 {
        self.solvers.values().filter_map(Search::seconds).fold(LONGEST, f64::min)
    }

    fn file(task: &Task) -> String {
        format!("searches/{}.json", task.name)
    }
}

/// The objective that one run reaches, and its seconds.
fn run(
    referee: &mut Referee,
    request: &Request,
    solver: &str,
    tolerance: f64,
    limit: f64,
) -> Result<Option<(f64, f64)>> {
    let request =
        Request { solver: solver.into(), tolerance, enough: vec![(1, 0.0)], ..request.clone() };
    Ok(referee.trial(Level::Native, request, limit)?.map(|it| (it.answer[0], it.seconds[0])))
}

/// The loosest tolerance, to half a decade, at which `solver` comes near enough to the optimum.
fn search(
    referee: &mut Referee,
    request: &Request,
    solver: &str,
    optimum: f64,
    limit: f64,
) -> Result<Search> {
    let mut attempt = |tolerance| -> Result<_> {
        Ok(match run(referee, request, solver, tolerance, limit)? {
            None => Search::TooSlow { limit },
            Some((value, seconds)) if distance(&[value], &[optimum]) <= request.job.agreement() => {
                Search::Found { tolerance, seconds }
            }
            Some(_) => Search::NeverArrived,
        })
    };
    // The walk starts where most solvers arrive, and goes by decades.
    let mut decade = 3;
    let mut found = attempt(1e-3)?;
    while matches!(found, Search::NeverArrived) && decade < 12 {
        decade += 1;
        found = attempt(10f64.powi(-decade))?;
    }
    let looser =
        if decade == 3 { vec![3e-3, 1e-2, 3e-2, 1e-1] } else { vec![3.0 * 10f64.powi(-decade)] };
    for tolerance in looser {
        let Some(before) = found.seconds() else { break };
        let Search::Found { seconds, .. } = attempt(tolerance)? else { break };
        found = Search::Found { tolerance, seconds: seconds.min(before) };
    }
    Ok(found)
}

//! One task: finds each solver's best setting, times the contenders and compares their answers.

use crate::store::{self, Loaded};
use crate::tasks::{Job, Task, peer};
use crate::worker::{OURS, PLAIN_READ, Request, Workers};
use anyhow::{Context, Result, ensure};
use gd_core::Objective;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fs, thread, time::Duration};

/// A solver is given up once a run takes this many times as long as the fastest peer's, and over a second.
const PATIENCE: f64 = 3.0;
/// The seconds after which any request is given up.
const LONGEST: f64 = 120.0;

/// What is found out about a fit once, and kept in a file. Delete the file to search again.
#[derive(Default, Serialize, Deserialize)]
struct Findings {
    /// The job, data and versions that the rest holds for.
    conditions: String,
    optimum: Option<f64>,
    solvers: BTreeMap<String, Search>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Search {
    Found { tolerance: f64, seconds: f64 },
    TooSlow { limit: f64 },
    NeverArrived,
}

impl Search {
    fn seconds(&self) -> Option<f64> {
        if let Self::Found { seconds, .. } = *self { Some(seconds) } else { None }
    }
}

pub struct Timing {
    pub solver: &'static str,
    pub median: f64,
    /// The distance between the quartiles, over the median.
    pub spread: f64,
    /// The relative distance of the answer from the optimum, or else from ours.
    pub error: Option<f64>,
}

pub struct Results {
    pub ours: Timing,
    pub read: Option<Timing>,
    /// Fastest first.
    pub peers: Vec<Timing>,
    pub searches: BTreeMap<String, Search>,
}

#[derive(Default)]
pub struct Referee {
    workers: Workers,
    loaded: Loaded,
}

struct Trial {
    answer: Vec<f64>,
    seconds: Vec<f64>,
}

impl Referee {
    pub fn run(&mut self, task: &Task, with_peers: bool) -> Result<Results> {
        store::provide(task)?;
        let mut findings = Findings::of(task);
        if with_peers && task.job.is_fit() {
            self.search_all(task, &mut findings)?;
        }
        let (mut ours, our_answer) = self.measure(task, OURS, 0.0, None)?;
        let has_read =
            matches!(task.job, Job::Fit { .. } | Job::Gradient { .. } | Job::SgdEpoch { .. });
        let read = has_read.then(|| self.measure(task, PLAIN_READ, 0.0, None)).transpose()?;
        ours.error = findings.optimum.map(|optimum| distance(&our_answer, &[optimum]));
        let expected = findings.optimum.map_or(our_answer, |optimum| vec![optimum]);

        let (mut peers, searches) = (vec![], findings.solvers);
        for &solver in task.solvers.iter().filter(|_| with_peers) {
            let tolerance = match searches.get(solver) {
                None => 0.0,
                Some(&Search::Found { tolerance, .. }) => tolerance,
                Some(_) => continue,
            };
            peers.push(self.measure(task, solver, tolerance, Some(&expected))?.0);
        }
        peers.sort_by(|a, b| a.median.total_cmp(&b.median));
        Ok(Results { ours, read: read.map(|(timing, _)| timing), peers, searches })
    }

    fn search_all(&mut self, task: &Task, findings: &mut Findings) -> Result<()> {
        if findings.optimum.is_none() {
            let trial = self.trial(task, task.solvers[0], 1e-10, (1, 0.0), LONGEST)?;
            findings.optimum = trial.map(|trial| trial.answer[0]);
        }
        let optimum = findings.optimum.context("the optimum was not found in time")?;
        for &solver in task.solvers {
            if !findings.solvers.contains_key(solver) {
                eprintln!("  searching for the tolerance of {solver}");
                let fastest =
                    findings.solvers.values().filter_map(Search::seconds).fold(LONGEST, f64::min);
                let search =
                    self.search(task, solver, optimum, (PATIENCE * fastest).clamp(1.0, LONGEST))?;
                findings.solvers.insert(solver.into(), search);
                findings.save(task)?;
            }
        }
        Ok(())
    }

    /// The loosest tolerance, to half a decade, at which `solver` comes near enough to the optimum.
    fn search(&mut self, task: &Task, solver: &str, optimum: f64, limit: f64) -> Result<Search> {
        let mut attempt = |tolerance| -> Result<_> {
            Ok(match self.trial(task, solver, tolerance, (1, 0.0), limit)? {
                None => Search::TooSlow { limit },
                Some(trial) if distance(&trial.answer, &[optimum]) <= task.job.agreement() => {
                    Search::Found { tolerance, seconds: trial.seconds[0] }
                }
                Some(_) => Search::NeverArrived,
            })
        };
        // The walk starts where most solvers arrive, and goes by decades.
        let mut decade = 3;
        let mut found = attempt(1e-3)?;
        while matches!(found, Search::NeverArrived) && decade < 10 {
            decade += 1;
            found = attempt(10f64.powi(-decade))?;
        }
        let looser = if decade == 3 {
            vec![3e-3, 1e-2, 3e-2, 1e-1]
        } else {
            vec![3.0 * 10f64.powi(-decade)]
        };
        for tolerance in looser {
            match found.seconds().map(|_| attempt(tolerance)).transpose()? {
                Some(search @ Search::Found { .. }) => found = search,
                _ => break,
            }
        }
        Ok(found)
    }

    /// Times at least three runs after a warm-up, and as many more as fit into a moment.
    fn measure(
        &mut self,
        task: &Task,
        solver: &'static str,
        tolerance: f64,
        expected: Option<&[f64]>,
    ) -> Result<(Timing, Vec<f64>)> {
        // The threads of the last contender spin for a moment before they sleep.
        thread::sleep(Duration::from_millis(150));
        let trial = self.trial(task, solver, tolerance, (4, 0.7), LONGEST)?;
        let Trial { answer, mut seconds } =
            trial.with_context(|| format!("{solver} took too long"))?;
        let seconds = &mut seconds[1..];
        seconds.sort_by(f64::total_cmp);
        let quartile = |k: usize| {
            let place = k * (seconds.len() - 1);
            let (below, above) = (seconds[place / 4], seconds[place.div_ceil(4)]);
            below + (above - below) * (place % 4) as f64 / 4.0
        };
        let steps = if let Job::Steps { steps, .. } = task.job { steps as f64 } else { 1.0 };
        let (median, spread) = (quartile(2) / steps, (quartile(3) - quartile(1)) / quartile(2));
        let error = expected.map(|expected| distance(&answer, expected));
        Ok((Timing { solver, median, spread, error }, answer))
    }

    /// Runs a solver. For a model the answer becomes its objective, and for a picture its size.
    fn trial(
        &mut self,
        task: &Task,
        solver: &str,
        tolerance: f64,
        (runs, seconds): (usize, f64),
        limit: f64,
    ) -> Result<Option<Trial>> {
        let Task { job, data, .. } = *task;
        let picture =
            job.picture().map(|format| format!("{}-{}.{format}", task.name, peer(solver)));
        let path = picture.clone().or(data.map(store::folder)).unwrap_or_default();
        let request = Request { job, data, path, solver: solver.into(), tolerance, runs, seconds };
        let Some(reply) = self.workers.ask(&request, limit)? else { return Ok(None) };
        let answer = match (job.penalties().zip(data), picture) {
            (Some(((l1, l2), recipe)), _) if solver != PLAIN_READ => {
                let (problem, weights) =
                    (self.loaded.get(recipe)?.problem(recipe.3), &reply.answer);
                ensure!(
                    weights.len() == problem.zeros().len(),
                    "{solver} gave a model of another shape"
                );
                let coefficients = weights.chunks(1 + recipe.1).flat_map(|output| &output[1..]);
                let penalty: f64 = coefficients.map(|w| l1 * w.abs() + l2 / 2.0 * w * w).sum();
                vec![problem.loss(weights) + penalty]
            }
            (_, Some(picture)) => {
                let size = imagesize::size(picture)?;
                vec![size.width as f64, size.height as f64]
            }
            _ => reply.answer,
        };
        Ok(Some(Trial { answer, seconds: reply.seconds }))
    }
}

impl Findings {
    fn of(task: &Task) -> Self {
        let pins = include_str!("../Cargo.toml").lines().chain(crate::python::PINS.lines());
        let pins = Vec::from_iter(pins.filter(|line| line.contains("==") || line.contains("\"=")));
        let conditions = format!("{:?} on {:?} with {}", task.job, task.data, pins.join(", "));
        let saved =
            fs::read(Self::file(task)).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let saved = saved.filter(|saved: &Self| saved.conditions == conditions);
        saved.unwrap_or(Self { conditions, ..Self::default() })
    }

    fn save(&self, task: &Task) -> Result<()> {
        fs::create_dir_all("searches")?;
        Ok(fs::write(Self::file(task), serde_json::to_string_pretty(self)?)?)
    }

    fn file(task: &Task) -> String {
        format!("searches/{}.json", task.name)
    }
}

/// The length of the difference, relative to that of `expected`.
fn distance(answer: &[f64], expected: &[f64]) -> f64 {
    if answer.len() != expected.len() {
        return f64::INFINITY;
    }
    let difference: f64 = answer.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    (difference / expected.iter().map(|b| b * b).sum::<f64>()).sqrt()
}

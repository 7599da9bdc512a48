//! One task: times the contenders at each level and compares their answers.

use crate::search::{Findings, Search};
use crate::tasks::Task;
use crate::workers::{LONGEST, OURS, PLAIN_READ, Workers};
use crate::{files, level::Level, ours};
use anyhow::{Context, Result, ensure};
use compare::exchange::{Reply, Request};
use compare::job::Job;
use compare::store::{self, Loaded};
use gd_core::Objective;
use std::{collections::BTreeMap, thread, time::Duration};

/// The runs and seconds that make a timing. The first run is a warm-up.
const ENOUGH: [(usize, f64); 2] = [(4, 0.3), (2, 1.5)];
/// The timings of gd, the read and the fastest peer, whose median counts.
const TURNS: usize = 3;
/// The relative difference at which standard errors agree, near an optimum.
const ERRORS_AGREE: f64 = 1e-2;

pub struct Timing {
    pub solver: &'static str,
    tolerance: f64,
    pub median: f64,
    /// The distance between the quartiles, over the median.
    pub spread: f64,
    /// The relative distance of the answer from the optimum, or else from ours.
    pub error: Option<f64>,
}

pub struct Heat {
    pub level: Level,
    pub ours: Timing,
    pub read: Option<Timing>,
    /// Fastest first.
    pub peers: Vec<Timing>,
}

pub struct Results {
    pub heats: Vec<Heat>,
    pub searches: BTreeMap<String, Search>,
}

#[derive(Default)]
pub struct Referee {
    workers: Workers,
    loaded: Loaded,
    /// The first that were found for the task, which all others must agree with.
    standard_errors: Option<Vec<f64>>,
}

impl Referee {
    /// A peer that fails is noted in the searches, and the others go on.
    pub fn run(&mut self, task: &Task, levels: &[Level], with_peers: bool) -> Result<Results> {
        let solvers = if with_peers { task.solvers } else { &[] };
        self.workers.keep(solvers);
        self.standard_errors = None;
        let request = self.request(task)?;
        let mut findings = Findings::of(task, &request);
        if with_peers && task.job.is_fit() {
            findings.complete(self, task, &request)?;
        }
        let optimum = findings.optimum.map(|optimum| vec![optimum]);
        let has_read =
            matches!(task.job, Job::Fit { .. } | Job::Gradient { .. } | Job::SgdEpoch { .. });
        let mut heats = vec![];
        for &level in levels {
            let mut measure = |solver, tolerance, expected: Option<&Vec<f64>>| {
                self.measure(level, solver, Request { tolerance, ..request.clone() }, expected)
            };
            let (mut ours, our_answer) = measure(OURS, 0.0, optimum.as_ref())?;
            let read = has_read.then(|| measure(PLAIN_READ, 0.0, None)).transpose()?;
            let (mut read, mut peers) = (read.map(|(timing, _)| timing), vec![]);
            let expected = optimum.as_ref().or(Some(&our_answer));
            for &solver in solvers {
                let Some(tolerance) = findings.tolerance(solver) else { continue };
                let mut timed = measure(solver, tolerance, expected);
                // At the tolerance that the search found, a solver can stop just short in another run.
                let is_short = |timing: &Timing| timing.error > Some(request.job.agreement());
                if tolerance > 0.0 && timed.as_ref().is_ok_and(|(timing, _)| is_short(timing)) {
                    timed = measure(solver, tolerance / 3.0, expected);
                }
                match timed {
                    Ok((timing, _)) => peers.push(timing),
                    Err(error) => {
                        eprintln!("  {error:#}");
                        findings.solvers.insert(solver.into(), Search::Failed);
                    }
                }
            }
            peers.sort_by(|a, b| a.median.total_cmp(&b.median));
            // The machine's speed drifts, so those whose times make the ratios take turns.
            let turns = if peers.is_empty() { 1 } else { TURNS };
            let mut finalists = Vec::from_iter(
                [&mut ours]
                    .into_iter()
                    .chain(&mut read)
                    .chain(peers.first_mut())
                    .map(|it| (vec![it.median], it)),
            );
            for _ in 1..turns {
                for (medians, timing) in &mut finalists {
                    medians.push(measure(timing.solver, timing.tolerance, None)?.0.median);
                }
            }
            for (mut medians, timing) in finalists {
                medians.sort_by(f64::total_cmp);
                timing.median = medians[medians.len() / 2];
            }
            peers.sort_by(|a, b| a.median.total_cmp(&b.median));
            heats.push(Heat { level, ours, read, peers });
        }
        Ok(Results { heats, searches: findings.solvers })
    }

    /// What all contenders are asked, once the files are written.
    fn request(&mut self, task: &Task) -> Result<Request> {
        let (mut job, mut strengths) = (task.job, vec![]);
        let data = task.data.map(|recipe| self.loaded.get(recipe)).transpose()?;
        files::provide(job, task.data.zip(data))?;
        if let (Job::CrossValidate { folds, .. }, Some((recipe, data))) = (job, task.data.zip(data))
        {
            let model = ours::model(job, recipe, data.matrix(), &data.y);
            strengths.extend(model.trials.iter().map(|trial| trial.l1).filter(|&l1| l1 > 0.0));
            job = Job::CrossValidate { folds, chosen: model.l1 };
        }
        let picture = job.picture().map(|format| format!("{}.{format}", task.name));
        Ok(Request {
            job,
            data: task.data,
            factors: task.data.map(|recipe| recipe.factors()).unwrap_or_default(),
            strengths,
            path: picture.or(task.data.map(store::folder)).unwrap_or_default(),
            solver: String::new(),
            tolerance: 0.0,
            enough: ENOUGH.into(),
        })
    }

    fn measure(
        &mut self,
        level: Level,
        solver: &'static str,
        request: Request,
        expected: Option<&Vec<f64>>,
    ) -> Result<(Timing, Vec<f64>)> {
        // The threads of the last contender spin for a moment before they sleep.
        thread::sleep(Duration::from_millis(150));
        let steps = if let Job::Steps { steps, .. } = request.job { steps as f64 } else { 1.0 };
        let tolerance = request.tolerance;
        let reply = self.trial(level, Request { solver: solver.into(), ..request }, LONGEST)?;
        let Reply { answer, mut seconds } =
            reply.with_context(|| format!("{solver} took too long"))?;
        let seconds = &mut seconds[1..];
        seconds.sort_by(f64::total_cmp);
        let quartile = |k: usize| {
            let place = k * (seconds.len() - 1);
            let (below, above) = (seconds[place / 4], seconds[place.div_ceil(4)]);
            below + (above - below) * (place % 4) as f64 / 4.0
        };
        let (median, spread) = (quartile(2) / steps, (quartile(3) - quartile(1)) / quartile(2));
        let error = expected.map(|expected| distance(&answer, expected));
        Ok((Timing { solver, tolerance, median, spread, error }, answer))
    }

    /// Runs a solver. For a model the answer becomes its objective, and for a picture its size.
    pub fn trial(
        &mut self,
        level: Level,
        mut request: Request,
        limit: f64,
    ) -> Result<Option<Reply>> {
        if request.job.picture().is_some() {
            request.path = format!("{}-{}", crate::tasks::peer(&request.solver), request.path);
        }
        let Some(mut reply) = self.workers.ask(level, &request, limit)? else { return Ok(None) };
        if request.job.picture().is_some() {
            let size = imagesize::size(&request.path)?;
            reply.answer = vec![size.width as f64, size.height as f64];
        } else if request.solver != PLAIN_READ {
            reply.answer = self.objective(&request, reply.answer)?;
        }
        Ok(Some(reply))
    }

    fn objective(&mut self, request: &Request, answer: Vec<f64>) -> Result<Vec<f64>> {
        let (Request { job, solver, .. }, Some(recipe)) = (request, request.data) else {
            return Ok(answer);
        };
        let data = self.loaded.get(recipe)?;
        if let (Job::Curve { .. }, &[a, c, tau]) = (job, &answer[..]) {
            let (times, targets) = (data.matrix(), data.y.iter().enumerate());
            let residuals = targets.map(|(row, y)| a * (-times.value(row, 0) / tau).exp() + c - y);
            return Ok(vec![residuals.map(|residual| residual * residual).sum()]);
        }
        let Some((l1, l2)) = job.penalties() else { return Ok(answer) };
        let problem = data.problem(recipe.3);
        let (count, parts) = (problem.zeros().len(), 1 + usize::from(*job == Job::StandardErrors));
        ensure!(answer.len() == parts * count, "{solver} gave a model of another shape");
        let (weights, errors) = answer.split_at(count);
        let is_off =
            distance(errors, self.standard_errors.get_or_insert(errors.into())) > ERRORS_AGREE;
        let coefficients = weights.chunks(1 + recipe.1).flat_map(|output| &output[1..]);
        let penalty: f64 = coefficients.map(|w| l1 * w.abs() + l2 / 2.0 * w * w).sum();
        Ok(vec![if is_off { f64::INFINITY } else { problem.loss(weights) + penalty }])
    }
}

/// The length of the difference, relative to that of `expected`.
pub fn distance(answer: &[f64], expected: &[f64]) -> f64 {
    if answer.len() != expected.len() {
        return f64::INFINITY;
    }
    let difference: f64 = answer.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    (difference / expected.iter().map(|b| b * b).sum::<f64>()).sqrt()
}

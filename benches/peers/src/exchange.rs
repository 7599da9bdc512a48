//! Contenders run in worker processes, so that a slow one can be stopped. A worker answers each line of
//! JSON with an empty line once it has prepared the work, and with a line of JSON once it has timed it.

use crate::{job::Job, store::Loaded};
use anyhow::Result;
use gd_benches::{Data, Recipe};
use serde::{Deserialize, Serialize};
use std::{ops::Range, time::Instant};

#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    pub job: Job,
    pub data: Option<Recipe>,
    /// The indicators of each text column.
    pub factors: Vec<Range<usize>>,
    /// The L1 weights that a cross-validation tries.
    pub strengths: Vec<f64>,
    /// The folder of the data, or the picture to save.
    pub path: String,
    pub solver: String,
    pub tolerance: f64,
    /// The work is repeated until, for one of these, there are so many runs and so many seconds have passed.
    pub enough: Vec<(usize, f64)>,
}

#[derive(Serialize, Deserialize)]
pub struct Reply {
    /// What the first run gave. For a model: each output's intercept and coefficients, and then any
    /// standard errors.
    pub answer: Vec<f64>,
    pub seconds: Vec<f64>,
}

/// Prepared work, which returns its answer.
pub type Work<'a> = Box<dyn FnMut() -> Result<Vec<f64>> + 'a>;

/// Is a worker, until its input ends.
pub fn serve(prepare: for<'a> fn(&'a Request, Option<&'a Data>) -> Result<Work<'a>>) -> Result<()> {
    let mut loaded = Loaded::default();
    for line in std::io::stdin().lines() {
        let request: Request = serde_json::from_str(&line?)?;
        let recipe = request.data.filter(|_| !request.job.reads_a_file());
        let mut work = prepare(&request, recipe.map(|recipe| loaded.get(recipe)).transpose()?)?;
        println!();
        let (mut first, mut seconds, mut total) = (None, vec![], 0.0);
        while !request.enough.iter().any(|&(runs, time)| seconds.len() >= runs && total >= time) {
            let start = Instant::now();
            let answer = std::hint::black_box(work()?);
            seconds.push(start.elapsed().as_secs_f64());
            total += seconds[seconds.len() - 1];
            first.get_or_insert(answer);
        }
        let reply = Reply { answer: first.unwrap_or_default(), seconds };
        println!("{}", serde_json::to_string(&reply)?);
    }
    Ok(())
}

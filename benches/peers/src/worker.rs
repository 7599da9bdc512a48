//! Contenders run in worker processes, so that a slow one can be stopped: this program for those in
//! Rust, and `python/worker.py` for the others. A worker answers each line of JSON with an empty line
//! once it has prepared the work, and with a line of JSON once it has timed it.

use crate::store::Loaded;
use crate::tasks::{Job, peer};
use crate::{ours, python, rust_peers};
use anyhow::{Context, Result, bail};
use gd_benches::Recipe;
use serde::{Deserialize, Serialize};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

pub const OURS: &str = "gd";
pub const PLAIN_READ: &str = "read";

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub job: Job,
    pub data: Option<Recipe>,
    /// The folder of the data, or the picture to save.
    pub path: String,
    pub solver: String,
    pub tolerance: f64,
    /// The work is repeated until there are this many runs and this much time has passed.
    pub runs: usize,
    pub seconds: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Reply {
    /// What the first run gave. For a model: each output's intercept and coefficients.
    pub answer: Vec<f64>,
    pub seconds: Vec<f64>,
}

/// Prepared work, which returns its answer.
pub type Work<'a> = Box<dyn FnMut() -> Result<Vec<f64>> + 'a>;

/// Is the Rust worker, until its input ends.
pub fn serve() -> Result<()> {
    let mut loaded = Loaded::default();
    for line in std::io::stdin().lines() {
        let request: Request = serde_json::from_str(&line?)?;
        let data = request.data.map(|recipe| loaded.get(recipe)).transpose()?;
        let mut work: Work = match (request.solver.as_str(), data) {
            (OURS, _) => ours::prepare(&request, data)?,
            (PLAIN_READ, Some(data)) => Box::new(|| Ok(vec![data.plain_read()])),
            _ => rust_peers::prepare(&request, data)?,
        };
        println!();
        let (began, mut first, mut seconds) = (Instant::now(), None, vec![]);
        while seconds.len() < request.runs || began.elapsed().as_secs_f64() < request.seconds {
            let start = Instant::now();
            let answer = std::hint::black_box(work()?);
            seconds.push(start.elapsed().as_secs_f64());
            first.get_or_insert(answer);
        }
        let reply = Reply { answer: first.unwrap_or_default(), seconds };
        println!("{}", serde_json::to_string(&reply)?);
    }
    Ok(())
}

struct Worker {
    process: Child,
    lines: Receiver<String>,
}

impl Worker {
    fn start(mut command: Command) -> Result<Self> {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(process.stdout.take().context("no pipe from the worker")?);
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Ok(Self { process, lines })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// The workers, each started when it is first needed.
#[derive(Default)]
pub struct Workers {
    rust: Option<Worker>,
    python: Option<Worker>,
    python_fits: Option<Worker>,
}

impl Workers {
    /// The reply, or `None` if the runs took longer than `limit` seconds.
    pub fn ask(&mut self, request: &Request, limit: f64) -> Result<Option<Reply>> {
        let (slot, command) = match peer(&request.solver) {
            OURS | PLAIN_READ | "argmin" | "basin" | "linfa" => {
                let mut command = Command::new(std::env::current_exe()?);
                command.arg("--worker");
                (&mut self.rust, command)
            }
            _ if request.job.is_fit() => (&mut self.python_fits, python::fit_worker()),
            _ => (&mut self.python, python::worker()),
        };
        let mut worker = slot.take().map_or_else(|| Worker::start(command), Ok)?;
        let input = worker.process.stdin.as_mut().context("no pipe to the worker")?;
        writeln!(input, "{}", serde_json::to_string(request)?)?;
        let prepared = worker.lines.recv().map_err(RecvTimeoutError::from);
        match prepared.and_then(|_| worker.lines.recv_timeout(Duration::from_secs_f64(limit))) {
            Ok(line) => {
                *slot = Some(worker);
                Ok(Some(serde_json::from_str(&line)?))
            }
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => bail!("{} failed", request.solver),
        }
    }
}

//! A worker process for each peer and level, so that stopping one costs no other its compiled code.

use crate::{level::Level, programs, python, tasks::peer};
use anyhow::{Context, Result, bail};
use compare::exchange::{Reply, Request};
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

pub const OURS: &str = "gd";
pub const PLAIN_READ: &str = "gd read";
pub const RUST_PEERS: [&str; 3] = ["argmin", "basin", "linfa"];
/// The seconds after which a worker is given up, whatever it is doing.
pub const LONGEST: f64 = 120.0;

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

    fn line(&self, limit: f64) -> Result<String, RecvTimeoutError> {
        self.lines.recv_timeout(Duration::from_secs_f64(limit))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// By level, peer, and whether the job is a fit. Each is started when it is first needed.
#[derive(Default)]
pub struct Workers(BTreeMap<(Level, String, bool), Worker>);

impl Workers {
    /// Frees the memory of the peers that none of `solvers` belongs to.
    pub fn keep(&mut self, solvers: &[&str]) {
        self.0.retain(|(_, name, _), _| solvers.iter().any(|solver| peer(solver) == name));
    }

    /// The reply, or `None` if the runs took longer than `limit` seconds.
    pub fn ask(&mut self, level: Level, request: &Request, limit: f64) -> Result<Option<Reply>> {
        let key = (level, peer(&request.solver).to_owned(), request.job.is_fit());
        let mut worker = match self.0.remove(&key) {
            Some(worker) => worker,
            None => Worker::start(command(level, &key.1, key.2)?)?,
        };
        let input = worker.process.stdin.as_mut().context("no pipe to the worker")?;
        writeln!(input, "{}", serde_json::to_string(request)?)?;
        match worker.line(LONGEST).and_then(|_| worker.line(limit)) {
            Ok(line) => {
                self.0.insert(key, worker);
                Ok(Some(serde_json::from_str(&line)?))
            }
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => bail!("{} failed", request.solver),
        }
    }
}

fn command(level: Level, peer: &str, is_fit: bool) -> Result<Command> {
    let mut command = match peer {
        OURS | "vw" => level.command(std::env::current_exe()?),
        _ if RUST_PEERS.contains(&peer) => level.command(programs::rust_peers(level)),
        "adelie" => python::ADELIE.script("worker.py", level),
        _ => python::MAIN.script("worker.py", level),
    };
    // Fits alternate between OpenBLAS and OpenMP, and take up to twice as long if idle threads keep spinning.
    command.arg("--worker").envs(is_fit.then_some(("OPENBLAS_THREAD_TIMEOUT", "16")));
    Ok(command)
}

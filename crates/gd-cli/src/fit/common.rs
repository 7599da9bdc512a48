//! What `descend fit` and `descend predict` both need.

use anyhow::Context;
use gd_io::{Files, Progress};
use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressFinish};
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Budget {
    /// The memory for the rows, such as 100MB; more go to a temporary file [default: from what is free]
    #[arg(long, value_parser = |text: &str| parse_size::parse_size(text), value_name = "SIZE")]
    memory: Option<u64>,
}

impl Budget {
    /// The files of one table, whose reading shows on `line`.
    pub fn files(&self, paths: &[PathBuf], line: &ProgressBar) -> Files {
        let line = line.clone();
        let show = move |Progress { rows, bytes, total_bytes }| {
            let done = total_bytes.map(|total: u64| bytes as f64 / total as f64);
            line.set_message(format!("Reading: {}", pace(rows as u64, line.elapsed(), done)));
        };
        let budget = self.memory.map(|bytes| bytes.try_into().unwrap_or(usize::MAX));
        budget.into_iter().fold(Files::new(paths).progress(show), Files::memory)
    }
}

/// "3,000,000 rows, 1,500,000 a second, 6 seconds left", if it is known what share is `done`.
pub fn pace(rows: u64, elapsed: Duration, done: Option<f64>) -> String {
    let rate = gd_core::Rounded(rows as f64 / elapsed.as_secs_f64(), 2).value();
    let left =
        done.filter(|&done| done < 1.0).map(|done| elapsed.as_secs_f64() * (1.0 / done - 1.0));
    let left = left.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let left = left.map(|left| format!(", {} left", HumanDuration(left))).unwrap_or_default();
    format!("{} rows, {} a second{left}", HumanCount(rows), HumanCount(rate as u64))
}

/// Starts the threads now, since rayon would panic if it had to start them later and could not.
pub fn start_threads(most: Option<NonZero<usize>>) -> anyhow::Result<()> {
    let cores = std::thread::available_parallelism().ok();
    // With 0, rayon chooses.
    let threads = most.map_or(0, |most| cores.map_or(most, |cores| cores.min(most)).get());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
    pool.build_global()
        .context("there is not enough memory to start threads, or no more are allowed")
}

/// A line of progress on standard error, if that is a terminal. It is cleared when dropped.
pub fn spinner(message: &'static str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner().with_message(message);
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(100));
    }
    spinner.with_finish(ProgressFinish::AndClear)
}

//! What `descend fit` and `descend predict` both need.

use anyhow::Context;
use indicatif::{ProgressBar, ProgressFinish};
use std::num::NonZero;
use std::time::Duration;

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

//! What `descend fit` and `descend predict` both need.

use anyhow::Context;
use gd_fit::Matrix;
use gd_io::{Rows, View};
use indicatif::{ProgressBar, ProgressFinish};
use std::path::Path;
use std::time::Duration;

/// The check of every subcommand, and what long work on data adds to it: standard input may be
/// redirected from a file, and a folder that takes no new file should not show only at the end.
pub fn check_outputs(inputs: &[&Path], outputs: &[(&str, Option<&Path>)]) -> anyhow::Result<()> {
    let stdin = inputs.contains(&Path::new("-")).then_some(Path::new("/dev/stdin"));
    crate::paths::check_outputs(&[inputs, stdin.as_slice()].concat(), outputs)?;
    for &(option, path) in outputs {
        if let Some(path) = path.filter(|path| path.is_file() || !path.exists()) {
            let place = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            tempfile::tempfile_in(place.with_file_name(""))
                .map_err(|error| std::io::Error::from(error.kind()))
                .with_context(|| format!("cannot write {option} `{}`", path.display()))?;
        }
    }
    Ok(())
}

/// What `gd-io` read, as `gd-fit` takes it.
pub fn matrix(rows: &Rows) -> Matrix<'_> {
    match rows.features.view() {
        View::F64(x) => Matrix::F64(x),
        View::F32(x) => Matrix::F32(x),
        View::Sparse(x) => Matrix::Sparse(x),
    }
}

/// A line of progress on standard error, if that is a terminal. It is cleared when dropped.
pub fn spinner(message: &'static str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner().with_message(message);
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(100));
    }
    spinner.with_finish(ProgressFinish::AndClear)
}

//! The virtual environment of the Python peers.

use anyhow::{Context, Result, ensure};
use std::{fs, process::Command};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/python");
const PYTHON: &str = if cfg!(windows) { "venv/Scripts/python" } else { "venv/bin/python" };
pub const PINS: &str = include_str!("../python/requirements.txt");

/// Installs the pinned packages, unless that has been done.
pub fn install() -> Result<()> {
    let record = "venv/requirements.txt";
    if !fs::read_to_string(record).is_ok_and(|installed| installed == PINS) {
        eprintln!("Installing the Python peers, which takes several gigabytes");
        let pins = format!("{SOURCES}/requirements.txt");
        for (program, arguments) in [
            ("python3", &["-m", "venv", "venv"][..]),
            (PYTHON, &["-m", "pip", "install", "--quiet", "--requirement", &pins]),
        ] {
            let status = Command::new(program).args(arguments).status();
            let status = status.with_context(|| format!("cannot run {program}"))?;
            ensure!(status.success(), "`{program} {}` failed", arguments.join(" "));
        }
        fs::write(record, PINS)?;
    }
    Ok(())
}

pub fn worker() -> Command {
    let mut command = Command::new(PYTHON);
    // These would keep OpenBLAS from choosing the kernel that suits the processor.
    command.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE");
    command.env("JAX_ENABLE_X64", "1").env("JAX_PLATFORMS", "cpu");
    command.arg(format!("{SOURCES}/worker.py"));
    command
}

/// The worker for fits, which alternate between OpenBLAS and OpenMP. They take up to twice as long if
/// OpenBLAS's idle threads keep spinning.
pub fn fit_worker() -> Command {
    let mut command = worker();
    command.env("OPENBLAS_THREAD_TIMEOUT", "16");
    command
}

/// The BLAS kernel that NumPy runs on.
pub fn blas() -> Result<String> {
    Ok(String::from_utf8(worker().arg("--blas").output()?.stdout)?.trim().to_owned())
}

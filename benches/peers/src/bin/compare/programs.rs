//! Builds the programs that are timed beside this one. Only the peers get flags for the processor.

use crate::level::Level;
use anyhow::{Context, Result, ensure};
use std::{env::consts::EXE_SUFFIX, fs, process::Command};

const MANIFEST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const BUILT: &str = "build/release";
pub const DESCEND: &str = "descend";

pub fn hiding_library() -> String {
    format!("./{BUILT}/libhide_avx512.so")
}

pub fn rust_peers(level: Level) -> String {
    format!("./rust-peers-{}{EXE_SUFFIX}", level.target_cpu())
}

pub fn build_hiding_library() -> Result<()> {
    run(cargo("build", MANIFEST, "build").args(["--package", "hide-avx512"]))
}

pub fn build_rust_peers(level: Level) -> Result<()> {
    let processor = format!("-Ctarget-cpu={}", level.target_cpu());
    run(cargo("rustc", MANIFEST, "build").args(["--bin", "rust-peers", "--", &processor]))?;
    copy(&format!("{BUILT}/rust-peers{EXE_SUFFIX}"), &rust_peers(level))
}

pub fn build_descend() -> Result<()> {
    let (manifest, target) = (format!("{ROOT}/Cargo.toml"), format!("{ROOT}/target"));
    run(cargo("build", &manifest, &target).args(["--package", "gd-cli"]))?;
    copy(&format!("{target}/release/descend{EXE_SUFFIX}"), DESCEND)
}

fn cargo(task: &str, manifest: &str, target: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args([
        task,
        "--quiet",
        "--release",
        "--manifest-path",
        manifest,
        "--target-dir",
        target,
    ]);
    command
}

fn copy(from: &str, to: &str) -> Result<()> {
    fs::copy(from, to).map(drop).with_context(|| format!("cannot copy {from}"))
}

pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

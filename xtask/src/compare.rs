//! Hands over to the comparison in `benches/peers`, so that no other task has to build a peer.

use std::{path::Path, process::Command};

use anyhow::{Result, ensure};

#[derive(clap::Args)]
pub struct Options {
    /// Passed on as they are; `--help` lists them
    #[arg(allow_hyphen_values = true)]
    arguments: Vec<String>,
}

/// Runs the comparison in the throwaway folder `target/compare`.
pub fn run(options: &Options) -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let folder = root.join("target/compare");
    std::fs::create_dir_all(&folder)?;
    let status = Command::new(env!("CARGO"))
        .args(["run", "--release", "--target-dir", "build", "--manifest-path"])
        .arg(root.join("benches/peers/Cargo.toml"))
        .arg("--")
        .args(&options.arguments)
        .current_dir(folder)
        .status()?;
    ensure!(status.success(), "the comparison failed");
    Ok(())
}

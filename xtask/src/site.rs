//! `cargo xtask site`: the gallery and the playground as static files.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::figures;

const TARGET: &str = "wasm32-unknown-unknown";
/// The playground's folder, within the site's.
pub const PLAYGROUND: &str = "playground";

#[derive(clap::Args)]
pub struct Options {
    /// The folder to write to
    #[arg(long, value_name = "DIR", default_value = "site")]
    out: PathBuf,
}

pub fn run(Options { out }: &Options) -> Result<()> {
    let engine = gd_explore::webassembly_engine(&BASE64_STANDARD.encode(build_module()?));
    let folder = out.join(PLAYGROUND);
    figures::make_folder(&folder)?;
    for (name, text) in gd_explore::PAGE.into_iter().chain([("engine.js", engine.as_str())]) {
        gd_plot::write_whole(folder.join(name), |file| file.write_all(text.as_bytes()))?;
    }
    figures::draw(&[], out)
}

/// Compiles `gd-explore` to WebAssembly, with the compiler that `RUSTC` names if it is set.
fn build_module() -> Result<Vec<u8>> {
    let tool = |variable, name: &str| Command::new(env::var_os(variable).unwrap_or(name.into()));
    let libraries =
        tool("RUSTC", "rustc").args(["--print", "target-libdir", "--target", TARGET]).output();
    let libraries = String::from_utf8(libraries.context("cannot run rustc")?.stdout)?;
    ensure!(
        Path::new(libraries.trim()).is_dir(),
        "the playground needs Rust's WebAssembly target. Add it with:\n  rustup target add {TARGET}"
    );
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    // A folder of its own keeps another compiler from undoing the usual builds.
    let built = root.join("target/site");
    let status = tool("CARGO", "cargo")
        .args(["rustc", "--package", "gd-explore", "--crate-type", "cdylib", "--profile", "web"])
        .args(["--target", TARGET, "--target-dir"])
        .arg(&built)
        // These would replace the flags that `.cargo/config.toml` gives this target.
        .env_remove("RUSTFLAGS")
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .current_dir(root)
        .status();
    ensure!(status.context("cannot run cargo")?.success(), "the WebAssembly build failed");
    Ok(fs::read(built.join(TARGET).join("web/gd_explore.wasm"))?)
}

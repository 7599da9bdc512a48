//! The check on output paths that every subcommand makes before it starts work.

use anyhow::{Context, ensure};
use std::path::{Path, PathBuf};

/// Checks that each output is in a folder that exists, and is no input and no other output under
/// any name. Each output comes with the option that gave it.
pub fn check_outputs(inputs: &[&Path], outputs: &[(&str, Option<&Path>)]) -> anyhow::Result<()> {
    let mut earlier: Vec<(&str, PathBuf)> = Vec::new();
    for &(option, path) in outputs {
        let Some(path) = path else { continue };
        let given = format!("{option} `{}`", path.display());
        let place = resolve(path).with_context(|| format!("cannot write {given}"))?;
        let overwrites = inputs.iter().any(|input| is_same(input, &place));
        ensure!(!overwrites, "{given} is also an input, which would be lost");
        for (other, path) in &earlier {
            ensure!(!is_same(path, &place), "{given} is the same file as {other}");
        }
        earlier.push((option, place));
    }
    Ok(())
}

/// The one name of a file that may not exist yet.
fn resolve(path: &Path) -> anyhow::Result<PathBuf> {
    ensure!(!path.is_dir(), "it is a folder");
    let whole = std::path::absolute(path)?;
    let (folder, name) = whole.parent().zip(whole.file_name()).context("it names no file")?;
    ensure!(folder.is_dir(), "there is no folder `{}`", folder.display());
    Ok(folder.canonicalize()?.join(name))
}

fn is_same(a: &Path, b: &Path) -> bool {
    // Only regular files are opened to compare them, because opening a pipe can block.
    a == b || (a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false))
}

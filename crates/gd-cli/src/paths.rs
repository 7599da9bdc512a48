//! The check on output paths that every subcommand makes before it starts work.

use anyhow::{Context, ensure};
use gd_file::Destination;
use std::path::Path;

/// Checks that each output can be written, and is no input and no other output under any name.
/// Each output comes with the option that gave it.
pub fn check_outputs(inputs: &[&Path], outputs: &[(&str, Option<&Path>)]) -> anyhow::Result<()> {
    let mut earlier: Vec<(&str, Destination)> = Vec::new();
    for &(option, path) in outputs {
        let Some(path) = path else { continue };
        let given = format!("{option} `{}`", path.display());
        let place = Destination::of(path).and_then(|place| place.check().map(|()| place));
        let place = place.with_context(|| format!("cannot write {given}"))?;
        if let Destination::File(file) = &place {
            // Standard input may be redirected from a file.
            let mut inputs =
                inputs.iter().map(|&i| if i == "-" { Path::new("/dev/stdin") } else { i });
            ensure!(
                !inputs.any(|input| is_same(input, file)),
                "{given} is also an input, which would be lost"
            );
        }
        let clashes = |other: &Destination| match (other, &place) {
            (Destination::File(a), Destination::File(b)) => a == b || is_same(a, b),
            _ => *other == place,
        };
        if let Some((other, _)) = earlier.iter().find(|(_, other)| clashes(other)) {
            anyhow::bail!("{given} is the same file as {other}");
        }
        earlier.push((option, place));
    }
    Ok(())
}

pub fn is_standard_output(path: &Path) -> bool {
    Destination::of(path).is_ok_and(|place| place == Destination::StandardOutput)
}

fn is_same(a: &Path, b: &Path) -> bool {
    // Only regular files are opened to compare them, because opening a pipe can block.
    a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false)
}

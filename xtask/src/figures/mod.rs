//! `cargo xtask figures`: which figures to draw, and where they go.

mod catalog;
mod conditioning;
mod data;
mod fog;
mod gallery;
mod local_minima;
mod one_variable;
mod runs;
#[cfg(test)]
mod tests;
mod variations;

use std::{
    borrow::Borrow,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
};

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use gd_core::Trace;
use gd_plot::Figure;
use rayon::prelude::*;

use self::catalog::Entry;

#[derive(clap::Args)]
pub struct Options {
    /// The figures to draw [default: all]
    #[arg(value_name = "NAME", value_parser = PossibleValuesParser::new(catalog::entries().map(|entry| entry.name)))]
    names: Vec<String>,
    /// The folder to write to
    #[arg(long, value_name = "DIR", default_value = "figures")]
    out: PathBuf,
    /// Print the figures' names and draw nothing
    #[arg(long)]
    list: bool,
}

pub fn run(Options { names, out, list }: &Options) -> Result<()> {
    if *list {
        let names: String = chosen(names).flat_map(|entry| [entry.name, "\n"]).collect();
        return Ok(io::stdout().write_all(names.as_bytes())?);
    }
    draw(names, out)
}

fn chosen(names: &[String]) -> impl Iterator<Item = &'static Entry> {
    catalog::entries()
        .filter(|entry| names.is_empty() || names.iter().any(|name| name == entry.name))
}

pub fn make_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot make the folder `{}`", path.display()))
}

/// Draws the named figures, or all if none is named, and the gallery.
pub fn draw(names: &[String], out: &Path) -> Result<()> {
    make_folder(out)?;
    let entries: Vec<_> = chosen(names).collect();
    let done = AtomicUsize::new(0);
    entries.par_iter().try_for_each(|entry| {
        (entry.draw)(&Files { folder: out, entry }).context(entry.name)?;
        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
        eprintln!("[{done:2}/{}] {}", entries.len(), entry.name);
        anyhow::Ok(())
    })?;
    eprintln!("Open {}", gallery::write(out)?.display());
    Ok(())
}

/// The files of one figure.
struct Files<'a> {
    folder: &'a Path,
    entry: &'a Entry,
}

impl Files<'_> {
    fn path(&self, extension: &str) -> PathBuf {
        self.folder.join(self.entry.name).with_extension(extension)
    }

    /// Writes a figure and the runs that it shows.
    fn save(&self, figure: Figure, runs: &[(&str, &Trace)]) -> Result<()> {
        let figure = figure.title(self.entry.title).size(1920, 1080);
        figure.save(self.path("png"))?;
        figure.save(self.path("svg"))?;
        if self.entry.animated {
            figure.size(1600, 900).save(self.path("gif"))?;
        }
        if let Some((_, trace)) = runs.first() {
            let names: Vec<_> = (0..trace.weights().ncols()).map(|i| format!("w{i}")).collect();
            gd_plot::write_traces(self.path("csv"), &names, runs)?;
        }
        Ok(())
    }
}

/// Runs with owned names, as `gd-plot` takes them.
fn named(runs: &[(String, impl Borrow<Trace>)]) -> Vec<(&str, &Trace)> {
    runs.iter().map(|(name, trace)| (name.as_str(), trace.borrow())).collect()
}

//! The results as text, as Markdown and as a figure.

use crate::contest::{Results, Search, Timing};
use crate::tasks::{MEAN_TARGET, READ_TARGET, Task};
use anyhow::Result;
use gd_benches::Recipe;
use gd_plot::{Figure, Mark, Plot};
use std::fmt::{self, Write};

pub struct Row<'a> {
    pub task: &'a Task,
    pub results: Results,
}

impl Row<'_> {
    /// Whether every answer that was checked is right.
    pub fn agrees(&self) -> bool {
        let timings = self.results.peers.iter().chain([&self.results.ours]);
        timings.filter_map(|timing| timing.error).all(|error| error <= self.task.job.agreement())
    }

    fn ratio(&self) -> Option<f64> {
        Some(self.results.peers.first()?.median / self.results.ours.median)
    }

    /// Our time, in plain reads of the matrix.
    fn reads(&self) -> Option<f64> {
        Some(self.results.ours.median / self.results.read.as_ref()?.median)
    }

    fn target(&self) -> String {
        let read =
            if self.task.at_read_speed { format!(", {READ_TARGET} reads") } else { String::new() };
        format!("{}×{read}", self.task.target)
    }

    fn verdict(&self) -> &'static str {
        let (ratio, reads) = (self.ratio().unwrap_or(0.0), self.reads().unwrap_or(f64::INFINITY));
        let (fast, at_read) = (ratio >= self.task.target, reads <= READ_TARGET);
        if !self.agrees() {
            "ANSWERS DIFFER"
        } else if fast && (at_read || !self.task.at_read_speed) {
            "hit"
        } else if at_read && ratio * reads < self.task.target {
            "at the read, which the target lies beyond"
        } else {
            "miss"
        }
    }
}

impl fmt::Display for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Results { ours, read, peers, searches } = &self.results;
        for timing in [ours].into_iter().chain(read).chain(peers) {
            write!(f, "  {:36}{:16}", timing.solver, time(timing))?;
            timing.error.iter().try_for_each(|error| write!(f, "  off by {error:.0e}"))?;
            if let Some(Search::Found { tolerance, .. }) = searches.get(timing.solver) {
                write!(f, " at tolerance {tolerance:.0e}")?;
            }
            writeln!(f)?;
        }
        let Some(ratio) = self.ratio() else { return Ok(()) };
        for (solver, search) in searches {
            match search {
                Search::Found { .. } => Ok(()),
                Search::TooSlow { limit } => {
                    writeln!(f, "  {solver:36}given up after {}", duration(*limit))
                }
                Search::NeverArrived => writeln!(f, "  {solver:36}never came near the optimum"),
            }?;
        }
        writeln!(f, "  {ratio:.2}× the fastest peer; target {}: {}", self.target(), self.verdict())
    }
}

fn time(timing: &Timing) -> String {
    format!("{} ± {:.0}%", duration(timing.median), 50.0 * timing.spread)
}

/// To three digits.
fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (size, unit) = units.into_iter().find(|&(size, _)| seconds >= size).unwrap_or((1e-9, "ns"));
    let value = seconds / size;
    format!("{value:.0$} {unit}", usize::from(value < 100.0) + usize::from(value < 10.0))
}

pub fn markdown(rows: &[Row], blas: &str) -> Result<String> {
    let mut text = String::from(
        "| Task | Data | gd | Fastest peer | Its time | Ratio | Plain reads | Target | |\n",
    );
    text += "|---|---|--:|---|--:|--:|--:|---|---|\n";
    for row in rows {
        let (Some(peer), Some(ratio)) = (row.results.peers.first(), row.ratio()) else { continue };
        let cells = [
            format!("`{}`", row.task.name),
            row.task
                .data
                .map_or(String::new(), |Recipe(rows, columns, ..)| format!("{rows} × {columns}")),
            time(&row.results.ours),
            peer.solver.into(),
            time(peer),
            format!("{ratio:.2}×"),
            row.reads().map_or(String::new(), |reads| format!("{reads:.2}")),
            row.target(),
            row.verdict().into(),
        ];
        writeln!(text, "| {} |", cells.join(" | "))?;
    }
    let (prefix, target) = MEAN_TARGET;
    let group = rows.iter().filter(|row| row.task.name.starts_with(prefix));
    let logs = Vec::from_iter(group.filter_map(Row::ratio).map(f64::ln));
    if logs.len() > 1 {
        let (count, mean) = (logs.len(), (logs.iter().sum::<f64>() / logs.len() as f64).exp());
        let verdict = if mean >= target { "hit" } else { "miss" };
        writeln!(
            text,
            "\nGeometric mean of {count} `{prefix}` fits: {mean:.2}×; target {target}×: {verdict}."
        )?;
    }
    let threads = std::thread::available_parallelism()?;
    writeln!(
        text,
        "\nTimes are medians ± half the distance between the quartiles, on {threads} threads."
    )?;
    writeln!(
        text,
        "\"Plain reads\" is our time over that of summing the matrix's values. NumPy ran on {blas}."
    )?;
    Ok(text)
}

pub fn figure(rows: &[Row]) -> Figure<'static> {
    let label = |row: &Row| format!("{} ({}×)", row.task.name, row.task.target);
    let ratios =
        Vec::from_iter(rows.iter().map(|row| (label(row), row.ratio().unwrap_or(f64::NAN))));
    let from_below = rows.iter().zip(&ratios).rev().enumerate();
    let short = from_below.filter(|(_, (row, _))| row.verdict() != "hit");
    let short = Vec::from_iter(short.map(|(i, (_, &(_, ratio)))| [ratio, i as f64]));
    let plot = Plot::dot_chart("the fastest peer's time over ours", &ratios)
        .title("Each task, with its target")
        .with_all((!short.is_empty()).then(|| Mark::dots(short).name("short of the target")));
    Figure::new([plot]).size(1280, (200 + 40 * rows.len() as u32).max(720))
}

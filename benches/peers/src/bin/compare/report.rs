//! The results as text, as Markdown and as a figure.

use crate::contest::{Heat, Results, Timing};
use crate::tasks::{AT_THE_READ, MEAN_TARGET, Target, Task};
use crate::{level::Level, search::Search};
use anyhow::Result;
use gd_benches::Recipe;
use gd_plot::{Figure, Mark, Plot};
use std::fmt::{self, Write};

pub struct Row<'a> {
    pub task: &'a Task,
    pub results: Results,
}

impl Heat {
    fn ratio(&self) -> Option<f64> {
        Some(self.peers.first()?.median / self.ours.median)
    }

    /// Our time, in plain reads of the matrix.
    fn reads(&self) -> Option<f64> {
        Some(self.ours.median / self.read.as_ref()?.median)
    }

    /// Whether every answer that was checked is right.
    fn agrees(&self, task: &Task) -> bool {
        let timings = self.peers.iter().chain([&self.ours]);
        timings.filter_map(|timing| timing.error).all(|error| error <= task.job.agreement())
    }

    fn target(&self, task: &Task) -> Target {
        match (task.target, self.ratio().zip(self.reads())) {
            (Target::Times(times), Some((ratio, reads))) if ratio * reads < times => AT_THE_READ,
            (target, _) => target,
        }
    }

    fn hits(&self, task: &Task) -> bool {
        match self.target(task) {
            Target::Times(least) => self.ratio().is_some_and(|ratio| ratio >= least),
            Target::Reads(most) => self.reads().is_some_and(|reads| reads <= most),
        }
    }

    /// The ratio, the reads where they count, and a cross for a miss.
    fn outcome(&self, task: &Task) -> String {
        let Some(ratio) = self.ratio() else { return "no peer".into() };
        let reads = self.reads().filter(|_| matches!(self.target(task), Target::Reads(_)));
        let reads = reads.map_or(String::new(), |reads| format!(", {reads:.2} reads"));
        let mark = if self.hits(task) { "" } else { " ✗" };
        format!("{ratio:.2}×{reads}{}", if self.agrees(task) { mark } else { " ANSWERS DIFFER" })
    }
}

impl Row<'_> {
    /// Whether no peer failed and all answers agree.
    pub fn is_sound(&self) -> bool {
        self.results.heats.iter().all(|heat| heat.agrees(self.task))
            && !self.results.searches.values().any(|search| matches!(search, Search::Failed))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Times(times) => write!(f, "{times}×"),
            Self::Reads(reads) => write!(f, "{reads} reads"),
        }
    }
}

impl fmt::Display for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Results { heats, searches } = &self.results;
        for (solver, search) in searches {
            let finding = match *search {
                Search::Found { tolerance, seconds } => {
                    format!("{} at tolerance {tolerance:.0e}", duration(seconds))
                }
                Search::TooSlow { limit } => format!("given up after {}", duration(limit)),
                Search::NeverArrived => "never came near the optimum".into(),
                Search::Failed => "FAILED".into(),
            };
            writeln!(f, "  {:9}{solver:36}{finding}", "search")?;
        }
        for heat in heats {
            let level = heat.level.to_string();
            for timing in [&heat.ours].into_iter().chain(&heat.read).chain(&heat.peers) {
                let Timing { solver, median, spread, error, .. } = timing;
                let error = error.map_or(String::new(), |error| format!(", off by {error:.0e}"));
                let (time, spread) = (duration(*median), 50.0 * spread);
                writeln!(f, "  {level:9}{solver:36}{time} ± {spread:.0}%{error}")?;
            }
            if heat.ratio().is_some() {
                let (target, outcome) = (heat.target(self.task), heat.outcome(self.task));
                writeln!(f, "  {level:9}{:36}{outcome}", format!("target {target}"))?;
            }
        }
        Ok(())
    }
}

/// To three digits.
fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (size, unit) = units.into_iter().find(|&(size, _)| seconds >= size).unwrap_or((1e-9, "ns"));
    let value = seconds / size;
    format!("{value:.0$} {unit}", usize::from(value < 100.0) + usize::from(value < 10.0))
}

/// Every row has a heat for each of the `levels`.
pub fn markdown(rows: &[Row], levels: &[Level]) -> Result<String> {
    let headings = levels.iter().map(|level| format!(" {level}: gd | Fastest peer | Ratio |"));
    let mut text = format!("| Task | Data | Target |{}\n", String::from_iter(headings));
    writeln!(text, "|---|---|---|{}", "--:|---|--:|".repeat(levels.len()))?;
    for Row { task, results } in rows {
        let shape = task.data.map(|Recipe(rows, columns, ..)| format!("{rows} × {columns}"));
        write!(text, "| `{}` | {} | {} |", task.name, shape.unwrap_or_default(), task.target)?;
        for heat in &results.heats {
            let (time, peer) =
                (heat.ours.median, heat.peers.first().map_or("", |peer| peer.solver));
            write!(text, " {} | {peer} | {} |", duration(time), heat.outcome(task))?;
        }
        text += "\n";
    }
    let (prefix, target) = MEAN_TARGET;
    for (i, level) in levels.iter().enumerate() {
        let heats = rows.iter().map(|row| (row.task, &row.results.heats[i]));
        let hits = heats.clone().filter(|(task, heat)| heat.hits(task)).count();
        write!(text, "\nAt {level}, {hits} of {} tasks hit their targets.", rows.len())?;
        let group = heats.filter(|(task, _)| task.name.starts_with(prefix));
        let logs = Vec::from_iter(group.filter_map(|(_, heat)| heat.ratio()).map(f64::ln));
        if logs.len() > 1 {
            let (count, mean) = (logs.len(), (logs.iter().sum::<f64>() / logs.len() as f64).exp());
            write!(
                text,
                " The geometric mean of the {count} `{prefix}` fits is {mean:.2}×, for a target of {target}×."
            )?;
        }
    }
    Ok(text + "\n")
}

pub fn figure(rows: &[Row], levels: &[Level]) -> Figure<'static> {
    let ratio = |heat: &Heat| heat.ratio().unwrap_or(f64::NAN);
    let all = rows.iter().flat_map(|row| &row.results.heats).map(ratio);
    let (low, high) = all.fold((1f64, 1f64), |(low, high), it| (low.min(it), high.max(it)));
    let plots = levels.iter().enumerate().map(|(i, level)| {
        let heats = rows.iter().map(|row| (row.task, &row.results.heats[i]));
        let ratios = Vec::from_iter(heats.clone().map(|(task, heat)| (&task.name, ratio(heat))));
        let short = heats.rev().zip(0..).filter(|((task, heat), _)| !heat.hits(task));
        let short = Vec::from_iter(short.map(|((_, heat), place)| [ratio(heat), f64::from(place)]));
        Plot::dot_chart("the fastest peer's time over gd's", &ratios)
            .title(level.to_string())
            // The right margin holds the largest ratio's label.
            .x_range(low / 1.3..high * 2.5)
            .with_all((!short.is_empty()).then(|| Mark::dots(short).name("short of its target")))
    });
    let height = (200 + 30 * rows.len() as u32).max(720);
    Figure::new(plots).size(900 * levels.len() as u32, height).lettering(18)
}

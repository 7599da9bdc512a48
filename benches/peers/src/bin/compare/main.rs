//! Times gd and its peers side by side. Everything that it writes goes to the current folder.

mod capped;
mod contest;
mod files;
mod level;
mod ours;
mod programs;
mod python;
mod report;
mod search;
mod tasks;
mod workers;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use compare::job::Job;
use level::Level;
use report::Row;
use tasks::Task;

/// Times gd and its peers side by side
#[derive(Parser)]
#[command(bin_name = "cargo xtask compare")]
struct Arguments {
    /// The tasks to run, or how their names begin; all by default
    tasks: Vec<String>,
    /// Time only gd, with no peers and no Python
    #[arg(long)]
    ours: bool,
    /// Run at this level only
    #[arg(long)]
    level: Option<Level>,
    /// List the tasks
    #[arg(long)]
    list: bool,
    #[arg(long, hide = true)]
    worker: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if arguments.worker {
        return compare::exchange::serve(ours::prepare);
    }
    let mut tasks = tasks::all();
    let names = Vec::from_iter(tasks.iter().map(|task| task.name.as_str())).join("\n");
    if arguments.list {
        println!("{names}");
        return Ok(());
    }
    for wanted in &arguments.tasks {
        let known = tasks.iter().any(|task| task.name.starts_with(wanted));
        ensure!(known, "there is no task `{wanted}`; the tasks are:\n{names}");
    }
    if !arguments.tasks.is_empty() {
        tasks.retain(|task| arguments.tasks.iter().any(|wanted| task.name.starts_with(wanted)));
    }
    let (levels, mut notes) = prepare(&arguments, &tasks)?;

    let (mut referee, mut rows, mut failed) = (contest::Referee::default(), vec![], vec![]);
    for task in &tasks {
        println!("{}", task.name);
        match referee.run(task, &levels, !arguments.ours).map(|results| Row { task, results }) {
            Ok(row) => {
                print!("{row}");
                failed.extend((!row.is_sound()).then_some(task.name.as_str()));
                rows.push(row);
            }
            Err(error) => {
                eprintln!("  {error:#}");
                failed.push(&task.name);
            }
        }
    }
    if !arguments.ours && !rows.is_empty() {
        let table = report::markdown(&rows, &levels)?;
        std::fs::write("performance.md", &table).context("cannot write performance.md")?;
        report::figure(&rows, &levels).save("performance.png")?;
        let folder = std::env::current_dir()?;
        println!("\n{table}\nperformance.md and performance.png are in {}", folder.display());
        for &level in levels.iter().filter(|_| arguments.tasks.is_empty()) {
            notes.push(format!("At {level}, the peers report: {}.", python::instructions(level)?));
        }
    }
    notes.iter().for_each(|note| println!("{note}"));
    let failed = failed.join(", ");
    ensure!(failed.is_empty(), "a contender failed, or the answers differ, in: {failed}");
    Ok(())
}

/// Installs and builds what the `tasks` need. Returns the levels to run at, and why any is missing.
fn prepare(arguments: &Arguments, tasks: &[Task]) -> Result<(Vec<Level>, Vec<String>)> {
    programs::build_hiding_library()?;
    let (mut levels, notes) = match Level::all() {
        Ok(levels) => (levels.to_vec(), vec![]),
        Err(reason) => (vec![Level::Native], vec![reason.to_owned()]),
    };
    if let Some(level) = arguments.level.filter(|level| levels.contains(level)) {
        levels = vec![level];
    }
    if tasks.iter().any(|task| matches!(task.job, Job::FitCapped { .. })) {
        programs::build_descend()?;
    }
    if !arguments.ours {
        python::MAIN.install()?;
        python::ADELIE.install()?;
        let mut solvers = tasks.iter().flat_map(|task| task.solvers);
        if solvers.any(|solver| workers::RUST_PEERS.contains(&tasks::peer(solver))) {
            // Tolerances are searched for at the native level.
            programs::build_rust_peers(Level::Native)?;
            levels.iter().try_for_each(|&level| programs::build_rust_peers(level))?;
        }
    }
    Ok((levels, notes))
}

//! Times gd and its peers side by side. Everything that it writes goes to the current folder.

mod contest;
mod ours;
mod python;
mod report;
mod rust_peers;
mod store;
mod tasks;
mod worker;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use report::Row;

/// Times gd and its peers side by side
#[derive(Parser)]
#[command(bin_name = "cargo xtask compare")]
struct Arguments {
    /// The tasks to run, or how their names begin; all by default
    tasks: Vec<String>,
    /// Time only gd, with no peers and no Python
    #[arg(long)]
    ours: bool,
    /// List the tasks
    #[arg(long)]
    list: bool,
    #[arg(long, hide = true)]
    worker: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if arguments.worker {
        return worker::serve();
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
    if !arguments.ours {
        python::install()?;
    }

    let (mut referee, mut rows) = (contest::Referee::default(), vec![]);
    let mut failed = vec![];
    for task in &tasks {
        println!("{}", task.name);
        match referee.run(task, !arguments.ours).map(|results| Row { task, results }) {
            Ok(row) => {
                print!("{row}");
                failed.extend((!row.agrees()).then_some(task.name.as_str()));
                rows.push(row);
            }
            Err(error) => {
                eprintln!("  {error:#}");
                failed.push(&task.name);
            }
        }
    }
    if !arguments.ours && !rows.is_empty() {
        let table = report::markdown(&rows, &python::blas()?)?;
        std::fs::write("performance.md", &table).context("cannot write performance.md")?;
        report::figure(&rows).save("performance.png")?;
        let folder = std::env::current_dir()?;
        println!("\n{table}\nperformance.md and performance.png are in {}", folder.display());
    }
    ensure!(
        failed.is_empty(),
        "these tasks failed, or their answers differ: {}",
        failed.join(", ")
    );
    Ok(())
}

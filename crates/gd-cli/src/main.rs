//! The `descend` command. Each subcommand turns its arguments into a [`Report`], or into an error.

mod explore;
mod fit;
mod job;
mod memory;
mod minimize;
mod output;
mod paths;
mod predict;

use clap::{CommandFactory, Parser};
use job::Job;
use output::Report;
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  descend minimize 'x^2 + 5*sin(x)' --start 5 --plot path.gif
  descend explore
  descend fit cars.csv --target mpg --save model.json
  descend predict model.json new.csv --out predictions.csv
  descend minimize --help

Exit status:
  0  converged, or reached a step limit that you gave
  1  any other outcome; the result is still printed
  2  bad input; the message goes to standard error";

/// Gradient descent from the command line
#[derive(Parser)]
#[command(name = "descend", version, after_help = EXAMPLES)]
enum Command {
    Minimize(minimize::Arguments),
    Explore(explore::Arguments),
    Fit(Box<fit::Arguments>),
    Predict(predict::Arguments),
    /// Print a script that completes descend's arguments in your shell
    #[command(after_help = "Example, for ~/.bashrc:\n  source <(descend completions bash)")]
    Completions {
        /// The shell that will read the script
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    memory::spare_addresses();
    let job = match Job::join() {
        Ok(job) => job,
        Err(error) => return output::finish(Err(error)),
    };
    let code = match Command::try_parse() {
        Ok(command) if job.is_first() => output::finish(run(command, &job)),
        Err(message) if job.is_first() => {
            let _ = message.print();
            ExitCode::from(message.exit_code() as u8)
        }
        // The other ranks take part in a fit alone, and the first reports its errors too.
        Ok(Command::Fit(arguments)) => {
            let _ = fit::run(&arguments, &job);
            ExitCode::SUCCESS
        }
        _ => ExitCode::SUCCESS,
    };
    job.leave();
    code
}

fn run(command: Command, job: &Job) -> anyhow::Result<Report> {
    match command {
        Command::Minimize(arguments) => minimize::run(&arguments),
        Command::Explore(arguments) => explore::run(&arguments),
        Command::Fit(arguments) => fit::run(&arguments, job),
        Command::Predict(arguments) => predict::run(&arguments),
        Command::Completions { shell } => completions(shell),
    }
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<Report> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "descend", &mut script);
    Ok(Report { text: String::from_utf8(script)?, succeeded: true })
}

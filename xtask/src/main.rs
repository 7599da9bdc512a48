//! The project's own tasks, run as `cargo xtask TASK`.

mod compare;
mod figures;
mod site;

use std::process::ExitCode;

use clap::Parser;

/// The project's own tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Draw the figures of the lectures, with their data and a gallery
    Figures(figures::Options),
    /// Write the gallery and the playground as static files, for a web page or a folder
    Site(site::Options),
    /// Time gd and its peers side by side
    #[command(disable_help_flag = true)]
    Compare(compare::Options),
}

fn main() -> ExitCode {
    let done = match Task::parse() {
        Task::Figures(options) => figures::run(&options),
        Task::Site(options) => site::run(&options),
        Task::Compare(options) => compare::run(&options),
    };
    if let Err(error) = &done {
        eprintln!("error: {error:#}");
    }
    ExitCode::from(u8::from(done.is_err()))
}

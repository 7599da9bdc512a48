//! What every subcommand prints, and its exit status.

use std::io::{self, Write};
use std::process::ExitCode;

/// A subcommand's result. Nothing is printed before it is whole, so bad input leaves standard output empty.
pub struct Report {
    /// For standard output, with its last line end.
    pub text: String,
    /// Whether the run converged, or reached a step limit that the user gave.
    pub succeeded: bool,
}

/// Prints the result, and returns 0 for success, 1 for any other outcome and 2 for an error.
pub fn finish(result: anyhow::Result<Report>) -> ExitCode {
    let printed = result.and_then(|report| {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(report.text.as_bytes()).and_then(|()| stdout.flush()) {
            // A reader such as `head` closes the pipe when it has seen enough.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                anyhow::bail!("cannot write to standard output: {error}")
            }
            _ => Ok(report.succeeded),
        }
    });
    match printed {
        Ok(succeeded) => ExitCode::from(u8::from(!succeeded)),
        Err(error) => {
            aside(&format!("error: {error:#}\n"));
            ExitCode::from(2)
        }
    }
}

/// Writes to standard error. `eprint!` would panic if that is closed.
pub fn aside(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Indented JSON with a last line end.
pub fn json(value: &impl serde::Serialize) -> anyhow::Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

/// Rows of cells in left-aligned columns.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell: &String| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths);
        let line: String = cells
            .map(|(cell, width)| cell.clone() + &" ".repeat(width + 2 - cell.chars().count()))
            .collect();
        line.trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

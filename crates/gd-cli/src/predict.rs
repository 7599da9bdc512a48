//! `descend predict`: a saved model's predictions as CSV, a row for each row of a file.

use crate::fit::common::{check_outputs, matrix, spinner};
use crate::fit::saved;
use crate::output::Report;
use gd_fit::{Model, Status};
use gd_io::Rows;
use gd_plot::spreadsheet_text;
use std::io::Write;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  Fit a model, and predict other rows with it:
    descend fit cars.csv --target mpg --save model.json
    descend predict model.json new.csv --out predictions.csv
  Look at the first predictions:
    descend predict model.json new.csv | head

Columns are matched by name. A classifier also gives the probability of each class. A row with a
missing cell or an unseen category keeps its place, empty, and the cause goes to standard error.";

/// Predict the rows of a data file with a saved model
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A file from `descend fit --save`
    model: PathBuf,
    /// The rows to predict; - is standard input
    file: PathBuf,
    /// Write the CSV here [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Report> {
    let Arguments { file, out, .. } = arguments;
    let out = out.as_deref().filter(|&out| out != "-");
    check_outputs(&[&arguments.model, file], &[("--out", out)])?;

    let progress = spinner("Predicting");
    let (model, schema) = saved::load(&arguments.model)?;
    let rows = schema.read(file)?;
    let mut table = table(&model, schema.labels().unwrap_or_default(), &rows)?;
    if let Some(path) = out {
        gd_plot::write_whole(path, |file| file.write_all(&std::mem::take(&mut table)))?;
    }
    drop(progress);

    let empty = (!rows.left_out.is_empty()).then_some("The rows left out have empty predictions.");
    let doubt =
        (model.status != Status::Converged).then(|| format!("The fit: {}", model.summary()));
    for note in rows.notes.iter().map(String::as_str).chain(empty).chain(doubt.as_deref()) {
        // The predictions matter more than a closed standard error.
        let _ = writeln!(std::io::stderr(), "Note: {note}");
    }
    Ok(Report { text: String::from_utf8(table)?, succeeded: true })
}

fn table(model: &Model, labels: &[String], rows: &Rows) -> anyhow::Result<Vec<u8>> {
    let predictions = model.predict(matrix(rows))?;
    let chances = (!labels.is_empty()).then(|| model.probabilities(matrix(rows))).transpose()?;
    let cells: Vec<_> = labels.iter().map(|label| spreadsheet_text(label)).collect();

    let mut table = csv::WriterBuilder::new().has_headers(false).from_writer(vec![]);
    let heads = labels.iter().map(|label| format!("probability_{label}"));
    table.write_record(std::iter::once("prediction".to_owned()).chain(heads))?;
    for row in rows.aligned() {
        match (row, &chances) {
            (None, _) => table.write_record(std::iter::repeat_n("", 1 + labels.len())),
            (Some(row), None) => table.serialize(predictions[row]),
            (Some(row), Some(chances)) => {
                table.serialize((&cells[predictions[row] as usize], chances.row(row).to_vec()))
            }
        }?;
    }
    Ok(table.into_inner()?)
}

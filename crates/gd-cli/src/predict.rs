//! `descend predict`: a saved model's predictions as CSV, a row for each row of a file.

use crate::fit::advice::Purpose;
use crate::fit::columns::Written;
use crate::fit::common::{Budget, spinner, start_threads};
use crate::output::{self, Report};
use crate::paths::{check_outputs, is_standard_output};
use gd_file::spreadsheet_text;
use gd_fit::{Model, Prediction, Predictions, Status};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  Fit a model, and predict other rows with it:
    descend fit cars.csv --target mpg --save model.json
    descend predict model.json new.csv --out predictions.csv
  Look at the first predictions, beside each row's name:
    descend predict model.json new.csv --keep name | head

Columns are matched by name. A classifier also gives the probability of each class. A row with a
missing cell or an unseen category keeps its place, empty, and the cause goes to standard error.
A model fitted with --impute predicts those rows too.";

/// Predict the rows of a data file with a saved model
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Arguments {
    /// A file from `descend fit --save` or `Model::save`
    model: PathBuf,
    /// The rows to predict; several files make one table; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write the CSV here [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Copy these columns, such as an identifier, beside the predictions
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS")]
    keep: Vec<String>,
    /// Of two classes, predict the positive one where its probability is above this [default: 0.5]
    #[arg(long, value_name = "PROBABILITY")]
    threshold: Option<f64>,
    #[command(flatten)]
    budget: Budget,
    #[command(flatten)]
    written: Written,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Report> {
    let Arguments { files, out, keep, written, threshold, .. } = arguments;
    let out = out.as_deref().filter(|out| !is_standard_output(out));
    let inputs = Vec::from_iter(files.iter().chain([&arguments.model]).map(PathBuf::as_path));
    check_outputs(&inputs, &[("--out", out)])?;
    start_threads(None)?;

    let progress = spinner("Reading");
    let model = Model::load(&arguments.model)?;
    let (schema, advised) = (model.file_schema()?, |error| Purpose::Predict.error(error));
    let reader = schema.reader().dialect(written.dialect()).keep(keep);
    let batches = reader.batches(&arguments.budget.files(files, &progress)).map_err(advised)?;
    let (mut notes, is_patchy) = (Purpose::Predict.notes(batches.notes()), batches.left_out() > 0);
    let predicted = batches.map(|rows| {
        let predictions = model.predict_rows(rows.map_err(advised)?)?;
        anyhow::Ok(threshold.iter().copied().try_fold(predictions, Predictions::threshold)?)
    });
    // The line would mix with predictions on the terminal.
    if out.is_some() {
        progress.set_message("Predicting")
    } else {
        progress.finish_and_clear()
    }
    write(out.unwrap_or(Path::new("-")), predicted)?;
    drop(progress);

    notes.extend(is_patchy.then(|| "The rows left out have empty predictions.".into()));
    notes.extend(
        (model.status != Status::Converged).then(|| format!("The fit: {}", model.summary())),
    );
    let left =
        model.curve.iter().flat_map(|curve| curve.equation()).filter(|it| it.left.size() > 1);
    notes.extend(left.map(|equation| format!("The predictions are of {}.", equation.left_text())));
    notes.iter().for_each(|note| output::aside(&format!("Note: {note}\n")));
    Ok(Report { text: String::new(), succeeded: true })
}

/// Writes each batch as it comes. An error in any leaves an earlier file as it was.
fn write(
    path: &Path,
    batches: impl Iterator<Item = anyhow::Result<Predictions>>,
) -> anyhow::Result<()> {
    let mut failure = None;
    let written = gd_file::write_whole(path, |file| {
        batches.enumerate().try_for_each(|(index, batch)| match batch {
            Ok(predictions) => write_rows(file, &predictions, index == 0).map_err(cause),
            Err(error) => Err(io::Error::other(failure.insert(error).to_string())),
        })
    });
    match (failure, written) {
        (Some(error), _) => Err(error),
        // A reader such as `head` closes the pipe when it has seen enough.
        (_, Err(error)) if error.cause.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// `csv`'s own conversion loses the kind of the error.
fn cause(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

fn write_rows(file: &mut dyn Write, predictions: &Predictions, is_first: bool) -> csv::Result<()> {
    let (kept, labels) = (&predictions.rows.kept, &predictions.labels);
    let cells = Vec::from_iter(labels.iter().map(|label| spreadsheet_text(label)));
    let mut table = csv::WriterBuilder::new().has_headers(false).from_writer(file);
    if is_first {
        let names =
            kept.iter().map(|(name, _)| spreadsheet_text(name)).chain(["prediction".into()]);
        table
            .write_record(names.chain(labels.iter().map(|label| format!("probability_{label}"))))?;
    }
    for (row, prediction) in predictions.iter().enumerate() {
        kept.iter().try_for_each(|(_, cells)| table.write_field(spreadsheet_text(&cells[row])))?;
        match prediction {
            Prediction::Missing => table.write_record(std::iter::repeat_n("", 1 + labels.len())),
            Prediction::Value(value) => table.serialize(value),
            Prediction::Class { class, probabilities, .. } => {
                table.serialize((&cells[class], probabilities))
            }
        }?;
    }
    Ok(table.flush()?)
}

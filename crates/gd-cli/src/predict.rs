//! `descend predict`: a saved model's predictions as CSV, a row for each row of a file.

use crate::fit::advice::Purpose;
use crate::fit::columns::Written;
use crate::fit::common::{spinner, start_threads};
use crate::output::{self, Report};
use crate::paths::{check_outputs, is_standard_output};
use gd_file::spreadsheet_text;
use gd_fit::{Model, Prediction, Predictions, Status};
use std::path::PathBuf;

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
    /// The rows to predict; - is standard input
    file: PathBuf,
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
    written: Written,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<Report> {
    let Arguments { file, out, keep, written, .. } = arguments;
    let out = out.as_deref().filter(|out| !is_standard_output(out));
    check_outputs(&[&arguments.model, file], &[("--out", out)])?;
    start_threads(None)?;

    let progress = spinner("Predicting");
    let model = Model::load(&arguments.model)?;
    let rows = model.file_schema()?.reader().dialect(written.dialect()).keep(keep).read(file);
    let predictions = model.predict_rows(rows.map_err(|error| Purpose::Predict.error(error))?)?;
    let predictions =
        arguments.threshold.into_iter().try_fold(predictions, Predictions::threshold)?;
    let mut table = table(&predictions)?;
    if let Some(path) = out {
        gd_file::write_whole(path, |file| file.write_all(&std::mem::take(&mut table)))?;
    }
    drop(progress);

    let mut notes = Purpose::Predict.notes(&predictions.rows);
    let is_patchy = !predictions.rows.left_out.is_empty();
    notes.extend(is_patchy.then(|| "The rows left out have empty predictions.".into()));
    notes.extend(
        (model.status != Status::Converged).then(|| format!("The fit: {}", model.summary())),
    );
    let left =
        model.curve.iter().flat_map(|curve| curve.equation()).filter(|it| it.left.size() > 1);
    notes.extend(left.map(|equation| format!("The predictions are of {}.", equation.left_text())));
    notes.iter().for_each(|note| output::aside(&format!("Note: {note}\n")));
    Ok(Report { text: String::from_utf8(table)?, succeeded: true })
}

fn table(predictions: &Predictions) -> anyhow::Result<Vec<u8>> {
    let (kept, labels) = (&predictions.rows.kept, &predictions.labels);
    let cells = Vec::from_iter(labels.iter().map(|label| spreadsheet_text(label)));
    let mut table = csv::WriterBuilder::new().has_headers(false).from_writer(vec![]);
    let names = kept.iter().map(|(name, _)| spreadsheet_text(name)).chain(["prediction".into()]);
    table.write_record(names.chain(labels.iter().map(|label| format!("probability_{label}"))))?;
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
    Ok(table.into_inner()?)
}

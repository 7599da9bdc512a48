//! Models of files: fitted to what `gd-io` read, and predicting under the file's own labels.

use super::predict::{PIECE, probabilities};
use super::scores::likeliest;
use crate::table::permuted;
use crate::{Error, Fit, Model, matrix};
use gd_io::{Blocks, Opened, Options, Rows, Schema};
use gd_problems::Loss;
use ndarray::Array2;
use std::borrow::Cow;
use std::fmt;
use std::path::Path;

/// Splits a file into rows to fit and, drawn by `seed`, a `share` of them to test on. Nothing is
/// learnt from those: see [`Opened::hold_out`].
///
/// # Errors
/// Those of [`Opened::hold_out`], and if `share` is not between 0 and 1.
pub fn hold_out(
    file: Opened,
    options: &Options,
    share: f64,
    seed: u64,
) -> Result<(Blocks, Blocks), Error> {
    gd_core::Error::unless(
        share > 0.0 && share < 1.0,
        "the share to hold out",
        "between 0 and 1",
        share,
    )?;
    // With one row there is no split, which the reader reports.
    let held = |rows: usize| ((share * rows as f64).round() as usize).min(rows - 1).max(1);
    Ok(file.hold_out(options, |row, rows| permuted(row, rows, seed) < held(rows))?)
}

impl Fit<'_> {
    /// A logistic fit if the target is classes, and a linear one otherwise.
    pub fn suited_to(schema: &Schema) -> Self {
        if schema.labels().is_some() { Self::logistic() } else { Self::linear() }
    }

    /// The [`offset`](Self::offset) that is the file's column `name`, in any letter case.
    ///
    /// # Errors
    /// If no feature has that name.
    pub fn named_offset(self, schema: &Schema, name: &str) -> Result<Self, Error> {
        let names = schema.feature_names();
        let alike = || names.iter().position(|it| it.to_lowercase() == name.trim().to_lowercase());
        let column = names.iter().position(|it| it == name).or_else(alike);
        column.map(|column| self.offset(column)).ok_or_else(|| Error::NoSuchOffset(name.into()))
    }
}

impl Model {
    /// The label of each of the [`classes`](Self::classes), as the file had it.
    pub fn labels(&self) -> Vec<String> {
        let named = self.schema.as_ref().and_then(Schema::labels);
        named.map_or_else(|| self.classes.iter().map(f64::to_string).collect(), Vec::from)
    }

    /// What reads files for this model. A model of a bare matrix looks for numbers under its
    /// [`columns`](Self::columns)' names.
    ///
    /// # Errors
    /// If two of those names are the same.
    pub fn file_schema(&self) -> Result<Cow<'_, Schema>, Error> {
        match &self.schema {
            Some(schema) => Ok(Cow::Borrowed(schema)),
            None => Schema::of_numbers(self.columns().to_vec(), self.labels())
                .map(Cow::Owned)
                .map_err(Error::Schema),
        }
    }

    /// Predicts the rows of a file.
    ///
    /// # Errors
    /// Those of [`Schema::read`] and [`predict`](Self::predict).
    pub fn predict_file(&self, path: impl AsRef<Path>) -> Result<Predictions, Error> {
        self.predict_rows(self.file_schema()?.read(path)?)
    }

    /// Predicts rows that the model's [`file_schema`](Self::file_schema) read.
    ///
    /// # Errors
    /// As [`predict`](Self::predict).
    pub fn predict_rows(&self, rows: Rows) -> Result<Predictions, Error> {
        let (x, labels) = (matrix(&rows), self.labels());
        let values = self.predict(x)?.to_vec();
        let weights = (!labels.is_empty()).then(|| self.weights_for(x.columns())).transpose()?;
        let piece = self.piece(PIECE, x.columns(), x.values_per_row());
        let classifier = weights.map(|weights| (self.loss(), weights, piece));
        Ok(Predictions { rows, labels, values, classifier, threshold: None })
    }

    pub(crate) fn check_schema(&self) -> Result<(), Error> {
        let Some(schema) = &self.schema else { return Ok(()) };
        let (features, coefficients) = (schema.feature_count(), self.columns().len());
        let labels = schema.labels().unwrap_or_default().len();
        if features != coefficients {
            Err(Error::Schema(format!(
                "it has {coefficients} coefficients for {features} features"
            )))
        } else if !self.classes.iter().copied().eq((0..labels).map(|class| class as f64)) {
            Err(Error::Schema(format!("its classes do not match its {labels} labels")))
        } else {
            Ok(())
        }
    }
}

/// A model's predictions for a file.
#[derive(Debug)]
pub struct Predictions {
    /// What was read, with the notes on it.
    pub rows: Rows,
    /// The classes, in the order of the probabilities; empty for a regression.
    pub labels: Vec<String>,
    values: Vec<f64>,
    /// The loss, the weights, and the rows whose probabilities are found at a time. Those of all rows
    /// could take far more memory than the rows do.
    classifier: Option<(Loss, Array2<f64>, usize)>,
    threshold: Option<f64>,
}

/// What a model predicts for one row. It prints as its value or label.
#[derive(Clone, Debug, PartialEq)]
pub enum Prediction<'a> {
    /// Of a regression.
    Value(f64),
    /// Of a classifier.
    Class {
        /// The most likely class, unless a [`threshold`](Predictions::threshold) decides.
        label: &'a str,
        /// Its place among the [`labels`](Predictions::labels).
        class: usize,
        /// The probability of each of the [`labels`](Predictions::labels).
        probabilities: Vec<f64>,
    },
    /// The row has a missing cell or an unseen category.
    Missing,
}

impl Predictions {
    /// Predicts the positive class where its probability is above this, in place of a half.
    ///
    /// # Errors
    /// If it is not from 0 to 1, or the model has not two classes.
    pub fn threshold(self, threshold: f64) -> Result<Self, Error> {
        gd_core::Error::unless(
            (0.0..=1.0).contains(&threshold),
            "the threshold",
            "from 0 to 1",
            threshold,
        )?;
        if self.labels.len() != 2 {
            return Err(gd_core::Error::Combination(
                "a threshold",
                "a model that has not two classes",
            )
            .into());
        }
        Ok(Self { threshold: Some(threshold), ..self })
    }

    /// One for each data row of the file, in its order.
    pub fn iter(&self) -> impl Iterator<Item = Prediction<'_>> {
        let mut found = Array2::zeros((0, 0));
        self.rows.aligned().map(move |row| match (row, &self.classifier) {
            (None, _) => Prediction::Missing,
            (Some(row), None) => Prediction::Value(self.values[row]),
            (Some(row), Some((loss, weights, piece))) => {
                if row % piece == 0 {
                    let x = matrix(&self.rows);
                    let margins = x.slice(row..x.rows().min(row + piece)).margins(weights);
                    found =
                        probabilities(*loss, margins.expect("these rows were predicted before"));
                }
                let probabilities = found.row(row % piece).to_vec();
                let fires =
                    self.threshold.map(|threshold| usize::from(probabilities[1] > threshold));
                let class = fires.unwrap_or_else(|| likeliest(&probabilities));
                Prediction::Class { label: &self.labels[class], class, probabilities }
            }
        })
    }
}

impl fmt::Display for Prediction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(value) => value.fmt(f),
            Self::Class { label, .. } => label.fmt(f),
            Self::Missing => "".fmt(f),
        }
    }
}

//! A model's quality beside that of the model with no features.

use super::table::aligned;
use crate::{Error, Fit, Model, Quality, Ranking, matrix, targets};
use gd_core::Rounded;
use gd_io::Dataset;
use gd_problems::{Column, Matrix};
use ndarray::Array2;
use serde::Serialize;
use std::fmt;

/// Rows with their targets, and perhaps their weights.
#[derive(Clone)]
pub struct Examples<'a> {
    x: Matrix<'a>,
    y: Column<'a>,
    weights: Option<Column<'a>>,
}

impl<'a> Examples<'a> {
    /// Rows that each count once.
    pub fn new(x: impl Into<Matrix<'a>>, y: impl Into<Column<'a>>) -> Self {
        Self { x: x.into(), y: y.into(), weights: None }
    }

    /// Counts each row as often as its weight says.
    #[must_use]
    pub fn weights(self, weights: impl Into<Column<'a>>) -> Self {
        Self { weights: Some(weights.into()), ..self }
    }

    fn each_weight(&self) -> impl Iterator<Item = f64> {
        self.weights
            .iter()
            .flat_map(|weights| weights.iter().copied())
            .chain(std::iter::repeat(1.0))
    }

    /// The weighted mean of `f` of the targets.
    fn mean(&self, f: impl Fn(f64) -> f64) -> f64 {
        let rows = || self.y.iter().zip(self.each_weight());
        rows().map(|(&y, weight)| weight * f(y)).sum::<f64>() / rows().map(|row| row.1).sum::<f64>()
    }

    /// The share of each of the model's classes.
    fn shares(&self, model: &Model) -> Result<Vec<f64>, Error> {
        let mut sums = vec![0.0; model.classes.len()];
        for (&class, weight) in
            targets::indices(&model.classes, &self.y)?.iter().zip(self.each_weight())
        {
            sums[class as usize] += weight;
        }
        let total: f64 = sums.iter().sum();
        Ok(sums.into_iter().map(|sum| sum / total).collect())
    }
}

impl<'a> From<&'a Dataset> for Examples<'a> {
    fn from(data: &'a Dataset) -> Self {
        data.weights.iter().fold(Self::new(matrix(&data.rows), &data.target), Self::weights)
    }
}

/// How well a model predicts some rows, and whether that is better than no model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scores {
    /// The model's own.
    #[serde(flatten)]
    pub quality: Quality,
    /// For a model of two classes.
    #[serde(flatten)]
    pub two_classes: Option<TwoClasses>,
    /// That of predicting the training rows' mean, or their shares of the classes, for every row. An
    /// offset stays in it.
    pub baseline: Quality,
}

/// The scores that only two classes have. Rows count by their weight.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TwoClasses {
    /// The [area under the ROC curve](Ranking::auc). With no features it is a half.
    pub auc: f64,
    /// The rows of the negative and of the positive class.
    pub class_counts: [f64; 2],
    /// For each true class, its rows that are predicted negative and positive.
    pub confusion_matrix: [[f64; 2]; 2],
}

impl Model {
    /// Scores the model on `examples`. The baseline learns from `training` alone, as the model did.
    ///
    /// # Errors
    /// As [`weighted_quality`](Self::weighted_quality).
    pub fn scores<'e, 't>(
        &self,
        examples: impl Into<Examples<'e>>,
        training: impl Into<Examples<'t>>,
    ) -> Result<Scores, Error> {
        let (mut examples, mut training) = (examples.into(), training.into());
        let quality = self.measure(examples.x, &examples.y, examples.weights.as_deref())?;
        if let Some(curve) = &self.curve {
            examples.y = curve.left_side(&examples.y)?.into();
            training.y = curve.left_side(&training.y)?.into();
        }
        let baseline = match quality {
            _ if self.offset.is_some() => self.null_quality(&examples, &training)?,
            Quality::Deviance { .. } => self.null_quality(&examples, &training)?,
            Quality::Regression { r_squared, .. } => {
                let [squares, variance] = [training.mean(|y| y), examples.mean(|y| y)]
                    .map(|centre| examples.mean(|y| (y - centre).powi(2)));
                let r_squared =
                    if r_squared.is_nan() { r_squared } else { 1.0 - squares / variance };
                Quality::Regression { r_squared, rmse: squares.sqrt() }
            }
            Quality::Classification { .. } => {
                let (predicted, found) = (training.shares(self)?, examples.shares(self)?);
                let occurring = found.iter().zip(&predicted).filter(|(found, _)| **found > 0.0);
                let log_loss = occurring.map(|(found, predicted)| -found * predicted.ln()).sum();
                Quality::Classification { log_loss, accuracy: found[likeliest(&predicted)] }
            }
        };
        let mut two_classes = None;
        if let [_, positive] = self.classes[..] {
            // Margins keep the order of probabilities that round to 0 or 1.
            let margins = examples.x.margins(&self.weights_for(examples.x)?)?;
            let rows = margins.iter().zip(examples.y.iter()).zip(examples.each_weight());
            let ranking = Ranking::new(rows.map(|((&z, &y), weight)| (z, y == positive, weight)));
            let confusion_matrix = ranking.confusion(0.0);
            let class_counts = confusion_matrix.map(|[no, yes]| no + yes);
            two_classes = Some(TwoClasses { auc: ranking.auc(), class_counts, confusion_matrix });
        }
        Ok(Scores { quality, two_classes, baseline })
    }

    /// The quality on `examples` of the fit to `training` that has an intercept and the offset alone.
    fn null_quality(
        &self,
        examples: &Examples<'_>,
        training: &Examples<'_>,
    ) -> Result<Quality, Error> {
        let offsets = |x: Matrix<'_>| {
            let columns = self.offset.as_slice();
            self.weights_for(x).map(|_| {
                Array2::from_shape_fn((x.rows(), columns.len()), |(row, j)| {
                    x.value(row, columns[j])
                })
            })
        };
        let fit = self.offset.iter().fold(Fit::of_family(self.loss()), |fit, _| fit.offset(0));
        let fit = training.weights.iter().fold(fit, |fit, weights| fit.weights(&weights[..]));
        let null = fit.run(&offsets(training.x)?, &training.y[..])?;
        null.measure((&offsets(examples.x)?).into(), &examples.y, examples.weights.as_deref())
    }

    /// Rankings by probability, for ROC and calibration curves: of the positive one of two classes,
    /// and otherwise of each class against the rest.
    ///
    /// # Errors
    /// As [`probabilities`](Self::probabilities).
    pub fn rankings<'e>(&self, examples: impl Into<Examples<'e>>) -> Result<Vec<Ranking>, Error> {
        let examples = examples.into();
        let probabilities = self.probabilities(examples.x)?;
        let classes = self.classes.iter().zip(probabilities.columns());
        let ranking = |(&class, column): (&f64, ndarray::ArrayView1<f64>)| {
            let rows = column.iter().zip(examples.y.iter()).zip(examples.each_weight());
            Ranking::new(rows.map(|((&p, &y), weight)| (p, y == class, weight)))
        };
        Ok(classes.skip(usize::from(self.classes.len() == 2)).map(ranking).collect())
    }

    /// The ranking of rows by the probability of their likeliest class, in which those are positive
    /// where that class is right. It sums up any number of classes in one curve.
    ///
    /// # Errors
    /// As [`probabilities`](Self::probabilities).
    pub fn confidence<'e>(&self, examples: impl Into<Examples<'e>>) -> Result<Ranking, Error> {
        let examples = examples.into();
        let probabilities = self.probabilities(examples.x)?;
        let rows = probabilities.outer_iter().zip(examples.y.iter()).zip(examples.each_weight());
        Ok(Ranking::new(rows.map(|((row, &y), weight)| {
            let class = likeliest(row);
            (row[class], y == self.classes[class], weight)
        })))
    }
}

/// The place of the first of the largest probabilities.
pub(super) fn likeliest<'p>(probabilities: impl IntoIterator<Item = &'p f64>) -> usize {
    probabilities.into_iter().enumerate().min_by(|a, b| b.1.total_cmp(a.1)).map_or(0, |(at, _)| at)
}

impl TwoClasses {
    /// The class counts and the confusion matrix, under the labels of the negative and positive class.
    pub fn table(&self, labels: &[String]) -> String {
        let heads = labels.iter().map(|label| format!("predicted {label}"));
        let mut lines =
            vec![Vec::from_iter(["true class".into(), "rows".into()].into_iter().chain(heads))];
        for ((label, count), [no, yes]) in
            labels.iter().zip(self.class_counts).zip(self.confusion_matrix)
        {
            let counts = [count, no, yes].map(|count| Rounded(count, 10).to_string());
            lines.push([std::slice::from_ref(label), &counts].concat());
        }
        aligned(&lines)
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { quality, baseline, .. } = self;
        match self.two_classes.filter(|scores| !scores.auc.is_nan()) {
            Some(TwoClasses { auc, .. }) => {
                write!(
                    f,
                    "{quality}, AUC {}. With no features: {baseline}, AUC 0.5",
                    Rounded(auc, 6)
                )
            }
            None => write!(f, "{quality}. With no features: {baseline}"),
        }
    }
}

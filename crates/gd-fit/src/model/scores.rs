//! A model's quality beside that of the model with no features.

use super::quality::Judge;
use super::table::aligned;
use crate::table::Table;
use crate::{Error, Examples, Fit, Model, Quality, Ranking};
use gd_core::Rounded;
use gd_problems::Loss;
use serde::Serialize;
use std::fmt;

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
    /// The [area under the ROC curve](Ranking::auc). With no features it is a half. Past memory or across
    /// ranks it comes from a histogram of 4,096 even bins, and is within about 10⁻⁴ at worst.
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
        let (examples, training) = (examples.into(), training.into());
        let judge = Judge::new(self, Table::new(&examples)?)?;
        let quality = judge.quality()?;
        let training = Judge::new(self, Table::new(&training)?)?;
        let baseline = match quality {
            _ if self.offset.is_some() => self.null_quality(&judge.table, &training.table)?,
            Quality::Deviance { .. } => self.null_quality(&judge.table, &training.table)?,
            Quality::Regression { r_squared, .. } => {
                let ((centre, _), (mean, variance)) = (training.moments(), judge.moments());
                let squares = variance + (mean - centre).powi(2);
                let r_squared =
                    if r_squared.is_nan() { r_squared } else { 1.0 - squares / variance };
                Quality::Regression { r_squared, rmse: squares.sqrt() }
            }
            Quality::Classification { .. } => {
                let [predicted, found] = [&training, &judge].map(|rows| {
                    rows.means(self.classes.len(), |class, weight, sums| {
                        sums[class as usize] += weight
                    })
                });
                let occurring = found.iter().zip(&predicted).filter(|(found, _)| **found > 0.0);
                let log_loss = occurring.map(|(found, predicted)| -found * predicted.ln()).sum();
                Quality::Classification { log_loss, accuracy: found[likeliest(&predicted)] }
            }
        };
        let mut two_classes = None;
        if self.loss() == Loss::Logistic {
            // Margins keep the order of probabilities that round to 0 or 1.
            let ranking =
                &judge.rankings(1, |z, class, scores| scores.push((z[0], class == 1)))?[0];
            let confusion_matrix = ranking.confusion(0.0);
            let class_counts = confusion_matrix.map(|[no, yes]| no + yes);
            two_classes = Some(TwoClasses { auc: ranking.auc(), class_counts, confusion_matrix });
        }
        training.table.finish(judge.table.finish(Ok(Scores { quality, two_classes, baseline })))
    }

    /// The quality on `examples` of the fit to `training` that has an intercept and the offset alone.
    fn null_quality(&self, examples: &Table<'_>, training: &Table<'_>) -> Result<Quality, Error> {
        let only = self.offset.as_slice();
        let fit = only.iter().fold(Fit::of_family(self.loss()), |fit, _| fit.offset(0));
        let null = fit.run_table(training.with_only(only))?;
        Judge::new(&null, examples.with_only(only))?.quality()
    }

    /// Rankings by probability, for ROC and calibration curves: of the positive one of two classes,
    /// and otherwise of each class against the rest.
    ///
    /// # Errors
    /// As [`probabilities`](Self::probabilities).
    pub fn rankings<'e>(&self, examples: impl Into<Examples<'e>>) -> Result<Vec<Ranking>, Error> {
        self.rank(examples.into(), self.loss().outputs(), |probabilities, class, scores| {
            let each = probabilities.iter().enumerate().skip(usize::from(probabilities.len() == 2));
            scores.extend(each.map(|(k, &probability)| (probability, k == class)));
        })
    }

    /// The ranking of rows by the probability of their likeliest class, in which those are positive
    /// where that class is right. It sums up any number of classes in one curve.
    ///
    /// # Errors
    /// As [`probabilities`](Self::probabilities).
    pub fn confidence<'e>(&self, examples: impl Into<Examples<'e>>) -> Result<Ranking, Error> {
        let mut rankings = self.rank(examples.into(), 1, |probabilities, class, scores| {
            let guess = likeliest(probabilities);
            scores.push((probabilities[guess], guess == class));
        })?;
        Ok(rankings.remove(0))
    }

    /// As [`Judge::rankings`], from the probability of each class.
    fn rank(
        &self,
        examples: Examples<'_>,
        count: usize,
        score: impl Fn(&[f64], usize, &mut Vec<(f64, bool)>) + Sync,
    ) -> Result<Vec<Ranking>, Error> {
        if !self.loss().is_classifier() {
            return Err(Error::NotAClassifier);
        }
        Judge::new(self, Table::new(&examples)?)?.rankings(count, |margins, class, scores| {
            self.loss().inverse_link(margins);
            match *margins {
                [positive] => score(&[1.0 - positive, positive], class, scores),
                _ => score(margins, class, scores),
            }
        })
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

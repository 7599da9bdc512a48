//! A model's predictions, and how good they are. Rows are taken a block at a time, so that memory does
//! not grow with rows times classes.

use crate::{Error, Model, targets};
use gd_io::Schema;
use gd_problems::{Column, Linear, Loss, Matrix, sum_over_rows};
use ndarray::{Array1, Array2, ArrayRef2, Axis, aview1, concatenate, s};
use serde::Serialize;
use std::ops::Range;

/// How well a model predicts some targets.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Quality {
    /// Of a linear model.
    Regression {
        /// The share of the targets' variance that is explained; NaN if they have none.
        r_squared: f64,
        /// The root of the mean squared residual.
        rmse: f64,
    },
    /// Of a regression of counts, amounts or shares.
    Deviance {
        /// The deviance for each row: twice the mean loss.
        mean_deviance: f64,
        /// The root of the mean squared difference between target and prediction.
        rmse: f64,
    },
    /// Of a classifier.
    Classification {
        /// The mean cross-entropy.
        log_loss: f64,
        /// The share of rows whose most likely class is the right one.
        accuracy: f64,
    },
}

impl Model {
    /// The mean target, or the most likely label, for each row of `x`.
    ///
    /// # Errors
    /// If `x` has another number of columns than the model, or a value that is not finite.
    pub fn predict<'x>(&self, x: impl Into<Matrix<'x>>) -> Result<Array1<f64>, Error> {
        let x = x.into();
        if let Some(curve) = &self.curve {
            return curve.predict(self, x).map(Array1::from);
        }
        let (weights, mut predictions) = (self.weights_for(x)?, Vec::with_capacity(x.rows()));
        for rows in self.blocks(x, 0..x.rows(), 1 << 20) {
            let margins = finite(x, x.slice(rows).margins(&weights)?)?;
            let label = |guess: f64| self.classes.get(guess as usize).copied().unwrap_or(guess);
            predictions.extend(self.guesses(&margins).map(label));
        }
        finite(x, predictions).map(Array1::from)
    }

    /// The probability of each of the [`classes`](Self::classes) (across) for each row of `x`.
    ///
    /// # Errors
    /// As [`predict`](Self::predict), and if the model is no classifier.
    pub fn probabilities<'x>(&self, x: impl Into<Matrix<'x>>) -> Result<Array2<f64>, Error> {
        let x = x.into();
        let margins = finite(x, x.margins(&self.weights_for(x)?)?)?;
        let mut chances = match self.loss() {
            Loss::Logistic => concatenate![Axis(1), -&margins, margins],
            Loss::Softmax(_) => margins,
            _ => return Err(Error::NotAClassifier),
        };
        self.loss().predict(&mut chances);
        Ok(chances)
    }

    /// How well the model predicts `y` from `x`.
    ///
    /// # Errors
    /// As [`predict`](Self::predict), and if `y` has another length or a label that the model lacks.
    pub fn quality<'x, 'y>(
        &self,
        x: impl Into<Matrix<'x>>,
        y: impl Into<Column<'y>>,
    ) -> Result<Quality, Error> {
        self.measure(x.into(), &y.into(), None)
    }

    /// The [`quality`](Self::quality) when each row counts as often as its weight says.
    ///
    /// # Errors
    /// As [`quality`](Self::quality), and if a weight is negative.
    pub fn weighted_quality<'x, 'y, 'w>(
        &self,
        x: impl Into<Matrix<'x>>,
        y: impl Into<Column<'y>>,
        weights: impl Into<Column<'w>>,
    ) -> Result<Quality, Error> {
        self.measure(x.into(), &y.into(), Some(&weights.into()))
    }

    pub(super) fn measure(
        &self,
        x: Matrix<'_>,
        y: &[f64],
        row_weights: Option<&[f64]>,
    ) -> Result<Quality, Error> {
        if let Some(curve) = &self.curve {
            return curve.quality(self, x, y, row_weights);
        }
        let (weights, targets) = (self.weights_for(x)?, targets::indices(&self.classes, y)?);
        let data = Linear::unscanned(self.loss(), x.view(), &targets[..])?;
        let data = row_weights.into_iter().try_fold(data, Linear::weighted)?;
        let (targets, centre) = (data.targets(), targets::mean(&data));
        let mut sums = [0.0; 4];
        sum_over_rows(
            y.len(),
            weights.nrows() * (x.values_per_row() + 30),
            &mut sums,
            |rows, sums| {
                for rows in self.blocks(x, rows, 1 << 11) {
                    let margins =
                        x.slice(rows.clone()).margins(&weights).expect("the shapes are checked");
                    let losses = self.loss().of_rows(&margins, &targets[rows.clone()]);
                    let mut block = [0.0; 4];
                    for ((row, loss), guess) in rows.zip(losses).zip(self.guesses(&margins)) {
                        let terms = [
                            1.0,
                            loss,
                            if self.classes.is_empty() {
                                (guess - targets[row]).powi(2)
                            } else {
                                f64::from(guess == targets[row])
                            },
                            (targets[row] - centre).powi(2),
                        ];
                        let weight = row_weights.map_or(1.0, |weights| weights[row]);
                        block.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
                    }
                    // An infinite margin can have a loss of 0, but must be reported all the same.
                    block[1] += 0.0 * margins.sum();
                    sums.iter_mut().zip(block).for_each(|(sum, part)| *sum += part);
                }
            },
        );
        // The third is the mean squared error, or the accuracy.
        let [_, loss, third, variance] = finite(x, sums)?.map(|sum| sum / sums[0]);
        Ok(if self.loss().is_quadratic() {
            let is_constant = variance <= (4.0 * f64::EPSILON * centre).powi(2)
                || y.iter().all(|&target| target == y[0]);
            let r_squared = if is_constant { f64::NAN } else { 1.0 - 2.0 * loss / variance };
            Quality::Regression { r_squared, rmse: (2.0 * loss).sqrt() }
        } else if self.classes.is_empty() {
            Quality::Deviance { mean_deviance: 2.0 * loss, rmse: third.sqrt() }
        } else {
            Quality::Classification { log_loss: loss, accuracy: third }
        })
    }

    /// For each row of `margins`, the value or the index of the most likely class.
    fn guesses(&self, margins: &ArrayRef2<f64>) -> impl Iterator<Item = f64> {
        let loss = self.loss();
        margins.as_slice().unwrap_or_default().chunks(loss.outputs()).map(move |row| match loss {
            Loss::Logistic => f64::from(row[0] > 0.0),
            Loss::Softmax(count) => (1..count)
                .fold(0, |best, class| if row[class] > row[best] { class } else { best })
                as f64,
            _ => {
                let mut mean = [row[0]];
                loss.inverse_link(&mut mean);
                mean[0]
            }
        })
    }

    /// `rows` in blocks of about this many margins, but long enough to outweigh setting up the weights.
    fn blocks(
        &self,
        x: Matrix<'_>,
        rows: Range<usize>,
        margins: usize,
    ) -> impl Iterator<Item = Range<usize>> + use<> {
        let size = (margins / self.loss().outputs())
            .max(32 * x.columns().div_ceil(x.values_per_row()).max(1));
        rows.clone().step_by(size).map(move |first| first..rows.end.min(first + size))
    }

    pub(super) fn weights_for(&self, x: Matrix<'_>) -> Result<Array2<f64>, Error> {
        x.check_layout()?;
        let mut weights = self.weights()?;
        // A schema that imputes marks unknown levels in further columns, which get the mean effect.
        if x.columns() > self.coefficients.ncols() {
            self.check_schema()?;
            for factor in self.schema.iter().flat_map(Schema::factors) {
                let Some(shares) = factor.shares else { continue };
                let effects = self.coefficients.slice(s![.., factor.features]).dot(&aview1(shares));
                weights.push_column(effects.view()).expect("there is an effect for each output");
            }
        }
        gd_core::Error::unless_length("each row", weights.ncols() - 1, x.columns())?;
        Ok(weights)
    }
}

/// `values`, unless one is not finite. The error then names the cell of `x` that is to blame, if one is.
fn finite<T>(x: Matrix<'_>, values: T) -> Result<T, Error>
where
    for<'v> &'v T: IntoIterator<Item = &'v f64>,
{
    if values.into_iter().all(|value| value.is_finite()) {
        Ok(values)
    } else {
        Err(Error::not_finite(x))
    }
}

use crate::{Error, classes};
use atomic_write_file::AtomicWriteFile;
use gd_core::FormatVersion;
use gd_problems::{Column, Linear, Loss, Matrix};
use ndarray::{Array1, Array2, Axis, concatenate};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::io::Write;
use std::path::Path;

/// How a fit ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// At the optimum.
    Converged,
    /// There is no optimum, because the classes can be separated wholly or in part.
    Separable,
    /// The steps or epochs ran out.
    StepLimit,
    /// Rounding kept the objective from falling further, short of the optimum.
    Stalled,
}

/// One strength of penalty that cross-validation tried.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// The L1 weight.
    pub l1: f64,
    /// The L2 weight.
    pub l2: f64,
    /// The mean loss on the rows that were held out.
    pub loss: f64,
}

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
    /// Of a classifier.
    Classification {
        /// The mean cross-entropy.
        log_loss: f64,
        /// The share of rows whose most likely class is the right one.
        accuracy: f64,
    },
}

/// A fitted model. It prints as a table of coefficients.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Model {
    pub(crate) format_version: FormatVersion<1>,
    /// How the fit ended; the [`notes`](Self::notes) say more.
    pub status: Status,
    /// The labels in ascending order; empty for a linear model.
    pub classes: Vec<f64>,
    /// The columns' names.
    pub names: Vec<String>,
    /// One intercept, or for softmax one for each class. They are 0 in a model through the origin.
    pub intercepts: Array1<f64>,
    /// A row for each intercept, with a coefficient for each column.
    pub coefficients: Array2<f64>,
    /// The L1 weight, as given or as chosen.
    pub l1: f64,
    /// The L2 weight, as given or as chosen.
    pub l2: f64,
    /// The mean loss plus the penalties.
    pub objective: f64,
    /// The rows that were read, in whole passes over the data.
    pub passes: u64,
    /// What the user should know: why there is no optimum, which coefficients are not determined.
    pub notes: Vec<String>,
    /// What cross-validation tried, from the strongest penalty to the weakest.
    pub trials: Vec<Trial>,
    /// The objective against the passes made (for a rule, the epochs).
    pub course: Vec<(f64, f64)>,
}

/// A model's file: the model's own fields and, beside them, whatever was saved with it.
#[derive(Serialize, Deserialize)]
struct Saved<M, E> {
    #[serde(flatten)]
    model: M,
    #[serde(flatten)]
    extra: E,
}

impl Model {
    pub(crate) fn loss_for(classes: &[f64]) -> Loss {
        match classes.len() {
            0 => Loss::Squared,
            2 => Loss::Logistic,
            count => Loss::Softmax(count),
        }
    }

    /// Which kind of model this is.
    pub fn loss(&self) -> Loss {
        Self::loss_for(&self.classes)
    }

    /// The value, or the most likely label, for each row of `x`.
    ///
    /// # Errors
    /// If `x` has another number of columns than the model, or a value that is not finite.
    pub fn predict<'x>(&self, x: impl Into<Matrix<'x>>) -> Result<Array1<f64>, Error> {
        let margins = self.margins(x.into())?;
        Ok(margins.map_axis(Axis(1), |row| match self.loss() {
            Loss::Squared => row[0],
            Loss::Logistic => self.classes[usize::from(row[0] > 0.0)],
            Loss::Softmax(count) => {
                self.classes[(1..count)
                    .fold(0, |best, class| if row[class] > row[best] { class } else { best })]
            }
        }))
    }

    /// The probability of each of the [`classes`](Self::classes) (across) for each row of `x`.
    ///
    /// # Errors
    /// As [`predict`](Self::predict), and if the model is linear.
    pub fn probabilities<'x>(&self, x: impl Into<Matrix<'x>>) -> Result<Array2<f64>, Error> {
        let margins = self.margins(x.into())?;
        let mut chances = match self.loss() {
            Loss::Squared => return Err(Error::NotAClassifier),
            Loss::Logistic => concatenate![Axis(1), -&margins, margins],
            Loss::Softmax(_) => margins,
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

    fn measure(&self, x: Matrix<'_>, y: &[f64], weights: Option<&[f64]>) -> Result<Quality, Error> {
        let predictions = self.predict(x)?;
        let targets = if self.classes.is_empty() {
            y.into()
        } else {
            Column::from(classes::indices(&self.classes, y)?)
        };
        let mut data = Linear::unscanned(self.loss(), x.view(), &targets[..])?;
        if let Some(weights) = weights {
            data = data.weighted(weights)?;
        }
        let weight = |i: usize| weights.map_or(1.0, |weights| weights[i]);
        let total: f64 = (0..y.len()).map(weight).sum();
        let mean = |of: &dyn Fn(usize) -> f64| {
            (0..y.len()).map(|i| weight(i) * of(i)).sum::<f64>() / total
        };
        Ok(if self.classes.is_empty() {
            let (centre, error) = (mean(&|i| y[i]), mean(&|i| (y[i] - predictions[i]).powi(2)));
            let variance = mean(&|i| (y[i] - centre).powi(2));
            Quality::Regression {
                r_squared: if variance > 0.0 { 1.0 - error / variance } else { f64::NAN },
                rmse: error.sqrt(),
            }
        } else {
            let log_loss =
                data.evaluate(&Vec::from_iter(self.weights()?), gd_core::Batch::All, None);
            Quality::Classification {
                log_loss,
                accuracy: mean(&|i| f64::from(predictions[i] == y[i])),
            }
        })
    }

    fn margins(&self, x: Matrix<'_>) -> Result<Array2<f64>, Error> {
        let margins = x.margins(&self.weights()?)?;
        if margins.iter().all(|z| z.is_finite()) {
            Ok(margins)
        } else {
            Err(x.check_finite().map_or_else(Error::from, |()| Error::Overflow))
        }
    }

    /// Each intercept followed by its coefficients. The fields are public and come from files, so
    /// their shapes are checked here.
    fn weights(&self) -> Result<Array2<f64>, gd_core::Error> {
        let outputs = self.loss().outputs();
        gd_core::Error::unless_length(
            "the model's list of intercepts",
            outputs,
            self.intercepts.len(),
        )?;
        gd_core::Error::unless_length(
            "each column of the model's coefficients",
            outputs,
            self.coefficients.nrows(),
        )?;
        gd_core::Error::unless_length(
            "the model's list of names",
            self.coefficients.ncols(),
            self.names.len(),
        )?;
        Ok(concatenate![Axis(1), self.intercepts.view().insert_axis(Axis(1)), self.coefficients])
    }

    /// Writes the model as JSON. An earlier file stays whole unless the new one is complete.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.save_with(path, &())
    }

    /// Saves the model, and the fields of the struct `extra` beside its own.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save_with(&self, path: impl AsRef<Path>, extra: &impl Serialize) -> Result<(), Error> {
        let write = || {
            let json = serde_json::to_vec_pretty(&Saved { model: self, extra })?;
            let mut file = AtomicWriteFile::open(&path)?;
            file.write_all(&json)?;
            file.commit()
        };
        write().map_err(|cause| Error::File { path: path.as_ref().into(), cause })
    }

    /// Opens a saved model.
    ///
    /// # Errors
    /// If the file cannot be read, is cut short or damaged, or has a newer format.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_with(path).map(|(model, ())| model)
    }

    /// Opens a model and what was [saved with it](Self::save_with).
    ///
    /// # Errors
    /// As [`load`](Self::load), and if the extra fields are not there.
    pub fn load_with<E: DeserializeOwned>(path: impl AsRef<Path>) -> Result<(Self, E), Error> {
        let path = path.as_ref();
        let json = std::fs::read(path).map_err(|cause| Error::File { path: path.into(), cause })?;
        let parse = || {
            let Saved::<Self, E> { model, extra } = serde_json::from_slice(&json)?;
            model.weights().map_err(serde::de::Error::custom)?;
            Ok((model, extra))
        };
        parse().map_err(|cause| Error::Format { path: path.into(), cause })
    }
}

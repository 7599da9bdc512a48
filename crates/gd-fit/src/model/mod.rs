//! What a fit returns: the model, its file, its predictions and its table.

mod dataset;
mod file;
mod histogram;
mod predict;
mod quality;
mod ranking;
mod scores;
mod table;
mod uncertainty;

pub use dataset::{Prediction, Predictions, hold_out};
pub use quality::{Quality, Residual};
pub use ranking::Ranking;
pub use scores::{Scores, TwoClasses};
pub use uncertainty::{Covariance, Estimate, Uncertainty};

use gd_core::FormatVersion;
use gd_problems::Loss;
use ndarray::{Array1, Array2, Axis, concatenate};
use serde::{Deserialize, Serialize};

/// How a fit ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The objective is proven to be within a relative 10⁻⁷ of its optimum.
    Converged,
    /// There is no optimum, because the classes can be separated wholly or in part.
    Separable,
    /// The steps or epochs ran out.
    StepLimit,
    /// The objective stopped falling before it could be proven to be at its optimum.
    Stalled,
    /// A rule's objective grew without bound, at a rate that was given.
    Diverged,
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

impl Trial {
    /// The first of those with the lowest held-out loss.
    pub fn best(trials: &[Self]) -> Option<&Self> {
        trials.iter().min_by(|a, b| a.loss.total_cmp(&b.loss))
    }
}

/// A fitted model. It prints as a table of coefficients.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Model {
    #[serde(deserialize_with = "file::this_or_first")]
    pub(crate) format_version: FormatVersion<2>,
    /// How the fit ended; the [`notes`](Self::notes) say more.
    pub status: Status,
    /// Format 1 has none, and goes by the number of classes.
    pub(crate) family: Option<Loss>,
    /// The labels in ascending order; empty for a regression. With a [`schema`](Self::schema),
    /// they are indices into the [`labels`](Self::labels).
    pub classes: Vec<f64>,
    /// The columns' names.
    pub names: Vec<String>,
    /// One intercept, or for softmax one for each class. They are 0 in a model through the origin.
    pub intercepts: Array1<f64>,
    /// A row for each intercept, with a coefficient for each column.
    pub coefficients: Array2<f64>,
    /// For a curve, what it is. The names and coefficients are then those of its parameters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub curve: Option<crate::FittedCurve>,
    /// The column whose coefficient is held at 1, if there is one.
    pub offset: Option<usize>,
    /// The standard errors, if they were asked for and do not mislead.
    pub uncertainty: Option<Uncertainty>,
    /// The L1 weight, as given or as chosen.
    pub l1: f64,
    /// The L2 weight, as given or as chosen.
    pub l2: f64,
    /// Whether the penalties apply to the coefficients of standardised columns.
    #[serde(default)]
    pub standardized: bool,
    /// How many digits are right in each intercept and then its coefficients; empty if seven are in all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) digits: Vec<u8>,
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
    /// How the file was read, if the model was fitted to one.
    pub schema: Option<gd_io::Schema>,
}

impl Model {
    pub(crate) fn loss_for(classes: &[f64]) -> Loss {
        match classes.len() {
            0 => Loss::Squared,
            2 => Loss::Logistic,
            count => Loss::Softmax(count),
        }
    }

    /// The names of the matrix's columns.
    pub fn columns(&self) -> &[String] {
        self.curve.as_ref().map_or(&self.names, |curve| &curve.columns)
    }

    /// Which kind of model this is.
    pub fn loss(&self) -> Loss {
        self.family.unwrap_or_else(|| Self::loss_for(&self.classes))
    }

    /// Each intercept followed by its coefficients. The fields are public and come from files, so
    /// their shapes are checked here.
    pub(crate) fn weights(&self) -> Result<Array2<f64>, gd_core::Error> {
        let outputs = self.loss().outputs();
        let classes =
            if outputs > 1 { outputs } else { 2 * usize::from(self.loss() == Loss::Logistic) };
        gd_core::Error::unless_length("the model's list of classes", classes, self.classes.len())?;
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
        let offset = self.offset.filter(|&column| column >= self.names.len());
        gd_core::Error::unless(
            offset.is_none(),
            "the model's offset",
            "one of its columns",
            offset.unwrap_or(0) as f64,
        )?;
        Ok(concatenate![Axis(1), self.intercepts.view().insert_axis(Axis(1)), self.coefficients])
    }
}

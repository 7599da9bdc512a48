//! What a model keeps of its curve, and how that predicts.

use super::function::Function;
use crate::{Error, Model};
use gd_problems::Matrix;
use serde::{Deserialize, Serialize};

/// The curve of a [`Model`] whose coefficients are that curve's parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FittedCurve {
    #[serde(rename = "formula")]
    pub(super) function: Function,
    /// The names of the matrix's columns.
    pub columns: Vec<String>,
    /// The start that led to the parameters.
    pub start: Vec<f64>,
}

impl FittedCurve {
    /// The equation, unless the curve is a closure.
    pub fn equation(&self) -> Option<&gd_formula::Equation> {
        if let Function::Formula(equation) = &self.function { Some(equation) } else { None }
    }

    /// The equation's left side for each target. That is what the model predicts.
    ///
    /// # Errors
    /// If it is not finite for one.
    pub fn left_side(&self, targets: &[f64]) -> Result<Vec<f64>, Error> {
        self.function.left_sides(targets)
    }

    /// The curve at each row, which is NaN or infinite outside its domain.
    ///
    /// # Errors
    /// If `x` has another number of columns than the model.
    pub fn values<'x>(&self, model: &Model, x: impl Into<Matrix<'x>>) -> Result<Vec<f64>, Error> {
        let (x, parameters) = (x.into(), model.weights()?.row(0).to_vec());
        x.check_layout()?;
        gd_core::Error::unless_length("each row", self.columns.len(), x.columns())?;
        Ok(self.function.bind(&model.names, &self.columns)?.values(&parameters[1..], x))
    }

    pub(crate) fn predict(&self, model: &Model, x: Matrix<'_>) -> Result<Vec<f64>, Error> {
        let values = self.values(model, x)?;
        values
            .iter()
            .position(|value| !value.is_finite())
            .map_or(Ok(values), |row| Err(outside(x, row, &self.columns)))
    }
}

/// The error for a row at which the curve has no finite value.
pub(super) fn outside(x: Matrix<'_>, row: usize, columns: &[String]) -> Error {
    x.check_finite().map_or_else(Error::from, |()| {
        let cells =
            columns.iter().enumerate().map(|(j, name)| format!("{name} = {}", x.value(row, j)));
        Error::Curve(format!(
            "the curve is not finite where {}",
            Vec::from_iter(cells).join(" and ")
        ))
    })
}

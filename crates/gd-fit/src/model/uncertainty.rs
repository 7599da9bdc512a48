//! Standard errors, and what follows from them.

use crate::Model;
use gd_problems::Loss;
use ndarray::Array2;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// What a 95% interval leaves on each side, and more standard errors than it ever reaches.
const TAIL: f64 = 0.025;
const WIDEST: f64 = 16.0;

/// How standard errors are estimated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Covariance {
    /// From the expected information, as R's `glm` does. It takes the family's variance at its word.
    Classical,
    /// White's sandwich (HC0), which holds whatever the rows' variances are.
    Robust,
}

/// How far a model's coefficients may be from those of the population.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Uncertainty {
    /// How the standard errors were estimated.
    pub covariance: Covariance,
    /// A row for each output: the intercept's and then each column's, unless it is not determined.
    pub standard_errors: Array2<Option<f64>>,
    /// Those of Student's t, where the dispersion is estimated. Elsewhere the normal distribution holds.
    pub degrees_of_freedom: Option<f64>,
}

/// A coefficient with its uncertainty.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The coefficient.
    pub value: f64,
    /// Its standard error.
    pub standard_error: f64,
    /// Wald's 95% interval.
    pub interval: [f64; 2],
    /// The probability of a coefficient at least this far from 0, if the true one is 0.
    pub p_value: f64,
}

impl Model {
    /// A row for each output, with the estimate of the intercept and then of each coefficient. Each is
    /// there if the fit was asked for [`standard_errors`](crate::Fit::standard_errors) and has one for it.
    pub fn estimates(&self) -> Option<Array2<Option<Estimate>>> {
        let (uncertainty, weights) = (self.uncertainty.as_ref()?, self.weights().ok()?);
        match uncertainty.degrees_of_freedom {
            Some(degrees) => {
                uncertainty.estimates(&weights, StudentsT::new(0.0, 1.0, degrees).ok()?)
            }
            None => uncertainty.estimates(&weights, Normal::standard()),
        }
    }

    /// What the exponential of a coefficient is called, where it has a meaning.
    pub(super) fn ratio_name(&self) -> Option<&'static str> {
        match self.loss() {
            Loss::Logistic | Loss::Binomial => Some("odds ratio"),
            Loss::Poisson => Some("rate ratio"),
            Loss::Gamma => Some("ratio"),
            Loss::Squared | Loss::Softmax(_) => None,
        }
    }
}

impl Uncertainty {
    fn estimates(
        &self,
        weights: &Array2<f64>,
        law: impl ContinuousCDF<f64, f64>,
    ) -> Option<Array2<Option<Estimate>>> {
        // The library's own quantile loses digits at many degrees of freedom, so this bisects for it.
        let halve = |(low, high): (f64, f64), _| {
            let middle = low.midpoint(high);
            if law.sf(middle) > TAIL { (middle, high) } else { (low, middle) }
        };
        let (reach, _) = (0..f64::MANTISSA_DIGITS).fold((0.0, WIDEST), halve);
        let estimate = |&value: &f64, error: &Option<f64>| {
            let standard_error = error.filter(|error| (value / error).is_finite())?;
            let interval = [value - reach * standard_error, value + reach * standard_error];
            let p_value = 2.0 * law.sf((value / standard_error).abs());
            Some(Estimate { value, standard_error, interval, p_value })
        };
        let fits = weights.dim() == self.standard_errors.dim();
        fits.then(|| ndarray::Zip::from(weights).and(&self.standard_errors).map_collect(estimate))
    }
}

//! The parameters' standard errors: s²·G⁻¹ with s² from the residuals, or the sandwich G⁻¹·S·G⁻¹.

use super::quadratic::{FLAT, Quadratic};
use super::squares::{Local, Products, Squares};
use crate::{Covariance, Uncertainty};
use ndarray::{Array2, Axis};

/// A parameter with a smaller part in every flat direction is determined.
const DETERMINED: f64 = 1e-5;

/// The inverse of the Gauss–Newton matrix, as far as it has one.
pub(super) struct Inverse {
    /// Its product with its transpose is the inverse.
    root: Array2<f64>,
    free: Vec<usize>,
    /// The parameters that can change, with others, and leave the curve as it is.
    pub undetermined: Vec<usize>,
}

impl Inverse {
    pub fn new(local: &Local, free: Vec<usize>) -> Self {
        let norms = local.norms().mapv(|norm| if norm > 0.0 { norm } else { 1.0 });
        let Quadratic { values, directions, scales: norms, .. } =
            Quadratic::new(local.clone(), &free, norms);
        let (flat, curved): (Vec<_>, Vec<_>) = (0..free.len()).partition(|&k| values[k] <= FLAT);
        let is_moved =
            |&i: &usize| flat.iter().any(|&k| (directions[[i, k]] * norms[i]).abs() > DETERMINED);
        let root = directions.select(Axis(1), &curved) / values.select(Axis(0), &curved).sqrt();
        let undetermined = free.iter().copied().filter(is_moved).collect();
        Self { root, free, undetermined }
    }

    /// None if there are no more rows than parameters.
    pub fn uncertainty(
        &self,
        squares: &Squares<'_, '_>,
        local: &Local,
        covariance: Covariance,
    ) -> Option<Uncertainty> {
        let degrees =
            squares.counted_rows().checked_sub(self.root.ncols()).filter(|&left| left > 0)? as f64;
        let inverse = self.root.dot(&self.root.t());
        let variances = match covariance {
            Covariance::Classical => &inverse * (2.0 * local.loss / degrees),
            Covariance::Robust => {
                let scores = squares.at(local.parameters.clone(), Products::Scores).products;
                inverse.dot(&scores).dot(&inverse) / squares.table.count as f64
            }
        };
        // The first place is an intercept's.
        let standard_errors = Array2::from_shape_fn((1, 1 + variances.nrows()), |(_, place)| {
            let i = place
                .checked_sub(1)
                .filter(|i| self.free.contains(i) && !self.undetermined.contains(i))?;
            Some(variances[[i, i]].sqrt()).filter(|error| error.is_finite())
        });
        Some(Uncertainty { covariance, standard_errors, degrees_of_freedom: Some(degrees) })
    }
}

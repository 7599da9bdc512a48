use crate::Rounded;
use crate::objective::check_point;
use crate::{Error, Objective, Real};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The coordinate in which a gradient and finite differences of the loss agree least.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GradientCheck {
    /// Whether they agree there as closely as finite differences can tell.
    pub passed: bool,
    /// The coordinate, counted from 0.
    pub coordinate: usize,
    /// What the objective's gradient says.
    pub gradient: f64,
    /// What the loss says.
    pub difference: f64,
}

/// Compares the objective's gradient at `point` with central differences of its loss, at the cost of
/// four losses a coordinate.
///
/// ```
/// use gd_core::{check_gradient, scalar};
///
/// let forgot_the_two = scalar(|x: f64| x * x, |x| x);
/// assert!(!check_gradient(&forgot_the_two, [3.0])?.passed);
/// # Ok::<(), gd_core::Error>(())
/// ```
///
/// # Errors
/// If the point has the wrong length or is not finite.
pub fn check_gradient<F: Real>(
    objective: &(impl Objective<F> + ?Sized),
    point: impl IntoIterator<Item = F>,
) -> Result<GradientCheck, Error> {
    let point: Vec<F> = point.into_iter().collect();
    check_point(objective, &point)?;
    Ok(check_coordinates(objective, &point, point.len()))
}

/// Checks at most `most` evenly spaced coordinates.
pub(crate) fn check_coordinates<F: Real>(
    objective: &(impl Objective<F> + ?Sized),
    point: &[F],
    most: usize,
) -> GradientCheck {
    let epsilon = F::epsilon().wide();
    let (mut moved, mut gradients) = (point.to_vec(), point.to_vec());
    let loss = objective.loss_and_gradient(point, &mut gradients);
    let mut worst =
        (-1.0, GradientCheck { passed: false, coordinate: 0, gradient: 0.0, difference: 0.0 });
    for coordinate in (0..point.len()).step_by(point.len().div_ceil(most)) {
        let (w, gradient) = (point[coordinate], gradients[coordinate].wide());
        let mut slope = |step: f64| {
            let ends = [w + F::of(step), w - F::of(step)];
            let [right, left] = ends.map(|end| {
                moved[coordinate] = end;
                objective.loss(&moved)
            });
            moved[coordinate] = w;
            (right - left) / (ends[0] - ends[1]).wide()
        };
        let mut step = epsilon.cbrt() * w.wide().abs().max(1.0);
        let mut coarse = slope(2.0 * step);
        if !coarse.is_finite() {
            // The edge of the domain is near, most likely at zero.
            step = epsilon.cbrt() * w.wide().abs();
            coarse = slope(2.0 * step);
        }
        let difference = slope(step);
        let doubt = epsilon.cbrt() * difference.abs()
            + 2.0 * (coarse - difference).abs()
            + 16.0 * epsilon * loss.abs() / step;
        let misfit = (gradient - difference).abs() / doubt.max(f64::MIN_POSITIVE);
        if misfit > worst.0 || misfit.is_nan() {
            worst =
                (misfit, GradientCheck { passed: misfit <= 1.0, coordinate, gradient, difference });
        }
    }
    worst.1
}

impl fmt::Display for GradientCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.passed {
            return f.write_str("The gradient matches finite differences of the loss.");
        }
        let (gradient, difference) = (Rounded(self.gradient, 6), Rounded(self.difference, 6));
        write!(
            f,
            "The gradient is wrong: coordinate {} is {gradient}, but finite differences of the loss give {difference}.",
            self.coordinate
        )
    }
}

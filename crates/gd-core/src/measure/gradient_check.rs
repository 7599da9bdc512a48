use crate::linear_algebra::{add_scaled, norm};
use crate::objective::{Difference, checked_point, unless_failed};
use crate::{Batch, Coordinate, Error, Objective, Real, Rounded};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The most coordinates that are checked to explain a run.
const SPOT_CHECKS: usize = 16;

/// The coordinate in which a gradient agrees least with what it should be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GradientCheck {
    /// Whether they agree there as closely as can be told.
    pub passed: bool,
    /// The coordinate, counted from 0.
    pub coordinate: usize,
    /// What the objective's gradient says.
    pub gradient: f64,
    /// What it should say.
    pub difference: f64,
    /// Whether the fault is in batches: `gradient` is then what they add up to.
    #[serde(default)]
    pub in_batches: bool,
}

/// Compares the objective's gradient at `point` with finite differences of its loss, at four or more
/// losses a coordinate. If it has rows, the gradients of three batches that cover them must also add up
/// to the whole, as a sum or a weighted mean.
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
    point: impl IntoIterator<Item: Coordinate<F>>,
) -> Result<GradientCheck, Error> {
    let point = checked_point(objective, point)?;
    let whole = against_differences(objective, &point, point.len());
    let check = whole.passed.then(|| against_batches(objective, &point)).flatten().unwrap_or(whole);
    unless_failed(objective, &point, f64::NAN).map(|()| check)
}

/// A clear fault in a few of the coordinates, or in the batches of a run that has some.
pub(crate) fn find_mismatch<F: Real>(
    objective: &(impl Objective<F> + ?Sized),
    point: &[F],
    in_batches: bool,
) -> Option<GradientCheck> {
    Some(against_differences(objective, point, SPOT_CHECKS))
        .filter(|check| !check.passed && (check.gradient - check.difference).is_finite())
        .or_else(|| in_batches.then(|| against_batches(objective, point)).flatten())
}

/// Checks at most `most` evenly spaced coordinates.
fn against_differences<F: Real>(
    objective: &(impl Objective<F> + ?Sized),
    point: &[F],
    most: usize,
) -> GradientCheck {
    let (mut moved, mut gradients) = (point.to_vec(), point.to_vec());
    let loss = objective.loss_and_gradient(point, &mut gradients);
    worst((0..point.len()).step_by(point.len().div_ceil(most)).map(|i| {
        let found = Difference::partial(|w| objective.loss(w), loss, &mut moved, i);
        (i, gradients[i].wide(), found.derivative, found.error)
    }))
}

/// A fault in the batches, if there is one.
fn against_batches<F: Real>(
    objective: &(impl Objective<F> + ?Sized),
    point: &[F],
) -> Option<GradientCheck> {
    let rows = Some(objective.rows()).filter(|&rows| rows > 1)?;
    // Batches of unequal sizes and of both kinds, none but the first beginning at row 0.
    let (first, second) = (rows.div_ceil(7), rows.div_ceil(3));
    let rest: Vec<_> = (second..rows).rev().collect();
    let batches = [Batch::Span(0, first), Batch::Span(first, second), Batch::List(&rest)];
    let [mut whole, mut part, mut total, mut sizes] =
        [(); 4].map(|()| vec![F::zero(); point.len()]);
    objective.gradient(point, Batch::All, &mut whole);
    for batch in batches.into_iter().filter(|batch| batch.count(rows) > 0) {
        objective.gradient(point, batch, &mut part);
        let share = if objective.is_sum() { 1.0 } else { batch.count(rows) as f64 / rows as f64 };
        add_scaled(&mut total, share, &part);
        sizes.iter_mut().zip(&part).for_each(|(size, part)| *size += F::of(share) * part.abs());
    }
    // A coordinate whose terms cancel within every batch still has their rounding.
    let (epsilon, all) = (F::epsilon().wide(), norm(&sizes));
    let error = |i: usize| epsilon.sqrt() * sizes[i].wide() + 64.0 * epsilon * all;
    let check = worst((0..point.len()).map(|i| (i, total[i].wide(), whole[i].wide(), error(i))));
    (!check.passed).then_some(GradientCheck { in_batches: true, ..check })
}

/// The worst of some comparisons: coordinate, value found, value expected and error allowed.
fn worst(comparisons: impl Iterator<Item = (usize, f64, f64, f64)>) -> GradientCheck {
    let checks = comparisons.map(|(coordinate, gradient, difference, error)| {
        let misfit = ((gradient - difference) / error.max(f64::MIN_POSITIVE)).abs();
        let passed = misfit <= 1.0;
        (misfit, GradientCheck { passed, coordinate, gradient, difference, in_batches: false })
    });
    checks.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1
}

impl fmt::Display for GradientCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { coordinate, .. } = self;
        let (found, expected) = (Rounded(self.gradient, 6), Rounded(self.difference, 6));
        if self.passed {
            f.write_str("The gradient matches finite differences of the loss.")
        } else if self.in_batches {
            write!(
                f,
                "The gradient of a batch is wrong: in coordinate {coordinate} the batches add up to {found}, but all rows give {expected}."
            )
        } else {
            write!(
                f,
                "The gradient is wrong: coordinate {coordinate} is {found}, but finite differences of the loss give {expected}."
            )
        }
    }
}

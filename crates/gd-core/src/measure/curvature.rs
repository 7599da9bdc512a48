use super::eigenvalues;
use crate::linear_algebra::{add_scaled, dot, irregular, norm, scale, subtract};
use crate::objective::{Difference, checked_point, unless_failed};
use crate::{Batch, Coordinate, Error, Method, Momentum, Objective, Problem, Real, Rounded};
use ndarray::Array2;
use serde::{Deserialize, Serialize};
use std::fmt;

/// Up to this many variables the whole Hessian is measured, at nine or more gradients a column.
const DENSE: usize = 20;
/// Above that, the most products with the Hessian, at two gradients each.
const PRODUCTS: usize = 90;

/// The extreme curvatures (eigenvalues of the Hessian) at a point, and what follows from them.
///
/// ```
/// use gd_core::{Curvature, vector};
///
/// let valley = vector(
///     |w| 20.0 * w[0] * w[0] + w[1] * w[1],
///     |w, mut g| (g[0], g[1]) = (40.0 * w[0], 2.0 * w[1]),
/// );
/// let curvature = Curvature::at(&valley, [-2.0, -4.0])?;
/// assert!((curvature.condition_number().unwrap() - 20.0).abs() < 1e-6);
/// assert!((curvature.stable_rate(0.0).unwrap() - 0.05).abs() < 1e-9);
/// # Ok::<(), gd_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Curvature {
    /// The smallest curvature; negative at a saddle or a maximum.
    pub smallest: f64,
    /// The largest curvature.
    pub largest: f64,
    /// Whether the estimates settled. If not, they are bounds: the true smallest may be smaller, and
    /// the true largest and the condition number larger.
    pub settled: bool,
}

impl Curvature {
    /// Estimates the curvatures from about 200 gradients at most: from the whole Hessian for up to 20
    /// variables, whatever their units, and otherwise by Lanczos's method.
    ///
    /// # Errors
    /// If the point has the wrong length, or the gradient is not finite around it.
    pub fn at<F: Real>(
        objective: &(impl Objective<F> + ?Sized),
        point: impl IntoIterator<Item: Coordinate<F>>,
    ) -> Result<Self, Error> {
        let point = checked_point(objective, point)?;
        let found = Self::of(&Problem::bare(objective), &point, Batch::All);
        unless_failed(objective, &point, f64::NAN)?;
        found.ok_or(Error::NotFinite("the gradient near the point"))
    }

    /// κ, the largest curvature over the smallest, if both are positive.
    pub fn condition_number(&self) -> Option<f64> {
        (self.smallest > 0.0).then(|| self.largest / self.smallest)
    }

    /// The largest stable rate with momentum `mu`, 2·(1 + μ)/largest. Plain descent has μ = 0.
    pub fn stable_rate(&self, mu: f64) -> Option<f64> {
        Momentum { mu }.stable_rate(self.largest)
    }

    /// The rate at which plain descent is fastest on a quadratic with these curvatures.
    pub fn best_rate(&self) -> Option<f64> {
        self.condition_number().map(|_| 2.0 / (self.largest + self.smallest))
    }

    /// The rate and momentum (η, μ) that are fastest on such a quadratic (Polyak, 1964).
    pub fn best_rate_and_momentum(&self) -> Option<(f64, f64)> {
        let (low, high) = (self.smallest.sqrt(), self.largest.sqrt());
        self.condition_number()
            .map(|_| ((2.0 / (high + low)).powi(2), ((high - low) / (high + low)).powi(2)))
    }

    /// Differences err by about √ε times `unit`. Where that swamps the smallest curvature, only a
    /// bound on it is known.
    fn with_error<F: Real>(self, unit: f64) -> Self {
        let error = F::epsilon().wide().sqrt() * unit;
        let is_swamped = self.smallest.abs() < 10.0 * error;
        if is_swamped {
            Self { smallest: self.smallest + error, settled: false, ..self }
        } else {
            self
        }
    }

    /// The curvature of the loss on `batch`, with its L2 penalty.
    pub(crate) fn of<F: Real, O: Objective<F> + ?Sized>(
        problem: &Problem<O>,
        point: &[F],
        batch: Batch<'_>,
    ) -> Option<Self> {
        let zeros = || vec![F::zero(); point.len()];
        let mut hessian =
            Hessian { problem, point, batch, moved: zeros(), ends: [zeros(), zeros()] };
        let found = if point.len() <= DENSE { hessian.dense() } else { hessian.lanczos() };
        found.filter(|found| (found.largest - found.smallest).is_finite())
    }
}

/// Products with the Hessian, as central differences of the gradient.
struct Hessian<'a, F, O: ?Sized> {
    problem: &'a Problem<'a, O>,
    point: &'a [F],
    batch: Batch<'a>,
    moved: Vec<F>,
    ends: [Vec<F>; 2],
}

impl<F: Real, O: Objective<F> + ?Sized> Hessian<'_, F, O> {
    fn gradient(&mut self, direction: &[F], distance: f64, end: usize) -> &[F] {
        self.moved.copy_from_slice(self.point);
        add_scaled(&mut self.moved, distance, direction);
        self.problem.objective.gradient(&self.moved, self.batch, &mut self.ends[end]);
        &self.ends[end]
    }

    /// The step that suits differences along a `direction` of length 1.
    fn step_along(&mut self, direction: &[F]) -> f64 {
        let size = direction.iter().zip(self.point).map(|(&d, &w)| (d * w).wide().abs()).sum();
        let mut derivative = |distance| dot(self.gradient(direction, distance, 0), direction);
        let here = derivative(0.0);
        Difference::of::<F>(derivative, here, size).step
    }

    fn product(&mut self, direction: &[F], step: f64, out: &mut [F]) {
        self.gradient(direction, step, 0);
        self.gradient(direction, -step, 1);
        subtract(out, &self.ends[0], &self.ends[1]);
        let l2 = self.problem.l2 * self.problem.share(self.batch);
        for (i, (product, &v)) in out.iter_mut().zip(direction).enumerate() {
            let ridge = l2 * self.problem.objective.penalty_factor(i);
            *product = *product / F::of(2.0 * step) + F::of(ridge) * v;
        }
    }

    fn dense(&mut self) -> Option<Curvature> {
        let size = self.point.len();
        let (mut matrix, mut column) = (Array2::zeros((size, size)), self.point.to_vec());
        for j in 0..size {
            let axis: Vec<_> = (0..size).map(|i| F::of(f64::from(i == j))).collect();
            let step = self.step_along(&axis);
            // Richardson's extrapolation.
            for (step, weight) in [(step, 4.0 / 3.0), (2.0 * step, -1.0 / 3.0)] {
                self.product(&axis, step, &mut column);
                matrix
                    .row_mut(j)
                    .iter_mut()
                    .zip(&column)
                    .for_each(|(to, entry)| *to += weight * entry.wide());
            }
        }
        let matrix: Array2<f64> = (&matrix + &matrix.t()) / 2.0;
        // Entries err by a share of √(Hᵢᵢ·Hⱼⱼ), so the matrix with ones on its diagonal shows the damage.
        let roots = matrix.diag().mapv(|entry| if entry == 0.0 { 1.0 } else { entry.abs().sqrt() });
        let scaled =
            Array2::from_shape_fn((size, size), |(i, j)| matrix[[i, j]] / roots[i] / roots[j]);
        let [smallest, largest] =
            matrix.sum().is_finite().then(|| eigenvalues::of_dense(matrix))?;
        let unit = (smallest / eigenvalues::of_dense(scaled)[0]).abs().min(largest.abs());
        Some(Curvature { smallest, largest, settled: true }.with_error::<F>(if size > 1 {
            unit
        } else {
            0.0
        }))
    }

    fn lanczos(&mut self) -> Option<Curvature> {
        let (dimension, noise) = (self.point.len(), F::epsilon().wide().sqrt());
        // An irregular start has a part along every eigenvector.
        let mut next: Vec<_> = (0..dimension).map(|i| F::of(irregular(i, 0))).collect();
        let (mut length, mut step) = (norm(&next), None);
        let (mut basis, mut tridiagonal): (Vec<Vec<F>>, Vec<(f64, f64)>) = Default::default();
        let ([mut smallest, mut largest], mut settled) =
            ([f64::INFINITY, f64::NEG_INFINITY], false);
        while !settled && tridiagonal.len() < PRODUCTS {
            scale(&mut next, length.recip());
            let direction = next.clone();
            let step = *step.get_or_insert_with(|| self.step_along(&direction));
            self.product(&direction, step, &mut next);
            tridiagonal.push((dot(&next, &direction), if basis.is_empty() { 0.0 } else { length }));
            // In many dimensions only the last two directions are kept, which bounds the memory.
            if dimension > PRODUCTS && basis.len() == 2 {
                basis.remove(0);
            }
            basis.push(direction);
            for earlier in basis.iter().rev().chain(&basis) {
                let overlap = dot(&next, earlier);
                add_scaled(&mut next, -overlap, earlier);
            }
            length = Some(norm(&next)).filter(|length| length.is_finite())?;
            let before = [smallest, largest];
            [smallest, largest] = eigenvalues::of_tridiagonal(&tridiagonal);
            let still = |old: f64, new: f64| (old - new).abs() <= noise * new.abs();
            settled = tridiagonal.len() == dimension
                || length <= noise * smallest.abs().min(largest.abs())
                || (dimension > PRODUCTS
                    && still(before[0], smallest)
                    && still(before[1], largest));
        }
        Some(Curvature { smallest, largest, settled }.with_error::<F>(largest.abs()))
    }
}

impl fmt::Display for Curvature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (least, most) = if self.settled { ("", "") } else { ("at least ", "at most ") };
        let [smallest, largest] = [self.smallest, self.largest].map(|value| Rounded(value, 3));
        if self.smallest == self.largest {
            return write!(f, "the curvature is {largest}");
        }
        write!(f, "the curvature runs from {most}{smallest} to {least}{largest}")?;
        self.condition_number().map_or(Ok(()), |kappa| {
            write!(f, ", so the condition number κ is {least}{}", Rounded(kappa, 3))
        })
    }
}

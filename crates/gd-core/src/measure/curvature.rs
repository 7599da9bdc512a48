use crate::linear_algebra::{add_scaled, dot, irregular, norm, scale, subtract};
use crate::objective::check_point;
use crate::{Batch, Error, Objective, Problem, Real, Settings};
use serde::{Deserialize, Serialize};

/// The most products with the Hessian, at two gradients each.
const PRODUCTS: usize = 100;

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
    /// Estimates the curvatures from at most 200 gradients, by Lanczos's method.
    ///
    /// # Errors
    /// If the point has the wrong length, or the gradient is not finite around it.
    pub fn at<F: Real>(
        objective: &(impl Objective<F> + ?Sized),
        point: impl IntoIterator<Item = F>,
    ) -> Result<Self, Error> {
        let point: Vec<F> = point.into_iter().collect();
        check_point(objective, &point)?;
        Self::of(&Problem { objective, settings: &Settings::default() }, &point, Batch::All)
            .ok_or(Error::NotFinite("the gradient near the point"))
    }

    /// κ, the largest curvature over the smallest, if both are positive.
    pub fn condition_number(&self) -> Option<f64> {
        (self.smallest > 0.0).then(|| self.largest / self.smallest)
    }

    /// The largest stable rate with momentum `mu`, 2·(1 + μ)/largest. Plain descent has μ = 0.
    pub fn stable_rate(&self, mu: f64) -> Option<f64> {
        crate::Method::stable_rate(&crate::Momentum { mu }, self.largest)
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

    /// The curvature of the loss on `batch`, with its L2 penalty.
    pub(crate) fn of<F: Real, O: Objective<F> + ?Sized>(
        problem: &Problem<O>,
        point: &[F],
        batch: Batch<'_>,
    ) -> Option<Self> {
        let (epsilon, size) = (F::epsilon().wide(), norm(point));
        let least = point.iter().fold(size, |least, w| least.min(w.wide().abs()));
        // The second step keeps clear of the edge of the domain, which is most likely at zero.
        [epsilon.cbrt().max(epsilon.sqrt() * size), epsilon.cbrt() * least]
            .into_iter()
            .find_map(|step| lanczos(problem, point, batch, step))
    }
}

fn lanczos<F: Real, O: Objective<F> + ?Sized>(
    problem: &Problem<O>,
    point: &[F],
    batch: Batch<'_>,
    step: f64,
) -> Option<Curvature> {
    let dimension = point.len();
    let (noise, l2) = (F::epsilon().wide().sqrt(), problem.settings.l2 * problem.share(batch));
    let (mut moved, mut ends) = (point.to_vec(), [point.to_vec(), point.to_vec()]);
    // An irregular start has a part along every eigenvector.
    let mut next = irregular(dimension, 1);
    let mut length = norm(&next);
    let (mut basis, mut tridiagonal): (Vec<Vec<F>>, Vec<(f64, f64)>) = Default::default();
    let mut found =
        Curvature { smallest: f64::INFINITY, largest: f64::NEG_INFINITY, settled: false };
    while !found.settled && tridiagonal.len() < PRODUCTS {
        scale(&mut next, length.recip());
        let direction = next.clone();
        for (gradient, step) in ends.iter_mut().zip([step, -step]) {
            moved.copy_from_slice(point);
            add_scaled(&mut moved, step, &direction);
            problem.objective.gradient(&moved, batch, gradient);
        }
        subtract(&mut next, &ends[0], &ends[1]);
        for (i, (product, &v)) in next.iter_mut().zip(&direction).enumerate() {
            *product =
                *product / F::of(2.0 * step) + F::of(l2 * problem.objective.penalty_factor(i)) * v;
        }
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
        length = norm(&next);
        if !length.is_finite() {
            return None;
        }
        let [smallest, largest] =
            [0, tridiagonal.len() - 1].map(|rank| eigenvalue(&tridiagonal, rank));
        let still = |old: f64, new: f64| (old - new).abs() <= noise * new.abs();
        let exhausted =
            tridiagonal.len() == dimension || length <= noise * smallest.abs().min(largest.abs());
        let settled = exhausted
            || (dimension > PRODUCTS
                && still(found.smallest, smallest)
                && still(found.largest, largest));
        found = Curvature { smallest, largest, settled };
    }
    Some(found)
}

/// The eigenvalue with `rank` others below it, by bisection on Sturm's sequence. Each row of the
/// symmetric tridiagonal matrix is its diagonal entry and the entry before that.
fn eigenvalue(rows: &[(f64, f64)], rank: usize) -> f64 {
    let bound = rows.iter().map(|(diagonal, before)| diagonal.abs() + 2.0 * before).sum::<f64>();
    let (mut low, mut high) = (-bound, bound);
    for _ in 0..80 {
        let (middle, mut pivot) = ((low + high) / 2.0, 1.0);
        let below = rows.iter().filter(|(diagonal, before)| {
            pivot = diagonal - middle - before * (before / pivot);
            pivot < 0.0
        });
        if below.count() > rank { high = middle } else { low = middle }
    }
    low
}

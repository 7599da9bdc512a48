//! Objectives from closures.

use crate::{Batch, Objective, Real};
use ndarray::{ArrayView1, ArrayViewMut1};

/// An objective of one variable, from a function and its derivative.
pub fn scalar<F: Real>(loss: impl Fn(F) -> F, derivative: impl Fn(F) -> F) -> impl Objective<F> {
    Closures {
        loss: move |w: &[F]| loss(w[0]),
        gradient: move |w: &[F], g: &mut [F]| g[0] = derivative(w[0]),
        dimension: Some(1),
    }
}

/// An objective of any number of variables, from a function and one that writes its gradient.
///
/// ```
/// use gd_core::{Descent, Lbfgs, vector};
///
/// let bowl = vector(|w| w.dot(&w), |w, mut g| g.assign(&(&w * 2.0)));
/// let found = Descent::new(&bowl, Lbfgs::default()).minimize([3.0, -4.0])?;
/// assert!(found.loss < 1e-20);
/// # Ok::<(), gd_core::Error>(())
/// ```
pub fn vector<F: Real>(
    loss: impl Fn(ArrayView1<F>) -> F,
    gradient: impl Fn(ArrayView1<F>, ArrayViewMut1<F>),
) -> impl Objective<F> {
    Closures {
        loss: move |w: &[F]| loss(w.into()),
        gradient: move |w: &[F], g: &mut [F]| gradient(w.into(), g.into()),
        dimension: None,
    }
}

struct Closures<L, G> {
    loss: L,
    gradient: G,
    dimension: Option<usize>,
}

impl<F: Real, L: Fn(&[F]) -> F, G: Fn(&[F], &mut [F])> Objective<F> for Closures<L, G> {
    #[inline]
    fn loss(&self, weights: &[F]) -> f64 {
        (self.loss)(weights).wide()
    }

    #[inline]
    fn gradient(&self, weights: &[F], _: Batch<'_>, gradient: &mut [F]) {
        (self.gradient)(weights, gradient);
    }

    fn dimension(&self) -> Option<usize> {
        self.dimension
    }
}

//! Test functions with no data.

mod quadratic;

pub use quadratic::Quadratic;

use gd_core::{Batch, Objective, Real};

/// x² + 5 sin x, the first lecture's function. Its minimum is at −1.1105105.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sine;

impl Sine {
    /// The function at `x`.
    pub fn value(x: f64) -> f64 {
        x * x + 5.0 * x.sin()
    }

    /// The derivative at `x`.
    pub fn slope(x: f64) -> f64 {
        2.0 * x + 5.0 * x.cos()
    }
}

/// 0.3x⁴ − 0.1x³ − 2x² − 0.8x, with a local minimum at −1.586346 and the global one at 2.042137.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quartic;

impl Quartic {
    /// The function at `x`.
    pub fn value(x: f64) -> f64 {
        (((0.3 * x - 0.1) * x - 2.0) * x - 0.8) * x
    }

    /// The derivative at `x`.
    pub fn slope(x: f64) -> f64 {
        ((1.2 * x - 0.3) * x - 4.0) * x - 0.8
    }
}

macro_rules! objective_of_one_variable {
    ($($function:ty),*) => {$(
        impl<F: Real> Objective<F> for $function {
            fn loss(&self, w: &[F]) -> f64 {
                Self::value(w[0].wide())
            }

            fn gradient(&self, w: &[F], _: Batch<'_>, gradient: &mut [F]) {
                gradient[0] = F::of(Self::slope(w[0].wide()));
            }

            fn dimension(&self) -> Option<usize> {
                Some(1)
            }
        }
    )*};
}

objective_of_one_variable!(Sine, Quartic);

/// Rosenbrock's curved valley in any dimension: Σ steepness·(wᵢ₊₁ − wᵢ²)² + (1 − wᵢ)². Its minimum is 0,
/// where every weight is 1.
#[derive(Clone, Copy, Debug)]
pub struct Rosenbrock {
    /// How steep the valley's walls are; 100 by default.
    pub steepness: f64,
}

impl Default for Rosenbrock {
    fn default() -> Self {
        Self { steepness: 100.0 }
    }
}

impl Rosenbrock {
    /// For each pair of neighbours: the first weight, how far up the wall it is, and how far along the floor.
    fn terms<F: Real>(w: &[F]) -> impl Iterator<Item = (f64, f64, f64)> {
        w.windows(2)
            .map(|pair| (pair[0].wide(), pair[1].wide()))
            .map(|(x, y)| (x, y - x * x, 1.0 - x))
    }
}

impl<F: Real> Objective<F> for Rosenbrock {
    fn loss(&self, w: &[F]) -> f64 {
        Self::terms(w).map(|(_, wall, floor)| self.steepness * wall * wall + floor * floor).sum()
    }

    fn gradient(&self, w: &[F], _: Batch<'_>, gradient: &mut [F]) {
        let mut from_previous = 0.0;
        for (g, (x, wall, floor)) in gradient.iter_mut().zip(Self::terms(w)) {
            *g = F::of(from_previous - 4.0 * self.steepness * x * wall - 2.0 * floor);
            from_previous = 2.0 * self.steepness * wall;
        }
        if let Some(last) = gradient.last_mut() {
            *last = F::of(from_previous);
        }
    }
}

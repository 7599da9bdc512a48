//! How much of a loss and a gradient is rounding error.

use crate::linear_algebra::irregular;
use crate::{Objective, Point, Problem, Real};

/// How many units in the last place a weight is nudged by, at most.
const NUDGE: f64 = 16.0;

/// What changes when the weights are nudged in their last few bits, which stirs up any terms that cancel.
pub(crate) struct Rounding {
    pub loss: f64,
    /// Whether each derivative is smaller than its change, and so zero as far as can be told.
    pub is_zero: Vec<bool>,
    /// Σ|Δg·Δw|: what the nudge alone is worth in loss.
    pub nudge: f64,
}

impl Rounding {
    /// Takes two gradients.
    pub fn at<F: Real, O: Objective<F> + ?Sized>(problem: &Problem<O>, point: &Point<F>) -> Self {
        let epsilon = F::epsilon().wide();
        let mut found = Self {
            loss: epsilon * point.loss.abs(),
            is_zero: point.gradient.iter().map(|g| g.is_zero()).collect(),
            nudge: 0.0,
        };
        let mut nudged = point.clone();
        for pattern in [1, 2] {
            for (i, (to, &w)) in nudged.weights.iter_mut().zip(&point.weights).enumerate() {
                let moved = w + w * F::of(NUDGE * epsilon * irregular(i, pattern));
                *to = if problem.on_corner(i, w) { w } else { problem.clamp(i, moved) };
            }
            problem.evaluate(&mut nudged);
            if !nudged.is_finite() {
                continue;
            }
            found.loss = found.loss.max((nudged.loss - point.loss).abs());
            for (i, is_zero) in found.is_zero.iter_mut().enumerate() {
                let change = (nudged.gradient[i] - point.gradient[i]).abs();
                *is_zero |= point.gradient[i].abs() <= change;
                found.nudge += change.wide() * (nudged.weights[i] - point.weights[i]).wide().abs();
            }
        }
        found
    }

    /// Whether the whole gradient is zero as far as can be told.
    pub fn is_stationary(&self) -> bool {
        self.is_zero.iter().all(|&is_zero| is_zero)
    }
}

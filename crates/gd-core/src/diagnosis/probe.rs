//! Walks in straight lines from a point, to feel whether the ground rises or falls.

use crate::linear_algebra::{add_scaled, dot, irregular, norm};
use crate::{Objective, Point, Problem, Real};

/// What a change of `weight` is compared with. A large weight may be a mere offset, so it counts little.
fn unit<F: Real>(weight: F) -> f64 {
    1.0 + 1e-3 * weight.wide().abs()
}

/// The length of `step`, in the units of `weights`.
pub(super) fn length<F: Real>(step: &[F], weights: &[F]) -> f64 {
    step.iter().zip(weights).fold(0.0, |length, (s, &w)| length.hypot(s.wide() / unit(w)))
}

/// What a walk met.
pub(super) struct Walk<F> {
    /// A point that is lower than the origin, and not far from it.
    pub lower: Option<Vec<F>>,
    /// Whether the way down grew steeper.
    pub steepened: bool,
    pub end: End,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    /// The loss rose above that of the origin.
    Rise,
    /// A bound, or the edge of the domain.
    Wall,
    /// Neither, however far it went.
    Open,
}

pub(super) struct Probe<'a, F, O: ?Sized> {
    pub problem: &'a Problem<'a, O>,
    pub origin: Point<F>,
    /// Whether the gradient is next to nothing, compared with the gradients around it.
    pub is_level: bool,
    /// A change of the loss that the origin's own rounding could explain.
    noise: f64,
}

impl<'a, F: Real, O: Objective<F> + ?Sized> Probe<'a, F, O> {
    pub fn new(problem: &'a Problem<O>, weights: Vec<F>) -> Self {
        let mut origin = Point::at(weights);
        problem.evaluate(&mut origin);
        let mut probe = Self { problem, origin, is_level: false, noise: 0.0 };
        let (epsilon, aside) = (F::epsilon().wide(), probe.askew(1));
        let around = [1e-2, -1e-2, 1e-4, -1e-4, 1e-6, -1e-6]
            .map(|distance| norm(&probe.towards(&aside, distance).gradient));
        let steepest = around.into_iter().filter(|slope| slope.is_finite()).fold(0.0, f64::max);
        probe.is_level = norm(&probe.origin.gradient) <= epsilon.powf(0.25) * steepest;
        // A weight that belongs at zero is as good as there once it is within rounding of 1.
        let curvature = 100.0 * steepest / norm(&aside).max(1.0);
        probe.noise = probe.rounding(&probe.origin) + 100.0 * epsilon * epsilon * curvature;
        probe
    }

    /// The `index`-th direction that lines up with nothing.
    pub fn askew(&self, index: usize) -> Vec<F> {
        let weights = &self.origin.weights;
        let parts = irregular::<F>(weights.len(), index).into_iter().zip(weights);
        parts.map(|(part, &w)| part * F::of(unit(w))).collect()
    }

    /// The point `distance` units along `direction`, or the nearest one within the bounds.
    pub fn towards(&self, direction: &[F], distance: f64) -> Point<F> {
        let mut point = self.origin.clone();
        add_scaled(&mut point.weights, distance, &self.one_unit_of(direction));
        self.problem.clamp_all(&mut point.weights);
        self.problem.evaluate(&mut point);
        point
    }

    fn one_unit_of(&self, direction: &[F]) -> Vec<F> {
        let length = length(direction, &self.origin.weights);
        direction.iter().map(|d| F::of(d.wide() / length)).collect()
    }

    /// How much higher `point` is than the origin; 0 if rounding could explain the difference.
    pub fn height(&self, point: &Point<F>) -> f64 {
        let change = point.loss - self.origin.loss;
        let is_noise = change.is_finite() && change.abs() <= self.noise + self.rounding(point);
        if is_noise { 0.0 } else { change }
    }

    /// Walks along `direction`, or against it if `sign` is −1, at distances that grow fourfold.
    pub fn walk(&self, direction: &[F], sign: f64) -> Walk<F> {
        let direction = self.one_unit_of(direction);
        let first_slope = sign * dot(&self.origin.gradient, &direction);
        let mut walk = Walk { lower: None, steepened: false, end: End::Open };
        for far in (-20..=15).map(|power| 4f64.powi(power)) {
            let there = self.towards(&direction, sign * far);
            let (height, slope) = (self.height(&there), sign * dot(&there.gradient, &direction));
            // Close by, a change that the slope does not account for comes from terms that cancel.
            let is_real = far > 1e-2 || (0.0..=4.0).contains(&(height / (slope * far)));
            if height.is_nan() || (far > 1.0 && there.weights == self.origin.weights) {
                return Walk { end: End::Wall, ..walk };
            } else if height > 0.0 && is_real {
                return Walk { end: End::Rise, ..walk };
            } else if height < 0.0 && is_real && far > 1e-4 {
                walk.steepened |= slope < 2.0 * first_slope.min(0.0) || height.is_infinite();
                if walk.lower.is_none() || far < 0.1 {
                    walk.lower = Some(there.weights);
                }
                if height.is_infinite() {
                    break;
                }
            }
        }
        walk
    }

    /// The likely rounding error of the loss at `point`. Terms as large as Σ wᵢ·Hᵢⱼ·wⱼ may have
    /// cancelled in it.
    fn rounding(&self, point: &Point<F>) -> f64 {
        const NUDGE: f64 = 1e-4;
        let mut nudged = point.clone();
        for (w, share) in nudged.weights.iter_mut().zip(irregular::<F>(point.weights.len(), 1)) {
            *w += *w * share * F::of(NUDGE);
        }
        self.problem.clamp_all(&mut nudged.weights);
        self.problem.evaluate(&mut nudged);
        let terms = point.weights.iter().zip(point.gradient.iter().zip(&nudged.gradient));
        let terms = terms.map(|(&w, (&g, &nudged))| w.wide() * (nudged - g).wide() / NUDGE);
        let errors = terms.chain([point.loss]).map(|term| 16.0 * F::epsilon().wide() * term.abs());
        errors.filter(|error| error.is_finite()).sum()
    }
}

//! The ground around a point that descent does not leave: what is rounding there, and how long a kick is.

use super::ROUNDING_MARGIN;
use super::descend::Surveyor;
use crate::linear_algebra::dot;
use crate::measure::Rounding;
use crate::{Point, Real};
use std::ops::Range;

/// A kick has been undone when this share of it is left, or ten times that where descents are brief.
/// Descent never shrinks the part of a kick that lies along a flat or downward direction, and an
/// irregular kick has a part along each.
pub(super) const RETURNED: f64 = 1e-3;
/// An irrational share of a step, which rounding errors do not fall in with.
const PARTWAY: f64 = 0.381_966;

pub(super) struct Ground<'a, F: Real> {
    pub surveyor: &'a Surveyor<'a, F>,
    pub origin: &'a Point<F>,
    /// A change of the loss that means nothing.
    pub noise: f64,
    /// Whether rounding the weights alone moves the loss by a real share of its whole fall.
    pub is_blurred: bool,
    /// What a kick along one axis is worth in loss, and the scales over such kicks.
    pub worth: f64,
    pub scales: Vec<f64>,
}

/// How the loss changes from one point to another.
#[derive(Clone, Copy, Default)]
pub(super) struct Change {
    /// In units of the noise; 0 if that explains it, and infinite outside the domain.
    pub rise: f64,
    /// Whether it is a fall that grows steeper, as from a saddle.
    pub steepens: bool,
}

impl<'a, F: Real> Ground<'a, F> {
    /// The loss at `origin` may be `slack` above its bottom.
    pub fn new(surveyor: &'a Surveyor<'a, F>, origin: &'a Point<F>, slack: f64) -> Self {
        let (rounding, epsilon) = (Rounding::at(&surveyor.problem, origin), F::epsilon().wide());
        let noise = ROUNDING_MARGIN * rounding.loss + slack;
        // Where loss and weights are all zero, rounding sets no scale and any small one will do.
        let noise = if noise > f64::MIN_POSITIVE / epsilon { noise } else { epsilon.powi(4) };
        // A kick must be long enough for its return to stand out from the weights' rounding and the slack.
        let worth = noise.max(rounding.nudge * epsilon.powf(-0.6)).max(slack / RETURNED.powi(2));
        let scales = surveyor.probing.scales_worth(&surveyor.problem, origin, worth);

        let mut ways = origin.weights.iter().zip(&surveyor.ranges);
        let has_travelled = ways.any(|(w, range)| *range > w.wide().abs() / 2.0);
        let fall = surveyor.problem.noise / (ROUNDING_MARGIN * epsilon);
        let is_blurred = has_travelled && fall > 0.0 && rounding.nudge > epsilon.sqrt() * fall;
        Self { surveyor, origin, is_blurred, noise, worth, scales }
    }

    pub fn places(&self) -> Range<usize> {
        0..self.scales.len()
    }

    /// The length of a kick along axis `i`.
    pub fn kick(&self, i: usize) -> f64 {
        (self.scales[i] * self.worth.sqrt()).max(f64::MIN_POSITIVE)
    }

    pub fn is_level_with(&self, point: &Point<F>) -> bool {
        self.change(self.origin, point, false).rise == 0.0
    }

    /// Terms that cancel can make a change that measuring the rounding misses. So the gradient must
    /// account for it, or it must grow evenly on the way, or, between points that are `far` apart, it
    /// must exceed the rounding of terms as large as Σ cᵢ·wᵢ².
    pub fn change(&self, from: &Point<F>, to: &Point<F>, far: bool) -> Change {
        let (problem, change) = (&self.surveyor.problem, to.loss - from.loss);
        if !to.is_finite() {
            let is_endless = to.loss == f64::NEG_INFINITY;
            return Change {
                rise: if is_endless { to.loss } else { f64::INFINITY },
                steepens: is_endless,
            };
        } else if change.abs() <= self.noise {
            return Change::default();
        }
        let rounding = Rounding::at(problem, to);
        let noise = self.noise + ROUNDING_MARGIN * rounding.loss;
        let step =
            Vec::from_iter(to.weights.iter().zip(&from.weights).map(|(&to, &from)| to - from));
        let between =
            problem.point_at(from.weights.iter().zip(&step).map(|(&w, &s)| w + F::of(PARTWAY) * s));
        // The share of the change that the gradient at each of the three points would give.
        let [first, middle, last] =
            [from, &between, to].map(|at| dot(&at.gradient, &step) / change);
        let is_accounted_for = first.max(middle).max(last) >= 0.125;
        let is_even = ((between.loss - from.loss) / change - PARTWAY).abs() < 1e-3;
        let is_large = far && ROUNDING_MARGIN * F::epsilon().wide() * change.abs() > rounding.nudge;
        if change.abs() <= noise || !(is_accounted_for || is_even || is_large) {
            return Change::default();
        }
        Change {
            rise: change / noise,
            steepens: change < 0.0 && middle.max(last).min(1.0) > 4.0 * first.abs(),
        }
    }
}

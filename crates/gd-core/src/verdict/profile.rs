//! Follows a valley by its profile: the least loss for each value of one variable.

use super::descend::Surveyor;
use super::ground::Ground;
use super::shape::Shape;
use crate::{Point, Problem, Real};

/// The factor by which the distance grows from one point of a profile to the next.
const STRIDE: f64 = 16.0;
const MOST_STRIDES: i32 = 40;
/// The steps that bring a point back to the valley's floor, where descents must be brief.
const BRIEF_STEPS: u64 = 4;

/// How precisely the edge of a level floor is found, and how far beyond it the rise is measured.
const EDGE: f64 = 1e-5;
const BEYOND: f64 = 1e-3;
/// The rise there, in units of the noise, that is still gradual.
const GRADUAL: f64 = 1e4;

/// A walk along the valley, one way.
struct Walk<F> {
    /// The last point at which the profile had not risen.
    last: Point<F>,
    /// The point before that, which gives the valley's direction.
    before: Point<F>,
    /// The first lower point, and whether the way there grew steeper.
    lower: Option<(Point<F>, bool)>,
    /// Where it rose or met a bound, unless it stayed open.
    end: Option<f64>,
    /// Whether it ended without finding the floor.
    is_doubtful: bool,
}

impl<F: Real> Ground<'_, F> {
    /// The shape of the valley through the origin and `other`, along variable `lead`. Ground on which a
    /// kick `has_effect` nowhere may be a fall that has underflowed.
    pub(super) fn along_valley(
        &self,
        lead: usize,
        other: &Point<F>,
        has_effect: bool,
    ) -> (Shape, Option<Point<F>>) {
        let walks = [1.0, -1.0].map(|sign| self.walk(lead, sign, other));
        let shape = match &walks {
            [Walk { lower: Some((point, true)), .. }, _]
            | [_, Walk { lower: Some((point, true)), .. }] => {
                return (Shape::Saddle, Some(point.clone()));
            }
            [Walk { lower: Some(_), end, .. }, _] | [_, Walk { lower: Some(_), end, .. }] => {
                if end.is_some() { Shape::Slope } else { Shape::Plateau }
            }
            _ if walks.iter().any(|walk| walk.is_doubtful) => Shape::Slope,
            [Walk { end: None, .. }, Walk { end: None, .. }] if !has_effect => Shape::Plateau,
            [Walk { end: None, .. }, closed] | [closed, Walk { end: None, .. }]
                if self.ends_gradually(lead, closed) =>
            {
                Shape::Plateau
            }
            _ => Shape::Minimum,
        };
        (shape, None)
    }

    fn walk(&self, lead: usize, sign: f64, other: &Point<F>) -> Walk<F> {
        let (origin, range) = (self.origin.weights[lead].wide(), self.surveyor.ranges[lead]);
        let size = origin.abs().max(range);
        let in_kicks = if size > 0.0 { STRIDE.powi(4) } else { F::epsilon().wide().powi(-3) };
        let furthest = (STRIDE * size).max(in_kicks * self.kick(lead)).min(f64::MAX / STRIDE);
        let mut walk = Walk {
            last: self.origin.clone(),
            before: other.clone(),
            lower: None,
            end: None,
            is_doubtful: false,
        };
        let mut distance = self.kick(lead).max(furthest / STRIDE.powi(MOST_STRIDES));
        while distance <= STRIDE * furthest && F::of(origin + sign * distance).is_finite() {
            let (from, mut to) = (walk.last.weights[lead].wide(), origin + sign * distance);
            // A long stride would jump whatever happens near zero.
            if from != 0.0 && from.signum() != to.signum() {
                to = 0.0
            } else {
                distance *= STRIDE
            }
            let next = self.floor_at(lead, to, &walk);
            let is_far = 2.0 * origin.abs() > range && 2.0 * (to - from).abs() > size;
            let change = self.change(&walk.last, &next, is_far);
            if change.rise < 0.0 {
                walk.lower.get_or_insert_with(|| (next.clone(), change.steepens));
            }
            // On the floor, the profile's derivative is the loss's. If that denies the rise, the floor
            // was missed, and a longer stride must tell.
            let promised = next.gradient[lead].wide() * (to - from) / (next.loss - walk.last.loss);
            let is_exempt =
                self.surveyor.is_brief || to == 0.0 || !next.is_finite() || self.scales.len() == 1;
            let is_confirmed = is_exempt || (promised > 0.5 && (is_far || promised < STRIDE));
            walk.is_doubtful = change.rise > 0.0 && !is_confirmed;
            if walk.is_doubtful {
                continue;
            } else if change.rise > 0.0 || next.weights[lead] != F::of(to) || !next.is_finite() {
                return Walk { end: Some(to), ..walk };
            }
            walk.before = std::mem::replace(&mut walk.last, next);
        }
        walk
    }

    /// The lowest point that is found with variable `lead` held at `value`, or at its bound.
    fn floor_at(&self, lead: usize, value: f64, Walk { last, before, .. }: &Walk<F>) -> Point<F> {
        let problem = self.surveyor.problem;
        let (value, places) = (problem.clamp(lead, F::of(value)), 0..last.weights.len());
        let guess = |onward: F| {
            let weight = |i| last.weights[i] + onward * (last.weights[i] - before.weights[i]);
            problem.point_at(places.clone().map(|i| if i == lead { value } else { weight(i) }))
        };
        let aside = guess(F::zero());
        if places.len() == 1 {
            return aside;
        }
        let onward = (value - last.weights[lead]) / (last.weights[lead] - before.weights[lead]);
        let ahead = onward.is_finite().then(|| guess(onward)).filter(Point::is_finite);
        let mut point =
            ahead.filter(|ahead| ahead.loss < aside.loss || !aside.is_finite()).unwrap_or(aside);
        if !point.is_finite() {
            return point;
        }

        let mut bounds: Vec<_> = places.map(|i| problem.bounds::<f64>(i)).collect();
        bounds[lead] = (value.wide(), value.wide());
        let problem = Problem { bounds: &bounds, objective: &problem.objective as _, ..problem };
        let mut pinned =
            Surveyor { problem, ranges: self.surveyor.ranges.clone(), ..*self.surveyor };
        point.gradient[lead] = F::zero();
        if pinned.is_brief {
            pinned.descend(&mut point, &self.scales, BRIEF_STEPS, |_| false);
        } else {
            pinned.budget /= 10;
            pinned.settle(&mut point, None, |_| false);
        }
        self.surveyor.problem.point_at(point.weights)
    }

    /// Whether a level valley's end is gradual. One at zero is not, though rounding lets it look so.
    fn ends_gradually(&self, lead: usize, walk: &Walk<F>) -> bool {
        let Some(end) = walk.end else { return false };
        let start = walk.last.weights[lead].wide();
        let edge = self.gradual_edge(&walk.last, (start, end), |at| self.floor_at(lead, at, walk));
        edge.is_some_and(|edge| {
            let is_past_zero = self.origin.weights[lead].wide() * edge.signum() <= 0.0;
            !is_past_zero || edge.abs() > EDGE * self.surveyor.ranges[lead].max(end.abs())
        })
    }

    /// Whether the ground is level along the ray from zero through the origin, up to a gradual edge.
    /// That is how the weights of a classifier run away, with no one of them in the lead.
    pub(super) fn fades_along_ray(&self) -> bool {
        let at = |factor: f64| {
            self.surveyor.problem.point_at(self.origin.weights.iter().map(|&w| w * F::of(factor)))
        };
        let rises = |factor| self.change(self.origin, &at(factor), true).rise > 0.0;
        !rises(2.0)
            && !rises(STRIDE)
            && rises(0.0)
            && self.gradual_edge(self.origin, (1.0, 0.0), at).is_some()
    }

    /// Where a path that is level with `from` at `start` stops being so on the way to `end`, if it does
    /// so by degrees. Then it is not truly level, but the tail of a fall that has sunk below rounding,
    /// as in e⁻ˣ. The floor of max(0, x)² ends abruptly.
    fn gradual_edge(
        &self,
        from: &Point<F>,
        (start, end): (f64, f64),
        path: impl Fn(f64) -> Point<F>,
    ) -> Option<f64> {
        let underflow = F::min_positive_value().wide().sqrt();
        let (mut level, mut edge) = (start, end);
        // Floats of one sign are ordered like their bits, so this bisects at every scale at once.
        while (edge - level).abs() > EDGE * edge.abs().max(underflow) {
            let bits = level.abs().to_bits().midpoint(edge.abs().to_bits());
            let middle = f64::from_bits(bits).copysign(level + edge);
            if self.change(from, &path(middle), true).rise == 0.0 {
                level = middle
            } else {
                edge = middle
            }
        }
        let beyond = path(edge + (BEYOND * edge).copysign(end - start));
        let is_gradual = self.change(from, &beyond, true).rise < GRADUAL
            || beyond.loss - from.loss < GRADUAL * self.surveyor.problem.noise;
        (is_gradual && edge.abs() > underflow).then_some(edge)
    }
}

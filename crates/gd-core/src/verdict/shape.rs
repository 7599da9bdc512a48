//! What kind of place descent has come to rest on.

use super::descend::{End, Surveyor};
use super::{Status, Trouble, Verdict};
use crate::linear_algebra::{dot, irregular, largest};
use crate::measure::Rounding;
use crate::{Point, Real};

/// A change of the loss counts if it is this many times its measured rounding.
const MARGIN: f64 = 16.0;
/// A kick has been undone when this share of it is left. Descent never shrinks the part of a kick that
/// lies along a flat or downward direction, and an irregular kick has a part along each.
const RETURNED: f64 = 1e-3;
/// The most variables along which a valley is followed.
const LEADS: usize = 4;
/// An irrational share of a step, which rounding errors do not fall in with.
const PARTWAY: f64 = 0.381_966;

/// What kind of place a [`Bottom`](crate::Bottom) is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A local minimum, or a valley floor of them.
    Minimum,
    /// Level, but with a way down: a saddle, a maximum or an inflection.
    Saddle,
    /// The loss flattens out and never rises again, as e⁻ˣ does.
    Plateau,
    /// The loss falls without end.
    Endless,
    /// A kink, a pole or the edge of the domain, that is not shown to be a minimum.
    Corner,
    /// The bottom is further than the search goes.
    Slope,
}

impl Shape {
    /// The verdict on a run that ends here.
    pub(crate) fn verdict(self) -> Verdict {
        match self {
            Self::Minimum => (Status::Converged, None),
            Self::Saddle => (Status::Saddle, Some(Trouble::Saddle)),
            Self::Plateau => (Status::Stalled, Some(Trouble::Plateau)),
            Self::Endless => (Status::Diverged, Some(Trouble::Unbounded)),
            Self::Corner => (Status::Stalled, Some(Trouble::Corner)),
            Self::Slope => (Status::Stalled, Some(Trouble::NoDescent)),
        }
    }
}

/// The ground around a point that descent does not leave.
pub(super) struct Ground<'a, F: Real> {
    pub surveyor: &'a Surveyor<'a, F>,
    pub origin: &'a Point<F>,
    /// A change of the loss that means nothing.
    noise: f64,
    /// Whether rounding the weights alone moves the loss by a real share of its whole fall.
    is_blurred: bool,
    /// What a kick along one axis is worth in loss, and the scales over such kicks.
    worth: f64,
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
        let noise = MARGIN * rounding.loss + slack;
        // Where loss and weights are all zero, rounding sets no scale and any small one will do.
        let noise = if noise > f64::MIN_POSITIVE / epsilon { noise } else { epsilon.powi(4) };
        // A kick must be long enough for its return to stand out from the weights' own rounding.
        let worth = noise.max(rounding.nudge * epsilon.powf(-0.6)).max(slack / RETURNED.powi(2));
        let scales = surveyor.probing.scales_worth(&surveyor.problem, origin, worth);
        let has_travelled = origin
            .weights
            .iter()
            .zip(&surveyor.ranges)
            .any(|(w, range)| *range > w.wide().abs() / 2.0);
        let fall = surveyor.problem.noise / (MARGIN * epsilon);
        let is_blurred = has_travelled && fall > 0.0 && rounding.nudge > epsilon.sqrt() * fall;
        Self { surveyor, origin, is_blurred, noise, worth, scales }
    }

    /// The length of a kick along axis `i`.
    pub fn kick(&self, i: usize) -> f64 {
        (self.scales[i] * self.worth.sqrt()).max(f64::MIN_POSITIVE)
    }

    pub fn is_level_with(&self, point: &Point<F>) -> bool {
        self.change(self.origin, point, false).rise == 0.0
    }

    /// The shape, and at a saddle a point that is on the way down.
    pub fn shape(&self) -> (Shape, Option<Point<F>>) {
        let Self { surveyor, origin, .. } = *self;
        let places = || 0..self.scales.len();
        let in_kicks =
            |to: &Point<F>, i: usize| (to.weights[i] - origin.weights[i]).wide() / self.kick(i);
        let tilt = largest(places().map(|i| origin.gradient[i].wide().abs() * self.kick(i)));
        let is_level = tilt <= 0.1 * self.worth;

        let (mut strayed, mut has_effect, mut returns) = (None, false, 0);
        // Both ways, since an inflection is a minimum from one side. On a quadratic one way tells all.
        let kicks = [1.0, -1.0]
            .map(|sign| surveyor.problem.point_at(places().map(|i| self.kicked(i, sign))));
        let is_mirrored = |i: usize| {
            let [right, left] =
                kicks.each_ref().map(|kick| (kick.gradient[i] - origin.gradient[i]).wide());
            (right + left).abs() * self.kick(i) <= 1e-2 * self.worth
        };
        let lowest = kicks[0].loss.min(kicks[1].loss);
        let is_quadratic = lowest >= origin.loss - self.noise
            && kicks.iter().all(Point::is_finite)
            && places().all(is_mirrored);
        let wanted = if is_quadratic && surveyor.is_brief { 1 } else { 2 };
        for mut point in kicks.into_iter().take(wanted) {
            if !point.is_finite() {
                returns += usize::from(is_level);
                continue;
            }
            has_effect |= point.loss != origin.loss || point.gradient != origin.gradient;
            let mut change = Change::default();
            let (end, _) =
                surveyor.descend(&mut point, &self.scales, 2 * surveyor.budget, |point| {
                    if point.loss < origin.loss {
                        change = self.change(origin, point, false);
                    }
                    let left: f64 = places().map(|i| in_kicks(point, i).powi(2)).sum();
                    change.rise < 0.0
                        || left.sqrt() <= if surveyor.is_brief { 10.0 * RETURNED } else { RETURNED }
                });
            if is_level && (change.steepens || end == End::Unbounded) {
                return (Shape::Saddle, Some(point));
            } else if end == End::Goal && change.rise >= 0.0 {
                returns += 1;
            } else if strayed.is_none() || change.rise < 0.0 {
                strayed = Some((point, change.rise < 0.0));
            }
        }
        let Some((point, is_lower)) = strayed.filter(|_| is_level) else {
            let is_minimum =
                returns == wanted && (has_effect || places().all(|i| surveyor.problem.is_fixed(i)));
            return (if is_minimum { Shape::Minimum } else { Shape::Corner }, None);
        };
        // What is left of the kick points along the valley, whose floor may have several directions.
        let mut leads: Vec<_> = places().map(|i| (in_kicks(&point, i).abs(), i)).collect();
        let (last, longest_first) =
            (leads.len().min(LEADS) - 1, |a: &(f64, usize), b: &(f64, usize)| b.0.total_cmp(&a.0));
        leads.select_nth_unstable_by(last, longest_first);
        leads.truncate(last + 1);
        leads.sort_by(longest_first);
        // A brief descent may just not have finished. It can only follow a valley that one variable leads.
        let is_led = !surveyor.is_brief || is_lower || leads[0].0 >= 0.1;
        let others =
            leads[1..].iter().filter(|lead| !surveyor.is_brief && lead.0 >= 0.1 * leads[0].0);
        let mut shapes = leads[..1]
            .iter()
            .chain(others)
            .filter(|_| is_led)
            .map(|lead| self.along_valley(lead.1, &point, has_effect));
        let otherwise = || match is_lower || self.is_blurred {
            true => Shape::Slope,
            false if self.fades_along_ray() => Shape::Plateau,
            false => Shape::Minimum,
        };
        shapes.find(|found| found.0 != Shape::Minimum).unwrap_or_else(|| (otherwise(), None))
    }

    /// Weight `i` after a kick, which turns inwards at a bound.
    fn kicked(&self, i: usize, sign: f64) -> F {
        let (w, step) = (self.origin.weights[i], F::of(sign * irregular(i, 0) * self.kick(i)));
        if self.surveyor.problem.clamp(i, w + step) == w { w - step } else { w + step }
    }

    /// Terms that cancel can make a change that measuring the rounding misses. So unless the points
    /// are `far` apart, the gradient must account for it, or it must grow evenly on the way.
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
        let noise = self.noise + MARGIN * Rounding::at(problem, to).loss;
        let step: Vec<F> =
            to.weights.iter().zip(&from.weights).map(|(&to, &from)| to - from).collect();
        let between =
            problem.point_at(from.weights.iter().zip(&step).map(|(&w, &s)| w + F::of(PARTWAY) * s));
        let [first, middle, last] =
            [from, &between, to].map(|at| dot(&at.gradient, &step) / change);
        let is_even = ((between.loss - from.loss) / change - PARTWAY).abs() < 1e-3;
        if change.abs() <= noise || !(far || is_even || first.max(middle).max(last) >= 0.125) {
            return Change::default();
        }
        Change {
            rise: change / noise,
            steepens: change < 0.0 && middle.max(last).min(1.0) > 4.0 * first.abs(),
        }
    }
}

//! What kind of place descent has come to rest on.

use super::descend::End;
use super::ground::{Change, Ground, RETURNED};
use super::{Status, Trouble, Verdict};
use crate::linear_algebra::{irregular, largest};
use crate::{Point, Real};

/// Below this share of a kick's worth, a gradient is level. Below this share of a kick, or of the
/// longest part left of one, a variable leads no valley.
const SLIGHT: f64 = 0.1;
/// The most variables along which a valley is followed.
const LEADS: usize = 4;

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

/// Where descent goes after a kick.
enum Sequel<F> {
    Returns,
    /// It falls ever more steeply, through this point.
    Escapes(Point<F>),
    /// It ends at this point, which is lower or else level.
    Strays {
        to: Point<F>,
        is_lower: bool,
    },
}

impl<F: Real> Ground<'_, F> {
    /// The shape, and at a saddle a point that is on the way down.
    pub fn shape(&self) -> (Shape, Option<Point<F>>) {
        let origin = self.origin;
        let tilt = largest(self.places().map(|i| origin.gradient[i].wide().abs() * self.kick(i)));
        let is_level = tilt <= SLIGHT * self.worth;
        let kicks = self.kicks();
        let differs =
            |kick: &Point<F>| kick.loss != origin.loss || kick.gradient != origin.gradient;
        let has_effect = kicks.iter().any(|kick| kick.is_finite() && differs(kick));

        let is_fixed = self.places().all(|i| self.surveyor.problem.is_fixed(i));
        let (mut strayed, mut is_enclosed) = (None, has_effect || is_fixed);
        for kick in kicks {
            // The edge of the domain is a wall, but only a level point is known to rest against it.
            if !kick.is_finite() {
                is_enclosed &= is_level;
                continue;
            }
            match self.sequel(kick) {
                Sequel::Returns => {}
                Sequel::Escapes(point) if is_level => return (Shape::Saddle, Some(point)),
                Sequel::Escapes(_) => is_enclosed = false,
                Sequel::Strays { to, is_lower } if is_lower || strayed.is_none() => {
                    strayed = Some((to, is_lower))
                }
                Sequel::Strays { .. } => {}
            }
        }
        match strayed {
            Some((point, is_lower)) if is_level => {
                self.shape_of_floor(&point, is_lower, has_effect)
            }
            None if is_enclosed => (Shape::Minimum, None),
            _ => (Shape::Corner, None),
        }
    }

    /// A kick and its opposite, since an inflection is a minimum from one side. Where descents must be
    /// brief and the gradient changes as on a quadratic, one tells all.
    fn kicks(&self) -> Vec<Point<F>> {
        let (problem, origin) = (self.surveyor.problem, self.origin);
        let kicked = |i: usize, sign: f64| {
            problem.inwards(i, origin.weights[i], F::of(sign * irregular(i, 0) * self.kick(i)))
        };
        let [right, left] =
            [1.0, -1.0].map(|sign| problem.point_at(self.places().map(|i| kicked(i, sign))));
        let is_mirrored = |i: usize| {
            let asymmetry =
                (right.gradient[i] - origin.gradient[i]) + (left.gradient[i] - origin.gradient[i]);
            asymmetry.wide().abs() * self.kick(i) <= SLIGHT * SLIGHT * self.worth
        };
        let is_no_lower =
            |kick: &Point<F>| kick.is_finite() && kick.loss >= origin.loss - self.noise;
        let is_quadratic =
            is_no_lower(&right) && is_no_lower(&left) && self.places().all(is_mirrored);
        if is_quadratic && self.surveyor.is_brief { vec![right] } else { vec![right, left] }
    }

    fn sequel(&self, mut point: Point<F>) -> Sequel<F> {
        let (surveyor, mut change) = (self.surveyor, Change::default());
        let returned = if surveyor.is_brief { 10.0 * RETURNED } else { RETURNED };
        let (end, _) = surveyor.descend(&mut point, &self.scales, 2 * surveyor.budget, |point| {
            if point.loss < self.origin.loss {
                change = self.change(self.origin, point, false);
            }
            let square: f64 = self.places().map(|i| self.left_of_kick(point, i).powi(2)).sum();
            change.rise < 0.0 || square.sqrt() <= returned
        });
        match end {
            _ if change.steepens => Sequel::Escapes(point),
            End::Unbounded => Sequel::Escapes(point),
            End::Goal if change.rise >= 0.0 => Sequel::Returns,
            _ => Sequel::Strays { to: point, is_lower: change.rise < 0.0 },
        }
    }

    /// The shape of a valley in which a kick has ended at `other`.
    fn shape_of_floor(
        &self,
        other: &Point<F>,
        is_lower: bool,
        has_effect: bool,
    ) -> (Shape, Option<Point<F>>) {
        // What is left of the kick points along the valley, whose floor may have several directions.
        let parts = Vec::from_iter(self.places().map(|i| self.left_of_kick(other, i)));
        let (longest, is_brief) = (largest(parts.iter().copied()), self.surveyor.is_brief);
        // A brief descent may just not have finished. It can only follow a valley that one variable leads.
        let least = if !is_brief {
            SLIGHT * longest
        } else if is_lower {
            longest
        } else {
            longest.max(SLIGHT)
        };
        let mut leads = Vec::from_iter(self.places().filter(|&i| parts[i] >= least));
        leads.sort_by(|&i, &j| parts[j].total_cmp(&parts[i]));
        leads.truncate(if is_brief { 1 } else { LEADS });

        let mut shapes = leads.into_iter().map(|lead| self.along_valley(lead, other, has_effect));
        shapes.find(|found| found.0 != Shape::Minimum).unwrap_or_else(|| {
            match is_lower || self.is_blurred {
                true => (Shape::Slope, None),
                false if self.fades_along_ray() => (Shape::Plateau, None),
                false => (Shape::Minimum, None),
            }
        })
    }

    /// How far variable `i` is from the origin, in kicks.
    fn left_of_kick(&self, point: &Point<F>, i: usize) -> f64 {
        (point.weights[i] - self.origin.weights[i]).wide().abs() / self.kick(i)
    }
}

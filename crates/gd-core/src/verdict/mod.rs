//! The one verdict on a point: whether it is a local minimum, and if not, why.
//!
//! Two questions settle it, both in scaled variables, so that no answer depends on a unit. How far does
//! L-BFGS get from the point (`descend`)? And does descent come back there after a kick (`shape`)?

mod bottom;
mod descend;
mod ground;
mod poles;
mod profile;
mod shape;
mod trouble;

pub use bottom::Bottom;
pub use shape::Shape;
pub use trouble::{Place, Status, Trouble};

pub(crate) use descend::Surveyor;

use crate::linear_algebra::largest;
use crate::measure::Rounding;
use crate::{Point, Real};
use descend::End;
use ground::Ground;

/// How a run ends, and why.
pub(crate) type Verdict = (Status, Option<Trouble>);

/// A change of the loss counts if it is this many times its rounding.
const ROUNDING_MARGIN: f64 = 16.0;
/// Past this many times the tolerance, it does not matter how far off the bottom is.
pub(crate) const LEASH: f64 = 1e3;

/// The share of its way that a variable may have left to go: 1.9e-9 for `f64`.
pub(crate) fn precision<F: Real>() -> f64 {
    F::epsilon().wide().sqrt() / 8.0
}

/// Whether a run could go on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Progress {
    Possible,
    Stuck,
    /// Stuck, by a method as good as the surveyor's own, so the bottom may stand for its point.
    Exhausted,
}

/// What a look at a point found.
pub(crate) enum Finding<F> {
    /// The point is on this bottom.
    On(Shape, Point<F>),
    /// The bottom is at least this many times further off than the tolerance.
    Short(f64),
}

impl<F: Real> Surveyor<'_, F> {
    pub fn judge(mut self, point: &Point<F>, progress: Progress) -> Finding<F> {
        let rounding = Rounding::at(&self.problem, point);
        let scales = self.probing.search_scales(&self.problem, point);
        let tolerances = self.tolerances(&scales, &rounding);
        let moves = |to: &Point<F>, i: usize| (to.weights[i] - point.weights[i]).wide().abs();
        let excess =
            |to: &Point<F>| largest((0..scales.len()).map(|i| moves(to, i) / tolerances[i]));

        let is_at_rest = rounding.is_stationary() || progress == Progress::Exhausted;
        let mut bottom = point.clone();
        let end =
            self.settle(&mut bottom, Some(scales.clone()), |to| !is_at_rest && excess(to) > LEASH);
        // After a long way, a small share of it can still be most of the minimum's own size.
        let scaled =
            |size: &dyn Fn(usize) -> f64| largest((0..scales.len()).map(|i| size(i) / scales[i]));
        let size = scaled(&|i| bottom.weights[i].wide().abs());
        let of_size = if size > 0.0 { scaled(&|i| moves(&bottom, i)) / size } else { 0.0 };
        let excess = excess(&bottom).max(of_size / precision::<F>());

        // Rounding can stop a rule short, when the rate times the gradient no longer moves a weight.
        let leeway =
            if progress == Progress::Possible { 1.0 } else { precision::<F>().powf(-0.25) };
        let left =
            point.gradient.iter().enumerate().map(|(i, g)| g.wide().abs() * moves(&bottom, i));
        let slack = if end == End::Rest { 0.0 } else { left.sum() };
        if matches!(end, End::Goal | End::Unbounded) || (excess > leeway && !is_at_rest) {
            return Finding::Short(excess.clamp(1.0, LEASH));
        }
        let ground = Ground::new(&self, &bottom, slack);
        if excess > leeway && progress != Progress::Exhausted && !ground.is_level_with(point) {
            return Finding::Short(excess.min(LEASH));
        }
        Finding::On(ground.shape().0, bottom)
    }

    /// How far each variable may be from the bottom: a small share of the way that it has come itself,
    /// so that one which has hardly moved cannot hide behind the others.
    fn tolerances(&self, scales: &[f64], rounding: &Rounding) -> Vec<f64> {
        let longest = largest(self.ranges.iter().zip(scales).map(|(range, scale)| range / scale));
        // Of n variables, one comes only 1/n as far as the others by chance.
        let own_share = (scales.len() as f64 * precision::<F>()).min(1e-2);
        let tolerance = |(i, scale): (usize, &f64)| {
            let shared = precision::<F>() * longest * scale;
            if rounding.is_zero[i] { shared } else { shared.min(own_share * self.ranges[i]) }
        };
        scales.iter().enumerate().map(tolerance).collect()
    }
}

//! The one place that says `converged` or `separable`. It takes a point, and a geometry as a source of
//! proposals, and checks them on the rows. How they were come by cannot change the answer.

mod dependence;
mod digits;
mod gap;
mod separation;

pub(crate) use dependence::undetermined;
pub(crate) use digits::{MOST_DIGITS, digits};
pub(crate) use gap::gap_of_penalty;
pub(crate) use separation::{Separation, single_columns};

use crate::precondition::Geometry;
use crate::rows::{Hessian, Layout};
use crate::task::{Point, Task};
use crate::vectors::{add_scaled, scaled};
use gap::Gap;
use std::ops::Range;

/// `converged` promises that the objective is within this share of its optimum.
pub(crate) const TOLERANCE: f64 = 1e-7;
/// Rows whose slopes are enough to make up for the intercepts' gradient.
const BALANCING_ROWS: usize = 2000;
/// Conjugate gradients aim this far below the allowed gap, of which they have only an estimate.
const MARGIN: f64 = 10.0;

/// A bound on how far the objective is above its optimum.
pub(crate) struct Proof {
    pub gap: f64,
    /// The Newton step that it rests on, unless it rests on the penalty.
    pub step: Option<Vec<f64>>,
}

pub(crate) enum Verdict {
    Optimal(Proof),
    Separable(Separation),
    /// Neither can be shown here. This Newton step is still to be taken.
    Open(Vec<f64>),
}

/// The gap that `converged` allows at `point`.
pub(crate) fn allowed_gap(task: &Task<'_>, point: &Point) -> f64 {
    let objective = task.objective(point);
    // No objective is below 0, so one that is lost in the rounding of the null fit's is an exact fit.
    let is_exact = objective <= f64::EPSILON * task.null.loss;
    if is_exact { objective } else { TOLERANCE * objective + task.floor(point) }
}

/// `factors` are the columns of each text column's levels, for naming what separates.
pub(crate) fn judge(
    task: &Task<'_>,
    point: &Point,
    geometry: &Geometry<'_>,
    factors: &[Range<usize>],
) -> Verdict {
    let proof = prove(task, point, geometry);
    // Slopes strictly inside their range that balance show that an optimum exists. But rows whose
    // slopes have sunk below rounding show nothing, and only a plain geometry does without them.
    let is_settled = |proof: &Proof| proof.step.is_some() && geometry.is_plain();
    if task.may_separate() && !proof.as_ref().is_ok_and(is_settled) {
        let search = (Some(&geometry.layout), proof.as_ref().err().map(Vec::as_slice));
        if let Some(separation) = Separation::find(task, point, search, factors) {
            return Verdict::Separable(separation);
        }
    }
    proof.map_or_else(Verdict::Open, Verdict::Optimal)
}

/// Tries proposals for a small duality gap, the cheapest first. If none has one, returns the best step.
fn prove(task: &Task<'_>, point: &Point, geometry: &Geometry<'_>) -> Result<Proof, Vec<f64>> {
    let (allowed, downhill) = (allowed_gap(task, point), scaled(-1.0, &task.free_gradient(point)));
    let step = geometry.step(task, point, 0.0);
    let fall = task.predicted_fall(point, &step);
    if task.objective(point) <= allowed {
        return Ok(Proof {
            gap: task.objective(point),
            step: (!task.may_separate()).then_some(step),
        });
    }
    if fall > allowed {
        return Err(step);
    }

    if geometry.has_all_entries() {
        // Least squares has no border to keep from, so with a gradient of 0 its own slopes will do.
        if task.rows.family().is_quadratic()
            && gap::in_coordinates(task, point, &point.gradient, &task.gradient_rounding(point))
                <= f64::EPSILON * allowed
        {
            return Ok(Proof { gap: fall, step: Some(step) });
        }
        let gap = Gap::after(task, point, (&geometry.hessian, &geometry.gram), &step);
        if gap.total() <= allowed {
            return Ok(Proof { gap: gap.total(), step: Some(step) });
        } else if gap.rows > allowed {
            return Err(step);
        }
    } else if !task.penalty.is_none() {
        // The penalty bears what is left of the gradient, so the step need only be exact in the intercepts.
        let means = geometry.means(task);
        let estimate = |residual: &[f64]| {
            let mut q = point.gradient.clone();
            add_scaled(&mut q, 1.0, &downhill);
            add_scaled(&mut q, -1.0, residual);
            gap_of_penalty(task, point, q, &means)
        };
        if estimate(&downhill) <= allowed {
            let hessian = Hessian::at(task.rows.sample(BALANCING_ROWS), &point.weights, 0.0);
            let gap = balanced_gap(task, point, hessian, &vec![0.0; step.len()], &downhill);
            if gap <= allowed {
                return Ok(Proof { gap, step: None });
            }
        }
        let hessian = Hessian::at(task.rows.clone(), &point.weights, 0.0);
        let is_rounding = geometry.is_rounding(task, point);
        let is_done = |_: &[f64], residual: &[f64], _| {
            estimate(residual) <= allowed / MARGIN || is_rounding(residual)
        };
        let (step, residual) =
            geometry.solve(task, &|v| hessian.times(v), downhill.clone(), &is_done);
        let gap = balanced_gap(task, point, hessian, &step, &residual);
        if gap <= allowed {
            return Ok(Proof { gap, step: None });
        } else if estimate(&residual) > allowed {
            return Err(step);
        }
    }

    let (hessian, step) = newton_step(task, point, geometry);
    match Gap::after(task, point, (&hessian, &geometry.gram), &step).total() {
        gap if gap <= allowed => Ok(Proof { gap, step: Some(step) }),
        _ => Err(step),
    }
}

/// The gap after `step`, once the intercepts have made their part of its `residual` 0.
fn balanced_gap<'a>(
    task: &Task<'a>,
    point: &Point,
    hessian: Hessian<'a>,
    step: &[f64],
    residual: &[f64],
) -> f64 {
    let dense = (0..task.rows.intercept()).collect();
    let layout = Layout { dense, coupled: true, ..Layout::default() };
    let Geometry { hessian, gram, basis, .. } =
        Geometry::measure(task, hessian, layout, &point.weights);
    let mut balanced = basis.solve(residual);
    add_scaled(&mut balanced, 1.0, step);
    Gap::after(task, point, (&hessian, &gram), &balanced).total()
}

/// The Hessian of all rows at `point`, and its Newton step in the free coordinates, to within rounding.
pub(crate) fn newton_step<'a>(
    task: &Task<'a>,
    point: &Point,
    geometry: &Geometry<'_>,
) -> (Hessian<'a>, Vec<f64>) {
    let hessian = Hessian::at(task.rows.clone(), &point.weights, 0.0);
    let (downhill, is_rounding) =
        (scaled(-1.0, &task.free_gradient(point)), geometry.is_rounding(task, point));
    let (step, _) = geometry
        .solve(task, &|v| hessian.times(v), downhill, &|_, residual, _| is_rounding(residual));
    (hessian, step)
}

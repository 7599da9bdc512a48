//! How far an objective can be above its optimum: a duality gap.
//!
//! Any slopes u for the rows give a lower bound on the objective. With q = Xᵀu, the gap is the sum of
//! what each row and each coordinate misses of Fenchel's equality. The rows' own slopes miss nothing,
//! but their q is the gradient, which must be 0 where there is no penalty. So they are changed as a
//! Newton step d would change them. The step is only a proposal: a bad one gives a large gap, never a
//! wrong one.

use crate::rows::{Gram, Hessian};
use crate::task::{Point, Task};
use crate::vectors::add_scaled;

const PRODUCT_ROUNDING: f64 = 16.0 * f64::EPSILON;

/// The two sums of a gap.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    pub rows: f64,
    pub coordinates: f64,
}

impl Gap {
    /// The gap of the slopes that `step` changes on the rows of `hessian`, which may be a sample.
    pub fn after(
        task: &Task<'_>,
        point: &Point,
        (hessian, gram): (&Hessian<'_>, &Gram),
        step: &[f64],
    ) -> Self {
        let stretch = task.rows.count() as f64 / hessian.rows.count() as f64;
        let (mut q, distance) = hessian.perturb(step, &point.weights, stretch);
        add_scaled(&mut q, 1.0, &point.gradient);
        // The product's own error is at most ε·Σₖ|Hᵢₖ·stepₖ|, and |Hᵢₖ| ≤ √(Hᵢᵢ·Hₖₖ).
        let gross = gram.gross(step);
        let mut rounding = task.gradient_rounding(point);
        gram.curvatures().for_each(|(i, h)| rounding[i] += PRODUCT_ROUNDING * h.sqrt() * gross);
        Self { rows: distance / stretch, coordinates: in_coordinates(task, point, &q, &rounding) }
    }

    pub fn total(self) -> f64 {
        self.rows + self.coordinates
    }
}

/// Σ penalty(w) + penalty*(−q) + q·w, after `q` has been given the benefit of its rounding.
pub(super) fn in_coordinates(task: &Task<'_>, point: &Point, q: &[f64], rounding: &[f64]) -> f64 {
    let (mut sum, mut excess) = (0.0, 0.0f64);
    for (i, &rounding) in rounding.iter().enumerate() {
        let (w, l1, l2) = (point.weights[i], task.penalty.l1[i], task.penalty.l2[i]);
        let ideal = if w == 0.0 { (-q[i]).clamp(-l1, l1) } else { l1.copysign(w) + l2 * w };
        let miss = -q[i] - ideal;
        if miss.abs() <= rounding {
            continue;
        }
        let pull = -q[i] - rounding.copysign(miss);
        let borne = pull.clamp(-l1, l1);
        sum += l1 * w.abs() - borne * w;
        if l2 > 0.0 {
            sum += (pull - borne - l2 * w).powi(2) / (2.0 * l2);
        } else if l1 > 0.0 {
            excess = excess.max((pull - borne) / pull);
        } else {
            return f64::INFINITY;
        }
    }
    // What L1 cannot bear is removed by shrinking u. The dual is concave and 0 at 0, so it loses that share at most.
    sum + excess * task.objective(point)
}

/// What the gap of `q` will be once the intercepts have made their own part 0, which takes from that of each
/// column in proportion to its mean. It takes no pass.
pub(crate) fn gap_of_penalty(
    task: &Task<'_>,
    point: &Point,
    mut q: Vec<f64>,
    means: &[f64],
) -> f64 {
    let width = task.rows.width();
    for (q, means) in q.chunks_mut(width).zip(means.chunks(width)) {
        let of_intercept = q[0];
        add_scaled(q, -of_intercept, means);
    }
    in_coordinates(task, point, &q, &task.gradient_rounding(point))
}

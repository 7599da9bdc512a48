//! How many digits of each coefficient are those of the optimum.

use super::Proof;
use crate::precondition::Geometry;
use crate::task::{Point, Task};
use crate::vectors::probe;

/// The most digits that a table shows.
pub(crate) const MOST_DIGITS: u8 = 7;
/// Random directions from which the diagonal of H⁻¹ is estimated, and the factor that covers their luck.
const PROBES: usize = 8;
const LUCK: f64 = 2.0;

/// The right digits of each weight in the user's units. Weights whose objective is `gap` above the
/// optimum have errors e with eᵀHe ≤ 2·gap, and so |eⱼ| ≤ √(2·gap·(H⁻¹)ⱼⱼ).
pub(crate) fn digits<'a>(
    task: &Task<'a>,
    point: &Point,
    geometry: &Geometry<'a>,
    proof: &Proof,
    is_polished: bool,
) -> Vec<u8> {
    let (rows, columns) = (&task.rows, &task.rows.columns);
    let mut inverse = vec![0.0; rows.dimension()];
    // A proof that rests on L2 knows of no curvature but L2's.
    let diagonal = (proof.step.is_none() && task.penalty.has_l2).then(|| geometry.diagonal(task));
    let scales = diagonal.as_ref().map(|basis| basis.scales());
    for index in 0..PROBES {
        let mut v = probe(index, rows.dimension());
        for (i, scale) in scales.iter().flatten().enumerate().filter(|(_, scale)| **scale > 0.0) {
            v[i] /= scale * task.penalty.l2[i].sqrt();
        }
        let moved = columns.to_raw(&diagonal.as_ref().unwrap_or(&geometry.basis).apply(&v));
        // Squares of the user's units can overflow.
        inverse
            .iter_mut()
            .zip(moved)
            .for_each(|(sum, x): (&mut f64, f64)| *sum += x.abs() / PROBES as f64);
    }
    // After polishing, the step is the error but for rounding, which favours no direction.
    let directions =
        if is_polished { (rows.dimension() as f64 / LUCK.powi(2)).max(1.0) } else { 1.0 };
    let reach =
        LUCK * (2.0 * proof.gap / directions + task.floor(point) / rows.count() as f64).sqrt();
    let step = proof.step.as_ref().map(|step| columns.to_raw(step));
    let of = |(i, w): (usize, f64)| {
        let error = reach * inverse[i] + step.as_ref().map_or(0.0, |step| LUCK * step[i].abs());
        // A digit is right if the error is at most half of its unit.
        let right = w.abs().log10().floor() - (2.0 * error).log10().ceil() + 1.0;
        if w == 0.0 { MOST_DIGITS } else { (right as u8).min(MOST_DIGITS) }
    };
    columns.to_raw(&point.weights).into_iter().enumerate().map(of).collect()
}

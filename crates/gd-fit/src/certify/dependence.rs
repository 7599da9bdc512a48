//! The coefficients that the data does not determine.

use crate::precondition::Geometry;
use crate::rows::{Hessian, Layout};
use crate::task::{Point, Task};
use crate::vectors::{largest, probe, scatter};

/// A smaller share of a flat direction is the noise of its computation.
const INVOLVED: f64 = 1e-6;

/// The columns that take part in a direction which changes no prediction. Under L1 only those count
/// whose coefficients are not 0, or are about to leave it.
pub(crate) fn undetermined<'a>(
    task: &Task<'a>,
    point: &Point,
    geometry: &Geometry<'a>,
) -> Vec<usize> {
    let (rows, penalty) = (&task.rows, &task.penalty);
    let rounding = task.gradient_rounding(point);
    let is_tied = |i: usize| {
        !penalty.is_free(&point.weights, i)
            && point.gradient[i].abs() + rounding[i] >= penalty.l1[i] * (1.0 - INVOLVED)
    };
    let has_ties = penalty.has_l1 && (0..rows.dimension()).any(is_tied);
    if penalty.has_l2 || (geometry.is_plain() && !has_ties) {
        return vec![];
    }
    let in_play = Vec::from_iter(
        (0..rows.dimension()).map(|i| f64::from(is_tied(i) || penalty.is_free(&point.weights, i))),
    );
    // A classifier's own Hessian is also flat where it is sure of the rows.
    let measured = (has_ties || !rows.family().is_quadratic()).then(|| {
        let mut layout: Layout = geometry.layout.clone();
        let is_new = |place: &usize| {
            [&layout.dense, &layout.levels, &layout.loose]
                .iter()
                .all(|known| known.binary_search(place).is_err())
        };
        let tied = Vec::from_iter(
            rows.places().into_iter().filter(is_new).filter(|&j| rows.coordinates(j).any(is_tied)),
        );
        layout.dense.extend(tied);
        layout.dense.sort_unstable();
        Geometry::measure(task, Hessian::even(geometry.hessian.rows.clone(), &[]), layout, &in_play)
    });
    let geometry = measured.as_ref().unwrap_or(geometry);

    let mut named = vec![false; rows.width()];
    let mut name = |mut direction: Vec<f64>, size: f64| {
        rows.centre_classes(&mut direction, rows.width());
        direction
            .iter()
            .enumerate()
            .for_each(|(i, x)| named[i % rows.width()] |= x.abs() > INVOLVED * size);
    };
    for (factor, flat) in geometry.flat_directions() {
        let mut direction = vec![0.0; rows.dimension()];
        scatter(flat, &factor.coordinates, &mut direction);
        name(direction, largest(flat));
    }
    if !geometry.layout.loose.is_empty() {
        // Of a random direction, the flat part has a share in every column that any flat direction has.
        let mut random = probe(0, rows.dimension());
        random.iter_mut().zip(&geometry.basis.kept).for_each(|(x, &kept)| *x *= f64::from(kept));
        rows.centre_classes(&mut random, task.shiftable());
        let hessian = Hessian::even(rows.clone(), &[]);
        name(geometry.flat_part(task, &hessian, random), 1.0);
    }
    (0..rows.source.shape.columns).filter(|j| named[rows.intercept() + j]).collect()
}

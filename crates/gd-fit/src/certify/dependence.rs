//! Columns that depend on each other, so that the data does not determine their coefficients.

use crate::precondition::Geometry;
use crate::rows::{Hessian, Layout};
use crate::task::{Point, Task};
use crate::vectors::{add_scaled, largest, probe, scatter};

/// A smaller share of a flat direction is the noise of its computation.
const INVOLVED: f64 = 1e-6;
/// A random direction has a part of length about 1 along any flat one, and a shorter part than this only so rarely.
const UNLUCKY: f64 = 1e-3;

/// A geometry whose flat directions are those that change no prediction. A classifier's own is also flat
/// where it is sure of the rows.
pub(super) struct Dependence<'a> {
    task: Task<'a>,
    geometry: Geometry<'a>,
}

impl<'a> Dependence<'a> {
    /// Among all columns. They depend on each other in the same way for every output.
    pub fn of_columns(task: &Task<'a>, layout: &Layout) -> Self {
        let task = task.on(task.rows.without_family());
        let layout = Layout { coupled: true, ..layout.clone() };
        Self::among(&task, layout, &vec![1.0; task.rows.width()])
    }

    /// Among the coordinates that are not 0 in `in_play`.
    fn among(task: &Task<'a>, layout: Layout, in_play: &[f64]) -> Self {
        let geometry =
            Geometry::measure(task, Hessian::even(task.rows.clone(), &[]), layout, in_play);
        Self { task: task.clone(), geometry }
    }

    /// The number of directions, in each output, that change no prediction, if that is known.
    pub fn nullity(&self) -> Option<usize> {
        self.geometry.nullity()
    }

    /// Takes from `direction` the part that changes no prediction.
    pub fn remove_from(&self, direction: &mut [f64]) {
        let Self { task, geometry } = self;
        for output in direction.chunks_mut(task.rows.width()).filter(|_| self.nullity() != Some(0))
        {
            let idle = geometry.flat_part(task, output.to_vec(), 0.0);
            add_scaled(output, -1.0, &idle);
        }
    }
}

/// The columns that take part in a direction which changes no prediction. Under L1 only those count
/// whose coefficients are not 0, or are about to leave it.
pub(crate) fn undetermined<'a>(
    task: &Task<'a>,
    point: &Point,
    geometry: &Geometry<'a>,
) -> Vec<usize> {
    let (rows, penalty, rounding) = (&task.rows, &task.penalty, task.gradient_rounding(point));
    let is_free = |i: usize| penalty.is_free(&point.weights, i);
    let is_tied = |i: usize| {
        !is_free(i) && point.gradient[i].abs() + rounding[i] >= penalty.l1[i] * (1.0 - INVOLVED)
    };
    let mut tied = rows.places();
    if penalty.is_none() && tied.len() > rows.count() {
        return tied[rows.intercept()..].iter().map(|place| place - rows.intercept()).collect();
    }
    tied.retain(|&place| rows.coordinates(place).any(is_tied));
    if penalty.has_l2 || (geometry.is_plain() && tied.is_empty()) {
        return vec![];
    }
    if rows.family().is_quadratic() && geometry.has_all_entries() && tied.is_empty() {
        return involved(task, geometry);
    }
    let dependence = if penalty.has_l1 {
        let mut layout = geometry.layout.clone();
        tied.retain(|&place| !layout.has(place));
        layout.dense.extend(tied);
        layout.dense.sort_unstable();
        let in_play =
            Vec::from_iter((0..rows.dimension()).map(|i| f64::from(is_free(i) || is_tied(i))));
        Dependence::among(task, layout, &in_play)
    } else {
        Dependence::of_columns(task, &geometry.layout)
    };
    involved(&dependence.task, &dependence.geometry)
}

/// The columns that take part in a flat direction of `geometry`.
fn involved(task: &Task<'_>, geometry: &Geometry<'_>) -> Vec<usize> {
    let (rows, mut named) = (&task.rows, vec![false; task.rows.width()]);
    let mut name = |mut direction: Vec<f64>, size: f64| {
        rows.centre_classes(&mut direction, rows.width());
        for (i, x) in direction.iter().enumerate() {
            named[i % rows.width()] |= x.abs() > INVOLVED * size;
        }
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
        name(geometry.flat_part(task, random, UNLUCKY), 1.0);
    }
    (0..rows.source.shape.columns).filter(|j| named[rows.intercept() + j]).collect()
}

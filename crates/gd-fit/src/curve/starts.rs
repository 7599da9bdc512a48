//! Starts that are found on a sample of the rows: for the parameters that were given none, and near the minimum.

use super::solve::{Pace, Solver};
use super::squares::{Local, Squares};
use crate::table::{Examples, Table};
use gd_core::Sampler;
use gd_data::Shuffled;
use ndarray::{Array1, Array2, ShapeBuilder};
use rayon::prelude::*;

/// The starts that are tried for each such parameter, and in all.
const STARTS: (usize, usize) = (24, 120);
/// Each gets this many steps, on about this many rows.
const STEPS: usize = 80;
const ROWS: usize = 500;
/// Losses that differ by a smaller share belong to one minimum.
const SAME_LOSS: f64 = 1e-9;
/// A sample of this many rows leads to within about 1% of the noise from the minimum. It pays once a pass
/// over all rows costs as much as a descent on it.
const NEAR_ROWS: usize = 8192;
const MANY_ROWS: usize = 8 * NEAR_ROWS;
/// The share by which a norm may differ in a sample that stands for all rows.
const ALIKE: f64 = 0.2;

/// The start that did best and where it led, and how many were tried. None if all are given, or the
/// curve is finite at none.
pub(super) fn best(
    squares: &Squares<'_, '_>,
    bounds: &[(f64, f64)],
    given: &[Option<f64>],
    seed: u64,
) -> Option<([Array1<f64>; 2], usize)> {
    let tries = (STARTS.0 * given.iter().filter(|start| start.is_none()).count()).min(STARTS.1);
    if tries == 0 {
        return None;
    }
    let rows = Sample::of(squares, ROWS);
    let examples = rows.examples();
    let table = Table::new(&examples).ok()?;
    let sample = &Squares::new(squares.curve, &table);

    // Each parameter goes through the candidates in orders of its own, so that they meet in many combinations.
    let candidates = candidates(&rows.x, &squares.curve.function.left_sides(&rows.y).ok()?);
    let mut orders = Shuffled::new(1, seed);
    let starts = Vec::from_iter((0..tries).map(|attempt| {
        Array1::from_iter(given.iter().enumerate().map(|(i, given)| {
            let draw = orders
                .batch((i * tries * candidates.len() + attempt) as u64, candidates.len())
                .row(0);
            let (value, (lower, upper)) =
                (if attempt == 0 { 1.0 } else { candidates[draw] }, bounds[i]);
            let is_inside = (lower..=upper).contains(&value) || !(upper - lower).is_finite();
            let share = (draw as f64 + 0.5) / candidates.len() as f64;
            given.unwrap_or(if is_inside { value } else { lower + share * (upper - lower) })
        }))
    }));
    let ends = starts.into_par_iter().filter_map(|start| {
        let mut solver = Solver { squares: sample, bounds, course: vec![] };
        let local = Some(solver.at(start)).filter(Local::is_finite)?;
        Some((local.parameters.clone(), solver.descend(local, STEPS, Pace::Free).local))
    });
    // Of starts that lead to one minimum, the first is kept.
    let (start, end) = ends.collect::<Vec<_>>().into_iter().reduce(|best, other| {
        if other.1.loss < best.1.loss * (1.0 - SAME_LOSS) { other } else { best }
    })?;
    Some(([start, end.parameters], tries))
}

/// For many rows, the point where descent from `start` ends on a sample, if that stands for them all. It
/// does not if it lacks the rows that a parameter acts on, which the norms of the Jacobian's columns show.
pub(super) fn near(solver: &Solver<'_, '_>, start: &Array1<f64>) -> Option<Local> {
    let squares = solver.squares;
    if squares.table.count < MANY_ROWS {
        return None;
    }
    let rows = Sample::of(squares, NEAR_ROWS);
    let examples = rows.examples();
    let table = Table::new(&examples).ok()?;
    let sample = &Squares::new(squares.curve, &table);
    let mut small = Solver { squares: sample, bounds: solver.bounds, course: vec![] };
    let start = Some(small.at(start.clone())).filter(Local::is_finite)?;
    let end = small.descend(start, solver.most_steps(), Pace::Free).local;
    let local = solver.at(end.parameters.clone());
    let is_alike = (local.norms() / end.norms()).iter().all(|ratio| (ratio - 1.0).abs() <= ALIKE);
    (is_alike && local.is_finite()).then_some(local)
}

/// Some rows that count. Every rank gets them all.
struct Sample {
    x: Array2<f64>,
    y: Vec<f64>,
    weights: Vec<f64>,
}

impl Sample {
    fn of(squares: &Squares<'_, '_>, rows: usize) -> Self {
        let table = squares.table;
        let wanted = rows.saturating_mul(table.count) / squares.counted_rows().max(1);
        let values = table.collect(&table.sample(&table.all(), wanted), |slab, rows, values| {
            for row in rows.indices(slab.y.len()).filter(|&row| slab.weight(row) > 0.0) {
                values.extend([slab.y[row], slab.weight(row)]);
                values.extend((0..table.columns).map(|column| slab.x.value(row, column)));
            }
        });
        let width = 2 + table.columns;
        let cell = |(i, j): (usize, usize)| values[i * width + 2 + j];
        let x = Array2::from_shape_fn((values.len() / width, table.columns).f(), cell);
        let [y, weights] = [0, 1].map(|j| values.chunks(width).map(|row| row[j]).collect());
        Self { x, y, weights }
    }

    fn examples(&self) -> Examples<'_> {
        Examples::new(&self.x, &self.y[..]).weights(&self.weights[..])
    }
}

/// Values in the units that parameters tend to have: those of the target, of a column, of its
/// reciprocal and of their ratio, and pure numbers.
fn candidates(x: &Array2<f64>, targets: &[f64]) -> Vec<f64> {
    let ends = |values: &mut dyn Iterator<Item = &f64>| {
        values.fold((f64::MAX, f64::MIN), |(low, high), &v| (low.min(v), high.max(v)))
    };
    let (low, high) = ends(&mut targets.iter());
    let mut values = vec![1.0, -1.0, 0.5, 2.0, low, high, high - low, low - high];
    for column in x.columns() {
        let (first, last) = ends(&mut column.iter());
        let span = last - first;
        let peak =
            targets.iter().position(|&target| target == high).map_or(first, |row| column[row]);
        values.extend([
            first + span / 2.0,
            peak,
            first - span / 10.0,
            last + span / 10.0,
            span / 3.0,
            span / 20.0,
        ]);
        values.extend([1.0 / span, 5.0 / span, -2.0 / span, (high - low) / span]);
    }
    values.retain(|value| value.is_normal());
    values.into_iter().map(|value| gd_core::Rounded(value, 4).value()).collect()
}

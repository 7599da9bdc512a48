//! Starts for the parameters that were given none.

use super::solve::{Pace, Solver};
use super::squares::{Local, Squares};
use crate::table::{Examples, Table};
use gd_core::Sampler;
use gd_data::Shuffled;
use ndarray::{Array1, Array2, s};
use rayon::prelude::*;

/// The starts that are tried for each such parameter, and in all.
const STARTS: (usize, usize) = (24, 120);
/// Each gets this many steps, on about this many rows.
const STEPS: usize = 80;
const ROWS: usize = 500;
/// Losses that differ by a smaller share belong to one minimum.
const SAME_LOSS: f64 = 1e-9;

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
    let rows = sample(squares);
    let (x, [y, weights]) =
        (rows.slice(s![.., 2..]).to_owned(), [0, 1].map(|j| rows.column(j).to_vec()));
    let examples = Examples::new(&x, &y[..]).weights(weights);
    let sample =
        &Squares { curve: squares.curve, table: &Table::new(&examples).ok()?, passes: 0.into() };

    // Each parameter goes through the candidates in orders of its own, so that they meet in many combinations.
    let candidates = candidates(&x, &squares.curve.function.left_sides(&y).ok()?);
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
        Some((local.parameters.clone(), solver.descend(local, STEPS, Pace::Free)))
    });
    // Of starts that lead to one minimum, the first is kept.
    let (start, end) = ends.collect::<Vec<_>>().into_iter().reduce(|best, other| {
        if other.1.loss < best.1.loss * (1.0 - SAME_LOSS) { other } else { best }
    })?;
    Some(([start, end.parameters], tries))
}

/// Some rows that count, each as its target, its weight and its columns. Every rank gets them all.
fn sample(squares: &Squares<'_, '_>) -> Array2<f64> {
    let table = squares.table;
    let wanted = ROWS.saturating_mul(table.count) / squares.counted_rows().max(1);
    let values = table.collect(&table.sample(&table.all(), wanted), |slab, rows, values| {
        for row in rows.indices(slab.y.len()).filter(|&row| slab.weight(row) > 0.0) {
            values.extend([slab.y[row], slab.weight(row)]);
            values.extend((0..table.columns).map(|column| slab.x.value(row, column)));
        }
    });
    let width = 2 + table.columns;
    Array2::from_shape_vec((values.len() / width, width), values).expect("the rows are whole")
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

//! Starts for the parameters that were given none.

use super::solve::{Pace, Solver};
use super::squares::Squares;
use gd_core::Sampler;
use gd_data::Shuffled;
use ndarray::{Array1, Array2};

/// The starts that are tried for each such parameter, and in all.
const STARTS: (usize, usize) = (24, 120);
/// Each gets this many steps, on at most this many rows.
const STEPS: usize = 80;
const ROWS: usize = 500;

/// The start that did best and where it led, and how many were tried. None if the curve is finite at none.
pub(super) fn best(
    squares: &Squares<'_>,
    bounds: &[(f64, f64)],
    given: &[Option<f64>],
    seed: u64,
) -> Option<([Array1<f64>; 2], usize)> {
    let counted =
        Vec::from_iter((0..squares.targets.len()).filter(|&row| squares.weights[row] > 0.0));
    let mut order = Shuffled::new(ROWS, seed);
    let rows =
        Vec::from_iter(order.batch(0, counted.len()).indices(counted.len()).map(|i| counted[i]));
    let x = Array2::from_shape_fn((rows.len(), squares.x.columns()), |(i, j)| {
        squares.x.value(rows[i], j)
    });
    let [targets, weights] = [squares.targets, squares.weights]
        .map(|all| Vec::from_iter(rows.iter().map(|&row| all[row])));
    let sample = Squares {
        x: (&x).into(),
        targets: &targets,
        weights: &weights,
        passes: 0.into(),
        function: squares.function,
    };
    let mut solver = Solver { squares: &sample, bounds, course: vec![] };

    // Each parameter goes through the candidates in orders of its own, so that they meet in many combinations.
    let candidates = candidates(&x, &targets);
    let mut orders = Shuffled::new(1, seed);
    let tries = (STARTS.0 * given.iter().filter(|start| start.is_none()).count()).min(STARTS.1);
    let mut best: Option<(f64, [Array1<f64>; 2])> = None;
    for attempt in 0..tries {
        let start = Array1::from_iter(given.iter().enumerate().map(|(i, given)| {
            let draw = orders
                .batch((i * tries * candidates.len() + attempt) as u64, candidates.len())
                .row(0);
            let (value, (lower, upper)) =
                (if attempt == 0 { 1.0 } else { candidates[draw] }, bounds[i]);
            let is_inside = (lower..=upper).contains(&value) || !(upper - lower).is_finite();
            let share = (draw as f64 + 0.5) / candidates.len() as f64;
            given.unwrap_or(if is_inside { value } else { lower + share * (upper - lower) })
        }));
        let local = solver.at(start);
        if local.is_finite() {
            let start = local.parameters.clone();
            let end = solver.descend(local, STEPS, Pace::Free);
            // Of starts that lead to one minimum, the first is kept.
            if best.as_ref().is_none_or(|(lowest, _)| end.loss < lowest * (1.0 - 1e-9)) {
                best = Some((end.loss, [start, end.parameters]));
            }
        }
    }
    best.map(|(_, found)| (found, tries))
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

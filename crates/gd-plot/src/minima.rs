//! Finding the minima that a picture of a loss should show.

use gd_core::{Descent, Lbfgs, Objective, Status};

/// The least and the greatest value of each variable.
pub type Window = [(f64, f64)];

/// The most hollows of a grid from which a descent is tried.
const HOLLOWS: usize = 12;
/// L-BFGS needs a few dozen steps from inside a hollow, so a longer run has found no bottom.
const STEPS: u64 = 200;

/// Whether two points lie in one hollow: the loss does not rise between them.
pub fn same_minimum(objective: &(impl Objective + ?Sized), a: &[f64], b: &[f64]) -> bool {
    // Halfway between two minima of a periodic loss there may be a third, but not at this share.
    const GOLDEN: f64 = 0.381_966;
    const ROUNDING: f64 = 1e-12;
    let between: Vec<_> = a.iter().zip(b).map(|(a, b)| a + GOLDEN * (b - a)).collect();
    let higher = objective.loss(a).max(objective.loss(b));
    objective.loss(&between) <= higher + ROUNDING * higher.abs()
}

/// The minima inside any of the windows, which share a centre; the nearest to it first.
pub fn within(objective: &dyn Objective, windows: &[&Window]) -> Vec<Vec<f64>> {
    let mut minima: Vec<Vec<f64>> = Vec::new();
    for start in windows.iter().flat_map(|window| hollows(objective, window)) {
        let descent = Descent::new(objective, Lbfgs::default()).max_steps(STEPS);
        let Ok(end) = descent.minimize(start) else { continue };
        let point = end.point.to_vec();
        let holds = |window: &&Window| {
            point.iter().zip(*window).all(|(x, (low, high))| (low..=high).contains(&x))
        };
        if end.status == Status::Converged
            && windows.iter().any(holds)
            && !minima.iter().any(|known| same_minimum(objective, known, &point))
        {
            minima.push(point);
        }
    }
    sort_from_centre(&mut minima, windows[0]);
    minima
}

/// The points of a grid over one or two variables that are lower than their neighbours.
fn hollows(objective: &dyn Objective, window: &Window) -> Vec<Vec<f64>> {
    // A single variable gets a grid of three equal rows, so that its points have neighbours too.
    let (columns, rows) = if window.len() == 1 { (401, 3) } else { (33, 33) };
    let point = |index: usize| {
        let shares = [(index % columns, columns), (index / columns, rows)]
            .map(|(place, count)| place as f64 / (count - 1) as f64);
        Vec::from_iter(window.iter().zip(shares).map(|((low, high), t)| low + t * (high - low)))
    };
    let heights: Vec<_> = (0..columns * rows).map(|index| objective.loss(&point(index))).collect();
    let is_hollow = |&i: &usize| {
        let around = [1, columns - 1, columns, columns + 1].map(|away| [i - away, i + away]);
        // The strict side keeps level ground from counting.
        heights[i] < heights[i - 1]
            && around.as_flattened().iter().all(|&j| heights[i] <= heights[j])
    };
    let inner = (1..rows - 1).flat_map(|j| (1..columns - 1).map(move |i| j * columns + i));
    let mut hollows: Vec<_> = inner.filter(is_hollow).map(point).collect();
    sort_from_centre(&mut hollows, window);
    hollows.truncate(HOLLOWS);
    hollows
}

fn sort_from_centre(points: &mut [Vec<f64>], window: &Window) {
    let distance = |point: &[f64]| {
        let shares = point.iter().zip(window).map(|(x, (low, high))| (x - low) / (high - low));
        shares.fold(0.0, |sum: f64, share| sum.hypot(share - 0.5))
    };
    points.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
}

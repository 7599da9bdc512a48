//! Keeping runs that share a way from hiding each other.

use std::cmp::Reverse;

use super::{
    geometry::{Rect, distance},
    marks::Placed,
};
use crate::Point;

/// Lines that pass through the same square of this side overlap.
const CELL: f64 = 4.0;
/// How much broader a line is made than those that lie on it, so that it shows on both sides.
const RIM: f64 = 4.0;
/// A line is broadened if more than this share of it lies under others.
const HIDDEN: f64 = 0.5;

/// Puts the longest line at the bottom, and broadens any that would still be mostly hidden.
/// Returns whether one was.
pub fn untangle(marks: &mut Vec<Placed>, frame: Rect) -> bool {
    if marks.len() < 2 {
        return false;
    }
    let [columns, rows] = [frame.width(), frame.height()].map(|side| (side / CELL) as usize + 2);
    let cell = |[x, y]: Point| {
        ((y - frame.top) / CELL) as usize * columns + ((x - frame.left) / CELL) as usize
    };
    let with_cells = marks.drain(..).map(|placed| {
        let mut crossed = vec![false; columns * rows];
        for piece in frame.clip(&placed.line()) {
            piece.windows(2).flat_map(along).for_each(|point| crossed[cell(point)] = true);
        }
        (Vec::from_iter((0..crossed.len()).filter(|&i| crossed[i])), placed)
    });
    let mut with_cells: Vec<_> = with_cells.collect();
    with_cells.sort_by_key(|(cells, _)| Reverse(cells.len()));

    let (mut broadest, mut broadened) = (vec![0.0; columns * rows], false);
    for (cells, placed) in with_cells.iter_mut().rev() {
        let mut above: Vec<f64> = cells.iter().map(|&i| broadest[i]).collect();
        above.sort_unstable_by(|a, b| b.total_cmp(a));
        if let Some(cover) = above.get((HIDDEN * cells.len() as f64) as usize).filter(|&&w| w > 0.0)
        {
            (placed.width, broadened) = (placed.width.max(cover + RIM), true);
        }
        cells.iter().for_each(|&i| broadest[i] = placed.width.max(broadest[i]));
    }
    marks.extend(with_cells.into_iter().map(|(_, placed)| placed));
    broadened
}

/// Points of a segment, a cell apart at most.
fn along(ends: &[Point]) -> impl Iterator<Item = Point> + use<> {
    let (a, b) = (ends[0], ends[1]);
    let parts = (distance(a, b) / CELL).ceil().max(1.0);
    (0..=parts as usize).map(move |k| [0, 1].map(|i| a[i] + (b[i] - a[i]) * k as f64 / parts))
}

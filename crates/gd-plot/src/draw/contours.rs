//! Filled contours, heat maps, and the key to their colours.

use contour::ContourBuilder;
use plotters::{prelude::DrawingBackend, style::text_anchor::HPos};

use super::{
    axis::Axis,
    geometry::{Rect, straightened},
    pen::Pen,
};
use crate::{Color, Point, font::Font, number, plot::Field};

const BANDS: usize = 14;
/// The spacing of the grid of heights, at which the smallest ring still looks round.
const CELL: f64 = 5.5;
/// The room that the key needs to the right of the frame.
pub const KEY_WIDTH: f64 = 84.0;

/// Draws the contours, and returns their key.
pub fn draw<B: DrawingBackend>(
    pen: &Pen<B>,
    f: &Field,
    [x, y]: &[Axis; 2],
    frame: Rect,
) -> Vec<(Color, String)> {
    // The grid overhangs the frame by two cells, because `contour` closes its rings along the border.
    let cells = [frame.width(), frame.height()].map(|side| (side / CELL).clamp(8.0, 240.0).floor());
    let [columns, rows] = cells.map(|cells| cells as usize + 5);
    let share = |at: f64, axis: usize| (at - 2.0) / cells[axis];
    let xs: Vec<_> = (0..columns).map(|i| x.value(share(i as f64, 0))).collect();
    let ys = (0..rows).map(|j| y.value(share(j as f64, 1)));
    let mut heights: Vec<_> = ys.flat_map(|y| xs.iter().map(move |&x| f(x, y))).collect();

    let levels = levels(&heights, columns);
    let shade = |band: usize| Color::terrain(band as f64 / levels.len().max(1) as f64);
    let builder = ContourBuilder::new(columns, rows, true);
    let rings = |heights: &[f64], level: f64| {
        let lines = builder.lines(heights, &[level]).into_iter().flatten();
        let place = move |x: f64, y: f64| frame.at([share(x - 0.5, 0), share(y - 0.5, 1)]);
        let rings = lines.flat_map(|line| line.into_inner().0);
        rings.map(move |ring| straightened(&Vec::from_iter(ring.coords().map(|c| place(c.x, c.y)))))
    };
    // Where `f` has no value, the ground counts as higher than any level and is left white.
    let undefined: Vec<_> = heights.iter().map(|h| f64::from(h.is_nan())).collect();
    heights.iter_mut().for_each(|h| *h = if h.is_nan() { 1e307 } else { h.clamp(-1e307, 1e307) });

    // Contours never cross, so painting from the largest ring to the smallest leaves every band showing.
    let mut shapes = Vec::new();
    for (band, &level) in levels.iter().enumerate() {
        shapes.extend(rings(&heights, level).map(|ring| (signed_area(&ring), band, ring)));
    }
    shapes.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
    shapes.truncate(2000);
    pen.fill(frame.corners(), shade(0));
    for (area, band, ring) in &shapes {
        let inside = shade(band + usize::from(*area > 0.0));
        pen.fill(outline(ring, frame), inside);
    }
    for (_, band, ring) in &shapes {
        for piece in frame.clip(ring) {
            pen.line(&piece, shade(*band).mix(Color::BLUE, 0.25).mix(Color::INK, 0.1), 0.9, false);
        }
    }
    if undefined.contains(&1.0) {
        // One outline for all rings, joined at a common corner, so that holes stay holes.
        let corner = frame.at([0.0, 0.0]);
        let joined = rings(&undefined, 0.5)
            .take(2000)
            .flat_map(|ring| [outline(&ring, frame), vec![corner]]);
        pen.fill(joined.flatten(), Color::WHITE);
    }

    let labels = labels(&levels).into_iter().chain([String::new()]);
    labels.enumerate().map(|(band, label)| (shade(band), label)).collect()
}

/// A heat map. Each tile reaches under those that follow it, which leaves no seams.
pub fn draw_tiles<B: DrawingBackend>(pen: &Pen<B>, rows: &[Vec<Color>], frame: Rect) {
    for (j, row) in rows.iter().enumerate() {
        let mut i = 0;
        for run in row.chunk_by(|a, b| a == b) {
            let at = |i, j| frame.clamp(frame.at([i / row.len() as f64, j / rows.len() as f64]));
            let [left, bottom] = at(i as f64, j as f64);
            let [right, top] = at((i + run.len()) as f64 + 0.5, j as f64 + 1.5);
            pen.fill(Rect { left, top, right, bottom }.corners(), run[0]);
            i += run.len();
        }
    }
}

/// A bar of colours beside the frame, each with the label of its upper end.
pub fn draw_key<B: DrawingBackend>(pen: &Pen<B>, key: &[(Color, String)], frame: Rect) {
    let height = frame.height() / key.len() as f64;
    let (left, every) = (frame.right + 10.0, (28.0 / height).ceil() as usize);
    for (band, (color, label)) in key.iter().enumerate() {
        let bottom = frame.bottom - band as f64 * height;
        pen.fill(Rect { left, top: frame.top, right: left + 12.0, bottom }.corners(), *color);
        if band % every == 0 {
            let (at, font) = ([left + 18.0, bottom - height], Font { size: 15.0, ..Font::SMALL });
            pen.text(label, at, HPos::Left, font, Color::LABEL, KEY_WIDTH - 16.0);
        }
    }
}

/// Round levels that enclose shares of the area growing as squares. They ring a round bowl evenly
/// and crowd into a narrow valley, whatever the function's scale.
fn levels(heights: &[f64], columns: usize) -> Vec<f64> {
    // A stride that divided the rows would sample a few columns only.
    let stride = [5, 3, 7].into_iter().find(|&stride| !columns.is_multiple_of(stride)).unwrap_or(1);
    let sorted = number::sorted(heights.iter().copied().step_by(stride));
    let quantile = |k: usize| sorted.get(sorted.len() * k * k / (BANDS + 1).pow(2)).copied();
    // A ring around the very least share would be too few cells wide to be smooth.
    let exact: Vec<_> = (1..=BANDS).filter_map(quantile).collect();
    let rounded = exact.windows(2).filter(|pair| pair[0] < pair[1]).map(|pair| {
        let unit = 10f64.powi(number::magnitude((pair[1] - pair[0]) / 1.5));
        (pair[1] / unit).round() * unit
    });
    let mut levels = number::sorted(rounded);
    levels.dedup();
    levels
}

/// Labels with just enough digits to tell the levels apart.
fn labels(levels: &[f64]) -> Vec<String> {
    let write =
        |digits| levels.iter().map(|&level| number::short(level, digits)).collect::<Vec<_>>();
    let distinct = |labels: &Vec<String>| labels.windows(2).all(|pair| pair[0] != pair[1]);
    (3..16).map(write).find(distinct).unwrap_or_default()
}

/// A ring pressed into the frame, without the points that then lie along a straight edge.
fn outline(ring: &[Point], frame: Rect) -> Vec<Point> {
    let mut points: Vec<Point> = Vec::new();
    for point in ring.iter().map(|&point| frame.clamp(point)) {
        if let [.., a, b] = points[..]
            && (0..2).any(|i| a[i] == b[i] && b[i] == point[i])
        {
            points.pop();
        }
        points.push(point);
    }
    points
}

/// Positive if the ring has higher ground inside it.
fn signed_area(ring: &[Point]) -> f64 {
    ring.windows(2).map(|p| p[0][0] * p[1][1] - p[1][0] * p[0][1]).sum()
}

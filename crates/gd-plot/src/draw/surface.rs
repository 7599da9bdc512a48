//! A function of two variables as a surface in three dimensions.

use std::ops::RangeInclusive;

use plotters::{
    coord::CoordTranslate,
    prelude::{ChartBuilder, DrawingBackend},
    style::text_anchor::HPos,
};

use super::{
    axis::Axis,
    geometry::Rect,
    panel::Projection,
    pen::{FINE, IN_MEMORY, Pen, fine},
};
use crate::{Color, Plot, Point, Scale, font::Font, number, plot::Field};

const CELLS: usize = 36;
const YAW: f64 = 0.36;
const PITCH: f64 = 0.68;
/// The height of the box, as a share of its depth.
const HEIGHT: f64 = 0.6;
/// The breadths of a box that looks well, as shares of its depth.
const ASPECTS: RangeInclusive<f64> = 0.8..=1.5;

/// Draws the box and the surface, and returns where points of the plane land on the surface.
pub fn draw<'p, B: DrawingBackend>(
    pen: &Pen<B>,
    plot: &Plot,
    f: &'p Field,
    [mut x, mut y]: [Axis; 2],
    equal_scales: bool,
    cell: Rect,
) -> Projection<'p> {
    let share = |i: usize| i as f64 / CELLS as f64;
    let row = |j| (0..=CELLS).map(|i| f(x.value(share(i)), y.value(share(j)))).collect();
    let heights: Vec<Vec<f64>> = (0..=CELLS).map(row).collect();
    let mut z = Axis::new(Scale::Linear, number::extent(heights.concat()), 0.0);

    // The largest box that fits.
    let room = cell.inset(56.0, 0.0, 40.0, 36.0);
    let ((sin, cos), (rise, upright)) = (YAW.sin_cos(), PITCH.sin_cos());
    let tall = |aspect: f64| (aspect * sin + cos) * rise + HEIGHT * upright;
    let wide = |aspect: f64| aspect * cos + sin;
    let to_scale =
        Some(x.span() / y.span()).filter(|ratio| equal_scales && ASPECTS.contains(ratio));
    let aspect = to_scale.unwrap_or(room.width() / room.height());
    let aspect = aspect.clamp(*ASPECTS.start(), *ASPECTS.end());
    let side = (room.height() / tall(aspect)).min(room.width() / wide(aspect));
    let (breadth, height) = (aspect * side, HEIGHT * side);
    x.place_ticks(breadth / 60.0, false);
    y.place_ticks(side / 50.0, false);
    z.place_ticks(height / 32.0, false);

    // plotters' second axis points up, and its third towards the viewer.
    let area = pen.area(room);
    let unit = || 0.0..1.0;
    let mut chart =
        ChartBuilder::on(&area).build_cartesian_3d(unit(), unit(), unit()).expect(IN_MEMORY);
    chart.set_3d_pixel_range((fine(breadth), fine(height), fine(side))).with_projection(
        |mut view| {
            (view.yaw, view.pitch) = (YAW, PITCH);
            view.into_matrix()
        },
    );
    let space = chart.as_coord_spec().clone();
    let place = move |u: f64, v: f64, w: f64| {
        let (x, y) = space.translate(&(u, w.clamp(0.0, 1.0), 1.0 - v));
        [x, y].map(|length| f64::from(length) / FINE)
    };
    draw_box(pen, plot, [&x, &y, &z], cell, &place);

    // From the back to the front, so that nearer faces cover farther ones.
    let faces = (0..CELLS).rev().flat_map(|j| (0..CELLS).map(move |i| (j, i)));
    for (j, i) in faces.filter(|_| !pen.is_dry) {
        let corners = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1), (i, j)];
        let w = corners.map(|(i, j)| z.share(heights[j][i]));
        if w.iter().all(|w| w.is_finite()) {
            let face =
                [0, 1, 2, 3, 4].map(|k| place(share(corners[k].0), share(corners[k].1), w[k]));
            let slope = (w[1] + w[2] - w[0] - w[3]) * CELLS as f64 / 2.0;
            let height = ((w[0] + w[2]) / 2.0).sqrt();
            let color = Color::terrain(height)
                .mix(Color::BLUE, 0.2 * (1.0 - height) * (1.0 - 0.6 * slope.tanh()));
            pen.fill(face, color);
            // The mesh also hides the seams between faces.
            pen.line(&face, color.mix(Color::BLUE, 0.3), 0.7, false);
        }
    }
    Box::new(move |[a, b]| {
        let (u, v, w) = (x.share(a), y.share(b), z.share(f(a, b)));
        let inside = (0.0..=1.0).contains(&u) && (0.0..=1.0).contains(&v) && w.is_finite();
        if inside { place(u, v, w) } else { [f64::NAN; 2] }
    })
}

/// The floor and the two far walls, with their grid and labels.
fn draw_box<B: DrawingBackend>(
    pen: &Pen<B>,
    plot: &Plot,
    [x, y, z]: [&Axis; 3],
    cell: Rect,
    place: &impl Fn(f64, f64, f64) -> Point,
) {
    let line = |points: &[Point], color| pen.line(points, color, 1.2, false);
    let label = |text: &str, [x, y]: Point, [dx, dy]: Point, align, font| {
        // Labels may reach a little into the page's margins.
        let room = match align {
            HPos::Left => cell.right + 20.0 - (x + dx),
            HPos::Center => cell.width() / 2.0,
            HPos::Right => (x + dx) - (cell.left - 20.0),
        };
        pen.text(text, [x + dx, y + dy], align, font, Color::LABEL, room);
    };
    for (value, text) in &x.ticks {
        let u = x.share(*value);
        line(&[place(u, 0.0, 0.0), place(u, 1.0, 0.0), place(u, 1.0, 1.0)], Color::GRID);
        label(text, place(u, 0.0, 0.0), [-8.0, 17.0], HPos::Center, Font::SMALL);
    }
    for (value, text) in &y.ticks {
        let v = y.share(*value);
        line(&[place(1.0, v, 0.0), place(0.0, v, 0.0), place(0.0, v, 1.0)], Color::GRID);
        label(text, place(1.0, v, 0.0), [12.0, 4.0], HPos::Left, Font::SMALL);
    }
    for (value, text) in &z.ticks {
        let w = z.share(*value);
        line(&[place(0.0, 0.0, w), place(0.0, 1.0, w), place(1.0, 1.0, w)], Color::GRID);
        label(text, place(0.0, 0.0, w), [-10.0, -3.0], HPos::Right, Font::SMALL);
    }
    let edges =
        [place(0.0, 0.0, 1.0), place(0.0, 0.0, 0.0), place(1.0, 0.0, 0.0), place(1.0, 1.0, 0.0)];
    line(&edges, Color::GREY);
    label(&plot.x.label, place(0.5, 0.0, 0.0), [-26.0, 50.0], HPos::Center, Font::LABEL);
    label(
        &plot.y.label,
        place(1.0, 0.5, 0.0),
        [30.0 + y.widest_label(), 14.0],
        HPos::Left,
        Font::LABEL,
    );
    label("loss", place(0.0, 0.0, 1.0), [-10.0, -30.0], HPos::Right, Font::LABEL);
}

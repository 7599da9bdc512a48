//! Drawing marks. What moves is split into a trail, which stays, and a head, which is drawn anew in each frame.

use std::{f64::consts::TAU, ops::Range};

use plotters::{prelude::DrawingBackend, style::text_anchor::HPos};

use super::{
    geometry::{Rect, distance, is_finite, straightened, thin},
    legend::{HEAD, Sign},
    panel::View,
    pen::Pen,
};
use crate::{Color, Mark, Point, Side, font::Font, mark::Kind};

const LINE: f64 = 3.0;
const PATH: f64 = 2.4;
const ARROWHEAD: f64 = 17.0;
/// Half the length of a tangent that has none of its own.
const TANGENT: f64 = 60.0;

/// A mark with its points on the page.
pub struct Placed<'p> {
    pub mark: &'p Mark<'p>,
    points: Vec<Point>,
    /// The indices of the points that a line goes through.
    kept: Vec<usize>,
    /// The width of its line.
    pub width: f64,
}

impl<'p> Placed<'p> {
    pub fn new(mark: &'p Mark<'p>, view: &View) -> Self {
        let points: Vec<_> = mark.points.iter().map(|&point| (view.project)(point)).collect();
        let kept = if let Kind::Dots = mark.kind { Vec::new() } else { thin(&points, view.frame) };
        let width = mark.weight * if let Kind::Path = mark.kind { PATH } else { LINE };
        Self { mark, points, kept, width }
    }

    /// The points that the whole line goes through.
    pub fn line(&self) -> Vec<Point> {
        self.kept.iter().map(|&i| self.points[i]).collect()
    }

    /// Draws a mark that does not move.
    pub fn draw<B: DrawingBackend>(&self, pen: &Pen<B>, view: &View) {
        let (mark, frame) = (self.mark, view.frame);
        match &mark.kind {
            Kind::Line | Kind::Path => self.draw_trail(pen, view, 0..self.points.len()),
            Kind::Curve(_) => self.draw_wake(pen, view, 0, false),
            Kind::Dots => self.draw_dots(pen, frame),
            Kind::Polygon => {
                let corners = self.kept.iter().map(|&i| self.points[i]).filter(|&p| is_finite(p));
                pen.fill(corners.map(|corner| frame.clamp(corner)), mark.ink());
            }
            Kind::Minima => {
                (0..self.points.len()).for_each(|i| self.sign(pen, frame, Sign::Minimum, i))
            }
            Kind::Arrow => self.draw_arrow(pen, frame),
            Kind::Slope(slope) => {
                let ([x, y], dx) = (mark.points[0], view.axes[0].span());
                let (at, ahead) = (self.points[0], (view.project)([x + dx, y + slope * dx]));
                let along = direction(at, ahead);
                let ends =
                    [-TANGENT, TANGENT].map(|reach| [0, 1].map(|i| at[i] + reach * along[i]));
                self.stroke(pen, frame, &ends);
            }
            Kind::Tangent => {
                self.stroke(pen, frame, &self.points);
                self.sign(pen, frame, Sign::Current, 1);
            }
            Kind::Vertical => {
                let x = self.points[0][0];
                self.stroke(pen, frame, &[[x, frame.top], [x, frame.bottom]]);
            }
            Kind::Note(text, side) if frame.contains(self.points[0]) => {
                let half = Font::LABEL.width(text).min(frame.width()) / 2.0;
                let ([x, y], aside) = (self.points[0], half + 14.0);
                let at = match side {
                    Side::Above => [x, y - 26.0],
                    Side::Below => [x, y + 26.0],
                    Side::Left => [x - aside, y],
                    Side::Right => [x + aside, y],
                };
                let at = frame.inset(half, 12.0, half, 12.0).clamp(at);
                pen.text(text, at, HPos::Center, Font::LABEL, mark.ink(), frame.width());
            }
            Kind::Note(..) => {}
        }
    }

    /// Extends a line or a path to the points with these indices.
    pub fn draw_trail<B: DrawingBackend>(&self, pen: &Pen<B>, view: &View, new: Range<usize>) {
        let [first, end] = [new.start, new.end].map(|i| self.kept.partition_point(|&k| k < i));
        let kept = &self.kept[first.saturating_sub(1)..end];
        // The first point alone is no line yet.
        if first == end || (end == 1 && self.kept.len() > 1) {
            return;
        }
        let line: Vec<_> = kept.iter().map(|&i| self.points[i]).collect();
        self.stroke(pen, view.frame, &line);
        if let Kind::Path = self.mark.kind {
            if self.points.len() <= 250 {
                let (mut dots, radius) = (line, 4.0 * (self.width / PATH).sqrt());
                // Dots that all but coincide would add nothing to the line.
                dots.dedup_by(|next, kept| distance(*next, *kept) < radius / 2.0);
                for at in dots.into_iter().filter(|&at| view.frame.contains(at)) {
                    pen.dot(at, self.mark.ink(), radius);
                }
            }
            return;
        }
        let mut taken = f64::NEG_INFINITY;
        for &i in kept {
            let Some(sign) = Sign::in_place_of(self.mark.points[i][1], view.y_scale) else {
                continue;
            };
            let y =
                if sign == Sign::TooLow { view.frame.bottom - 7.0 } else { view.frame.top + 7.0 };
            let at = [self.points[i][0], y];
            if view.frame.contains(at) && (at[0] - taken).abs() > 16.0 {
                sign.draw(pen, at, self.mark.ink());
                taken = at[0];
            }
        }
    }

    /// Draws what goes with the point of this index but for its head: the start and the previous
    /// point of a path, or a fitted curve.
    pub fn draw_wake<B: DrawingBackend>(
        &self,
        pen: &Pen<B>,
        view: &View,
        index: usize,
        under_way: bool,
    ) {
        if let Kind::Curve(f) = &self.mark.kind {
            let xs = (0..=600).map(|i| view.axes[0].value(f64::from(i) / 600.0));
            let graph: Vec<_> = xs.map(|x| (view.project)([x, f(index, x)])).collect();
            return self.stroke(pen, view.frame, &graph);
        }
        let is_path = matches!(self.mark.kind, Kind::Path);
        if is_path {
            self.sign(pen, view.frame, Sign::Start, 0);
        }
        if is_path && under_way && index > 0 {
            self.sign(pen, view.frame, Sign::Previous, index - 1);
        }
    }

    /// The place and colour of the dot that stands for a step, if the mark has one.
    pub fn head(&self, step: u64, under_way: bool) -> Option<(Point, Color)> {
        let at = *self.points.get(self.mark.index_at(step))?;
        (under_way || matches!(self.mark.kind, Kind::Path)).then_some((at, self.mark.ink()))
    }

    /// A white rim sets the arrow off from the path that it lies on.
    fn draw_arrow<B: DrawingBackend>(&self, pen: &Pen<B>, frame: Rect) {
        let Some(&[from, tip]) =
            frame.clip(&self.points).first().and_then(|ends| ends.first_chunk())
        else {
            return;
        };
        let (length, [dx, dy]) = ((tip[0] - from[0]).hypot(tip[1] - from[1]), direction(from, tip));
        if length < 1.0 {
            return;
        }
        let head = ARROWHEAD.min(0.6 * length);
        let behind =
            |back, aside| [tip[0] - back * dx - aside * dy, tip[1] - back * dy + aside * dx];
        let point = [tip, behind(head, 0.42 * head), behind(head, -0.42 * head), tip];
        let shaft = [from, behind(head, 0.0)];
        pen.line(&shaft, Color::WHITE, self.width + 3.0, false);
        pen.line(&point, Color::WHITE, 3.0, false);
        pen.line(&shaft, self.mark.ink(), self.width, false);
        pen.fill(point, self.mark.ink());
    }

    fn sign<B: DrawingBackend>(&self, pen: &Pen<B>, frame: Rect, sign: Sign, index: usize) {
        if frame.contains(self.points[index]) {
            sign.draw(pen, self.points[index], self.mark.ink());
        }
    }

    fn stroke<B: DrawingBackend>(&self, pen: &Pen<B>, frame: Rect, line: &[Point]) {
        for piece in frame.clip(line) {
            pen.line(&straightened(&piece), self.mark.ink(), self.width, self.mark.dashed);
        }
    }

    fn draw_dots<B: DrawingBackend>(&self, pen: &Pen<B>, frame: Rect) {
        let visible = self.points.iter().copied().filter(|&at| frame.contains(at));
        if self.points.len() > 3000 {
            return draw_cloud(pen, frame, visible, self.mark.ink());
        }
        let radius = self.mark.weight * (16.0 / (self.points.len() as f64).powf(0.22)).min(7.0);
        for at in visible {
            pen.dot(at, Color::WHITE, 1.2 * radius);
            pen.dot(at, self.mark.ink(), radius);
        }
    }
}

/// Draws a dot for each run. Runs that stand at the same place share one, like slices of a cake.
pub fn draw_heads<B: DrawingBackend>(pen: &Pen<B>, mut heads: Vec<(Point, Color)>) {
    const CORNERS: u32 = 16;
    while let Some(&(at, color)) = heads.first() {
        let together = heads.extract_if(.., |(other, _)| distance(at, *other) < HEAD / 2.0);
        let colors: Vec<_> = together.map(|(_, color)| color).collect();
        if colors.len() == 1 {
            Sign::Current.draw(pen, at, color);
            continue;
        }
        pen.dot(at, Color::WHITE, HEAD + 2.0);
        for (i, &color) in colors.iter().enumerate() {
            let rim = (0..=CORNERS).map(|corner| {
                let turns =
                    (i as f64 + f64::from(corner) / f64::from(CORNERS)) / colors.len() as f64;
                let (sin, cos) = (TAU * turns).sin_cos();
                [at[0] + HEAD * sin, at[1] - HEAD * cos]
            });
            pen.fill(rim.chain([at]), color);
        }
    }
}

/// The vector of length 1 from one point towards another.
fn direction(from: Point, to: Point) -> Point {
    let (dx, dy) = (to[0] - from[0], to[1] - from[1]);
    [dx, dy].map(|part| part / dx.hypot(dy))
}

/// Counts points in small cells and paints runs of cells, in a darker layer for each higher count.
fn draw_cloud<B: DrawingBackend>(
    pen: &Pen<B>,
    frame: Rect,
    points: impl Iterator<Item = Point>,
    color: Color,
) {
    const LAYERS: u32 = 6;
    let cell = (frame.width() * frame.height() / 20_000.0).sqrt().max(4.0);
    let [columns, rows] = [frame.width(), frame.height()].map(|side| (side / cell) as usize + 2);
    let mut counts = vec![0u32; columns * rows];
    for [x, y] in points {
        let [i, j] = [x - frame.left, y - frame.top].map(|offset| (offset / cell + 0.5) as usize);
        counts[j * columns + i] += 1;
    }
    let most = f64::from(counts.iter().copied().fold(1, u32::max));
    for layer in (0..LAYERS).map(|layer| f64::from(layer) / f64::from(LAYERS)) {
        let least = most.powf(layer).max(1.0 + layer * f64::from(LAYERS)) as u32;
        let shade = color.mix(Color::WHITE, 0.55).mix(color.mix(Color::INK, 0.4), 1.2 * layer);
        for (j, row) in counts.chunks(columns).enumerate() {
            let at = |i: usize| [frame.left + i as f64 * cell, frame.top + j as f64 * cell];
            let mut i = 0;
            for run in row.chunk_by(|a, b| (*a >= least) == (*b >= least)) {
                match run.len() {
                    _ if run[0] < least => {}
                    1 => pen.dot(at(i), shade, 0.65 * cell),
                    length => pen.line(&[at(i), at(i + length - 1)], shade, 1.3 * cell, false),
                }
                i += run.len();
            }
        }
    }
}

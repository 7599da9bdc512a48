//! One plot in its cell of the page.

use plotters::{prelude::DrawingBackend, style::text_anchor::HPos};

use super::{
    axes::{draw_axes, equalised, fit_frame},
    axis::Axis,
    contours, framing,
    geometry::Rect,
    legend::Legend,
    marks::{self, Placed},
    overlap,
    pen::Pen,
    surface,
};
use crate::{Color, Frame, Plot, Point, Scale, font::Font, mark::Kind, plot::Ground};

const HEADING: f64 = 34.0;
/// In a narrower cell, as on a phone, the contours need the room more than their key does.
const ROOM_FOR_KEY: f64 = 500.0;

/// From a point of the data to a point of the page.
pub type Projection<'p> = Box<dyn Fn(Point) -> Point + 'p>;

/// What marks need to know of their panel.
pub struct View<'p> {
    pub frame: Rect,
    pub axes: [Axis; 2],
    pub y_scale: Scale,
    pub project: Projection<'p>,
}

/// A plot whose still parts are drawn.
pub struct Panel<'p> {
    view: View<'p>,
    moving: Vec<Placed<'p>>,
    /// Arrows and tangents, which lie on the trails.
    above: Vec<Placed<'p>>,
    pub has_nested_trails: bool,
    legend: Legend<'p>,
    legend_corner: Point,
}

/// The height of a plot's title.
pub fn heading(plot: &Plot) -> f64 {
    if plot.title.is_empty() { 0.0 } else { HEADING }
}

impl<'p> Panel<'p> {
    /// Draws all that does not move, with the title and the legend in the top `header` of the cell.
    pub fn draw<B: DrawingBackend>(
        pen: &Pen<B>,
        plot: &'p Plot<'p>,
        legend: Legend<'p>,
        cell: Rect,
        header: f64,
    ) -> Self {
        pen.text(
            &plot.title,
            [cell.left, cell.top + 15.0],
            HPos::Left,
            Font::HEADING,
            Color::INK,
            cell.width(),
        );
        let legend_corner = [cell.left, cell.top + heading(plot)];
        legend.draw(pen, legend_corner);

        let view = draw_ground(pen, plot, cell.inset(0.0, header + 15.0, 0.0, 0.0));
        let (mut moving, mut above) = (Vec::new(), Vec::new());
        for placed in plot.marks.iter().map(|mark| Placed::new(mark, &view)) {
            match (placed.mark.last_step(), &placed.mark.kind) {
                (Some(_), _) => moving.push(placed),
                (None, Kind::Arrow | Kind::Slope(_)) => above.push(placed),
                (None, _) if pen.is_dry => {}
                (None, _) => placed.draw(pen, &view),
            }
        }
        let has_nested_trails = overlap::untangle(&mut moving, view.frame);
        Self { view, moving, above, has_nested_trails, legend, legend_corner }
    }

    pub fn frame(&self, page: Rect) -> Frame {
        let ends = [0.0, 1.0];
        let corners = ends.map(|end| self.view.frame.at([end; 2]));
        Frame {
            corners: corners.map(|[x, y]| [x / page.width(), y / page.height()]),
            values: ends.map(|end| self.view.axes.each_ref().map(|axis| axis.value(end))),
        }
    }

    /// Extends the trails, drawn so far up to the step `from`, to the step `to`.
    pub fn draw_trails<B: DrawingBackend>(&self, pen: &Pen<B>, from: Option<u64>, to: u64) {
        for placed in &self.moving {
            let reached = |step| placed.mark.index_at(step) + 1;
            placed.draw_trail(pen, &self.view, from.map_or(0, reached)..reached(to));
        }
    }

    pub fn draw_heads<B: DrawingBackend>(&self, pen: &Pen<B>, step: u64, under_way: bool) {
        for placed in &self.moving {
            placed.draw_wake(pen, &self.view, placed.mark.index_at(step), under_way);
        }
        self.above.iter().for_each(|placed| placed.draw(pen, &self.view));
        let heads = self.moving.iter().filter_map(|placed| placed.head(step, under_way));
        marks::draw_heads(pen, heads.filter(|(at, _)| self.view.frame.contains(*at)).collect());
    }

    pub fn draw_states<B: DrawingBackend>(&self, pen: &Pen<B>, step: u64) {
        self.legend.draw_states(pen, self.legend_corner, step);
    }
}

fn draw_ground<'p, B: DrawingBackend>(
    pen: &Pen<B>,
    plot: &'p Plot<'p>,
    mut cell: Rect,
) -> View<'p> {
    let (mut axes, y_scale) = (framing::axes(plot), plot.y.scale);
    let equal = framing::has_equal_scales(plot, &axes);
    let frame = match &plot.ground {
        Ground::Surface(f) => {
            let square = Rect { left: 0.0, top: 0.0, right: 1.0, bottom: 1.0 };
            let axes = if equal { equalised(plot, &axes, square) } else { axes };
            let project = surface::draw(pen, plot, f, axes.clone(), equal, cell);
            return View { frame: cell, axes, y_scale, project };
        }
        Ground::Blank => {
            axes = if equal { equalised(plot, &axes, cell) } else { axes };
            cell
        }
        Ground::Grid | Ground::Contours(_) | Ground::Tiles(_) => {
            let has_key = match plot.ground {
                Ground::Contours(_) => cell.width() >= ROOM_FOR_KEY,
                ref ground => matches!(ground, Ground::Tiles(_)),
            };
            let right = if has_key { contours::KEY_WIDTH } else { 12.0 };
            let frame = fit_frame(plot, &mut axes, equal, &mut cell, right);
            if !pen.is_dry {
                let key = match &plot.ground {
                    Ground::Contours(f) => contours::draw(pen, f, &axes, frame),
                    Ground::Tiles(tiles) => {
                        contours::draw_tiles(pen, &tiles.rows, frame);
                        tiles.key.clone()
                    }
                    _ => Vec::new(),
                };
                contours::draw_key(pen, if has_key { &key } else { &[] }, frame);
                draw_axes(pen, plot, &axes, cell, frame);
            }
            frame
        }
    };
    let [x, y] = axes.clone();
    View {
        frame,
        axes,
        y_scale,
        project: Box::new(move |[a, b]| frame.at([x.share(a), y.share(b)])),
    }
}

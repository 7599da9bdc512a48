//! One plot in its cell of the page.

use plotters::{prelude::DrawingBackend, style::text_anchor::HPos};

use super::{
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

/// The data's length of a point of the page at which both axes fit the frame.
fn unit([x, y]: &[Axis; 2], frame: Rect) -> f64 {
    (x.span() / frame.width()).max(y.span() / frame.height())
}

/// The axes widened to equal scales, where the plot leaves their ranges open.
fn equalised(plot: &Plot, axes: &[Axis; 2], frame: Rect) -> [Axis; 2] {
    let sides = [(&axes[0], &plot.x, frame.width()), (&axes[1], &plot.y, frame.height())];
    sides.map(|(axis, spec, side)| match plot.fills || spec.range.is_none() {
        true => axis.widened(unit(axes, frame) * side),
        false => axis.clone(),
    })
}

/// Places the ticks, and finds the frame that leaves room for their labels. For equal scales, the
/// cell shrinks around any range that must stay as it is.
fn fit_frame(plot: &Plot, axes: &mut [Axis; 2], equal: bool, cell: &mut Rect, right: f64) -> Rect {
    let label = |text: &str| if text.is_empty() { 0.0 } else { 32.0 };
    let within = |cell: Rect, left| {
        cell.inset(left + 14.0 + label(&plot.y.label), 0.0, right, 30.0 + label(&plot.x.label))
    };
    let mut left = 44.0;
    // The labels' width and the ranges depend on each other, and two rounds settle them.
    let (asked, whole) = (axes.clone(), *cell);
    for _ in 0..2 {
        if equal {
            let room = within(whole, left);
            *axes = equalised(plot, &asked, room);
            let [across, up] = axes.each_ref().map(|axis| axis.span() / unit(axes, room));
            let (aside, below) = ((room.width() - across) / 2.0, room.height() - up);
            *cell = whole.inset(aside.max(0.0), 0.0, aside.max(0.0), below.max(0.0));
        }
        let (y, height) = (&mut axes[1], within(*cell, left).height());
        y.place_ticks(height / 50.0, false);
        if !plot.y.names.is_empty() {
            let every = (plot.y.names.len() as f64 * 18.0 / height).ceil() as usize;
            let names =
                plot.y.names.iter().map(|name| Font::SMALL.shorten(name, cell.width() / 2.0));
            y.ticks = names.enumerate().step_by(every).map(|(i, name)| (i as f64, name)).collect();
        }
        left = y.widest_label().max(left);
    }
    let (frame, x) = (within(*cell, left), &mut axes[0]);
    let counts_steps =
        plot.marks.iter().any(|m| matches!(m.kind, Kind::Line) && m.history.is_some());
    x.place_ticks(frame.width() / 70.0, counts_steps);
    x.place_ticks(frame.width() / (x.widest_label() + 36.0).max(70.0), counts_steps);
    let overhang = |(value, text): &(f64, String)| {
        frame.at([x.share(*value), 0.0])[0] + Font::SMALL.width(text) / 2.0
    };
    x.ticks = x.ticks.iter().filter(|tick| overhang(tick) < cell.right + 16.0).cloned().collect();
    frame
}

/// plotters' own axes measure their text, which in a web page needs a document that a worker lacks.
fn draw_axes<B: DrawingBackend>(
    pen: &Pen<B>,
    plot: &Plot,
    [x, y]: &[Axis; 2],
    cell: Rect,
    frame: Rect,
) {
    const TICK: f64 = 5.0;
    let Rect { left, top, right, bottom } = frame;
    let line = |ends: &[Point], color| pen.line(ends, color, 1.2, false);
    let label =
        |text, at, align| pen.text(text, at, align, Font::SMALL, Color::LABEL, cell.width());
    let has_grid = matches!(plot.ground, Ground::Grid);
    for (value, text) in &x.ticks {
        let [at, _] = frame.at([x.share(*value), 0.0]);
        if has_grid {
            line(&[[at, top], [at, bottom]], Color::GRID);
        }
        line(&[[at, bottom], [at, bottom + TICK]], Color::GREY);
        label(text, [at, bottom + TICK + 12.0], HPos::Center);
    }
    for (value, text) in &y.ticks {
        let [_, at] = frame.at([0.0, y.share(*value)]);
        if has_grid {
            line(&[[left, at], [right, at]], Color::GRID);
        }
        line(&[[left - TICK, at], [left, at]], Color::GREY);
        label(text, [left - 2.0 * TICK, at], HPos::Right);
    }
    line(&[[left, top], [left, bottom], [right, bottom]], Color::GREY);
    let [middle, halfway] = frame.at([0.5, 0.5]);
    let below = [middle, cell.bottom - 15.0];
    pen.text(&plot.x.label, below, HPos::Center, Font::LABEL, Color::INK, frame.width());
    pen.upright_text(&plot.y.label, [cell.left + 11.0, halfway], frame.height());
}

//! One plot in its cell of the page.

use plotters::{
    prelude::{ChartBuilder, DrawingBackend},
    style::text_anchor::HPos,
};

use super::{
    axis::Axis,
    contours, framing,
    geometry::Rect,
    legend::Legend,
    marks::Placed,
    pen::{IN_MEMORY, Pen, fine, lettering, stroke},
    surface,
};
use crate::{Color, Plot, Point, Scale, font::Font, mark::Kind, plot::Ground};

const HEADING: f64 = 34.0;

/// From a point of the data to a point of the page.
pub type Projection<'p> = Box<dyn Fn(Point) -> Point + 'p>;

/// What marks need to know of their panel.
pub struct View<'p> {
    pub frame: Rect,
    pub x: Axis,
    pub y_scale: Scale,
    pub project: Projection<'p>,
}

/// A plot whose still parts are drawn.
pub struct Panel<'p> {
    view: View<'p>,
    moving: Vec<Placed<'p>>,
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
        let mut moving = Vec::new();
        for placed in plot.marks.iter().map(|mark| Placed::new(mark, &view)) {
            match placed.mark.last_step() {
                Some(_) => moving.push(placed),
                None => placed.draw(pen, &view),
            }
        }
        Self { view, moving, legend, legend_corner }
    }

    /// Extends the trails, drawn so far up to the step `from`, to the step `to`.
    pub fn draw_trails<B: DrawingBackend>(&self, pen: &Pen<B>, from: Option<u64>, to: u64) {
        for placed in &self.moving {
            let reached = |step| placed.mark.index_at(step) + 1;
            placed.draw_trail(pen, &self.view, from.map_or(0, reached)..reached(to));
        }
    }

    pub fn draw_heads<B: DrawingBackend>(&self, pen: &Pen<B>, step: u64, animated: bool) {
        for placed in &self.moving {
            placed.draw_head(pen, &self.view, placed.mark.index_at(step), animated);
        }
        self.legend.draw_states(pen, self.legend_corner, step);
    }
}

fn draw_ground<'p, B: DrawingBackend>(pen: &Pen<B>, plot: &'p Plot<'p>, cell: Rect) -> View<'p> {
    let (mut axes, y_scale) = (framing::axes(plot), plot.y.scale);
    let frame = match &plot.ground {
        Ground::Surface(f) => {
            let x = axes[0].clone();
            return View {
                frame: cell,
                x,
                y_scale,
                project: surface::draw(pen, plot, f, axes, cell),
            };
        }
        Ground::Blank => {
            axes = equalised(plot, &axes, cell);
            cell
        }
        Ground::Grid | Ground::Contours(_) => {
            let frame = fit_frame(plot, &mut axes, cell);
            if let Ground::Contours(f) = &plot.ground {
                contours::draw(pen, f, &axes, frame);
            }
            draw_axes(pen, plot, &axes, cell, frame);
            frame
        }
    };
    let [x, y] = axes;
    View {
        frame,
        x: x.clone(),
        y_scale,
        project: Box::new(move |[a, b]| frame.at([x.share(a), y.share(b)])),
    }
}

fn equalised(plot: &Plot, [x, y]: &[Axis; 2], frame: Rect) -> [Axis; 2] {
    let unit = (x.span() / frame.width()).max(y.span() / frame.height());
    let unit = if plot.equal_scales { unit } else { 0.0 };
    [x.widened(unit * frame.width()), y.widened(unit * frame.height())]
}

/// Places the ticks, and finds the frame that leaves room for their labels.
fn fit_frame(plot: &Plot, axes: &mut [Axis; 2], cell: Rect) -> Rect {
    let right = if let Ground::Contours(_) = plot.ground { contours::KEY_WIDTH } else { 12.0 };
    let label = |text: &str| if text.is_empty() { 0.0 } else { 32.0 };
    let within = |left| {
        cell.inset(left + 14.0 + label(&plot.y.label), 0.0, right, 30.0 + label(&plot.x.label))
    };

    let mut y = equalised(plot, axes, within(44.0))[1].clone();
    y.place_ticks(within(0.0).height() / 50.0, false);
    if !plot.y.names.is_empty() {
        let every = (plot.y.names.len() as f64 * 18.0 / within(0.0).height()).ceil() as usize;
        let names = plot.y.names.iter().map(|name| Font::SMALL.shorten(name, cell.width() / 2.0));
        y.ticks = names.enumerate().step_by(every).map(|(i, name)| (i as f64, name)).collect();
    }
    let frame = within(y.widest_label().max(44.0));

    let mut x = equalised(plot, axes, frame)[0].clone();
    let counts_steps =
        plot.marks.iter().any(|m| matches!(m.kind, Kind::Line) && m.history.is_some());
    x.place_ticks(frame.width() / 70.0, counts_steps);
    x.place_ticks(frame.width() / (x.widest_label() + 36.0).max(70.0), counts_steps);
    let overhang = |(value, text): &(f64, String)| {
        frame.at([x.share(*value), 0.0])[0] + Font::SMALL.width(text) / 2.0
    };
    x.ticks = x.ticks.iter().filter(|tick| overhang(tick) < cell.right + 16.0).cloned().collect();
    *axes = [x, y];
    frame
}

fn draw_axes<B: DrawingBackend>(
    pen: &Pen<B>,
    plot: &Plot,
    [x, y]: &[Axis; 2],
    cell: Rect,
    frame: Rect,
) {
    let area = pen.area(Rect { right: frame.right, ..cell });
    let mut chart = ChartBuilder::on(&area)
        .x_label_area_size(fine(cell.bottom - frame.bottom))
        .y_label_area_size(fine(frame.left - cell.left))
        .build_cartesian_2d(x.clone(), y.clone())
        .expect(IN_MEMORY);
    let mut mesh = chart.configure_mesh();
    if let Ground::Contours(_) = plot.ground {
        mesh.disable_mesh();
    }
    mesh.bold_line_style(stroke(Color::GRID, 1.2))
        .axis_style(stroke(Color::GREY, 1.2))
        .set_all_tick_mark_size(fine(5.0))
        .label_style(lettering(Font::SMALL, Color::LABEL))
        .y_label_offset(fine(1.5))
        .axis_desc_style(lettering(Font::LABEL, Color::INK))
        .x_desc(Font::LABEL.shorten(&plot.x.label, frame.width()))
        .y_desc(Font::LABEL.shorten(&plot.y.label, frame.height()))
        .draw()
        .expect(IN_MEMORY);
}

//! A plot's pair of axes in its cell: their scales, their ticks and the frame that they leave.

use plotters::{prelude::DrawingBackend, style::text_anchor::HPos};

use super::{axis::Axis, geometry::Rect, pen::Pen};
use crate::{Color, Plot, Point, font::Font, mark::Kind, plot::Ground};

/// The data's length of a point of the page at which both axes fit the frame.
fn unit([x, y]: &[Axis; 2], frame: Rect) -> f64 {
    (x.span() / frame.width()).max(y.span() / frame.height())
}

/// The axes widened to equal scales, where the plot leaves their ranges open.
pub fn equalised(plot: &Plot, axes: &[Axis; 2], frame: Rect) -> [Axis; 2] {
    let sides = [(&axes[0], &plot.x, frame.width()), (&axes[1], &plot.y, frame.height())];
    sides.map(|(axis, spec, side)| match plot.fills || spec.range.is_none() {
        true => axis.widened(unit(axes, frame) * side),
        false => axis.clone(),
    })
}

/// Places the ticks, and finds the frame that leaves room for their labels. For equal scales, the
/// cell shrinks around any range that must stay as it is.
pub fn fit_frame(
    plot: &Plot,
    axes: &mut [Axis; 2],
    equal: bool,
    cell: &mut Rect,
    right: f64,
) -> Rect {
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
pub fn draw_axes<B: DrawingBackend>(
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

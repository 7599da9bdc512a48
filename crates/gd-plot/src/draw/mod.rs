//! From a figure to strokes on a plotters backend.
//!
//! Lengths here are points of a page that by default is 720 high or 960 wide, whatever its size in pixels.

mod axes;
mod axis;
mod contours;
mod framing;
mod geometry;
mod legend;
mod marks;
mod overlap;
mod panel;
mod pen;
mod surface;

use plotters::{prelude::DrawingBackend, style::text_anchor::HPos};

pub use self::{
    framing::held,
    panel::Panel,
    pen::{IN_MEMORY, Pen},
};
use self::{geometry::Rect, legend::Legend};
use crate::{Color, Figure, font::Font};

const MARGIN: f64 = 24.0;
const GUTTER: f64 = 32.0;

/// The size of a figure in the backend's units. More rows get a larger page, and so smaller text.
pub fn page_size(figure: &Figure) -> (u32, u32) {
    let (width, height) = (f64::from(figure.size.0), f64::from(figure.size.1));
    let least_height = 720.0 + 240.0 * (figure.rows.len() - 1) as f64;
    let fitting = (960.0 / width).max(least_height / height);
    let scale = figure.lettering.map_or(fitting, |pixels| Font::SMALL.size / pixels);
    (pen::fine(width * scale) as u32, pen::fine(height * scale) as u32)
}

/// Draws all that does not move.
pub fn background<'p, B: DrawingBackend>(
    pen: &Pen<B>,
    figure: &'p Figure<'p>,
    animated: bool,
) -> Vec<Panel<'p>> {
    // A figure with lettering of its own is set into a page, which has its own margins.
    let mut page = match figure.lettering {
        Some(_) => pen.page().inset(4.0, 0.0, 12.0, 4.0),
        None => pen.page().inset(MARGIN, 18.0, MARGIN, 14.0),
    };
    if !figure.title.is_empty() {
        pen.text(
            &figure.title,
            [page.left, page.top + 18.0],
            HPos::Left,
            Font::TITLE,
            Color::INK,
            page.width(),
        );
        page = page.inset(0.0, 48.0, 0.0, 0.0);
    }
    let height = (page.height() + 12.0) / figure.rows.len() as f64;
    let mut panels = Vec::new();
    for (j, row) in figure.rows.iter().enumerate() {
        let width = (page.width() + GUTTER) / row.len() as f64;
        let legends: Vec<_> =
            row.iter().map(|plot| Legend::new(plot, width - GUTTER, animated)).collect();
        // The frames of a row line up, below its tallest header.
        let headers =
            row.iter().zip(&legends).map(|(plot, legend)| panel::heading(plot) + legend.height);
        let header = headers.fold(0.0, f64::max);
        for (i, (plot, legend)) in row.iter().zip(legends).enumerate() {
            let (left, top) = (page.left + i as f64 * width, page.top + j as f64 * height);
            let cell =
                Rect { left, top, right: left + width - GUTTER, bottom: top + height - 12.0 };
            panels.push(Panel::draw(pen, plot, legend, cell, header));
        }
    }
    panels
}

/// Draws what moves, as it stands at a step or else at the end.
pub fn foreground<B: DrawingBackend>(pen: &Pen<B>, panels: &[Panel], step: Option<u64>) {
    for panel in panels {
        panel.draw_trails(pen, None, step.unwrap_or(u64::MAX));
        panel.draw_heads(pen, step.unwrap_or(u64::MAX), step.is_some());
    }
}

/// Draws a figure that does not move.
pub fn still(backend: impl DrawingBackend, figure: &Figure) {
    let pen = Pen::new(backend);
    foreground(&pen, &background(&pen, figure, false), figure.step);
}

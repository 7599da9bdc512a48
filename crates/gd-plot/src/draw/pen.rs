//! Lines, dots and text in points of the page, drawn through plotters.

use plotters::{
    coord::Shift,
    element::DashedPathElement,
    prelude::{
        Circle, DrawingArea, DrawingBackend, FontFamily, FontStyle, FontTransform, IntoDrawingArea,
        IntoFont, PathElement, Polygon, ShapeStyle, TextStyle,
    },
    style::text_anchor::{HPos, Pos, VPos},
};

use super::geometry::Rect;
use crate::{
    Color, Point,
    font::{EM, Font},
};

/// plotters rounds to whole units, which makes curves wobble, so it gets this many to a point.
pub const FINE: f64 = 8.0;
pub const IN_MEMORY: &str = "drawing into memory cannot fail";

pub fn fine(length: f64) -> i32 {
    (length * FINE).round() as i32
}

fn coord([x, y]: Point) -> (i32, i32) {
    (fine(x), fine(y))
}

fn stroke(color: Color, width: f64) -> ShapeStyle {
    ShapeStyle::from(color.rgb()).stroke_width(fine(width) as u32)
}

fn lettering(font: Font, color: Color) -> TextStyle<'static> {
    // Verdana has nearly the same widths, for viewers of an SVG who lack DejaVu.
    let family = FontFamily::Name("DejaVu Sans, Verdana, sans-serif");
    let weight = if font.bold { FontStyle::Bold } else { FontStyle::Normal };
    (family, font.size * FINE * EM, weight).into_font().color(&color.rgb())
}

pub struct Pen<B: DrawingBackend> {
    area: DrawingArea<B, Shift>,
    /// Whether only the layout is wanted, so that what is costly to draw can be left out.
    pub is_dry: bool,
}

impl<B: DrawingBackend> Pen<B> {
    pub fn new(backend: B) -> Self {
        Self { area: backend.into_drawing_area(), is_dry: false }
    }

    pub fn dry(self) -> Self {
        Self { is_dry: true, ..self }
    }

    pub fn page(&self) -> Rect {
        let (width, height) = self.area.dim_in_pixel();
        Rect {
            left: 0.0,
            top: 0.0,
            right: f64::from(width) / FINE,
            bottom: f64::from(height) / FINE,
        }
    }

    /// A part of the page, for plotters to build a chart on.
    pub fn area(&self, rect: Rect) -> DrawingArea<B, Shift> {
        self.area.clone().shrink(coord([rect.left, rect.top]), coord([rect.width(), rect.height()]))
    }

    pub fn line(&self, points: &[Point], color: Color, width: f64, dashed: bool) {
        let (coords, style) = (points.iter().copied().map(coord), stroke(color, width));
        match points {
            &[alone] => self.dot(alone, color, 1.5 * width),
            _ if dashed => {
                let dashes = DashedPathElement::new(coords, fine(7.0), fine(4.0 + width), style);
                self.area.draw(&dashes).expect(IN_MEMORY);
            }
            _ => self.area.draw(&PathElement::new(Vec::from_iter(coords), style)).expect(IN_MEMORY),
        }
    }

    pub fn fill(&self, corners: impl IntoIterator<Item = Point>, color: Color) {
        let coords: Vec<_> = corners.into_iter().map(coord).collect();
        self.area.draw(&Polygon::new(coords, color.rgb())).expect(IN_MEMORY);
    }

    pub fn dot(&self, at: Point, color: Color, radius: f64) {
        let dot = Circle::new(coord(at), fine(radius), stroke(color, 0.0).filled());
        self.area.draw(&dot).expect(IN_MEMORY);
    }

    /// Writes text whose digits are centred on `y`, made smaller and then shorter to fit in `room`.
    pub fn text(
        &self,
        text: &str,
        [x, y]: Point,
        align: HPos,
        font: Font,
        color: Color,
        room: f64,
    ) {
        let font = font.fitting(text, room);
        let style = lettering(font, color).pos(Pos::new(align, VPos::Center));
        self.write(&font.shorten(text, room), &style, [x, y + 0.09 * font.size]);
    }

    /// Writes the label of a vertical axis, centred on a point.
    pub fn upright_text(&self, text: &str, at: Point, room: f64) {
        let font = Font::LABEL.fitting(text, room);
        let style = lettering(font, Color::INK).pos(Pos::new(HPos::Center, VPos::Center));
        self.write(&font.shorten(text, room), &style.transform(FontTransform::Rotate270), at);
    }

    fn write(&self, text: &str, style: &TextStyle, at: Point) {
        if !text.is_empty() {
            self.area.draw_text(text, style, coord(at)).expect(IN_MEMORY);
        }
    }
}

//! A plotters backend that draws smooth bitmaps. plotters' own has no anti-aliasing.

use std::convert::Infallible;

use ab_glyph::{Font as _, point};
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
    FontStyle, FontTransform,
    text_anchor::{HPos, VPos},
};
use tiny_skia::{FillRule, LineCap, LineJoin, Paint, Path, PathBuilder, Pixmap, Stroke, Transform};

use crate::{
    Color, Figure, draw,
    font::{EM, Font},
};

type Drawn = Result<(), DrawingErrorKind<Infallible>>;

pub struct Raster<'a> {
    pixmap: &'a mut Pixmap,
    size: (u32, u32),
    /// Pixels to a unit of `size`.
    scale: f32,
}

/// A white bitmap of the figure's size.
pub fn paper(figure: &Figure) -> Pixmap {
    let mut pixmap = Pixmap::new(figure.size.0, figure.size.1).expect("the size was checked");
    pixmap.data_mut().fill(255);
    pixmap
}

impl<'a> Raster<'a> {
    pub fn new(pixmap: &'a mut Pixmap, figure: &Figure) -> Self {
        let size = draw::page_size(figure);
        Self { scale: pixmap.width() as f32 / size.0 as f32, pixmap, size }
    }

    fn path(&self, points: impl IntoIterator<Item = BackendCoord>) -> Option<Path> {
        let mut points =
            points.into_iter().map(|(x, y)| (x as f32 * self.scale, y as f32 * self.scale));
        let (mut path, (x, y)) = (PathBuilder::new(), points.next()?);
        path.move_to(x, y);
        points.for_each(|(x, y)| path.line_to(x, y));
        path.finish()
    }

    fn fill(&mut self, path: Option<Path>, style: &impl BackendStyle) -> Drawn {
        if let Some(path) = path {
            self.pixmap.fill_path(
                &path,
                &paint(style),
                FillRule::Winding,
                Transform::identity(),
                None,
            );
        }
        Ok(())
    }

    fn blend(&mut self, x: i32, y: i32, (red, green, blue): (u8, u8, u8), cover: f32) {
        let (width, height) = (self.pixmap.width() as i32, self.pixmap.height() as i32);
        if cover > 0.0 && (0..width).contains(&x) && (0..height).contains(&y) {
            let pixel = &mut self.pixmap.data_mut()[4 * (y * width + x) as usize..][..3];
            let mixed = Color(pixel[0], pixel[1], pixel[2])
                .mix(Color(red, green, blue), cover.min(1.0).into());
            pixel.copy_from_slice(&[mixed.0, mixed.1, mixed.2]);
        }
    }
}

/// Every colour of a figure is opaque.
fn paint(style: &impl BackendStyle) -> Paint<'static> {
    let (mut paint, (red, green, blue)) = (Paint::default(), style.color().rgb);
    paint.set_color_rgba8(red, green, blue, 255);
    paint
}

impl DrawingBackend for Raster<'_> {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        self.size
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, at: BackendCoord, color: BackendColor) -> Drawn {
        self.draw_circle(at, 1, &color, true)
    }

    fn draw_line<S: BackendStyle>(
        &mut self,
        from: BackendCoord,
        to: BackendCoord,
        style: &S,
    ) -> Drawn {
        self.draw_path([from, to], style)
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        points: I,
        style: &S,
    ) -> Drawn {
        // Round joins have no spikes, and let a long line be drawn in short pieces, which is much faster.
        const PIECE: usize = 32;
        let stroke = Stroke {
            width: style.stroke_width() as f32 * self.scale,
            line_cap: LineCap::Round,
            line_join: LineJoin::Round,
            ..Stroke::default()
        };
        let points: Vec<_> = points.into_iter().collect();
        for start in (0..points.len()).step_by(PIECE) {
            if let Some(path) = self.path(points[start..].iter().copied().take(PIECE + 1)) {
                self.pixmap.stroke_path(&path, &paint(style), &stroke, Transform::identity(), None);
            }
        }
        Ok(())
    }

    fn draw_circle<S: BackendStyle>(
        &mut self,
        (x, y): BackendCoord,
        radius: u32,
        style: &S,
        _filled: bool,
    ) -> Drawn {
        let [x, y, radius] = [x as f32, y as f32, radius as f32].map(|length| length * self.scale);
        self.fill(PathBuilder::from_circle(x, y, radius), style)
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        corners: I,
        style: &S,
    ) -> Drawn {
        self.fill(self.path(corners), style)
    }

    fn draw_text<S: BackendTextStyle>(
        &mut self,
        text: &str,
        style: &S,
        (x, y): BackendCoord,
    ) -> Drawn {
        let bold = matches!(style.style(), FontStyle::Bold);
        let font = Font { size: style.size() / EM * f64::from(self.scale), bold };
        let start = -font.width(text)
            * match style.anchor().h_pos {
                HPos::Left => 0.0,
                HPos::Center => 0.5,
                HPos::Right => 1.0,
            };
        // The baselines that plotters gives the text of an SVG.
        let baseline = font.size
            * match style.anchor().v_pos {
                VPos::Top => 0.76,
                VPos::Center => 0.27,
                VPos::Bottom => -0.27,
            };
        let [x, y] = [x, y].map(|length| (length as f32 * self.scale).round() as i32);
        let (turn, color): (FontTransform, _) = (style.transform(), style.color().rgb);
        for (mut glyph, _) in font.layout(text) {
            glyph.position = point(glyph.position.x + start as f32, baseline.round() as f32);
            let Some(outline) = font.face().outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            outline.draw(|i, j, cover| {
                let (dx, dy) =
                    turn.transform(corner.x as i32 + i as i32, corner.y as i32 + j as i32);
                self.blend(x + dx, y + dy, color, cover);
            });
        }
        Ok(())
    }
}

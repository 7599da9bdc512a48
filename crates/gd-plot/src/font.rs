//! The built-in font, so that figures look alike on every machine.

use std::sync::LazyLock;

use ab_glyph::{Font as _, FontRef, Glyph, ScaleFont, point};

/// plotters' font sizes are this many ems.
pub const EM: f64 = 1.24;

static FACES: LazyLock<[FontRef<'static>; 2]> = LazyLock::new(|| {
    [dejavu::sans::regular(), dejavu::sans::bold()]
        .map(|data| FontRef::try_from_slice(data).expect("the built-in font is valid"))
});

/// A size in ems, and a weight.
#[derive(Clone, Copy)]
pub struct Font {
    pub size: f64,
    pub bold: bool,
}

impl Font {
    pub const TITLE: Self = Self { size: 27.0, bold: true };
    pub const HEADING: Self = Self { size: 22.0, bold: false };
    pub const LABEL: Self = Self { size: 20.0, bold: false };
    pub const SMALL: Self = Self { size: 17.0, bold: false };

    pub fn face(self) -> &'static FontRef<'static> {
        &FACES[usize::from(self.bold)]
    }

    /// Each glyph of `text` on a baseline that starts at the origin, with the x at which it ends.
    pub fn layout(self, text: &str) -> impl Iterator<Item = (Glyph, f32)> {
        let face = self.face();
        let height = face.height_unscaled() / face.units_per_em().unwrap_or(1.0);
        let face = face.as_scaled(self.size as f32 * height);
        text.chars().scan((0.0, None), move |(x, previous), c| {
            let mut glyph = face.scaled_glyph(c);
            *x += previous.replace(glyph.id).map_or(0.0, |id| face.kern(id, glyph.id));
            glyph.position = point(*x, 0.0);
            *x += face.h_advance(glyph.id);
            Some((glyph, *x))
        })
    }

    pub fn width(self, text: &str) -> f64 {
        self.layout(text).last().map_or(0.0, |(_, end)| end.into())
    }

    /// The font made somewhat smaller, if `text` would not fit in `room`.
    pub fn fitting(self, text: &str, room: f64) -> Self {
        Self { size: self.size * (room / self.width(text).max(1.0)).clamp(0.7, 1.0), ..self }
    }

    /// As much of `text` as fits in `room`, on one line and without the characters that XML forbids.
    pub fn shorten(self, text: &str, room: f64) -> String {
        let text =
            text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
        let fitting =
            self.layout(&text).take_while(|(_, end)| f64::from(*end) <= room + 0.5).count();
        match text.chars().nth(fitting) {
            None => text,
            Some(_) => text.chars().take(fitting.saturating_sub(2)).chain(['…']).collect(),
        }
    }
}

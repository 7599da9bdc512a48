use plotters::style::RGBColor;

/// Red, green and blue. The named colours are Okabe and Ito's, which colour-blind readers can tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Color(pub u8, pub u8, pub u8);

#[expect(missing_docs, reason = "the names say it all")]
impl Color {
    pub const BLUE: Self = Self(0, 114, 178);
    pub const RED: Self = Self(213, 94, 0);
    pub const GREEN: Self = Self(0, 158, 115);
    pub const PURPLE: Self = Self(204, 121, 167);
    pub const ORANGE: Self = Self(230, 159, 0);
    pub const SKY: Self = Self(86, 180, 233);
    pub const INK: Self = Self(38, 46, 58);
    pub const GREY: Self = Self(140, 148, 160);
    pub const WHITE: Self = Self(255, 255, 255);
}

impl Color {
    /// The colours that marks take in turn.
    pub const CYCLE: [Self; 8] = [
        Self::BLUE,
        Self::RED,
        Self::GREEN,
        Self::PURPLE,
        Self::ORANGE,
        Self::SKY,
        Self::INK,
        Self::GREY,
    ];
    pub(crate) const LABEL: Self = Self(84, 93, 107);
    pub(crate) const GRID: Self = Self(229, 232, 237);

    /// The colour that lies `share` (0 to 1) of the way from this one to `other`.
    #[must_use]
    pub fn mix(self, other: Self, share: f64) -> Self {
        let mix = |a, b| (f64::from(a) * (1.0 - share) + f64::from(b) * share).round() as u8;
        Self(mix(self.0, other.0), mix(self.1, other.1), mix(self.2, other.2))
    }

    /// The colour of ground at a height from 0 to 1: pale throughout, so that paths stand out on it.
    pub(crate) fn terrain(height: f64) -> Self {
        let (low, middle, high) = (Self(163, 205, 226), Self(213, 237, 229), Self(255, 251, 230));
        if height < 0.5 {
            low.mix(middle, 2.0 * height)
        } else {
            middle.mix(high, 2.0 * height - 1.0)
        }
    }

    pub(crate) fn rgb(self) -> RGBColor {
        RGBColor(self.0, self.1, self.2)
    }
}

//! An axis: its range and its ticks. plotters' own hang on extreme ranges and leave narrow log ranges bare.

use crate::{Scale, font::Font, number};

/// `low` and `high` are on the axis' own scale: exponents, if that is logarithmic.
#[derive(Clone)]
pub struct Axis {
    scale: Scale,
    low: f64,
    high: f64,
    pub ticks: Vec<(f64, String)>,
}

impl Scale {
    pub(crate) fn apply(self, value: f64) -> f64 {
        if self == Self::Log { value.log10() } else { value }
    }

    fn undo(self, value: f64) -> f64 {
        if self == Self::Log { 10f64.powf(value) } else { value }
    }
}

impl Axis {
    /// An axis over `extent`, which is on its scale, with a share of that added at each end.
    /// However extreme the extent, the axis has a length that can be divided.
    pub fn new(scale: Scale, extent: Option<(f64, f64)>, padding: f64) -> Self {
        let (floor, ceiling) = if scale == Scale::Log { (-323.0, 308.25) } else { (-8e307, 8e307) };
        let (low, high) = extent.unwrap_or((0.0, 1.0));
        let (low, high) = (low.clamp(floor, ceiling), high.clamp(floor, ceiling));
        let size = if scale == Scale::Log { low.abs().max(1.0) } else { low.abs() };
        let margin = match high - low {
            span if span > 1e-12 * size && span > 1e-300 => padding * span,
            _ if scale == Scale::Linear && size > 1e-290 => 0.5 * size,
            _ => 1.0,
        };
        let (low, high) = ((low - margin).max(floor), (high + margin).min(ceiling));
        Self { scale, low, high, ticks: Vec::new() }
    }

    pub fn span(&self) -> f64 {
        self.high - self.low
    }

    /// The same axis, grown about its middle to at least this span.
    pub fn widened(&self, span: f64) -> Self {
        let margin = (span - self.span()).max(0.0) / 2.0;
        Self::new(self.scale, Some((self.low - margin, self.high + margin)), 0.0)
    }

    /// How far along a value lies, from 0 to 1 inside the range.
    pub fn share(&self, value: f64) -> f64 {
        (self.scale.apply(value) - self.low) / self.span()
    }

    pub fn value(&self, share: f64) -> f64 {
        self.scale.undo(self.low + share * self.span())
    }

    pub fn widest_label(&self) -> f64 {
        self.ticks.iter().map(|(_, label)| Font::SMALL.width(label)).fold(0.0, f64::max)
    }

    /// Places round ticks, about `most` at most, and only at whole numbers if `whole`.
    pub fn place_ticks(&mut self, most: f64, whole: bool) {
        let most = most.clamp(2.0, 12.0);
        self.ticks = if self.scale == Scale::Log && self.span() > 1.0 {
            self.log_ticks(most)
        } else {
            self.even_ticks(most, if whole { 1.0 } else { 0.0 })
        };
    }

    fn even_ticks(&self, most: f64, least_step: f64) -> Vec<(f64, String)> {
        let (low, high) = (self.value(0.0), self.value(1.0));
        let step = round_step(((high - low) / most).max(least_step));
        let (lead, last) = (number::magnitude(low.abs().max(high.abs())), number::magnitude(step));
        let label = |value| match lead {
            -4..=6 => number::fixed(value, -last),
            _ => number::scientific(value, number::magnitude(value) - last + 1),
        };
        multiples(step, low, high).map(|value| (value, label(value))).collect()
    }

    fn log_ticks(&self, most: f64) -> Vec<(f64, String)> {
        let mantissas: &[f64] =
            if self.span() < (most / 2.5).min(3.0) { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let stride = round_step((self.span() / most).max(1.0));
        let plain = self.low > -4.0 && self.high < 5.0;
        multiples(stride, self.low.floor(), self.high)
            .flat_map(|exponent| mantissas.iter().map(move |m| m * 10f64.powf(exponent)))
            .filter(|&value| (-1e-9..=1.0 + 1e-9).contains(&self.share(value)))
            .map(|v| (v, if plain { number::short(v, 1) } else { number::scientific(v, 1) }))
            .collect()
    }
}

/// The first of …, 1, 2, 5, 10, … that is at least `least`.
fn round_step(least: f64) -> f64 {
    let unit = 10f64.powf(number::magnitude(least).into());
    unit * [1.0, 2.0, 5.0].into_iter().find(|m| m * unit >= least * 0.999).unwrap_or(10.0)
}

fn multiples(step: f64, low: f64, high: f64) -> impl Iterator<Item = f64> {
    let (first, last) = ((low / step - 1e-9).ceil(), (high / step + 1e-9).floor());
    (first as i64..=last as i64).take(20).map(move |i| i as f64 * step)
}

//! The colours of a GIF. General quantisers shift flat colours and lose those of thin lines.

use std::{cmp::Reverse, collections::HashMap};

pub type Pixel = [u8; 4];

pub struct Palette {
    colors: Vec<Pixel>,
    known: HashMap<Pixel, u8>,
}

impl Palette {
    /// The index that no colour has.
    pub const TRANSPARENT: u8 = 255;

    /// The commonest colours of a picture, less those that are close to a commoner one.
    pub fn of(picture: &[Pixel]) -> Self {
        let mut counts = HashMap::new();
        for run in picture.chunk_by(|a, b| a == b) {
            *counts.entry(run[0]).or_insert(0) += run.len();
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_unstable_by_key(|&(color, count)| (Reverse(count), color));
        let mut colors = Vec::new();
        for (color, count) in counts {
            // A slight error shows in a broad area, but not along an edge.
            let tolerance = if count > picture.len() / 1000 { 8 } else { 120 };
            let is_new = || colors.iter().all(|&other| difference(color, other) > tolerance);
            if colors.len() < Self::TRANSPARENT.into() && is_new() {
                colors.push(color);
            }
        }
        Self { colors, known: HashMap::new() }
    }

    /// All 256 entries, as a GIF stores them.
    pub fn rgb(&self) -> Vec<u8> {
        let mut rgb: Vec<_> = self.colors.iter().flat_map(|color| &color[..3]).copied().collect();
        rgb.resize(3 * 256, 0);
        rgb
    }

    pub fn nearest(&mut self, pixel: Pixel) -> u8 {
        *self.known.entry(pixel).or_insert_with(|| {
            let entries = self.colors.iter().zip(0..Self::TRANSPARENT);
            entries
                .min_by_key(|&(&color, _)| difference(pixel, color))
                .map_or(0, |(_, index)| index)
        })
    }
}

fn difference(a: Pixel, b: Pixel) -> u32 {
    (0..3).map(|i| u32::from(a[i].abs_diff(b[i])).pow(2)).sum()
}

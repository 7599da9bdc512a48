//! Panels on a page, and the page as a file.

use std::{ops::RangeInclusive, path::Path};

use gd_core::{Objective, Real, Trace};

use crate::{Comparison, Error, Format, Overlay, Plot, Scale, View, encode, file};

/// One or more [`Plot`]s, ready to be saved.
///
/// Text and lines grow with the figure, so [`size`](Self::size) sets its shape and its resolution.
#[must_use]
pub struct Figure<'a> {
    pub(crate) rows: Vec<Vec<Plot<'a>>>,
    pub(crate) title: String,
    pub(crate) size: (u32, u32),
    pub(crate) frames: usize,
    pub(crate) lettering: Option<f64>,
    pub(crate) step: Option<u64>,
}

impl<'a> Figure<'a> {
    /// The limits of width and height, in pixels.
    pub const SIDE: RangeInclusive<usize> = 64..=8192;
    /// The limits of the number of rows, and of the plots in a row.
    pub const PANELS: RangeInclusive<usize> = 1..=4;
    /// The limits of the number of frames in a GIF.
    pub const FRAMES: RangeInclusive<usize> = 2..=1000;

    /// Plots side by side, on 1280 × 720 pixels.
    pub fn new(plots: impl IntoIterator<Item = Plot<'a>>) -> Self {
        let (rows, title) = (vec![plots.into_iter().collect()], String::new());
        Self { rows, title, size: (1280, 720), frames: 60, lettering: None, step: None }
    }

    /// Named runs on an objective of the named variables, in the views that [suit](View::suiting)
    /// it. [`Comparison`] offers others.
    ///
    /// # Errors
    /// Those of [`Comparison::new`] and [`Comparison::figure`].
    pub fn descent<F: Real>(
        objective: &'a dyn Objective,
        variables: &[impl AsRef<str>],
        runs: &[(&str, &'a Trace<F>)],
    ) -> Result<Self, Error> {
        Comparison::new(objective, variables, runs)?.figure(View::suiting(variables.len()))
    }

    /// Adds a row of plots below the others.
    pub fn row(mut self, plots: impl IntoIterator<Item = Plot<'a>>) -> Self {
        self.rows.push(plots.into_iter().collect());
        self
    }

    /// Sets the heading of the whole figure.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = title.into();
        self
    }

    /// Sets the size in pixels, within [`SIDE`](Self::SIDE).
    pub fn size(mut self, width: u32, height: u32) -> Self {
        self.size = (width, height);
        self
    }

    /// Sets the most frames that a GIF has, within [`FRAMES`](Self::FRAMES); 60 by default.
    /// If there are more steps than that, the first frames go one step at a time and later ones skip.
    pub fn frames(mut self, frames: usize) -> Self {
        self.frames = frames;
        self
    }

    /// Makes the ticks' labels this many pixels high, from 6 to 60, whatever the figure's size. All
    /// other text and all lines keep their proportion to them.
    pub fn lettering(mut self, pixels: u8) -> Self {
        self.lettering = Some(pixels.clamp(6, 60).into());
        self
    }

    /// Makes a still show the runs only as far as this step.
    pub fn at_step(mut self, step: u64) -> Self {
        self.step = Some(step);
        self
    }

    /// All that does not move, as an SVG. A page can keep it while only the runs change, provided
    /// that the ranges are set and the legend stays the same.
    ///
    /// # Errors
    /// As [`render`](Self::render).
    pub fn backdrop(&self) -> Result<String, Error> {
        self.check().map(|()| encode::backdrop(self))
    }

    /// The runs, tangents and arrows alone, which is much less work than the backdrop.
    ///
    /// # Errors
    /// As [`render`](Self::render).
    pub fn overlay(&self) -> Result<Overlay, Error> {
        self.check().map(|()| encode::overlay(self))
    }

    /// The contents of the figure's file. The same figure always gives the same bytes.
    ///
    /// # Errors
    /// If the figure is outside one of its limits, or an axis cannot show the range it was given.
    pub fn render(&self, format: Format) -> Result<Vec<u8>, Error> {
        self.check()?;
        Ok(match format {
            Format::Png => encode::png(self),
            Format::Svg => encode::svg(self),
            Format::Gif => encode::gif(self),
        })
    }

    /// Writes the figure, whole or not at all, in the format that the path's extension names.
    ///
    /// # Errors
    /// Those of [`Format::of`], [`render`](Self::render) and [`write_whole`](crate::write_whole).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let bytes = self.render(Format::of(&path)?)?;
        Ok(file::write_whole(path, |file| file.write_all(&bytes))?)
    }

    fn check(&self) -> Result<(), Error> {
        let within = Error::unless_within;
        within("width in pixels", self.size.0 as usize, Self::SIDE)?;
        within("height in pixels", self.size.1 as usize, Self::SIDE)?;
        within("number of frames", self.frames, Self::FRAMES)?;
        within("number of rows", self.rows.len(), Self::PANELS)?;
        for row in &self.rows {
            within("number of plots in a row", row.len(), Self::PANELS)?;
        }
        for axis in self.rows.iter().flatten().flat_map(|plot| [&plot.x, &plot.y]) {
            let floor = if axis.scale == Scale::Log { 0.0 } else { f64::NEG_INFINITY };
            if let Some(range) = &axis.range
                && !(floor < range.start && range.start < range.end && range.end.is_finite())
            {
                return Err(Error::Range(range.clone()));
            }
        }
        Ok(())
    }
}

//! Panels on a page, and the page as a file.

use std::{ops::RangeInclusive, path::Path};

use gd_core::{Real, Trace};

use crate::{Error, Format, Mark, Plot, Scale, encode, file};

/// One or more [`Plot`]s, ready to be saved.
///
/// Text and lines grow with the figure, so [`size`](Self::size) sets its shape and its resolution.
#[must_use]
pub struct Figure<'a> {
    pub(crate) rows: Vec<Vec<Plot<'a>>>,
    pub(crate) title: String,
    pub(crate) size: (u32, u32),
    pub(crate) frames: usize,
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
        Self { rows: Vec::new(), title: String::new(), size: (1280, 720), frames: 60 }.row(plots)
    }

    /// Named runs on the function `f` of the named variables: their paths on its curve for one
    /// variable and on its contours for two. For more, their losses and the parameters of each
    /// (of the first twelve).
    ///
    /// # Errors
    /// If a trace does not have one weight for each variable.
    pub fn descent<F: Real>(
        f: impl Fn(&[f64]) -> f64 + 'a,
        variables: &[impl AsRef<str>],
        runs: &[(&str, &'a Trace<F>)],
    ) -> Result<Self, Error> {
        file::check_names(runs, variables.len())?;
        let paths = runs.iter().map(|&(name, trace)| Mark::path(trace).name(name));
        Ok(match (variables, runs) {
            ([x], _) => {
                let curve = Mark::curve(move |x| f(&[x]));
                Self::new([Plot::new(x.as_ref(), "loss").with(curve).with_all(paths)])
            }
            ([x, y], _) => {
                let plot = Plot::new(x.as_ref(), y.as_ref()).contours(move |x, y| f(&[x, y]));
                Self::new([plot.with_all(paths)])
            }
            (_, [(_, trace)]) => {
                Self::new([Plot::losses(runs), Plot::parameters(trace, variables)])
            }
            _ => {
                let panel =
                    |&(name, trace): &(&str, _)| Plot::parameters(trace, variables).title(name);
                let rows = runs.chunks(4).take(3).map(|row| row.iter().map(panel));
                let height = 480 + 420 * rows.len() as u32;
                rows.fold(Self::new([Plot::losses(runs)]), Self::row).size(1600, height)
            }
        })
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
        let within = |what, value, limit: RangeInclusive<usize>| match limit.contains(&value) {
            true => Ok(()),
            false => Err(Error::Limit { what, value, limit }),
        };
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

//! The ranges of the picture of the paths. The address holds them, so they stay still as runs change.

use std::ops::Range;

use gd_core::Rounded;
use gd_plot::View;

use super::{Settings, query::Query};
use crate::{Error, choices::list};

impl Settings {
    /// The ranges that the query gives, times its zoom, or else those of the runs' default frame.
    pub(super) fn read_ranges(&self, query: &Query) -> Result<[Range<f64>; 2], Error> {
        let range =
            |name| query.text(name).map(crate::range).transpose().map_err(|e| Error::of(name, e));
        let zoom = query.within("zoom", 0.01..=100.0)?;
        let ([x, y], zoom) = match ([range("x")?, range("y")?], zoom) {
            ([Some(x), Some(y)], None) => return Ok([x, y]),
            ([Some(x), Some(y)], Some(zoom)) => ([[x.start, x.end], [y.start, y.end]], zoom),
            (given, _) => {
                let outcomes = self.outcomes()?;
                let comparison = self.comparison(std::iter::repeat(""), &outcomes)?.ranges(given);
                let figure = comparison.figure(View::suiting(self.problem.variables.len()))?;
                let [low, high] = figure.size(900, 720).overlay()?.frames[0].values;
                ([[low[0], high[0]], [low[1], high[1]]], 1.0)
            }
        };
        // Zooming in closes in on where the selected run ends, which is where its small steps are.
        let focus = match zoom < 1.0 {
            true => self
                .runs
                .plan(self.selected)
                .run(&self.problem, self.stop, false)
                .map(|end| [end.point[0], end.point.get(1).copied().unwrap_or(end.loss)])?,
            false => [f64::NAN; 2],
        };
        Ok([(x, focus[0]), (y, focus[1])].map(|([low, high], focus)| {
            let centre = if (low..high).contains(&focus) { focus } else { low.midpoint(high) };
            let half = zoom * (high / 2.0 - low / 2.0);
            // Three digits of the span keep the address short.
            let digits = 3 + (centre.abs() / half).log10().max(0.0) as usize;
            let [start, end] = [-half, half].map(|away| Rounded(centre + away, digits).value());
            if start < end && (end - start).is_finite() { start..end } else { low..high }
        }))
    }
}

pub fn ends(range: &Range<f64>) -> String {
    list(&[range.start, range.end])
}

use std::{ops::Range, ops::RangeInclusive, path::PathBuf};

use crate::View;

/// Why a figure or a table of traces was not made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file's name does not say which format to draw.
    #[error("cannot tell the format of `{}`: end its name with .png, .svg or .gif", .0.display())]
    Extension(PathBuf),
    /// A size or a count is outside the limits of [`Figure`](crate::Figure).
    #[error("a figure's {what} must be from {} to {}, not {value}", .limit.start(), .limit.end())]
    Limit {
        /// What was counted.
        what: &'static str,
        /// The count asked for.
        value: usize,
        /// The counts allowed.
        limit: RangeInclusive<usize>,
    },
    /// An axis was given a range that it cannot show.
    #[error(
        "an axis cannot span {0:?}: its ends must be finite, rising and, on a log scale, positive"
    )]
    Range(Range<f64>),
    /// No view has this name.
    #[error("there is no view `{}`; choose from {}", .0, View::NAMES.join(", "))]
    UnknownView(String),
    /// The problem cannot be seen in this view.
    #[error("the view `{view}` is for a problem with {needs}")]
    View {
        /// The view asked for.
        view: View,
        /// What the problem would need to have.
        needs: &'static str,
    },
    /// A trace does not have one weight for each name.
    #[error("the run `{run}` has {weights} weights, but {names} were named")]
    Names {
        /// The trace's name.
        run: String,
        /// How many weights it has.
        weights: usize,
        /// How many names were given.
        names: usize,
    },
    /// The file could not be written. An earlier file of that name is as it was.
    #[error(transparent)]
    Write(#[from] gd_file::Error),
}

impl Error {
    pub(crate) fn unless_within(
        what: &'static str,
        value: usize,
        limit: RangeInclusive<usize>,
    ) -> Result<(), Self> {
        if limit.contains(&value) { Ok(()) } else { Err(Self::Limit { what, value, limit }) }
    }
}

use std::{ops::Range, ops::RangeInclusive, path::PathBuf};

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

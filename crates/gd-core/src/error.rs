/// Why a run could not start. One that has started ends in an [`Outcome`](crate::Outcome), unless its
/// objective fails.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say what the fields are")]
pub enum Error {
    /// A setting is out of range.
    #[error("{name} must be {expected}, but is {value}")]
    Setting { name: &'static str, expected: &'static str, value: f64 },
    /// A rule was given no rate.
    #[error(
        "this method needs a rate; give one, or use a method that finds its own, such as L-BFGS"
    )]
    NoRate,
    /// Two settings, or a setting and the method, do not go together.
    #[error("{0} cannot be combined with {1}")]
    Combination(&'static str, &'static str),
    /// Something has the wrong number of values.
    #[error("{name} has {found} values, but {expected} are needed")]
    Length { name: &'static str, expected: usize, found: usize },
    /// There is nothing to work on.
    #[error("{0} is empty")]
    Empty(&'static str),
    /// Something is NaN or infinite.
    #[error("{0} is not finite")]
    NotFinite(&'static str),
    /// Batches were asked of an objective that is no sum or mean over rows.
    #[error("batches need an objective with rows, but this one has none; see `Objective::rows`")]
    NoRows,
    /// The objective returned an error of its own.
    #[error("the objective failed: {0}")]
    Objective(crate::Failure),
    /// No method has this name.
    #[error("there is no method `{0}`; the methods are {names}", names = crate::AnyMethod::NAMES.join(", "))]
    UnknownMethod(String),
}

impl Error {
    /// Checks a setting that must be as `expected` says.
    ///
    /// # Errors
    /// [`Error::Setting`] unless that `holds`.
    pub fn unless(
        holds: bool,
        name: &'static str,
        expected: &'static str,
        value: f64,
    ) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::Setting { name, expected, value }) }
    }

    /// Checks a setting that must be finite and above 0.
    ///
    /// # Errors
    /// [`Error::Setting`] if it is not.
    pub fn unless_positive(name: &'static str, value: f64) -> Result<(), Self> {
        Self::unless(value > 0.0 && value.is_finite(), name, "finite and above 0", value)
    }

    /// Checks a setting that must be finite and at least 0.
    ///
    /// # Errors
    /// [`Error::Setting`] if it is not.
    pub fn if_negative(name: &'static str, value: f64) -> Result<(), Self> {
        Self::unless(value >= 0.0 && value.is_finite(), name, "finite and at least 0", value)
    }

    /// Checks a setting that must lie in [0, 1).
    ///
    /// # Errors
    /// [`Error::Setting`] if it does not.
    pub fn unless_fraction(name: &'static str, value: f64) -> Result<(), Self> {
        Self::unless((0.0..1.0).contains(&value), name, "at least 0 and below 1", value)
    }

    /// Checks a number of values.
    ///
    /// # Errors
    /// [`Error::Length`] if `found` is not `expected`.
    pub fn unless_length(name: &'static str, expected: usize, found: usize) -> Result<(), Self> {
        if expected == found { Ok(()) } else { Err(Self::Length { name, expected, found }) }
    }
}

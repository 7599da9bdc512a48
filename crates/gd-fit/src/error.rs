use std::path::PathBuf;

/// Why a model could not be fitted, used, saved or opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say what the fields are")]
pub enum Error {
    /// The data or a setting is at fault.
    #[error(transparent)]
    Input(#[from] gd_problems::Error),
    /// There is nothing to tell apart.
    #[error("the target has one class only; a classifier needs rows of at least two")]
    OneClass,
    /// The rows of a class all have a weight of 0.
    #[error("the total weight of each class must be above 0")]
    EmptyClass,
    /// The target is at the end of its range throughout.
    #[error("the target is {0} in every row, which no finite intercept predicts")]
    NoOptimum(f64),
    /// The column that is to be the offset is not among the features.
    #[error("the offset `{0}` must be one of the columns of numbers that are read as features")]
    NoSuchOffset(String),
    /// An offset is so large that the loss overflows.
    #[error(
        "the loss overflows; an offset is added to the margin as it is, so give the logarithm of an exposure"
    )]
    OffsetOverflow,
    /// The target looks like numbers rather than classes.
    #[error(
        "the target has more than {0} classes, which is the limit; for a numeric target fit a linear model"
    )]
    TooManyClasses(usize),
    /// The model would not fit in memory.
    #[error(
        "the model would have {found} coefficients (columns times classes), and the limit is {limit}"
    )]
    TooManyCoefficients { found: usize, limit: usize },
    /// The memory budget is smaller than what the fit keeps for each coefficient.
    #[error(
        "not enough memory: a model of {coefficients} coefficients needs a budget of at least {} MB, and has {} MB",
        needed.div_ceil(1_000_000),
        *budget as f64 / 1e6
    )]
    Budget { coefficients: usize, needed: usize, budget: usize },
    /// The temporary file of blocks failed.
    #[error("a block of rows could not be read back: {0}")]
    Unread(String),
    /// Another rank has found a fault, and this is its message.
    #[error("{0}")]
    OtherRank(String),
    /// The ranks' matrices do not make one table.
    #[error("the ranks' shares must have the same columns, and be all dense or all sparse")]
    UnlikeShares,
    /// The numbers are finite, but their squares are not.
    #[error("the data has values so large that the loss overflows; divide them by a power of ten")]
    Overflow,
    /// A label to score against is none of the model's classes.
    #[error("the label {0} is not one of the model's classes")]
    UnknownClass(f64),
    /// Probabilities were asked of a regression.
    #[error("a regression predicts values, not probabilities")]
    NotAClassifier,
    /// A curve's equation cannot be read.
    #[error(transparent)]
    Formula(#[from] gd_formula::ParseError),
    /// A name in a curve's equation may be a mistyped column.
    #[error(
        "`{name}` is no column, but the column `{column}` is nearly called so; write that, or give `{name}` a start to make it a parameter"
    )]
    NearlyAColumn { name: String, column: String },
    /// The left side of a curve's equation is NaN or infinite.
    #[error("the left side of the formula is not finite where the target is {target}")]
    LeftSide { target: f64 },
    /// A curve does not suit its data or its start.
    #[error("{0}")]
    Curve(String),
    /// A data file could not be read.
    #[error(transparent)]
    Data(Box<gd_io::Error>),
    /// The model does not go with the way in which its files are read.
    #[error("the model does not suit its schema: {0}")]
    Schema(String),
    /// A model's file could not be written.
    #[error(transparent)]
    Write(#[from] gd_file::Error),
    /// A model's file could not be read.
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: std::io::Error },
    /// A file is no model, or not a whole one.
    #[error("{} cannot be opened as a model: {cause}", path.display())]
    Format { path: PathBuf, cause: serde_json::Error },
}

impl Error {
    /// Why a result computed from `x` is not finite. The matrix is searched only now that one has shown.
    pub(crate) fn not_finite(x: gd_problems::Matrix<'_>) -> Self {
        x.check_finite().map_or_else(Self::from, |()| Self::Overflow)
    }
}

impl From<gd_io::Error> for Error {
    fn from(error: gd_io::Error) -> Self {
        Self::Data(error.into())
    }
}

impl From<gd_core::Error> for Error {
    fn from(error: gd_core::Error) -> Self {
        Self::Input(error.into())
    }
}

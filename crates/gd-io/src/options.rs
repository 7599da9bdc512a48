//! The user's word, which overrules every guess.

use serde::{Deserialize, Serialize};

/// Which columns of a file to use, and as what. Names match whatever their letter case, and
/// columns without names are called `1`, `2`, `3`, …
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The column to predict. For `.npy` it is the path of a second file, or a column's number.
    /// A libsvm file has its own labels, which a file given here replaces.
    pub target: Option<String>,
    /// The columns to use, or `None` for all that are fit for it.
    pub features: Option<Vec<String>>,
    /// Columns to leave out.
    pub exclude: Vec<String>,
    /// Columns of categories, whatever they look like. `column=level` chooses the reference level.
    pub categorical: Vec<String>,
    /// Columns of numbers, though they look like codes.
    pub numeric: Vec<String>,
    /// The column of row weights. For `.npy` and libsvm it is given like the target.
    pub weights: Option<String>,
    /// Whether the target is numbers or classes.
    pub target_kind: TargetKind,
    /// Of two classes, the one whose probability is modelled. By default it is the last when sorted.
    pub positive: Option<String>,
    /// Keeps rows with gaps in their features: a number gets its column's mean and an indicator,
    /// and text a level of its own.
    pub impute: bool,
    /// How the file is written.
    pub dialect: Dialect,
}

impl Options {
    /// The defaults, with this column to predict.
    pub fn target(name: impl Into<String>) -> Self {
        Self { target: Some(name.into()), ..Self::default() }
    }
}

/// How a file is written, where it does not show that itself.
#[derive(Debug, Clone, Default)]
pub struct Dialect {
    /// The decimal mark, which settles what `1,234` and `1.234` mean.
    pub decimal: Option<Decimal>,
    /// The order that settles what `01/02/03` means.
    pub date_order: Option<DateOrder>,
    /// Whether a row names the columns.
    pub header: Option<Header>,
    /// The cells that are missing, beside empty ones, in place of the usual. Numbers match by value.
    pub missing: Option<Vec<String>>,
    /// A label of the WHATWG Encoding Standard, such as `windows-1252`, in place of UTF-8.
    pub encoding: Option<String>,
}

impl Dialect {
    pub(crate) fn missing_numbers(&self) -> Vec<f64> {
        self.missing.iter().flatten().filter_map(|cell| cell.trim().parse().ok()).collect()
    }
}

/// A decimal mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// The order of a date that is all numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    /// `12/31/24`
    MonthFirst,
    /// `31/12/24`
    DayFirst,
    /// `24/12/31`
    YearFirst,
}

/// Whether a table has a row of names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Header {
    /// It has one, perhaps below a title.
    Present,
    /// Its first row is data.
    Absent,
    /// It has one on this line, counted from 1.
    Line(usize),
}

/// How the target is understood.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum TargetKind {
    /// Classes if it is text or has two values, and numbers otherwise.
    #[default]
    Auto,
    /// Numbers, for a regression.
    Numbers,
    /// Classes, for a classifier.
    Classes,
    /// Classes, unless it is shares: numbers from 0 to 1, some of them in between.
    ClassesOrShares,
    /// Numbers of at least 0, such as counts.
    NotNegative,
    /// Numbers above 0.
    Positive,
}

/// A field of [`Options`] or [`Dialect`] that would mend an error, or undo what a note reports.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is named after its field")]
pub enum Setting {
    Target,
    TargetKind(TargetKind),
    Features,
    Exclude,
    Categorical,
    Numeric,
    Impute,
    Decimal,
    DateOrder,
    Header,
    Missing,
    Encoding,
}

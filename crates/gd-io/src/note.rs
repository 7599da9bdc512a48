//! What was left out or reinterpreted on the way.

use serde::{Deserialize, Serialize};

use crate::cell::Kind;
use crate::options::{Setting, TargetKind};

/// Something that the user should know about how a file was read. It prints as a sentence.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say what each is")]
pub enum Note {
    #[error("{file}: {note}")]
    InFile { file: String, note: Box<Note> },
    #[error("Skipped {} above the table, from {}.", counted(*.lines, "line"), quoted(.first))]
    Title { lines: usize, first: String },
    #[error("Skipped the text below the table, from line {0}.")]
    Footer(usize),
    #[error("Skipped line {0}, a row of totals or averages.")]
    Totals(usize),
    #[error("Read the first row, which counts from 0, as {}.", if *.as_header { "a header" } else { "data" })]
    CountingRow { as_header: bool },
    #[error("Repeated column names got their position: {}.", listed(.0))]
    RepeatedNames(Vec<String>),
    #[error("Took the columns in their order, since the model's have no names.")]
    ByPosition,
    #[error("Left out {} ({reason}).", listed(.columns))]
    LeftOutColumns { columns: Vec<String>, reason: Unfit },
    #[error("Left out {count} of {} for gaps: {}.", counted(*.of, "row"), tallied(.gaps))]
    LeftOutRows { count: usize, of: usize, gaps: Vec<(String, usize)>, in_features: bool },
    #[error("Filled in gaps: {}.", tallied(.0))]
    Imputed(Vec<(String, usize)>),
    #[error("The model has not seen {} in {}.", listed(.levels), quoted(.column))]
    Unseen { column: String, levels: Vec<String> },
    #[error("Read {} in {} as missing.", listed(.cells), quoted(.column))]
    Missing { column: String, cells: Vec<String> },
    #[error("Read {} in {} as a category, not as a gap.", listed(.cells), quoted(.column))]
    NotMissing { column: String, cells: Vec<String> },
    #[error("Merged spellings in {}: read {}. To keep them apart, rename them.", quoted(.column),
        joined(.merges.iter().map(|(from, to)| format!("{} as {}", quoted(from), quoted(to)))))]
    Merged { column: String, merges: Vec<(String, String)> },
    #[error("Read the point in {} as a decimal point.", quoted(.0))]
    DecimalPoint(String),
    #[error("Read the last number in {} as the year.", quoted(.0))]
    YearLast(String),
    #[error("Column {} {}.", quoted(.column), measured(.kind))]
    Read { column: String, kind: Kind },
    #[error("Column {} holds codes such as {}, read as categories.", quoted(.column), quoted(.example))]
    Codes { column: String, example: String },
    #[error("Column {} has few values, among them {}, read as categories.", quoted(.column), listed(.odd))]
    FewValues { column: String, odd: Vec<String> },
    #[error("Column {} is always {}, so it gives no feature.", quoted(.column), quoted(.level))]
    OneLevel { column: String, level: String },
    #[error("The target has two values, read as classes.")]
    TwoValues,
    #[error("The target has only {0} whole values, read as numbers.")]
    WholeValues(usize),
    #[error("Left out {0} indices that occur in no row.")]
    UnusedIndices(u32),
    #[error("Ignored {} with indices from {from} to {to}, which the model has not seen.", counted(*.count, "value"))]
    UnseenIndices { count: usize, from: u32, to: u32 },
}

/// Why a column is no feature unless it is asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say what each is")]
pub enum Unfit {
    #[error("mostly missing")]
    MostlyMissing,
    #[error("row numbers or identifiers")]
    RowNumbers,
    #[error("identifiers or free text")]
    Identifiers,
    #[error("only one value")]
    Constant,
    #[error("a mix of numbers and many different texts")]
    Mixed,
    #[error("lists, records or binary data")]
    Nested,
}

impl Note {
    /// The settings that undo this.
    pub fn remedies(&self) -> &'static [Setting] {
        match self {
            Self::InFile { note, .. } => note.remedies(),
            Self::LeftOutColumns { reason: Unfit::Nested, .. } => &[],
            Self::Title { .. } | Self::CountingRow { .. } => &[Setting::Header],
            Self::LeftOutColumns { .. } | Self::UnusedIndices(_) => &[Setting::Features],
            Self::LeftOutRows { in_features: true, .. } => &[Setting::Impute, Setting::Missing],
            Self::LeftOutRows { .. } => &[Setting::Missing],
            Self::Missing { .. } | Self::NotMissing { .. } => &[Setting::Missing],
            Self::DecimalPoint(_) => &[Setting::Decimal],
            Self::YearLast(_) => &[Setting::DateOrder],
            Self::Totals(_) | Self::Read { .. } => &[Setting::Categorical],
            Self::Codes { .. } => &[Setting::Numeric],
            Self::FewValues { .. } => &[Setting::Missing, Setting::Numeric],
            Self::TwoValues => &[Setting::TargetKind(TargetKind::Numbers)],
            Self::WholeValues(_) => &[Setting::TargetKind(TargetKind::Classes)],
            _ => &[],
        }
    }
}

fn measured(kind: &Kind) -> String {
    match kind {
        Kind::Number => "holds numbers".into(),
        Kind::Measure(unit) => format!("is in {}", quoted(unit)),
        Kind::Date => "holds dates, read as days since 1970-01-01".into(),
        Kind::Time => "holds times of day, read as fractions of a day".into(),
    }
}

/// A user's text for a message: short, and harmless on a terminal.
pub(crate) fn quoted(text: &str) -> String {
    let shown = |c: char| if c.is_control() { c.escape_default().collect() } else { c.to_string() };
    let more = if text.chars().nth(60).is_some() { "…" } else { "" };
    format!("`{}{more}`", String::from_iter(text.chars().take(60).map(shown)))
}

pub(crate) fn listed(names: &[String]) -> String {
    joined(names.iter().map(|name| quoted(name)))
}

fn tallied(gaps: &[(String, usize)]) -> String {
    joined(gaps.iter().map(|(name, count)| format!("{count} in {}", quoted(name))))
}

/// The first and last items of a list of any length.
fn joined(items: impl Iterator<Item = String>) -> String {
    let mut items: Vec<_> = items.collect();
    if let count @ 24.. = items.len() {
        items.splice(20..count - 3, [format!("… {} more …", count - 23)]);
    }
    items.join(", ")
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

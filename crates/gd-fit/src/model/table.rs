//! Models and their quality as text.

use crate::certify::MOST_DIGITS;
use crate::{Estimate, Model, Quality, Status};
use gd_core::Rounded;
use gd_io::{Factor, Schema};

use ndarray::ArrayView1;
use std::fmt;
use std::ops::Range;

/// The coefficients that the table aims to stay within.
const SHOWN: usize = 200;
/// Wider cells do not widen their column.
const WIDEST: usize = 200;

/// What a line of the table shows.
enum Entry {
    /// That of a column, or else the intercept.
    Coefficient(Option<usize>),
    /// The range of a text column's coefficients.
    Levels(Range<usize>),
    Word(&'static str),
}

/// `value` to so many digits. Zeros that only fill up a large number would pass for digits, so it gets an exponent.
fn significant(value: f64, digits: u8) -> String {
    let rounded = Rounded(value, digits.into());
    if value.abs() < 10f64.powi(digits.into()) {
        rounded.to_string()
    } else {
        format!("{:e}", rounded.value())
    }
}

impl Model {
    /// The table of coefficients, with each text column's reference level. Where they are too many,
    /// the text columns with most levels get one line each, and then the smallest are left out.
    pub fn table(&self) -> String {
        let factors = Vec::from_iter(self.schema.iter().flat_map(Schema::factors));
        let width = self.coefficients.ncols().min(self.names.len());
        let numbers = factors.first().map_or(width, |factor| factor.features.start.min(width));
        let size =
            |&j: &usize| self.coefficients.column(j).fold(0.0, |largest, w| w.abs().max(largest));
        let mut shown = Vec::from_iter(0..numbers);
        if numbers > SHOWN {
            shown.select_nth_unstable_by(SHOWN, |a, b| size(b).total_cmp(&size(a)));
            shown.truncate(SHOWN);
            shown.sort_unstable();
        }
        // The most indicators of a column that is shown whole.
        let lines_with = |most| {
            let counts = factors.iter().map(|factor| factor.features.len());
            shown.len() + counts.map(|count| if count > most { 1 } else { count }).sum::<usize>()
        };
        let most = (1..=SHOWN).rfind(|&most| lines_with(most) <= SHOWN).unwrap_or(1);

        let intercept = ("(intercept)".to_owned(), Entry::Coefficient(None));
        let mut entries = Vec::from_iter(self.curve.is_none().then_some(intercept));
        let [subject, value] =
            if self.curve.is_some() { ["parameter", "value"] } else { ["column", "coefficient"] };
        let feature = |j: usize| {
            (
                self.names[j].clone(),
                if self.offset == Some(j) {
                    Entry::Word("(offset)")
                } else {
                    Entry::Coefficient(Some(j))
                },
            )
        };
        entries.extend(shown.iter().map(|&j| feature(j)));
        for Factor { name, reference, features, .. } in
            factors.iter().filter(|f| f.features.end <= width)
        {
            if features.len() > most {
                let name = format!("{name}: {} levels, against {reference}", features.len() + 1);
                entries.push((name, Entry::Levels(features.clone())));
            } else {
                entries.push((format!("{name}={reference}"), Entry::Word("(reference)")));
                entries.extend(features.clone().map(feature));
            }
        }

        let table = |heads: Vec<String>, cells: &dyn Fn(&Entry) -> Vec<String>| {
            let lines =
                entries.iter().map(|(name, entry)| [vec![name.clone()], cells(entry)].concat());
            aligned(&Vec::from_iter([heads].into_iter().chain(lines)))
        };
        let (outputs, labels) = (0..self.intercepts.len(), self.labels());
        let mut text = match self.estimates() {
            Some(estimates) => {
                let of_output = |k: usize| {
                    let first = if outputs.len() == 1 {
                        subject.into()
                    } else {
                        format!("class {}", labels[k])
                    };
                    let heads = [value, "std. error", "95% from", "to", "p-value"]
                        .into_iter()
                        .chain(self.ratio_name());
                    table([first].into_iter().chain(heads.map(String::from)).collect(), &|entry| {
                        [vec![self.cell(k, entry)], self.beside(entry, estimates.row(k))].concat()
                    })
                };
                Vec::from_iter(outputs.clone().map(of_output)).join("\n\n")
            }
            None => {
                let heads = if outputs.len() == 1 { vec![value.to_owned()] } else { labels };
                table([vec![subject.to_owned()], heads].concat(), &|entry| {
                    outputs.clone().map(|k| self.cell(k, entry)).collect()
                })
            }
        };
        if let hidden @ 1.. = numbers - shown.len() {
            text += &format!("\n… and {hidden} columns with smaller coefficients");
        }
        text
    }

    fn cell(&self, output: usize, entry: &Entry) -> String {
        match entry {
            Entry::Coefficient(column) => self.printed(output, *column, MOST_DIGITS),
            Entry::Word(word) => (*word).to_owned(),
            Entry::Levels(features) => {
                let order = |&a: &usize, &b: &usize| {
                    self.coefficients[[output, a]].total_cmp(&self.coefficients[[output, b]])
                };
                let ends = [features.clone().min_by(order), features.clone().max_by(order)];
                ends.map(|j| self.printed(output, j, 3)).join(" to ")
            }
        }
    }

    /// The cells of a coefficient's uncertainty, if it has one.
    fn beside(&self, entry: &Entry, estimates: ArrayView1<'_, Option<Estimate>>) -> Vec<String> {
        let Entry::Coefficient(column) = entry else { return vec![] };
        let Some(Estimate { value, standard_error, interval: [low, high], p_value }) =
            estimates[column.map_or(0, |j| 1 + j)]
        else {
            return vec![];
        };
        let p_value =
            if p_value > 0.0 { Rounded(p_value, 3).to_string() } else { "<1e-300".into() };
        let ratio = self.ratio_name().and(*column).map(|_| significant(value.exp(), 4));
        [standard_error, low, high]
            .map(|x| significant(x, 4))
            .into_iter()
            .chain([p_value])
            .chain(ratio)
            .collect()
    }

    /// An output's coefficient of a column, or else its intercept, to the digits that are right but `most` at most.
    fn printed(&self, output: usize, column: Option<usize>, most: u8) -> String {
        let value = column.map_or(self.intercepts[output], |j| self.coefficients[[output, j]]);
        let place = output * (1 + self.coefficients.ncols()) + column.map_or(0, |j| 1 + j);
        match self.digits.get(place).map_or(most, |&digits| digits.min(most)) {
            0 => "~0".to_owned(),
            digits => significant(value, digits),
        }
    }

    /// How the fit ended, in a sentence.
    pub fn summary(&self) -> String {
        let end = match self.status {
            Status::Converged => "Converged",
            Status::Separable => "Separable: stopped",
            Status::StepLimit => "Reached the limit of steps",
            Status::Stalled => "Stalled",
            Status::Diverged => "Diverged",
        };
        format!(
            "{end} after {} passes over the data, with an objective of {}.",
            self.passes,
            Rounded(self.objective, 10)
        )
    }
}

/// The first cell of each line to the left, and the others to the right.
pub(super) fn aligned(lines: &[Vec<String>]) -> String {
    let width = |place: usize| {
        let cells = lines.iter().filter_map(|line| line.get(place));
        cells.map(|cell| cell.chars().count()).max().unwrap_or(0).min(WIDEST)
    };
    let widths: Vec<usize> = (0..lines[0].len()).map(width).collect();
    let align = |(place, (cell, &width)): (usize, (&String, &usize))| {
        if place == 0 { format!("{cell:width$}") } else { format!("  {cell:>width$}") }
    };
    let line = |line: &Vec<String>| line.iter().zip(&widths).enumerate().map(align).collect();
    lines.iter().map(line).collect::<Vec<String>>().join("\n")
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n\n{}", self.table(), self.summary())?;
        self.notes.iter().try_for_each(|note| write!(f, "\n{note}"))
    }
}

impl fmt::Display for Quality {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Regression { r_squared, rmse } if r_squared.is_nan() => {
                write!(f, "RMSE {}", Rounded(rmse, 6))
            }
            Self::Regression { r_squared, rmse } => {
                write!(f, "R² {}, RMSE {}", Rounded(r_squared, 6), Rounded(rmse, 6))
            }
            Self::Deviance { mean_deviance, rmse } => {
                write!(f, "mean deviance {}, RMSE {}", Rounded(mean_deviance, 6), Rounded(rmse, 6))
            }
            Self::Classification { log_loss, accuracy } => {
                write!(f, "log loss {}, accuracy {}", Rounded(log_loss, 6), Rounded(accuracy, 6))
            }
        }
    }
}

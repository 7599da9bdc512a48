//! Models and their quality as text.

use crate::certify::MOST_DIGITS;
use crate::{Model, Quality, Status};
use gd_core::Rounded;
use gd_io::{Factor, Schema};

use std::fmt;

/// The coefficients that the table aims to stay within.
const SHOWN: usize = 200;
/// Wider cells do not widen their column.
const WIDEST: usize = 200;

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

        let outputs = self.intercepts.len();
        let line = |name: &str, cell: &dyn Fn(usize) -> String| {
            Vec::from_iter(std::iter::once(name.to_owned()).chain((0..outputs).map(cell)))
        };
        let feature = |j: usize| line(&self.names[j], &|k| self.printed(k, Some(j), MOST_DIGITS));
        let heads = if outputs == 1 { vec!["coefficient".to_owned()] } else { self.labels() };
        let mut lines = vec![
            [vec!["column".to_owned()], heads].concat(),
            line("(intercept)", &|k| self.printed(k, None, MOST_DIGITS)),
        ];
        lines.extend(shown.iter().map(|&j| feature(j)));
        for Factor { name, reference, features, .. } in
            factors.iter().filter(|f| f.features.end <= width)
        {
            if features.len() > most {
                let name = format!("{name}: {} levels, against {reference}", features.len() + 1);
                lines.push(line(&name, &|k| {
                    let order = |&a: &usize, &b: &usize| {
                        self.coefficients[[k, a]].total_cmp(&self.coefficients[[k, b]])
                    };
                    let ends = [features.clone().min_by(order), features.clone().max_by(order)];
                    ends.map(|j| self.printed(k, j, 3)).join(" to ")
                }));
            } else {
                lines.push(line(&format!("{name}={reference}"), &|_| "(reference)".to_owned()));
                lines.extend(features.clone().map(feature));
            }
        }
        let mut table = aligned(&lines);
        if let hidden @ 1.. = numbers - shown.len() {
            table += &format!("\n… and {hidden} columns with smaller coefficients");
        }
        table
    }

    /// An output's coefficient of a column, or else its intercept, to the digits that are right but `most` at most.
    fn printed(&self, output: usize, column: Option<usize>, most: u8) -> String {
        let value = column.map_or(self.intercepts[output], |j| self.coefficients[[output, j]]);
        let place = output * (1 + self.coefficients.ncols()) + column.map_or(0, |j| 1 + j);
        match self.digits.get(place).map_or(most, |&digits| digits.min(most)) {
            0 => "~0".to_owned(),
            // Zeros that only fill up a large number would pass for digits.
            digits if value.abs() >= 10f64.powi(digits.into()) => {
                format!("{:e}", Rounded(value, digits.into()).value())
            }
            digits => Rounded(value, digits.into()).to_string(),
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
            Self::Classification { log_loss, accuracy } => {
                write!(f, "log loss {}, accuracy {}", Rounded(log_loss, 6), Rounded(accuracy, 6))
            }
        }
    }
}

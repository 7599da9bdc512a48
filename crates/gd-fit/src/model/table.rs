//! Models and their quality as text.

use crate::{Model, Quality, Status};
use gd_core::Rounded;
use std::fmt;

/// Columns that the table shows; of more, those with the largest coefficients.
const SHOWN: usize = 200;

impl Model {
    /// The table of coefficients, with the classes of a softmax under these `labels`.
    pub fn table(&self, labels: &[String]) -> String {
        let size =
            |&j: &usize| self.coefficients.column(j).fold(0.0, |largest, w| w.abs().max(largest));
        let mut shown = Vec::from_iter(0..self.coefficients.ncols().min(self.names.len()));
        if shown.len() > SHOWN {
            shown.select_nth_unstable_by(SHOWN, |a, b| size(b).total_cmp(&size(a)));
            shown.truncate(SHOWN);
            shown.sort_unstable();
        }
        let line = |name: &str, values: ndarray::ArrayView1<f64>| {
            std::iter::once(name.to_owned())
                .chain(values.iter().map(|&w| Rounded(w, 7).to_string()))
                .collect()
        };
        let heads = if self.intercepts.len() == 1 { &["coefficient".to_owned()] } else { labels };
        let mut lines: Vec<Vec<String>> = vec![
            [&["column".to_owned()], heads].concat(),
            line("(intercept)", self.intercepts.view()),
        ];
        lines.extend(shown.iter().map(|&j| line(&self.names[j], self.coefficients.column(j))));

        let width = |place: usize| {
            lines
                .iter()
                .filter_map(|line| Some(line.get(place)?.chars().count()))
                .max()
                .unwrap_or(0)
                .min(200)
        };
        let widths: Vec<usize> = (0..=self.intercepts.len()).map(width).collect();
        let align = |(place, (cell, &width)): (usize, (&String, &usize))| {
            if place == 0 { format!("{cell:width$}") } else { format!("  {cell:>width$}") }
        };
        let mut table: Vec<String> = lines
            .iter()
            .map(|line| line.iter().zip(&widths).enumerate().map(align).collect())
            .collect();
        if shown.len() < self.names.len() {
            table.push(format!(
                "… and {} columns with smaller coefficients",
                self.names.len() - shown.len()
            ));
        }
        table.join("\n")
    }

    /// How the fit ended, in a sentence.
    pub fn summary(&self) -> String {
        let end = match self.status {
            Status::Converged => "Converged",
            Status::Separable => "Separable: stopped",
            Status::StepLimit => "Reached the limit of steps",
            Status::Stalled => "Stalled",
        };
        format!(
            "{end} after {} passes over the data, with an objective of {}.",
            self.passes,
            Rounded(self.objective, 10)
        )
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let labels: Vec<String> = self.classes.iter().map(f64::to_string).collect();
        write!(f, "{}\n\n{}", self.table(&labels), self.summary())?;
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

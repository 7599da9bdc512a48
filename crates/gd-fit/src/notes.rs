//! What a fit has to tell its user.

use crate::Status;
use crate::separation::{Culprits, SEPARATED};
use crate::solve::Solution;
use crate::task::Task;

/// Columns that one note names.
const NAMED: usize = 30;

pub(crate) fn on(task: &Task<'_, '_>, solution: &Solution, names: &[String]) -> Vec<String> {
    let list = |columns: &[usize]| {
        let named: Vec<&str> = columns.iter().take(NAMED).map(|&j| &names[j][..]).collect();
        let more = if columns.len() > NAMED {
            format!(" and {} more", columns.len() - NAMED)
        } else {
            String::new()
        };
        named.join(", ") + &more
    };
    let mut notes = vec![];
    match solution.status {
        Status::Converged => {}
        Status::Separable => {
            let extent = if solution.objective < SEPARATED && matches!(solution.culprits, Culprits::Each(_)) { " wholly, and at least in part" } else if solution.objective < SEPARATED { "" } else { " in part" };
            let culprits = match &solution.culprits {
                Culprits::Unknown => "a combination of columns".to_owned(),
                Culprits::Each(columns) | Culprits::Together(columns) if columns.len() == 1 => format!("column {}", list(columns)),
                Culprits::Each(columns) => format!("each of the columns {}", list(columns)),
Culprits::Together(columns) => format!("the columns {} together", list(columns)),
            };
            notes.push(format!(
                "No finite optimum exists: the classes can be separated{extent} by {culprits}, so the loss keeps falling as \
                 coefficients grow. The model predicts, but the size of those coefficients is arbitrary. Add a penalty, such as an L2 \
                 weight of {:.0e}.",
                1.0 / task.count() as f64
            ));
        }
        Status::StepLimit => notes.push("The steps ran out before the optimum was reached.".to_owned()),
        Status::Stalled => notes.push(
            "The objective stopped falling before the optimum was reached, as it does when columns are almost dependent. Drop some, or add an L2 penalty.".to_owned(),
        ),
    }
    let constant: Vec<usize> = (0..names.len()).filter(|&j| task.columns.scale[j] == 0.0).collect();
    if !constant.is_empty() {
        notes.push(format!(
            "Constant or empty, so the coefficient cannot be determined and is given as 0: {}.",
            list(&constant)
        ));
    }
    if !task.is_penalised() && task.columns.width() > task.count() {
        notes.push(format!(
            "There are more coefficients ({}) than rows ({}), so they cannot be determined and many others fit as well: {}. A penalty would choose among them.",
            task.columns.width(), task.count(), list(&task.columns.active)
        ));
    } else if !solution.undetermined.is_empty() {
        notes.push(format!(
            "These columns depend on each other, so their coefficients cannot be determined and others fit as well: {}. The smallest are given.",
            list(&solution.undetermined)
        ));
    }
    notes
}

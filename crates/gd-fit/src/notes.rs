//! What a fit has to tell its user.

use crate::Status;
use crate::certify::Separation;
use crate::solve::Solution;
use crate::task::Task;
use gd_problems::Loss;

/// Columns that one note names.
const NAMED: usize = 30;

/// `names` has those of the columns, and then those of the dropped levels.
pub(crate) fn on(task: &Task<'_>, solution: &Solution, names: &[String]) -> Vec<String> {
    let list = |columns: &[usize]| {
        let named = Vec::from_iter(columns.iter().take(NAMED).map(|&j| &names[j][..])).join(", ");
        match columns.len().saturating_sub(NAMED) {
            0 => named,
            more => format!("{named} and {more} more"),
        }
    };
    let (rows, mut notes) = (&task.rows, vec![]);
    if let Some(Separation { columns, together, wholly }) = &solution.separation {
        let by = match (columns.len(), together) {
            (1, _) => format!("column {}", list(columns)),
            (_, true) => format!("the columns {} together", list(columns)),
            (_, false) => format!("each of the columns {}", list(columns)),
        };
        let cause = |extent| match rows.family() {
            Loss::Poisson => format!("the count is 0 in all rows that are set apart by {by}"),
            _ => format!("the classes can be separated{extent} by {by}"),
        };
        let cause = cause(match (wholly, together) {
            (true, true) => "",
            (true, false) => " wholly, and at least in part",
            (false, _) => " in part",
        });
        notes.push(format!(
            "No finite optimum exists: {cause}, so the loss keeps falling as \
             coefficients grow. The model predicts, but the size of those coefficients is arbitrary. Add a penalty, such as an L2 \
             weight of {:.0e}.",
            1.0 / rows.count() as f64
        ));
    }
    notes.extend(match solution.status {
        Status::Converged | Status::Separable => None,
        Status::StepLimit => Some("The steps ran out before the optimum was reached.".into()),
        Status::Stalled => Some(
            "The objective stopped falling before it could be shown to be at its optimum. Drop columns that almost depend on others, or add an L2 penalty.".into(),
        ),
        Status::Diverged => Some("The rate is too large: the objective grew without bound. The coefficients are those of the start.".into()),
    });

    let scales = &rows.columns.scale[rows.intercept()..];
    let constant =
        Vec::from_iter((0..scales.len()).filter(|&j| {
            scales[j] == 0.0 && rows.columns.offset_place != Some(rows.intercept() + j)
        }));
    if !constant.is_empty() {
        notes.push(format!(
            "Constant or empty, so the coefficient cannot be determined and is given as 0: {}.",
            list(&constant)
        ));
    }
    let (fitted, undetermined) = (rows.places().len(), list(&solution.undetermined));
    if !undetermined.is_empty() {
        notes.push(match task.penalty.is_none() && fitted > rows.count() {
            true => format!(
                "There are more coefficients ({fitted}) than rows ({}), so they cannot be determined and many others fit as well: {undetermined}. A penalty would choose among them.",
                rows.count()
            ),
            false => format!(
                "These columns depend on each other, so their coefficients cannot be determined and others fit as well: {undetermined}."
            ),
        });
    }
    notes
}

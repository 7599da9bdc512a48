//! Whether classes can be separated, so that the loss falls for ever and there is no optimum.

use crate::task::Task;

/// A loss below which it is worth asking whether the classes are separated wholly.
pub(crate) const SEPARATED: f64 = 1e-3;
/// A row that is this far ahead has no part left in the loss or its curvature.
const OUT_OF_PLAY: f64 = 70.0;

/// How far each row's own class is ahead of each other class under `weights`.
fn leads(task: &Task<'_, '_>, weights: &[f64]) -> Vec<f64> {
    let margins = task.margins(weights);
    let rows = margins.as_slice().unwrap_or_default().chunks(margins.ncols());
    let mut leads = Vec::with_capacity(margins.len());
    for (margins, (_, label, _)) in
        rows.zip(task.targets()).filter(|(_, (.., weight))| *weight > 0.0)
    {
        let own = label as usize;
        match margins {
            [margin] => leads.push(margin * (2.0 * label - 1.0)),
            _ => leads.extend(
                (0..margins.len())
                    .filter(|&other| other != own)
                    .map(|other| margins[own] - margins[other]),
            ),
        }
    }
    leads
}

/// Whether `change` moves some row's lead by more than `limit`. Rows that are far out of play at
/// `weights`, such as outliers on their own side, do not count.
pub(crate) fn moves_by(task: &Task<'_, '_>, weights: &[f64], change: &[f64], limit: f64) -> bool {
    let moves = leads(task, change);
    moves.iter().any(|moved| moved.abs() > limit)
        && moves
            .iter()
            .zip(leads(task, weights))
            .any(|(moved, lead)| moved.abs() > limit && lead - moved.abs() < OUT_OF_PLAY)
}

/// Whether `weights` put every row on its own side.
pub(crate) fn separates_all(task: &Task<'_, '_>, weights: &[f64]) -> bool {
    leads(task, weights).iter().all(|&lead| lead > 0.0)
}

/// Whether some rows gain much by `change` and none loses, so that going on lowers the loss without end.
pub(crate) fn separates_some(task: &Task<'_, '_>, change: &[f64]) -> bool {
    let moves = leads(task, change);
    let most = moves.iter().fold(0.0, |most, moved| moved.max(most));
    most >= 0.5 && moves.iter().all(|&moved| moved >= -1e-5 * most)
}

/// The columns that are at fault for a separation.
pub(crate) enum Culprits {
    Unknown,
    /// Any one of these is enough.
    Each(Vec<usize>),
    Together(Vec<usize>),
}

impl Culprits {
    /// Looks for columns that separate on their own.
    pub fn find(task: &Task<'_, '_>) -> Self {
        Some(separating_columns(task))
            .filter(|columns| !columns.is_empty())
            .map_or(Self::Unknown, Self::Each)
    }

    /// The columns that make up a separating direction.
    pub fn along(task: &Task<'_, '_>, direction: &[f64]) -> Self {
        let largest = direction.iter().fold(0.0, |largest, part| part.abs().max(largest));
        Self::Together(task.columns.involved(|i| direction[i].abs() > 1e-3 * largest))
    }

    pub fn are_known(&self) -> bool {
        !matches!(self, Self::Unknown)
    }
}

/// The columns that set one class apart from all others on their own, ties at the border allowed. A
/// category that occurs in one class only is such a column.
fn separating_columns(task: &Task<'_, '_>) -> Vec<usize> {
    #[derive(Clone, Copy)]
    struct Span {
        low: f64,
        high: f64,
        stored: usize,
    }
    impl Span {
        const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY, stored: 0 };

        fn with(self, other: Self) -> Self {
            Self {
                low: self.low.min(other.low),
                high: self.high.max(other.high),
                stored: self.stored + other.stored,
            }
        }

        fn at(value: f64) -> Self {
            Self { low: value, high: value, stored: 1 }
        }
    }

    task.note_read();
    let (matrix, classes) = (task.matrix(), task.columns.outputs.max(2));
    let (mut spans, mut sizes) = (vec![Span::EMPTY; matrix.columns() * classes], vec![0; classes]);
    for (row, label, _) in task.targets().filter(|&(.., weight)| weight > 0.0) {
        sizes[label as usize] += 1;
        matrix.visit_row(row, |j, value| {
            let span = &mut spans[j * classes + label as usize];
            *span = span.with(Span::at(value));
        });
    }
    let separates = |&j: &usize| {
        // Without an intercept the border has to lie at zero.
        let span = |class: usize| {
            let span = spans[j * classes + class];
            if span.stored < sizes[class] || task.columns.intercept == 0 {
                span.with(Span::at(0.0))
            } else {
                span
            }
        };
        (0..classes).any(|class| {
            let (own, others) = (
                span(class),
                (0..classes)
                    .filter(|&other| other != class)
                    .map(span)
                    .fold(Span::EMPTY, Span::with),
            );
            own.high <= others.low || others.high <= own.low
        })
    };
    task.columns.active.iter().copied().filter(separates).collect()
}

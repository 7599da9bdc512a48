//! Whether classes can be separated, so that the loss falls for ever and there is no optimum.

use crate::task::Task;

/// What a change of the weights does to the rows' leads: how far each row's own class is ahead of
/// each other class.
pub(crate) struct Leads {
    pub least: f64,
    pub most: f64,
}

impl Leads {
    pub fn under(task: &Task<'_, '_>, change: &[f64]) -> Self {
        let (mut least, mut most) = (f64::INFINITY, f64::NEG_INFINITY);
        let mut note = |lead: f64| (least, most) = (least.min(lead), most.max(lead));
        let margins = task.margins(change);
        let rows = margins.as_slice().unwrap_or_default().chunks(margins.ncols());
        for (margins, (_, label, _)) in
            rows.zip(task.targets()).filter(|(_, (.., weight))| *weight > 0.0)
        {
            match margins {
                [margin] => note(margin * (2.0 * label - 1.0)),
                _ => (0..margins.len())
                    .filter(|&other| other != label as usize)
                    .for_each(|other| note(margins[label as usize] - margins[other])),
            }
        }
        Self { least, most }
    }

    pub fn largest_change(&self) -> f64 {
        self.most.max(-self.least)
    }

    /// Whether some rows gain much and none loses: going on this way lowers the loss without end.
    pub fn separate(&self) -> bool {
        self.most >= 0.5 && self.least >= -1e-5 * self.most
    }
}

/// The columns that set one class apart from all others on their own, ties at the border allowed. A
/// category that occurs in one class only is such a column.
pub(crate) fn separating_columns(task: &Task<'_, '_>) -> Vec<usize> {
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

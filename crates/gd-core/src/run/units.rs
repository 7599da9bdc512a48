use crate::{Problem, Real, Settings};
use serde::{Deserialize, Serialize};

/// What a run has learnt of its variables' units.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Units {
    /// The scales to search in: see [`Problem`].
    pub scales: Vec<f64>,
    /// The step at which they were measured.
    pub measured_at: Option<u64>,
    /// How far each variable has been seen from its start.
    pub ranges: Vec<f64>,
}

impl Units {
    pub fn unknown(dimension: usize) -> Self {
        Self { ranges: vec![0.0; dimension], ..Self::default() }
    }

    pub fn widen<F: Real>(&mut self, start: &[F], weights: &[F]) {
        for (range, (&start, &w)) in self.ranges.iter_mut().zip(start.iter().zip(weights)) {
            *range = range.max((w - start).wide().abs().min(f64::MAX));
        }
    }

    /// The problem, in these scales.
    #[inline]
    pub fn problem<'a, O: ?Sized>(
        &'a self,
        objective: &'a O,
        settings: &'a Settings,
    ) -> Problem<'a, O> {
        Problem { scales: &self.scales, ..settings.problem(objective) }
    }
}

//! A second chance for a search that has fallen without end.

use super::descend::{End, Surveyor};
use super::{Finding, Progress, Shape, precision};
use crate::{Point, Problem, Real};

impl<F: Real> Surveyor<'_, F> {
    /// The minimum below `start` that a run has jumped over, if there is one. The run may have crossed
    /// a pole at zero, or have ended on the far side of one at `pole`; this descent crosses neither.
    pub fn short_of_poles(mut self, start: &[F], pole: Option<&[F]>) -> Option<Point<F>> {
        let problem = self.problem;
        let fence = |i: usize| {
            let (start, (lower, upper)) = (start[i].wide(), problem.bounds::<f64>(i));
            let limit = pole
                .map_or(0.0, |pole| pole[i].wide() + precision::<F>() * (start - pole[i].wide()));
            (
                if start > limit { lower.max(limit) } else { lower },
                if start < limit { upper.min(limit) } else { upper },
            )
        };
        let fences: Vec<_> = (0..start.len()).map(fence).collect();
        if (0..start.len()).all(|i| fences[i] == problem.bounds::<f64>(i)) {
            return None;
        }
        let fenced = Problem { bounds: &fences, objective: &problem.objective as _, ..problem };
        let mut point = fenced.point_at(start.iter().copied());
        let mut within = Surveyor { problem: fenced, ranges: vec![0.0; start.len()], ..self };
        if within.settle(&mut point, None, |_| false) == End::Unbounded {
            return None;
        }
        self.ranges = within.ranges;
        match self.judge(&problem.point_at(point.weights), Progress::Stuck) {
            Finding::On(Shape::Minimum, bottom) => Some(bottom),
            _ => None,
        }
    }
}

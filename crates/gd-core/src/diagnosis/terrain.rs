//! The measurements that a rate is chosen from and a run is diagnosed by.

use crate::linear_algebra::{add_scaled, largest, norm};
use crate::*;

/// How many batches stand for all of them.
const BATCHES: u64 = 8;

/// The ground between a start and its bottom. Curvatures are those that one step feels.
pub(super) struct Terrain<F> {
    pub bottom: Bottom<F>,
    /// The largest curvature at the start: on all rows, or on the steepest of a few batches.
    pub at_start: f64,
    /// The curvature at the bottom, if that is smooth.
    pub at_bottom: Option<Curvature>,
    /// How far the bottom is from the start, in the variable that has furthest to go.
    pub way: f64,
    pub start: Point<F>,
}

impl<F: Real> Terrain<F> {
    pub fn new<O: Objective<F> + ?Sized, M: Method, S: Sampler + Clone>(
        descent: &Descent<O, M, S>,
        start: &[F],
        bottom: Bottom<F>,
    ) -> Self {
        let problem = descent.settings.problem(&descent.objective as &dyn Objective<F>);
        let (rows, mut sampler) = (descent.objective.rows(), descent.sampler.clone());
        // A step on a batch of a summed loss feels only this share of the curvature.
        let share = problem.share(sampler.batch(0, rows));
        let start = problem.point_at(start.iter().copied());
        let steepest = |batch: Batch<'_>| {
            Curvature::of(&problem, &start.weights, batch).map_or(0.0, |c| c.largest)
        };
        let on_batches =
            (0..descent.probed_batches()).map(|step| steepest(sampler.batch(step, rows)));
        let at_start = largest(on_batches).max(share * steepest(Batch::All));
        let is_smooth = matches!(bottom.shape, Shape::Minimum | Shape::Saddle | Shape::Slope);
        let at_bottom = bottom.curvature.filter(|_| is_smooth).map(|curvature| Curvature {
            smallest: share * curvature.smallest,
            largest: share * curvature.largest,
            ..curvature
        });
        let way = if is_smooth { distance(&start.weights, &bottom.point) } else { 0.0 };
        Self { bottom, at_start, at_bottom, way, start }
    }

    /// The largest curvature at the start or the bottom.
    pub fn steepest(&self) -> f64 {
        self.at_bottom.map_or(self.at_start, |curvature| curvature.largest.max(self.at_start))
    }
}

impl<O: ?Sized, M: Method, S: Sampler + Clone> Descent<'_, O, M, S> {
    fn probed_batches<F: Real>(&self) -> u64
    where
        O: Objective<F>,
    {
        if self.sampler.size() < self.objective.rows() { BATCHES } else { 0 }
    }

    /// The root mean square by which a batch's gradient differs from its share of the whole, and the
    /// size of that share.
    pub(super) fn batch_noise<F: Real>(&self, weights: &[F]) -> (f64, f64)
    where
        O: Objective<F>,
    {
        let (problem, mut sampler) = (self.settings.problem(self.objective), self.sampler.clone());
        let mut point = problem.point_at(weights.iter().copied());
        let (whole, batches) = (point.gradient.clone(), self.probed_batches());
        let noise = (0..batches).fold(0f64, |noise, step| {
            let batch = sampler.batch(step, self.objective.rows());
            problem.differentiate(&mut point, batch);
            add_scaled(&mut point.gradient, -problem.share(batch), &whole);
            noise.hypot(norm(&point.gradient) / (batches as f64).sqrt())
        });
        (noise, problem.share(sampler.batch(0, self.objective.rows())) * norm(&whole))
    }
}

/// The largest difference in any variable.
pub(super) fn distance<'a, F: Real>(
    a: impl IntoIterator<Item = &'a F>,
    b: impl IntoIterator<Item = &'a F>,
) -> f64 {
    largest(a.into_iter().zip(b).map(|(&a, &b)| (a - b).wide().abs()))
}

//! The curvature that limits the rate.

use gd_core::{Batch, Curvature, Descent, Lbfgs, Objective, Sampler, Status, vector};

use crate::Problem;

/// The largest curvature that a run's steps meet, and in words where that is.
pub struct Steepness {
    pub curvature: f64,
    pub place: &'static str,
}

impl Steepness {
    /// At the minimum downhill of `point` or, with none there, at `start`. In batches it is that of
    /// the steepest batch of the first epoch.
    pub fn of(
        problem: &Problem,
        batch: Option<usize>,
        start: &[f64],
        point: &[f64],
    ) -> Option<Self> {
        /// Enough for L-BFGS on any problem of two variables whose minimum is of use to a student.
        const STEPS: u64 = 200;
        let objective = &*problem.objective;
        let search = Descent::new(objective, Lbfgs::default()).max_steps(STEPS);
        let minimum =
            search.minimize(point.to_vec()).ok().filter(|end| end.status == Status::Converged);
        let place = match (&minimum, batch) {
            (Some(_), None) => "at the minimum",
            (Some(_), Some(_)) => "on every batch at the minimum",
            (None, _) => "at the start",
        };
        let at = minimum.map_or(start.to_vec(), |end| end.point.to_vec());
        let (mut order, rows) = (problem.order(batch), problem.rows());
        let curvatures = (0..order.steps_per_epoch(rows))
            .filter_map(|step| largest_curvature(objective, order.batch(step, rows), &at));
        Some(Self { curvature: curvatures.reduce(f64::max).filter(|&c| c > 0.0)?, place })
    }
}

fn largest_curvature(objective: &dyn Objective, batch: Batch, at: &[f64]) -> Option<f64> {
    let on_batch = vector(
        |w| objective.loss(&w.to_vec()),
        |w, mut gradient| {
            let slice = gradient.as_slice_mut().expect("a gradient is contiguous");
            objective.gradient(&w.to_vec(), batch, slice);
        },
    );
    Some(Curvature::at(&on_batch, at.to_vec()).ok()?.largest)
}

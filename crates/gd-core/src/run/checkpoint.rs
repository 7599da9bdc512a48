use super::format::{self, Version};
use super::monitor::Monitor;
use super::units::Units;
use crate::objective::checked_point;
use crate::verdict::Verdict;
use crate::{
    AnyMethod, Error, FullBatch, Method, Objective, Point, Real, Run, Sampler, Settings, Status,
    Trace,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// A whole run but for its objective. Save it with any serde format that keeps floats exact (for
/// `serde_json`, the feature `float_roundtrip`); the resumed run then equals the unbroken one bit for bit.
///
/// ```
/// use gd_core::{Adam, Checkpoint, Descent, scalar};
///
/// let f = scalar(|x: f64| x * x, |x| 2.0 * x);
/// let descent = Descent::new(&f, Adam::default()).rate(0.1).steps(100);
/// let mut run = descent.clone().start([3.0])?;
/// run.advance(45);
/// let saved = serde_json::to_string(run.checkpoint())?;
///
/// let loaded: Checkpoint<f64, Adam> = serde_json::from_str(&saved)?;
/// assert_eq!(loaded.resume(&f)?.finish(), descent.minimize([3.0])?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Serialize, Deserialize)]
#[serde(
    deny_unknown_fields,
    bound(
        serialize = "M: Serialize, S: Serialize",
        deserialize = "M: DeserializeOwned, S: DeserializeOwned"
    )
)]
pub struct Checkpoint<F: Real = f64, M: Method = AnyMethod, S = FullBatch> {
    pub(super) format_version: Version,
    pub(super) method: M,
    pub(super) sampler: S,
    pub(super) settings: Settings,
    pub(super) steps: u64,
    pub(super) point: Point<F>,
    /// See [`RowSteps::shrinkage`](crate::RowSteps::shrinkage).
    pub(super) shrinkage: f64,
    pub(super) state: M::State<F>,
    pub(super) average: Vec<F>,
    pub(super) monitor: Monitor<F>,
    #[serde(with = "format::verdict")]
    pub(super) verdict: Option<Verdict>,
    pub(super) trace: Trace<F>,
    #[serde(default, deserialize_with = "format::or_default")]
    pub(super) units: Units,
}

impl<F: Real, M: Method, S: Sampler> Checkpoint<F, M, S> {
    /// Carries on with the objective that the run began with.
    ///
    /// # Errors
    /// If a setting is out of range, or the checkpoint does not fit the objective or itself.
    pub fn resume<O: Objective<F> + ?Sized>(
        mut self,
        objective: &O,
    ) -> Result<Run<'_, F, O, M, S>, Error> {
        let dimension = checked_point(objective, &self.point.weights)?.len();
        self.settings.check(&self.method, &self.sampler, (objective.rows(), dimension))?;
        if self.format_version == Version::FIRST {
            self.format_version = Version::CURRENT;
            // In version 1 this meant only a small gradient, which was yet to be judged.
            self.verdict.take_if(|verdict| {
                verdict.0 == Status::Converged && self.settings.tolerance.is_none()
            });
            self.units = Units::unknown(dimension);
            self.units.widen(&self.monitor.start, &self.monitor.best);
        }
        self.method.start::<F>(0)?;
        let average = if self.settings.average_from.is_some() { dimension } else { 0 };
        Error::unless_length("the checkpoint's average", average, self.average.len())?;
        for found in [
            self.point.gradient.len(),
            self.monitor.start.len(),
            self.monitor.best.len(),
            self.units.ranges.len(),
            if self.units.scales.len() <= 1 { dimension } else { self.units.scales.len() },
            self.trace.weights().ncols(),
        ] {
            Error::unless_length("a vector of the checkpoint", dimension, found)?;
        }
        if !self.method.fits(&self.state, dimension) {
            return Err(Error::Combination("the checkpoint's method", "the state saved with it"));
        }
        Ok(Run { objective, evaluated: (self.steps == 0).then_some(0), now: self })
    }
}

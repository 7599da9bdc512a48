use crate::objective::check_point;
use crate::run::monitor::{Monitor, Verdict};
use crate::{
    AnyMethod, Error, FullBatch, Method, Objective, Point, Real, Run, Sampler, Settings, Stride,
    Trace,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// The version of a saved format. It is written as the number `CURRENT`, and reading any other is
/// an error that says so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "u64", try_from = "u64")]
pub struct FormatVersion<const CURRENT: u64>;

impl<const CURRENT: u64> From<FormatVersion<CURRENT>> for u64 {
    fn from(_: FormatVersion<CURRENT>) -> u64 {
        CURRENT
    }
}

impl<const CURRENT: u64> TryFrom<u64> for FormatVersion<CURRENT> {
    type Error = String;

    fn try_from(found: u64) -> Result<Self, String> {
        let advice = if found > CURRENT { "; it needs a newer release" } else { "" };
        (found == CURRENT).then_some(Self).ok_or_else(|| {
            format!(
                "this has format version {found}, but only version {CURRENT} can be read{advice}"
            )
        })
    }
}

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
    pub(crate) format_version: FormatVersion<1>,
    pub(crate) method: M,
    pub(crate) sampler: S,
    pub(crate) settings: Settings,
    pub(crate) steps: u64,
    pub(crate) point: Point<F>,
    /// See [`RowSteps::shrinkage`](crate::RowSteps::shrinkage).
    pub(crate) shrinkage: f64,
    pub(crate) state: M::State<F>,
    pub(crate) average: Vec<F>,
    pub(crate) monitor: Monitor<F>,
    pub(crate) verdict: Option<Verdict>,
    pub(crate) trace: Trace<F>,
}

impl<F: Real, M: Method, S: Sampler> Checkpoint<F, M, S> {
    /// Carries on with the objective that the run began with.
    ///
    /// # Errors
    /// If a setting is out of range, or the checkpoint does not fit the objective or itself.
    pub fn resume<O: Objective<F> + ?Sized>(
        self,
        objective: &O,
    ) -> Result<Run<'_, F, O, M, S>, Error> {
        let dimension = self.point.weights.len();
        check(objective, &self.method, &self.sampler, &self.settings, &self.point.weights)?;
        self.method.start::<F>(0)?;
        let average = if self.settings.average_from.is_some() { dimension } else { 0 };
        Error::unless_length("the checkpoint's average", average, self.average.len())?;
        for found in [
            self.point.gradient.len(),
            self.monitor.start.len(),
            self.monitor.best.len(),
            self.trace.weights().ncols(),
        ] {
            Error::unless_length("a vector of the checkpoint", dimension, found)?;
        }
        if !self.method.fits(&self.state, dimension) {
            return Err(Error::Combination("the checkpoint's method", "the state saved with it"));
        }
        Ok(Run::new(objective, self))
    }
}

/// The checks that a new run and a resumed one share.
pub(crate) fn check<F: Real>(
    objective: &(impl Objective<F> + ?Sized),
    method: &impl Method,
    sampler: &impl Sampler,
    settings: &Settings,
    weights: &[F],
) -> Result<(), Error> {
    check_point(objective, weights)?;
    Error::unless_positive("the batch size", sampler.size() as f64)?;
    settings.check(
        weights.len(),
        method.stride() == Stride::Searched,
        sampler.size() < objective.rows(),
    )
}

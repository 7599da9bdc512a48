use super::format::Version;
use super::monitor::Monitor;
use super::units::Units;
use crate::linear_algebra::norm;
use crate::objective::{checked_point, unless_failed};
use crate::*;

/// A method, an objective and the settings of a run.
///
/// ```
/// use gd_core::{Descent, Momentum, Status, vector};
///
/// let valley = vector(
///     |w| 20.0 * w[0] * w[0] + w[1] * w[1],
///     |w, mut g| (g[0], g[1]) = (40.0 * w[0], 2.0 * w[1]),
/// );
/// let found = Descent::new(&valley, Momentum { mu: 0.4 }).rate(0.049).trace().minimize([-2.0, -4.0])?;
/// assert_eq!(found.status, Status::Converged);
/// assert_eq!(found.trace.losses()[0], 96.0);
/// # Ok::<(), gd_core::Error>(())
/// ```
#[must_use]
#[derive(Debug)]
pub struct Descent<'a, O: ?Sized, M, S = FullBatch> {
    pub(crate) objective: &'a O,
    pub(crate) method: M,
    pub(crate) sampler: S,
    pub(crate) settings: Settings,
}

impl<O: ?Sized, M: Clone, S: Clone> Clone for Descent<'_, O, M, S> {
    fn clone(&self) -> Self {
        Self {
            objective: self.objective,
            method: self.method.clone(),
            sampler: self.sampler.clone(),
            settings: self.settings.clone(),
        }
    }
}

impl<'a, O: ?Sized, M: Method> Descent<'a, O, M> {
    /// Descent on all rows, for at most 10,000 steps.
    pub fn new(objective: &'a O, method: M) -> Self {
        Self { objective, method, sampler: FullBatch, settings: Settings::default() }
    }
}

impl<'a, O: ?Sized, M: Method, S: Sampler> Descent<'a, O, M, S> {
    fn with(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }

    /// The learning rate η. A rule needs it; a method that searches only tries it first.
    pub fn rate(self, rate: f64) -> Self {
        self.with(|settings| settings.rate = Some(rate))
    }

    /// How the rate changes.
    pub fn schedule(self, schedule: Schedule) -> Self {
        self.with(|settings| settings.schedule = schedule)
    }

    /// Raises the rate in equal parts from η/`steps` to η before the schedule begins.
    pub fn warm_up(self, steps: u64) -> Self {
        self.with(|settings| settings.warm_up = steps)
    }

    /// Shortens any gradient that is longer than `norm`.
    pub fn clip(self, norm: f64) -> Self {
        self.with(|settings| settings.clip = Some(norm))
    }

    /// Returns the mean of the points after `step`, in which the noise of batches cancels.
    pub fn average_from(self, step: u64) -> Self {
        self.with(|settings| settings.average_from = Some(step))
    }

    /// Adds `weight`·‖w‖₁ to the loss. On full batches, weights that belong at zero end exactly there.
    pub fn l1(self, weight: f64) -> Self {
        self.with(|settings| settings.l1 = weight)
    }

    /// Adds (`weight`/2)·‖w‖² to the loss.
    pub fn l2(self, weight: f64) -> Self {
        self.with(|settings| settings.l2 = weight)
    }

    /// Keeps each weight between its lower and upper bound, either of which may be infinite. A start
    /// outside is moved to the nearest point inside.
    pub fn bounds(self, bounds: impl IntoIterator<Item = (f64, f64)>) -> Self {
        // JSON has no infinity.
        let finite = |bound: f64| bound.clamp(f64::MIN, f64::MAX);
        self.with(|settings| {
            settings.bounds =
                bounds.into_iter().map(|(lower, upper)| (finite(lower), finite(upper))).collect()
        })
    }

    /// Stops after `steps` steps if nothing has stopped the run before.
    pub fn max_steps(self, steps: u64) -> Self {
        self.with(|settings| settings.length = Length::AtMost(steps))
    }

    /// Takes exactly `steps` steps, unless no further step is possible.
    pub fn steps(self, steps: u64) -> Self {
        self.with(|settings| settings.length = Length::Exactly(steps))
    }

    /// Goes through the rows exactly `epochs` times, unless no further step is possible.
    pub fn epochs(self, epochs: u64) -> Self {
        self.with(|settings| settings.length = Length::Epochs(epochs))
    }

    /// Converges when the gradient on all rows is no longer than `norm`, whatever kind of place that is.
    ///
    /// By default a run converges only on a local minimum, by a test that depends on no unit.
    pub fn tolerance(self, norm: f64) -> Self {
        self.with(|settings| settings.tolerance = Some(norm))
    }

    /// Stops, as stalled, when a step (in batches, an epoch) changes the loss by no more than `change`.
    pub fn loss_tolerance(self, change: f64) -> Self {
        self.with(|settings| settings.loss_tolerance = Some(change))
    }

    /// Keeps a [`Trace`] of every step. In batches, each record costs a pass over all rows.
    pub fn trace(self) -> Self {
        self.trace_every(1)
    }

    /// Keeps a [`Trace`] of every `steps`-th step and of the last.
    pub fn trace_every(self, steps: u64) -> Self {
        self.with(|settings| settings.trace_every = Some(steps))
    }

    /// Replaces all settings, for instance by ones read from a file.
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// Which rows each step sees.
    pub fn batches<T: Sampler>(self, sampler: T) -> Descent<'a, O, M, T> {
        Descent { objective: self.objective, method: self.method, sampler, settings: self.settings }
    }

    /// The settings so far.
    pub fn as_settings(&self) -> &Settings {
        &self.settings
    }

    /// Runs from `start` to the end.
    ///
    /// # Errors
    /// As [`start`](Self::start), or if the objective fails.
    pub fn minimize<F: Real>(
        self,
        start: impl IntoIterator<Item: Coordinate<F>>,
    ) -> Result<Outcome<F>, Error>
    where
        O: Objective<F>,
    {
        let mut run = self.start(start)?;
        run.advance(u64::MAX);
        run.conclude()
    }

    /// As [`minimize`](Self::minimize), but `goes_on` sees the start and every step, and stops the
    /// run by returning `false`.
    ///
    /// ```
    /// use gd_core::{Descent, Plain, scalar};
    ///
    /// let f = scalar(|x: f64| x * x, |x| 2.0 * x);
    /// let found = Descent::new(&f, Plain).rate(0.25).minimize_while([8.0], |run| run.loss() > 1.0)?;
    /// assert_eq!((found.steps, found.point[0]), (3, 1.0));
    /// # Ok::<(), gd_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`minimize`](Self::minimize).
    pub fn minimize_while<F: Real>(
        self,
        start: impl IntoIterator<Item: Coordinate<F>>,
        goes_on: impl FnMut(&Run<'a, F, O, M, S>) -> bool,
    ) -> Result<Outcome<F>, Error>
    where
        O: Objective<F>,
    {
        self.start(start)?.finish_while(goes_on)
    }

    /// Judges again an outcome that has converged only in that it met a [`tolerance`](Self::tolerance).
    /// It stays so if the [`Bottom`] below it is a minimum, however far off.
    ///
    /// # Errors
    /// If the outcome does not fit the objective.
    pub fn confirm<F: Real>(&self, mut outcome: Outcome<F>) -> Result<Outcome<F>, Error>
    where
        O: Objective<F>,
    {
        if outcome.status == Status::Converged && self.settings.tolerance.is_some() {
            (outcome.status, outcome.cause) =
                self.bottom(&outcome.start, &outcome.point)?.shape.verdict();
        }
        Ok(outcome)
    }

    /// The bottom below `point`, for a run that came there from `start`.
    pub(crate) fn bottom<'p, F: Real>(
        &self,
        start: impl IntoIterator<Item = &'p F>,
        point: impl IntoIterator<Item = &'p F>,
    ) -> Result<Bottom<F>, Error>
    where
        O: Objective<F>,
    {
        let (start, point) = (self.checked(start)?, self.checked(point)?);
        Error::unless_length("the start", point.len(), start.len())?;
        Bottom::of(self.settings.problem(&self.objective), &start, &point)
    }

    /// Collects a point, and checks it and the settings.
    pub(crate) fn checked<F: Real>(
        &self,
        point: impl IntoIterator<Item: Coordinate<F>>,
    ) -> Result<Vec<F>, Error>
    where
        O: Objective<F>,
    {
        let point = checked_point(self.objective, point)?;
        self.settings.check(&self.method, &self.sampler, (self.objective.rows(), point.len()))?;
        Ok(point)
    }

    /// Runs from each of `starts`, for a loss with local minima. The lowest outcome comes first, and
    /// any that diverged come last.
    ///
    /// # Errors
    /// As [`start`](Self::start), or if there is no start.
    pub fn restarts<F: Real>(
        &self,
        starts: impl IntoIterator<Item: IntoIterator<Item: Coordinate<F>>>,
    ) -> Result<Vec<Outcome<F>>, Error>
    where
        O: Objective<F>,
        Self: Clone,
    {
        let runs = starts.into_iter().map(|start| self.clone().minimize(start));
        let mut outcomes = runs.collect::<Result<Vec<_>, _>>()?;
        outcomes.sort_by(|a, b| a.loss.total_cmp(&b.loss));
        outcomes.sort_by_key(|outcome| outcome.status == Status::Diverged);
        if outcomes.is_empty() { Err(Error::Empty("the list of starts")) } else { Ok(outcomes) }
    }

    /// Prepares a run from `start`, for the caller to drive.
    ///
    /// # Errors
    /// If a setting is out of range or does not suit the method, or if the start has the wrong
    /// length or no finite loss and gradient.
    pub fn start<F: Real>(
        self,
        start: impl IntoIterator<Item: Coordinate<F>>,
    ) -> Result<Run<'a, F, O, M, S>, Error>
    where
        O: Objective<F>,
    {
        let start = self.checked(start)?;
        let Self { objective, method, mut sampler, settings } = self;
        let dimension = start.len();
        let state = method.start(dimension)?;
        let point = settings.problem(objective).point_at(start);
        unless_failed(objective, &point.weights, point.loss)?;
        let values = [
            ("the loss at the start", point.loss),
            ("the gradient at the start", norm(&point.gradient)),
        ];
        if let Some((name, _)) = values.into_iter().find(|(_, value)| !value.is_finite()) {
            return Err(Error::NotFinite(name));
        }

        let mut trace = Trace::new(dimension);
        if settings.trace_every.is_some() {
            trace.record(0, &point);
        }
        // Lets the sampler allocate now, so that no step does.
        sampler.order(0, objective.rows());
        let checkpoint = Checkpoint {
            format_version: Version::CURRENT,
            average: settings.average_from.map_or(vec![], |_| point.weights.clone()),
            verdict: None,
            monitor: Monitor::new(&point, &settings),
            units: Units::unknown(dimension),
            steps: 0,
            shrinkage: 1.0,
            method,
            sampler,
            settings,
            point,
            state,
            trace,
        };
        let mut run = Run { objective, now: checkpoint, evaluated: Some(0) };
        run.begin();
        unless_failed(objective, &run.now.point.weights, run.now.point.loss).map(|()| run)
    }
}

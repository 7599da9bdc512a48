//! What a rule is, and the loop over coordinates that applies one.

use crate::linear_algebra::vectorized;
use crate::{Error, Halt, Method, Objective, Point, Problem, Real, Stride};
use ndarray::{ArrayRef, Dimension};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// How one coordinate moves, from its weight, its gradient and its memory.
///
/// ```
/// use gd_core::{Descent, Real, Rule, scalar};
///
/// /// Moves by the rate, whatever the size of the gradient.
/// struct Sign;
///
/// impl Rule for Sign {
///     type Memory<F: Real> = [F; 0];
///
///     fn at<F: Real>(&self, _step: u64, rate: F) -> impl Fn(F, F, &mut [F; 0]) -> F {
///         move |w, g, []| w - rate * g.signum()
///     }
/// }
///
/// let f = scalar(|x: f64| x * x, |x| 2.0 * x);
/// assert_eq!(Descent::new(&f, Sign).rate(0.5).steps(4).minimize([3.0])?.point[0], 1.0);
/// # Ok::<(), gd_core::Error>(())
/// ```
pub trait Rule {
    /// The numbers kept for each coordinate, as an array. They start at zero.
    type Memory<F: Real>: Copy + Default + AsMut<[F]> + Serialize + DeserializeOwned;

    /// Whether this is `w ← w − η·g`, for which an objective may have a shortcut.
    const IS_PLAIN: bool = false;

    /// The update at `step`, counted from 0: from weight, gradient and memory to the new weight.
    fn at<F: Real>(&self, step: u64, rate: F) -> impl Fn(F, F, &mut Self::Memory<F>) -> F;

    /// Checks the rule's own settings.
    ///
    /// # Errors
    /// If one is out of range.
    fn check(&self) -> Result<(), Error> {
        Ok(())
    }

    /// The largest product of rate and curvature at which the rule is stable, if there is one.
    fn stability(&self) -> Option<f64> {
        None
    }

    /// The share μ of one step that is carried into the next.
    fn inertia(&self) -> f64 {
        0.0
    }
}

/// Moves each weight to `place(index, weight, gradient, where the rule sends it)`.
#[inline(always)]
fn apply<F: Real, R: Rule>(
    rule: &R,
    (step, rate): (u64, f64),
    (weights, gradient, memory): (&mut [F], &[F], &mut [R::Memory<F>]),
    place: impl Fn(usize, F, F, F) -> F,
) {
    // Memory that decays ends in subnormal numbers, which many processors are very slow on.
    if step % 256 == 255 {
        for m in memory.iter_mut().flat_map(AsMut::as_mut) {
            *m = if m.abs() < F::min_positive_value() { F::zero() } else { *m };
        }
    }
    let update = rule.at(step, F::of(rate));
    vectorized(
        weights.len(),
        #[inline(always)]
        move || {
            for (i, ((w, &g), m)) in weights.iter_mut().zip(gradient).zip(memory).enumerate() {
                *w = place(i, *w, g, update(*w, g, m));
            }
        },
    );
}

impl<R: Rule> Method for R {
    type State<F: Real> = Vec<R::Memory<F>>;

    fn start<F: Real>(&self, dimension: usize) -> Result<Self::State<F>, Error> {
        self.check().map(|()| vec![Default::default(); dimension])
    }

    fn fits<F: Real>(&self, memory: &Self::State<F>, dimension: usize) -> bool {
        memory.len() == dimension
    }

    #[inline(always)]
    fn step<F: Real, O: Objective<F> + ?Sized>(
        &self,
        memory: &mut Self::State<F>,
        problem: &Problem<O>,
        point: &mut Point<F>,
        step: u64,
        rate: Option<f64>,
    ) -> Result<(), Halt> {
        let time = (step, rate.unwrap_or_default());
        let vectors = (&mut point.weights[..], &point.gradient[..], &mut memory[..]);
        if problem.settings.has_corners() {
            apply(self, time, vectors, |i, from, slope, to| problem.confine(i, from, slope, to));
        } else {
            apply(self, time, vectors, |_, _, _, to| to);
        }
        Ok(())
    }

    #[inline]
    fn stride(&self) -> Stride {
        if R::IS_PLAIN { Stride::Plain } else { Stride::Rule }
    }

    fn stable_rate(&self, curvature: f64) -> Option<f64> {
        self.stability().filter(|_| curvature > 0.0).map(|limit| limit / curvature)
    }

    fn momentum(&self) -> f64 {
        self.inertia()
    }
}

/// A rule with its memory, for a loop and gradients of your own.
///
/// ```
/// use gd_core::{Momentum, Stepper, ndarray::array};
///
/// let mut weights = array![1.0, -2.0];
/// let mut stepper = Stepper::new(Momentum { mu: 0.5 }, weights.len())?;
/// for _ in 0..100 {
///     let gradient = &weights * 2.0;
///     stepper.step(&mut weights, &gradient, 0.1)?;
/// }
/// assert!(weights.dot(&weights) < 1e-20);
/// # Ok::<(), gd_core::Error>(())
/// ```
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound(serialize = "R: Serialize", deserialize = "R: DeserializeOwned"))]
pub struct Stepper<F: Real, R: Rule> {
    rule: R,
    memory: Vec<R::Memory<F>>,
    steps: u64,
}

impl<F: Real, R: Rule> Stepper<F, R> {
    /// Prepares `rule` for `dimension` weights.
    ///
    /// # Errors
    /// If a setting of the rule is out of range.
    pub fn new(rule: R, dimension: usize) -> Result<Self, Error> {
        Ok(Self { memory: rule.start(dimension)?, rule, steps: 0 })
    }

    /// Moves `weights` by one step. The arrays may have any shape and memory layout.
    ///
    /// # Errors
    /// If the shapes do not match, the rate is negative or a setting of the rule is out of range.
    pub fn step<D: Dimension>(
        &mut self,
        weights: &mut ArrayRef<F, D>,
        gradient: &ArrayRef<F, D>,
        rate: f64,
    ) -> Result<(), Error> {
        // The rule may have come through serde.
        self.rule.check().and(Error::if_negative("the rate", rate))?;
        Error::unless_length("the array of weights", self.memory.len(), weights.len())?;
        Error::unless_length("the gradient's shape", weights.ndim(), gradient.ndim())?;
        for (&expected, &found) in weights.shape().iter().zip(gradient.shape()) {
            Error::unless_length("an axis of the gradient", expected, found)?;
        }
        if let (Some(weights), Some(gradient)) = (weights.as_slice_mut(), gradient.as_slice()) {
            apply(
                &self.rule,
                (self.steps, rate),
                (weights, gradient, &mut self.memory),
                |_, _, _, to| to,
            );
            self.steps += 1;
        } else {
            let mut in_order = weights.as_standard_layout().into_owned();
            self.step(&mut in_order, &gradient.as_standard_layout(), rate)?;
            weights.assign(&in_order);
        }
        Ok(())
    }
}

//! What a rule is, and the loop over coordinates that applies one. Each rule has torch.optim's
//! semantics and, but for μ = 0.9, its defaults.

mod adaptive;
mod momentum;
mod stepper;

pub use adaptive::{AdaGrad, Adam, AdamW, AmsGrad, RmsProp};
pub use momentum::{Momentum, Nesterov, Plain};
pub use stepper::Stepper;

use crate::linear_algebra::vectorized;
use crate::{Error, Halt, Method, Objective, Point, Problem, Real, Stride};
use serde::{Serialize, de::DeserializeOwned};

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

    /// The share λ of each weight that is taken off for each unit of the rate, apart from the loss.
    fn weight_decay(&self) -> f64 {
        0.0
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
        if let Some(touched) = problem.touched {
            let (update, (weights, gradient, memory)) = (self.at(step, F::of(time.1)), vectors);
            for &i in touched {
                let (w, g) = (weights[i], gradient[i]);
                weights[i] = problem.confine(i, w, g, update(w, g, &mut memory[i]));
            }
        } else if problem.has_corners() {
            apply(self, time, vectors, |i, from, g, to| problem.confine(i, from, g, to));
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

    fn has_weight_decay(&self) -> bool {
        self.weight_decay() > 0.0
    }

    fn momentum(&self) -> f64 {
        self.inertia()
    }
}

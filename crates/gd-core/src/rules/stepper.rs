use super::apply;
use crate::{Error, Method, Real, Rule};
use ndarray::{ArrayRef, Dimension};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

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

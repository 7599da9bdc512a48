//! What a method is, and the methods that find their own step.

mod accelerated;
mod lazy;
mod lbfgs;
mod line_search;
mod search;

pub use accelerated::Accelerated;
pub use lazy::Lazy;
pub use lbfgs::Lbfgs;
pub use line_search::LineSearch;

use crate::{Batch, Error, Objective, Point, Problem, Real};
use serde::{Serialize, de::DeserializeOwned};

/// One whole step, which may evaluate the objective several times. Every [`Rule`](crate::Rule) is a
/// method, and is easier to write.
pub trait Method {
    /// What the method remembers between steps.
    type State<F: Real>: Clone + Serialize + DeserializeOwned;

    /// The state before the first step.
    ///
    /// # Errors
    /// If a setting of the method is out of range.
    fn start<F: Real>(&self, dimension: usize) -> Result<Self::State<F>, Error>;

    /// Whether a state from a checkpoint is one of this method in this dimension.
    fn fits<F: Real>(&self, state: &Self::State<F>, dimension: usize) -> bool;

    /// Sets the gradient for a step on a batch. Before the first of several such steps in a row, it is all zero.
    #[doc(hidden)]
    #[inline(always)]
    fn differentiate<F: Real, O: Objective<F> + ?Sized>(
        &self,
        _state: &mut Self::State<F>,
        problem: &Problem<O>,
        point: &mut Point<F>,
        (_step, batch): (u64, Batch<'_>),
    ) {
        problem.differentiate(point, batch);
    }

    /// Moves `point`, whose gradient is current. `step` counts from 0.
    ///
    /// # Errors
    /// If no step is possible.
    fn step<F: Real, O: Objective<F> + ?Sized>(
        &self,
        state: &mut Self::State<F>,
        problem: &Problem<O>,
        point: &mut Point<F>,
        step: u64,
        rate: Option<f64>,
    ) -> Result<(), Halt>;

    /// How the length of a step is found.
    fn stride(&self) -> Stride {
        Stride::Searched
    }

    /// Whether the method works in scaled variables, so that their units make no difference to it.
    #[doc(hidden)]
    fn is_scale_free(&self) -> bool {
        false
    }

    /// The largest stable rate where the largest curvature is `curvature`, if there is one.
    fn stable_rate(&self, _curvature: f64) -> Option<f64> {
        None
    }

    /// Whether the weights decay apart from the loss, so that the method rests beside its minimum.
    fn has_weight_decay(&self) -> bool {
        false
    }

    /// The momentum μ, where it is fixed.
    fn momentum(&self) -> f64 {
        0.0
    }
}

/// How a [`Method`] finds the length of its step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    /// The rate times the gradient.
    Plain,
    /// From the rate, by another [`Rule`](crate::Rule).
    Rule,
    /// By trying. The method needs no rate, and leaves the point's loss and gradient current.
    Searched,
}

/// Why a [`Method`] could not take a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// No step lowers the loss.
    NoDescent,
    /// The loss keeps falling however long the step is.
    Unbounded,
}

//! Gradient descent: the traits, the update rules and one loop.
//!
//! ```
//! use gd_core::{Descent, Plain, scalar};
//!
//! let f = scalar(|x: f64| x * x + 5.0 * x.sin(), |x| 2.0 * x + 5.0 * x.cos());
//! let found = Descent::new(&f, Plain).rate(0.1).minimize([-5.0])?;
//! println!("{found}");
//! # assert!((found.point[0] + 1.1105105036).abs() < 1e-8);
//! # Ok::<(), gd_core::Error>(())
//! ```
//!
//! - An [`Objective`] is what is minimised. [`function`], [`differentiable`], [`scalar`] and others
//!   make one from closures.
//! - A [`Rule`] says how one coordinate moves: [`Plain`], [`Momentum`], [`Adam`] and others.
//! - A [`Method`] takes one whole step. Every rule is one; [`LineSearch`], [`Accelerated`] and
//!   [`Lbfgs`] need no rate. [`AnyMethod`] lists them all.
//! - A [`Sampler`] says which rows a step sees.
//!
//! [`Descent`] puts these together and returns an [`Outcome`], or a [`Run`] to drive step by step.
//! [`Stepper`] applies a rule to gradients of your own. When a run fails or crawls,
//! [`Descent::diagnose`] says why and what to try.

mod any_method;
mod diagnosis;
mod error;
mod linear_algebra;
mod measure;
mod methods;
mod objective;
mod real;
mod rounded;
mod rules;
mod run;
mod sampler;
mod verdict;

pub use any_method::AnyMethod;
pub use diagnosis::{Advice, Diagnosis, Trial};
pub use error::Error;
#[doc(hidden)]
pub use linear_algebra::vectorized;
pub use measure::{Curvature, GradientCheck, check_gradient};
pub use methods::{Accelerated, Halt, Lazy, Lbfgs, LineSearch, Method, Stride};
pub use ndarray;
pub use objective::{
    BoxedError, ErrorSlot, Failure, Objective, Point, Problem, RowSteps, batched, differentiable,
    function, scalar, try_batched, try_differentiable, try_function, vector,
};
pub use real::{Coordinate, Real};
pub use rounded::Rounded;
pub use rules::{AdaGrad, Adam, AdamW, AmsGrad, Momentum, Nesterov, Plain, RmsProp, Rule, Stepper};
pub use run::{
    Checkpoint, Descent, FormatVersion, Length, Outcome, Run, Schedule, Settings, Trace,
};
pub use sampler::{Batch, FullBatch, InOrder, Sampler};
pub use verdict::{Bottom, Place, Shape, Status, Trouble};

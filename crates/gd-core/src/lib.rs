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
//! - An [`Objective`] is what is minimised. [`scalar`] and [`vector`] make one from closures.
//! - A [`Rule`] says how one coordinate moves: [`Plain`], [`Momentum`], [`Adam`] and others.
//! - A [`Method`] takes one whole step. Every rule is one; [`LineSearch`], [`Accelerated`] and
//!   [`Lbfgs`] need no rate. [`AnyMethod`] lists them all.
//! - A [`Sampler`] says which rows a step sees.
//!
//! [`Descent`] puts these together and returns an [`Outcome`], or a [`Run`] to drive step by step.
//! [`Stepper`] applies a rule to gradients of your own. When a run fails or crawls,
//! [`Descent::diagnose`] says why and what to try.

mod checkpoint;
mod curvature;
mod descent;
mod diagnosis;
mod error;
mod gradient_check;
mod linear_algebra;
mod methods;
mod monitor;
mod objective;
mod outcome;
mod problem;
mod real;
mod rule;
mod rules;
mod run;
mod sampler;
mod schedule;
mod settings;
mod trace;

pub use checkpoint::{Checkpoint, FormatVersion};
pub use curvature::Curvature;
pub use descent::Descent;
pub use diagnosis::{Advice, Bottom, Diagnosis, Shape, Trouble};
pub use error::Error;
pub use gradient_check::{GradientCheck, check_gradient};
pub use methods::{Accelerated, AnyMethod, Halt, Lbfgs, LineSearch, Method, Point, Search, Stride};
pub use ndarray;
pub use objective::{Objective, RowSteps, scalar, vector};
pub use outcome::{Cause, Outcome, Rounded, Status};
pub use problem::Problem;
pub use real::Real;
pub use rule::{Rule, Stepper};
pub use rules::{AdaGrad, Adam, AdamW, AmsGrad, Momentum, Nesterov, Plain, RmsProp};
pub use run::Run;
pub use sampler::{Batch, FullBatch, InOrder, Sampler};
pub use schedule::Schedule;
pub use settings::{Length, Settings};
pub use trace::Trace;

//! From a matrix and targets to a finished linear, logistic, softmax, Poisson or gamma model, with no tuning.
//!
//! ```
//! use gd_fit::{Fit, ndarray::array};
//!
//! let (x, y) = (array![[1.0], [2.0], [3.0]], array![102.0, 104.0, 106.0]);
//! let model = Fit::linear().run(&x, &y)?;
//! println!("{model}\n{}", model.predict(&array![[4.0]])?);
//! # assert!((model.predict(&array![[4.0]])?[0] - 108.0).abs() < 1e-12);
//! # Ok::<(), gd_fit::Error>(())
//! ```
//!
//! The objective is the mean loss + l1·‖w‖₁ + (l2/2)·‖w‖², in the units of the data. Descent on raw
//! columns crawls because they are badly conditioned, so the fit runs `gd-core`'s methods in
//! variables in which the curvature is nearly 1 in every direction. The data is never copied.
//! A [`Curve`] fits a formula or a closure whose parameters enter in any way.

mod certify;
mod curve;
mod error;
mod fit;
mod model;
mod notes;
mod precondition;
mod rows;
mod solve;
mod table;
mod targets;
mod task;
mod vectors;

pub use curve::{Curve, FittedCurve};
pub use error::Error;
pub use fit::Fit;
pub use gd_core::{self, AnyMethod};
pub use gd_io;
pub use gd_problems::{Column, Loss, Matrix, SparseMatrix, sprs};
pub use gd_ranks;
pub use model::{
    Covariance, Estimate, Model, Prediction, Predictions, Quality, Ranking, Residual, Scores,
    Status, Trial, TwoClasses, Uncertainty, hold_out,
};
pub use ndarray;
pub use table::{Examples, matrix};

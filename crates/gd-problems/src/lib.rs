//! Things to minimise: the lectures' test functions, and linear models on data.
//!
//! ```
//! use gd_problems::gd_core::{Descent, Lbfgs};
//! use gd_problems::{Linear, ndarray::array};
//!
//! let (x, y) = (array![[0.0], [1.0], [2.0]], array![1.0, 3.0, 5.0]);
//! let line = Linear::least_squares(&x, &y)?;
//! let found = Descent::new(&line, Lbfgs::default()).minimize([0.0, 0.0])?;
//! println!("intercept and slope: {}", found.point);
//! # assert!((found.point - array![1.0, 2.0]).iter().all(|error: &f64| error.abs() < 1e-7));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Linear`] model computes loss and gradient in one read of its matrix, with the widest vector
//! instructions of the processor and on the threads of the current `rayon` pool. The result is the same,
//! bit for bit, on any number of threads.

mod error;
mod functions;
mod linear;

pub use error::Error;
pub use functions::{Quadratic, Quartic, Rosenbrock, Sine};
pub use linear::{
    Column, Linear, Loss, Matrix, Merge, SparseMatrix, add_product, reduce_over_rows,
    sum_over_rows, vector_width,
};
pub use {gd_core, ndarray, sprs};

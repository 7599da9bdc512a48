//! Measurements of an objective around one point.

mod curvature;
mod eigenvalues;
mod gradient_check;
mod rounding;
mod scales;

pub use curvature::Curvature;
pub(crate) use gradient_check::find_mismatch;
pub use gradient_check::{GradientCheck, check_gradient};
pub(crate) use rounding::Rounding;
pub(crate) use scales::Probing;

//! Measurements of an objective around one point.

mod curvature;
pub(crate) mod gradient_check;

pub use curvature::Curvature;
pub use gradient_check::{GradientCheck, check_gradient};

//! Formulas as people type them, as objectives with exact derivatives.
//!
//! ```
//! use gd_formula::{Formula, gd_core::Objective};
//!
//! let formula: Formula = "x^2 * sin(y)".parse()?;
//! assert_eq!(formula.variables(), ["x", "y"]);
//!
//! let mut gradient = [0.0; 2];
//! formula.loss_and_gradient(&[3.0, 0.0], &mut gradient);
//! assert_eq!(gradient, [0.0, 9.0]);
//! # Ok::<(), gd_formula::ParseError>(())
//! ```
//!
//! | Part | Written as |
//! |---|---|
//! | Operators | `+ - * / ^ **` and round brackets. A product needs its `*`. |
//! | Numbers | `2`, `.5`, `1e-3`, `pi`, `e` |
//! | Variables | Any other name of letters, digits and `_`, or any text between backticks |
//! | Functions | `sin cos tan asin acos atan sinh cosh tanh exp ln log log2 log10 sqrt cbrt abs min max pow` |

mod equation;
mod error;
mod functions;
mod parse;
mod rows;
mod tape;

pub use equation::Equation;
pub use error::ParseError;
pub use functions::constant;
pub use gd_core;
pub use rows::Input;
pub use tape::Formula;

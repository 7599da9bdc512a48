//! Tests of the public interface.

mod errors;
mod extremes;
mod families;
mod formulas;
mod functions;
mod kernels;
mod lazy;
mod single_rows;

//! Figures of gradient descent as PNG, SVG and GIF, from arrays, closures and traces.
//! The font is built in, so nothing needs to be installed.
//!
//! ```
//! use gd_plot::{Figure, Mark, Plot};
//!
//! let valley = |x: f64, y: f64| 20.0 * x * x + y * y;
//! let zig_zag = (0..50).map(|t| [-2.0 * (-0.96f64).powi(t), -4.0 * 0.902f64.powi(t)]);
//! let plot = Plot::new("x₁", "x₂").contours(valley).with(Mark::steps(zig_zag).name("η = 0.049"));
//!
//! # std::env::set_current_dir(std::env::temp_dir())?;
//! Figure::new([plot]).title("A narrow valley").save("valley.gif")?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Figure`] is a page of [`Plot`]s, and a plot is a pair of axes with [`Mark`]s on it.
//! For the traces of `gd-core`, [`Comparison`] and [`Plot::losses`] make a figure in one call,
//! and [`write_traces`] a table.
//!
//! Text is shown as typed. For Greek letters and subscripts, type them: `β₀`, `xᵀBx`.

mod color;
mod comparison;
mod draw;
mod encode;
mod error;
mod figure;
mod file;
mod font;
mod mark;
mod minima;
mod number;
mod plot;
mod view;

pub use color::Color;
pub use comparison::{Comparison, Data};
pub use encode::{Frame, Overlay};
pub use error::Error;
pub use figure::Figure;
pub use file::{Format, spreadsheet_text, traces_as_csv, write_traces, write_whole};
pub use gd_core;
pub use mark::{Mark, Side};
pub use minima::same_minimum;
pub use number::short;
pub use plot::{Plot, Scale, Tiles};
pub use view::View;

/// An x and a y.
pub type Point = [f64; 2];

//! Runs the manual's Rust snippets as tests. `gd-cli`'s tests run its shell commands, and
//! `.ci/install-check` runs the example in each crate's README.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}

#[cfg(doctest)]
#[doc = include_str!("fitting.md")]
mod fitting {}

#[cfg(doctest)]
#[doc = include_str!("methods.md")]
mod methods {}

#[cfg(doctest)]
#[doc = include_str!("objectives.md")]
mod objectives {}

#[cfg(doctest)]
#[doc = include_str!("diagnosis.md")]
mod diagnosis {}

#[cfg(doctest)]
#[doc = include_str!("curves.md")]
mod curves {}

#[cfg(doctest)]
#[doc = include_str!("large-data.md")]
mod large_data {}

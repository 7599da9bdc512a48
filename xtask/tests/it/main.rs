//! `cargo xtask`, run as a user runs it.

mod figures;
mod site;

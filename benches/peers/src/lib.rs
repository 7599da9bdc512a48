//! What the comparison shares with the program that holds the Rust peers.

pub mod exchange;
pub mod job;
pub mod store;

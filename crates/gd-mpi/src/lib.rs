//! Data-parallel descent. A [`Spread`] is one objective made of the rows that each rank holds. With the
//! feature `mpi`, `World` gives the ranks that `mpiexec` started, for that and for `gd-io` and `gd-fit`.

mod spread;
#[cfg(feature = "mpi")]
mod world;

pub use gd_core;
pub use gd_ranks::{self, Ranks};
pub use spread::Spread;
#[cfg(feature = "mpi")]
pub use world::{Traffic, World};

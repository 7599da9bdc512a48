//! Tests of `gd-explore` through its public interface. The page is tested in `browser/`.

mod choices;
mod playground;
mod server;

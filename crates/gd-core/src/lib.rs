//! gd-core

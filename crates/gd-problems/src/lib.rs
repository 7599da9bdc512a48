//! gd-problems

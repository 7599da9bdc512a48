//! gd-data

//! gd-io

//! The cells of files, before their columns are given their roles.
//!
//! Rows are parsed into a [`Grid`], frozen as a [`Part`] and stored in a [`Sheet`]. What inference
//! knows of a column is its [`Cells`]: a summary of bounded size, merged over parts and ranks.

mod cells;
mod census;
mod grid;
mod names;
mod part;
mod sheet;
mod style;

pub(crate) use cells::{Cells, Decoder};
pub(crate) use grid::{Grid, Text, Texts};
pub(crate) use names::{column_names, find, positions};
pub(crate) use part::{Part, Spot};
pub(crate) use sheet::{Sheet, Slot, Window};
pub(crate) use style::{Format, Heading, Style, Type};

/// Merges counts.
pub(crate) fn add(counts: &mut Vec<usize>, more: Vec<usize>) {
    counts.resize(counts.len().max(more.len()), 0);
    counts.iter_mut().zip(more).for_each(|(count, more)| *count += more);
}

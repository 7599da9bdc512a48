//! The rows that a user hands in.

use gd_io::{Blocks, Dataset, Rows, Schema, View};
use gd_problems::{Column, Matrix};
use gd_ranks::{Alone, Ranks};
use std::sync::Arc;

/// Rows with their targets, and perhaps their weights. A reference to a [`Dataset`] or to [`Blocks`]
/// turns into them.
#[derive(Clone)]
pub struct Examples<'a> {
    pub(super) store: Store<'a>,
    /// They take the place of any that the blocks have.
    pub(super) weights: Option<Column<'a>>,
    pub(super) ranks: Arc<dyn Ranks>,
    pub(super) budget: usize,
    pub(crate) schema: Option<&'a Schema>,
}

#[derive(Clone)]
pub(super) enum Store<'a> {
    Memory(Matrix<'a>, Column<'a>),
    Blocks(&'a Blocks),
}

impl<'a> Examples<'a> {
    /// Rows that each count once.
    pub fn new(x: impl Into<Matrix<'a>>, y: impl Into<Column<'a>>) -> Self {
        Self::of(Store::Memory(x.into(), y.into()), None)
    }

    fn of(store: Store<'a>, schema: Option<&'a Schema>) -> Self {
        Self { store, weights: None, ranks: Arc::new(Alone), budget: usize::MAX, schema }
    }

    /// Counts each row as often as its weight says.
    #[must_use]
    pub fn weights(self, weights: impl Into<Column<'a>>) -> Self {
        Self { weights: Some(weights.into()), ..self }
    }

    /// Says that these rows, of which there may be none, are this rank's share. Every rank must then make
    /// the same calls with its own share, and all get the same results and errors.
    #[must_use]
    pub fn share_of(self, ranks: Arc<dyn Ranks>) -> Self {
        Self { ranks, ..self }
    }
}

impl<'a> From<&'a Dataset> for Examples<'a> {
    fn from(data: &'a Dataset) -> Self {
        let store = Store::Memory(matrix(&data.rows), (&data.target).into());
        data.weights.iter().fold(Self::of(store, Some(&data.schema)), Self::weights)
    }
}

impl<'a> From<&'a Blocks> for Examples<'a> {
    fn from(blocks: &'a Blocks) -> Self {
        let stored = || Self::of(Store::Blocks(blocks), Some(blocks.schema()));
        let examples = blocks.whole().map_or_else(stored, Self::from);
        Self { budget: blocks.budget(), ..examples.share_of(blocks.ranks().clone()) }
    }
}

/// Borrows the matrix that `gd-io` read.
pub fn matrix(rows: &Rows) -> Matrix<'_> {
    of_view(rows.features.view())
}

pub(crate) fn of_view(view: View<'_>) -> Matrix<'_> {
    match view {
        View::F64(x) => Matrix::F64(x),
        View::F32(x) => Matrix::F32(x),
        View::Sparse(x) => Matrix::Sparse(x),
    }
}

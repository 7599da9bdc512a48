//! Rows in blocks.
#![expect(missing_docs)]

use std::sync::Arc;

use gd_ranks::{Alone, Ranks};

use crate::{Dataset, Error, Files, Note, Opened, Options, Reader, Rows, Schema, View};

pub struct Blocks(Dataset, Arc<dyn Ranks>);
pub struct Block<'a>(&'a Dataset);
pub struct Batches(Option<Rows>, Vec<Note>, usize);

impl From<Dataset> for Blocks {
    fn from(data: Dataset) -> Self {
        Self(data, Arc::new(Alone))
    }
}

impl Blocks {
    pub fn schema(&self) -> &Schema {
        &self.0.schema
    }
    pub fn notes(&self) -> &[Note] {
        &self.0.rows.notes
    }
    pub fn left_out(&self) -> usize {
        self.0.rows.left_out.len()
    }
    pub fn rows(&self) -> usize {
        self.0.target.len()
    }
    pub fn first_row(&self) -> usize {
        0
    }
    pub fn len(&self) -> usize {
        1
    }
    pub fn is_empty(&self) -> bool {
        false
    }
    pub fn rows_in(&self, _block: usize) -> usize {
        self.rows()
    }
    pub fn stored_in(&self, _block: usize) -> usize {
        if let View::Sparse(x) = self.0.rows.features.view() {
            x.nnz()
        } else {
            self.rows() * self.width()
        }
    }
    pub fn width(&self) -> usize {
        self.0.rows.features.dim().1
    }
    pub fn is_sparse(&self) -> bool {
        matches!(self.0.rows.features.view(), View::Sparse(_))
    }
    pub fn has_weights(&self) -> bool {
        self.0.weights.is_some()
    }
    pub fn ranks(&self) -> &Arc<dyn Ranks> {
        &self.1
    }
    pub fn budget(&self) -> usize {
        usize::MAX
    }
    pub fn whole(&self) -> Option<&Dataset> {
        Some(&self.0)
    }
    pub fn into_dataset(self) -> Option<Dataset> {
        Some(self.0)
    }
    pub fn get(&self, _block: usize) -> std::io::Result<Block<'_>> {
        Ok(Block(&self.0))
    }
}

impl Block<'_> {
    pub fn features(&self) -> View<'_> {
        self.0.rows.features.view()
    }
    pub fn target(&self) -> &[f64] {
        self.0.target.as_slice().unwrap_or_default()
    }
    pub fn weights(&self) -> Option<&[f64]> {
        self.0.weights.as_ref()?.as_slice()
    }
}

impl Batches {
    pub fn notes(&self) -> &[Note] {
        &self.1
    }
    pub fn left_out(&self) -> usize {
        self.2
    }
}

impl Iterator for Batches {
    type Item = Result<Rows, Error>;
    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl Opened {
    pub fn blocks(self, options: &Options) -> Result<Blocks, Error> {
        self.read(options).map(Blocks::from)
    }
    pub fn hold_out(
        self,
        options: &Options,
        is_held: impl Fn(usize, usize) -> bool + Sync,
    ) -> Result<(Blocks, Blocks), Error> {
        let (fit, test) =
            self.split(options, |rows| (0..rows).filter(|&row| is_held(row, rows)).collect())?;
        Ok((fit.into(), test.into()))
    }
}

impl Reader<'_> {
    pub fn blocks(&self, files: &Files, target: Option<&str>) -> Result<Blocks, Error> {
        self.read_with_target(&files.0[0], target).map(Blocks::from)
    }
    pub fn batches(&self, files: &Files) -> Result<Batches, Error> {
        let mut rows = self.read(&files.0[0])?;
        let (notes, left_out) = (std::mem::take(&mut rows.notes), rows.left_out.len());
        Ok(Batches(Some(rows), notes, left_out))
    }
}

//! The cells of a fit's rows, with those of their targets and weights.

use std::path::{Path, PathBuf};

use super::{Inference, Wish, weigh, wishes};
use crate::error::{Cause, Error, Result};
use crate::formats::{Expected, Hints, Holds, Input, Table};
use crate::options::Options;
use crate::schema::{Complete, Dataset, Schema};

/// Reads a file for a fit. The path `-` is standard input. The content decides the format.
///
/// # Errors
///
/// If the file cannot be read, has a bad cell, lacks a column that `options` names, or is past one
/// of the [`limits`](crate::limits); if a table has no target; if no row is complete; or if the
/// target has only one class.
pub fn read(path: impl AsRef<Path>, options: &Options) -> Result<Dataset> {
    open(path, options)?.read(options)
}

/// Reads a file's cells for a fit, and leaves open what they mean.
///
/// # Errors
///
/// Those of [`read`] that concern the file's form, its target and its weights.
pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Opened> {
    let (path, Options { target, weights, features, dialect, .. }) = (path.as_ref(), options);
    let names = target.iter().chain(weights).chain(features.iter().flatten());
    let expect = &|table: &Table| {
        let text = || Expected { verbatim: true, holds: Holds::Anything };
        let expected = |wish: Wish| wish.categorical.then(text).unwrap_or_default();
        Ok(wishes(&table.names, options)?.into_iter().map(expected).collect())
    };
    let names = names.map(String::as_str).collect();
    let hints = Hints { dialect, names, libsvm: false, keeps_gaps: false, expect };
    Error::within(path, || {
        let mut input = Input::open(path, &hints)?;
        let target = input.series(target.as_deref(), dialect)?;
        let weights = weights.as_deref().map(|name| input.series(Some(name), dialect));
        Ok(Opened { path: path.into(), input, target, weights: weights.transpose()? })
    })
}

/// A file's cells. The options that read them may differ from those that opened it in their choice
/// of features.
pub struct Opened {
    path: PathBuf,
    input: Input,
    target: Table,
    weights: Option<Table>,
}

impl Opened {
    /// The names of all columns.
    ///
    /// # Errors
    ///
    /// If the file is libsvm.
    pub fn names(&mut self) -> Result<&[String]> {
        Ok(&self.input.table().map_err(|error| error.in_file(&self.path))?.names)
    }

    /// All rows, for a fit.
    ///
    /// # Errors
    ///
    /// As [`read`].
    pub fn read(self, options: &Options) -> Result<Dataset> {
        let Self { path, input, target, weights } = self;
        Error::within(&path, || Inference::run(input, target, weights, options))
    }

    /// Rows for a fit and rows for a test. Given the number of rows, `held_out` says which are for the
    /// test. The schema learns nothing from those: no level, no mean and no kind.
    ///
    /// # Errors
    ///
    /// Those of [`read`], and of [`Reader::read_with_target`](crate::Reader::read_with_target).
    pub fn split(
        mut self,
        options: &Options,
        held_out: impl FnOnce(usize) -> Vec<usize>,
    ) -> Result<(Dataset, Dataset)> {
        let mut is_held = vec![false; self.input.rows()];
        let held = held_out(is_held.len());
        held.into_iter().for_each(|row| is_held.get_mut(row).into_iter().for_each(|it| *it = true));
        let (held, fitted): (Vec<_>, Vec<_>) = (0..is_held.len()).partition(|&row| is_held[row]);
        Error::within(&self.path.clone(), || {
            let (fitted, held) = (self.select(&fitted)?, self.select(&held)?);
            drop(self);
            let training = fitted.read(options)?;
            let test = held.read_by(&training.schema)?;
            Ok((training, test))
        })
    }

    /// A copy of some rows. The first copy takes the notes on how the files are laid out.
    fn select(&mut self, rows: &[usize]) -> Result<Self> {
        if rows.is_empty() {
            let reason = "the split leaves no row for the fit, or none for the test";
            return Err(Cause::Contradiction(reason).into());
        }
        let (input, target) = (self.input.select(rows)?, self.target.select(rows)?);
        let weights = self.weights.as_mut().map(|table| table.select(rows)).transpose()?;
        Ok(Self { path: self.path.clone(), input, target, weights })
    }

    /// Reads these rows by the schema of others.
    fn read_by(mut self, schema: &Schema) -> Result<Dataset> {
        let mut complete = Complete::all(self.input.rows());
        let weights = self.weights.as_mut().map(|table| weigh(table, &mut complete)).transpose()?;
        let data = schema.reader().dataset(self.input, self.target, &mut complete)?;
        let weights = weights.map(|all| complete.select(all.into_iter()).collect());
        Ok(Dataset { weights, ..data })
    }
}

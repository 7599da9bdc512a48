//! Reading for a fit: what the cells hold is inferred, once, and becomes a schema.

mod column;
mod examples;
mod features;
mod impute;
mod indices;
mod levels;
mod target;
mod wishes;

use std::mem::take;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::formats::{Input, Table, positions};
use crate::note::Note;
use crate::options::Options;
use crate::schema::{Complete, Dataset, Fields, Inputs, Rows, Schema};
use examples::Examples;
use target::Target;
use wishes::{Wish, wishes};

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
    let path = path.as_ref();
    let all = Examples::open(path, options).map_err(|error| error.in_file(path))?;
    Ok(Opened { all, path: path.into() })
}

/// A file's cells. The options that read them may differ from those that opened it in their choice of features.
pub struct Opened {
    all: Examples,
    path: PathBuf,
}

impl Opened {
    /// The names of all columns.
    ///
    /// # Errors
    ///
    /// If the file is libsvm.
    pub fn names(&mut self) -> Result<&[String]> {
        Ok(&self.all.input.table().map_err(|error| error.in_file(&self.path))?.names)
    }

    /// All rows, for a fit.
    ///
    /// # Errors
    ///
    /// As [`read`].
    pub fn read(self, options: &Options) -> Result<Dataset> {
        self.all.infer(options).map_err(|error| error.in_file(&self.path))
    }

    /// Rows for a fit and rows for a test. Given the number of rows, `held_out` says which are for the
    /// test. The schema learns nothing from those: no level, no mean and no kind.
    ///
    /// # Errors
    ///
    /// Those of [`read`], and of [`Reader::read_with_target`](crate::Reader::read_with_target).
    pub fn split(
        self,
        options: &Options,
        held_out: impl FnOnce(usize) -> Vec<usize>,
    ) -> Result<(Dataset, Dataset)> {
        let mut all = self.all;
        let mut is_held = vec![false; all.input.rows()];
        let held = held_out(is_held.len());
        held.into_iter().for_each(|row| is_held.get_mut(row).into_iter().for_each(|it| *it = true));
        let (held, fitted): (Vec<_>, Vec<_>) = (0..is_held.len()).partition(|&row| is_held[row]);
        let read = || {
            let (held, fitted) = (all.select(&held)?, all.select(&fitted)?);
            let notes = all.into_notes();
            let mut training = fitted.infer(options)?;
            training.rows.notes.splice(..0, notes);
            let test = held.encode(&training.schema)?;
            Ok((training, test))
        };
        read().map_err(|error: Error| error.in_file(&self.path))
    }
}

/// What is known so far.
struct Inference<'a> {
    options: &'a Options,
    complete: Complete,
    /// The positions of the target and of the weights, if they are columns of the table.
    taken: [Option<usize>; 2],
    /// One for each row, complete or not.
    weights: Option<Vec<f64>>,
}

impl Inference<'_> {
    fn run(mut self, mut input: Input, target: Table, mut notes: Vec<Note>) -> Result<Dataset> {
        let options = self.options;
        let needs_table =
            target.position.is_some() || options.impute || !options.categorical.is_empty();
        let wishes = if needs_table { wishes(&input.table()?.names, options)? } else { Vec::new() };
        let quoted_na_is_text = matches!(&input, Input::Table(t) if t.style.quoted_na_is_text);
        let wish = target.position.map(|at| wishes[at].clone()).unwrap_or_default();
        let mut target = Target::new(target, wish, options)?;
        self.complete.require(&target.table);
        let takes_all = options.features.is_none() && options.exclude.is_empty();
        let (inputs, features) = match input {
            Input::Libsvm(file) => {
                let indices = indices::choose(&file, options, &mut notes)?;
                let features = indices.features(file, &self.complete, &mut notes)?;
                (Inputs::Libsvm(indices), features)
            }
            Input::Array(array) if takes_all && self.complete.is_all() => {
                (Inputs::numbers(positions(array.dim().1)), array)
            }
            mut other => self.features(take(other.table()?), &mut notes)?,
        };
        let (column, values) = target.finish(&self.complete, options)?;
        notes.append(&mut target.table.notes);
        let missing = options.dialect.missing.clone();
        Ok(Dataset {
            rows: Rows::new(features, &self.complete, notes),
            target: values.into(),
            weights: self.weights.map(|all| self.complete.select(all.into_iter()).collect()),
            schema: Schema(Fields { inputs, target: column, missing, quoted_na_is_text }),
        })
    }
}

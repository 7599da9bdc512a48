//! Reading for a fit: what the cells hold is inferred, once, and becomes a schema.

mod column;
mod features;
mod impute;
mod indices;
mod levels;
mod target;
mod wishes;

use std::mem::take;
use std::path::Path;

use crate::error::{Error, Result};
use crate::formats::{Expected, Hints, Holds, Input, Table, positions};
use crate::options::Options;
use crate::schema::{Complete, Dataset, Fields, Inputs, Rows, Schema};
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
    let Options { target, weights, features, dialect, .. } = options;
    let names = target.iter().chain(weights).chain(features.iter().flatten());
    let expect = &|table: &Table| {
        let text = || Expected { verbatim: true, holds: Holds::Anything };
        let expected = |wish: Wish| wish.categorical.then(text).unwrap_or_default();
        Ok(wishes(&table.names, options)?.into_iter().map(expected).collect())
    };
    let names = names.map(String::as_str).collect();
    let hints = Hints { dialect, names, libsvm: false, keeps_gaps: false, expect };
    let read = || {
        let mut input = Input::open(path.as_ref(), &hints)?;
        let target = input.series(target.as_deref(), dialect)?;
        let weights = weights.as_deref().map(|name| input.series(Some(name), dialect));
        Inference::new(options, input.rows()).run(input, target, weights.transpose()?)
    };
    read().map_err(|error: Error| error.in_file(path.as_ref()))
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

impl<'a> Inference<'a> {
    fn new(options: &'a Options, rows: usize) -> Self {
        Self { options, complete: Complete::all(rows), taken: [None; 2], weights: None }
    }

    fn run(mut self, mut input: Input, target: Table, weights: Option<Table>) -> Result<Dataset> {
        let (options, mut notes) = (self.options, Vec::new());
        let wishes =
            match target.position.is_some() || options.impute || !options.categorical.is_empty() {
                true => wishes(&input.table()?.names, options)?,
                false => Vec::new(),
            };
        let quoted_na_is_text = matches!(&input, Input::Table(t) if t.style.quoted_na_is_text);
        self.taken = [target.position, weights.as_ref().and_then(|table| table.position)];
        let wish = target.position.map(|at| wishes[at].clone()).unwrap_or_default();
        let mut target = Target::new(target, wish, options)?;
        self.complete.require(&target.table);
        if let Some(mut table) = weights {
            self.weights = Some(target::weights(&mut table.cells(0))?);
            self.complete.require(&table);
            notes = table.notes;
        }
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

//! The cells of a fit's rows, with those of their targets and weights.

use std::path::Path;

use super::{Inference, Wish, column::describe, wishes};
use crate::cell::Kind;
use crate::error::{Cause, Error, Problem, Result};
use crate::formats::{Expected, Hints, Holds, Input, Table};
use crate::note::Note;
use crate::options::Options;
use crate::schema::{Complete, Dataset, Schema};

pub(super) struct Examples {
    pub input: Input,
    target: Table,
    weights: Option<Table>,
}

impl Examples {
    pub fn open(path: &Path, options: &Options) -> Result<Self> {
        let Options { target, weights, features, dialect, .. } = options;
        let names = target.iter().chain(weights).chain(features.iter().flatten());
        let expect = &|table: &Table| {
            let text = || Expected { verbatim: true, holds: Holds::Anything };
            let expected = |wish: Wish| wish.categorical.then(text).unwrap_or_default();
            Ok(wishes(&table.names, options)?.into_iter().map(expected).collect())
        };
        let names = names.map(String::as_str).collect();
        let hints = Hints { dialect, names, libsvm: false, keeps_gaps: false, expect };
        let mut input = Input::open(path, &hints)?;
        let target = input.series(target.as_deref(), dialect)?;
        let weights = weights.as_deref().map(|name| input.series(Some(name), dialect));
        Ok(Self { input, target, weights: weights.transpose()? })
    }

    /// A copy of some rows.
    pub fn select(&mut self, rows: &[usize]) -> Result<Self> {
        if rows.is_empty() {
            return Err(Cause::Contradiction(
                "the split leaves no row for the fit, or none for the test",
            )
            .into());
        }
        let weights = self.weights.as_ref().map(|table| table.select(rows)).transpose()?;
        Ok(Self { input: self.input.select(rows)?, target: self.target.select(rows)?, weights })
    }

    /// The notes on how the files are laid out.
    pub fn into_notes(self) -> Vec<Note> {
        let table = if let Input::Table(table) = self.input { Some(*table) } else { None };
        let tables = table.into_iter().chain([self.target]).chain(self.weights);
        tables.flat_map(|table| table.notes).collect()
    }

    /// Infers a schema from these rows, and reads them by it.
    pub fn infer(mut self, options: &Options) -> Result<Dataset> {
        let taken = [self.target.position, self.weights.as_ref().and_then(|table| table.position)];
        let (complete, weights) = self.weigh()?;
        let notes = self.weights.map(|table| table.notes).unwrap_or_default();
        Inference { options, complete, taken, weights }.run(self.input, self.target, notes)
    }

    /// Reads these rows by the schema of others.
    pub fn encode(mut self, schema: &Schema) -> Result<Dataset> {
        let (mut complete, weights) = self.weigh()?;
        let data = schema.reader().dataset(self.input, self.target, &mut complete)?;
        Ok(Dataset {
            weights: weights.map(|all| complete.select(all.into_iter()).collect()),
            ..data
        })
    }

    /// Which rows have a weight, and that of each row.
    fn weigh(&mut self) -> Result<(Complete, Option<Vec<f64>>)> {
        let mut complete = Complete::all(self.input.rows());
        let Some(table) = &mut self.weights else { return Ok((complete, None)) };
        let mut cells = table.cells(0);
        describe(&mut cells, Some(Kind::Number))?.encode(&mut cells, None)?;
        let weights: Vec<_> = cells.values().collect();
        if let Some(row) = weights.iter().position(|&weight| weight < 0.0) {
            return Err(cells.blame(Some(row), Error::cell(weights[row], Problem::NegativeWeight)));
        }
        complete.require(table);
        Ok((complete, Some(weights)))
    }
}

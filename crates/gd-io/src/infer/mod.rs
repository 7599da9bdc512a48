//! Reading for a fit: what the cells hold is inferred, once, and becomes a schema.

mod column;
mod features;
mod impute;
mod indices;
mod levels;
mod opened;
mod target;
mod wishes;

use std::mem::take;

use crate::cell::Kind;
use crate::error::{Error, Problem, Result};
use crate::formats::{Input, Table, positions};
use crate::options::Options;
use crate::schema::{Complete, Dataset, Fields, Inputs, Rows, Schema};
pub use opened::{Opened, open, read};
use target::Target;
use wishes::{Wish, wishes};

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
    /// Infers a schema from these cells, and reads them by it.
    fn run(
        mut input: Input,
        target: Table,
        mut weights: Option<Table>,
        options: &'a Options,
    ) -> Result<Dataset> {
        let taken = [target.position, weights.as_ref().and_then(|table| table.position)];
        let mut this =
            Self { options, complete: Complete::all(input.rows()), taken, weights: None };
        let mut notes = Vec::new();
        if let Some(table) = &mut weights {
            this.weights = Some(weigh(table, &mut this.complete)?);
            notes.append(&mut table.notes);
        }
        let wish = match target.position {
            Some(at) => wishes(&input.table()?.names, options)?.swap_remove(at),
            None => Wish::default(),
        };
        let mut target = Target::new(target, wish, options)?;
        this.complete.require(&target.table, &[0]);
        let quoted_na_is_text = matches!(&input, Input::Table(t) if t.style.quoted_na_is_text);
        let is_bare = !options.impute && options.categorical.is_empty();
        let takes_all = options.features.is_none() && options.exclude.is_empty();
        let (inputs, features) = match input {
            Input::Libsvm(file) if is_bare => {
                let indices = indices::choose(&file, options, &mut notes)?;
                let features = indices.features(file, &this.complete, &mut notes)?;
                (Inputs::Libsvm(indices), features)
            }
            Input::Array(array) if is_bare && takes_all && this.complete.is_all() => {
                (Inputs::numbers(positions(array.dim().1)), array)
            }
            mut other => this.features(take(other.table()?), &mut notes)?,
        };
        let (column, values) = target.finish(&this.complete, options)?;
        notes.append(&mut target.table.notes);
        let missing = options.dialect.missing.clone();
        Ok(Dataset {
            rows: Rows::new(features, &this.complete, notes),
            target: values.into(),
            weights: this.weights.map(|all| this.complete.select(all.into_iter()).collect()),
            schema: Schema(Fields {
                inputs,
                target: column,
                support: target.support,
                missing,
                quoted_na_is_text,
            }),
        })
    }
}

/// The weight of each row. A row without one is not complete.
fn weigh(table: &mut Table, complete: &mut Complete) -> Result<Vec<f64>> {
    let mut cells = table.cells(0);
    column::describe(&mut cells, Some(Kind::Number))?;
    let weights: Vec<_> = cells.values().collect();
    if let Some(row) = weights.iter().position(|&weight| weight < 0.0) {
        return Err(cells.blame(Some(row), Error::cell(weights[row], Problem::NegativeWeight)));
    }
    complete.require(table, &[0]);
    Ok(weights)
}

//! Reading for a fit: what the cells hold is inferred, once, and becomes a schema.

mod column;
mod features;
mod impute;
mod indices;
mod levels;
mod row_numbers;
mod target;
mod wishes;

use crate::cell::Kind;
use crate::encode::{Design, Encoder};
use crate::error::{Error, Problem, Result};
use crate::formats::Input;
use crate::options::Options;
use crate::schema::{Complete, Fields, Inputs, Schema};
use crate::table::{Cells, Format, Part};
use features::Features;
use target::Target;
pub(crate) use wishes::{Wish, wishes};

/// Infers a schema from these rows, and prepares to read them by it.
pub(crate) fn infer(input: &Input, options: &Options) -> Result<(Encoder, Schema)> {
    let (table, taken) = (&input.table, input.taken());
    let mut weights = weights(input)?;
    let mut notes = weights.iter_mut().flat_map(|cells| cells.notes.drain(..)).collect::<Vec<_>>();
    let wish = match taken[0] {
        Some(at) => wishes(&table.names, options)?.swap_remove(at),
        None => Wish::default(),
    };
    let mut target = Target::new(input.target()?.expect("a fit has a target"), wish, options)?;
    let series = Vec::from_iter(weights.iter().chain([&target.cells]));
    notes.extend_from_slice(&table.notes);
    let is_bare = !options.impute && options.categorical.is_empty();
    let takes_all = options.features.is_none() && options.exclude.is_empty() && taken == [None; 2];
    let (inputs, design, complete) = if is_bare && table.style.format == Format::Libsvm {
        let indices = indices::choose(table, options, &mut notes)?;
        let complete = Complete::find(table, &series, &[], false, &mut notes)?;
        (Inputs::Libsvm(indices.clone()), Design::of_indices(indices), complete)
    } else if is_bare && takes_all && table.is_array() {
        let complete = Complete::find(table, &series, &[], false, &mut notes)?;
        (Inputs::numbers(table.names.clone()), Design::of_array(table.width()), complete)
    } else {
        table.style.format.require_table()?;
        let mut features = Features::choose(table, taken, options, &mut notes)?;
        let complete = Complete::find(table, &series, &features.cells, options.impute, &mut notes)?;
        features.finish(&complete, weights.as_ref(), &mut notes)?;
        let Features { columns, cells, .. } = features;
        let design = Design::of_columns(&columns, cells, false)?;
        let unnamed_width = (!table.style.has_header).then_some(table.width());
        (Inputs::Table { columns, unnamed_width, decimal_comma: None }, design, complete)
    };
    target.finish(&complete, options)?;
    let Target { mut cells, column, support, .. } = target;
    notes.append(&mut cells.notes);
    let (missing, quoted_na_is_text) =
        (options.dialect.missing.clone(), table.style.quoted_na_is_text);
    let schema = Schema(Fields { inputs, target: column, support, missing, quoted_na_is_text });
    let (table, series) = (table.clone(), [Some(cells), weights]);
    Ok((Encoder { table, design, complete, series, kept: Vec::new(), notes }, schema))
}

/// The encoded weights, if there are any.
pub(crate) fn weights(input: &Input) -> Result<Option<Cells>> {
    let Some(mut cells) = input.weights()? else { return Ok(None) };
    column::describe(&mut cells, Some(Kind::Number))?;
    let negative = |_, part: &Part| {
        Ok((0..part.rows()).map(cells.values(part)).enumerate().find(|it| it.1 < 0.0))
    };
    cells.refuse(negative, |weight| Error::cell(weight, Problem::NegativeWeight))?;
    Ok(Some(cells))
}

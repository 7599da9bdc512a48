//! Reading for a fit: what the cells hold is inferred, once, and becomes a schema.

mod column;
mod features;
mod target;

use std::mem::take;
use std::path::Path;

use crate::cell::{Gaps, Meaning, QUOTED_NA};
use crate::error::{Cause, Error, Result};
use crate::formats::{Expected, Hints, Holds, Input, Table, positions};
use crate::options::Options;
use crate::schema::matrix::Complete;
use crate::schema::{Dataset, Fields, Inputs, Rows, Schema};
use features::{Wish, wishes};
use target::Series;

/// Reads a file for a fit. The path `-` is standard input. The content decides the format.
///
/// # Errors
///
/// If the file cannot be read, has a bad cell, lacks a column that `options` names, or is past one
/// of the [`limits`](crate::limits); if a table has no target; if no row is complete; or if the
/// target has only one class.
pub fn read(path: impl AsRef<Path>, options: &Options) -> Result<Dataset> {
    read_file(path.as_ref(), options).map_err(|error: Error| error.in_file(path.as_ref()))
}

fn read_file(path: &Path, options: &Options) -> Result<Dataset> {
    let Options { target, weights, features, dialect, .. } = options;
    let names = target.iter().chain(weights).chain(features.iter().flatten());
    let expect = &|table: &Table| {
        let text = Expected { verbatim: true, holds: Holds::Anything };
        let expected =
            |wish: Wish| if wish.categorical { text.clone() } else { Expected::default() };
        Ok(wishes(&table.names, options)?.into_iter().map(expected).collect())
    };
    let names = names.map(String::as_str).collect();
    let hints = Hints { dialect, names, libsvm: false, keeps_gaps: false, expect };
    let mut notes = Vec::new();
    let mut input = Input::open(path, &hints, &mut notes)?;
    let quoted_na_is_text = matches!(&input, Input::Table(table) if quoted_na_is_text(table));
    let gaps = Gaps { listed: dialect.missing.clone(), quoted_na_is_text };

    let mut complete = Complete::all(input.rows());
    let target = Series::target(&mut input, options, &gaps, &mut notes)?;
    let weights = Series::weights(&mut input, options, &gaps, &mut notes)?;
    let series = || [&target].into_iter().chain(&weights);
    series().for_each(|series| complete.require(&series.table, &[0]));
    let taken: Vec<_> = series().map(|series| series.position).collect();
    let weights = weights.map(Series::values);

    let changes_cells =
        options.impute || !options.categorical.is_empty() || !gaps.numbers().is_empty();
    let (features, inputs, left_out) = match input {
        Input::Libsvm(_) if changes_cells => {
            let what = "libsvm data is all numbers, with no categories and no missing cells";
            return Err(Cause::Contradiction(what).into());
        }
        Input::Libsvm(file) => {
            let indices = features::of_libsvm(&file, options, &mut notes)?;
            let left_out = complete.report(&mut notes)?;
            (indices.features(file, &complete, &mut notes)?, Inputs::Libsvm(indices), left_out)
        }
        Input::Array(array)
            if features.is_none()
                && options.exclude.is_empty()
                && !changes_cells
                && complete.is_all() =>
        {
            let inputs = Inputs::numbers(positions(array.dim().1));
            (array, inputs, Vec::new())
        }
        mut other => {
            let mut table = take(other.table()?);
            table.set_gaps(gaps.clone());
            features::of_table(
                table,
                options,
                &taken,
                weights.as_deref(),
                &mut complete,
                &mut notes,
            )?
        }
    };
    let (column, target) = target.finish(options, &complete, &mut notes)?;
    Ok(Dataset {
        rows: Rows { features, left_out, kept: Vec::new(), notes },
        target: target.into(),
        weights: weights.map(|weights| complete.select(weights.into_iter()).collect()),
        schema: Schema(Fields { inputs, target: column, gaps }),
    })
}

/// Whether `"NA"` is text. It is not if the file also quotes its numbers, or their gaps.
fn quoted_na_is_text(table: &Table) -> bool {
    let grid = &table.grid;
    let has_na = |&column: &usize| {
        grid.texts[column].list.iter().any(|text| grid.texts[column].raw(text) == QUOTED_NA)
    };
    let has_words = |column: usize| {
        let texts = &grid.texts[column];
        let is_word = |raw| Meaning::of(&crate::cell::text::unquoted(raw)) == Meaning::Word;
        texts.list.iter().any(|text| text.count > 0 && is_word(texts.raw(text)))
    };
    let mut with_na = (0..grid.width).filter(has_na).peekable();
    !table.quotes_numbers && with_na.peek().is_some() && with_na.all(has_words)
}

//! The levels of a column of categories, and their order.

use std::cmp::Reverse;
use std::mem::take;

use crate::cell::Meaning;
use crate::cell::text::{key, level};
use crate::error::{Cause, Result, TOO_MANY_CATEGORIES};
use crate::formats::Cells;
use crate::limits::CATEGORIES;
use crate::note::Note;
use crate::schema::{Column, Complete, Encoding};

/// Numbers come first, by value. Within a level the commonest spelling leads, and names it.
pub(super) fn sorted(cells: &mut Cells) -> Result<Vec<String>> {
    cells.spell_numbers()?;
    if cells.texts().count() > CATEGORIES {
        return cells.fail(TOO_MANY_CATEGORIES);
    }
    let present = cells.texts().filter(|(_, meaning)| **meaning != Meaning::Missing);
    let mut sorted = Vec::from_iter(present.map(|(text, _)| {
        let spelling = cells.spelling(text);
        (key(&level(&spelling)), Reverse(text.count), spelling)
    }));
    sorted.sort();
    let (mut levels, mut merges) = (Vec::new(), Vec::new());
    for alike in sorted.chunk_by(|a, b| a.0 == b.0) {
        let (key, _, first) = &alike[0];
        let others = alike.iter().map(|(_, _, other)| other).filter(|other| *other != first);
        merges.extend(others.map(|other| (other.to_string(), first.to_string())));
        let number = key.parse().ok().filter(|number: &f64| number.is_finite());
        levels.push((number.unwrap_or(f64::INFINITY), level(first)));
    }
    levels.sort_by(|a, b| a.0.total_cmp(&b.0));
    cells.note((!merges.is_empty()).then(|| Note::Merged { column: cells.name(), merges }));
    Ok(levels.into_iter().map(|(_, name)| name).collect())
}

/// Drops the levels that no complete row has, whose indicators would be all zeros, and moves the
/// `first` one to the front. The column must be encoded, and is encoded again.
pub(super) fn arrange(
    column: &mut Column,
    cells: &mut Cells,
    complete: &Complete,
    first: Option<&str>,
) -> Result<()> {
    let Encoding::Categories { levels, .. } = &mut column.encoding else { return Ok(()) };
    let (grid, mut counts) = (&cells.table.grid, vec![0; levels.len()]);
    let texts = grid.texts[cells.column].counted_values().filter(|(_, code)| !code.is_nan());
    texts.for_each(|(count, code)| counts[code as usize] += count);
    let lost = complete.left_out().map(|row| grid.value(cells.column, grid.row(row)[cells.column]));
    lost.filter(|code| !code.is_nan()).for_each(|code| counts[code as usize] -= 1);
    if first.is_none() && !counts.contains(&0) {
        return Ok(());
    }
    let mut counts = counts.into_iter();
    levels.retain(|_| counts.next() > Some(0));
    if let Some(first) = first {
        match levels.iter().position(|name| key(name) == key(&level(first))) {
            Some(at) => levels[..=at].rotate_right(1),
            None => cells.fail(Cause::NoSuchLevel { level: first.into(), levels: take(levels) })?,
        }
    }
    column.encode_levels(cells).map(drop)
}

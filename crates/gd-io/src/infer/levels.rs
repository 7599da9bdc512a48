//! The levels of a column of categories, and their order.

use std::cmp::Reverse;
use std::mem::take;

use crate::cell::Meaning;
use crate::cell::text::{key, level};
use crate::error::{Cause, Result, TOO_MANY_CATEGORIES};
use crate::note::Note;
use crate::schema::{Column, Complete, Encoding};
use crate::table::{Cells, add};

/// Numbers come first, by value. Within a level the commonest spelling leads, and names it.
pub(super) fn sorted(cells: &mut Cells) -> Result<Vec<String>> {
    cells.check_flat()?;
    if !cells.list_all()? {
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
    cells.note((!merges.is_empty()).then(|| Note::Merged { column: cells.name.clone(), merges }));
    Ok(levels.into_iter().map(|(_, name)| name).collect())
}

/// For each of these encoded columns of one table, how many rows that are left out have each level.
pub(super) fn lost(
    columns: &[Column],
    cells: &[Cells],
    complete: &Complete,
) -> Result<Vec<Vec<usize>>> {
    let zeros = |column: &Column| vec![0; column.levels().map_or(0, <[_]>::len)];
    let mut counts = Vec::from_iter(columns.iter().map(zeros));
    let factors = Vec::from_iter((0..columns.len()).filter(|&at| columns[at].levels().is_some()));
    if complete.left_out == 0 || factors.is_empty() {
        return Ok(counts);
    }
    let table = &cells[0].sheet;
    let codes = |slot| {
        let (part, rows) = (table.load(slot)?, Vec::from_iter(complete.lost(slot)?));
        let codes = |&at: &usize| Vec::from_iter(rows.iter().copied().map(cells[at].values(&part)));
        Ok(Vec::from_iter(factors.iter().take_while(|_| !rows.is_empty()).map(codes)))
    };
    table.each(codes, |codes| {
        for (&at, codes) in factors.iter().zip(codes) {
            codes
                .into_iter()
                .filter(|code| !code.is_nan())
                .for_each(|code| counts[at][code as usize] += 1);
        }
        Ok(())
    })?;
    let mut all = vec![Vec::new(); columns.len()];
    for theirs in table.job.gather(counts) {
        all.iter_mut().zip(theirs).for_each(|(all, theirs)| add(all, theirs));
    }
    Ok(all)
}

/// Drops the levels that no complete row has, whose indicators would be all zeros, and moves the
/// `first` one to the front. The column must be encoded, and is encoded again.
pub(super) fn arrange(
    column: &mut Column,
    cells: &mut Cells,
    lost: Vec<usize>,
    first: Option<&str>,
) -> Result<()> {
    let Encoding::Categories { levels, .. } = &mut column.encoding else { return Ok(()) };
    let mut counts = vec![0; levels.len()];
    let texts = cells.encoded().filter(|(_, _, code)| !code.is_nan());
    texts.for_each(|(text, _, code)| counts[code as usize] += text.count);
    counts.iter_mut().zip(lost).for_each(|(count, lost)| *count -= lost);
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

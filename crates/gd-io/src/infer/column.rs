//! What one column holds, judged on all its rows.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::features::Wish;
use crate::cell::number::is_code;
use crate::cell::text::{key, level, tidied, trimmed};
use crate::cell::{Kind, Meaning};
use crate::error::{Cause, Error, Result};
use crate::formats::Cells;
use crate::limits::CATEGORIES;
use crate::note::Note;
use crate::options::Dialect;
use crate::schema::{Column, Encoding, matrix::Complete};

/// The most values of a column that may be a scale, such as `0`, `1`, `2`, `3+`.
pub(super) const FEW: usize = 20;

/// The different values, or one more than `limit` of them.
pub(super) fn distinct(values: impl Iterator<Item = f64>, limit: usize) -> Vec<f64> {
    let mut seen = HashSet::default();
    values
        .filter(|value| seen.insert((value + 0.0).to_bits()))
        .take(limit.saturating_add(1))
        .collect()
}

/// The column's values of one kind. Each text counts once.
pub(super) fn values<'a>(cells: &'a Cells, kind: &'a Kind) -> impl Iterator<Item = f64> {
    let texts =
        cells.texts().filter(move |(_, m)| matches!(m, Meaning::Value(its, _) if its == kind));
    texts.filter_map(|(_, meaning)| meaning.value()).chain(cells.plain().map(|(_, number)| number))
}

fn spellings(cells: &Cells, chosen: impl Fn(&Meaning, &str) -> bool) -> Vec<String> {
    let texts = cells.texts().filter(|(text, meaning)| chosen(meaning, &cells.spelling(text)));
    texts.map(|(text, _)| tidied(&cells.spelling(text))).take(FEW + 1).collect()
}

/// The kind of most cells, or `None` for categories. Other cells are then bad ones, and only a
/// scale of few values turns into categories for them.
pub(super) fn kind(cells: &Cells, wish: &Wish, notes: &mut Vec<Note>) -> Option<Kind> {
    let plain = Kind::plain();
    let mut counts = HashMap::from_iter([(&plain, cells.plain_count())]);
    for (text, meaning) in cells.texts() {
        if let Meaning::Value(kind, _) = meaning {
            *counts.entry(kind).or_default() += text.count;
        }
    }
    let numbers = counts[&plain];
    let (kind, count) = counts.into_iter().max_by_key(|&(kind, count)| (count, Reverse(kind)))?;
    let present = cells.table.grid.rows() - cells.count(Meaning::is_gap_among_values);
    let is_whole = || values(cells, &plain).all(|value| value.fract() == 0.0 && value >= 0.0);
    // Measurements among many such as `<0.5` are no categories either.
    let measures = || 10 * numbers >= present && values(cells, &plain).any(|x| x.fract() != 0.0);
    if wish.numeric {
        return Some(kind.clone());
    } else if wish.categorical || count == 0 || (2 * count < present && !measures()) {
        return None;
    }
    let column = cells.name();
    let is_padded = |text: &str| text.starts_with('0') && is_code(text.as_bytes());
    if *kind == plain
        && let Some(example) =
            spellings(cells, |m, text| m.is_value() && is_padded(trimmed(text))).pop()
        && is_whole()
    {
        notes.push(Note::Codes { column, example });
        return None;
    }
    let is_odd = |meaning: &Meaning| match meaning {
        Meaning::Value(its, _) => its != kind,
        other => *other == Meaning::Word,
    };
    let (mut odd, symbols) =
        (spellings(cells, |m, _| is_odd(m)), spellings(cells, |m, _| *m == Meaning::Symbols));
    if odd.is_empty() && symbols.is_empty() {
        return Some(kind.clone());
    }
    // One symbol among several numbers marks a gap, and several that recur are grades.
    let usual = distinct(values(cells, kind), FEW).len();
    if symbols.len() >= usual.min(2) && cells.count(|m| *m == Meaning::Symbols) >= 2 * symbols.len()
    {
        odd.extend(symbols);
    }
    let recur = 2 * usual <= count && cells.texts().all(|(text, m)| text.count > 1 || !is_odd(m));
    let is_scale = !odd.is_empty() && usual + odd.len() <= FEW && recur;
    notes.extend(is_scale.then_some(Note::FewValues { column, odd }));
    (!is_scale).then(|| kind.clone())
}

/// The column as this kind, with its format settled or its levels sorted.
pub(super) fn describe(
    cells: &mut Cells,
    kind: Option<Kind>,
    dialect: &Dialect,
    notes: &mut Vec<Note>,
) -> Result<Column> {
    let column = cells.name();
    let Some(kind) = kind else {
        let is_marker = |text: &str| Meaning::of(&text.to_uppercase()) == Meaning::Missing;
        if let found @ [_, ..] =
            &spellings(cells, |m, t| *m == Meaning::Placeholder && is_marker(t))[..]
        {
            notes.push(Note::NotMissing { column: column.clone(), cells: found.into() });
        }
        return Ok(Column::new(column, Encoding::categories(levels(cells, notes)?)));
    };
    if let found @ [_, ..] =
        &spellings(cells, |m, _| matches!(m, Meaning::Placeholder | Meaning::Symbols))[..]
    {
        notes.push(Note::Missing { column: column.clone(), cells: found.into() });
    }
    notes.extend(match &kind {
        Kind::Number(unit) => {
            (!unit.is_empty()).then(|| Note::Unit { column, unit: unit.to_string() })
        }
        Kind::Date => Some(Note::Dates(column)),
        Kind::Time => Some(Note::Times(column)),
    });
    let mut column = Column::new(cells.name(), Encoding::of_kind(kind));
    column.settle(cells, dialect, notes).map(|()| column)
}

/// Numbers come first, by value. Within a level the commonest spelling leads, and names it.
fn levels(cells: &mut Cells, notes: &mut Vec<Note>) -> Result<Vec<String>> {
    cells.spell_numbers()?;
    let present = || cells.texts().filter(|(_, meaning)| **meaning != Meaning::Missing);
    if cells.texts().count() > CATEGORIES {
        return Err(cells.blame(None, Error::limit(CATEGORIES, "categories")));
    }
    let mut sorted = Vec::from_iter(present().map(|(text, _)| {
        let key = key(&level(&cells.spelling(text)));
        let number = key.parse().ok().filter(|number: &f64| number.is_finite());
        (number.unwrap_or(f64::INFINITY), (key, Reverse(text.count), cells.spelling(text)))
    }));
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
    let (mut levels, mut merges) = (Vec::new(), Vec::new());
    for alike in sorted.chunk_by(|a, b| a.1.0 == b.1.0) {
        let mut spellings = alike.iter().map(|(_, (_, _, spelling))| spelling.to_string());
        let first = spellings.next().unwrap_or_default();
        merges
            .extend(spellings.filter(|other| *other != first).map(|other| (other, first.clone())));
        levels.push(level(&first));
    }
    notes.extend((!merges.is_empty()).then(|| Note::Merged { column: cells.name(), merges }));
    Ok(levels)
}

/// Drops the levels that no complete row has, whose indicators would be all zeros, and moves the
/// `chosen` one to the front. The column must be encoded, and is encoded again.
pub(super) fn arrange(
    column: &mut Column,
    cells: &mut Cells,
    complete: &Complete,
    chosen: Option<&str>,
) -> Result<()> {
    let Encoding::Categories { levels, .. } = &mut column.encoding else { return Ok(()) };
    let mut used = vec![complete.is_all(); levels.len()];
    if !complete.is_all() {
        let codes = complete.select(cells.values()).filter(|code| !code.is_nan());
        codes.for_each(|code| used[code as usize] = true);
    } else if chosen.is_none() {
        return Ok(());
    }
    let mut used = used.into_iter();
    levels.retain(|_| used.next() == Some(true));
    if let Some(chosen) = chosen {
        let Some(at) = levels.iter().position(|name| key(name) == key(&level(chosen))) else {
            return Err(cells
                .blame(None, Cause::NoSuchLevel { level: chosen.into(), levels: levels.clone() }));
        };
        levels[..=at].rotate_right(1);
    }
    column.encode(cells, None).map(drop)
}

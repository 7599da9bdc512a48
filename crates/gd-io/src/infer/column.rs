//! What one column holds, judged on all its rows.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashSet;

use super::{Wish, levels};
use crate::cell::text::{tidied, trimmed};
use crate::cell::{Kind, Meaning, is_marker, number::is_code};
use crate::error::Result;
use crate::note::Note;
use crate::schema::{Column, Encoding};
use crate::table::Cells;

/// The most values of a column that may be a scale, such as `0`, `1`, `2`, `3+`.
const FEW: usize = 20;

/// The different values, or one more than `limit` of them.
pub(super) fn distinct(values: impl Iterator<Item = f64>, limit: usize) -> Vec<f64> {
    let mut seen = HashSet::default();
    // Looking is faster than inserting, and most values have been seen.
    let mut is_new = |bits: u64| !seen.contains(&bits) && seen.insert(bits);
    values.filter(|value| is_new((value + 0.0).to_bits())).take(limit + 1).collect()
}

/// Some of the column's values of one kind, enough to show whether they are few, whole or negative.
fn values<'a>(cells: &'a Cells, kind: &'a Kind) -> impl Iterator<Item = f64> {
    let texts = cells.texts().filter(|(_, meaning)| !meaning.is_foreign(kind));
    texts.filter_map(|(_, meaning)| meaning.value()).chain(cells.plain())
}

/// The first few texts with such a meaning.
fn examples(cells: &Cells, chosen: impl Fn(&Meaning) -> bool) -> Vec<String> {
    let texts = cells.texts().filter(|(_, meaning)| chosen(meaning));
    texts.map(|(text, _)| tidied(&cells.spelling(text))).take(FEW + 1).collect()
}

/// The kind of most cells, or `None` for categories. Any other cell is then a bad one.
pub(super) fn kind(cells: &mut Cells, wish: &Wish) -> Option<Kind> {
    let plain = cells.declared().plain();
    let mut counts = BTreeMap::from([(&Kind::Number, 0), (&plain, cells.plain_count())]);
    for (text, meaning) in cells.texts() {
        if let Meaning::Value(kind, _) = meaning {
            *counts.entry(kind).or_default() += text.count;
        }
    }
    let numbers = counts[&Kind::Number];
    let (kind, count) = counts.into_iter().max_by_key(|&(kind, count)| (count, Reverse(kind)))?;
    let (kind, rows) = (kind.clone(), cells.rows());
    let present = rows - cells.count(Meaning::is_gap);
    // Measurements among many such as `<0.5` are no categories either.
    let measures =
        || 10 * numbers >= present && values(cells, &Kind::Number).any(|x| x.fract() != 0.0);
    if wish.numeric {
        return Some(kind);
    } else if wish.categorical || count == 0 || (2 * count < present && !measures()) {
        return None;
    }
    let reason =
        as_codes(cells, &kind).or_else(|| (count < rows).then(|| as_scale(cells, &kind, count))?);
    let kind = reason.is_none().then_some(kind);
    cells.note(reason);
    kind
}

/// Whole numbers with leading zeros are codes.
fn as_codes(cells: &Cells, kind: &Kind) -> Option<Note> {
    if *kind != Kind::Number {
        return None;
    }
    let is_padded = |text: &str| text.starts_with('0') && is_code(text.as_bytes());
    let mut spellings =
        cells.texts().filter(|(_, it)| it.is_value()).map(|(t, _)| cells.spelling(t));
    let example = spellings.find(|text| is_padded(trimmed(text)))?;
    (values(cells, kind).all(|x| x.fract() == 0.0 && x >= 0.0))
        .then(|| Note::Codes { column: cells.name.clone(), example: tidied(&example) })
}

/// Few values are a scale if some are odd ones, and both those and the `count` usual ones recur.
fn as_scale(cells: &Cells, kind: &Kind, count: usize) -> Option<Note> {
    let is_symbols = |meaning: &Meaning| *meaning == Meaning::Symbols;
    let (mut odd, symbols) =
        (examples(cells, |it| it.is_foreign(kind)), examples(cells, is_symbols));
    if odd.is_empty() && symbols.is_empty() {
        return None;
    }
    // One symbol among several numbers marks a gap, and several that recur are grades.
    let usual = distinct(values(cells, kind), FEW).len();
    if symbols.len() >= usual.min(2) && cells.count(is_symbols) >= 2 * symbols.len() {
        odd.extend(symbols);
    }
    let has_slip = cells.texts().any(|(text, meaning)| text.count == 1 && meaning.is_foreign(kind));
    (!odd.is_empty() && usual + odd.len() <= FEW && 2 * usual <= count && !has_slip)
        .then(|| Note::FewValues { column: cells.name.clone(), odd })
}

/// The column as this kind. Values are settled and encoded, and levels only sorted.
pub(super) fn describe(cells: &mut Cells, kind: Option<Kind>) -> Result<Column> {
    let mut doubtful = examples(cells, |meaning| meaning.is_gap() && *meaning != Meaning::Missing);
    doubtful.retain(|text| kind.is_some() || is_marker(text));
    let column = cells.name.clone();
    cells.note(match kind {
        _ if doubtful.is_empty() => None,
        Some(_) => Some(Note::Missing { column, cells: doubtful }),
        None => Some(Note::NotMissing { column, cells: doubtful }),
    });
    let Some(kind) = kind else {
        return Ok(Column::new(cells.name.clone(), Encoding::categories(levels::sorted(cells)?)));
    };
    if kind != Kind::Number {
        cells.note(Note::Read { column: cells.name.clone(), kind: kind.clone() });
    }
    let mut column = Column::new(cells.name.clone(), Encoding::of_kind(kind));
    let shown = column.settle(cells)?;
    column.encode(cells, shown).map(|_| column)
}

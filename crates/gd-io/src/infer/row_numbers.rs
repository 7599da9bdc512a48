//! Whether a column only numbers the rows.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use crate::cell::{Kind, Meaning};
use crate::error::Result;
use crate::table::Cells;

/// Repeats are looked for among the values with the least hashes, which are the same however the
/// rows are shared. So many show them unless hardly one value in a thousand has any.
const SAMPLE: usize = 1 << 14;

/// Whether the column has the name of an index, and whole numbers that all differ.
pub(super) fn numbers_rows(cells: &Cells) -> Result<bool> {
    let name = &cells.name;
    let (rest, end) = name.split_at_checked(name.len().saturating_sub(2)).unwrap_or_default();
    // A word also starts at a capital, as in `PassengerId`.
    let ends_word =
        |last: char| !last.is_alphabetic() || (last.is_lowercase() && end.starts_with('I'));
    let is_index = (end.eq_ignore_ascii_case("id") && rest.chars().last().is_none_or(ends_word))
        || (cells.column == 0 && cells.style().has_row_names)
        || name.strip_prefix("Unnamed: ").is_some_and(|number| number.parse::<f64>().is_ok())
        || name.eq_ignore_ascii_case("index")
        || name == "__index_level_0__";
    let is_whole =
        |it: &Meaning| !it.is_foreign(&Kind::Number) && it.value().is_none_or(|x| x.fract() == 0.0);
    if !is_index
        || cells.declared().plain() != Kind::Number
        || !cells.texts().all(|it| is_whole(it.1))
    {
        return Ok(false);
    }
    let sample = |slot| {
        let (part, hasher, mut hashes) =
            (cells.sheet.load(slot)?, FixedState::default(), Vec::new());
        let mut has_fraction = false;
        for number in part.column(cells.column).filter(|cell| !cell.is_nan()) {
            has_fraction |= number.fract() != 0.0;
            hashes.push(hasher.hash_one((number + 0.0).to_bits()));
        }
        // Long numbers that differ may round to one value, so texts are told apart by their spelling.
        let texts = part
            .texts(cells.column)
            .filter(|it| cells.style().meaning(cells.column, it.1).is_value());
        hashes.extend(
            texts.flat_map(|(text, raw)| std::iter::repeat_n(hasher.hash_one(raw), text.count)),
        );
        keep_least(&mut hashes);
        Ok((has_fraction, hashes))
    };
    let (has_fraction, mut hashes) =
        cells.sheet.reduce(sample, |all: &mut (bool, Vec<u64>), more| {
            all.0 |= more.0;
            all.1.extend(more.1);
            keep_least(&mut all.1);
        })?;
    hashes.sort_unstable();
    Ok(!has_fraction && hashes.is_sorted_by(|a, b| a < b))
}

fn keep_least(hashes: &mut Vec<u64>) {
    if hashes.len() > SAMPLE {
        hashes.select_nth_unstable(SAMPLE);
        hashes.truncate(SAMPLE);
    }
}

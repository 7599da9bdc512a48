//! What stands below a table's data: rows of totals or averages, and remarks.

use crate::cell::Meaning;
use crate::cell::text::{key, unquoted};
use crate::error::{Error, Place, Result};
use crate::formats::{Expected, Holds, grid::Grid};
use crate::note::Note;

const TOTALS: [&str; 9] =
    ["total", "totals", "grand total", "sum", "summe", "gesamt", "totaal", "average", "mean"];

/// Takes the footer off. A `remark` of the wrong length that stands above data is an error.
pub(super) fn remove(
    grid: &mut Grid,
    remark: Option<(usize, Error)>,
    expected: &[Expected],
    notes: &mut Vec<Note>,
) -> Result<()> {
    let cell = |grid: &Grid, row: usize, column: usize| {
        let (text, raw) = grid.text(column, grid.row(row)[column])?;
        let (spelling, meaning) = (unquoted(raw).into_owned(), Meaning::of(&unquoted(raw)));
        let is_foreign = match &expected[column].holds {
            Holds::Unknown => text.count == 1,
            Holds::Values(kind) => meaning.is_foreign(kind),
            Holds::Anything => false,
        };
        Some((spelling, is_foreign && meaning.is_prose(), meaning))
    };
    let (mut end, mut first_remark) = (grid.rows(), None);
    // A remark has only its first cell, or that is a label such as `Source:`.
    while end > 0 && grid.width > 1 {
        let is_gap = |column| cell(grid, end - 1, column).is_some_and(|c| c.2.is_gap());
        let rest_is_empty = (1..grid.width).all(is_gap);
        match cell(grid, end - 1, 0) {
            Some((text, true, _)) if rest_is_empty || text.trim_end().ends_with(':') => {
                // One word alone is more likely a mistyped cell.
                let is_remark = first_remark.is_some() || text.trim().contains([' ', ':']);
                first_remark = is_remark.then(|| grid.place(end - 1));
            }
            _ if rest_is_empty && is_gap(0) => {}
            _ => break,
        }
        end -= 1;
    }
    match remark {
        Some((row, error)) if row < end => return Err(error),
        Some((_, error)) => first_remark = first_remark.into_iter().chain(error.place).min(),
        None => {}
    }
    if let Some(Place::Line(line)) = first_remark {
        notes.push(Note::Footer(line));
        grid.truncate(end);
    }
    let is_total = |(text, is_foreign, _): (String, _, _)| {
        is_foreign && TOTALS.contains(&key(&text).trim_end_matches(':'))
    };
    while let end @ 3.. = grid.rows()
        && (0..grid.width).filter_map(|column| cell(grid, end - 1, column)).any(is_total)
        && let Place::Line(line) = grid.place(end - 1)
    {
        notes.push(Note::Totals(line));
        grid.truncate(end - 1);
    }
    Ok(())
}

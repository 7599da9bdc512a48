//! What stands below a table's data: rows of totals or averages, and remarks.

use std::cell::RefCell;

use crate::cell::Meaning;
use crate::cell::text::{key, unquoted};
use crate::error::{Cause, Error, Result};
use crate::formats::share::{Piece, Remark};
use crate::formats::{Expected, Holds};
use crate::note::Note;
use crate::table::{Grid, Part, Sheet, Slot, Spot};

const TOTALS: [&str; 9] =
    ["total", "totals", "grand total", "sum", "summe", "gesamt", "totaal", "average", "mean"];

/// A file, a column and a spelling.
type Word = (usize, usize, Vec<u8>);

impl Remark {
    pub fn error(self, width: usize) -> Error {
        Error::from(Cause::RowLength { cells: self.cells, width }).on_line(self.line)
    }
}

/// Takes the footer off each file, and notes it in the file's last piece.
pub(super) fn remove(sheet: &mut Sheet, pieces: &mut [Piece], expected: &[Expected]) -> Result<()> {
    let (job, mut end) = (sheet.job.clone(), 0);
    // Each file's last row is on one rank, which looks at it.
    let mut tails = Vec::new();
    for of_file in pieces.chunk_by(|a, b| a.file == b.file) {
        let Piece { file, first_column, .. } = of_file[0];
        let rows: usize = of_file.iter().map(|piece| piece.rows).sum();
        let remark = of_file.iter().find_map(|piece| piece.remark);
        end += rows;
        let after = sheet.slots.partition_point(|slot| slot.first_row < end);
        let is_last = |slot: &Slot| slot.first_row + slot.rows == end && slot.origin.file() == file;
        if sheet.slots[..after].last().is_some_and(is_last) {
            let is_own = |&at: &usize| sheet.slots[at].origin.file() == file;
            let slots = (0..after).rev().take(2).filter(is_own).collect();
            tails.push(Tail { file, first_column, rows, remark, slots, expected });
        }
    }
    // A word may start a footer if it occurs only once, which takes a count over all ranks.
    let asked = RefCell::new(Vec::new());
    let ask = |word| {
        asked.borrow_mut().push(word);
        true
    };
    tails.iter().for_each(|tail| _ = tail.footer(sheet, &ask));
    let words = job.gather(asked.into_inner()).concat();
    let counts = if words.is_empty() { Vec::new() } else { count(sheet, &words)? };
    let is_alone = |word| words.iter().zip(&counts).any(|(it, &count)| *it == word && count == 1);
    let notes = job.together(|_| {
        let mut notes = Vec::new();
        for tail in &tails {
            let footer = tail.footer(sheet, &is_alone);
            let (rows, more) = footer.map_err(|error| error.in_file(&sheet.paths[tail.file]))?;
            tail.shorten(sheet, rows)?;
            notes.extend(more.into_iter().map(|note| (tail.file, note)));
        }
        Ok(notes)
    })?;
    for (file, note) in job.gather(notes).into_iter().flatten() {
        pieces[pieces.partition_point(|piece| piece.file <= file) - 1].notes.push(note);
    }
    sheet.count();
    Ok(())
}

fn count(sheet: &Sheet, words: &[Word]) -> Result<Vec<usize>> {
    let count = |slot| {
        let Some(part) = sheet.load_texts(slot)? else { return Ok(vec![0; words.len()]) };
        Ok(Vec::from_iter(words.iter().map(|(file, column, word)| {
            let mut texts =
                part.texts(*column).take_while(|_| sheet.slots[slot].origin.file() == *file);
            texts.find(|(_, raw)| raw == word).map_or(0, |(text, _)| text.count)
        })))
    };
    sheet.reduce(count, crate::table::add)
}

/// The end of a file.
struct Tail<'a> {
    file: usize,
    first_column: usize,
    /// Of the whole file.
    rows: usize,
    remark: Option<Remark>,
    /// The last slots, backwards.
    slots: Vec<usize>,
    expected: &'a [Expected],
}

impl Tail<'_> {
    /// How many rows the footer has, and the notes on it. A remark above data is an error.
    fn footer(&self, sheet: &Sheet, is_alone: &dyn Fn(Word) -> bool) -> Result<(usize, Vec<Note>)> {
        let parts = self.slots.iter().map(|&at| sheet.load(at)).collect::<Result<Vec<_>>>()?;
        let upwards =
            || parts.iter().flat_map(|part| (0..part.rows()).rev().map(move |row| (part, row)));
        let (width, first) = (sheet.width(), self.first_column);
        let raw = |(part, row): (&Part, usize), column| {
            part.raw_of(column, part.cells()[row * width + column]).map(<[u8]>::to_vec)
        };
        let is_gap =
            |row, column| raw(row, column).is_some_and(|raw| Meaning::of(&unquoted(&raw)).is_gap());
        // The cell, if it is prose that looks so and has no place in its column.
        let label = |row, column: usize, looks: &dyn Fn(&str) -> bool| {
            let raw = raw(row, column)?;
            let text = Some(unquoted(&raw).into_owned()).filter(|text| looks(text))?;
            let meaning = Some(Meaning::of(&text)).filter(Meaning::is_prose)?;
            let is_foreign = match &self.expected[column].holds {
                Holds::Unknown => is_alone((self.file, column, raw)),
                Holds::Values(kind) => meaning.is_foreign(kind),
                Holds::Anything => false,
            };
            is_foreign.then_some(text)
        };
        let line = |(part, row): (&Part, usize)| part.spot(row).line();
        let (mut length, mut first_remark) = (0, None);
        // A remark has only its first cell, or that is a label such as `Source:`.
        for row in upwards().take_while(|_| width > 1) {
            let rest_is_empty = (0..width).all(|column| column == first || is_gap(row, column));
            match label(row, first, &|text| rest_is_empty || text.trim_end().ends_with(':')) {
                Some(text) => {
                    // One word alone is more likely a mistyped cell.
                    let is_remark = first_remark.is_some() || text.trim().contains([' ', ':']);
                    first_remark = is_remark.then(|| line(row));
                }
                None if rest_is_empty && is_gap(row, first) => {}
                None => break,
            }
            length += 1;
        }
        if let Some(remark) = self.remark.filter(|it| it.rows_before < self.rows - length) {
            return Err(remark.error(width));
        }
        let first_remark = first_remark.into_iter().chain(self.remark.map(|it| it.line)).min();
        let mut notes = Vec::from_iter(first_remark.map(Note::Footer));
        length = if first_remark.is_some() { length } else { 0 };
        let is_total = |text: &str| TOTALS.contains(&key(text).trim_end_matches(':'));
        for row in upwards().take(self.rows.saturating_sub(2)).skip(length) {
            if !(0..width).any(|column| label(row, column, &is_total).is_some()) {
                break;
            }
            notes.push(Note::Totals(line(row)));
            length += 1;
        }
        Ok((length, notes))
    }

    fn shorten(&self, sheet: &mut Sheet, mut rows: usize) -> Result<()> {
        for &at in &self.slots {
            if let lost @ 1.. = rows.min(sheet.slots[at].rows) {
                let (part, mut grid) = (sheet.load(at)?, Grid::new(sheet.width(), Vec::new()));
                grid.extend(&part, 0..part.rows() - lost);
                sheet.slots[at] = Slot::keep(&grid.into(), Spot::default(), &sheet.job.store)?;
                rows -= lost;
            }
        }
        Ok(())
    }
}

//! Delimited text: CSV and its relatives.

mod cursor;
mod footer;
mod header;
mod layout;
mod sample;
mod split;

use super::lines::{Lines, line_ends};
use super::share::{Piece, Remark, Share, Sink};
use super::{Expected, Hints, float};
use crate::cell::{Meaning, QUOTED_NA, text::unquoted};
use crate::error::{Cause, Error, Result};
use crate::options::Header;
use crate::store::reserved;
use crate::table::{Grid, Heading, Part, Sheet, add};
use cursor::{Cursor, is_blank};
pub(super) use layout::Layout;

/// More rows than a footer has. A remark above so many is an error at once.
const FOOTER_ROWS: usize = 100_000;

/// Reads the heading, and leaves the lines at the first row.
pub(super) fn open(lines: &mut Lines, hints: &Hints) -> Result<(Layout, Heading)> {
    let first = if let Some(Header::Line(line)) = hints.dialect.header { line } else { 1 };
    let above = lines.skip_to(first)?;
    let found = layout::detect(lines.head()?, hints).map_err(|e| e.after_lines(above))?;
    lines.skip(found.0.start);
    Ok(found)
}

/// Settles what takes all of the rows to tell.
pub(super) fn finish(sheet: &mut Sheet, pieces: &mut [Piece], expected: &[Expected]) -> Result<()> {
    footer::remove(sheet, pieces, expected)?;
    // A file that writes `"NA"` among numbers quotes its gaps.
    let count = |slot| {
        let Some(part) = sheet.load_texts(slot)? else { return Ok(Vec::new()) };
        Ok(Vec::from_iter((0..part.text_columns()).flat_map(|column| {
            let counts = part.texts(column).map(|(text, raw)| (text.count, raw == QUOTED_NA));
            counts.fold([0, 0], |[all, na], (count, is_na)| [all + count, na + usize::from(is_na)])
        })))
    };
    if sheet.style.quoted_na_is_text && sheet.has_texts {
        let counts = sheet.reduce(count, add)?;
        sheet.style.quoted_na_is_text = !counts.chunks(2).any(|it| it[0] < sheet.rows && it[1] > 0);
    }
    Ok(())
}

/// What a block shows of a footer.
#[derive(Default)]
struct Remarks {
    first: Option<Remark>,
    /// Whether that one is an error unless the block before ends with a gap.
    needs_gap: bool,
    /// Whether the block ends with an empty line or a remark.
    ends_with_gap: bool,
}

impl Layout {
    pub fn read(
        mut self,
        lines: Lines,
        expected: &[Expected],
        keeps_gaps: bool,
        sink: &mut Sink,
    ) -> Result<()> {
        self.verbatim.iter_mut().zip(expected).for_each(|(seen, it)| *seen |= it.verbatim);
        let (share, width, mut after_gap) = (sink.share, self.verbatim.len(), false);
        let parse = |block: &[u8]| self.parse(block, keeps_gaps, share);
        lines.parse(&self.syntax, sink, parse, |Sink { piece, .. }, remarks, lines| {
            if let Some(Remark { rows_before, line, cells }) = remarks.first {
                let remark =
                    Remark { rows_before: piece.rows + rows_before, line: lines + line, cells };
                if remarks.needs_gap && !after_gap {
                    return Err(remark.error(width));
                }
                piece.remark.get_or_insert(remark);
            }
            after_gap = remarks.ends_with_gap;
            let buried =
                piece.remark.filter(|remark| remark.rows_before + FOOTER_ROWS < piece.rows);
            buried.map_or(Ok(()), |remark| Err(remark.error(width)))
        })
    }

    /// The rows of a block, and how many lines they took.
    fn parse(
        &self,
        block: &[u8],
        keeps_gaps: bool,
        share: &Share,
    ) -> Result<(Part, usize, Remarks)> {
        let (width, separator) = (self.verbatim.len(), self.syntax.separator);
        let (mut grid, mut remarks) = (Grid::new(width, Vec::new()), Remarks::default());
        let mut cells = reserved(block.len() / 4)?;
        let mut cursor = Cursor::new(block, self.syntax);
        let (mut row, mut set_apart, mut ends) = (0, false, vec![0; width]);
        while !cursor.rest.is_empty() {
            if cursor.skip_filler(width, keeps_gaps) {
                set_apart = true;
                continue;
            }
            let (mut start, line) = (cursor.clone(), cursor.lines + 1);
            if self.splits && split::cell_ends(cursor.rest, separator, &mut ends) {
                cells.resize((row + 1) * width, 0.0);
                self.read_split(cursor.rest, &ends, &mut cells[row * width..], |column, raw| {
                    grid.intern(row, column, raw)
                });
                cursor.rest = &cursor.rest[ends[width - 1]..];
                cursor.next_in_row();
                grid.start_row(row, line as u64);
                (row, set_apart) = (row + 1, false);
                continue;
            }
            let (mut column, mut spills) = (0, false);
            loop {
                match self.verbatim.get(column) {
                    None => spills |= !is_blank(cursor.cell()?),
                    Some(false) if let Some(number) = cursor.number(self.marks) => {
                        cells.push(number)
                    }
                    _ => cells.push(grid.intern(row, column, cursor.cell()?)),
                }
                column += 1;
                if !cursor.next_in_row() {
                    break;
                }
            }
            if spills || column < width {
                let remark = Remark { rows_before: row, line, cells: column };
                let raw = start.row()?;
                let has_word = raw.iter().any(|cell| Meaning::of(&unquoted(cell)).is_prose());
                let needs_gap = !set_apart && !raw[1..].iter().all(|cell| is_blank(cell));
                if !has_word || (needs_gap && line > 1) {
                    return Err(remark.error(width));
                }
                grid.uncount(&cells.split_off(row * width));
                remarks.needs_gap |= needs_gap;
                (remarks.first, set_apart) = (remarks.first.or(Some(remark)), true);
                continue;
            } else if cursor.lines > line {
                self.check_quotes(start)?;
            }
            grid.start_row(row, line as u64);
            (row, set_apart) = (row + 1, false);
        }
        grid.cells = cells;
        Ok((share.finish(grid), cursor.lines, Remarks { ends_with_gap: set_apart, ..remarks }))
    }

    /// Reads a row without quotes, whose cells end at these bytes of the text.
    #[inline]
    fn read_split(
        &self,
        text: &[u8],
        ends: &[usize],
        row: &mut [f64],
        mut intern: impl FnMut(usize, &[u8]) -> f64,
    ) {
        let mut start = 0;
        for (column, ((cell, &end), &verbatim)) in
            row.iter_mut().zip(ends).zip(&self.verbatim).enumerate()
        {
            let (rest, length) = (&text[start..], end - start);
            let number = match verbatim {
                true => None,
                false if let Some(whole) = float::whole(rest, length) => Some(whole),
                false => match float::leading(rest, self.marks[0], false) {
                    Some((number, read)) if read == length => Some(number),
                    _ => self.padded(rest),
                },
            };
            *cell = number.unwrap_or_else(|| intern(column, &rest[..length]));
            start = end + 1;
        }
    }

    #[cold]
    fn padded(&self, text: &[u8]) -> Option<f64> {
        Cursor::new(text, self.syntax).number(self.marks)
    }

    /// Refuses a row in which two quotes that are text, such as ditto marks, enclose other rows.
    /// The cell then has just the separators of its lines, and a lone quote or a number for each.
    fn check_quotes(&self, mut cursor: Cursor) -> Result<()> {
        let (line, separator) = (cursor.lines + 1, self.syntax.separator);
        for cell in cursor.row()? {
            let [b'"', inside @ .., b'"'] = cell else { continue };
            let parts = || inside.split(|&byte| cursor.ends_cell(byte));
            let numbers = parts().filter(|part| fast_float2::parse::<f64, _>(part).is_ok());
            let lines = line_ends(inside).count();
            let is_lone = inside.starts_with(&[separator]) || inside.ends_with(&[separator]);
            if lines > 0
                && memchr::memchr_iter(separator, inside).count()
                    == lines * (self.verbatim.len() - 1)
                && (is_lone || separator == b'\t' || numbers.count() >= lines.max(2))
                && self.verbatim.len() > 1
            {
                return Err(Error::from(Cause::StrayQuotes(line + lines)).on_line(line));
            }
        }
        Ok(())
    }
}

//! Delimited text: CSV and its relatives.

mod cursor;
mod footer;
mod header;
mod layout;
mod sample;

use super::source::{Lines, line_ends};
use super::{Hints, Table, grid::Grid};
use crate::cell::{Meaning, QUOTED_NA, text::unquoted};
use crate::error::{Cause, Error, Result};
use crate::features::reserved;
use crate::options::Header;
use cursor::{Cursor, is_blank};
use layout::Layout;

pub(super) fn read(mut lines: Lines, hints: &Hints) -> Result<Table> {
    let first = if let Some(Header::Line(line)) = hints.dialect.header { line } else { 1 };
    let above = lines.skip_to(first)?;
    let (mut layout, mut table) =
        layout::detect(lines.head()?, hints).map_err(|e| e.after_lines(above))?;
    lines.skip(layout.start);
    let expected = (hints.expect)(&table)?;
    layout.verbatim.iter_mut().zip(&expected).for_each(|(seen, it)| *seen |= it.verbatim);
    let whole_rows = |text: &[u8]| Cursor::new(text, layout.syntax).whole_rows();
    let keeps_gaps = hints.keeps_gaps;
    let parse = |block: &[u8]| layout.parse(block, keeps_gaps);
    let (grid, mut remark) = (&mut table.grid, None);
    lines.parse(whole_rows, parse, |block, lines| {
        let found = block.remark.map(|(row, error)| (grid.rows() + row, error.after_lines(lines)));
        remark = remark.take().or(found);
        grid.append(block.grid, lines)
    })?;
    footer::remove(grid, remark, &expected, &mut table.notes)?;
    // A file that writes `"NA"` among numbers quotes its gaps.
    let mut with_numbers = grid.texts.iter().filter(|texts| texts.count() < grid.rows());
    table.style.quoted_na_is_text &=
        !with_numbers.any(|texts| texts.list.iter().any(|text| texts.raw(text) == QUOTED_NA));
    Ok(table)
}

struct Block {
    grid: Grid,
    /// The first row of the wrong length that may belong to a footer: the number of rows before
    /// it, and the error that it is otherwise.
    remark: Option<(usize, Error)>,
}

impl Layout {
    /// The rows of a block, and how many lines they took.
    fn parse(&self, block: &[u8], keeps_gaps: bool) -> Result<(Block, usize)> {
        let width = self.verbatim.len();
        let (mut grid, mut cells, mut remark) =
            (Grid::block(width), reserved(block.len() / 8)?, None);
        let mut cursor = Cursor::new(block, self.syntax);
        let (mut row, mut set_apart) = (0, false);
        while !cursor.rest.is_empty() {
            if cursor.skip_filler(width, keeps_gaps) {
                set_apart = true;
                continue;
            }
            let (mut start, line) = (cursor.clone(), cursor.lines + 1);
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
                let error = Error::from(Cause::RowLength { cells: column, width }).on_line(line);
                let raw = start.row()?;
                let has_word = raw.iter().any(|cell| Meaning::of(&unquoted(cell)).is_prose());
                if !(has_word && (set_apart || raw[1..].iter().all(|cell| is_blank(cell)))) {
                    return Err(error);
                }
                grid.uncount(&cells.split_off(row * width));
                (remark, set_apart) = (remark.or(Some((row, error))), true);
                continue;
            } else if cursor.lines > line {
                self.check_quotes(start)?;
            }
            grid.start_row(row, line);
            (row, set_apart) = (row + 1, false);
        }
        grid.cells = cells;
        Ok((Block { grid, remark }, cursor.lines))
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

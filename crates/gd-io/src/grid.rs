//! The cells of a table in one row-major buffer, which later becomes the matrix.
//!
//! A plain number is stored as itself. Any other cell is a NaN whose spare bits index its column's
//! list of texts. So reading needs no types, and each column is judged afterwards on all its rows.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};

use crate::cell::{label, plain_number};
use crate::cursor::Cursor;
use crate::error::{Error, Place, Result, counted};
use crate::layout::Layout;
use crate::source::{Parser, append};

const QUIET_NAN: u64 = 0x7ff8 << 48;

/// A spelling in one column. It is listed once for each block in which it occurs.
pub(crate) struct Text {
    spelling: Range<usize>,
    pub first_row: usize,
    pub count: usize,
    /// What it stands for once the column is understood; NaN is a missing cell.
    pub value: f64,
}

#[derive(Default)]
pub(crate) struct Grid {
    pub width: usize,
    pub cells: Vec<f64>,
    /// For each column, in the order of the rows.
    pub texts: Vec<Vec<Text>>,
    spellings: Vec<u8>,
    /// The row and line of each row that is not on the line after the one before. Empty for `.npy`.
    jumps: Vec<(usize, usize)>,
}

impl Grid {
    pub fn new(width: usize) -> Self {
        Self { width, texts: (0..width).map(|_| Vec::new()).collect(), ..Self::default() }
    }

    /// The grid of a matrix, where NaN is a missing cell.
    pub fn of_numbers(width: usize, cells: Vec<f64>) -> Self {
        let mut grid = Self { cells, ..Self::new(width) };
        let mut seen = HashMap::default();
        for at in 0..grid.cells.len() {
            if !grid.cells[at].is_finite() {
                grid.spell(at, &mut seen);
            }
        }
        grid
    }

    pub fn rows(&self) -> usize {
        self.cells.len() / self.width
    }

    pub fn bytes(&self, text: &Text) -> &[u8] {
        &self.spellings[text.spelling.clone()]
    }

    pub fn spelling(&self, text: &Text) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(text))
    }

    /// The rows of a column that hold plain numbers, with those numbers.
    pub fn numbers(&self, column: usize) -> impl Iterator<Item = (usize, f64)> {
        self.stored(column).enumerate().filter(|(_, cell)| !cell.is_nan())
    }

    /// What each cell of a column stands for.
    pub fn values(&self, column: usize) -> impl Iterator<Item = f64> {
        self.stored(column).map(move |cell| self.value(column, cell))
    }

    fn stored(&self, column: usize) -> impl Iterator<Item = f64> {
        self.cells.chunks_exact(self.width).map(move |row| row[column])
    }

    #[inline]
    pub fn value(&self, column: usize, cell: f64) -> f64 {
        if cell.is_nan() { self.texts[column][index_in(cell)].value } else { cell }
    }

    /// Gives the levels of a column of categories new codes.
    pub fn recode(&mut self, column: usize, codes: &[f64]) {
        for text in self.texts[column].iter_mut().filter(|text| !text.value.is_nan()) {
            text.value = codes[text.value as usize];
        }
    }

    pub fn place(&self, row: usize) -> Place {
        match self.jumps[..self.jumps.partition_point(|jump| jump.0 <= row)].last() {
            Some((from, line)) => Place::Line(line + row - from),
            None => Place::Row(row + 1),
        }
    }

    /// Says on which line the next row starts.
    #[inline]
    pub fn start_row(&mut self, row: usize, line: usize) {
        if self.jumps.last().is_none_or(|&(from, start)| start + row - from != line) {
            self.jumps.push((row, line));
        }
    }

    /// Turns the numbers in a column of categories into texts, unless over `limit` differ.
    pub fn spell_numbers(&mut self, column: usize, limit: usize) {
        let mut seen = HashMap::default();
        for at in (column..self.cells.len()).step_by(self.width) {
            if !self.cells[at].is_nan() && seen.len() <= limit {
                self.spell(at, &mut seen);
            }
        }
    }

    fn spell(&mut self, at: usize, seen: &mut HashMap<(usize, u64), usize>) {
        let (row, column, number) = (at / self.width, at % self.width, self.cells[at]);
        let index = *(seen.entry((column, number.to_bits())))
            .or_insert_with(|| self.add_text(row, column, label(number).as_bytes()));
        self.cells[at] = self.refer_to(column, index);
    }

    fn add_text(&mut self, first_row: usize, column: usize, spelling: &[u8]) -> usize {
        // A block lists texts only up to the last column that has one.
        self.texts.resize_with(self.texts.len().max(column + 1), Vec::new);
        let start = self.spellings.len();
        self.spellings.extend_from_slice(spelling);
        let spelling = start..self.spellings.len();
        self.texts[column].push(Text { spelling, first_row, count: 0, value: f64::NAN });
        self.texts[column].len() - 1
    }

    fn refer_to(&mut self, column: usize, index: usize) -> f64 {
        self.texts[column][index].count += 1;
        pointing_at(index)
    }

    /// The texts of the last row, with their columns.
    pub fn last_texts(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let last = self.cells[self.cells.len().saturating_sub(self.width)..].to_vec();
        let texts = last.into_iter().enumerate().filter(|(_, cell)| cell.is_nan());
        texts.map(|(column, cell)| (column, index_in(cell)))
    }

    pub fn pop_row(&mut self) {
        for (column, index) in self.last_texts() {
            self.texts[column][index].count -= 1;
            self.texts[column].pop_if(|text| text.count == 0);
        }
        self.cells.truncate(self.cells.len() - self.width);
    }

    /// Adds a block's rows, which come after `lines` lines.
    pub fn append(&mut self, mut block: Self, lines: usize) -> Result<()> {
        let (rows, bytes) = (self.rows(), self.spellings.len());
        for (column, (texts, more)) in self.texts.iter_mut().zip(block.texts).enumerate() {
            if more.is_empty() {
                continue;
            }
            for cell in block.cells[column..].iter_mut().step_by(self.width) {
                if cell.is_nan() {
                    *cell = pointing_at(index_in(*cell) + texts.len());
                }
            }
            texts.try_reserve(more.len())?;
            texts.extend(more.into_iter().map(|text| Text {
                spelling: text.spelling.start + bytes..text.spelling.end + bytes,
                first_row: text.first_row + rows,
                ..text
            }));
        }
        for (row, line) in block.jumps {
            self.start_row(rows + row, lines + line);
        }
        append(&mut self.spellings, &block.spellings)?;
        append(&mut self.cells, &block.cells)
    }
}

fn pointing_at(index: usize) -> f64 {
    f64::from_bits(QUIET_NAN | index as u64)
}

fn index_in(cell: f64) -> usize {
    (cell.to_bits() & !QUIET_NAN) as usize
}

impl Parser for Layout {
    type Rows = Grid;

    fn whole_rows(&self, text: &[u8]) -> usize {
        Cursor::new(text, self.separator).whole_rows()
    }

    fn parse(&self, block: &[u8]) -> Result<(Grid, usize)> {
        let (width, comma) = (self.width, self.decimal_comma == Some(true));
        let mark = if comma { b',' } else { b'.' };
        let mut grid = Grid { width, ..Grid::default() };
        let mut cells = Vec::with_capacity(block.len() / 8);
        let mut seen = HashMap::with_capacity((block.len() / 16).min(1 << 13));
        let mut cursor = Cursor::new(block, self.separator);
        let mut row = 0;
        while !cursor.rest.is_empty() {
            if cursor.skip_filler(width) {
                continue;
            }
            let line = cursor.lines + 1;
            grid.start_row(row, line);
            let (mut column, mut spills) = (0, false);
            loop {
                if column >= width {
                    spills |= !cursor.cell()?.trim_ascii().is_empty();
                } else if let Some(number) = cursor.number(mark) {
                    cells.push(number);
                } else {
                    let cell = cursor.cell()?;
                    cells.push(plain_number(cell, comma).unwrap_or_else(|| {
                        let index = *(seen.entry((column, cell)))
                            .or_insert_with(|| grid.add_text(row, column, cell));
                        grid.refer_to(column, index)
                    }));
                }
                column += 1;
                if !cursor.next_in_row() {
                    break;
                }
            }
            if spills || column < width {
                let (found, wanted) = (counted(column, "cell"), counted(width, "column"));
                let message = format!("the row has {found}, but the table has {wanted}");
                return Err(Error::format(message).at(Place::Line(line)));
            }
            row += 1;
        }
        Ok((Grid { cells, ..grid }, cursor.lines))
    }
}

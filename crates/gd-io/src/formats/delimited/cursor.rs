//! Splits delimited text into cells. Unlike RFC 4180, it allows spaces around quotes and runs of
//! spaces as one separator, and it reads a number without first looking for the cell's end.

use crate::error::{Cause, Error, Result};
use crate::formats::float;
use crate::formats::lines::{Quote, RowEnds, first_line, line_ends, whole_lines};

#[derive(Clone, Copy)]
pub(super) struct Syntax {
    /// A space stands for any run of spaces and tabs.
    pub separator: u8,
    /// Whether `\"` is a quote within quotes.
    pub escapes: bool,
}

impl RowEnds for Syntax {
    fn whole_rows(&self, text: &[u8]) -> usize {
        Cursor::new(text, *self).whole_rows()
    }

    fn first_quote(&self, lines: &[u8]) -> Option<Quote> {
        let cursor = Cursor::new(lines, *self);
        let after = cursor.closing_quote(lines)? + 1;
        let closes = cursor.past_quote(&lines[after..]).is_some();
        Some(if closes {
            Quote::MayClose(after + first_line(&lines[after..]))
        } else {
            Quote::Opens
        })
    }
}

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    pub rest: &'a [u8],
    separator: u8,
    escapes: bool,
    /// How many lines lie behind.
    pub lines: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8], Syntax { separator, escapes }: Syntax) -> Self {
        Self { rest: text, separator, escapes, lines: 0 }
    }

    /// Takes the cell if it is a finite number and nothing else, as most cells are. The decimal
    /// marks are those outside quotes and within.
    #[inline(always)]
    pub fn number(&mut self, [bare_mark, mark]: [u8; 2]) -> Option<f64> {
        let (value, rest) = match self.unpadded(self.rest) {
            [b'"', text @ ..] => {
                let (value, rest) = leading_number(text, mark)?;
                (value, rest.strip_prefix(b"\"")?)
            }
            text => leading_number(text, bare_mark)?,
        };
        self.rest = match rest.first() {
            Some(&next) if self.ends_cell(next) => rest,
            _ => self.past_padding(rest)?,
        };
        Some(value)
    }

    /// The end of a cell, if only padding stands before it.
    #[cold]
    fn past_padding(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        Some(self.unpadded(text))
            .filter(|rest| rest.first().is_none_or(|&next| self.ends_cell(next)))
    }

    /// Takes the cell, with its quotes.
    #[inline]
    pub fn cell(&mut self) -> Result<&'a [u8]> {
        let text = self.unpadded(self.rest);
        let start = if self.separator == b' ' { text } else { self.rest };
        let mut after = text;
        if let [b'"', inside @ ..] = text {
            let open = || Error::from(Cause::OpenQuote).on_line(self.lines + 1);
            let cell;
            (cell, after) = text.split_at(2 + self.closing_quote(inside).ok_or_else(open)?);
            let lines = line_ends(cell).count();
            if let Some(next) = self.past_quote(after) {
                (self.rest, self.lines) = (next, self.lines + lines);
                return Ok(cell);
            } else if lines > 0 {
                return Err(open());
            }
        }
        let length = after.iter().position(|&byte| self.ends_cell(byte));
        self.rest = &after[length.unwrap_or(after.len())..];
        Ok(&start[..start.len() - self.rest.len()])
    }

    /// The end of a cell, if it follows a quote here.
    #[inline]
    fn past_quote(&self, after: &'a [u8]) -> Option<&'a [u8]> {
        let next = if self.separator == b' ' { after } else { self.unpadded(after) };
        next.first().is_none_or(|&next| self.ends_cell(next)).then_some(next)
    }

    /// Takes the rest of the row.
    pub fn row(&mut self) -> Result<Vec<&'a [u8]>> {
        let mut cells = vec![self.cell()?];
        while self.next_in_row() {
            cells.push(self.cell()?);
        }
        Ok(cells)
    }

    /// Steps over what ends a cell, and says whether the row has another.
    #[inline(always)]
    pub fn next_in_row(&mut self) -> bool {
        if let [first, rest @ ..] = self.rest
            && *first == self.separator
            && *first != b' '
        {
            self.rest = rest;
            return true;
        }
        let text = self.unpadded(self.rest);
        let (rest, more) = match text {
            [first, rest @ ..] if *first == self.separator => (rest, true),
            [b'\r', b'\n', rest @ ..] | [b'\n' | b'\r', rest @ ..] => (rest, false),
            _ => (text, !text.is_empty()),
        };
        self.rest = rest;
        self.lines += usize::from(!more);
        more
    }

    /// Takes the row if it is empty, or is a comment or code fence without `width` cells. With
    /// `keeps_gaps`, a whole row of empty cells is not taken.
    #[inline]
    pub fn skip_filler(&mut self, width: usize, keeps_gaps: bool) -> bool {
        if self.separator == b' ' && self.rest.starts_with(b"# ") {
            let line = self.rest.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            self.rest = &self.rest[line.unwrap_or(self.rest.len())..];
        }
        let comment = match self.rest.first() {
            Some(b'#' | b'`') => true,
            // `""` is how a table of one column tells a missing cell from an empty line.
            Some(b'"') if width == 1 => return false,
            Some(b'!' | b'$'..=b'+' | b'-'..=b':' | b'<'..=b'{') => return false,
            _ => false,
        };
        let (mut ahead, mut cells) = (self.clone(), 0);
        loop {
            match ahead.cell() {
                Ok(cell) if comment || is_blank(cell) => cells += 1,
                _ => return false,
            }
            if !ahead.next_in_row() {
                break;
            }
        }
        let filler = if comment { cells != width } else { !keeps_gaps || cells < width.max(2) };
        if filler {
            *self = ahead;
        }
        filler
    }

    /// The length of the whole rows ahead: up to the last line end outside quotes.
    fn whole_rows(&self) -> usize {
        // Usually the last line ends outside quotes whether it starts inside them or not. Looking
        // at it alone halves the time to read a file that quotes every cell.
        let end = whole_lines(self.rest);
        let last = &self.rest[whole_lines(self.rest[..end].trim_ascii_end())..end];
        let ends_row = |outside| self.rows_from(last, outside) == last.len();
        match self.closing_quote(last) {
            Some(quote) if ends_row(0) && ends_row(quote + 1) => end,
            _ => self.rows_from(self.rest, 0),
        }
    }

    /// The same for a text that is known to be outside quotes at the byte `outside`.
    fn rows_from(&self, text: &[u8], mut outside: usize) -> usize {
        let mut end = 0;
        loop {
            let mut quotes = memchr::memchr_iter(b'"', &text[outside..]).map(|at| outside + at);
            let opening = quotes.find(|&at| {
                let before = |&&byte: &&u8| self.ends_cell(byte) || !self.pads(byte);
                text[..at].iter().rfind(before).is_none_or(|&byte| self.ends_cell(byte))
            });
            match whole_lines(&text[outside..opening.map_or(text.len(), |at| at + 1)]) {
                0 => {}
                length => end = outside + length,
            }
            match opening.and_then(|at| Some(at + 2 + self.closing_quote(&text[at + 1..])?)) {
                Some(after) => outside = after,
                None => return end,
            }
        }
    }

    #[inline]
    pub fn ends_cell(&self, byte: u8) -> bool {
        byte == self.separator
            || matches!(byte, b'\n' | b'\r')
            || (byte == b'\t' && self.separator == b' ')
    }

    #[inline]
    fn pads(&self, byte: u8) -> bool {
        byte == b' ' || (byte == b'\t' && self.separator != b'\t')
    }

    #[inline]
    fn unpadded(&self, mut text: &'a [u8]) -> &'a [u8] {
        while let [first, rest @ ..] = text
            && self.pads(*first)
        {
            text = rest;
        }
        text
    }

    fn closing_quote(&self, inside: &[u8]) -> Option<usize> {
        let mut at = 0;
        loop {
            at += memchr::memchr(b'"', &inside[at..])?;
            match inside.get(at + 1) {
                _ if self.escapes && inside[..at].ends_with(b"\\") => at += 1,
                Some(b'"') => at += 2,
                _ => return Some(at),
            }
        }
    }
}

pub(super) fn is_blank(cell: &[u8]) -> bool {
    cell.iter().all(|byte| byte.is_ascii_whitespace() || *byte == b'"')
}

/// The number that starts `text` and what follows it, unless it is a code with leading zeros.
#[inline(always)]
fn leading_number(text: &[u8], mark: u8) -> Option<(f64, &[u8])> {
    float::leading(text, mark, false).map(|(value, length)| (value, &text[length..]))
}

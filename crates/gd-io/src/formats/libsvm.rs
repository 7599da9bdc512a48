//! The libsvm or svmlight format: `label index:value index:value … # comment`.

use super::source::{Lines, lines, whole_lines};
use super::{float, grid::Grid};
use crate::cell::number::is_code;
use crate::error::{Error, Problem, Result};
use crate::features::{Csr, append};
use crate::limits::COLUMN_INDEX;

/// The rows of a file, with its own indices.
pub(crate) struct Libsvm {
    pub labels: Grid,
    pub rows: Csr,
    /// The first line with index 0.
    pub zero: Option<usize>,
    pub largest: Option<u32>,
}

/// Whether the first line that has more than a label goes on with `index:`, if there is one.
pub(super) fn is_libsvm(head: &[u8]) -> Option<bool> {
    let is_entry = |token: &[u8]| {
        let digits = token.iter().take_while(|byte| byte.is_ascii_digit()).count();
        token.starts_with(b"qid:") || (digits > 0 && token.get(digits) == Some(&b':'))
    };
    // `1,3` is several labels, which the parser refuses by name.
    let is_label = |token: &[u8]| token.split(|&b| b == b',').all(|t| number(t).is_ok());
    let verdict = |line| {
        let mut tokens = uncommented(line).split(u8::is_ascii_whitespace).filter(|t| !t.is_empty());
        match (tokens.next()?, tokens.next()) {
            (first, None) => (!is_label(first) || first.contains(&b',')).then(|| is_entry(first)),
            (first, Some(second)) => Some(is_entry(second) && (is_label(first) || is_entry(first))),
        }
    };
    lines(head).find_map(verdict)
}

fn uncommented(line: &[u8]) -> &[u8] {
    memchr::memchr(b'#', line).map_or(line, |at| line[..at].trim_ascii_end())
}

fn first_token(text: &[u8]) -> &[u8] {
    text.split(u8::is_ascii_whitespace).next().unwrap_or_default()
}

fn bad_token(text: &[u8], problem: Problem) -> Error {
    Error::cell(String::from_utf8_lossy(first_token(text)), problem)
}

/// The number that starts `text`, and the tokens after it.
#[inline(always)]
fn number(text: &[u8]) -> Result<(f64, &[u8])> {
    // Most sparse data is all ones.
    if let [digit @ b'0'..=b'9', rest @ ..] = text
        && matches!(rest, [] | [b' ', ..])
    {
        return Ok((f64::from(digit - b'0'), rest.trim_ascii_start()));
    }
    match float::leading(text, b'.', true) {
        Some((value, end)) if text.get(end).is_none_or(u8::is_ascii_whitespace) => {
            Ok((value, text[end..].trim_ascii_start()))
        }
        _ if fast_float2::parse(first_token(text)).is_ok_and(f64::is_infinite) => {
            Err(bad_token(text, Problem::Syntax("finite")))
        }
        _ => Err(bad_token(text, Problem::Syntax("a number"))),
    }
}

/// The `index:` that starts `text`, and what follows the colon.
#[inline]
fn index(text: &[u8]) -> Result<(u32, &[u8])> {
    let mut index = 0;
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            b'0'..=b'9' => index = (10 * index + usize::from(byte - b'0')).min(COLUMN_INDEX + 1),
            b':' if index > COLUMN_INDEX => {
                let error = Error::limit(COLUMN_INDEX, "for a column index");
                return Err(error.in_column(String::from_utf8_lossy(&text[..at])));
            }
            b':' if at > 0 => return Ok((index as u32, &text[at + 1..])),
            _ => break,
        }
    }
    Err(bad_token(text, Problem::Syntax("of the form index:value")))
}

impl Libsvm {
    fn new(rows: Csr) -> Self {
        Self { labels: Grid::new(1, Vec::new()), rows, zero: None, largest: None }
    }

    pub(super) fn read(lines: Lines) -> Result<Self> {
        let mut all = Self::new(Csr::default());
        lines.parse(whole_lines, Self::parse, |block, lines| {
            all.zero = all.zero.or(block.zero.map(|line| lines + line));
            all.largest = all.largest.max(block.largest);
            all.labels.append(block.labels, lines)?;
            all.rows.append(block.rows)
        })?;
        Ok(all)
    }

    /// The rows of a block, and how many lines they took.
    fn parse(block: &[u8]) -> Result<(Self, usize)> {
        let rows = Csr::with_capacity(memchr::memchr_iter(b':', block).count())?;
        let (mut parsed, mut line) = (Self::new(rows), 0);
        for text in lines(block).map(uncommented) {
            line += 1;
            if !text.is_empty() {
                parsed.push(text, line).map_err(|error| error.on_line(line))?;
            }
        }
        Ok((parsed, line))
    }

    /// A copy of some rows. The first index is the file's, and the largest is their own.
    pub(super) fn select(&self, rows: &[usize]) -> Result<Self> {
        let (all, mut part) = (&self.rows, Csr::default());
        for &row in rows {
            let entries = row.checked_sub(1).map_or(0, |before| all.ends[before])..all.ends[row];
            append(&mut part.indices, &all.indices[entries.clone()])?;
            append(&mut part.values, &all.values[entries])?;
            part.ends.push(part.indices.len());
        }
        let largest = part.indices.iter().copied().max();
        Ok(Self { labels: self.labels.select(rows)?, rows: part, zero: self.zero, largest })
    }

    fn push(&mut self, mut text: &[u8], line: usize) -> Result<()> {
        let (first, row) = (first_token(text), self.labels.cells.len());
        if first.contains(&b':') {
            // It may be a feature in a row without a label, or a label with its weight.
            let wanted = "a bare label; every row needs one, and weights go in a file";
            return Err(bad_token(first, Problem::Syntax(wanted)));
        }
        let label;
        (label, text) = number(text).map_err(|error| error.in_column("label"))?;
        let label = if is_code(first) { self.labels.intern(row, 0, first) } else { label };
        self.labels.cells.push(label);
        self.labels.start_row(row, line);
        if text.starts_with(b"qid:") {
            text = text[first_token(text).len()..].trim_ascii_start();
        }
        let Csr { ends, indices, values } = &mut self.rows;
        let start = indices.len();
        while !text.is_empty() {
            let (index, rest) = index(text)?;
            let (value, rest) = number(rest).map_err(|error| error.in_column(index))?;
            indices.push(index);
            values.push(value);
            text = rest;
        }
        let (row, values) = (&mut indices[start..], &mut values[start..]);
        if !row.is_sorted_by(|a, b| a < b) {
            let mut entries: Vec<_> = row.iter().copied().zip(values.iter().copied()).collect();
            entries.sort_by_key(|entry| entry.0);
            if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                return Err(Error::cell(pair[0].0, Problem::RepeatedIndex));
            }
            for (at, entry) in entries.into_iter().enumerate() {
                (row[at], values[at]) = entry;
            }
        }
        self.zero = self.zero.or((row.first() == Some(&0)).then_some(line));
        self.largest = self.largest.max(row.last().copied());
        ends.push(indices.len());
        Ok(())
    }
}

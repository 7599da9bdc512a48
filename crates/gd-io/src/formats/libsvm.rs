//! The libsvm or svmlight format: `label index:value index:value … # comment`.

use super::float;
use super::lines::{Lines, Quote, RowEnds, lines, whole_lines};
use super::share::Sink;
use crate::cell::number::is_code;
use crate::error::{Error, Problem, Result};
use crate::features::Csr;
use crate::limits::COLUMN_INDEX;
use crate::store::reserved;
use crate::table::{Grid, Part};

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

/// Every line is a row.
struct Unquoted;

impl RowEnds for Unquoted {
    fn whole_rows(&self, text: &[u8]) -> usize {
        whole_lines(text)
    }

    fn first_quote(&self, _: &[u8]) -> Option<Quote> {
        Some(Quote::Opens)
    }
}

pub(super) fn read(lines: Lines, sink: &mut Sink) -> Result<()> {
    lines.parse(&Unquoted, sink, parse, |sink, zero, lines| {
        sink.piece.zero = sink.piece.zero.or(zero.map(|line| lines + line));
        Ok(())
    })
}

/// The rows of a block, how many lines they took, and the first line with index 0.
fn parse(block: &[u8]) -> Result<(Part, usize, Option<usize>)> {
    let (mut grid, mut line, mut zero) = (Grid::new(1, Vec::new()), 0, None);
    let entries = memchr::memchr_iter(b':', block).count();
    (grid.entries.indices, grid.entries.values) = (reserved(entries)?, reserved(entries)?);
    for text in lines(block).map(uncommented) {
        line += 1;
        if !text.is_empty() {
            let start = grid.entries.indices.len();
            push(&mut grid, text, line).map_err(|error| error.on_line(line))?;
            zero = zero.or((grid.entries.indices.get(start) == Some(&0)).then_some(line));
        }
    }
    Ok((grid.into(), line, zero))
}

fn push(grid: &mut Grid, mut text: &[u8], line: usize) -> Result<()> {
    let (first, row) = (first_token(text), grid.cells.len());
    if first.contains(&b':') {
        // It may be a feature in a row without a label, or a label with its weight.
        let wanted = "a bare label; every row needs one, and weights go in a file";
        return Err(bad_token(first, Problem::Syntax(wanted)));
    }
    let label;
    (label, text) = number(text).map_err(|error| error.in_column("label"))?;
    let label = if is_code(first) { grid.intern(row, 0, first) } else { label };
    grid.cells.push(label);
    grid.start_row(row, line as u64);
    if text.starts_with(b"qid:") {
        text = text[first_token(text).len()..].trim_ascii_start();
    }
    let Csr { ends, indices, values } = &mut grid.entries;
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
    ends.push(indices.len());
    Ok(())
}

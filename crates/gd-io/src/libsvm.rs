//! The libsvm or svmlight format: `label index:value index:value … # comment`.

use crate::cell::plain_number;
use crate::dataset::Features;
use crate::error::{Error, Place, Result, counted, quoted};
use crate::float;
use crate::limits::COLUMN_INDEX;
use crate::matrix::{Csr, Kept};
use crate::schema::Indices;
use crate::source::{Lines, Parser, append, lines, whole_lines};

/// Indices that never occur are empty columns, up to this many. More would cost a model time and
/// memory out of all proportion to the file.
const MOST_UNUSED: u32 = 1_000_000;

/// The rows of a file, with its own indices.
#[derive(Default)]
pub(crate) struct Libsvm {
    /// NaN for a row without one.
    pub labels: Vec<f64>,
    rows: Csr,
    /// The first line with index 0.
    zero: Option<usize>,
    largest: Option<u32>,
}

/// Whether the first line that has more than a label goes on with `index:`, if there is one.
pub(crate) fn is_libsvm(head: &[u8]) -> Option<bool> {
    let is_entry = |token: &[u8]| {
        let digits = token.iter().take_while(|byte| byte.is_ascii_digit()).count();
        token.starts_with(b"qid:") || (digits > 0 && token.get(digits) == Some(&b':'))
    };
    // `1,3` is several labels, which the parser refuses by name.
    let is_label =
        |token: &[u8]| token.split(|&b| b == b',').all(|t| plain_number(t, false).is_some());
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

fn bad_token(text: &[u8], problem: &str) -> Error {
    Error::cell(String::from_utf8_lossy(first_token(text)), problem)
}

/// The number that starts `text`, and the tokens after it.
#[inline(always)]
fn number(text: &[u8]) -> Result<(f64, &[u8])> {
    // Most sparse data is all ones.
    if let [digit @ b'0'..=b'9', b' ', rest @ ..] = text {
        return Ok((f64::from(digit - b'0'), rest.trim_ascii_start()));
    }
    match float::leading(text, b'.') {
        Some((value, end)) if text.get(end).is_none_or(u8::is_ascii_whitespace) => {
            Ok((value, text[end..].trim_ascii_start()))
        }
        _ if fast_float2::parse(first_token(text)).is_ok_and(f64::is_infinite) => {
            Err(bad_token(text, "is infinite or too large"))
        }
        _ => Err(bad_token(text, "is not a number")),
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
    Err(bad_token(text, "is not of the form index:value"))
}

struct Format;

impl Parser for Format {
    type Rows = Libsvm;

    fn whole_rows(&self, text: &[u8]) -> usize {
        whole_lines(text)
    }

    fn parse(&self, block: &[u8]) -> Result<(Libsvm, usize)> {
        let (mut parsed, mut line) = (Libsvm::default(), 0);
        let entries = memchr::memchr_iter(b':', block).count();
        parsed.rows.indices.try_reserve_exact(entries)?;
        parsed.rows.values.try_reserve_exact(entries)?;
        for text in lines(block).map(uncommented) {
            line += 1;
            if !text.is_empty() {
                parsed.push(text, line).map_err(|error| error.at(Place::Line(line)))?;
            }
        }
        Ok((parsed, line))
    }
}

impl Libsvm {
    pub fn read(lines: Lines) -> Result<Self> {
        let mut all = Self::default();
        lines.parse(&Format, |block, lines| {
            all.zero = all.zero.or(block.zero.map(|line| lines + line));
            all.largest = all.largest.max(block.largest);
            append(&mut all.labels, &block.labels)?;
            all.rows.append(block.rows)
        })?;
        Ok(all)
    }

    fn push(&mut self, mut text: &[u8], line: usize) -> Result<()> {
        let mut label = f64::NAN;
        if !first_token(text).contains(&b':') {
            (label, text) = number(text).map_err(|error| error.in_column("label"))?;
        }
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
                return Err(Error::format("the index occurs twice").in_column(pair[0].0));
            }
            for (at, entry) in entries.into_iter().enumerate() {
                (row[at], values[at]) = entry;
            }
        }
        self.zero = self.zero.or((row.first() == Some(&0)).then_some(line));
        self.largest = self.largest.max(row.last().copied());
        self.labels.push(label);
        ends.push(indices.len());
        Ok(())
    }

    /// The indices of a training file. They start at 1 unless a 0 occurs.
    pub fn indices(&self, wanted: Option<&[String]>, notes: &mut Vec<String>) -> Result<Indices> {
        let base = u32::from(self.zero.is_none());
        let end = self.largest.map_or(base, |largest| largest + 1);
        let find = |name: &String| {
            name.trim().parse().ok().filter(|index| (base..end).contains(index)).ok_or_else(|| {
                let (name, last) = (quoted(name), end - 1);
                Error::unusable(format!("no column named {name}; the indices are {base} to {last}"))
            })
        };
        let mut chosen: Option<Vec<u32>> =
            wanted.map(|w| w.iter().map(find).collect()).transpose()?;
        if let Some(chosen) = &mut chosen {
            chosen.sort_unstable();
            chosen.dedup();
        } else if end - base > MOST_UNUSED {
            let mut occurs = vec![false; end as usize];
            self.rows.indices.iter().for_each(|&index| occurs[index as usize] = true);
            let used: Vec<_> = (base..end).filter(|&index| occurs[index as usize]).collect();
            let unused = end - base - used.len() as u32;
            if unused > MOST_UNUSED {
                notes.push(format!("Left out {unused} indices that occur in no row."));
                chosen = Some(used);
            }
        }
        let indices = Indices { base, width: end - base, chosen };
        (indices.count() > 0)
            .then_some(indices)
            .ok_or_else(|| Error::unusable("there are no features"))
    }

    /// Renumbers the columns in place, leaving out the entries and rows that are not wanted.
    pub fn into_features(
        self,
        wanted: &Indices,
        kept: &Kept,
        notes: &mut Vec<String>,
    ) -> Result<Features> {
        if let (Some(line), 1) = (self.zero, wanted.base) {
            let message = "index 0 occurs, but the model's indices start at 1";
            return Err(Error::unusable(message).at(Place::Line(line)));
        }
        let mut rows = self.rows;
        let end = wanted.base + wanted.width;
        if wanted.chosen.is_none() && kept.is_all() && self.largest < Some(end) {
            rows.indices.iter_mut().for_each(|index| *index -= wanted.base);
            return Ok(rows.into_features(wanted.count()));
        }
        let (mut start, mut entries, mut unseen) = (0, 0, 0);
        let mut flags = kept.flags.iter();
        rows.ends.retain_mut(|row_end| {
            let keep = flags.next() == Some(&true);
            for at in (std::mem::replace(&mut start, *row_end)..*row_end).filter(|_| keep) {
                let index = rows.indices[at];
                let column = match &wanted.chosen {
                    Some(chosen) => chosen.binary_search(&index).ok().map(|column| column as u32),
                    None => (index < end).then(|| index - wanted.base),
                };
                unseen += usize::from(index >= end);
                if let Some(column) = column {
                    (rows.indices[entries], rows.values[entries]) = (column, rows.values[at]);
                    entries += 1;
                }
            }
            *row_end = entries;
            keep
        });
        rows.indices.truncate(entries);
        rows.values.truncate(entries);
        if let (1.., Some(largest)) = (unseen, self.largest) {
            notes.push(format!(
                "Ignored {} with indices from {end} to {largest}, which the model has not seen.",
                counted(unseen, "value")
            ));
        }
        Ok(rows.into_features(wanted.count()))
    }
}

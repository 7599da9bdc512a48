//! Text in blocks of whole lines, which are parsed in parallel.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::share::Sink;
use super::source::{Counted, Seekable, Stream};
use crate::error::{Cause, Error, Result};
use crate::limits::LINE_BYTES;
use crate::table::Part;

/// The bytes that are read to find a file's layout, unless its lines are long.
const HEAD: usize = 1 << 18;
/// Blocks start at this size and grow, so that a file of modest size has work for several threads.
const FIRST_BLOCK: usize = 1 << 17;
/// The end of a file, where a footer may stand, goes to one rank.
const TAIL: u64 = 1 << 12;

/// The length of the whole lines in `text`. A last `\r` may be half of a line end, so it waits.
pub(super) fn whole_lines(text: &[u8]) -> usize {
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    memchr::memrchr2(b'\n', b'\r', text).map_or(0, |end| end + 1)
}

/// Where each line ends, be it with `\n`, `\r\n` or `\r`.
pub(super) fn line_ends(text: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n"))
}

/// Every line, the empty ones too, without white space around it.
pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let unended = text.last().is_some_and(|last| !matches!(last, b'\n' | b'\r'));
    let ends = line_ends(text).chain(unended.then_some(text.len()));
    ends.map(move |end| text[std::mem::replace(&mut start, end + 1)..end].trim_ascii())
}

/// Where rows end, which for text with quotes is not at every line end.
pub(super) trait RowEnds: Sync {
    /// The length of the whole rows in a text that starts with one.
    fn whole_rows(&self, text: &[u8]) -> usize;

    /// For whole lines that may start within quotes, what the first quote shows. `None` without one.
    fn first_quote(&self, lines: &[u8]) -> Option<Quote>;
}

pub(super) enum Quote {
    /// It cannot close a cell, so the lines do start with a row.
    Opens,
    /// It may close a cell, on the line that ends before this byte.
    MayClose(usize),
}

/// UTF-8 text, of which only a few blocks are ever in memory.
pub(super) struct Lines {
    stream: Stream,
    /// The bytes that have been taken from the file.
    taken: Arc<AtomicU64>,
    pending: Vec<u8>,
    ended: bool,
    skipped: usize,
    /// The file, if the text stands in it as it is, and the byte at which the pending text starts.
    plain: Option<Seekable>,
    position: u64,
}

impl Lines {
    pub fn new(
        stream: Stream,
        taken: Arc<AtomicU64>,
        plain: Option<Seekable>,
        position: u64,
    ) -> Self {
        Self { stream, taken, pending: Vec::new(), ended: false, skipped: 0, plain, position }
    }

    fn within(file: &Seekable, bytes: Range<u64>) -> Self {
        let (taken, start) = (Arc::<AtomicU64>::default(), bytes.start);
        Self::new(Box::new(Counted(file.span(bytes), taken.clone())), taken, None, start)
    }

    /// Enough of the first lines to tell the format from.
    pub fn head(&mut self) -> Result<&[u8]> {
        let mut length = HEAD;
        loop {
            self.read_to(length)?;
            length *= 2;
            // Text has hardly any control characters, and UTF-16 and binary files have many.
            let start = &self.pending[..self.pending.len().min(4096)];
            if 20 * start.iter().filter(|&&byte| byte < b'\t').count() > start.len().max(60) {
                return Err(Cause::NotUtf8.into());
            } else if self.ended {
                return Ok(&self.pending);
            }
            let (lines, bytes) = (line_ends(&self.pending).count(), self.pending.len());
            if lines > 50 || (lines > 3 && bytes > LINE_BYTES / 16) || bytes > LINE_BYTES {
                let head = &self.pending[..whole_lines(&self.pending)];
                return if head.is_empty() { Err(long_line()) } else { Ok(head) };
            }
        }
    }

    /// Drops the first bytes of the head.
    pub fn skip(&mut self, bytes: usize) {
        self.skipped += line_ends(&self.pending[..bytes]).count();
        self.position += bytes as u64;
        self.pending.drain(..bytes);
    }

    /// Drops the text above this line, and says how many lines that was.
    pub fn skip_to(&mut self, line: usize) -> Result<usize> {
        while let Some(more) = line.checked_sub(self.skipped + 2)
            && let head @ [_, ..] = self.head()?
        {
            let bytes = line_ends(head).nth(more).map_or(head.len(), |end| end + 1);
            self.skip(bytes);
        }
        Ok(self.skipped)
    }

    /// Parses the rank's share in blocks, each apart from the others, into a part, a count of lines
    /// and anything else. `note` gets that in order, with the number of lines before the block.
    pub fn parse<More: Send>(
        mut self,
        ends: &impl RowEnds,
        sink: &mut Sink,
        parse: impl Fn(&[u8]) -> Result<(Part, usize, More)> + Sync,
        mut note: impl FnMut(&mut Sink, More, usize) -> Result<()>,
    ) -> Result<()> {
        let (share, plain) = (sink.share, self.plain.take());
        // The lines above the data count for the first share.
        sink.piece.lines = if share.bytes.start == 0 { self.skipped } else { 0 };
        let mut uncounted = self.skipped - sink.piece.lines;
        let mut before = self.position..self.position;
        match &plain {
            _ if share.bytes == (0..share.size) => {}
            Some(file) => {
                let cut = |byte| row_start(file, self.position, byte, ends);
                before.end = cut(share.bytes.start)?;
                self = Self::within(file, before.end..cut(share.bytes.end)?);
            }
            // Compressed or encoded text goes whole to the rank that has its middle.
            None if share.of(1).is_empty() => return Ok(()),
            None => {}
        }
        let (taken, start, most) =
            (self.taken.clone(), self.position, share.job.store.budget.text());
        let blocks = std::iter::from_fn(|| {
            let size = most.min(FIRST_BLOCK.max((self.position - start) as usize / 2));
            self.block(size, |text| ends.whole_rows(text)).transpose()
        });
        let read = share.job.pipeline(
            blocks,
            |block| Ok(parse(&block)),
            |parsed| {
                let before = sink.piece.lines;
                let (part, lines, more) = parsed.map_err(|error| error.after_lines(before))?;
                note(sink, more, before)?;
                sink.piece.lines += lines;
                sink.push(&part, before, taken.load(Relaxed))
            },
        );
        // The other ranks stop too, so the lines before the share are counted here.
        read.or_else(|error| {
            if error.place.is_none() || matches!(error.cause, Cause::Elsewhere { .. }) {
                return Err(error);
            } else if let Some(file) = &plain {
                let mut earlier = Self::within(file, before);
                while let Some(block) = earlier.block(HEAD, whole_lines)? {
                    uncounted += line_ends(&block).count();
                }
            }
            Err(error.after_lines(uncounted))
        })
    }

    /// Whole rows of about this size, or `None` at the end. A long row makes it grow ever faster, so
    /// that the row is not searched over and over.
    fn block(
        &mut self,
        mut size: usize,
        whole_rows: impl Fn(&[u8]) -> usize,
    ) -> Result<Option<Vec<u8>>> {
        let end = loop {
            self.read_to(size)?;
            if self.ended && self.pending.len() <= size {
                break self.pending.len();
            }
            match whole_rows(&self.pending[..size.min(self.pending.len())]) {
                0 if size > LINE_BYTES => {
                    (self.ended, self.pending) = (true, Vec::new());
                    return Err(long_line());
                }
                0 => size = (2 * size).min(LINE_BYTES + 1),
                end => break end,
            }
        };
        self.position += end as u64;
        // The shorter side is copied.
        let block = if 2 * end < self.pending.len() {
            self.pending.drain(..end).collect()
        } else {
            let rest = self.pending.split_off(end);
            std::mem::replace(&mut self.pending, rest)
        };
        Ok(Some(block).filter(|block| !block.is_empty()))
    }

    fn read_to(&mut self, length: usize) -> io::Result<()> {
        let wanted = length.min(LINE_BYTES + 1).saturating_sub(self.pending.len());
        if !self.ended && wanted > 0 {
            self.pending.try_reserve_exact(wanted)?;
            let read = self.stream.by_ref().take(wanted as u64).read_to_end(&mut self.pending);
            self.ended = read.as_ref().map_or(true, |&count| count < wanted);
            read?;
        }
        Ok(())
    }
}

/// The first line from `byte` on that must start a row, whatever stands before it. Neighbouring
/// ranks each find it for themselves. The first row starts at `first`.
fn row_start(file: &Seekable, first: u64, byte: u64, ends: &impl RowEnds) -> Result<u64> {
    if byte <= first {
        return Ok(first);
    }
    let (mut lines, mut start) = (Lines::within(file, byte - 1..file.length), None);
    while let (at, Some(block)) = (lines.position, lines.block(1 << 16, whole_lines)?) {
        let mut from = if start.is_some() { 0 } else { first_line(&block) };
        let start = start.get_or_insert(at + from as u64);
        let opens = loop {
            match ends.first_quote(&block[from..]) {
                Some(Quote::MayClose(line_end)) => from += line_end,
                verdict => break verdict.is_some(),
            }
            *start = at + from as u64;
        };
        // No cell is longer than a row may be.
        if opens || lines.position - *start > LINE_BYTES as u64 {
            break;
        }
    }
    Ok(start.filter(|start| start + TAIL < file.length).unwrap_or(file.length))
}

/// The length of the first line, with its end.
pub(super) fn first_line(text: &[u8]) -> usize {
    line_ends(text).next().map_or(text.len(), |end| end + 1)
}

fn long_line() -> Error {
    Error::limit(LINE_BYTES, "bytes in a line; is a quote left open?")
}

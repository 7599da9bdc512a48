//! From a path to bytes, and from bytes to blocks of whole lines that are parsed in parallel.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use rayon::prelude::*;

use crate::error::{Cause, Error, Result};
use crate::limits::LINE_BYTES;

/// Small enough for a block and its numbers to stay in cache.
const BLOCK: usize = 1 << 18;

const OTHER_FORMATS: [(&[u8], &str); 8] = [
    (b"PK\x03\x04", "a zip archive, such as .xlsx or .npz"),
    (b"\xd0\xcf\x11\xe0", "an .xls workbook"),
    (b"PAR1\x15", "a Parquet file"),
    (b"BZh91AY", "compressed with bzip2"),
    (b"\xfd7zXZ", "compressed with xz"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
    (b"%PDF-", "a PDF document"),
    (b"\x1f\x8b", "compressed twice"),
];

pub(crate) type Stream = Box<dyn Read + Send>;

pub(crate) enum Source {
    /// A `.npy` stream, its first bytes, and the file if that can be mapped.
    Npy(Stream, Vec<u8>, Option<File>),
    Text(Lines),
}

pub(crate) fn open(path: &Path, encoding: Option<&str>) -> Result<Source> {
    let mut file = None;
    let stream: Stream = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        let opened = File::open(path)?;
        if opened.metadata()?.is_file() {
            file = Some(opened.try_clone()?);
        }
        Box::new(opened)
    };
    let (mut start, mut stream) = peek(stream)?;
    if start.starts_with(b"\x1f\x8b") {
        file = None;
        (start, stream) = peek(Box::new(MultiGzDecoder::new(stream)))?;
    }
    if start.starts_with(b"\x93NUMPY") {
        return Ok(Source::Npy(stream, start, file));
    }
    if let Some(&(_, found)) = OTHER_FORMATS.iter().find(|(magic, _)| start.starts_with(magic)) {
        let wanted = "delimited text, libsvm or .npy, plain or gzipped";
        return Err(Cause::Format { found, wanted }.into());
    }
    let find = |label: &str| {
        Encoding::for_label_no_replacement(label.as_bytes())
            .ok_or_else(|| Cause::UnknownEncoding(label.into()))
    };
    // UTF-8 passes as it is, so that a bad byte is reported and not replaced.
    let encoding = encoding.map(find).transpose()?.filter(|&encoding| encoding != UTF_8);
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(encoding).utf8_passthru(encoding.is_none()).bom_override(true).strip_bom(true);
    let stream = Box::new(decoder.build(stream));
    Ok(Source::Text(Lines { stream, pending: Vec::new(), ended: false, skipped: 0 }))
}

fn peek(mut stream: Stream) -> io::Result<(Vec<u8>, Stream)> {
    let mut start = Vec::with_capacity(4096);
    stream.by_ref().take(4096).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
}

/// The length of the whole lines in `text`. A last `\r` may be half of a line end, so it waits.
pub(crate) fn whole_lines(text: &[u8]) -> usize {
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    memchr::memrchr2(b'\n', b'\r', text).map_or(0, |end| end + 1)
}

/// Where each line ends, be it with `\n`, `\r\n` or `\r`.
pub(crate) fn line_ends(text: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n"))
}

/// Every line, the empty ones too, without white space around it.
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let unended = text.last().is_some_and(|last| !matches!(last, b'\n' | b'\r'));
    let ends = line_ends(text).chain(unended.then_some(text.len()));
    ends.map(move |end| text[std::mem::replace(&mut start, end + 1)..end].trim_ascii())
}

/// UTF-8 text, of which only a few blocks are ever in memory.
pub(crate) struct Lines {
    stream: Stream,
    pending: Vec<u8>,
    ended: bool,
    skipped: usize,
}

impl Lines {
    /// Enough of the first lines to tell the format from.
    pub fn head(&mut self) -> Result<&[u8]> {
        loop {
            self.read_more()?;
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

    /// Cuts the text into blocks, each as long as `whole_rows` says, and parses them apart from each
    /// other into rows and a count of lines. Hands the rows to `append` in order, with the number
    /// of lines before them.
    pub fn parse<Rows: Send>(
        mut self,
        whole_rows: impl Fn(&[u8]) -> usize + Sync,
        parse: impl Fn(&[u8]) -> Result<(Rows, usize)> + Sync,
        mut append: impl FnMut(Rows, usize) -> Result<()> + Send,
    ) -> Result<()> {
        let mut before = self.skipped;
        let mut deliver = |parsed: Result<(Rows, usize)>| {
            let (rows, lines) = parsed.map_err(|error| error.after_lines(before))?;
            before += lines;
            append(rows, before - lines)
        };
        let mut blocks = self.blocks(&whole_rows, 2)?;
        if self.ended {
            return blocks.iter().try_for_each(|block| deliver(parse(block)));
        }
        // While one batch is parsed, the one before is appended and the one after is read.
        let batch = 8 * rayon::current_num_threads().min(16);
        rayon::scope(|_| {
            let mut parsed = Vec::new();
            while !(blocks.is_empty() && parsed.is_empty()) {
                let ((appended, next), fresh) = rayon::join(
                    || {
                        (
                            parsed.into_iter().try_for_each(&mut deliver),
                            self.blocks(&whole_rows, batch),
                        )
                    },
                    || blocks.par_iter().with_max_len(1).map(|block| parse(block)).collect(),
                );
                appended?;
                (blocks, parsed) = (next?, fresh);
            }
            Ok(())
        })
    }

    /// About `count` blocks' worth of whole rows; nothing at the end of the text.
    fn blocks(
        &mut self,
        whole_rows: impl Fn(&[u8]) -> usize,
        count: usize,
    ) -> Result<Vec<Vec<u8>>> {
        let (mut blocks, mut bytes) = (Vec::new(), 0);
        while bytes < count * BLOCK && !(self.ended && self.pending.is_empty()) {
            self.read_more()?;
            let end = if self.ended { self.pending.len() } else { whole_rows(&self.pending) };
            if end > 0 {
                let rest = self.pending.split_off(end);
                blocks.push(std::mem::replace(&mut self.pending, rest));
                bytes += end;
            } else if self.pending.len() > LINE_BYTES {
                return Err(long_line());
            }
        }
        Ok(blocks)
    }

    /// Reads ever more at a time, so that a long line is not searched over and over.
    fn read_more(&mut self) -> Result<()> {
        let held = self.pending.len();
        let wanted = held.max(BLOCK).min((LINE_BYTES + 1).saturating_sub(held));
        if !self.ended {
            self.pending.try_reserve_exact(wanted)?;
            let mut stream = self.stream.by_ref().take(wanted as u64);
            self.ended = stream.read_to_end(&mut self.pending)? < wanted;
        }
        Ok(())
    }
}

fn long_line() -> Error {
    Error::limit(LINE_BYTES, "bytes in a line; is a quote left open?")
}

//! From a path to bytes, whose first few tell the format.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::lines::Lines;
use crate::error::{Cause, Result};
use crate::store::{Disk, locked};

const OTHER_FORMATS: [(&[u8], &str); 7] = [
    (b"PK\x03\x04", "a zip archive, such as .xlsx or .npz"),
    (b"\xd0\xcf\x11\xe0", "an .xls workbook"),
    (b"BZh91AY", "compressed with bzip2"),
    (b"\xfd7zXZ", "compressed with xz"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
    (b"%PDF-", "a PDF document"),
    (b"\x1f\x8b", "compressed twice"),
];

pub(super) type Stream = Box<dyn Read + Send>;

pub(super) enum Source {
    /// With its first bytes.
    Npy(Seekable, Vec<u8>),
    Parquet(#[cfg_attr(not(feature = "parquet"), expect(dead_code))] Seekable),
    Text(Lines),
}

/// The length of a file, or `None` for a pipe.
pub(super) fn size(path: &Path) -> io::Result<Option<u64>> {
    let about = (path != "-").then(|| path.metadata()).transpose()?;
    Ok(about.filter(|about| about.is_file()).map(|about| about.len()))
}

pub(super) fn open(path: &Path, encoding: Option<&str>) -> Result<Source> {
    let mut file = None;
    let stream: Stream = match size(path)? {
        _ if path == "-" => Box::new(io::stdin()),
        Some(length) => {
            Box::new(file.insert(Seekable::new(File::open(path)?, length)).span(0..length))
        }
        None => Box::new(File::open(path)?),
    };
    let taken = Arc::<AtomicU64>::default();
    let (mut start, mut stream) = peek(Box::new(Counted(stream, taken.clone())))?;
    if start.starts_with(b"\x1f\x8b") {
        file = None;
        (start, stream) = peek(Box::new(MultiGzDecoder::new(stream)))?;
    }
    if start.starts_with(b"\x93NUMPY") {
        return Ok(Source::Npy(file.map_or_else(|| Seekable::copy(stream), Ok)?, start));
    } else if start.starts_with(b"PAR1\x15") {
        return Ok(Source::Parquet(file.map_or_else(|| Seekable::copy(stream), Ok)?));
    }
    if let Some(&(_, found)) = OTHER_FORMATS.iter().find(|(magic, _)| start.starts_with(magic)) {
        let wanted = "delimited text, libsvm, .npy or Parquet, plain or gzipped";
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
    let (marked, mark) = Encoding::for_bom(&start).unwrap_or((UTF_8, 0));
    let plain = file.filter(|_| encoding.is_none() && marked == UTF_8);
    Ok(Source::Text(Lines::new(Box::new(decoder.build(stream)), taken, plain, mark as u64)))
}

fn peek(mut stream: Stream) -> io::Result<(Vec<u8>, Stream)> {
    let mut start = Vec::with_capacity(4096);
    stream.by_ref().take(4096).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(stream))))
}

/// A stream that counts the bytes that are taken from it.
pub(super) struct Counted<R>(pub R, pub Arc<AtomicU64>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| _ = self.1.fetch_add(count as u64, Relaxed))
    }
}

/// A file of which several threads read different stretches.
#[derive(Clone)]
pub(super) struct Seekable {
    pub file: Arc<File>,
    pub length: u64,
    /// Held from a seek to its read.
    turn: Arc<Mutex<()>>,
}

impl Seekable {
    fn new(file: File, length: u64) -> Self {
        Self { file: file.into(), length, turn: Arc::default() }
    }

    /// Copies a stream to a temporary file.
    fn copy(mut stream: Stream) -> Result<Self> {
        let (mut disk, mut buffer, mut length) = (Disk::new()?, vec![0; 1 << 16], 0);
        while let count @ 1.. = stream.read(&mut buffer)? {
            disk.file.write_all(&buffer[..count]).map_err(|error| disk.failure(error))?;
            length += count as u64;
        }
        Ok(Self::new(disk.file, length))
    }

    pub fn span(&self, range: Range<u64>) -> Span {
        Span(self.clone(), range)
    }

    pub fn bytes(&self, start: u64, length: usize) -> io::Result<Vec<u8>> {
        let end = start.checked_add(length as u64).filter(|&end| end <= self.length);
        let mut span = self.span(start..end.ok_or(io::ErrorKind::UnexpectedEof)?);
        let mut bytes = vec![0; length];
        span.read_exact(&mut bytes).map(|()| bytes)
    }
}

pub(super) struct Span(Seekable, Range<u64>);

impl Read for Span {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(Seekable { file, turn, .. }, range) = self;
        let (_turn, mut file) = (locked(turn), &**file);
        file.seek(SeekFrom::Start(range.start))?;
        let count = file.take(range.end.saturating_sub(range.start)).read(buffer)?;
        range.start += count as u64;
        Ok(count)
    }
}

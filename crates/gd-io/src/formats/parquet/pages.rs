//! The pages of a column, read from a shared file and with zstd decompressed in Rust.

use std::io::{BufReader, Read};
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, CompressionCodec};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};
use ruzstd::decoding::StreamingDecoder;

use crate::formats::source::{Seekable, Span};

pub(super) fn pages(
    file: &Seekable,
    chunk: &ColumnChunkMetaData,
    rows: usize,
) -> Result<Box<dyn PageReader>> {
    if chunk
        .data_page_offset()
        .min(chunk.dictionary_page_offset().unwrap_or(0))
        .min(chunk.compressed_size())
        < 0
    {
        return Err(ParquetError::General("a column lies outside the file".into()));
    }
    let open = |chunk| SerializedPageReader::new(Arc::new(file.clone()), chunk, rows, None);
    match chunk.compression_codec() {
        CompressionCodec::ZSTD => {}
        codec @ (CompressionCodec::BROTLI | CompressionCodec::LZO) => {
            let advice =
                format!("it is compressed with {codec:?}; write it with Snappy, zstd, gzip or LZ4");
            return Err(ParquetError::General(advice));
        }
        _ => return Ok(Box::new(open(chunk)?)),
    }
    let as_it_is =
        chunk.clone().into_builder().set_compression(Compression::UNCOMPRESSED).build()?;
    Ok(Box::new(Zstd { pages: open(&as_it_is)?, most: chunk.uncompressed_size().unsigned_abs() }))
}

impl Length for Seekable {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for Seekable {
    type T = BufReader<Span>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        Ok(BufReader::new(self.span(start..self.length)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        Ok(self.bytes(start, length)?.into())
    }
}

struct Zstd {
    pages: SerializedPageReader<Seekable>,
    /// The bytes of all the pages together.
    most: u64,
}

impl PageReader for Zstd {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let mut page = self.pages.get_next_page()?;
        let (bytes, levels) = match &mut page {
            None | Some(Page::DataPageV2 { is_compressed: false, .. }) => return Ok(page),
            Some(Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. }) => (buf, 0),
            // Its levels stand before the compressed values.
            Some(Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. }) => {
                (buf, *def_levels_byte_len as usize + *rep_levels_byte_len as usize)
            }
        };
        let (levels, mut frames) = bytes.split_at(levels.min(bytes.len()));
        let mut plain = levels.to_vec();
        while !frames.is_empty() {
            let frame = StreamingDecoder::new(&mut frames)
                .map_err(|error| ParquetError::External(error.into()))?;
            frame.take(self.most).read_to_end(&mut plain)?;
        }
        *bytes = plain.into();
        Ok(page)
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.pages.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.pages.skip_next_page()
    }
}

impl Iterator for Zstd {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

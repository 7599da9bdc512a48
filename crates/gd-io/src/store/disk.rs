//! The temporary file. It has no name, so it is gone however the process ends.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use memmap2::{Mmap, MmapOptions};

use super::{ALIGNMENT, locked};
use crate::error::{Cause, Error, Result};

const PAGE: u64 = 4096;

pub(crate) struct Disk {
    pub file: File,
    folder: PathBuf,
    /// Where each unused stretch starts and ends. The last has no end.
    free: Mutex<BTreeMap<u64, u64>>,
}

/// A stretch of the file, which is used again once this is dropped.
pub(crate) struct Extent {
    disk: Arc<Disk>,
    range: Range<u64>,
}

/// Maps a part of a file.
pub(crate) fn map(file: &File, start: u64, length: usize) -> io::Result<Mmap> {
    // SAFETY: the mapping is read-only, and is read as types of which every bit pattern is valid.
    // It rests on the bytes not changing meanwhile. An extent is not written while it is mapped,
    // and the docs ask the same for a user's file.
    #[expect(unsafe_code)]
    unsafe {
        MmapOptions::new().offset(start).len(length).map(file)
    }
}

impl Disk {
    /// In `TMPDIR`, or else in `/var/tmp`, since `/tmp` is often memory itself.
    pub fn new() -> Result<Self> {
        let open = |folder: PathBuf| match tempfile::tempfile_in(&folder) {
            Ok(file) => Ok(Self { file, folder, free: Mutex::new([(0, u64::MAX)].into()) }),
            Err(error) => Err(Cause::TemporaryFile { folder, error }.into()),
        };
        let is_open = cfg!(unix) && std::env::var_os("TMPDIR").is_none();
        let on_disk = is_open.then(|| open("/var/tmp".into()).ok()).flatten();
        on_disk.map_or_else(|| open(std::env::temp_dir()), Ok)
    }

    pub fn failure(&self, error: io::Error) -> Error {
        Cause::TemporaryFile { folder: self.folder.clone(), error }.into()
    }

    /// Writes the arrays one after another, each aligned, into the first stretch that holds them.
    pub fn write(self: &Arc<Self>, arrays: &[&[u8]]) -> Result<Extent> {
        let padded = |array: &[u8]| array.len().next_multiple_of(ALIGNMENT);
        let length = arrays.iter().map(|array| padded(array) as u64).sum::<u64>();
        let mut free = locked(&self.free);
        let taken = length.max(1).next_multiple_of(PAGE);
        let fits = free.iter().find(|&(start, end)| end - start >= taken);
        let (&start, &end) = fits.expect("the last stretch has no end");
        let mut file = &self.file;
        let mut write = || {
            file.seek(SeekFrom::Start(start))?;
            arrays.iter().try_for_each(|array| {
                file.write_all(array)?;
                file.write_all(&[0; ALIGNMENT][..padded(array) - array.len()])
            })
        };
        write().map_err(|error| self.failure(error))?;
        free.remove(&start);
        free.extend((start + taken < end).then_some((start + taken, end)));
        Ok(Extent { disk: self.clone(), range: start..start + taken })
    }
}

impl Extent {
    /// Maps the arrays that were written, which have these lengths.
    pub fn load(self: &Arc<Self>, lengths: &[usize]) -> io::Result<Vec<Bytes>> {
        struct Loaded(Mmap, #[expect(dead_code, reason = "it keeps the bytes")] Arc<Extent>);
        impl AsRef<[u8]> for Loaded {
            fn as_ref(&self) -> &[u8] {
                &self.0
            }
        }
        let padded = |length: &usize| length.next_multiple_of(ALIGNMENT);
        let mapped = map(&self.disk.file, self.range.start, lengths.iter().map(padded).sum())?;
        let mut rest = Bytes::from_owner(Loaded(mapped, self.clone()));
        Ok(lengths.iter().map(|length| rest.split_to(padded(length)).slice(..*length)).collect())
    }
}

impl Drop for Extent {
    fn drop(&mut self) {
        let (mut free, Range { start, end }) = (locked(&self.disk.free), self.range.clone());
        let end = free.remove(&end).unwrap_or(end);
        let before = free.range(..start).next_back().filter(|(_, its_end)| **its_end == start);
        let start = before.map_or(start, |(&its_start, _)| its_start);
        free.insert(start, end);
    }
}

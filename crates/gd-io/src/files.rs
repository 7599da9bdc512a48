//! Which files make a table, and the means with which to read them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gd_ranks::Ranks;

use crate::{Error, Opened, Options};

/// How far all ranks together have read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Progress {
    /// Rows so far.
    pub rows: usize,
    /// Bytes of the files so far.
    pub bytes: u64,
    /// Bytes of the files in all, unless one is a pipe.
    pub total_bytes: Option<u64>,
}

/// Files that are read as one table.
#[derive(Clone)]
pub struct Files(pub(crate) Vec<PathBuf>);

#[expect(missing_docs)]
impl Files {
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self(paths.into_iter().map(|path| path.as_ref().into()).collect())
    }
    pub fn others(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self::new(paths)
    }
    pub fn memory(self, _bytes: usize) -> Self {
        self
    }
    pub fn ranks(self, _ranks: Arc<dyn Ranks>) -> Self {
        self
    }
    pub fn progress(self, _report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self
    }
    pub fn open(&self, options: &Options) -> Result<Opened, Error> {
        crate::open(&self.0[0], options)
    }
}

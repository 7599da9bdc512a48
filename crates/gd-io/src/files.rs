//! Which files make a table, and the means with which to read them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gd_ranks::{Alone, Ranks};

use crate::error::Result;
use crate::formats::{Hints, Unread};
use crate::job::{Job, Progress, Report};
use crate::store::{Budget, Store};

/// Files that are read as one table, within a budget of memory.
///
/// Their columns are matched by name. Rows that do not fit in the budget go to a temporary file.
///
/// ```
/// use gd_io::{Files, Options};
///
/// # let folder = std::env::temp_dir().join("gd-io-files-example");
/// # std::fs::create_dir_all(&folder)?;
/// # std::env::set_current_dir(folder)?;
/// std::fs::write("may.csv", "x,y\n1,3\n2,5\n")?;
/// std::fs::write("june.csv", "y,x\n9,4\n")?;
/// let options = Options::target("y");
/// let files = Files::new(["may.csv", "june.csv"]).memory(100_000_000);
/// let blocks = files.open(&options)?.blocks(&options)?;
/// let mut sum = 0.0;
/// for block in 0..blocks.len() {
///     sum += blocks.get(block)?.target().iter().sum::<f64>();
/// }
/// assert_eq!(sum, 17.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Files {
    paths: Vec<PathBuf>,
    memory: Option<usize>,
    ranks: Arc<dyn Ranks>,
    report: Option<Report>,
    /// Made when the first file is opened.
    store: Arc<OnceLock<Arc<Store>>>,
}

impl Files {
    /// The path `-` is standard input. The content decides the format, which all must share.
    pub fn new(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let paths = paths.into_iter().map(|path| path.as_ref().into()).collect();
        Self { paths, memory: None, ranks: Arc::new(Alone), report: None, store: Arc::default() }
    }

    /// One file, all of which is held in memory.
    pub(crate) fn in_memory(path: &Path) -> Self {
        Self::new([path]).memory(Budget::NONE.0)
    }

    /// Another table, such as one to test on, that is read alike and shares this one's budget.
    #[must_use]
    pub fn others(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self { paths: Self::new(paths).paths, ..self.clone() }
    }

    /// The budget of each rank, in bytes. By default it is three quarters of the memory that the
    /// machine, the control group and `ulimit` leave, shared among the ranks on one host.
    #[must_use]
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: Some(bytes), store: Arc::default(), ..self }
    }

    /// Shares the rows among ranks, in order. All must read the same files with the same calls, and
    /// all get the same schema, the same notes and the same errors.
    #[must_use]
    pub fn ranks(self, ranks: Arc<dyn Ranks>) -> Self {
        Self { ranks, store: Arc::default(), ..self }
    }

    /// Reports, often and on the calling thread, how much of the files has been parsed.
    #[must_use]
    pub fn progress(self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { report: Some(Arc::new(report)), ..self }
    }

    pub(crate) fn unread(&self, hints: Hints) -> Result<Unread> {
        let store =
            self.store.get_or_init(|| Store::new(Budget::agreed(self.memory, &*self.ranks)).into());
        let job =
            Job { ranks: self.ranks.clone(), store: store.clone(), report: self.report.clone() };
        Unread::open(job, self.paths.clone(), hints)
    }
}

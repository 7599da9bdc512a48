//! The means of one reading: its threads, its ranks and its store.

mod pace;

use std::sync::Arc;

use gd_ranks::{Alone, Ranks};
use rayon::prelude::*;
use serde::{Serialize, de::DeserializeOwned};

use crate::error::Result;
use crate::store::Store;
pub(crate) use pace::Pace;
pub use pace::Progress;

pub(crate) type Report = Arc<dyn Fn(Progress) + Send + Sync>;

/// What can go from one rank to another.
pub(crate) trait Message: Serialize + DeserializeOwned + Send {}
impl<T: Serialize + DeserializeOwned + Send> Message for T {}

/// Every rank's value, in the order of the ranks.
pub(crate) fn gather<T: Message>(ranks: &dyn Ranks, mine: T) -> Vec<T> {
    if ranks.count() == 1 {
        return vec![mine];
    }
    let all = ranks.gather(&postcard::to_stdvec(&mine).expect("messages are plain data"));
    let read =
        |bytes: Vec<u8>| postcard::from_bytes(&bytes).expect("the ranks make the same calls");
    all.into_iter().map(read).collect()
}

#[derive(Clone)]
pub(crate) struct Job {
    pub ranks: Arc<dyn Ranks>,
    pub store: Arc<Store>,
    pub report: Option<Report>,
}

impl Job {
    /// For work that each rank does in full, unreported.
    pub fn alone(&self) -> Self {
        Self { ranks: Arc::new(Alone), store: self.store.clone(), report: None }
    }

    pub fn gather<T: Message>(&self, mine: T) -> Vec<T> {
        gather(&*self.ranks, mine)
    }

    /// Works on the items in parallel, and delivers the results in order. Only the calling thread
    /// takes items and delivers, and only a few of each are in memory at a time.
    pub fn pipeline<I: Send, O: Send>(
        &self,
        items: impl Iterator<Item = Result<I>>,
        work: impl Fn(I) -> Result<O> + Sync,
        mut deliver: impl FnMut(O) -> Result<()>,
    ) -> Result<()> {
        /// Fewer items are not worth starting threads for.
        const FEW: usize = 3;
        let mut items = items.fuse();
        let mut wave = Vec::from_iter(items.by_ref().take(FEW));
        if wave.len() < FEW || rayon::current_num_threads() == 1 {
            return wave.into_iter().chain(items).try_for_each(|item| deliver(work(item?)?));
        }
        // While one wave is worked on, the one before is delivered and the one after is taken.
        let mut done: Vec<Result<O>> = Vec::new();
        while !(wave.is_empty() && done.is_empty()) {
            let (current, earlier) = (std::mem::take(&mut wave), std::mem::take(&mut done));
            rayon::in_place_scope(|scope| {
                let results = current.into_par_iter().with_max_len(1).map(|item| work(item?));
                scope.spawn(|_| results.collect_into_vec(&mut done));
                earlier.into_iter().try_for_each(|result| deliver(result?))?;
                wave.extend(items.by_ref().take(self.store.budget.parts_at_once()));
                Result::<()>::Ok(())
            })?;
        }
        Ok(())
    }
}

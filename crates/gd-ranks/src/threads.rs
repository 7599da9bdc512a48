//! Ranks as threads of one process.

use crate::Ranks;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};

/// A channel to and from each rank. They close when a rank ends, so that no other waits for it for ever.
struct Thread {
    rank: usize,
    to: Vec<Sender<Vec<u8>>>,
    from: Mutex<Vec<Receiver<Vec<u8>>>>,
}

impl Ranks for Thread {
    fn rank(&self) -> usize {
        self.rank
    }

    fn count(&self) -> usize {
        self.to.len()
    }

    fn gather(&self, mine: &[u8]) -> Vec<Vec<u8>> {
        const ENDED: &str = "another rank has ended early";
        let from = self.from.lock().unwrap_or_else(PoisonError::into_inner);
        self.to.iter().for_each(|to| to.send(mine.to_vec()).expect(ENDED));
        from.iter().map(|from| from.recv().expect(ENDED)).collect()
    }
}

/// Runs `work` as each of `count` ranks, on a thread of its own, and returns their results in order.
/// Ranks wait for each other, so work that uses `rayon` needs a pool for each.
///
/// # Panics
/// If a rank panics, or ends while another still waits for it.
pub fn on_threads<T: Send>(count: usize, work: impl Fn(Arc<dyn Ranks>) -> T + Sync) -> Vec<T> {
    let mut to = vec![Vec::new(); count];
    let mut listen = |_| {
        let connect = |to: &mut Vec<_>| {
            let (sender, receiver) = channel();
            to.push(sender);
            receiver
        };
        Mutex::new(to.iter_mut().map(connect).collect())
    };
    let from = Vec::from_iter((0..count).map(&mut listen));
    std::thread::scope(|scope| {
        let start = |(rank, (to, from))| {
            let (ranks, work) = (Arc::new(Thread { rank, to, from }), &work);
            scope.spawn(move || work(ranks))
        };
        let threads = Vec::from_iter(to.into_iter().zip(from).enumerate().map(start));
        let ended = threads.into_iter().map(|thread| thread.join());
        ended.map(|end| end.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

//! What *ranks*, processes that each hold a share of the rows, need of each other.

mod threads;

pub use threads::on_threads;

/// One rank's view of all. Every rank must make the same calls in the same order, one at a time, and
/// all get the same result, to the bit.
pub trait Ranks: Send + Sync {
    /// This rank's number, from 0.
    fn rank(&self) -> usize;

    /// The number of ranks.
    fn count(&self) -> usize;

    /// Every rank's bytes, in the order of the ranks.
    fn gather(&self, mine: &[u8]) -> Vec<Vec<u8>>;

    /// Replaces each value by its sum over the ranks.
    fn sum(&self, values: &mut [f64]) {
        merge(self, values, |a, b| a + b);
    }

    /// Replaces each value by its maximum over the ranks.
    fn max(&self, values: &mut [f64]) {
        merge(self, values, f64::max);
    }
}

fn merge(ranks: &(impl Ranks + ?Sized), values: &mut [f64], merge: fn(f64, f64) -> f64) {
    let mine = Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
    for (rank, theirs) in ranks.gather(&mine).iter().enumerate() {
        assert_eq!(theirs.len(), mine.len(), "the ranks have made different calls");
        for (value, &bytes) in values.iter_mut().zip(theirs.as_chunks().0) {
            let theirs = f64::from_le_bytes(bytes);
            *value = if rank == 0 { theirs } else { merge(*value, theirs) };
        }
    }
}

/// The only rank.
#[derive(Clone, Copy, Debug, Default)]
pub struct Alone;

impl Ranks for Alone {
    fn rank(&self) -> usize {
        0
    }

    fn count(&self) -> usize {
        1
    }

    fn gather(&self, mine: &[u8]) -> Vec<Vec<u8>> {
        vec![mine.to_vec()]
    }

    fn sum(&self, _: &mut [f64]) {}

    fn max(&self, _: &mut [f64]) {}
}

/// `result`, unless any rank has an error. All then fail alike, with the error of the first such rank,
/// which the others make from its message.
///
/// # Errors
/// If any rank has one.
pub fn agree<T, E: std::fmt::Display>(
    ranks: &dyn Ranks,
    result: Result<T, E>,
    from_message: impl FnOnce(String) -> E,
) -> Result<T, E> {
    if ranks.count() == 1 {
        return result;
    }
    // The mark tells an empty message from none.
    let mine = result.as_ref().err().map(|error| format!("!{error:#}")).unwrap_or_default();
    let mut messages = ranks.gather(mine.as_bytes()).into_iter().enumerate();
    match messages.find(|(_, message)| !message.is_empty()) {
        Some((rank, message)) if rank != ranks.rank() => {
            Err(from_message(String::from_utf8_lossy(&message[1..]).into()))
        }
        _ => result,
    }
}

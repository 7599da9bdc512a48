use gd_core::{Batch, Sampler};
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

/// Batches in a new random order every epoch, each row once. The order follows from the seed and the
/// epoch, so a checkpoint needs no generator state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shuffled {
    size: usize,
    seed: u64,
    #[serde(skip)]
    epoch: u64,
    #[serde(skip)]
    order: Vec<usize>,
}

impl Shuffled {
    /// Batches of `size` rows.
    pub fn new(size: usize, seed: u64) -> Self {
        Self { size, seed, epoch: 0, order: vec![] }
    }
}

impl Sampler for Shuffled {
    #[inline]
    fn size(&self) -> usize {
        self.size
    }

    #[inline]
    fn order(&mut self, epoch: u64, rows: usize) -> Batch<'_> {
        if (self.epoch, self.order.len()) != (epoch, rows) {
            self.epoch = epoch;
            permute(&mut self.order, rows, self.seed, epoch);
        }
        Batch::List(&self.order)
    }
}

/// Fills `order` with a permutation of `0..rows`.
pub(crate) fn permute(order: &mut Vec<usize>, rows: usize, seed: u64, stream: u64) {
    order.clear();
    order.extend(0..rows);
    order.shuffle(&mut crate::random(seed, stream));
}

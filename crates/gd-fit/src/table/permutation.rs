//! A random order that is computed and not stored.

use crate::vectors::hash;

/// Four rounds make a Feistel network look random (Luby and Rackoff, 1988).
const ROUNDS: u64 = 4;

/// Where `index` goes in the permutation of `0..count` that follows from `key`. A Feistel network permutes
/// the numbers of an even number of bits, and is repeated until it returns to one below `count`.
pub(crate) fn permuted(mut index: usize, count: usize, key: u64) -> usize {
    let half = (count.max(16) - 1).ilog2() / 2 + 1;
    let (size, key) = (1usize << half, hash(key).to_bits());
    loop {
        let (left, right) =
            (0..ROUNDS).fold((index >> half, index % size), |(left, right), round| {
                let mixed = hash(key.wrapping_add(ROUNDS * right as u64 + round));
                (right, left ^ (mixed * size as f64) as usize)
            });
        index = left << half | right;
        if index < count {
            return index;
        }
    }
}

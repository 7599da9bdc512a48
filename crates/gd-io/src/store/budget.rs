//! How a budget of memory is shared out.
//!
//! Parsed rows may take half, the parts that are being worked on a quarter, and the columns' lists
//! of spellings a quarter.

use crate::error::{Cause, Result};

/// Below this, even the buffers that read a file do not fit.
const LEAST: usize = 1_000_000;
/// A part may take this many times the bytes of its text, and two waves of parts are held at once.
const GROWTH: usize = 4;
/// Large enough that a pass hardly feels the cost of mapping a block.
const BLOCK: usize = 4 << 20;

/// Bytes of memory for one rank.
#[derive(Clone, Copy)]
pub(crate) struct Budget(pub usize);

impl Budget {
    pub const NONE: Self = Self(usize::MAX);

    /// Refuses a budget that cannot hold a few dozen rows of this many cells.
    pub fn check(self, width: usize) -> Result<()> {
        let (budget, least) = (self.0, LEAST.max(32 * size_of::<f64>() * width));
        if budget < least { Err(Cause::Budget { budget, least }.into()) } else { Ok(()) }
    }

    /// The bytes of text that are parsed into one part.
    pub fn text(self) -> usize {
        (self.0 / 256).clamp(1 << 12, 1 << 20)
    }

    /// The bytes of numbers in one part.
    pub fn part(self) -> usize {
        2 * self.text()
    }

    pub fn parts_at_once(self) -> usize {
        (self.0 / 4 / (2 * GROWTH * self.text())).min(4 * rayon::current_num_threads())
    }

    /// The most that may be held while rows are parsed.
    pub fn parsed(self) -> usize {
        self.0 / 2
    }

    /// The most that may be held once there is a matrix too.
    pub fn matrix(self) -> usize {
        self.0 / 4 * 3
    }

    /// The bytes for the spellings of each of this many columns.
    pub fn spellings(self, columns: usize) -> usize {
        self.0 / 4 / columns.max(1)
    }

    /// The bytes in a block of a matrix. A pass spends time on each column of each block, so wide
    /// blocks are larger. Two for each thread, and a few more, fit in half of the budget.
    pub fn block(self, width: usize) -> usize {
        BLOCK.max(100 * width).min(self.0 / 4 / (rayon::current_num_threads() + 2))
    }
}

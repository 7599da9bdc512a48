//! Working memory that each thread keeps, so that a step allocates nothing.

use std::cell::RefCell;

/// Larger buffers are given back; next to the work they serve, allocating them costs little.
const KEPT: usize = 1 << 21;
/// Values in a cache line.
const LINE: usize = 8;

thread_local! {
    static SPARE: RefCell<Vec<Vec<f64>>> = const { RefCell::new(Vec::new()) };
}

/// A buffer that starts on a cache line and holds whatever its last user left.
pub(crate) struct Scratch(Vec<f64>);

impl Scratch {
    pub fn new() -> Self {
        Self(SPARE.with_borrow_mut(Vec::pop).unwrap_or_default())
    }

    #[inline]
    pub fn take(&mut self, len: usize) -> &mut [f64] {
        if self.0.len() < len + LINE {
            self.0 = vec![0.0; len + LINE];
        }
        let start = self.0.as_ptr().align_offset(LINE * size_of::<f64>()).min(LINE);
        &mut self.0[start..start + len]
    }

    #[inline]
    pub fn zeros(&mut self, len: usize) -> &mut [f64] {
        let buffer = self.take(len);
        buffer.fill(0.0);
        buffer
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.0.len() <= KEPT {
            SPARE.with_borrow_mut(|spare| spare.push(std::mem::take(&mut self.0)));
        }
    }
}

//! Running out of memory, wherever it happens, ends in a message and not in an abort.

use std::alloc::{GlobalAlloc, Layout, System};

#[global_allocator]
static ALLOCATOR: Checked = Checked;

/// The system's allocator. Stable Rust has no other hook for a failed allocation.
struct Checked;

// SAFETY: each method hands its arguments to `System` unchanged, and returns that result or exits.
#[expect(unsafe_code)]
unsafe impl GlobalAlloc for Checked {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

/// glibc reserves 64 MB of addresses for each thread's arena, which would use up a cap such as `ulimit -v`.
/// Under one, all threads share an arena.
pub fn spare_addresses() {
    // SAFETY: `getrlimit` writes only to `cap`, and `mallopt` takes plain numbers.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code)]
    unsafe {
        let mut cap = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
        libc::getrlimit(libc::RLIMIT_AS, &mut cap);
        if cap.rlim_cur != libc::RLIM_INFINITY {
            libc::mallopt(libc::M_ARENA_MAX, 1);
        }
    }
}

fn granted(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        // Holding the lock to the end keeps other threads from repeating the message.
        let _stderr = std::io::stderr().lock();
        crate::output::aside("error: there is not enough memory for this job\n");
        std::process::exit(2);
    }
    block
}

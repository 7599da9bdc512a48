//! Where arrays are kept: in memory while the budget lasts, and then in a temporary file.

mod available;
mod budget;
mod disk;

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytemuck::Pod;
use bytes::{Bytes, BytesMut};

use crate::error::Result;
pub(crate) use budget::Budget;
use disk::Extent;
pub(crate) use disk::{Disk, map};

/// Arrays start on a cache line.
const ALIGNMENT: usize = 64;
/// Arrays are packed into slabs, large enough to get huge pages and to go back to the system.
const SLAB: usize = 32 << 20;

pub(crate) struct Store {
    pub budget: Budget,
    held: Arc<AtomicUsize>,
    /// What is left of the latest slab.
    slab: Mutex<BytesMut>,
    disk: Mutex<Option<Arc<Disk>>>,
}

/// Bytes that count against the budget until this is dropped.
pub(crate) struct Lease(Arc<AtomicUsize>, usize);

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.fetch_sub(self.1, Relaxed);
    }
}

/// Some arrays that belong together.
pub(crate) enum Record {
    Memory { arrays: Vec<Bytes>, _lease: Lease },
    Disk { extent: Arc<Extent>, lengths: Vec<usize> },
}

impl Record {
    pub fn load(&self) -> io::Result<Vec<Bytes>> {
        match self {
            Self::Memory { arrays, .. } => Ok(arrays.clone()),
            Self::Disk { extent, lengths } => extent.load(lengths),
        }
    }
}

impl Store {
    pub fn new(budget: Budget) -> Self {
        Self { budget, held: Arc::default(), slab: Mutex::default(), disk: Mutex::default() }
    }

    /// `None` if more than `limit` would then be held.
    pub fn lease(&self, bytes: usize, limit: usize) -> Option<Lease> {
        let add = |held: usize| held.checked_add(bytes).filter(|&held| held <= limit);
        self.held.fetch_update(Relaxed, Relaxed, add).ok().map(|_| Lease(self.held.clone(), bytes))
    }

    /// Keeps the arrays in memory if there is room.
    pub fn keep(&self, arrays: &[Bytes]) -> Result<Record> {
        let size = arrays.iter().map(|array| array.len() + ALIGNMENT).sum();
        let Some(lease) = self.lease(size, self.budget.parsed()) else { return self.write(arrays) };
        let (held, most) = (self.held.load(Relaxed), SLAB.min(self.budget.0 / 16));
        // A small table is not worth a copy, and a small record should keep no slab alive.
        if held < most / 4 || size < most / 512 {
            return Ok(Record::Memory { arrays: arrays.into(), _lease: lease });
        }
        let mut slab = locked(&self.slab);
        if slab.capacity() < size {
            *slab = Bytes::from(reserved(most.max(size))?).into();
        }
        let copy = |array: &Bytes| {
            let padding = slab.as_ptr().addr().wrapping_neg() % ALIGNMENT;
            slab.resize(padding, 0);
            slab.extend_from_slice(array);
            slab.split().freeze().slice(padding..)
        };
        Ok(Record::Memory { arrays: arrays.iter().map(copy).collect(), _lease: lease })
    }

    /// Copies the arrays to the temporary file.
    pub fn write(&self, arrays: &[impl AsRef<[u8]>]) -> Result<Record> {
        let arrays = &Vec::from_iter(arrays.iter().map(AsRef::as_ref));
        let mut disk = locked(&self.disk);
        let disk = match &mut *disk {
            Some(disk) => disk,
            none => none.insert(Disk::new()?.into()),
        };
        let lengths = arrays.iter().map(|array| array.len()).collect();
        Ok(Record::Disk { extent: disk.write(arrays)?.into(), lengths })
    }

    /// Lets the latest slab go with its records.
    pub fn close_slab(&self) {
        *locked(&self.slab) = BytesMut::new();
    }
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The bytes of a vector, without a copy.
pub(crate) fn bytes<T: Pod + Send>(items: Vec<T>) -> Bytes {
    struct Owner<T>(Vec<T>);
    impl<T: Pod> AsRef<[u8]> for Owner<T> {
        fn as_ref(&self) -> &[u8] {
            bytemuck::cast_slice(&self.0)
        }
    }
    if items.is_empty() { Bytes::new() } else { Bytes::from_owner(Owner(items)) }
}

/// The items that these bytes were made of.
#[inline]
pub(crate) fn items<T: Pod>(bytes: &[u8]) -> &[T] {
    if bytes.is_empty() { &[] } else { bytemuck::cast_slice(bytes) }
}

/// `Vec::with_capacity`, but running out of memory is an error.
pub(crate) fn reserved<T>(capacity: usize) -> Result<Vec<T>> {
    let mut items = Vec::<T>::new();
    items.try_reserve_exact(capacity)?;
    // Faults on fresh pages would take a third of the time to read a table of numbers.
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = items.as_mut_ptr().cast::<u8>();
        let before = start.addr().wrapping_neg() % HUGE_PAGE;
        let length = (capacity * size_of::<T>()).saturating_sub(before) / HUGE_PAGE * HUGE_PAGE;
        if length > 0 {
            // SAFETY: the range lies within the allocation, and this advice changes no byte of it.
            #[expect(unsafe_code)]
            unsafe {
                libc::madvise(start.add(before).cast(), length, libc::MADV_HUGEPAGE)
            };
        }
    }
    Ok(items)
}

//! The processes that run this command: one, or with the feature `mpi` as many as `mpiexec` started.

use gd_ranks::Ranks;
use serde::Serialize;
use std::num::NonZero;
use std::sync::Arc;

#[cfg(feature = "mpi")]
pub struct Job(Arc<gd_mpi::World>);
#[cfg(not(feature = "mpi"))]
pub struct Job(Arc<gd_ranks::Alone>);

/// What the first of several ranks has exchanged with the others.
#[derive(Clone, Copy, Serialize)]
pub struct Traffic {
    count: usize,
    calls: u64,
    bytes: u64,
}

#[cfg(feature = "mpi")]
impl Job {
    pub fn join() -> anyhow::Result<Self> {
        Ok(Self(gd_mpi::World::join()?.into()))
    }

    pub fn threads(&self) -> Option<NonZero<usize>> {
        NonZero::new(self.0.threads()).filter(|_| self.0.count() > 1)
    }

    pub fn traffic(&self) -> Option<Traffic> {
        let (count, gd_mpi::Traffic { calls, bytes }) = (self.0.count(), self.0.traffic());
        (count > 1).then_some(Traffic { count, calls, bytes })
    }

    pub fn leave(self) {
        self.0.leave();
    }
}

#[cfg(not(feature = "mpi"))]
impl Job {
    pub fn join() -> anyhow::Result<Self> {
        Ok(Self(Arc::default()))
    }

    pub fn threads(&self) -> Option<NonZero<usize>> {
        None
    }

    pub fn traffic(&self) -> Option<Traffic> {
        None
    }

    pub fn leave(self) {}
}

impl Job {
    pub fn ranks(&self) -> Arc<dyn Ranks> {
        self.0.clone()
    }

    /// Whether this process prints and saves.
    pub fn is_first(&self) -> bool {
        self.0.rank() == 0
    }

    /// Whether `holds` on any rank.
    pub fn any(&self, holds: bool) -> bool {
        let mut any = [f64::from(holds)];
        self.0.max(&mut any);
        any[0] > 0.0
    }

    /// `result`, unless any rank has an error.
    pub fn agree<T>(&self, result: anyhow::Result<T>) -> anyhow::Result<T> {
        gd_ranks::agree(&*self.0, result, anyhow::Error::msg)
    }
}

//! The processes that run this command: one, or with the feature `mpi` as many as `mpiexec` started.

#[cfg(feature = "mpi")]
use gd_mpi::World;
use gd_ranks::Ranks;
use serde::Serialize;
use std::num::NonZero;
use std::sync::Arc;

pub struct Job {
    pub ranks: Arc<dyn Ranks>,
    /// The threads for each rank, unless it has the machine to itself.
    pub threads: Option<NonZero<usize>>,
    #[cfg(feature = "mpi")]
    world: Option<Arc<World>>,
}

/// What the first of several ranks has exchanged with the others.
#[derive(Clone, Copy, Serialize)]
pub struct Traffic {
    count: usize,
    calls: u64,
    bytes: u64,
}

impl Job {
    pub fn join() -> anyhow::Result<Self> {
        #[cfg(feature = "mpi")]
        if World::is_launched() {
            let world = Arc::new(World::join()?);
            let threads = NonZero::new(world.threads());
            return Ok(Self { ranks: world.clone(), threads, world: Some(world) });
        }
        Ok(Self {
            ranks: Arc::new(gd_ranks::Alone),
            threads: None,
            #[cfg(feature = "mpi")]
            world: None,
        })
    }

    pub fn traffic(&self) -> Option<Traffic> {
        #[cfg(feature = "mpi")]
        if let Some(gd_mpi::Traffic { calls, bytes }) = self.world.as_deref().map(World::traffic) {
            return Some(Traffic { count: self.ranks.count(), calls, bytes });
        }
        None
    }

    pub fn leave(self) {
        #[cfg(feature = "mpi")]
        self.world.iter().for_each(|world| world.leave());
    }

    /// Whether this process prints and saves.
    pub fn is_first(&self) -> bool {
        self.ranks.rank() == 0
    }

    /// Whether `holds` on any rank.
    pub fn any(&self, holds: bool) -> bool {
        let mut any = [f64::from(holds)];
        self.ranks.max(&mut any);
        any[0] > 0.0
    }

    /// `result`, unless any rank has an error.
    pub fn agree<T>(&self, result: anyhow::Result<T>) -> anyhow::Result<T> {
        gd_ranks::agree(&*self.ranks, result, anyhow::Error::msg)
    }
}

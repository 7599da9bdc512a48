//! The ranks that `mpiexec` started.

use gd_ranks::Ranks;
use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::datatype::PartitionMut;
use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};
use std::io;
use std::mem::ManuallyDrop;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// This process as one of MPI's ranks. Started without `mpiexec`, it is the only one.
///
/// A process that ends without [`leave`](Self::leave), as after an error or a panic, ends the whole job,
/// so that no rank waits for it for ever.
pub struct World {
    rank: usize,
    count: usize,
    neighbours: usize,
    /// Holding it keeps other threads from calling MPI at the same time.
    state: Mutex<State>,
}

struct State {
    universe: Option<ManuallyDrop<Universe>>,
    traffic: Traffic,
}

/// What one rank has sent so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// All-reduces and all-gathers.
    pub calls: u64,
    /// The bytes that it put into them.
    pub bytes: u64,
}

impl World {
    /// Whether a launcher such as `mpiexec` or `srun` started this process. They name its rank in variables
    /// of PMI or PMIx. A program that also runs alone can then spare itself MPI's start.
    pub fn is_launched() -> bool {
        ["PMI_RANK", "PMI_ID", "PMIX_RANK"].iter().any(|name| std::env::var_os(name).is_some())
    }

    /// Starts MPI, which a process can do once.
    ///
    /// # Errors
    /// If MPI was started before or cannot be called from other threads, or if the ranks' processors
    /// have different vector instructions. Those round differently, so the ranks could take different branches.
    pub fn join() -> io::Result<Self> {
        let (universe, _) = mpi::initialize_with_threading(Threading::Serialized)
            .filter(|(_, threading)| *threading >= Threading::Serialized)
            .ok_or_else(|| io::Error::other("MPI is in use already, or does not allow threads"))?;
        let (rank, count) = (universe.world().rank() as usize, universe.world().size() as usize);
        let state =
            State { universe: Some(ManuallyDrop::new(universe)), traffic: Traffic::default() };
        let mut world = Self { rank, count, neighbours: 1, state: state.into() };

        let alike = |mine: String| {
            world.gather(mine.as_bytes()).iter().filter(|theirs| *theirs == mine.as_bytes()).count()
        };
        if alike(instructions()) < count {
            world.leave();
            let cause = "the ranks' processors have different vector instructions; choose machines of one kind";
            return Err(io::Error::other(cause));
        }
        world.neighbours = alike(cores());
        Ok(world)
    }

    /// The threads for each rank: its part of the cores that it shares with others, and the same on all.
    /// Every rank must call it.
    pub fn threads(&self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let mut negated = [-((cores / self.neighbours).max(1) as f64)];
        self.max(&mut negated);
        -negated[0] as usize
    }

    /// What this rank has sent so far.
    pub fn traffic(&self) -> Traffic {
        self.lock().traffic
    }

    /// Waits for all ranks to do the same, and ends MPI. Call it on the thread that joined.
    pub fn leave(&self) {
        self.lock().universe.take().map(ManuallyDrop::into_inner);
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn call<T>(&self, bytes: usize, call: impl FnOnce(SimpleCommunicator) -> T) -> T {
        let mut state = self.lock();
        state.traffic.calls += 1;
        state.traffic.bytes += bytes as u64;
        call(state.universe.as_ref().expect("this rank has left").world())
    }

    /// The standard requires an all-reduce to give every rank the same bits.
    fn reduce(&self, values: &mut [f64], operation: SystemOperation) {
        let mine = values.to_vec();
        self.call(size_of_val(values), |world| world.all_reduce_into(&mine[..], values, operation));
    }
}

impl Ranks for World {
    fn rank(&self) -> usize {
        self.rank
    }

    fn count(&self) -> usize {
        self.count
    }

    fn gather(&self, mine: &[u8]) -> Vec<Vec<u8>> {
        let count =
            |bytes: usize| mpi::Count::try_from(bytes).expect("MPI gathers up to 2 GB at once");
        self.call(mine.len(), |world| {
            let mut lengths = vec![0; self.count];
            world.all_gather_into(&count(mine.len()), &mut lengths[..]);
            let mut edges = vec![0];
            lengths.iter().for_each(|&length| edges.push(edges[edges.len() - 1] + length as usize));
            let starts = Vec::from_iter(edges[..self.count].iter().copied().map(count));
            let mut all = vec![0u8; edges[self.count]];
            world.all_gather_varcount_into(
                mine,
                &mut PartitionMut::new(&mut all[..], lengths, starts),
            );
            edges.windows(2).map(|edges| all[edges[0]..edges[1]].to_vec()).collect()
        })
    }

    fn sum(&self, values: &mut [f64]) {
        self.reduce(values, SystemOperation::sum());
    }

    fn max(&self, values: &mut [f64]) {
        self.reduce(values, SystemOperation::max());
    }
}

/// What decides which vector code runs.
fn instructions() -> String {
    #[cfg(target_arch = "x86_64")]
    let found = [
        is_x86_feature_detected!("avx2"),
        is_x86_feature_detected!("avx512f"),
        is_x86_feature_detected!("avx512vbmi2"),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let found = ();
    format!("{} {found:?}", std::env::consts::ARCH)
}

/// The machine and, on Linux, the cores that a launcher has bound this process to.
fn cores() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let allowed = status.lines().find(|line| line.starts_with("Cpus_allowed:")).unwrap_or_default();
    mpi::environment::processor_name().unwrap_or_default() + allowed
}

//! The budget that follows from the memory that is free.

use gd_ranks::Ranks;

use super::Budget;
use crate::job::gather;

/// What is assumed where the system does not tell.
const UNKNOWN: u64 = 4 << 30;

impl Budget {
    /// The given bytes, or else three quarters of what this rank could have. All ranks take the least.
    pub fn agreed(given: Option<usize>, ranks: &dyn Ranks) -> Self {
        let host = if ranks.count() > 1 { system::host() } else { None };
        let neighbours = gather(ranks, host.clone()).iter().filter(|it| **it == host).count();
        let available = || {
            let shared = system::free().unwrap_or(UNKNOWN) / neighbours as u64;
            let bytes = system::address_space().map_or(shared, |own| own.min(shared));
            usize::try_from(bytes / 4 * 3).unwrap_or(usize::MAX / 2)
        };
        Self(gather(ranks, given.unwrap_or_else(available)).into_iter().min().unwrap_or_default())
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn host() -> Option<String> {
        sysinfo::System::host_name()
    }

    pub fn free() -> Option<u64> {
        let mut system = sysinfo::System::new();
        system.refresh_memory();
        Some(system.available_memory()).filter(|&bytes| bytes > 0)
    }

    pub fn address_space() -> Option<u64> {
        None
    }
}

/// Not `sysinfo`, which knows neither nested control groups nor a process's limits.
#[cfg(target_os = "linux")]
mod system {
    use std::fs::read_to_string;
    use std::path::Path;

    /// What a thread reserves: its stack, and an arena of glibc's allocator.
    const THREAD: u64 = 66 << 20;

    /// The number after `key` at the start of a line.
    fn number(file: impl AsRef<Path>, key: &str) -> Option<u64> {
        let text = read_to_string(file).ok()?;
        text.lines()
            .find_map(|line| line.strip_prefix(key)?.split_whitespace().next()?.parse().ok())
    }

    pub fn host() -> Option<String> {
        read_to_string("/proc/sys/kernel/random/boot_id").ok()
    }

    /// The least that the machine, the process's control group or any group above it has left.
    pub fn free() -> Option<u64> {
        let mut least = 1024 * number("/proc/meminfo", "MemAvailable:")?;
        for line in read_to_string("/proc/self/cgroup").unwrap_or_default().lines() {
            let (root, limits, used, path) = match Vec::from_iter(line.splitn(3, ':'))[..] {
                [_, "", path] => ("", &["memory.max", "memory.high"][..], "anon ", path),
                [_, "memory", path] => {
                    ("/memory", &["memory.limit_in_bytes"][..], "total_rss ", path)
                }
                _ => continue,
            };
            for group in Path::new(path).ancestors() {
                let folder = format!("/sys/fs/cgroup{root}{}", group.display());
                for limit in limits.iter().filter_map(|file| number(format!("{folder}/{file}"), ""))
                {
                    let used = number(format!("{folder}/memory.stat"), used).unwrap_or(0);
                    least = least.min(limit.saturating_sub(used));
                }
            }
        }
        Some(least)
    }

    /// What `ulimit -v` and `ulimit -d` leave. The allocator makes do with fewer arenas if it must.
    pub fn address_space() -> Option<u64> {
        let used = |key| 1024 * number("/proc/self/status", key).unwrap_or(0);
        let left = |limit, now| {
            let limit = number("/proc/self/limits", limit)?;
            // Threads may or may not have their arenas yet.
            let needed = used("VmData:") + used("VmExe:") + used("VmLib:");
            let threads = THREAD * rayon::current_num_threads() as u64;
            let left = limit.saturating_sub(used(now).max(needed + threads));
            Some(left.max(limit.saturating_sub(used(now)) / 8))
        };
        let limits = [left("Max address space", "VmSize:"), left("Max data size", "VmData:")];
        limits.into_iter().flatten().min()
    }
}

//! The workloads that the benchmarks share with the comparison in `peers/`.

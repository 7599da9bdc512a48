//! The settings that the benchmarks in this folder share.

use criterion::Criterion;
use std::time::Duration;

/// Measures briefly, unless the command line says otherwise.
pub fn criterion() -> Criterion {
    let brief = Criterion::default().sample_size(10).nresamples(2000);
    let brief = brief.warm_up_time(Duration::from_millis(100));
    brief.measurement_time(Duration::from_millis(400)).configure_from_args()
}

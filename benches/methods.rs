//! A step of every method, on an objective that costs next to nothing.

mod brief;

use criterion::{SamplingMode, criterion_main};
use gd_benches::Bowl;
use gd_core::{AnyMethod, Descent, Method, Stride};
use std::time::{Duration, Instant};

fn methods() {
    let mut criterion = brief::criterion();
    let mut group = criterion.benchmark_group("methods");
    group.sampling_mode(SamplingMode::Flat);
    for (dimension, steps) in [(2, 1000), (1000, 1000), (1_000_000, 20)] {
        let bowl = Bowl::new(dimension, 1e4);
        for method in AnyMethod::all() {
            let descent = Descent::new(&bowl, method).steps(steps);
            let searches = method.stride() == Stride::Searched;
            let descent = if searches { descent } else { descent.rate(1e-6) };
            let start = || descent.clone().start(vec![1.0; dimension]).unwrap();
            group.bench_function(format!("{}/{dimension}", method.name()), |bencher| {
                // A search may arrive early, so the time is divided by the steps that were taken.
                bencher.iter_custom(|wanted| {
                    let (mut taken, mut time) = (0, Duration::ZERO);
                    while taken < wanted.max(steps) {
                        let (mut run, began) = (start(), Instant::now());
                        taken += run.advance(steps);
                        time += began.elapsed();
                    }
                    time.mul_f64(wanted as f64 / taken as f64)
                });
            });
        }
    }
}

criterion_main!(methods);

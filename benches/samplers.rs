//! An epoch of plain descent on a logistic loss with each sampler, and the shuffle alone.

mod brief;

use criterion::{Bencher, Throughput, criterion_main};
use gd_benches::{Columns, Data, Recipe};
use gd_core::{Descent, FullBatch, InOrder, Plain, Sampler};
use gd_data::Shuffled;
use gd_problems::Loss;
use std::cell::LazyCell;

fn epoch(bencher: &mut Bencher, data: &Data, sampler: impl Sampler) {
    let (problem, steps) = (data.problem(Loss::Logistic), sampler.steps_per_epoch(data.y.len()));
    let descent = Descent::new(&problem, Plain).rate(1e-3).batches(sampler).steps(u64::MAX);
    let mut run = descent.start(problem.zeros()).unwrap();
    bencher.iter(|| assert_eq!(run.advance(steps), steps));
}

fn samplers() {
    let mut criterion = brief::criterion();
    let dense = Columns::Normal(0.0);
    for (rows, columns, kind) in
        [(100, 3, dense), (200_000, 100, dense), (200_000, 50_000, Columns::Sparse)]
    {
        let data = LazyCell::new(|| Recipe(rows, columns, kind, Loss::Logistic).generate());
        let mut group = criterion.benchmark_group(format!("samplers/{rows}x{columns}"));
        group.throughput(Throughput::Elements(rows as u64));
        group.bench_function("full-batch", |b| epoch(b, &data, FullBatch));
        for size in [1, 64] {
            group.bench_function(format!("in-order/{size}"), |b| epoch(b, &data, InOrder(size)));
            group.bench_function(format!("shuffled/{size}"), |b| {
                epoch(b, &data, Shuffled::new(size, 0))
            });
        }
        let (mut shuffled, mut epochs) = (Shuffled::new(1, 0), 0..);
        group.bench_function("shuffle-alone", |b| {
            b.iter(|| epochs.next().map(|epoch| shuffled.order(epoch, rows).row(0)));
        });
    }
}

criterion_main!(samplers);

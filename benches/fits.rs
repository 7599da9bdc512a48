//! Each kind of fit with default settings, small and large.

mod brief;

use criterion::{SamplingMode, criterion_main};
use gd_benches::{Columns::*, Recipe, converged, decay_curve, fit};
use gd_fit::{Covariance, Fit};
use gd_problems::Loss::*;
use std::cell::LazyCell;

fn fits() {
    let mut criterion = brief::criterion();
    let mut group = criterion.benchmark_group("fits");
    group.sampling_mode(SamplingMode::Flat);
    for (rows, dense_columns, sparse_columns) in [(100, 3, 1000), (200_000, 100, 50_000)] {
        let l2 = 1.0 / rows as f64;
        for (name, kind, loss, (l1, l2)) in [
            ("least-squares", Normal(0.5), Squared, (0.0, 0.0)),
            ("ridge", Normal(0.5), Squared, (0.0, 0.01)),
            ("lasso", Normal(0.5), Squared, (0.05, 0.0)),
            ("logistic", Normal(0.5), Logistic, (0.0, l2)),
            ("logistic-l1", Normal(0.5), Logistic, (0.005, 0.0)),
            ("logistic-raw-units", RawUnits, Logistic, (0.0, l2)),
            ("logistic-sparse", Sparse, Logistic, (0.0, l2)),
            ("binomial", Normal(0.5), Binomial, (0.0, l2)),
            ("poisson", Normal(0.5), Poisson, (0.0, l2)),
            ("gamma", Normal(0.5), Gamma, (0.0, l2)),
            ("least-squares-levels", Flights, Squared, (0.0, 0.0)),
            ("logistic-levels", Flights, Logistic, (0.0, l2)),
            ("softmax", Normal(0.5), Softmax(5), (0.0, l2)),
        ] {
            let columns = match kind {
                Sparse => sparse_columns,
                Flights => 4160,
                _ => dense_columns,
            };
            let recipe = Recipe(rows, columns, kind, loss);
            let data = LazyCell::new(|| recipe.generate());
            group.bench_function(format!("{name}/{rows}x{columns}"), |bencher| {
                let (x, y) = (data.matrix(), &data.y);
                bencher.iter(|| converged(fit(recipe).l1(l1).l2(l2).run(x, y)));
            });
        }
    }
}

fn standard_errors() {
    let mut criterion = brief::criterion();
    let mut group = criterion.benchmark_group("standard-errors");
    group.sampling_mode(SamplingMode::Flat);
    let data = LazyCell::new(|| Recipe(200_000, 100, Normal(0.5), Logistic).generate());
    for covariance in [Covariance::Classical, Covariance::Robust] {
        group.bench_function(format!("{covariance:?}/200000x100").to_lowercase(), |bencher| {
            let (fit, x) = (Fit::logistic().standard_errors(covariance), data.matrix());
            bencher.iter(|| fit.run(x, &data.y).unwrap().estimates());
        });
    }
}

fn curves() {
    let mut criterion = brief::criterion();
    let mut group = criterion.benchmark_group("curves");
    group.sampling_mode(SamplingMode::Flat);
    for rows in [100, 1_000_000] {
        let data = LazyCell::new(|| Recipe(rows, 1, Decay, Squared).generate());
        for (name, start) in [("decay", Some([2000.0, 0.0, 5.0])), ("decay-without-start", None)] {
            group.bench_function(format!("{name}/{rows}"), |bencher| {
                let curve = decay_curve(start).standard_errors(Covariance::Classical);
                bencher.iter(|| converged(curve.run(data.matrix(), &data.y)))
            });
        }
    }
}

criterion_main!(fits, standard_errors, curves);

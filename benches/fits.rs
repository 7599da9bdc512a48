//! Each kind of fit with default settings, small and large.

mod brief;

use criterion::{SamplingMode, criterion_main};
use gd_benches::{Columns::*, Recipe, fit};
use gd_fit::{Covariance, Curve, Fit};
use gd_problems::Loss::*;
use ndarray::Array2;
use std::cell::LazyCell;

fn fits() {
    let mut criterion = brief::criterion();
    let mut group = criterion.benchmark_group("fits");
    group.sampling_mode(SamplingMode::Flat);
    for (rows, dense_columns, sparse_columns) in [(100, 3, 1000), (200_000, 100, 50_000)] {
        let l2 = 1.0 / rows as f64;
        for (name, kind, loss, penalties) in [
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
            let data = LazyCell::new(|| Recipe(rows, columns, kind, loss).generate());
            group.bench_function(format!("{name}/{rows}x{columns}"), |bencher| {
                let (x, y) = (data.matrix(), &data.y);
                bencher.iter(|| fit(loss, penalties, x, y));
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
    let unstarted =
        Curve::formula("y = a*exp(-x/tau) + c").unwrap().standard_errors(Covariance::Classical);
    let started = unstarted.clone().start("a", 2000.0).start("tau", 5.0).start("c", 0.0);
    for rows in [100, 1_000_000] {
        let x = Array2::from_shape_fn((rows, 1), |(i, _)| 20.0 * i as f64 / rows as f64);
        let y = x.column(0).mapv(|t| 2500.0 * (-t / 3.0).exp() + 40.0 + 20.0 * (1e5 * t * t).sin());
        for (name, curve) in [("decay", &started), ("decay-without-start", &unstarted)] {
            group.bench_function(format!("{name}/{rows}"), |bencher| {
                bencher.iter(|| curve.run(&x, &y).unwrap())
            });
        }
    }
}

criterion_main!(fits, standard_errors, curves);

//! One loss and gradient of each problem. Beside those on data stand a plain read of the matrix and the
//! plain `ndarray` expression.

mod brief;

use criterion::{Bencher, Criterion, criterion_main};
use gd_benches::{Columns, Data, Features, Recipe, some_weights};
use gd_core::Objective;
use gd_problems::{Linear, Loss, Matrix, Quadratic, Quartic, Rosenbrock, Sine};
use ndarray::{Array1, Array2, Axis, ShapeBuilder, s};
use std::{cell::LazyCell, hint::black_box};

fn evaluate(bencher: &mut Bencher, objective: &impl Objective, weights: Array1<f64>) {
    let (weights, mut gradient) = (weights.to_vec(), weights.to_vec());
    bencher.iter(|| objective.loss_and_gradient(black_box(&weights), black_box(&mut gradient)));
}

fn functions(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("problems");
    let point = |dimension| Array1::linspace(-1.0, 2.0, dimension);
    group.bench_function("sine", |b| evaluate(b, &Sine, point(1)));
    group.bench_function("quartic", |b| evaluate(b, &Quartic, point(1)));
    for n in [2, 1000, 1_000_000] {
        let (valley, form) = (Rosenbrock::default(), Quadratic::diagonal(point(n)).unwrap());
        group.bench_function(format!("rosenbrock/{n}"), |b| evaluate(b, &valley, point(n)));
        group.bench_function(format!("diagonal-quadratic/{n}"), |b| evaluate(b, &form, point(n)));
    }
    for n in [2, 1000] {
        let (matrix, w) =
            (Array2::from_shape_fn((n, n), |(i, j)| 1.0 / (1 + i + j) as f64), point(n));
        let form = Quadratic::new(&matrix).unwrap();
        group.bench_function(format!("quadratic/{n}/gd"), |b| evaluate(b, &form, point(n)));
        group.bench_function(format!("quadratic/{n}/ndarray"), |b| {
            b.iter(|| {
                let product = matrix.dot(black_box(&w));
                (w.dot(&product), product * 2.0)
            });
        });
    }
}

/// The summed loss and its gradient, as one would first write them.
fn plain(loss: Loss, x: &Array2<f64>, y: &Array1<f64>, w: &Array2<f64>) -> (f64, Array2<f64>) {
    if let Loss::Softmax(_) = loss {
        let odds = (x.dot(&w.slice(s![.., 1..]).t()) + w.column(0)).exp();
        let mut slopes = &odds / odds.sum_axis(Axis(1)).insert_axis(Axis(1));
        let mut value = 0.0;
        for (mut row, &class) in slopes.rows_mut().into_iter().zip(y) {
            value -= row[class as usize].ln();
            row[class as usize] -= 1.0;
        }
        return (value, x.t().dot(&slopes));
    }
    let z: Array1<f64> = x.dot(&w.slice(s![0, 1..])) + w[[0, 0]];
    let (value, slopes) = if loss == Loss::Logistic {
        (z.mapv(|z| z.exp().ln_1p()).sum() - y.dot(&z), 1.0 / (1.0 + (-z).exp()) - y)
    } else {
        let residuals = z - y;
        (residuals.dot(&residuals) / 2.0, residuals)
    };
    (value, x.t().dot(&slopes).insert_axis(Axis(1)))
}

fn linear(criterion: &mut Criterion, recipe @ Recipe(rows, columns, kind, loss): Recipe) {
    let mut group = criterion.benchmark_group(format!("problems/{loss:?}/{rows}x{columns}"));
    // Made only if a benchmark that needs them is run.
    let data: LazyCell<Data, _> = LazyCell::new(|| recipe.generate());
    let dense = || match &data.x {
        Features::Dense(x) => x,
        Features::Sparse(_) => unreachable!("the recipe is dense"),
    };
    let single = LazyCell::new(|| dense().mapv(|x| x as f32));
    let by_columns = LazyCell::new(|| Array2::from_shape_fn((rows, columns).f(), |at| dense()[at]));
    let on = |bencher: &mut Bencher, x: Matrix| {
        let problem = Linear::unscanned(loss, x.view(), &data.y).unwrap();
        evaluate(bencher, &problem, some_weights(&problem));
    };

    group.bench_function("gd", |b| on(b, data.matrix()));
    group.bench_function("read", |b| {
        let data = &*data;
        b.iter(|| black_box(data).plain_read());
    });
    if kind != Columns::Sparse {
        group.bench_function("gd-f32", |b| on(b, (&*single).into()));
        group.bench_function("gd-by-columns", |b| on(b, (&*by_columns).into()));
        group.bench_function("ndarray", |b| {
            let (x, w) = (dense(), Array2::from_elem((loss.outputs(), 1 + columns), 0.01));
            b.iter(|| plain(loss, x, &data.y, black_box(&w)));
        });
    }
}

fn problems() {
    let criterion = &mut brief::criterion();
    functions(criterion);
    for loss in [Loss::Squared, Loss::Logistic, Loss::Softmax(10)] {
        for (rows, columns) in [(100, 3), (100_000, 20), (20_000, 2000), (1_000_000, 100)] {
            linear(criterion, Recipe(rows, columns, Columns::Normal(0.0), loss));
        }
        linear(criterion, Recipe(200_000, 50_000, Columns::Sparse, loss));
    }
}

criterion_main!(problems);

//! Rows that are shared among ranks give what one process gives.

use crate::{Random, assert_close, cut, with_levels};
use gd_fit::gd_core::{Adam, Momentum};
use gd_fit::ndarray::{Array1, Array2, Axis, aview1};
use gd_fit::{AnyMethod, Covariance, Curve, Examples, Fit, Matrix, Model, Status, gd_ranks};

/// Where the shares end, in hundredths of the rows: they are uneven, and the second is empty.
const EDGES: [usize; 5] = [0, 3, 3, 70, 100];

/// What `work` gives on each of four ranks, which must be the same.
fn shared<T: PartialEq + Send + std::fmt::Debug>(
    x: Matrix<'_>,
    y: &Array1<f64>,
    weights: Option<&Array1<f64>>,
    work: impl Fn(Examples<'_>) -> T + Sync,
) -> T {
    let mut found = gd_ranks::on_threads(4, |ranks| {
        let rows = EDGES[ranks.rank()] * y.len() / 100..EDGES[ranks.rank() + 1] * y.len() / 100;
        let part = |all: &Array1<f64>| all.to_vec()[rows.clone()].to_vec();
        let share = Examples::new(x.slice(rows.clone()), part(y)).share_of(ranks);
        let share = weights.map(part).into_iter().fold(share, Examples::weights);
        rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| work(share))
    });
    assert!(found.iter().all(|other| *other == found[0]), "{found:?}");
    found.swap_remove(0)
}

/// Three columns, one of them far from 0, and noisy values that rise from row to row.
fn sorted(rows: usize) -> (Array2<f64>, Array1<f64>) {
    let mut random = Random::new(5);
    let x = random.normals(3 * rows).into_shape_with_order((rows, 3)).unwrap();
    let values = x.dot(&aview1(&[0.8, -0.5, 0.0])) + random.normals(rows);
    let mut order = Vec::from_iter(0..rows);
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    (x.select(Axis(0), &order) + aview1(&[0.0, 1e6, 0.0]), values.select(Axis(0), &order))
}

/// The numbers among a model's scores.
fn scores(model: &Model, examples: Examples<'_>) -> Vec<f64> {
    let text = serde_json::to_string(&model.scores(examples.clone(), examples).unwrap()).unwrap();
    text.split([':', ',', '[', ']', '}']).filter_map(|cell| cell.parse().ok()).collect()
}

#[test]
fn every_kind_of_fit_is_that_of_one_process() {
    let (x, values) = sorted(1500);
    // Only the first rank has the last level.
    let levels = with_levels(&x, 20, |row| if (10..40).contains(&row) { 19 } else { row % 19 });
    let weights = Array1::from_shape_fn(1500, |row| if row < 5 { 0.0 } else { (row % 3) as f64 });
    let (counts, labels) = (values.exp().floor(), cut(&values, 2) * 4.0 - 1.0);
    let fits = [
        (Fit::linear().standard_errors(Covariance::Robust), &values),
        (Fit::linear().l1(1.0).cross_validate(3), &values),
        (Fit::logistic().l2(0.01), &labels),
        (Fit::logistic().l1(0.01), &cut(&values, 3)),
        (Fit::poisson().l2(0.01).offset(0), &counts),
        (Fit::gamma().standard_errors(Covariance::Classical), &values.exp()),
    ];
    for (fit, y) in fits {
        for (x, weights) in [(Matrix::from(&x), None), (Matrix::from(&levels), Some(&weights))] {
            let all = weights.into_iter().fold(Examples::new(x, y), Examples::weights);
            let alone = fit.run_on(all.clone()).unwrap();
            let (model, found) = shared(x, y, weights, |share| {
                (fit.run_on(share.clone()).unwrap(), scores(&alone, share))
            });
            assert_eq!((model.status, &model.classes), (Status::Converged, &alone.classes));
            assert_eq!((model.l1, &model.notes), (alone.l1, &alone.notes));
            assert_eq!(model.uncertainty.is_some(), alone.uncertainty.is_some());
            assert_close([&model.objective], [&alone.objective], 1e-7);
            assert_close(&model.coefficients, &alone.coefficients, 1e-5);
            assert_close(&found, &scores(&alone, all), 1e-8);
        }
    }
}

#[test]
fn a_curve_is_that_of_one_process() {
    let (x, values) = sorted(3000);
    let (y, weights) = (values.exp(), Array1::from_shape_fn(3000, |row| (row % 3) as f64));
    let curve = Curve::formula("sqrt(y) = b*exp(a*x1 + k*x3)").unwrap();
    let curve = curve.start("b", 1.0).standard_errors(Covariance::Robust);
    let alone = curve.run_on(Examples::new(&x, &y).weights(&weights)).unwrap();
    let model = shared((&x).into(), &y, Some(&weights), |share| curve.run_on(share).unwrap());
    assert_eq!((model.status, &model.notes), (Status::Converged, &alone.notes));
    let errors = |model: &Model| {
        Vec::from_iter(model.estimates().unwrap().iter().flatten().map(|it| it.standard_error))
    };
    assert_close(&model.coefficients, &alone.coefficients, 1e-7);
    assert_close(&errors(&model), &errors(&alone), 1e-7);

    let outside = Curve::formula("y = a*sqrt(3 - x1)").unwrap().start("a", 1.0);
    let message = shared((&x).into(), &y, None, |it| outside.run_on(it).unwrap_err().to_string());
    assert!(message.contains("not finite where x1 = 3."), "{message}");
}

#[test]
fn wide_lassos_and_two_text_columns_are_those_of_one_process() {
    let wide = gd_data::Generator::new(100, 1200).correlation(0.5).regression().unwrap();
    let (x, values) = sorted(12_000);
    let levels = with_levels(&x, 1000, |row| row % 1000);
    let levels = crate::append_levels(&levels, 900, |row| row * row / 7 % 900);
    for (fit, x, y) in [
        (Fit::linear().l1(0.02), Matrix::from(&wide.x), &wide.y),
        (Fit::linear().l1(1.0).cross_validate(3), Matrix::from(&wide.x), &wide.y),
        (Fit::linear().l2(1e-5).precise(), Matrix::from(&levels), &values),
    ] {
        let alone = fit.run(x, y).unwrap();
        let model = shared(x, y, None, |share| fit.run_on(share).unwrap());
        assert_eq!(
            (model.status, alone.status, model.l1),
            (Status::Converged, Status::Converged, alone.l1)
        );
        assert_close(&model.coefficients, &alone.coefficients, 1e-5);
    }
}

#[test]
fn a_level_of_one_class_on_one_rank_separates() {
    let (x, values) = sorted(1000);
    let x = with_levels(&x, 3, |row| if row < 9 { 2 } else { row % 2 });
    let model =
        shared((&x).into(), &cut(&values, 2), None, |it| Fit::logistic().run_on(it).unwrap());
    assert_eq!(model.status, Status::Separable);
    assert!(model.notes[0].contains("column 5"), "{model}");
}

#[test]
fn batches_reach_the_optimum_of_rows_sorted_by_class() {
    let (x, values) = sorted(6000);
    let (y, fit) = (cut(&values, 2), Fit::logistic());
    let best = fit.run(&x, &y).unwrap().objective;
    for method in [AnyMethod::Adam(Adam::default()), AnyMethod::Momentum(Momentum::default())] {
        let fit = fit.clone().method(method).batch(50).epochs(8).course_points(2);
        let model = shared((&x).into(), &y, None, |share| fit.run_on(share).unwrap());
        assert!((1.0..1.002).contains(&(model.objective / best)), "{model}");
    }
}

#[test]
fn the_histogram_gives_the_auc_of_the_sort() {
    let (x, values) = sorted(40_000);
    let y = cut(&values, 2);
    let model = Fit::logistic().run(&x, &y).unwrap();
    let two_classes = |it: Examples<'_>| model.scores(it.clone(), it).unwrap().two_classes.unwrap();
    let (found, exact) =
        (shared((&x).into(), &y, None, two_classes), two_classes(Examples::new(&x, &y)));
    assert_eq!(found.confusion_matrix, exact.confusion_matrix);
    assert_close([&found.auc], [&exact.auc], 1e-5);
}

#[test]
fn a_fault_on_one_rank_is_the_error_of_all() {
    let (mut x, mut y) = sorted(1000);
    let error = |x: &Array2<f64>, y: &Array1<f64>| {
        shared(x.into(), y, None, |share| Fit::linear().run_on(share).unwrap_err().to_string())
    };
    x[[812, 2]] = f64::NAN;
    assert!(error(&x, &y).contains("NaN in row 812, column 2"));
    y[400] = f64::INFINITY;
    assert!(error(&x, &y).contains("row 400 is inf"));
}

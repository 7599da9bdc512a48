//! What is called converged is the optimum, whatever form the data comes in.

use crate::{assert_close, assert_optimal, cut, sparse};
use gd_data::Generator;
use gd_fit::Fit;
use gd_fit::ndarray::{Array1, Array2, Axis, ShapeBuilder, array, s};

/// Correlated columns in wildly different units, and targets for 0 (numbers), 2 or more classes.
fn raw(
    rows: usize,
    columns: usize,
    classes: usize,
    seed: u64,
) -> (Array2<f64>, Array1<f64>, Fit<'static>) {
    let data = Generator::new(rows, columns)
        .correlation(0.19 * (seed % 6) as f64)
        .noise(2.0)
        .seed(seed)
        .regression()
        .unwrap();
    let unit = |j: usize| 10f64.powi((j as i32 + seed as i32) % 7 - 3);
    let x = Array2::from_shape_fn((rows, columns), |(i, j)| {
        (data.x[[i, j]] + (j % 3 * 30) as f64) * unit(j)
    });
    if classes == 0 {
        (x, data.y, Fit::linear())
    } else {
        (x, cut(&data.y, classes), Fit::logistic())
    }
}

#[test]
fn every_model_and_penalty_reaches_its_optimum() {
    for seed in 0..120 {
        let (rows, columns) = (150 + 13 * seed as usize, 1 + seed as usize % 17);
        let (x, y, fit) = raw(rows, columns, [0, 2, 3, 5, 2][seed as usize % 5], seed);
        let (l1, l2) = [(0.0, 0.0), (0.0, 0.01), (0.01, 0.0), (0.003, 0.1)][seed as usize % 4];
        assert_optimal(&fit.l1(l1).l2(l2).run(&x, &y).unwrap(), &x, &y, 1e-7);
    }
}

#[test]
fn wide_tables_reach_their_optimum() {
    for (seed, (l1, l2)) in [(0.0, 0.1), (0.05, 0.0), (0.02, 0.02)].into_iter().enumerate() {
        let data =
            Generator::new(60, 1500).correlation(0.5).seed(seed as u64).regression().unwrap();
        for (fit, y) in [
            (Fit::linear(), data.y.clone()),
            (Fit::logistic(), cut(&data.y, 2)),
            (Fit::logistic(), cut(&data.y, 3)),
        ] {
            let fit = fit.l1(l1).l2(l2).precise();
            assert_optimal(&fit.run(&data.x, &y).unwrap(), &data.x, &y, 1e-5);
            assert_optimal(&fit.run(&sparse(&data.x), &y).unwrap(), &data.x, &y, 1e-5);
        }
    }
}

#[test]
fn units_and_correlation_hardly_change_the_passes() {
    for seed in [0, 5] {
        let (x, y, fit) = raw(60_000, 40, 2, seed);
        let model = fit.run(&x, &y).unwrap();
        assert_optimal(&model, &x, &y, 2e-5);
        assert!(model.passes <= 14, "{} passes", model.passes);
    }
}

#[test]
fn the_thread_count_changes_no_bit() {
    for (rows, columns, classes) in [(40_000, 30, 2), (20_000, 10, 3), (1500, 600, 0)] {
        let (x, y, fit) = raw(rows, columns, classes, 3);
        let on = |threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| fit.run(&x, &y).unwrap())
        };
        assert!(on(1) == on(3), "{rows} × {columns}");
    }
}

#[test]
fn the_form_of_the_data_changes_no_prediction() {
    for (seed, classes) in [(1, 0), (2, 2), (3, 4)] {
        let (mut x, y, fit) = raw(500, 6, classes, seed);
        x.slice_mut(s![..;3, 2]).fill(0.0);
        let expected = fit.run(&x, &y).unwrap();
        let mut by_columns = Array2::zeros(x.dim().f());
        by_columns.assign(&x);
        for model in [
            fit.run(&sparse(&x), &y),
            fit.run(&by_columns, &y),
            fit.run(x.slice(s![..;-1, ..]), y.slice(s![..;-1])),
        ] {
            assert_close(&model.unwrap().coefficients, &expected.coefficients, 1e-7);
        }
        let moved =
            &x * &array![1e6, 1.0, -1e-6, 3.0, 1.0, 1.0] + &array![0.0, 1e3, 0.0, -7.0, 0.0, 0.0];
        let model = fit.run(&moved, &y).unwrap();
        assert_close(&model.predict(&moved).unwrap(), &expected.predict(&x).unwrap(), 1e-7);
        assert_close([&model.objective], [&expected.objective], 1e-9);

        let narrow = x.mapv(|value| value as f32);
        assert_optimal(&fit.run(&narrow, &y).unwrap(), &narrow.mapv(f64::from), &y, 1e-7);
    }
}

#[test]
fn a_row_weight_is_a_number_of_copies() {
    for classes in [0, 2, 3] {
        let (x, y, fit) = raw(200, 4, classes, 7);
        let weights = Array1::from_shape_fn(200, |i| (i % 4) as f64);
        let copies: Vec<usize> = (0..200).flat_map(|i| vec![i; i % 4]).collect();
        let (x_copies, y_copies) = (x.select(Axis(0), &copies), y.select(Axis(0), &copies));
        let weighted = fit.l2(0.01).weights(weights.to_vec()).run(&x, &y).unwrap();
        assert_optimal(&weighted, &x_copies, &y_copies, 1e-8);
        let qualities =
            [weighted.weighted_quality(&x, &y, &weights), weighted.quality(&x_copies, &y_copies)];
        let [found, expected] = qualities.map(|quality| quality.unwrap().to_string());
        assert_eq!(found, expected);
    }
}

#[test]
fn softmax_weights_sum_to_zero() {
    let (x, y, fit) = raw(400, 3, 4, 2);
    let model = fit.run(&x, &y).unwrap();
    assert_close(&model.coefficients.sum_axis(Axis(0)), &[0.0; 3], 1e-10);
    assert_close([&model.intercepts.sum()], [&0.0], 1e-10);
}

#[test]
fn a_fit_through_the_origin_is_the_ratio_of_two_sums() {
    let (x, y) = (array![[4.0], [5.0], [6.0]], array![3.0, 4.0, 4.0]);
    let model = Fit::linear().without_intercept().run(&x, &y).unwrap();
    assert_close(model.coefficients.iter().chain(&model.intercepts), &[56.0 / 77.0, 0.0], 1e-14);
}

#[test]
fn ridge_leaves_a_warm_start_at_the_unpenalised_optimum() {
    let (x, y, fit) = raw(300, 5, 0, 4);
    let free = fit.run(&x, &y).unwrap();
    let ridge = Fit::linear().l2(1.0).warm_start(&free).run(&x, &y).unwrap();
    assert_optimal(&ridge, &x, &y, 1e-8);
    assert!(ridge.coefficients.pow2().sum() < free.coefficients.pow2().sum() / 2.0);
}

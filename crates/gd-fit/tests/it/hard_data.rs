//! Data on which other fitters go wrong.

use crate::{assert_close, assert_optimal, cut, sparse};
use gd_data::Generator;
use gd_fit::ndarray::{Array1, Array2, Axis, array, concatenate, s};
use gd_fit::{Fit, Status};

#[test]
fn timestamps_get_the_right_slope() {
    for rows in [50, 300_000] {
        let x = Array2::from_shape_fn((rows, 1), |(i, _)| 1.8e12 + i as f64);
        let y = Array1::from_shape_fn(rows, |i| 5.0 + 0.003 * i as f64);
        for model in
            [Fit::linear().run(&x, &y).unwrap(), Fit::linear().run(&sparse(&x), &y).unwrap()]
        {
            assert_eq!(model.status, Status::Converged);
            assert_close([&(model.coefficients[[0, 0]] / 0.003)], [&1.0], 1e-6);
        }
    }
}

#[test]
fn a_line_is_the_same_dense_and_sparse() {
    let x = array![[0.0], [1.0], [0.0], [3.0], [7.0]];
    let y = x.column(0).mapv(|x| 2.0 * x + 100.0);
    for model in [Fit::linear().run(&x, &y).unwrap(), Fit::linear().run(&sparse(&x), &y).unwrap()] {
        assert_eq!(model.status, Status::Converged);
        assert_close(model.intercepts.iter().chain(&model.coefficients), &[100.0, 2.0], 1e-13);
    }
}

#[test]
fn a_polynomial_of_degree_nine_keeps_its_digits() {
    let x = Array2::from_shape_fn((41, 9), |(i, j)| (2.0 + i as f64 / 8.0).powi(j as i32 + 1));
    let model = Fit::linear().run(&x, &(x.sum_axis(Axis(1)) + 1.0)).unwrap();
    assert_eq!((model.status, model.notes.len()), (Status::Converged, 0));
    assert_close(&model.coefficients, &[1.0; 9], 1e-4);
}

#[test]
fn what_cannot_be_determined_is_named() {
    for rows in [100, 60_000] {
        let data = Generator::new(rows, 2).regression().unwrap();
        let x = concatenate![
            Axis(1),
            data.x,
            data.x.slice(s![.., ..1]),
            Array2::from_elem((rows, 1), 0.1),
            Array2::zeros((rows, 1))
        ];
        for (fit, y) in [
            (Fit::linear(), data.y.clone()),
            (Fit::logistic(), cut(&data.y, 2)),
            (Fit::logistic(), cut(&data.y, 3)),
        ] {
            let fit = fit.names(["first", "other", "twin", "constant", "empty"]);
            for model in [fit.run(&x, &y).unwrap(), fit.run(&sparse(&x), &y).unwrap()] {
                assert_optimal(&model, &x, &y, 2e-5);
                assert_close(model.coefficients.column(0), model.coefficients.column(2), 1e-8);
                assert!(model.coefficients.slice(s![.., 3..]).iter().all(|&w| w == 0.0));
                assert!(
                    model.notes[0].contains(": constant, empty.")
                        && model.notes[1].contains(": first, twin."),
                    "{model}"
                );
            }
        }
    }
}

#[test]
fn more_columns_than_rows_fit_exactly_and_say_so() {
    for columns in [12, 900] {
        let data = Generator::new(10, columns).regression().unwrap();
        let model = Fit::linear().run(&data.x, &data.y).unwrap();
        assert_eq!(model.status, Status::Converged);
        assert_close(&model.predict(&data.x).unwrap(), &data.y, 1e-9);
        assert!(model.notes[0].contains("cannot be determined"));
    }
}

#[test]
fn a_rare_category_and_sorted_rows_do_not_fool_the_sample() {
    let data = Generator::new(80_000, 30).regression().unwrap();
    let mut order = Vec::from_iter(0..80_000);
    order.sort_by(|&a, &b| data.y[a].total_cmp(&data.y[b]));
    let (mut x, y) = (data.x.select(Axis(0), &order), data.y.select(Axis(0), &order));
    x.column_mut(0).fill(0.0);
    x.slice_mut(s![39_995..40_005;1, 0]).fill(1.0);
    x.slice_mut(s![7..;20_000, 0]).fill(1.0);
    for (fit, y) in [(Fit::linear(), y.clone()), (Fit::logistic(), cut(&y, 2))] {
        let model = fit.run(&x, &y).unwrap();
        assert_optimal(&model, &x, &y, 2e-5);
        assert!(model.notes.is_empty());
    }
}

#[test]
fn extreme_units_and_trivial_targets_fit() {
    let data = Generator::new(50, 2).regression().unwrap();
    let expected = Fit::linear().run(&data.x, &data.y).unwrap().coefficients;
    for (x_unit, y_unit) in [(1e200, 1.0), (1e-200, 1.0), (1.0, 1e-100), (1.0, 1e100)] {
        let model = Fit::linear().run(&(&data.x * x_unit), &(&data.y * y_unit)).unwrap();
        assert_close(&(model.coefficients * x_unit / y_unit), &expected, 1e-10);
    }
    for (x, y) in [
        (data.x.clone(), Array1::from_elem(50, 0.1)),
        (Array2::zeros((50, 0)), Array1::from_elem(50, 0.1)),
        (array![[3.0]], array![0.1]),
    ] {
        let model = Fit::linear().run(&x, &y).unwrap();
        assert_eq!(model.status, Status::Converged);
        assert_close(&model.predict(&x).unwrap(), &y, 1e-14);
    }
}

#[test]
fn bad_input_is_named() {
    let message = |result: Result<gd_fit::Model, gd_fit::Error>| result.unwrap_err().to_string();
    let data = Generator::new(70_000, 8).classification().unwrap();
    for bad in [f64::NAN, f64::INFINITY] {
        for (fit, rows) in
            [(Fit::linear(), 30), (Fit::logistic(), 70_000), (Fit::logistic().l1(0.1), 70_000)]
        {
            let mut x = data.x.slice(s![..rows, ..]).to_owned();
            x[[17, 5]] = bad;
            assert!(message(fit.run(&x, data.y.slice(s![..rows]))).contains("row 17, column 5"));
        }
    }
    let (x, y) = (array![[1.0], [2.0]], array![1.0, 1.0]);
    assert!(message(Fit::logistic().run(&x, &y)).contains("one class"));
    assert!(
        message(Fit::logistic().weights(&[1.0, 0.0][..]).run(&x, &array![0.0, 1.0]))
            .contains("each class")
    );
    assert!(message(Fit::logistic().run(&data.x, data.x.column(0))).contains("1000 classes"));
    assert!(message(Fit::linear().run(&x, &array![1.0])).contains("2 are needed"));
    assert!(message(Fit::linear().run(&x, &array![1.0, f64::NAN])).contains("row 1"));
    assert!(message(Fit::linear().run(&x, &array![1e300, -1e300])).contains("overflows"));
    assert!(
        message(Fit::linear().run(&Array2::<f64>::zeros((0, 1)), Vec::new())).contains("empty")
    );
    assert!(message(Fit::linear().l2(-1.0).run(&x, &y)).contains("L2"));
    assert!(message(Fit::linear().batch(4).run(&x, &y)).contains("choose a rule"));
    assert!(message(Fit::linear().cross_validate(5).run(&x, &y)).contains("folds"));
}

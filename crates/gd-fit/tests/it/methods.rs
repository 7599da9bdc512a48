//! Any method of `gd-core` in place of the default.

use crate::{assert_optimal, cut, sparse};
use gd_data::Generator;
use gd_fit::gd_core::{Method, Stride};
use gd_fit::ndarray::{Array1, Array2, array};
use gd_fit::{AnyMethod, Fit, Status};

#[test]
fn every_method_comes_close_in_raw_units_with_no_rate() {
    let data = Generator::new(400, 4).correlation(0.9).noise(2.0).regression().unwrap();
    let x = (&data.x + 10.0) * array![1e-3, 1.0, 1e3, 1e5];
    for (fit, y) in [
        (Fit::linear(), &data.y * 1e4),
        (Fit::logistic(), cut(&data.y, 2)),
        (Fit::logistic(), cut(&data.y, 3)),
    ] {
        let best = fit.run(&x, &y).unwrap().objective;
        for method in AnyMethod::all() {
            let fit = fit.clone().method(method);
            let mut models = vec![fit.run(&x, &y)];
            if method.stride() != Stride::Searched {
                models.push(fit.clone().batch(1).epochs(20).run(&x, &y));
                models.push(fit.batch(32).epochs(50).run(&sparse(&x), &y));
            }
            for model in models.into_iter().map(Result::unwrap) {
                assert!(
                    model.objective < 1.01 * best,
                    "{}: {} against {best}",
                    method.name(),
                    model.objective
                );
                match model.status {
                    Status::Converged => assert_optimal(&model, &x, &y, 1e-5),
                    status => assert_eq!(status, Status::StepLimit, "{}", method.name()),
                }
            }
        }
    }
}

#[test]
fn a_row_of_great_leverage_does_not_wreck_stochastic_descent() {
    let mut data = Generator::new(2000, 3).regression().unwrap();
    data.x.row_mut(77).mapv_inplace(|x| 1e4 * x);
    let model = Fit::linear()
        .method("plain".parse().unwrap())
        .batch(1)
        .epochs(20)
        .run(&data.x, &data.y)
        .unwrap();
    assert!(model.objective < data.y.var(0.0) / 2.0, "{model}");
}

#[test]
fn a_rule_does_not_call_separable_data_converged() {
    let (x, y) = (
        array![[0.0, 1.0], [1.0, 3.0], [2.0, 1.0], [3.0, 3.0], [1.0, 0.0], [3.0, 5.0]],
        array![0.0, 0.0, 1.0, 1.0, 1.0, 0.0],
    );
    for method in AnyMethod::all() {
        assert_eq!(
            Fit::logistic().method(method).run(&x, &y).unwrap().status,
            Status::Separable,
            "{}",
            method.name()
        );
    }
}

#[test]
fn single_rows_of_a_wide_sparse_table_come_close() {
    let x =
        Array2::from_shape_fn((3000, 400), |(i, j)| f64::from(j == i % 400 || j == i * i % 397));
    let values = x.dot(&Array1::from_shape_fn(400, |j| (j as f64).sin()))
        + Array1::from_shape_fn(3000, |i| (i as f64 * 0.7).cos());
    for (fit, y) in [(Fit::linear(), &values + 5.0), (Fit::logistic(), cut(&values, 2))] {
        let (fit, x) = (fit.l2(1e-3), sparse(&x));
        let best = fit.run(&x, &y).unwrap();
        let model = fit.method("plain".parse().unwrap()).batch(1).epochs(30).run(&x, &y).unwrap();
        assert!(
            model.objective < 1.01 * best.objective,
            "{} against {}",
            model.objective,
            best.objective
        );
        crate::assert_close(&model.coefficients, &best.coefficients, 0.1);
    }
}

#[test]
fn a_given_rate_is_kept_and_the_course_shows_single_steps() {
    let data = Generator::new(100, 3).regression().unwrap();
    let plain = Fit::linear().method("plain".parse().unwrap());
    let best = Fit::linear().run(&data.x, &data.y).unwrap().objective;
    // With a curvature of 1, each step leaves (1 − rate)² of what there is to gain.
    let course = plain.clone().rate(0.25).epochs(5).run(&data.x, &data.y).unwrap().course;
    for pair in course.windows(2) {
        crate::assert_close([&((pair[1].1 - best) / (pair[0].1 - best))], [&0.5625], 1e-9);
    }
    assert_eq!(plain.clone().rate(2.5).run(&data.x, &data.y).unwrap().status, Status::Diverged);

    let noisy = plain.rate(0.1).batch(1).epochs(3);
    let course = noisy.run(&data.x, &data.y).unwrap().course;
    assert_eq!((course.len(), course[1].0), (301, 0.01));
    assert!(course.windows(2).filter(|pair| pair[1].1 > pair[0].1).count() > 50);
    assert_eq!(noisy.course_points(10).run(&data.x, &data.y).unwrap().course.len(), 11);
    assert!(Fit::linear().rate(0.1).run(&data.x, &data.y).is_err());
}

#[test]
fn rules_come_close_on_wide_sparse_rows() {
    // Each row has a number in large units, and two of 299 words.
    let mut x = Array2::zeros((3000, 300));
    let noise = Generator::new(3000, 1).regression().unwrap().x.column(0).to_owned();
    for (i, mut row) in x.rows_mut().into_iter().enumerate() {
        (row[0], row[1 + i % 299], row[1 + (i * i + i / 7) % 299]) =
            (5e3 + (i * 37 % 101) as f64, 1.0, 1.0);
    }
    let y = x.dot(&Array1::from_shape_fn(300, |j| if j == 0 { 0.02 } else { (j as f64).sin() }))
        + noise;
    let x = sparse(&x);
    for (fit, y) in [
        (Fit::linear().l2(3e-3), y.clone()),
        (Fit::linear().l1(1e-3), y.clone()),
        (Fit::logistic().l2(1e-3), cut(&(&y - 101.0), 3)),
    ] {
        let best = fit.run(&x, &y).unwrap().objective;
        for method in AnyMethod::all().filter(|method| method.stride() != Stride::Searched) {
            let found =
                fit.clone().method(method).batch(8).epochs(30).run(&x, &y).unwrap().objective;
            assert!(found < 1.02 * best, "{}: {found} against {best}", method.name());
        }
    }
}

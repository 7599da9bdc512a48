//! Counts, amounts, shares and offsets, and the standard errors of every family.

use crate::{Random, assert_close, cut, sparse, with_levels};
use gd_data::Generator;
use gd_fit::ndarray::{Array1, Array2, Axis, array, concatenate, s};
use gd_fit::{Covariance, Examples, Fit, Model, Quality, Status};

fn standard_errors(model: &Model) -> Vec<Option<f64>> {
    model.estimates().unwrap().iter().map(|it| it.map(|it| it.standard_error)).collect()
}

/// The values are those of statsmodels' `GLM` with `var_weights`, t where the dispersion is estimated,
/// and the sandwich written out in NumPy: the first column's coefficient, the standard errors of the
/// intercept and of that coefficient, its p-value, the top of its interval, and its robust standard error.
#[test]
fn every_family_agrees_with_statsmodels() {
    let of = |f: &dyn Fn(usize) -> f64| Array1::from_shape_fn(40, f);
    let x = Array2::from_shape_fn((40, 3), |(i, j)| {
        [(i as f64).sin(), f64::from(i % 3 == 0), (1.0 + (i % 4) as f64).ln()][j]
    });
    let (weights, k) = (of(&|i| (1 + i % 5) as f64), of(&|i| (i * i % 7) as f64));
    let cases = [
        (
            Fit::linear(),
            &k + &x.column(0),
            [0.439735577, 0.280942362, 0.321062359, 0.179059097, 1.09026971, 0.309320387],
        ),
        (
            Fit::poisson(),
            of(&|i| k[i] * (1 + i % 2) as f64),
            [-0.315432819, 0.0668783688, 0.0737056638, 1.87205988e-5, -0.170972373, 0.19342511],
        ),
        (
            Fit::gamma(),
            &k + 0.5,
            [-0.327964874, 0.150524465, 0.172020124, 0.0643678384, 0.0205810037, 0.163469861],
        ),
        (
            Fit::binomial(),
            of(&|i| k[i] % (weights[i] + 1.0) / weights[i]),
            [-0.390792701, 0.242588764, 0.273918259, 0.153673206, 0.146077221, 0.32696419],
        ),
        (
            Fit::logistic(),
            of(&|i| f64::from(k[i] > 1.0)),
            [-1.3267678, 0.255079125, 0.317940187, 3.00600834e-5, -0.703616483, 0.5882731],
        ),
    ];
    for (fit, y, expected) in cases {
        let fit = fit.weights(&weights).offset(2);
        let model = fit.clone().standard_errors(Covariance::Classical).run(&x, &y).unwrap();
        let robust = fit.standard_errors(Covariance::Robust).run(&sparse(&x), &y).unwrap();
        let (first, errors) =
            (model.estimates().unwrap()[[0, 1]].unwrap(), standard_errors(&model));
        let found = array![
            first.value,
            errors[0].unwrap(),
            first.standard_error,
            first.p_value,
            first.interval[1],
            standard_errors(&robust)[1].unwrap()
        ];
        assert_close(&(found / Array1::from_iter(expected)), &[1.0; 6], 1e-6);
        assert_eq!((model.coefficients[[0, 2]], errors[3], model.notes.len()), (1.0, None, 0));
    }
}

#[test]
fn a_level_gets_its_mean_in_any_units_and_at_any_number() {
    for (levels, unit) in [(3, 1e-9), (3, 1e12), (3000, 1.0)] {
        let x = with_levels(&Array2::zeros((3 * levels, 0)), levels, |i| i % levels);
        let means =
            Array1::from_shape_fn(3 * levels, |i| 0.4 / (1 + i % levels % 17).pow(3) as f64);
        let y = Array1::from_shape_fn(3 * levels, |i| means[i] * [0.25, 0.5, 2.25][i / levels]);
        for (fit, unit) in [(Fit::poisson(), unit), (Fit::gamma(), unit), (Fit::binomial(), 1.0)] {
            let model = fit.precise().run(&x, &(&y * unit)).unwrap();
            assert_eq!(model.status, Status::Converged);
            assert_close(&(model.predict(&x).unwrap() / &means / unit), &vec![1.0; y.len()], 1e-9);
            let exact = Fit::poisson().run(&x, &(&means * unit)).unwrap();
            assert!(exact.status == Status::Converged && exact.objective < 1e-20 * unit, "{exact}");
        }
    }
}

#[test]
fn penalties_and_cross_validation_leave_no_slope() {
    let data = Generator::new(300, 8)
        .weights([0.5, -0.5, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0])
        .noise(0.5)
        .regression()
        .unwrap();
    let (x, y) = (&data.x, data.y.exp());
    for (fit, is_gamma) in [(Fit::poisson(), false), (Fit::gamma(), true)] {
        let model = fit.clone().l1(0.05).l2(0.1).run(x, &y).unwrap();
        let means = model.predict(x).unwrap();
        let slopes = if is_gamma { 1.0 - &y / &means } else { &means - &y };
        for (g, &w) in (slopes.dot(x) / 300.0).iter().zip(&model.coefficients) {
            assert!(if w == 0.0 {
                g.abs() <= 0.05
            } else {
                (g + 0.1 * w + 0.05f64.copysign(w)).abs() < 1e-9
            });
        }
        let chosen = fit.l1(1.0).cross_validate(5).run(x, &y).unwrap();
        assert_close(&chosen.coefficients, &data.weights, 0.1);
    }
}

#[test]
fn a_level_with_no_counts_has_no_optimum() {
    let x = with_levels(&Random::new(1).normals(200).insert_axis(Axis(1)), 20, |i| i % 20);
    for (level, name) in [(0, "first"), (7, "8")] {
        let mut y =
            Array1::from_shape_fn(200, |i| if i % 20 == level { 0.0 } else { (i / 20 % 3) as f64 });
        let fit = Fit::poisson().factor(1..20, "first").standard_errors(Covariance::Classical);
        let model = fit.run(&x, &y).unwrap();
        assert_eq!((model.status, model.estimates()), (Status::Separable, None));
        assert!(model.notes[0].contains(&format!("set apart by column {name},")), "{model}");
        y[level] = 1.0;
        assert_eq!(fit.run(&x, &y).unwrap().status, Status::Converged);
    }
}

#[test]
fn an_offset_stays_in_the_baseline_and_in_the_saved_model() {
    // The rates are 2 and 6 for each unit of exposure, and 4 in all.
    let (x, y) = (
        array![[0.0, 0.0], [0.0, 3f64.ln()], [1.0, 2f64.ln()], [1.0, 2f64.ln()]],
        array![1.0, 7.0, 10.0, 14.0],
    );
    let model = Fit::poisson().offset(1).run(&x, &y).unwrap();
    assert_close(&model.predict(&x).unwrap(), &[2.0, 6.0, 12.0, 12.0], 1e-12);
    let scores = model.scores(Examples::new(&x, &y), Examples::new(&x, &y)).unwrap();
    let Quality::Deviance { mean_deviance, .. } = scores.baseline else { panic!("no deviance") };
    let null = array![4.0, 12.0, 8.0, 8.0];
    assert_close([&mean_deviance], [&(y.dot(&(&y / &null).ln()) / 2.0)], 1e-12);

    let folder = tempfile::tempdir().unwrap();
    model.save(folder.path().join("model.json")).unwrap();
    assert_eq!(Model::load(folder.path().join("model.json")).unwrap(), model);
}

#[test]
fn what_a_family_cannot_fit_is_named() {
    let message = |fit: Fit, y: [f64; 3]| {
        fit.run(&array![[1.0], [2.0], [900.0]], &y[..]).unwrap_err().to_string()
    };
    assert!(message(Fit::poisson(), [1.0, -1.0, 2.0]).contains("row 1 is -1"));
    assert!(message(Fit::gamma(), [1.0, 2.0, 0.0]).contains("row 2 is 0"));
    assert!(message(Fit::binomial(), [1.5, 0.5, 0.0]).contains("from 0 to 1"));
    assert!(message(Fit::poisson(), [0.0; 3]).contains("0 in every row"));
    assert!(message(Fit::poisson().offset(0), [1.0; 3]).contains("logarithm"));
    assert!(message(Fit::poisson().offset(1), [1.0; 3]).contains("offset's column"));
    assert!(message(Fit::logistic().offset(0), [1.0, 2.0, 3.0]).contains("two classes"));
}

#[test]
fn softmax_errors_are_those_of_log_counts() {
    // With no features, each intercept is a log count less their mean, and a log count has the variance 1/count.
    let y = Array1::from_iter([vec![0.0; 10], vec![1.0; 20], vec![2.0; 40]].concat());
    let total: f64 = 0.1 + 0.05 + 0.025;
    let expected = [0.1, 0.05, 0.025].map(|own: f64| ((3.0 * own + total) / 9.0).sqrt());
    for covariance in [Covariance::Classical, Covariance::Robust] {
        let model = Fit::logistic()
            .standard_errors(covariance)
            .run(&Array2::<f64>::zeros((70, 0)), &y)
            .unwrap();
        assert_close(standard_errors(&model).iter().flatten(), &expected, 1e-9);
    }
}

#[test]
fn there_are_no_standard_errors_where_they_would_mislead() {
    let data = Generator::new(50, 2).regression().unwrap();
    let asked = Fit::linear().standard_errors(Covariance::Classical);
    let plain = "plain".parse().unwrap();
    for (model, why) in [
        (asked.clone().l2(0.1).run(&data.x, &data.y), "penalty"),
        (asked.clone().method(plain).batch(5).epochs(2).run(&data.x, &data.y), "stopped short"),
        (asked.run(data.x.slice(s![..3, ..]), data.y.slice(s![..3])), "no more rows"),
        (
            Fit::logistic()
                .standard_errors(Covariance::Robust)
                .run(&data.x, &cut(&data.x.column(0).to_owned(), 2)),
            "no optimum",
        ),
    ] {
        let model = model.unwrap();
        assert!(
            model.estimates().is_none() && model.notes.last().unwrap().contains(why),
            "{model}"
        );
    }

    // A twin takes its own errors away, and changes no other.
    let single = standard_errors(&asked.run(&data.x, &data.y).unwrap());
    let twins = concatenate![Axis(1), data.x, data.x.slice(s![.., 1..])];
    let errors = standard_errors(&asked.run(&twins, &data.y).unwrap());
    assert_eq!(errors[2..], [None, None]);
    assert_close(errors.iter().flatten(), single[..2].iter().flatten(), 1e-10);
}

#[test]
fn intervals_of_many_rows_are_the_normal_ones() {
    let y = Random::new(1).normals(400_000);
    let model = Fit::linear()
        .standard_errors(Covariance::Classical)
        .run(&Array2::<f64>::zeros((y.len(), 0)), &y)
        .unwrap();
    let mean = model.estimates().unwrap()[[0, 0]].unwrap();
    assert_close([&(mean.standard_error / y.std(1.0))], [&400_000f64.sqrt().recip()], 1e-12);
    // Student's quantile is z + (z³ + z)/(4·degrees) + …
    let z: f64 = 1.959_963_984_540_054;
    assert_close(
        [&((mean.interval[1] - mean.value) / mean.standard_error)],
        [&(z + (z.powi(3) + z) / 1.6e6)],
        1e-8,
    );
}

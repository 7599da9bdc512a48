//! Curves. Expected values are from SciPy's `least_squares` unless they are exact.

use gd_fit::ndarray::{Array1, Array2, array};
use gd_fit::{Covariance, Curve, Model, Status};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const DECAY: &str = "y = a*exp(-x/tau) + c";

fn column(values: impl IntoIterator<Item = f64>) -> Array2<f64> {
    Array1::from_iter(values).insert_axis(gd_fit::ndarray::Axis(1))
}

fn decay() -> (Array2<f64>, Array1<f64>) {
    let y =
        array![110.0, 83.62, 64.31, 49.3, 37.17, 27.6, 20.78, 16.84, 15.38, 15.48, 15.89, 15.55];
    (column((0..12).map(f64::from)), y)
}

#[track_caller]
fn assert_near(found: impl IntoIterator<Item = f64>, expected: &[f64], share: f64) {
    let found = Vec::from_iter(found);
    let is_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= share * b.abs());
    assert!(is_near && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

#[track_caller]
fn assert_fit(model: &Model, parameters: &[f64], share: f64) {
    assert_eq!(model.status, Status::Converged, "{model}");
    assert_near(model.coefficients.iter().copied(), parameters, share);
}

fn errors(model: &Model) -> Vec<f64> {
    model.estimates().unwrap().iter().flatten().map(|it| it.standard_error).collect()
}

#[test]
fn parameters_and_their_errors_match_scipy() {
    let (x, y) = decay();
    let weights = x.column(0).mapv(|t| 1.0 + t % 3.0);
    let closure = Curve::function(["a", "c", "tau"], |p, row| p[0] * (-row[0] / p[2]).exp() + p[1]);
    for curve in [Curve::formula(DECAY).unwrap(), closure.start("a", 90.0).start("tau", 2.0)] {
        let fit = |curve: Curve, covariance| curve.standard_errors(covariance).run(&x, &y).unwrap();
        let model = fit(curve.clone(), Covariance::Classical);
        assert_fit(&model, &[101.569_915_7, 9.916_785_02, 3.013_007_94], 1e-7);
        assert_near(errors(&model), &[2.288_572_75, 1.727_564_77, 0.182_300_878], 1e-6);
        assert_near([model.estimates().unwrap()[[0, 2]].unwrap().p_value], &[2.796_858_7e-4], 1e-6);

        let model = fit(curve.clone().weights(&weights), Covariance::Classical);
        assert_fit(&model, &[102.281_709_7, 10.489_607_6, 2.937_097_28], 1e-7);
        assert_near(errors(&model), &[2.609_933_66, 1.649_111_80, 0.188_727_714], 1e-6);
        let model = fit(curve.weights(&weights), Covariance::Robust);
        assert_near(errors(&model), &[2.110_122_54, 1.775_632_02, 0.173_163_822], 1e-6);
    }
}

#[test]
fn a_parameter_at_its_bound_is_named_and_has_no_error() {
    let (x, y) = decay();
    let curve = Curve::formula(DECAY).unwrap().bounds("c", (12.0, f64::INFINITY));
    let model = curve.standard_errors(Covariance::Classical).run(&x, &y).unwrap();
    assert_fit(&model, &[100.145_733_7, 12.0, 2.839_213_17], 1e-7);
    assert!(
        errors(&model).len() == 2 && model.to_string().contains("no standard error: c."),
        "{model}"
    );
}

/// Shapes of NIST's hardest problems, from their far starts. Each place has a value above the curve
/// and one as far below, so the best fit is the truth.
#[test]
fn hard_curves_are_fitted_from_far_starts_in_any_units() {
    type Case = (&'static str, [f64; 2], &'static [f64], &'static [f64]);
    let cases: [Case; 5] = [
        ("A*(1 - exp(-B*x))", [1.0, 10.0], &[213.8, 0.547], &[1.0, 1.0]),
        ("A*exp(B/(x + C))", [50.0, 125.0], &[0.0056, 6181.0, 345.2], &[2.0, 4e5, 25e3]),
        (
            "A*(x^2 + x*B)/(x^2 + x*C + D)",
            [0.06, 4.0],
            &[0.193, 0.191, 0.123, 0.136],
            &[25.0, 39.0, 41.5, 39.0],
        ),
        ("A*(B + x)^(-1/C)", [7.4, 12.3], &[-2523.5, 46.7, 0.932], &[-2000.0, 50.0, 0.8]),
        (
            "A/(1 + exp(B - C*x))^(1/D)",
            [1.0, 15.0],
            &[699.6, 5.28, 0.76, 1.28],
            &[100.0, 10.0, 1.0, 1.0],
        ),
    ];
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for (shape, [first, last], truth, start) in cases {
        let units =
            Vec::from_iter(truth.iter().map(|_| 10f64.powf(random.random_range(-9.0..9.0))));
        let names = ["A", "B", "C", "D"].into_iter().zip(&units);
        let text = names.clone().fold(format!("y = {shape}"), |text, (name, unit)| {
            text.replace(name, &format!("({name}/{unit:e})"))
        });
        let x = column((0..60).map(|i| first + (last - first) * f64::from(i / 2) / 29.0));
        let exact: gd_formula::Formula = shape.parse().unwrap();
        let y = Array1::from_shape_fn(60, |i| {
            gd_fit::gd_core::Objective::loss(&exact, &[truth, &[x[[i, 0]]]].concat())
                * [0.9999, 1.0001][i % 2]
        });
        let starts = names.zip(start);
        let curve = starts.fold(Curve::formula(&text).unwrap(), |curve, ((name, unit), start)| {
            curve.start(name, start * unit)
        });
        let expected = Vec::from_iter(truth.iter().zip(&units).map(|(value, unit)| value * unit));
        assert_fit(&curve.run(&x, &y).unwrap(), &expected, 1e-6);
    }
}

#[test]
fn starts_are_found_in_the_units_of_the_data() {
    for (size, time) in [(1e-9, 1e6), (1.0, 1.0), (1e9, 1e-6)] {
        let x = column((0..2000).map(|i| f64::from(i) * time / 100.0));
        let y =
            x.column(0).mapv(|t| size * (5.0 / (1.0 + (-(t - 8.0 * time) / (1.5 * time)).exp())));
        let model =
            Curve::formula("y = top/(1 + exp(-(x - middle)/width))").unwrap().run(&x, &y).unwrap();
        assert_fit(&model, &[8.0 * time, 5.0 * size, 1.5 * time], 1e-9);
        assert!(model.notes[0].contains("did best"), "{model}");
    }
}

/// Each place has a value above the curve and one as far below, so the best fit is the truth.
#[test]
fn many_rows_are_fitted_also_where_a_sample_misses_a_peak() {
    let x = column((0..100_000).map(|i| f64::from(i / 2)));
    let noise = Array1::from_shape_fn(100_000, |i| [-1.0, 1.0][i % 2]);
    let curve = Curve::formula("y = a*exp(-((x - m)/w)^2) + c").unwrap();
    for width in [3.0, 4000.0] {
        let y =
            x.column(0).mapv(|t| 9.0 * (-((t - 20_100.0) / width).powi(2)).exp() + 5.0) + &noise;
        let starts = [("a", 5.0), ("c", 1.0), ("m", 20_100.0 + width / 2.0), ("w", 2.0 * width)];
        let curve =
            starts.into_iter().fold(curve.clone(), |curve, (name, at)| curve.start(name, at));
        assert_fit(&curve.run(&x, &y).unwrap(), &[9.0, 5.0, 20_100.0, width], 1e-9);
    }
}

/// At a = 0 the gradient vanishes and JᵀJ is positive, but the loss a² + (a² − 1)² has a maximum.
#[test]
fn a_start_on_a_maximum_is_not_called_a_minimum() {
    let curve = Curve::formula("y = a*(1 - x) + a^2*x").unwrap().start("a", 0.0);
    let model = curve.run(&array![[0.0], [1.0]], &array![0.0, 1.0]).unwrap();
    let is_minimum = (model.coefficients[[0, 0]].powi(2) - 0.5).abs() < 1e-9;
    assert!(is_minimum || model.status != Status::Converged, "{model}");
}

#[test]
fn a_curve_with_no_optimum_or_with_many_says_so() {
    let (x, y) = decay();
    let fit = |text| {
        Curve::formula(text).unwrap().standard_errors(Covariance::Classical).run(&x, &y).unwrap()
    };
    let twins = fit("y = a*b*x + c");
    assert!(
        errors(&twins).len() == 1 && twins.to_string().contains("fit as well: a, b."),
        "{twins}"
    );
    // The best slope is negative, which this one can only approach.
    let endless = fit("y = exp(a)*x + c");
    assert!(endless.status != Status::Converged && endless.uncertainty.is_none(), "{endless}");
}

#[test]
fn what_cannot_be_fitted_is_refused_by_name() {
    let (x, y) = decay();
    let formula = |text| Curve::formula(text).unwrap();
    for (curve, cause) in [
        (formula("y = a*Time").names(["time"]), "the column `time` is nearly"),
        (formula("y = a*x").start("b", 1.0), "the parameters are a"),
        (formula("y = a*x").start("a", f64::NAN), "a start must be finite"),
        (formula("y = a*x").bounds("a", (1.0, 0.0)), "lower bound"),
        (formula("y = 2*x"), "no parameter"),
        (formula("y = a"), "none of the columns"),
        (formula("y = ln(a - x)").start("a", 5.0), "not finite where x = 5"),
        (formula("ln(y - 20) = a*x"), "where the target is 16.84"),
        (formula("y = a*x").weights(vec![-1.0; 12]), "weight"),
    ] {
        let message = curve.run(&x, &y).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(Curve::formula("y/x = a").is_err());
    let folder = tempfile::tempdir().unwrap();
    let closure = Curve::function(["a"], |p, row| p[0] * row[0]).run(&x, &y).unwrap();
    assert!(
        closure.save(folder.path().join("m.json")).unwrap_err().to_string().contains("closure")
    );
}

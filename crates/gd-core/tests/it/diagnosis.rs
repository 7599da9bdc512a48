//! Each trouble is recognised, and following the advice cures it.

use crate::*;
use gd_data::Shuffled;
use gd_problems::{Linear, Quartic, Rosenbrock, Sine};
use std::cell::Cell;

/// Runs, diagnoses, and runs again as advised. Returns the diagnosis and both outcomes.
pub fn treat<O: Objective, S: Sampler + Clone>(
    (f, method, sampler): (&O, AnyMethod, S),
    mut settings: Settings,
    start: &[f64],
) -> (Diagnosis, Outcome, Outcome) {
    let descent =
        |method, settings| Descent::new(f, method).batches(sampler.clone()).settings(settings);
    let before = descent(method, settings.clone()).minimize(start.to_vec()).unwrap();
    let diagnosis = descent(method, settings.clone()).diagnose(&before).unwrap();
    crate::settings::assert_round_trip(&diagnosis);
    let advice = diagnosis.advice.clone();
    settings.rate = advice.rate.or(settings.rate);
    settings.schedule = advice.schedule.unwrap_or(settings.schedule);
    let start = advice.start.unwrap_or(start.to_vec());
    let after = descent(advice.method.unwrap_or(method), settings).minimize(start).unwrap();
    (diagnosis, before, after)
}

pub fn rate_and_steps(rate: f64, steps: u64) -> Settings {
    let mut settings = Settings::default();
    (settings.rate, settings.length) = (Some(rate), Length::AtMost(steps));
    settings
}

/// The text of the diagnosis of a run that fails or crawls, and that converges at least twice as fast as advised.
#[track_caller]
fn cure(f: &impl Objective, method: &str, rate: f64, steps: u64, start: &[f64]) -> String {
    let (diagnosis, before, after) =
        treat((f, named(method), FullBatch), rate_and_steps(rate, steps), start);
    let is_better = before.status != Status::Converged || 2 * after.steps < before.steps;
    assert!(
        after.status == Status::Converged && is_better,
        "{method}: {before}\n{diagnosis}\n{after}"
    );
    diagnosis.to_string()
}

#[track_caller]
fn assert_says(text: &str, expected: &str) {
    assert!(text.contains(expected), "{text}");
}

#[test]
fn rate_too_large() {
    let text = cure(&valley(), "plain", 0.051, 1000, &[-2.0, -4.0]);
    assert_says(&text, "0.051 is too large: at the bottom, the largest stable rate is 0.05.");
    assert_says(&text, "condition number κ is 20.");
    assert_says(&cure(&valley(), "plain", 0.05, 1000, &[-2.0, -4.0]), "too large");
    assert_says(&cure(&valley(), "momentum", 0.1, 1000, &[-2.0, -4.0]), "stable rate is 0.095.");
    assert_says(&cure(&valley(), "nesterov", 0.05, 1000, &[-2.0, -4.0]), "stable rate is 0.0339.");
    assert_says(&cure(&Sine, "plain", 0.5, 1000, &[5.0]), "too large");
    assert_says(&cure(&Quartic, "plain", 0.05, 10_000, &[10.0]), "too large");
    let logarithm = scalar(|x: f64| x - x.ln(), |x| 1.0 - 1.0 / x);
    assert_says(&cure(&logarithm, "plain", 10.0, 1000, &[5.0]), "too large");
}

#[test]
fn rate_too_small() {
    for method in rules().filter(|rule| rule.name() != "adamw") {
        assert_says(&cure(&Sine, method.name(), 1e-5, 3000, &[-5.0]), "too small");
    }
}

#[test]
fn a_schedule_that_ends_the_run_too_soon() {
    let mut settings = rate_and_steps(0.1, 1000);
    settings.schedule = Schedule::Exponential { factor: 0.5 };
    let (diagnosis, before, after) = treat((&Sine, named("plain"), FullBatch), settings, &[-5.0]);
    assert_says(&diagnosis.to_string(), "no schedule");
    assert_eq!((before.status, after.status), (Status::Stalled, Status::Converged));
}

#[test]
fn ill_conditioning() {
    let narrow = Quadratic::diagonal([1000.0, 30.0, 1.0]).unwrap();
    let text = cure(&narrow, "plain", 9e-4, 1000, &[1.0; 3]);
    assert_says(
        &text,
        "κ = 1000: the largest curvature at the start or the bottom, 2000, limits the step",
    );
    assert_says(&text, "Try momentum 0.916 with a rate of 0.0009.");
    assert_says(&cure(&valley(), "plain", 0.02, 1000, &[-2.0, -4.0]), "ill conditioned");
    for method in ["plain", "line-search"] {
        assert_says(
            &cure(&Rosenbrock::default(), method, 1e-3, 3000, &[-1.2, 1.0]),
            "ill conditioned",
        );
    }
    assert_says(
        &cure(&Rosenbrock::default(), "momentum", 1e-3, 100_000, &[-1.2, 1.0]),
        "Try momentum",
    );
    let flat_bottom = scalar(|x: f64| x.powi(4), |x| 4.0 * x.powi(3));
    assert_says(&cure(&flat_bottom, "plain", 0.1, 1000, &[1.0]), "lbfgs");
}

#[test]
fn rolling_to_and_fro() {
    assert_says(&cure(&Quartic, "momentum", 0.05, 1000, &[-2.8]), "rolls to and fro");
    assert_says(&cure(&valley(), "momentum", 0.02, 1000, &[-2.0, -4.0]), "above 0.64 overshoots");
}

#[test]
fn hovering() {
    assert_says(&cure(&valley(), "rmsprop", 0.01, 5000, &[-0.1, -4.0]), "hovers");
}

#[test]
fn noise_of_the_batches() {
    let data = noisy_rows(200, 3);
    let mean = Linear::least_squares(&data.x, &data.y).unwrap();
    for (line, rate) in [(mean.clone(), 0.05), (mean.summed(), 0.01)] {
        let least = Descent::new(&line, Lbfgs::default()).minimize([0.0; 4]).unwrap().loss;
        for (method, size) in [("plain", 1), ("plain", 10), ("momentum", 10), ("adam", 10)] {
            let run = (&line, named(method), Shuffled::new(size, 1));
            let (diagnosis, before, after) = treat(run, rate_and_steps(rate, 4000), &[0.0; 4]);
            assert!(
                matches!(diagnosis.troubles[..], [Trouble::BatchNoise { .. }, ..]),
                "{method}: {diagnosis}"
            );
            assert!(
                after.loss - least < (before.loss - least) / 10.0,
                "{method}: {before}\n{after}"
            );
        }
    }
}

#[test]
fn a_wrong_rate_is_not_blamed_on_the_batches() {
    let data = noisy_rows(200, 10);
    let line = Linear::least_squares(&data.x, &data.y).unwrap();
    // The second rate is stable on all rows, but not on one.
    for (rate, expected) in [(1e-5, "too small"), (0.5, "too large")] {
        let run = (&line, named("plain"), InOrder(1));
        let (diagnosis, before, after) = treat(run, rate_and_steps(rate, 2000), &[0.0; 11]);
        assert_says(&diagnosis.to_string(), expected);
        assert!(after.status != Status::Diverged && after.loss < before.loss / 5.0, "{after}");
    }
}

#[test]
fn a_saddle_or_a_maximum() {
    let wells = vector::<f64>(
        |w| w[0] * w[0] + (w[1] * w[1] - 1.0).powi(2),
        |w, mut g| (g[0], g[1]) = (2.0 * w[0], 4.0 * w[1] * (w[1] * w[1] - 1.0)),
    );
    for method in ["plain", "lbfgs"].map(named) {
        let (diagnosis, before, after) =
            treat((&wells, method, FullBatch), rate_and_steps(0.1, 1000), &[1.0, 0.0]);
        assert_eq!(diagnosis.troubles, [Trouble::Saddle]);
        assert_says(&diagnosis.to_string(), "from -4 to 2");
        assert!(before.loss >= 1.0 && after.loss < 1e-12, "{after}");
    }
}

#[test]
fn a_wrong_gradient() {
    let f = vector::<f64>(|w| w.dot(&w), |w, mut g| (g[0], g[1]) = (2.0 * w[0], 2.0 * w[1] + 1.0));
    let (diagnosis, ..) =
        treat((&f, named("lbfgs"), FullBatch), rate_and_steps(0.1, 100), &[1.0, 1.0]);
    assert_says(
        &diagnosis.to_string(),
        "coordinate 1 is 3, but finite differences of the loss give 2.",
    );
    assert!(check_gradient(&Rosenbrock::default(), [-1.2, 1.0, 30.0]).unwrap().passed);
    assert!(check_gradient(&Rosenbrock::default(), [-1.2f32, 1.0, 30.0]).unwrap().passed);
}

#[test]
fn a_run_that_went_well_has_no_trouble() {
    let hill = scalar(|x: f64| -x * x, |x| -2.0 * x);
    for method in searchers() {
        let (f, bowl) = (Rosenbrock { steepness: 1.0 }, bowl([3.0, 0.5]));
        let descents = [
            Descent::new(&f as &dyn Objective, method),
            Descent::new(&bowl as _, method).l1(1.0),
            Descent::new(&bowl as _, method).bounds([(0.0, 1.0), (2.0, 3.0)]),
        ];
        for descent in descents {
            let found = descent.clone().minimize([0.0, 0.0]).unwrap();
            assert_eq!(descent.diagnose(&found).unwrap().troubles, [], "{method:?}: {found}");
        }
        let fenced = Descent::new(&hill, method).bounds([(-1.0, 2.0)]);
        assert_eq!(fenced.diagnose(&fenced.clone().minimize([0.5]).unwrap()).unwrap().troubles, []);
        let single = Descent::new(&f, method);
        assert_eq!(
            single.diagnose(&single.clone().minimize([0f32; 2]).unwrap()).unwrap().troubles,
            []
        );
    }
}

#[test]
fn the_shape_of_the_ground() {
    type Curve = fn(f64) -> f64;
    let cases: [(Curve, Curve, f64, Shape); 11] = [
        (|x| x.powi(4), |x| 4.0 * x.powi(3), 1000.0, Shape::Minimum),
        (|x| 1e-12 * (x - 1.0).powi(2), |x| 2e-12 * (x - 1.0), 0.0, Shape::Minimum),
        (|x| x.powi(3), |x| 3.0 * x * x, 1e-3, Shape::Saddle),
        (|x| -x.powi(4), |x| -4.0 * x.powi(3), 0.0, Shape::Saddle),
        (|x| (-x).exp(), |x| -(-x).exp(), 0.0, Shape::Plateau),
        (|x| (-x).exp(), |x| -(-x).exp(), 800.0, Shape::Plateau),
        (|_| 1.0, |_| 0.0, 0.0, Shape::Plateau),
        (|x| -x, |_| -1.0, 0.0, Shape::Endless),
        (|x| -x.exp(), |x| -x.exp(), 0.0, Shape::Endless),
        (f64::abs, f64::signum, 0.3, Shape::Minimum),
        (f64::ln, f64::recip, 1.0, Shape::Corner),
    ];
    for (i, (f, slope, start, shape)) in cases.into_iter().enumerate() {
        assert_eq!(Bottom::below(&scalar(f, slope), [start]).unwrap().shape, shape, "case {i}");
    }
}

#[test]
fn curvature_gives_the_lectures_numbers() {
    let curvature = Curvature::at(&valley(), [-2.0, -4.0]).unwrap();
    let (rate, mu) = curvature.best_rate_and_momentum().unwrap();
    let found = [
        curvature.condition_number(),
        curvature.stable_rate(0.0),
        curvature.stable_rate(0.4),
        curvature.best_rate(),
        Some(rate),
        Some(mu),
    ];
    let root = 20f64.sqrt();
    let expected = [
        20.0,
        0.05,
        0.07,
        1.0 / 21.0,
        2.0 / (root + 1.0).powi(2),
        ((root - 1.0) / (root + 1.0)).powi(2),
    ];
    assert!(
        found.iter().zip(expected).all(|(found, e)| (found.unwrap() / e - 1.0).abs() < 1e-8),
        "{found:?}"
    );

    let far_ripple = scalar(|x: f64| (x - 1e6).cos(), |x| -(x - 1e6).sin());
    assert!((Curvature::at(&far_ripple, [1e6]).unwrap().largest + 1.0).abs() < 1e-3);
}

#[test]
fn in_many_dimensions_the_cost_is_bounded_and_a_bound_is_called_one() {
    const SIZE: usize = 2000;
    let curvatures = ndarray::Array1::geomspace(1.0, 1e6, SIZE).unwrap();
    let calls = Cell::new(0);
    let f = vector::<f64>(
        |w| (&w * &w).dot(&curvatures) / 2.0,
        |w, mut g| {
            calls.set(calls.get() + 1);
            g.assign(&(&w * &curvatures));
        },
    );
    let curvature = Curvature::at(&f, [1.0; SIZE]).unwrap();
    assert!(calls.get() <= 200 && !curvature.settled);
    assert!(curvature.smallest > 1.0 && (0.999e6..1.000001e6).contains(&curvature.largest));
    assert_says(&curvature.to_string(), "κ is at least");

    let descent = Descent::new(&f, Plain).rate(1e-6).max_steps(10);
    let diagnosis = descent.diagnose(&descent.clone().minimize([1.0; SIZE]).unwrap()).unwrap();
    assert!(matches!(diagnosis.troubles[..], [Trouble::IllConditioned(_)]), "{diagnosis}");
    assert!(calls.get() < 3000, "{}", calls.get());
}

#[test]
fn a_small_curvature_beside_a_huge_one_is_right_or_called_a_bound() {
    let data = (0..50)
        .map(|i| 2.0 * f64::from(i))
        .map(|t| (t, 1000.0 * ((-0.05 * t).exp() + 0.1 + 0.02 * (12.9898 * t).sin())));
    let f = squares(data.map(|(t, y)| format!("a*exp(-k*{t}) + c - {y}")));
    let fit = Descent::new(&f, Lbfgs::default()).minimize([1000.0, 100.0, 0.05]).unwrap();
    let curvature = Curvature::at(&f, &fit.point).unwrap();
    // NumPy's eigenvalue of the exact Hessian.
    assert!(curvature.settled && (curvature.smallest - 5.85).abs() < 0.005, "{curvature}");

    // On the floor of this valley the smallest is about 0.4, which differences cannot resolve.
    let narrow = Curvature::at(&formula("(1-x)^2 + 1e16*(y-x^2)^2"), [1.0, 1.0]).unwrap();
    assert!(!narrow.settled && narrow.smallest >= 0.4, "{narrow}");
}

#[test]
fn tuning_gives_each_rule_a_rate_that_converges() {
    for method in rules().filter(|rule| !rule.has_weight_decay()) {
        let f = formula("1e-6*((x - 500)^2 + 3*y^2)");
        let descent =
            Descent::new(&f, method).max_steps(100_000).tune([0.0, 100.0], 20_000).unwrap();
        assert_converged(&descent.minimize([0.0, 100.0]).unwrap(), &[500.0, 0.0], 1e-5, method);
    }
}

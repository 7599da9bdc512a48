//! No unit of a variable or of the loss changes what L-BFGS finds.

use crate::*;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Moré, Garbow and Hillstrom's problems (1981) and a few others: formula, start and minimum.
fn textbook() -> Vec<(Formula, Vec<f64>, Vec<f64>)> {
    let box_3d = (1..=10).map(|i| {
        let t = f64::from(i) / 10.0;
        format!("exp(-{t}*a) - exp(-{t}*b) - c*(exp(-{t}) - exp(-10*{t}))")
    });
    let pairs = (0..10).flat_map(|i| [format!("10*(x{i}b - x{i}a^2)"), format!("1 - x{i}a")]);
    let wood = "100*(b-a^2)^2 + (1-a)^2 + 90*(d-c^2)^2 + (1-c)^2 + 10*(b+d-2)^2 + 0.1*(b-d)^2";
    vec![
        (squares(["10*(b - a^2)", "1 - a"]), vec![-1.2, 1.0], vec![1.0, 1.0]),
        (
            squares(["1e4*a*b - 1", "exp(-a) + exp(-b) - 1.0001"]),
            vec![0.0, 1.0],
            vec![1.0981593e-5, 9.1061467],
        ),
        (squares(["a - 1e6", "b - 2e-6", "a*b - 2"]), vec![1.0, 1.0], vec![1e6, 2e-6]),
        (
            squares(["1.5 - a*(1-b)", "2.25 - a*(1-b^2)", "2.625 - a*(1-b^3)"]),
            vec![1.0, 1.0],
            vec![3.0, 0.5],
        ),
        (squares(box_3d), vec![0.0, 10.0, 20.0], vec![1.0, 10.0, 1.0]),
        (
            formula("(a+10*b)^2 + 5*(c-d)^2 + (b-2*c)^4 + 10*(a-d)^4"),
            vec![3.0, -1.0, 0.0, 1.0],
            vec![0.0; 4],
        ),
        (formula(wood), vec![-3.0, -1.0, -3.0, -1.0], vec![1.0; 4]),
        (squares(pairs), [-1.2, 1.0].repeat(10), vec![1.0; 20]),
        (squares(["a + 2*b - 7", "2*a + b - 5"]), vec![0.0, 0.0], vec![1.0, 3.0]),
        (formula("-exp(-a^2 - b^2)"), vec![2.0, 2.0], vec![0.0, 0.0]),
        (formula("a*ln(a) + b*ln(b) + (a-b)^2"), vec![2.0, 3.0], vec![(-1f64).exp(); 2]),
        (formula("a + 100/a"), vec![50.0], vec![10.0]),
    ]
}

/// The run with each variable and the loss in random units, and its point in the formula's own.
fn in_other_units(f: &Formula, start: &[f64], random: &mut ChaCha8Rng) -> Outcome {
    let mut factor = |decades: f64| 10f64.powf(random.random_range(-decades..decades));
    let (units, unit) = (ndarray::Array1::from_shape_fn(start.len(), |_| factor(9.0)), factor(8.0));
    let scaled = differentiable(|w, gradient| {
        let loss = f.loss_and_gradient(&(&ndarray::aview1(w) / &units).to_vec(), gradient);
        gradient.iter_mut().zip(&units).for_each(|(g, own)| *g *= unit / own);
        unit * loss
    });
    let descent = Descent::new(&scaled, Lbfgs::default());
    let mut found = descent.minimize(&ndarray::aview1(start) * &units).unwrap();
    found.point /= &units;
    found
}

#[test]
fn the_minimum_is_the_same_in_any_units() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for (i, (f, start, minimum)) in textbook().into_iter().enumerate() {
        for _ in 0..25 {
            let found = in_other_units(&f, &start, &mut random);
            let mut pairs = found.point.iter().zip(&minimum);
            let is_there =
                pairs.all(|(w, e)| (w - e).abs() <= 1e-6 * if *e == 0.0 { 1.0 } else { e.abs() });
            assert!(found.status == Status::Converged && is_there, "problem {i}: {found}");
        }
    }
}

#[test]
fn so_is_the_verdict_where_there_is_no_minimum() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for (text, start, status) in [
        ("x^2 - y^2", [1.0, 0.0], Status::Saddle),
        ("(x+y)^3 + (x-y)^2", [0.0, 0.0], Status::Saddle),
        ("(x - 2*y)^2 + exp(-x - y)", [1.0, 0.0], Status::Stalled),
        ("1 + exp(-x) + (y-1)^2", [0.0, 0.0], Status::Stalled),
        ("ln(1+exp(-x-y)) + ln(1+exp(x-y)) + ln(1+exp(-x))", [0.0, 0.0], Status::Stalled),
        ("x^2 - y^2", [1.0, 0.1], Status::Diverged),
    ] {
        for _ in 0..10 {
            let found = in_other_units(&formula(text), &start, &mut random);
            assert_eq!(found.status, status, "{text}: {found}");
        }
    }
}

#[test]
fn curves_are_fitted_whatever_the_size_of_their_parameters() {
    let steps = |first: f64, step: f64| (0..21).map(move |i| first + step * f64::from(i));
    for (model, places, truth, start) in [
        (
            "a/(1 + exp(-b*(T - c)))",
            steps(1790.0, 10.0),
            [4.4e8, 0.0215, 1977.0],
            [3e8, 0.03, 1950.0],
        ),
        ("a*c/((T - b)^2 + c^2)", steps(-63.0, 0.015), [5e7, -62.86, 0.015], [6e7, -62.88, 0.02]),
        (
            "b + a*exp(-T*c/1.6e-16)",
            steps(0.0, 0.1),
            [2287.0, 5036.0, 3.9e-16],
            [2000.0, 5300.0, 4e-16],
        ),
        ("a*exp(b*T/4e-10) + c", steps(0.0, 0.25), [1e-9, 2.8e-10, 3e-10], [1e-9, 4e-10, 0.0]),
    ] {
        // Each place has a value above the curve and one as far below, so the best fit is the truth.
        let f = squares(places.flat_map(|place| {
            let curve = model.replace('T', &format!("({place})"));
            let value = formula(&curve).loss(&truth);
            [0.99, 1.01].map(|share| format!("{curve} - {}", share * value))
        }));
        let by_differences = function(|w| f.loss(w));
        for objective in [&f as &dyn Objective, &by_differences] {
            let found = Descent::new(objective, Lbfgs::default()).minimize(start).unwrap();
            let is_there = found.point.iter().zip(truth).all(|(w, e)| (w / e - 1.0).abs() < 1e-6);
            assert!(found.status == Status::Converged && is_there, "{model}: {found}");
        }
    }
}

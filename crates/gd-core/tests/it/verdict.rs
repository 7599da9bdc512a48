//! With default settings, `Converged` means a local minimum.

use crate::*;
use std::cell::Cell;

fn lbfgs(text: &str, start: &[f64]) -> Outcome {
    Descent::new(&formula(text), Lbfgs::default()).minimize(start).unwrap()
}

#[test]
fn a_minimum_far_smaller_than_the_start_is_found_to_its_own_digits() {
    assert_converged(&lbfgs("(x*1e9 - 1)^2", &[1.0]), &[1e-9], 1e-18, "L-BFGS");
    let f = formula("(x*1e9 - 1)^2");
    assert_converged(
        &Descent::new(&f, Plain).rate(1e-19).minimize([1.0]).unwrap(),
        &[1e-9],
        1e-17,
        "plain",
    );
}

#[test]
fn a_search_does_not_jump_a_pole() {
    for (method, start) in
        searchers().flat_map(|method| [3.0, 10.0, 100.0, 1500.0].map(|start| (method, start)))
    {
        let found = Descent::new(&formula("x + 1/x"), method).minimize([start]).unwrap();
        assert_converged(&found, &[1.0], 1e-7, (method, start));
    }
    assert_converged(&lbfgs("x + 1/(x - 5)", &[100.0]), &[6.0], 1e-9, "away from zero");
    assert_converged(&lbfgs("x + y + 1/(x*y)", &[50.0, 7.0]), &[1.0, 1.0], 1e-9, "two variables");
    // The root of 2x·(x − 1)² = 1.
    assert_converged(&lbfgs("x^2 + 1/(x - 1)", &[30.0]), &[1.565_197_7], 1e-7, "by going back");
}

#[test]
fn a_gradient_that_is_off_by_a_factor_still_leads_to_the_minimum() {
    let halved = vector::<f64>(
        |w| valley().loss(&w.to_vec()),
        |w, mut g| (g[0], g[1]) = (20.0 * w[0], w[1]),
    );
    let found = Descent::new(&halved, Lbfgs::default()).minimize([-2.0, -4.0]).unwrap();
    assert_converged(&found, &[0.0; 2], 1e-7, "halved");
}

#[test]
fn a_valley_with_no_bottom_in_reach_is_not_converged() {
    for (text, start) in [
        ("x^2 + (x*y - 1)^2", [1.0, 1.0]),
        ("1 + x^2 + (x*y - 1)^2", [1e-12, 1e12]),
        ("(1-x)^2 + 1e16*(y - x^2)^2", [-1.2, 1.0]),
        ("(1-x)^2 + 1e24*(y - x^2)^2", [-1.2, 1.0]),
        ("((x + y)*y^2)^6 + y", [-2.33, 2.65]),
        ("tanh(x) + y^2", [0.0, 1.0]),
        ("y^2 - exp(-x^2)", [100.0, 1.0]),
    ] {
        let found = lbfgs(text, &start);
        assert!(matches!(found.status, Status::Stalled | Status::StepLimit), "{text}: {found}");
    }
}

#[test]
fn a_level_floor_of_minima_is_converged() {
    for text in
        ["x^2 + 2*x*y + y^2", "(x*y - 1)^2", "(y - x^2)^2", "max(0, 3 - x)^2 + y^2", "x^2 + 0*y"]
    {
        let found = lbfgs(text, &[1.0, 2.0]);
        assert!(found.status == Status::Converged && found.loss < 1e-15, "{text}: {found}");
    }
    for start in [[0.0, 0.0], [-0.5, 0.5], [3.0, -3.0]] {
        assert_converged(&lbfgs("x^2 + 2*x*y + y^2", &start), &start, 0.0, "from the floor");
    }
}

#[test]
fn a_minimum_on_a_kink_is_reached_promptly() {
    for text in ["abs(x) + abs(y)", "sqrt(x^2 + y^2)", "abs(x) + y^2"] {
        let found = lbfgs(text, &[1.0, 2.0]);
        assert_converged(&found, &[0.0; 2], 0.0, text);
        assert!(found.steps < 200, "{text}: {found}");
    }
}

#[test]
fn every_method_tells_a_saddle_unless_it_is_given_a_tolerance() {
    let f = formula("x^2 - y^2");
    for method in AnyMethod::all() {
        let found = tuned(&f, method).minimize([1.0, 0.0]).unwrap();
        assert_eq!(
            (found.status, found.cause),
            (Status::Saddle, Some(Trouble::Saddle)),
            "{method:?}"
        );

        let lenient = tuned(&f, method).tolerance(1e-3);
        let found = lenient.clone().minimize([1.0, 0.0]).unwrap();
        assert_eq!(found.status, Status::Converged, "{method:?}");
        assert_eq!(lenient.confirm(found).unwrap().status, Status::Saddle, "{method:?}");
    }
}

#[test]
fn a_variable_that_has_hardly_moved_is_not_converged() {
    for text in ["x^2 + 1e-24*(y - 1)^2", "1 + (x - 1)^2 + 1e-40*(y - 1)^2", "x^2 + (y/1e9 - 1)^2"]
    {
        let found = Descent::new(&formula(text), Plain).rate(0.25).minimize([3.0, 0.5]).unwrap();
        assert!(matches!(found.status, Status::Stalled | Status::StepLimit), "{text}: {found}");
    }
}

#[test]
fn a_wrong_gradient_does_not_converge_on_its_own_zero() {
    let f = scalar(|x: f64| x * x, |x| 2.0 * x + 1.0);
    let found = Descent::new(&f, Plain).rate(0.1).minimize([1.0]).unwrap();
    assert!(matches!(found.cause, Some(Trouble::WrongGradient(_))), "{found}");
}

#[test]
fn in_many_variables_the_verdict_holds_at_a_bounded_cost() {
    type First = fn(f64) -> (f64, f64);
    let cases: [(First, Status); 4] = [
        (|x| ((x - 2.0).powi(2), 2.0 * (x - 2.0)), Status::Converged),
        (|x| ((x / 1e8 - 3.0).powi(2), 2e-8 * (x / 1e8 - 3.0)), Status::Converged),
        (|x| (-0.1 * x * x, -0.2 * x), Status::Saddle),
        (|x| ((-x).exp(), -(-x).exp()), Status::Stalled),
    ];
    for (i, (first, status)) in cases.into_iter().enumerate() {
        let calls = Cell::new(0);
        let f = differentiable(|w, gradient| {
            calls.set(calls.get() + 1);
            let mut loss;
            (loss, gradient[0]) = first(w[0]);
            for (j, (g, w)) in gradient.iter_mut().zip(w).enumerate().skip(1) {
                let (curvature, offset) = (1.0 + (j % 10) as f64, w - (j as f64).sin());
                *g = curvature * offset;
                loss += *g * offset / 2.0;
            }
            1.0 + loss
        });
        let found = Descent::new(&f, Lbfgs::default()).minimize([0.0; 2000]).unwrap();
        assert_eq!(found.status, status, "case {i}: {found}");
        assert!(
            status != Status::Converged || first(found.point[0]).0 < 1e-15,
            "case {i}: {found}"
        );
        assert!(
            status == Status::Stalled || calls.get() < 2 * found.steps + 80,
            "case {i}: {}",
            calls.get()
        );
    }
}

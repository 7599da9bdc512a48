//! What a run is called must be true.

use crate::*;
use gd_problems::{Linear, Sine};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

#[test]
fn a_gradient_that_fades_with_no_bottom_is_not_convergence() {
    let (x, y) = (ndarray::array![[-1.0], [1.0]], ndarray::array![0.0, 1.0]);
    let separable = Linear::logistic(&x, &y).unwrap().without_intercept();
    let objectives: [&dyn Objective; 4] = [
        &scalar(|x: f64| (-x).exp(), |x| -(-x).exp()),
        &scalar(|x: f64| 1.0 / x, |x| -1.0 / (x * x)),
        &scalar(|x: f64| x.powi(3), |x| 3.0 * x * x),
        &separable,
    ];
    for (i, f) in objectives.into_iter().enumerate() {
        for method in AnyMethod::all() {
            let found = Descent::new(f, method).rate(0.1).minimize([1.0]).unwrap();
            assert_ne!(found.status, Status::Converged, "{i}, {method:?}: {found}");
        }
    }
    let fading = Descent::new(objectives[0], Lbfgs::default());
    assert_eq!(fading.clone().minimize([1.0]).unwrap().cause, Some(Trouble::Plateau));
    assert_eq!(fading.tolerance(1e-3).minimize([1.0]).unwrap().status, Status::Converged);
}

#[test]
fn a_flat_bottom_is_convergence() {
    let f = scalar(|x: f64| x.powi(4), |x| 4.0 * x.powi(3));
    for (method, start) in searchers().flat_map(|method| [(method, 0.7), (method, 1000.0)]) {
        assert_converged(
            &Descent::new(&f, method).minimize([start]).unwrap(),
            &[0.0],
            2e-3,
            method,
        );
    }
}

#[test]
fn whatever_is_called_converged_is_at_the_minimum() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let mut converged = 0;
    for method in AnyMethod::all().flat_map(|method| [method; 100]) {
        let mut power = |low: f64, high: f64| 10f64.powf(random.random_range(low..high));
        let (soft, kappa, offset) = (power(-1.0, 6.0), power(0.0, 10.0), power(-3.0, 6.0));
        let (stiff, steps) = (soft * kappa, power(0.0, 3.5) as u64);
        let f = vector::<f64>(
            |w| offset + stiff * (w[0] - 0.3).powi(2) + soft * (w[1] - 0.7).powi(2),
            |w, mut g| (g[0], g[1]) = (2.0 * stiff * (w[0] - 0.3), 2.0 * soft * (w[1] - 0.7)),
        );
        let descent = Descent::new(&f, method).rate(power(-2.0, -0.2) / stiff).max_steps(steps);
        let found = descent.minimize([2.0, 2.0]).unwrap();
        assert_ne!(found.status, Status::Diverged, "{method:?}: {found}");
        if found.status == Status::Converged {
            assert_near(&found, &[0.3, 0.7], 1e-3, (method, soft, kappa, offset));
            converged += 1;
        }
    }
    assert!(converged > 100, "{converged}");
}

#[test]
fn a_large_constant_in_the_loss_is_not_a_stall() {
    let f = scalar(|x: f64| 1e9 + (x - 1.0).powi(2), |x| 2.0 * (x - 1.0));
    let momenta = [0.5, 0.9, 0.95, 0.99].map(|mu| AnyMethod::Momentum(Momentum { mu }));
    for method in searchers().chain(momenta).chain(["plain", "nesterov"].map(named)) {
        for rate in [0.003, 0.01, 0.1, 0.3] {
            let found = Descent::new(&f, method).rate(rate).minimize([5.0]).unwrap();
            assert_converged(&found, &[1.0], 1e-7, (method, rate));
        }
    }
}

#[test]
fn the_high_swings_of_stable_momentum_are_not_divergence() {
    let f = Quadratic::diagonal([1e4, 1.0]).unwrap();
    let (rate, mu) = Curvature::at(&f, [1.0, 1.0]).unwrap().best_rate_and_momentum().unwrap();
    let descent = Descent::new(&f, Momentum { mu }).rate(rate);
    let early = descent.clone().max_steps(50).minimize([1.0, 1.0]).unwrap();
    assert!(early.loss > 1e7 && early.status == Status::StepLimit, "{early}");
    assert_converged(&descent.minimize([1.0, 1.0]).unwrap(), &[0.0; 2], 1e-7, "in the end");
}

#[test]
fn leaving_a_start_beside_the_minimum_is_not_divergence() {
    for (method, start) in rules().flat_map(|rule| [(rule, 1e-6), (rule, 1e-12)]) {
        let found = Descent::new(&bowl([0.0]), method).rate(0.1).minimize([start]).unwrap();
        assert_ne!(found.status, Status::Diverged, "{method:?}: {found}");
    }
}

#[test]
fn a_loss_that_stops_changing_is_stalled() {
    let descent = Descent::new(&Sine, Plain).rate(0.01).loss_tolerance(1e-3).trace();
    let found = descent.minimize([-5.0]).unwrap();
    let changes: Vec<_> = found.trace.losses().windows(2).map(|pair| pair[0] - pair[1]).collect();
    assert_eq!(found.status, Status::Stalled);
    assert_eq!(changes.iter().position(|&change| change <= 1e-3), Some(changes.len() - 1));
}

#[test]
fn a_fixed_number_of_steps_goes_past_convergence() {
    let found =
        Descent::new(&Sine, Plain).rate(0.1).steps(500).trace_every(200).minimize([-5.0]).unwrap();
    assert_eq!((found.status, found.trace.steps()), (Status::Converged, &[0, 200, 400, 500][..]));
}

#[test]
fn outcomes_print_as_sentences() {
    let text = |rate, steps| {
        Descent::new(&bowl([1.0, 2.0]), Plain)
            .rate(rate)
            .max_steps(steps)
            .minimize([0.0; 2])
            .unwrap()
            .to_string()
    };
    assert_eq!(text(1.0, 9), "Converged after 1 step at (1, 2), where the loss is 0.");
    assert_eq!(
        text(0.5, 1),
        "Reached the limit of 1 step at (0.5, 1), where the loss is 0.625 and the gradient's size is still 1.1."
    );
}

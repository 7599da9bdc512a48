use crate::*;
use gd_core::ndarray::array;
use gd_problems::{Linear, Quartic, Rosenbrock, Sine};

#[test]
fn every_method_finds_the_minimum_in_both_precisions() {
    for method in AnyMethod::all() {
        let double = tuned(&Sine, method).minimize([-3.0]).unwrap();
        assert_converged(&double, &[-1.1105105036], 1e-7, method);
        let single = tuned(&Sine, method).minimize([-3.0f32]).unwrap();
        assert_converged(&single, &[-1.1105105036], 1e-3, method);
    }
}

#[test]
fn searches_follow_rosenbrocks_valley() {
    let f = Rosenbrock::default();
    for (name, most) in [("line-search", 30_000), ("accelerated", 2000), ("lbfgs", 60)] {
        let descent = Descent::new(&f, named(name)).max_steps(most);
        assert_converged(&descent.clone().minimize([-1.2, 1.0]).unwrap(), &[1.0; 2], 1e-6, name);
        assert_near(&descent.minimize([-1.2f32, 1.0]).unwrap(), &[1.0; 2], 1e-2, name);
    }
    let long = Descent::new(&f, Lbfgs::default()).max_steps(700).minimize([0.0; 100]).unwrap();
    assert_converged(&long, &[1.0; 100], 1e-6, "100 dimensions");
}

#[test]
fn acceleration_takes_the_root_of_the_condition_number() {
    let steps = |name, kappa: f64| {
        let f = Quadratic::diagonal((0..50).map(|i| kappa.powf(f64::from(i) / 49.0))).unwrap();
        let found = Descent::new(&f, named(name)).max_steps(100_000).minimize([1.0; 50]).unwrap();
        assert_converged(&found, &[0.0; 50], 1e-7, (name, kappa));
        found.steps as f64
    };
    for kappa in [1e2, 1e4, 1e6] {
        let steps = steps("accelerated", kappa);
        assert!(steps < 30.0 * kappa.sqrt(), "{steps} steps at κ = {kappa}");
    }
    assert!(steps("line-search", 1e4) > 10.0 * steps("accelerated", 1e4));
}

#[test]
fn a_search_starts_from_far_away() {
    for (method, start) in searchers().flat_map(|method| [(method, 1e20), (method, -1e100)]) {
        let found = Descent::new(&bowl([3.0]), method).minimize([start]).unwrap();
        assert_converged(&found, &[3.0], 1e-7, (method, start));
    }
}

#[test]
fn momentum_zero_is_plain_descent() {
    let run = |method| Descent::new(&Sine, method).rate(0.1).trace().minimize([5.0]).unwrap();
    assert_eq!(run(AnyMethod::Momentum(Momentum { mu: 0.0 })), run(named("plain")));
    assert_eq!(run(AnyMethod::Nesterov(Nesterov { mu: 0.0 })), run(named("plain")));
}

#[test]
fn the_shortcut_for_single_rows_is_plain_descent() {
    let data = noisy_rows(30, 11);
    let mean = Linear::least_squares(&data.x, &data.y).unwrap();
    for line in [mean.clone().summed(), mean] {
        let run = |method| {
            let descent = Descent::new(&line, method).rate(0.01).l2(0.3).batches(InOrder(1));
            let mut run =
                descent.schedule(Schedule::InverseTime { decay: 0.1 }).start(line.zeros()).unwrap();
            run.advance(100);
            let (weights, loss, found) = (run.weights().to_vec(), run.loss(), run.stop());
            assert_near(&found, &weights, 0.0, method);
            assert!((found.loss - loss).abs() < 1e-12 * loss);
            found
        };
        let general = run(AnyMethod::Momentum(Momentum { mu: 0.0 }));
        assert_near(&run(named("plain")), &general.point.to_vec(), 1e-12, "shortcut");
    }
}

#[test]
fn a_stepper_takes_the_steps_of_a_run() {
    let mut weights = array![5.0];
    let mut stepper = Stepper::new(Adam::default(), 1).unwrap();
    for _ in 0..30 {
        let gradient = weights.mapv(Sine::slope);
        stepper.step(&mut weights, &gradient, 0.1).unwrap();
        stepper = serde_json::from_str(&serde_json::to_string(&stepper).unwrap()).unwrap();
    }
    let run = Descent::new(&Sine, Adam::default()).rate(0.1).steps(30).minimize([5.0]).unwrap();
    assert_eq!(weights, run.point);
    assert!(matches!(
        stepper.step(&mut weights, &array![1.0, 2.0], 0.1),
        Err(Error::Length { .. })
    ));
}

#[test]
fn warm_up_comes_before_the_schedule() {
    let mut settings = Settings::default();
    (settings.rate, settings.warm_up) = (Some(8.0), 4);
    settings.schedule = Schedule::InverseTime { decay: 1.0 };
    assert_eq!(
        [0, 1, 3, 4, 5, 7].map(|t| settings.rate_at(t).unwrap()),
        [2.0, 4.0, 8.0, 8.0, 4.0, 2.0]
    );
}

#[test]
fn clipping_shortens_long_gradients_only() {
    let f = bowl([0.0, 0.0]);
    let step =
        |start| Descent::new(&f, Plain).rate(0.5).clip(5.0).steps(1).minimize(start).unwrap();
    assert_near(&step([30.0, 40.0]), &[28.5, 38.0], 1e-12, "long");
    assert_near(&step([0.3, 0.4]), &[0.15, 0.2], 1e-12, "short");
}

#[test]
fn the_average_is_the_mean_of_the_later_points() {
    let descent = Descent::new(&Sine, Plain).rate(0.01).steps(30).average_from(10).trace();
    let found = descent.minimize([5.0]).unwrap();
    let mean = found.trace.weights().iter().skip(11).sum::<f64>() / 20.0;
    assert_near(&found, &[mean], 1e-12, "average");
    assert_eq!(found.loss, Sine::value(found.point[0]));
}

#[test]
fn restarts_put_the_global_minimum_first() {
    let descent = Descent::new(&Quartic, Plain).rate(0.05);
    let found = descent.restarts([[100.0], [-2.8], [3.0]]).unwrap();
    assert_converged(&found[0], &[2.042137], 1e-6, "global");
    assert_converged(&found[1], &[-1.586346], 1e-6, "local");
    assert_eq!((found[2].status, found[2].start[0]), (Status::Diverged, 100.0));
    assert!(matches!(descent.restarts::<f64>([[0.0]; 0]), Err(Error::Empty(_))));
}

#[test]
fn every_method_is_parsed_from_its_name() {
    assert!(AnyMethod::all().all(|method| named(method.name()) == method));
    assert_eq!([named("L-BFGS"), named("SGD")], [named("lbfgs"), named("plain")]);
    let message = "newton".parse::<AnyMethod>().unwrap_err().to_string();
    assert!(message.contains("`newton`") && message.contains("plain, momentum"));
}

//! Situations in which other optimisers failed their users.

use crate::*;
use gd_core::ndarray::{Array2, ShapeBuilder, array, s};
use gd_problems::{Linear, Quartic, Sine};
use std::cell::Cell;

#[test]
fn a_line_search_on_an_endless_slope_ends_soon() {
    for method in searchers() {
        let calls = Cell::new(0);
        let slope = scalar(
            |x: f64| {
                calls.set(calls.get() + 1);
                -x
            },
            |_| -1.0,
        );
        let found = Descent::new(&slope, method).minimize([0.0]).unwrap();
        assert_eq!((found.status, found.cause), (Status::Diverged, Some(Trouble::Unbounded)));
        assert!(calls.get() < 200, "{method:?}: {}", calls.get());
    }
}

#[test]
fn a_line_search_backs_off_from_outside_the_domain() {
    let f = scalar(|x: f64| x - x.ln(), |x| 1.0 - 1.0 / x);
    for method in searchers() {
        let found = Descent::new(&f, method).rate(100.0).minimize([5.0]).unwrap();
        assert_converged(&found, &[1.0], 1e-7, method);
    }
}

#[test]
fn a_start_at_the_minimum_takes_no_step() {
    let cosine = scalar(f64::cos, |x| -x.sin());
    for method in AnyMethod::all() {
        let exact = tuned(&bowl([3.0]), method).minimize([3.0]).unwrap();
        let rounded = tuned(&cosine, method).minimize([std::f64::consts::PI]).unwrap();
        for found in [exact, rounded] {
            assert_eq!((found.status, found.steps), (Status::Converged, 0), "{method:?}");
        }
    }
}

#[test]
fn a_gradient_with_the_wrong_sign_is_named_and_the_best_point_kept() {
    let f = scalar(|x: f64| x * x, |x| -2.0 * x);
    for method in AnyMethod::all() {
        let found = tuned(&f, method).minimize([1.0]).unwrap();
        assert!(matches!(found.cause, Some(Trouble::WrongGradient(_))), "{method:?}: {found}");
        assert!(found.to_string().contains("check_gradient"));
        assert_ne!(found.status, Status::Converged);
        assert_eq!(found.point[0], 1.0, "{method:?}");
    }
}

#[test]
fn an_infinite_loss_or_a_nan_gradient_is_never_success() {
    let infinite = scalar(|x: f64| if x < 1.0 { f64::INFINITY } else { x * x }, |x| 2.0 * x);
    let nan = scalar(|x: f64| x * x, |x| if x < 1.0 { f64::NAN } else { 2.0 * x });
    for method in AnyMethod::all() {
        for found in [tuned(&infinite, method).minimize([3.0]), tuned(&nan, method).minimize([3.0])]
        {
            let found = found.unwrap();
            assert_ne!(found.status, Status::Converged, "{method:?}: {found}");
            assert!(found.loss.is_finite() && found.gradient_norm.is_finite());
        }
        let at_start =
            [tuned(&infinite, method).minimize([0.0]), tuned(&nan, method).minimize([0.0])];
        assert!(at_start.iter().all(|found| matches!(found, Err(Error::NotFinite(_)))));
    }
}

#[test]
fn a_tiny_rate_is_not_convergence() {
    for method in rules() {
        let found = Descent::new(&Sine, method).rate(1e-15).minimize([5.0]).unwrap();
        assert_ne!(found.status, Status::Converged, "{method:?}");
    }
}

#[test]
fn one_row_that_fits_exactly_is_not_convergence() {
    let (x, y) = (array![[1.0], [2.0], [3.0]], array![0.0, 5.0, 1.0]);
    let line = Linear::least_squares(&x, &y).unwrap();
    for method in rules() {
        let descent = Descent::new(&line, method).rate(0.01).batches(InOrder(1)).max_steps(30);
        let found = descent.minimize([0.0, 0.0]).unwrap();
        assert_eq!((found.status, found.steps), (Status::StepLimit, 30), "{method:?}");
    }
}

#[test]
fn the_scale_of_the_loss_does_not_matter_to_a_search() {
    for scale in [1e-200, 1e-12, 1.0, 1e12, 1e200] {
        let f = scalar(move |x: f64| scale * (x - 1.0).powi(2), move |x| 2.0 * scale * (x - 1.0));
        for method in searchers() {
            let found = Descent::new(&f, method).minimize([-0.3]).unwrap();
            assert_converged(&found, &[1.0], 1e-7, (method, scale));
        }
    }
}

#[test]
fn tolerance_zero_ends() {
    for method in searchers().chain(["plain", "momentum", "nesterov"].map(named)) {
        let descent = tuned(&Sine, method).tolerance(0.0).max_steps(u64::MAX);
        let found = descent.minimize([-5.0]).unwrap();
        assert!(matches!(found.status, Status::Converged | Status::Stalled), "{method:?}");
        assert_near(&found, &[-1.1105105036], 1e-9, method);
    }
}

#[test]
fn a_loss_that_rises_again_and_again_is_neither_diverged_nor_converged() {
    let descent = Descent::new(&Quartic, Momentum { mu: 0.9 }).rate(0.05).trace();
    let early = descent.clone().max_steps(100).minimize([-2.8]).unwrap();
    assert_eq!(early.status, Status::StepLimit);
    assert!(early.trace.losses().windows(2).filter(|pair| pair[1] > pair[0]).count() > 20);
    assert_converged(&descent.minimize([-2.8]).unwrap(), &[2.042137], 1e-6, "in the end");
}

#[test]
fn a_rate_just_too_large_gives_the_largest_stable_one() {
    for steps in [50, 10_000] {
        let found =
            Descent::new(&valley(), Plain).rate(0.051).max_steps(steps).minimize([-2.0, -4.0]);
        let found = found.unwrap();
        assert_eq!(found.status, Status::Diverged);
        assert!(found.to_string().contains("stable rate at the start is 0.05."), "{found}");
    }
}

#[test]
fn the_l1_optimum_does_not_depend_on_the_rate() {
    for rate in [0.1, 1.0] {
        let found = Descent::new(&bowl([3.0]), Plain).rate(rate).l1(1.0).minimize([0.0]).unwrap();
        assert_converged(&found, &[2.0], 1e-7, rate);
    }
}

#[test]
fn a_strong_l2_penalty_at_rate_one_is_reported_as_diverged() {
    let found = Descent::new(&bowl([3.0]), Plain).rate(1.0).l2(10.0).minimize([0.0]).unwrap();
    assert_eq!(found.status, Status::Diverged);
    let Some(Trouble::RateTooLarge { stable: Some(stable), .. }) = found.cause else {
        panic!("{found}")
    };
    assert!((stable - 2.0 / 11.0).abs() < 1e-9);

    let data = noisy_rows(20, 2);
    let line = Linear::least_squares(&data.x, &data.y).unwrap();
    let by_rows = Descent::new(&line, Plain).rate(1.0).l2(10.0).batches(InOrder(1)).epochs(2);
    assert_eq!(by_rows.minimize(line.zeros()).unwrap().status, Status::Diverged);
}

#[test]
fn a_cosine_schedule_holds_its_last_value() {
    let ramp = scalar(|x: f64| -x, |_| -1.0);
    let cosine = Schedule::Cosine { length: 10, floor: 0.25 };
    let descent = Descent::new(&ramp, Plain).rate(1.0).schedule(cosine).steps(25).trace();
    let trace = descent.minimize([0.0]).unwrap().trace;
    assert_eq!(trace.len(), 26);
    assert!(trace.losses()[10..].windows(2).all(|pair| (pair[0] - pair[1] - 0.25).abs() < 1e-12));
}

#[test]
fn batch_sizes_0_4_and_99_on_ten_rows() {
    let data = noisy_rows(10, 1);
    let line = Linear::least_squares(&data.x, &data.y).unwrap();
    let descent = Descent::new(&line, Plain).rate(0.1).epochs(3);
    let with = |size| descent.clone().batches(InOrder(size)).minimize(line.zeros());

    assert!(with(0).unwrap_err().to_string().contains("batch size"));
    assert_eq!([0, 1, 2, 3].map(|step| InOrder(4).batch(step, 10).count(10)), [4, 4, 2, 4]);
    assert_eq!(with(4).unwrap().steps, 9);
    assert_eq!(with(99), descent.clone().minimize(line.zeros()));
}

#[test]
fn the_layout_of_an_array_does_not_matter() {
    let data = noisy_rows(30, 3);
    let mut column_major = Array2::zeros((30, 3).f());
    column_major.assign(&data.x);
    let transposed = data.x.t().as_standard_layout().into_owned();
    let mut padded = Array2::zeros((60, 4));
    padded.slice_mut(s![..;-2, 1..]).assign(&data.x);

    let fits = [data.x.view(), column_major.view(), transposed.t(), padded.slice(s![..;-2, 1..])]
        .map(|x| {
            let line = Linear::least_squares(x, &data.y).unwrap();
            Descent::new(&line, Plain).rate(0.1).steps(20).minimize(line.zeros()).unwrap()
        });
    for fit in &fits {
        assert_near(fit, &fits[0].point.to_vec(), 1e-13, "layout");
    }

    let stepped = [data.x.clone(), column_major].map(|mut weights| {
        let mut stepper = Stepper::new(Adam::default(), 90).unwrap();
        stepper.step(&mut weights, &data.x, 0.1).unwrap();
        stepper.step(&mut weights, &transposed.t(), 0.1).unwrap();
        weights
    });
    assert_eq!(stepped[0], stepped[1]);
    assert_ne!(stepped[0], data.x);
}

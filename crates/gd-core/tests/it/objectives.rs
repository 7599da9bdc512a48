//! The ways to give an objective and a start, and to watch a run.

use crate::*;
use gd_problems::{Linear, Rosenbrock};
use std::cell::Cell;
use std::num::ParseIntError;

#[test]
fn a_function_alone_is_an_objective_in_any_units() {
    for unit in [1e-9, 1.0, 1e9] {
        let f = function(|w| 5.0 + Rosenbrock::default().loss(&[w[0] / unit, w[1] * unit]));
        let found = Descent::new(&f, Lbfgs::default()).minimize([0.0, 0.0]).unwrap();
        let errors = [found.point[0] / unit - 1.0, found.point[1] * unit - 1.0];
        assert!(
            found.status == Status::Converged && errors.iter().all(|e| e.abs() < 1e-6),
            "{found}"
        );
    }
    let found = Descent::new(&function(|w| w[0] + 1.0 / w[0]), Lbfgs::default()).minimize([1500.0]);
    assert_converged(&found.unwrap(), &[1.0], 1e-7, "a pole nearby");
}

#[test]
fn an_error_ends_the_run_at_once_and_comes_with_the_best_point() {
    for (method, limit) in
        AnyMethod::all().flat_map(|method| [0, 1, 12, 20].map(|limit| (method, limit)))
    {
        let (calls, lowest) = (Cell::new(0), Cell::new(f64::INFINITY));
        let f = try_differentiable(|w, gradient| {
            if calls.replace(calls.get() + 1) == limit {
                "one".parse::<i32>()?;
            }
            let loss = Rosenbrock::default().loss_and_gradient(w, gradient);
            lowest.set(loss.min(lowest.get()));
            Ok(loss)
        });
        let found = Descent::new(&f, method).rate(1e-4).minimize([-1.2, 1.0]);
        let Err(Error::Objective(failure)) = found else { panic!("{method:?}: {found:?}") };
        assert!(calls.get() == limit + 1 && failure.error.is::<ParseIntError>(), "{method:?}");
        assert_eq!(
            failure.loss,
            (limit > 0).then(|| Rosenbrock::default().loss(&failure.point)),
            "{method:?}"
        );
        if limit > 0 && method.stride() != Stride::Searched {
            assert!((failure.loss.unwrap() - lowest.get()).abs() < 1e-9, "{method:?}");
        }
    }
    let broken = try_function(|_| Err("no licence".into()));
    assert!(check_gradient(&broken, [1.0]).unwrap_err().to_string().contains("no licence"));
}

#[test]
fn a_closure_keeps_state_of_its_own() {
    let mut seen = Vec::new();
    let f = function(|w| {
        seen.push(w[0]);
        (w[0] - 2.0).powi(2)
    });
    assert_converged(
        &Descent::new(&f, Lbfgs::default()).minimize([7.0]).unwrap(),
        &[2.0],
        1e-9,
        "state",
    );
    drop(f);
    assert_eq!(seen[0], 7.0);
}

#[test]
fn a_callback_sees_every_step_and_can_stop_the_run() {
    let (f, mut seen) = (bowl([0.0]), Vec::new());
    let found = Descent::new(&f, Plain).rate(0.5).minimize_while([8.0], |run| {
        seen.push((run.steps(), run.point()[0]));
        run.loss() > 0.5
    });
    assert_eq!(seen, [(0, 8.0), (1, 4.0), (2, 2.0), (3, 1.0)]);
    assert!(found.unwrap().to_string().starts_with("Stopped after 3 steps at 1,"));
}

#[test]
fn starts_and_objectives_may_be_owned_borrowed_or_boxed() {
    let boxed: Box<dyn Objective> = Box::new(bowl([1.0, 2.0]));
    let descent = || Descent::new(&boxed, Plain).rate(0.5).steps(1);
    let (array, vector) = ([3.0, 4.0], vec![3.0, 4.0]);
    let first = descent().minimize(array).unwrap();
    let others = [
        descent().minimize(&vector),
        descent().minimize(&array[..]),
        descent().minimize(&first.start),
        descent().minimize(vector),
    ];
    assert!(others.iter().all(|found| found.as_ref() == Ok(&first)));
    assert_near(&descent().minimize(first.point).unwrap(), &[1.5, 2.5], 0.0, "onward");
}

#[test]
fn batches_need_rows() {
    let f = bowl([1.0]);
    assert_eq!(
        Descent::new(&f, Plain).rate(0.1).batches(InOrder(1)).minimize([0.0]),
        Err(Error::NoRows)
    );
}

#[test]
fn the_gradient_check_covers_batches() {
    let targets = [1.0, 4.0, 9.0, 16.0, 25.0];
    let check = |divisor: fn(Batch) -> usize, row: fn(Batch, usize) -> usize| {
        let mean = batched(5, |w, batch, gradient| {
            let errors = (0..batch.count(5)).map(|i| w[0] - targets[row(batch, i)]);
            gradient[0] = errors.clone().sum::<f64>() / divisor(batch) as f64;
            errors.map(|error| error * error / 2.0).sum::<f64>() / divisor(batch) as f64
        });
        let check = check_gradient(&mean, [0.5]).unwrap();
        (check.passed, check.in_batches)
    };
    assert_eq!(check(|batch| batch.count(5), |batch, i| batch.row(i)), (true, false));
    assert_eq!(check(|_| 5, |batch, i| batch.row(i)), (false, true));
    assert_eq!(check(|batch| batch.count(5), |_, i| i), (false, true));

    let data = noisy_rows(50, 3);
    let line = Linear::least_squares(&data.x, &data.y).unwrap();
    assert!(
        [line.clone(), line.summed()].iter().all(|f| check_gradient(f, [0.3; 4]).unwrap().passed)
    );
}

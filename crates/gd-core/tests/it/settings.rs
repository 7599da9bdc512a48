//! Bad settings, and what goes through serde.

use crate::*;
use gd_problems::{Linear, Sine};
use serde::{Serialize, de::DeserializeOwned};

fn refusal(method: &str, settings: &str) -> String {
    let attempt = || -> Result<_, Box<dyn std::error::Error>> {
        let method: AnyMethod = serde_json::from_str(method)?;
        Ok(Descent::new(&Sine, method).settings(serde_json::from_str(settings)?).minimize([1.0])?)
    };
    attempt().expect_err(settings).to_string()
}

#[test]
fn bad_settings_are_named_also_when_they_come_through_serde() {
    for (settings, expected) in [
        (r#"{}"#, "needs a rate"),
        (r#"{"rate": 0}"#, "the rate must be finite and above 0, but is 0"),
        (r#"{"rat": 1}"#, "`rat`"),
        (r#"{"clip": -1}"#, "clipping norm"),
        (r#"{"l1": -1}"#, "L1 weight"),
        (r#"{"l2": -1}"#, "L2 weight"),
        (r#"{"tolerance": -1}"#, "the tolerance"),
        (r#"{"loss_tolerance": -1}"#, "loss tolerance"),
        (r#"{"trace_every": 0}"#, "trace's interval"),
        (r#"{"bounds": [[2, 1]]}"#, "lower bound"),
        (r#"{"bounds": [[0, 1], [0, 1]]}"#, "bounds has 2 values"),
        (r#"{"l1": 1, "average_from": 5}"#, "averaging cannot be combined with L1"),
        (r#"{"schedule": {"step": {"every": 0, "factor": 0.5}}}"#, "period"),
        (r#"{"schedule": {"exponential": {"factor": 2}}}"#, "factor"),
        (r#"{"schedule": {"inverse_time": {"decay": -1}}}"#, "decay"),
        (r#"{"schedule": {"cosine": {"length": 0, "floor": 0}}}"#, "length"),
    ] {
        let message = refusal(r#"{"plain": null}"#, settings);
        assert!(message.contains(expected), "{message}");
    }
    for (method, expected) in [
        (r#"{"momentum": {"mu": 1}}"#, "the momentum"),
        (r#"{"nesterov": {"mu": -0.1}}"#, "the momentum"),
        (r#"{"adagrad": {"epsilon": 0}}"#, "epsilon"),
        (r#"{"rmsprop": {"alpha": 1}}"#, "alpha"),
        (r#"{"adam": {"beta": 0.5}}"#, "`beta`"),
        (r#"{"amsgrad": {"beta2": 1}}"#, "beta2"),
        (r#"{"adamw": {"decay": -1}}"#, "weight decay"),
        (r#"{"lbfgs": {"memory": 0}}"#, "memory"),
    ] {
        let message = refusal(method, r#"{"rate": 0.1}"#);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn bad_starts_and_nan_settings_are_named() {
    let f = Quadratic::diagonal([1.0]).unwrap();
    let descent = || Descent::new(&f, Plain).rate(0.1);
    for (found, expected) in [
        (descent().minimize([1.0, 2.0]), "the point has 2 values, but 1 are needed"),
        (descent().minimize([f64::NAN]), "the point is not finite"),
        (descent().rate(f64::NAN).minimize([1.0]), "but is NaN"),
        (descent().bounds([(0.0, f64::NAN)]).minimize([1.0]), "bound"),
        (Descent::new(&bowl([]), LineSearch).minimize([0.0; 0]), "the point is empty"),
    ] {
        let message = found.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_search_refuses_what_it_cannot_honour() {
    let data = noisy_rows(10, 1);
    let line = Linear::least_squares(&data.x, &data.y).unwrap();
    for method in searchers() {
        let descent = || Descent::new(&line, method).batches(InOrder(10));
        for (descent, expected) in [
            (descent().batches(InOrder(9)), "batches"),
            (descent().schedule(Schedule::Exponential { factor: 0.9 }), "a schedule"),
            (descent().warm_up(5), "a schedule"),
            (descent().clip(1.0), "clipping"),
        ] {
            let refused = descent.minimize(line.zeros());
            assert!(matches!(refused, Err(Error::Combination(_, what)) if what == expected));
        }
    }
}

#[track_caller]
pub fn assert_round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T) {
    let text = serde_json::to_string(value).unwrap();
    assert_eq!(&serde_json::from_str::<T>(&text).expect(&text), value);
}

#[test]
fn methods_and_outcomes_of_every_kind_survive_json() {
    for method in AnyMethod::all() {
        assert_round_trip(&method);
        for rate in [1e-30, 0.01, 10.0, 1e300] {
            let f = valley();
            let descent = Descent::new(&f, method).rate(rate).trace();
            assert_round_trip(&descent.clone().max_steps(500).minimize([-2.0, -4.0]).unwrap());
            assert_round_trip(&descent.steps(500).minimize([-2.0f32, -4.0]).unwrap());
        }
    }
}

//! Tests of the public interface. Most run once for each method of `AnyMethod::all()`.

mod advice;
mod allocation;
mod cases;
mod checkpoints;
mod diagnosis;
mod methods;
mod objectives;
mod penalties;
mod settings;
mod stopping;
mod torch;
mod units;
mod verdict;

use gd_core::*;
use gd_data::{Generated, Generator};
use gd_formula::Formula;
use gd_problems::Quadratic;
use std::fmt::{Debug, Display};

fn named(name: &str) -> AnyMethod {
    name.parse().unwrap()
}

fn formula(text: &str) -> Formula {
    text.parse().unwrap()
}

/// The sum of the squares of some formulas.
fn squares(terms: impl IntoIterator<Item: Display>) -> Formula {
    formula(&terms.into_iter().map(|term| format!("({term})^2")).collect::<Vec<_>>().join("+"))
}

fn rules() -> impl Iterator<Item = AnyMethod> {
    AnyMethod::all().filter(|method| method.stride() != Stride::Searched)
}

fn searchers() -> impl Iterator<Item = AnyMethod> {
    AnyMethod::all().filter(|method| method.stride() == Stride::Searched)
}

/// Settings under which `method` comes to rest on a minimum whose curvatures are about 1.
fn tuned<O>(objective: &O, method: AnyMethod) -> Descent<'_, O, AnyMethod> {
    let annealed = |method| {
        Descent::new(objective, method).rate(0.05).schedule(Schedule::Exponential { factor: 0.998 })
    };
    match method {
        AnyMethod::AdamW(rule) => annealed(AnyMethod::AdamW(AdamW { decay: 0.0, ..rule })),
        AnyMethod::RmsProp(_) | AnyMethod::Adam(_) => annealed(method),
        AnyMethod::AdaGrad(_) => Descent::new(objective, method).rate(1.0),
        _ => Descent::new(objective, method).rate(0.1),
    }
}

/// The lectures' xᵀBx, with curvatures 40 and 2.
fn valley() -> Quadratic {
    Quadratic::diagonal([20.0, 1.0]).unwrap()
}

/// ‖w − centre‖²/2
fn bowl<const N: usize>(centre: [f64; N]) -> impl Objective {
    let centre = move || ndarray::arr1(&centre);
    vector(move |w| (&w - centre()).pow2().sum() / 2.0, move |w, mut g| g.assign(&(&w - centre())))
}

fn noisy_rows(rows: usize, columns: usize) -> Generated {
    Generator::new(rows, columns).noise(0.5).seed(1).regression().unwrap()
}

#[track_caller]
fn assert_near<F: Real>(found: &Outcome<F>, expected: &[f64], tolerance: f64, case: impl Debug) {
    let near = found.point.iter().zip(expected).all(|(w, e)| (w.wide() - e).abs() <= tolerance);
    assert!(near && found.point.len() == expected.len(), "{case:?}: not at {expected:?}. {found}");
}

#[track_caller]
fn assert_converged<F: Real>(found: &Outcome<F>, at: &[f64], tolerance: f64, case: impl Debug) {
    assert_eq!(found.status, Status::Converged, "{case:?}: {found}");
    assert_near(found, at, tolerance, case);
}

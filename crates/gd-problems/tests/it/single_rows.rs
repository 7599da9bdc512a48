//! The shortcut for plain descent on single rows, against the general path.

use crate::formulas::{Case, LOSSES, assert_close};
use gd_data::Shuffled;
use gd_problems::gd_core::{
    Batch, Descent, InOrder, Momentum, Objective, Plain, Real, RowSteps, Sampler, Schedule,
};
use gd_problems::ndarray::{Array2, ShapeBuilder};
use gd_problems::{Linear, Loss};

/// Momentum with μ = 0 is plain descent, but goes by way of a gradient vector.
fn compare<F: Real>(
    case: &Case,
    problem: &Linear,
    sampler: impl Sampler + Clone,
    (rate, l2): (f64, f64),
) {
    let start = || case.weights().into_iter().map(F::of);
    let (steps, schedule) = (3 * case.y.len() as u64 + 2, Schedule::InverseTime { decay: 0.01 });
    let short = Descent::new(problem, Plain).batches(sampler.clone()).rate(rate).l2(l2);
    let long = Descent::new(problem, Momentum { mu: 0.0 }).batches(sampler).rate(rate).l2(l2);
    let short = short.schedule(schedule).steps(steps).minimize(start()).unwrap();
    let long = long.schedule(schedule).steps(steps).minimize(start()).unwrap();
    assert_eq!((short.steps, long.steps), (steps, steps), "{case}");
    let [short, long] = [short, long].map(|found| found.point.mapv(F::wide).to_vec());
    assert_close(
        &short,
        &long,
        1000.0 * F::epsilon().wide(),
        format!("{case}, rate {rate}, L2 {l2}"),
    );
}

#[test]
fn the_shortcut_equals_the_general_path() {
    for loss in LOSSES {
        for columns in (1..=17).chain([40]) {
            for case in Case::new(loss, 23, columns).variants() {
                let by_columns = Array2::from_shape_fn(case.x.dim().f(), |at| case.x[at] as f32);
                let sparse = case.sparse();
                let problems = [case.on(&case.x), case.on(&by_columns)].into_iter();
                for problem in problems.chain(case.offsets.is_none().then(|| case.on(&sparse))) {
                    for l2 in [0.0, 0.7] {
                        compare::<f64>(&case, &problem, InOrder(1), (0.004, l2));
                        compare::<f64>(&case, &problem, Shuffled::new(1, 9), (0.004, l2));
                        compare::<f32>(&case, &problem, Shuffled::new(1, 9), (0.004, l2));
                    }
                }
            }
        }
    }
}

#[test]
fn a_penalty_may_shrink_the_weights_to_nothing_or_past_it() {
    let case = Case::new(Loss::Logistic, 2000, 9);
    let sparse = case.sparse();
    for problem in [case.on(&case.x), case.on(&sparse)] {
        for l2 in [2.0, 4.0, 6.0] {
            compare::<f64>(&case, &problem, InOrder(1), (0.25, l2));
            compare::<f32>(&case, &problem, InOrder(1), (0.25, l2));
        }
    }
}

#[test]
fn the_shortcut_is_offered_and_takes_a_plain_step() {
    for loss in [Loss::Squared, Loss::Logistic] {
        let case = Case::new(loss, 5, 11);
        let (mut weights, rows) = (case.weights(), Batch::Span(3, 4));
        let gradient = case.expected(&weights, rows).split_off(1);
        let expected = Vec::from_iter(weights.iter().zip(gradient).map(|(w, g)| w - 0.1 * g));
        let steps =
            RowSteps { weights: &mut weights, shrinkage: &mut 1.0, rows, rate: &|_| 0.1, l2: 0.0 };
        assert!(case.on(&case.x).step_on_rows(steps));
        assert_close(&weights, &expected, 1e-14, &case);
    }
}

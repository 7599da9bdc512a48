//! Margins and columns at which the textbook formulas overflow or lose their digits.

use crate::formulas::{Case, assert_close, evaluate};
use gd_problems::gd_core::{Batch, Objective};
use gd_problems::ndarray::{Array1, Array2, array};
use gd_problems::{Linear, Loss};

/// Within a few units in the last place. Results below 1e-307 may come as 0.
#[track_caller]
fn assert_exact(found: f64, expected: f64, margin: f64) {
    let exact = (found - expected).abs() <= 8.0 * f64::EPSILON * expected.abs() + 1e-307;
    assert!(exact, "at margin {margin}: {found:e}, not {expected:e}");
}

/// −ln σ(z) and σ(−z), from the standard library's `exp` and `ln_1p`.
fn loss_and_miss(z: f64) -> (f64, f64) {
    let small = (-z.abs()).exp();
    ((-z).max(0.0) + small.ln_1p(), if z > 0.0 { small } else { 1.0 } / (1.0 + small))
}

fn margins() -> impl Iterator<Item = f64> {
    let (evenly, widely) =
        (Array1::linspace(0.0, 1000.0, 7919), Array1::logspace(10.0, -300.0, 300.0, 601));
    evenly.into_iter().chain(widely).flat_map(|z| [z, -z])
}

#[test]
fn logistic_is_exact_at_any_margin() {
    let x = array![[1.0]];
    for (label, sign) in [(1.0, 1.0), (0.0, -1.0)] {
        let problem = Linear::logistic(&x, vec![label]).unwrap().without_intercept();
        for z in margins() {
            let (found, (loss, miss)) =
                (evaluate(&problem, &[z], Batch::All), loss_and_miss(sign * z));
            assert_exact(found[0], loss, z);
            assert_exact(found[1], -sign * miss, z);
        }
    }
}

#[test]
fn softmax_of_two_classes_is_as_exact_as_logistic() {
    let x = array![[1.0]];
    let problem = Linear::new(Loss::Softmax(2), &x, vec![1.0]).unwrap().without_intercept();
    for z in margins() {
        let (found, (loss, miss)) =
            (evaluate(&problem, &[-z / 2.0, z / 2.0], Batch::All), loss_and_miss(z));
        found
            .into_iter()
            .zip([loss, miss, -miss])
            .for_each(|(found, expected)| assert_exact(found, expected, z));
    }
}

#[test]
fn many_tiny_losses_keep_their_digits() {
    for smallest in [30.0, 100.0, 600.0] {
        let x = Array2::from_shape_fn((45, 1), |(i, _)| smallest + i as f64 / 10.0);
        let problem = Linear::logistic(&x, vec![1.0; 45]).unwrap().summed();
        assert_exact(problem.loss(&[0.0, 1.0]), x.mapv(|z| loss_and_miss(z).0).sum(), smallest);
    }
}

#[test]
fn predictions_are_probabilities_at_any_margin() {
    let mut two = array![[-1000.0], [0.0], [3f64.ln()], [1000.0]];
    Loss::Logistic.predict(&mut two);
    assert_close(two.as_slice().unwrap(), &[0.0, 0.5, 0.75, 1.0], 1e-15, "logistic");
    let mut three = array![[1000.0, 1000.0, -1000.0], [0.0, 2f64.ln(), 5f64.ln()]];
    Loss::Softmax(3).predict(&mut three);
    assert_close(three.as_slice().unwrap(), &[0.5, 0.5, 0.0, 0.125, 0.25, 0.625], 1e-15, "softmax");
}

#[test]
fn offsets_keep_the_digits_of_timestamps() {
    let mut case = Case::new(Loss::Squared, 100, 2);
    case.x.mapv_inplace(|x| (x * 8.0).round());
    let (stamps, weights) = (&case.x + 1.8e12, case.weights());
    let centred = case.on(&stamps).centred(vec![1.8e12; 2]).unwrap();
    assert_close(
        &evaluate(&centred, &weights, Batch::All),
        &case.expected(&weights, Batch::All),
        1e-13,
        &case,
    );
}

#[test]
fn a_huge_value_does_not_leak_into_the_row_before() {
    let x = Array2::from_shape_fn((20, 3), |(i, _)| if i == 5 { f64::MAX } else { 1.0 });
    let problem = Linear::least_squares(&x, vec![0.0; 20]).unwrap();
    assert_eq!(evaluate(&problem, &[1.0; 4], Batch::Span(0, 5)), [8.0, 4.0, 4.0, 4.0, 4.0]);
}

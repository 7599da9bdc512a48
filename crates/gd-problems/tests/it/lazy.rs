//! Rules that move only the weights which a batch touches.

use crate::formulas::{Case, LOSSES, assert_close, evaluate};
use gd_problems::gd_core::{AdaGrad, Batch, Descent, InOrder, Lazy, Momentum, Objective};
use gd_problems::{Linear, SparseMatrix};

#[test]
fn the_terms_of_a_sparse_gradient_sum_to_the_dense_one() {
    for loss in LOSSES {
        for case in Case::new(loss, 23, 11).variants().filter(|case| case.offsets.is_none()) {
            let (x, weights, batch) =
                (case.sparse(), case.weights(), Batch::List(&[3, 22, 0, 3, 9]));
            let (problem, mut terms, mut sums) = (case.on(&x), vec![], vec![0.0; weights.len()]);
            assert!(problem.sparse_gradient(&weights, batch, &mut terms));
            terms.into_iter().for_each(|(i, term)| sums[i] += term);
            assert_close(&sums, &evaluate(&problem, &weights, batch)[1..], 1e-12, &case);
        }
    }
}

/// Three rows, each with a column of its own.
fn identity() -> SparseMatrix {
    SparseMatrix::eye(3)
}

#[test]
fn adagrad_has_no_memory_that_fades_and_so_loses_nothing_by_waiting() {
    let x = identity();
    let problem = Linear::least_squares(&x, vec![1.0, -2.0, 4.0]).unwrap();
    let lazy =
        Descent::new(&problem, Lazy(AdaGrad::default())).batches(InOrder(2)).rate(0.3).epochs(7);
    let eager = Descent::new(&problem, AdaGrad::default()).batches(InOrder(2)).rate(0.3).epochs(7);
    let [lazy, eager] = [lazy.minimize([0.0; 4]), eager.minimize([0.0; 4])]
        .map(|found| found.unwrap().point.to_vec());
    assert_close(&lazy, &eager, 1e-14, "AdaGrad");
}

#[test]
fn a_weight_waits_with_its_momentum_and_then_bears_the_penalty_of_all_steps() {
    let x = identity();
    let problem = Linear::least_squares(&x, vec![0.0; 3]).unwrap().without_intercept();
    let descent = Descent::new(&problem, Lazy(Momentum { mu: 0.5 })).batches(InOrder(1));
    let found = descent.rate(0.1).l2(1.0).steps(4).minimize([1.0; 3]).unwrap();
    // Weight i first has the gradient 1 + (i + 1). Weight 0 is then at 0.8, and next has 0.8·(1 + 3).
    assert_close(
        &found.point.to_vec(),
        &[0.8 - 0.1 * (0.5 * 2.0 + 3.2), 0.7, 0.6],
        1e-15,
        "momentum",
    );
}

#[test]
fn a_lazy_run_resumes_exactly() {
    let x = identity();
    let problem = Linear::least_squares(&x, vec![1.0, -2.0, 4.0]).unwrap();
    let descent = Descent::new(&problem, Lazy(Momentum::default())).batches(InOrder(1));
    let descent = descent.rate(0.05).l2(0.1).clip(1.0).steps(20);
    let mut run = descent.clone().start([0.0; 4]).unwrap();
    run.advance(7);
    assert_eq!(
        run.checkpoint().clone().resume(&problem).unwrap().finish(),
        descent.minimize([0.0; 4]).unwrap()
    );
}

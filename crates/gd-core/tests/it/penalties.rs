//! L2, L1 and bounds, for every method.

use crate::*;
use gd_problems::{Linear, Rosenbrock};

const CENTRE: [f64; 4] = [3.0, -0.5, 0.2, -2.0];
const STARTS: [[f64; 4]; 2] = [[0.0; 4], [-1.0, 1.0, -1.0, 1.0]];

fn every_method_and_start() -> impl Iterator<Item = (AnyMethod, [f64; 4])> {
    AnyMethod::all().flat_map(|method| STARTS.map(|start| (method, start)))
}

#[test]
fn l2_shrinks() {
    for (method, start) in every_method_and_start() {
        let found = tuned(&bowl(CENTRE), method).l2(1.0).minimize(start).unwrap();
        assert_converged(&found, &CENTRE.map(|c| c / 2.0), 1e-7, method);
    }
}

#[test]
fn l1_gives_exact_zeros() {
    for (method, start) in every_method_and_start() {
        let found = tuned(&bowl(CENTRE), method).l1(1.0).minimize(start).unwrap();
        assert_converged(&found, &[2.0, 0.0, 0.0, -1.0], 1e-7, method);
        assert_eq!([found.point[1], found.point[2]], [0.0; 2], "{method:?}");
        assert!((found.loss - 4.145).abs() < 1e-12);
    }
}

#[test]
fn bounds_are_never_crossed_and_are_met_exactly() {
    let bounds = [(f64::NEG_INFINITY, 1.0), (0.0, f64::INFINITY), (-1.0, 1.0), (0.5, 0.5)];
    for (method, start) in every_method_and_start() {
        let found = tuned(&bowl(CENTRE), method).bounds(bounds).trace().minimize(start).unwrap();
        assert_converged(&found, &[1.0, 0.0, 0.2, 0.5], 1e-7, method);
        assert_eq!([found.point[0], found.point[1]], [1.0, 0.0], "{method:?}");
        for row in found.trace.weights().rows() {
            assert!(row.iter().zip(bounds).all(|(w, (lower, upper))| (lower..=upper).contains(w)));
        }
    }
}

#[test]
fn all_three_combine() {
    for (method, start) in every_method_and_start() {
        let f = bowl(CENTRE);
        let descent = tuned(&f, method).l1(1.0).l2(1.0).bounds([(-1.0, 0.75); 4]);
        assert_converged(&descent.minimize(start).unwrap(), &[0.75, 0.0, 0.0, -0.5], 1e-7, method);
    }
}

#[test]
fn searches_follow_a_curved_valley_to_a_bound() {
    for method in searchers() {
        let f = Rosenbrock::default();
        let descent = Descent::new(&f, method).bounds([(-2.0, 0.5), (-2.0, 2.0)]);
        assert_converged(&descent.minimize([-1.2, 1.0]).unwrap(), &[0.5, 0.25], 1e-7, method);
    }
}

#[test]
fn a_lasso_on_correlated_columns_meets_the_conditions_for_an_optimum() {
    for (method, seed) in searchers().flat_map(|method| (0..10).map(move |seed| (method, seed))) {
        let data =
            Generator::new(60, 20).correlation(0.9).noise(1.0).seed(seed).regression().unwrap();
        let line = Linear::least_squares(&data.x, &data.y).unwrap();
        let found = Descent::new(&line, method).l1(0.2).minimize(line.zeros()).unwrap();
        assert_eq!(found.status, Status::Converged, "{method:?}, {seed}: {found}");

        let weights = found.point.slice(ndarray::s![1..]);
        let residuals = data.x.dot(&weights) + found.point[0] - &data.y;
        assert!(residuals.sum().abs() < 1e-5, "the intercept is not penalised");
        assert!(weights.iter().any(|&w| w == 0.0));
        for (&w, slope) in weights.iter().zip(data.x.t().dot(&residuals) / 60.0) {
            let misfit =
                if w == 0.0 { slope.abs() - 0.2 } else { (slope + 0.2 * w.signum()).abs() };
            assert!(misfit < 1e-7, "{method:?}, {seed}");
        }
    }
}

#[test]
fn a_batch_of_a_summed_loss_bears_its_share_of_the_penalty() {
    let data = noisy_rows(20, 2);
    let line = Linear::least_squares(&data.x, &data.y).unwrap().summed();
    let exact = Descent::new(&line, Lbfgs::default()).l2(30.0).minimize(line.zeros()).unwrap();
    let descent = Descent::new(&line, Plain).l2(30.0).rate(1e-4).batches(InOrder(5)).epochs(3000);
    assert_near(&descent.minimize(line.zeros()).unwrap(), &exact.point.to_vec(), 1e-2, "batches");
}

//! The test functions.

use crate::formulas::{assert_close, normal};
use gd_problems::gd_core::{Batch, Objective, check_gradient};
use gd_problems::ndarray::{Array2, array};
use gd_problems::{Quadratic, Quartic, Rosenbrock, Sine};

fn check(name: &str, objective: &impl Objective, dimension: usize) {
    for seed in 0..20 {
        let checked = check_gradient(objective, normal(dimension, seed) * 2.0).unwrap();
        assert!(checked.passed, "{name} in {dimension} dimensions: {checked}");
    }
}

#[test]
fn gradients_match_finite_differences() {
    check("sine", &Sine, 1);
    check("quartic", &Quartic, 1);
    for n in 1..=12 {
        check("Rosenbrock", &Rosenbrock { steepness: 10.0 * n as f64 }, n);
        check("diagonal", &Quadratic::diagonal(normal(n, 50)).unwrap(), n);
        let lopsided = normal(n * n, 51).into_shape_with_order((n, n)).unwrap();
        check("full", &Quadratic::new(&lopsided).unwrap(), n);
    }
}

/// The places and values were computed with NumPy.
#[test]
fn the_lectures_minima() {
    assert_close(&[Sine::value(-1.1105105036)], &[-3.246394], 1e-6, "sine");
    assert_close(&[Sine::slope(-1.1105105036)], &[0.0], 1e-9, "its slope");
    for (x, value) in [(-1.58634606, -1.464885), (2.04213682, -5.608514)] {
        assert_close(&[Quartic::value(x), Quartic::slope(x)], &[value, 0.0], 1e-6, "quartic");
    }
}

#[test]
fn rosenbrock_at_its_usual_start_and_its_minimum() {
    let (valley, mut gradient) = (Rosenbrock::default(), [f64::NAN; 2]);
    let loss = valley.loss_and_gradient(&[-1.2, 1.0], &mut gradient);
    assert_close(&[loss, gradient[0], gradient[1]], &[24.2, -215.6, -88.0], 1e-14, "start");
    assert_eq!(valley.loss(&[1.0f32; 7]), 0.0);
}

#[test]
fn a_quadratic_form_has_no_half() {
    let full = Quadratic::new(&array![[20.0, 0.0], [0.0, 1.0]]).unwrap();
    for form in [full, Quadratic::diagonal([20.0, 1.0]).unwrap()] {
        let mut gradient = [0.0f32; 2];
        form.gradient(&[-2.0, -4.0], Batch::All, &mut gradient);
        assert_eq!((form.loss(&[-2.0, -4.0]), gradient), (96.0, [-80.0, -8.0]));
        assert_eq!(form.condition_number(), Some(20.0));
    }
}

#[test]
fn eigenvalues_of_second_differences_are_cosines() {
    for n in [1, 2, 3, 30] {
        let matrix =
            Array2::from_shape_fn((n, n), |(i, j)| *[2.0, -1.0].get(i.abs_diff(j)).unwrap_or(&0.0));
        let angle = std::f64::consts::PI / (n + 1) as f64;
        let expected = Vec::from_iter((1..=n).map(|k| 2.0 + 2.0 * (k as f64 * angle).cos()));
        assert_close(&Quadratic::new(&matrix).unwrap().eigenvalues().to_vec(), &expected, 1e-12, n);
    }
}

#[test]
fn eigenvalues_follow_the_scale_of_the_matrix() {
    for scale in [1e-200, 1e-20, 1e20, 1e200] {
        let form = Quadratic::new(&(array![[2.0, 1.0], [1.0, 2.0]] * scale)).unwrap();
        assert_close(&(form.eigenvalues() / scale).to_vec(), &[3.0, 1.0], 1e-14, scale);
    }
}

#[test]
fn only_a_positive_definite_form_has_a_condition_number() {
    assert_eq!(Quadratic::diagonal([1.0, 0.0]).unwrap().condition_number(), None);
    assert_eq!(Quadratic::new(&Array2::zeros((3, 3))).unwrap().condition_number(), None);
    // The symmetric part has the eigenvalues 3 and −1.
    assert_eq!(Quadratic::new(&array![[1.0, 4.0], [0.0, 1.0]]).unwrap().condition_number(), None);
}

//! The losses of counts, amounts and shares against their textbook formulas.

use gd_problems::gd_core::Batch;
use gd_problems::ndarray::Array2;
use gd_problems::{Linear, Loss};

/// The loss, the slope by the kernel and on its own, and the curvature, of one row.
fn found(loss: Loss, y: f64, z: f64) -> [f64; 4] {
    let (x, mut slope, mut alone, mut curvature) = (Array2::<f64>::zeros((1, 0)), [0.0], [z], [z]);
    let value =
        Linear::new(loss, &x, vec![y]).unwrap().evaluate(&[z], Batch::All, Some(&mut slope));
    loss.slope(y, &mut alone);
    loss.curvature(y, &mut curvature, 0.0);
    [value, slope[0], alone[0], curvature[0]]
}

#[test]
fn losses_slopes_and_curvatures_follow_their_formulas() {
    let divergence = |y: f64, mean: f64| if y == 0.0 { 0.0 } else { y * (y / mean).ln() };
    for z in [-300.0, -20.0, -2.5, -0.3, 0.1, 1.7, 12.0, 300.0f64] {
        let (mean, p, q) = (z.exp(), 1.0 / (1.0 + (-z).exp()), 1.0 / (1.0 + z.exp()));
        for y in [0.0, 1e-30, 0.2, 1.0, 3.0, 1e9] {
            let mut cases = vec![(Loss::Poisson, [divergence(y, mean) + mean - y, mean - y, mean])];
            if y > 0.0 {
                cases.push((
                    Loss::Gamma,
                    [y / mean - 1.0 - (y / mean).ln(), 1.0 - y / mean, y / mean],
                ));
            }
            if y <= 1.0 {
                cases.push((
                    Loss::Binomial,
                    [divergence(y, p) + divergence(1.0 - y, q), p - y, p * q],
                ));
            }
            for (loss, [value, slope, curvature]) in cases {
                for (found, expected) in
                    found(loss, y, z).into_iter().zip([value, slope, slope, curvature])
                {
                    let error = (found - expected).abs();
                    assert!(
                        error <= 1e-12 * expected.abs() + 1e-15,
                        "{loss:?} of {y} at {z}: {found} is not {expected}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_near_fit_keeps_its_digits_and_an_overflow_is_infinite() {
    // The loss is curvature·miss²/2 to within a share of about the miss.
    for (loss, y, z, curvature) in [
        (Loss::Poisson, 1.0, 0.0, 1.0),
        (Loss::Gamma, 1.0, 0.0, 1.0),
        (Loss::Binomial, 0.5, 0.0, 0.25),
    ] {
        assert!(
            (found(loss, y, z + 1e-8)[0] / (curvature * 0.5e-16) - 1.0).abs() < 1e-6,
            "{loss:?}"
        );
    }
    assert_eq!(found(Loss::Poisson, 2.0, 800.0)[0], f64::INFINITY);
}

//! The numbers behind the figures. The expected values were computed with NumPy.

use gd_core::{Objective, Status, Trace};
use gd_problems::Sine;

use super::runs::{self, SGD_MOMENTUM, VALLEY_MOMENTUM};

/// Checks numbers against printed ones, to the last digit printed.
#[track_caller]
fn assert_prints(found: impl IntoIterator<Item = f64>, printed: &str) {
    let found = Vec::from_iter(found);
    assert_eq!(found.len(), printed.split(' ').count());
    for (value, printed) in found.iter().zip(printed.split(' ')) {
        let (mantissa, exponent) =
            printed.split_once('e').map_or((printed, None), |(m, e)| (m, Some(e)));
        let decimals = mantissa.split_once('.').map_or(9, |(_, decimals)| decimals.len());
        let unit = 10f64.powi(exponent.map_or(0, |e| e.parse().unwrap()) - decimals as i32);
        let error = (value - printed.parse::<f64>().unwrap()).abs();
        assert!(error <= 0.501 * unit, "{value} does not print as {printed}");
    }
}

fn point(trace: &Trace, step: usize) -> Vec<f64> {
    trace.weights().row(step).to_vec()
}

/// The last point of a run that must have taken this many steps.
#[track_caller]
fn end(trace: &Trace, steps: usize) -> Vec<f64> {
    assert_eq!(trace.len(), steps + 1);
    point(trace, steps)
}

#[test]
fn both_starts_reach_the_minimum_of_the_sine() {
    assert_prints(end(&runs::sine(-5.0, 0.1).unwrap(), 12), "-1.110566");
    assert_prints(end(&runs::sine(5.0, 0.1).unwrap(), 30), "-1.110451");
    let lowest = runs::minimum(&Sine, [-1.0]).unwrap().point[0];
    assert!((lowest + 1.1105105036).abs() < 2e-9);
}

#[test]
fn lecture_1_prints_the_point_before_the_last() {
    // Its routine discards the point that meets the tolerance.
    for (start, iterations, printed) in
        [(-5.0, 11, "-1.110667 -3.246394"), (5.0, 29, "-1.110341 -3.246394")]
    {
        let trace = runs::sine(start, 0.1).unwrap();
        assert_eq!(trace.len() - 2, iterations);
        assert_prints([point(&trace, iterations)[0], trace.losses()[iterations]], printed);
    }
}

#[test]
fn a_small_rate_falls_short_and_a_large_one_never_settles() {
    assert_prints(end(&runs::sine(-5.0, 0.01).unwrap(), 100), "-1.117990");
    let chaotic = runs::sine(-5.0, 0.5).unwrap();
    assert_prints((1..=3).map(|step| point(&chaotic, step)[0]), "-0.709155 -1.897280 0.801787");
    assert!(chaotic.gradient_norms()[..=30].iter().all(|&slope| slope > 1e-3));
}

#[test]
fn the_valley_is_slower_than_the_bowl_unless_momentum_helps() {
    let [a, b] = &runs::forms().unwrap();
    assert_eq!([a.condition_number(), b.condition_number()], [Some(1.0), Some(20.0)]);
    for (form, mu, losses, first_small) in [
        (a, 0.0, "20 2.54191338 6.63259913e-4", 82),
        (b, 0.0, "96 37.39372541 1.35015616", 223),
        (b, VALLEY_MOMENTUM, "96 0.3710723 1.08499277e-8", 40),
    ] {
        let trace = runs::quadratic(form, mu, 250).unwrap();
        assert_prints([0, 10, 50].map(|step| trace.losses()[step]), losses);
        assert_eq!(trace.losses().iter().position(|&loss| loss < 1e-6), Some(first_small));
    }
}

#[test]
fn momentum_does_not_change_the_first_step() {
    let [_, b] = &runs::forms().unwrap();
    for mu in [0.0, VALLEY_MOMENTUM] {
        assert_prints(point(&runs::quadratic(b, mu, 50).unwrap(), 1), "1.920000000 -3.608000000");
    }
}

#[test]
fn momentum_decides_which_minimum_of_the_quartic_is_reached() {
    let [local, global] = runs::quartic_minima().unwrap();
    assert_prints([local.point[0], local.loss], "-1.586346 -1.464885");
    assert_prints([global.point[0], global.loss], "2.042137 -5.608514");
    for (mu, x) in
        [(0.0, "-1.58634606"), (0.7, "2.04213682"), (0.65, "-1.58634606"), (0.9, "2.03298275")]
    {
        assert_prints(end(&runs::quartic(mu).unwrap(), 100), x);
    }
}

#[test]
fn the_sweep_finds_the_global_minimum_from_70_to_93_percent() {
    for percent in 0..100 {
        let end = runs::quartic_to_rest(f64::from(percent) / 100.0).unwrap();
        assert_eq!(end.status, Status::Converged, "{percent}%");
        match percent {
            ..=69 | 94 => assert_prints(end.point, "-1.586"),
            70..=93 => assert_prints(end.point, "2.042"),
            _ => {}
        }
    }
}

#[test]
fn the_ten_points_have_their_known_fit() {
    let problem = runs::least_squares();
    let best = runs::minimum(&problem, [0.0, 0.0]).unwrap();
    assert_prints([problem.loss(&[-8.0, -3.2]), best.loss], "2550.717684 12.866376");
    assert_prints(best.point, "0.91785599 0.48370596");
    assert_prints(end(&runs::least_squares_fit().unwrap(), 1000), "0.91769735 0.48368651");
}

#[test]
fn stochastic_descent_arrives_sooner_with_momentum_but_ends_higher() {
    let least = runs::minimum(&runs::least_squares(), [0.0, 0.0]).unwrap().loss;
    let expected =
        [(0.0, "0.81078789 0.48454858", 3066), (SGD_MOMENTUM, "0.87705551 0.51112513", 646)];
    let [plain, momentum] = expected.map(|(mu, weights, near_from)| {
        let trace = runs::sgd(mu).unwrap();
        assert_prints(end(&trace, 4000), weights);
        assert_eq!(
            trace.losses().iter().rposition(|&loss| loss > 1.05 * least),
            Some(near_from - 1)
        );
        trace.losses()[4000]
    });
    assert!(plain < momentum);
}

#[test]
fn the_logistic_fit_reaches_its_known_point() {
    let trace = runs::logistic_fit().unwrap();
    assert_prints([trace.losses()[0], trace.losses()[1000]], "28.747766 8.032212");
    assert_prints(end(&trace, 1000), "-3.95849869 1.46433545");
}

#[test]
fn steps_grow_like_the_condition_number_or_its_root() {
    let outcomes = [1e1, 1e2, 1e3, 1e4].map(|kappa| (kappa, runs::best_tuned(kappa).unwrap()));
    for (method, expected) in [(0, 1.0), (1, 0.5)] {
        let points = outcomes.each_ref().map(|(kappa, pair)| {
            assert_eq!(pair[method].status, Status::Converged);
            [*kappa, pair[method].steps as f64]
        });
        let slope = runs::log_log_slope(&points).unwrap();
        assert!((slope - expected).abs() < 0.06, "{slope}");
    }
}

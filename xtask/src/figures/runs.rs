//! The lectures' problems and the runs on them. The figures draw these and the tests check them.

use anyhow::Result;
use gd_core::{
    Descent, InOrder, Lbfgs, Momentum, Objective, Outcome, Plain, Trace,
    ndarray::{Array1, Array2},
};
use gd_explore::DataSet;
use gd_problems::{Linear, Quadratic, Quartic, Sine};

pub const VALLEY_MOMENTUM: f64 = 0.4;
pub const SGD_MOMENTUM: f64 = 0.8;
const QUADRATIC_START: [f64; 2] = [-2.0, -4.0];
const LINE_START: [f64; 2] = [-8.0, -3.2];

/// A traced descent with momentum `mu`, which is plain descent at 0.
fn descent<O>(objective: &O, rate: f64, mu: f64) -> Descent<'_, O, Momentum> {
    Descent::new(objective, Momentum { mu }).rate(rate).trace()
}

/// The minimum that lies downhill of `start`.
pub fn minimum<const N: usize>(objective: &impl Objective, start: [f64; N]) -> Result<Outcome> {
    Ok(Descent::new(objective, Lbfgs::default()).minimize(start)?)
}

pub fn sine(start: f64, rate: f64) -> Result<Trace> {
    Ok(descent(&Sine, rate, 0.0).tolerance(1e-3).max_steps(100).minimize([start])?.trace)
}

/// The forms of A and of B.
pub fn forms() -> Result<[Quadratic; 2]> {
    Ok([Quadratic::diagonal([1.0, 1.0])?, Quadratic::diagonal([20.0, 1.0])?])
}

pub fn quadratic(form: &Quadratic, mu: f64, steps: u64) -> Result<Trace> {
    Ok(descent(form, 0.049, mu).steps(steps).minimize(QUADRATIC_START)?.trace)
}

/// Plain descent and Polyak's heavy ball on diag(κ, 1), each with the settings that converge fastest.
pub fn best_tuned(kappa: f64) -> Result<[Outcome; 2]> {
    let (form, root) = (Quadratic::diagonal([kappa, 1.0])?, kappa.sqrt());
    let first_gradient = 2.0 * (kappa * QUADRATIC_START[0]).hypot(QUADRATIC_START[1]);
    let run = |rate, mu| {
        let descent = descent(&form, rate, mu).tolerance(1e-6 * first_gradient);
        descent.max_steps(1_000_000).minimize(QUADRATIC_START)
    };
    let mu = ((root - 1.0) / (root + 1.0)).powi(2);
    Ok([run(1.0 / (kappa + 1.0), 0.0)?, run(2.0 / (root + 1.0).powi(2), mu)?])
}

/// The slope of the straight line that best fits these points on log-log axes.
pub fn log_log_slope(points: &[[f64; 2]]) -> Result<f64> {
    let x = Array2::from_shape_fn((points.len(), 1), |(i, _)| points[i][0].ln());
    let y = Array1::from_iter(points.iter().map(|point| point[1].ln()));
    Ok(minimum(&Linear::least_squares(&x, &y)?, [0.0, 0.0])?.point[1])
}

pub fn quartic(mu: f64) -> Result<Trace> {
    Ok(descent(&Quartic, 0.05, mu).steps(100).minimize([-2.8])?.trace)
}

pub fn quartic_to_rest(mu: f64) -> Result<Outcome> {
    Ok(descent(&Quartic, 0.05, mu).tolerance(1e-6).minimize([-2.8])?)
}

/// The quartic's local and global minimum.
pub fn quartic_minima() -> Result<[Outcome; 2]> {
    Ok([minimum(&Quartic, [-1.5])?, minimum(&Quartic, [2.0])?])
}

pub fn least_squares() -> Linear<'static> {
    DataSet::TenPoints.objective()
}

pub fn sgd(mu: f64) -> Result<Trace> {
    // A row's gradient is 2·x(x·β − y), so this rate gives steps of 0.002·x(x·β − y).
    let problem = least_squares();
    Ok(descent(&problem, 0.001, mu).batches(InOrder(1)).steps(4000).minimize(LINE_START)?.trace)
}

pub fn least_squares_fit() -> Result<Trace> {
    Ok(descent(&least_squares(), 0.001, 0.0).steps(1000).minimize(LINE_START)?.trace)
}

pub fn logistic() -> Linear<'static> {
    DataSet::HoursOfStudy.objective()
}

pub fn logistic_fit() -> Result<Trace> {
    Ok(descent(&logistic(), 0.01, 0.0).steps(1000).minimize([1.0, 1.0])?.trace)
}

pub fn in_batches(problem: &Linear, size: usize) -> Result<Trace> {
    let descent = Descent::new(problem, Plain).rate(0.05).batches(gd_data::Shuffled::new(size, 1));
    Ok(descent.epochs(60).trace().minimize([-4.0, -4.0])?.trace)
}

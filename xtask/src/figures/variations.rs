//! Each figure's settings in the playground, from which the command that varies it follows too.

use gd_plot::View::{self, Contours, Curve, Fit, Loss, Parameters, Surface};

/// The views that a figure has, and the playground's address for each loss that it shows.
pub fn of(name: &str) -> (&'static [View], Vec<String>) {
    let forms = |rest| {
        [1, 20].map(|kappa| format!("problem=valley&kappa={kappa}&method=plain&{rest}")).to_vec()
    };
    let one = |address: &str| vec![address.to_owned()];
    let quartic = |mu| one(&format!("problem=quartic&method=momentum&momentum={mu}"));
    let sgd = |rest| one(&format!("problem=ten-points&batch=1&steps=4000&{rest}"));
    match name {
        "derivative-sign" => (&[Curve], one("problem=parabola&start=-2.5;0;1.5;3;4.5&steps=0")),
        "sine-starts" => (&[Curve], one("problem=sine&start=-5;5")),
        "sine-rates" => (&[Curve], one("problem=sine&start=-5&rate=0.01;0.5")),
        "quadratic-surfaces" => (&[Surface], forms("view=surface&steps=0&x=-5,5&y=-5,5")),
        "quadratic-paths" => (&[Surface, Contours], forms("steps=50&x=-4.2,4.2&y=-4.2,4.2")),
        "quadratic-loss" => (&[Loss], forms("steps=100")),
        "momentum-loss" => (&[Loss], one("problem=valley")),
        "momentum-paths" => (&[Contours], one("problem=valley&steps=50")),
        "quartic" => (&[Curve], one("problem=quartic&method=plain&steps=0")),
        "quartic-mu-0" => (&[Curve], quartic("0")),
        "quartic-mu-70" => (&[Curve], quartic("0.7")),
        "quartic-mu-65" => (&[Curve], quartic("0.65")),
        "quartic-mu-90" => (&[Curve], quartic("0.9")),
        "quartic-loss" => (&[Loss], quartic("0;0.65;0.7;0.9")),
        "sgd-surface" => (&[Surface], sgd("view=surface")),
        "sgd-path" => (&[Contours, Parameters], sgd("method=plain")),
        "sgd-momentum-path" => (&[Contours, Parameters], sgd("method=momentum")),
        "sgd-loss" => (&[Loss], sgd("method=plain;momentum")),
        "least-squares-fit" => (&[Fit, Contours], one("problem=ten-points")),
        "logistic-fit" => (&[Fit, Contours], one("problem=hours-of-study")),
        "batch-variants" => (&[Contours, Loss], one("problem=generated&batch=200;10;1")),
        "condition-number" => (
            &[Loss],
            one(
                "problem=valley&kappa=100&rate=0.0099;0.0165&momentum=0.6694&steps=1000&tolerance=0.0004",
            ),
        ),
        "momentum-sweep" => (&[Curve], quartic("0.69;0.7;0.93;0.94&steps=2000&tolerance=1e-6")),
        // The walk in fog is a drawing.
        _ => (&[], Vec::new()),
    }
}

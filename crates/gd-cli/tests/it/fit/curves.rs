//! `descend fit --formula`.

use super::Folder;
use serde_json::{Value, json};

/// signal = 8·2^(−t) + 1, and e = 3·t
const DECAY: &str = "note,time s,e,signal\na,0,0,9\nb,1,3,5\nc,2,6,3\nd,3,9,2\ne,4,12,1.5\n";

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() < 1e-9, "{value} is not {expected}");
}

#[test]
fn a_curve_is_fitted_scored_drawn_saved_and_predicts() {
    let folder = Folder::with(&[("data.csv", DECAY), ("new.csv", "signal;e\n1,25;15\n17;-3\n")]);
    let fit = folder.json("fit data.csv --formula signal=a*2^(-e/tau)+c --start a=5 --test new.csv --save m.json --plot fit.svg");
    assert_eq!(
        (&fit["status"], &fit["model"], &fit["start"]["a"]),
        (&json!("converged"), &json!("curve"), &json!(5.0))
    );
    for (name, value) in [("a", 8.0), ("tau", 3.0), ("c", 1.0)] {
        assert_near(&fit["coefficients"][name], value);
    }
    assert_near(&fit["test"]["rmse"], 0.0);
    assert!(
        fit["standard_errors"].get("(intercept)").is_none()
            && folder.read("fit.svg").contains("residual")
    );

    let predictions = folder.text("predict m.json new.csv");
    let values = predictions.lines().skip(1).map(|line| json!(line.parse::<f64>().unwrap()));
    assert_eq!(
        values.zip([1.25, 17.0]).map(|(value, expected)| assert_near(&value, expected)).count(),
        2
    );
}

#[test]
fn names_are_columns_unless_they_have_a_start() {
    let folder = Folder::with(&[("data.csv", DECAY)]);
    let arguments = [
        "fit",
        "data.csv",
        "--formula",
        "log2(signal - 1) = e - k*`time s`",
        "--start",
        "e=1",
        "--json",
    ];
    let fit = crate::descend_in(folder.0.path(), &arguments).json();
    assert_near(&fit["coefficients"]["e"], 3.0);
    assert_near(&fit["coefficients"]["k"], 1.0);
    let bounded = folder.json("fit data.csv --target signal --formula a*e+b --bounds a=0:");
    assert_near(&bounded["coefficients"]["a"], 0.0);
    assert_near(&bounded["coefficients"]["b"], 4.1);
}

#[test]
fn mistakes_are_refused_by_name() {
    let folder = Folder::with(&[("data.csv", DECAY)]);
    for (options, cause) in [
        ("signal=a*time_s", "the column `time s` is nearly"),
        ("signl=a*e", "signl"),
        ("a*e", "`=` are missing"),
        ("signal=a*note", "`a` is not a number"),
        ("signal=a*e --start 1", "must name each parameter"),
        ("signal=a*e --start a=1,a=2", "twice"),
        ("signal=a*e --bounds a=1", "no range"),
        ("signal=a*e --target note", "the formula's is `signal`"),
        ("signal=a*e --l2 1", "cannot be used with"),
    ] {
        folder.run(&format!("fit data.csv --formula {options}")).assert_refused(cause);
    }
}

use crate::{Ran, descend_in};
use gd_core::AnyMethod;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;

const VALLEY: &str = "20*x^2 + y^2";
const ROSENBROCK: &str = "(1-x)^2 + 100*(y-x^2)^2";

fn minimize_in(folder: &Path, formula: &str, options: &str) -> Ran {
    let arguments: Vec<_> =
        ["minimize", formula].into_iter().chain(options.split_whitespace()).collect();
    descend_in(folder, &arguments)
}

fn minimize(formula: &str, options: &str) -> Ran {
    minimize_in(tempfile::tempdir().unwrap().path(), formula, options)
}

#[track_caller]
fn assert_at(run: &Value, expected: &[f64], tolerance: f64) {
    let point: Vec<f64> = serde_json::from_value(run["point"].clone()).unwrap();
    let is_near =
        point.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance * b.abs().max(1.0));
    assert!(is_near && point.len() == expected.len(), "{run}");
}

#[test]
fn the_default_converges_at_any_scale() {
    for (formula, start, expected) in [
        ("x^2 + 5*sin(x)", "5", &[-1.1105105036][..]),
        (ROSENBROCK, "-1.2,1", &[1.0, 1.0]),
        ("-exp(-x^2 - y^2)", "2,2", &[0.0, 0.0]),
        ("x - ln(x)", "5", &[1.0]),
        ("exp(x) - x", "100", &[0.0]),
        ("1e-12*(x-1)^2", "0", &[1.0]),
        ("1e12*(x-1)^2", "0", &[1.0]),
        ("(x-1e6)^2", "0", &[1e6]),
        ("(x-1)^2 + 1e15", "0.3", &[1.0]),
        ("x^2 + 1e-12*(y-1)^2", "1,0", &[0.0, 1.0]),
        ("(x-1e6)^2 + (y-2e-6)^2 + (x*y-2)^2", "1,1", &[1e6, 2e-6]),
        ("x^4", "1000", &[0.0]),
        ("abs(y) + (x-1)^2", "3,0", &[1.0, 0.0]),
        ("x^4 + y^2 + 1", "1.3,2", &[0.0, 0.0]),
        ("(x+y)^2", "1,2", &[-0.5, 0.5]),
        ("x^2 + 2*x*y + y^2", "1,2", &[-0.5, 0.5]),
        ("(x^2 + y^2 - 1)^2", "3,3", &[0.5f64.sqrt(); 2]),
        ("(x*1e9 - 1)^2", "1", &[1e-9]),
        ("x + 1/x", "1500", &[1.0]),
        ("abs(x) + abs(y)", "1,2", &[0.0; 2]),
        ("(a+10*b)^2 + 5*(c-d)^2 + (b-2*c)^4 + 10*(a-d)^4", "3,-1,0,1", &[0.0; 4]),
    ] {
        let ran = minimize(formula, &format!("--start {start} --json"));
        let run = ran.json();
        assert_eq!(
            (ran.code, &run["status"], &run["diagnosis"]),
            (0, &json!("converged"), &Value::Null),
            "{formula}"
        );
        assert_at(&run, expected, 1e-7);
    }
}

#[test]
fn only_a_minimum_is_called_converged() {
    for (formula, start, status, trouble) in [
        ("x^2 - y^2", "1,0", "saddle", "saddle"),
        ("cos(x)", "0", "saddle", "saddle"),
        ("x*y", "0,0", "saddle", "saddle"),
        ("x^3", "1", "saddle", "saddle"),
        ("x^3 - 3*x^2 + 3*x - 1", "1", "saddle", "saddle"),
        ("-x^4", "0", "saddle", "saddle"),
        ("x^2*y", "0,0", "saddle", "saddle"),
        ("(x+y)^3 + (x-y)^2", "0,0", "saddle", "saddle"),
        ("(y - x^2)*(y - 3*x^2)", "0,0", "saddle", "saddle"),
        ("exp(-x)", "0", "stalled", "plateau"),
        ("exp(-x)", "800", "stalled", "plateau"),
        ("x^2 + 1/y", "1,1", "stalled", "plateau"),
        ("(x - 2*y)^2 + exp(-x - y)", "1,0", "stalled", "plateau"),
        ("ln(x)", "1", "stalled", "corner"),
        ("-x", "0", "diverged", "unbounded"),
        ("y^4 - 3*x", "1e95,0", "diverged", "unbounded"),
        ("-exp(x)", "0", "diverged", "unbounded"),
    ] {
        let ran = minimize(formula, &format!("--start {start} --json"));
        let run = ran.json();
        let found =
            (ran.code, run["status"].as_str(), run["diagnosis"]["troubles"][0]["kind"].as_str());
        assert_eq!(found, (1, Some(status), Some(trouble)), "{formula}");
        for options in [
            "--method plain,adam,accelerated --steps 500",
            "--method plain,lbfgs --steps 500 --tolerance 1e-4",
        ] {
            let ran = minimize(formula, &format!("--start {start} {options}"));
            assert!(ran.code < 2 && !ran.stdout.contains("converged"), "{formula}: {}", ran.stdout);
        }
    }
}

#[test]
fn a_start_at_the_minimum_takes_no_step() {
    for (formula, start) in [("(x-3)^2", "3"), ("cos(x)", "pi")] {
        let runs =
            minimize(formula, &format!("--start {start} --method plain,adam,lbfgs --json")).json();
        assert!(
            runs.as_array()
                .unwrap()
                .iter()
                .all(|run| run["status"] == "converged" && run["steps"] == 0)
        );
    }
}

#[test]
fn every_method_gets_a_rate_that_works() {
    // The weight decay of AdamW holds it beside the minimum.
    let names: Vec<_> = AnyMethod::NAMES.iter().copied().filter(|&name| name != "adamw").collect();
    for (formula, start, expected) in [
        (VALLEY, "-2,-4", [0.0; 2]),
        (ROSENBROCK, "-1.2,1", [1.0; 2]),
        ("x*ln(x) - exp(-y^2)", "2,2", [(-1f64).exp(), 0.0]),
        ("1e-12*((x-5)^2 + 3*y^2)", "0,1", [5.0, 0.0]),
    ] {
        let ran =
            minimize(formula, &format!("--start {start} --method {} --json", names.join(",")));
        assert_eq!(ran.code, 0, "{}", ran.stdout);
        for (run, name) in ran.json().as_array().unwrap().iter().zip(&names) {
            assert_eq!(run["method"], *name);
            assert_at(run, &expected, 1e-7);
        }
    }
    let text = minimize(VALLEY, "--start -2,-4 --method plain").stdout;
    assert!(text.contains("Method: plain, rate 0.045 (chosen by trial runs)"), "{text}");
}

#[test]
fn given_settings_give_the_lectures_steps() {
    let ran = minimize(
        VALLEY,
        "--start -2,-4 --method momentum --rate 0.049 --momentum 0.4 --steps 50 --json",
    );
    let expected = [(-2.0, 40.0), (-4.0, 2.0)].map(|(start, curvature)| {
        let step = |(w, b): (f64, f64), _| {
            (w - 0.049 * (0.4 * b + curvature * w), 0.4 * b + curvature * w)
        };
        (0..50).fold((start, 0.0), step).0
    });
    let run = ran.json();
    assert_eq!((ran.code, &run["status"], &run["steps"]), (0, &json!("step_limit"), &json!(50)));
    assert_eq!(run["variables"], json!(["x", "y"]));
    assert_at(&run, &expected, 1e-14);
}

#[test]
fn a_failed_run_is_explained_and_the_options_that_it_suggests_work() {
    for (formula, start, options, expected) in [
        (VALLEY, "-2,-4", "--rate 0.051", "the largest stable rate is 0.05."),
        (VALLEY, "-2,-4", "--rate 1e-15", "too small"),
        ("1e5*x^2 + y^2", "1,1", "--method plain", "ill conditioned"),
        ("x^2 + (y^2 - 1)^2", "1,0", "", "saddle"),
    ] {
        let ran = minimize(formula, &format!("--start {start} {options}"));
        assert!(ran.code == 1 && ran.stdout.contains(expected), "{ran:?}");
        let (_, advice) = ran.stdout.split_once("\nTry ").unwrap();
        let start =
            if advice.contains("--start") { String::new() } else { format!("--start {start}") };
        assert_eq!(minimize(formula, &format!("{start} {advice}")).code, 0, "{advice}");
    }
    let diagnosis = &minimize(VALLEY, "--start -2,-4 --rate 0.051 --json").json()["diagnosis"];
    assert!((diagnosis["condition_number"].as_f64().unwrap() - 20.0).abs() < 1e-6);
    assert!((diagnosis["stable_rate"].as_f64().unwrap() - 0.05).abs() < 1e-9);
}

#[test]
fn bounds_go_by_order_or_by_name_and_may_be_open() {
    for bounds in [":2,0:", "y=0:inf,x=-1..2", "-pi:2,0:1"] {
        let options = format!("--start 0,1 --bounds {bounds} --method lbfgs,plain --json");
        for run in minimize("(x-3)^2 + (y+1)^2", &options).json().as_array().unwrap() {
            assert_eq!((&run["status"], &run["point"]), (&json!("converged"), &json!([2.0, 0.0])));
        }
    }
}

#[test]
fn advice_comes_with_its_trial() {
    let run = minimize(VALLEY, "--start -2,-4 --rate 0.049 --json").json();
    let (advice, trial) = (&run["diagnosis"]["advice"], &run["diagnosis"]["trial"]);
    let (mu, rate) = (&advice["method"]["momentum"]["mu"], &advice["rate"]);
    let again =
        minimize(VALLEY, &format!("--start -2,-4 --momentum {mu} --rate {rate} --json")).json();
    assert_eq!([&trial["steps"], &trial["original_steps"]], [&again["steps"], &run["steps"]]);
}

#[test]
fn the_start_goes_by_natural_order_or_by_name() {
    for start in ["-2,pi/2", "x10=pi/2,x2=-2"] {
        let run = minimize("x10^2 + x2^2", &format!("--start {start} --steps 0 --json")).json();
        assert_eq!(run["variables"], json!(["x2", "x10"]));
        assert_at(&run, &[-2.0, std::f64::consts::FRAC_PI_2], 0.0);
    }
}

#[test]
fn bad_input_is_refused_by_name() {
    for (formula, options, cause) in [
        ("2x", "--start 1", "\n  2x\n   ^"),
        ("2 + 2", "--start 1", "no variable"),
        (VALLEY, "", "--start must say where to begin; the formula has 2 variables: x, y"),
        ("x^2 + xy + y^2", "--start 1,2", "3 variables: x, xy, y"),
        (VALLEY, "--start x=1,z=2", "names `z`"),
        (VALLEY, "--start x=1,x=2", "twice"),
        (VALLEY, "--start x=1", "no value for `y`"),
        (VALLEY, "--start x=1,2", "has no name"),
        (VALLEY, "--start 1,nan", "the start has `nan`"),
        (VALLEY, "--start 1,", "the start has an empty value"),
        ("ln(x)", "--start -1", "undefined at the start"),
        ("sqrt(x)", "--start 0", "no finite slope"),
        (VALLEY, "--start 1,1 --bounds 0:1", "--bounds has 1 value"),
        (VALLEY, "--start 1,1 --bounds z=0:1", "--bounds names `z`"),
        (VALLEY, "--start 1,1 --bounds y=2:1", "lower bound of `y`"),
        (VALLEY, "--start 1,1 --bounds 0,1", "is no range"),
        ("x^2", "--start 1 --method newton", "plain, momentum"),
        ("x^2", "--start 1 --method adam,Adam", "twice"),
        ("x^2", "--start 1 --rate -1", "the rate must be"),
        ("x^2", "--start 1 --rate nan", "the rate must be"),
        ("x^2", "--start 1 --momentum 1", "the momentum must be"),
        ("x^2", "--start 1 --method adam --momentum 0.5", "--momentum applies only"),
        ("x^2", "--start 1 --method lbfgs --decay 0.5", "--decay does not apply"),
        ("x^2", "--start 1 --decay 2", "at most 1"),
        ("x^2", "--start 1 --tolerance -1", "the tolerance must be"),
        ("x^2", "--start 1 --steps -1", "--steps"),
    ] {
        minimize(formula, options).assert_refused(cause);
    }
}

#[test]
fn a_trace_has_every_step_of_every_method() {
    let folder = tempfile::tempdir().unwrap();
    let options = "--start -2,-4 --method plain,lbfgs --trace steps.csv --json";
    let runs = minimize_in(folder.path(), VALLEY, options).json();
    let table = fs::read_to_string(folder.path().join("steps.csv")).unwrap();
    assert!(table.starts_with("run,step,loss,x,y\nplain,0,96.0,-2.0,-4.0\n"), "{table}");
    for run in runs.as_array().unwrap() {
        let rows: Vec<_> =
            table.lines().filter(|row| row.starts_with(run["method"].as_str().unwrap())).collect();
        assert_eq!(run["steps"], rows.len() - 1);
        let last = rows[rows.len() - 1].split(',').skip(3).map(|cell| cell.parse().unwrap());
        assert_at(run, &last.collect::<Vec<_>>(), 0.0);
    }
}

#[test]
fn a_plot_is_drawn_for_any_number_of_variables_and_any_outcome() {
    let folder = tempfile::tempdir().unwrap();
    for (formula, options, file, code, begins) in [
        ("x^2", "--start 5 --rate 0.1 --steps 3", "curve.gif", 0, &b"GIF89a"[..]),
        (VALLEY, "--start -2,-4 --method plain,lbfgs", "race.svg", 0, b"<svg"),
        (VALLEY, "--start -2,-4 --rate 1", "diverged.svg", 1, b"<svg"),
        ("-x", "--start 0", "endless.svg", 1, b"<svg"),
        ("a^2 + 2*b^2 + 3*c^2", "--start 1,2,3", "three.PNG", 0, b"\x89PNG"),
    ] {
        let ran = minimize_in(folder.path(), formula, &format!("{options} --plot {file}"));
        assert_eq!(ran.code, code, "{ran:?}");
        assert!(fs::read(folder.path().join(file)).unwrap().starts_with(begins), "{file}");
    }
}

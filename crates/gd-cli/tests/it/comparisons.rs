//! Lists of settings, views, and the commands that the gallery shows.

use crate::{Ran, descend_in};
use serde_json::Value;
use std::path::Path;

const VALLEY: &str = "20*x^2+y^2";

fn minimize(folder: &Path, line: &str) -> Ran {
    descend_in(folder, &Vec::from_iter(["minimize"].into_iter().chain(line.split(' '))))
}

fn runs(line: &str) -> Vec<Value> {
    minimize(Path::new("."), &format!("{line} --json")).json().as_array().unwrap().clone()
}

#[test]
fn every_combination_runs_with_its_own_settings() {
    let runs = runs("x^2 --start 1 --start -3 --rate 0.1,0.2 --momentum 0,0.5 --steps 2");
    assert_eq!(runs.len(), 8);
    for run in &runs {
        let [rate, mu, start, end] =
            [&run["rate"], &run["momentum"], &run["start"][0], &run["point"][0]]
                .map(|n| n.as_f64().unwrap());
        // Two steps of the heavy ball on x², by hand.
        let expected = start * ((1.0 - 2.0 * rate).powi(2) - 2.0 * rate * mu);
        assert!((end - expected).abs() < 1e-12, "{run}");
    }
    assert_eq!(runs[7]["name"], "η = 0.2, μ = 0.5, from −3");
}

#[test]
fn a_method_can_have_a_rate_of_its_own() {
    let runs = runs("x^2 --start 1 --method plain,adam,lbfgs --rate plain=0.1,adam=0.5 --steps 1");
    let ends = Vec::from_iter(runs.iter().map(|run| run["point"][0].as_f64().unwrap()));
    assert!(
        (ends[0] - 0.8).abs() < 1e-12 && (ends[1] - 0.5).abs() < 1e-8 && runs[2]["rate"].is_null()
    );
}

#[test]
fn the_lectures_stochastic_descent_is_one_command() {
    let runs = runs(
        "--data ten-points --start -8,-3.2 --rate 0.001 --momentum 0,0.8 --batch 1 --steps 4000",
    );
    // Computed with NumPy.
    for (run, expected) in runs.iter().zip([0.81078789, 0.87705551]) {
        assert!((run["point"][0].as_f64().unwrap() - expected).abs() < 1e-8);
    }
}

#[test]
fn the_table_the_legend_and_the_trace_name_what_differs() {
    let folder = tempfile::tempdir().unwrap();
    let line =
        "x^2+5*sin(x) --start -5 --start 5 --rate 0.1 --tolerance 1e-3 --plot a.svg --trace a.csv";
    let table = minimize(folder.path(), line).stdout;
    let [figure, trace] =
        ["a.svg", "a.csv"].map(|name| std::fs::read_to_string(folder.path().join(name)).unwrap());
    assert!(
        table.contains("from −5  converged  12 ") && table.contains("from 5   converged  30 "),
        "{table}"
    );
    assert!(figure.contains("from −5: 12 steps") && figure.contains("from 5: 30 steps"));
    assert!(trace.contains("\nfrom 5,30,"));
}

#[test]
fn views_ranges_title_and_size_shape_the_figure() {
    let folder = tempfile::tempdir().unwrap();
    let options = "--view surface,contours,loss --x-range -700,700 --y-range -600:600 --title a<b --size 1500x500";
    let ran = minimize(folder.path(), &format!("{VALLEY} --start -2,-4 --plot a.svg {options}"));
    assert_eq!(ran.code, 0, "{ran:?}");
    let figure = std::fs::read_to_string(folder.path().join("a.svg")).unwrap();
    for part in [r#"width="1500" height="500""#, "a&lt;b", "\nstep\n", "\n−500\n"] {
        assert!(figure.contains(part), "{part}");
    }
}

#[test]
fn a_figure_that_cannot_be_drawn_is_refused_before_any_run() {
    let folder = tempfile::tempdir().unwrap();
    let many = Vec::from_iter((1..=40).map(|i| format!("{i}e-4"))).join(",");
    for (options, cause) in [
        ("--plot a.png --view curve", "one variable"),
        ("--plot a.png --view map", "curve, contours"),
        ("--plot a.png --x-range 3,1", "the lower first"),
        ("--plot a.png --size 10x10", "from 64 to 8192"),
        (&format!("--plot a.png --view contours,surface,loss --rate {many}"), "number of runs"),
        ("--view loss", "--plot"),
        ("--batch 1", "--data"),
    ] {
        minimize(folder.path(), &format!("{VALLEY} --start 1,1 --trace a.csv {options}"))
            .assert_refused(cause);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

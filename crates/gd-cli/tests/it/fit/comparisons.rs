//! Lists of methods, rates and batch sizes.

use super::{Folder, PLANE};

#[test]
fn every_combination_is_fitted_and_drawn() {
    let folder = Folder::with(&[("data.csv", PLANE)]);
    let line =
        "fit data.csv --target y --method lbfgs,plain,adam --batch 1,3 --rate adam=0.05 --epochs 5";
    let runs: serde_json::Value =
        serde_json::from_str(&folder.text(&format!("{line} --json"))).unwrap();
    let settings =
        |run: &serde_json::Value| format!("{} {} {}", run["method"], run["rate"], run["batch"]);
    assert_eq!(
        Vec::from_iter(runs.as_array().unwrap().iter().map(settings)),
        [
            r#""lbfgs" null null"#,
            r#""plain" null 1"#,
            r#""plain" null 3"#,
            r#""adam" 0.05 1"#,
            r#""adam" 0.05 3"#
        ]
    );

    let text = folder.text(&format!("{line} --plot losses.svg"));
    assert!(
        text.contains("adam, batch 3   step limit  5 ") && text.contains("that of lbfgs"),
        "{text}"
    );
    assert!(folder.read("losses.svg").contains("plain, batch 1: step limit at epoch 5"));
}

#[test]
fn a_rate_is_taken_at_its_word() {
    // The variables in which a rule runs have a curvature near 1, so descent is stable below about 2.
    let folder = Folder::with(&[("data.csv", PLANE)]);
    let (text, _) = folder.ends(1, "fit data.csv --target y --rate 0.5,50 --plot losses.png");
    assert!(text.contains("η = 0.5  converged") && text.contains("η = 50   diverged"), "{text}");
    folder.run("fit data.csv --target y --method lbfgs --rate 1").assert_refused("rate");
}

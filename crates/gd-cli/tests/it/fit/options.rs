//! What each option does, and what is printed.

use super::*;
use serde_json::json;

#[test]
fn a_linear_fit_as_text_and_json() {
    let folder = Folder::with(&[("data.csv", PLANE)]);
    let (text, errors) = folder.ends(0, "fit data.csv --target Y");
    for words in ["Linear regression of `y`, on 6 rows", "region=south", "Converged", "R² 1,"] {
        assert_has(&text, words);
    }
    assert!(errors.is_empty() && !text.contains('\x1b'), "no progress or colour in a pipe");

    let fit = folder.json("fit data.csv --target y");
    assert_eq!([&fit["status"], &fit["model"]], ["converged", "linear"]);
    assert_eq!([&fit["rows_used"], &fit["notes"]], [&json!(6), &json!([])]);
    assert_near(&fit["objective"], 0.0);
    assert_near(&fit["intercept"], 1.0);
    for (name, value) in [("a", 2.0), ("b", -3.0), ("region=south", 10.0)] {
        assert_near(&fit["coefficients"][name], value);
    }
    for cost in [&fit["passes"], &fit["seconds"]["read"], &fit["seconds"]["fit"]] {
        assert!(cost.as_f64().unwrap() > 0.0);
    }
    let reordered = folder.text("fit data.csv --target y --features b,a --json");
    assert!(reordered.find("\"b\"").unwrap() < reordered.find("\"a\"").unwrap());
}

#[test]
fn softmax_is_keyed_by_class() {
    let fit = Folder::with(&[("data.csv", THREE)]).json("fit data.csv --target y");
    assert_eq!([&fit["model"], &fit["classes"]], [&json!("softmax"), &json!(["a", "b", "c"])]);
    let ln2 = 2f64.ln();
    for (class, intercept, slope) in [("a", 2.0, -1.0), ("b", -1.0, 0.0), ("c", -1.0, 1.0)] {
        assert_near(&fit["intercept"][class], intercept * ln2 / 3.0);
        assert_near(&fit["coefficients"][class]["x"], slope * ln2);
    }
}

#[test]
fn two_numbers_are_classes_unless_the_model_is_linear() {
    let folder = Folder::with(&[("data.csv", &VOTES.replace("no", "9").replace("yes", "10"))]);
    let fit = folder.json("fit data.csv --target y");
    assert_eq!([&fit["model"], &fit["positive_class"]], ["logistic", "10"]);
    assert_has(&fit["notes"].to_string(), "--model linear");
    assert_near(&folder.json("fit data.csv --target y --model linear")["coefficients"]["x"], 0.5);
}

#[test]
fn penalties_weights_and_the_intercept() {
    // Through the origin, w = (mean xy − l1) / (mean x² + l2).
    let folder = Folder::with(&[("data.csv", "x,y,w\n1,1,3\n2,4,1\n3,3,0\n")]);
    let fit = |options: &str| {
        folder.json(&format!("fit data.csv --target y --features x --no-intercept {options}"))
    };
    assert_near(&fit("--l1 1 --l2 2")["coefficients"]["x"], 0.75);
    let weighted = fit("--weights w");
    assert_near(&weighted["coefficients"]["x"], 11.0 / 7.0);
    assert_near(&weighted["intercept"], 0.0);
    assert_near(&weighted["quality"]["rmse"], (3.0f64 / 7.0).sqrt());
}

#[test]
fn cross_validation_says_what_it_chose() {
    let row = |i| format!("{},{},{}", i % 7, i % 5, i % 7 + i * i % 11);
    let folder = Folder::with(&[("data.csv", &table("a,b,y", 60, row))]);
    assert_has(&folder.text("fit data.csv --target y --cv 5"), "5 folds chose --l2 ");
    let chosen = folder.json("fit data.csv --target y --cv 5 --l1 2 --l2 1");
    let (l1, l2) = (&chosen["l1"], &chosen["l2"]);
    assert_near(l1, 2.0 * l2.as_f64().unwrap());
    let given = folder.json(&format!("fit data.csv --target y --l1 {l1} --l2 {l2} --standardize"));
    assert_near(&chosen["objective"], given["objective"].as_f64().unwrap());
}

#[test]
fn batches_and_epochs_choose_a_rule_and_the_exit_status() {
    let row = |i| format!("{},{}", i % 7, i % 7 + i * i % 11);
    let folder = Folder::with(&[("data.csv", &table("x,y", 60, row))]);
    let fit = |options| folder.json(&format!("fit data.csv --target y --batch 4 {options}"));
    let sgd = fit("--epochs 3");
    assert_eq!(sgd["status"], "step_limit");
    assert_eq!(sgd["objective"], fit("--epochs 3 --method sgd --threads 1")["objective"]);
    assert_ne!(sgd["objective"], fit("--epochs 3 --seed 1")["objective"]);
    assert_has(&folder.ends(1, "fit data.csv --target y --batch 4").0, "limit of steps");
    folder.refuses("fit data.csv --target y --method lbfgs --batch 4", "choose a rule");
}

#[test]
fn a_separable_fit_fails_but_is_printed_and_saved() {
    let folder = Folder::with(&[("data.csv", "x,y\n0,0\n1,0\n2,1\n3,1\n")]);
    let (text, _) = folder.ends(1, "fit data.csv --target y --save model.json");
    assert_has(&text, "No finite optimum");
    assert_has(&text, "--l2");
    let (table, notes) = folder.ends(0, "predict model.json data.csv");
    assert_eq!([1, 2, 3, 4].map(|row| cells(&table)[row][0].clone()), ["0", "0", "1", "1"]);
    assert_has(&notes, "Separable");
}

#[test]
fn bad_settings_are_refused() {
    let folder = Folder::with(&[("data.csv", PLANE)]);
    folder.refuses("fit data.csv", "`b`, `region`, `y`. --target names");
    folder.refuses("fit absent.csv --target y", "absent.csv");
    folder.refuses("fit data.csv --target region --model linear", "needs a logistic model");
    for (options, words) in [
        ("--l1 -1e-3", "L1"),
        ("--l2 nan", "L2"),
        ("--cv 1", "folds"),
        ("--cv 7", "folds"),
        ("--batch 0", "batch size"),
        ("--epochs 0", "epochs"),
        ("--threads 0", "--threads"),
        ("--features c", "no column named `c`"),
    ] {
        folder.refuses(&format!("fit data.csv --target y {options}"), words);
    }
}

#[test]
fn each_kind_of_model_is_drawn_with_its_names_as_text() {
    let classes = VOTES.replace("yes", "<yes>");
    for (data, words) in
        [(PLANE, "perfect fit"), (&classes, "&lt;yes&gt;"), (THREE, "observed share")]
    {
        let folder = Folder::with(&[("data.csv", data)]);
        folder.text("fit data.csv --target y --plot fit.svg");
        assert_has(&folder.read("fit.svg"), "passes over the data");
        assert_has(&folder.read("fit.svg"), words);
    }
}

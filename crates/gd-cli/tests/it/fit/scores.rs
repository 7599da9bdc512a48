//! Scores beside their baseline, held-out rows and thresholds.

use super::*;
use gd_fit::{Examples, Fit, Ranking, ndarray::array};
use serde_json::json;

#[test]
fn two_classes_get_an_auc_their_counts_and_a_confusion_matrix() {
    // Of the 16 pairs of a yes and a no, 9 are in order and 6 tie.
    let folder = Folder::with(&[("data.csv", VOTES)]);
    let quality = &folder.json("fit data.csv --target y")["quality"];
    assert_near(&quality["auc"], 0.75);
    assert_eq!(quality["class_counts"], json!([4.0, 4.0]));
    assert_eq!(quality["confusion_matrix"], json!([[3.0, 1.0], [1.0, 3.0]]));
    assert_near(&quality["baseline"]["log_loss"], 2f64.ln());
    let text = folder.text("fit data.csv --target y");
    assert_has(&text, "AUC 0.75. With no features: log loss 0.693147, accuracy 0.5, AUC 0.5.");
    assert_has(
        &text,
        "true class  rows  predicted no  predicted yes\nno             4             3",
    );
}

#[test]
fn a_classifier_that_never_fires_does_not_look_good_and_a_threshold_makes_it() {
    // One in ten is a yes at x = 0, and two in ten at x = 1.
    let row = |i| format!("{},{}", i / 10, if [0, 10, 11].contains(&i) { "yes" } else { "no" });
    let folder = Folder::with(&[("data.csv", &table("x,y", 20, row)), ("new.csv", "x\n0\n1\n")]);
    let fit = folder.json("fit data.csv --target y --save model.json");
    assert_near(&fit["quality"]["accuracy"], 0.85);
    assert_near(&fit["quality"]["baseline"]["accuracy"], 0.85);
    assert_has(&fit["notes"].to_string(), "never predicts `yes`");
    let table = cells(&folder.text("predict model.json new.csv --threshold 0.15"));
    assert_eq!([&table[1][0], &table[2][0]], ["no", "yes"]);
    folder.refuses("predict model.json new.csv --threshold 15", "from 0 to 1");
    Folder::fitted(THREE).refuses("predict model.json data.csv --threshold 0.5", "two classes");
}

#[test]
fn the_baseline_of_a_test_learns_from_the_training_rows() {
    let folder =
        Folder::with(&[("data.csv", "x,y\n0,0\n1,1\n2,2\n"), ("test.csv", "x,y\n2,2\n4,4\n")]);
    let fit = folder.json("fit data.csv --target y --test test.csv");
    assert_eq!(fit["quality"]["baseline"]["r_squared"], 0.0);
    // It predicts 1, and misses by 1 and 3 where the variance is 1.
    assert_near(&fit["test"]["baseline"]["rmse"], 5f64.sqrt());
    assert_near(&fit["test"]["baseline"]["r_squared"], -4.0);
}

#[test]
fn held_out_rows_are_seeded_and_do_not_touch_the_model() {
    let row = |i: usize| {
        format!(
            "{},{}",
            if i.is_multiple_of(9) { String::new() } else { (i % 7).to_string() },
            i % 7 + i % 4
        )
    };
    let folder = Folder::with(&[("data.csv", &table("x,y", 50, row))]);
    let fit = |seed| {
        folder.json(&format!(
            "fit data.csv --target y --impute --holdout 0.2 --seed {seed} --save model.json"
        ))
    };
    assert_ne!(fit(1)["objective"], fit(2)["objective"]);
    let (first, model) = (fit(1), folder.read("model.json"));
    assert_eq!([&first["rows_used"], &first["test"]["rows_used"]], [40, 10]);

    // Spoiling a row changes either the model or the test, and the test for 10 of them.
    let spoilt = |at| table("x,y", 50, |i| if i == at { "1000,1000".into() } else { row(i) });
    let is_held_out = |&at: &usize| {
        folder.write("data.csv", spoilt(at));
        fit(1)["test"]["rmse"] != first["test"]["rmse"] && folder.read("model.json") == model
    };
    assert_eq!((0..50).filter(is_held_out).count(), 10);
    folder.refuses("fit data.csv --target y --holdout 20", "between 0 and 1");
    folder.refuses("fit data.csv --target y --holdout 0.2 --test data.csv", "cannot be used with");
}

#[test]
fn weights_count_as_copies_of_rows() {
    let (x, y) = (array![[0.0], [0.0], [1.0], [1.0]], array![-1.0, 7.0, -1.0, 7.0]);
    let weights = array![3.0, 1.0, 1.0, 3.0];
    let model = Fit::logistic().weights(&weights).run(&x, &y).unwrap();
    let examples = Examples::new(&x, &y).weights(&weights);
    let scores = model.scores(examples.clone(), examples).unwrap().two_classes.unwrap();
    assert_eq!((scores.auc, scores.confusion_matrix), (0.75, [[3.0, 1.0], [1.0, 3.0]]));
}

#[test]
fn a_ranking_gives_its_curves() {
    let rows = [(0.1, false), (0.4, false), (0.35, true), (0.8, true)];
    let ranking = Ranking::new(rows.map(|(score, is_positive)| (score, is_positive, 1.0)));
    assert_eq!(ranking.roc(), [[0.0, 0.0], [0.0, 0.5], [0.5, 0.5], [0.5, 1.0], [1.0, 1.0]]);
    assert_eq!(ranking.auc(), 0.75);
    assert_eq!(ranking.calibration(2), [[(0.1 + 0.35) / 2.0, 0.5], [(0.4 + 0.8) / 2.0, 0.5]]);
    let one_kind = Ranking::new([(0.5, true, 1.0), (0.2, false, 0.0)]);
    assert!(one_kind.auc().is_nan() && one_kind.roc().is_empty());
}

//! Saved models: old, new, cut short and damaged.

use super::*;
use gd_fit::{Fit, Model};
use rand::{Rng, SeedableRng, seq::IndexedRandom};
use serde_json::json;

/// A fit of format version 1, which every later release must open. Never save it again.
/// Its logit of `yes` is −ln 3, plus 2·ln 3 in the south.
const VERSION_1: &str = include_str!("../../fixtures/model-v1.json");
const ROWS: &str = "day,price,region\n2024-03-01,$5,south\n2024-01-01,$1,north\n";

#[test]
fn format_version_1_still_predicts() {
    let folder = Folder::with(&[("model.json", VERSION_1), ("rows.csv", ROWS)]);
    let table = cells(&folder.text("predict model.json rows.csv"));
    assert_eq!([&table[1][0], &table[2][0]], ["yes", "no"]);
    assert_near(&table[1][2], 0.75);
    assert_near(&table[2][2], 0.25);
}

/// Predicts `rows` with a fixture, none of which may ever be saved again.
fn predicted(fixture: &str, rows: &str) -> Value {
    let path = format!("{}/tests/fixtures/{fixture}.json", env!("CARGO_MANIFEST_DIR"));
    let model = std::fs::read_to_string(&path).unwrap();
    let folder = Folder::with(&[("model.json", &model), ("rows", rows)]);
    let table = folder.text("predict model.json rows");
    // It also comes through being saved in today's format.
    Model::load(path).unwrap().save(folder.0.path().join("again.json")).unwrap();
    assert_eq!(folder.text("predict again.json rows"), table);
    cells(&table)
}

#[test]
fn format_version_1_keeps_the_formats_that_it_recorded() {
    // y = 2·amount + day, and 10 more for the code 02, which it saved as 2.
    let table = predicted("model-v1-formats", "amount;day;code\n1.250;01/02/1970;02\n");
    assert_near(&table[1][0], 2541.0);
    // As the release of format 1 predicted it.
    let table = predicted("model-v1-libsvm", "0 1:1 3:2\n");
    assert_eq!(table[1][0], "3");
    assert_near(&table[1][3], 0.8264784518540271);
}

#[test]
fn a_format_that_version_1_did_not_record_comes_from_the_new_file() {
    let refused = "day,price,region\n01/02/2024,$5,south\n";
    let folder = Folder::with(&[("model.json", VERSION_1), ("rows.csv", refused)]);
    folder.refuses("predict model.json rows.csv", "--date-order");
    assert_has(&folder.text("predict model.json rows.csv --date-order dmy"), "yes,");
    assert_eq!(predicted("model-v1", &format!("{refused}13/02/2024,$5,north\n"))[2][0], "no");
}

#[test]
fn what_the_library_saved_in_version_1_predicts_files() {
    // Three in four are 7 at dose 1.
    let table = predicted("model-v1-library", "Dose\n1\n");
    assert_eq!(table[0], json!(["prediction", "probability_-1", "probability_7"]));
    assert_near(&table[1][2], 0.75);
    // y = 100 + 2a + 5b
    for rows in ["1,2\n", "a,b\n1,2\n", "0 1:1 2:2\n"] {
        assert_near(&predicted("model-v1-library-unnamed", rows)[1][0], 112.0);
    }
}

#[test]
fn format_version_2_still_predicts() {
    // y = 2·amount + day + 10 for the code 02, which a half of the rows had. −1 is missing, and a
    // missing amount counts as 3.
    let rows = "amount;day;code\n1.250;01/02/1970;02\n-1;01/01/1970;2\n";
    let table = predicted("model-v2", rows);
    assert_near(&table[1][0], 2541.0);
    assert_near(&table[2][0], 11.0);
}

#[test]
fn a_cut_newer_or_mismatched_model_is_refused_by_name() {
    let edited = |pointer, value| {
        let mut model: Value = serde_json::from_str(VERSION_1).unwrap();
        *model.pointer_mut(pointer).unwrap() = value;
        model.to_string()
    };
    for (model, words) in [
        (
            VERSION_1[..VERSION_1.len() / 2].to_owned(),
            "model.json cannot be opened as a model: EOF",
        ),
        (ROWS.to_owned(), "model.json cannot be opened as a model"),
        (edited("/format_version", json!(3)), "format version 3"),
        (edited("/classes", json!([0, 7])), "do not match its 2 labels"),
        (edited("/schema/inputs/table/columns", json!([])), "3 coefficients for 0 features"),
    ] {
        let folder = Folder::with(&[("model.json", &model), ("rows.csv", ROWS)]);
        folder.refuses("predict model.json rows.csv", words);
    }
}

/// Replaces, drops or repeats one part of a JSON value, at any depth.
fn mutate(value: &mut Value, rng: &mut impl Rng) {
    let odd =
        json!([null, true, 0, 1, 2, -1, 0.5, 1e308, u32::MAX, u64::MAX, "", "number", [], {}]);
    match value {
        Value::Array(items) if !items.is_empty() && rng.random_bool(0.9) => {
            let at = rng.random_range(0..items.len());
            match rng.random_range(0..5) {
                0 => drop(items.remove(at)),
                1 => items.push(items[at].clone()),
                _ => mutate(&mut items[at], rng),
            }
        }
        Value::Object(fields) if !fields.is_empty() && rng.random_bool(0.95) => {
            let at = rng.random_range(0..fields.len());
            mutate(fields.values_mut().nth(at).unwrap(), rng);
        }
        _ => *value = odd.as_array().unwrap().choose(rng).unwrap().clone(),
    }
}

#[test]
fn a_mutated_model_predicts_every_row_or_is_refused() {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let folder = Folder::with(&[("rows.csv", ROWS), ("sparse", "1 1:1\n2 2:1\n3 1:1 3:2\n")]);
    folder.text("fit sparse --model logistic --l2 0.1 --features 1,3 --save model.json");
    let softmax = folder.read("model.json");
    for (saved, file, lines) in [(&*softmax, "sparse", 4), (VERSION_1, "rows.csv", 3)] {
        for _ in 0..200 {
            let mut model: Value = serde_json::from_str(saved).unwrap();
            let part = ["", "", "/schema", "/coefficients"].choose(&mut rng).unwrap();
            mutate(model.pointer_mut(part).unwrap(), &mut rng);
            folder.write("model.json", model.to_string());
            let Ran { code, stdout: text, .. } = folder.run(&format!("predict model.json {file}"));
            let end = (code, text.lines().count());
            assert!([(0, lines), (2, 0)].contains(&end), "{end:?} for {model}");
            assert!(!text.contains("NaN") && !text.contains("inf"), "{text} for {model}");
        }
    }
}

#[test]
fn the_library_and_the_command_write_and_open_one_file() {
    let folder = Folder::fitted(VOTES);
    let path = |name| folder.0.path().join(name);
    let data = gd_io::read(path("data.csv"), &gd_io::Options::target("y")).unwrap();
    Fit::suited_to(&data.schema)
        .standard_errors(gd_fit::Covariance::Classical)
        .run_on(&data)
        .unwrap()
        .save(path("library.json"))
        .unwrap();
    assert_eq!(folder.read("library.json"), folder.read("model.json"));

    folder.write("new.csv", "x\n1\nNA\n0\n");
    let predictions =
        Model::load(path("model.json")).unwrap().predict_file(path("new.csv")).unwrap();
    assert_eq!(Vec::from_iter(predictions.iter().map(|it| it.to_string())), ["yes", "", "no"]);
    assert_has(&Fit::linear().run_on(&data).unwrap_err().to_string(), "2 labels");
}

#[test]
fn counts_get_rates_with_standard_errors_and_keep_their_offset() {
    // 8 and 24 events in equal exposures: the rate ratio is 3, and its logarithm has the variance 1/8 + 1/24.
    let table = "g,Log_T,y\na,0,1\na,1,7\nb,0,10\nb,1,14\n";
    let folder = Folder::with(&[("data.csv", table), ("new.csv", "g,Log_T\nb,2\n")]);
    let line = "fit data.csv --target y --model poisson --features g --offset log_t";
    let fit = folder.json(&format!("{line} --save model.json"));
    assert_eq!(fit["coefficients"].as_object().unwrap().len(), 1);
    assert_near(&fit["coefficients"]["g=b"], 3f64.ln());
    assert_near(&fit["standard_errors"]["g=b"], 6f64.sqrt().recip());
    assert_near(&fit["standard_errors"]["(intercept)"], 8f64.sqrt().recip());
    assert_has(&folder.text(line), "rate ratio");
    assert_has(&folder.text(&format!("{line} --robust")), "robust (HC0)");
    assert_has(&folder.text(&format!("{line} --l2 1")), "No standard errors");

    let predicted = folder.text("predict model.json new.csv");
    let predicted: f64 = predicted.lines().nth(1).unwrap().parse().unwrap();
    assert_near(&predicted.into(), 24.0 / (1.0 + 1f64.exp()) * 2f64.exp());
}

#[test]
fn shares_with_their_trials_fit_as_the_single_votes_do() {
    let folder = Folder::with(&[("votes.csv", VOTES), ("data.csv", "x,y,n\n0,0.25,4\n1,0.75,4\n")]);
    let votes = folder.json("fit votes.csv --target y");
    let shares = folder.json("fit data.csv --target y --weights n --model logistic");
    assert_eq!(shares["model"], "binomial");
    for key in ["coefficients", "standard_errors", "p_values"] {
        assert_near(&shares[key]["x"], votes[key]["x"].as_f64().unwrap());
    }
}

#[test]
fn a_target_out_of_its_range_names_its_line() {
    let folder = Folder::with(&[
        ("data.csv", "x,y\n1,0.5\n2,0\n3,0.25\n4,-2\n"),
        ("good.csv", "x,y\n1,0.5\n2,0.75\n3,0.25\n"),
    ]);
    for (model, line) in [("gamma", "line 3"), ("poisson", "line 5"), ("logistic", "line 5")] {
        folder.refuses(&format!("fit data.csv --target y --model {model}"), line);
        folder.refuses(&format!("fit good.csv --target y --model {model} --test data.csv"), line);
    }
}

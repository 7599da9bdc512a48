//! Several files, and files past the memory budget.

use super::*;
use rand::{Rng, SeedableRng};

const HEADER: &str = "a,b,shop,w,count,y";

/// Rows sorted by the class `y`, with gaps in `b`, and with the shop `last` only near the end.
pub fn sales(rows: usize) -> Vec<String> {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut row = |i: usize| {
        let (a, b): (f64, f64) = random.random();
        let shop = random.random_range(0..25);
        let score = 3.0 * a - 2.0 * b + f64::from(shop % 3) / 3.0 + 3.0 * random.random::<f64>();
        let (b, count) =
            (if i % 97 == 5 { String::new() } else { format!("{b:.4}") }, score.exp() as u32 / 8);
        (score > 2.3, format!("{a:.4},{b}"), format!("s{shop}"), format!("{},{count}", 1 + i % 3))
    };
    let mut all = Vec::from_iter((0..rows).map(&mut row));
    all.sort_by_key(|row| row.0);
    all.iter_mut().rev().take(40).step_by(2).for_each(|row| row.2 = "last".into());
    (all[rows - 1].0, all[rows - 3].0) = (false, false);
    let line = |(y, numbers, shop, rest)| {
        format!("{numbers},{shop},{rest},{}", if y { "yes" } else { "no" })
    };
    all.into_iter().map(line).collect()
}

pub fn csv(rows: &[String]) -> String {
    table(HEADER, rows.len(), |i| rows[i].clone())
}

/// Options that between them take every kind of pass over the rows.
pub const FITS: [&str; 6] = [
    "--target y --exclude count --weights w --robust",
    "--target y --exclude count --impute --l2 0.001 --holdout 0.2",
    "--target a --l1 1 --cv 3",
    "--target count --model poisson --exclude y --offset a",
    "--target w --categorical w --features a,shop --l1 0.001",
    "--formula count=k*exp(r*a)+c --start k=1,r=2,c=0",
];

/// Checks that two reports are the same but for the work done, and for rounding.
#[track_caller]
pub fn assert_same_fit(found: &Value, expected: &Value) {
    fn compare(found: &Value, expected: &Value, key: &str) {
        match (found, expected) {
            _ if ["passes", "seconds"].contains(&key) => {}
            (Value::Object(found), Value::Object(expected)) => {
                expected.iter().for_each(|(key, value)| compare(&found[key], value, key));
            }
            (Value::Array(found), Value::Array(expected)) if found.len() == expected.len() => {
                found.iter().zip(expected).for_each(|(found, value)| compare(found, value, key));
            }
            _ if let Some((a, b)) = found.as_f64().zip(expected.as_f64()) => {
                let tolerance = if key == "objective" { 1e-7 * b } else { 1e-3 * (1.0 + b.abs()) };
                assert!((a - b).abs() <= tolerance, "{key} is {a} and not {b}");
            }
            _ => assert_eq!(found, expected, "{key}"),
        }
    }
    assert_eq!(expected["status"], "converged", "{expected}");
    compare(found, expected, "");
}

#[test]
fn a_fit_past_the_budget_is_that_in_memory() {
    let folder = Folder::with(&[("all.csv", &csv(&sales(60_000)))]);
    for options in FITS {
        let fit = |budget| folder.json(&format!("fit all.csv {options}{budget}"));
        assert_same_fit(&fit(" --memory 1MB"), &fit(""));
    }
}

#[test]
fn several_files_are_one_table_for_fits_and_predictions() {
    let rows = sales(40_000);
    let folder = Folder::with(&[("all.csv", &csv(&rows))]);
    folder.write("1.csv", csv(&rows[..100]));
    folder.write("2.csv", csv(&rows[100..]));
    let whole = folder.json("fit all.csv --target y --test all.csv --save model.json");
    let parts = "fit 1.csv 2.csv --target y --test all.csv --memory 2MB --plot fit.svg";
    assert_same_fit(&folder.json(parts), &whole);

    let predict = |files| folder.ends(0, &format!("predict model.json {files} --keep shop"));
    assert!(predict("1.csv 2.csv --memory 1MB") == predict("all.csv"));
}

#[test]
fn batches_past_the_budget_reach_the_optimum_of_a_sorted_file() {
    let folder = Folder::with(&[("all.csv", &csv(&sales(60_000)))]);
    let objective = |options| {
        let line = format!("fit all.csv --target y --features a,b --memory 1MB{options}");
        folder.json(&line)["objective"].as_f64().unwrap()
    };
    let excess = objective(" --method adam --batch 64 --epochs 3") / objective("") - 1.0;
    assert!((0.0..1e-3).contains(&excess), "{excess}");
}

#[test]
fn a_budget_that_is_too_small_is_named() {
    let rows = table("", 100, |i| format!("{} {}:1", i % 2, 100 * (i + 1)));
    let folder = Folder::with(&[("rows", &rows)]);
    folder.refuses(
        "fit rows --l2 1 --memory 1MB",
        "10000 coefficients needs a budget of at least 4 MB",
    );
    folder.refuses("fit rows --memory 10", "budget");
    folder.refuses("fit rows --memory much", "--memory");
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_whose_rows_exceed_a_cap_on_memory_is_fitted_unasked() {
    // As numbers, the rows take 160 MB.
    let names = Vec::from_iter((0..100).map(|j| format!("c{j}"))).join(",");
    let rows = table("", 1000, |i| {
        Vec::from_iter((1..=100).map(|j| (i * j % 1009 % 10).to_string())).join(",")
    });
    let folder = Folder::with(&[
        ("few.csv", &(names.clone() + &rows)),
        ("many.csv", &(names + "\n" + &rows[1..].repeat(200))),
    ]);
    let output = folder.shell("ulimit -v 160000; $0 fit many.csv --target c0 --threads 2 --json");
    let found: Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert_near(
        &found["objective"],
        folder.json("fit few.csv --target c0")["objective"].as_f64().unwrap(),
    );
    assert_eq!(found["rows_used"], 200_000);
}

#[test]
#[cfg(target_os = "linux")]
fn the_temporary_file_is_gone_also_when_it_cannot_be_written() {
    let folder = Folder::with(&[("all.csv", &csv(&sales(60_000)))]);
    let fit = "TMPDIR=$PWD/temporary $0 fit all.csv --target y --memory 1MB";
    assert!(folder.shell(&format!("mkdir temporary; {fit}")).status.success());
    let full = folder.shell(&format!("trap '' XFSZ; ulimit -f 100; {fit}"));
    assert_eq!(full.status.code(), Some(2));
    assert_has(str::from_utf8(&full.stderr).unwrap(), "temporary file");
    assert_eq!(folder.0.path().join("temporary").read_dir().unwrap().count(), 0);
}

//! Files as they come, and the safety of those that are there.

use super::*;

#[test]
fn a_mostly_empty_column_costs_no_rows() {
    let row = |i| format!("{i},{},{}", if i == 3 { "nest never seen" } else { "" }, 2 * i);
    let fit = Folder::fitted(&table("x,Comments,y", 20, row)).json("fit data.csv --target y");
    assert_eq!(fit["rows_used"], 20);
    assert_has(&fit["notes"].to_string(), "`Comments` (mostly missing)");
}

#[test]
fn the_positive_class_does_not_depend_on_the_order_of_rows() {
    let reversed: Vec<_> = VOTES.rsplit('\n').filter(|&line| line != "x,y").collect();
    for data in [VOTES, &format!("x,y{}", reversed.join("\n"))] {
        let folder = Folder::with(&[("data.csv", data)]);
        assert_has(&folder.text("fit data.csv --target y"), "The positive class is `yes`");
        assert_near(&folder.json("fit data.csv --target y")["coefficients"]["x"], 9f64.ln());
    }
}

#[test]
fn one_class_and_one_mistyped_cell_are_errors() {
    let (one, typo) = (VOTES.replace("no", "yes"), PLANE.replace("5,1", "5,l"));
    let folder = Folder::with(&[("one.csv", &one), ("typo.csv", &typo)]);
    folder.refuses("fit one.csv --target y", "only one class");
    folder.refuses("fit typo.csv --target y", "typo.csv, line 6, column `b`: `l` is not a number");
}

#[test]
fn a_table_and_libsvm_give_one_fit_and_the_model_gives_the_index_base() {
    let folder = Folder::with(&[
        ("data.csv", "y,a,b\n100,0,0\n102,1,0\n105,0,1\n114,2,2\n"),
        ("train", "100\n102 0:1\n105 1:1\n114 0:2 1:2\n"),
        ("test", "115 1:3\n107 1:1\n"),
    ]);
    let dense = folder.json("fit data.csv --target y");
    let sparse = folder.json("fit train --test test --save model.json");
    for (name, index, value) in [("a", "0", 2.0), ("b", "1", 5.0)] {
        assert_near(&dense["coefficients"][name], value);
        assert_near(&sparse["coefficients"][index], value);
    }
    assert_near(&sparse["test"]["rmse"], 2f64.sqrt());
    assert_near(&cells(&folder.text("predict model.json test"))[1][0], 115.0);
}

#[test]
fn separating_libsvm_columns_are_named_by_their_indices() {
    let folder = Folder::with(&[("train", "1 1:1\n-1 1:1\n1 2:1\n-1 2:1\n1\n-1\n1 1:1 3:1\n")]);
    assert_has(&folder.ends(1, "fit train").0, "in part by column 3,");
}

fn npy(shape: &str, values: &[f64]) -> Vec<u8> {
    let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}, }}");
    let values = values.iter().flat_map(|value| value.to_le_bytes());
    [b"\x93NUMPY\x01\0\x76\0", format!("{header:117}\n").as_bytes(), &Vec::from_iter(values)]
        .concat()
}

#[test]
fn npy_takes_its_targets_from_files() {
    let folder = Folder::with(&[("truth.txt", "4\n6\n8\n")]);
    folder.write("x.npy", npy("(3, 1)", &[1.0, 2.0, 3.0]));
    folder.write("y.npy", npy("(3,)", &[3.0, 5.0, 7.0]));
    let fit = folder.json("fit x.npy --target y.npy --test x.npy --test-target truth.txt");
    assert_near(&fit["coefficients"]["1"], 2.0);
    assert_near(&fit["test"]["rmse"], 1.0);
    folder.refuses("fit x.npy --target y.npy --test x.npy", "--test-target");
    folder.refuses("fit x.npy --target y.npy --save y.npy", "also an input");
}

#[test]
fn outputs_are_checked_before_the_data_is_read() {
    let folder = Folder::fitted(PLANE);
    let model = folder.read("model.json");
    for (line, words) in [
        ("fit absent.csv --save absent/model.json", "no folder"),
        ("fit absent.csv --plot fit.jpg", ".png"),
        ("fit absent.csv --save a.png --plot a.png", "same file"),
        ("fit absent.csv --test data.csv --save data.csv", "also an input"),
        ("fit data.csv --target y --save ./data.csv", "also an input"),
        ("predict model.json data.csv --out data.csv", "also an input"),
        ("predict model.json data.csv --out model.json", "also an input"),
        ("fit data.csv --target absent --save model.json", "no column"),
    ] {
        folder.refuses(line, words);
    }
    assert_eq!([folder.read("data.csv"), folder.read("model.json")], [PLANE, &model]);
}

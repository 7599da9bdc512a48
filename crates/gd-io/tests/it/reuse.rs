//! Reading other files with a saved schema.

use gd_io::{DateOrder, ndarray::array};

use crate::*;

fn cars() -> Dataset {
    table("body_mass,origin,y\n1,usa,no\n2,japan,yes\n3,usa,yes\n")
}

#[test]
fn a_unit_that_the_fit_did_not_have_is_named_as_the_cause() {
    assert_fails(reread(&table("x,y\n1,1\n2,2\n3,4\n"), "x\n$5\n"), "which have no unit");
}

#[test]
fn columns_are_matched_by_name() {
    let rows = reread(&cars(), "ORIGIN;extra;Body Mass\nUSA;?;7,5\nJapan;x;8\n").unwrap();
    assert_eq!(rows.features.to_dense(), array![[7.5, 1.], [8., 0.]]);
    assert_fails(reread(&cars(), "origin,z\nusa,1\n"), "no column named `body_mass`");
    assert_fails(reread(&cars(), "1,usa\n2,japan\n"), "no column named `body_mass`, `origin`");
    assert_fails(reread(&cars(), "body_mass,origin\nheavy,usa\n"), "line 2, column `body_mass`");
}

#[test]
fn rows_without_a_prediction_keep_their_place() {
    let rows =
        reread(&cars(), "body_mass,origin\n,usa\n2,usa\n3,korea\n4,japan\nNA,usa\n").unwrap();
    assert_eq!(rows.aligned().collect::<Vec<_>>(), [None, Some(0), None, Some(1), None]);
    assert_eq!(rows.features.to_dense(), array![[2., 1.], [4., 0.]]);
    let one = reread(&table("x,y\n1,1\n2,2\n"), "x\n1\n\"\"\n\n3\n").unwrap();
    assert_eq!(one.aligned().collect::<Vec<_>>(), [Some(0), None, Some(1)]);
    assert_noted(&rows, "not seen `korea` in `origin`");
    assert_fails(reread(&cars(), "body_mass,origin\n3,korea\n"), "not seen `korea` in `origin`");
}

#[test]
fn a_test_file_takes_the_models_classes() {
    let test = |data: &Dataset, text| data.schema.reader().read_with_target(file(text), None);
    let data = test(&cars(), "y,body_mass,origin\nYES,1,usa\n,1,usa\nyes,2,usa\n").unwrap();
    assert_eq!(data.target, array![1., 1.]);
    assert_fails(test(&cars(), "y,body_mass,origin\nmaybe,1,usa\n"), "no class `maybe`");
    assert_fails(test(&cars(), "body_mass,origin\n1,usa\n"), "no column named `y`");
    assert_eq!(test(&table("x,y\n1,-1\n2,1\n"), "x,y\n1,+1.0\n").unwrap().target, array![1.]);
    let grades = table("x,y\n1,1\n2,A\n3,B\n");
    assert_eq!(test(&grades, "x,y\n1,1\n1,1\n2,B\n").unwrap().target, array![0., 0., 2.]);
    assert_eq!(test(&table("x,y\n1,1\n2,2\n3,3\n"), "x,y\n1,7\n").unwrap().target, array![7.]);
}

#[test]
fn the_schema_settles_what_a_short_file_leaves_open() {
    let data = table("day;x;y\n31/01/1970;0,5;1\n01/01/1970;2;2\n");
    let rows = reread(&data, "day;x\n01/02/1970;1.250\n").unwrap();
    assert_eq!(rows.features.to_dense(), array![[31., 1250.]]);
    assert_fails(reread(&data, "day;x\n45000;1\n"), "`45000` is not a date");
    let one = table("x,y\n1,1\n2,2\n");
    assert_eq!(reread(&one, "x\n1,5\n2,5\n").unwrap().features.to_dense(), array![[1.5], [2.5]]);
}

#[test]
fn unnamed_columns_are_matched_by_position() {
    let data = read("1,2,3\n4,5,6\n7,8,9\n", &target("2")).unwrap();
    for text in ["10,0,30\n", "10,30\n", "10,'2',30\n", "a,c\n10,30\n"] {
        assert_eq!(reread(&data, text).unwrap().features.to_dense(), array![[10., 30.]]);
    }
    assert_fails(reread(&data, "1,2,3,4\n"), "the file has 4 columns");
    assert_fails(
        data.schema.reader().read_with_target(file("10,30\n"), None),
        "no column named `2`",
    );
}

/// Saved models hold this text, so it must keep its meaning.
const SAVED: &str = r#"{
    "inputs": {"table": {"unnamed_width": null, "decimal_comma": null, "columns": [
        {"name": "body_mass", "kind": "number"},
        {"name": "origin", "kind": "categories", "levels": ["japan", "usa"]}]}},
    "target": {"name": "y", "kind": "categories", "levels": ["no", "yes"]}}"#;

#[test]
fn a_saved_schema_opens_and_a_damaged_one_is_refused() {
    let saved: Schema = serde_json::from_str(SAVED).unwrap();
    let rows = saved.read(file("origin,body_mass\nusa,7\n")).unwrap();
    assert_eq!(rows.features.to_dense(), array![[7., 1.]]);
    let libsvm = |indices| {
        format!(
            r#"{{"inputs": {{"libsvm": {{{indices}}}}}, "target": {{"name": "y", "kind": "number"}}}}"#
        )
    };
    for damaged in [
        SAVED.replace(r#""japan", "usa""#, ""),
        SAVED.replace("japan", "USA"),
        SAVED.replace(r#""no", "#, ""),
        SAVED.replace("body_mass", "origin"),
        libsvm(r#""base": 1, "width": 4294967295"#),
        libsvm(r#""base": 4294967295, "width": 2"#),
        libsvm(r#""base": 1, "width": 5, "chosen": [3, 2]"#),
        libsvm(r#""base": 1, "width": 5, "chosen": [0]"#),
    ] {
        let error = serde_json::from_str::<Schema>(&damaged).unwrap_err();
        assert!(error.to_string().contains("the schema is damaged"), "{error}");
    }
}

#[test]
fn a_cell_is_read_as_in_the_fit_or_refused() {
    let first =
        |data: &Dataset, text| reread(data, text).map(|rows| rows.features.to_dense()[[0, 0]]);
    let commas = table("x,z,y\n\"0,500\",0.5,1\n\"1,234\",1.5,2\n\"2,5\",2.5,4\n");
    assert_eq!(first(&commas, "x,z\n\"1,234\",0.5\n").unwrap(), 1.234);
    let thousands = table("x,y\n\"12,500.5\",1\n\"1,234\",2\n3,4\n");
    assert_eq!(first(&thousands, "x;y\n1,234;1\n").unwrap(), 1234.);
    assert_fails(
        first(&thousands, "x;y\n1,234;1\n0,5;1\n"),
        "line 2, column `x`: `1,234` could mean",
    );

    // A file that is plainly in the other format is read in it.
    let points = table("x,y\n0.5,1\n1.234,2\n3,4\n");
    assert_eq!(first(&points, "x;y\n1,234;0\n0,5;1\n").unwrap(), 1.234);
    assert_eq!(first(&points, "x;y\n1.234;0\n").unwrap(), 1.234);
    assert_fails(first(&points, "x;y\n1,234;0\n"), "could mean 1234 or 1.234");
    assert_fails(first(&points, "x;y\n1.234;0\n0,5;1\n"), "could mean 1.234 or 1234");

    let day_first = table("x,y\n31/01/1970,1\n01/01/1970,2\n");
    assert_eq!(first(&day_first, "x\n01/02/1970\n").unwrap(), 31.);
    assert_eq!(first(&day_first, "x\n01/13/1970\n").unwrap(), 12.);
    let both = "x\n01/02/1970\n01/13/1970\n";
    assert_fails(first(&day_first, both), "line 2, column `x`: `01/02/1970` could be day first");
    let dialect = Dialect { date_order: Some(DateOrder::MonthFirst), ..Dialect::default() };
    let rows = day_first.schema.reader().dialect(dialect).read(file(both)).unwrap();
    assert_eq!(rows.features.to_dense(), array![[1.], [12.]]);
}

#[test]
fn no_neighbour_changes_what_a_row_means() {
    let cells = ["1,234", "1.234", "0,5", "0.5", "1.234,5", "1,234.5", "7", "1.000", "", "-"];
    for (fitted, separator) in
        cells[2..7].iter().flat_map(|cell| [",", ";", "\t"].map(|s| (cell, s)))
    {
        let data = table(format!("x\tz\ty\n{fitted}\t1\t1\n3\t2\t2\n4\t4\t4\n"));
        for cell in &cells[..8] {
            let beside = |other: &str| {
                let text =
                    format!("x{separator}z\n\"{cell}\"{separator}1\n\"{other}\"{separator}1\n");
                reread(&data, text).ok().map(|rows| rows.features.to_dense()[[0, 0]])
            };
            let values: Vec<_> = cells.into_iter().filter_map(beside).collect();
            assert!(values.iter().all(|&x| x == values[0]), "{cell} after {fitted}: {values:?}");
        }
    }
}

#[test]
fn every_row_to_predict_is_data_and_keeps_its_place() {
    let data = table("x,c,y\n1,sum,1\n2,total,2\n3,sum,3\n4,total,5\n");
    let rows = reread(&data, "x,c\n1,total\n,\n2,total\n3,sum\n").unwrap();
    assert_eq!(rows.aligned().collect::<Vec<_>>(), [Some(0), None, Some(1), Some(2)]);
    assert_eq!(reread(&data, "x,c\n1,sum\n2,sum\nTotal,\n").unwrap().aligned().count(), 2);

    let words = read("a,p\nb,q\na,q\nb,p\n", &target("2")).unwrap();
    assert_eq!(reread(&words, "b,p\na,q\n").unwrap().features.to_dense(), array![[1.], [0.]]);
}

#[test]
fn a_level_is_found_under_another_spelling_of_its_number_unless_it_is_a_code() {
    let options = Options { categorical: strings(&["c"]), ..target("y") };
    let data = read("c,y\n0.50,1\n4,2\n07,3\n", &options).unwrap();
    let rows = reread(&data, "c;z\n0,5;1\n4.0;1\n07;1\n7;1\n").unwrap();
    assert_eq!(rows.features.to_dense(), array![[0., 0.], [1., 0.], [0., 1.]]);
    assert_noted(&rows, "not seen `7`");
}

#[test]
fn kept_columns_are_copied_as_written() {
    let text = "id,body_mass,origin\n007,1.50,usa\n\"a, \"\"b\"\"\",,usa\n1e3,2,japan\n";
    let rows = cars().schema.reader().keep(["ID", "body_mass"]).read(file(text)).unwrap();
    assert_eq!(rows.kept[0], ("id".into(), strings(&["007", "a, \"b\"", "1e3"])));
    assert_eq!(rows.kept[1].1, ["1.50", "", "2"]);
    assert_eq!(rows.features.to_dense(), array![[1.5, 1.], [2., 0.]]);
}

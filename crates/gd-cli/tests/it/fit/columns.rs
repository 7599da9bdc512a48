//! The options that say what the columns are, and the advice that names them.

use super::*;
use serde_json::json;

#[test]
fn each_option_reaches_the_reader() {
    // y = 2x + 5 where size is 4, with x in thousandths, and a day's worth of the date.
    let text = b"Report\n\nx;size;day;zip;caf\xe9;y\n1,000;4;01/01/70;01;7;7\n2,000;6;02/01/70;02;1;5\n\
        3,000;6;01/02/70;02;8;37\n4,000;4;03/01/70;05;2;15\n9,000;6;01/01/70;01;5;18\n-9;4;01/01/70;01;5;0\n";
    let folder = Folder::with(&[]);
    folder.write("data.csv", text);
    let mut line =
        "fit data.csv --target y --exclude café --categorical size=6 --numeric zip".to_owned();
    for (named, given) in
        [("--encoding", "latin1"), ("--decimal", "comma"), ("--date-order", "dmy")]
    {
        folder.refuses(&line, named);
        line += &format!(" {named} {given}");
    }
    let fit = folder.json(&format!("{line} --header 3 --missing -9"));
    for (name, value) in [("x", 2.0), ("day", 1.0), ("zip", 0.0), ("size=4", 5.0)] {
        assert_near(&fit["coefficients"][name], value);
    }
    assert_eq!([&fit["rows_used"], &fit["reference_levels"]], [&json!(5), &json!({"size": "6"})]);
}

#[test]
fn a_bad_cell_names_the_options_that_the_subcommand_has() {
    let folder = Folder::fitted(PLANE);
    folder.write("typo.csv", PLANE.replace("5,1", "5,l"));
    let (_, fit) = folder.ends(2, "fit typo.csv --target y");
    ["--missing", "--categorical", "--exclude"].iter().for_each(|option| assert_has(&fit, option));
    let (_, predict) = folder.ends(2, "predict model.json typo.csv");
    assert!(predict.contains("--missing") && !predict.contains("--exclude"), "{predict}");
    assert_eq!(cells(&folder.text("predict model.json typo.csv --missing l"))[5][0], "\"\"");
}

#[test]
fn the_positive_class_turns_the_signs() {
    let folder = Folder::with(&[("data.csv", VOTES)]);
    let fit = folder.json("fit data.csv --target y --positive no --save model.json");
    assert_eq!(fit["positive_class"], "no");
    assert_near(&fit["coefficients"]["x"], -9f64.ln());
    let table = cells(&folder.text("predict model.json data.csv"));
    assert_eq!([&table[0][2], &table[1][0]], ["probability_no", "no"]);
    assert_near(&table[1][2], 0.75);
}

#[test]
fn an_imputing_model_gives_what_it_has_no_term_for_the_mean_effect() {
    // Dense and sparse: y = 2x + the level's number, whose mean is half of the largest.
    for levels in [4, 60] {
        let row =
            |i| format!("{i},c{:02},d{},{}", i % levels, i % 7, 2 * i + i % levels + i % 7 / 6 * 7);
        let folder = Folder::with(&[("data.csv", &table("x,c,d,y", 7 * levels, row))]);
        folder.text("fit data.csv --target y --impute --save model.json");
        folder.write("new.csv", "x,c,d\n1,new,d6\n1,,d0\n,c03,\n");
        let table = cells(&folder.text("predict model.json new.csv"));
        let (level, x) = ((levels - 1) as f64 / 2.0, (7 * levels - 1) as f64 / 2.0);
        assert_near(&table[1][0], 2.0 + level + 7.0);
        assert_near(&table[2][0], 2.0 + level);
        assert_near(&table[3][0], 2.0 * x + 3.0 + 1.0);
    }
}

#[test]
fn kept_columns_stay_text_beside_their_predictions() {
    let folder = Folder::fitted(PLANE);
    folder.write("new.csv", "id,a,b,region\n007,0,0,north\n=cmd(),0,0,east\n");
    let table = cells(&folder.text("predict model.json new.csv --keep id,region"));
    assert_eq!(table[0], json!(["id", "region", "prediction"]));
    assert_eq!([&table[1][0], &table[2]], [&json!("007"), &json!(["'=cmd()", "east", ""])]);
    assert_near(&table[1][2], 1.0);
    folder.refuses("predict model.json new.csv --keep name", "no column named `name`");
}

#[test]
fn the_table_names_references_and_sums_up_many_levels() {
    // The slope of x is far smaller than any shop's effect.
    let row = |i| {
        format!("{},s{:03},{},{}", 1000 * i, i % 300, ["a", "b"][i / 300 % 2], i + i % 300 * 10)
    };
    let text = Folder::with(&[("data.csv", &table("x,shop,c,y", 1500, row))])
        .text("fit data.csv --target y");
    let line = |start| {
        let line =
            text.lines().find(|line| line.starts_with(start)).unwrap_or_else(|| panic!("{text}"));
        Vec::from_iter(line.split_whitespace()).join(" ")
    };
    assert!(line("x ").starts_with("x 0.001 "));
    assert_eq!(line("shop"), "shop: 300 levels, against s000 10 to 2.99e3");
    assert_eq!(line("c=a"), "c=a (reference)");
    assert!(text.lines().count() < 15, "{text}");
}

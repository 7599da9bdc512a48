//! Files as pandas, R, Stata and public offices write them, read with no options.

use gd_io::ndarray::array;
use gd_io::{Note, Setting, TargetKind};

use crate::*;

/// A table `c,y` that runs through `cells` three times.
fn recurring(cells: &[&str]) -> String {
    lines("c,y", 3 * cells.len(), |row| format!("{},{row}.5", cells[row % cells.len()]))
}

fn names(text: impl AsRef<[u8]>) -> Vec<String> {
    table(text).schema.feature_names()
}

#[test]
fn whole_numbers_that_all_differ_are_left_out_under_the_name_of_an_index() {
    let with = |name: &str, cell: fn(usize) -> String| {
        table(lines(&format!("{name},x,y"), 9, |row| format!("{},{row}.5,{row}", cell(row))))
    };
    for name in ["", "Unnamed: 0", "Index", "ID", "shop id", "shop_id", "PassengerId", "userID"] {
        let data = with(name, |row| (1960 + row).to_string());
        assert_eq!(data.schema.feature_names(), ["x"], "{name}");
        assert_eq!(data.rows.notes[0].remedies(), [Setting::Features]);
    }
    assert_eq!(with("id", |row| format!("123456789012345678{row}")).schema.feature_count(), 1);
    for name in ["year", "paid", "ACID", "price index"] {
        assert_eq!(with(name, |row| (1960 + row).to_string()).schema.feature_count(), 2, "{name}");
    }
    assert_eq!(with("id", |row| (row / 2).to_string()).schema.feature_count(), 2);
    assert_eq!(with("index", |row| format!("{row}.25")).schema.feature_count(), 2);
    assert_eq!(read("1,5,2\n2,7,3\n3,6,5\n", &target("3")).unwrap().schema.feature_count(), 2);
}

#[test]
fn r_writes_row_names_without_a_heading_and_escapes_quotes() {
    let text = r#""x" "size" "y"
"1" 1.5 "5\" pipe" 3
"2" 2.5 "7\"" 5
"3" 4.5 "5\" pipe" 6
"#;
    let by_commas = text.replace("\\\" ", "\\\"_").replace(' ', ",").replace('_', " ");
    for text in [text, &by_commas] {
        let data = table(text);
        assert_eq!(data.schema.feature_names(), ["x", "size=7\""]);
        assert_eq!(data.rows.features.to_dense(), array![[1.5, 0.], [2.5, 1.], [4.5, 0.]]);
        assert_eq!(reread(&data, text).unwrap().features.to_dense(), data.rows.features.to_dense());
    }
    assert_eq!(names("x\ty\nMazda\t1\t2\nFiat\t3\t4\nVolvo\t5\t7\n"), ["x"]);
}

#[test]
fn pandas_counts_its_columns_from_zero() {
    for text in ["0,1,2\n42.0,31.0,7.0\n4.0,5.0,6.0\n", ",0,1,2\n0,42,31,7\n1,4,5,6\n"] {
        let data =
            read(text, &Options { target_kind: TargetKind::Numbers, ..target("2") }).unwrap();
        assert_eq!(data.target, array![7., 6.]);
    }
    let whole = read("0,1,2\n3,4,5\n6,7,8\n", &target("3")).unwrap();
    assert_eq!(whole.target, array![2., 5., 8.]);
    assert!(whole.rows.notes.contains(&Note::CountingRow { as_header: false }));
    assert_eq!(read("0,1\n0.5,1.5\n2,7\n", &target("2")).unwrap().target.len(), 3);
}

#[test]
fn whole_numbers_with_leading_zeros_are_codes_wherever_they_first_occur() {
    assert_eq!(names(recurring(&["01067", "10115", "04109"])), ["c=04109", "c=10115"]);
    let late = lines("c,y", 900, |row| format!("{},{row}", ["10115", "80331", "01067"][row / 300]));
    assert_eq!(names(late), ["c=10115", "c=80331"]);
    assert_eq!(names(recurring(&["01", "02.5", "10"])), ["c"]);
}

#[test]
fn spellings_of_one_number_can_be_different_levels() {
    assert_eq!(names(recurring(&["01", "1", "a"])), ["c=1", "c=a"]);
    assert_eq!(names(recurring(&["1.1", "1.10", "a", "b", "c"])).len(), 4);
    let labels = ["1234567890123456788", "1234567890123456789"];
    let csv = lines("x,y", 6, |row| format!("{row},{}", labels[row % 2]));
    let libsvm = lines("", 6, |row| format!("{} 1:{row}", labels[row % 2]));
    for data in [table(csv), read(libsvm, &Options::default()).unwrap()] {
        assert_eq!(data.schema.labels().unwrap(), labels);
        assert_eq!(data.target, array![0., 1., 0., 1., 0., 1.]);
    }
}

#[test]
fn na_is_a_level_where_the_file_sets_it_apart_from_gaps() {
    assert_eq!(names(recurring(&["K", "Na", "NA"])), ["c=Na"]);
    let r = table(recurring(&["\"EU\"", "\"NA\"", "NA"]));
    assert_eq!((r.schema.feature_names(), r.target.len()), (vec!["c=NA".into()], 6));
    assert_eq!(reread(&r, "c\n\"NA\"\nNA\n").unwrap().left_out, [1]);

    let rows = |row: fn(&str, &str) -> String| {
        let cells = [("a", "1"), ("b", "2"), ("NA", "3"), ("a", "NA"), ("b", "5")];
        table(lines("c,y", 5, |at| row(cells[at].0, cells[at].1))).rows.left_out
    };
    assert_eq!(rows(|c, y| format!("\"{c}\",{y}")), [3]);
    assert_eq!(rows(|c, y| format!("\"{c}\",\"{y}\"")), [2, 3]);
    assert_eq!(rows(|c, y| format!("\"{c}\",{}", y.replace("NA", "\"NA\""))), [2, 3]);
}

#[test]
fn few_values_with_odd_ones_that_recur_are_categories() {
    assert_eq!(names(recurring(&["0", "1", "2", "3+"])), ["c=1", "c=2", "c=3+"]);
    assert_eq!(names(recurring(&["< 1 year", "2 years", "5 years", "10+ years"])).len(), 3);
    assert_eq!(names(recurring(&["0", "+", "++"])), ["c=+", "c=++"]);
    assert_eq!(names(recurring(&["-", "+"])), ["c=-"]);
    let slip = recurring(&["0", "1", "2", "3+"]) + "2x,1\n";
    assert_fails(read(slip, &target("y")), "line 14, column `c`: `2x` is not a number");
    let many = lines("c,y", 99, |row| format!("{}{},1", row / 3, if row < 3 { "+" } else { "" }));
    assert_fails(read(many, &target("y")), "`0+` is not a number");
}

#[test]
fn among_numbers_a_cell_with_no_letter_or_digit_is_missing() {
    let data = table("x,y\n1,1\n***,2\n2.5,3\n:,4\n3,5\n..,6\n4,7\n");
    assert_eq!(data.rows.left_out, [1, 3, 5]);
    assert_noted(&data.rows, "Read `***`, `:`, `..` in `x` as missing");
    assert_eq!(table(recurring(&["1", "2", "3", "-"])).rows.left_out, [3, 7, 11]);
}

#[test]
fn a_footer_is_skipped_and_the_same_text_among_the_rows_is_not() {
    let rows = "x,y\n1,2\n3,4\n5,7\n";
    for footer in [
        "\n\"Source: ledger\",\n\"3 records\",\n",
        "Source: ledger\n",
        "\nSource: ledger, page 2, in part\nNotes\n",
        "Source:,ledger\n",
        "Total,13\n,\nAll figures rounded,\n,\n",
    ] {
        let data = table(rows.to_owned() + footer);
        assert_eq!(data.target, array![2., 4., 7.], "{footer}");
        assert_noted(&data.rows, "below the table");
        assert_eq!(reread(&data, rows.to_owned() + footer).unwrap().aligned().count(), 3);
        assert!(read(format!("{rows}{footer}6,8\n"), &target("y")).is_err(), "{footer}");
    }
    assert_fails(read(rows.to_owned() + "6\n", &target("y")), "line 5: the row has 1 cell");
    assert_fails(read(rows.to_owned() + "6o,\n", &target("y")), "`6o` is not a number");
}

#[test]
fn lone_quotes_do_not_swallow_rows() {
    let text = "c\tx\ty\nok\t1\t2\n\"\t3\t4\nok\t5\t6\n\"\t7\t8\nok\t9\t1\n";
    for text in [text, &text.replace('\t', ","), &text.replacen("\"\t", "\"Big\t", 1)] {
        assert_fails(read(text, &target("y")), "line 3: a quote opens here and closes on line 5");
    }
}

#[test]
fn a_target_of_few_whole_values_is_numbers_with_a_note() {
    let data = table("x,y\n1,0\n2,1\n3,2\n");
    assert_eq!((data.schema.labels(), &data.rows.notes[..]), (None, &[Note::WholeValues(3)][..]));
    assert_eq!(data.rows.notes[0].remedies(), [Setting::TargetKind(TargetKind::Classes)]);
    assert_eq!(table("x,y\n1,0.5\n2,1\n3,2\n").rows.notes, []);
}

#[test]
fn dates_that_also_read_with_the_year_first_get_a_note() {
    let is_noted = |dates: &[&str]| {
        let notes = table(recurring(dates)).rows.notes;
        notes.iter().any(|note| note.remedies() == [Setting::DateOrder])
    };
    assert!(is_noted(&["24/01/24", "24/01/31"]) && is_noted(&["24.01.31"]));
    assert!(!is_noted(&["24/01/31", "24/01/99"]) && !is_noted(&["24/01/2031"]));
    assert!(!is_noted(&["2024-01-31"]));
}

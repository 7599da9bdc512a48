//! What becomes of each kind of column.

use gd_io::ndarray::array;
use gd_io::{Features, TargetKind};

use crate::*;

fn first_column(cells: &[&str]) -> Result<Vec<f64>, Error> {
    let text = lines("x\ty", cells.len(), |row| format!("{}\t{row}", cells[row]));
    Ok(read(text, &target("y"))?.rows.features.to_dense().column(0).to_vec())
}

#[test]
fn text_becomes_indicators_after_the_numbers() {
    let data = table("c,x,y\nusa,1,1\nJapan,2,2\neurope,3,3\n USA,4,4\nusa,5,5\n");
    assert_eq!(data.schema.feature_names(), ["x", "c=Japan", "c=usa"]);
    let expected = array![[1., 0., 1.], [2., 1., 0.], [3., 0., 0.], [4., 0., 1.], [5., 0., 1.]];
    assert_eq!(data.rows.features.to_dense(), expected);
    assert_noted(&data.rows, "read ` USA` as `usa`");
}

#[test]
fn levels_may_be_accented_numbers_or_none() {
    let cells = ["Zürich", "Zu\u{308}rich", "none", "none", "10", "9", "9.0", "a", "a.", "ａ"];
    let data = table(lines("c,y", 10, |row| format!("{},{row}", cells[row])));
    assert_eq!(data.schema.feature_names(), ["c=10", "c=a", "c=none", "c=Zürich"]);
}

#[test]
fn incomplete_rows_are_left_out_with_their_levels() {
    let data = table("x,c,y\n1,b,1\nNA,a,2\n3,c,\n4,?,4\n5,c,5\n-,b,6\n7,b,7\n");
    assert_eq!(data.schema.feature_names(), ["x", "c=c"]);
    assert_eq!(data.rows.features.to_dense(), array![[1., 0.], [5., 1.], [7., 0.]]);
    assert_eq!((data.target, &data.rows.left_out[..]), (array![1., 5., 7.], &[1, 2, 3, 5][..]));
    assert_noted(&data.rows, "Left out 4 of 7 rows");
    assert_fails(read("a,b,y\n1,,1\n,2,2\n", &target("y")), "gaps: 1 in `a`, 1 in `b`");
}

#[test]
fn comments_identifiers_and_constants_are_left_out_unless_asked_for() {
    let text = lines("number,id,region,comments,ticket,y", 300, |row| {
        let comment = ["Nest not seen.", "No blood."].get(row % 10).unwrap_or(&"");
        let region = if row == 7 { "" } else { "Anvers" };
        format!("{row},N{row}A,{region},{comment},{}{row},{row}", ["PC ", "", ""][row % 3])
    });
    let data = table(&text);
    assert_eq!((data.schema.feature_names(), data.target.len()), (vec!["number".into()], 300));
    for words in
        ["`id` (identifiers", "`region` (only one", "`comments` (mostly missing", "`ticket` (a mix"]
    {
        assert_noted(&data.rows, words);
    }
    let asked = read(&text, &with_features(&["ID", "comments"], target("y"))).unwrap();
    assert_eq!(asked.rows.features.dim(), (60, 59 + 1));
    assert_fails(read(&text, &with_features(&["y"], target("y"))), "cannot be a feature");
}

#[test]
fn a_bad_cell_is_an_error_wherever_it_is() {
    for (bad, problem) in [
        ("1O", "is not a number"),
        ("5 k", "is not a number"),
        ("#DIV/0!", "is not a number"),
        ("-inf", "is infinite"),
        ("1e999", "is infinite or too large"),
    ] {
        for at in [0, 1, 299] {
            let cell = |row: usize| {
                if row == at { bad.into() } else { (row % 3).to_string() }
            };
            let text = lines("x,y", 300, |row| format!("{},{row}", cell(row)));
            let words = format!("line {}, column `x`: `{bad}` {problem}", at + 2);
            assert_fails(read(text, &target("y")), &words);
        }
    }
    assert_fails(first_column(&["<0.5", "<0.5", "<0.5", "0.75"]), "`<0.5` is not a number");
    assert_fails(first_column(&["1.5", "2.5", "3,5"]), "`3,5` has another decimal mark");
}

#[test]
fn a_unit_that_all_cells_share_is_dropped() {
    assert_eq!(first_column(&["$1,200.50", "-$3", "($4)"]).unwrap(), [1200.5, -3., -4.]);
    assert_eq!(first_column(&["12%", "0.5%"]).unwrap(), [12., 0.5]);
    assert_eq!(first_column(&["1 year", "2 years"]).unwrap(), [1., 2.]);
    assert_fails(first_column(&["1 kg", "2 kg", "300 g"]), "`300 g` is not a number in `kg`");
    assert_eq!(first_column(&["1st", "2nd", "2nd"]).unwrap(), [0., 1., 1.]);
}

#[test]
fn dates_are_days_since_1970() {
    // 2024-01-01 is 54 years, 13 of them leap years, after 1970-01-01.
    let january = f64::from(54 * 365 + 13);
    for pair in [
        ["2024-01-31", "2024-02-01"],
        ["2024/1/31", "2024/2/1"],
        ["31/01/2024", "01/02/2024"],
        ["1/31/24", "2/1/24"],
        ["31.01.2024", "1.2.2024"],
        ["31-Jan-24", "1 February 2024"],
        ["Jan 31, 2024", "February 1st, 2024"],
        ["2024-01-31T00:00:00Z", "2024-02-01 01:30:00.000+01:30"],
        ["1/31/2024 12:00 AM", "2024-02"],
        ["31jan2024", "Feb-24"],
        ["2024-01-31 05:30 +5:30", "31JAN2024 19:00:00 GMT-5"],
        ["2024/01/31 5:30 AM +0530", "Feb 2024"],
    ] {
        assert_eq!(first_column(&pair).unwrap(), [january + 30., january + 31.], "{pair:?}");
    }
    assert_eq!(first_column(&["1970-01-02 6:00 PM", "1969-12-31 06:00"]).unwrap(), [1.75, -0.75]);
    assert_eq!(first_column(&["06:00", "6:00 pm", "00:00:00"]).unwrap(), [0.25, 0.75, 0.]);
    assert_fails(first_column(&["01/02/2024", "03/04/2024"]), "day first or month first");
    assert_fails(first_column(&["2024-01-01", "2024-02-30"]), "`2024-02-30` is not a date");
    assert_fails(first_column(&["13/1/2024", "14/1/2024", "1/15/2024"]), "line 4");
    assert_eq!(first_column(&["1760000000001", "1760000000002"]).unwrap()[1], 1_760_000_000_002.);
}

#[test]
fn classes_are_sorted_whatever_the_order_of_the_rows() {
    for (cells, labels, indices) in [
        (["male", "Female", "male"], ["Female", "male"], [1., 0., 1.]),
        (["Female", "male", "male"], ["Female", "male"], [0., 1., 1.]),
        (["+1", "-1", "1.0"], ["-1", "1"], [1., 0., 1.]),
        (["10", "9", "9"], ["9", "10"], [1., 0., 0.]),
    ] {
        let data = table(lines("x,y", 3, |row| format!("{row},{}", cells[row])));
        assert_eq!(data.schema.labels().unwrap(), labels);
        assert_eq!(data.target.to_vec(), indices);
    }
}

#[test]
fn the_kind_of_target_can_be_chosen() {
    let as_kind = |text, target_kind| read(text, &Options { target_kind, ..target("y") });
    let three = "x,y\n1,7\n2,5\n3,6\n";
    assert_eq!(table(three).schema.labels(), None);
    assert_eq!(as_kind(three, TargetKind::Classes).unwrap().target, array![2., 0., 1.]);
    assert_eq!(as_kind("x,y\n1,7\n2,5\n", TargetKind::Numbers).unwrap().target, array![7., 5.]);
    assert_fails(as_kind("x,y\n1,a\n2,b\n", TargetKind::Numbers), "holds text");
    assert_fails(as_kind("x,y\n1,1\n2,1\n", TargetKind::Auto), "only one class, `1`");
    assert_fails(as_kind("x,y\n1,a\n2,A\n,b\n", TargetKind::Classes), "only one class");
}

#[test]
fn weights_are_no_feature() {
    let options = Options { weights: Some("W".into()), ..target("y") };
    let data = read("x,w,y\n1,2,1\n2,,2\n3,0.5,3\n", &options).unwrap();
    assert_eq!(data.schema.feature_names(), ["x"]);
    assert_eq!(data.weights, Some(array![2., 0.5]));
    assert_fails(
        read("x,w,y\n1,2,1\n\n2,-1,2\n", &options),
        "line 4, column `w`: `-1` is a negative",
    );
}

#[test]
fn many_indicators_are_stored_sparse() {
    let data = table(lines("c,x,y", 500, |row| format!("c{:02},{row},{row}", row % 50)));
    assert!(matches!(data.rows.features, Features::Sparse(_)));
    for ((row, column), &value) in data.rows.features.to_dense().indexed_iter() {
        assert_eq!(value, if column == 0 { row as f64 } else { f64::from(row % 50 == column) });
    }
}

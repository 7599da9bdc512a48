//! The user's word against each guess.

use gd_io::ndarray::array;
use gd_io::{DateOrder, Decimal, Header, Setting};

use crate::*;

const SHOPS: &str = "id,size,zip,y\n1,4,01,1.5\n2,6,02,2\n3,8,02,3\n4,4,10,4\n";

fn written(dialect: Dialect) -> Options {
    Options { dialect, ..target("y") }
}

fn missing(cells: &[&str]) -> Options {
    written(Dialect { missing: Some(strings(cells)), ..Dialect::default() })
}

#[test]
fn columns_can_be_excluded_or_given_a_kind() {
    let names = |options| read(SHOPS, &options).map(|data| data.schema.feature_names());
    let categorical = |names| Options { categorical: strings(names), ..target("y") };
    assert_eq!(names(target("y")).unwrap(), ["size", "zip=02", "zip=10"]);
    assert_eq!(names(Options { exclude: strings(&["ZIP"]), ..target("y") }).unwrap(), ["size"]);
    let numeric = Options { numeric: strings(&["zip", "id"]), ..target("y") };
    assert_eq!(names(numeric).unwrap(), ["id", "size", "zip"]);
    assert_eq!(
        names(categorical(&["size=6.0", "zip=10"])).unwrap(),
        ["size=4", "size=8", "zip=01", "zip=02"]
    );
    assert_eq!(read(SHOPS, &categorical(&["y"])).unwrap().schema.labels().unwrap().len(), 4);
    assert_fails(names(categorical(&["size=5"])), "`5` is not among `4`, `6`, `8`");
    assert_fails(names(Options { exclude: strings(&["z"]), ..target("y") }), "no column named `z`");
    assert_fails(names(Options { numeric: strings(&["zip"]), ..categorical(&["zip"]) }), "both");

    let equals = read("a=b,y\n1,1\nc=d,2\n1,4\n", &categorical(&["a=b=c=d"])).unwrap();
    assert_eq!(equals.schema.feature_names(), ["a=b=1"]);

    let without = Options { exclude: strings(&["2"]), ..Options::default() };
    assert_eq!(read("0 1:1 2:1\n1 3:1\n", &without).unwrap().schema.feature_names(), ["1", "3"]);
}

#[test]
fn a_reference_level_has_no_indicator() {
    let options = Options { categorical: strings(&["zip=02"]), ..target("y") };
    let data = read(SHOPS, &options).unwrap();
    let expected = array![[4., 1., 0.], [6., 0., 0.], [8., 0., 0.], [4., 0., 1.]];
    assert_eq!(data.rows.features.to_dense(), expected);
    let factor = data.schema.factors().next().unwrap();
    assert_eq!((factor.name, factor.reference, factor.features), ("zip", "02", 1..3));
}

#[test]
fn each_open_question_names_the_setting_that_settles_it() {
    let first = |text: &[u8], dialect, setting| {
        let error = read(text, &target("y")).unwrap_err();
        assert!(error.cause.remedies().contains(&setting), "{error}");
        read(text, &written(dialect)).unwrap().rows.features.to_dense()[[0, 0]]
    };
    let decimal = |mark| Dialect { decimal: Some(mark), ..Dialect::default() };
    let order = |order| Dialect { date_order: Some(order), ..Dialect::default() };
    assert_eq!(first(b"x;y\n1,234;1\n7;2\n", decimal(Decimal::Comma), Setting::Decimal), 1.234);
    assert_eq!(first(b"x;y\n1,234;1\n7;2\n", decimal(Decimal::Point), Setting::Decimal), 1234.);
    assert_eq!(first(b"x;y\n1.234;1\n7;2\n", decimal(Decimal::Comma), Setting::Decimal), 1234.);
    let dates = b"x,y\n01/02/03,1\n02/02/03,2\n";
    // 2003-01-01 is 33 years, 8 of them leap years, after 1970-01-01, and 2001-01-01 two years less.
    let new_year = f64::from(33 * 365 + 8);
    assert_eq!(first(dates, order(DateOrder::MonthFirst), Setting::DateOrder), new_year + 1.);
    assert_eq!(first(dates, order(DateOrder::DayFirst), Setting::DateOrder), new_year + 31.);
    assert_eq!(
        first(dates, order(DateOrder::YearFirst), Setting::DateOrder),
        new_year - 730. + 33.
    );
    let latin = Dialect { encoding: Some("windows-1252".into()), ..Dialect::default() };
    assert_eq!(first(b"x,y\n\x8012,1\n\x803,2\n", latin, Setting::Encoding), 12.);
    let unknown = Dialect { encoding: Some("klingon".into()), ..Dialect::default() };
    assert_fails(read(SHOPS, &written(unknown)), "no encoding called `klingon`");
}

#[test]
fn the_header_can_be_given_or_denied() {
    let rows = |text: &str, name, header| {
        let dialect = Dialect { header: Some(header), ..Dialect::default() };
        read(text, &Options { dialect, ..target(name) }).map(|data| data.target.to_vec())
    };
    assert_eq!(rows("0,1,2\n3,4,5\n6,7,8\n9,9,9\n", "2", Header::Present).unwrap(), [5., 8., 9.]);
    assert_eq!(rows("0,1,2\n3.5,4,5\n6,7,8\n", "3", Header::Absent).unwrap(), [2., 5., 8.]);
    assert_eq!(
        rows("x,y\n1,1\n\nx,y\n1,5\n2,6\n3,7\n", "y", Header::Line(4)).unwrap(),
        [5., 6., 7.]
    );
    let preamble = "setting = 1\n".repeat(30_000) + "x,y\n1,5\n2,6\n3,7\n";
    assert_eq!(rows(&preamble, "y", Header::Line(30_001)).unwrap(), [5., 6., 7.]);
    assert_fails(rows("Title\nx,y\n1,5\n2,6\n", "y", Header::Line(1)), "the header has 1 name");
}

#[test]
fn the_listed_missing_cells_replace_the_usual_ones_in_new_files_too() {
    let text = "x,c,y\n1,NA,1\n-999.0,NA,2\n3,EU,-999\n4,none,4\n5,EU,5\n,EU,6\n7,NA,7\n";
    let data = read(text, &missing(&["-999", "none"])).unwrap();
    assert_eq!(data.schema.feature_names(), ["x", "c=NA"]);
    assert_eq!(data.rows.left_out, [1, 2, 3, 5]);
    assert_eq!(reread(&data, "x,c\n-9.99e2,EU\n1,NA\n").unwrap().left_out, [0]);
    assert_fails(read("x,y\n1,1\nNA,2\n3,3\n", &missing(&["-999"])), "`NA` is not a number");
}

#[test]
fn imputing_keeps_rows_with_gaps_in_their_features_only() {
    let text = "x,z,c,w,y\n1,1,a,1,1\n,2,b,1,2\n4,3,,2,3\n90,90,q,1,\n90,90,q,,4\n7,7,b,0,5\n";
    let data = read(text, &Options { impute: true, weights: Some("w".into()), ..target("y") });
    let data = data.unwrap();
    assert_eq!(data.schema.feature_names(), ["x", "x=(missing)", "z", "c=b", "c=(missing)"]);
    // Under the weights, x has the mean (1 + 2·4) / 3, and z (1 + 2 + 2·3) / 4.
    let expected = array![
        [1., 0., 1., 0., 0.],
        [3., 1., 2., 1., 0.],
        [4., 0., 3., 0., 1.],
        [7., 0., 7., 1., 0.]
    ];
    assert_eq!(data.rows.features.to_dense(), expected);
    assert_eq!(data.schema.factors().next().unwrap().shares.unwrap(), [0.25, 0.5]);
    let new = reread(&data, "x,z,c\n,,\n1,1,new\n").unwrap().features.to_dense();
    assert_eq!(new, array![[3., 1., 2.25, 0., 1., 0.], [1., 0., 1., 0., 0., 1.]]);
}

#[test]
fn the_positive_class_goes_last() {
    let positive = |label: &str| Options { positive: Some(label.into()), ..target("y") };
    for (text, label, labels) in [
        ("x,y\n1,ill\n2,well\n3,ill\n", "ILL", ["well", "ill"]),
        ("x,y\n1,0\n2,1\n3,0\n", "0.0", ["1", "0"]),
    ] {
        let data = read(text, &positive(label)).unwrap();
        assert_eq!(data.schema.labels().unwrap(), labels);
        assert_eq!(data.target, array![1., 0., 1.]);
        assert_eq!(
            data.schema.reader().read_with_target(file(text), None).unwrap().target,
            data.target
        );
    }
    assert_fails(read("x,y\n1,a\n2,b\n", &positive("c")), "`c` is not among `a`, `b`");
    assert_fails(read("x,y\n1,a\n2,b\n3,c\n", &positive("c")), "there are 3");
}

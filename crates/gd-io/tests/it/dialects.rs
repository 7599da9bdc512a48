//! One table, saved in many ways.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use gd_io::ndarray::array;

use crate::*;

const CLEAN: &str = "a,b,y\n1.5,-20,3\n2,0.25,4\n1000,7,5\n";

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_spelling_gives_the_same_data() {
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(bytes).collect()
    };
    let texts = [
        CLEAN.into(),
        CLEAN.trim_end().into(),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " | "),
        CLEAN.replace(',', ", "),
        CLEAN.replace(',', "   ").replace('\n', " \n  "),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', " ").replace('.', ","),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n\n  \n,,\n"),
        CLEAN.replace("a,b,y", " \"a\" ,'b', Y "),
        CLEAN.replace("a,b,y", "# a,b,y").replace(',', " ") + "# three more\n",
        CLEAN.replace("1000", "\"1,000\"").replace("-20", "(20)"),
        CLEAN.replace("1000", "1E+3").replace("-20", "−20"),
        format!("\u{feff}{CLEAN}"),
        format!("Results; first run, 2024\n\n{CLEAN}"),
        format!("Results,,\nExported,2024-01-31,\n,,\n{CLEAN}"),
        format!("Inputs,,Output\n{CLEAN}"),
        format!("```csv\n{CLEAN}```\n"),
        format!("sep=,\n{CLEAN}"),
        "a;b;y\n1,5;-20;3\n2;0,25;4\n1.000;7;5\n".into(),
        "a,b,y\n\"1,5\",-20,3\n2,\"0,25\",4\n1 000,7,5\n".into(),
        "y,a,b\n3,1.5,-20\n4,2,0.25\n5,1000,7\nTotal,1003.5,-12.75\n".into(),
        "y,a,b\n3,1.5,-20\n4,2,0.25\n5,1000,7\nTotal,1003.5,-12.75\nAverage,334.5,-4.25\n".into(),
    ];
    let binary = [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), gzip(CLEAN)];
    for bytes in texts.map(String::into_bytes).into_iter().chain(binary) {
        let (data, text) = (table(&bytes), String::from_utf8_lossy(&bytes));
        assert_eq!(data.schema.feature_names(), ["a", "b"], "{text}");
        assert_eq!(
            data.rows.features.to_dense(),
            array![[1.5, -20.], [2., 0.25], [1e3, 7.]],
            "{text}"
        );
        assert_eq!(data.target, array![3., 4., 5.], "{text}");
    }
}

#[test]
fn columns_without_names_are_numbered() {
    for text in [
        "1.5,2,3\n4,5,6\n7,8,9\n",
        "3,2,sick,well\n1.5,2,3\n4,5,6\n7,8,9\n",
        "1,5;2;3\n4;5;6\n7;8;9",
    ] {
        let data = read(text, &target("3")).unwrap();
        assert_eq!(data.schema.feature_names(), ["1", "2"]);
        assert_eq!(data.rows.features.to_dense(), array![[1.5, 2.], [4., 5.], [7., 8.]]);
    }
    assert_eq!(table(",a,y\n0.5,5,1\n1,7,2\n").schema.feature_names(), ["1", "a"]);
    assert_eq!(read("a,p\nb,q\na,q\nb,p\n", &target("2")).unwrap().target.len(), 4);
}

#[test]
fn numbers_can_be_names() {
    let years = read("2019,2020\n1,2\n3,4\n", &target("2020")).unwrap();
    assert_eq!(years.schema.feature_names(), ["2019"]);
    let pandas = read("0,1,2\n0.5,1,2\n3,4,5\n", &target("2")).unwrap();
    assert_eq!(pandas.schema.feature_names(), ["0", "1"]);
    let spectrum: String = (400..600).map(|nm| format!("{nm}.5,")).collect();
    let wide = table(lines(&(spectrum + "y"), 3, |row| "1,".repeat(200) + &row.to_string()));
    assert_eq!(wide.rows.features.dim(), (3, 200));
}

#[test]
fn a_position_among_the_numbers_does_not_make_a_header() {
    let text = lines("", 3, |row| "1200,".repeat(1199) + &row.to_string());
    assert_eq!(read(text, &target("1200")).unwrap().target, array![0., 1., 2.]);
}

#[test]
fn quotes_protect_separators_and_line_ends() {
    let data = table("c,y\n\"a, \"\"b\"\"\nc\",1\n5\" pipe,2\n\"Big\" Al,3\n5\" pipe,4\n");
    assert_eq!(data.schema.feature_names(), ["c=5\" pipe", "c=a, \"b\" c"]);
    assert_fails(
        read("c,y\na,1\nb,1\n\"b,2\na,3\n", &target("y")),
        "line 4: a quote is not closed",
    );
    assert_fails(
        read("c,y\na,1\nb,1\n\"b,2\n\"a,3\n", &target("y")),
        "line 4: a quote is not closed",
    );
}

#[test]
fn repeated_names_stay_apart() {
    let data = table("x,x,X,y\n1,2,3,4\n5,6,7,8\n");
    assert_eq!(data.schema.feature_names(), ["x", "x (2)", "X"]);
    assert_fails(read("ab,AB,y\n1,2,3\n", &target("Ab")), "could mean column `ab` or `AB`");
}

#[test]
fn broken_files_are_refused_with_the_cause() {
    let cases: [(&[u8], &str); 11] = [
        (b"", "no data rows"),
        (b"a,y\n", "no data rows"),
        (b"a,b,y\n1,2,3\n4,5\n6,7,8\n", "line 3: the row has 2 cells, but the table has 3"),
        (b"a,y\n1,2\n3,4\n5,6,7\n", "line 4: the row has 3 cells"),
        (b"a,y\n1,5,2\n3,5,4\n", "line 1: the header has 2 names, but the rows below have 3"),
        (b"a,y\nkg,m\n1,2\n3,4\n", "line 2, column `y`: `m` is not a number"),
        (b"a;y\n12.500;1\n850;2\n", "line 2, column `a`: `12.500` could mean 12.5 or 12500"),
        (b"a;y\n1,234;1\n5,678;2\n", "`1,234` could mean 1234 or 1.234"),
        (b"c,y\nM\xfcller,1\nMeier,2\nMeier,3\n", "line 2, column `c`: the text is not UTF-8"),
        (b"PK\x03\x04", "zip archive"),
        (b"a\0,\0y\0\n\x001\0,\x002\0", "UTF-16"),
    ];
    for (bytes, words) in cases {
        assert_fails(read(bytes, &target("y")), words);
    }
    assert!(read(&gzip(CLEAN)[..30], &target("y")).is_err());
    assert_fails(gd_io::read("no such.csv", &target("y")), "no such.csv: ");
    assert_fails(
        read(CLEAN, &Options::default()),
        "no target is given; the columns are `a`, `b`, `y`",
    );
    assert_fails(read(CLEAN, &target("z")), "no column named `z`; the columns are `a`, `b`, `y`");
}

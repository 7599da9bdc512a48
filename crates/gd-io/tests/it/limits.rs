use gd_io::{TargetKind, limits};

use crate::*;

#[test]
fn each_limit_is_named() {
    let index = read("1 4000000000:1\n", &Options::default());
    assert_fails(index, "line 1, column `4000000000`: past the limit of 16777216");
    assert_fails(read("1,".repeat(limits::COLUMNS) + "1", &target("1")), "1000000 columns");
    assert_fails(
        read(vec![b'x'; limits::LINE_BYTES + 1], &target("y")),
        "67108864 bytes in a line",
    );

    let classes = lines("x,y", limits::CLASSES + 1, |row| format!("1,{row}"));
    let options = Options { target_kind: TargetKind::Classes, ..target("y") };
    assert_fails(read(classes, &options), "1000 classes");

    let categories = lines("c,x,y", limits::CATEGORIES + 1, |row| format!("c{row},1,{row}"));
    assert_fails(read(&categories, &with_features(&["c"], target("y"))), "100000 categories");
    assert_noted(&table(&categories).rows, "`c` (identifiers");
}

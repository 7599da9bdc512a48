//! What `descend predict` writes.

use super::*;
use serde_json::json;

#[test]
fn columns_match_by_name_and_rows_keep_their_places() {
    let folder = Folder::fitted(PLANE);
    folder
        .write("new.csv", "Region;extra;B;a\nsouth;x;1;1\neast;x;1;1\nnorth;x;;1\nNorth;x;2;0,5\n");
    let (text, notes) = folder.ends(0, "predict model.json new.csv");
    let table = cells(&text);
    assert_eq!([&table[0][0], &table[2][0], &table[3][0]], ["prediction", "\"\"", "\"\""]);
    assert_near(&table[1][0], 10.0);
    assert_near(&table[4][0], -4.0);
    assert_has(&notes, "has not seen `east` in `region`");
    assert_has(&notes, "1 in `B`");

    assert_eq!(folder.text("predict model.json new.csv --out out.csv"), "");
    assert_eq!(folder.read("out.csv"), text);
    folder.write("short.csv", "a,region\n1,north\n");
    folder.refuses("predict model.json short.csv", "no column named `b`");
}

#[test]
fn a_classifier_gives_each_probability() {
    let folder = Folder::fitted(THREE);
    folder.write("new.csv", "x\n1\nNA\n");
    let table = cells(&folder.text("predict model.json new.csv"));
    assert_eq!(table[0], json!(["prediction", "probability_a", "probability_b", "probability_c"]));
    assert_eq!(table[1][0], "c");
    [0.25, 0.25, 0.5].into_iter().zip(1..).for_each(|(share, i)| assert_near(&table[1][i], share));
    assert_eq!(table[2], json!(["", "", "", ""]));
}

#[test]
fn labels_stay_text_and_numbers_stay_numbers() {
    let folder = Folder::fitted(&THREE.replace('a', "-1").replace('c', "=cmd()"));
    let table = cells(&folder.text("predict model.json data.csv"));
    assert_eq!([&table[1][0], &table[8][0]], ["-1", "'=cmd()"]);

    let folder = Folder::fitted(&VOTES.replace("yes", "\"y, \"\"es\"\"\x1b[2J\""));
    assert_has(&folder.text("predict model.json data.csv"), "\n\"y, \"\"es\"\"\x1b[2J\",");
    assert!(!folder.text("fit data.csv --target y").contains('\x1b'));
}

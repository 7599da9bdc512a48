use gd_io::ndarray::array;

use crate::*;

fn svm(text: &str) -> Result<Dataset, Error> {
    read(text, &Options::default())
}

#[test]
fn comments_qid_empty_rows_and_unsorted_indices() {
    let data = svm("# note\n-1 # no features\r\n+1 qid:7 4:2.5 \t1:1 \r\n\n1 2:-1e1").unwrap();
    assert_eq!(data.schema.feature_names(), ["1", "2", "3", "4"]);
    assert_eq!(data.schema.labels().unwrap(), ["-1", "1"]);
    assert_eq!(data.target, array![0., 1., 1.]);
    let expected = array![[0., 0., 0., 0.], [1., 0., 0., 2.5], [0., -10., 0., 0.]];
    assert_eq!(data.rows.features.to_dense(), expected);
}

#[test]
fn base_and_width_come_from_the_model() {
    let data = svm("0 0:1\n1 2:1\n").unwrap();
    assert_eq!(data.schema.feature_names(), ["0", "1", "2"]);
    assert_eq!(reread(&data, "1 1:5\n").unwrap().features.to_dense(), array![[0., 5., 0.]]);
    assert_eq!(reread(&data, "1\n").unwrap().features.to_dense(), array![[0., 0., 0.]]);
    let wider = reread(&data, "0 2:5 9:1\n").unwrap();
    assert_eq!(wider.features.to_dense(), array![[0., 0., 5.]]);
    assert_noted(&wider, "Ignored 1 value with indices from 3 to 9");
    assert_fails(reread(&svm("0 1:1\n1 2:1\n").unwrap(), "1 1:1\n1 0:1\n"), "line 2: index 0");
    assert_fails(reread(&data, "1:50 2:3 3:1\n"), "line 1: `1:50` is not a bare label");
    assert_fails(reread(&data, "a,b\n1,2\n"), "libsvm, to which the model was fitted");
    assert_fails(data.schema.reader().read_with_target(file("-1 1:1\n"), None), "no class `-1`");
}

#[test]
fn a_vast_range_of_unused_indices_is_left_out() {
    let data = svm("0 2:1\n1 16000000:3\n").unwrap();
    assert_eq!(data.schema.feature_names(), ["2", "16000000"]);
    assert_noted(&data.rows, "Left out 15999998 indices");
    assert_eq!(reread(&data, "1 7:1 16000000:5\n").unwrap().features.to_dense(), array![[0., 5.]]);
}

#[test]
fn features_and_weights_can_be_given() {
    let weights = file("2\nNA\n3\n");
    let options =
        Options { weights: Some(weights.path().display().to_string()), ..Options::default() };
    let data = read("0 1:1 2:2 3:3\n1 1:9\n1 3:4\n", &with_features(&["3", "1"], options)).unwrap();
    assert_eq!(data.schema.feature_names(), ["1", "3"]);
    assert_eq!(data.rows.features.to_dense(), array![[1., 3.], [0., 4.]]);
    assert_eq!(data.weights, Some(array![2., 3.]));
    assert_fails(read("0 1:1\n1 2:1\n", &with_features(&["3"], Options::default())), "1 to 2");
}

#[test]
fn bad_entries_are_named() {
    for (line, words) in [
        ("1 2:x", "line 2, column `2`: `x` is not a number"),
        ("1 2:nan", "`nan` is not a number"),
        ("1 2:1e999", "`1e999` is not finite"),
        ("1 2:1 2:3", "`2` occurs twice in its row"),
        ("1 -2:1", "`-2:1` is not of the form index:value"),
        ("1,2 2:1", "column `label`: `1,2` is not a number"),
    ] {
        assert_fails(svm(&format!("0 1:1\n{line}\n")), words);
    }
}

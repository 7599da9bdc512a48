use crate::assert_names;
use gd_data::ndarray::{Array1, Array2};
use gd_data::{Split, k_fold, train_test};

fn assert_divides(Split { train, test }: &Split, rows: usize) {
    assert!(train.is_sorted() && test.is_sorted() && !train.is_empty() && !test.is_empty());
    assert_each_once([&train[..], test].concat(), rows);
}

fn assert_each_once(mut seen: Vec<usize>, rows: usize) {
    seen.sort_unstable();
    assert_eq!(seen, Vec::from_iter(0..rows));
}

#[test]
fn a_split_sets_its_share_aside() {
    for (rows, share, tested) in
        [(100, 0.2, 20), (10, 0.26, 3), (2, 0.5, 1), (10, 1e-9, 1), (10, 0.999, 9)]
    {
        let split = train_test(rows, share, 5).unwrap();
        assert_divides(&split, rows);
        assert_eq!(split.test.len(), tested);
    }
}

#[test]
fn k_fold_tests_each_row_once_in_even_folds() {
    for rows in 2..=25 {
        for folds in 2..=rows {
            let splits = Vec::from_iter(k_fold(rows, folds, 5).unwrap());
            assert_eq!(splits.len(), folds);
            for split in &splits {
                assert_divides(split, rows);
                assert!((rows / folds..=rows.div_ceil(folds)).contains(&split.test.len()));
            }
            assert_each_once(splits.into_iter().flat_map(|split| split.test).collect(), rows);
        }
    }
}

#[test]
fn a_seed_decides_the_split() {
    assert_eq!(train_test(100, 0.3, 1), train_test(100, 0.3, 1));
    assert_ne!(train_test(100, 0.3, 1), train_test(100, 0.3, 2));
    let folds = |seed| Vec::from_iter(k_fold(100, 4, seed).unwrap());
    assert_eq!(folds(1), folds(1));
    assert_ne!(folds(1), folds(2));
}

#[test]
fn rows_keep_their_targets() {
    let (x, y) = (Array2::from_shape_fn((2, 30), |(j, i)| 100 * j + i), Array1::from_iter(0..30));
    let split = train_test(30, 0.4, 0).unwrap();
    let parts =
        [(split.train_rows(&x.t(), &y), &split.train), (split.test_rows(&x.t(), &y), &split.test)];
    for (part, rows) in parts {
        let (x, y) = part.unwrap();
        assert_eq!(&y.to_vec(), rows);
        assert_eq!(x.column(1), y + 100);
    }
}

#[test]
fn bad_splits_are_named() {
    for share in [0.0, 1.0, -0.1, 20.0, f64::NAN] {
        assert_names(train_test(10, share, 0), "the test share");
    }
    assert_names(train_test(1, 0.5, 0), "the number of rows");
    for (rows, folds) in [(10, 0), (10, 1), (10, 11), (0, 2)] {
        assert_names(k_fold(rows, folds, 0), "the number of folds");
    }
    let (split, x) = (train_test(10, 0.5, 0).unwrap(), |rows| Array2::<f64>::zeros((rows, 2)));
    assert_names(split.train_rows(&x(11), &Array1::<f64>::zeros(10)), "11 values, but 10");
    assert_names(split.test_rows(&x(10), &Array1::<f64>::zeros(9)), "the target has 9 values");
}

//! Whether an optimum exists.

use crate::{assert_optimal, cut, sparse};
use gd_data::Generator;
use gd_fit::ndarray::{Array1, Array2, Axis, array, concatenate};
use gd_fit::{Fit, Status};

#[test]
fn separated_classes_have_no_optimum_but_predict() {
    let (x, y) = (array![[0.0], [1.0], [2.0], [3.0]], array![0.0, 0.0, 1.0, 1.0]);
    let model = Fit::logistic().names(["hours"]).run(&x, &y).unwrap();
    assert_eq!(model.status, Status::Separable);
    assert!(
        ["No finite optimum", "hours", "penalty"]
            .iter()
            .all(|words| model.notes[0].contains(words))
    );
    assert_eq!(model.predict(&x).unwrap(), y);
    assert_optimal(&Fit::logistic().l2(1e-9).run(&x, &y).unwrap(), &x, &y, 1e-6);

    for (seed, (rows, columns)) in [(30, 2), (3000, 10), (40, 400)].into_iter().enumerate() {
        let data = Generator::new(rows, columns).noise(0.0).seed(seed as u64).regression().unwrap();
        for y in [cut(&data.y, 2), cut(&data.y, 3)] {
            let model = Fit::logistic().run(&data.x, &y).unwrap();
            assert_eq!((model.status, model.predict(&data.x).unwrap()), (Status::Separable, y));
        }
    }
}

/// Noisy classes, with a category that `ones` rows of class 1 and `zeros` rows of class 0 belong to.
fn with_category(
    rows: usize,
    classes: usize,
    (ones, zeros): (usize, usize),
    seed: u64,
) -> (Array2<f64>, Array1<f64>) {
    let data = Generator::new(rows, 20).noise(2.0).seed(seed).regression().unwrap();
    let (y, mut category) = (cut(&data.y, classes), Array2::zeros((rows, 1)));
    for class in 0..classes {
        let members =
            (0..rows).filter(|&i| y[i] == class as f64).take(if class == 1 { ones } else { zeros });
        members.for_each(|i| category[[i, 0]] = 1.0);
    }
    (concatenate![Axis(1), data.x, category], y)
}

#[test]
fn a_category_of_one_class_is_named_and_one_exception_gives_an_optimum() {
    for (seed, (rows, classes, ones)) in
        [(400, 2, 1), (400, 2, 30), (600, 3, 5), (100_000, 2, 1), (100_000, 2, 3000)]
            .into_iter()
            .enumerate()
    {
        let (x, y) = with_category(rows, classes, (ones, 0), seed as u64);
        for model in
            [Fit::logistic().run(&x, &y).unwrap(), Fit::logistic().run(&sparse(&x), &y).unwrap()]
        {
            assert_eq!(model.status, Status::Separable, "{rows} rows");
            assert!(model.notes[0].contains("in part by column 21,"), "{model}");
        }
        let (x, y) = with_category(rows, classes, (ones, 1), seed as u64);
        assert_optimal(&Fit::logistic().run(&x, &y).unwrap(), &x, &y, 2e-5);
    }
}

#[test]
fn separation_by_a_combination_of_columns_is_found() {
    for seed in 0..30 {
        let (mut x, y) = with_category(
            300 + 400 * (seed as usize % 7),
            2 + seed as usize % 2,
            (1 + seed as usize % 9, 0),
            seed,
        );
        let hidden = &x.column(20) + &x.column(3) - x.column(8);
        x.column_mut(20).assign(&hidden);
        let model = Fit::logistic().run(&x, &y).unwrap();
        assert_eq!(model.status, Status::Separable, "seed {seed}");
        assert!(model.notes[0].contains("columns 4, 9, 21"), "seed {seed}: {model}");
    }
}

#[test]
fn a_far_outlier_on_its_own_side_is_no_separation() {
    let (x, y) = (array![[0.0], [1.0], [2.0], [3.0], [1e7]], array![0.0, 1.0, 0.0, 1.0, 1.0]);
    let model = Fit::logistic().run(&x, &y).unwrap();
    assert_optimal(&model, &x, &y, 1e-8);
    let without = Fit::logistic()
        .run(&array![[0.0], [1.0], [2.0], [3.0]], &array![0.0, 1.0, 0.0, 1.0])
        .unwrap();
    crate::assert_close(&model.coefficients, &without.coefficients, 1e-6);
}

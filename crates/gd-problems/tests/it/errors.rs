//! Bad data is refused, with its cause.

use crate::formulas::Case;
use gd_problems::gd_core::{Descent, Lbfgs};
use gd_problems::ndarray::{Array2, array, s};
use gd_problems::{Error, Linear, Loss, Matrix, Quadratic};

#[track_caller]
fn assert_names<T>(result: Result<T, impl std::error::Error>, cause: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(cause), "`{message}` does not say `{cause}`");
}

#[test]
fn shapes() {
    let (x, y) = (Array2::<f64>::ones((3, 2)), array![0.0, 1.0, 1.0]);
    let problem = || Linear::logistic(&x, &y).unwrap();
    assert_names(Linear::least_squares(&x, vec![1.0]), "the target has 1 values, but 3");
    assert_names(Linear::least_squares(x.slice(s![..0, ..]), vec![]), "the data is empty");
    assert_names(problem().weighted(vec![1.0; 2]), "row weights has 2 values, but 3");
    assert_names(problem().centred(vec![1.0; 3]), "offsets has 3 values, but 2");
    assert_names(Descent::new(&problem(), Lbfgs::default()).minimize([0.0; 2]), "2 values, but 3");
    assert_names(Matrix::from(&x).margins(&Array2::zeros((1, 5))), "2 values, but 4");
    assert_names(Matrix::from(&x).margins(&Array2::zeros((0, 3))), "the model is empty");
}

#[test]
fn the_first_cell_that_is_not_finite_is_named_in_every_layout() {
    for value in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let mut case = Case::new(Loss::Squared, 30_000, 7);
        (case.x[[20_001, 5]], case.x[[29_999, 0]]) = (value, f64::NAN);
        let (single, sparse) = (case.x.mapv(|x| x as f32), case.sparse());
        let transposed = case.x.t().as_standard_layout().into_owned();
        let sliced = case.x.slice(s![.., ..6]);
        for x in [
            Matrix::from(&case.x),
            (&single).into(),
            (&sparse).into(),
            transposed.t().into(),
            sliced.into(),
        ] {
            assert_names(
                Linear::least_squares(x, &case.y),
                &format!("{value} in row 20001, column 5"),
            );
            assert!(Linear::unscanned(Loss::Squared, x, &case.y).is_ok());
        }
    }
}

#[test]
fn values_whose_sum_overflows_are_still_finite() {
    assert_eq!(Matrix::from(&Array2::from_elem((9, 9), f32::MAX)).check_finite(), Ok(()));
}

#[test]
fn targets_and_labels() {
    let x = Array2::<f64>::ones((2, 1));
    assert_names(Linear::least_squares(&x, vec![0.0, f64::NAN]), "the target of row 1 is NaN");
    for label in [-1.0, 0.5, 3.0, f64::NAN] {
        for loss in [Loss::Logistic, Loss::Softmax(3)] {
            assert_names(
                Linear::new(loss, &x, vec![1.0, label]),
                &format!("the label of row 1 is {label}"),
            );
        }
    }
    for classes in [0, 1, usize::MAX] {
        assert_names(
            Linear::new(Loss::Softmax(classes), &x, vec![0.0; 2]),
            "the number of classes",
        );
    }
}

#[test]
fn row_weights_and_offsets() {
    let case = Case::new(Loss::Squared, 2, 2);
    for value in [-1.0, f64::NAN, f64::INFINITY] {
        assert_names(
            case.on(&case.x).weighted(vec![1.0, value]),
            &format!("the weight of row 1 is {value}"),
        );
    }
    assert_names(case.on(&case.x).weighted(vec![0.0; 2]), "the sum of the row weights");
    assert_names(case.on(&case.x).centred(vec![0.0, f64::NAN]), "NaN");
}

#[test]
fn a_sparse_matrix_stored_by_columns() {
    let case = Case::new(Loss::Squared, 4, 3);
    assert_eq!(
        Linear::least_squares(&case.sparse().to_csc(), &case.y).err(),
        Some(Error::NotByRows)
    );
}

#[test]
fn quadratic_forms() {
    assert_names(Quadratic::new(&Array2::ones((2, 3))), "square");
    assert_names(Quadratic::new(&Array2::ones((0, 0))), "empty");
    assert_names(Quadratic::diagonal([]), "empty");
    assert_names(Quadratic::new(&array![[1.0, 0.0], [f64::NAN, 1.0]]), "NaN in row 1, column 0");
    assert_names(Quadratic::diagonal([1.0, f64::INFINITY]), "inf");
}

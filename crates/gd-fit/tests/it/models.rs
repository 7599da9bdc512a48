//! Predicting, scoring, saving and opening.

use crate::assert_close;
use gd_fit::ndarray::{Array1, Array2, array};
use gd_fit::{Fit, Model, Quality};

/// At x = 0 one label in four is 7, and at x = 1 three in four: the fit has just these chances.
fn two_groups() -> (Array2<f64>, Array1<f64>) {
    (
        Array2::from_shape_fn((8, 1), |(i, _)| (i / 4) as f64),
        array![7.0, -1.0, -1.0, -1.0, 7.0, 7.0, 7.0, -1.0],
    )
}

#[test]
fn a_classifier_predicts_chances_and_labels() {
    let (x, y) = two_groups();
    let (model, groups) = (Fit::logistic().run(&x, &y).unwrap(), array![[0.0], [1.0]]);
    assert_eq!(model.classes, [-1.0, 7.0]);
    assert_close(&model.probabilities(&groups).unwrap(), &[0.75, 0.25, 0.25, 0.75], 1e-10);
    assert_eq!(model.predict(&groups).unwrap(), array![-1.0, 7.0]);
    let Quality::Classification { log_loss, accuracy } = model.quality(&x, &y).unwrap() else {
        panic!("not a classifier")
    };
    assert_close(&[log_loss, accuracy], &[4f64.ln() - 0.75 * 3f64.ln(), 0.75], 1e-12);
    assert!(model.quality(&groups, &array![7.0, 3.0]).unwrap_err().to_string().contains("label 3"));
    assert!(model.predict(&array![[1.0, 2.0]]).is_err());
    assert!(model.predict(&array![[f64::NAN]]).unwrap_err().to_string().contains("row 0"));
}

#[test]
fn a_line_reports_r_squared_and_rmse() {
    // The group means are 1 and 5, the residual variance is 12, and the total variance 16.
    let (x, y) = two_groups();
    let model = Fit::linear().run(&x, &y).unwrap();
    let Quality::Regression { r_squared, rmse } = model.quality(&x, &y).unwrap() else {
        panic!("not a line")
    };
    assert_close(&[r_squared, rmse], &[0.25, 12f64.sqrt()], 1e-12);
    assert!(model.probabilities(&x).is_err());
}

#[test]
fn a_saved_model_opens_whole_or_is_refused_by_name() {
    let (x, y) = two_groups();
    let model = Fit::logistic().l2(0.3).run(&x, &y).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.json");
    model.save(&path).unwrap();
    assert_eq!(Model::load(&path).unwrap(), model);

    let json = std::fs::read_to_string(&path).unwrap();
    let damaged = [
        (json[..json.len() / 2].to_owned(), "EOF"),
        (json.replace("\"format_version\": 2", "\"format_version\": 3"), "version 3"),
        (json.replace("\"names\": [", "\"names\": [\"extra\","), "names"),
    ];
    for (json, cause) in damaged {
        std::fs::write(&path, json).unwrap();
        let message = Model::load(&path).unwrap_err().to_string();
        assert!(message.contains("model.json") && message.contains(cause), "{message}");
    }
    assert!(
        model
            .save(folder.path().join("missing/model.json"))
            .unwrap_err()
            .to_string()
            .contains("missing")
    );
}

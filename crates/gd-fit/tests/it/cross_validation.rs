//! Choosing a penalty.

use crate::promise::spans;
use crate::{Random, assert_close, assert_optimal, cut, sparse};
use gd_data::Generator;
use gd_fit::ndarray::{Array1, Array2, Axis, array};
use gd_fit::{Fit, Status, Trial};

#[test]
fn a_lasso_finds_the_few_columns_that_matter() {
    let truth = (0..40).map(|j| if j < 3 { 2.0 } else { 0.0 });
    let data = Generator::new(80, 40).weights(truth).regression().unwrap();
    let model = Fit::linear().l1(1.0).cross_validate(5).run(&data.x, &data.y).unwrap();
    let (spreads, mut standardised) = (data.x.std_axis(Axis(0), 0.0), model.clone());
    standardised.coefficients *= &spreads;
    assert_optimal(&standardised, &(&data.x / &spreads), &data.y, 1e-8);
    let error = |model: &gd_fit::Model| (&model.coefficients.row(0) - &data.weights).pow2().sum();
    assert!(error(&model) < error(&Fit::linear().run(&data.x, &data.y).unwrap()) / 3.0);
    assert!(model.coefficients.iter().filter(|&&w| w == 0.0).count() > 15);
}

#[test]
fn separable_classes_get_a_penalty() {
    let separable = Generator::new(60, 3).noise(0.0).classification().unwrap();
    let model = Fit::logistic().cross_validate(3).run(&separable.x, &separable.y).unwrap();
    assert!(model.status == Status::Converged && model.l2 > 0.0 && model.l1 == 0.0);
}

#[test]
fn units_and_storage_change_nothing_and_standardize_repeats_the_fit() {
    let mut data = Generator::new(120, 5).noise(3.0).regression().unwrap();
    data.x.column_mut(3).mapv_inplace(|x| f64::from(x > 1.0));
    data.x.column_mut(4).mapv_inplace(|x| (x - 0.5).max(0.0));
    let units = array![1e-4, 7.0, 1e6, 30.0, 0.02];
    let other = &data.x * &units + array![0.0, 32.0, 0.0, 0.0, 0.0];
    for (fit, y) in [(Fit::linear(), data.y.clone()), (Fit::logistic(), cut(&data.y, 3))] {
        for l1 in [0.0, 1.0] {
            let chooser = fit.clone().l1(l1).cross_validate(4);
            let model = chooser.run(&data.x, &y).unwrap();
            let moved = chooser.run(&sparse(&other), &y).unwrap();
            assert_eq!((moved.l1, moved.l2), (model.l1, model.l2));
            assert_close(&(&moved.coefficients * &units), &model.coefficients, 1e-7);
            let again = fit.clone().l1(model.l1).l2(model.l2).standardize().run(&data.x, &y);
            assert_eq!(again.unwrap().coefficients, model.coefficients);
        }
    }
}

#[test]
fn leaving_one_out_gives_the_held_out_loss_of_the_hat_matrix() {
    let data = Generator::new(30, 1).regression().unwrap();
    let (x, y) = (&data.x.column(0) - data.x.mean().unwrap(), &data.y - data.y.mean().unwrap());
    let residuals = &y - &(&x * (x.dot(&y) / x.dot(&x)));
    let leverages = x.pow2() / x.dot(&x) + 1.0 / 30.0;
    let expected = (residuals / (1.0 - leverages)).pow2().mean().unwrap() / 2.0;
    let model = Fit::linear().cross_validate(30).run(&data.x, &data.y).unwrap();
    let &Trial { l1, l2, loss } = model.trials.last().unwrap();
    assert_close(&[l1, l2, loss], &[0.0, 0.0, expected], 1e-9);
}

#[test]
fn every_trial_of_ridge_has_the_loss_of_lines_fitted_without_each_row() {
    // Twelve folds are few enough to pool their Gram matrices.
    let data = Generator::new(12, 1).regression().unwrap();
    let (x, y) = (data.x.column(0), &data.y);
    let model = Fit::linear().cross_validate(12).run(&data.x, y).unwrap();
    assert!(model.trials.len() > 10);
    for &Trial { l2, loss, .. } in &model.trials {
        let error = |out: usize| {
            let kept = Vec::from_iter((0..12).filter(|&row| row != out));
            let (xs, ys) = (x.select(Axis(0), &kept), y.select(Axis(0), &kept));
            let (mean_x, mean_y) = (xs.mean().unwrap(), ys.mean().unwrap());
            let slope = (&xs - mean_x).dot(&ys) / 11.0 / (xs.var(0.0) + l2 * x.var(0.0));
            mean_y + slope * (x[out] - mean_x) - y[out]
        };
        let expected = (0..12).map(|out| error(out).powi(2) / 24.0).sum::<f64>();
        assert_close(&[loss], &[expected], 1e-3);
    }
}

#[test]
fn the_path_crosses_flat_stretches_and_reaches_low_noise() {
    let (random, rows) = (&mut Random::new(1), 2000);
    let (times, durations) = spans(rows, random);
    let plain = Array2::from_shape_simple_fn((rows, 6), || random.normal());
    let lopsided = plain.dot(&Array1::from_shape_fn(6, |j| if j == 0 { 1000.0 } else { 0.05 }));
    for (x, truth, noise) in [(times, durations, 0.1), (plain, lopsided, 0.01)] {
        let y = truth + random.normals(rows) * noise;
        for l1 in [0.0, 1.0] {
            let model = Fit::linear().l1(l1).cross_validate(5).run(&x, &y).unwrap();
            let rmse = (model.predict(&x).unwrap() - &y).pow2().mean().unwrap().sqrt();
            let held_out = (2.0 * Trial::best(&model.trials).unwrap().loss).sqrt();
            assert_close(&[rmse / noise, held_out / noise], &[1.0, 1.0], 0.03);
        }
    }
}

#[test]
fn a_tall_path_reads_the_rows_for_held_out_losses_alone() {
    let data = Generator::new(4000, 30).correlation(0.9).regression().unwrap();
    for l1 in [0.0, 1.0] {
        let model = Fit::linear().l1(l1).cross_validate(5).run(&data.x, &data.y).unwrap();
        assert!(model.passes as usize <= model.trials.len() + 30, "{} passes", model.passes);
    }
}

#[test]
fn a_wide_path_ends_soon_after_the_folds_are_interpolated() {
    for seed in 0..12 {
        let truth = (0..300).map(|j| f64::from(j % 30 == 0));
        let data = Generator::new(30, 300).weights(truth).seed(seed).regression().unwrap();
        let model = Fit::linear().l1(1.0).cross_validate(3).run(&data.x, &data.y).unwrap();
        assert!(model.trials.len() <= 24, "seed {seed}: {} trials", model.trials.len());
    }
}

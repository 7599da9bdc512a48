use crate::assert_names;
use gd_data::ndarray::{Array1, Array2, array};
use gd_data::{Generated, Generator, lecture};

const ROWS: usize = 40_000;
/// Five standard errors of the mean of `ROWS` values whose variance is at most 2.
const CHANCE: f64 = 0.036;

fn margins(data: &Generated) -> Array1<f64> {
    data.x.dot(&data.weights) + data.intercept
}

fn assert_covariance(generator: Generator, expected: impl Fn(i32, i32) -> f64) {
    let x = generator.regression().unwrap().x;
    let covariance: Array2<f64> = x.t().dot(&x) / ROWS as f64;
    for ((i, j), found) in covariance.indexed_iter() {
        let (i, j) = (i as i32, j as i32);
        let scale = (expected(i, i) * expected(j, j)).sqrt();
        assert!(
            (found - expected(i, j)).abs() < CHANCE * scale,
            "{generator:?}: {found} at {i}, {j}"
        );
    }
}

#[test]
fn columns_have_the_chosen_covariance() {
    let generator = || Generator::new(ROWS, 5);
    assert_covariance(generator(), |i, j| f64::from(i == j));
    for rho in [0.9f64, -0.5] {
        assert_covariance(generator().correlation(rho), |i, j| rho.powi((i - j).abs()));
    }
    assert_covariance(generator().condition_number(1e4), |i, j| f64::from(i == j) * 0.1f64.powi(i));
}

#[test]
fn regression_targets_are_the_truth_plus_noise() {
    let generator = Generator::new(ROWS, 2).weights([3.0, -1.0]).intercept(10.0);
    let exact = generator.clone().noise(0.0).regression().unwrap();
    assert_eq!((&exact.weights, exact.intercept), (&array![3.0, -1.0], 10.0));
    assert_eq!(exact.y, margins(&exact));

    let noisy = generator.noise(0.5).regression().unwrap();
    let noise = (&noisy.y - margins(&noisy)) / 0.5;
    assert!(noise.mean().unwrap().abs() < CHANCE && (noise.var(0.0) - 1.0).abs() < CHANCE);
    assert!(noise.dot(&noisy.x).iter().all(|sum| sum.abs() < CHANCE * ROWS as f64));
}

#[test]
fn labels_follow_the_logistic_model() {
    for noise in [1.0, 3.0] {
        let data = Generator::new(ROWS, 3).intercept(0.7).noise(noise).classification().unwrap();
        assert!(data.y.iter().all(|&y| y == 0.0 || y == 1.0));
        // At the true weights the gradient of the cross-entropy is 0, but for chance.
        let misses = margins(&data).mapv(|z| 1.0 / (1.0 + (-z / noise).exp())) - &data.y;
        let gradient = misses.dot(&data.x).into_iter().chain([misses.sum()]);
        gradient.for_each(|sum| {
            assert!(sum.abs() < CHANCE / 3.0 * ROWS as f64, "{sum} at noise {noise}")
        });
    }
}

#[test]
fn without_noise_the_classes_are_separable() {
    let data = Generator::new(1000, 4).noise(0.0).classification().unwrap();
    assert_eq!(data.y, margins(&data).mapv(|z| f64::from(z > 0.0)));
}

#[test]
fn a_seed_decides_the_data_also_after_serde() {
    let generator = Generator::new(50, 3).correlation(0.3).noise(0.1).seed(7);
    let saved: Generator =
        serde_json::from_str(&serde_json::to_string(&generator).unwrap()).unwrap();
    assert_eq!(saved.classification(), generator.classification());
    let (first, other) = (generator.regression().unwrap(), generator.seed(8).regression().unwrap());
    assert_eq!(saved.regression().unwrap(), first);
    assert!(first.x != other.x && first.weights != other.weights);
}

#[test]
fn bad_settings_are_named() {
    let generator = || Generator::new(10, 2);
    for (generator, cause) in [
        (Generator::new(0, 2), "rows times columns"),
        (Generator::new(2, 0), "rows times columns"),
        (Generator::new(usize::MAX, usize::MAX), "rows times columns"),
        (generator().noise(-1.0), "the noise"),
        (generator().noise(f64::NAN), "the noise"),
        (generator().correlation(1.0), "the correlation"),
        (generator().correlation(f64::NAN), "the correlation"),
        (generator().condition_number(0.5), "the condition number"),
        (generator().condition_number(f64::INFINITY), "the condition number"),
        (Generator::new(10, 1).condition_number(2.0), "of one column"),
        (generator().weights([1.0]), "true weights has 1 values, but 2"),
        (generator().weights([1.0, f64::NAN]), "not finite"),
        (generator().intercept(f64::INFINITY), "not finite"),
    ] {
        assert_names(generator.regression(), cause);
        assert_names(generator.classification(), cause);
    }
}

/// The losses at the lectures' starting points were computed with NumPy.
#[test]
fn the_lectures_data() {
    let (x, y) = lecture::ten_points();
    let residuals = y - (-8.0 - 3.2 * &x.column(0));
    assert!((residuals.dot(&residuals) - 2550.717684).abs() < 1e-6);

    let (hours, passed) = lecture::hours_of_study();
    let margins = 1.0 + &hours.column(0);
    let loss = margins.mapv(|z| z.exp().ln_1p()).sum() - margins.dot(&passed);
    assert!((loss - 28.747766).abs() < 1e-6);
}

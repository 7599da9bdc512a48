//! `converged` means the optimum, also where the difficulties come together.

use crate::oracle::Problem;
use crate::{Random, assert_close, cut, sparse, with_levels};
use gd_data::Generator;
use gd_fit::ndarray::{Array1, Array2, Axis, s};
use gd_fit::{Fit, Model, Quality, Status};
use rand::Rng;

#[track_caller]
fn assert_promise(problem: &Problem, model: &Model, case: &str) {
    let (found, lowest, _) = problem.improve(model);
    assert_eq!(model.status, Status::Converged, "{case}");
    assert!(found - lowest <= 1e-7 * lowest, "{case}: {found} against {lowest}");
    assert!(
        (model.objective - found).abs() <= 1e-6 * found,
        "{case}: {} is not {found}",
        model.objective
    );
}

fn r_squared(model: &Model, x: &gd_fit::SparseMatrix, y: &Array1<f64>) -> f64 {
    let Ok(Quality::Regression { r_squared, .. }) = model.quality(x, y) else { panic!("no line") };
    r_squared
}

/// Start and end times in milliseconds, whose short difference is all that matters, and that difference.
pub fn spans(rows: usize, random: &mut Random) -> (Array2<f64>, Array1<f64>) {
    let spans = Array1::from_shape_simple_fn(rows, || f64::from(random.0.random_range(0..300)));
    let mut x = Array2::zeros((rows, 2));
    for (mut row, span) in x.rows_mut().into_iter().zip(&spans) {
        row[0] = 1.7e12 + random.0.random_range(0..30_000_000_000u64) as f64;
        row[1] = row[0] + span;
    }
    (x, spans / 100.0)
}

#[test]
fn crossed_difficulties_keep_the_promise() {
    for seed in 0..128u64 {
        let has = |bit: u32| seed >> bit & 1 == 1;
        let (collinear, levels, l1, outlier, weighted, narrow) =
            (has(0), has(1), has(2), has(3), has(4), has(5));
        let (random, rows) = (&mut Random::new(seed), 240);
        let classes = if has(6) { 2 + seed as usize % 3 / 2 } else { 0 };
        let mut x = Array2::from_shape_simple_fn((rows, 4), || random.normal());
        let mut values = x.sum_axis(Axis(1)) / 2.0 + random.normals(rows);
        if collinear {
            let twin = &x.column(0) + &(&x.column(1) * if narrow { 1e-5 } else { 1e-7 });
            x.column_mut(1).assign(&twin);
        }
        x.column_mut(2).mapv_inplace(|x| 1e3 * (x + 50.0));
        if outlier {
            x[[7, 3]] = 10f64.powi(random.0.random_range(3..10));
        }
        if levels {
            x = with_levels(&x, 20, |i| i % 20).to_dense();
            // Every level has every class, so an optimum exists.
            values
                .slice_mut(s![..60])
                .assign(&Array1::from_shape_fn(60, |i| (i / 20) as f64 - 1.0));
        }
        if narrow {
            x.mapv_inplace(|x| f64::from(x as f32));
        }
        let weights = random.normals(rows).mapv(|z| if weighted { (2.0 * z).exp() } else { 1.0 });
        let y = if classes == 0 { values } else { cut(&values, classes) };
        let l1 = if l1 { 10f64.powi(-random.0.random_range(2..10)) } else { 0.0 };
        let l2 = if seed % 5 == 0 { 10f64.powi(-random.0.random_range(2..14)) } else { 0.0 };

        let fit = if classes == 0 { Fit::linear() } else { Fit::logistic() };
        let fit = fit.l1(l1).l2(l2).weights(weights.to_vec());
        let dense = if narrow { fit.run(&x.mapv(|x| x as f32), &y) } else { fit.run(&x, &y) };
        let models = [dense.unwrap(), fit.run(&sparse(&x), &y).unwrap()];
        let problem = Problem { x, y, weights };
        models.iter().for_each(|model| assert_promise(&problem, model, &format!("seed {seed}")));
    }
}

#[test]
fn start_and_end_times_fit_as_their_difference_does() {
    let (random, rows) = (&mut Random::new(1), 20_000);
    let (x, durations) = spans(rows, random);
    let y = &durations + &(random.normals(rows) * 0.1);
    for levels in [1, 5000] {
        let [hard, easy] = [x.view(), durations.view().insert_axis(Axis(1))]
            .map(|x| with_levels(&x.to_owned(), levels, |i| i % levels));
        let expected = Fit::linear().run(&easy, &y).unwrap();
        for l1 in [0.0, 1e-12, 1e-6] {
            let model = Fit::linear().l1(l1).run(&hard, &y).unwrap();
            assert_eq!(model.status, Status::Converged);
            assert_close([&r_squared(&model, &hard, &y)], [&r_squared(&expected, &easy, &y)], 1e-4);
            assert!(model.passes <= 5 * expected.passes, "{} passes", model.passes);
        }
    }
}

#[test]
fn single_precision_fits_as_the_same_values_in_double_do() {
    let random = &mut Random::new(2);
    let mut x = Array2::<f32>::zeros((5000, 2));
    for mut row in x.rows_mut() {
        row[0] = random.0.random_range(1_000_000..9_000_000) as f32;
        row[1] = row[0] + random.0.random_range(0..3) as f32;
    }
    let y = (&x.column(1) - &x.column(0)).mapv(f64::from) + random.normals(5000) * 0.1;
    let model = Fit::linear().run(&x, &y).unwrap();
    assert_close(&model.coefficients, &[-1.0, 1.0], 0.01);
    assert_close(
        &model.coefficients,
        &Fit::linear().run(&x.mapv(f64::from), &y).unwrap().coefficients,
        1e-7,
    );
    assert!(model.notes.is_empty(), "{model}");
}

#[test]
fn a_wide_lasso_that_almost_interpolates_converges() {
    let (random, rows, columns) = (&mut Random::new(3), 40, 2000);
    let shared = random.normals(rows).insert_axis(Axis(1)) * 3.0;
    let x = Array2::from_shape_simple_fn((rows, columns), || random.normal()) + shared;
    let y = x.slice(s![.., ..10]).dot(&random.normals(10)) + random.normals(rows);
    let model = Fit::linear().l1(1e-4).run(&x, &y).unwrap();
    crate::assert_optimal(&model, &x, &y, 1e-8);
    assert!(model.coefficients.iter().filter(|&&w| w != 0.0).count() < rows);
}

#[test]
fn a_working_set_that_changes_often_reaches_the_optimum() {
    let data = Generator::new(300, 2500).correlation(0.9).regression().unwrap();
    for (l1, l2) in [(0.01, 0.0), (0.005, 0.01)] {
        let model = Fit::linear().l1(l1).l2(l2).run(&data.x, &data.y).unwrap();
        crate::assert_optimal(&model, &data.x, &data.y, 1e-8);
        assert!(model.passes <= 40, "{} passes", model.passes);
    }
}

#[test]
fn two_columns_of_levels_take_few_passes_unless_a_number_nearly_repeats_one() {
    // Each pair of levels has two rows with opposite residuals, so the true effects are the optimum.
    let (rows, random) = (24_000, &mut Random::new(6));
    let draws = Vec::from_iter((0..rows / 2).map(|_| random.0.random_range(0..800usize)));
    let (first, second, own) =
        (|i: usize| i / 2 % 1000, |i: usize| draws[i / 2], random.normals(rows / 2));
    for (share, most_passes) in [(1.0, 10), (1e-8, 60)] {
        let x = Array2::from_shape_fn((rows, 1), |(i, _)| {
            (second(i) as f64).cos() + share * own[i / 2]
        });
        let x = crate::append_levels(&with_levels(&x, 1000, first), 800, second);
        let y = Array1::from_shape_fn(rows, |i| {
            own[i / 2] + (first(i) as f64).sin() + [0.1, -0.1][i % 2]
        });
        let model = Fit::linear().run(&x, &y).unwrap();
        assert_eq!((model.status, model.notes.len()), (Status::Converged, 0), "{model}");
        assert_close([&(model.objective / 0.005)], [&1.0], 1e-6);
        assert!(model.passes <= most_passes, "{} passes", model.passes);
    }
}

#[test]
fn two_columns_of_thousands_of_levels_reach_a_known_optimum() {
    // Each pair of levels has two rows with opposite residuals, so the true effects are the optimum.
    let (levels, rows) = (4500, 36_000);
    let (first, second) =
        (|i: usize| i / 2 % levels, |i: usize| (i / 2 + (i / 2 / levels).pow(3) * 67) % levels);
    let (x, durations) = spans(rows / 2, &mut Random::new(4));
    let twice = Vec::from_iter((0..rows).map(|i| i / 2));
    let x = crate::append_levels(
        &with_levels(&x.select(Axis(0), &twice), levels, first),
        levels,
        second,
    );
    let y = Array1::from_shape_fn(rows, |i| {
        durations[i / 2] + (first(i) as f64).sin() + (second(i) as f64).cos() + [0.1, -0.1][i % 2]
    });
    let model = Fit::linear().run(&x, &y).unwrap();
    assert_eq!((model.status, model.notes.len()), (Status::Converged, 0), "{model}");
    assert_close([&(model.objective / 0.005)], [&1.0], 1e-7);
}

#[test]
fn dependent_levels_are_named_however_many_they_are() {
    // The last town has just the last two shops, and the other towns cut across the shops.
    for (shops, towns) in [(30, 5), (5000, 50), (5000, 4500)] {
        let (rows, random) = (12 * shops, &mut Random::new(5));
        let town = Vec::from_iter((0..rows).map(|i| match i % shops >= shops - 2 {
            true => towns - 1,
            false if i < towns => i % (towns - 1),
            false => random.0.random_range(0..towns - 1),
        }));
        let x = with_levels(&random.normals(rows).insert_axis(Axis(1)), shops, |i| i % shops);
        let x = crate::append_levels(&x, towns, |i| town[i]);
        let model = Fit::linear().run(&x, &random.normals(rows)).unwrap();
        let named = format!(": {}, {shops}, {}.", shops - 1, shops + towns - 1);
        assert_eq!(model.status, Status::Converged);
        assert!(model.notes[0].ends_with(&named), "{:?} lacks {named}", model.notes);
    }
}

#[test]
fn the_table_prints_only_right_digits() {
    for (rows, columns, l2) in [(300, 4, 0.0), (150_000, 24, 0.0), (60, 300, 0.1)] {
        let data =
            Generator::new(rows, columns).correlation(0.9).noise(3.0).classification().unwrap();
        let problem = Problem { x: data.x, y: data.y, weights: Array1::ones(rows) };
        let fit = Fit::logistic().l2(l2);
        let precise = fit.clone().precise().run(&problem.x, &problem.y).unwrap();
        let exact = problem.improve(&precise).2;
        for (model, share) in [(precise, 1e-6), (fit.run(&problem.x, &problem.y).unwrap(), 1.0)] {
            for line in model.table().lines().skip(2).filter(|line| !line.contains(['…', '~'])) {
                let (name, printed) = line.split_once(' ').unwrap();
                let (exact, value) = (
                    exact[[0, name.parse::<usize>().unwrap() - 1]],
                    printed.trim().parse::<f64>().unwrap(),
                );
                let digits =
                    format!("{:e}", value.abs()).find('e').unwrap().saturating_sub(1).max(1);
                let unit = 10f64.powf(value.abs().log10().floor() + 1.0 - digits as f64);
                assert!((value - exact).abs() <= unit.min(share * exact.abs()), "{line}: {exact}");
            }
        }
    }
}

#[test]
fn an_outlier_that_no_sample_sees_costs_few_passes_on_either_side() {
    let data =
        Generator::new(140_000, 3).weights([1.0, -1.0, 0.5]).noise(2.0).regression().unwrap();
    for (classes, l1, outlier) in [(2, 0.0, 1e8), (2, 1e-7, -1e8), (3, 0.0, -1e6), (3, 1e-6, 1e8)] {
        let (mut x, mut y) = (data.x.clone(), cut(&data.y, classes));
        (x[[70_001, 0]], y[70_001]) = (outlier, 1.0);
        let model = Fit::logistic().l1(l1).run(&x, &y).unwrap();
        assert!(model.passes < 150, "{} passes", model.passes);
        let problem = Problem { weights: Array1::ones(y.len()), x, y };
        assert_promise(&problem, &model, &format!("{classes} classes, {outlier}"));
    }
}

//! Whether an optimum exists.

use crate::{Random, assert_optimal, cut, sparse, with_levels};
use gd_data::Generator;
use gd_fit::ndarray::{Array1, Array2, Axis, array, concatenate, s};
use gd_fit::{Fit, Status};
use rand::Rng;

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

/// Whether a line has no row on its wrong side and some row off it. If one does, so does one through two of
/// the points, which whole numbers decide exactly. The points must not all be on one line.
fn is_separable(points: &[[i64; 3]]) -> bool {
    let through = |p: &[i64; 3], q: &[i64; 3]| {
        let leads = points.iter().map(|r| {
            ((q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0])) * (2 * r[2] - 1)
        });
        leads.clone().all(|lead| lead >= 0) && leads.clone().any(|lead| lead > 0)
    };
    points.iter().any(|p| points.iter().any(|q| through(p, q)))
}

#[test]
fn the_verdict_agrees_with_exact_geometry() {
    let mut separable = 0;
    for seed in 0..400 {
        let random = &mut Random::new(seed);
        let (noise, mut points) =
            (random.0.random_range(0.0..0.8), vec![[0, 0, 0], [1, 0, 1], [0, 1, 0]]);
        for _ in 0..8 + seed % 40 {
            let [a, b] = [0; 2].map(|_| random.0.random_range(0..4));
            points.push([a, b, i64::from((a - b) as f64 + noise * random.normal() > 0.0)]);
        }
        points[3][0] *= 10i64.pow(seed as u32 % 8);
        let x = Array2::from_shape_fn((points.len(), 2), |(i, j)| {
            (points[i][j] + 5) as f64 * [1e3, 0.125][j]
        });
        let y = Array1::from_iter(points.iter().map(|point| point[2] as f64));
        let weights = random.normals(y.len()).mapv(|z| (z * (seed % 3) as f64).exp());
        let expected = if is_separable(&points) { Status::Separable } else { Status::Converged };
        separable += usize::from(expected == Status::Separable);
        assert_eq!(
            Fit::logistic().weights(&weights).run(&x, &y).unwrap().status,
            expected,
            "seed {seed}"
        );
    }
    assert!((100..300).contains(&separable), "{separable}");
}

#[test]
fn the_dropped_level_is_named_among_thousands() {
    for levels in [20, 4200] {
        let (rows, random) = (8 * levels, &mut Random::new(1));
        let x = with_levels(&random.normals(rows).insert_axis(Axis(1)), levels, |i| i % levels);
        let mut y =
            Array1::from_shape_fn(rows, |i| f64::from(i % levels > 0 && i / levels % 2 == 0));
        let model = Fit::logistic().factor(1..levels, "shop=first").run(&x, &y).unwrap();
        assert!(model.notes[0].contains("by column shop=first,"), "{model}");
        let model = Fit::logistic().run(&x, &y).unwrap();
        assert!(model.notes[0].contains(&format!("by column (none of 2 to {levels}),")), "{model}");
        y[0] = 1.0;
        let easy = Fit::logistic().run(&x, &y).unwrap();
        assert_eq!((model.status, easy.status), (Status::Separable, Status::Converged));
        assert!(model.passes <= 5 * easy.passes);
    }
}

#[test]
fn one_class_apart_is_found_among_many() {
    let (rows, classes, random) = (4000, 80, &mut Random::new(2));
    let x = Array2::from_shape_simple_fn((rows, 6), || random.normal());
    let mut y = Array1::from_shape_fn(rows, |i| match x.slice(s![i, ..3]).sum() > 3.5 {
        true => 0.0,
        false => f64::from(random.0.random_range(1..classes)),
    });
    let model = Fit::logistic().run(&x, &y).unwrap();
    assert_eq!(model.status, Status::Separable);
    assert!(model.notes[0].contains("in part by the columns 1, 2, 3"), "{model}");
    y.slice_mut(s![..20]).fill(0.0);
    assert_optimal(&Fit::logistic().run(&x, &y).unwrap(), &x, &y, 5e-4);
}

#[test]
fn a_fill_value_gives_the_fit_without_its_row() {
    let data =
        Generator::new(500, 3).weights([1.0, 1.0, -1.0]).noise(2.0).classification().unwrap();
    let without = Fit::logistic().run(data.x.slice(s![1.., ..]), data.y.slice(s![1..])).unwrap();
    for fill in [1e9, 1e15, 9.97e36] {
        let (mut x, mut y) = (data.x.clone(), data.y.clone());
        (x[[0, 0]], y[0]) = (fill, 1.0);
        let model = Fit::logistic().run(&x, &y).unwrap();
        assert_eq!(model.status, Status::Converged, "{fill}");
        crate::assert_close(&model.coefficients, &without.coefficients, 1e-7);
    }
}

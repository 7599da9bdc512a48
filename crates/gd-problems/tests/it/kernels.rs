//! The vector kernels against the plain formulas.

use crate::formulas::{Case, LOSSES, assert_close, evaluate, normal};
use gd_problems::gd_core::{Batch, Objective, check_gradient};
use gd_problems::ndarray::{Array2, ShapeBuilder, aview1, s};
use gd_problems::{Linear, Loss, Matrix, sum_over_rows};

/// Holds `case`, in every layout and on every kind of batch, to the formulas.
fn check(case: &Case) {
    let (rows, columns) = case.x.dim();
    let by_columns = Array2::from_shape_fn((rows, columns).f(), |at| case.x[at]);
    let reversed =
        Array2::from_shape_fn((rows, columns), |(i, j)| case.x[[rows - 1 - i, columns - 1 - j]]);
    // NaN shows if anything around a slice is read into the result.
    let mut framed = Array2::from_elem((rows + 2, columns + 2), f64::NAN);
    framed.slice_mut(s![1..=rows, 1..columns + 1]).assign(&case.x);
    let (single, single_by_columns) = (case.x.mapv(|x| x as f32), by_columns.mapv(|x| x as f32));
    let sparse = case.sparse();
    let stacked = gd_problems::sprs::vstack(&[sparse.view(), sparse.view()]);
    let mut layouts: Vec<(_, Matrix)> = vec![
        ("by rows", (&case.x).into()),
        ("by columns", (&by_columns).into()),
        ("reversed", reversed.slice(s![..;-1, ..;-1]).into()),
        ("sliced", framed.slice(s![1..=rows, 1..columns + 1]).into()),
        ("f32", (&single).into()),
        ("f32 by columns", (&single_by_columns).into()),
    ];
    if case.offsets.is_none() {
        layouts.push(("sparse", (&sparse).into()));
        layouts.push(("some sparse rows", Matrix::Sparse(stacked.slice_outer(rows..))));
    }

    let weights = case.weights();
    let scattered = Vec::from_iter((0..rows + 3).map(|i| (i * i * 7 + rows - 1) % rows));
    let (span, last) = (Batch::Span(rows / 3, rows - rows / 4), Batch::Span(rows - 1, rows));
    for batch in [Batch::All, span, last, Batch::List(&scattered)] {
        let expected = case.expected(&weights, batch);
        let margins = Vec::from_iter(
            (0..batch.count(rows)).flat_map(|i| case.margins(&weights, batch.row(i))),
        );
        let tolerance = if case.summed { 1e-14 * (rows + 100) as f64 } else { 1e-12 };
        for &(layout, x) in &layouts {
            let (problem, what) =
                (case.on(x), format!("{case}, {layout}, {} rows", batch.count(rows)));
            assert_close(&evaluate(&problem, &weights, batch), &expected, tolerance, &what);
            assert_close(
                &[problem.evaluate(&weights, batch, None)],
                &expected[..1],
                tolerance,
                &what,
            );
            assert_close(
                problem.margins(&weights, batch).as_slice().unwrap(),
                &margins,
                1e-12,
                &what,
            );
        }
    }
}

#[test]
fn every_width_meets_every_remainder_of_rows() {
    for loss in LOSSES {
        for columns in 0..=33 {
            (1..=9).chain(31..=41).for_each(|rows| check(&Case::new(loss, rows, columns)));
        }
    }
}

#[test]
fn every_length_of_a_last_block() {
    for loss in LOSSES {
        for columns in [3, 57, 70, 130] {
            (1..=70).for_each(|rows| check(&Case::new(loss, rows, columns)));
        }
    }
}

#[test]
fn row_weights_offsets_intercepts_and_sums_combine() {
    for loss in LOSSES {
        for columns in (1..=17).chain([63, 64, 65]) {
            for rows in [1, 8, 13, 45] {
                Case::new(loss, rows, columns).variants().for_each(|case| check(&case));
            }
        }
    }
}

#[test]
fn inputs_large_enough_for_threads() {
    for loss in LOSSES {
        for (rows, columns) in [(20_011, 2), (3001, 101), (301, 2051)] {
            Case::new(loss, rows, columns).variants().step_by(5).for_each(|case| check(&case));
        }
    }
}

#[test]
fn softmax_with_any_number_of_classes() {
    for classes in (2..=17).chain([100]) {
        check(&Case::new(Loss::Softmax(classes), 43, 11));
    }
}

#[test]
fn gradients_match_finite_differences() {
    for loss in LOSSES {
        for case in Case::new(loss, 29, 10).variants() {
            let checked = check_gradient(&case.on(&case.x), case.weights()).unwrap();
            assert!(checked.passed, "{case}: {checked}");
        }
    }
}

#[test]
fn f32_weights_give_the_f64_result_rounded() {
    for loss in LOSSES {
        for case in Case::new(loss, 45, 13).variants() {
            let single = Vec::from_iter(case.weights().iter().map(|&w| w as f32));
            let expected =
                case.expected(&Vec::from_iter(single.iter().map(|&w| w.into())), Batch::All);
            let mut gradient = vec![f32::NAN; single.len()];
            let loss = case.on(&case.x).loss_and_gradient(&single, &mut gradient);
            assert_close(&[loss], &expected[..1], 1e-12, &case);
            assert_close(
                &Vec::from_iter(gradient.into_iter().map(f64::from)),
                &expected[1..],
                2e-7,
                &case,
            );
        }
    }
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    for loss in LOSSES {
        for (rows, columns) in [(50_021, 5), (9001, 101), (701, 1500)] {
            let case = Case::new(loss, rows, columns);
            let (sparse, weights) = (case.sparse(), case.weights());
            let backwards = Vec::from_iter((0..rows).rev());
            for problem in [case.on(&case.x), case.on(&sparse)] {
                let bits = || {
                    let sums = [Batch::All, Batch::List(&backwards)]
                        .map(|batch| evaluate(&problem, &weights, batch));
                    let margins = problem.margins(&weights, Batch::All);
                    Vec::from_iter(
                        sums.iter().flatten().chain(&margins).map(|value| value.to_bits()),
                    )
                };
                let alone = on_threads(1, bits);
                for threads in [2, 3, 7] {
                    assert!(on_threads(threads, bits) == alone, "{case} on {threads} threads");
                }
            }
        }
    }
}

#[test]
fn a_sum_over_rows_adds_each_row_once() {
    for (rows, work) in [(0, 1), (1, usize::MAX), (5, 1 << 20), (1000, 1), (100_003, 50)] {
        let mut total = [1.0, 0.0];
        sum_over_rows(rows, work, &mut total, |range, total| {
            total[0] += range.len() as f64;
            total[1] += range.sum::<usize>() as f64;
        });
        assert_eq!(total, [1.0 + rows as f64, (0..rows).sum::<usize>() as f64]);
    }
}

#[test]
fn a_row_of_weight_two_counts_twice() {
    for loss in LOSSES {
        let case = Case::new(loss, 4, 3);
        let (problem, weights) = (case.on(&case.x), case.weights());
        let repeated = evaluate(&problem, &weights, Batch::List(&[0, 0, 2, 3, 3, 3]));
        let weighted = problem.weighted(vec![2.0, 0.0, 1.0, 3.0]).unwrap();
        assert_close(&evaluate(&weighted, &weights, Batch::All), &repeated, 1e-14, &case);
    }
}

#[test]
fn targets_may_be_f32_or_strided() {
    let case = Case::new(Loss::Logistic, 21, 3);
    let (single, table) =
        (case.y.mapv(|y| y as f32), Array2::from_shape_fn((21, 2), |(i, _)| case.y[i]));
    for problem in [Linear::logistic(&case.x, &single), Linear::logistic(&case.x, table.column(1))]
    {
        assert_eq!(problem.unwrap().loss(&case.weights()), case.on(&case.x).loss(&case.weights()));
    }
}

#[test]
fn a_matrix_gives_the_margins_of_several_models() {
    let x = Case::new(Loss::Squared, 37, 11).x;
    let models = normal(12 * 4, 5).into_shape_with_order((12, 4)).unwrap().reversed_axes();
    let expected = x.dot(&models.slice(s![.., 1..]).t()) + models.column(0);
    let found = Matrix::from(&x).margins(&models).unwrap();
    assert_close(&found.flatten().to_vec(), &expected.flatten().to_vec(), 1e-13, "margins");
}

#[test]
fn penalties_leave_each_intercept_alone() {
    let case = Case::new(Loss::Softmax(3), 5, 2);
    let factors = |problem: Linear| {
        problem
            .zeros()
            .indexed_iter()
            .map(|(i, _)| Objective::<f64>::penalty_factor(&problem, i))
            .collect::<Vec<_>>()
    };
    assert_eq!(factors(case.on(&case.x)), [0.0, 1.0, 1.0].repeat(3));
    assert_eq!(aview1(&factors(case.on(&case.x).without_intercept())).sum(), 6.0);
}

//! Descent on rows that are spread over ranks takes the steps of one process.

use gd_data::{Generator, InOrder, Shuffled, ndarray::s};
use gd_mpi::Spread;
use gd_mpi::gd_core::{
    AnyMethod, Descent, Error, Lbfgs, Method, Objective, Stride, function, try_batched,
};
use gd_mpi::gd_ranks::on_threads;
use gd_problems::{Linear, Loss};

/// Where the shares end: they are uneven, and the second is empty.
const EDGES: [usize; 5] = [0, 7, 7, 150, 200];

/// The ends of penalised runs of every method: on all rows, and in shuffled and ordered batches.
fn ends(objective: &dyn Objective) -> Vec<f64> {
    let mut ends = vec![];
    for name in AnyMethod::NAMES {
        let method: AnyMethod = name.parse().unwrap();
        let descent = || Descent::new(objective, method).l2(0.1).max_steps(12);
        if method.stride() == Stride::Searched {
            ends.extend(descent().minimize([0.0; 4]).unwrap().point);
            continue;
        }
        let descent = || descent().rate(0.002);
        ends.extend(descent().minimize([0.0; 4]).unwrap().point);
        ends.extend(descent().batches(Shuffled::new(32, 1)).minimize([0.0; 4]).unwrap().point);
        ends.extend(descent().batches(InOrder(45)).minimize([0.0; 4]).unwrap().point);
    }
    ends
}

#[test]
fn every_method_takes_the_steps_of_one_process() {
    let data = Generator::new(200, 3).seed(3).classification().unwrap();
    let weights = Vec::from_iter((0..200).map(|row| 1.0 + f64::from(row) / 10.0));
    for is_sum in [false, true] {
        let of = |rows: std::ops::Range<usize>| {
            let (x, y) = (data.x.slice(s![rows.clone(), ..]), data.y.slice(s![rows.clone()]));
            let mean = Linear::new(Loss::Logistic, x, y).ok()?.weighted(&weights[rows]).ok()?;
            Some(if is_sum { mean.summed() } else { mean })
        };
        let expected = ends(&of(0..200).unwrap());
        let found = on_threads(4, |ranks| {
            let rows = EDGES[ranks.rank()]..EDGES[ranks.rank() + 1];
            let spread = Spread::new::<f64>(of(rows.clone()), &*ranks).unwrap();
            ends(&spread.weighted(weights[rows].iter().sum()))
        });
        assert!(found.iter().all(|ends| *ends == found[0]));
        for (found, expected) in found[0].iter().zip(&expected) {
            assert!((found - expected).abs() < 1e-7, "{found} is not {expected}");
        }
    }
}

#[test]
fn a_failure_on_one_rank_ends_the_run_on_all() {
    let messages = on_threads(3, |ranks| {
        let share = try_batched(5, |w, _, gradient| {
            gradient[0] = w[0] - 9.0;
            if ranks.rank() == 1 && w[0] > 4.0 {
                Err("too far".into())
            } else {
                Ok(gradient[0].powi(2) / 2.0)
            }
        });
        let spread = Spread::new(Some(share), &*ranks).unwrap();
        Descent::new(&spread, Lbfgs::default()).minimize([0.0]).unwrap_err().to_string()
    });
    assert_eq!(messages, ["the objective failed: too far"; 3]);
}

#[test]
fn shares_need_rows_and_one_dimension() {
    on_threads(2, |ranks| {
        let no_rows = Spread::new(Some(function(|w| w[0])), &*ranks);
        assert_eq!(no_rows.err(), Some(Error::NoRows));
        let data = Generator::new(5, 1 + ranks.rank()).regression().unwrap();
        let unlike = Spread::new::<f64>(Linear::least_squares(&data.x, &data.y).ok(), &*ranks);
        assert!(matches!(unlike.err(), Some(Error::Length { expected: 3, found: 2, .. })));
    });
}

//! `gd-fit` through its public interface.

mod cross_validation;
mod curves;
mod families;
mod hard_data;
mod methods;
mod models;
mod optimum;
mod oracle;
mod promise;
mod ranks;
mod separation;

use gd_fit::ndarray::{Array1, Array2, Axis};
use gd_fit::{Loss, Model, SparseMatrix, Status, sprs};
use rand::{Rng, SeedableRng};

struct Random(rand_chacha::ChaCha8Rng);

impl Random {
    fn new(seed: u64) -> Self {
        Self(SeedableRng::seed_from_u64(seed))
    }

    fn normal(&mut self) -> f64 {
        self.0.sample(rand_distr::StandardNormal)
    }

    fn normals(&mut self, count: usize) -> Array1<f64> {
        Array1::from_shape_simple_fn(count, || self.normal())
    }
}

/// `x`, and then an indicator for each level but the first.
fn append_levels(x: &SparseMatrix, levels: usize, level: impl Fn(usize) -> usize) -> SparseMatrix {
    let mut cells = sprs::TriMatI::<f64, u32>::new((x.rows(), x.cols() + levels - 1));
    x.iter().for_each(|(&value, (i, j))| cells.add_triplet(i as usize, j as usize, value));
    (0..x.rows())
        .filter(|&i| level(i) > 0)
        .for_each(|i| cells.add_triplet(i, x.cols() + level(i) - 1, 1.0));
    cells.to_csr()
}

fn with_levels(x: &Array2<f64>, levels: usize, level: impl Fn(usize) -> usize) -> SparseMatrix {
    append_levels(&sparse(x), levels, level)
}

fn sparse(x: &Array2<f64>) -> SparseMatrix {
    SparseMatrix::csr_from_dense(x.view(), 0.0)
}

/// Classes 0 to `classes - 1`, by cutting noisy values into equally wide ranges.
fn cut(values: &Array1<f64>, classes: usize) -> Array1<f64> {
    values.mapv(|value| (value + classes as f64 / 2.0).floor().clamp(0.0, classes as f64 - 1.0))
}

#[track_caller]
fn assert_close<'a>(
    found: impl IntoIterator<Item = &'a f64>,
    expected: impl IntoIterator<Item = &'a f64>,
    tolerance: f64,
) {
    let (found, expected) = (Vec::from_iter(found), Vec::from_iter(expected));
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.into_iter().zip(expected) {
        assert!(
            (found - expected).abs() <= tolerance * (1.0 + expected.abs()),
            "{found} is not {expected}"
        );
    }
}

/// Checks, with plain ndarray expressions, that the model has converged, that its objective is the
/// documented one, and that no slope is left, in units of each column's spread.
#[track_caller]
fn assert_optimal(model: &Model, x: &Array2<f64>, y: &Array1<f64>, tolerance: f64) {
    assert_eq!(model.status, Status::Converged, "{model}");
    let mut slopes = x.dot(&model.coefficients.t()) + &model.intercepts;
    let mut loss = 0.0;
    for (mut z, &y) in slopes.rows_mut().into_iter().zip(y) {
        let class = model.classes.iter().position(|&class| class == y).unwrap_or(0);
        match model.loss() {
            Loss::Squared => {
                z[0] -= y;
                loss += z[0] * z[0] / 2.0;
            }
            Loss::Logistic => {
                let sign = 1.0 - 2.0 * class as f64;
                loss += (sign * z[0]).max(0.0) + (-z[0].abs()).exp().ln_1p();
                z[0] = sign / (1.0 + (-sign * z[0]).exp());
            }
            Loss::Softmax(_) => {
                z -= z.fold(f64::MIN, |a, &b| a.max(b));
                let total = z.exp().sum();
                loss += total.ln() - z[class];
                z.mapv_inplace(|z| z.exp() / total);
                z[class] -= 1.0;
            }
            other => panic!("{other:?} has tests of its own"),
        }
    }
    let (rows, w) = (y.len() as f64, &model.coefficients);
    let objective = loss / rows + model.l1 * w.abs().sum() + model.l2 / 2.0 * w.pow2().sum();
    assert_close([&model.objective], [&objective], 1e-9);

    let allowed = tolerance * objective.sqrt() + 1e-11;
    assert!(
        slopes.sum_axis(Axis(0)).iter().all(|sum| (sum / rows).abs() <= allowed),
        "an intercept has slope"
    );
    let gradient = slopes.t().dot(&(x - x.mean_axis(Axis(0)).unwrap())) / rows + model.l2 * w;
    let spreads = x.std_axis(Axis(0), 0.0) + model.l2.sqrt();
    for ((output, j), &g) in gradient.indexed_iter() {
        let w = w[[output, j]];
        let left =
            if w == 0.0 { (g.abs() - model.l1).max(0.0) } else { (g + model.l1.copysign(w)).abs() };
        assert!(left <= allowed * spreads[j] + 1e-14, "column {j} has slope {left:e}");
    }
}

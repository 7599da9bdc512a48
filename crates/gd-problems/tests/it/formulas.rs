//! Seeded cases, and the textbook formulas, one number at a time, that the kernels are held to.

use gd_data::Generator;
use gd_problems::gd_core::Batch;
use gd_problems::ndarray::{Array1, Array2, s};
use gd_problems::{Linear, Loss, Matrix, SparseMatrix, sprs::TriMatI};

pub const LOSSES: [Loss; 3] = [Loss::Squared, Loss::Logistic, Loss::Softmax(3)];

/// Standard normal numbers.
pub fn normal(count: usize, seed: u64) -> Array1<f64> {
    Generator::new(count + 1, 1).seed(seed).regression().unwrap().x.slice_move(s![1.., 0])
}

#[derive(Clone)]
pub struct Case {
    pub loss: Loss,
    /// About a third of the values are 0, and `f32` holds all of them exactly.
    pub x: Array2<f64>,
    pub y: Array1<f64>,
    pub row_weights: Option<Array1<f64>>,
    pub offsets: Option<Vec<f64>>,
    pub intercept: bool,
    pub summed: bool,
}

impl Case {
    pub fn new(loss: Loss, rows: usize, columns: usize) -> Self {
        let seed = (1000 * rows + columns) as u64;
        let values = normal(rows * columns, seed)
            .mapv(|x| if x.abs() < 0.4 { 0.0 } else { x as f32 as f64 });
        let y = normal(rows, !seed).mapv(|y| match loss {
            Loss::Squared => y,
            _ => (1000.0 * y.abs()).floor() % loss.outputs().max(2) as f64,
        });
        let x = values.into_shape_with_order((rows, columns)).unwrap();
        Self { loss, x, y, row_weights: None, offsets: None, intercept: true, summed: false }
    }

    /// This case with every combination of row weights, offsets, intercept and sum.
    pub fn variants(&self) -> impl Iterator<Item = Self> {
        (0..16).map(|bits| Self {
            row_weights: (bits & 1 > 0)
                .then(|| (0..self.y.len()).map(|i| [2.5, 0.0, 1.0][i % 3]).collect()),
            offsets: (bits & 2 > 0).then(|| normal(self.x.ncols(), 2).to_vec()),
            intercept: bits & 4 > 0,
            summed: bits & 8 > 0,
            ..self.clone()
        })
    }

    pub fn sparse(&self) -> SparseMatrix {
        let mut cells = TriMatI::<f64, u32>::new(self.x.dim());
        let stored = self.x.indexed_iter().filter(|(_, x)| **x != 0.0);
        stored.for_each(|((i, j), &x)| cells.add_triplet(i, j, x));
        cells.to_csr()
    }

    /// The problem on `x`, which holds this case's values in some layout.
    pub fn on<'a>(&'a self, x: impl Into<Matrix<'a>>) -> Linear<'a> {
        let mut problem = Linear::new(self.loss, x, &self.y).unwrap();
        if let Some(weights) = &self.row_weights {
            problem = problem.weighted(weights).unwrap();
        }
        if let Some(offsets) = &self.offsets {
            problem = problem.centred(offsets.clone()).unwrap();
        }
        problem = if self.intercept { problem } else { problem.without_intercept() };
        if self.summed { problem.summed() } else { problem }
    }

    /// Weights that give margins near 1 in size.
    pub fn weights(&self) -> Vec<f64> {
        let width = self.row(0).len();
        (normal(self.loss.outputs() * width, 3) / (width as f64).sqrt()).to_vec()
    }

    fn row(&self, i: usize) -> Vec<f64> {
        let offset = |j: usize| self.offsets.as_ref().map_or(0.0, |offsets| offsets[j]);
        let values = (0..self.x.ncols()).map(|j| self.x[[i, j]] - offset(j));
        self.intercept.then_some(1.0).into_iter().chain(values).collect()
    }

    pub fn margins(&self, weights: &[f64], i: usize) -> Vec<f64> {
        let row = self.row(i);
        weights.chunks(row.len()).map(|w| w.iter().zip(&row).map(|(w, x)| w * x).sum()).collect()
    }

    /// The loss on `batch`, followed by its gradient.
    pub fn expected(&self, weights: &[f64], batch: Batch) -> Vec<f64> {
        let count = batch.count(self.y.len());
        let row_weights = self.row_weights.clone().unwrap_or(Array1::ones(self.y.len()));
        let factor = match (self.summed, self.loss) {
            (false, _) => 1.0 / (count as f64 * row_weights.mean().unwrap()),
            (true, Loss::Squared) => 2.0,
            (true, _) => 1.0,
        };
        let mut total = vec![0.0; 1 + weights.len()];
        for i in (0..count).map(|place| batch.row(place)) {
            let (row, z, y) = (self.row(i), self.margins(weights, i), self.y[i]);
            let (loss, slopes) = match self.loss {
                Loss::Squared => ((z[0] - y).powi(2) / 2.0, vec![z[0] - y]),
                Loss::Logistic => {
                    let p = 1.0 / (1.0 + (-z[0]).exp());
                    (-(y * p.ln() + (1.0 - y) * (1.0 - p).ln()), vec![p - y])
                }
                Loss::Softmax(_) => {
                    let sum: f64 = z.iter().map(|z| z.exp()).sum();
                    let slope = |k: usize| z[k].exp() / sum - f64::from(k == y as usize);
                    (sum.ln() - z[y as usize], (0..z.len()).map(slope).collect())
                }
                other => panic!("{other:?} has tests of its own"),
            };
            let gradient = slopes.iter().flat_map(|slope| row.iter().map(move |x| slope * x));
            for (total, term) in total.iter_mut().zip([loss].into_iter().chain(gradient)) {
                *total += factor * row_weights[i] * term;
            }
        }
        total
    }
}

impl std::fmt::Display for Case {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { loss, intercept, summed, .. } = self;
        let (shape, weighted, centred) =
            (self.x.dim(), self.row_weights.is_some(), self.offsets.is_some());
        write!(
            f,
            "{loss:?} {shape:?}, weighted {weighted}, centred {centred}, intercept {intercept}, summed {summed}"
        )
    }
}

/// The problem's loss on `batch`, followed by its gradient, which must overwrite what was there.
pub fn evaluate(problem: &Linear, weights: &[f64], batch: Batch) -> Vec<f64> {
    let mut found = vec![f64::NAN; 1 + weights.len()];
    found[0] = problem.evaluate(weights, batch, Some(&mut found[1..]));
    found
}

/// Each value must be within `tolerance` of its own size or of 1, whichever is more.
#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, what: impl std::fmt::Display) {
    assert_eq!(found.len(), expected.len(), "{what}");
    for (i, (found, expected)) in found.iter().zip(expected).enumerate() {
        let close = (found - expected).abs() <= tolerance * expected.abs().max(1.0);
        assert!(close, "{what}: value {i} is {found}, not {expected}");
    }
}

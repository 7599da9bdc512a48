//! The workloads that the benchmarks share with the comparison in `peers/`.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use gd_core::{Batch, Objective};
use gd_data::Generator;
use gd_fit::{Fit, Model, Status};
use gd_problems::{Linear, Loss, Matrix, Quadratic, SparseMatrix};
use ndarray::{Array1, Array2, aview1};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Gumbel, StandardNormal};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// The trials of a binomial row.
const TRIALS: usize = 10;

/// What the columns of a matrix are like.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Columns {
    /// Standard normal, with this correlation between neighbours.
    Normal(f64),
    /// Correlated by 0.5, with spreads from 0.01 to 1,000 and means of up to ten spreads.
    RawUnits,
    /// About 60 ones a row, in columns whose frequencies follow Zipf's law, as words do.
    Sparse,
    /// The shape of a year's flights: four numbers, and the indicators of 16 carriers, 3 origins, 104
    /// destinations and as many aircraft as fill the columns.
    Flights,
}

/// Rows, columns, what the columns are like, and the loss that the targets suit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe(pub usize, pub usize, pub Columns, pub Loss);

/// A matrix of either kind.
#[expect(missing_docs, reason = "the names say it")]
pub enum Features {
    Dense(Array2<f64>),
    Sparse(SparseMatrix),
}

/// Features and targets.
#[expect(missing_docs, reason = "the names say it")]
pub struct Data {
    pub x: Features,
    pub y: Array1<f64>,
}

impl Recipe {
    /// The same data on every run, with targets drawn from the model that the loss assumes.
    pub fn generate(self) -> Data {
        let Self(rows, columns, kind, loss) = self;
        let random = &mut ChaCha8Rng::seed_from_u64(1);
        let normal = |rho| Generator::new(rows, columns).correlation(rho).regression().unwrap().x;
        let mut data = Data {
            x: match kind {
                Columns::Normal(rho) => Features::Dense(normal(rho)),
                Columns::RawUnits => Features::Dense(normal(0.5)),
                Columns::Sparse => Features::Sparse(words(rows, columns, random)),
                Columns::Flights => Features::Sparse(flights(rows, columns, random)),
            },
            y: Array1::zeros(0),
        };
        let size = 2.0 / (data.matrix().values_per_row() as f64).sqrt();
        let truth = Array2::from_shape_simple_fn((loss.outputs(), 1 + columns), || {
            size * random.sample::<f64, _>(StandardNormal)
        });
        let margins = data.matrix().margins(&truth).unwrap();
        // The class whose margin is largest after Gumbel noise is a draw from the softmax.
        let gumbel = Gumbel::new(0.0, 1.0).unwrap();
        data.y = margins.map_axis(ndarray::Axis(1), |z| match loss {
            Loss::Squared => z[0] + random.sample::<f64, _>(StandardNormal),
            Loss::Logistic => f64::from(z[0] + random.sample(gumbel) > random.sample(gumbel)),
            Loss::Binomial => {
                (0..TRIALS).filter(|_| z[0] + random.sample(gumbel) > random.sample(gumbel)).count()
                    as f64
                    / TRIALS as f64
            }
            Loss::Poisson => random.sample(rand_distr::Poisson::new((z[0] / 4.0).exp()).unwrap()),
            Loss::Gamma => {
                (z[0] / 4.0).exp() * random.sample(rand_distr::Gamma::new(2.0, 0.5).unwrap())
            }
            Loss::Softmax(_) => {
                let noisy = z.iter().map(|z| z + random.sample(gumbel)).enumerate();
                noisy.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0 as f64
            }
        });
        if let (Columns::RawUnits, Features::Dense(x)) = (kind, &mut data.x) {
            *x += &Array1::from_shape_simple_fn(columns, || random.random_range(-10.0..10.0));
            *x *= &Array1::from_shape_simple_fn(columns, || {
                10f64.powf(random.random_range(-2.0..3.0))
            });
        }
        data
    }
}

fn words(rows: usize, columns: usize, random: &mut impl Rng) -> SparseMatrix {
    let (mut starts, mut indices) = (vec![0], vec![]);
    for _ in 0..rows {
        let mut row =
            [0; 72].map(|_| (columns as f64 + 1.0).powf(random.random()) as u32 - 1).to_vec();
        row.sort_unstable();
        row.dedup();
        indices.extend(row);
        starts.push(indices.len());
    }
    let ones = vec![1.0; indices.len()];
    SparseMatrix::new((rows, columns), starts, indices, ones)
}

fn flights(rows: usize, columns: usize, random: &mut impl Rng) -> SparseMatrix {
    const NUMBERS: u32 = 4;
    let few = [16, 3, 104];
    let aircraft = columns as u32 + 1 - NUMBERS - few.iter().map(|levels| levels - 1).sum::<u32>();
    let (mut starts, mut indices, mut values) = (vec![0], vec![], vec![]);
    for _ in 0..rows {
        indices.extend(0..NUMBERS);
        values.extend((0..NUMBERS).map(|_| 3.0 + random.sample::<f64, _>(StandardNormal)));
        let mut first = NUMBERS;
        for levels in few.into_iter().chain([aircraft]) {
            // Some levels are far more common than others, and the first has no column.
            let level = (random.random::<f64>().powi(2) * f64::from(levels)) as u32;
            indices.extend(level.checked_sub(1).map(|level| first + level));
            first += levels - 1;
        }
        values.resize(indices.len(), 1.0);
        starts.push(indices.len());
    }
    SparseMatrix::new((rows, columns), starts, indices, values)
}

impl Data {
    /// The features, as the crates take them.
    pub fn matrix(&self) -> Matrix<'_> {
        match &self.x {
            Features::Dense(x) => x.into(),
            Features::Sparse(x) => x.into(),
        }
    }

    /// A linear model of these data.
    pub fn problem(&self, loss: Loss) -> Linear<'_> {
        Linear::new(loss, self.matrix(), &self.y).unwrap()
    }

    /// Sums the stored values, on all threads and with the widest vectors: what any pass costs at least.
    pub fn plain_read(&self) -> f64 {
        let values = match &self.x {
            Features::Dense(x) => x.as_slice_memory_order().unwrap(),
            Features::Sparse(x) => x.data(),
        };
        values.par_chunks((values.len() / 16).max(1 << 16).next_multiple_of(64)).map(sum).sum()
    }
}

/// Reads several parts at once, which keeps more requests to memory in flight than one stream does.
fn sum(values: &[f64]) -> f64 {
    const STREAMS: usize = 4;
    let vectors = values.as_chunks::<8>().0;
    let length = vectors.len() / STREAMS;
    let streams: [_; STREAMS] = std::array::from_fn(|i| &vectors[i * length..][..length]);
    let rest = &values[STREAMS * length * 8..];
    dispatch!(Level::new(), simd => {
        let mut sums = [f64x8::splat(simd, 0.0); STREAMS];
        for i in 0..length {
            for (sum, stream) in sums.iter_mut().zip(streams) {
                *sum += f64x8::load_array_ref(simd, &stream[i]);
            }
        }
        sums.iter().flat_map(|sum| **sum).sum::<f64>() + rest.iter().sum::<f64>()
    })
}

/// Weights of a moderate size at which to evaluate `problem`.
pub fn some_weights(problem: &Linear) -> Array1<f64> {
    let count = problem.zeros().len();
    Array1::linspace(-1.0, 2.0, count) / (count as f64).sqrt()
}

/// A diagonal quadratic form: so cheap that the time of a step is the method's own.
pub struct Bowl(Quadratic);

impl Bowl {
    /// The form whose diagonal rises evenly on a log scale from 1 to `condition_number`.
    pub fn new(dimension: usize, condition_number: f64) -> Self {
        let diagonal = Array1::geomspace(1.0, condition_number, dimension).unwrap();
        Self(Quadratic::diagonal(diagonal).unwrap())
    }
}

impl Objective for Bowl {
    #[inline]
    fn loss(&self, weights: &[f64]) -> f64 {
        self.0.loss(weights)
    }

    #[inline]
    fn gradient(&self, weights: &[f64], batch: Batch<'_>, gradient: &mut [f64]) {
        self.0.gradient(weights, batch, gradient);
    }

    /// Some methods want the loss at every step, and should not pay a second evaluation for it.
    #[inline]
    fn loss_and_gradient(&self, weights: &[f64], gradient: &mut [f64]) -> f64 {
        self.gradient(weights, Batch::All, gradient);
        aview1(weights).dot(&aview1(gradient)) / 2.0
    }
}

/// A fit with default settings.
pub fn fit(loss: Loss, (l1, l2): (f64, f64), x: Matrix, y: &Array1<f64>) -> Model {
    let fit = match loss {
        Loss::Squared => Fit::linear(),
        Loss::Logistic | Loss::Softmax(_) => Fit::logistic(),
        Loss::Binomial => Fit::binomial(),
        Loss::Poisson => Fit::poisson(),
        Loss::Gamma => Fit::gamma(),
    };
    let model = fit.l1(l1).l2(l2).run(x, y).unwrap();
    assert_eq!(model.status, Status::Converged, "the time of an unfinished fit means nothing");
    model
}

//! The workloads that the benchmarks share with the comparison in `peers/`.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use gd_core::{Batch, Objective};
use gd_data::Generator;
use gd_fit::{Curve, Fit, Model, Status};
use gd_problems::{Linear, Loss, Matrix, Quadratic, SparseMatrix};
use ndarray::{Array1, Array2, Axis, aview1};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Gumbel, StandardNormal};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The trials of a binomial row.
const TRIALS: usize = 10;
/// The columns of numbers that come before any text columns.
const NUMBERS: usize = 4;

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
    /// Four numbers, and a text column with as many levels as fill the columns.
    Levels,
    /// The same, after a text column of 2,000 levels.
    TwoLevels,
    /// Like `Normal`, but standardised, and only this many columns matter. The noise is a third of the
    /// signal, and the targets' unit is such that the lasso keeps no column from an L1 weight of 1 on.
    FewMatter(f64, usize),
    /// Times from 0 to 20, whose targets are 2500·exp(−t/3) + 40 and noise.
    Decay,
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
    /// The indicators of each text column. Its first level has none.
    pub fn factors(self) -> Vec<Range<usize>> {
        let leading: &[usize] = match self.2 {
            Columns::Flights => &[16, 3, 104],
            Columns::Levels => &[],
            Columns::TwoLevels => &[2000],
            _ => return vec![],
        };
        let mut edges = vec![NUMBERS];
        for levels in leading {
            edges.push(edges[edges.len() - 1] + levels - 1);
        }
        edges.push(self.1);
        edges.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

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
                Columns::Flights | Columns::Levels | Columns::TwoLevels => {
                    Features::Sparse(levels(self, random))
                }
                Columns::FewMatter(rho, count) => return few_matter(normal(rho), count, random),
                Columns::Decay => return decay(rows, random),
            },
            y: Array1::zeros(0),
        };
        let size = 2.0 / (data.matrix().values_per_row() as f64).sqrt();
        let truth = Array2::from_shape_simple_fn((loss.outputs(), 1 + columns), || {
            size * random.sample::<f64, _>(StandardNormal)
        });
        let mut margins = data.matrix().margins(&truth).unwrap();
        if !self.factors().is_empty() {
            // The numbers' means would make one class rare.
            margins -= margins.mean().unwrap();
        }
        // The class whose margin is largest after Gumbel noise is a draw from the softmax.
        let gumbel = Gumbel::new(0.0, 1.0).unwrap();
        data.y = margins.map_axis(Axis(1), |z| match loss {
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

fn levels(recipe @ Recipe(rows, columns, ..): Recipe, random: &mut impl Rng) -> SparseMatrix {
    let factors = recipe.factors();
    let (mut starts, mut indices, mut values) = (vec![0], vec![], vec![]);
    for _ in 0..rows {
        indices.extend(0..NUMBERS as u32);
        values.extend((0..NUMBERS).map(|_| 3.0 + random.sample::<f64, _>(StandardNormal)));
        for factor in &factors {
            // Some levels are far more common than others.
            let level = (random.random::<f64>().powi(2) * (factor.len() + 1) as f64) as usize;
            indices.extend(level.checked_sub(1).map(|level| (factor.start + level) as u32));
        }
        values.resize(indices.len(), 1.0);
        starts.push(indices.len());
    }
    SparseMatrix::new((rows, columns), starts, indices, values)
}

fn few_matter(mut x: Array2<f64>, count: usize, random: &mut impl Rng) -> Data {
    x -= &x.mean_axis(Axis(0)).unwrap();
    x /= &x.std_axis(Axis(0), 0.0);
    let (mut normal, spacing) = (|| random.sample::<f64, _>(StandardNormal), x.ncols() / count);
    let truth = Array1::from_shape_fn(x.ncols(), |j| if j % spacing == 0 { normal() } else { 0.0 });
    let noise = truth.dot(&truth).sqrt() / 3.0;
    let y = x.dot(&truth).mapv(|signal| signal + noise * normal());
    let strongest = y.dot(&x).fold(0.0, |most: f64, sum| most.max(sum.abs())) / y.len() as f64;
    Data { x: Features::Dense(x), y: y / strongest }
}

fn decay(rows: usize, random: &mut impl Rng) -> Data {
    let x = Array2::from_shape_simple_fn((rows, 1), || random.random_range(0.0..20.0));
    let signal = x.column(0).mapv(|t: f64| 2500.0 * (-t / 3.0).exp() + 40.0);
    let y = signal.mapv(|signal| signal + 20.0 * random.sample::<f64, _>(StandardNormal));
    Data { x: Features::Dense(x), y }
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

/// The default fit of the model that `recipe` suits, which is told of its text columns.
pub fn fit<'a>(recipe: Recipe) -> Fit<'a> {
    let fit = match recipe.3 {
        Loss::Squared => Fit::linear(),
        Loss::Logistic | Loss::Softmax(_) => Fit::logistic(),
        Loss::Binomial => Fit::binomial(),
        Loss::Poisson => Fit::poisson(),
        Loss::Gamma => Fit::gamma(),
    };
    recipe.factors().into_iter().fold(fit, |fit, factor| fit.factor(factor, "first"))
}

/// The curve of [`Columns::Decay`], whose parameters are a, c and tau.
pub fn decay_curve<'a>(start: Option<[f64; 3]>) -> Curve<'a> {
    let curve = Curve::formula("y = a*exp(-x/tau) + c").unwrap();
    let starts = ["a", "c", "tau"].into_iter().zip(start.into_iter().flatten());
    starts.fold(curve, |curve, (name, value)| curve.start(name, value))
}

/// The model of a fit, which must have converged.
pub fn converged(result: Result<Model, gd_fit::Error>) -> Model {
    let model = result.unwrap();
    assert_eq!(model.status, Status::Converged, "the time of an unfinished fit means nothing");
    model
}

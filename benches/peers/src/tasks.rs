//! The table: what is timed, on which data, against whom, and the target.

use gd_benches::{Columns, Recipe};
use gd_problems::Loss;
use serde::{Deserialize, Serialize};

/// The work that every contender of a task does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Job {
    /// Minimises the mean loss + l1·‖w‖₁ + (l2/2)·‖w‖².
    Fit {
        l1: f64,
        l2: f64,
    },
    /// The same for a logistic model, from the CSV file on.
    FitCsv {
        l2: f64,
    },
    ReadCsv,
    Gradient {
        loss: Loss,
    },
    SgdEpoch {
        rate: f64,
        l2: f64,
    },
    AdamEpoch {
        rate: f64,
        batch: usize,
    },
    /// Steps on a quadratic form. The time is given for one step.
    Steps {
        dimension: usize,
        steps: u64,
        rate: f64,
        mu: f64,
    },
    /// The optimum is 0, which has no relative error, so all stop at the same gradient norm.
    Rosenbrock {
        dimension: usize,
        gradient_norm: f64,
    },
    AdamUpdate {
        dimension: usize,
        rate: f64,
    },
    /// Each figure shows plain descent on 20x² + y², and is saved in 1280 × 720 pixels.
    LossCurve {
        steps: u64,
    },
    Contours {
        steps: u64,
    },
    Animation {
        steps: u64,
    },
}

pub struct Task {
    pub name: String,
    pub job: Job,
    pub data: Option<Recipe>,
    /// Each is a peer's name and one of its solvers. For a fit, the first also finds the optimum, and
    /// the earlier a quick one comes, the sooner the slow ones are given up.
    pub solvers: &'static [&'static str],
    /// How many times faster than the fastest peer we mean to be.
    pub target: f64,
    /// Whether we must also come within [`READ_TARGET`] of a plain read.
    pub at_read_speed: bool,
}

/// The most time, in plain reads of the matrix, for a task that waits on memory.
pub const READ_TARGET: f64 = 1.25;
/// The tasks whose names begin so have this target for the geometric mean of their ratios.
pub const MEAN_TARGET: (&str, f64) = ("logistic-", 5.0);

const LOGISTIC: &[&str] = &[
    "scikit-learn newton-cholesky",
    "glum lbfgs",
    "glum irls-ls",
    "scikit-learn lbfgs",
    "scikit-learn newton-cg",
    "scikit-learn sag",
    "scikit-learn saga",
    "liblinear primal",
    "linfa lbfgs",
];
// linfa takes no sparse matrices, and the others' Newton solvers would need a 20 GB Hessian.
const SPARSE_LOGISTIC: &[&str] = &[
    "glum lbfgs",
    "liblinear primal",
    "scikit-learn newton-cg",
    "scikit-learn lbfgs",
    "scikit-learn sag",
    "scikit-learn saga",
];
const RIDGE: &[&str] = &[
    "scikit-learn cholesky",
    "scikit-learn lsqr",
    "scikit-learn sparse_cg",
    "glum closed-form",
    "glum lbfgs",
    "linfa descent",
    "linfa qr",
];
const LASSO: &[&str] = &[
    "scikit-learn gram",
    "scikit-learn descent",
    "scikit-learn lars",
    "glum irls-cd",
    "linfa descent",
];
// glum has no softmax.
const SOFTMAX: &[&str] = &[
    "scikit-learn newton-cg",
    "scikit-learn lbfgs",
    "scikit-learn newton-cholesky",
    "scikit-learn sag",
    "scikit-learn saga",
    "linfa lbfgs",
];
// JAX is several times slower on a matrix stored by columns.
const GRADIENT: &[&str] = &["NumPy by-rows", "NumPy by-columns", "JAX autodiff", "JAX by-hand"];

pub fn all() -> Vec<Task> {
    use {Columns::*, Job::*, Loss::*};
    let mut tasks = vec![];
    let mut add = |name: &str, job, data: Option<Recipe>, solvers, target| {
        let at_read_speed = matches!((job, data), (Gradient { .. }, Some(Recipe(1_000_000, ..))));
        tasks.push(Task { name: name.into(), job, data, solvers, target, at_read_speed });
    };
    let labelled = |rows, columns, kind| Some(Recipe(rows, columns, kind, Logistic));
    // The penalty of scikit-learn's default, C = 1.
    let usual = |rows: usize| Fit { l1: 0.0, l2: 1.0 / rows as f64 };

    for (name, rows, columns, kind, solvers) in [
        ("logistic-tall", 2_000_000, 5, Normal(0.0), LOGISTIC),
        ("logistic-independent", 200_000, 100, Normal(0.0), LOGISTIC),
        ("logistic-correlated", 200_000, 100, Normal(0.95), LOGISTIC),
        ("logistic-raw-units", 200_000, 100, RawUnits, LOGISTIC),
        ("logistic-wide-independent", 20_000, 1000, Normal(0.0), LOGISTIC),
        ("logistic-wide-correlated", 20_000, 1000, Normal(0.9), LOGISTIC),
        ("logistic-sparse", 200_000, 50_000, Sparse, SPARSE_LOGISTIC),
    ] {
        add(name, usual(rows), labelled(rows, columns, kind), solvers, 3.0);
    }

    let numbers = Some(Recipe(200_000, 100, Normal(0.5), Squared));
    add("least-squares", Fit { l1: 0.0, l2: 0.0 }, numbers, RIDGE, 2.0);
    add("ridge", Fit { l1: 0.0, l2: 0.01 }, numbers, &RIDGE[..RIDGE.len() - 1], 2.0);
    add("lasso", Fit { l1: 0.05, l2: 0.0 }, numbers, LASSO, 2.0);
    let flights = Some(Recipe(327_000, 4160, Flights, Squared));
    add("least-squares-levels", Fit { l1: 0.0, l2: 0.0 }, flights, &["SciPy direct"], 1.0);
    let classes = Some(Recipe(100_000, 50, Normal(0.5), Softmax(10)));
    add("softmax", usual(100_000), classes, SOFTMAX, 2.0);

    for (size, rows, columns, logistic_target) in
        [("small", 100_000, 20, 2.0), ("wide", 20_000, 2000, 2.0), ("large", 1_000_000, 100, 3.0)]
    {
        let data = labelled(rows, columns, Normal(0.0));
        for (name, loss, target) in
            [("squared", Squared, 2.0), ("logistic", Logistic, logistic_target)]
        {
            add(&format!("gradient-{size}-{name}"), Gradient { loss }, data, GRADIENT, target);
        }
    }

    let (sgd, peer) = (SgdEpoch { rate: 1e-3, l2: 1e-4 }, &["scikit-learn SGDClassifier"]);
    add("sgd-dense", sgd, labelled(1_000_000, 100, Normal(0.0)), peer, 4.0);
    add("sgd-sparse", sgd, labelled(200_000, 50_000, Sparse), peer, 2.0);
    let (adam, data) = (AdamEpoch { rate: 1e-3, batch: 64 }, labelled(200_000, 100, Normal(0.0)));
    add("adam-epoch", adam, data, &["optax scan", "torch fused"], 2.0);

    for (size, dimension, steps) in
        [("2", 2, 100_000), ("1e3", 1000, 10_000), ("1e6", 1_000_000, 100)]
    {
        // The rate is too small to reach the minimum, and with it the subnormal numbers.
        let job = |mu| Steps { dimension, steps, rate: 0.1 / steps as f64, mu };
        add(
            &format!("step-plain-{size}"),
            job(0.0),
            None,
            &["basin descent", "argmin landweber"],
            2.0,
        );
        // argmin has no momentum.
        add(&format!("step-momentum-{size}"), job(0.9), None, &["basin descent"], 2.0);
    }
    for dimension in [2, 100] {
        let job = Rosenbrock { dimension, gradient_norm: 1e-8 };
        add(&format!("rosenbrock-{dimension}"), job, None, &["basin lbfgs", "argmin lbfgs"], 2.0);
    }
    add(
        "adam-update",
        AdamUpdate { dimension: 10_000_000, rate: 1e-3 },
        None,
        &["torch fused"],
        1.0,
    );

    let table = labelled(1_040_000, 20, Normal(0.5));
    add("csv-read", ReadCsv, table, &["polars read_csv"], 1.0);
    let solvers = &["polars+scikit-learn newton-cholesky", "polars+scikit-learn lbfgs"];
    add("csv-fit", FitCsv { l2: 1.0 / 1_040_000.0 }, table, solvers, 2.0);

    add("figure-loss", LossCurve { steps: 100 }, None, &["matplotlib agg"], 2.0);
    add("figure-contours", Contours { steps: 50 }, None, &["matplotlib agg"], 2.0);
    add("figure-animation", Animation { steps: 50 }, None, &["matplotlib blit"], 2.0);
    tasks
}

impl Job {
    /// Whether the job is to find an optimum, at a tolerance that each solver has to be given.
    pub fn is_fit(self) -> bool {
        matches!(self, Self::Fit { .. } | Self::FitCsv { .. })
    }

    /// The L1 and L2 weights, if the answer is a model, which its objective then stands for.
    pub fn penalties(self) -> Option<(f64, f64)> {
        match self {
            Self::Fit { l1, l2 } => Some((l1, l2)),
            Self::FitCsv { l2 } | Self::SgdEpoch { l2, .. } => Some((0.0, l2)),
            Self::AdamEpoch { .. } => Some((0.0, 0.0)),
            _ => None,
        }
    }

    /// The largest relative difference at which two answers agree.
    pub fn agreement(self) -> f64 {
        match self {
            Self::Fit { .. } | Self::FitCsv { .. } | Self::Rosenbrock { .. } => 1e-6,
            // Each contender shuffles in its own way.
            Self::SgdEpoch { .. } | Self::AdamEpoch { .. } => 1e-2,
            _ => 1e-9,
        }
    }

    /// The extension of the picture that the job saves, if it is a figure.
    pub fn picture(self) -> Option<&'static str> {
        match self {
            Self::LossCurve { .. } | Self::Contours { .. } => Some("png"),
            Self::Animation { .. } => Some("gif"),
            _ => None,
        }
    }
}

/// The peer that a solver belongs to.
pub fn peer(solver: &str) -> &str {
    solver.split_once(' ').map_or(solver, |(peer, _)| peer)
}

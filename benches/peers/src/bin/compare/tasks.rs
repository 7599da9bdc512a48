//! The table: what is timed, on which data, against whom, and the target.

use compare::job::Job;
use gd_benches::{Columns, Recipe};
use gd_problems::Loss;

pub struct Task {
    pub name: String,
    pub job: Job,
    pub data: Option<Recipe>,
    /// Each is a peer's name and one of its solvers. For a fit, the first also finds the optimum, and
    /// the earlier a quick one comes, the sooner the slow ones are given up.
    pub solvers: &'static [&'static str],
    pub target: Target,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// At least this many times faster than the fastest peer.
    Times(f64),
    /// At most the time of this many plain reads of the matrix.
    Reads(f64),
}

/// Stands in for a ratio that would take less time than a plain read.
pub const AT_THE_READ: Target = Target::Reads(1.15);
/// The tasks whose names begin so have this target for the geometric mean of their ratios.
pub const MEAN_TARGET: (&str, f64) = ("logistic-", 6.0);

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
    "NumPy by-rows",
    "NumPy by-columns",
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
    "adelie direct",
    "skglm working-set",
    "celer working-set",
    "scikit-learn descent",
    "scikit-learn lars",
    "glum irls-cd",
    "linfa descent",
];
// A path of a few stronger penalties often leads to the weak one sooner.
const WIDE_LASSO: &[&str] = &[
    "skglm working-set",
    "adelie path-5",
    "adelie path-20",
    "adelie direct",
    "celer working-set",
    "scikit-learn descent",
];
const TALL_CV: &[&str] =
    &["scikit-learn serial", "scikit-learn parallel", "adelie serial", "adelie parallel"];
const WIDE_CV: &[&str] =
    &["adelie parallel", "adelie serial", "skglm warm", "celer warm", "scikit-learn parallel"];
const LINEAR_LEVELS: &[&str] = &[
    "SciPy cg",
    "SciPy direct",
    "pyfixest map",
    "pyfixest lsmr",
    "scikit-learn lsqr",
    "glum lbfgs",
    "glum closed-form",
];
// pyfixest has no penalty, without which a rare level may leave no optimum.
const LOGISTIC_LEVELS: &[&str] = &[
    "scikit-learn newton-cg",
    "glum lbfgs",
    "liblinear primal",
    "scikit-learn lbfgs",
    "glum irls-ls",
];
const FAMILIES: &[&str] = &[
    "scikit-learn newton-cholesky",
    "glum lbfgs",
    "glum irls-ls",
    "scikit-learn lbfgs",
    "statsmodels irls",
];
const STANDARD_ERRORS: &[&str] =
    &["glum irls-ls", "glum lbfgs", "statsmodels newton", "statsmodels lbfgs", "statsmodels irls"];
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
const PNG: &[&str] = &["matplotlib agg"];

pub fn all() -> Vec<Task> {
    use {Columns::*, Job::*, Loss::*};
    let mut tasks = vec![];
    let mut add = |name: &str, job, data: Option<Recipe>, solvers, times| {
        let waits_on_memory = matches!((job, data), (Gradient { .. }, Some(Recipe(1_000_000, ..))));
        let target = if waits_on_memory { Target::Reads(1.25) } else { Target::Times(times) };
        tasks.push(Task { name: name.into(), job, data, solvers, target });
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

    let numbers = |rows, columns, kind| Some(Recipe(rows, columns, kind, Squared));
    let (unpenalised, lasso) = (Fit { l1: 0.0, l2: 0.0 }, |l1| Fit { l1, l2: 0.0 });
    add("least-squares", unpenalised, numbers(200_000, 100, Normal(0.5)), RIDGE, 2.0);
    let (ridge, solvers) = (Fit { l1: 0.0, l2: 0.01 }, &RIDGE[..RIDGE.len() - 1]);
    add("ridge", ridge, numbers(250_000, 80, Normal(0.5)), solvers, 2.0);
    // The weight is filled in once gd has chosen it.
    let validated = CrossValidate { folds: 5, chosen: 0.0 };
    for (name, job, data, solvers) in [
        ("lasso-tall", lasso(0.05), numbers(200_000, 100, Normal(0.5)), LASSO),
        ("lasso-wide", lasso(0.05), numbers(1000, 20_000, FewMatter(0.5, 100)), WIDE_LASSO),
        ("lasso-square", lasso(0.01), numbers(5000, 5000, FewMatter(0.9, 250)), WIDE_LASSO),
        ("lasso-cv-tall", validated, numbers(50_000, 200, FewMatter(0.5, 20)), TALL_CV),
        ("lasso-cv-wide", validated, numbers(500, 5000, FewMatter(0.5, 25)), WIDE_CV),
    ] {
        add(name, job, data, solvers, 2.0);
    }

    add("levels-flights", unpenalised, numbers(327_000, 4160, Flights), LINEAR_LEVELS, 5.0);
    let shapes = [("one", 5003, Levels), ("two", 7002, TwoLevels)];
    for (count, columns, kind) in shapes {
        let data = numbers(500_000, columns, kind);
        add(&format!("levels-linear-{count}"), unpenalised, data, LINEAR_LEVELS, 5.0);
    }
    for (count, columns, kind) in shapes {
        let data = labelled(500_000, columns, kind);
        add(&format!("levels-logistic-{count}"), usual(500_000), data, LOGISTIC_LEVELS, 5.0);
    }

    let family = |loss| Some(Recipe(200_000, 100, Normal(0.5), loss));
    add("standard-errors", StandardErrors, family(Logistic), STANDARD_ERRORS, 4.0);
    add("poisson", unpenalised, family(Poisson), FAMILIES, 4.0);
    add("gamma", unpenalised, family(Gamma), FAMILIES, 4.0);
    let classes = Some(Recipe(100_000, 50, Normal(0.5), Softmax(10)));
    add("softmax", usual(100_000), classes, SOFTMAX, 2.0);
    for (name, rows) in [("curve-small", 100), ("curve-large", 1_000_000)] {
        let job = Curve { start: [2000.0, 0.0, 5.0] };
        add(name, job, numbers(rows, 1, Decay), &["SciPy lm", "SciPy trf"], 5.0);
    }

    for (size, rows, columns) in
        [("small", 100_000, 20), ("wide", 20_000, 2000), ("large", 1_000_000, 100)]
    {
        let data = labelled(rows, columns, Normal(0.0));
        for (name, loss) in [("squared", Squared), ("logistic", Logistic)] {
            add(&format!("gradient-{size}-{name}"), Gradient { loss }, data, GRADIENT, 2.0);
        }
    }

    let (sgd, peer) = (SgdEpoch { rate: 1e-3, l2: 1e-4 }, &["scikit-learn SGDClassifier"]);
    add("sgd-dense", sgd, labelled(1_000_000, 100, Normal(0.0)), peer, 2.0);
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

    add("csv-flights", ReadFlights, None, &["polars read_csv"], 1.0);
    let table = labelled(1_040_000, 20, Normal(0.5));
    add("csv-read", ReadCsv, table, &["polars read_csv"], 1.0);
    let solvers = &["polars+scikit-learn newton-cholesky", "polars+scikit-learn lbfgs"];
    add("csv-fit", FitCsv { l2: 1.0 / 1_040_000.0 }, table, solvers, 2.0);
    let capped = FitCapped { l2: 1.0 / 4e6, megabytes: 128 };
    add("csv-capped", capped, labelled(4_000_000, 4160, Flights), &["vw online"], 2.0);

    add("figure-loss", LossCurve { steps: 100 }, None, PNG, 2.0);
    add("figure-contours", Contours { steps: 50 }, None, PNG, 2.0);
    add("figure-animation", Animation { steps: 50 }, None, &["matplotlib blit"], 2.0);
    tasks
}

/// The peer that a solver belongs to.
pub fn peer(solver: &str) -> &str {
    solver.split_once(' ').map_or(solver, |(peer, _)| peer)
}

use crate::by_rule::{self, Plan};
use crate::columns::Columns;
use crate::solve::{Solution, Solver};
use crate::task::{LITTLE_WORK, Log, Task};
use crate::{Error, Model, Status, cross_validation, notes, targets};
use gd_core::{AnyMethod, Batch, FormatVersion, Lbfgs, Method, Stride};
use gd_problems::{Column, Linear, Loss, Matrix};
use ndarray::{Array1, Array2, s};

/// The most coefficients of a model, columns times classes.
const MOST_COEFFICIENTS: usize = 20_000_000;

/// What to fit, and how. The defaults need no tuning.
///
/// ```
/// use gd_fit::{Fit, Status, ndarray::array};
///
/// let (hours, passed) = (array![[0.0], [1.0], [2.0], [3.0]], array![0.0, 0.0, 1.0, 1.0]);
/// assert_eq!(Fit::logistic().run(&hours, &passed)?.status, Status::Separable);
/// assert_eq!(Fit::logistic().l2(0.1).run(&hours, &passed)?.status, Status::Converged);
/// # Ok::<(), gd_fit::Error>(())
/// ```
#[must_use]
#[derive(Clone)]
pub struct Fit<'a> {
    classify: bool,
    l1: f64,
    l2: f64,
    intercept: bool,
    weights: Option<Column<'a>>,
    names: Option<Vec<String>>,
    start: Option<&'a Model>,
    folds: Option<usize>,
    plan: Plan,
    progress: Option<&'a (dyn Fn(f64, f64) + Sync)>,
}

impl<'a> Fit<'a> {
    /// Linear regression: the loss is half the squared residual.
    pub fn linear() -> Self {
        let plan =
            Plan { method: AnyMethod::Lbfgs(Lbfgs::default()), batch: None, epochs: None, seed: 0 };
        Self {
            classify: false,
            l1: 0.0,
            l2: 0.0,
            intercept: true,
            weights: None,
            names: None,
            start: None,
            folds: None,
            plan,
            progress: None,
        }
    }

    /// Logistic regression, or softmax for more than two classes: the loss is the cross-entropy. Any
    /// numbers serve as labels; of two, the larger is the positive class.
    pub fn logistic() -> Self {
        Self { classify: true, ..Self::linear() }
    }

    /// Adds `weight`·‖w‖₁, which sets some coefficients to exactly zero.
    pub fn l1(self, weight: f64) -> Self {
        Self { l1: weight, ..self }
    }

    /// Adds (`weight`/2)·‖w‖².
    pub fn l2(self, weight: f64) -> Self {
        Self { l2: weight, ..self }
    }

    /// Fits a model through the origin.
    pub fn without_intercept(self) -> Self {
        Self { intercept: false, ..self }
    }

    /// Counts each row as often as its weight says.
    pub fn weights(self, weights: impl Into<Column<'a>>) -> Self {
        Self { weights: Some(weights.into()), ..self }
    }

    /// The columns' names, for the model and its notes. By default they are 1, 2, 3, …
    pub fn names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { names: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Starts from an earlier model's coefficients. The optimum does not depend on it.
    pub fn warm_start(self, model: &'a Model) -> Self {
        Self { start: Some(model), ..self }
    }

    /// Chooses the penalty's strength by cross-validation in this many folds. The L1 and L2 weights
    /// then give only the mix; with neither, the penalty is L2.
    pub fn cross_validate(self, folds: usize) -> Self {
        Self { folds: Some(folds), ..self }
    }

    /// Descends by this method in place of L-BFGS. A rule gets a safe rate and schedule.
    pub fn method(self, method: AnyMethod) -> Self {
        Self { plan: Plan { method, ..self.plan }, ..self }
    }

    /// For a rule: shuffled batches of this size, in place of all rows at once.
    pub fn batch(self, size: usize) -> Self {
        Self { plan: Plan { batch: Some(size), ..self.plan }, ..self }
    }

    /// For a rule: the most passes over the rows. The default is 20,000 steps' worth, within 10 to 1,000.
    pub fn epochs(self, epochs: u64) -> Self {
        Self { plan: Plan { epochs: Some(epochs), ..self.plan }, ..self }
    }

    /// The seed of the batches and the folds.
    pub fn seed(self, seed: u64) -> Self {
        Self { plan: Plan { seed, ..self.plan }, ..self }
    }

    /// Calls `report` now and then with the passes made so far and the objective.
    pub fn progress(self, report: &'a (dyn Fn(f64, f64) + Sync)) -> Self {
        Self { progress: Some(report), ..self }
    }

    /// Fits the model, on the threads of the current `rayon` pool. See its [`status`](Model::status).
    ///
    /// # Errors
    /// If the shapes do not match, a value is not finite, a setting is out of range, or a classifier
    /// has only one class.
    pub fn run<'x, 'y>(
        &self,
        x: impl Into<Matrix<'x>>,
        y: impl Into<Column<'y>>,
    ) -> Result<Model, Error> {
        self.run_on(x.into(), y.into())
    }

    fn run_on(&self, x: Matrix<'_>, y: Column<'_>) -> Result<Model, Error> {
        self.check(x)?;
        let (classes, y) =
            if self.classify { targets::encode(&y)? } else { (vec![], y[..].into()) };
        let loss = Model::loss_for(&classes);
        let found = loss.outputs().saturating_mul(x.columns());
        if found > MOST_COEFFICIENTS {
            return Err(Error::TooManyCoefficients { found, limit: MOST_COEFFICIENTS });
        }
        let mut data = Linear::unscanned(loss, x.view(), &y[..])?;
        if let Some(weights) = &self.weights {
            data = data.weighted(&weights[..])?;
        }
        if !self.intercept {
            data = data.without_intercept();
        }
        // Threads that are handed work from within their pool are still awake from the last pass.
        let large = (x.rows() * x.values_per_row()) as f64 > LITTLE_WORK / 100.0;
        let fitted =
            if large { rayon::scope(|_| self.fit(data, classes)) } else { self.fit(data, classes) };
        match fitted {
            Err(Error::Input(gd_problems::Error::Input(gd_core::Error::NotFinite(_)))) => {
                Err(Error::not_finite(x))
            }
            fitted => fitted,
        }
    }

    fn check(&self, x: Matrix<'_>) -> Result<(), gd_core::Error> {
        use gd_core::Error;
        Error::if_negative("the L1 weight", self.l1)?;
        Error::if_negative("the L2 weight", self.l2)?;
        let folds = self.folds.unwrap_or(2);
        Error::unless(folds <= 1000, "the number of folds", "at most 1,000", folds as f64)?;
        Error::unless_positive("the batch size", self.plan.batch.unwrap_or(1) as f64)?;
        Error::unless_positive("the number of epochs", self.plan.epochs.unwrap_or(1) as f64)?;
        Error::unless_length(
            "the list of names",
            x.columns(),
            self.names.as_ref().map_or(x.columns(), Vec::len),
        )?;
        if self.plan.method.stride() == Stride::Searched
            && (self.plan.batch.is_some() || self.plan.epochs.is_some())
        {
            return Err(Error::Combination(
                "batches or epochs",
                "a method that searches for its step; choose a rule such as plain or adam",
            ));
        }
        Ok(())
    }

    fn fit(&self, mut data: Linear<'_>, classes: Vec<f64>) -> Result<Model, Error> {
        let matrix = data.matrix();
        let mut columns = Columns::survey(&data);
        if !columns.is_finite() {
            return Err(gd_core::Error::NotFinite("a column").into());
        }
        // Subtracting the centres as the rows are read keeps every digit, but takes time.
        let small = ((matrix.rows() * matrix.values_per_row()) as f64) < LITTLE_WORK / 100.0;
        if columns.offsets().any(|offset| offset > if small { 2.0 } else { 1e5 }) {
            data = data.centred(columns.centre.clone())?;
            columns.centred_in_kernel = true;
        }
        let log = Log {
            entries: (columns.rows_read as f64 / matrix.rows() as f64, vec![]).into(),
            progress: self.progress,
        };
        let mut task = Task {
            data: &data,
            columns: &columns,
            rows: Batch::All,
            l1: self.l1,
            l2: self.l2,
            log: &log,
        };

        let (mut start, rarest_share) = without_features(&task, &classes)?;
        let mut trials = vec![];
        if let Some(folds) = self.folds.filter(|_| !start.is_empty()) {
            trials = cross_validation::path(task, &start, folds, self.plan.seed)?;
            let best = trials.iter().min_by(|a, b| a.loss.total_cmp(&b.loss));
            (task.l1, task.l2) = best.map_or((task.l1, task.l2), |best| (best.l1, best.l2));
        }
        if let Some(model) = self.start {
            start = standard_weights(model, &columns)?;
        }
        let solution = if start.is_empty() {
            Solution::new(task.objective(&start), start, Status::Converged)
        } else if self.plan.method.stride() != Stride::Searched {
            by_rule::solve(task, self.plan, start)?
        } else {
            let solver = Solver::new(task, self.plan.method, start);
            if self.start.is_some() { solver } else { solver.start_from_sample(rarest_share)? }
                .solve()?
        };

        let (intercepts, coefficients) = coefficients(&task, &solution.weights);
        let names = self
            .names
            .clone()
            .unwrap_or_else(|| (1..=matrix.columns()).map(|j| j.to_string()).collect());
        let (passes, course) =
            log.with(|passes, course| (passes.ceil() as u64, std::mem::take(course)));
        Ok(Model {
            format_version: FormatVersion,
            status: solution.status,
            notes: notes::on(&task, &solution, &names),
            objective: solution.objective,
            l1: task.l1,
            l2: task.l2,
            classes,
            names,
            intercepts,
            coefficients,
            passes,
            trials,
            course,
            schema: None,
        })
    }
}

/// The standard weights of the best model that ignores the columns, and the rarest class's share of the rows.
fn without_features(task: &Task<'_, '_>, classes: &[f64]) -> Result<(Vec<f64>, f64), Error> {
    let mean = targets::mean(task.data);
    let (intercepts, shares) = match task.data.loss_kind() {
        Loss::Squared => (vec![mean], vec![1.0]),
        Loss::Logistic => (vec![(mean / (1.0 - mean)).ln()], vec![mean, 1.0 - mean]),
        Loss::Softmax(_) => {
            let mut shares = Array1::<f64>::zeros(classes.len());
            task.targets().for_each(|(_, class, weight)| shares[class as usize] += weight);
            shares /= shares.sum();
            ((shares.ln() - shares.ln().sum() / classes.len() as f64).to_vec(), shares.to_vec())
        }
    };
    let rarest = shares.into_iter().fold(1.0, f64::min);
    gd_core::Error::unless_positive("the total weight of each class", rarest)?;
    let mut weights = vec![0.0; task.dimension()];
    if task.columns.intercept == 1 {
        weights
            .iter_mut()
            .step_by(task.columns.width())
            .zip(intercepts)
            .for_each(|(weight, intercept)| *weight = intercept);
    }
    Ok((weights, rarest))
}

fn standard_weights(model: &Model, columns: &Columns) -> Result<Vec<f64>, gd_core::Error> {
    gd_core::Error::unless_length(
        "each row of the starting model",
        columns.scale.len(),
        model.coefficients.ncols(),
    )?;
    gd_core::Error::unless_length(
        "the starting model's list of intercepts",
        columns.outputs,
        model.intercepts.len(),
    )?;
    let raw = model.weights()?;
    Ok(columns
        .to_standard(&Vec::from_iter(raw.slice(s![.., 1 - columns.intercept..]).iter().copied())))
}

/// The intercepts and coefficients in the user's units.
fn coefficients(task: &Task<'_, '_>, weights: &[f64]) -> (Array1<f64>, Array2<f64>) {
    let (outputs, first, width) =
        (task.columns.outputs, task.columns.intercept, task.matrix().columns());
    let raw = task.columns.to_raw(weights, false);
    let mut all = Array2::from_shape_fn((outputs, 1 + width), |(output, j)| {
        (j + first).checked_sub(1).map_or(0.0, |j| raw[output * (first + width) + j])
    });
    // Shifting every class alike changes no probability. Only L1 has a say in that shift.
    if outputs > 1 {
        for mut column in
            all.columns_mut().into_iter().take(if task.l1 > 0.0 { 1 } else { usize::MAX })
        {
            column -= column.sum() / outputs as f64;
        }
    }
    (all.column(0).to_owned(), all.slice(s![.., 1..]).to_owned())
}

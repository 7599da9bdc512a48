use crate::certify::{MOST_DIGITS, Separation};
use crate::rows::Rows;
use crate::solve::by_rule::{self, Recipe};
use crate::solve::cross_validation::{Folds, standardised_units};
use crate::solve::{Solution, Solver};
use crate::task::{Penalty, Task};
use crate::{Error, Model, Status, Trial, notes, targets};
use gd_core::{AnyMethod, FormatVersion, Lbfgs, Method, Stride};
use gd_problems::{Column, Linear, Matrix};
use ndarray::{Array2, s};
use std::cell::RefCell;
use std::ops::Range;

/// From this many values on, a fit is worth keeping the threads awake for.
const MANY_VALUES: usize = 200_000;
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
    recipe: Recipe,
    standardize: bool,
    precise: bool,
    factors: Vec<(Range<usize>, String)>,
    progress: Option<&'a (dyn Fn(f64, f64) + Sync)>,
}

impl<'a> Fit<'a> {
    /// Linear regression: the loss is half the squared residual.
    pub fn linear() -> Self {
        let method = AnyMethod::Lbfgs(Lbfgs::default());
        Self {
            classify: false,
            l1: 0.0,
            l2: 0.0,
            intercept: true,
            weights: None,
            names: None,
            start: None,
            folds: None,
            recipe: Recipe {
                method,
                rate: None,
                batch: None,
                epochs: None,
                records: None,
                seed: 0,
            },
            standardize: false,
            precise: false,
            factors: vec![],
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

    /// Applies the penalties to the coefficients of standardised columns, so that the fit does not depend
    /// on the columns' units. The model's coefficients are still in those units.
    pub fn standardize(self) -> Self {
        Self { standardize: true, ..self }
    }

    /// Goes on to seven right digits of each coefficient, also where the data is so large that this takes
    /// a good part of the time. Either way, a model prints no digit that is not right.
    pub fn precise(self) -> Self {
        Self { precise: true, ..self }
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

    /// Says that these `features` are the indicators of one text column's levels, and what the level
    /// that has none is called, so that notes can name it. The fit itself does not depend on it.
    pub fn factor(mut self, features: Range<usize>, reference: impl Into<String>) -> Self {
        self.factors.push((features, reference.into()));
        self
    }

    /// Starts from an earlier model's coefficients. The optimum does not depend on it.
    pub fn warm_start(self, model: &'a Model) -> Self {
        Self { start: Some(model), ..self }
    }

    /// Chooses the penalty's strength by cross-validation in this many folds. The L1 and L2 weights
    /// then give only the mix; with neither, the penalty is L2. It implies [`standardize`](Self::standardize).
    pub fn cross_validate(self, folds: usize) -> Self {
        Self { folds: Some(folds), ..self.standardize() }
    }

    /// Descends by this method in place of L-BFGS. A rule gets a safe rate and schedule.
    pub fn method(self, method: AnyMethod) -> Self {
        Self { recipe: Recipe { method, ..self.recipe }, ..self }
    }

    /// For a rule: this constant rate in place of a safe one that fades. It acts in the variables in which
    /// the rule runs, whose curvature is about 1, so plain descent on all rows is stable below about 2.
    pub fn rate(self, rate: f64) -> Self {
        Self { recipe: Recipe { rate: Some(rate), ..self.recipe }, ..self }
    }

    /// For a rule: about this many points in the model's [`course`](Model::course). Each costs a pass over
    /// the rows. The default is up to 500 on small data, and one for each epoch on large data.
    pub fn course_points(self, points: u64) -> Self {
        Self { recipe: Recipe { records: Some(points), ..self.recipe }, ..self }
    }

    /// For a rule: shuffled batches of this size, in place of all rows at once.
    pub fn batch(self, size: usize) -> Self {
        Self { recipe: Recipe { batch: Some(size), ..self.recipe }, ..self }
    }

    /// For a rule: the most passes over the rows. The default is 20,000 steps' worth, within 10 to 1,000.
    pub fn epochs(self, epochs: u64) -> Self {
        Self { recipe: Recipe { epochs: Some(epochs), ..self.recipe }, ..self }
    }

    /// The seed of the batches and the folds.
    pub fn seed(self, seed: u64) -> Self {
        Self { recipe: Recipe { seed, ..self.recipe }, ..self }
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
        let large = x.rows() * x.values_per_row() > MANY_VALUES;
        let fitted =
            if large { rayon::scope(|_| self.fit(data, classes)) } else { self.fit(data, classes) };
        match fitted {
            Err(
                Error::Overflow
                | Error::Input(gd_problems::Error::Input(gd_core::Error::NotFinite(_))),
            ) => Err(Error::not_finite(x)),
            fitted => fitted,
        }
    }

    fn check(&self, x: Matrix<'_>) -> Result<(), gd_core::Error> {
        use gd_core::Error;
        Error::if_negative("the L1 weight", self.l1)?;
        Error::if_negative("the L2 weight", self.l2)?;
        let folds = self.folds.unwrap_or(2);
        Error::unless(folds <= 1000, "the number of folds", "at most 1,000", folds as f64)?;
        let enough =
            (2..=x.rows().max(2)).contains(&folds) && (self.folds.is_none() || x.rows() > 1);
        Error::unless(enough, "the number of folds", "from 2 to the number of rows", folds as f64)?;
        Error::unless_positive("the rate", self.recipe.rate.unwrap_or(1.0))?;
        for (features, _) in &self.factors {
            let is_within = features.start <= features.end && features.end <= x.columns();
            Error::unless(
                is_within,
                "the end of a factor's features",
                "from their start to the number of columns",
                features.end as f64,
            )?;
        }
        Error::unless_positive("the batch size", self.recipe.batch.unwrap_or(1) as f64)?;
        Error::unless_positive("the number of epochs", self.recipe.epochs.unwrap_or(1) as f64)?;
        Error::unless_length(
            "the list of names",
            x.columns(),
            self.names.as_ref().map_or(x.columns(), Vec::len),
        )?;
        if self.recipe.method.stride() == Stride::Searched
            && (self.recipe.batch.is_some()
                || self.recipe.epochs.is_some()
                || self.recipe.rate.is_some())
        {
            return Err(Error::Combination(
                "a rate, batches or epochs",
                "a method that searches for its step; choose a rule such as plain or adam",
            ));
        }
        Ok(())
    }

    fn fit(&self, data: Linear<'_>, classes: Vec<f64>) -> Result<Model, Error> {
        let task = Task::new(Rows::survey(data)?)?;
        let rows = &task.rows;
        let report = |objective| {
            self.progress.into_iter().for_each(|report| report(rows.source.passes(), objective))
        };

        let units =
            if self.standardize { standardised_units(rows) } else { rows.columns.scale.clone() };
        let (mut penalties, mut trials) = ((self.l1, self.l2), vec![]);
        if let Some(count) = self.folds.filter(|_| rows.places().len() > rows.intercept()) {
            let mix = if penalties == (0.0, 0.0) { (0.0, 1.0) } else { penalties };
            trials = Folds { task: &task, units: &units, count, seed: self.recipe.seed }
                .path(mix, &report)?;
            penalties = Trial::best(&trials).map_or(penalties, |best| (best.l1, best.l2));
        }
        let task = task.under(Penalty::new(rows, penalties, &units));

        let (factors, names) = self.factors_and_names(rows);
        let (solution, course) = self.solve(&task, &factors, &report)?;
        let notes = notes::on(&task, &solution, &names);
        let (weights, digits) = (rows.columns.to_raw(&solution.weights), solution.digits);
        let weights = with_intercepts(rows, &weights, 0.0);
        let is_exact = digits.iter().all(|&digits| digits == MOST_DIGITS);
        Ok(Model {
            format_version: FormatVersion,
            status: solution.status,
            family: Some(rows.family()),
            objective: solution.objective,
            l1: penalties.0,
            l2: penalties.1,
            standardized: self.standardize,
            names: names[..rows.source.shape.columns].to_vec(),
            intercepts: weights.column(0).to_owned(),
            coefficients: weights.slice(s![.., 1..]).to_owned(),
            digits: if is_exact {
                vec![]
            } else {
                with_intercepts(rows, &digits, MOST_DIGITS).into_iter().collect()
            },
            passes: rows.source.passes().ceil() as u64,
            classes,
            notes,
            trials,
            course,
            schema: None,
        })
    }

    /// The columns of each factor, and the names of all columns followed by those of the dropped levels.
    fn factors_and_names(&self, rows: &Rows<'_>) -> (Vec<Range<usize>>, Vec<String>) {
        let numbers = || (1..=rows.source.shape.columns).map(|j| j.to_string()).collect();
        let mut names: Vec<String> = self.names.clone().unwrap_or_else(numbers);
        let (mut factors, mut references): (Vec<_>, Vec<_>) = self.factors.iter().cloned().unzip();
        let (found, first) = (&rows.columns.levels, rows.intercept());
        if factors.is_empty() && !found.is_empty() {
            let (start, end) = (found.start - first, found.end - first);
            references.push(format!("(none of {} to {})", names[start], names[end - 1]));
            factors.push(start..end);
        }
        names.append(&mut references);
        (factors, names)
    }

    /// The solution, and the objective's course.
    fn solve(
        &self,
        task: &Task<'_>,
        factors: &[Range<usize>],
        report: &dyn Fn(f64),
    ) -> Result<(Solution, Vec<(f64, f64)>), Error> {
        let (rows, method) = (&task.rows, self.recipe.method);
        let start = self.start.map(|model| standard_weights(model, rows)).transpose()?;
        if rows.places().is_empty() {
            let point = task.evaluate_finite(task.null.weights.clone())?;
            return Ok((Solution::new(point.weights, point.loss, Status::Converged), vec![]));
        }
        if method.stride() == Stride::Searched {
            let solver = match start {
                Some(start) => Solver::new(task.clone(), method, start),
                None => Solver::from_sample(task.clone(), method),
            };
            let course = RefCell::new(vec![]);
            let watcher = |objective| {
                course.borrow_mut().push((rows.source.passes(), objective));
                report(objective);
            };
            return Ok((solver?.solve(factors, self.precise, &watcher)?, course.take()));
        }

        let (start, uniform_l2) = (
            start.unwrap_or_else(|| task.null.weights.clone()),
            (!self.standardize).then_some(self.l2),
        );
        let ended =
            by_rule::run(task, self.recipe, uniform_l2, start, self.progress.and(Some(report)))?;
        if ended.status == Status::Converged {
            let solver =
                Solver::new(task.clone(), AnyMethod::Lbfgs(Lbfgs::default()), ended.weights)?;
            return Ok((solver.solve(factors, self.precise, report)?, ended.course));
        }
        let point = task.evaluate_finite(ended.weights)?;
        let separation = task
            .may_separate()
            .then(|| Separation::find(task, &point, (None, None), factors))
            .flatten();
        let status = if separation.is_some() { Status::Separable } else { ended.status };
        let objective = task.objective(&point);
        Ok((
            Solution { separation, ..Solution::new(point.weights, objective, status) },
            ended.course,
        ))
    }
}

/// A value for each coordinate, as a row for each output that begins with the intercept's or else with `absent`.
fn with_intercepts<T: Copy>(rows: &Rows<'_>, values: &[T], absent: T) -> Array2<T> {
    Array2::from_shape_fn((rows.outputs(), 1 + rows.source.shape.columns), |(output, j)| {
        (j + rows.intercept())
            .checked_sub(1)
            .map_or(absent, |place| values[output * rows.width() + place])
    })
}

fn standard_weights(model: &Model, rows: &Rows<'_>) -> Result<Vec<f64>, gd_core::Error> {
    use gd_core::Error;
    Error::unless_length(
        "each row of the starting model",
        rows.source.shape.columns,
        model.coefficients.ncols(),
    )?;
    Error::unless_length(
        "the starting model's list of intercepts",
        rows.outputs(),
        model.intercepts.len(),
    )?;
    let raw = model.weights()?;
    Ok(rows
        .columns
        .to_standard(&Vec::from_iter(raw.slice(s![.., 1 - rows.intercept()..]).iter().copied())))
}

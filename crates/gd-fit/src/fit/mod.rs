//! The settings of a fit.

mod run;

use crate::solve::by_rule::Recipe;
use crate::table::Table;
use crate::{Covariance, Error, Examples, Model};
use gd_core::{AnyMethod, Lbfgs};
use gd_problems::{Column, Loss, Matrix};
use std::ops::Range;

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
    /// For any number of classes it is the logistic.
    family: Loss,
    offset: Option<usize>,
    covariance: Option<Covariance>,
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
            family: Loss::Squared,
            offset: None,
            covariance: None,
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
        Self::of_family(Loss::Logistic)
    }

    pub(crate) fn of_family(family: Loss) -> Self {
        Self { family, ..Self::linear() }
    }

    /// Logistic regression of shares from 0 to 1, with the numbers of trials as [`weights`](Self::weights).
    pub fn binomial() -> Self {
        Self::of_family(Loss::Binomial)
    }

    /// Poisson regression of counts, with the log link.
    pub fn poisson() -> Self {
        Self::of_family(Loss::Poisson)
    }

    /// Gamma regression of amounts above 0, with the log link.
    pub fn gamma() -> Self {
        Self::of_family(Loss::Gamma)
    }

    /// Adds this column, counted from 0, to every margin as it is: its coefficient is 1 and not fitted. For
    /// counts it is the logarithm of each row's exposure.
    pub fn offset(self, column: usize) -> Self {
        Self { offset: Some(column), ..self }
    }

    /// Also finds the model's [`estimates`](Model::estimates), from the Hessian of all rows. Where they would
    /// mislead, as under a penalty, there are none and a note says why.
    pub fn standard_errors(self, covariance: Covariance) -> Self {
        Self { covariance: Some(covariance), ..self }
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
        let (x, y) = (x.into(), y.into());
        self.run_on(Examples::new(x.view(), &y[..]))
    }

    /// Fits [`Examples`], such as the rows that `gd-io` read, in memory or past it. A file's rows bring their
    /// names and weights, and the model keeps their schema.
    ///
    /// # Errors
    /// As [`run`](Self::run), and if a file's target was not read as what this fit predicts.
    pub fn run_on<'e>(&self, examples: impl Into<Examples<'e>>) -> Result<Model, Error> {
        let examples = examples.into();
        let table = Table::weighted(&examples, self.weights.as_deref())?;
        let Some(schema) = examples.schema else { return self.run_table(table) };
        let fit =
            schema.factors().fold(self.clone().names(schema.feature_names()), |fit, factor| {
                fit.factor(factor.features, format!("{}={}", factor.name, factor.reference))
            });
        let model = Model { schema: Some(schema.clone()), ..fit.run_table(table)? };
        model.check_schema().map(|()| model)
    }
}

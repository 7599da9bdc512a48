//! Curves whose parameters enter in any way, fitted by least squares.

mod fitted;
mod function;
mod names;
mod quadratic;
mod solve;
mod squares;
mod starts;
mod uncertainty;

pub use fitted::FittedCurve;

use crate::table::{Examples, Table};
use crate::{Covariance, Error, Model, Status};
use function::Function;
use gd_core::{FormatVersion, Rounded, Trouble};
use gd_io::{Files, Opened, Options, Schema, TargetKind};
use gd_problems::{Column, Loss, Matrix};
use ndarray::{Array1, Axis};
use solve::{Solution, Solver};
use squares::{Local, Squares};
use std::collections::BTreeMap;
use std::sync::Arc;
use uncertainty::Inverse;

/// The most parameters of a curve. A step's work grows with the cube of their number.
const MOST_PARAMETERS: usize = 200;

/// A curve to fit by least squares. The [`Model`]'s coefficients are its parameters.
///
/// ```
/// use gd_fit::{Curve, ndarray::array};
///
/// let (t, signal) = (array![[0.0], [1.0], [2.0], [3.0]], array![9.0, 5.0, 3.0, 2.0]);
/// let model = Curve::formula("signal = a*exp(-t/tau) + c")?.names(["t"]).run(&t, &signal)?;
/// assert_eq!(model.names, ["a", "c", "tau"]);
/// assert!((model.predict(&array![[4.0]])?[0] - 1.5).abs() < 1e-9);
///
/// let halving = Curve::function(["a", "c"], |p, row| p[0] * 0.5f64.powf(row[0]) + p[1]);
/// assert!((halving.start("a", 5.0).run(&t, &signal)?.coefficients[[0, 0]] - 8.0).abs() < 1e-9);
/// # Ok::<(), gd_fit::Error>(())
/// ```
#[must_use]
#[derive(Clone)]
pub struct Curve<'a> {
    function: Function,
    /// Those of a closure.
    parameters: Vec<String>,
    columns: Option<Vec<String>>,
    starts: BTreeMap<String, f64>,
    bounds: BTreeMap<String, (f64, f64)>,
    weights: Option<Column<'a>>,
    covariance: Option<Covariance>,
    seed: u64,
}

impl<'a> Curve<'a> {
    /// From an equation such as `y = a*exp(-t/tau)`. The left side is the target, or a function of it.
    /// On the right, names of columns are data, and the others are parameters.
    ///
    /// # Errors
    /// If it cannot be read, or the left side has not just one name.
    pub fn formula(equation: &str) -> Result<Self, Error> {
        let equation = equation.parse()?;
        function::target_of(&equation)?;
        Ok(Self::new(Function::Formula(equation), vec![]))
    }

    /// From a closure of the parameters, in the order of these names, and a row. Its derivatives are
    /// finite differences, and its model cannot be saved.
    pub fn function(
        parameters: impl IntoIterator<Item = impl Into<String>>,
        curve: impl Fn(&[f64], &[f64]) -> f64 + Send + Sync + 'static,
    ) -> Self {
        Self::new(
            Function::Closure(Arc::new(curve)),
            parameters.into_iter().map(Into::into).collect(),
        )
    }

    fn new(function: Function, parameters: Vec<String>) -> Self {
        let (starts, bounds) = Default::default();
        Self {
            function,
            parameters,
            columns: None,
            starts,
            bounds,
            weights: None,
            covariance: None,
            seed: 0,
        }
    }

    /// Where a parameter begins. It is then a parameter even if a column or a constant has its name.
    /// One with no start is tried from several.
    pub fn start(mut self, parameter: impl Into<String>, value: f64) -> Self {
        self.starts.insert(parameter.into(), value);
        self
    }

    /// Keeps a parameter within a range, whose ends may be infinite.
    pub fn bounds(mut self, parameter: impl Into<String>, (lower, upper): (f64, f64)) -> Self {
        self.bounds.insert(parameter.into(), (lower, upper));
        self
    }

    /// The columns' names. By default they are `x` if there is one, and otherwise `x1`, `x2`, …
    pub fn names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Multiplies each row's squared residual by its weight, such as one over its variance.
    pub fn weights(self, weights: impl Into<Column<'a>>) -> Self {
        Self { weights: Some(weights.into()), ..self }
    }

    /// Also finds the parameters' standard errors, as [`Fit::standard_errors`](crate::Fit::standard_errors) does.
    pub fn standard_errors(self, covariance: Covariance) -> Self {
        Self { covariance: Some(covariance), ..self }
    }

    /// The seed of the starts that are tried.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Opens a file, and sets the `options` to read the target and the columns that the formula names.
    ///
    /// # Errors
    /// If the file cannot be opened, a name is nearly a column's, or the formula has no parameter or no column.
    pub fn open(&self, files: &Files, options: &mut Options) -> Result<Opened, Error> {
        options.target_kind = TargetKind::Numbers;
        let Function::Formula(equation) = &self.function else {
            return Ok(files.open(options)?);
        };
        options.target = Some(function::target_of(equation)?.clone());
        let file = files.open(options)?;
        let [_, columns] =
            names::split(equation, file.names()?, |name| self.starts.contains_key(name))?;
        options.numeric.extend_from_slice(&columns);
        options.features = Some(columns);
        Ok(file)
    }

    /// Fits the curve, on the threads of the current `rayon` pool. See the model's [`status`](Model::status).
    ///
    /// # Errors
    /// If the shapes or names do not match, a value is not finite, or the curve is not at the start.
    pub fn run<'x, 'y>(
        &self,
        x: impl Into<Matrix<'x>>,
        y: impl Into<Column<'y>>,
    ) -> Result<Model, Error> {
        let (x, y) = (x.into(), y.into());
        self.run_on(Examples::new(x.view(), &y[..]))
    }

    /// Fits any [`Examples`], such as a file's rows, whose names, weights and schema the model takes.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn run_on<'e>(&self, examples: impl Into<Examples<'e>>) -> Result<Model, Error> {
        let examples = examples.into();
        let table = Table::weighted(&examples, self.weights.as_deref())?;
        let columns = examples.schema.map(Schema::feature_names).or_else(|| self.columns.clone());
        let model = table.finish(self.run_table(&table, columns))?;
        Ok(Model { schema: examples.schema.cloned(), ..model })
    }

    fn run_table(&self, table: &Table<'_>, columns: Option<Vec<String>>) -> Result<Model, Error> {
        table.check_targets(Loss::Squared)?;
        let (names, columns) = self.parameters_and_columns(columns, table.columns)?;
        let curve = &self.function.bind(&names, &columns)?;
        table.check(|slab| self.function.visit_left_side(slab.y, |_| {}))?;
        let squares = &Squares::new(curve, table);
        let open = (f64::NEG_INFINITY, f64::INFINITY);
        let bounds =
            &Vec::from_iter(names.iter().map(|name| *self.bounds.get(name).unwrap_or(&open)));
        let mut solver = Solver { squares, bounds, course: vec![] };

        let mut notes = self.constants(&names, &columns);
        let given = Vec::from_iter(names.iter().map(|name| self.starts.get(name).copied()));
        let ones = Array1::from_iter(given.iter().map(|start| start.unwrap_or(1.0)));
        let mut route = [ones.clone(), ones];
        if let Some((found, tries)) = starts::best(squares, bounds, &given, self.seed) {
            route = found;
            let kept = names
                .iter()
                .zip(&route[0])
                .map(|(name, &value)| format!("{name}={}", Rounded(value, 17)));
            notes.push(format!(
                "Of {tries} starts that were tried, {} did best.",
                Vec::from_iter(kept).join(",")
            ));
        }
        let [start, onward] = route;
        let solution = match starts::near(&solver, &onward).and_then(|near| solver.finish(near)) {
            Some(solution) => solution,
            None => {
                let mut locals = [onward, start.clone()].into_iter().map(|it| solver.at(it));
                let local = locals.find(Local::is_finite);
                solver.solve(local.ok_or_else(|| bad_start(&solver, &start, &columns))?)?
            }
        };
        let inverse = Inverse::new(&solution.local, solver.free(&solution.local));
        notes.extend(solution_notes(&solution, &names, bounds, &inverse.undetermined));
        let status = match solution.status {
            gd_core::Status::Converged => Status::Converged,
            gd_core::Status::StepLimit => Status::StepLimit,
            _ => Status::Stalled,
        };
        let covariance = self.covariance.filter(|_| status == Status::Converged);
        let uncertainty = covariance
            .and_then(|covariance| inverse.uncertainty(squares, &solution.local, covariance));
        if self.covariance.is_some() && uncertainty.is_none() {
            let cause = if covariance.is_some() {
                "there are no more rows than parameters"
            } else {
                "the fit did not converge"
            };
            notes.push(format!("There are no standard errors, since {cause}."));
        }
        Ok(Model {
            format_version: FormatVersion,
            status,
            family: Some(Loss::Squared),
            curve: Some(FittedCurve {
                function: self.function.clone(),
                columns,
                start: start.to_vec(),
            }),
            names,
            intercepts: Array1::zeros(1),
            coefficients: solution.local.parameters.insert_axis(Axis(0)),
            uncertainty,
            objective: solution.local.loss,
            passes: squares.passes.load(std::sync::atomic::Ordering::Relaxed),
            notes,
            course: solver.course,
            offset: None,
            l1: 0.0,
            l2: 0.0,
            standardized: false,
            classes: vec![],
            digits: vec![],
            trials: vec![],
            schema: None,
        })
    }

    /// Their names, once the starts and the bounds are checked against them.
    fn parameters_and_columns(
        &self,
        columns: Option<Vec<String>>,
        width: usize,
    ) -> Result<(Vec<String>, Vec<String>), Error> {
        let numbered = (1..=width).map(|j| if width == 1 { "x".into() } else { format!("x{j}") });
        let columns = columns.unwrap_or_else(|| numbered.collect());
        gd_core::Error::unless_length("the list of names", width, columns.len())?;
        let [names, _] = match &self.function {
            Function::Formula(equation) => {
                names::split(equation, &columns, |name| self.starts.contains_key(name))?
            }
            Function::Closure(_) => [self.parameters.clone(), vec![]],
        };
        let is_within = (1..=MOST_PARAMETERS).contains(&names.len());
        gd_core::Error::unless(
            is_within,
            "the number of parameters",
            "from 1 to 200",
            names.len() as f64,
        )?;
        if let Some(name) =
            self.starts.keys().chain(self.bounds.keys()).find(|name| !names.contains(name))
        {
            return Err(Error::Curve(format!(
                "`{name}` has a start or bounds, but the parameters are {}",
                names.join(", ")
            )));
        }
        for &start in self.starts.values() {
            gd_core::Error::unless(start.is_finite(), "a start", "finite", start)?;
        }
        for &(lower, upper) in self.bounds.values() {
            gd_core::Error::unless(
                lower <= upper,
                "a lower bound",
                "at most its upper bound",
                lower,
            )?;
        }
        Ok((names, columns))
    }

    /// A note if `e` was taken for Euler's number, since it may have been meant as a fifth parameter.
    fn constants(&self, parameters: &[String], columns: &[String]) -> Vec<String> {
        let Function::Formula(equation) = &self.function else { return vec![] };
        let has_e = |names: &[String]| names.iter().any(|name| name == "e");
        let is_euler = has_e(equation.right.variables()) && !has_e(parameters) && !has_e(columns);
        Vec::from_iter(
            is_euler.then(|| {
                "`e` is Euler's number here. Give it a start to make it a parameter.".into()
            }),
        )
    }
}

/// Why the loss or its derivatives are not finite at the start.
fn bad_start(solver: &Solver<'_, '_>, start: &Array1<f64>, columns: &[String]) -> Error {
    let (squares, start) = (solver.squares, &solver.clamped(start.clone()).to_vec());
    let error = |cause: &str| Error::Curve(format!("at the start, {cause}; choose another start"));
    let outside = squares.table.check(|slab| {
        let values = squares.curve.values(start, slab.x);
        let is_outside = |&row: &usize| slab.weight(row) > 0.0 && !values[row].is_finite();
        let Some(row) = (0..values.len()).find(is_outside) else { return Ok(()) };
        slab.x.check_finite()?;
        Err(error(&fitted::outside(slab.x, row, columns).to_string()))
    });
    outside
        .err()
        .unwrap_or_else(|| error("the curve's derivatives or squared residuals are not finite"))
}

fn solution_notes(
    solution: &Solution,
    names: &[String],
    bounds: &[(f64, f64)],
    undetermined: &[usize],
) -> Vec<String> {
    let list = |places: &[usize]| Vec::from_iter(places.iter().map(|&i| &names[i][..])).join(", ");
    let is_held = |&i: &usize| [bounds[i].0, bounds[i].1].contains(&solution.local.parameters[i]);
    let held = Vec::from_iter((0..names.len()).filter(is_held));
    let failure = match solution.cause {
        _ if solution.status == gd_core::Status::Converged => None,
        Some(cause @ (Trouble::Saddle | Trouble::Plateau | Trouble::Corner)) => {
            Some(cause.to_string())
        }
        _ => Some("No minimum was reached.".into()),
    };
    let notes = [
        failure
            .map(|cause| format!("{cause} Try another start, or a curve with fewer parameters.")),
        (!held.is_empty())
            .then(|| format!("Held at a bound, so with no standard error: {}.", list(&held))),
        (!undetermined.is_empty()).then(|| {
            format!(
                "These parameters cannot be determined, since other values fit as well: {}.",
                list(undetermined)
            )
        }),
    ];
    notes.into_iter().flatten().collect()
}

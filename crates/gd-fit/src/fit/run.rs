//! From the settings and the data to a model.

use super::Fit;
use crate::certify::{MOST_DIGITS, Separation};
use crate::rows::{Rows, Source};
use crate::solve::by_rule;
use crate::solve::cross_validation::{Folds, Standardised};
use crate::solve::{Solution, Solver, standard_errors};
use crate::table::Table;
use crate::task::{Penalty, Task};
use crate::{Covariance, Error, Model, Status, Trial, Uncertainty, notes};
use gd_core::{AnyMethod, FormatVersion, Lbfgs, Method, Stride};
use gd_problems::Loss;
use ndarray::{Array2, s};
use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

/// From this many values on, a fit is worth keeping the threads awake for.
const MANY_VALUES: usize = 200_000;
/// The most coefficients of a model, columns times classes.
const MOST_COEFFICIENTS: usize = 20_000_000;
/// L-BFGS keeps 20 numbers for each coefficient, and the rest of a fit about as many.
const BYTES_PER_COEFFICIENT: usize = 40 * size_of::<f64>();

impl Fit<'_> {
    pub(crate) fn run_table(&self, mut table: Table<'_>) -> Result<Model, Error> {
        self.check(&table)?;
        let classes = if self.family.is_classifier() { table.classes()? } else { vec![] };
        let loss = if classes.len() > 2 { Loss::Softmax(classes.len()) } else { self.family };
        if self.offset.is_some() && loss.outputs() > 1 {
            return Err(gd_core::Error::Combination("an offset", "more than two classes").into());
        }
        let found = loss.outputs().saturating_mul(table.columns);
        if found > MOST_COEFFICIENTS {
            return Err(Error::TooManyCoefficients { found, limit: MOST_COEFFICIENTS });
        }
        let (needed, budget) = (found * BYTES_PER_COEFFICIENT, table.budget);
        if needed > budget {
            return Err(Error::Budget { coefficients: found, needed, budget });
        }
        if !loss.is_classifier() {
            table.check_targets(loss)?;
        } else if classes.iter().zip(0..).any(|(&class, index)| class != f64::from(index)) {
            table.encode(&classes)?;
        }
        let table = Arc::new(table);
        let fit = || self.fit(Source::new(table.clone(), loss, self.intercept), classes);
        // Threads that are handed work from within their pool are still awake from the last pass.
        let large = table.count * table.values_per_row > MANY_VALUES;
        let fitted = match if large { rayon::scope(|_| fit()) } else { fit() } {
            Err(
                Error::Overflow
                | Error::Input(gd_problems::Error::Input(gd_core::Error::NotFinite(_))),
            ) => match table.not_finite() {
                Error::Overflow if self.offset.is_some() => Err(Error::OffsetOverflow),
                error => Err(error),
            },
            fitted => fitted,
        };
        table.finish(fitted)
    }

    fn check(&self, table: &Table<'_>) -> Result<(), gd_core::Error> {
        use gd_core::Error;
        Error::if_negative("the L1 weight", self.l1)?;
        Error::if_negative("the L2 weight", self.l2)?;
        let folds = self.folds.unwrap_or(2);
        Error::unless(folds <= 1000, "the number of folds", "at most 1,000", folds as f64)?;
        let enough =
            (2..=table.count.max(2)).contains(&folds) && (self.folds.is_none() || table.count > 1);
        Error::unless(enough, "the number of folds", "from 2 to the number of rows", folds as f64)?;
        if let Some(column) = self.offset {
            Error::unless(
                column < table.columns,
                "the offset's column",
                "below the number of columns",
                column as f64,
            )?;
        }
        Error::unless_positive("the rate", self.recipe.rate.unwrap_or(1.0))?;
        for (features, _) in &self.factors {
            let is_within = features.start <= features.end && features.end <= table.columns;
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
            table.columns,
            self.names.as_ref().map_or(table.columns, Vec::len),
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

    fn fit(&self, source: Source<'_>, classes: Vec<f64>) -> Result<Model, Error> {
        let task = Task::new(Rows::survey(source, self.offset))?;
        let rows = &task.rows;
        let report = |objective| {
            self.progress.into_iter().for_each(|report| report(rows.source.passes(), objective))
        };

        let standardised = self.standardize.then(|| Standardised::new(rows));
        let units = standardised.as_ref().map_or(&rows.columns.scale, |columns| &columns.units);
        let (mut penalties, mut trials) = ((self.l1, self.l2), vec![]);
        let folds = self.folds.filter(|_| rows.places().len() > rows.intercept());
        if let Some((count, columns)) = folds.zip(standardised.as_ref()) {
            let mix = if penalties == (0.0, 0.0) { (0.0, 1.0) } else { penalties };
            trials =
                Folds { task: &task, columns, count, seed: self.recipe.seed }.path(mix, &report)?;
            penalties = Trial::best(&trials).map_or(penalties, |best| (best.l1, best.l2));
        }
        let task = task.under(Penalty::new(rows, penalties, units));

        let (factors, names) = self.factors_and_names(rows);
        let (solution, course) = self.solve(&task, &factors, &report)?;
        let mut notes = notes::on(&task, &solution, &names);
        let uncertainty =
            self.covariance.map(|covariance| uncertainty(&task, &solution, covariance));
        match &uncertainty {
            Some(Err(why)) => notes.push(format!("No standard errors are given, as {why}.")),
            Some(Ok(_)) if !solution.undetermined.is_empty() => {
                notes.push("A coefficient that is not determined has no standard error.".into())
            }
            _ => {}
        }
        let (weights, digits) = (rows.columns.to_raw(&solution.weights), solution.digits);
        let weights = with_intercepts(rows, &rows.columns.with_offset(weights), 0.0);
        let is_exact = digits.iter().all(|&digits| digits == MOST_DIGITS);
        Ok(Model {
            format_version: FormatVersion,
            status: solution.status,
            family: Some(rows.family()),
            objective: solution.objective,
            l1: penalties.0,
            l2: penalties.1,
            standardized: self.standardize,
            offset: self.offset,
            uncertainty: uncertainty.and_then(Result::ok),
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
            curve: None,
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
        let precise = self.precise || (self.covariance.is_some() && task.penalty.is_none());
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
            return Ok((solver?.solve(factors, precise, &watcher)?, course.take()));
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
            return Ok((solver.solve(factors, precise, report)?, ended.course));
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

/// The standard errors, or why there are none.
fn uncertainty(
    task: &Task<'_>,
    solution: &Solution,
    covariance: Covariance,
) -> Result<Uncertainty, &'static str> {
    let (errors, degrees_of_freedom) = match solution.status {
        _ if !task.penalty.is_none() => return Err("a penalty biases the coefficients"),
        Status::Separable => return Err("there is no optimum"),
        Status::Converged if task.rows.places().len() > task.rows.count() => {
            return Err("no coefficient is determined");
        }
        Status::Converged if task.rows.places().is_empty() => return Err("nothing was fitted"),
        Status::Converged => standard_errors::at(task, &solution.weights, covariance)?,
        _ => return Err("the fit stopped short of the optimum"),
    };
    Ok(Uncertainty {
        covariance,
        standard_errors: with_intercepts(&task.rows, &errors, None),
        degrees_of_freedom,
    })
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

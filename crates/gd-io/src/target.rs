//! The target and the weights: one value for each row, from a column or from a file of their own.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::TargetKind;
use crate::cell::label;
use crate::column::{keep_used, match_levels};
use crate::error::{Error, Result, counted, listed, quoted};
use crate::input::Input;
use crate::layout::Hints;
use crate::limits::CLASSES;
use crate::matrix::Kept;
use crate::schema::{Column, Encoding};
use crate::table::Table;

pub(crate) struct Series {
    pub column: Column,
    /// Numbers or the codes of levels; NaN where missing.
    pub values: Vec<f64>,
}

/// What a series must be.
#[derive(Clone, Copy)]
pub(crate) enum Role<'a> {
    /// Numbers, dates or words, as it comes.
    Target,
    /// Encoded as it was in a fit.
    TargetLike(&'a Encoding),
    Weights,
}

impl Series {
    pub fn of_labels(values: Vec<f64>) -> Self {
        Self { column: Column { name: "label".into(), encoding: Encoding::NUMBER }, values }
    }

    pub fn of_column(
        table: &mut Table,
        column: usize,
        role: Role,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let survey = table.survey(column);
        let mut encoding = match role {
            Role::Target => table.encoding(&survey),
            Role::TargetLike(encoding) => encoding.clone(),
            Role::Weights => Encoding::NUMBER,
        };
        if let Encoding::Categories { levels } = &mut encoding {
            let found = table.categorise(&survey)?;
            *levels = table.accept(column, found, notes)?;
        } else {
            table.convert(&survey, &mut encoding)?;
        }
        let mut values = Vec::new();
        values.try_reserve_exact(table.grid.rows())?;
        values.extend(table.grid.values(column));
        if matches!(role, Role::Weights)
            && let Some(row) = values.iter().position(|&weight| weight < 0.0)
        {
            return Err(table.bad_cell(row, column, values[row], "is a negative weight"));
        }
        Ok(Self { column: Column { name: table.names[column].clone(), encoding }, values })
    }

    /// The only column of a file, which must have `rows` rows.
    pub fn of_file(path: &str, rows: usize, role: Role, notes: &mut Vec<String>) -> Result<Self> {
        let path = Path::new(path);
        let mut read = || {
            let mut table = Input::open(path, &Hints::default(), notes)?.into_table()?;
            if (table.grid.rows(), table.grid.width) != (rows, 1) {
                return Err(Error::unusable(format!(
                    "one value is needed for each of {}, but the file has {} of {}",
                    counted(rows, "row"),
                    counted(table.grid.rows(), "row"),
                    counted(table.grid.width, "column"),
                )));
            }
            if !table.has_header {
                let stem = PathBuf::from(path.file_stem().unwrap_or_default()).with_extension("");
                table.names[0] = stem.display().to_string();
            }
            Self::of_column(&mut table, 0, role, notes)
        };
        read().map_err(|error| error.in_file(path))
    }

    /// Keeps the complete rows, and the levels that occur in them.
    pub fn select(mut self, kept: &Kept) -> Self {
        self.values = kept.select(self.values);
        if let Encoding::Categories { levels } = &mut self.column.encoding {
            let codes = keep_used(levels, self.values.iter().copied());
            self.recode(&codes);
        }
        self
    }

    /// Makes the target numbers or classes, for a fit.
    pub fn decide(&mut self, kind: TargetKind) -> Result<()> {
        match (kind, self.column.encoding.levels()) {
            (TargetKind::Numbers, Some(levels)) => {
                let example = quoted(&levels[levels.len() - 1]);
                return Err(self.unusable(format!(
                    "the target holds text, such as {example}, so it needs a logistic model"
                )));
            }
            (TargetKind::Numbers, None) => return Ok(()),
            (TargetKind::Auto, None) if distinct(&self.values, 2).len() > 2 => return Ok(()),
            _ => {}
        }
        match &self.classify()?[..] {
            [only] => {
                Err(self.unusable(format!("the target has only one class, {}", quoted(only))))
            }
            _ => Ok(()),
        }
    }

    /// Makes the target indices into a model's labels, for a test.
    pub fn match_labels(&mut self, known: &[String]) -> Result<()> {
        let labels = self.classify()?;
        let (codes, unseen) = match_levels(&labels, known);
        if !unseen.is_empty() {
            let (unseen, known) = (listed(&unseen), listed(known));
            return Err(self.unusable(format!("the model has no class {unseen}, only {known}")));
        }
        self.recode(&codes);
        Ok(())
    }

    /// Makes each different number a level, and returns the levels.
    fn classify(&mut self) -> Result<Vec<String>> {
        let levels = match self.column.encoding.levels() {
            Some(levels) => levels.to_vec(),
            None => {
                let numbers = distinct(&self.values, CLASSES);
                let code = |value: f64| numbers.partition_point(|&number| number < value) as f64;
                self.values.iter_mut().for_each(|value| *value = code(*value));
                numbers.into_iter().map(label).collect()
            }
        };
        if levels.len() > CLASSES {
            return Err(Error::limit(CLASSES, "classes").in_column(&self.column.name));
        }
        self.column.encoding = Encoding::Categories { levels: levels.clone() };
        Ok(levels)
    }

    fn recode(&mut self, codes: &[f64]) {
        self.values.iter_mut().for_each(|value| *value = codes[*value as usize]);
    }

    fn unusable(&self, message: String) -> Error {
        Error::unusable(message).in_column(&self.column.name)
    }
}

/// The different values in rising order, or one more than `limit` of them.
fn distinct(values: &[f64], limit: usize) -> Vec<f64> {
    let mut seen = HashSet::default();
    let fresh = values.iter().map(|value| value + 0.0).filter(|value| seen.insert(value.to_bits()));
    let mut found: Vec<_> = fresh.take(limit + 1).collect();
    found.sort_by(f64::total_cmp);
    found
}

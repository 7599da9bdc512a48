//! Reading for a prediction or a test: the columns are those of a saved schema.

use std::path::Path;

use crate::column::match_levels;
use crate::dataset::{Dataset, Features, Rows};
use crate::error::{Error, Result, counted, listed, quoted};
use crate::input::Input;
use crate::layout::Hints;
use crate::matrix::{self, Kept};
use crate::schema::{Column, Encoding, Inputs, Schema};
use crate::table::{Table, find, positions};
use crate::target::Role;

impl Schema {
    /// Reads the rows to predict. Columns are matched by name, and others are ignored. A row with
    /// a missing cell or an unseen category is left out: see [`Rows::aligned`].
    ///
    /// # Errors
    ///
    /// If the file cannot be read, has a bad cell, lacks a column or has no usable row.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Rows> {
        let read = || {
            let mut notes = Vec::new();
            let input = self.open(path.as_ref(), &mut notes)?;
            let mut kept = Kept::all(input.rows())?;
            self.rows(input, &mut kept, notes)
        };
        read().map_err(|error| error.in_file(path.as_ref()))
    }

    /// Reads rows with their targets, to test a model. The target is the column it was in the fit,
    /// unless `target` names another column or a file, as [`Options::target`](crate::Options) does.
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read), and if the target is not there or has an unseen label.
    pub fn read_with_target(
        &self,
        path: impl AsRef<Path>,
        target: Option<&str>,
    ) -> Result<Dataset> {
        let read = || {
            let mut notes = Vec::new();
            let mut input = self.open(path.as_ref(), &mut notes)?;
            let mut kept = Kept::all(input.rows())?;
            let own = Some(self.target_name()).filter(|name| input.has_column_for(name));
            // Labels that are numbers match by value, however they are written.
            let numeric =
                |labels: &[String]| labels.iter().all(|label| label.parse::<f64>().is_ok());
            let role = match self.labels().is_some_and(numeric) {
                true => Role::Target,
                false => Role::TargetLike(&self.0.target.encoding),
            };
            let (target, _) = input.series(target.or(own), role, &mut notes)?;
            kept.require(&target.column.name, &target.values);
            let rows = self.rows(input, &mut kept, notes)?;
            let mut target = target.select(&kept);
            if let Some(labels) = self.labels() {
                target.match_labels(labels)?;
            }
            Ok(Dataset { rows, target: target.values.into(), weights: None, schema: self.clone() })
        };
        read().map_err(|error: Error| error.in_file(path.as_ref()))
    }

    /// Parses the file, and gives its columns the names that they had in the fit.
    fn open(&self, path: &Path, notes: &mut Vec<String>) -> Result<Input> {
        let Inputs::Table { ref columns, unnamed_width, decimal_comma } = self.0.inputs else {
            return Input::open(path, &Hints { libsvm: true, ..Hints::default() }, notes);
        };
        let names = columns.iter().chain([&self.0.target]).map(|column| &*column.name).collect();
        let input = Input::open(path, &Hints { names, decimal_comma, libsvm: false }, notes)?;
        if matches!(&input, Input::Array(array) if unnamed_width == Some(array.dim().1)) {
            return Ok(input);
        }
        let mut table = input.into_table()?;
        match (unnamed_width, table.has_header) {
            (None, true) => {}
            (None, false) => {
                let names = listed(&columns.iter().map(|column| &column.name).collect::<Vec<_>>());
                return Err(Error::unusable(format!("no header names the columns {names}")));
            }
            (Some(width), has_header) => {
                table.names = self.names_by_position(width, table.grid.width)?;
                if has_header {
                    notes.push(
                        "Took the columns in their order, since the model's have no names.".into(),
                    );
                }
            }
        }
        Ok(Input::Table(table))
    }

    fn rows(&self, input: Input, kept: &mut Kept, mut notes: Vec<String>) -> Result<Rows> {
        let features = match (&self.0.inputs, input) {
            (Inputs::Libsvm(indices), Input::Libsvm(libsvm)) => {
                libsvm.into_features(indices, kept, &mut notes)?
            }
            (Inputs::Libsvm(_), _) => {
                return Err(Error::format(
                    "the model was fitted to libsvm data, which this is not",
                ));
            }
            (Inputs::Table { columns, .. }, Input::Array(array))
                if is_whole_matrix(columns, array.dim().1)
                    && kept.is_all()
                    && array.is_finite() =>
            {
                array
            }
            (Inputs::Table { columns, .. }, other) => {
                encode(other.into_table()?, columns, kept, &mut notes)?
            }
        };
        Ok(Rows { features, left_out: kept.report(&mut notes)?, notes })
    }

    /// Without names, a file must have the columns of the fit's, with or without the target.
    fn names_by_position(&self, fitted: usize, width: usize) -> Result<Vec<String>> {
        let mut names = positions(width + 1);
        match names.iter().position(|name| name == self.target_name()) {
            _ if width == fitted => drop(names.pop()),
            Some(target) if width + 1 == fitted => drop(names.remove(target)),
            _ => {
                let found = counted(width, "column");
                return Err(Error::unusable(format!(
                    "the file has {found} and no names, but the model's file had {fitted}"
                )));
            }
        }
        Ok(names)
    }
}

fn is_whole_matrix(columns: &[Column], width: usize) -> bool {
    columns.iter().all(|column| column.encoding == Encoding::NUMBER)
        && columns.iter().map(|column| &column.name).eq(&positions(width))
}

fn encode(
    mut table: Table,
    columns: &[Column],
    kept: &mut Kept,
    notes: &mut Vec<String>,
) -> Result<Features> {
    let names: Vec<_> = columns.iter().map(|column| &column.name).collect();
    let positions = find(&table.names, &names)?;
    for (&position, Column { name, encoding }) in positions.iter().zip(columns) {
        let survey = table.survey(position);
        let Some(known) = encoding.levels() else {
            table.convert(&survey, &mut encoding.clone())?;
            continue;
        };
        let found = table.categorise(&survey)?;
        let levels = table.accept(position, found, notes)?;
        let (codes, unseen) = match_levels(&levels, known);
        table.grid.recode(position, &codes);
        if !unseen.is_empty() {
            let (unseen, name) = (listed(&unseen), quoted(name));
            kept.remarks.push(format!("the model has not seen {unseen} in {name}"));
        }
    }
    kept.require_columns(&table, &positions);
    let encodings = positions.into_iter().zip(columns.iter().map(|column| &column.encoding));
    matrix::build(table.grid, encodings, kept)
}

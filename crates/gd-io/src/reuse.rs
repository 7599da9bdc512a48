//! Reading for a prediction or a test: the columns are those of a saved schema.

use std::path::Path;

use crate::column::match_levels;
use crate::dataset::{Dataset, Features, Rows};
use crate::error::{Error, Result, counted, listed, quoted};
use crate::input::Input;
use crate::matrix::{self, Kept, UNSEEN};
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
            let role = match &self.0.target.encoding {
                Encoding::Categories { .. } => Role::Target,
                encoding => Role::TargetLike(encoding),
            };
            let (target, _) = input.series(target.or(own), role, &mut notes)?;
            kept.require(&target.column.name, &target.values);
            let rows = self.rows(input, &mut kept, notes)?;
            let mut target = target.select(&kept);
            if let Some(labels) = self.labels() {
                target.match_labels(labels)?;
            }
            Ok(Dataset {
                rows,
                target: target.values.into(),
                weights: None,
                schema: self.clone(),
            })
        };
        read().map_err(|error: Error| error.in_file(path.as_ref()))
    }

    fn open(&self, path: &Path, notes: &mut Vec<String>) -> Result<Input> {
        let Inputs::Table {
            columns,
            decimal_comma,
            ..
        } = &self.0.inputs
        else {
            return Input::open(path, &[], true, notes);
        };
        let names = columns
            .iter()
            .chain([&self.0.target])
            .map(|column| column.name.as_str());
        let mut input = Input::open(path, &names.collect::<Vec<_>>(), false, notes)?;
        if let Input::Table(table) = &mut input {
            table.decimal_comma = table.decimal_comma.or(*decimal_comma);
        }
        Ok(input)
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
            (
                Inputs::Table {
                    columns,
                    unnamed_width,
                    ..
                },
                input,
            ) => match input {
                Input::Array(array)
                    if *unnamed_width == Some(array.dim().1)
                        && is_whole_matrix(columns, array.dim().1)
                        && kept.is_all()
                        && array.is_finite() =>
                {
                    array
                }
                other => {
                    let mut table = other.into_table()?;
                    if let (Some(width), false) = (*unnamed_width, table.has_header) {
                        table.names = self.names_by_position(width, table.grid.width)?;
                    }
                    encode(table, columns, kept, &mut notes)?
                }
            },
        };
        Ok(Rows {
            features,
            left_out: kept.report(&mut notes)?,
            notes,
        })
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
    columns
        .iter()
        .all(|column| column.encoding == Encoding::NUMBER)
        && columns
            .iter()
            .map(|column| &column.name)
            .eq(&positions(width))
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
            notes.push(format!(
                "{UNSEEN} {unseen} in {name}, so those cells count as missing."
            ));
        }
    }
    kept.require_columns(&table, &positions);
    let encodings = positions
        .into_iter()
        .zip(columns.iter().map(|column| &column.encoding));
    matrix::build(table.grid, encodings, kept)
}

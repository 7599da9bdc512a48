//! Reading for a prediction or a test: the columns are those of a schema.

use std::mem::{discriminant, take};
use std::path::Path;

use super::matrix::{self, Complete};
use super::{Column, Dataset, Encoding, Indices, Inputs, Rows, Schema};
use crate::cell::{Gaps, number::label, text::unquoted};
use crate::error::{Cause, Error, Result};
use crate::features::Features;
use crate::formats::{Expected, Hints, Holds, Input, Table, find, positions};
use crate::note::Note;
use crate::options::{Dialect, Header};

/// Reads other files into a schema's columns, which it finds by name.
#[derive(Debug, Clone)]
pub struct Reader<'a> {
    schema: &'a Schema,
    dialect: Dialect,
    keep: Vec<String>,
}

impl Schema {
    /// A reader for files that are written as the fit's was, whatever their separator.
    pub fn reader(&self) -> Reader<'_> {
        Reader { schema: self, dialect: Dialect::default(), keep: Vec::new() }
    }

    /// Reads the rows to predict.
    ///
    /// # Errors
    ///
    /// As for [`Reader::read`].
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Rows> {
        self.reader().read(path)
    }
}

impl Reader<'_> {
    /// Says how the file is written, in place of what the schema keeps.
    #[must_use]
    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    /// Also copies these columns, as they are written, into [`Rows::kept`].
    #[must_use]
    pub fn keep(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { keep: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// Reads the rows to predict. Unless the schema imputes, a row with a missing cell or an unseen
    /// category is left out: see [`Rows::aligned`].
    ///
    /// # Errors
    ///
    /// If the file cannot be read, lacks a column, has no usable row, or has a cell that is bad or
    /// that its neighbours would read otherwise than the schema does.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Rows> {
        let read = || {
            let mut notes = Vec::new();
            let (input, kept) = self.open(path.as_ref(), false, &mut notes)?;
            let complete = &mut Complete::all(input.rows());
            Ok(Rows { kept, ..self.rows(input, complete, notes)? })
        };
        read().map_err(|error: Error| error.in_file(path.as_ref()))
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
            let (mut input, kept) = self.open(path.as_ref(), true, &mut notes)?;
            let own = Some(self.schema.target_name()).filter(|name| input.has_column_for(name));
            let (mut table, _) = input.series(target.or(own), &self.dialect, &mut notes)?;
            table.set_gaps(self.gaps());
            let (mut column, mut cells) = (self.schema.0.target.clone(), table.cells(0));
            column.settle(&cells, &self.dialect, &mut notes)?;
            if let unseen @ [_, ..] = &column.encode(&mut cells, None)?[..] {
                let known = column.levels().unwrap_or_default().to_vec();
                return Err(
                    cells.blame(None, Cause::UnseenClasses { unseen: unseen.into(), known })
                );
            }
            let mut complete = Complete::all(input.rows());
            complete.require(cells.table, &[0]);
            let rows = Rows { kept, ..self.rows(input, &mut complete, notes)? };
            let target = complete.select(cells.values()).collect();
            Ok(Dataset { rows, target, weights: None, schema: self.schema.clone() })
        };
        read().map_err(|error: Error| error.in_file(path.as_ref()))
    }

    fn gaps(&self) -> Gaps {
        let gaps = self.schema.0.gaps.clone();
        Gaps { listed: self.dialect.missing.clone().or(gaps.listed), ..gaps }
    }

    fn unnamed_width(&self) -> Option<usize> {
        let Inputs::Table { unnamed_width, .. } = self.schema.0.inputs else { return None };
        unnamed_width
    }

    /// Parses the file, copies the columns to keep, and gives all the names they had in the fit.
    fn open(
        &self,
        path: &Path,
        is_test: bool,
        notes: &mut Vec<Note>,
    ) -> Result<(Input, Vec<(String, Vec<String>)>)> {
        let columns = self.schema.columns();
        let header = match self.unnamed_width() {
            None => Some(Header::Present),
            // Among words, only the other rows could tell a header from data.
            Some(_) => columns.iter().all(|c| c.levels().is_some()).then_some(Header::Absent),
        };
        let hints = Hints {
            dialect: &Dialect { header: self.dialect.header.or(header), ..self.dialect.clone() },
            names: columns.iter().chain([&self.schema.0.target]).map(|c| &*c.name).collect(),
            libsvm: matches!(self.schema.0.inputs, Inputs::Libsvm(_)),
            keeps_gaps: !is_test,
            expect: &|table| self.expect(table, is_test),
        };
        let mut input = Input::open(path, &hints, notes)?;
        let mut kept = Vec::new();
        for name in &self.keep {
            let (mut table, _) = match input {
                Input::Libsvm(_) => input.series(None, &self.dialect, notes)?,
                _ => {
                    (input.table().and_then(|t| Ok(t.extract(find(&t.names, &[name])?[0])))?, None)
                }
            };
            find(&table.names, &[name])?;
            table.cells(0).check_utf8()?;
            let text = |cell| {
                table.grid.text(0, cell).map_or_else(|| label(cell), |t| unquoted(t.1).into())
            };
            kept.push((table.names[0].clone(), table.grid.stored(0).map(text).collect()));
        }
        if !matches!(&input, Input::Array(x) if self.unnamed_width() == Some(x.dim().1))
            && !matches!(input, Input::Libsvm(_))
        {
            let table = input.table()?;
            table.names = self.names(table)?;
            notes.extend(
                (table.has_header && self.unnamed_width().is_some()).then_some(Note::ByPosition),
            );
        }
        Ok((input, kept))
    }

    /// Without names, a file must have the columns of the fit's, with or without the target.
    fn names(&self, table: &Table) -> Result<Vec<String>> {
        let Some(fitted) = self.unnamed_width() else { return Ok(table.names.clone()) };
        let (width, mut names) = (table.grid.width, positions(table.grid.width + 1));
        match names.iter().position(|name| name == self.schema.target_name()) {
            _ if width == fitted => names.pop(),
            Some(target) if width + 1 == fitted => Some(names.remove(target)),
            _ => return Err(Cause::Width { width, fitted }.into()),
        };
        Ok(names)
    }

    fn positions(&self, names: &[String]) -> Result<Vec<usize>> {
        find(names, &Vec::from_iter(self.schema.columns().iter().map(|column| &column.name)))
    }

    fn expect(&self, table: &Table, is_test: bool) -> Result<Vec<Expected>> {
        let holds = if is_test { Holds::Unknown } else { Holds::Anything };
        let mut expected = vec![Expected { verbatim: false, holds }; table.grid.width];
        let (names, target) = (self.names(table)?, &self.schema.0.target);
        let features = self.positions(&names)?.into_iter().zip(self.schema.columns());
        let own = find(&names, &[&target.name]).ok().filter(|_| is_test).map(|at| (at[0], target));
        for (position, column) in features.chain(own) {
            // A number in another format than the fit's is judged by its spelling.
            let marks =
                column.format().zip(table.plain_decimal.filter(|_| self.dialect.decimal.is_none()));
            let departs = marks.is_some_and(|(own, plain)| own != plain as usize);
            let holds = column.kind().map_or(Holds::Anything, Holds::Values);
            expected[position] = Expected { verbatim: departs || column.kind().is_none(), holds };
        }
        for name in &self.keep {
            expected[find(&table.names, &[name])?[0]].verbatim = true;
        }
        Ok(expected)
    }

    fn rows(&self, input: Input, complete: &mut Complete, mut notes: Vec<Note>) -> Result<Rows> {
        let (inputs, plain) = (&self.schema.0.inputs, self.gaps().numbers().is_empty());
        let features = match (inputs, input) {
            (Inputs::Libsvm(indices), Input::Libsvm(file)) => {
                indices.features(file, complete, &mut notes)?
            }
            (Inputs::Libsvm(_), _) => {
                let wanted = "libsvm, to which the model was fitted";
                return Err(Cause::Format { found: "a table", wanted }.into());
            }
            (_, Input::Libsvm(file)) if let Some(indices) = self.as_indices() => {
                indices.features(file, complete, &mut notes)?
            }
            (_, Input::Array(array))
                if plain
                    && complete.is_all()
                    && *inputs == Inputs::numbers(positions(array.dim().1)) =>
            {
                array
            }
            (_, mut other) => self.encode(take(other.table()?), complete, &mut notes)?,
        };
        Ok(Rows { features, left_out: complete.report(&mut notes)?, kept: Vec::new(), notes })
    }

    /// A model of a bare matrix reads libsvm too, if its columns are named as indices are.
    fn as_indices(&self) -> Option<Indices> {
        let index = |c: &Column| {
            c.name.parse().ok().filter(|_| *c == Column::new(c.name.clone(), Encoding::NUMBER))
        };
        let chosen: Vec<u32> = self.schema.columns().iter().map(index).collect::<Option<_>>()?;
        let base = 1.min(*chosen.first()?);
        let width = (chosen.last()?.checked_sub(base))?.checked_add(1)?;
        Some(Indices { base, width, chosen: Some(chosen) }).filter(Indices::is_sound)
    }

    fn encode(
        &self,
        mut table: Table,
        complete: &mut Complete,
        notes: &mut Vec<Note>,
    ) -> Result<Features> {
        table.set_gaps(self.gaps());
        let (positions, mut columns) =
            (self.positions(&table.names)?, self.schema.columns().to_vec());
        let mut departures = Vec::new();
        for (column, &position) in columns.iter_mut().zip(&positions) {
            let cells = table.cells(position);
            column.settle(&cells, &self.dialect, notes)?;
            let other = column.shown(&cells).filter(|&shown| Some(shown) != column.format());
            departures.extend(other.map(|format| (discriminant(&column.encoding), format)));
        }
        for (column, &position) in columns.iter().zip(&positions) {
            let alike = departures.iter().find(|other| other.0 == discriminant(&column.encoding));
            let levels = column.encode(&mut table.cells(position), alike.map(|other| other.1))?;
            notes.extend(
                (!levels.is_empty()).then(|| Note::Unseen { column: column.name.clone(), levels }),
            );
        }
        let impute = columns.iter().all(|column| column.imputed.is_some());
        complete.fill_or_require(impute, &table, &positions, notes);
        matrix::build(table.grid, &columns, &positions, complete, true)
    }
}

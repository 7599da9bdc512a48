//! Reading for a prediction or a test: the columns are those of a schema.

use std::mem::take;
use std::path::Path;

use super::{Column, Complete, Dataset, Encoding, Indices, Inputs, Rows, Schema, matrix};
use crate::cell::{Kind, number::label, text::unquoted};
use crate::error::{Cause, Error, Result};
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
        let dialect = Dialect { missing: self.0.missing.clone(), ..Dialect::default() };
        Reader { schema: self, dialect, keep: Vec::new() }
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
        let missing = dialect.missing.or_else(|| self.schema.0.missing.clone());
        Self { dialect: Dialect { missing, ..dialect }, ..self }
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
        Error::within(path.as_ref(), || {
            let mut input = self.open(path.as_ref(), false)?;
            let kept =
                self.keep.iter().map(|name| copy(&mut input, name)).collect::<Result<_>>()?;
            let complete = &mut Complete::all(input.rows());
            Ok(Rows { kept, ..self.rows(input, complete)? })
        })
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
        Error::within(path.as_ref(), || {
            let mut input = self.open(path.as_ref(), true)?;
            let own = Some(self.schema.target_name()).filter(|name| input.has_column_for(name));
            if own.is_some() {
                let table = input.table()?;
                table.names = self.names(table)?;
            }
            let target = input.series(target.or(own), &self.dialect)?;
            let complete = &mut Complete::all(input.rows());
            self.dataset(input, target, complete)
        })
    }

    fn unnamed_width(&self) -> Option<usize> {
        let Inputs::Table { unnamed_width, .. } = self.schema.0.inputs else { return None };
        unnamed_width
    }

    fn open(&self, path: &Path, is_test: bool) -> Result<Input> {
        let (fields, columns) = (&self.schema.0, self.schema.columns());
        let header = match self.unnamed_width() {
            None => Some(Header::Present),
            // Among words, only the other rows could tell a header from data.
            Some(_) => columns.iter().all(|c| c.levels().is_some()).then_some(Header::Absent),
        };
        let hints = Hints {
            dialect: &Dialect { header: self.dialect.header.or(header), ..self.dialect.clone() },
            names: columns.iter().chain([&fields.target]).map(|column| &*column.name).collect(),
            libsvm: matches!(fields.inputs, Inputs::Libsvm(_)),
            keeps_gaps: !is_test,
            expect: &|table| self.expect(table, is_test),
        };
        let mut input = Input::open(path, &hints)?;
        if let Input::Table(table) = &mut input {
            table.style.quoted_na_is_text = fields.quoted_na_is_text;
        }
        Ok(input)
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
            let plain = table.style.plain_decimal.filter(|_| self.dialect.decimal.is_none());
            let departs = column.format().zip(plain).is_some_and(|(own, it)| own != it as usize);
            let holds = column.kind().map_or(Holds::Anything, Holds::Values);
            expected[position] = Expected { verbatim: departs || column.kind().is_none(), holds };
        }
        for name in &self.keep {
            expected[find(&table.names, &[name])?[0]].verbatim = true;
        }
        Ok(expected)
    }

    pub(crate) fn dataset(
        &self,
        input: Input,
        mut target: Table,
        complete: &mut Complete,
    ) -> Result<Dataset> {
        let (mut column, mut cells) = (self.schema.0.target.clone(), target.cells(0));
        let shown = column.settle(&mut cells)?;
        if let unseen @ [_, ..] = &column.encode(&mut cells, shown)?[..] {
            let known = column.levels().unwrap_or_default().to_vec();
            return cells.fail(Cause::UnseenClasses { unseen: unseen.into(), known });
        }
        complete.require(cells.table, &[0]);
        let mut rows = self.rows(input, complete)?;
        if let Some(support) = self.schema.0.support {
            support.check(&mut cells, complete)?;
        }
        rows.notes.append(&mut cells.table.notes);
        let target = complete.select(cells.values()).collect();
        Ok(Dataset { rows, target, weights: None, schema: self.schema.clone() })
    }

    fn rows(&self, input: Input, complete: &mut Complete) -> Result<Rows> {
        let (inputs, mut notes) = (&self.schema.0.inputs, Vec::new());
        let is_bare = |width| *inputs == Inputs::numbers(positions(width));
        let features = match (input, inputs) {
            (Input::Libsvm(file), _) if let Some(indices) = self.indices() => {
                indices.features(file, complete, &mut notes)?
            }
            (_, Inputs::Libsvm(_)) => {
                let wanted = "libsvm, to which the model was fitted";
                return Err(Cause::Format { found: "a table", wanted }.into());
            }
            (Input::Array(array), _) if complete.is_all() && is_bare(array.dim().1) => array,
            (mut other, _) => return self.encode(take(other.table()?), complete),
        };
        Ok(Rows::new(features, complete, notes))
    }

    /// A model of a bare matrix reads libsvm too, if its columns are named as indices are.
    fn indices(&self) -> Option<Indices> {
        if let Inputs::Libsvm(indices) = &self.schema.0.inputs {
            return Some(indices.clone());
        }
        let bare = |c: &&Column| c.encoding == Encoding::NUMBER && c.imputed.is_none();
        let names = self.schema.columns().iter().map(|c| Some(c).filter(bare)?.name.parse().ok());
        let chosen: Vec<u32> = names.collect::<Option<_>>()?;
        let base = 1.min(*chosen.first()?);
        let width = chosen.last()?.checked_sub(base)?.checked_add(1)?;
        Some(Indices { base, width, chosen: Some(chosen) }).filter(Indices::is_sound)
    }

    fn encode(&self, mut table: Table, complete: &mut Complete) -> Result<Rows> {
        table.names = self.names(&table)?;
        if table.style.has_header && self.unnamed_width().is_some() {
            table.notes.push(Note::ByPosition);
        }
        let positions = self.positions(&table.names)?;
        let (mut columns, mut shown) = (self.schema.columns().to_vec(), Vec::new());
        // For numbers and for dates: another format than the fit's, which some column shows.
        let mut departures = [None; 2];
        let family = |column: &Column| usize::from(column.kind() == Some(Kind::Date));
        for (column, &position) in columns.iter_mut().zip(&positions) {
            let format = column.settle(&mut table.cells(position))?;
            let departure = &mut departures[family(column)];
            *departure = departure.or(format.filter(|_| format != column.format()));
            shown.push(format);
        }
        for ((column, &position), shown) in columns.iter().zip(&positions).zip(shown) {
            let shown = shown.or(departures[family(column)]);
            let levels = column.encode(&mut table.cells(position), shown)?;
            if !levels.is_empty() {
                table.notes.push(Note::Unseen { column: column.name.clone(), levels });
            }
        }
        let imputes = columns.iter().all(|column| column.imputed.is_some());
        complete.require_features(&mut table, &positions, imputes);
        complete.report(&mut table.notes)?;
        let features = matrix::build(table.grid, &columns, &positions, complete, true)?;
        Ok(Rows::new(features, complete, table.notes))
    }
}

/// A column's name, and its cells as they are written.
fn copy(input: &mut Input, name: &str) -> Result<(String, Vec<String>)> {
    let mut table = match input {
        Input::Libsvm(_) => input.series(None, &Dialect::default())?.extract(name)?,
        _ => input.table()?.extract(name)?,
    };
    table.cells(0).check_utf8()?;
    let text =
        |cell| table.grid.text(0, cell).map_or_else(|| label(cell), |t| unquoted(t.1).into());
    Ok((table.names[0].clone(), table.grid.stored(0).map(text).collect()))
}

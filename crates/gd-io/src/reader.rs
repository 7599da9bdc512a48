//! Reading for a prediction or a test: the columns are those of a schema.

use std::path::Path;

use crate::cell::Kind;
use crate::encode::{Batches, Blocks, Dataset, Design, Encoder, Rows};
use crate::error::{Cause, Error, Result};
use crate::files::Files;
use crate::formats::{Expected, Hints, Holds, Input, Series};
use crate::infer::weights;
use crate::note::Note;
use crate::options::{Dialect, Header};
use crate::schema::{Column, Complete, Encoding, Indices, Inputs, Schema};
use crate::table::{Cells, Format, Heading, find, positions};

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

    /// Reads the rows to predict, all into memory. Unless the schema imputes, a row with a missing cell or an unseen
    /// category is left out: see [`Rows::aligned`].
    ///
    /// # Errors
    ///
    /// If the file cannot be read, lacks a column, has no usable row, or has a cell that is bad or
    /// that its neighbours would read otherwise than the schema does.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Rows> {
        self.open(&Files::in_memory(path.as_ref()), None)?.rows()
    }

    /// Reads the rows to predict within the files' budget, to be taken a few at a time.
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read); if the files differ in their format or columns; and if the disk is full.
    pub fn batches(&self, files: &Files) -> Result<Batches> {
        self.open(files, None).map(Batches::new)
    }

    /// Reads rows with their targets, all into memory, to test a model. The target is the column it was in the fit,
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
        self.blocks(&Files::in_memory(path.as_ref()), target)?.into_whole(path.as_ref())
    }

    /// As [`read_with_target`](Self::read_with_target), but within the files' budget.
    ///
    /// # Errors
    ///
    /// Those of [`read_with_target`](Self::read_with_target) and of [`batches`](Self::batches).
    pub fn blocks(&self, files: &Files, target: Option<&str>) -> Result<Blocks> {
        self.open(files, Some(target))?.blocks(self.schema.clone())
    }

    fn unnamed_width(&self) -> Option<usize> {
        let Inputs::Table { unnamed_width, .. } = self.schema.0.inputs else { return None };
        unnamed_width
    }

    /// A test has a target, which may be named.
    fn open(&self, files: &Files, test: Option<Option<&str>>) -> Result<Encoder> {
        let (fields, columns) = (&self.schema.0, self.schema.columns());
        let header = match self.unnamed_width() {
            None => Some(Header::Present),
            // Among words, only the other rows could tell a header from data.
            Some(_) => columns.iter().all(|c| c.levels().is_some()).then_some(Header::Absent),
        };
        let features = || columns.iter().map(|column| column.name.clone());
        let mut files = files.unread(Hints {
            dialect: Dialect { header: self.dialect.header.or(header), ..self.dialect.clone() },
            names: features().chain([fields.target.name.clone()]).collect(),
            libsvm: matches!(fields.inputs, Inputs::Libsvm(_)),
            keeps_gaps: test.is_none(),
        })?;
        let path = files.path().to_owned();
        Error::within(&path, || {
            let format = files.heading.style.format;
            let own =
                Some(self.schema.target_name()).filter(|name| Series::is_column(format, name));
            let target = test.map(|named| named.or(own));
            let keep = if test.is_none() { &self.keep[..] } else { &[] };
            if self.unnamed_width().is_none() {
                let others = keep.iter().cloned().chain(target.flatten().map(String::from));
                files.narrow(features().chain(others).collect());
            }
            let heading = &files.heading;
            let kept = keep.iter().map(|name| Ok(find(&heading.names, &[name])?[0]));
            let kept = Vec::from_iter(
                kept.collect::<Result<Vec<_>>>()?
                    .into_iter()
                    .map(|at| (at, heading.names[at].clone())),
            );
            let names = self.names(heading)?;
            let mut expected = self.expect(heading, &names, test.is_some())?;
            kept.iter().for_each(|(at, _)| expected[*at].verbatim = true);
            let target = target.map(|name| Series::find(format, &names, name)).transpose()?;
            let mut table = files.read(&expected)?;
            (table.names, table.style.quoted_na_is_text) = (names, fields.quoted_na_is_text);
            // A file of targets is written as the user says, and need not have a header.
            table.style.given.header = self.dialect.header;
            self.encoder(&Input::new(table, target, None)?, &kept)
        })
    }

    /// Without names, a file must have the columns of the fit's, with or without the target.
    fn names(&self, heading: &Heading) -> Result<Vec<String>> {
        let is_table = heading.style.format != Format::Libsvm;
        if is_table && matches!(self.schema.0.inputs, Inputs::Libsvm(_)) {
            let wanted = "libsvm, to which the model was fitted";
            return Err(Cause::Format { found: "a table", wanted }.into());
        } else if self.indices().is_none() {
            heading.style.format.require_table()?;
        }
        let Some(fitted) = self.unnamed_width().filter(|_| is_table) else {
            return Ok(heading.names.clone());
        };
        let (width, mut names) = (heading.names.len(), positions(heading.names.len() + 1));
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

    fn expect(&self, heading: &Heading, names: &[String], is_test: bool) -> Result<Vec<Expected>> {
        let holds = if is_test { Holds::Unknown } else { Holds::Anything };
        let mut expected = vec![Expected { holds, ..Expected::default() }; names.len()];
        if heading.style.format == Format::Libsvm {
            return Ok(expected);
        }
        let target = &self.schema.0.target;
        let features = self.positions(names)?.into_iter().zip(self.schema.columns());
        let own = find(names, &[&target.name]).ok().filter(|_| is_test).map(|at| (at[0], target));
        for (position, column) in features.chain(own) {
            // A number in another format than the fit's is judged by its spelling.
            let plain = heading.style.plain_decimal.filter(|_| self.dialect.decimal.is_none());
            let departs = column.format().zip(plain).is_some_and(|(own, it)| own != it as usize);
            let holds = column.kind().map_or(Holds::Anything, Holds::Values);
            let parsed = column.kind().is_some();
            expected[position] = Expected { verbatim: departs || !parsed, parsed, holds };
        }
        Ok(expected)
    }

    /// Prepares to read these rows by the schema, and to keep the columns with these places and names.
    pub(crate) fn encoder(&self, input: &Input, kept: &[(usize, String)]) -> Result<Encoder> {
        let (table, fields) = (&input.table, &self.schema.0);
        let mut cells = Cells::of(table, &Vec::from_iter(kept.iter().map(|it| it.0)))?;
        for (cells, (_, name)) in cells.iter_mut().zip(kept) {
            cells.name.clone_from(name);
            cells.check_flat().and_then(|()| cells.check_utf8())?;
        }
        let (kept, weights, mut target) = (cells, weights(input)?, input.target()?);
        if let Some(cells) = &mut target {
            let mut column = fields.target.clone();
            let shown = column.settle(cells)?;
            if let unseen @ [_, ..] = &column.encode(cells, shown)?[..] {
                let known = column.levels().unwrap_or_default().to_vec();
                return cells.fail(Cause::UnseenClasses { unseen: unseen.into(), known });
            }
        }
        let (series, mut notes) =
            (Vec::from_iter(weights.iter().chain(&target)), table.notes.clone());
        let indices = self.indices().filter(|_| table.style.format == Format::Libsvm);
        let (design, complete) = if let Some(indices) = indices {
            indices.check(table)?;
            let complete = Complete::find(table, &series, &[], false, &mut notes)?;
            notes.extend(indices.unseen(table, &complete)?);
            (Design::of_indices(indices), complete)
        } else if table.is_array() && fields.inputs == Inputs::numbers(positions(table.width())) {
            (
                Design::of_array(table.width()),
                Complete::find(table, &series, &[], false, &mut notes)?,
            )
        } else {
            notes.extend(
                (table.style.has_header && self.unnamed_width().is_some())
                    .then_some(Note::ByPosition),
            );
            let mut cells = Cells::of(table, &self.positions(&table.names)?)?;
            let columns = self.settle(&mut cells, &mut notes)?;
            let imputes = columns.iter().all(|column| column.imputed.is_some());
            let complete = Complete::find(table, &series, &cells, imputes, &mut notes)?;
            (Design::of_columns(&columns, cells, true)?, complete)
        };
        if let Some(cells) = &mut target {
            fields.support.map_or(Ok(()), |support| support.check(cells, &complete))?;
            notes.append(&mut cells.notes);
        }
        Ok(Encoder {
            table: table.clone(),
            design,
            complete,
            series: [target, weights],
            kept,
            notes,
        })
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

    /// Encodes the features' cells, and gives their columns with the formats that were open settled.
    fn settle(&self, cells: &mut [Cells], notes: &mut Vec<Note>) -> Result<Vec<Column>> {
        let (mut columns, mut shown) = (self.schema.columns().to_vec(), Vec::new());
        // For numbers and for dates: another format than the fit's, which some column shows.
        let mut departures = [None; 2];
        let family = |column: &Column| usize::from(column.kind() == Some(Kind::Date));
        for (column, cells) in columns.iter_mut().zip(&mut *cells) {
            let format = column.settle(cells)?;
            let departure = &mut departures[family(column)];
            *departure = departure.or(format.filter(|_| format != column.format()));
            shown.push(format);
            notes.append(&mut cells.notes);
        }
        for ((column, cells), shown) in columns.iter().zip(cells).zip(shown) {
            let levels = column.encode(cells, shown.or(departures[family(column)]))?;
            if !levels.is_empty() {
                notes.push(Note::Unseen { column: column.name.clone(), levels });
            }
        }
        Ok(columns)
    }
}

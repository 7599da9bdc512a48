//! A grid with named columns, and the meanings of their cells.

use std::borrow::Cow;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::grid::{Grid, Text};
use crate::cell::text::{name_key, tidied, trimmed, unquoted};
use crate::cell::{Meaning, QUOTED_NA};
use crate::error::{Cause, Error, Problem, Result, TOO_MANY_CATEGORIES};
use crate::note::Note;
use crate::options::{Decimal, Dialect};

/// Texts in a column that are worth threads.
const PARALLEL_TEXTS: usize = 20_000;

#[derive(Default)]
pub(crate) struct Table {
    pub grid: Grid,
    pub names: Vec<String>,
    pub style: Style,
    /// What was made of the table so far.
    pub notes: Vec<Note>,
    /// For a column on its own: its place in the main file, or else the file that it came from.
    pub position: Option<usize>,
    pub file: PathBuf,
}

/// How a table is written.
#[derive(Clone, Default)]
pub(crate) struct Style {
    pub given: Dialect,
    /// `None` for an array.
    pub separator: Option<u8>,
    pub has_header: bool,
    /// Whether the header leaves the first column blank.
    pub has_row_names: bool,
    /// The decimal mark that was given, or on which the first rows agree.
    pub decimal: Option<Decimal>,
    /// The mark of the grid's plain numbers. Without one, only whole numbers are plain.
    pub plain_decimal: Option<Decimal>,
    pub quoted_na_is_text: bool,
}

impl Style {
    fn meaning(&self, raw: &[u8]) -> Meaning {
        match &self.given.missing {
            Some(missing) => Meaning::given_missing(&unquoted(raw), missing),
            None if self.quoted_na_is_text && raw == QUOTED_NA => Meaning::Placeholder,
            None => Meaning::of(&unquoted(raw)),
        }
    }
}

impl Table {
    pub fn unnamed(grid: Grid) -> Self {
        Self { names: positions(grid.width), grid, ..Self::default() }
    }

    /// A blank name becomes its position, and a repeated one gets it.
    pub fn name_columns(&mut self, header: Vec<String>) {
        (self.style.has_header, self.style.has_row_names) = (true, header[0].is_empty());
        let given: HashSet<_> = header.iter().cloned().collect();
        let (mut taken, mut renamed) = (HashSet::default(), Vec::new());
        for (position, written) in self.names.iter_mut().zip(header) {
            let mut name = if written.is_empty() { position.clone() } else { written.clone() };
            while taken.contains(&name) || (name != written && given.contains(&name)) {
                name = format!("{name} ({position})");
            }
            if name != written && !written.is_empty() {
                renamed.push(name.clone());
            }
            taken.insert(name.clone());
            *position = name;
        }
        self.notes.extend((!renamed.is_empty()).then_some(Note::RepeatedNames(renamed)));
    }

    /// One column as a table of its own.
    pub fn extract(&self, name: &str) -> Result<Self> {
        let at = find(&self.names, &[name])?[0];
        let (grid, names) = (self.grid.column(at), vec![self.names[at].clone()]);
        Ok(Self { grid, names, style: self.style.clone(), position: Some(at), ..Self::default() })
    }

    /// A copy of some rows, which takes the notes.
    pub fn select(&mut self, rows: &[usize]) -> Result<Self> {
        let (names, style, file) = (self.names.clone(), self.style.clone(), self.file.clone());
        let notes = std::mem::take(&mut self.notes);
        Ok(Self { grid: self.grid.select(rows)?, names, style, file, notes, ..*self })
    }

    /// Looks at a column.
    pub fn cells(&mut self, column: usize) -> Cells<'_> {
        let (texts, style) = (&mut self.grid.texts[column], &self.style);
        let mut meanings = std::mem::take(&mut texts.meanings);
        let (new, meaning) = (&texts.list[meanings.len()..], |t| style.meaning(texts.raw(t)));
        match new.len() {
            ..PARALLEL_TEXTS => meanings.extend(new.iter().map(meaning)),
            _ => meanings.par_extend(new.par_iter().map(meaning)),
        }
        texts.meanings = meanings;
        Cells { table: self, column }
    }
}

/// One column of a table.
pub(crate) struct Cells<'a> {
    pub table: &'a mut Table,
    pub column: usize,
}

impl Cells<'_> {
    /// Makes texts of the plain numbers too, as categories need.
    pub fn spell_numbers(&mut self) -> Result<()> {
        if self.plain_count() > 0 {
            self.table.grid.spell(self.column..self.column + 1, |cell| !cell.is_nan());
            self.table.cells(self.column);
        }
        if self.plain_count() > 0 { self.fail(TOO_MANY_CATEGORIES) } else { Ok(()) }
    }

    pub fn name(&self) -> String {
        self.table.names[self.column].clone()
    }

    pub fn texts(&self) -> impl Iterator<Item = (&Text, &Meaning)> {
        let texts = &self.table.grid.texts[self.column];
        texts.list.iter().zip(&texts.meanings).filter(|(text, _)| text.count > 0)
    }

    pub fn raw(&self, text: &Text) -> &[u8] {
        self.table.grid.texts[self.column].raw(text)
    }

    pub fn spelling(&self, text: &Text) -> Cow<'_, str> {
        unquoted(self.raw(text))
    }

    /// How many cells are texts with such a meaning.
    pub fn count(&self, counts: impl Fn(&Meaning) -> bool) -> usize {
        self.texts().filter(|(_, meaning)| counts(meaning)).map(|(text, _)| text.count).sum()
    }

    pub fn plain_count(&self) -> usize {
        self.table.grid.rows() - self.table.grid.texts[self.column].count()
    }

    /// The rows that hold plain numbers, with those numbers.
    pub fn plain(&self) -> impl Iterator<Item = (usize, f64)> {
        let cells = self.table.grid.stored(self.column).enumerate();
        cells.filter(|(_, cell)| !cell.is_nan()).take(self.plain_count())
    }

    /// The numbers that each text stands for from now on.
    pub fn encode(&mut self, values: Vec<f64>) {
        let (texts, mut values) = (&mut self.table.grid.texts[self.column], values.into_iter());
        let value = |text: &Text| if text.count > 0 { values.next() } else { Some(f64::NAN) };
        texts.values = texts.list.iter().filter_map(value).collect();
    }

    /// What each row's cell stands for, once the column is encoded.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.table.grid.stored(self.column).map(|cell| self.table.grid.value(self.column, cell))
    }

    pub fn note(&mut self, note: impl Into<Option<Note>>) {
        self.table.notes.extend(note.into());
    }

    pub fn fail<T>(&self, cause: Cause) -> Result<T> {
        Err(self.blame(None, cause))
    }

    pub fn blame(&self, row: Option<usize>, error: impl Into<Error>) -> Error {
        let place = row.map(|row| self.table.grid.place(row));
        Error { place, ..error.into() }.in_column(self.name()).in_file(&self.table.file)
    }

    pub fn bad(&self, text: &Text, problem: Problem) -> Error {
        self.blame(Some(text.first_row), Error::cell(trimmed(&self.spelling(text)), problem))
    }

    pub fn check_utf8(&self) -> Result<()> {
        let garbled = self.texts().find(|(text, _)| str::from_utf8(self.raw(text)).is_err());
        garbled.map_or(Ok(()), |(text, _)| Err(self.blame(Some(text.first_row), Cause::NotUtf8)))
    }
}

/// `1`, `2`, `3`, …: the names of columns that have none.
pub(crate) fn positions(width: usize) -> Vec<String> {
    (1..=width).map(|position| position.to_string()).collect()
}

/// Finds each wanted column by its exact name or, failing that, whatever its case and spacing.
pub(crate) fn find(names: &[String], wanted: &[impl AsRef<str>]) -> Result<Vec<usize>> {
    let wanted: Vec<_> = wanted.iter().map(AsRef::as_ref).collect();
    let exact: HashMap<_, _> = names.iter().map(String::as_str).zip(0..).collect();
    let mut found: Vec<_> = (wanted.iter())
        .map(|name| exact.get(name).or_else(|| exact.get(&*tidied(name))).copied())
        .collect();
    if found.contains(&None) {
        // A column that was asked for by its exact name does not stand in for another as well.
        let claimed: HashSet<_> = found.iter().flatten().copied().collect();
        let mut loose: HashMap<_, Vec<usize>> = HashMap::default();
        for column in (0..names.len()).filter(|column| !claimed.contains(column)) {
            loose.entry(name_key(&names[column])).or_default().push(column);
        }
        for (name, column) in wanted.iter().zip(&mut found).filter(|(_, column)| column.is_none()) {
            match loose.remove(&name_key(name)).as_deref() {
                Some(&[a, b, ..]) => {
                    let names = [name, &*names[a], &*names[b]].map(String::from);
                    return Err(Cause::AmbiguousName(names.into()).into());
                }
                only => *column = only.map(|only| only[0]),
            }
        }
    }
    found.iter().copied().collect::<Option<_>>().ok_or_else(|| {
        let missing = wanted.iter().zip(&found).filter(|(_, column)| column.is_none());
        let missing = missing.map(|(name, _)| (*name).to_owned()).collect();
        Cause::MissingColumns { missing, columns: names.to_vec() }.into()
    })
}

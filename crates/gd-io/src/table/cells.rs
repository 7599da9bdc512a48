//! One column of a table: what its cells mean, and what they stand for.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::census::{Census, Listing};
use super::grid::text_index;
use super::{Part, Sheet, Spot, Style, Text, Texts, Type};
use crate::cell::Meaning;
use crate::cell::text::{trimmed, unquoted};
use crate::error::{Cause, Error, Problem, Result};
use crate::note::Note;

/// Texts in a column that are worth threads.
const PARALLEL_TEXTS: usize = 20_000;
/// More different numbers than any rule of inference counts to.
const SAMPLED_NUMBERS: usize = 24;

type Code = Box<dyn Fn(&str, &Meaning) -> f64 + Send + Sync>;

/// A summary of a column, which is the same on all ranks.
pub(crate) struct Cells {
    pub sheet: Arc<Sheet>,
    pub column: usize,
    pub name: String,
    /// What was made of the column so far.
    pub notes: Vec<Note>,
    texts: Texts,
    listing: Listing,
    /// Of each text.
    meanings: Vec<Meaning>,
    /// See [`plain`](Self::plain).
    sample: Vec<f64>,
    /// Whether the cells are levels, so that plain numbers stand for their spelling.
    is_spelled: bool,
    /// What any text stands for, once the column is encoded, and each listed one. NaN is a gap.
    code: Code,
    values: Vec<f64>,
}

impl Cells {
    /// Looks at these columns.
    pub fn of(sheet: &Arc<Sheet>, columns: &[usize]) -> Result<Vec<Self>> {
        let room = sheet.job.store.budget.spellings(columns.len());
        let new = |(census, &column)| Self::new(sheet, column, census);
        let census = Census::take(sheet, columns, room, false)?;
        let mut all = Vec::from_iter(census.into_iter().zip(columns).map(new));
        let is_mixed = |cells: &&mut Self| {
            cells.plain_count() > 0 && cells.meanings.iter().any(|it| *it != Meaning::Missing)
        };
        let mixed = Vec::from_iter(all.iter_mut().filter(is_mixed));
        if !mixed.is_empty() {
            let samples = |slot| {
                let part = sheet.load(slot)?;
                Ok(Vec::from_iter(mixed.iter().map(|cells| sample(part.column(cells.column)))))
            };
            let merge = |all: &mut Vec<Vec<f64>>, more: Vec<Vec<f64>>| {
                all.resize(mixed.len(), Vec::new());
                all.iter_mut()
                    .zip(more)
                    .for_each(|(it, more)| *it = sample(it.drain(..).chain(more)));
            };
            let samples = sheet.reduce(samples, merge)?;
            mixed.into_iter().zip(samples).for_each(|(cells, sample)| cells.sample = sample);
        }
        Ok(all)
    }

    fn new(sheet: &Arc<Sheet>, column: usize, Census { texts, listing, .. }: Census) -> Self {
        let meaning = |text| sheet.style.meaning(column, texts.raw(text));
        Self {
            meanings: match texts.list.len() {
                ..PARALLEL_TEXTS => texts.list.iter().map(meaning).collect(),
                _ => texts.list.par_iter().map(meaning).collect(),
            },
            sheet: sheet.clone(),
            column,
            name: sheet.names[column].clone(),
            notes: Vec::new(),
            texts,
            listing,
            sample: Vec::new(),
            is_spelled: false,
            code: Box::new(|_, _| f64::NAN),
            values: Vec::new(),
        }
    }

    /// Lists every spelling, of the plain numbers too, as categories need. Says whether they are
    /// few enough for that.
    pub fn list_all(&mut self) -> Result<bool> {
        let spells = self.plain_count() > 0;
        if spells || self.listing == Listing::Short {
            let census = Census::take(&self.sheet, &[self.column], usize::MAX, spells)?.remove(0);
            let Self { texts, listing, meanings, .. } = Self::new(&self.sheet, self.column, census);
            (self.texts, self.listing, self.meanings) = (texts, listing, meanings);
        }
        self.is_spelled = true;
        Ok(self.listing == Listing::Whole)
    }

    pub fn style(&self) -> &Style {
        &self.sheet.style
    }

    pub fn declared(&self) -> Type {
        self.style().type_of(self.column)
    }

    pub fn rows(&self) -> usize {
        self.sheet.rows
    }

    /// In the order in which they first occur. Of very many, some stand for others like them.
    pub fn texts(&self) -> impl Iterator<Item = (&Text, &Meaning)> {
        self.texts.list.iter().zip(&self.meanings)
    }

    pub fn raw(&self, text: &Text) -> &[u8] {
        self.texts.raw(text)
    }

    pub fn spelling(&self, text: &Text) -> Cow<'_, str> {
        unquoted(self.raw(text))
    }

    /// How many cells are texts with such a meaning.
    pub fn count(&self, counts: impl Fn(&Meaning) -> bool) -> usize {
        self.texts().filter(|(_, meaning)| counts(meaning)).map(|(text, _)| text.count).sum()
    }

    pub fn plain_count(&self) -> usize {
        self.rows() - self.count(|_| true)
    }

    /// If the column has other texts than gaps, some of its plain numbers: the first different ones,
    /// and a fraction and a negative one if there are any.
    pub fn plain(&self) -> impl Iterator<Item = f64> {
        self.sample.iter().copied()
    }

    /// Says what each text stands for from now on.
    pub fn encode(&mut self, code: impl Fn(&str, &Meaning) -> f64 + Send + Sync + 'static) {
        self.values = self.texts().map(|(text, it)| code(&self.spelling(text), it)).collect();
        self.code = Box::new(code);
    }

    /// Each text with what it stands for.
    pub fn encoded(&self) -> impl Iterator<Item = (&Text, &Meaning, f64)> {
        self.texts().zip(&self.values).map(|((text, meaning), &value)| (text, meaning, value))
    }

    /// Whether a cell may be a gap, once the column is encoded.
    pub fn is_patchy(&self) -> bool {
        self.values.iter().any(|value| value.is_nan())
            || (self.is_spelled && self.listing != Listing::Whole)
    }

    fn value(&self, raw: &[u8]) -> f64 {
        match self.texts.find(raw) {
            Some(at) => self.values[at],
            None => (self.code)(&unquoted(raw), &self.style().meaning(self.column, raw)),
        }
    }

    pub fn decoder(&self, part: &Part) -> Decoder<'_> {
        let values = part.texts(self.column).map(|(_, raw)| self.value(raw)).collect();
        Decoder { cells: self, values, numbers: self.is_spelled.then(HashMap::default) }
    }

    /// What the cell in each of a part's rows stands for.
    pub fn values(&self, part: &Part) -> impl FnMut(usize) -> f64 {
        let (mut decoder, cells) = (self.decoder(part), part.cells());
        move |row| decoder.value(cells[row * part.width + self.column])
    }

    pub fn note(&mut self, note: impl Into<Option<Note>>) {
        self.notes.extend(note.into());
    }

    pub fn fail<T>(&self, cause: Cause) -> Result<T> {
        Err(Error::from(cause).in_column(&self.name).in_file(&self.sheet.paths[0]))
    }

    pub fn blame(&self, spot: Spot, error: impl Into<Error>) -> Error {
        self.sheet.blame(spot, error).in_column(&self.name)
    }

    pub fn bad(&self, text: &Text, problem: Problem) -> Error {
        self.blame(Spot(text.first), Error::cell(trimmed(&self.spelling(text)), problem))
    }

    /// Refuses the first row and number that `find` finds in any slot.
    pub fn refuse(
        &self,
        find: impl Fn(usize, &Part) -> Result<Option<(usize, f64)>> + Sync,
        fault: impl FnOnce(f64) -> Error,
    ) -> Result<()> {
        let first = |slot| {
            let part = self.sheet.load(slot)?;
            Ok(find(slot, &part)?.map(|(row, number)| (part.spot(row), number)))
        };
        let found =
            self.sheet.reduce(first, |first: &mut Option<_>, later| *first = first.or(later))?;
        found.map_or(Ok(()), |(spot, number)| Err(self.blame(spot, fault(number))))
    }

    /// Refuses a column that has no cells to read.
    pub fn check_flat(&self) -> Result<()> {
        if self.declared() == Type::Nested { self.fail(Cause::Nested) } else { Ok(()) }
    }

    pub fn check_utf8(&self) -> Result<()> {
        let garbled = self.texts().find(|(text, _)| str::from_utf8(self.raw(text)).is_err());
        garbled.map_or(Ok(()), |(text, _)| Err(self.blame(Spot(text.first), Cause::NotUtf8)))
    }
}

/// What the cells of one column of one part stand for.
pub(crate) struct Decoder<'a> {
    cells: &'a Cells,
    values: Vec<f64>,
    /// The plain numbers so far, if they stand for levels.
    numbers: Option<HashMap<u64, f64>>,
}

impl Decoder<'_> {
    /// Whether each cell stands for itself.
    pub fn is_plain(&self) -> bool {
        self.values.is_empty() && self.numbers.is_none()
    }

    #[inline]
    pub fn value(&mut self, cell: f64) -> f64 {
        match text_index(cell) {
            Some(at) => self.values[at],
            None if self.numbers.is_none() => cell,
            None => self.level(cell),
        }
    }

    fn level(&mut self, number: f64) -> f64 {
        let find = || self.cells.value(self.cells.declared().label(number).as_bytes());
        *self.numbers.get_or_insert_default().entry(number.to_bits()).or_insert_with(find)
    }
}

fn sample(cells: impl Iterator<Item = f64>) -> Vec<f64> {
    let (mut sample, mut has_fraction, mut has_negative) = (Vec::new(), false, false);
    for number in cells.filter(|cell| !cell.is_nan()) {
        let is_fraction = !has_fraction && number.fract() != 0.0;
        let is_negative = !has_negative && number < 0.0;
        if is_fraction
            || is_negative
            || (sample.len() < SAMPLED_NUMBERS && !sample.contains(&number))
        {
            sample.push(number);
            (has_fraction, has_negative) =
                (has_fraction || is_fraction, has_negative || is_negative);
        }
    }
    sample
}

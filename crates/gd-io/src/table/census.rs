//! The spellings of columns with their counts, merged over parts and ranks in bounded memory.
//!
//! A column with too many spellings is *folded*. Its texts are sorted into classes, within which no
//! rule of inference can tell two apart. Each class lists its first few, and counts the rest with
//! the last of them. So the counts of each meaning stay exact, and so does the first bad cell.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use foldhash::{HashMap, fast::FixedState};
use serde::{Deserialize, Serialize};

use super::{Part, Sheet, Texts};
use crate::cell::text::{trimmed, unquoted};
use crate::cell::{Kind, Meaning, is_marker, number::is_code};
use crate::error::Result;
use crate::limits::CATEGORIES;

/// More than any rule of inference counts to.
const LISTED_IN_CLASS: usize = 64;
/// Past this many classes, a number with yet another unit is a word, as `12ab` is among hashes.
const CLASSES: usize = 256;
/// What a listed text takes beside its spelling: its entry, index, meaning and value.
const TEXT_BYTES: usize = 200;

/// How much of a column is listed.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub(super) enum Listing {
    #[default]
    Whole,
    /// Folded to save memory.
    Short,
    /// Folded, since it has more than [`CATEGORIES`] spellings.
    Endless,
}

/// All that inference asks of a text, as bits, and the hash of its unit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Class(u32, Option<u64>);

impl Class {
    fn of(sheet: &Sheet, column: usize, raw: &[u8]) -> Self {
        let (meaning, cell) = (sheet.style.meaning(column, raw), unquoted(raw));
        let bits =
            |start, facts: &[bool]| facts.iter().fold(start, |all, &it| 2 * all + u32::from(it));
        let (sort, unit) = match &meaning {
            Meaning::Missing => (0, None),
            Meaning::Placeholder => (1, None),
            Meaning::Symbols => (2, None),
            Meaning::Word => (3, None),
            Meaning::Value(Kind::Number, _) => (4, None),
            Meaning::Value(Kind::Date, _) => (5, None),
            Meaning::Value(Kind::Time, _) => (6, None),
            Meaning::Value(Kind::Measure(unit), _) => {
                (7, Some(FixedState::default().hash_one(unit)))
            }
        };
        let text = trimmed(&cell);
        let facts = match (&meaning, meaning.value()) {
            (&Meaning::Value(_, [a, b, c]), Some(value)) => {
                let readings = [a.is_nan(), b.is_nan(), c.is_nan(), a == b, a == c, b == c];
                let size =
                    [a.abs() < b.abs(), value.is_infinite(), value.fract() == 0.0, value < 0.0];
                let is_padded = text.starts_with('0') && is_code(text.as_bytes());
                let spelling = [is_padded, raw.contains(&b'.'), raw.contains(&b',')];
                bits(bits(bits(0, &readings), &size), &spelling)
            }
            _ => bits(0, &[is_marker(text), str::from_utf8(raw).is_ok()]),
        };
        Self(8 * facts + sort, unit)
    }
}

#[derive(Clone)]
pub(super) struct Census<'a> {
    sheet: &'a Sheet,
    column: usize,
    /// The bytes that the list may take before it is folded.
    room: usize,
    pub texts: Texts,
    pub listing: Listing,
    /// For each class, how many texts are listed, and the last of them.
    classes: HashMap<Class, (usize, usize)>,
}

impl<'a> Census<'a> {
    /// Of these columns' texts and, if `spells`, of their plain numbers too.
    pub fn take(
        sheet: &'a Sheet,
        columns: &[usize],
        room: usize,
        spells: bool,
    ) -> Result<Vec<Self>> {
        let start = || {
            let (texts, listing, classes) = (Texts::default(), Listing::Whole, HashMap::default());
            let empty = Self { sheet, column: 0, room, texts, listing, classes };
            Vec::from_iter(columns.iter().map(|&column| Self { column, ..empty.clone() }))
        };
        let (mut mine, folded) =
            (start(), Vec::from_iter(columns.iter().map(|_| AtomicBool::new(false))));
        // Finding a text's class takes most of the time, so it is done in parallel.
        let prepare = |slot| {
            let part = if spells { Some(sheet.load(slot)?) } else { sheet.load_texts(slot)? };
            let Some(part) = part else { return Ok(None) };
            let is_listed = |&at: &usize| spells || columns[at] < part.text_columns();
            let lists = Vec::from_iter((0..columns.len()).filter(is_listed).map(|at| {
                let column = columns[at];
                let texts = part.texts(column).take_while(|_| folded[at].load(Relaxed));
                let classes = Vec::from_iter(texts.map(|(_, raw)| Class::of(sheet, column, raw)));
                (at, classes, if spells { spelled(sheet, &part, column) } else { Vec::new() })
            }));
            Ok(Some((part, lists)))
        };
        sheet.each(prepare, |prepared| {
            let Some((part, lists)) = prepared else { return Ok(()) };
            for (at, classes, numbers) in lists {
                let (census, spot) = (&mut mine[at], |row| part.spot(row as usize).0);
                for (i, (text, raw)) in part.texts(columns[at]).enumerate() {
                    census.add(raw, text.count, &|| spot(text.first), classes.get(i).copied());
                }
                for (label, row, count) in numbers {
                    census.add(label.as_bytes(), count, &|| spot(row), None);
                }
                folded[at].store(census.listing != Listing::Whole, Relaxed);
            }
            Ok(())
        })?;
        if sheet.job.ranks.count() == 1 {
            return Ok(mine);
        }
        let (mut all, lists) = (start(), Vec::from_iter(mine.into_iter().map(Self::into_list)));
        for theirs in sheet.job.gather(lists) {
            for (census, (listing, texts)) in all.iter_mut().zip(theirs) {
                census.fold(listing);
                texts
                    .into_iter()
                    .for_each(|(raw, count, first)| census.add(&raw, count, &|| first, None));
            }
        }
        Ok(all)
    }

    fn into_list(self) -> (Listing, Vec<(Vec<u8>, usize, u64)>) {
        let texts =
            self.texts.list.iter().map(|it| (self.texts.raw(it).to_vec(), it.count, it.first));
        (self.listing, texts.collect())
    }

    fn add(&mut self, raw: &[u8], count: usize, first: &dyn Fn() -> u64, class: Option<Class>) {
        if count == 0 {
            return;
        } else if self.listing == Listing::Whole {
            self.texts.add(raw, count, first);
            let listed = self.texts.list.len();
            if listed > CATEGORIES {
                self.fold(Listing::Endless);
            } else if listed > LISTED_IN_CLASS
                && listed * TEXT_BYTES + self.texts.bytes.len() > self.room
            {
                self.fold(Listing::Short);
            }
            return;
        }
        let class = class.unwrap_or_else(|| Class::of(self.sheet, self.column, raw));
        if class.1.is_some() && self.classes.len() >= CLASSES && !self.classes.contains_key(&class)
        {
            let word = [raw, " …".as_bytes()].concat();
            return self.add_to(Class::of(self.sheet, self.column, &word), &word, count, first);
        }
        self.add_to(class, raw, count, first);
    }

    fn add_to(&mut self, class: Class, raw: &[u8], count: usize, first: &dyn Fn() -> u64) {
        let ((listed, last), next) =
            (self.classes.entry(class).or_default(), self.texts.list.len());
        if *listed == LISTED_IN_CLASS {
            self.texts.list[*last].count += count;
        } else if self.texts.add(raw, count, first) == next {
            (*listed, *last) = (*listed + 1, next);
        }
    }

    fn fold(&mut self, listing: Listing) {
        if listing > self.listing && std::mem::replace(&mut self.listing, listing) == Listing::Whole
        {
            let texts = std::mem::take(&mut self.texts);
            for text in &texts.list {
                self.add(texts.raw(text), text.count, &|| text.first, None);
            }
        }
    }
}

/// The different plain numbers of a column: the spelling, first row and count of each.
fn spelled(sheet: &Sheet, part: &Part, column: usize) -> Vec<(String, u64, usize)> {
    let (mut places, mut numbers) = (HashMap::default(), Vec::new());
    for (row, number) in (0..).zip(part.column(column)).filter(|(_, cell)| !cell.is_nan()) {
        let at = *places.entry(number.to_bits()).or_insert_with(|| {
            numbers.push((sheet.style.type_of(column).label(number), row, 0));
            numbers.len() - 1
        });
        numbers[at].2 += 1;
    }
    numbers
}

//! What a column holds, judged on all its rows, and the value of each of its texts.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::cell::{Meaning, Readings, key, label, tidied, trimmed};
use crate::error::{Error, Result, joined, listed, quoted};
use crate::grid::Text;
use crate::limits::CATEGORIES;
use crate::schema::Encoding;
use crate::table::Table;

/// The meanings of one column's texts.
pub(crate) struct Survey {
    pub column: usize,
    meanings: Vec<Meaning>,
    /// How many cells are plain numbers.
    plain: usize,
}

impl Table {
    pub fn survey(&self, column: usize) -> Survey {
        let texts = &self.grid.texts[column];
        let meaning = |text: &Text| Meaning::of(&self.grid.spelling(text));
        let meanings = match texts.len() {
            ..20_000 => texts.iter().map(meaning).collect(),
            _ => texts.par_iter().map(meaning).collect(),
        };
        let plain = self.grid.rows() - texts.iter().map(|text| text.count).sum::<usize>();
        Survey { column, meanings, plain }
    }

    fn meanings<'a>(&'a self, survey: &'a Survey) -> impl Iterator<Item = (&'a Text, &'a Meaning)> {
        self.grid.texts[survey.column].iter().zip(&survey.meanings)
    }

    fn count(&self, survey: &Survey, counts: impl Fn(&Meaning) -> bool) -> usize {
        self.meanings(survey).filter(|(_, meaning)| counts(meaning)).map(|(t, _)| t.count).sum()
    }

    fn has_unit(&self, text: &Text) -> bool {
        matches!(Meaning::of(&self.grid.spelling(text)), Meaning::Number(_, unit) if !unit.is_empty())
    }

    fn has_fractions(&self, column: usize) -> bool {
        self.grid.numbers(column).any(|(_, number)| number.fract() != 0.0)
    }

    /// The kind of most cells. The others are then bad cells, and never make it a text column.
    pub fn encoding(&self, survey: &Survey) -> Encoding {
        let mut units = HashMap::from_iter([("", survey.plain)]);
        for (text, meaning) in self.meanings(survey) {
            if let Meaning::Number(_, unit) = meaning {
                *units.entry(unit).or_default() += text.count;
            }
        }
        let commonest = units.into_iter().max_by_key(|&(unit, n)| (n, unit.is_empty(), unit));
        let (unit, numbers) = commonest.unwrap_or_default();
        let dates = self.count(survey, |meaning| matches!(meaning, Meaning::Date(_)));
        let present = self.grid.rows() - self.missing(survey, true);
        if dates > numbers && 2 * dates >= present {
            Encoding::Date { day_first: None }
        } else if 2 * numbers >= present
            // Measurements among many such as `<0.5` are no categories either.
            || (10 * survey.plain >= present && self.has_fractions(survey.column))
        {
            Encoding::Number { unit: unit.to_owned() }
        } else {
            Encoding::Categories { levels: Vec::new() }
        }
    }

    pub fn missing(&self, survey: &Survey, among_numbers: bool) -> usize {
        self.count(survey, |meaning| match meaning {
            Meaning::Placeholder => among_numbers,
            other => matches!(other, Meaning::Missing),
        })
    }

    /// Whether a column that is mostly numbers has too many different words for them to be slips,
    /// as ticket numbers do.
    pub fn holds_codes(&self, survey: &Survey) -> bool {
        let is_word = |meaning: &Meaning| matches!(meaning, Meaning::Word);
        let mut words = self.meanings(survey).filter(|(_, meaning)| is_word(meaning));
        let mut seen = HashSet::default();
        5 * self.count(survey, is_word) > self.grid.rows()
            && words.any(|(text, _)| seen.insert(self.grid.bytes(text)) && seen.len() > 50)
    }

    /// Gives each text of a column of numbers or dates its value, and settles the order of dates.
    pub fn convert(&mut self, survey: &Survey, encoding: &mut Encoding) -> Result<()> {
        let column = survey.column;
        let (unit, expected) = match &*encoding {
            Encoding::Number { unit } if unit.is_empty() => (Some(""), "a number".to_owned()),
            Encoding::Number { unit } => (Some(&**unit), format!("a number in {}", quoted(unit))),
            _ => (None, "a date".to_owned()),
        };
        let readings = |meaning: &Meaning| match meaning {
            Meaning::Missing | Meaning::Placeholder => None,
            Meaning::Number(readings, its) if unit == Some(its) => Some(*readings),
            Meaning::Date(readings) if unit.is_none() => Some(*readings),
            _ => Some([f64::NAN; 2]),
        };
        let bad = |text: &Text, problem: &str| {
            self.bad_cell(text.first_row, column, trimmed(&self.grid.spelling(text)), problem)
        };
        if unit != Some("")
            && survey.plain > 0
            && let Some((row, number)) = self.grid.numbers(column).next()
        {
            return Err(self.bad_cell(row, column, label(number), &format!("is not {expected}")));
        }

        let cells = || self.meanings(survey).filter_map(|(text, m)| Some((text, readings(m)?)));
        let second = match &*encoding {
            Encoding::Date { day_first } => vote(cells()).or(*day_first),
            _ if cells().next().is_some() && self.has_fractions(column) => {
                self.decimal_comma.or(Some(false))
            }
            _ => vote(cells()).or(self.decimal_comma),
        };
        let which = usize::from(second == Some(true));
        for (text, both) in cells() {
            let problem = match (both[which], both[1 - which], unit) {
                (a, _, _) if a.is_infinite() => "is infinite or too large".to_owned(),
                (a, b, Some("")) if a.is_nan() && b.is_nan() && self.has_unit(text) => {
                    "is not a number like its column's, which have no unit".into()
                }
                (a, b, _) if a.is_nan() && b.is_nan() => format!("is not {expected}"),
                (a, _, Some(_)) if a.is_nan() => "has another decimal mark than its column".into(),
                (a, _, None) if a.is_nan() => "orders day and month unlike its column".into(),
                (a, b, _) if a == b || second.is_some() => continue,
                (a, b, Some(_)) => {
                    format!("could mean {a} or {b}; save numbers without thousands separators")
                }
                _ => "could be day first or month first; write dates as 2024-01-31".into(),
            };
            return Err(bad(text, &problem));
        }
        for (text, meaning) in self.grid.texts[column].iter_mut().zip(&survey.meanings) {
            text.value = readings(meaning).map_or(f64::NAN, |both| both[which]);
        }
        if let Encoding::Date { day_first } = encoding {
            *day_first = second;
        }
        Ok(())
    }

    /// Numbers a column's categories in sorted order, as the values of its texts.
    pub fn categorise(&mut self, survey: &Survey) -> Result<Categories> {
        let column = survey.column;
        if survey.plain > 0 {
            self.grid.spell_numbers(column, CATEGORIES);
        }
        let (grid, name) = (&self.grid, &self.names[column]);
        let mut spellings: Vec<(&Text, usize)> = Vec::new();
        let mut seen = HashMap::default();
        let mut spelling_of = Vec::new();
        for (index, text) in grid.texts[column].iter().enumerate() {
            if matches!(survey.meanings.get(index), Some(Meaning::Missing)) {
                spelling_of.push(None);
                continue;
            }
            let id = *seen.entry(grid.bytes(text)).or_insert_with(|| {
                spellings.push((text, 0));
                spellings.len() - 1
            });
            if id == CATEGORIES {
                return Err(Error::limit(CATEGORIES, "categories").in_column(name));
            }
            spellings[id].1 += text.count;
            spelling_of.push(Some(id));
        }

        // Numbers come first, by value. Within a level the commonest spelling leads, and names it.
        let mut sorted = Vec::new();
        for (id, &(text, count)) in spellings.iter().enumerate() {
            let spelling = grid.spelling(text);
            // The key of the name that will be saved, so that a schema finds its own levels.
            let key = key(&tidied(&spelling));
            let number = key.parse().ok().filter(|number: &f64| number.is_finite());
            sorted.push((number.unwrap_or(f64::INFINITY), (key, usize::MAX - count, spelling), id));
        }
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
        let mut found = Categories::default();
        let mut codes = vec![0.0; spellings.len()];
        for level in sorted.chunk_by(|a, b| a.1.0 == b.1.0) {
            level.iter().for_each(|spelling| codes[spelling.2] = found.levels.len() as f64);
            found.levels.push(tidied(&level[0].1.2));
            if level.len() > 1 {
                let others: Vec<_> = level[1..].iter().map(|spelling| &spelling.1.2).collect();
                found.merges.push(format!("{} as {}", listed(&others), quoted(&level[0].1.2)));
            }
        }
        let garbled = spellings.iter().find(|(text, _)| str::from_utf8(grid.bytes(text)).is_err());
        found.garbled = garbled.map(|(text, _)| text.first_row);
        for (text, id) in self.grid.texts[column].iter_mut().zip(spelling_of) {
            text.value = id.map_or(f64::NAN, |id| codes[id]);
        }
        Ok(found)
    }

    /// The levels of a column that is going to be used.
    pub fn accept(
        &self,
        column: usize,
        found: Categories,
        notes: &mut Vec<String>,
    ) -> Result<Vec<String>> {
        let name = &self.names[column];
        if let Some(row) = found.garbled {
            return Err(Error::not_utf8().at(self.grid.place(row)).in_column(name));
        }
        if !found.merges.is_empty() {
            let merges = joined(found.merges.into_iter());
            notes.push(format!("Merged spellings in {}: read {merges}.", quoted(name)));
        }
        Ok(found.levels)
    }
}

#[derive(Default)]
pub(crate) struct Categories {
    pub levels: Vec<String>,
    merges: Vec<String>,
    /// A row whose text is not UTF-8.
    garbled: Option<usize>,
}

/// Whether most of the cells that allow only one reading have the second.
fn vote<'a>(cells: impl Iterator<Item = (&'a Text, Readings)>) -> Option<bool> {
    let mut votes = [0, 0];
    for (text, [first, second]) in cells {
        if first.is_nan() != second.is_nan() {
            votes[usize::from(first.is_nan())] += text.count;
        }
    }
    (votes != [0, 0]).then_some(votes[1] > votes[0])
}

/// Drops the levels that no code stands for, and gives the new code for each old one.
pub(crate) fn keep_used(levels: &mut Vec<String>, codes: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut used = vec![false; levels.len()];
    codes.for_each(|code| used[code as usize] = true);
    let mut flags = used.iter();
    levels.retain(|_| flags.next() == Some(&true));
    let mut last = -1.0;
    let renumber = |used| {
        last += f64::from(used);
        if used { last } else { f64::NAN }
    };
    used.into_iter().map(renumber).collect()
}

/// The code of each level among the `known` ones, NaN if it is not there, and those that are not.
pub(crate) fn match_levels<'a>(levels: &'a [String], known: &[String]) -> (Vec<f64>, Vec<&'a str>) {
    let known: HashMap<_, _> = known.iter().map(|level| key(level)).zip(0u32..).collect();
    let code = |level: &String| known.get(&key(level)).map_or(f64::NAN, |&code| code.into());
    let codes: Vec<_> = levels.iter().map(code).collect();
    let unseen = levels.iter().zip(&codes).filter(|(_, code)| code.is_nan());
    let unseen = unseen.map(|(level, _)| level.as_str()).collect();
    (codes, unseen)
}

//! A grid with named columns.

use std::fmt::Display;

use foldhash::{HashMap, HashSet};

use crate::cell::{key, name_key, tidied};
use crate::error::{Cause, Error, Place, Result, listed, quoted};
use crate::grid::Grid;
use crate::layout::{self, Hints};
use crate::source::Lines;

const TOTALS: [&str; 7] = ["total", "totals", "grand total", "sum", "summe", "gesamt", "totaal"];

pub(crate) struct Table {
    pub grid: Grid,
    pub names: Vec<String>,
    pub has_header: bool,
    pub separator: u8,
    /// The mark of the plain numbers, and of those such as `1,234` that their column leaves open.
    pub decimal_comma: Option<bool>,
}

impl Table {
    pub fn read(mut lines: Lines, hints: &Hints, notes: &mut Vec<String>) -> Result<Self> {
        let mut layout = layout::detect(lines.head()?, hints, notes)?;
        let header = layout.header.take();
        lines.skip(layout.start);
        let mut grid = Grid::new(layout.width);
        lines.parse(&layout, |block, lines| grid.append(block, lines))?;

        let (separator, decimal_comma) = (layout.separator, layout.decimal_comma);
        let mut table = Self { separator, decimal_comma, ..Self::unnamed(grid) };
        if let Some(header) = header {
            table.name_columns(header, notes);
        }
        table.drop_totals(notes);
        Ok(table)
    }

    pub fn unnamed(grid: Grid) -> Self {
        let names = positions(grid.width);
        Self { grid, names, has_header: false, separator: b',', decimal_comma: None }
    }

    fn name_columns(&mut self, header: Vec<String>, notes: &mut Vec<String>) {
        self.has_header = true;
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
        if !renamed.is_empty() {
            notes.push(format!("Repeated column names got their position: {}.", listed(&renamed)));
        }
    }

    fn drop_totals(&mut self, notes: &mut Vec<String>) {
        let grid = &self.grid;
        let totals = grid.last_texts().any(|(column, index)| {
            let texts = &grid.texts[column];
            let word = grid.spelling(&texts[index]);
            let alike = texts.iter().filter(|text| grid.bytes(text) == word.as_bytes());
            TOTALS.contains(&key(&word).trim_end_matches(':'))
                && alike.map(|text| text.count).sum::<usize>() == 1
        });
        if totals
            && grid.rows() > 2
            && let Place::Line(line) = grid.place(grid.rows() - 1)
        {
            notes.push(format!("Skipped line {line}, a row of totals."));
            self.grid.pop_row();
        }
    }

    pub fn bad_cell(&self, row: usize, column: usize, value: impl Display, problem: &str) -> Error {
        Error::cell(value, problem).at(self.grid.place(row)).in_column(&self.names[column])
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
                    let (name, a, b) = (quoted(name), quoted(&names[a]), quoted(&names[b]));
                    return Err(Error::unusable(format!("{name} could mean column {a} or {b}")));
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

//! Which columns of a table become features.

use foldhash::HashSet;

use super::column::{describe, distinct, kind, values};
use super::{Inference, Wish, levels, wishes};
use crate::cell::{Kind, Meaning};
use crate::error::{Cause, Error, Result};
use crate::features::Features;
use crate::formats::{Cells, Table, find};
use crate::note::{Note, Unfit};
use crate::schema::{Column, Inputs, matrix};

impl Inference<'_> {
    pub(super) fn features(
        &mut self,
        mut table: Table,
        notes: &mut Vec<Note>,
    ) -> Result<(Inputs, Features)> {
        let wishes = wishes(&table.names, self.options)?;
        let (positions, mut columns) = self.choose(&mut table, &wishes)?;
        self.complete.require_features(&mut table, &positions, self.options.impute);
        self.complete.report(&mut table.notes)?;
        for (&position, column) in positions.iter().zip(&mut columns) {
            let mut cells = table.cells(position);
            levels::arrange(column, &mut cells, &self.complete, wishes[position].reference)?;
            if self.options.impute {
                self.impute(column, &mut cells)?;
            }
            if let (0, Some([level])) = (column.width(), column.levels()) {
                cells.note(Note::OneLevel { column: cells.name(), level: level.clone() });
            }
        }
        notes.append(&mut table.notes);
        let unnamed_width = (!table.style.has_header).then_some(table.grid.width);
        let features = matrix::build(table.grid, &columns, &positions, &self.complete, false)?;
        Ok((Inputs::Table { columns, unnamed_width, decimal_comma: None }, features))
    }

    /// The features' positions and encoded columns, with the categories last.
    fn choose(&self, table: &mut Table, wishes: &[Wish]) -> Result<(Vec<usize>, Vec<Column>)> {
        let candidates = match &self.options.features {
            Some(wanted) => find(&table.names, wanted)?,
            None => (0..table.grid.width).filter(|&at| !self.taken.contains(&Some(at))).collect(),
        };
        let (mut chosen, mut unfit, mut seen) = (Vec::new(), Vec::new(), HashSet::default());
        for at in candidates.into_iter().filter(|&at| !wishes[at].excluded && seen.insert(at)) {
            let (earlier_notes, mut cells) = (table.notes.len(), table.cells(at));
            if self.taken[0] == Some(at) {
                return cells.fail(Cause::Contradiction("the target cannot be a feature too"));
            }
            match self.judge(&mut cells, &wishes[at])? {
                Ok(column) => chosen.push((at, column)),
                Err(reason) => {
                    unfit.push((reason, cells.name()));
                    table.notes.truncate(earlier_notes);
                }
            }
        }
        unfit.sort_by_key(|&(reason, _)| reason as u8);
        table.notes.extend(unfit.chunk_by(|a, b| a.0 == b.0).map(|alike| {
            let columns = alike.iter().map(|(_, name)| name.clone()).collect();
            Note::LeftOutColumns { columns, reason: alike[0].0 }
        }));
        if chosen.is_empty() {
            return Err(Cause::NoFeatures(table.notes.clone()).into());
        }
        chosen.sort_by_key(|(_, column)| column.levels().is_some());
        Ok(chosen.into_iter().unzip())
    }

    /// The encoded column or, unless it was asked for, the reason to leave it out.
    fn judge(&self, cells: &mut Cells, wish: &Wish) -> Result<Result<Column, Unfit>> {
        let asked = self.options.features.is_some() || wish.numeric || wish.categorical;
        let (rows, kind) = (cells.table.grid.rows(), kind(cells, wish));
        let gaps = cells.count(|it| *it == Meaning::Missing || (kind.is_some() && it.is_gap()));
        let present = rows - gaps;
        match &kind {
            _ if asked => {}
            _ if present < gaps => return Ok(Err(Unfit::MostlyMissing)),
            Some(_) if is_mixed(cells) => return Ok(Err(Unfit::Mixed)),
            Some(_) if numbers_rows(cells, present) => return Ok(Err(Unfit::RowNumbers)),
            _ => {}
        }
        let column = match describe(cells, kind) {
            Err(Error { cause: Cause::Limit { .. }, .. }) if !asked => {
                return Ok(Err(Unfit::Identifiers));
            }
            column => column?,
        };
        // The more levels there are, the more rows each needs to be worth a coefficient.
        match column.levels().filter(|_| !asked).map(<[_]>::len) {
            Some(1) if !(self.options.impute && gaps > 0) => Ok(Err(Unfit::Constant)),
            Some(count @ 3..) if count == present => Ok(Err(Unfit::Identifiers)),
            Some(count @ 11..) if 2 * count > present => Ok(Err(Unfit::Identifiers)),
            Some(count @ 101..) if 5 * count > present => Ok(Err(Unfit::Identifiers)),
            _ => column.encode_levels(cells).map(|_| Ok(column)),
        }
    }
}

/// Whether the column has too many different words for them to be slips, as ticket numbers do.
fn is_mixed(cells: &Cells) -> bool {
    let is_word = |meaning: &Meaning| *meaning == Meaning::Word;
    5 * cells.count(is_word) > cells.table.grid.rows()
        && cells.texts().filter(|(_, meaning)| is_word(meaning)).count() > 50
}

/// Whether the column has the name of an index, and whole numbers that all differ.
fn numbers_rows(cells: &Cells, present: usize) -> bool {
    let name = cells.name();
    let (rest, end) = name.split_at_checked(name.len().saturating_sub(2)).unwrap_or_default();
    // A word also starts at a capital, as in `PassengerId`.
    let ends_word =
        |last: char| !last.is_alphabetic() || (last.is_lowercase() && end.starts_with('I'));
    let is_index = (end.eq_ignore_ascii_case("id") && rest.chars().last().is_none_or(ends_word))
        || (cells.column == 0 && cells.table.style.has_row_names)
        || name.strip_prefix("Unnamed: ").is_some_and(|number| number.parse::<f64>().is_ok())
        || name.eq_ignore_ascii_case("index");
    // Long numbers that differ may round to one value, so texts are told apart by their spelling.
    let texts = || cells.texts().filter(|(_, meaning)| meaning.is_value()).count();
    is_index
        && values(cells, &Kind::Number).filter(|value| value.fract() == 0.0).count() == present
        && distinct(cells.plain().map(|(_, number)| number), present).len() + texts() == present
}

//! Which columns of a table become features.

use std::sync::Arc;

use foldhash::HashSet;

use super::column::{describe, kind};
use super::row_numbers::numbers_rows;
use super::{Wish, impute, levels, wishes};
use crate::cell::Meaning;
use crate::error::{Cause, Error, Result};
use crate::note::{Note, Unfit};
use crate::options::Options;
use crate::schema::{Column, Complete};
use crate::table::{Cells, Sheet, Type, find};

/// The features' encoded columns, with the categories last.
pub(super) struct Features<'a> {
    pub columns: Vec<Column>,
    pub cells: Vec<Cells>,
    /// For each column of the table.
    wishes: Vec<Wish<'a>>,
    imputes: bool,
}

impl<'a> Features<'a> {
    /// `taken` holds the positions of the target and of the weights.
    pub fn choose(
        table: &Arc<Sheet>,
        taken: [Option<usize>; 2],
        options: &'a Options,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let (wishes, mut seen) = (wishes(&table.names, options)?, HashSet::default());
        let mut candidates = match &options.features {
            Some(wanted) => find(&table.names, wanted)?,
            None => (0..table.width()).filter(|&at| !taken.contains(&Some(at))).collect(),
        };
        candidates.retain(|&at| !wishes[at].excluded && seen.insert(at));
        let (mut chosen, mut unfit) = (Vec::new(), Vec::new());
        for mut cells in Cells::of(table, &candidates)? {
            let at = cells.column;
            if taken[0] == Some(at) {
                return cells.fail(Cause::Contradiction("the target cannot be a feature too"));
            }
            match judge(&mut cells, &wishes[at], options)? {
                Ok(column) => {
                    notes.append(&mut cells.notes);
                    chosen.push((column, cells));
                }
                Err(reason) => unfit.push((reason, cells.name)),
            }
        }
        unfit.sort_by_key(|&(reason, _)| reason as u8);
        notes.extend(unfit.chunk_by(|a, b| a.0 == b.0).map(|alike| {
            let columns = alike.iter().map(|(_, name)| name.clone()).collect();
            Note::LeftOutColumns { columns, reason: alike[0].0 }
        }));
        if chosen.is_empty() {
            return Err(Cause::NoFeatures(notes.clone()).into());
        }
        chosen.sort_by_key(|(column, _)| column.levels().is_some());
        let (columns, cells) = chosen.into_iter().unzip();
        Ok(Self { columns, cells, wishes, imputes: options.impute })
    }

    /// Fits the levels and the imputed values to the complete rows.
    pub fn finish(
        &mut self,
        complete: &Complete,
        weights: Option<&Cells>,
        notes: &mut Vec<Note>,
    ) -> Result<()> {
        let Self { columns, cells, wishes, imputes } = self;
        let lost = levels::lost(columns, cells, complete)?;
        for ((column, cells), lost) in columns.iter_mut().zip(&mut *cells).zip(lost) {
            levels::arrange(column, cells, lost, wishes[cells.column].reference)?;
        }
        if *imputes {
            impute::impute(columns, cells, weights, complete)?;
        }
        notes.extend(columns.iter().filter_map(|column| {
            match (column.width(), column.levels()?) {
                (0, [level]) => {
                    Some(Note::OneLevel { column: column.name.clone(), level: level.clone() })
                }
                _ => None,
            }
        }));
        Ok(())
    }
}

/// The encoded column or, unless it was asked for, the reason to leave it out.
fn judge(cells: &mut Cells, wish: &Wish, options: &Options) -> Result<Result<Column, Unfit>> {
    let asked = options.features.is_some() || wish.numeric || wish.categorical;
    let (rows, kind) = (cells.rows(), kind(cells, wish));
    let gaps = cells.count(|it| *it == Meaning::Missing || (kind.is_some() && it.is_gap()));
    let present = rows - gaps;
    match &kind {
        _ if asked => {}
        _ if cells.declared() == Type::Nested => return Ok(Err(Unfit::Nested)),
        _ if present < gaps => return Ok(Err(Unfit::MostlyMissing)),
        Some(_) if is_mixed(cells) => return Ok(Err(Unfit::Mixed)),
        Some(_) if numbers_rows(cells)? => return Ok(Err(Unfit::RowNumbers)),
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
        Some(1) if !(options.impute && gaps > 0) => Ok(Err(Unfit::Constant)),
        Some(count @ 3..) if count == present => Ok(Err(Unfit::Identifiers)),
        Some(count @ 11..) if 2 * count > present => Ok(Err(Unfit::Identifiers)),
        Some(count @ 101..) if 5 * count > present => Ok(Err(Unfit::Identifiers)),
        _ => column.encode_levels(cells).map(|_| Ok(column)),
    }
}

/// Whether the column has too many different words for them to be slips, as ticket numbers do.
fn is_mixed(cells: &Cells) -> bool {
    let is_word = |meaning: &Meaning| *meaning == Meaning::Word;
    5 * cells.count(is_word) > cells.rows()
        && cells.texts().filter(|(_, meaning)| is_word(meaning)).count() > 50
}

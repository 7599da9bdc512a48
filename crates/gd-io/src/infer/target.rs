//! The target and the weights: one value for each row, from a column or from a file of their own.

use super::column::{FEW, arrange, describe, distinct, kind};
use super::features::{Wish, wishes};
use crate::cell::{Gaps, Kind, Meaning, number::is_code};
use crate::error::{Cause, Error, Problem, Result};
use crate::formats::{Input, Table};
use crate::limits::CLASSES;
use crate::note::Note;
use crate::options::{Options, TargetKind};
use crate::schema::{Column, Encoding, matrix::Complete};

/// The most whole values of a target that may well be classes.
const CLASS_LIKE: usize = 10;

/// An encoded column, in a table of its own.
pub(super) struct Series<'a> {
    pub table: Table,
    /// Its place in the main file, if it is from there.
    pub position: Option<usize>,
    column: Column,
    wish: Wish<'a>,
}

impl<'a> Series<'a> {
    pub fn target(
        input: &mut Input,
        options: &'a Options,
        gaps: &Gaps,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let (mut table, position) =
            input.series(options.target.as_deref(), &options.dialect, notes)?;
        table.set_gaps(gaps.clone());
        let mut wish = match position {
            Some(position) => wishes(&input.table()?.names, options)?.swap_remove(position),
            None => Wish::default(),
        };
        wish.numeric |= options.target_kind == TargetKind::Numbers;
        let classes = options.target_kind == TargetKind::Classes || options.positive.is_some();
        let mut cells = table.cells(0);
        if wish.numeric && (classes || wish.categorical) {
            return Err(cells.blame(
                None,
                Cause::Contradiction("the target cannot be both numbers and classes"),
            ));
        } else if wish.numeric
            && kind(&cells, &Wish::default(), &mut Vec::new()).is_none()
            && let Some((text, _)) = cells.texts().find(|(_, meaning)| **meaning == Meaning::Word)
        {
            return Err(cells.blame(None, Cause::TextTarget(cells.spelling(text).into())));
        }
        // A few numbers too long for an `f64` are labels, which their values might merge.
        wish.categorical |= !wish.numeric
            && cells.plain_count() == 0
            && cells.texts().count() <= FEW
            && cells.texts().all(|(text, m)| {
                *m == Meaning::Missing || is_code(cells.spelling(text).as_bytes()) && text.count > 1
            });
        let kind = kind(&cells, &wish, notes);
        let column = describe(&mut cells, kind, &options.dialect, notes)?;
        column.encode(&mut cells, None)?;
        wish.categorical |= classes;
        Ok(Self { table, position, column, wish })
    }

    pub fn weights(
        input: &mut Input,
        options: &Options,
        gaps: &Gaps,
        notes: &mut Vec<Note>,
    ) -> Result<Option<Self>> {
        let Some(name) = &options.weights else { return Ok(None) };
        let (mut table, position) = input.series(Some(name), &options.dialect, notes)?;
        table.set_gaps(gaps.clone());
        let mut cells = table.cells(0);
        let column = describe(&mut cells, Some(Kind::plain()), &options.dialect, notes)?;
        column.encode(&mut cells, None)?;
        if let Some((row, weight)) = cells.values().enumerate().find(|&(_, weight)| weight < 0.0) {
            return Err(cells.blame(Some(row), Error::cell(weight, Problem::NegativeWeight)));
        }
        Ok(Some(Self { table, position, column, wish: Wish::default() }))
    }

    pub fn values(mut self) -> Vec<f64> {
        self.table.cells(0).values().collect()
    }

    /// Makes the target numbers or classes, as its complete rows suggest, and gives their values.
    pub fn finish(
        self,
        options: &Options,
        complete: &Complete,
        notes: &mut Vec<Note>,
    ) -> Result<(Column, Vec<f64>)> {
        let Self { mut table, mut column, wish, .. } = self;
        let mut cells = table.cells(0);
        if column.levels().is_none() {
            let values: Vec<_> = complete.select(cells.values()).collect();
            let found = distinct(
                values.iter().copied(),
                if wish.categorical { CLASSES } else { CLASS_LIKE },
            );
            if wish.numeric || (found.len() > 2 && !wish.categorical) {
                let is_class = |value: &f64| {
                    value.fract() == 0.0
                        && (2 * found.len() <= values.len() || value.abs() <= found.len() as f64)
                };
                let may_be_classes =
                    !wish.numeric && found.len() <= CLASS_LIKE && found.iter().all(is_class);
                notes.extend(may_be_classes.then_some(Note::WholeValues(found.len())));
                return Ok((column, values));
            } else if found.len() > CLASSES {
                return Err(cells.blame(None, Error::limit(CLASSES, "classes")));
            }
            // Labels such as 0 and 1 speak for themselves, but 3 and 4 may well be amounts.
            let amounts = !wish.categorical && found.iter().any(|x| ![-1.0, 0.0, 1.0].contains(x));
            notes.extend(amounts.then_some(Note::TwoValues));
            column = describe(&mut cells, None, &options.dialect, &mut Vec::new())?;
            column.encode(&mut cells, None)?;
        }
        arrange(&mut column, &mut cells, complete, options.positive.as_deref().or(wish.reference))?;
        match (column.levels().unwrap_or_default(), &options.positive) {
            ([only], _) => Err(Cause::OneClass(only.clone())),
            (labels, _) if labels.len() > CLASSES => {
                Err(Cause::Limit { limit: CLASSES, what: "classes" })
            }
            ([positive, other], Some(_)) => {
                column.encoding = Encoding::categories(vec![other.clone(), positive.clone()]);
                column.encode(&mut cells, None).map(|_| Ok(()))?
            }
            (labels, Some(_)) => Err(Cause::NotTwoClasses(labels.len())),
            _ => Ok(()),
        }
        .map_err(|cause| cells.blame(None, cause))?;
        Ok((column, complete.select(cells.values()).collect()))
    }
}

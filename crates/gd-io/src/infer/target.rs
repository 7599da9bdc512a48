//! Whether the target is numbers or classes.

use super::column::{describe, distinct, kind};
use super::{Wish, levels};
use crate::cell::Meaning;
use crate::error::{Cause, Result};
use crate::formats::{Cells, Table};
use crate::limits::CLASSES;
use crate::note::Note;
use crate::options::Options;
use crate::options::TargetKind::{Classes, ClassesOrShares, NotNegative, Numbers, Positive};
use crate::schema::{Column, Complete, Encoding, Support};

/// The most whole values of a target that may well be classes.
const CLASS_LIKE: usize = 10;
const TOO_MANY_CLASSES: Cause = Cause::Limit { limit: CLASSES, what: "classes" };

pub(super) struct Target<'a> {
    pub table: Table,
    pub support: Option<Support>,
    column: Column,
    wish: Wish<'a>,
}

impl<'a> Target<'a> {
    /// Encodes the target as what its cells are. Numbers may still turn out to be classes.
    pub fn new(mut table: Table, mut wish: Wish<'a>, options: &Options) -> Result<Self> {
        let mut cells = table.cells(0);
        wish.numeric |= matches!(options.target_kind, Numbers | NotNegative | Positive);
        let kind = kind(&mut cells, &wish);
        wish.categorical |= options.target_kind == Classes || options.positive.is_some();
        if wish.numeric && wish.categorical {
            return cells.fail(Cause::Contradiction("it cannot be both numbers and classes"));
        } else if wish.numeric
            && 2 * cells.count(|meaning| *meaning == Meaning::Word) > cells.table.grid.rows()
            && let Some((text, _)) = cells.texts().find(|(_, meaning)| **meaning == Meaning::Word)
        {
            return cells.fail(Cause::TextTarget(cells.spelling(text).into()));
        }
        let column = describe(&mut cells, kind)?;
        column.encode_levels(&mut cells)?;
        Ok(Self { table, support: None, column, wish })
    }

    /// Makes the target numbers or classes, as its complete rows suggest, and gives their values.
    pub fn finish(&mut self, complete: &Complete, options: &Options) -> Result<(Column, Vec<f64>)> {
        let (mut cells, mut column) = (self.table.cells(0), self.column.clone());
        let mut wish = self.wish.clone();
        self.support = match options.target_kind {
            NotNegative => Some(Support::NotNegative),
            Positive => Some(Support::Positive),
            ClassesOrShares if !wish.categorical && column.levels().is_none() => {
                wish.numeric |= are_shares(&Vec::from_iter(complete.select(cells.values())));
                wish.categorical = !wish.numeric;
                wish.numeric.then_some(Support::Share)
            }
            _ => None,
        };
        if let Some(support) = self.support {
            support.check(&mut cells, complete)?;
        }
        if column.levels().is_none() && !wish.numeric && are_classes(&mut cells, complete, &wish)? {
            column.encoding = Encoding::categories(levels::sorted(&mut cells)?);
            column.encode_levels(&mut cells)?;
        }
        let positive = options.positive.as_deref();
        levels::arrange(&mut column, &mut cells, complete, positive.or(wish.reference))?;
        match (column.levels(), positive) {
            (Some([only]), _) => cells.fail(Cause::OneClass(only.clone()))?,
            (Some(labels), _) if labels.len() > CLASSES => cells.fail(TOO_MANY_CLASSES)?,
            (Some([positive, other]), Some(_)) => {
                column.encoding = Encoding::categories(vec![other.clone(), positive.clone()]);
                column.encode_levels(&mut cells)?;
            }
            (Some(labels), Some(_)) => cells.fail(Cause::NotTwoClasses(labels.len()))?,
            _ => {}
        }
        Ok((column, complete.select(cells.values()).collect()))
    }
}

/// Whether some values are fractions, and most are from 0 to 1. The others are then mistakes.
fn are_shares(values: &[f64]) -> bool {
    values.iter().any(|&y| y > 0.0 && y < 1.0)
        && 2 * values.iter().filter(|&&y| Support::Share.contains(y)).count() > values.len()
}

/// Whether a target's numbers are classes, with a note where the other reading is likely too.
fn are_classes(cells: &mut Cells, complete: &Complete, wish: &Wish) -> Result<bool> {
    let found = distinct(complete.select(cells.values()), CLASSES);
    let (count, rows) = (found.len(), cells.table.grid.rows());
    if wish.categorical {
        return if count > CLASSES { cells.fail(TOO_MANY_CLASSES) } else { Ok(true) };
    } else if count <= 2 {
        // Labels such as 0 and 1 speak for themselves, but 3 and 4 may well be amounts.
        cells.note(found.iter().any(|x| ![-1.0, 0.0, 1.0].contains(x)).then_some(Note::TwoValues));
    } else if count <= CLASS_LIKE {
        // Classes recur, or else they count up from 0 or 1.
        let is_class = |x: &f64| x.fract() == 0.0 && (2 * count <= rows || x.abs() <= count as f64);
        cells.note(found.iter().all(is_class).then_some(Note::WholeValues(count)));
    }
    Ok(count <= 2)
}

//! Whether the target is numbers or classes.

use std::slice::from_ref;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::column::{describe, distinct, kind};
use super::{Wish, levels};
use crate::cell::Meaning;
use crate::error::{Cause, Result};
use crate::limits::CLASSES;
use crate::note::Note;
use crate::options::Options;
use crate::options::TargetKind::{Classes, ClassesOrShares, NotNegative, Numbers, Positive};
use crate::schema::{Column, Complete, Encoding, Support};
use crate::table::{Cells, add};

/// The most whole values of a target that may well be classes.
const CLASS_LIKE: usize = 10;
const TOO_MANY_CLASSES: Cause = Cause::Limit { limit: CLASSES, what: "classes" };

pub(super) struct Target<'a> {
    pub cells: Cells,
    pub support: Option<Support>,
    pub column: Column,
    wish: Wish<'a>,
}

impl<'a> Target<'a> {
    /// Encodes the target as what its cells are. Numbers may still turn out to be classes.
    pub fn new(mut cells: Cells, mut wish: Wish<'a>, options: &Options) -> Result<Self> {
        wish.numeric |= matches!(options.target_kind, Numbers | NotNegative | Positive);
        let kind = kind(&mut cells, &wish);
        wish.categorical |= options.target_kind == Classes || options.positive.is_some();
        if wish.numeric && wish.categorical {
            return cells.fail(Cause::Contradiction("it cannot be both numbers and classes"));
        } else if wish.numeric
            && 2 * cells.count(|meaning| *meaning == Meaning::Word) > cells.rows()
            && let Some((text, _)) = cells.texts().find(|(_, meaning)| **meaning == Meaning::Word)
        {
            return cells.fail(Cause::TextTarget(cells.spelling(text).into()));
        }
        let column = describe(&mut cells, kind)?;
        column.encode_levels(&mut cells)?;
        Ok(Self { cells, support: None, column, wish })
    }

    /// Makes the target numbers or classes, as its complete rows suggest.
    pub fn finish(&mut self, complete: &Complete, options: &Options) -> Result<()> {
        let Self { cells, column, wish, .. } = self;
        self.support = match options.target_kind {
            NotNegative => Some(Support::NotNegative),
            Positive => Some(Support::Positive),
            ClassesOrShares if !wish.categorical && column.levels().is_none() => {
                wish.numeric |= are_shares(cells, complete)?;
                wish.categorical = !wish.numeric;
                wish.numeric.then_some(Support::Share)
            }
            _ => None,
        };
        if let Some(support) = self.support {
            support.check(cells, complete)?;
        }
        if column.levels().is_none() && !wish.numeric && are_classes(cells, complete, wish)? {
            column.encoding = Encoding::categories(levels::sorted(cells)?);
            column.encode_levels(cells)?;
        }
        let positive = options.positive.as_deref();
        let lost = levels::lost(from_ref(column), from_ref(cells), complete)?.remove(0);
        levels::arrange(column, cells, lost, positive.or(wish.reference))?;
        match (column.levels(), positive) {
            (Some([only]), _) => cells.fail(Cause::OneClass(only.clone()))?,
            (Some(labels), _) if labels.len() > CLASSES => cells.fail(TOO_MANY_CLASSES)?,
            (Some([positive, other]), Some(_)) => {
                column.encoding = Encoding::categories(vec![other.clone(), positive.clone()]);
                column.encode_levels(cells)?;
            }
            (Some(labels), Some(_)) => cells.fail(Cause::NotTwoClasses(labels.len()))?,
            _ => {}
        }
        Ok(())
    }
}

/// Whether some values are fractions, and most are from 0 to 1. The others are then mistakes.
fn are_shares(cells: &Cells, complete: &Complete) -> Result<bool> {
    let count = |slot| {
        let mut counts = vec![0; 2];
        for (_, y) in complete.values(cells, slot, &cells.sheet.load(slot)?)? {
            counts[0] += usize::from(y > 0.0 && y < 1.0);
            counts[1] += usize::from(Support::Share.contains(y));
        }
        Ok(counts)
    };
    let counts = cells.sheet.reduce(count, add)?;
    Ok(counts[0] > 0 && 2 * counts[1] > cells.rows() - complete.left_out)
}

/// Whether a target's numbers are classes, with a note where the other reading is likely too.
fn are_classes(cells: &mut Cells, complete: &Complete, wish: &Wish) -> Result<bool> {
    let are_many = AtomicBool::new(false);
    let find = |slot| {
        let Some(part) = (!are_many.load(Relaxed)).then(|| cells.sheet.load(slot)) else {
            return Ok(Vec::new());
        };
        let found = distinct(complete.values(cells, slot, &part?)?.map(|(_, y)| y), CLASSES);
        are_many.fetch_or(found.len() > CLASSES, Relaxed);
        Ok(found)
    };
    let found = cells.sheet.reduce(find, |all: &mut Vec<_>, more| {
        *all = distinct(all.drain(..).chain(more), CLASSES)
    })?;
    let (count, rows) = (found.len(), cells.rows());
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

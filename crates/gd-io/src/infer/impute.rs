//! What stands in for the gaps of a column.

use serde::{Deserialize, Serialize};

use crate::error::{Cause, Result};
use crate::schema::{Column, Complete, Imputed};
use crate::table::Cells;

/// A sum with its rounding error, so that it does not depend on how the ranks share its terms.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Sum(f64, f64);

impl Sum {
    /// Knuth's two-sum.
    fn add(&mut self, term: f64) {
        let sum = self.0 + term;
        let rounded = sum - self.0;
        *self = Self(sum, self.1 + ((self.0 - (sum - rounded)) + (term - rounded)));
    }

    fn total(self) -> f64 {
        self.0 + self.1
    }
}

/// The places of a column's sums: the weight of its values and of its gaps, the number of its gaps,
/// and from `REST` on the weighted sum of its numbers, or the weight of each level.
const PRESENT: usize = 0;
const ABSENT: usize = 1;
const GAPS: usize = 2;
const REST: usize = 3;

/// Learns it from the complete rows of encoded columns, and encodes those again.
pub(super) fn impute(
    columns: &mut [Column],
    cells: &mut [Cells],
    weights: Option<&Cells>,
    complete: &Complete,
) -> Result<()> {
    let table = &cells[0].sheet;
    let values = |slot| {
        let (part, rows) = (table.load(slot)?, complete.rows(slot, 0..table.slots[slot].rows)?);
        let values =
            |cells: &Cells, part| Vec::from_iter(rows.iter().copied().map(cells.values(part)));
        let weights = match weights {
            Some(weights) => {
                Vec::from_iter(rows.iter().copied().map(weights.values(&weights.sheet.load(slot)?)))
            }
            None => vec![1.0; rows.len()],
        };
        Ok((Vec::from_iter(cells.iter().map(|cells| values(cells, &part))), weights))
    };
    let zeros =
        |column: &Column| vec![Sum::default(); REST + column.levels().map_or(1, <[_]>::len)];
    let (mut mine, mut all): (Vec<_>, Vec<_>) =
        columns.iter().map(|it| (zeros(it), zeros(it))).unzip();
    table.each(values, |(values, weights)| {
        for ((column, sums), values) in columns.iter().zip(&mut mine).zip(values) {
            let is_category = column.levels().is_some();
            for (value, &weight) in values.into_iter().zip(&weights) {
                sums[if value.is_nan() { ABSENT } else { PRESENT }].add(weight);
                match is_category {
                    _ if value.is_nan() => sums[GAPS].add(1.0),
                    true => sums[REST + value as usize].add(weight),
                    false => sums[REST].add(weight * value),
                }
            }
        }
        Ok(())
    })?;
    for theirs in table.job.gather(mine) {
        for (sum, Sum(high, low)) in all.iter_mut().flatten().zip(theirs.into_iter().flatten()) {
            sum.add(high);
            sum.add(low);
        }
    }
    for ((column, cells), sums) in columns.iter_mut().zip(cells).zip(all) {
        let sums = Vec::from_iter(sums.into_iter().map(Sum::total));
        let has_indicator = sums[GAPS] > 0.0;
        let means = match column.levels() {
            _ if sums[PRESENT] == 0.0 => return cells.fail(Cause::NothingToImpute),
            None => vec![sums[REST] / sums[PRESENT]],
            Some(_) => {
                let shares = sums[REST + 1..].iter().chain(has_indicator.then_some(&sums[ABSENT]));
                shares.map(|sum| sum / (sums[PRESENT] + sums[ABSENT])).collect()
            }
        };
        column.imputed = Some(Imputed { has_indicator, means });
        column.encode_levels(cells)?;
    }
    Ok(())
}

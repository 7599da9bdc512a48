//! What stands in for the gaps of a column.

use super::Inference;
use crate::error::{Cause, Result};
use crate::formats::Cells;
use crate::schema::{Column, Imputed};

impl Inference<'_> {
    /// Learns it from the complete rows of an encoded column, and encodes that again.
    pub(super) fn impute(&self, column: &mut Column, cells: &mut Cells) -> Result<()> {
        let levels = column.levels().map(<[_]>::len);
        // The weighted sum of the numbers, or the weight of each level, and last that of the gaps.
        let mut sums = vec![0.0; levels.unwrap_or(1) + 1];
        let (mut present, mut has_indicator) = (0.0, false);
        for (row, value) in self.complete.select(cells.values().enumerate()) {
            let weight = self.weights.as_ref().map_or(1.0, |weights| weights[row]);
            match levels {
                _ if value.is_nan() => sums[levels.unwrap_or(1)] += weight,
                Some(_) => sums[value as usize] += weight,
                None => sums[0] += weight * value,
            }
            present += if value.is_nan() { 0.0 } else { weight };
            has_indicator |= value.is_nan();
        }
        let means = match levels {
            _ if present == 0.0 => return cells.fail(Cause::NothingToImpute),
            None => vec![sums[0] / present],
            Some(count) => {
                let shares = sums[1..count + usize::from(has_indicator)].iter();
                shares.map(|sum| sum / (present + sums[count])).collect()
            }
        };
        column.imputed = Some(Imputed { has_indicator, means });
        column.encode_levels(cells).map(drop)
    }
}

//! A matrix that is stored by columns, as the dense rows of its transpose.

use super::block::{FAIRLY_NEAR, Group};
use super::dense::{DenseRows, Starts, Upcoming};
use super::{LANES, Lanes, Shape};
use crate::Matrix;
use std::array::from_fn;

/// A matrix that is stored by columns and can be read as it is.
pub(super) struct Columns<'a> {
    values: &'a [f64],
    /// The last column is repeated to fill its group.
    starts: Vec<Starts>,
}

impl<'a> Columns<'a> {
    pub fn of(shape: &Shape<'a>) -> Option<Self> {
        let Matrix::F64(x) = shape.matrix else { return None };
        let is_plain = shape.matrix.is_by_columns() && shape.offsets.is_empty() && !shape.is_across;
        let values = x.reversed_axes().to_slice().filter(|_| is_plain)?;
        let start = |j: usize| j.min(x.ncols() - 1) * x.nrows() * size_of::<f64>();
        let starts = (0..shape.lines()).map(|g| from_fn(|lane| start(g * LANES + lane)));
        Some(Self { values, starts: starts.collect() })
    }

    /// Each column's piece of the rows in `groups`, if those are consecutive, and what to fetch meanwhile.
    #[inline(always)]
    pub fn piece(&self, groups: &[Group]) -> Option<(DenseRows<'_>, Upcoming<'_>)> {
        let rows = groups.as_flattened();
        let are_consecutive =
            rows.iter().zip(rows[0]..).fold(true, |all, (&row, next)| all & (row == next));
        let values = self.values.get(rows[0]..).filter(|_| are_consecutive)?;
        // A block that is too large for the cache is fetched twice, a few columns ahead, and not the next one once.
        let is_cached = self.starts.len() * LANES * rows.len() <= FAIRLY_NEAR;
        let (later, groups_ahead) = if is_cached { (rows.len(), 0) } else { (0, 1) };
        let upcoming = Upcoming {
            values: values.as_ptr().wrapping_add(later).cast(),
            groups: &self.starts[groups_ahead..],
            line: size_of::<Lanes>(),
        };
        Some((DenseRows::new(values, &self.starts, groups.len())?, upcoming))
    }
}

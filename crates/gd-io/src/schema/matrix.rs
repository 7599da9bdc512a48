//! From the encoded columns of a table to a matrix of its complete rows.

use ndarray::Array2;

use super::{Column, Complete};
use crate::error::{Error, Result};
use crate::features::{Csr, Features, reserved};
use crate::formats::Grid;
use crate::limits::COLUMN_INDEX;

/// One column's place in the matrix.
struct Slot {
    position: usize,
    first: usize,
    is_category: bool,
    /// Whether the cells are the feature as they stand.
    is_plain: bool,
    /// For a gap: the value of a number, and the feature that is 1.
    mean: f64,
    indicator: Option<usize>,
}

impl Slot {
    /// Hands `put` the features that a row's cell sets.
    #[inline]
    fn entries(&self, grid: &Grid, row: &[f64], mut put: impl FnMut(usize, f64)) {
        let value = grid.value(self.position, row[self.position]);
        if !self.is_category {
            put(self.first, if value.is_nan() { self.mean } else { value });
        } else if value > 0.0 {
            put(self.first + value as usize - 1, 1.0);
        }
        if let Some(indicator) = self.indicator.filter(|_| value.is_nan()) {
            put(indicator, 1.0);
        }
    }
}

/// With `mean_effects`, each imputed factor gets the extra column that `Factor::shares` describes.
pub(crate) fn build(
    grid: Grid,
    columns: &[Column],
    positions: &[usize],
    complete: &Complete,
    mean_effects: bool,
) -> Result<Features> {
    let (mut slots, mut first) = (Vec::new(), 0);
    let mut width: usize = columns.iter().map(Column::width).sum();
    for (column, &position) in columns.iter().zip(positions) {
        let (is_category, imputed) = (column.levels().is_some(), column.imputed.as_ref());
        let extra = (mean_effects && is_category && imputed.is_some()).then_some(width);
        let indicator = extra.or(column.has_indicator().then_some(first + 1));
        let is_plain = indicator.is_none() && grid.texts[position].list.is_empty();
        let mean = imputed.and_then(|it| it.means.first().copied()).unwrap_or_default();
        slots.push(Slot { position, first, is_category, is_plain, mean, indicator });
        (first, width) = (first + column.width(), width + usize::from(extra.is_some()));
    }
    let rows = complete.select(0..grid.rows());
    if width > COLUMN_INDEX {
        Err(Error::limit(COLUMN_INDEX, "features"))
    } else if width > 32.max(4 * slots.len()) {
        Ok(sparse(&grid, &slots, rows, width > first)?.into_features(width))
    } else {
        dense(grid, &slots, rows, width).map(Features::Dense)
    }
}

fn sparse(
    grid: &Grid,
    slots: &[Slot],
    rows: impl Iterator<Item = usize>,
    sort: bool,
) -> Result<Csr> {
    let mut csr = Csr::with_capacity(grid.rows() * slots.len())?;
    for row in rows.map(|row| grid.row(row)) {
        let start = csr.indices.len();
        for slot in slots {
            slot.entries(grid, row, |feature, value| {
                csr.indices.push(feature as u32);
                csr.values.push(value);
            });
        }
        // Only indicators can be out of order, and their values are all 1.
        if sort {
            csr.indices[start..].sort_unstable();
        }
        csr.ends.push(csr.indices.len());
    }
    Ok(csr)
}

/// Reuses the grid's own buffer, unless indicators make the rows longer.
fn dense(
    mut grid: Grid,
    slots: &[Slot],
    rows: impl Iterator<Item = usize>,
    width: usize,
) -> Result<Array2<f64>> {
    // Neighbouring columns of plain numbers are copied as one run.
    let runs = slots.chunk_by(|a, b| a.is_plain && b.is_plain && a.position + 1 == b.position);
    let (runs, in_place) = (Vec::from_iter(runs), width <= grid.width);
    let mut wider = reserved(if in_place { 0 } else { grid.rows() * width })?;
    let (mut encoded, mut count) = (vec![0.0; width], 0);
    for row in rows {
        let (from, to) = (row * grid.width, count * width);
        count += 1;
        // This loop has one thread, so sparing a table of plain numbers a copy shortens the read.
        if let [[Slot { is_plain: true, position, .. }, ..]] = runs[..] {
            grid.cells.copy_within(from + position..from + position + width, to);
            continue;
        }
        encoded.fill(0.0);
        for run in &runs {
            match run {
                [one] => one.entries(&grid, grid.row(row), |at, value| encoded[at] = value),
                _ => encoded[run[0].first..][..run.len()]
                    .copy_from_slice(&grid.row(row)[run[0].position..][..run.len()]),
            }
        }
        match in_place {
            true => grid.cells[to..][..width].copy_from_slice(&encoded),
            false => wider.extend_from_slice(&encoded),
        }
    }
    let mut cells = if in_place { grid.cells } else { wider };
    cells.truncate(count * width);
    cells.shrink_to_fit();
    Ok(Array2::from_shape_vec((count, width), cells).expect("each complete row was written"))
}

//! From the rows of a part to those of the matrix.

use crate::error::{Error, Result};
use crate::features::Csr;
use crate::limits::COLUMN_INDEX;
use crate::schema::{Column, Indices};
use crate::table::{Cells, Decoder, Part, Slot};

/// How a table's cells become features.
pub(crate) struct Design {
    pub width: usize,
    pub is_sparse: bool,
    source: Source,
}

enum Source {
    /// With whether some indicators come out of order.
    Columns(Vec<Cells>, Vec<Placed>, bool),
    /// Each column is a feature as it stands.
    Array,
    Indices(Indices),
}

/// One column's place in the matrix.
#[derive(Clone, Copy)]
struct Placed {
    column: usize,
    first: usize,
    is_category: bool,
    /// For a gap: the value of a number, and the feature that is 1.
    mean: f64,
    indicator: Option<usize>,
}

impl Placed {
    /// Hands `put` the features that a row's cell sets.
    #[inline(always)]
    fn entries(&self, decoder: &mut Decoder, row: &[f64], mut put: impl FnMut(usize, f64)) {
        let cell = row[self.column];
        if !self.is_category && !cell.is_nan() {
            return put(self.first, cell);
        }
        match (decoder.value(cell), self.is_category) {
            (value, _) if value.is_nan() => {
                if !self.is_category {
                    put(self.first, self.mean);
                }
                self.indicator.into_iter().for_each(|indicator| put(indicator, 1.0));
            }
            (value, false) => put(self.first, value),
            (0.0, true) => {}
            (code, true) => put(self.first + code as u32 as usize - 1, 1.0),
        }
    }
}

impl Design {
    /// With `mean_effects`, each imputed factor gets the extra column that `Factor::shares` describes.
    pub fn of_columns(columns: &[Column], cells: Vec<Cells>, mean_effects: bool) -> Result<Self> {
        let (mut placed, mut first) = (Vec::new(), 0);
        let mut width: usize = columns.iter().map(Column::width).sum();
        for (column, cells) in columns.iter().zip(&cells) {
            let (is_category, imputed) = (column.levels().is_some(), column.imputed.as_ref());
            let extra = (mean_effects && is_category && imputed.is_some()).then_some(width);
            let indicator = extra.or(column.has_indicator().then_some(first + 1));
            let mean = imputed.and_then(|it| it.means.first().copied()).unwrap_or_default();
            placed.push(Placed { column: cells.column, first, is_category, mean, indicator });
            (first, width) = (first + column.width(), width + usize::from(extra.is_some()));
        }
        if width > COLUMN_INDEX {
            return Err(Error::limit(COLUMN_INDEX, "features"));
        }
        let is_sparse = width > 32.max(4 * placed.len());
        Ok(Self { width, is_sparse, source: Source::Columns(cells, placed, width > first) })
    }

    pub fn of_array(width: usize) -> Self {
        Self { width, is_sparse: false, source: Source::Array }
    }

    pub fn of_indices(indices: Indices) -> Self {
        Self { width: indices.iter().count(), is_sparse: true, source: Source::Indices(indices) }
    }

    pub fn is_array(&self) -> bool {
        matches!(self.source, Source::Array)
    }

    /// The most values that this many of a slot's rows store.
    pub fn values(&self, slot: &Slot, rows: usize) -> usize {
        match &self.source {
            Source::Columns(_, placed, _) if self.is_sparse => {
                let doubled = placed.iter().filter(|it| !it.is_category && it.indicator.is_some());
                rows * (placed.len() + doubled.count())
            }
            Source::Indices(_) => slot.entries,
            _ => rows * self.width,
        }
    }

    /// Puts these rows of a part into a matrix that has room for them. A dense matrix has only values.
    pub fn encode(&self, part: &Part, rows: &[usize], matrix: &mut Csr) {
        let cells = part.cells();
        let cells = rows.iter().map(|row| &cells[row * part.width..][..part.width]);
        match &self.source {
            Source::Array => cells.for_each(|row| matrix.values.extend_from_slice(row)),
            Source::Columns(all, placed, sort) => {
                let columns = placed.iter().zip(all).map(|(&it, cells)| (it, cells.decoder(part)));
                match self.is_sparse {
                    true => sparse(columns.collect(), cells, *sort, matrix),
                    false => dense(columns.collect(), cells, self.width, &mut matrix.values),
                }
            }
            Source::Indices(chosen) => {
                let entries = part.entries();
                rows.iter()
                    .filter_map(|&row| entries.row(row))
                    .for_each(|row| renumber(chosen, row, matrix));
            }
        }
    }
}

/// Adds a row of a libsvm file.
#[inline]
fn renumber(
    Indices { base, width, chosen }: &Indices,
    (indices, values): (&[u32], &[f64]),
    csr: &mut Csr,
) {
    if let Some(chosen) = chosen {
        for (index, &value) in indices.iter().zip(values) {
            let Ok(column) = chosen.binary_search(index) else { continue };
            csr.indices.push(column as u32);
            csr.values.push(value);
        }
    } else {
        let seen =
            indices.iter().rposition(|&index| index < base + width).map_or(0, |last| last + 1);
        csr.indices.extend(indices[..seen].iter().map(|index| index - base));
        csr.values.extend_from_slice(&values[..seen]);
    }
    csr.end_row();
}

/// Fills a matrix that has room for the most values that the rows can have.
fn sparse<'a>(
    mut columns: Vec<(Placed, Decoder)>,
    rows: impl Iterator<Item = &'a [f64]>,
    sort: bool,
    csr: &mut Csr,
) {
    let (room, mut end) = (csr.values.capacity(), 0);
    csr.indices.resize(room, 0);
    csr.values.resize(room, 0.0);
    let (indices, values) = (&mut csr.indices[..room], &mut csr.values[..room]);
    for row in rows {
        let start = end;
        for (placed, decoder) in &mut columns {
            placed.entries(decoder, row, |feature, value| {
                (indices[end], values[end]) = (feature as u32, value);
                end += 1;
            });
        }
        // Only indicators can be out of order, and their values are all 1.
        if sort {
            indices[start..end].sort_unstable();
        }
        csr.ends.push(end);
    }
    csr.indices.truncate(end);
    csr.values.truncate(end);
}

fn dense<'a>(
    mut columns: Vec<(Placed, Decoder)>,
    rows: impl Iterator<Item = &'a [f64]>,
    width: usize,
    values: &mut Vec<f64>,
) {
    // Neighbouring columns of plain numbers are copied as one run.
    let is_plain =
        |(placed, decoder): &(Placed, Decoder)| placed.indicator.is_none() && decoder.is_plain();
    let adjoin = |a: &_, b: &_| is_plain(a) && is_plain(b) && a.0.column + 1 == b.0.column;
    let mut runs = Vec::from_iter(columns.chunk_by_mut(adjoin));
    for row in rows {
        let start = values.len();
        if let [[(first, _), _, ..]] = &runs[..] {
            values.extend_from_slice(&row[first.column..][..width]);
            continue;
        }
        values.resize(start + width, 0.0);
        let encoded = &mut values[start..];
        for run in &mut runs {
            match run {
                [(one, decoder)] => one.entries(decoder, row, |at, value| encoded[at] = value),
                _ => encoded[run[0].0.first..][..run.len()]
                    .copy_from_slice(&row[run[0].0.column..][..run.len()]),
            }
        }
    }
}

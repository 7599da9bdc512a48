//! From the understood columns of a table to a matrix of its complete rows.

use ndarray::Array2;
use sprs::CsMatI;

use crate::dataset::Features;
use crate::error::{Error, Result, counted, joined, quoted};
use crate::grid::Grid;
use crate::limits::COLUMN_INDEX;
use crate::schema::Encoding;
use crate::source::append;
use crate::table::Table;

/// Which rows have every cell that is needed.
pub(crate) struct Kept {
    pub flags: Vec<bool>,
    /// The columns with gaps, and how many each has.
    gaps: Vec<(String, usize)>,
    /// Why cells that are not empty count as gaps.
    pub remarks: Vec<String>,
}

impl Kept {
    pub fn all(rows: usize) -> Result<Self> {
        match rows {
            0 => Err(Error::unusable("the file has no data rows")),
            _ => Ok(Self { flags: vec![true; rows], gaps: Vec::new(), remarks: Vec::new() }),
        }
    }

    pub fn is_all(&self) -> bool {
        self.gaps.is_empty()
    }

    /// Leaves out the rows whose value is NaN.
    pub fn require(&mut self, name: &str, values: &[f64]) {
        let gaps = values.iter().filter(|value| value.is_nan()).count();
        if gaps > 0 {
            self.flags.iter_mut().zip(values).for_each(|(keep, value)| *keep &= !value.is_nan());
            self.gaps.push((name.to_owned(), gaps));
        }
    }

    /// The same for columns of a table, in one pass over it.
    pub fn require_columns(&mut self, table: &Table, columns: &[usize]) {
        let (grid, mut patchy) = (&table.grid, Vec::new());
        for &column in columns {
            let missing = grid.texts[column].iter().filter(|text| text.value.is_nan());
            if let gaps @ 1.. = missing.map(|text| text.count).sum() {
                self.gaps.push((table.names[column].clone(), gaps));
                patchy.push(column);
            }
        }
        if !patchy.is_empty() {
            for (keep, row) in self.flags.iter_mut().zip(grid.cells.chunks_exact(grid.width)) {
                *keep &= patchy.iter().all(|&column| !grid.value(column, row[column]).is_nan());
            }
        }
    }

    pub fn select(&self, mut values: Vec<f64>) -> Vec<f64> {
        if !self.is_all() {
            let mut flags = self.flags.iter();
            values.retain(|_| flags.next() == Some(&true));
        }
        values
    }

    /// The rows left out, with a note on why. It is an error if none is kept.
    pub fn report(&self, notes: &mut Vec<String>) -> Result<Vec<usize>> {
        if self.is_all() {
            return Ok(Vec::new());
        }
        let left_out: Vec<_> = (0..self.flags.len()).filter(|&row| !self.flags[row]).collect();
        let gaps =
            joined(self.gaps.iter().map(|(name, gaps)| format!("{gaps} in {}", quoted(name))));
        let remarks: String = self.remarks.iter().map(|remark| format!("; {remark}")).collect();
        if left_out.len() == self.flags.len() {
            return Err(Error::unusable(format!(
                "no row has a usable cell in every column; gaps: {gaps}{remarks}"
            )));
        }
        let (count, all) = (left_out.len(), counted(self.flags.len(), "row"));
        let cells = if remarks.is_empty() { "missing cells" } else { "missing or unseen values" };
        notes.push(format!("Left out {count} of {all} for {cells}: {gaps}{remarks}."));
        Ok(left_out)
    }
}

/// Compressed sparse rows while they are built.
#[derive(Default)]
pub(crate) struct Csr {
    /// Where each row ends.
    pub ends: Vec<usize>,
    /// Rising within a row.
    pub indices: Vec<u32>,
    pub values: Vec<f64>,
}

impl Csr {
    pub fn append(&mut self, mut more: Self) -> Result<()> {
        more.ends.iter_mut().for_each(|end| *end += self.indices.len());
        append(&mut self.ends, &more.ends)?;
        append(&mut self.indices, &more.indices)?;
        append(&mut self.values, &more.values)
    }

    pub fn into_features(mut self, width: usize) -> Features {
        let shape = (self.ends.len(), width);
        self.ends.insert(0, 0);
        Features::Sparse(CsMatI::new(shape, self.ends, self.indices, self.values))
    }
}

/// One column's place in the matrix.
struct Slot {
    column: usize,
    first: usize,
    is_category: bool,
}

impl Slot {
    /// The feature and value that a row's cell gives, unless it is the first level.
    #[inline]
    fn entry(&self, grid: &Grid, row: &[f64]) -> Option<(usize, f64)> {
        let value = grid.value(self.column, row[self.column]);
        match self.is_category {
            true => (value > 0.0).then(|| (self.first + value as usize - 1, 1.0)),
            false => Some((self.first, value)),
        }
    }
}

pub(crate) fn build<'a>(
    grid: Grid,
    columns: impl Iterator<Item = (usize, &'a Encoding)>,
    kept: &Kept,
) -> Result<Features> {
    let (mut slots, mut width) = (Vec::new(), 0);
    for (column, encoding) in columns {
        slots.push(Slot { column, first: width, is_category: encoding.levels().is_some() });
        width += encoding.width();
    }
    let rows = (0..grid.rows()).filter(|&row| kept.flags[row]);
    if width > COLUMN_INDEX {
        Err(Error::limit(COLUMN_INDEX, "features"))
    } else if width > 32.max(4 * slots.len()) {
        Ok(sparse(&grid, &slots, rows)?.into_features(width))
    } else {
        dense(grid, &slots, rows, width).map(Features::Dense)
    }
}

fn sparse(grid: &Grid, slots: &[Slot], rows: impl Iterator<Item = usize>) -> Result<Csr> {
    let mut csr = Csr::default();
    csr.indices.try_reserve_exact(grid.rows() * slots.len())?;
    csr.values.try_reserve_exact(grid.rows() * slots.len())?;
    for row in rows {
        let row = &grid.cells[row * grid.width..][..grid.width];
        for (feature, value) in slots.iter().filter_map(|slot| slot.entry(grid, row)) {
            csr.indices.push(feature as u32);
            csr.values.push(value);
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
    let is_plain =
        |grid: &Grid, slot: &Slot| !slot.is_category && grid.texts[slot.column].is_empty();
    let runs =
        slots.chunk_by(|a, b| is_plain(&grid, a) && is_plain(&grid, b) && a.column + 1 == b.column);
    let runs: Vec<_> = runs.collect();
    let in_place = width <= grid.width;
    let mut wider = Vec::new();
    wider.try_reserve_exact(if in_place { 0 } else { grid.rows() * width })?;
    let (mut encoded, mut count) = (vec![0.0; width], 0);
    for row in rows {
        let (from, to) = (row * grid.width, count * width);
        count += 1;
        if let [run] = runs[..]
            && is_plain(&grid, &run[0])
        {
            grid.cells.copy_within(from + run[0].column..from + run[0].column + width, to);
            continue;
        }
        let row = &grid.cells[from..][..grid.width];
        encoded.fill(0.0);
        for run in &runs {
            if let [first, _, ..] = run {
                encoded[first.first..][..run.len()]
                    .copy_from_slice(&row[first.column..][..run.len()]);
            } else if let Some((feature, value)) = run[0].entry(&grid, row) {
                encoded[feature] = value;
            }
        }
        if in_place {
            grid.cells[to..][..width].copy_from_slice(&encoded);
        } else {
            wider.extend_from_slice(&encoded);
        }
    }
    let mut cells = if in_place { grid.cells } else { wider };
    cells.truncate(count * width);
    cells.shrink_to_fit();
    Ok(Array2::from_shape_vec((count, width), cells).expect("each kept row was written"))
}

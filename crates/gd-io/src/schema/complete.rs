//! Which rows have every cell that is needed.

use crate::error::{Cause, Result};
use crate::formats::Table;
use crate::note::Note;

pub(crate) struct Complete {
    pub flags: Vec<bool>,
    /// The columns with gaps, and how many each has.
    gaps: Vec<(String, usize)>,
    in_features: bool,
}

/// The columns that have gaps, and for each its name and how many.
fn gaps(table: &Table, columns: &[usize]) -> (Vec<usize>, Vec<(String, usize)>) {
    let count = |&column: &usize| {
        let gaps = table.grid.texts[column].counted_values().filter(|(_, value)| value.is_nan());
        let count = gaps.map(|(count, _)| count).sum();
        (count > 0).then(|| (column, (table.names[column].clone(), count)))
    };
    columns.iter().filter_map(count).unzip()
}

impl Complete {
    pub fn all(rows: usize) -> Self {
        Self { flags: vec![true; rows], gaps: Vec::new(), in_features: false }
    }

    pub fn is_all(&self) -> bool {
        self.gaps.is_empty()
    }

    /// Leaves out the rows with a gap in one of these columns, which are encoded.
    pub fn require(&mut self, table: &Table, columns: &[usize]) {
        let (grid, (patchy, counts)) = (&table.grid, gaps(table, columns));
        self.gaps.extend(counts);
        let rows = self.flags.iter_mut().zip(grid.cells.chunks_exact(grid.width));
        for (keep, row) in rows.take_while(|_| !patchy.is_empty()) {
            *keep &= patchy.iter().all(|&column| !grid.value(column, row[column]).is_nan());
        }
    }

    /// The same for the features, unless their gaps are imputed.
    pub fn require_features(&mut self, table: &mut Table, columns: &[usize], impute: bool) {
        let (_, counts) = gaps(table, columns);
        if impute {
            table.notes.extend((!counts.is_empty()).then_some(Note::Imputed(counts)));
        } else {
            self.in_features = !counts.is_empty();
            self.require(table, columns);
        }
    }

    pub fn select<T>(&self, values: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        values.zip(&self.flags).filter_map(|(value, keep)| keep.then_some(value))
    }

    pub fn left_out(&self) -> impl Iterator<Item = usize> {
        self.flags.iter().enumerate().filter(|(_, keep)| !**keep).map(|(row, _)| row)
    }

    /// Notes why rows are left out. It is an error if all are.
    pub fn report(&self, notes: &mut Vec<Note>) -> Result<()> {
        let (count, of) = (self.left_out().count(), self.flags.len());
        let (gaps, in_features) = (self.gaps.clone(), self.in_features);
        notes.extend((count > 0).then_some(Note::LeftOutRows { count, of, gaps, in_features }));
        if count < of { Ok(()) } else { Err(Cause::NoUsableRows(notes.clone()).into()) }
    }
}

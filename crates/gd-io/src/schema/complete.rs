//! Which rows have every cell that is needed.

use crate::error::{Cause, Result};
use crate::formats::{Grid, Table};
use crate::note::Note;

pub(crate) struct Complete {
    pub flags: Vec<bool>,
    /// The columns with gaps, and how many each has.
    gaps: Vec<(String, usize)>,
    in_features: bool,
}

/// The columns that have gaps, and for each its name and how many.
type Gaps = (Vec<usize>, Vec<(String, usize)>);

fn gaps(table: &Table, columns: &[usize]) -> Gaps {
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

    /// Leaves out the rows with a gap in the only column of a table, which is encoded.
    pub fn require(&mut self, series: &Table) {
        self.leave_out(&series.grid, gaps(series, &[0]));
    }

    /// The same for these features, unless their gaps are imputed.
    pub fn require_features(&mut self, table: &mut Table, columns: &[usize], impute: bool) {
        match gaps(table, columns) {
            (patchy, _) if patchy.is_empty() => {}
            (_, counts) if impute => table.notes.push(Note::Imputed(counts)),
            gaps => {
                self.in_features = true;
                self.leave_out(&table.grid, gaps);
            }
        }
    }

    fn leave_out(&mut self, grid: &Grid, (patchy, counts): Gaps) {
        self.gaps.extend(counts);
        let rows = self.flags.iter_mut().zip(grid.cells.chunks_exact(grid.width));
        for (keep, row) in rows.take_while(|_| !patchy.is_empty()) {
            *keep &= patchy.iter().all(|&column| !grid.value(column, row[column]).is_nan());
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

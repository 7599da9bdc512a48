//! From a table whose columns are encoded to numbers: one matrix, blocks on disk, or a stream.

mod batch;
mod batches;
mod blocks;
mod matrix;
mod rows;

use std::ops::Range;
use std::sync::Arc;

use crate::cell::text::unquoted;
use crate::error::{Error, Result};
use crate::features::{Features, Mapped};
use crate::note::Note;
use crate::schema::Complete;
use crate::store::Lease;
use crate::table::{Cells, Sheet, Window};
use batch::{Batch, Size};
pub use batches::Batches;
pub use blocks::{Block, Blocks};
pub(crate) use matrix::Design;
pub use rows::{Dataset, Rows};

/// What a kept cell is taken to need: a `String` and its allocation.
const KEPT_BYTES: usize = 64;

/// All that turns a table's rows into numbers. No bad cell is left to be found.
pub(crate) struct Encoder {
    pub table: Arc<Sheet>,
    pub design: Design,
    pub complete: Complete,
    /// The target and the weights.
    pub series: [Option<Cells>; 2],
    pub kept: Vec<Cells>,
    pub notes: Vec<Note>,
}

/// Some rows of a slot.
type Stretch = (usize, Range<usize>);

impl Encoder {
    fn has_series(&self) -> [bool; 2] {
        self.series.each_ref().map(Option::is_some)
    }

    /// Of this rank's complete rows. The values are an upper bound.
    fn size(&self) -> Size {
        let mut size = Size::default();
        for (at, slot) in self.table.slots.iter().enumerate() {
            let rows = slot.rows - self.complete.left_out_of(at);
            size = Size {
                rows: size.rows + rows,
                values: size.values + self.design.values(slot, rows),
            };
        }
        size
    }

    fn bytes(&self, Size { rows, values }: Size) -> usize {
        let (for_value, for_row) = if self.design.is_sparse { (12, 8) } else { (8, 0) };
        let series = size_of::<f64>() * self.series.iter().flatten().count();
        values * for_value + rows * (for_row + series + KEPT_BYTES * self.kept.len())
    }

    /// A slot's rows, cut so that each stretch takes about this many bytes at most.
    fn stretches(&self, at: usize, bytes: usize) -> impl Iterator<Item = Stretch> + use<> {
        let slot = &self.table.slots[at];
        let (rows, values) = (slot.rows, self.design.values(slot, slot.rows));
        let step = rows.div_ceil(self.bytes(Size { rows, values }).div_ceil(bytes).max(1)).max(1);
        (0..rows).step_by(step).map(move |start| (at, start..rows.min(start + step)))
    }

    /// Without `has_matrix`, the features are taken from elsewhere.
    fn batch(&self, (slot, all): Stretch, has_matrix: bool) -> Result<Batch> {
        let rows = self.complete.rows(slot, all.clone())?;
        let values =
            if has_matrix { self.design.values(&self.table.slots[slot], rows.len()) } else { 0 };
        let mut batch = Batch::with_capacity(
            &self.design,
            self.has_series(),
            Size { rows: rows.len(), values },
        )?;
        let table = has_matrix.then(|| self.table.load(slot)).transpose()?;
        let part_of = |cells: &Cells| match &table {
            Some(part) if Arc::ptr_eq(&cells.sheet, &self.table) => Ok(part.clone()),
            _ => cells.sheet.load(slot),
        };
        table.iter().for_each(|part| self.design.encode(part, &rows, &mut batch.matrix));
        for (values, cells) in batch.series.iter_mut().zip(&self.series) {
            let Some(cells) = cells else { continue };
            values.extend(rows.iter().copied().map(cells.values(&part_of(cells)?)));
        }
        for cells in &self.kept {
            let part = part_of(cells)?;
            let written = |cell| match part.raw_of(cells.column, cell) {
                Some(raw) => unquoted(raw).into(),
                None => cells.declared().label(cell),
            };
            batch.kept.push(
                part.column(cells.column).take(all.end).skip(all.start).map(written).collect(),
            );
        }
        let lost = self.complete.lost(slot)?.filter(|row| all.contains(row));
        Ok(Batch { rows: rows.len(), left_out: lost.map(|row| row - all.start).collect(), ..batch })
    }

    /// Frees the slots of a stretch that is the last of them.
    fn free(&self, (slot, rows): &Stretch) {
        if rows.end == self.table.slots[*slot].rows {
            let others = self.series.iter().flatten().map(|cells| &cells.sheet);
            others.chain([&self.table]).for_each(|sheet| sheet.slots[*slot].free());
        }
    }

    /// Encodes all of this rank's rows, in batches of at most about this many bytes.
    fn run(
        &self,
        bytes: usize,
        has_matrix: bool,
        mut take: impl FnMut(Batch, &Stretch) -> Result<()>,
    ) -> Result<()> {
        let job = &self.table.job;
        let bytes = if has_matrix { bytes } else { usize::MAX };
        let stretches = (0..self.table.slots.len()).flat_map(|slot| self.stretches(slot, bytes));
        let work = |stretch: Stretch| Ok((self.batch(stretch.clone(), has_matrix)?, stretch));
        let done = job.together(|pace| {
            job.pipeline(stretches.map(Ok), work, |(batch, stretch)| {
                take(batch, &stretch)?;
                self.free(&stretch);
                pace.step()
            })
        });
        job.store.close_slab();
        done.map_err(|error| self.blame(error))
    }

    fn blame(&self, error: Error) -> Error {
        error.in_file(&self.table.paths[0])
    }

    /// Each slot's window, if all of this rank's features stand in `.npy` files as they are.
    fn windows(&self) -> Option<Vec<Window>> {
        let is_bare = self.design.is_array() && self.complete.left_out == 0;
        self.table.slots.iter().map(|slot| slot.window().filter(|_| is_bare)).collect()
    }

    /// This rank's features, if they are mapped as one matrix.
    fn mapped(&self) -> Option<Arc<(Mapped, Lease)>> {
        let Window::Of { share, .. } = self.windows()?.pop()? else { return None };
        (share.0.shape.0 == self.size().rows).then_some(share)
    }

    /// This rank's rows as one matrix, with their targets and weights.
    fn whole(&self, mapped: Option<&Mapped>) -> Result<(Rows, [Vec<f64>; 2])> {
        let size = self.size();
        let size = if mapped.is_some() { Size { values: 0, ..size } } else { size };
        let reserved =
            self.table.job.agree(Batch::with_capacity(&self.design, self.has_series(), size));
        let mut all = reserved.map_err(|error| self.blame(error))?;
        self.run(self.table.job.store.budget.part(), mapped.is_none(), |batch, _| {
            all.append(batch);
            Ok(())
        })?;
        all.rows = if mapped.is_some() { 0 } else { all.rows };
        let (rows, series) = self.finish(all);
        let features = mapped.cloned().map_or(rows.features, Features::Mapped);
        Ok((Rows { features, notes: self.notes.clone(), ..rows }, series))
    }

    fn finish(&self, batch: Batch) -> (Rows, [Vec<f64>; 2]) {
        batch.finish(&self.design, self.kept.iter().map(|cells| cells.name.clone()))
    }

    /// All rows in memory, whatever the budget.
    pub fn rows(self) -> Result<Rows> {
        Ok(self.whole(self.mapped().as_ref().map(|share| &share.0))?.0)
    }
}

//! The rows of a fit or a test, however many there are.

use std::io;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use gd_ranks::{Alone, Ranks};
use ndarray::ArrayView2;

use super::{Batch, Dataset, Encoder, Size};
use crate::error::{Cause, Error, Result};
use crate::features::{Mapped, View, sparse};
use crate::note::Note;
use crate::schema::Schema;
use crate::store::{Budget, Lease, Record, items};
use crate::table::Window;

/// What a fit in memory may take for each row, to shuffle the rows and to sort its scores.
const FIT_BYTES: usize = 48;

/// One rank's rows with their targets: one matrix if they fit in the budget, and otherwise blocks
/// in a temporary file. An empty share has no block.
pub struct Blocks {
    held: Held,
    sizes: Vec<Size>,
    width: usize,
    is_sparse: bool,
    has_weights: bool,
    /// Of all ranks.
    rows: usize,
    left_out: usize,
    first_row: usize,
    ranks: Arc<dyn Ranks>,
    budget: Budget,
}

enum Held {
    /// With what counts it against the budget.
    Whole { data: Box<Dataset>, _leases: (Option<Lease>, Option<Arc<(Mapped, Lease)>>) },
    /// A block with a window has its features there.
    Stored { blocks: Vec<(Record, Option<Window>)>, schema: Box<Schema>, notes: Vec<Note> },
}

impl Encoder {
    /// Takes the first way that is open to all ranks: the file's own mapping, one matrix, windows
    /// of the files, or blocks.
    pub fn blocks(self, schema: Schema) -> Result<Blocks> {
        let (job, size, windows) = (&self.table.job, self.size(), self.windows());
        let (budget, mapped) = (job.store.budget, self.mapped());
        let are =
            |is_f32| windows.as_ref().is_some_and(|all| all.iter().all(|it| it.is_f32() == is_f32));
        let are_rows = windows.iter().flatten().all(|window| !window.is_fortran());
        let all = job.gather((
            size.rows,
            [mapped.is_some() || size.rows == 0, are(true), are(false), are_rows],
        ));
        let [is_mapped, f32, f64, are_rows] =
            std::array::from_fn(|way| all.iter().all(|it| it.1[way]));
        let mapped = mapped.filter(|_| is_mapped && (f32 || f64));
        let values = if mapped.is_some() { 0 } else { size.values };
        let lease = job
            .store
            .lease(self.bytes(Size { values, ..size }) + FIT_BYTES * size.rows, budget.matrix());
        let fits = job.gather(lease.is_some()).into_iter().all(|fits| fits);

        let has_weights = self.series[1].is_some();
        let (held, sizes) = if fits {
            let (rows, [target, weights]) = self.whole(mapped.as_ref().map(|share| &share.0))?;
            let (target, weights) = (target.into(), has_weights.then(|| weights.into()));
            let data = Box::new(Dataset { rows, target, weights, schema });
            let sizes = Vec::from_iter((size.rows > 0).then(|| size_of_all(&data)));
            (Held::Whole { data, _leases: (lease, mapped) }, sizes)
        } else {
            drop((lease, mapped));
            let (blocks, sizes) = self.store(windows.filter(|_| (f32 || f64) && are_rows))?;
            (Held::Stored { blocks, schema: schema.into(), notes: self.notes.clone() }, sizes)
        };
        let rows = |ranks: &[(usize, _)]| ranks.iter().map(|rank| rank.0).sum();
        Ok(Blocks {
            held,
            sizes,
            width: self.design.width,
            is_sparse: self.design.is_sparse,
            has_weights,
            rows: rows(&all),
            left_out: self.complete.left_out,
            first_row: rows(&all[..job.ranks.rank()]),
            ranks: job.ranks.clone(),
            budget,
        })
    }

    /// Writes the rows to the temporary file or, if there are windows, only their targets and weights.
    #[expect(clippy::type_complexity)]
    fn store(
        &self,
        windows: Option<Vec<Window>>,
    ) -> Result<(Vec<(Record, Option<Window>)>, Vec<Size>)> {
        let (store, width) = (&self.table.job.store, self.design.width);
        let (most, mut stored) = (store.budget.block(width), (Vec::new(), Vec::new()));
        let mut block = Batch::with_capacity(&self.design, self.has_series(), Size::default())?;
        let mut flush = |block: &mut Batch, window: Option<&Window>| {
            if block.rows > 0 {
                let (record, size) = block.flush(store)?;
                let values = window.map_or(size.values, |_| size.rows * width);
                stored.extend([((record, window.cloned()), Size { values, ..size })]);
            }
            Result::<()>::Ok(())
        };
        self.run(most.min(store.budget.part()), windows.is_none(), |mut batch, (slot, _)| {
            if let Some(windows) = &windows {
                return flush(&mut batch, Some(&windows[*slot]));
            } else if block.bytes() + batch.bytes() > most {
                flush(&mut block, None)?;
            }
            block.append(batch);
            Ok(())
        })?;
        self.table.job.agree(flush(&mut block, None)).map_err(|error| self.blame(error))?;
        Ok(stored)
    }
}

fn size_of_all(data: &Dataset) -> Size {
    let (rows, width) = data.rows.features.dim();
    let values =
        if let View::Sparse(x) = data.rows.features.view() { x.nnz() } else { rows * width };
    Size { rows, values }
}

impl From<Dataset> for Blocks {
    fn from(data: Dataset) -> Self {
        let (rows, width) = data.rows.features.dim();
        Self {
            sizes: vec![size_of_all(&data)],
            width,
            is_sparse: matches!(data.rows.features.view(), View::Sparse(_)),
            has_weights: data.weights.is_some(),
            rows,
            left_out: data.rows.left_out.len(),
            first_row: 0,
            ranks: Arc::new(Alone),
            budget: Budget::NONE,
            held: Held::Whole { data: data.into(), _leases: (None, None) },
        }
    }
}

impl Blocks {
    /// The names and encodings, which are the same on all ranks.
    pub fn schema(&self) -> &Schema {
        match &self.held {
            Held::Whole { data, .. } => &data.schema,
            Held::Stored { schema, .. } => schema,
        }
    }

    /// What was left out, merged or converted on any rank.
    pub fn notes(&self) -> &[Note] {
        match &self.held {
            Held::Whole { data, .. } => &data.rows.notes,
            Held::Stored { notes, .. } => notes,
        }
    }

    /// The rows of all ranks, without those that are left out.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The rows that all ranks have left out.
    pub fn left_out(&self) -> usize {
        self.left_out
    }

    /// How many of the [`rows`](Self::rows) come before this rank's.
    pub fn first_row(&self) -> usize {
        self.first_row
    }

    /// The number of this rank's blocks.
    pub fn len(&self) -> usize {
        self.sizes.len()
    }

    /// Whether this rank has no rows.
    pub fn is_empty(&self) -> bool {
        self.sizes.is_empty()
    }

    /// The rows of a block, of which there is at least one.
    pub fn rows_in(&self, block: usize) -> usize {
        self.sizes[block].rows
    }

    /// The values that a block's matrix stores.
    pub fn stored_in(&self, block: usize) -> usize {
        self.sizes[block].values
    }

    /// The columns of each block's matrix.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Whether the blocks are sparse, which is the same for all of them on all ranks.
    pub fn is_sparse(&self) -> bool {
        self.is_sparse
    }

    /// Whether the rows have weights.
    pub fn has_weights(&self) -> bool {
        self.has_weights
    }

    /// The ranks that share the rows.
    pub fn ranks(&self) -> &Arc<dyn Ranks> {
        &self.ranks
    }

    /// The bytes of memory for this rank, or `usize::MAX` without a budget.
    pub fn budget(&self) -> usize {
        self.budget.0
    }

    /// This rank's rows, if it has any and they are one matrix. They are so on all ranks or on none.
    pub fn whole(&self) -> Option<&Dataset> {
        if let Held::Whole { data, .. } = &self.held {
            Some(&**data).filter(|_| !self.is_empty())
        } else {
            None
        }
    }

    /// Takes what [`whole`](Self::whole) borrows.
    pub fn into_dataset(self) -> Option<Dataset> {
        let has_rows = !self.is_empty();
        if let Held::Whole { data, .. } = self.held { has_rows.then_some(*data) } else { None }
    }

    pub(crate) fn into_whole(self, path: &Path) -> Result<Dataset> {
        let cause = if self.is_empty() { Cause::NoRows } else { Cause::Memory };
        self.into_dataset().ok_or_else(|| Error::from(cause).in_file(path))
    }

    /// Maps a block. Its pages are only read as they are used, and any thread may call this.
    ///
    /// # Errors
    ///
    /// If the system refuses the mapping.
    ///
    /// # Panics
    ///
    /// If there is no such block.
    pub fn get(&self, block: usize) -> io::Result<Block<'_>> {
        let shape = (self.rows_in(block), self.width);
        Ok(Block(match &self.held {
            Held::Whole { data, .. } => Loaded::Whole(data),
            Held::Stored { blocks, .. } => {
                let (record, window) = &blocks[block];
                Loaded::Stored {
                    shape,
                    arrays: record.load()?,
                    window: window.as_ref().map(Window::map).transpose()?,
                }
            }
        }))
    }
}

/// Some consecutive rows, which take address space while this lives.
pub struct Block<'a>(Loaded<'a>);

enum Loaded<'a> {
    Whole(&'a Dataset),
    /// The arrays are the values, indices, row starts, targets and weights.
    Stored {
        shape: (usize, usize),
        arrays: Vec<Bytes>,
        window: Option<Mapped>,
    },
}

impl Block<'_> {
    /// Only finite numbers.
    pub fn features(&self) -> View<'_> {
        match &self.0 {
            Loaded::Whole(data) => data.rows.features.view(),
            Loaded::Stored { window: Some(window), .. } => window.view(),
            Loaded::Stored { shape, arrays, .. } => match items(&arrays[2]) {
                [] => View::F64(
                    ArrayView2::from_shape(*shape, items(&arrays[0])).expect("rows are whole"),
                ),
                starts => {
                    View::Sparse(sparse(shape.1, starts, items(&arrays[1]), items(&arrays[0])))
                }
            },
        }
    }

    /// As [`Dataset::target`].
    pub fn target(&self) -> &[f64] {
        match &self.0 {
            Loaded::Whole(data) => data.target.as_slice().expect("targets are contiguous"),
            Loaded::Stored { arrays, .. } => items(&arrays[3]),
        }
    }

    /// As [`Dataset::weights`].
    pub fn weights(&self) -> Option<&[f64]> {
        match &self.0 {
            Loaded::Whole(data) => {
                Some(data.weights.as_ref()?.as_slice().expect("weights are contiguous"))
            }
            Loaded::Stored { arrays, .. } => Some(items(&arrays[4])).filter(|it| !it.is_empty()),
        }
    }
}

//! One rank's share of a table's rows, in stored parts.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::{Format, Grid, Heading, Part, Spot, Style};
use crate::error::{Cause, Error, Place, Result};
use crate::features::{Mapped, View};
use crate::job::{Job, Message};
use crate::note::Note;
use crate::store::{self, Lease, Record, Store, locked};

/// Rows of finite floats in a `.npy` file, which need no copy.
#[derive(Clone)]
pub(crate) enum Window {
    /// Of a share of the file that stays mapped.
    Of { share: Arc<(Mapped, Lease)>, rows: Range<usize> },
    /// Of a row-major file that is too large for that.
    At { file: Arc<File>, start: u64, shape: (usize, usize), is_f32: bool },
}

impl Window {
    pub fn is_f32(&self) -> bool {
        match self {
            Self::Of { share, .. } => share.0.is_f32,
            Self::At { is_f32, .. } => *is_f32,
        }
    }

    pub fn is_fortran(&self) -> bool {
        matches!(self, Self::Of { share, .. } if share.0.is_fortran)
    }

    pub fn map(&self) -> io::Result<Mapped> {
        match self {
            Self::Of { share, rows } => Ok(share.0.rows(rows.clone())),
            Self::At { file, start, shape, is_f32 } => {
                Mapped::new(file, *start, *shape, *is_f32, false)
            }
        }
    }
}

enum Stored {
    Record(Record),
    Window(Window),
}

/// Where a part is kept, and what can be known without loading it.
pub(crate) struct Slot {
    pub rows: usize,
    /// What its lines are counted from.
    pub origin: Spot,
    /// The number of its first row among those of all ranks.
    pub first_row: usize,
    pub has_texts: bool,
    /// The number of its sparse entries, and their largest index.
    pub entries: usize,
    largest: Option<u32>,
    stored: Mutex<Option<Stored>>,
}

impl Slot {
    pub fn keep(part: &Part, origin: Spot, store: &Store) -> Result<Self> {
        let record = store.keep(&part.arrays)?;
        let indices = part.entries().indices;
        Ok(Self {
            has_texts: part.text_columns() > 0,
            entries: indices.len(),
            largest: (!indices.is_empty()).then(|| indices.iter().fold(0, |a, &b| a.max(b))),
            ..Self::new(Stored::Record(record), part.rows(), origin)
        })
    }

    pub fn of_window(window: Window, rows: usize, origin: Spot) -> Self {
        Self::new(Stored::Window(window), rows, origin)
    }

    fn new(stored: Stored, rows: usize, origin: Spot) -> Self {
        let stored = Mutex::new(Some(stored));
        Self { rows, origin, first_row: 0, has_texts: false, entries: 0, largest: None, stored }
    }

    pub fn window(&self) -> Option<Window> {
        if let Some(Stored::Window(window)) = &*locked(&self.stored) {
            Some(window.clone())
        } else {
            None
        }
    }

    pub fn load(&self, width: usize) -> Result<Part> {
        let arrays =
            match locked(&self.stored).as_ref().expect("a part is not used once it is freed") {
                Stored::Record(record) => record.load()?,
                Stored::Window(window) => {
                    let mapped = window.map()?;
                    vec![match mapped.view() {
                        View::F64(x) if let Some(cells) = x.as_slice() => mapped.bytes_of(cells),
                        view => store::bytes(view.to_dense().into_raw_vec_and_offset().0),
                    }]
                }
            };
        Ok(Part { width, origin: self.origin, arrays })
    }

    /// Gives its memory or disk back, after its last use.
    pub fn free(&self) {
        *locked(&self.stored) = None;
    }
}

pub(crate) struct Sheet {
    pub job: Job,
    pub paths: Vec<PathBuf>,
    pub names: Vec<String>,
    pub style: Style,
    pub notes: Vec<Note>,
    pub slots: Vec<Slot>,
    /// This and the following are of all ranks.
    pub rows: usize,
    pub has_texts: bool,
    /// Of a libsvm file's indices, the largest, and the first line with 0.
    pub largest: Option<u32>,
    pub zero: Option<Spot>,
}

impl Sheet {
    pub fn new(job: Job, paths: Vec<PathBuf>, heading: Heading, slots: Vec<Slot>) -> Self {
        let Heading { names, style, notes } = heading;
        let (rows, has_texts, largest, zero) = (0, false, None, None);
        let mut sheet =
            Self { job, paths, names, style, notes, slots, rows, has_texts, largest, zero };
        sheet.count();
        sheet
    }

    /// Numbers the rows, and sums up the slots of all ranks.
    pub fn count(&mut self) {
        let all = self.job.gather((
            self.slots.iter().map(|slot| slot.rows).sum::<usize>(),
            self.slots.iter().any(|slot| slot.has_texts),
            self.slots.iter().filter_map(|slot| slot.largest).max(),
        ));
        let mut row = all[..self.job.ranks.rank()].iter().map(|rank| rank.0).sum();
        for slot in &mut self.slots {
            (slot.first_row, row) = (row, row + slot.rows);
        }
        self.rows = all.iter().map(|rank| rank.0).sum();
        self.has_texts = all.iter().any(|rank| rank.1);
        self.largest = all.iter().filter_map(|rank| rank.2).max();
    }

    /// The same table with other rows, and without the notes.
    fn with(&self, job: &Job, slots: Vec<Slot>) -> Self {
        let heading =
            Heading { names: self.names.clone(), style: self.style.clone(), notes: vec![] };
        Self { zero: self.zero, ..Self::new(job.clone(), self.paths.clone(), heading, slots) }
    }

    pub fn width(&self) -> usize {
        self.names.len()
    }

    /// Whether it is a matrix of finite numbers, which may serve as features as they are.
    pub fn is_array(&self) -> bool {
        self.style.format == Format::Npy && !self.has_texts
    }

    pub fn load(&self, slot: usize) -> Result<Part> {
        self.slots[slot].load(self.width())
    }

    /// The part, if it has texts.
    pub fn load_texts(&self, slot: usize) -> Result<Option<Part>> {
        self.slots[slot].has_texts.then(|| self.load(slot)).transpose()
    }

    /// Names the file and the line or row.
    pub fn blame(&self, spot: Spot, error: impl Into<Error>) -> Error {
        let has_lines = matches!(self.style.format, Format::Delimited | Format::Libsvm);
        let place = if has_lines { Place::Line(spot.line()) } else { Place::Row(spot.line()) };
        Error { place: Some(place), ..error.into() }.in_file(&self.paths[spot.file()])
    }

    /// Works on each slot in parallel and delivers the results in order, as all ranks do.
    pub fn each<T: Send>(
        &self,
        work: impl Fn(usize) -> Result<T> + Sync,
        mut deliver: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        self.job.together(|pace| {
            let deliver = |result| deliver(result).and_then(|()| pace.step());
            self.job.pipeline((0..self.slots.len()).map(Ok), work, deliver)
        })
    }

    /// Merges a summary of each slot of each rank, in the order of the rows.
    pub fn reduce<T: Message + Default>(
        &self,
        summarise: impl Fn(usize) -> Result<T> + Sync,
        merge: impl Fn(&mut T, T),
    ) -> Result<T> {
        let (mut mine, mut all) = (T::default(), T::default());
        self.each(summarise, |more| {
            merge(&mut mine, more);
            Ok(())
        })?;
        self.job.gather(mine).into_iter().for_each(|theirs| merge(&mut all, theirs));
        Ok(all)
    }

    /// Moves the rows into two sheets: the others, which take the notes, and the held ones.
    pub fn split(&self, is_held: &(dyn Fn(usize, usize) -> bool + Sync)) -> Result<[Self; 2]> {
        let divide = |at: usize| {
            let (part, slot) = (self.load(at)?, &self.slots[at]);
            slot.free();
            let (held, others): (Vec<_>, _) =
                (0..slot.rows).partition(|row| is_held(slot.first_row + row, self.rows));
            Ok([others, held].map(|rows| {
                let mut grid = Grid::new(part.width, Vec::with_capacity(rows.len() * part.width));
                for run in rows.chunk_by(|a, b| a + 1 == *b) {
                    grid.extend(&part, run[0]..run[0] + run.len());
                }
                Part::from(grid)
            }))
        };
        let mut halves = [Vec::new(), Vec::new()];
        self.each(divide, |parts| {
            for (slots, part) in halves.iter_mut().zip(&parts) {
                slots.push(Slot::keep(part, Spot::default(), &self.job.store)?);
            }
            Ok(())
        })?;
        let [others, held] = halves.map(|slots| self.with(&self.job, slots));
        if others.rows == 0 || held.rows == 0 {
            let reason = "the split leaves no row for the fit, or none for the test";
            return Err(Cause::Contradiction(reason).into());
        }
        Ok([Self { notes: self.notes.clone(), ..others }, held])
    }

    /// Of a whole table, the rows that `other` has on this rank, in slots of the same lengths.
    pub fn beside(self, other: &Self) -> Result<Self> {
        let copy = |at: usize| {
            let Slot { first_row: start, rows, .. } = other.slots[at];
            let mut grid = Grid::new(self.width(), Vec::with_capacity(rows * self.width()));
            let from = self.slots.partition_point(|slot| slot.first_row + slot.rows <= start);
            for slot in self.slots[from..].iter().take_while(|slot| slot.first_row < start + rows) {
                let end = slot.rows.min(start + rows - slot.first_row);
                grid.extend(&slot.load(self.width())?, start.saturating_sub(slot.first_row)..end);
            }
            Ok(Part::from(grid))
        };
        let mut slots = Vec::new();
        other.each(copy, |part| {
            slots.push(Slot::keep(&part, Spot::default(), &self.job.store)?);
            Ok(())
        })?;
        Ok(Self { notes: self.notes.clone(), ..self.with(&other.job, slots) })
    }
}

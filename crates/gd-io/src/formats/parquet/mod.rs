//! Parquet files, whose row groups are read a few pages at a time.

mod column;
mod pages;

use parquet::column::reader::get_column_reader;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};
use rayon::prelude::*;

use super::share::{Share, Sink};
use super::source::Seekable;
use crate::cell::text::tidied;
use crate::error::{Cause, Error, Result};
use crate::limits::COLUMNS;
use crate::table::{Format, Grid, Heading, Part, Slot, Spot, find};
use column::Values;

/// What the reader of a column is taken to hold at most: its dictionary and a page.
const READER_BYTES: usize = 3 << 20;
/// Fewer cells are not worth threads.
const PARALLEL_CELLS: usize = 20_000;

pub(super) struct Columns {
    file: Seekable,
    about: Box<ParquetMetaData>,
    /// For each column of the heading, its first leaf in the file's schema and what that holds.
    leaves: Vec<(usize, Values)>,
}

fn damaged(error: ParquetError) -> Error {
    let message = error.to_string();
    Cause::Parquet(message.trim_start_matches("Parquet error: ").into()).into()
}

impl Columns {
    pub fn open(file: Seekable) -> Result<Self> {
        let about = ParquetMetaDataReader::new().parse_and_finish(&file).map_err(damaged)?;
        let schema = about.file_metadata().schema_descr();
        let mut leaves =
            Vec::from_iter(schema.columns().iter().map(|leaf| Values::of(leaf)).enumerate());
        leaves.dedup_by_key(|leaf| schema.get_column_root_idx(leaf.0));
        match leaves.len() {
            0 => Err(Cause::NoRows.into()),
            1..=COLUMNS => Ok(Self { file, about: about.into(), leaves }),
            _ => Err(Error::limit(COLUMNS, "columns")),
        }
    }

    pub fn heading(&self) -> Heading {
        let schema = self.about.file_metadata().schema_descr();
        let mut heading = Heading::unnamed(Format::Parquet, self.leaves.len());
        heading.name_columns(
            self.leaves.iter().map(|leaf| tidied(schema.get_column_root(leaf.0).name())).collect(),
        );
        heading.style.types = self.leaves.iter().map(|leaf| leaf.1.declared()).collect();
        heading
    }

    /// Keeps only the needed columns. If one is not there, all stay for the error to list.
    pub fn narrow(&mut self, heading: &mut Heading, needed: &[String]) {
        let found = needed.iter().map(|name| Ok(find(&heading.names, &[name])?[0]));
        let Ok(mut kept) = found.collect::<Result<Vec<_>>>() else { return };
        kept.sort_unstable();
        kept.dedup();
        heading.style.has_row_names &= kept.first() == Some(&0);
        heading.names = kept.iter().map(|&at| heading.names[at].clone()).collect();
        heading.style.types = kept.iter().map(|&at| heading.style.types[at]).collect();
        self.leaves = kept.iter().map(|&at| self.leaves[at]).collect();
    }

    /// Reads the row groups whose middles lie in the share.
    pub fn read(mut self, sink: &mut Sink) -> Result<()> {
        if let Some(order) = &sink.share.order {
            self.leaves = order.iter().map(|&at| self.leaves[at]).collect();
        }
        let mut groups = Vec::new();
        let total = self.about.row_groups().iter().fold(0usize, |first, group| {
            let rows = usize::try_from(group.num_rows()).unwrap_or(0);
            groups.push((group, first, rows));
            first.saturating_add(rows)
        });
        let mine = sink.share.of(total);
        groups
            .retain(|&(_, first, rows)| rows > 0 && mine.contains(&first.saturating_add(rows / 2)));
        let own = groups.iter().fold(0usize, |own, group| own.saturating_add(group.2));
        for (group, mut first, rows) in groups {
            self.read_group(group, rows, sink.share, |part| {
                first += part.rows();
                sink.push(&part, first - part.rows(), sink.done_with(part.rows(), own))
            })?;
        }
        Ok(())
    }

    /// If the readers of all columns do not fit in the budget together, the first columns are read
    /// and stored before the others.
    fn read_group(
        &self,
        group: &RowGroupMetaData,
        rows: usize,
        share: &Share,
        take: impl FnMut(Part) -> Result<()>,
    ) -> Result<()> {
        let (job, budget) = (share.job, share.job.store.budget);
        let bytes = |&(leaf, values): &(usize, Values)| match values {
            Values::Nested => 0,
            _ => usize::try_from(group.column(leaf).uncompressed_size())
                .unwrap_or(0)
                .min(u32::MAX as usize),
        };
        let row_bytes: usize =
            self.leaves.iter().map(|leaf| size_of::<f64>().max(bytes(leaf) / rows)).sum();
        let step = budget.part().div_ceil(row_bytes);
        let reader_bytes = self.leaves.iter().map(bytes).max().unwrap_or(0).clamp(1, READER_BYTES);
        let mut stripes = self.leaves.chunks(budget.spellings(reader_bytes).max(1));
        let last = stripes.next_back().expect("there is a column");
        let mut earlier = Vec::new();
        for stripe in stripes {
            let mut slots = Vec::new();
            job.pipeline(
                self.parts(group, stripe, rows, step, share)?,
                |it| Ok(Part::join(&it.1)),
                |part| {
                    slots.push(Slot::keep(&part, Spot::default(), &job.store)?);
                    Ok(())
                },
            )?;
            earlier.push((stripe.len(), slots));
        }
        let join = |(at, columns): (usize, Vec<Part>)| {
            let mut parts = Vec::new();
            for (width, slots) in &earlier {
                parts.push(slots[at].load(*width)?);
                slots[at].free();
            }
            parts.extend(columns);
            Ok(Part::join(&parts))
        };
        job.pipeline(self.parts(group, last, rows, step, share)?, join, take)
    }

    /// For each `step` rows, their number in turn and a part for each of these columns.
    fn parts(
        &self,
        group: &RowGroupMetaData,
        leaves: &[(usize, Values)],
        rows: usize,
        step: usize,
        share: &Share,
    ) -> Result<impl Iterator<Item = Result<(usize, Vec<Part>)>>> {
        let open = |&(leaf, values): &(usize, Values)| {
            let chunk = group.column(leaf);
            let pages =
                (!matches!(values, Values::Nested)).then(|| pages::pages(&self.file, chunk, rows));
            Ok((
                values,
                pages.transpose()?.map(|pages| get_column_reader(chunk.column_descr_ptr(), pages)),
            ))
        };
        let mut readers =
            leaves.iter().map(open).collect::<Result<Vec<_>, _>>().map_err(damaged)?;
        Ok((0..rows.div_ceil(step)).map(move |at| {
            let count = step.min(rows - at * step);
            let read = |(values, reader): &mut (Values, Option<_>)| {
                let Some(reader) = reader else { return Ok(Grid::new(1, vec![0.0; count]).into()) };
                let mut grid = values.read(reader, count).map_err(damaged)?;
                share.mark_missing(&mut grid);
                Ok(grid.into())
            };
            let parts: Result<_> = match count * readers.len() {
                ..PARALLEL_CELLS => readers.iter_mut().map(read).collect(),
                _ => readers.par_iter_mut().map(read).collect(),
            };
            Ok((at, parts?))
        }))
    }
}

//! Reading for a fit: the schema is inferred from the rows.

use std::path::Path;

use crate::encode::{Blocks, Dataset};
use crate::error::{Error, Result};
use crate::files::Files;
use crate::formats::{Expected, Hints, Holds, Input, Series, Unread};
use crate::infer::{Wish, infer, wishes};
use crate::options::Options;
use crate::table::Format;

/// Reads a file for a fit, all into memory. The path `-` is standard input. The content decides the
/// format. [`Files`] reads several, or larger ones.
///
/// # Errors
///
/// If the file cannot be read, has a bad cell, lacks a column that `options` names, or is past one
/// of the [`limits`](crate::limits); if a table has no target; if no row is complete; or if the
/// target has only one class.
pub fn read(path: impl AsRef<Path>, options: &Options) -> Result<Dataset> {
    open(path.as_ref(), options)?.read(options)
}

/// As [`Files::open`], for one file and with no budget.
///
/// # Errors
///
/// As [`Files::open`].
pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Opened> {
    Files::in_memory(path.as_ref()).open(options)
}

impl Files {
    /// Finds the names of the columns, and leaves the rows to be read.
    ///
    /// # Errors
    ///
    /// If a file is not there, the first one's heading cannot be read, or the budget is too small.
    pub fn open(&self, options: &Options) -> Result<Opened> {
        let Options { target, weights, features, dialect, .. } = options;
        let names =
            target.iter().chain(weights).chain(features.iter().flatten()).cloned().collect();
        self.unread(Hints { dialect: dialect.clone(), names, ..Hints::default() }).map(Opened)
    }
}

/// Files whose rows are still to be read. The options that read them may differ from those that
/// opened them in their choice of features.
pub struct Opened(Unread);

impl Opened {
    /// The names of all columns.
    ///
    /// # Errors
    ///
    /// If the files are libsvm.
    pub fn names(&self) -> Result<&[String]> {
        let heading = &self.0.heading;
        Error::within(self.0.path(), || {
            heading.style.format.require_table().map(|()| &*heading.names)
        })
    }

    /// This rank's rows, for a fit.
    ///
    /// # Errors
    ///
    /// As [`read`]; if the files differ in their format or columns; and if the disk is full.
    pub fn blocks(self, options: &Options) -> Result<Blocks> {
        let path = self.0.path().to_owned();
        Error::within(&path, || {
            let (encoder, schema) = infer(&self.input(options)?, options)?;
            encoder.blocks(schema)
        })
    }

    /// This rank's rows as one matrix.
    ///
    /// # Errors
    ///
    /// As [`blocks`](Self::blocks), and if the rank has no rows or they do not fit in the budget.
    pub fn read(self, options: &Options) -> Result<Dataset> {
        let path = self.0.path().to_owned();
        self.blocks(options)?.into_whole(&path)
    }

    /// Rows for a fit and rows for a test. `is_held` gets a row's number and the number of rows, and
    /// says whether it is for the test. The schema learns nothing from those: no level, no mean and no kind.
    ///
    /// # Errors
    ///
    /// Those of [`blocks`](Self::blocks) and of [`Reader::blocks`](crate::Reader::blocks), and if
    /// either side has no row.
    pub fn hold_out(
        self,
        options: &Options,
        is_held: impl Fn(usize, usize) -> bool + Sync,
    ) -> Result<(Blocks, Blocks)> {
        let path = self.0.path().to_owned();
        Error::within(&path, || {
            let [fitted, held] = self.input(options)?.split(&is_held)?;
            let (encoder, schema) = infer(&fitted, options)?;
            let test = schema.reader().encoder(&held, &[])?;
            Ok((encoder.blocks(schema.clone())?, test.blocks(schema)?))
        })
    }

    fn input(self, options: &Options) -> Result<Input> {
        let (Self(mut files), Options { target, weights, exclude, numeric, .. }) = (self, options);
        if let Some(features) = &options.features {
            let names = &files.heading.names;
            let wished = wishes(names, options).unwrap_or_default().into_iter().zip(names);
            let categorical = wished.filter(|(wish, _)| wish.categorical).map(|(_, name)| name);
            let named = features.iter().chain(target).chain(weights).chain(exclude).chain(numeric);
            files.narrow(named.chain(categorical).cloned().collect());
        }
        let (format, names) = (files.heading.style.format, &files.heading.names);
        let expected = |wish: Wish| match wish.categorical {
            true => Expected { verbatim: true, parsed: false, holds: Holds::Anything },
            false => Expected { parsed: wish.numeric, ..Expected::default() },
        };
        let expected = match format {
            Format::Delimited | Format::Parquet => {
                wishes(names, options)?.into_iter().map(expected).collect()
            }
            _ => vec![Expected::default(); names.len()],
        };
        let target = Series::find(format, names, target.as_deref())?;
        let weights =
            weights.as_deref().map(|name| Series::find(format, names, Some(name))).transpose()?;
        Input::new(files.read(&expected)?, Some(target), weights)
    }
}

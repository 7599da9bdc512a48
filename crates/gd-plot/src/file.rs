//! Files: their formats, and traces as CSV.

use std::{
    io::{self, Write},
    path::Path,
};

use gd_core::{Real, Trace};
pub use gd_file::{spreadsheet_text, write_whole};

use crate::Error;

/// A kind of image file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A still bitmap, which shows every path whole.
    Png,
    /// The same picture as shapes and text.
    Svg,
    /// An animation. A figure in which nothing moves has one frame.
    Gif,
}

impl Format {
    /// The format that a path's extension names, in any letter case.
    /// Call it to refuse a bad name before a long run.
    ///
    /// # Errors
    /// If the extension is not `png`, `svg` or `gif`.
    pub fn of(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("png") => Ok(Self::Png),
            Some("svg") => Ok(Self::Svg),
            Some("gif") => Ok(Self::Gif),
            _ => Err(Error::Extension(path.to_owned())),
        }
    }
}

/// Writes named traces as CSV, with the columns `run`, `step`, `loss` and one for each named weight.
///
/// Numbers read back exactly. A name that a spreadsheet would take for a formula gets a `'` in front.
///
/// # Errors
/// If a trace does not have one weight for each name, or the file cannot be written.
pub fn write_traces<F: Real>(
    path: impl AsRef<Path>,
    names: &[impl AsRef<str>],
    runs: &[(&str, &Trace<F>)],
) -> Result<(), Error> {
    check_names(runs, names.len())?;
    Ok(write_whole(path, |file| write_table(file, names, runs))?)
}

/// What [`write_traces`] writes.
///
/// # Errors
/// If a trace does not have one weight for each name.
pub fn traces_as_csv<F: Real>(
    names: &[impl AsRef<str>],
    runs: &[(&str, &Trace<F>)],
) -> Result<Vec<u8>, Error> {
    check_names(runs, names.len())?;
    let mut bytes = Vec::new();
    write_table(&mut bytes, names, runs).expect("writing into memory cannot fail");
    Ok(bytes)
}

fn write_table<F: Real>(
    file: impl Write,
    names: &[impl AsRef<str>],
    runs: &[(&str, &Trace<F>)],
) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(file);
    let header = ["run", "step", "loss"].into_iter().chain(names.iter().map(AsRef::as_ref));
    table.write_record(header.map(spreadsheet_text))?;
    for (name, trace) in runs {
        let (name, weights) = (spreadsheet_text(name), trace.weights());
        for (i, row) in weights.outer_iter().enumerate() {
            let row: Vec<_> = row.iter().map(|weight| weight.wide()).collect();
            table.serialize((&name, trace.steps()[i], trace.losses()[i], row))?;
        }
    }
    table.flush()
}

pub(crate) fn check_names<F: Real>(runs: &[(&str, &Trace<F>)], names: usize) -> Result<(), Error> {
    runs.iter().try_for_each(|(run, trace)| match trace.weights().ncols() {
        weights if weights == names => Ok(()),
        weights => Err(Error::Names { run: run.to_string(), weights, names }),
    })
}

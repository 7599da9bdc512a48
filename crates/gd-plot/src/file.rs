//! Files: their formats, writing them safely, and traces as CSV.

use std::{
    fs::File,
    io::{self, Write},
    path::Path,
};

use atomic_write_file::AtomicWriteFile;
use gd_core::{Real, Trace};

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

/// Puts what `write` writes at `path`, whole or not at all.
/// A link is followed, and a pipe or a device is written to and not replaced.
///
/// # Errors
/// If the file cannot be written or `write` fails. An earlier file is then left as it was.
pub fn write_whole(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let path = path.as_ref();
    let written = if path.exists() && !path.is_file() {
        File::create(path).and_then(|mut pipe| write(&mut pipe))
    } else {
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        AtomicWriteFile::open(target).and_then(|mut file| {
            write(&mut file)?;
            file.commit()
        })
    };
    written.map_err(|cause| Error::Write { path: path.to_owned(), cause })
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
    write_whole(path, |file| {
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
    })
}

/// A name as a CSV cell: with a `'` in front if a spreadsheet would take it for a formula.
/// Numbers, such as `-1`, stay as they are.
pub fn spreadsheet_text(name: &str) -> String {
    let is_number = name.parse().is_ok_and(f64::is_finite);
    let is_formula = name.trim_start().starts_with(['=', '+', '-', '@']) && !is_number;
    format!("{}{name}", if is_formula { "'" } else { "" })
}

pub(crate) fn check_names<F: Real>(runs: &[(&str, &Trace<F>)], names: usize) -> Result<(), Error> {
    runs.iter().try_for_each(|(run, trace)| match trace.weights().ncols() {
        weights if weights == names => Ok(()),
        weights => Err(Error::Names { run: run.to_string(), weights, names }),
    })
}

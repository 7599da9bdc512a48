//! Safe output: a file is written whole or not at all, and text in a CSV stays text.
//!
//! ```
//! let path = std::env::temp_dir().join("gd-file-example.txt");
//! gd_file::write_whole(&path, |file| writeln!(file, "all of this, or nothing"))?;
//! # Ok::<(), gd_file::Error>(())
//! ```

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// The links that Linux follows in a row. More are taken for a loop.
const MOST_LINKS: usize = 40;

/// A file could not be written. An earlier file of that name is as it was.
#[derive(Debug, thiserror::Error)]
#[error("cannot write `{}`: {cause}", .path.display())]
pub struct Error {
    /// The file.
    pub path: PathBuf,
    /// What the system said.
    pub cause: io::Error,
}

/// Where the bytes for a path go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    /// `-`, `/dev/stdout`, or another name for it.
    StandardOutput,
    /// A pipe, a device or an open descriptor, which is appended to.
    Stream(PathBuf),
    /// A regular file, which is replaced. This is its one name, with every link resolved.
    File(PathBuf),
}

impl Destination {
    /// Follows `path` to its end, which need not exist yet.
    ///
    /// # Errors
    /// If it is a folder, lies in a folder that does not exist, or is a loop of links.
    pub fn of(path: impl AsRef<Path>) -> io::Result<Self> {
        if path.as_ref() == Path::new("-") {
            return Ok(Self::StandardOutput);
        }
        let descriptors = Path::new("/dev/fd").canonicalize().ok();
        let mut path = std::path::absolute(path)?;
        for _ in 0..MOST_LINKS {
            let parts = path.parent().zip(path.file_name()).filter(|_| !path.is_dir());
            let (folder, name) = parts.ok_or_else(|| io::Error::other("it is a folder"))?;
            let no_folder = || format!("there is no folder `{}`", folder.display());
            let folder =
                folder.canonicalize().map_err(|e| io::Error::new(e.kind(), no_folder()))?;
            // A descriptor links to the file that the shell opened, which is not ours to replace.
            if descriptors.as_ref() == Some(&folder) {
                return Ok(if name == "1" { Self::StandardOutput } else { Self::Stream(path) });
            }
            match fs::read_link(&path) {
                Ok(target) => path = folder.join(target),
                Err(_) if path.exists() && !path.is_file() => return Ok(Self::Stream(path)),
                Err(_) => return Ok(Self::File(folder.join(name))),
            }
        }
        Err(io::Error::other("it is a loop of links"))
    }

    /// Tries whether the folder takes a new file, so that long work need not end in a failed write.
    ///
    /// # Errors
    /// If it does not.
    pub fn check(&self) -> io::Result<()> {
        match self {
            Self::File(path) => temporary_beside(path).map(drop),
            _ => Ok(()),
        }
    }
}

/// Puts what `write` writes at the [`Destination`] of `path`. A file is replaced only once the new
/// one is on the disk, and keeps its permissions.
///
/// # Errors
/// If the file cannot be written or `write` fails. An earlier file is then left as it was.
pub fn write_whole(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let path = path.as_ref();
    let buffered = |sink: &mut dyn Write| {
        let mut sink = BufWriter::new(sink);
        write(&mut sink).and_then(|()| sink.flush())
    };
    let written = Destination::of(path).and_then(|destination| match destination {
        Destination::StandardOutput => buffered(&mut io::stdout().lock()),
        Destination::Stream(path) => buffered(&mut File::options().append(true).open(path)?),
        Destination::File(path) => {
            let mut new = temporary_beside(&path)?;
            if let Ok(earlier) = path.metadata() {
                inherit(new.as_file(), &earlier)?;
            }
            buffered(new.as_file_mut())?;
            new.as_file().sync_all()?;
            new.persist(path).map(drop).map_err(|failure| failure.error)
        }
    });
    written.map_err(|cause| Error { path: path.to_owned(), cause })
}

/// A file that is deleted when dropped. Unlike `tempfile`'s own, it has the usual permissions.
fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().make_in(path.with_file_name(""), |path| File::create_new(path))
}

fn inherit(new: &File, earlier: &fs::Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only a privileged user may give a file away, and for the others it is no failure.
        let _ = fchown(new, Some(earlier.uid()), Some(earlier.gid()));
    }
    new.set_permissions(earlier.permissions())
}

/// A name as a CSV cell: with a `'` in front if a spreadsheet would take it for a formula.
/// Numbers, such as `-1`, stay as they are.
pub fn spreadsheet_text(name: &str) -> String {
    let is_formula = name.trim_start().starts_with(['=', '+', '-', '@'])
        && !name.parse().is_ok_and(f64::is_finite);
    [if is_formula { "'" } else { "" }, name].concat()
}

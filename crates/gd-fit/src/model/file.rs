//! A model's file.

use crate::{Error, Model};
use atomic_write_file::AtomicWriteFile;
use serde::{Deserialize, de::DeserializeOwned};
use std::io::Write;
use std::path::Path;

/// A model's file: the model's own fields and, beside them, whatever was saved with it.
#[derive(Deserialize)]
struct Saved<E> {
    #[serde(flatten)]
    model: Model,
    #[serde(flatten)]
    extra: E,
}

impl Model {
    /// Writes the model as JSON. An earlier file stays whole unless the new one is complete.
    ///
    /// # Errors
    /// If the path is not that of a regular file, or cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let write = || {
            if path.exists() && !path.is_file() {
                return Err(std::io::Error::other("not a regular file"));
            }
            // It is the file behind a link that is replaced, not the link.
            let mut file = AtomicWriteFile::open(path.canonicalize().as_deref().unwrap_or(path))?;
            file.write_all(&serde_json::to_vec_pretty(self)?)?;
            file.commit()
        };
        write().map_err(|cause| Error::File { path: path.into(), cause })
    }

    /// Opens a saved model.
    ///
    /// # Errors
    /// If the file cannot be read, is cut short or damaged, or has a newer format.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_with(path).map(|(model, ())| model)
    }

    /// Opens a model, and the fields of `E` that stand beside its own in the file.
    ///
    /// # Errors
    /// As [`load`](Self::load), and if the extra fields are not there.
    pub fn load_with<E: DeserializeOwned>(path: impl AsRef<Path>) -> Result<(Self, E), Error> {
        let path = path.as_ref();
        let json = std::fs::read(path).map_err(|cause| Error::File { path: path.into(), cause })?;
        let parse = || {
            let Saved::<E> { model, extra } = serde_json::from_slice(&json)?;
            model.weights().map_err(serde::de::Error::custom)?;
            Ok((model, extra))
        };
        parse().map_err(|cause| Error::Format { path: path.into(), cause })
    }
}

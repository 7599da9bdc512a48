//! A model's file. Format 2 adds to format 1, whose missing fields take their defaults.

use crate::{Error, Model};
use gd_core::FormatVersion;
use serde::{Deserialize, Deserializer, de::Error as _};
use std::path::Path;

impl Model {
    /// Writes the model as JSON, as `descend fit --save` does. An earlier file stays whole unless
    /// the new one is complete.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(gd_file::write_whole(path, |file| {
            serde_json::to_writer_pretty(&mut *file, self)?;
            writeln!(file)
        })?)
    }

    /// Opens a model that this or an earlier release saved.
    ///
    /// # Errors
    /// If the file cannot be read, is cut short or damaged, or has a newer format.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let json = std::fs::read(path).map_err(|cause| Error::File { path: path.into(), cause })?;
        let parse = || {
            let model: Self = serde_json::from_slice(&json)?;
            model.weights().map_err(serde_json::Error::custom)?;
            model.check_schema().map_err(serde_json::Error::custom)?;
            Ok(model)
        };
        parse().map_err(|cause| Error::Format { path: path.into(), cause })
    }
}

pub(super) fn this_or_first<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<FormatVersion<2>, D::Error> {
    match u64::deserialize(from)? {
        1 => Ok(FormatVersion),
        other => other.try_into().map_err(D::Error::custom),
    }
}

//! Tests of `gd-io` through its public interface, on files that they write themselves.

mod blocks;
mod columns;
mod defaults;
mod dialects;
mod large;
mod libsvm;
mod limits;
mod mutations;
mod npy;
mod options;
#[cfg(feature = "parquet")]
mod parquet;
mod reuse;
mod split;

use gd_io::{Dataset, Dialect, Error, Options, Rows, Schema};
use tempfile::NamedTempFile;

fn file(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

fn target(name: &str) -> Options {
    Options::target(name)
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.into()).collect()
}

fn with_features(names: &[&str], options: Options) -> Options {
    Options { features: Some(strings(names)), ..options }
}

fn read(bytes: impl AsRef<[u8]>, options: &Options) -> Result<Dataset, Error> {
    gd_io::read(file(bytes), options)
}

/// Reads a table whose target is `y`.
#[track_caller]
fn table(bytes: impl AsRef<[u8]>) -> Dataset {
    match read(&bytes, &target("y")) {
        Ok(data) => data,
        Err(error) => panic!("{error} in {:.300}", String::from_utf8_lossy(bytes.as_ref())),
    }
}

/// Reads with a schema that has been through JSON, as a saved model's has.
fn reread(data: &Dataset, bytes: impl AsRef<[u8]>) -> Result<Rows, Error> {
    let schema: Schema =
        serde_json::from_str(&serde_json::to_string(&data.schema).unwrap()).unwrap();
    assert_eq!(schema, data.schema);
    schema.read(file(bytes))
}

fn lines(header: &str, count: usize, row: impl FnMut(usize) -> String) -> String {
    let rows: Vec<_> = (0..count).map(row).collect();
    format!("{header}\n{}\n", rows.join("\n"))
}

#[track_caller]
fn assert_fails<T>(result: Result<T, Error>, words: &str) {
    let message = result.err().unwrap_or_else(|| panic!("no error with {words:?}")).to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

#[track_caller]
fn assert_noted(rows: &Rows, words: &str) {
    assert!(
        rows.notes.iter().any(|note| note.to_string().contains(words)),
        "{:?} lacks {words:?}",
        rows.notes
    );
}

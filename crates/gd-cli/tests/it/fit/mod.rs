//! `descend fit` and `descend predict`, on files that the tests write.

mod columns;
mod comparisons;
mod curves;
mod files;
mod large;
mod models;
mod options;
mod predictions;
#[cfg(all(feature = "mpi", target_os = "linux"))]
mod ranks;
mod scores;
#[cfg(target_os = "linux")]
mod shell;

use crate::{Ran, descend_in};
use serde_json::Value;
use tempfile::TempDir;

/// y = 1 + 2a − 3b, and 10 more in the south.
const PLANE: &str = "a,b,region,y\n0,0,north,1\n1,0,north,3\n0,1,south,8\n2,3,north,-4\n5,1,south,18\n3,2,south,11\n";
/// A quarter are `yes` at x = 0 and three quarters at x = 1, so the logit is −ln 3 + 2·ln 3·x.
const VOTES: &str = "x,y\n0,no\n0,no\n0,no\n0,yes\n1,no\n1,yes\n1,yes\n1,yes\n";
/// The shares of a, b and c are ½, ¼, ¼ at x = 0 and ¼, ¼, ½ at x = 1.
const THREE: &str = "x,y\n0,a\n0,a\n0,b\n0,c\n1,a\n1,b\n1,c\n1,c\n";

/// A working folder with some files in it.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    /// `data.csv`, and its fit for `y` in `model.json`.
    fn fitted(table: &str) -> Self {
        let folder = Self::with(&[("data.csv", table)]);
        folder.text("fit data.csv --target y --save model.json");
        folder
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.0.path().join(name)).unwrap()).into()
    }

    fn run(&self, line: &str) -> Ran {
        descend_in(self.0.path(), &Vec::from_iter(line.split(' ')))
    }

    /// Standard output and standard error of a run that must end with `code`.
    #[track_caller]
    fn ends(&self, code: i32, line: &str) -> (String, String) {
        let ran = self.run(line);
        assert_eq!(ran.code, code, "{line}: {ran:?}");
        (ran.stdout, ran.stderr)
    }

    #[track_caller]
    fn text(&self, line: &str) -> String {
        self.ends(0, line).0
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{line} --json"))).unwrap()
    }

    #[track_caller]
    fn refuses(&self, line: &str, words: &str) {
        self.run(line).assert_refused(words);
    }
}

#[track_caller]
fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in:\n{text}");
}

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    let number = found.as_f64().or_else(|| found.as_str()?.parse().ok());
    assert!(number.is_some_and(|x| (x - expected).abs() < 1e-6), "{found} is not {expected}");
}

/// The cells of a CSV without quoted separators.
fn cells(table: &str) -> Value {
    table.lines().map(|line| line.split(',').collect::<Value>()).collect()
}

fn table(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |table, i| table + &row(i) + "\n")
}

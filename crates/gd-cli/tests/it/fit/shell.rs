//! Pipes, redirections and limits.

use super::*;
use std::process::{Command, Output};

impl Folder {
    /// Runs a line of `sh`, in which `$0` is `descend`.
    pub(super) fn shell(&self, line: &str) -> Output {
        let arguments = ["-c", line, env!("CARGO_BIN_EXE_descend")];
        Command::new("sh").args(arguments).current_dir(&self.0).output().unwrap()
    }
}

#[test]
fn standard_input_is_read_and_its_file_is_kept() {
    let folder = Folder::with(&[("data.csv", PLANE)]);
    assert!(folder.shell("cat data.csv | $0 fit - --target y").status.success());
    let output = folder.shell("$0 fit - --target y --save data.csv < data.csv");
    assert_eq!((output.status.code(), &*folder.read("data.csv")), (Some(2), PLANE));
}

#[test]
fn a_failed_write_leaves_the_earlier_file() {
    let folder = Folder::fitted(PLANE);
    folder.write("old", "whole");
    for line in ["fit data.csv --target y --save old", "predict model.json data.csv --out old"] {
        let output = folder.shell(&format!("trap '' XFSZ; ulimit -f 0; $0 {line}"));
        assert_eq!((output.status.code(), &*folder.read("old")), (Some(2), "whole"));
    }
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 3);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::fitted(&table("x,y", 30_000, |i| format!("{i},{}", i % 7)));
    let output = folder.shell("($0 predict model.json data.csv; echo $? >&2) | head -1");
    assert_eq!([&output.stdout[..], &output.stderr], [&b"prediction\n"[..], b"0\n"]);
}

#[test]
fn vast_indices_need_little_memory() {
    let wide = "1 16000000:1\n-1 1:1\n";
    let folder = Folder::with(&[("wide", wide), ("vast", "1 4000000000:1\n")]);
    let capped = |line| folder.shell(&format!("ulimit -v 2000000; $0 {line}"));
    assert!(capped("fit wide --l2 0.1 --save model.json").status.success());
    let table = cells(str::from_utf8(&capped("predict model.json wide").stdout).unwrap());
    assert_eq!([&table[1][0], &table[2][0]], ["1", "-1"]);
    assert_has(str::from_utf8(&capped("fit vast").stderr).unwrap(), "limit of 16777216");
}

#[test]
fn a_folder_that_takes_no_file_is_refused_before_the_data_is_read() {
    Folder::with(&[]).refuses("fit absent.csv --save /proc/model.json", "cannot write --save");
}

#[test]
fn standard_output_is_appended_to_under_any_name() {
    let folder = Folder::fitted(PLANE);
    folder.write("log", "earlier\n");
    folder.shell("$0 predict model.json data.csv --out /dev/stdout >> log");
    assert!(folder.read("log").starts_with("earlier\nprediction\n"));
    let output = folder.shell("$0 fit data.csv --target y --save -");
    assert_eq!(output.stdout, folder.read("model.json").as_bytes());
    assert_has(str::from_utf8(&output.stderr).unwrap(), "Linear regression");
}

#[test]
fn a_link_to_a_file_that_does_not_exist_yet_is_followed() {
    let folder = Folder::fitted(PLANE);
    folder.shell("ln -s later.json link; $0 fit data.csv --target y --save link");
    assert!(folder.0.path().join("link").is_symlink());
    assert_eq!(folder.read("later.json"), folder.read("model.json"));
}

#[test]
fn too_little_memory_is_a_message() {
    // The model has 400 × 40,000 coefficients, 128 MB.
    let rows = table("", 400, |i| format!("{i} {}:1", 100 * (i + 1)));
    let folder = Folder::with(&[("rows", &rows)]);
    let output = folder.shell("ulimit -v 150000; $0 fit rows --model logistic --l2 1 --threads 2");
    assert_eq!(output.status.code(), Some(2));
    assert_has(str::from_utf8(&output.stderr).unwrap(), "not enough memory");
}

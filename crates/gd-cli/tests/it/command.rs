//! What all subcommands share.

use crate::{Ran, command, descend_in};
use std::fs;

fn descend(arguments: &[&str]) -> Ran {
    descend_in(tempfile::tempdir().unwrap().path(), arguments)
}

#[test]
fn help_has_examples_and_no_colour_codes_in_a_pipe() {
    for arguments in [&["--help"][..], &["minimize", "--help"], &["minimize", "-h"]] {
        let Ran { code, stdout, .. } = descend(arguments);
        assert!(code == 0 && stdout.contains("descend minimize 'x^2") && !stdout.contains('\x1b'));
    }
    descend(&[]).assert_refused("Usage");
    descend(&["minimze"]).assert_refused("minimize");
}

#[test]
fn completions_know_the_options_and_methods() {
    for shell in ["bash", "zsh", "fish"] {
        let Ran { code, stdout, .. } = descend(&["completions", shell]);
        assert!(code == 0 && stdout.contains("momentum") && stdout.contains("lbfgs"), "{shell}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output =
        command().args(["minimize", "x^2", "--start", "1"]).stdout(writer).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn a_bad_output_path_is_refused_before_anything_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::create_dir(folder.join("sub")).unwrap();
    fs::write(folder.join("old.svg"), "old").unwrap();
    fs::hard_link(folder.join("old.svg"), folder.join("link.csv")).unwrap();
    for (plot, trace, cause) in [
        ("a.svg", "sub/../a.svg", "same file as --plot"),
        ("old.svg", "link.csv", "same file as --plot"),
        ("a.svg", "missing/a.csv", "no folder"),
        ("a.svg", "sub", "it is a folder"),
        ("a.jpg", "a.csv", ".png, .svg or .gif"),
    ] {
        let arguments = ["minimize", "x^2", "--start", "1", "--plot", plot, "--trace", trace];
        descend_in(folder, &arguments).assert_refused(cause);
    }
    assert_eq!(fs::read_dir(folder).unwrap().count(), 3);
    assert_eq!(fs::read_to_string(folder.join("old.svg")).unwrap(), "old");
}

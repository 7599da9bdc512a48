//! The site itself is tested in a browser, by `.ci/browser-check`.

use std::process::Command;

#[test]
#[cfg(unix)]
fn a_missing_webassembly_target_is_explained_before_any_work() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    // This compiler names a folder of libraries that does not exist.
    command.env("RUSTC", "echo").args(["site", "--out"]).arg(folder.path());
    let output = command.output().unwrap();
    assert!(!output.status.success() && folder.path().read_dir().unwrap().count() == 0);
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains("rustup target add wasm32-unknown-unknown"), "{message}");
}

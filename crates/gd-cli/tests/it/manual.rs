//! The manual's `descend` commands run as they are written.

use std::path::Path;
use std::process::Command;

#[test]
#[cfg(unix)]
fn every_command_in_the_manual_succeeds() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    for page in [
        "README.md",
        "crates/gd-cli/README.md",
        "docs/minimize.md",
        "docs/fitting.md",
        "docs/curves.md",
        "docs/large-data.md",
        "docs/lectures.md",
    ] {
        let text = std::fs::read_to_string(root.join(page)).unwrap();
        let blocks = text.split("```").filter_map(|block| block.strip_prefix("sh\n"));
        let script: String = blocks.filter(|block| block.contains("descend ")).collect();
        assert!(!script.is_empty(), "{page} has no commands");

        let folder = tempfile::tempdir().unwrap();
        let mut shell = Command::new("sh");
        shell.arg("-ec").arg(format!("descend() {{ \"$0\" \"$@\"; }}\n{script}"));
        let output =
            shell.arg(env!("CARGO_BIN_EXE_descend")).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{page}: {output:?}");
    }
}

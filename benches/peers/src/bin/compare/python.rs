//! The virtual environments of the Python peers.

use crate::{level::Level, programs::run};
use anyhow::Result;
use std::{fs, process::Command};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/python");

pub struct Environment {
    folder: &'static str,
    pub pins: &'static str,
}

pub const MAIN: Environment =
    Environment { folder: "venv", pins: include_str!("../../../python/requirements.txt") };
/// adelie needs an older NumPy than JAX allows.
pub const ADELIE: Environment = Environment {
    folder: "venv-adelie",
    pins: include_str!("../../../python/requirements-adelie.txt"),
};

impl Environment {
    pub fn interpreter(&self) -> String {
        format!("{}/{}/python", self.folder, if cfg!(windows) { "Scripts" } else { "bin" })
    }

    /// Installs the pinned packages, unless that has been done.
    pub fn install(&self) -> Result<()> {
        let record = format!("{}/requirements.txt", self.folder);
        if !fs::read_to_string(&record).is_ok_and(|installed| installed == self.pins) {
            eprintln!("Installing Python peers into {}, which may take gigabytes", self.folder);
            run(Command::new("python3").args(["-m", "venv", self.folder]))?;
            let pip = ["-m", "pip", "install", "--quiet"];
            run(Command::new(self.interpreter()).args(pip).args(self.pins.lines()))?;
            fs::write(record, self.pins)?;
        }
        Ok(())
    }

    pub fn script(&self, name: &str, level: Level) -> Command {
        let mut command = level.command(self.interpreter());
        // These would keep OpenBLAS from choosing the kernel that suits the processor.
        command.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE");
        command.env("JAX_ENABLE_X64", "1").env("JAX_PLATFORMS", "cpu");
        command.arg(format!("{SOURCES}/{name}"));
        command
    }
}

/// The instructions that the peers' libraries say they use.
pub fn instructions(level: Level) -> Result<String> {
    let output = MAIN.script("instructions.py", level).output()?;
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

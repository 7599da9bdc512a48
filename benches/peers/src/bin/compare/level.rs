//! The vector instructions that all contenders are held to.

use crate::programs;
use std::{fmt, process::Command};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Level {
    /// AVX2, on a processor that has more
    Avx2,
    /// All that the processor has
    Native,
}

/// The widest instructions of this processor.
fn widest() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        return "AVX-512";
    } else if is_x86_feature_detected!("avx2") {
        return "AVX2";
    }
    std::env::consts::ARCH
}

impl Level {
    /// Those that differ on this machine, or else why there is only one.
    pub fn all() -> Result<[Self; 2], &'static str> {
        if widest() != "AVX-512" {
            Err("This machine has no AVX-512.")
        } else if !Self::Avx2.command("true").status().is_ok_and(|status| status.success())
            || !cfg!(target_os = "linux")
        {
            Err("This machine cannot hide its AVX-512.")
        } else {
            Ok([Self::Avx2, Self::Native])
        }
    }

    /// The processor that the Rust peers are compiled for.
    pub fn target_cpu(self) -> &'static str {
        if self == Self::Avx2 { "x86-64-v3" } else { "native" }
    }

    pub fn command(self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        if self == Self::Avx2 {
            command.env("LD_PRELOAD", programs::hiding_library());
            // The C library chooses its `memcpy` before anything is preloaded.
            command.env("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-AVX512F,-AVX512VL");
        }
        command
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Self::Avx2 { "AVX2" } else { widest() })
    }
}

//! `cargo xtask train`: records the profile that `.cargo/guided-rustc` gives to the release build.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::executable::build_in;
use crate::measure::run_once;
use crate::programs::programs;
use crate::repository;

/// Not `kernels`, `apps` or `unseen`, so that their figures show what other programs gain.
const GROUPS: [&str; 5] = ["libraries", "breadth", "memory", "fibers", "gc"];

pub fn run() -> Result<()> {
    let mut merge = Command::new(merger()?);
    let hathi = build_in(&repository().join("target/training"), |cargo| {
        cargo.arg("--no-default-features").env("HATHI_TRAINING", "1")
    })?;
    let counts = tempfile::tempdir()?;
    for program in programs(GROUPS.map(PathBuf::from).into())? {
        let mut command = Command::new(&hathi);
        command.args(["-n", "-d", "memory_limit=6G"]).arg(&program);
        run_once(command.env("LLVM_PROFILE_FILE", counts.path().join("%m.profraw")))
            .with_context(|| program.display().to_string())?;
    }
    // A sparse profile omits the functions that never ran. They would otherwise be optimised for size.
    merge.args(["merge", "--sparse", "--output"]).arg(repository().join(".cargo/hathi.profdata")).arg(counts.path());
    ensure!(merge.status()?.success(), "the counts could not be merged");
    Ok(())
}

/// The `llvm-profdata` of the compiler's own LLVM.
fn merger() -> Result<PathBuf> {
    let libraries = String::from_utf8(Command::new("rustc").args(["--print", "target-libdir"]).output()?.stdout)?;
    let merger = Path::new(libraries.trim()).with_file_name("bin/llvm-profdata");
    ensure!(merger.exists(), "llvm-profdata is missing: run `rustup component add llvm-tools`");
    Ok(merger)
}

//! Building the command.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::repository;

pub fn build() -> Result<PathBuf> {
    build_in(&repository().join("target"), |cargo| cargo)
}

pub fn build_in(target: &Path, adjust: fn(&mut Command) -> &mut Command) -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--locked", "--release", "--package", "hathi", "--target-dir"]).arg(target);
    ensure!(adjust(&mut cargo).current_dir(repository()).status()?.success(), "the build failed");
    Ok(target.join("release/hathi"))
}

//! Building the command.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::repository;

pub fn build() -> Result<PathBuf> {
    let target = repository().join("target");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--locked", "--release", "--package", "hathi", "--target-dir"]).arg(&target);
    ensure!(cargo.current_dir(repository()).status()?.success(), "the build failed");
    Ok(target.join("release/hathi"))
}

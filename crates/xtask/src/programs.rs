//! Finding the programs in `bench/`.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::repository;

/// The files and the folders' contents, found here or in `bench/`.
pub fn programs(chosen: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let mut programs = Vec::new();
    for name in chosen {
        let path = if name.exists() { name } else { repository().join("bench").join(name) };
        if path.is_file() {
            programs.push(path);
            continue;
        }
        let entries = path.read_dir().with_context(|| format!("cannot list {}", path.display()))?;
        let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        files.sort();
        programs.extend(files);
    }
    Ok(programs)
}

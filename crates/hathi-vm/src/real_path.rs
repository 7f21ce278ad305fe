//! The real paths of included files. Most share their directory with one that was included a moment ago.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hashbrown::HashMap;

/// How long a directory is trusted not to have been relinked.
const LIFETIME: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct RealPaths {
    directories: HashMap<std::ffi::OsString, PathBuf>,
    since: Option<Instant>,
}

impl RealPaths {
    pub fn resolve(&mut self, path: &Path) -> Option<PathBuf> {
        let is_link = path.symlink_metadata().ok()?.is_symlink();
        let Some((directory, name)) = path.parent().zip(path.file_name()).filter(|_| path.is_absolute() && !is_link)
        else {
            return path.canonicalize().ok();
        };
        if self.since.is_none_or(|since| since.elapsed() > LIFETIME) {
            *self = Self { directories: HashMap::new(), since: Some(Instant::now()) };
        }
        if let Some(real) = self.directories.get(directory.as_os_str()) {
            return Some(real.join(name));
        }
        let real = directory.canonicalize().ok()?;
        Some(self.directories.entry(directory.into()).or_insert(real).join(name))
    }
}

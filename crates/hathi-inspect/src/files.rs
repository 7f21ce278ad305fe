//! Files that describe a program's memory: private, and whole or absent.

use std::fs::File;
use std::io;
use std::path::Path;

fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Fails early for a file that [`write_private_file`] could not make.
pub fn check_writable(path: &Path) -> io::Result<()> {
    // Renaming would replace a device or a pipe instead of writing to it.
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok(rustix::fs::access(directory_of(path), rustix::fs::Access::WRITE_OK)?)
}

/// Writes a file of mode 0600 under another name, and renames it once it is complete.
pub fn write_private_file(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    check_writable(path)?;
    let mut file = tempfile::Builder::new().prefix(".hathi-").tempfile_in(directory_of(path))?;
    write(file.as_file_mut())?;
    file.persist(path)?;
    Ok(())
}

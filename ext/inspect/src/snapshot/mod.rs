//! Heap snapshots, in V8's `.heapsnapshot` format.
//!
//! The heap is walked three times, and nothing is built in memory but a few bits for each cell: once to find
//! what is [reached](reach), then to [write](writer) the nodes, and to write the edges.

mod reach;
mod writer;

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub(crate) use hathi_inspect::Strings;
use hathi_vm::prelude::*;
pub(crate) use reach::Reach;

pub(crate) fn write(vm: &Vm, strings: Strings, out: &mut dyn Write) -> io::Result<()> {
    writer::write(vm, &Reach::of(vm), strings, out)
}

pub(crate) fn save(vm: &Vm, strings: Strings, path: &Path) -> io::Result<()> {
    hathi_inspect::write_private_file(path, |file| write(vm, strings, file))
}

/// Writes a snapshot of the heap to a local file. `$strings` keeps the contents of strings and keys.
#[php_function(name = "Hathi\\snapshot")]
fn snapshot(vm: &mut Vm, path: &Str, #[default(false)] strings: bool) -> Result<()> {
    if path.is_empty() || path.contains(&0) {
        return Err(Error::argument(
            1,
            if path.is_empty() { "must not be empty" } else { "must not contain any null bytes" },
        ));
    }
    save(vm, Strings::kept_if(strings), Path::new(OsStr::from_bytes(path)))
        .map_err(|error| Error::exception("RuntimeException", format!("Cannot write the snapshot {path}: {error}")))
}

php_exports! { functions: snapshot; }

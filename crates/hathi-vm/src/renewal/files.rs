//! Finding the code that an earlier program compiled, and telling without reading a file that it has not changed.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::rc::Rc;
use std::time::{Duration, Instant, UNIX_EPOCH};

use hathi_bytecode::Script;
use hathi_heap::Str;
use rustix::fs::{FileType, Stat, fstat, stat};

use crate::include::IncludedFile;
use crate::{Result, SourceKind, Table, Vm};

/// A file system may give this many seconds of changes the same time.
const COARSEST_CLOCK: i64 = 2;
/// How long a path is trusted to lead to the same file while that is untouched: its directories may have been replaced.
const LIFETIME: Duration = Duration::from_secs(2);
/// How many files are held open, since asking about one by its path takes several times as long.
const MOST_OPEN: usize = 256;

/// Tells whether a file has been written, moved or removed.
pub(crate) struct Stamp {
    file: Option<File>,
    version: Version,
}

/// The device, the inode, the number of links, and the time of the last change.
#[derive(PartialEq)]
struct Version([i128; 3], (i64, i128));

impl Version {
    fn of(status: rustix::io::Result<Stat>) -> Option<Version> {
        let status = status.ok().filter(|status| FileType::from_raw_mode(status.st_mode).is_file())?;
        let identity = [status.st_dev.into(), status.st_ino.into(), status.st_nlink.into()];
        Some(Version(identity, (status.st_ctime, status.st_ctime_nsec.into())))
    }
}

impl Stamp {
    fn holds(&self, path: &[u8]) -> bool {
        Version::of(self.file.as_ref().map_or_else(|| stat(path), fstat)).is_some_and(|version| version == self.version)
    }
}

#[derive(Default)]
pub(crate) struct Files {
    /// By the absolute path that was asked for: the real path and its code.
    stamped: Table<(Stamp, Str, IncludedFile)>,
    since: Option<Instant>,
    /// By name and source: the `eval`s that declare something, and the last program to run each.
    evals: Table<(Rc<Script>, Cell<u64>)>,
    program: u64,
}

impl Files {
    pub fn age(&mut self) {
        self.program += 1;
        if self.since.is_none_or(|since| since.elapsed() > LIFETIME) {
            (self.stamped, self.since) = (Table::default(), Some(Instant::now()));
        }
    }
}

impl Vm {
    pub(crate) fn compile_eval(&mut self, name: &Str, source: &[u8]) -> Result<Rc<Script>> {
        let key = self.kept.is_some().then(|| [name, &b"\0"[..], source].concat());
        // Each `eval` of one program has anonymous classes of its own.
        if let Some((kept, key)) = self.kept.as_ref().zip(key.as_ref())
            && let Some((script, program)) = kept.files.evals.get(key)
            && program.replace(kept.files.program) != kept.files.program
        {
            return Ok(script.clone());
        }
        let script = Rc::new(self.host.clone().compile(self, source, name, SourceKind::Eval)?);
        let declares = !script.main.code.classes.is_empty() || !script.hoisted_functions.is_empty();
        if let Some((kept, key)) = self.kept.as_mut().zip(key).filter(|_| declares) {
            kept.files.evals.insert(Str::new(&key), (script.clone(), kept.files.program.into()));
        }
        Ok(script)
    }

    /// The real path and the code of a file that is as it was.
    pub(crate) fn unchanged_file(&mut self, path: &Str) -> Option<(Str, IncludedFile)> {
        let (_, real, file) = self.kept.as_ref()?.files.stamped.get_str(path).filter(|known| known.0.holds(path))?;
        let (real, file) = (real.clone(), file.clone());
        self.host.clone().is_plain_file(self, &real).then_some((real, file))
    }

    /// The stamp of a file that is about to be read, if a change would show in it.
    pub(crate) fn stamp(&mut self, real: &Str) -> Option<Stamp> {
        let (has_room, path) = (self.kept.as_ref()?.files.stamped.len() < MOST_OPEN, OsStr::from_bytes(real));
        let now = UNIX_EPOCH.elapsed().ok()?.as_secs().cast_signed();
        let version = Version::of(self.host.clone().is_plain_file(self, real).then(|| stat(path))?)?;
        (version.1.0 + COARSEST_CLOCK < now)
            .then(|| Stamp { file: has_room.then(|| File::open(path).ok()).flatten(), version })
    }

    /// Remembers a file that has just been compiled from the contents that had this stamp.
    pub(crate) fn keep_file(&mut self, asked: &Str, real: &Str, stamp: Stamp) {
        if let (Some(kept), Some(file)) = (&mut self.kept, self.included.get_str(real)) {
            let path = if asked.starts_with(b"/") { asked } else { real };
            kept.files.stamped.insert(path.clone(), (stamp, real.clone(), file.clone()));
        }
    }
}

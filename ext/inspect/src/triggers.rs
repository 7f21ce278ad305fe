//! What the settings ask to have recorded, and when.

use std::ffi::OsStr;
use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hathi_vm::Observer;
use hathi_vm::prelude::*;

use crate::profile::{CpuProfile, HeapProfile};
use crate::requests::Requests;
use crate::snapshot::{self, Strings};

/// A file that a setting names.
pub(crate) struct Destination {
    /// Absolute, since the program may change its directory.
    path: PathBuf,
    pid: u32,
}

impl Destination {
    fn of_setting(vm: &Vm, setting: &str) -> io::Result<Option<Destination>> {
        let Some(path) = vm.ini(setting).filter(|path| !path.is_empty()) else { return Ok(None) };
        let path = std::path::absolute(OsStr::from_bytes(&path))?;
        hathi_inspect::check_writable(&path)
            .map_err(|error| io::Error::other(format!("cannot write {}: {error}", path.display())))?;
        Ok(Some(Destination { path, pid: std::process::id() }))
    }

    pub fn is_in_forked_child(&self) -> bool {
        self.pid != std::process::id()
    }

    /// Reports a failure on standard error. A forked child puts its process id before the extension.
    pub fn write(&self, write: impl FnOnce(&Path) -> io::Result<()>) {
        let mut path = self.path.clone();
        if self.is_in_forked_child() {
            path.set_extension(std::process::id().to_string());
            path.add_extension(self.path.extension().unwrap_or_default());
        }
        if let Err(error) = write(&path) {
            eprintln!("hathi: cannot write {}: {error}", path.display());
        }
    }
}

struct Snapshots {
    at_exit: Option<Destination>,
    at_limit: Option<Destination>,
}

fn save(vm: &Vm, destination: &Option<Destination>) {
    let strings = || Strings::kept_if(vm.ini_flag("hathi.snapshot_strings"));
    destination.iter().for_each(|destination| destination.write(|path| snapshot::save(vm, strings(), path)));
}

fn top_holders(vm: &Vm) -> Result<String, Box<dyn std::error::Error>> {
    let mut file = Vec::new();
    snapshot::write(vm, Strings::Omitted, &mut file)?;
    let snapshot = hathi_inspect::Snapshot::parse(&std::mem::take(&mut file))?;
    Ok(hathi_inspect::top_holders(&snapshot))
}

impl Observer for Snapshots {
    fn out_of_memory(&self, vm: &Vm) {
        save(vm, &self.at_limit);
        if io::stderr().is_terminal() {
            eprint!(
                "\n{}",
                top_holders(vm).unwrap_or_else(|error| format!("hathi: cannot list the top holders: {error}\n"))
            );
        }
    }

    fn script_ended(&self, vm: &Vm) {
        save(vm, &self.at_exit);
    }
}

/// Starts what the settings ask for, and lets other processes of the same user look in.
///
/// This is for a command's one VM, on its main thread: it takes the signal `SIGURG`.
pub fn install(vm: &mut Vm) -> io::Result<()> {
    let at_exit = Destination::of_setting(vm, "hathi.snapshot_at_exit")?;
    let at_limit = Destination::of_setting(vm, "hathi.snapshot_at_limit")?;
    vm.observe(Rc::new(Snapshots { at_exit, at_limit }));
    vm.observe(Rc::new(Requests::listen()));
    if let Some(destination) = Destination::of_setting(vm, "hathi.profile_heap")? {
        vm.observe(Rc::new(HeapProfile::start(destination)));
    }
    if let Some(destination) = Destination::of_setting(vm, "hathi.profile_cpu")? {
        vm.observe(Rc::new(CpuProfile::start(destination)?));
    }
    Ok(())
}

php_exports! {
    settings:
        #[system] "hathi.snapshot_at_exit", #[system] "hathi.snapshot_at_limit", #[system] "hathi.snapshot_strings" = "0",
        #[system] "hathi.profile_heap", #[system] "hathi.profile_cpu";
}

//! What the compiler tells of its work: `--explain-jit`, and names for `perf`.

use std::fmt;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

use hathi_vm::{Function, Vm};

use crate::generation::Unit;

#[derive(Clone, Copy)]
pub struct Reports {
    pub explains: bool,
    maps_for_perf: bool,
}

/// A function as reports name it.
pub struct Named<'a>(pub &'a Function);

impl fmt::Display for Named<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.decl.kind {
            hathi_bytecode::FunctionKind::Script => write!(f, "the top level of {}", self.0.decl.source.file),
            _ => write!(f, "{}()", self.0),
        }
    }
}

/// The text as one line of a terminal or a file, whatever names it has in it.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, "?")
}

impl Reports {
    pub fn new(vm: &Vm) -> Reports {
        Reports { explains: vm.ini_flag("hathi.explain_jit"), maps_for_perf: vm.ini_flag("hathi.perf_map") }
    }

    /// A report that cannot be written is no reason to stop the program.
    pub fn say(self, line: impl FnOnce() -> String) {
        if self.explains {
            let _ = writeln!(std::io::stderr(), "jit: {}", one_line(&line()));
        }
    }

    pub fn installed(self, unit: &Unit, address: usize, bytes: usize) {
        let again = if unit.version == 0 { "" } else { " again" };
        self.say(|| format!("compiled {unit}{again}: {} instructions in {bytes} bytes", unit.translation().size));
        unit.translation().remarks.iter().for_each(|remark| self.say(|| format!("  {remark}")));
        if self.maps_for_perf {
            let path = format!("/tmp/perf-{}.map", std::process::id());
            let map = std::fs::OpenOptions::new()
                .create(true)
                .append(true)
                .mode(0o600)
                .custom_flags(libc::O_NOFOLLOW)
                .open(&path);
            if let Err(error) =
                map.and_then(|mut map| writeln!(map, "{address:x} {bytes:x} {}", one_line(&unit.to_string())))
            {
                let _ = writeln!(std::io::stderr(), "hathi.perf_map: cannot write {path}: {error}");
            }
        }
    }
}

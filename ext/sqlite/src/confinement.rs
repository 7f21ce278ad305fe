//! `open_basedir`, for the files that a database opens and attaches.

use hathi_vm::prelude::*;

pub(crate) fn is_in_force(vm: &Vm) -> bool {
    vm.ini("open_basedir").is_some_and(|allowed| !allowed.is_empty())
}

/// `None` if the name is a plain path, which decides. Where a URI leads is not worked out, so it is refused.
fn verdict_by_form(vm: &Vm, name: &[u8]) -> Option<bool> {
    match name {
        b"" | b":memory:" => Some(true),
        _ if !is_in_force(vm) => Some(true),
        _ => name.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case(b"file:")).then_some(false),
    }
}

/// `name` is `None` if SQL computes it.
pub(crate) fn may_attach(vm: &mut Vm, name: Option<&Str>) -> bool {
    match name {
        Some(name) => verdict_by_form(vm, name).unwrap_or_else(|| hathi_ext_files::is_within_reach(vm, name)),
        None => !is_in_force(vm),
    }
}

/// Throws an exception of this class for a file that is out of reach. Only `SQLite3` warns first.
pub(crate) fn check(vm: &mut Vm, name: &[u8], class: &'static str) -> Result<()> {
    let is_allowed = match verdict_by_form(vm, name) {
        Some(verdict) => verdict,
        None if class == "PDOException" => hathi_ext_files::is_within_reach(vm, name),
        None => hathi_ext_files::allows(vm, name)?,
    };
    if is_allowed {
        Ok(())
    } else {
        Err(Error::exception(class, format!("open_basedir prohibits opening {}", Shown(name))))
    }
}

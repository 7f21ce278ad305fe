//! `open_basedir`: the directories that a program's file functions may reach.

use std::path::{Component, Path, PathBuf};

use hathi_vm::prelude::*;

use crate::system::as_path;

/// The setting in force. A program can only narrow it.
#[derive(Default)]
struct Confinement(Option<Str>);

/// The real path of the part that exists, followed by the rest.
fn resolved(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let path = path
        .read_link()
        .ok()
        .filter(|_| !path.exists())
        .and_then(|target| Some(path.parent()?.join(target)))
        .unwrap_or(path);
    let (mut real, rest) =
        path.ancestors().find_map(|known| Some((known.canonicalize().ok()?, path.strip_prefix(known).ok()?)))?;
    for part in rest.components() {
        if part == Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
        }
    }
    Some(real)
}

/// Whether `name` is within reach, without a warning.
pub fn contains(vm: &mut Vm, name: &[u8]) -> bool {
    let Some(allowed) = &vm.state::<Confinement>().0 else { return true };
    let mut bases = allowed.split(|&byte| byte == b':').filter_map(|base| resolved(as_path(base)));
    resolved(as_path(name)).is_some_and(|path| bases.any(|base| path.starts_with(base)))
}

/// Whether `name` is within reach, with a warning if it is not.
pub fn allows(vm: &mut Vm, name: &[u8]) -> Result<bool> {
    if contains(vm, name) {
        return Ok(true);
    }
    let (name, allowed) = (Shown(name), vm.state::<Confinement>().0.clone().unwrap_or_default());
    vm.warning(format!(
        "open_basedir restriction in effect. File({name}) is not within the allowed path(s): ({allowed})"
    ))
    .map(|()| false)
}

fn narrow(vm: &mut Vm, _: &str, list: &[u8]) -> Result<bool> {
    let is_free = vm.state::<Confinement>().0.is_none();
    let is_within = |base: &[u8]| !base.is_empty() && !base.starts_with(b"..") && contains(vm, base);
    let is_accepted = is_free || list.split(|&byte| byte == b':').all(is_within);
    if is_accepted {
        vm.state::<Confinement>().0 = (!list.is_empty()).then(|| Str::new(list));
    }
    Ok(is_accepted)
}

php_exports! {
    settings: #[admit(narrow)] "open_basedir";
}

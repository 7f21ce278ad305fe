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

fn narrow(vm: &mut Vm) -> Result<()> {
    let (wanted, current) =
        (vm.ini("open_basedir").filter(|list| !list.is_empty()), vm.state::<Confinement>().0.clone());
    let is_narrower =
        |list: &Str| list.split(|&byte| byte == b':').all(|base| !base.starts_with(b"..") && contains(vm, base));
    if current.is_some() && current != wanted && !wanted.as_ref().is_some_and(is_narrower) {
        return vm.set_ini(b"open_basedir", current).map(drop);
    }
    vm.state::<Confinement>().0 = wanted;
    Ok(())
}

php_exports! {
    settings: #[then(narrow)] "open_basedir";
}

//! Who owns a file.

use std::io;
use std::os::unix::fs::{self, MetadataExt};
use std::path::Path;

use hathi_vm::prelude::*;
use nix::unistd::{Group, User};

use crate::system::{as_path, or_warn, path_argument};
use crate::wrappers::{self, delegate};

type Change = fn(&Path, Option<u32>, Option<u32>) -> io::Result<()>;

const STREAM_META_OWNER: i64 = 3;
const STREAM_META_GROUP: i64 = 5;

/// Changes the user or the group, as `what` says, to a number or a name.
fn assign(vm: &mut Vm, filename: &[u8], what: i64, to: &Value, change: Change) -> Result<bool> {
    let (path, option) = (path_argument(1, filename)?, what - i64::from(to.as_str().is_some()));
    if let Some(done) = delegate(vm, filename, None, wrappers::Change::Metadata(option, to.clone()))? {
        return Ok(done);
    }
    let id = match to.as_str().map(Str::to_string) {
        None => to.as_int().map(|id| id as u32),
        Some(name) if what == STREAM_META_OWNER => User::from_name(&name).ok().flatten().map(|user| user.uid.as_raw()),
        Some(name) => Group::from_name(&name).ok().flatten().map(|group| group.gid.as_raw()),
    };
    if id.is_none() {
        let (kind, name) = (if what == STREAM_META_OWNER { "uid" } else { "gid" }, vm.to_str(to)?);
        return vm.warning(format!("Unable to find {kind} for {name}")).map(|()| false);
    }
    Ok(or_warn(vm, b"", if what == STREAM_META_OWNER { change(path, id, None) } else { change(path, None, id) })?
        .is_some())
}

macro_rules! changers {
    ($($name:ident($parameter:ident) = $what:ident $change:ident;)*) => {$(
        #[php_function]
        fn $name(vm: &mut Vm, filename: &[u8], #[ty("string|int")] $parameter: &Value) -> Result<bool> {
            assign(vm, filename, $what, $parameter, |path, user, group| fs::$change(path, user, group))
        }
    )*};
}

changers! {
    chown(user) = STREAM_META_OWNER chown;
    chgrp(group) = STREAM_META_GROUP chown;
    lchown(user) = STREAM_META_OWNER lchown;
    lchgrp(group) = STREAM_META_GROUP lchown;
}

fn main_script(vm: &Vm) -> Option<std::fs::Metadata> {
    as_path(vm.included.iter().next()?.0).metadata().ok()
}

#[php_function(returns = "int|false")]
fn getmyuid(vm: &mut Vm) -> i64 {
    main_script(vm).map_or(nix::unistd::getuid().as_raw(), |script| script.uid()).into()
}

#[php_function(returns = "int|false")]
fn getmygid(vm: &mut Vm) -> i64 {
    main_script(vm).map_or(nix::unistd::getgid().as_raw(), |script| script.gid()).into()
}

#[php_function(or_false)]
fn getmyinode(vm: &mut Vm) -> Option<i64> {
    main_script(vm).map(|script| script.ino() as i64)
}

#[php_function(or_false)]
fn getlastmod(vm: &mut Vm) -> Option<i64> {
    main_script(vm).map(|script| script.mtime())
}

#[php_function]
fn get_current_user(vm: &mut Vm) -> String {
    User::from_uid((getmyuid(vm) as u32).into()).ok().flatten().map(|user| user.name).unwrap_or_default()
}

php_exports! {
    functions: chown, chgrp, lchown, lchgrp, getmyuid, getmygid, getmyinode, getlastmod, get_current_user;
    constants: STREAM_META_OWNER_NAME = STREAM_META_OWNER - 1, STREAM_META_OWNER, STREAM_META_GROUP_NAME = STREAM_META_GROUP - 1, STREAM_META_GROUP;
}

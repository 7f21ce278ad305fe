//! What a wrapper written in PHP does with paths.

use hathi_vm::prelude::*;

use super::{ask, instantiate, is_yes, require};
use crate::status::Status;
use crate::wrappers::{Change, STREAM_REPORT_ERRORS};

pub fn change(vm: &mut Vm, class: ClassRef, url: &[u8], context: Option<&Resource>, change: Change) -> Result<bool> {
    let Some(wrapper) = instantiate(vm, class, context)? else { return Ok(false) };
    let url = Value::from(url);
    let answer = match change {
        Change::Unlink => require(vm, &wrapper, "unlink", [url], ""),
        Change::Rename(target) => require(vm, &wrapper, "rename", [url, target.into()], ""),
        Change::MakeDirectory { permissions, recursive } => require(
            vm,
            &wrapper,
            "mkdir",
            [url, permissions.into(), (STREAM_REPORT_ERRORS | i64::from(recursive)).into()],
            "",
        ),
        Change::RemoveDirectory => require(vm, &wrapper, "rmdir", [url, STREAM_REPORT_ERRORS.into()], ""),
        Change::Metadata(option, value) => require(vm, &wrapper, "stream_metadata", [url, option.into(), value], ""),
    };
    Ok(answer?.is_some_and(|answer| answer.as_bool() == Some(true)))
}

pub fn status(vm: &mut Vm, class: ClassRef, url: &[u8], flags: i64) -> Result<Option<Status>> {
    let Some(wrapper) = instantiate(vm, class, None)? else { return Ok(None) };
    let answer = require(vm, &wrapper, "url_stat", [url.into(), flags.into()], "")?;
    answer.and_then(Value::into_array).map(|fields| Status::from_array(vm, &fields)).transpose()
}

/// The object that lists a directory, if it could be opened.
pub fn open_directory(vm: &mut Vm, class: ClassRef, url: &[u8], context: Option<&Resource>) -> Result<Option<Object>> {
    let Some(wrapper) = instantiate(vm, class, context)? else { return Ok(None) };
    Ok(is_yes(ask(vm, &wrapper, "dir_opendir", [url.into(), Value::int(0)])?).then_some(wrapper))
}

pub fn read_directory(vm: &mut Vm, wrapper: &Object) -> Result<Option<Str>> {
    require(vm, wrapper, "dir_readdir", [], "")?
        .filter(|name| name.as_bool().is_none())
        .map(|name| vm.to_str(&name))
        .transpose()
}

//! The classes, and what they share. An object finds its archive by the URL that it has as an `SplFileInfo`.

mod building;
mod conversion;
mod editing;
pub mod entry;
mod extraction;
mod phar;
mod web;

use std::rc::Rc;

use hathi_vm::prelude::*;

use self::phar::{Phar, PharData};
use crate::archive::Shared;
use crate::loaded::{is_protected, locate};

const WRITES_DISABLED: &str = "Write operations disabled by the php.ini setting phar.readonly";

#[php_class(extends = "Exception")]
struct PharException;

fn failure(message: impl Into<String>) -> Error {
    Error::exception("PharException", message)
}

fn bad_call(message: impl Into<String>) -> Error {
    Error::exception("BadMethodCallException", message)
}

fn unexpected(message: impl Into<String>) -> Error {
    Error::exception("UnexpectedValueException", message)
}

/// Calls a method as an ancestor has it, whatever overrides it.
fn call_inherited<const N: usize>(
    vm: &mut Vm,
    this: &Object,
    class: &'static str,
    method: &str,
    arguments: [Value; N],
) -> Result<Value> {
    let method = vm.builtin_class(class).method(method.as_bytes()).cloned();
    method.map_or(Ok(Value::NULL), |method| vm.call_on(this, &method, arguments))
}

fn url_of(vm: &mut Vm, this: &Object, method: &str) -> Result<Str> {
    Ok(call_inherited(vm, this, "SplFileInfo", method, [])?.into_str().unwrap_or_default())
}

fn archive_of(vm: &mut Vm, this: &Object) -> Result<Shared> {
    let url = url_of(vm, this, "getPath")?;
    Ok(locate(vm, &url).map_err(|_| bad_call("Cannot call method on an uninitialized Phar object"))?.0)
}

/// The archive, unless `phar.readonly` protects it.
fn writable(vm: &mut Vm, this: &Object, refuse: fn(String) -> Error, message: &str) -> Result<Shared> {
    let archive = archive_of(vm, this)?;
    if is_protected(vm, &archive) { Err(refuse(message.into())) } else { Ok(archive) }
}

fn save(archive: &Shared) -> Result<()> {
    archive.borrow_mut().save().map_err(failure)
}

/// Whether a stream, or an object other than `except`, stands for the archive or for one of its entries.
pub fn is_in_use(vm: &mut Vm, archive: &Shared, except: Option<&Object>) -> bool {
    let classes = ["Phar", "PharData", "PharFileInfo"].map(|name| vm.builtin_class(name));
    let objects = Object::all_where(|object| classes.iter().any(|class| vm.instance_of(object, class)));
    let is_open = archive
        .borrow()
        .entries
        .values()
        .any(|entry| Rc::strong_count(&entry.readers) + Rc::strong_count(&entry.writers) > 2);
    let mut others = objects.iter().filter(|object| except.is_none_or(|except| !except.ptr_eq(object)));
    let url = archive.borrow().url(b"");
    is_open
        || others.any(|object| {
            url_of(vm, object, "getPath").is_ok_and(|path| matches!(path.strip_prefix(&url[..]), Some([] | [b'/', ..])))
        })
}

pub fn serialize(vm: &mut Vm, value: &Value) -> Result<Str> {
    Ok(vm.call_function("serialize", [value.clone()])?.into_str().unwrap_or_default())
}

fn unserialize(vm: &mut Vm, text: Str, options: &Array) -> Result<Value> {
    if text.is_empty() { Ok(Value::NULL) } else { vm.call_function("unserialize", [text.into(), options.into()]) }
}

php_exports! {
    classes: Phar, PharData, PharException;
}

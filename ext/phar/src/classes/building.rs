//! Filling an archive from an iterator.

use std::ops::ControlFlow;

use hathi_ext_files::{Status, try_open};
use hathi_vm::prelude::*;

use super::editing::{drain, put};
use super::{bad_call, save, unexpected, url_of};
use crate::archive::Shared;
use crate::names::{absolute, is_magic};

/// Adds what `iterator` gives, and maps the entries' names to the files that they came from.
pub fn from_iterator(vm: &mut Vm, archive: &Shared, iterator: &Object, base: Option<&Str>) -> Result<Array> {
    let (class, mut added) = (vm.class_of(iterator), Array::new());
    let base = base.filter(|base| !base.is_empty()).map(|base| absolute(base).unwrap_or_else(|| base.clone()));
    vm.iterate(&iterator.into(), |vm, key, value| {
        let value = value.unref();
        let keyed = || key.as_str().cloned().ok_or_else(|| unexpected(format!("Iterator {class} returned an invalid key (must return a string)")));
        let path = match value.view() {
            View::Resource(stream) => {
                hathi_ext_files::borrow(stream).map_err(|_| bad_call(format!("Iterator {class} returned an invalid stream handle")))?;
                let name = keyed()?;
                put(archive, &name, drain(vm, stream)?)?;
                added.set(name, "[stream]");
                return Ok(ControlFlow::Continue(()));
            }
            View::Str(path) => path.clone(),
            View::Object(info) if is_instance(vm, &value, "SplFileInfo") => {
                if base.is_none() {
                    return Err(bad_call(format!("Iterator {class} returns an SplFileInfo object, so base directory must be specified")));
                }
                url_of(vm, info, "getPathname")?
            }
            _ => return Err(unexpected(format!("Iterator {class} returned an invalid value (must return a string, a stream, or an SplFileInfo object)"))),
        };


        let whole = absolute(&path).unwrap_or_else(|| path.clone());
        if Status::quietly(vm, &path)?.is_some_and(|status| status.is_directory()) {
            return Ok(ControlFlow::Continue(()));
        }
        let name = match &base {
            None => keyed()?,
            Some(base) => {
                let outside = || unexpected(format!("Iterator {class} returned a path \"{}\" that is not in the base directory \"{base}\"", Shown(&whole)));
                let inside = whole.strip_prefix(base.strip_suffix(b"/").unwrap_or(base)).and_then(|rest| rest.strip_prefix(b"/"));
                inside.ok_or_else(outside)?.into()
            }
        };
        let unopened = |_| unexpected(format!("Iterator {class} returned a file that could not be opened \"{path}\""));
        let stream = try_open(vm, &path, b"rb", 0, None)?.map_err(unopened)?;
        if !is_magic(&name) {
            put(archive, &name, drain(vm, &stream)?)?;
            added.set(name, whole);
        }
        Ok(ControlFlow::Continue(()))
    })?;
    save(archive).map(|()| added)
}

pub fn from_directory(vm: &mut Vm, archive: &Shared, directory: &Str, pattern: &Str) -> Result<Array> {
    let mut wrap = |class, arguments: Vec<Value>| {
        let class = vm.builtin_class(class);
        vm.construct(class, arguments)
    };
    let entries = wrap("RecursiveDirectoryIterator", vec![directory.into(), super::phar::DEFAULT_FLAGS.into()])?;
    let mut files = wrap("RecursiveIteratorIterator", vec![entries.into()])?;
    if !pattern.is_empty() {
        files = wrap("RegexIterator", vec![files.into(), pattern.into()])?;
    }
    from_iterator(vm, archive, &files, Some(directory))
}

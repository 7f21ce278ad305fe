//! Listing directories, and the working directory.

use std::cell::RefMut;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use hathi_vm::prelude::*;

use crate::context;
use crate::open::{STREAM, new_resource};
use crate::paths::basename;
use crate::system::{describe, path_argument, path_bytes, warn_about};
use crate::user::registry::{self, wrapper_for};
use crate::wildcards::glob;

const SCANDIR_SORT_ASCENDING: i64 = 0;
const SCANDIR_SORT_NONE: i64 = 2;

#[derive(Trace)]
struct Listing {
    path: Str,
    #[trace(skip)]
    names: std::vec::IntoIter<Vec<u8>>,
}

/// The handle that the directory functions use when given none.
#[derive(Default)]
struct LastOpened(Option<Resource>);

fn names_in(path: &Path) -> io::Result<Vec<Vec<u8>>> {
    let entries = path.read_dir()?.map(|entry| Ok(entry?.file_name().into_vec()));
    [Ok(b".".to_vec()), Ok(b"..".to_vec())].into_iter().chain(entries).collect()
}

fn list(vm: &mut Vm, directory: &[u8], context: Option<&Resource>) -> Result<io::Result<Vec<Vec<u8>>>> {
    context::check(vm, context)?;
    let path = path_argument(1, directory)?;
    let names = match wrapper_for(vm, directory, context)? {
        Some(wrapper) => registry::list(vm, &wrapper, directory)?
            .ok_or_else(|| io::Error::other(format!("\"{}::dir_opendir\" call failed", vm.class_of(&wrapper)))),
        None if let Some(pattern) = directory.strip_prefix(b"glob://") => {
            let paths = glob(vm, pattern, 0)?.unwrap_or_default();
            Ok(paths.values().filter_map(|path| Some(basename(path.as_str()?, b"").to_vec())).collect())
        }
        None => names_in(path),
    };
    if let Err(error) = &names {
        warn_about(vm, directory, format!("Failed to open directory: {}", describe(error)))?;
    }
    Ok(names)
}

fn given_or_last(vm: &mut Vm, handle: Option<&Resource>) -> Result<Resource> {
    if handle.is_none() {
        vm.deprecated("Passing null is deprecated, instead the last opened directory stream should be provided")?;
    }
    handle.or(vm.state::<LastOpened>().0.as_ref()).cloned().ok_or_else(|| Error::type_error("No resource supplied"))
}

fn borrow(handle: &Resource) -> Result<RefMut<'_, Listing>> {
    handle.state_mut().ok_or_else(|| {
        Error::argument_type(
            1,
            if handle.is_closed() { "must be an open stream resource" } else { "must be a valid Directory resource" },
        )
    })
}

#[php_function(or_false)]
fn opendir(vm: &mut Vm, directory: &[u8], #[default(null)] context: Option<&Resource>) -> Result<Option<Resource>> {
    let Ok(names) = list(vm, directory, context)? else { return Ok(None) };
    let handle = new_resource(vm, STREAM, Listing { path: directory.into(), names: names.into_iter() });
    Ok(Some(vm.state::<LastOpened>().0.insert(handle).clone()))
}

#[php_function(or_false)]
fn readdir(vm: &mut Vm, #[default(null)] dir_handle: Option<&Resource>) -> Result<Option<Vec<u8>>> {
    Ok(borrow(&given_or_last(vm, dir_handle)?)?.names.next())
}

#[php_function]
fn rewinddir(vm: &mut Vm, #[default(null)] dir_handle: Option<&Resource>) -> Result<()> {
    let handle = given_or_last(vm, dir_handle)?;
    let path = borrow(&handle)?.path.clone();
    let names = list(vm, &path, None)?.unwrap_or_default();
    borrow(&handle)?.names = names.into_iter();
    Ok(())
}

#[php_function]
fn closedir(vm: &mut Vm, #[default(null)] dir_handle: Option<&Resource>) -> Result<()> {
    let handle = given_or_last(vm, dir_handle)?;
    borrow(&handle)?;
    handle.close();
    vm.state::<LastOpened>().0.take_if(|last| last.id() == handle.id());
    Ok(())
}

#[php_function(or_false)]
fn scandir(
    vm: &mut Vm,
    directory: &[u8],
    #[default(SCANDIR_SORT_ASCENDING)] sorting_order: i64,
    #[default(null)] context: Option<&Resource>,
) -> Result<Option<Array>> {
    if directory.is_empty() {
        return Err(Error::argument(1, "must not be empty"));
    }
    let mut names = match list(vm, directory, context)? {
        Ok(names) => names,
        Err(error) => {
            return vm
                .warning(format!("(errno {}): {}", error.raw_os_error().unwrap_or(0), describe(&error)))
                .map(|()| None);
        }
    };
    match sorting_order {
        SCANDIR_SORT_NONE => {}
        SCANDIR_SORT_ASCENDING => names.sort_unstable(),
        _ => names.sort_unstable_by(|a, b| b.cmp(a)),
    }
    Ok(Some(names.into_iter().map(Value::from).collect()))
}

struct Directory;

#[php_class(final, stateless, uncloneable, not_serializable, strict_properties)]
#[property("path", readonly, ty = "string")]
#[property("handle", readonly, ty = "mixed")]
impl Directory {
    #[php(skip)]
    fn handle(vm: &Vm, this: &Object) -> Result<Resource> {
        match this.get(1).into_resource() {
            Some(handle) if handle.is_closed() => Err(Error::type_error(format!(
                "{}(): cannot use Directory resource after it has been closed",
                vm.running_name()
            ))),
            handle => handle.ok_or_else(|| Error::error("Internal directory stream has been altered")),
        }
    }

    fn close(vm: &mut Vm, this: &Object) -> Result<()> {
        closedir(vm, Some(&Self::handle(vm, this)?))
    }

    fn rewind(vm: &mut Vm, this: &Object) -> Result<()> {
        rewinddir(vm, Some(&Self::handle(vm, this)?))
    }

    #[php(or_false)]
    fn read(vm: &mut Vm, this: &Object) -> Result<Option<Vec<u8>>> {
        readdir(vm, Some(&Self::handle(vm, this)?))
    }
}

#[php_function(or_false, returns = "Directory|false")]
fn dir(vm: &mut Vm, directory: &Str, #[default(null)] context: Option<&Resource>) -> Result<Option<Object>> {
    let Some(handle) = opendir(vm, directory, context)? else { return Ok(None) };
    let class = vm.builtin_class("Directory");
    let object = vm.instantiate(class)?;
    object.set(0, directory);
    object.set(1, handle);
    Ok(Some(object))
}

#[php_function(or_false)]
fn getcwd() -> Option<Vec<u8>> {
    std::env::current_dir().ok().map(path_bytes)
}

#[php_function]
fn chdir(vm: &mut Vm, directory: &[u8]) -> Result<bool> {
    let Err(error) = std::env::set_current_dir(path_argument(1, directory)?) else { return Ok(true) };
    vm.warning(format!("{} (errno {})", describe(&error), error.raw_os_error().unwrap_or(0))).map(|()| false)
}

php_exports! {
    functions: opendir, readdir, rewinddir, closedir, scandir, dir, getcwd, chdir;
    classes: Directory;
    constants: SCANDIR_SORT_ASCENDING, SCANDIR_SORT_DESCENDING = 1, SCANDIR_SORT_NONE;
}

//! Which class stands behind a scheme, and the operations on its paths.

use hathi_vm::Table;
use hathi_vm::prelude::*;

use super::{ask, is_yes, require};
use crate::open::scheme;
use crate::status::Status;

const BUILT_IN: [&str; 6] = ["compress.zlib", "php", "file", "glob", "data", "phar"];
pub const STREAM_URL_STAT_LINK: i64 = 1;
pub const STREAM_URL_STAT_QUIET: i64 = 2;
pub const STREAM_REPORT_ERRORS: i64 = 8;
pub const STREAM_META_TOUCH: i64 = 1;
pub const STREAM_META_ACCESS: i64 = 6;

/// The schemes that differ from the start; `None` is a built-in one that was unregistered.
#[derive(Default)]
struct Registry(Table<Option<ClassRef>>);

impl Registry {
    fn has(&self, scheme: &[u8]) -> bool {
        self.0.get(scheme).map_or(is_built_in(scheme), Option::is_some)
    }
}

fn is_built_in(scheme: &[u8]) -> bool {
    BUILT_IN.iter().any(|name| name.as_bytes() == scheme)
}

/// Whether a built-in scheme is still there.
pub fn is_enabled(vm: &mut Vm, scheme: &[u8]) -> bool {
    vm.state::<Registry>().has(scheme)
}

/// A new object of the class that handles `path`, if one does.
pub fn wrapper_for(vm: &mut Vm, path: &[u8], context: Option<&Resource>) -> Result<Option<Object>> {
    let (registered, scheme) = (&vm.state::<Registry>().0, scheme(path).unwrap_or(b"file"));
    let class =
        match (!registered.is_empty()).then(|| registered.get(scheme).or(registered.get_folded(scheme))).flatten() {
            Some(&class) => class,
            None if scheme == b"phar" => vm.find_class(b"Hathi\\PharWrapper"),
            None => None,
        };
    let Some(class) = class else { return Ok(None) };
    let wrapper = vm.instantiate(class)?;
    vm.set_property(&wrapper, &Str::intern(b"context"), context.into())?;
    if let Some(constructor) = &class.magic.construct {
        vm.call_on(&wrapper, constructor, [])?;
    }
    Ok(Some(wrapper))
}

/// Has the wrapper of `path`, if there is one, carry out an operation.
pub fn perform<const N: usize>(
    vm: &mut Vm,
    path: &[u8],
    context: Option<&Resource>,
    method: &str,
    arguments: [Value; N],
) -> Result<Option<bool>> {
    let Some(wrapper) = wrapper_for(vm, path, context)? else { return Ok(None) };
    Ok(Some(require(vm, &wrapper, method, arguments, "")?.is_some_and(|answer| answer.as_bool() == Some(true))))
}

pub fn status(vm: &mut Vm, wrapper: &Object, path: &[u8], flags: i64) -> Result<Option<Status>> {
    let answer = require(vm, wrapper, "url_stat", [path.into(), flags.into()], "")?;
    answer.and_then(Value::into_array).map(|fields| Status::from_array(vm, &fields)).transpose()
}

/// Opens a directory, and says whether that worked.
pub fn open_directory(vm: &mut Vm, wrapper: &Object, path: &[u8]) -> Result<bool> {
    ask(vm, wrapper, "dir_opendir", [path.into(), Value::int(0)]).map(is_yes)
}

pub fn read_directory(vm: &mut Vm, wrapper: &Object) -> Result<Option<Str>> {
    require(vm, wrapper, "dir_readdir", [], "")?
        .filter(|name| name.as_bool().is_none())
        .map(|name| vm.to_str(&name))
        .transpose()
}

/// `$flags` marks a wrapper as remote, which matters only to settings that Hathi does not have.
#[php_function]
fn stream_wrapper_register(vm: &mut Vm, protocol: &Str, class: &Str, #[default(0)] _flags: i64) -> Result<bool> {
    let class = vm
        .load_class(class)?
        .ok_or_else(|| Error::argument_type(2, format!("must be a valid class name, {class} given")))?;
    let registry = vm.state::<Registry>();
    let complaint = if registry.has(protocol) {
        format!("Protocol {protocol}:// is already defined.")
    } else if protocol.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)) {
        registry.0.insert(protocol.clone(), Some(class));
        return Ok(true);
    } else {
        format!("Invalid protocol scheme specified. Unable to register wrapper class {class} to {protocol}://")
    };
    vm.warning(complaint).map(|()| false)
}

#[php_function]
fn stream_wrapper_unregister(vm: &mut Vm, protocol: &Str) -> Result<bool> {
    if !is_enabled(vm, protocol) {
        return vm.warning(format!("Unable to unregister {protocol}://")).map(|()| false);
    }
    vm.state::<Registry>().0.insert(protocol.clone(), None);
    Ok(true)
}

#[php_function]
fn stream_wrapper_restore(vm: &mut Vm, protocol: &Str) -> Result<bool> {
    if !is_built_in(protocol) {
        return vm.warning(format!("{protocol}:// never existed, nothing to restore")).map(|()| false);
    }
    if vm.state::<Registry>().0.remove(protocol).is_none() {
        vm.notice(format!("{protocol}:// was never changed, nothing to restore"))?;
    }
    Ok(true)
}

#[php_function]
fn stream_get_wrappers(vm: &mut Vm) -> Array {
    let changed = &vm.state::<Registry>().0;
    let built_in = BUILT_IN.into_iter().filter(|name| changed.get(name.as_bytes()).is_none()).map(Value::from);
    built_in.chain(changed.iter().filter(|(_, class)| class.is_some()).map(|(name, _)| name.into())).collect()
}

php_exports! {
    functions: stream_wrapper_register, stream_register_wrapper = stream_wrapper_register, stream_wrapper_unregister,
        stream_wrapper_restore, stream_get_wrappers;
    constants: STREAM_IGNORE_URL = 2, STREAM_REPORT_ERRORS, STREAM_MUST_SEEK = 16,
        STREAM_URL_STAT_LINK, STREAM_URL_STAT_QUIET, STREAM_MKDIR_RECURSIVE = 1, STREAM_IS_URL = 1,

        STREAM_CAST_AS_STREAM = 0, STREAM_CAST_FOR_SELECT = 3, STREAM_META_TOUCH,  STREAM_META_ACCESS;
}

//! Asking which extensions there are.

use hathi_vm::prelude::*;

use crate::version::PHP_VERSION;

/// The shares of the extension with this name.
pub fn shares<'a>(vm: &'a Vm, name: &'a [u8]) -> impl Iterator<Item = &'static Extension> {
    vm.extensions.iter().copied().filter(|extension| extension.name.as_bytes().eq_ignore_ascii_case(name))
}

#[php_function(pure)]
pub fn extension_loaded(vm: &mut Vm, extension: &[u8]) -> bool {
    shares(vm, extension).next().is_some()
}

#[php_function]
fn get_loaded_extensions(vm: &mut Vm, #[default(false)] zend_extensions: bool) -> Array {
    #[derive(Default)]
    struct Names(Option<Array>);
    let names = vm.extensions.iter().map(|extension| (extension.name, true));
    if zend_extensions {
        Array::new()
    } else {
        vm.state::<Names>().0.get_or_insert_with(|| Array::from_iter(names).key_list()).clone()
    }
}

#[php_function(or_false)]
fn get_extension_funcs(vm: &mut Vm, extension: &[u8]) -> Option<Array> {
    let extension = if extension.eq_ignore_ascii_case(b"zend") { b"Core" } else { extension };
    let names: Array = shares(vm, extension).flat_map(Extension::functions).map(|def| Value::from(def.name)).collect();
    (!names.is_empty()).then_some(names)
}

#[php_function(pure, or_false)]
fn phpversion(vm: &mut Vm, #[default(null)] extension: Option<&[u8]>) -> Option<&'static str> {
    extension.is_none_or(|extension| extension_loaded(vm, extension)).then_some(PHP_VERSION)
}

php_exports! {
    functions: extension_loaded, get_loaded_extensions, get_extension_funcs, phpversion;
}

//! The queue of autoloaders, and the default one.

use hathi_bytecode::Include;
use hathi_vm::prelude::*;

struct FileExtensions(Str);

impl Default for FileExtensions {
    fn default() -> Self {
        Self(Str::new(b".inc,.php"))
    }
}

fn is_builtin(callback: &Callable, name: &str) -> bool {
    callback.function.builtin.is_some() && callback.function.name == name
}

#[php_function]
fn spl_autoload(vm: &mut Vm, class: &Str, #[default(null)] file_extensions: Option<&Str>) -> Result<()> {
    let extensions = file_extensions.unwrap_or(&vm.state::<FileExtensions>().0).clone();
    let stem: Vec<u8> =
        class.iter().map(|&byte| if byte == b'\\' { b'/' } else { byte.to_ascii_lowercase() }).collect();
    for extension in extensions.split(|&byte| byte == b',').filter(|_| !extensions.is_empty()) {
        if let Some(path) = vm.resolve_include(&[&stem, extension].concat()) {
            vm.include(Include::RequireOnce, &path)?;
            if vm.find_class(class).is_some() {
                break;
            }
        }
    }
    Ok(())
}

#[php_function]
fn spl_autoload_call(vm: &mut Vm, class: &Str) -> Result<()> {
    vm.run_autoloaders(class).map(drop)
}

#[php_function]
fn spl_autoload_extensions(vm: &mut Vm, #[default(null)] file_extensions: Option<&Str>) -> Str {
    let current = &mut vm.state::<FileExtensions>().0;
    *current = file_extensions.unwrap_or(current).clone();
    current.clone()
}

#[php_function]
fn spl_autoload_functions(vm: &mut Vm) -> Array {
    let describe = |loader: &Callable| {
        let name = Value::from(loader.magic_name.as_ref().unwrap_or(&loader.function.name).clone());
        match (&loader.closure, &loader.this, loader.called.or(loader.function.scope)) {
            (Some(closure), ..) => closure.clone().into(),
            (_, Some(object), _) if loader.function.name == "__invoke" => object.clone().into(),
            (_, Some(object), _) => Array::from_iter([object.clone().into(), name]).into(),
            (_, _, Some(class)) => Array::from_iter([class.name.clone().into(), name]).into(),
            _ => name,
        }
    };
    vm.symbols.autoloaders.iter().map(describe).collect()
}

#[php_function]
fn spl_autoload_register(
    vm: &mut Vm,
    #[default(null)] callback: Option<Callable>,
    #[default(true)] throw: bool,
    #[default(false)] prepend: bool,
) -> Result<bool> {
    if !throw {
        vm.notice("Argument #2 ($do_throw) has been ignored, spl_autoload_register() will always throw")?;
    }
    let default = || vm.find_function(b"spl_autoload").map(|function| Callable::of_static(function, None));
    let Some(loader) = callback.or_else(default) else { return Ok(false) };
    if is_builtin(&loader, "spl_autoload_call") {
        return Err(Error::argument(1, "must not be the spl_autoload_call() function"));
    }
    let loaders = &mut vm.symbols.autoloaders;
    if !loaders.contains(&loader) {
        loaders.insert(if prepend { 0 } else { loaders.len() }, loader);
    }
    Ok(true)
}

#[php_function]
fn spl_autoload_unregister(vm: &mut Vm, callback: Callable) -> Result<bool> {
    if is_builtin(&callback, "spl_autoload_call") {
        vm.deprecated(
            "Using spl_autoload_call() as a callback for spl_autoload_unregister() is deprecated, to remove all \
             registered autoloaders, call spl_autoload_unregister() for all values returned from spl_autoload_functions()",
        )?;
        vm.symbols.autoloaders.clear();
        return Ok(true);
    }
    let loaders = &mut vm.symbols.autoloaders;
    Ok(loaders.iter().position(|loader| *loader == callback).map(|index| loaders.remove(index)).is_some())
}

php_exports! {
    functions:
        spl_autoload, spl_autoload_call, spl_autoload_extensions, spl_autoload_functions, spl_autoload_register,
        spl_autoload_unregister;
}

//! Constants, functions and files by name.

use std::collections::HashSet;

use hathi_bytecode::{ClassKind, Scope};
use hathi_vm::prelude::*;

/// The class and constant in `Class::NAME`.
fn split_scope(name: &[u8]) -> Option<(&[u8], &[u8])> {
    let colon = name.iter().rposition(|&byte| byte == b':')?;
    Some((name[..colon].strip_suffix(b":")?, &name[colon + 1..]))
}

/// A class by a name that may be `self`, `parent` or `static`.
fn class_named(vm: &mut Vm, name: &[u8]) -> Result<Option<ClassRef>> {
    let keywords: [&[u8]; 3] = [b"self", b"static", b"parent"];
    let Some(word) = keywords.into_iter().find(|word| word.eq_ignore_ascii_case(name)) else {
        return vm.load_class(name);
    };
    let unscoped = || Error::error(format!("Cannot access \"{}\" when no class scope is active", Shown(word)));
    match word {
        b"self" => vm.scope().ok_or_else(unscoped).map(Some),
        b"static" => vm.called_class().ok_or_else(unscoped).map(Some),
        _ => {
            let parent = vm.scope().ok_or_else(unscoped)?.parent;
            parent
                .ok_or_else(|| Error::error("Cannot access \"parent\" when current class scope has no parent"))
                .map(Some)
        }
    }
}

/// A copy of `value` with no references in it. `open` lists the arrays on the way to it.
fn without_references(vm: &mut Vm, value: &Value, open: &mut HashSet<usize>) -> Result<Value> {
    let value = value.deref_value();
    let Some(array) = value.as_array().filter(|array| !array.is_static()) else { return Ok(value) };
    if open.contains(&array.identity()) {
        return Err(Error::argument(2, "cannot be a recursive array"));
    }
    open.insert(array.identity());
    let copy = vm.deeper(|vm| array.try_map(|element| without_references(vm, element, open)))?;
    open.remove(&array.identity());
    Ok(copy.into())
}

#[php_function]
fn define(vm: &mut Vm, constant_name: &Str, value: &Value, #[default(false)] case_insensitive: bool) -> Result<bool> {
    if constant_name.windows(2).any(|pair| pair == b"::") {
        return Err(Error::argument(1, "cannot be a class constant"));
    }
    if case_insensitive {
        vm.warning("Argument #3 ($case_insensitive) is ignored since declaration of case-insensitive constants is no longer supported")?;
    }
    let value = without_references(vm, value, &mut HashSet::new())?;
    vm.define_constant(constant_name, value, Box::default())
}

#[php_function(pure)]
fn defined(vm: &mut Vm, constant_name: &[u8]) -> Result<bool> {
    let Some((class, name)) = split_scope(constant_name) else { return Ok(vm.find_constant(constant_name)?.is_some()) };
    let Some(class) = class_named(vm, class)?.filter(|class| class.kind() != ClassKind::Trait) else {
        return Ok(false);
    };
    let constant = class.constants.get(name).filter(|constant| {
        let shows = |scope| constant.class.shows(constant.decl.modifiers, constant.class, scope);
        shows(None) || shows(vm.scope())
    });
    Ok(constant.map(|constant| vm.class_constant_value(constant)).transpose()?.is_some())
}

#[php_function(pure)]
fn constant(vm: &mut Vm, name: &[u8]) -> Result<Value> {
    let Some((class, name)) = split_scope(name) else {
        let name = name.strip_prefix(b"\\").unwrap_or(name);
        let constant =
            vm.find_constant(name)?.ok_or_else(|| Error::error(format!("Undefined constant \"{}\"", Shown(name))))?;
        return vm.use_constant(&constant);
    };
    let class = class.strip_prefix(b"\\").unwrap_or(class);
    let class = class_named(vm, class)?.ok_or_else(|| Error::error(format!("Class \"{}\" not found", Shown(class))))?;
    // Anyone sees a public constant, and a look for the scope would need a frame.
    let constant =
        vm.find_class_constant(class, name, None).or_else(|_| vm.find_class_constant(class, name, vm.scope()))?;
    vm.use_class_constant(constant)
}

/// The built-in constants, all together and by extension.
#[derive(Default)]
struct BuiltinConstants([Array; 2]);

fn add_constant(constants: &mut Array, category: Option<&str>, name: &[u8], value: Value) {
    let Some(category) = category else { return constants.set(name, value) };
    constants.update(category, |group| {
        let mut members = group.take().into_array().unwrap_or_default();
        members.set(name, value);
        *group = members.into();
    });
}

#[php_function]
fn get_defined_constants(vm: &mut Vm, #[default(false)] categorize: bool) -> Result<Array> {
    let category = |name| Some(name).filter(|_| categorize);
    let mut constants = vm.state::<BuiltinConstants>().0[usize::from(categorize)].clone();
    if constants.is_empty() {
        for extension in vm.extensions {
            for def in extension.constants() {
                add_constant(&mut constants, category(extension.name), def.name.as_bytes(), def.value.to_value(vm)?);
            }
        }
        for (name, value) in [("TRUE", Value::TRUE), ("FALSE", Value::FALSE), ("NULL", Value::NULL)] {
            add_constant(&mut constants, category("Core"), name.as_bytes(), value);
        }
        vm.state::<BuiltinConstants>().0[usize::from(categorize)] = constants.clone();
    }
    for constant in vm.symbols.constants.values().filter(|constant| constant.builtin.is_none()) {
        add_constant(&mut constants, category("user"), &constant.name, constant.value.clone());
    }
    Ok(constants)
}

#[php_function(pure)]
fn function_exists(vm: &mut Vm, function: &Str) -> bool {
    vm.function_named(function).is_some()
}

#[derive(Default)]
struct BuiltinNames(Array);

#[php_function]
fn get_defined_functions(vm: &mut Vm, call: &Call, #[default(true)] _exclude_disabled: bool) -> Result<Array> {
    if !call.args.is_empty() {
        vm.deprecated("The $exclude_disabled parameter has no effect since PHP 8.0")?;
    }
    if vm.state::<BuiltinNames>().0.is_empty() {
        let names = vm.extensions.iter().flat_map(|extension| extension.functions()).map(|def| def.name);
        let enabled = names.filter(|name| vm.find_function(name.as_bytes()).is_some()).map(Value::from).collect();
        vm.state::<BuiltinNames>().0 = enabled;
    }
    let internal = vm.state::<BuiltinNames>().0.clone();
    let user = vm.symbols.functions.iter().filter(|(_, function)| function.builtin.is_none());
    Ok(Array::from_iter([("internal", internal), ("user", user.map(|(name, _)| Value::from(name)).collect())]))
}

#[php_function]
fn get_defined_vars(vm: &mut Vm) -> Result<Array> {
    vm.forbid_dynamic_call()?;
    Ok(vm.variables(Scope::Current))
}

#[php_function]
fn register_shutdown_function(vm: &mut Vm, callback: Callable, args: &[Value]) {
    vm.lifecycle.shutdown_functions.push((callback, args.iter().cloned().collect()));
}

#[php_function]
fn register_tick_function(vm: &mut Vm, callback: Callable, args: &[Value]) -> bool {
    vm.tick_functions.push((callback, args.iter().cloned().collect()));
    true
}

#[php_function]
fn unregister_tick_function(vm: &mut Vm, callback: Callable) {
    if let Some(index) = vm.tick_functions.iter().position(|(known, _)| *known == callback) {
        vm.tick_functions.remove(index);
    }
}

#[php_function]
fn get_included_files(vm: &mut Vm) -> Array {
    vm.included.iter().map(|(path, _)| Value::from(path)).collect()
}

php_exports! {
    functions: define, defined, constant, get_defined_constants, function_exists, get_defined_functions, get_defined_vars,
        register_shutdown_function, register_tick_function, unregister_tick_function, get_included_files,
        get_required_files = get_included_files;
}

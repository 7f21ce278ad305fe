//! Asking about classes and objects.

use hathi_bytecode::{ClassKind, Modifiers};
use hathi_vm::prelude::*;

/// The class of an object, or the one that a string names.
#[inline(always)]
fn class_for(vm: &mut Vm, object_or_class: &Value) -> Result<Option<ClassRef>> {
    match object_or_class.view() {
        View::Object(object) => Ok(Some(vm.class_of(object))),
        View::Str(name) => vm.class_named(name, true),
        _ => Err(Error::argument_type(
            1,
            format!("must be of type object|string, {} given", vm.value_name(object_or_class)),
        )),
    }
}

#[inline(always)]
fn existing_class_for(vm: &mut Vm, object_or_class: &Value) -> Result<ClassRef> {
    let is_usable = object_or_class.as_str().is_some() || object_or_class.as_object().is_some();
    let class = if is_usable { class_for(vm, object_or_class)? } else { None };
    let given = || vm.value_name(object_or_class);
    class.ok_or_else(|| Error::argument_type(1, format!("must be an object or a valid class name, {} given", given())))
}

#[php_function(pure)]
fn get_class(vm: &mut Vm, #[optional] object: Option<&Object>) -> Result<Str> {
    if let Some(object) = object {
        return Ok(vm.class_of(object).name.clone());
    }
    let scope =
        vm.scope().ok_or_else(|| Error::error("get_class() without arguments must be called from within a class"))?;
    vm.raise(Level::DEPRECATED, "Calling get_class() without arguments is deprecated")?;
    Ok(scope.name.clone())
}

#[php_function]
fn get_called_class(vm: &mut Vm) -> Result<Str> {
    let class =
        vm.called_class().ok_or_else(|| Error::error("get_called_class() must be called from within a class"))?;
    Ok(class.name.clone())
}

#[php_function(pure, or_false)]
fn get_parent_class(
    vm: &mut Vm,
    #[optional]
    #[ty("object|string", unchecked)]
    object_or_class: Option<&Value>,
) -> Result<Option<Str>> {
    let class = match object_or_class {
        Some(given) => Some(existing_class_for(vm, given)?),
        None => vm
            .raise(Level::DEPRECATED, "Calling get_parent_class() without arguments is deprecated")
            .map(|()| vm.scope())?,
    };
    Ok(class.and_then(|class| class.parent).map(|parent| parent.name.clone()))
}

/// The class of the first argument and the named one, if both exist.
#[inline(always)]
fn pair(vm: &mut Vm, object_or_class: &Value, class: &Str, allow_string: bool) -> Result<Option<(ClassRef, ClassRef)>> {
    if object_or_class.as_object().is_none() && !(allow_string && object_or_class.as_str().is_some()) {
        return Ok(None);
    }
    Ok(class_for(vm, object_or_class)?.zip(vm.class_named(class, false)?))
}

#[php_function(pure)]
fn is_a(vm: &mut Vm, object_or_class: &Value, class: &Str, #[default(false)] allow_string: bool) -> Result<bool> {
    Ok(pair(vm, object_or_class, class, allow_string)?.is_some_and(|(subject, class)| subject.is_a(class)))
}

#[php_function(pure)]
fn is_subclass_of(
    vm: &mut Vm,
    object_or_class: &Value,
    class: &Str,
    #[default(true)] allow_string: bool,
) -> Result<bool> {
    Ok(pair(vm, object_or_class, class, allow_string)?
        .is_some_and(|(subject, class)| subject != class && subject.is_a(class)))
}

#[php_function]
fn get_class_vars(vm: &mut Vm, class: &Str) -> Result<Array> {
    let class = vm
        .load_class(class)?
        .ok_or_else(|| Error::argument_type(1, format!("must be a valid class name, {class} given")))?;
    let scope = vm.scope();
    let mut variables = Array::new();
    for statics in [false, true] {
        for &property in class.properties.values().filter(|property| property.is_static() == statics) {
            if property.class.shows(property.modifiers, property.root, scope)
                && !property.modifiers.contains(Modifiers::VIRTUAL)
            {
                let default = vm.default_value(property)?;
                variables.set(&property.name, Some(default).filter(|default| !default.is_undef()));
            }
        }
    }
    Ok(variables)
}

#[php_function]
fn get_object_vars(vm: &mut Vm, object: &Object) -> Result<Array> {
    vm.visible_properties(object)
}

#[php_function]
fn get_mangled_object_vars(vm: &mut Vm, object: &Object) -> Array {
    vm.stored_properties(&hathi_vm::lazy::behind_proxies(object))
        .iter()
        .map(|(name, value)| (Key::normalized(name.into_str()), value.copy_element()))
        .collect()
}

#[php_function]
fn get_class_methods(vm: &mut Vm, #[ty("object|string", unchecked)] object_or_class: &Value) -> Result<Array> {
    let (class, scope) = (existing_class_for(vm, object_or_class)?, vm.scope());
    Ok(class
        .methods
        .values()
        .filter(|method| method.is_visible_from(scope))
        .map(|method| Value::from(&method.name))
        .collect())
}

#[php_function(pure)]
fn method_exists(vm: &mut Vm, #[ty("")] object_or_class: &Value, method: &Str) -> Result<bool> {
    let Some(class) = class_for(vm, object_or_class)? else { return Ok(false) };
    Ok(match class.methods.get_folded_str(method) {
        // A class does not have its parent's private methods, though its objects do.
        Some(found) => {
            object_or_class.as_object().is_some()
                || !found.modifiers.contains(Modifiers::PRIVATE)
                || found.scope == Some(class)
        }
        None => {
            match class.hooks.forward.zip(object_or_class.as_object()).and_then(|(forward, object)| forward(object)) {
                Some(inner) => vm.deeper(|vm| method_exists(vm, &inner.into(), method))?,
                None => method.eq_ignore_ascii_case(b"__invoke") && class == vm.builtin_class("Closure"),
            }
        }
    })
}

#[php_function(pure)]
fn property_exists(vm: &mut Vm, #[ty("")] object_or_class: &Value, property: &Str) -> Result<bool> {
    let Some(class) = class_for(vm, object_or_class)? else { return Ok(false) };
    if let Some(object) = object_or_class.as_object()
        && class.hooks.claims_property.is_some()
        && vm.has_claimed_property(object, property)?
    {
        return Ok(true);
    }
    let declared = class.properties.get_str(property);
    Ok(declared.is_some_and(|declared| !declared.modifiers.contains(Modifiers::PRIVATE) || declared.class == class)
        || object_or_class.as_object().is_some_and(|object| {
            object.get_dynamic(property).is_some()
                || class.parent.is_some()
                    && matches!(class.find_property(property, vm.user_scope()), hathi_vm::Found::Declared(_))
        }))
}

#[inline(always)]
fn kind_of(vm: &mut Vm, name: &Str, autoload: bool) -> Result<Option<ClassKind>> {
    Ok(vm.class_named(name, autoload)?.map(|class| class.kind()))
}

#[php_function(pure)]
fn class_exists(vm: &mut Vm, class: &Str, #[default(true)] autoload: bool) -> Result<bool> {
    Ok(matches!(kind_of(vm, class, autoload)?, Some(ClassKind::Class | ClassKind::Enum)))
}

#[php_function(pure)]
fn interface_exists(vm: &mut Vm, interface: &Str, #[default(true)] autoload: bool) -> Result<bool> {
    Ok(kind_of(vm, interface, autoload)? == Some(ClassKind::Interface))
}

#[php_function(pure)]
fn trait_exists(vm: &mut Vm, r#trait: &Str, #[default(true)] autoload: bool) -> Result<bool> {
    Ok(kind_of(vm, r#trait, autoload)? == Some(ClassKind::Trait))
}

#[php_function(pure)]
fn enum_exists(vm: &mut Vm, r#enum: &Str, #[default(true)] autoload: bool) -> Result<bool> {
    Ok(kind_of(vm, r#enum, autoload)? == Some(ClassKind::Enum))
}

#[php_function]
fn class_alias(vm: &mut Vm, class: &Str, alias: &[u8], #[default(true)] autoload: bool) -> Result<bool> {
    const RESERVED: &str =
        "bool false float int null parent self static string true void never iterable object mixed array callable";
    let Some(class) = vm.class_named(class, autoload)? else {
        return vm.raise(Level::WARNING, format!("Class \"{class}\" not found")).map(|()| false);
    };
    let alias = alias.strip_prefix(b"\\").unwrap_or(alias);
    let short = alias.rsplit(|&byte| byte == b'\\').next().unwrap_or_default();
    if RESERVED.split(' ').any(|word| short.eq_ignore_ascii_case(word.as_bytes())) {
        return Err(Error::fatal(format!(
            "Cannot use \"{}\" as a class alias as it is reserved",
            Shown(&alias.to_ascii_lowercase())
        )));
    }
    if alias == b"_" {
        vm.raise(Level::DEPRECATED, "Using \"_\" as a class alias is deprecated since 8.4")?;
    }
    if vm.find_class(alias).is_some() {
        return vm.raise(Level::WARNING, Vm::redeclaration(class, alias)).map(|()| false);
    }
    vm.register_class(alias, class);
    Ok(true)
}

/// The built-in classes of some kinds, then the program's, with aliases in lower case.
fn declared(vm: &mut Vm, kinds: &[ClassKind]) -> Array {
    let extensions = vm.extensions;
    let count = vm.symbols.classes.len();
    let (seen, names) = vm.state::<Declared>().0.entry(kinds[0] as u8).or_insert_with(|| {
        let builtins = extensions.iter().flat_map(|extension| extension.classes());
        (
            0,
            builtins
                .filter(|def| kinds.contains(&def.kind.into()))
                .map(|def| Value::from(Str::intern(def.name.as_bytes())))
                .collect(),
        )
    });
    let (seen, mut names) = (std::mem::replace(seen, count), std::mem::take(names));
    for (key, class) in vm.symbols.classes.iter().skip(seen).filter(|(_, class)| kinds.contains(&class.kind())) {
        let is_alias = !key.eq_ignore_ascii_case(&class.name);
        if is_alias || class.builtin.is_none() {
            names.push(if is_alias { key } else { &class.name });
        }
    }
    vm.state::<Declared>().0.insert(kinds[0] as u8, (count, names.clone()));
    names
}

/// By kind, how many classes there were when it was last listed, and that list. Test runners ask after each file.
#[derive(Default)]
struct Declared(std::collections::BTreeMap<u8, (usize, Array)>);

#[php_function]
fn get_declared_classes(vm: &mut Vm) -> Array {
    declared(vm, &[ClassKind::Class, ClassKind::Enum])
}

#[php_function]
fn get_declared_interfaces(vm: &mut Vm) -> Array {
    declared(vm, &[ClassKind::Interface])
}

#[php_function]
fn get_declared_traits(vm: &mut Vm) -> Array {
    declared(vm, &[ClassKind::Trait])
}

php_exports! {
    functions: get_class, get_called_class, get_parent_class, is_subclass_of, is_a, get_class_vars, get_object_vars,
        get_mangled_object_vars, get_class_methods, method_exists, property_exists, class_exists, interface_exists,
        trait_exists, enum_exists, class_alias, get_declared_classes, get_declared_traits, get_declared_interfaces;
}

//! `ReflectionExtension`. An extension is all the crates that share its name.

use hathi_vm::Constant;
use hathi_vm::prelude::*;

use crate::reflector::{Reflected, Subject, create, failure, initialize, read};
use crate::{class, function, text};

type Name = &'static str;

impl Reflected for Name {}

fn owner(vm: &Vm, has: impl Fn(&Extension) -> bool) -> Option<Name> {
    vm.extensions.iter().find(|extension| has(extension)).map(|extension| extension.name)
}

pub(crate) fn of_class(vm: &Vm, class: ClassRef) -> Option<Name> {
    let builtin = class.builtin?;
    owner(vm, |extension| extension.classes().any(|def| def.name == builtin.name))
}

pub(crate) fn of_function(vm: &Vm, function: &FunctionRef) -> Option<Name> {
    let builtin = function.builtin?;
    match function.scope {
        Some(class) => of_class(vm, class),
        None => owner(vm, |extension| extension.functions().any(|def| def.name == builtin.name)),
    }
}

pub(crate) fn of_constant(vm: &Vm, constant: &Constant) -> Option<Name> {
    let builtin = constant.builtin?;
    owner(vm, |extension| extension.constants().any(|def| def.name == builtin.name))
}

pub(crate) fn reflect(vm: &mut Vm, name: Option<Name>) -> Result<Option<Object>> {
    name.map(|name| create(vm, "ReflectionExtension", name, &[&Str::new(name.as_bytes())])).transpose()
}

/// Without Hathi's own classes, which only serve other built-ins.
fn class_names(vm: &mut Vm, extension: &Object) -> Result<Vec<&'static str>> {
    let names = parts(vm, extension)?.flat_map(Extension::classes).map(|class| class.name);
    Ok(names.filter(|name| !name.starts_with("Hathi\\")).collect())
}

fn parts(vm: &Vm, reflector: &Object) -> Result<impl Iterator<Item = &'static Extension> + use<>> {
    let name = ReflectionExtension::get_name(reflector)?;
    Ok(vm.extensions.iter().copied().filter(move |extension| extension.name == name))
}

struct ReflectionExtension;

#[php_class(state = Subject::<Name>, implements = "Reflector", uncloneable, not_serializable, tentative)]
#[property("name", ty = "string")]
impl ReflectionExtension {
    #[php(private, firm)]
    fn __clone(_this: &Object) -> Result<()> {
        Err(crate::reflector::uncloneable())
    }

    fn __construct(vm: &mut Vm, this: &Object, name: &Str) -> Result<()> {
        let found = owner(vm, |extension| name.eq_ignore_ascii_case(extension.name.as_bytes()));
        let found = found.ok_or_else(|| failure(format!("Extension \"{name}\" does not exist")))?;
        initialize(this, found, &[&Str::new(found.as_bytes())]);
        Ok(())
    }

    fn get_name(this: &Object) -> Result<&'static str> {
        read(this, |name: &Name| *name)
    }

    /// Every extension comes with PHP, and has its version.
    #[php(returns = "?string")]
    fn get_version(vm: &mut Vm, _this: &Object) -> Result<Value> {
        Ok(vm.find_constant(b"PHP_VERSION")?.map(|version| version.value.clone()).into())
    }

    fn get_functions(vm: &mut Vm, this: &Object) -> Result<Array> {
        let mut functions = Array::new();
        for builtin in parts(vm, this)?.flat_map(Extension::functions) {
            if let Some(found) = vm.find_function(builtin.name.as_bytes()) {
                functions.set(builtin.name, function::reflect(vm, Callable::of_static(found, None))?);
            }
        }
        Ok(functions)
    }

    fn get_constants(vm: &mut Vm, this: &Object) -> Result<Array> {
        parts(vm, this)?
            .flat_map(Extension::constants)
            .map(|constant| Ok((Key::from(constant.name), constant.value.to_value(vm)?)))
            .collect()
    }

    #[php(name = "getINIEntries")]
    fn get_ini_entries(vm: &mut Vm, this: &Object) -> Result<Array> {
        Ok(parts(vm, this)?
            .flat_map(Extension::settings)
            .map(|setting| (Key::from(setting.name), Value::from(vm.ini(setting.name))))
            .collect())
    }

    fn get_classes(vm: &mut Vm, this: &Object) -> Result<Array> {
        let classes: Vec<_> = class_names(vm, this)?.into_iter().map(|name| vm.builtin_class(name)).collect();
        class::reflect_all(vm, &classes)
    }

    fn get_class_names(vm: &mut Vm, this: &Object) -> Result<Array> {
        Ok(class_names(vm, this)?.into_iter().map(Value::from).collect())
    }

    #[php(name = "__toString", firm)]
    fn to_string(vm: &mut Vm, this: &Object) -> Result<Str> {
        let (name, version) = (Self::get_name(this)?, Self::get_version(vm, this)?.into_str().unwrap_or_default());
        let number = vm.extensions.iter().position(|extension| extension.name == name).unwrap_or_default();
        let parts: Vec<_> = parts(vm, this)?.collect();
        text::extension(vm, &format!("#{number} {name} version {version}"), &parts).map(text::finish)
    }

    fn info(vm: &mut Vm, this: &Object) -> Result<()> {
        vm.echo(&text::finish(hathi_ext_core::extension_info(vm, Self::get_name(this)?)))
    }

    /// Extensions are built in, and none needs another to be loaded.
    fn get_dependencies(_this: &Object) -> Array {
        Array::new()
    }

    fn is_persistent(_this: &Object) -> bool {
        true
    }

    fn is_temporary(_this: &Object) -> bool {
        false
    }
}

php_exports! {
    classes: ReflectionExtension;
}

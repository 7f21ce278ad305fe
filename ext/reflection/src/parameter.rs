//! `ReflectionParameter`.

use hathi_bytecode::{AttributeTargets, Initializer, Parameter, TypeMask};
use hathi_vm::builtin::{DefaultValue, Passing};
use hathi_vm::classes::{Closure, HeldCallable};
use hathi_vm::prelude::*;

use crate::function::function_given;
use crate::method::method_given;
use crate::reflector::{Reflected, Subject, class_named, create, failure, initialize, read};
use crate::{attribute, class, function, method, text, types};

struct Position {
    owner: HeldCallable,
    index: usize,
}

impl Reflected for Position {
    fn trace_values(&self, tracer: &mut Tracer) {
        self.owner.trace(tracer);
    }
}

pub(crate) enum Fallback<'a> {
    Declared(&'a Initializer),
    Builtin(&'static DefaultValue),
}

pub(crate) fn default_of(function: &FunctionRef, index: usize) -> Option<Fallback<'_>> {
    match function.builtin {
        Some(builtin) => builtin.params[index].default.map(Fallback::Builtin),
        None => function.decl.parameters[index].default.as_ref().map(Fallback::Declared),
    }
}

fn position(reflector: &Object) -> Result<(Callable, usize)> {
    read(reflector, |position: &Position| {
        (position.owner.get().expect("a reflector is given a whole callable"), position.index)
    })
}

fn parameter<T>(reflector: &Object, read: impl FnOnce(&Parameter) -> T) -> Result<T> {
    crate::reflector::read(reflector, |position: &Position| {
        read(&position.owner.function().expect("a reflector is given a whole callable").decl.parameters[position.index])
    })
}

fn has_only(reflector: &Object, mask: TypeMask) -> Result<bool> {
    parameter(reflector, |parameter| parameter.ty.as_ref().is_some_and(|ty| ty.mask - TypeMask::NULL == mask))
}

fn no_default() -> Error {
    failure("Internal error: Failed to retrieve the default value")
}

pub(crate) fn reflect(vm: &mut Vm, owner: &Callable, index: usize) -> Result<Object> {
    create(
        vm,
        "ReflectionParameter",
        Position { owner: owner.clone().into(), index },
        &[&owner.function.decl.parameters[index].name],
    )
}

fn owner_given(vm: &mut Vm, given: &Value) -> Result<Callable> {
    match given.view() {
        View::Str(_) => function_given(vm, given),
        View::Object(object) if object.state_cell::<Closure>().is_some() => function_given(vm, given),
        View::Object(_) => method_given(vm, given, &name!("__invoke")),
        View::Array(pair) => {
            let (owner, name) = pair
                .get(0)
                .zip(pair.get(1))
                .ok_or_else(|| failure("Expected array($object, $method) or array($classname, $method)"))?;
            let name = vm.to_str(&name.deref_value())?;
            method_given(vm, &owner.deref_value(), &name)
        }
        _ => {
            let message = format!(
                "must be a string, an array(class, method), or a callable object, {} given",
                vm.value_name(given)
            );
            Err(failure(message).about_argument(1))
        }
    }
}

struct ReflectionParameter;

#[php_class(state = Subject::<Position>, implements = "Reflector", uncloneable, not_serializable, tentative)]
#[property("name", ty = "string")]
impl ReflectionParameter {
    #[php(private, firm)]
    fn __clone(_this: &Object) -> Result<()> {
        Err(crate::reflector::uncloneable())
    }

    fn __construct(
        vm: &mut Vm,
        this: &Object,
        #[ty("")] function: &Value,
        #[ty("string|int")] param: &Value,
    ) -> Result<()> {
        let owner = owner_given(vm, function)?;
        let parameters = &owner.function.decl.parameters;
        let index = match param.as_int() {
            Some(..0) => return Err(Error::argument(2, "must be greater than or equal to 0")),
            Some(index) => Some(index as usize).filter(|&index| index < parameters.len()).ok_or("offset"),
            None => parameters.iter().position(|parameter| Some(&parameter.name) == param.as_str()).ok_or("name"),
        };
        let index = index.map_err(|way| failure(format!("The parameter specified by its {way} could not be found")))?;
        initialize(this, Position { owner: owner.clone().into(), index }, &[&parameters[index].name]);
        Ok(())
    }

    #[php(name = "__toString", firm)]
    fn to_string(this: &Object) -> Result<Str> {
        position(this).map(|(owner, index)| text::finish(text::parameter(&owner.function, index)))
    }

    #[php(pure)]
    fn get_name(this: &Object) -> Result<Str> {
        parameter(this, |parameter| parameter.name.clone())
    }

    #[php(pure)]
    fn is_passed_by_reference(this: &Object) -> Result<bool> {
        parameter(this, |parameter| parameter.by_reference)
    }

    fn can_be_passed_by_value(this: &Object) -> Result<bool> {
        let (owner, index) = position(this)?;
        let only_prefers =
            owner.function.builtin.is_some_and(|builtin| builtin.params[index].passing == Passing::PreferReference);
        Ok(only_prefers || !Self::is_passed_by_reference(this)?)
    }

    #[php(pure, returns = "ReflectionFunctionAbstract")]
    fn get_declaring_function(vm: &mut Vm, this: &Object) -> Result<Object> {
        let (owner, _) = position(this)?;
        match owner.function.scope.filter(|_| !owner.function.is_closure()) {
            Some(class) => method::reflect(vm, class, &owner.function),
            None => function::reflect(vm, owner),
        }
    }

    #[php(pure, returns = "?ReflectionClass")]
    fn get_declaring_class(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        position(this)?.0.function.scope.map(|class| class::reflect(vm, class)).transpose()
    }

    #[php(returns = "?ReflectionClass", deprecated(since = "8.0", note = "use ReflectionParameter::getType() instead"))]
    fn get_class(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        let Some(name) = parameter(this, |parameter| Some(parameter.ty.as_ref()?.classes.first()?[0].clone()))? else {
            return Ok(None);
        };
        let scope = position(this)?.0.function.scope;
        let relative = match &*name.to_ascii_lowercase() {
            word @ (b"self" | b"parent") => {
                let refusal = |reason| failure(format!("Parameter uses \"{}\" as type {reason}", Shown(word)));
                let scope = scope.ok_or_else(|| refusal("but function is not a class member"))?;
                Some(if word == b"self" {
                    scope
                } else {
                    scope.parent.ok_or_else(|| refusal("although class does not have a parent"))?
                })
            }
            _ => None,
        };
        let class = relative.map_or_else(|| class_named(vm, &name), Ok)?;
        class::reflect(vm, class).map(Some)
    }

    #[php(pure)]
    fn has_type(this: &Object) -> Result<bool> {
        parameter(this, |parameter| parameter.ty.is_some())
    }

    #[php(pure, returns = "?ReflectionType")]
    fn get_type(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        parameter(this, |parameter| types::reflect(vm, parameter.ty.as_ref()))?
    }

    #[php(deprecated(since = "8.0", note = "use ReflectionParameter::getType() instead"))]
    fn is_array(this: &Object) -> Result<bool> {
        has_only(this, TypeMask::ARRAY)
    }

    #[php(deprecated(since = "8.0", note = "use ReflectionParameter::getType() instead"))]
    fn is_callable(this: &Object) -> Result<bool> {
        has_only(this, TypeMask::CALLABLE)
    }

    #[php(pure)]
    fn allows_null(this: &Object) -> Result<bool> {
        parameter(this, |parameter| parameter.ty.as_ref().is_none_or(|ty| ty.allows_null()))
    }

    #[php(pure)]
    fn get_position(this: &Object) -> Result<usize> {
        Ok(position(this)?.1)
    }

    #[php(pure)]
    fn is_optional(this: &Object) -> Result<bool> {
        position(this).map(|(owner, index)| index >= owner.function.required_parameters())
    }

    #[php(pure)]
    fn is_default_value_available(this: &Object) -> Result<bool> {
        position(this).map(|(owner, index)| default_of(&owner.function, index).is_some())
    }

    fn get_default_value(vm: &mut Vm, this: &Object) -> Result<Value> {
        let (owner, index) = position(this)?;
        match default_of(&owner.function, index).ok_or_else(no_default)? {
            Fallback::Declared(initializer) => vm.evaluate(initializer, owner.function.scope),
            Fallback::Builtin(default) => default.value.to_value(vm),
        }
    }

    #[php(pure)]
    fn is_default_value_constant(this: &Object) -> Result<bool> {
        Ok(Self::get_default_value_constant_name(this)?.is_some())
    }

    #[php(pure)]
    fn get_default_value_constant_name(this: &Object) -> Result<Option<Str>> {
        let (owner, index) = position(this)?;
        let is_name =
            |text: &&str| text.starts_with(char::is_uppercase) && !text.contains(' ') && !text.ends_with("::class");
        let name = match default_of(&owner.function, index).ok_or_else(no_default)? {
            Fallback::Declared(initializer) => initializer.constant_name(),
            Fallback::Builtin(default) => Some(default.source).filter(is_name).map(String::from),
        };
        Ok(name.map(text::finish))
    }

    #[php(pure)]
    fn is_variadic(this: &Object) -> Result<bool> {
        parameter(this, |parameter| parameter.is_variadic)
    }

    #[php(pure, firm)]
    fn is_promoted(this: &Object) -> Result<bool> {
        parameter(this, |parameter| parameter.is_promoted)
    }

    #[php(firm)]
    fn get_attributes(
        vm: &mut Vm,
        this: &Object,
        #[default(null)] name: Option<&Str>,
        #[default(0)] flags: i64,
    ) -> Result<Array> {
        let scope = position(this)?.0.function.scope;
        parameter(this, |parameter| {
            attribute::list(vm, &parameter.attributes, AttributeTargets::PARAMETER, scope, name, flags)
        })?
    }
}

php_exports! {
    classes: ReflectionParameter;
}

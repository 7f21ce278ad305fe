//! `ReflectionProperty`.

use hathi_bytecode::{AttributeTargets, Fetch, Modifiers, Type, TypeMask};
use hathi_vm::Property;
use hathi_vm::lazy::Laziness;
use hathi_vm::prelude::*;

use crate::reflector::{Reflected, Subject, class_given, create, failure, initialize, read};
use crate::{attribute, class, lazy, method, text, types};

#[derive(Clone)]
struct Named {
    /// The class that declares it, or that of the object which has it.
    class: ClassRef,
    name: Str,
    /// `None` for a dynamic property.
    declared: Option<&'static Property>,
}

impl Reflected for Named {}

impl Named {
    fn new(class: ClassRef, name: &Str) -> Self {
        let declared = find(class, name);
        Self { class: declared.map_or(class, |property| property.class), name: name.clone(), declared }
    }

    fn as_static(&self) -> Option<&'static Property> {
        self.declared.filter(|property| property.is_static())
    }

    fn check_owner<'a>(&self, vm: &Vm, object: Option<&'a Object>) -> Result<&'a Object> {
        let object = object.ok_or_else(|| Error::argument_type(1, "must be provided for instance properties"))?;
        if !vm.class_of(object).is_a(self.class) {
            return Err(failure("Given object is not an instance of the class this property was declared in"));
        }
        Ok(object)
    }

    /// Makes the property of a lazy object usable without initialising it. `method` words the errors.
    fn exempt(&self, vm: &mut Vm, object: &Object, method: &str, value: Option<Value>) -> Result<()> {
        lazy::check_instance(vm, self.class, object)?;
        let is_private = self.declared.is_some_and(|property| property.modifiers.contains(Modifiers::PRIVATE));
        let effective = if is_private { self.declared } else { find(vm.class_of(object), &self.name) };
        let kind = match effective.map(|property| (property, property.slot())) {
            Some((_, Some(slot))) => {
                return vm.exempt_from_laziness(object, vm.class_of(object).slots[slot as usize], value);
            }
            Some((property, None)) if property.is_static() => "static",
            Some(_) => "virtual",
            None => "dynamic",
        };
        Err(failure(format!(
            "Can not use {method} on {kind} property {}::${}",
            effective.map_or(self.class, |property| property.class),
            self.name
        )))
    }

    /// The property in an object's own class, if a hook stands between it and its value.
    fn hooked(&self, vm: &Vm, object: &Object, method: &str) -> Result<Option<&'static Property>> {
        if self.declared.or_else(|| find(vm.class_of(object), &self.name)).is_some_and(Property::is_static) {
            return Err(failure(format!("May not use {method} on static properties")));
        }
        let is_private = self.declared.is_some_and(|property| property.modifiers.contains(Modifiers::PRIVATE));
        Ok(if is_private { self.declared } else { find(vm.class_of(object), &self.name) }
            .filter(|property| property.has_hooks()))
    }
}

/// The object whose slot has the property's value, initialised if that is lazy.
fn holder(vm: &mut Vm, object: &Object, property: &Property) -> Result<Object> {
    if Laziness::of(object).is_some_and(|laziness| laziness.covers(property)) {
        vm.realize(object)
    } else {
        Ok(object.clone())
    }
}

pub(crate) fn belongs_to(property: &Property, class: ClassRef) -> bool {
    property.class == class || !property.modifiers.contains(Modifiers::PRIVATE)
}

pub(crate) fn find(class: ClassRef, name: &Str) -> Option<&'static Property> {
    class.properties.get_str(name).copied().filter(|property| belongs_to(property, class))
}

pub(crate) fn has_default(property: &Property) -> bool {
    let starts_null =
        property.ty.is_none() && !property.decl.is_promoted && !property.modifiers.contains(Modifiers::VIRTUAL);
    property.decl.default.is_some() || starts_null
}

pub(crate) fn default_value(vm: &mut Vm, property: &Property) -> Result<Value> {
    property.decl.default.as_ref().map_or(Ok(Value::NULL), |default| vm.evaluate(default, Some(property.class)))
}

/// `None` until a typed property has been assigned.
pub(crate) fn static_value(vm: &mut Vm, property: &Property) -> Result<Option<Value>> {
    vm.initialize_class(property.class)?;
    Ok(Some(property.static_value().unref()).filter(|value| !value.is_undef()))
}

pub(crate) fn set_static_value(vm: &mut Vm, property: &'static Property, value: Value) -> Result<()> {
    vm.initialize_class(property.class)?;
    vm.set_static(property, value)
}

pub(crate) fn reflect(vm: &mut Vm, class: ClassRef, name: &Str) -> Result<Object> {
    let named = Named::new(class, name);
    let class = named.class;
    create(vm, "ReflectionProperty", named, &[name, &class.name])
}

pub(crate) fn reflect_declared(vm: &mut Vm, property: &'static Property) -> Result<Object> {
    let named = Named { class: property.class, name: property.name.clone(), declared: Some(property) };
    create(vm, "ReflectionProperty", named, &[&property.name, &property.class.name])
}

fn named(reflector: &Object) -> Result<Named> {
    read(reflector, Named::clone)
}

#[inline]
fn declared(reflector: &Object) -> Result<Option<&'static Property>> {
    read(reflector, |named: &Named| named.declared)
}

fn modifiers(reflector: &Object) -> Result<Modifiers> {
    Ok(declared(reflector)?.map_or(Modifiers::PUBLIC, |property| property.modifiers))
}

fn hooks(reflector: &Object) -> Result<impl Iterator<Item = (&'static str, &'static FunctionRef)>> {
    let both = declared(reflector)?.into_iter().flat_map(|property| [("get", &property.get), ("set", &property.set)]);
    Ok(both.filter_map(|(name, hook)| Some((name, hook.as_ref()?))))
}

fn hook(reflector: &Object, kind: &Object) -> Result<Option<&'static FunctionRef>> {
    /// The slot of a backed enum case's `$value`.
    const VALUE: u32 = 1;
    let wanted = kind.get(VALUE).into_str().unwrap_or_default();
    Ok(hooks(reflector)?.find(|&(name, _)| wanted == name).map(|(_, hook)| hook))
}

fn set_backing_value(vm: &mut Vm, object: &Object, property: &Property, value: &Value) -> Result<()> {
    let slot = property.slot().ok_or_else(|| Error::error(format!("Must not write to virtual property {property}")))?;
    let Some(check) = &property.ty else {
        object.set(slot, value.clone());
        return Ok(());
    };
    let coerced = vm.coerce(value, check, vm.caller_is_strict(), None)?;
    let refusal = || format!("Cannot assign {} to property {property} of type {}", vm.value_name(value), check.ty);
    coerced.map(|value| object.set(slot, value)).ok_or_else(|| Error::type_error(refusal()))
}

fn uninitialized(kind: &str, property: &Property) -> Error {
    Error::error(format!(
        "Typed {kind} {}::${} must not be accessed before initialization",
        property.class, property.name
    ))
}

#[php_class(enum, cases(Get = "get", Set = "set"))]
struct PropertyHookType;

struct ReflectionProperty;

#[php_class(state = Subject::<Named>, implements = "Reflector", uncloneable, not_serializable)]
#[property("name", ty = "string")]
#[property("class", ty = "string")]
impl ReflectionProperty {
    const IS_STATIC: i64 = Modifiers::STATIC.bits() as i64;
    const IS_READONLY: i64 = Modifiers::READONLY.bits() as i64;
    const IS_PUBLIC: i64 = Modifiers::PUBLIC.bits() as i64;
    const IS_PROTECTED: i64 = Modifiers::PROTECTED.bits() as i64;
    const IS_PRIVATE: i64 = Modifiers::PRIVATE.bits() as i64;
    const IS_ABSTRACT: i64 = Modifiers::ABSTRACT.bits() as i64;
    const IS_PROTECTED_SET: i64 = Modifiers::PROTECTED_SET.bits() as i64;
    const IS_PRIVATE_SET: i64 = Modifiers::PRIVATE_SET.bits() as i64;
    const IS_VIRTUAL: i64 = Modifiers::VIRTUAL.bits() as i64;
    const IS_FINAL: i64 = Modifiers::FINAL.bits() as i64;

    #[php(private, firm)]
    fn __clone(_this: &Object) -> Result<()> {
        Err(crate::reflector::uncloneable())
    }

    fn __construct(vm: &mut Vm, this: &Object, #[ty("object|string")] class: &Value, property: &Str) -> Result<()> {
        let named = Named::new(class_given(vm, class)?, property);
        let owner = named.class;
        if named.declared.is_none() && class.as_object().and_then(|object| object.get_dynamic(property)).is_none() {
            return Err(failure(format!("Property {owner}::${property} does not exist")));
        }
        initialize(this, named, &[property, &owner.name]);
        Ok(())
    }

    #[php(name = "__toString")]
    fn to_string(this: &Object) -> Result<Str> {
        named(this).map(|named| {
            text::finish(named.declared.map_or_else(|| text::dynamic_property(&named.name), text::property))
        })
    }

    #[php(pure, tentative)]
    fn get_name(this: &Object) -> Result<Str> {
        Ok(named(this)?.name)
    }

    #[php(pure)]
    fn get_mangled_name(this: &Object) -> Result<Str> {
        named(this).map(|named| named.declared.map_or(named.name, |property| property.mangled.clone()))
    }

    #[php(pure, tentative)]
    fn get_value(vm: &mut Vm, this: &Object, #[default(null)] object: Option<&Object>) -> Result<Value> {
        if let Some((property, object)) = declared(this)?.zip(object)
            && property.slot().is_some()
            && vm.instance_of(object, property.class)
        {
            return vm.read_known(object, property, property.class);
        }
        let named = named(this)?;
        match named.as_static() {
            Some(property) => static_value(vm, property)?.ok_or_else(|| uninitialized("static property", property)),
            None => vm.read_property(named.check_owner(vm, object)?, &named.name, Fetch::Read, Some(named.class)),
        }
    }

    #[php(pure, tentative)]
    fn set_value(vm: &mut Vm, this: &Object, object_or_value: &Value, #[optional] value: Option<&Value>) -> Result<()> {
        if let (Some(property), Some(object), Some(value)) = (declared(this)?, object_or_value.as_object(), value)
            && property.slot().is_some()
        {
            return vm.write_known(object, property, value.clone(), property.class);
        }
        vm.require_frame()?;
        let named = named(this)?;
        if let Some(property) = named.as_static() {
            if value.is_none() {
                vm.raise(
                    Level::DEPRECATED,
                    "Calling ReflectionProperty::setValue() with a single argument is deprecated",
                )?;
            } else if !object_or_value.is_null() && object_or_value.as_object().is_none() {
                let message = "Calling ReflectionProperty::setValue() with a 1st argument which is not null or an object is deprecated";
                vm.raise(Level::DEPRECATED, message)?;
            }
            return set_static_value(vm, property, value.unwrap_or(object_or_value).clone());
        }
        let value = value.ok_or_else(|| {
            Error::exception(
                "ArgumentCountError",
                "ReflectionProperty::setValue() expects exactly 2 arguments, 1 given",
            )
        })?;
        let not_object =
            || Error::argument_type(1, format!("must be of type object, {} given", vm.value_name(object_or_value)));
        let object = object_or_value.as_object().ok_or_else(not_object)?;
        vm.write_property(object, &named.name, value.clone(), Some(named.class)).map(drop)
    }

    fn get_raw_value(vm: &mut Vm, this: &Object, object: &Object) -> Result<Value> {
        let named = named(this)?;
        let Some(property) = named.hooked(vm, named.check_owner(vm, Some(object))?, "getRawValue")? else {
            return Self::get_value(vm, this, Some(object));
        };
        let slot = property.slot().ok_or_else(|| {
            Error::error(format!("Must not read from virtual property {}::${}", property.class, property.name))
        })?;
        Some(holder(vm, object, property)?.get(slot).unref())
            .filter(|value| !value.is_undef())
            .ok_or_else(|| uninitialized("property", property))
    }

    fn set_raw_value(vm: &mut Vm, this: &Object, object: &Object, value: &Value) -> Result<()> {
        let named = named(this)?;
        match named.hooked(vm, object, "setRawValue")? {
            Some(property) => {
                holder(vm, object, property).and_then(|object| set_backing_value(vm, &object, property, value))
            }
            None => vm.write_property(object, &named.name, value.clone(), Some(named.class)).map(drop),
        }
    }

    fn set_raw_value_without_lazy_initialization(
        vm: &mut Vm,
        this: &Object,
        object: &Object,
        value: &Value,
    ) -> Result<()> {
        named(this)?.exempt(vm, object, "setRawValueWithoutLazyInitialization", Some(value.clone()))
    }

    fn skip_lazy_initialization(vm: &mut Vm, this: &Object, object: &Object) -> Result<()> {
        named(this)?.exempt(vm, object, "skipLazyInitialization", None)
    }

    fn is_lazy(vm: &mut Vm, this: &Object, object: &Object) -> Result<bool> {
        let named = named(this)?;
        lazy::check_instance(vm, named.class, object)?;
        Ok(named.declared.zip(Laziness::pending(object)).is_some_and(|(property, laziness)| laziness.covers(property)))
    }

    #[php(tentative)]
    fn is_initialized(vm: &mut Vm, this: &Object, #[default(null)] object: Option<&Object>) -> Result<bool> {
        let named = named(this)?;
        if let Some(property) = named.as_static() {
            return Ok(static_value(vm, property)?.is_some());
        }
        let object = named.check_owner(vm, object)?;
        Ok(match named.declared {
            Some(property) => {
                let object = holder(vm, object, property)?;
                property.slot().is_none_or(|slot| !object.get(slot).is_undef())
            }
            None => vm.realize(object)?.get_dynamic(&named.name).is_some(),
        })
    }

    #[php(pure, tentative)]
    fn is_public(this: &Object) -> Result<bool> {
        Ok(modifiers(this)?.contains(Modifiers::PUBLIC))
    }

    #[php(pure, tentative)]
    fn is_private(this: &Object) -> Result<bool> {
        Ok(modifiers(this)?.contains(Modifiers::PRIVATE))
    }

    #[php(pure, tentative)]
    fn is_protected(this: &Object) -> Result<bool> {
        Ok(modifiers(this)?.contains(Modifiers::PROTECTED))
    }

    #[php(pure)]
    fn is_private_set(this: &Object) -> Result<bool> {
        Ok(modifiers(this)?.contains(Modifiers::PRIVATE_SET))
    }

    #[php(pure)]
    fn is_protected_set(this: &Object) -> Result<bool> {
        Ok(modifiers(this)?.contains(Modifiers::PROTECTED_SET))
    }

    #[php(pure, tentative)]
    fn is_static(this: &Object) -> Result<bool> {
        Ok(modifiers(this)?.contains(Modifiers::STATIC))
    }

    #[php(pure)]
    fn is_read_only(this: &Object) -> Result<bool> {
        Ok(modifiers(this)?.contains(Modifiers::READONLY))
    }

    #[php(pure, tentative)]
    fn is_default(this: &Object) -> Result<bool> {
        Ok(declared(this)?.is_some())
    }

    #[php(pure)]
    fn is_dynamic(this: &Object) -> Result<bool> {
        Ok(declared(this)?.is_none())
    }

    #[php(pure)]
    fn is_abstract(this: &Object) -> Result<bool> {
        Ok(modifiers(this)?.contains(Modifiers::ABSTRACT))
    }

    #[php(pure)]
    fn is_virtual(this: &Object) -> Result<bool> {
        Ok(modifiers(this)?.contains(Modifiers::VIRTUAL))
    }

    #[php(pure)]
    fn is_promoted(this: &Object) -> Result<bool> {
        Ok(declared(this)?.is_some_and(|property| property.decl.is_promoted))
    }

    #[php(pure, tentative)]
    fn get_modifiers(this: &Object) -> Result<i64> {
        Ok(modifiers(this)?.bits().into())
    }

    #[php(pure, tentative, returns = "ReflectionClass")]
    fn get_declaring_class(vm: &mut Vm, this: &Object) -> Result<Object> {
        class::reflect(vm, named(this)?.class)
    }

    #[php(pure, tentative, or_false)]
    fn get_doc_comment(this: &Object) -> Result<Option<Str>> {
        Ok(declared(this)?.and_then(|property| property.decl.doc_comment.clone()))
    }

    #[php(tentative, deprecated(since = "8.5", note = "as it has no effect since PHP 8.1"))]
    fn set_accessible(_this: &Object, _accessible: bool) {}

    #[php(tentative, returns = "?ReflectionType")]
    fn get_type(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        types::reflect(vm, declared(this)?.and_then(|property| property.decl.ty.as_ref()))
    }

    #[php(returns = "?ReflectionType")]
    fn get_settable_type(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        match declared(this)?.and_then(|property| property.set.as_ref()) {
            Some(hook) => types::reflect(vm, hook.decl.parameters[0].ty.as_ref()),
            None if Self::is_virtual(this)? => types::reflect(vm, Some(&Type::from(TypeMask::NEVER))),
            None => Self::get_type(vm, this),
        }
    }

    #[php(pure, tentative)]
    fn has_type(this: &Object) -> Result<bool> {
        Ok(declared(this)?.is_some_and(|property| property.ty.is_some()))
    }

    #[php(pure)]
    fn has_default_value(this: &Object) -> Result<bool> {
        Ok(declared(this)?.is_some_and(has_default))
    }

    #[php(tentative)]
    fn get_default_value(vm: &mut Vm, this: &Object) -> Result<Value> {
        if let Some(property) = declared(this)?.filter(|property| has_default(property)) {
            return default_value(vm, property);
        }
        let message = "ReflectionProperty::getDefaultValue() for a property without a default value is deprecated, \
                       use ReflectionProperty::hasDefaultValue() to check if the default value exists";
        vm.raise(Level::DEPRECATED, message).map(|()| Value::NULL)
    }

    fn get_attributes(
        vm: &mut Vm,
        this: &Object,
        #[default(null)] name: Option<&Str>,
        #[default(0)] flags: i64,
    ) -> Result<Array> {
        let Named { class, declared, .. } = named(this)?;
        attribute::list(
            vm,
            declared.map_or(&[], |property| &property.decl.attributes),
            AttributeTargets::PROPERTY,
            Some(class),
            name,
            flags,
        )
    }

    #[php(pure)]
    fn has_hooks(this: &Object) -> Result<bool> {
        Ok(hooks(this)?.next().is_some())
    }

    fn get_hooks(vm: &mut Vm, this: &Object) -> Result<Array> {
        let class = named(this)?.class;
        hooks(this)?.map(|(name, hook)| Ok((Key::from(name), Value::from(method::reflect(vm, class, hook)?)))).collect()
    }

    #[php(pure)]
    fn has_hook(this: &Object, #[ty("PropertyHookType")] r#type: &Object) -> Result<bool> {
        Ok(hook(this, r#type)?.is_some())
    }

    #[php(returns = "?ReflectionMethod")]
    fn get_hook(vm: &mut Vm, this: &Object, #[ty("PropertyHookType")] r#type: &Object) -> Result<Option<Object>> {
        hook(this, r#type)?.map(|hook| method::reflect(vm, named(this)?.class, hook)).transpose()
    }

    #[php(pure)]
    fn is_final(this: &Object) -> Result<bool> {
        Ok(modifiers(this)?.contains(Modifiers::FINAL))
    }
}

php_exports! {
    classes: ReflectionProperty, PropertyHookType;
}

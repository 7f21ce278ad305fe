//! `ReflectionClass` and `ReflectionObject`.

use hathi_bytecode::{AttributeTargets, ClassKind, Modifiers, Source, TraitRule};
use hathi_vm::lazy::{Laziness, Strategy, behind_proxies};
use hathi_vm::prelude::*;
use hathi_vm::{ClassFlags, Property};

use crate::function::spread;
use crate::reflector::{
    READONLY_CLASS, Reflected, Subject, class_given, class_named, create, failure, initialize, passes, read, split_name,
};
use crate::{attribute, constant, extension, lazy, method, property, text};

pub(crate) struct Mirror {
    class: ClassRef,
    /// The object of a `ReflectionObject`.
    object: Slot,
}

impl Reflected for Mirror {
    fn trace_values(&self, tracer: &mut Tracer) {
        self.object.trace(tracer);
    }
}

#[inline]
pub(crate) fn class(reflector: &Object) -> Result<ClassRef> {
    read(reflector, |mirror: &Mirror| mirror.class)
}

pub(crate) fn construct(reflector: &Object, class: ClassRef, object: Option<&Object>) {
    initialize(reflector, Mirror { class, object: Slot::new(object.cloned()) }, &[&class.name]);
}

pub(crate) fn reflect(vm: &mut Vm, class: ClassRef) -> Result<Object> {
    let kind = if class.kind() == ClassKind::Enum { "ReflectionEnum" } else { "ReflectionClass" };
    create(vm, kind, Mirror { class, object: Slot::default() }, &[&class.name])
}

/// Reflectors, each under its class's name.
pub(crate) fn reflect_all(vm: &mut Vm, classes: &[ClassRef]) -> Result<Array> {
    classes.iter().map(|&class| Ok((Key::Str(class.name.clone()), Value::from(reflect(vm, class)?)))).collect()
}

/// A class's properties without its ancestors' private ones.
pub(crate) fn properties(class: ClassRef) -> impl Iterator<Item = &'static Property> {
    class.properties.values().copied().filter(move |property| property::belongs_to(property, class))
}

pub(crate) fn is_iterable(vm: &mut Vm, class: ClassRef) -> bool {
    is_concrete(class) && class.is_a(vm.builtin_class("Traversable"))
}

pub(crate) fn is_abstract(class: ClassRef) -> bool {
    class.decl.modifiers.contains(Modifiers::ABSTRACT) || class.methods.values().any(|method| method.is_abstract())
}

fn is_concrete(class: ClassRef) -> bool {
    matches!(class.kind(), ClassKind::Class | ClassKind::Enum) && !class.decl.modifiers.contains(Modifiers::ABSTRACT)
}

fn is_absent_or_public(method: &Option<FunctionRef>) -> bool {
    method.as_ref().is_none_or(|method| method.modifiers.contains(Modifiers::PUBLIC))
}

fn dynamic_names(reflector: &Object) -> Result<Vec<Str>> {
    let properties =
        read(reflector, |mirror: &Mirror| mirror.object.peek().as_object().and_then(Object::dynamic_properties))?;
    let (Some(properties), class) = (properties, class(reflector)?) else { return Ok(Vec::new()) };
    Ok(properties.keys().map(Key::into_str).filter(|name| property::find(class, name).is_none()).collect())
}

fn source<T>(reflector: &Object, read: impl FnOnce(&Source) -> Option<T>) -> Result<Option<T>> {
    class(reflector).map(|class| class.builtin.is_none().then(|| read(&class.decl.source)).flatten())
}

fn names(classes: &[ClassRef]) -> Array {
    classes.iter().map(|class| Value::from(class.name.clone())).collect()
}

fn static_property(class: ClassRef, name: &Str) -> Option<&'static Property> {
    property::find(class, name).filter(|property| property.is_static())
}

struct ReflectionClass;

#[php_class(state = Subject::<Mirror>, implements = "Reflector", uncloneable, not_serializable, tentative)]
#[property("name", ty = "string")]
impl ReflectionClass {
    const IS_IMPLICIT_ABSTRACT: i64 = 16;
    const IS_EXPLICIT_ABSTRACT: i64 = Modifiers::ABSTRACT.bits() as i64;
    const IS_FINAL: i64 = Modifiers::FINAL.bits() as i64;
    const IS_READONLY: i64 = READONLY_CLASS;
    const SKIP_INITIALIZATION_ON_SERIALIZE: i64 = lazy::SKIP_INITIALIZATION_ON_SERIALIZE;
    const SKIP_DESTRUCTOR: i64 = lazy::SKIP_DESTRUCTOR;

    #[php(private, firm)]
    fn __clone(_this: &Object) -> Result<()> {
        Err(crate::reflector::uncloneable())
    }

    fn __construct(vm: &mut Vm, this: &Object, #[ty("object|string")] object_or_class: &Value) -> Result<()> {
        class_given(vm, object_or_class).map(|class| construct(this, class, None))
    }

    #[php(name = "__toString", firm)]
    fn to_string(vm: &mut Vm, this: &Object) -> Result<Str> {
        let is_object = read(this, |mirror: &Mirror| !mirror.object.peek().is_null())?;
        text::class(vm, class(this)?, is_object.then_some(dynamic_names(this)?)).map(text::finish)
    }

    #[php(pure)]
    fn get_name(this: &Object) -> Result<Str> {
        Ok(class(this)?.name.clone())
    }

    #[php(pure)]
    fn is_internal(this: &Object) -> Result<bool> {
        Ok(class(this)?.builtin.is_some())
    }

    #[php(pure)]
    fn is_user_defined(this: &Object) -> Result<bool> {
        Ok(class(this)?.builtin.is_none())
    }

    #[php(pure)]
    fn is_anonymous(this: &Object) -> Result<bool> {
        Ok(class(this)?.decl.is_anonymous)
    }

    #[php(pure)]
    fn is_instantiable(this: &Object) -> Result<bool> {
        class(this).map(|class| {
            class.kind() == ClassKind::Class && is_concrete(class) && is_absent_or_public(&class.magic.construct)
        })
    }

    #[php(pure)]
    fn is_cloneable(this: &Object) -> Result<bool> {
        let class = class(this)?;
        let allows_it = !class.flags.contains(ClassFlags::UNCLONEABLE) && is_absent_or_public(&class.magic.clone);
        Ok(class.kind() == ClassKind::Class && is_concrete(class) && allows_it)
    }

    #[php(pure, or_false)]
    fn get_file_name(this: &Object) -> Result<Option<Str>> {
        source(this, |source| Some(source.file.clone()))
    }

    #[php(pure, or_false)]
    fn get_start_line(this: &Object) -> Result<Option<i64>> {
        source(this, |source| Some(source.first_line.into()))
    }

    #[php(pure, or_false)]
    fn get_end_line(this: &Object) -> Result<Option<i64>> {
        source(this, |source| Some(source.last_line.into()))
    }

    #[php(pure, or_false)]
    fn get_doc_comment(this: &Object) -> Result<Option<Str>> {
        source(this, |source| source.doc_comment.clone())
    }

    #[php(pure, returns = "?ReflectionMethod")]
    fn get_constructor(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        let class = class(this)?;
        class.magic.construct.as_ref().map(|constructor| method::reflect(vm, class, constructor)).transpose()
    }

    #[php(pure)]
    fn has_method(this: &Object, name: &Str) -> Result<bool> {
        Ok(class(this)?.methods.get_folded_str(name).is_some())
    }

    #[php(pure, returns = "ReflectionMethod")]
    fn get_method(vm: &mut Vm, this: &Object, name: &Str) -> Result<Object> {
        let (class, object) = read(this, |mirror: &Mirror| (mirror.class, mirror.object.get()))?;
        if !object.is_null() {
            return method::reflect_given(vm, &object, name);
        }
        method::reflect(
            vm,
            class,
            class
                .methods
                .get_folded_str(name)
                .ok_or_else(|| failure(format!("Method {class}::{name}() does not exist")))?,
        )
    }

    #[php(pure)]
    fn get_methods(vm: &mut Vm, this: &Object, #[default(null)] filter: Option<i64>) -> Result<Array> {
        let class = class(this)?;
        let is_own =
            |method: &FunctionRef| !method.modifiers.contains(Modifiers::PRIVATE) || method.scope == Some(class);
        let mut reflectors = Array::with_capacity(class.methods.len());
        for method in class.methods.values().filter(|method| is_own(method) && passes(filter, method.modifiers)) {
            reflectors.push(method::reflect(vm, class, method)?);
        }
        Ok(reflectors)
    }

    #[php(pure)]
    fn has_property(this: &Object, name: &Str) -> Result<bool> {
        Ok(property::find(class(this)?, name).is_some() || dynamic_names(this)?.contains(name))
    }

    #[php(pure, returns = "ReflectionProperty")]
    fn get_property(vm: &mut Vm, this: &Object, name: &Str) -> Result<Object> {
        let (mut class, mut name) = (class(this)?, name.clone());
        if !Self::has_property(this, &name)? {
            if let Some(at) = name.windows(2).position(|pair| pair == b"::") {
                let base = class_named(vm, &Str::new(&name[..at].to_ascii_lowercase()))?;
                name = name.slice(at + 2..name.len());
                if !std::mem::replace(&mut class, base).is_a(base) {
                    let own = Self::get_name(this)?;
                    let message =
                        format!("Fully qualified property name {base}::${name} does not specify a base class of {own}");
                    return Err(failure(message).with_code(-1));
                }
            }
            property::find(class, &name).ok_or_else(|| failure(format!("Property {class}::${name} does not exist")))?;
        }
        property::reflect(vm, class, &name)
    }

    #[php(pure)]
    fn get_properties(vm: &mut Vm, this: &Object, #[default(null)] filter: Option<i64>) -> Result<Array> {
        let class = class(this)?;
        let mut reflectors = Array::with_capacity(class.properties.len());
        for property in properties(class).filter(|property| passes(filter, property.modifiers)) {
            reflectors.push(property::reflect_declared(vm, property)?);
        }
        for name in dynamic_names(this)?.iter().filter(|_| passes(filter, Modifiers::PUBLIC)) {
            reflectors.push(property::reflect(vm, class, name)?);
        }
        Ok(reflectors)
    }

    #[php(pure)]
    fn has_constant(this: &Object, name: &Str) -> Result<bool> {
        Ok(class(this)?.constants.get(name).is_some())
    }

    fn get_constants(vm: &mut Vm, this: &Object, #[default(null)] filter: Option<i64>) -> Result<Array> {
        let constants = class(this)?.constants.iter().filter(|(_, constant)| passes(filter, constant.decl.modifiers));
        constants.map(|(name, constant)| Ok((Key::Str(name.clone()), vm.class_constant_value(constant)?))).collect()
    }

    fn get_reflection_constants(vm: &mut Vm, this: &Object, #[default(null)] filter: Option<i64>) -> Result<Array> {
        let constants = class(this)?.constants.values().filter(|constant| passes(filter, constant.decl.modifiers));
        constants.map(|constant| constant::reflect(vm, "ReflectionClassConstant", constant).map(Value::from)).collect()
    }

    fn get_constant(vm: &mut Vm, this: &Object, name: &Str) -> Result<Value> {
        match class(this)?.constants.get(name) {
            Some(constant) => vm.class_constant_value(constant),
            None => {
                let message = "ReflectionClass::getConstant() for a non-existent constant is deprecated, \
                               use ReflectionClass::hasConstant() to check if the constant exists";
                vm.raise(Level::DEPRECATED, message).map(|()| Value::FALSE)
            }
        }
    }

    #[php(or_false, returns = "ReflectionClassConstant|false")]
    fn get_reflection_constant(vm: &mut Vm, this: &Object, name: &Str) -> Result<Option<Object>> {
        class(this)?
            .constants
            .get(name)
            .map(|constant| constant::reflect(vm, "ReflectionClassConstant", constant))
            .transpose()
    }

    #[php(pure)]
    fn get_interfaces(vm: &mut Vm, this: &Object) -> Result<Array> {
        reflect_all(vm, &class(this)?.interfaces)
    }

    #[php(pure)]
    fn get_interface_names(this: &Object) -> Result<Array> {
        Ok(names(&class(this)?.interfaces))
    }

    #[php(pure)]
    fn is_interface(this: &Object) -> Result<bool> {
        Ok(class(this)?.kind() == ClassKind::Interface)
    }

    fn get_traits(vm: &mut Vm, this: &Object) -> Result<Array> {
        reflect_all(vm, &class(this)?.traits)
    }

    #[php(pure)]
    fn get_trait_names(this: &Object) -> Result<Array> {
        Ok(names(&class(this)?.traits))
    }

    #[php(pure)]
    fn get_trait_aliases(this: &Object) -> Result<Array> {
        let class = class(this)?;
        let alias = |rule: &TraitRule| {
            let TraitRule::Alias { from, method, alias: Some(alias), .. } = rule else { return None };
            let from = from
                .as_ref()
                .or_else(|| Some(&class.traits.iter().find(|used| used.method(method).is_some())?.name))?;
            Some((Key::Str(alias.clone()), Value::from([from, &b"::"[..], method].concat())))
        };
        Ok(class.decl.trait_rules.iter().filter_map(alias).collect())
    }

    #[php(pure)]
    fn is_trait(this: &Object) -> Result<bool> {
        Ok(class(this)?.kind() == ClassKind::Trait)
    }

    #[php(pure, firm)]
    fn is_enum(this: &Object) -> Result<bool> {
        Ok(class(this)?.kind() == ClassKind::Enum)
    }

    #[php(pure)]
    fn is_abstract(this: &Object) -> Result<bool> {
        class(this).map(is_abstract)
    }

    #[php(pure)]
    fn is_final(this: &Object) -> Result<bool> {
        Ok(class(this)?.decl.modifiers.contains(Modifiers::FINAL))
    }

    #[php(pure, firm)]
    fn is_read_only(this: &Object) -> Result<bool> {
        Ok(class(this)?.decl.modifiers.contains(Modifiers::READONLY))
    }

    #[php(pure)]
    fn get_modifiers(this: &Object) -> Result<i64> {
        let plain = class(this)?.decl.modifiers & (Modifiers::ABSTRACT | Modifiers::FINAL);
        Ok(i64::from(plain.bits()) | if Self::is_read_only(this)? { READONLY_CLASS } else { 0 })
    }

    #[php(pure)]
    fn is_instance(vm: &mut Vm, this: &Object, object: &Object) -> Result<bool> {
        Ok(vm.class_of(object).is_a(class(this)?))
    }

    #[php(named)]
    fn new_instance(vm: &mut Vm, call: &Call, this: &Object, args: &[Value]) -> Result<Object> {
        Self::new_instance_args(vm, this, &spread(call, args))
    }

    fn new_instance_without_constructor(vm: &mut Vm, this: &Object) -> Result<Object> {
        let class = class(this)?;
        if class.builtin.is_some_and(|builtin| builtin.is_final && builtin.state.is_some()) {
            let refusal =
                "is an internal class marked as final that cannot be instantiated without invoking its constructor";
            return Err(failure(format!("Class {class} {refusal}")));
        }
        vm.instantiate(class)
    }

    #[php(returns = "?object")]
    fn new_instance_args(vm: &mut Vm, this: &Object, #[default([])] args: &Array) -> Result<Object> {
        let class = class(this)?;
        if !is_absent_or_public(&class.magic.construct) {
            return Err(failure(format!("Access to non-public constructor of class {class}")));
        }
        if class.magic.construct.is_none() && !args.is_empty() {
            return Err(failure(format!(
                "Class {class} does not have a constructor, so you cannot pass any constructor arguments"
            )));
        }
        vm.construct_with(class, args)
    }

    #[php(firm)]
    fn new_lazy_ghost(
        vm: &mut Vm,
        call: &Call,
        this: &Object,
        _initializer: Callable,
        #[default(0)] options: i64,
    ) -> Result<Object> {
        lazy::create(vm, call, class(this)?, Strategy::Ghost, options)
    }

    #[php(firm)]
    fn new_lazy_proxy(
        vm: &mut Vm,
        call: &Call,
        this: &Object,
        _factory: Callable,
        #[default(0)] options: i64,
    ) -> Result<Object> {
        lazy::create(vm, call, class(this)?, Strategy::Proxy, options)
    }

    #[php(firm)]
    fn reset_as_lazy_ghost(
        vm: &mut Vm,
        call: &Call,
        this: &Object,
        object: &Object,
        _initializer: Callable,
        #[default(0)] options: i64,
    ) -> Result<()> {
        lazy::reset(vm, call, class(this)?, object, Strategy::Ghost, options)
    }

    #[php(firm)]
    fn reset_as_lazy_proxy(
        vm: &mut Vm,
        call: &Call,
        this: &Object,
        object: &Object,
        _factory: Callable,
        #[default(0)] options: i64,
    ) -> Result<()> {
        lazy::reset(vm, call, class(this)?, object, Strategy::Proxy, options)
    }

    #[php(firm)]
    fn initialize_lazy_object(vm: &mut Vm, this: &Object, object: &Object) -> Result<Object> {
        lazy::check_instance(vm, class(this)?, object)?;
        vm.realize(object)
    }

    #[php(firm)]
    fn is_uninitialized_lazy_object(vm: &mut Vm, this: &Object, object: &Object) -> Result<bool> {
        lazy::check_instance(vm, class(this)?, object)?;
        Ok(Laziness::of(object).is_some_and(|laziness| laziness.instance.is_none()))
    }

    #[php(firm)]
    fn mark_lazy_object_as_initialized(vm: &mut Vm, this: &Object, object: &Object) -> Result<Object> {
        lazy::check_instance(vm, class(this)?, object)?;
        vm.mark_initialized(object).map(|()| behind_proxies(object))
    }

    #[php(firm, returns = "?callable")]
    fn get_lazy_initializer(vm: &mut Vm, this: &Object, object: &Object) -> Result<Value> {
        lazy::check_instance(vm, class(this)?, object)?;
        Ok(Laziness::of(object).map(|laziness| laziness.initializer).into())
    }

    #[php(pure, or_false, returns = "ReflectionClass|false")]
    fn get_parent_class(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        class(this)?.parent.map(|parent| reflect(vm, parent)).transpose()
    }

    #[php(pure)]
    fn is_subclass_of(
        vm: &mut Vm,
        this: &Object,
        #[name("class")]
        #[ty("ReflectionClass|string")]
        other: &Value,
    ) -> Result<bool> {
        let base = other.as_object().map_or_else(|| class_given(vm, other), class)?;
        class(this).map(|class| class != base && class.is_a(base))
    }

    fn get_static_properties(vm: &mut Vm, this: &Object) -> Result<Array> {
        let mut values = Array::new();
        vm.initialize_class(class(this)?)?;
        for property in properties(class(this)?).filter(|property| property.is_static()) {
            if let Some(value) = property::static_value(vm, property)? {
                values.set(&property.name, value);
            }
        }
        Ok(values)
    }

    fn get_static_property_value(
        vm: &mut Vm,
        this: &Object,
        name: &Str,
        #[optional] default: Option<&Value>,
    ) -> Result<Value> {
        let class = class(this)?;
        match (static_property(class, name), default) {
            (Some(property), _) => property::static_value(vm, property)?.or(default.cloned()).ok_or_else(|| {
                Error::error(format!(
                    "Typed property {}::${name} must not be accessed before initialization",
                    property.class
                ))
            }),
            (None, Some(default)) => Ok(default.clone()),
            (None, None) => Err(failure(format!("Property {class}::${name} does not exist"))),
        }
    }

    fn set_static_property_value(vm: &mut Vm, this: &Object, name: &Str, value: &Value) -> Result<()> {
        let class = class(this)?;
        let property = static_property(class, name)
            .ok_or_else(|| failure(format!("Class {class} does not have a property named {name}")))?;
        property::set_static_value(vm, property, value.clone())
    }

    fn get_default_properties(vm: &mut Vm, this: &Object) -> Result<Array> {
        let (statics, others): (Vec<_>, Vec<_>) = properties(class(this)?).partition(|property| property.is_static());
        let with_default = statics.into_iter().chain(others).filter(|property| property::has_default(property));
        with_default
            .map(|property| Ok((Key::Str(property.name.clone()), property::default_value(vm, property)?)))
            .collect()
    }

    #[php(alias = "isIterateable")]
    fn is_iterable(vm: &mut Vm, this: &Object) -> Result<bool> {
        Ok(is_iterable(vm, class(this)?))
    }

    #[php(pure)]
    fn implements_interface(
        vm: &mut Vm,
        this: &Object,
        #[ty("ReflectionClass|string")] interface: &Value,
    ) -> Result<bool> {
        let interface = match (interface.as_object(), interface.as_str().cloned().unwrap_or_default()) {
            (Some(reflector), _) => class(reflector)?,
            (None, name) => {
                vm.class_named(&name, true)?.ok_or_else(|| failure(format!("Interface \"{name}\" does not exist")))?
            }
        };
        if interface.kind() != ClassKind::Interface {
            return Err(failure(format!("{interface} is not an interface")));
        }
        Ok(class(this)?.is_a(interface))
    }

    #[php(returns = "?ReflectionExtension")]
    fn get_extension(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        let name = extension::of_class(vm, class(this)?);
        extension::reflect(vm, name)
    }

    #[php(or_false)]
    fn get_extension_name(vm: &mut Vm, this: &Object) -> Result<Option<&'static str>> {
        Ok(extension::of_class(vm, class(this)?))
    }

    #[php(pure)]
    fn in_namespace(this: &Object) -> Result<bool> {
        Ok(!Self::get_namespace_name(this)?.is_empty())
    }

    #[php(pure)]
    fn get_namespace_name(this: &Object) -> Result<Str> {
        Ok(split_name(&class(this)?.name).0)
    }

    #[php(pure)]
    fn get_short_name(this: &Object) -> Result<Str> {
        Ok(split_name(&class(this)?.name).1)
    }

    #[php(firm)]
    fn get_attributes(
        vm: &mut Vm,
        this: &Object,
        #[default(null)] name: Option<&Str>,
        #[default(0)] flags: i64,
    ) -> Result<Array> {
        let class = class(this)?;
        attribute::list(vm, &class.decl.attributes, AttributeTargets::CLASS, Some(class), name, flags)
    }
}

struct ReflectionObject;

#[php_class(stateless, extends = "ReflectionClass")]
impl ReflectionObject {
    fn __construct(vm: &mut Vm, this: &Object, object: &Object) {
        construct(this, vm.class_of(object), Some(object));
    }
}

php_exports! {
    classes: ReflectionClass, ReflectionObject;
}

//! Preparing a class for use, and making and cloning its objects.

use std::cell::{Cell, OnceCell, RefCell};

use hathi_bytecode::{ClassKind, Initializer, Modifiers};
use hathi_heap::{Array, ClassId, Object, Template, Value};

use crate::calls::scope_name;
use crate::class::{ClassFlags, Members, Storage};
use crate::{ClassRef, Error, FunctionRef, Property, Result, Vm};

/// What the VM learns about a class as the program runs.
#[derive(Default)]
pub(crate) struct ClassState {
    /// By class id: whether that class is this one or a subtype, once that has been asked.
    subtypes: RefCell<Vec<Option<bool>>>,
    /// Set once constants, defaults and static properties have their values.
    pub template: OnceCell<Template>,
    pub has_statics: Cell<bool>,
    protocols: OnceCell<Protocols>,
    pub listed: OnceCell<Box<[&'static Property]>>,
    /// Of the array that has every slot under its mangled name, once one has been made.
    pub slots_shape: OnceCell<hathi_heap::ShapeId>,
}

/// The engine's interfaces that a class has, with their methods.
pub(crate) struct Protocols {
    pub is_throwable: bool,
    pub array_access: Option<ArrayAccess>,
    pub iteration: Iteration,
    /// The method of a `Countable`.
    pub count: Option<FunctionRef>,
}

pub(crate) struct ArrayAccess {
    pub get: FunctionRef,
    pub set: FunctionRef,
    pub exists: FunctionRef,
    pub unset: FunctionRef,
}

pub(crate) enum Iteration {
    Properties,
    Generator,
    Aggregate(FunctionRef),
    Iterator {
        rewind: FunctionRef,
        valid: FunctionRef,
        current: FunctionRef,
        key: FunctionRef,
        next: FunctionRef,
        is_builtin: bool,
    },
}

impl Iteration {
    /// A method that each step of an `Iterator` calls, found without a look-up.
    pub(crate) fn method(&self, name: &[u8]) -> Option<&FunctionRef> {
        let Iteration::Iterator { valid, current, key, next, .. } = self else { return None };
        match name {
            b"valid" => Some(valid),
            b"current" => Some(current),
            b"key" => Some(key),
            b"next" => Some(next),
            _ => None,
        }
    }
}

impl ClassState {
    #[inline(always)]
    pub fn admits(&self, class: ClassId) -> Option<bool> {
        // SAFETY: the borrow ends here.
        #[allow(unsafe_code)]
        unsafe { &*self.subtypes.as_ptr() }.get(class.index()).copied().flatten()
    }
}

impl crate::Class {
    pub fn is_generator(&self) -> bool {
        matches!(self.protocols().iteration, Iteration::Generator)
    }

    pub(crate) fn protocols(&self) -> &Protocols {
        self.state.protocols.get_or_init(|| {
            let has = |name: &str| self.interfaces.iter().any(|interface| interface.name == name).then_some(());
            let method = |name: &str| self.method(name.as_bytes()).cloned();
            let array_access = || {
                let (get, set) = (method("offsetGet")?, method("offsetSet")?);
                has("ArrayAccess").and(Some(ArrayAccess {
                    get,
                    set,
                    exists: method("offsetExists")?,
                    unset: method("offsetUnset")?,
                }))
            };
            let iteration = || match has("Iterator") {
                Some(()) if self.name == "Generator" => Some(Iteration::Generator),
                Some(()) => {
                    let (rewind, valid, current) = (method("rewind")?, method("valid")?, method("current")?);
                    let (key, next) = (method("key")?, method("next")?);
                    let is_builtin =
                        [&rewind, &valid, &current, &key, &next].iter().all(|method| method.builtin.is_some());
                    Some(Iteration::Iterator { rewind, valid, current, key, next, is_builtin })
                }
                None => has("IteratorAggregate").and(method("getIterator")).map(Iteration::Aggregate),
            };
            Protocols {
                is_throwable: has("Throwable").is_some(),
                array_access: array_access(),
                iteration: iteration().unwrap_or(Iteration::Properties),
                count: has("Countable").and_then(|()| method("count")),
            }
        })
    }
}

impl Vm {
    /// Gives a class its members, which ends its linking.
    pub(crate) fn complete_class(&mut self, class: ClassRef, members: Members) {
        let index = members.id.index();
        if self.symbols.by_id.len() <= index {
            self.symbols.by_id.resize(index + 1, None);
        }
        self.symbols.by_id[index] = Some(class);
        class.members.get_or_init(|| members);
        self.check_assumptions(class);
    }

    #[inline]
    pub fn instance_of(&self, object: &Object, class: ClassRef) -> bool {
        class.state.admits(object.class_id()).unwrap_or_else(|| self.learn_subtype(self.class_of(object), class))
    }

    pub(crate) fn has_supertype(&self, subtype: ClassRef, class: ClassRef) -> bool {
        class.state.admits(subtype.id).unwrap_or_else(|| self.learn_subtype(subtype, class))
    }

    #[cold]
    fn learn_subtype(&self, subtype: ClassRef, class: ClassRef) -> bool {
        let (index, answer) = (subtype.id.index(), subtype.is_a(class));
        let mut subtypes = class.state.subtypes.borrow_mut();
        if subtypes.len() <= index {
            subtypes.resize(index + 1, None);
        }
        subtypes[index] = Some(answer);
        answer
    }

    /// Evaluates the class's constants, defaults and static properties, if that has not been done.
    #[inline]
    pub fn initialize_class(&mut self, class: ClassRef) -> Result<&'static Template> {
        match class.state.template.get() {
            Some(template) => Ok(template),
            // A built-in class runs no PHP code, and `Error` must be usable when the stack has run out.
            None if class.builtin.is_some() => self.evaluate_class(class),
            None => self.deeper(|vm| vm.evaluate_class(class)),
        }
    }

    #[cold]
    fn evaluate_class(&mut self, class: ClassRef) -> Result<&'static Template> {
        let inherited =
            class.parent.map(|parent| self.initialize_class(parent).map(|template| (parent, template))).transpose()?;
        for &constant in class.constants.values().filter(|constant| !constant.is_being_evaluated.get()) {
            self.class_constant_value(constant)?;
        }
        let mut defaults = Vec::with_capacity(class.slots.len());
        for (slot, &property) in class.slots.iter().enumerate() {
            let is_inherited = |(parent, _): &(ClassRef, _)| {
                parent.slots.get(slot).is_some_and(|&theirs| std::ptr::eq(theirs, property))
            };
            defaults.push(match inherited.filter(is_inherited) {
                Some((_, template)) => template.get(slot as u32),
                None => self.default_value(property)?,
            });
        }
        for property in
            class.properties.values().filter(|property| property.class == class && !class.state.has_statics.get())
        {
            if let Storage::Static(value) = &property.storage {
                value.replace(self.default_value(property)?);
            }
        }
        class.state.has_statics.set(true);
        Ok(class.state.template.get_or_init(|| Template::new(class.id, defaults)))
    }

    /// What a property starts as.
    pub fn default_value(&mut self, property: &Property) -> Result<Value> {
        match &property.decl.default {
            None if property.ty.is_some() => Ok(Value::UNINIT),
            None => Ok(Value::NULL),
            Some(Initializer::Value(value)) => Ok(value.clone()),
            Some(initializer) => {
                let value = self.evaluate(initializer, Some(property.class))?;
                self.coerce_for_property(property, value, true)
            }
        }
    }

    /// A new object, with no constructor called.
    pub fn instantiate(&mut self, class: ClassRef) -> Result<Object> {
        if class.kind() != ClassKind::Class || class.decl.modifiers.contains(Modifiers::ABSTRACT) {
            let kind = if class.kind() == ClassKind::Class { "abstract class" } else { class.kind_name() };
            return Err(Error::error(format!("Cannot instantiate {kind} {class}")));
        }
        let object = Object::new(self.initialize_class(class)?);
        if class.protocols().is_throwable {
            crate::classes::throwable::record_origin(self, &object);
        }
        Ok(object)
    }

    /// A new object with no property set, and no check that the class may have one.
    pub(crate) fn allocate_blank(&self, class: ClassRef) -> Object {
        Object::new(&Template::new(class.id, class.slots.iter().map(|_| Value::UNINIT)))
    }

    /// A `stdClass` with these properties, whose keys are all strings.
    pub fn std_object(&mut self, properties: Array) -> Result<Object> {
        let class = self.builtin_class("stdClass");
        let object = Object::new(self.initialize_class(class)?);
        object.set_dynamic_properties(properties);
        Ok(object)
    }

    /// `clone($object, $with)`
    pub fn clone_object(&mut self, object: &Object, with: &Array) -> Result<Object> {
        let (class, scope) = (self.class_of(object), self.scope());
        if class.flags.contains(ClassFlags::UNCLONEABLE) || class.kind() == ClassKind::Enum {
            return Err(Error::error(format!("Trying to clone an uncloneable object of class {class}")));
        }
        if let Some(method) = class.magic.clone.as_ref().filter(|method| !method.is_visible_from(scope)) {
            let visibility = method.modifiers.visibility_name();
            return Err(Error::error(format!("Call to {visibility} method {method}() from {}", scope_name(scope))));
        }
        self.realize(object)?;
        if let Some(laziness) = crate::lazy::Laziness::of(object) {
            return self.clone_proxy(object, &laziness, with);
        }
        let copy = object.duplicate();
        if let Some(hook) = class.hooks.clone {
            hook(self, object, &copy)?;
        }
        if let Some(method) = &class.magic.clone {
            self.while_reinitializable(&copy, |vm| vm.call_on(&copy, method, []).map(drop))?;
        }
        if !with.is_empty() {
            self.while_reinitializable(&copy, |vm| {
                with.iter().try_for_each(|(name, value)| match value.copy_element() {
                    value if value.as_reference().is_some() => {
                        Err(Error::error("Cannot assign by reference when cloning with updated properties"))
                    }
                    value => vm.write_property(&copy, &name.into_str(), value, scope).map(drop),
                })
            })?;
        }
        Ok(copy)
    }
}

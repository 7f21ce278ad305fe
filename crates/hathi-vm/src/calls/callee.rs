//! What each kind of call expression calls.

use std::rc::Rc;

use hathi_bytecode::{ClassKind, HookKind, Modifiers};
use hathi_heap::{Object, Shown, Str, Value, View};

use crate::callable::{NoMethod, split_method_name};
use crate::frame::{Frame, FrameFlags};
use crate::{Callable, ClassRef, Error, FunctionRef, Level, Result, Vm};

const MAX_FORWARDS: usize = 1000;

/// "global scope" or "scope Name".
pub(crate) fn scope_name(scope: Option<ClassRef>) -> String {
    scope.map_or("global scope".into(), |scope| format!("scope {scope}"))
}

fn call_fault(fault: NoMethod, class: ClassRef, name: &Str, scope: Option<ClassRef>) -> Error {
    Error::error(match fault {
        NoMethod::Missing => format!("Call to undefined method {class}::{name}()"),
        NoMethod::Hidden(method) => {
            let (visibility, class) = (method.modifiers.visibility_name(), method.scope.unwrap_or(class));
            format!("Call to {visibility} method {class}::{name}() from {}", scope_name(scope))
        }
        NoMethod::Abstract(method) if !method.name.eq_ignore_ascii_case(name) => {
            format!("Cannot call abstract method {class}::{name}()")
        }
        NoMethod::Abstract(method) => format!("Cannot call abstract method {method}()"),
        NoMethod::NotStatic(method) => format!("Non-static method {method}() cannot be called statically"),
    })
}

fn method_name(name: &Value) -> Result<&Str> {
    name.as_str().ok_or_else(|| Error::error("Method name must be a string"))
}

impl Vm {
    /// `name(…)`, trying the global `fallback` next.
    pub(crate) fn function_callee(&mut self, name: &Str, fallback: Option<&Str>) -> Result<FunctionRef> {
        self.find_function(name)
            .or_else(|| self.find_function(fallback?))
            .ok_or_else(|| Error::error(format!("Call to undefined function {name}()")))
    }

    /// `$object->name(…)`
    pub(crate) fn method_callee(&mut self, object: &Value, name: &Value) -> Result<Callable> {
        let name = method_name(name)?;
        let Some(object) = object.as_object() else {
            return Err(Error::error(format!("Call to a member function {name}() on {}", self.value_name(object))));
        };
        self.refuse_incomplete(object, "call a method")?;
        let scope = self.scope();
        self.find_method(object, name, scope).or_else(|fault| {
            let inner = |outer: &Object| self.class_of(outer).hooks.forward?(outer);
            // The chain is bounded, since objects may forward to each other.
            let chain = std::iter::successors(inner(object), inner)
                .take(MAX_FORWARDS)
                .filter(|_| matches!(fault, NoMethod::Missing));
            let forwarded = { chain }.find_map(|inner| self.find_method(&inner, name, scope).ok());
            forwarded.ok_or_else(|| call_fault(fault, self.class_of(object), name, scope))
        })
    }

    /// `class::name(…)`. With `forwards`, as for `self` and `parent`, `static` keeps its meaning.
    pub(crate) fn static_callee(&mut self, class: ClassRef, name: &Value, forwards: bool) -> Result<Callable> {
        let (name, scope) = (method_name(name)?, self.scope());
        let this = self.this().filter(|this| self.class_of(this).is_a(class));
        if name.eq_ignore_ascii_case(b"__construct") {
            let constructor = class.magic.construct.as_ref().ok_or_else(|| Error::error("Cannot call constructor"))?;
            if constructor.modifiers.contains(Modifiers::PRIVATE) && this.is_some() && constructor.scope != scope {
                return Err(Error::error(format!("Cannot call private {class}::__construct()")));
            }
        }
        let called = self.called_class().filter(|_| forwards).unwrap_or(class);
        self.checked_static_callee(class, name, this.as_ref(), called)
    }

    fn checked_static_callee(
        &mut self,
        class: ClassRef,
        name: &Str,
        this: Option<&Object>,
        called: ClassRef,
    ) -> Result<Callable> {
        let scope = self.scope();
        let implied =
            class.hooks.implied_object.filter(|_| this.is_none()).map_or(Ok(None), |make| make(self, class, name))?;
        let callee = self
            .find_static_method(class, name, scope, this.or(implied.as_ref()), called)
            .map_err(|fault| call_fault(fault, class, name, scope))?;

        if class.kind() == ClassKind::Trait {
            let name = callee.magic_name.as_ref().unwrap_or(&callee.function.name);
            let message = format!(
                "Calling static trait method {class}::{name} is deprecated, it should only be called on a class using the trait"
            );
            self.raise(Level::DEPRECATED, message)?;
        }
        Ok(callee)
    }

    /// `$target(…)`
    pub(crate) fn dynamic_callee(&mut self, target: &Value) -> Result<Callable> {
        let on_class = |vm: &mut Vm, class: &[u8], method: &Str| {
            let class = vm.require_class(class)?;
            if class.method(method).is_none()
                && class.magic.call.is_some()
                && vm.this().is_some_and(|this| vm.instance_of(&this, class))
            {
                return Err(Error::error(format!("Non-static method {class}::{method}() cannot be called statically")));
            }
            vm.checked_static_callee(class, method, None, class)
        };
        match target.view() {
            View::Object(object) => self
                .invocation(object)
                .ok_or_else(|| Error::error(format!("Object of type {} is not callable", self.class_of(object)))),
            View::Str(name) => match split_method_name(name) {
                Some((class, method)) => on_class(self, class, &Str::new(method)),
                None => Ok(Callable::of_static(self.function_callee(name, None)?, None)),
            },
            View::Array(array) if array.len() == 2 => {
                let [Some(target), Some(method)] = [0, 1].map(|index| array.get(index).map(|part| part.deref_value()))
                else {
                    return Err(Error::error("Array callback has to contain indices 0 and 1"));
                };
                match (target.view(), method.as_str()) {
                    (View::Str(class), Some(method)) => on_class(self, class, method),
                    (View::Object(_), Some(_)) => self.method_callee(&target, &method),
                    (View::Str(_) | View::Object(_), None) => {
                        Err(Error::error("Second array member is not a valid method"))
                    }
                    _ => Err(Error::error("First array member is not a valid class name or object")),
                }
            }
            View::Array(_) => Err(Error::error("Array callback must have exactly two elements")),
            _ => Err(Error::error(format!("Value of type {} is not callable", self.type_name(target)))),
        }
    }

    /// `new class(…)`: makes the object, and the header of its constructor's frame.
    pub(crate) fn constructor_header(&mut self, class: ClassRef) -> Result<Frame> {
        if let Some(refusal) = class.hooks.refuses_new {
            return Err(Error::error(refusal()));
        }
        let object = self.instantiate(class)?;
        let constructor = class.magic.construct.as_ref().unwrap_or(&self.implicit.constructor);
        let header = Frame::new(Rc::as_ptr(constructor), Some(object), None, FrameFlags::CONSTRUCTOR);
        let scope = self.scope();
        if !constructor.is_visible_from(scope) {
            let visibility = constructor.modifiers.visibility_name();
            return Err(Error::error(format!("Call to {visibility} {constructor}() from {}", scope_name(scope))));
        }
        Ok(header)
    }

    /// `parent::$name::get(…)` or `::set(…)`: the parent's hook, or plain access if it has none.
    pub(crate) fn parent_hook(&mut self, name: &Str, kind: HookKind) -> Result<Callable> {
        let orphan = || Error::error("Cannot use \"parent\" when current class scope has no parent");
        let parent = self.scope().and_then(|scope| scope.parent).ok_or_else(orphan)?;
        let property = parent
            .properties
            .get_str(name)
            .ok_or_else(|| Error::error(format!("Undefined property {parent}::${}", Shown(name))))?;
        if property.modifiers.contains(Modifiers::PRIVATE) {
            return Err(Error::error(format!("Cannot access private property {parent}::${name}")));
        }
        let this = self.require_this()?;
        let hook = if kind == HookKind::Get { &property.get } else { &property.set };
        Ok(Callable::of_method(hook.clone().unwrap_or_else(|| self.implicit.hook(property, kind)), this))
    }
}

//! What can be called, and finding it from a name, an array or an object.

use std::rc::Rc;

use hathi_heap::{Object, Shown, Str, Value, View};

use crate::classes::Closure;
use crate::{ClassRef, FunctionRef, Level, Result, Vm};

/// A function together with what it is called on.
#[derive(Clone)]
pub struct Callable {
    pub function: FunctionRef,
    pub this: Option<Object>,
    /// What `static` means when there is no `this`.
    pub called: Option<ClassRef>,
    /// The `Closure` that holds the function's captured and static variables.
    pub closure: Option<Object>,
    /// The name that was asked for, if the function is the `__call` or `__callStatic` that stands in for it.
    pub magic_name: Option<Str>,
}

impl Callable {
    /// A function, or a static method called on `called`.
    pub fn of_static(function: FunctionRef, called: Option<ClassRef>) -> Callable {
        Callable { function, this: None, called, closure: None, magic_name: None }
    }

    /// A method that is not static.
    pub fn of_method(function: FunctionRef, this: Object) -> Callable {
        Callable { this: Some(this), ..Callable::of_static(function, None) }
    }
}

impl PartialEq for Callable {
    fn eq(&self, other: &Callable) -> bool {
        let id = |object: &Option<Object>| object.as_ref().map(Object::id);
        Rc::ptr_eq(&self.function, &other.function)
            && (id(&self.this), id(&self.closure), self.called) == (id(&other.this), id(&other.closure), other.called)
            && self.magic_name == other.magic_name
    }
}

/// Why a method cannot be called. A call and a callback word these differently.
pub(crate) enum NoMethod {
    Missing,
    Hidden(FunctionRef),
    Abstract(FunctionRef),
    NotStatic(FunctionRef),
}

/// The code that asks for a callback.
struct Asker {
    scope: Option<ClassRef>,
    called: Option<ClassRef>,
    this: Option<Object>,
    warns: bool,
}

/// A class named in a callback, with the class and the object that its method is called on.
struct Receiver {
    class: ClassRef,
    called: ClassRef,
    this: Option<Object>,
}

/// A callback, or the end of the sentence "must be a valid callback, …".
type Found<T> = Result<Result<T, String>>;

impl crate::Class {
    /// The method that a call on one of its objects finds from `scope`, visible or not.
    pub fn method_from(&'static self, name: &Str, scope: Option<ClassRef>) -> Option<&'static FunctionRef> {
        let mut method = self.methods.get_folded_str(name);
        // A private method of the calling class hides whatever a subclass has of that name.
        if let Some(scope) =
            scope.filter(|&scope| method.is_some_and(|method| method.scope != Some(scope)) && self.is_a(scope))
        {
            let is_own_private = |own: &&FunctionRef| {
                own.scope == Some(scope) && own.modifiers.contains(hathi_bytecode::Modifiers::PRIVATE)
            };
            method = scope.methods.get_folded_str(name).filter(is_own_private).or(method);
        }
        method
    }
}

/// Splits `Class::method`.
pub(crate) fn split_method_name(name: &[u8]) -> Option<(&[u8], &[u8])> {
    let at = memchr::memrchr(b':', name).filter(|&at| at > 0 && name[at - 1] == b':')?;
    Some((&name[..at - 1], &name[at + 1..]))
}

impl Vm {
    /// The method that `$object->name()` calls from `scope`.
    pub(crate) fn find_method(
        &self,
        object: &Object,
        name: &Str,
        scope: Option<ClassRef>,
    ) -> Result<Callable, NoMethod> {
        let class = self.class_of(object);
        let method = class.method_from(name, scope);
        match (method, &class.magic.call) {
            (Some(method), _) if method.is_visible_from(scope) => Ok(self.bind_method(method, object)),
            (_, Some(call)) => Ok(Callable { magic_name: Some(name.clone()), ..self.bind_method(call, object) }),
            (Some(method), None) => Err(NoMethod::Hidden(method.clone())),
            (None, None) => Err(NoMethod::Missing),
        }
    }

    /// The method called on the object, or on its class if it is static.
    pub fn bind_method(&self, method: &FunctionRef, object: &Object) -> Callable {
        match method.is_static() {
            true => Callable::of_static(method.clone(), Some(self.class_of(object))),
            false => Callable::of_method(method.clone(), object.clone()),
        }
    }

    /// The method that `class::name()` calls from `scope`, where `this` is an instance of the class if there is one.
    pub(crate) fn find_static_method(
        &self,
        class: ClassRef,
        name: &Str,
        scope: Option<ClassRef>,
        this: Option<&Object>,
        called: ClassRef,
    ) -> Result<Callable, NoMethod> {
        let method = class.method(name);
        if let Some(method) = method.filter(|method| method.is_visible_from(scope)) {
            return match this {
                _ if method.is_abstract() => Err(NoMethod::Abstract(method.clone())),
                _ if method.is_static() => Ok(Callable::of_static(method.clone(), Some(called))),
                Some(this) => Ok(Callable::of_method(method.clone(), this.clone())),
                None => Err(NoMethod::NotStatic(method.clone())),
            };
        }
        let on_object = this
            .filter(|_| class.magic.call.is_some())
            .and_then(|this| Some(Callable::of_method(self.class_of(this).magic.call.clone()?, this.clone())));
        match on_object.or_else(|| Some(Callable::of_static(class.magic.call_static.clone()?, Some(called)))) {
            Some(magic) if magic.function.is_abstract() => Err(NoMethod::Abstract(magic.function)),
            Some(magic) => Ok(Callable { magic_name: Some(name.clone()), ..magic }),
            None => Err(method.cloned().map_or(NoMethod::Missing, NoMethod::Hidden)),
        }
    }

    /// What `$object()` calls.
    pub(crate) fn invocation(&mut self, object: &Object) -> Option<Callable> {
        let class = self.class_of(object);
        if class == self.builtin_class("Closure") {
            return Some(Closure::callable(object));
        }
        class.magic.invoke.as_ref().map(|invoke| self.bind_method(invoke, object))
    }

    /// Resolves a callback as the nearest PHP code sees it. The inner error says why it is not one.
    pub fn callable(&mut self, value: &Value) -> Found<Callable> {
        self.resolve_callback(value, true)
    }

    /// Whether a value fits the type `callable`. A built-in warns only once it resolves the callback.
    pub(crate) fn fits_callable(&mut self, value: &Value) -> Result<bool> {
        let warns = self.running_function().is_some_and(|function| function.builtin.is_none());
        Ok(self.resolve_callback(value, warns)?.is_ok())
    }

    fn resolve_callback(&mut self, value: &Value, warns: bool) -> Found<Callable> {
        let refuse = |reason: &str| Ok(Err(reason.to_owned()));
        let asker = |vm: &Vm| Asker { scope: vm.user_scope(), called: vm.called_class(), this: vm.this(), warns };
        match value.view() {
            View::Object(object) => Ok(self.invocation(object).ok_or_else(|| "no array or string given".into())),
            View::Ref(reference) => self.resolve_callback(&reference.get(), warns),
            View::Str(name) => match split_method_name(name) {
                None => Ok(self
                    .function_named(name)
                    .map(|function| Callable::of_static(function, None))
                    .ok_or_else(|| format!("function \"{name}\" not found or invalid function name"))),
                Some(([], _)) => refuse("invalid function name"),
                Some((class, method)) => {
                    let asker = asker(self);
                    let receiver = self.callback_class(&Str::new(class), &asker, asker.scope)?;
                    Ok(receiver.and_then(|receiver| self.callback_method(&receiver, &Str::new(method), &asker)))
                }
            },
            View::Array(array) if array.len() == 2 => {
                let [Some(target), Some(method)] = [0, 1].map(|index| array.get(index).map(|part| part.deref_value()))
                else {
                    return refuse("array callback has to contain indices 0 and 1");
                };
                if let (Some(object), Some(method)) = (target.as_object(), method.as_str())
                    && split_method_name(method).is_none()
                {
                    let found = self.find_method(object, method, self.user_scope());
                    return Ok(found.map_err(|fault| callback_fault(fault, self.class_of(object), method)));
                }
                let asker = asker(self);
                match (target.view(), method.as_str()) {
                    (View::Object(object), Some(method)) => {
                        let class = self.class_of(object);
                        self.callback_member(
                            Receiver { class, called: class, this: Some(object.clone()) },
                            method,
                            asker,
                        )
                    }
                    (View::Str(class), Some(method)) => match self.callback_class(class, &asker, asker.scope)? {
                        Ok(receiver) => self.callback_member(receiver, method, asker),
                        Err(reason) => Ok(Err(reason)),
                    },
                    (View::Object(_) | View::Str(_), None) => refuse("second array member is not a valid method"),
                    _ => refuse("first array member is not a valid class name or object"),
                }
            }
            View::Array(_) => refuse("array callback must have exactly two members"),
            _ => refuse("no array or string given"),
        }
    }

    fn callback_class(&mut self, name: &Str, asker: &Asker, scope: Option<ClassRef>) -> Found<Receiver> {
        let keyword =
            ["self", "parent", "static"].into_iter().find(|keyword| name.eq_ignore_ascii_case(keyword.as_bytes()));
        let class = match (keyword, scope) {
            (None, _) => match self.class_named(name, true)? {
                Some(class) => class,
                None => return Ok(Err(format!("class \"{}\" not found", Shown(name)))),
            },
            (Some(keyword), None) => {
                return Ok(Err(format!("cannot access \"{keyword}\" when no class scope is active")));
            }
            (Some("parent"), Some(scope)) => match scope.parent {
                Some(parent) => parent,
                None => return Ok(Err("cannot access \"parent\" when current class scope has no parent".into())),
            },
            (Some("static"), Some(scope)) => asker.called.unwrap_or(scope),
            (Some(_), Some(scope)) => scope,
        };
        if let Some(keyword) = keyword.filter(|_| asker.warns) {
            self.raise(Level::DEPRECATED, format!("Use of \"{keyword}\" in callables is deprecated"))?;
        }
        let this = asker.this.clone().filter(|this| self.class_of(this).is_a(class));
        let called = asker.called.filter(|called| called.is_a(class) && (keyword.is_some() || this.is_some()));
        Ok(Ok(Receiver { class, called: called.unwrap_or(class), this }))
    }

    /// The second member of an array callback, which may name an ancestor too.
    fn callback_member(&mut self, mut receiver: Receiver, name: &Str, asker: Asker) -> Found<Callable> {
        let Some((ancestor, method)) = split_method_name(name) else {
            return Ok(self.callback_method(&receiver, name, &asker));
        };
        let (class, warns) = (receiver.class, asker.warns);
        let asker = Asker { warns: false, ..asker };
        receiver.class = match self.callback_class(&Str::new(ancestor), &asker, Some(class))? {
            Ok(ancestor) if class.is_a(ancestor.class) => ancestor.class,
            Ok(other) => return Ok(Err(format!("class {class} is not a subclass of {}", other.class))),
            Err(reason) => return Ok(Err(reason)),
        };
        if warns {
            self.raise(Level::DEPRECATED, format!("Callables of the form [\"{class}\", \"{name}\"] are deprecated"))?;
        }
        Ok(self.callback_method(&receiver, &Str::new(method), &asker))
    }

    fn callback_method(&self, receiver: &Receiver, name: &Str, asker: &Asker) -> Result<Callable, String> {
        self.find_static_method(receiver.class, name, asker.scope, receiver.this.as_ref(), receiver.called)
            .map_err(|fault| callback_fault(fault, receiver.class, name))
    }

    /// The name that `is_callable` gives for a value.
    pub fn callable_name(&mut self, value: &Value) -> Result<Str> {
        let qualified = |class: &[u8], method: &[u8]| Ok(Str::concat(&[class, b"::", method])?);
        match value.view() {
            View::Ref(reference) => self.callable_name(&reference.get()),
            View::Object(object) if self.class_of(object) == self.builtin_class("Closure") => {
                let Callable { function, magic_name, .. } = Closure::callable(object);
                match function.scope.filter(|_| !function.is_closure()) {
                    Some(class) => qualified(&class.name, magic_name.as_ref().unwrap_or(&function.name)),
                    None => Ok(function.name.clone()),
                }
            }
            View::Object(object) => qualified(&self.class_of(object).name, b"__invoke"),
            View::Array(array) => {
                let [target, method] =
                    [0, 1].map(|index| array.get(index).map_or(Value::NULL, |part| part.deref_value()));
                match (target.view(), method.as_str().filter(|_| array.len() == 2)) {
                    (View::Str(class), Some(method)) => qualified(class, method),
                    (View::Object(object), Some(method)) => qualified(&self.class_of(object).name, method),
                    _ => Ok("Array".into()),
                }
            }
            _ => self.to_str(value),
        }
    }
}

fn callback_fault(fault: NoMethod, class: ClassRef, name: &Str) -> String {
    match fault {
        NoMethod::Missing => format!("class {class} does not have a method \"{name}\""),
        NoMethod::Hidden(method) => {
            format!("cannot access {} method {class}::{name}()", method.modifiers.visibility_name())
        }
        NoMethod::Abstract(method) => format!("cannot call abstract method {class}::{}()", method.name),
        NoMethod::NotStatic(method) => {
            format!("non-static method {class}::{}() cannot be called statically", method.name)
        }
    }
}

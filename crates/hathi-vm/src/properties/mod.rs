//! Properties: who sees which, and reading, writing and listing them through hooks and magic methods.

mod direct;
mod divert;
mod guards;
mod listing;
mod read;
mod statics;
mod typed;
mod write;

use hathi_bytecode::Modifiers;
use hathi_heap::{Object, Str, Value};

pub(crate) use guards::{Guard, Guards};
pub(crate) use listing::{with_array_keys, with_property_keys};
pub(crate) use read::Read;
pub(crate) use write::Reinitializing;

use crate::builtin::{Member, Touch};
use crate::calls::scope_name;
use crate::frame::{Frame, FrameFlags};
use crate::{ClassRef, Error, FunctionRef, Level, Property, Result, Vm};

/// What a name means on an object, to code in some scope.
#[derive(Clone, Copy)]
pub enum Found {
    Declared(&'static Property),
    /// Declared, but not for this scope to see.
    Hidden(&'static Property),
    /// Declared as static; the name then means a dynamic property.
    Static,
    Dynamic,
}

/// A call to a hook or a magic method that stands in for a property.
pub(crate) struct Accessor {
    method: &'static FunctionRef,
    object: Object,
    /// Magic methods get the name.
    name: Option<Str>,
}

impl Accessor {
    fn guard(&self) -> Option<Guard> {
        Some(Guard::new(&self.object, self.method, self.name.as_ref()?))
    }
}

impl crate::Class {
    pub fn find_property(&'static self, name: &Str, scope: Option<ClassRef>) -> Found {
        let Some(&declared) = self.properties.get_str(name) else { return Found::Dynamic };
        let mut property = declared;
        // A private property of the accessing class hides whatever a subclass has of that name.
        if let Some(scope) = scope.filter(|&scope| scope != property.class && scope != self && self.is_a(scope)) {
            let is_own_private =
                |own: &&&Property| own.class == scope && own.modifiers.contains(Modifiers::PRIVATE) && !own.is_static();
            property = scope.properties.get_str(name).filter(is_own_private).unwrap_or(&declared);
        }
        match property.is_visible_from(scope) {
            true if property.is_static() => Found::Static,
            true => Found::Declared(property),
            false if property.modifiers.contains(Modifiers::PRIVATE) && property.class != self => Found::Dynamic,
            false => Found::Hidden(property),
        }
    }
}

impl Property {
    pub fn is_visible_from(&self, scope: Option<ClassRef>) -> bool {
        self.class.shows(self.modifiers, self.root, scope)
    }

    fn set_visibility(&self) -> Modifiers {
        match () {
            () if self.modifiers.contains(Modifiers::PRIVATE_SET) => Modifiers::PRIVATE,
            () if self.modifiers.contains(Modifiers::PROTECTED_SET) => Modifiers::PROTECTED,
            () => Modifiers::PUBLIC,
        }
    }

    pub fn is_settable_from(&self, scope: Option<ClassRef>) -> bool {
        self.class.shows(self.set_visibility(), self.root, scope)
    }

    /// Fails unless `scope` may change it. `action` is "modify", "unset" or "indirectly modify".
    pub(crate) fn check_settable(&self, scope: Option<ClassRef>, action: &str) -> Result<()> {
        if self.is_settable_from(scope) {
            return Ok(());
        }
        let visibility = self.set_visibility().visibility_name();
        let readonly = if self.is_readonly() && visibility == "protected" { " readonly" } else { "" };
        Err(Error::error(format!(
            "Cannot {action} {visibility}(set){readonly} property {self} from {}",
            scope_name(scope)
        )))
    }

    fn hidden_in(&self, class: ClassRef) -> Error {
        Error::error(format!("Cannot access {} property {class}::${}", self.modifiers.visibility_name(), self.name))
    }

    pub(crate) fn uninitialized(&self) -> Error {
        let kind = if self.is_static() { "static property" } else { "property" };
        Error::error(format!("Typed {kind} {self} must not be accessed before initialization"))
    }
}

/// `Class::$name`
impl std::fmt::Display for Property {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}::${}", self.class, self.name)
    }
}

impl Vm {
    /// Finds a property and complains about names that cannot be used, unless a magic method may take them.
    fn find_property(
        &mut self,
        class: ClassRef,
        name: &Str,
        scope: Option<ClassRef>,
        is_silent: bool,
    ) -> Result<Found> {
        match class.find_property(name, scope) {
            Found::Static if !is_silent => {
                self.raise(Level::NOTICE, format!("Accessing static property {class}::${name} as non static"))?;
                Ok(Found::Dynamic)
            }
            Found::Dynamic if !is_silent && name.starts_with(b"\0") => {
                Err(Error::error("Cannot access property starting with \"\\0\""))
            }
            found => Ok(found),
        }
    }

    #[inline]
    fn is_claimed(&self, object: &Object, name: &Str, scope: Option<ClassRef>) -> bool {
        self.class_of(object).hooks.claims_property.is_some_and(|claims| claims(self, object, name, scope))
    }

    /// Whether a built-in class claims the property and has it. An `ArrayAccess` is asked as for an element.
    pub fn has_claimed_property(&mut self, object: &Object, name: &Str) -> Result<bool> {
        let class = self.class_of(object);
        if class.hooks.claims_property.is_none() || !self.is_claimed(object, name, self.user_scope()) {
            return Ok(false);
        }
        let answer = match class.method(b"offsetExists").filter(|_| class.builtin.is_some()) {
            Some(method) => self.call_on(object, method, [name.into()])?,
            None => self.touch_claimed(object, name, Touch::Fetch(hathi_bytecode::Fetch::Isset))?,
        };
        Ok(hathi_ops::to_bool(&answer))
    }

    /// Lets a built-in class handle a property that it claims.
    fn touch_claimed(&mut self, object: &Object, name: &Str, touch: Touch) -> Result<Value> {
        self.class_of(object)
            .hooks
            .access
            .map_or(Ok(Value::NULL), |access| access(self, object, Member::Property(name), touch))
    }

    /// Whether an access has to go through the property's hooks: it has some, and is not inside one.
    fn uses_hooks(&self, object: &Object, property: &Property) -> bool {
        let is_own_hook = |frame: &Frame| {
            frame.function().hooked_property() == Some(&property.name)
                && frame.this().is_some_and(|this| this == object || crate::lazy::behind_proxies(this) == *object)
        };
        property.has_hooks() && (self.stack.is_empty() || !is_own_hook(self.stack.frame()))
    }

    /// Whether the running code reaches a property through its hooks.
    pub(crate) fn is_hooked(&self, object: &Object, name: &Str) -> bool {
        let found = self.class_of(object).find_property(name, self.scope());
        matches!(found, Found::Declared(property) if self.uses_hooks(object, property))
    }

    /// The call to a magic method, if the class has it and it is not running for this property already.
    fn magic(&self, object: &Object, method: &'static Option<FunctionRef>, name: &Str) -> Option<Accessor> {
        let accessor = Accessor { method: method.as_ref()?, object: object.clone(), name: Some(name.clone()) };
        accessor.guard().is_some_and(|guard| !self.guards.contains(&guard)).then_some(accessor)
    }

    /// Runs an accessor to its end. The result may be a reference.
    fn call_accessor(&mut self, accessor: Accessor, value: Option<Value>) -> Result<Value> {
        let guard = accessor.guard();
        self.guards.extend(guard.clone());
        let result = self.call_on_keeping_reference(
            &accessor.object,
            accessor.method,
            accessor.name.map(Value::from).into_iter().chain(value),
        );
        if let Some(guard) = &guard {
            self.guards.remove(guard);
        }
        result
    }

    /// Calls `__get` or `__set` for a name that the object's class does not declare, if nothing else answers for that.
    #[inline(always)]
    pub(crate) fn overload<const N: usize>(
        &mut self,
        object: &Object,
        method: &'static Option<FunctionRef>,
        name: &Str,
        arguments: impl FnOnce() -> [Value; N],
    ) -> Option<Result<Value>> {
        let method =
            method.as_ref().filter(|_| !object.flag(crate::lazy::LAZY) && object.get_dynamic(name).is_none())?;
        let guard = || Guard::new(object, method, name);
        (!self.guards.contains(&guard())).then(|| self.guards.insert(guard()))?;
        let result = self.call_on(object, method, arguments());
        self.guards.remove(&guard());
        Some(result)
    }

    /// Starts a getter whose result completes the current instruction, or gives a built-in one's result.
    pub(crate) fn enter_accessor(&mut self, accessor: Accessor) -> Result<Option<Value>> {
        if accessor.method.builtin.is_some() || accessor.method.decl.is_generator {
            return self.call_accessor(accessor, None).map(|value| Some(value.unref()));
        }
        let guard = accessor.guard();
        let header = Frame::new(std::rc::Rc::as_ptr(accessor.method), Some(accessor.object), None, FrameFlags::empty());
        let result = self.invoke_plainly(header, crate::calls::Arguments::of(accessor.name.map(Value::from)))?;
        if let Some(guard) = guard {
            self.guards.insert(guard.clone());
            self.stack.frame_mut().extras_mut().guard = Some(guard);
        }
        Ok(result)
    }
}

//! What all reflectors share.

use hathi_bytecode::Modifiers;
use hathi_vm::prelude::*;

/// `ReflectionClass::IS_READONLY`, which differs from a property's.
pub(crate) const READONLY_CLASS: i64 = 1 << 16;

/// The state of a reflector: what it reflects, which is missing until a constructor has run.
pub(crate) struct Subject<T>(Option<T>);

impl<T> Default for Subject<T> {
    fn default() -> Self {
        Self(None)
    }
}

/// What a reflector can stand for.
pub(crate) trait Reflected: 'static {
    /// Reports the values that it holds.
    fn trace_values(&self, _: &mut Tracer) {}
}

impl<T: Reflected> Trace for Subject<T> {
    fn trace(&self, tracer: &mut Tracer) {
        self.0.iter().for_each(|subject| subject.trace_values(tracer));
    }
}

/// Reads from what `reflector` stands for.
#[inline(always)]
pub(crate) fn read<T: Reflected, R>(reflector: &Object, read: impl FnOnce(&T) -> R) -> Result<R> {
    let subject = reflector.state::<Subject<T>>();
    subject.0.as_ref().map(read).ok_or_else(|| Error::error("Internal error: Failed to retrieve the reflection object"))
}

/// Gives a reflector its subject, and its `$name` and `$class`.
#[inline(always)]
pub(crate) fn initialize<T: Reflected>(reflector: &Object, subject: T, names: &[&Str]) {
    reflector.state_mut::<Subject<T>>().0 = Some(subject);
    for (slot, &name) in names.iter().enumerate() {
        reflector.set(slot as u32, name);
    }
}

#[inline(always)]
pub(crate) fn create<T: Reflected>(vm: &mut Vm, class: &'static str, subject: T, names: &[&Str]) -> Result<Object> {
    let class = vm.builtin_class(class);
    let reflector = vm.instantiate(class)?;
    initialize(&reflector, subject, names);
    Ok(reflector)
}

pub(crate) fn failure(message: impl Into<String>) -> Error {
    Error::exception("ReflectionException", message)
}

pub(crate) fn uncloneable() -> Error {
    failure("Cannot clone object using __clone()")
}

pub(crate) fn class_named(vm: &mut Vm, name: &Str) -> Result<ClassRef> {
    vm.class_named(name, true)?
        .ok_or_else(|| failure(format!("Class \"{}\" does not exist", Shown(name))).with_code(-1))
}

/// An object's class, or the class that a value names.
pub(crate) fn class_given(vm: &mut Vm, given: &Value) -> Result<ClassRef> {
    match given.as_object() {
        Some(object) => Ok(vm.class_of(object)),
        None => vm.to_str(given).and_then(|name| class_named(vm, &name)),
    }
}

/// A name's namespace and its last part.
#[inline]
pub(crate) fn split_name(name: &Str) -> (Str, Str) {
    match name.iter().rposition(|&byte| byte == b'\\') {
        Some(at) if !name.starts_with(b"{closure") => (name.slice(0..at), name.slice(at + 1..name.len())),
        _ => (Str::empty(), name.clone()),
    }
}

pub(crate) fn passes(filter: Option<i64>, modifiers: Modifiers) -> bool {
    filter.is_none_or(|filter| filter & i64::from(modifiers.bits()) != 0)
}

/// The words for modifiers, in the order of `Reflection::getModifierNames`.
pub(crate) fn modifier_names(modifiers: Modifiers) -> impl Iterator<Item = &'static str> {
    const NAMES: [(Modifiers, &str); 10] = [
        (Modifiers::ABSTRACT, "abstract"),
        (Modifiers::FINAL, "final"),
        (Modifiers::VIRTUAL, "virtual"),
        (Modifiers::PUBLIC, "public"),
        (Modifiers::PRIVATE, "private"),
        (Modifiers::PROTECTED, "protected"),
        (Modifiers::PROTECTED_SET, "protected(set)"),
        (Modifiers::PRIVATE_SET, "private(set)"),
        (Modifiers::STATIC, "static"),
        (Modifiers::READONLY, "readonly"),
    ];
    NAMES.into_iter().filter(move |&(modifier, _)| modifiers.contains(modifier)).map(|(_, name)| name)
}

#[php_class(stateless, extends = "Exception")]
struct ReflectionException;

#[php_class(interface, implements = "Stringable")]
struct Reflector;

struct Reflection;

#[php_class(stateless, tentative)]
impl Reflection {
    fn get_modifier_names(modifiers: i64) -> Array {
        let mut flags = Modifiers::from_bits_truncate(modifiers as u32);
        flags.set(Modifiers::READONLY, flags.contains(Modifiers::READONLY) || modifiers & READONLY_CLASS != 0);
        modifier_names(flags).map(Value::from).collect()
    }
}

php_exports! {
    classes: ReflectionException, Reflection, Reflector;
}

//! `IteratorIterator`, whose state all its subclasses share.

use hathi_vm::classes::HeldCallable;
use hathi_vm::prelude::*;

use super::iterator_of;
use crate::delegate::{ask, consult, tell};

#[derive(Default, Trace)]
pub(super) struct Outer {
    pub is_constructed: bool,
    pub inner: Slot,
    /// The inner iterator's key and value, as last fetched.
    pub entry: Option<(Slot, Slot)>,
    pub position: i64,
    pub role: Role,
}

/// What a subclass adds.
#[derive(Default)]
pub(super) enum Role {
    #[default]
    Plain,
    Callback(HeldCallable, Slot),
    Limit {
        offset: i64,
        limit: i64,
    },
    /// The `ArrayIterator` of the iterators.
    Append(Slot),
    Caching(Box<super::caching::Cache>),
    Regex(Box<super::regex::Matcher>),
}

impl Trace for Role {
    fn trace(&self, tracer: &mut Tracer) {
        match self {
            Role::Callback(callback, written) => {
                callback.trace(tracer);
                written.trace(tracer);
            }
            Role::Append(iterators) => iterators.trace(tracer),
            Role::Caching(cache) => cache.trace(tracer),
            Role::Plain | Role::Limit { .. } | Role::Regex(_) => {}
        }
    }
}

#[cold]
pub(super) fn not_constructed() -> Error {
    Error::error("The object is in an invalid state as the parent constructor was not called")
}

pub(super) fn construct(vm: &mut Vm, outer: &Object, inner: Option<&Object>, role: Role) -> Result<()> {
    let mut state = outer.state_mut::<Outer>();
    if state.is_constructed {
        let base = vm.class_of(outer).lineage().find_map(|class| class.builtin).map_or("", |class| class.name);
        return Err(crate::exceptions::bad_call(format!(
            "{base}::getIterator() must be called exactly once per instance"
        )));
    }
    *state = Outer { is_constructed: true, inner: Slot::new(inner.cloned()), role, ..Outer::default() };
    Ok(())
}

/// The state, once the constructor has run.
#[inline(always)]
pub(super) fn state(outer: &Object) -> Result<std::cell::RefMut<'_, Outer>> {
    Some(outer.state_mut::<Outer>()).filter(|state| state.is_constructed).ok_or_else(not_constructed)
}

#[inline(always)]
pub(super) fn inner(outer: &Object) -> Result<Object> {
    state(outer)?.inner.get().into_object().ok_or_else(not_constructed)
}

pub(super) fn rewind_inner(vm: &mut Vm, outer: &Object) -> Result<()> {
    let inner = inner(outer)?;
    (state(outer)?.entry, state(outer)?.position) = (None, 0);
    tell(vm, &inner, "rewind")
}

#[inline]
pub(super) fn advance_inner(vm: &mut Vm, outer: &Object) -> Result<()> {
    state(outer)?.entry = None;
    step_inner(vm, outer)
}

/// Advances, and keeps the entry.
#[inline]
pub(super) fn step_inner(vm: &mut Vm, outer: &Object) -> Result<()> {
    tell(vm, &inner(outer)?, "next")?;
    state(outer).map(|mut state| state.position = state.position.saturating_add(1))
}

#[inline]
pub(super) fn is_inner_valid(vm: &mut Vm, outer: &Object) -> Result<bool> {
    let inner = state(outer)?.inner.get().into_object();
    inner.map_or(Ok(false), |inner| ask(vm, &inner, "valid"))
}

/// Takes over the inner iterator's key and value, if it has any.
#[inline]
pub(super) fn fetch(vm: &mut Vm, outer: &Object) -> Result<bool> {
    state(outer)?.entry = None;
    let is_valid = is_inner_valid(vm, outer)?;
    if is_valid {
        read_inner(vm, outer)?;
    }
    Ok(is_valid)
}

#[inline]
pub(super) fn read_inner(vm: &mut Vm, outer: &Object) -> Result<()> {
    let inner = inner(outer)?;
    let value = consult(vm, &inner, "current")?;
    let key = consult(vm, &inner, "key")?;
    let mut state = state(outer)?;
    let entry = state.entry.get_or_insert_default();
    entry.0.set(key);
    entry.1.set(value);
    Ok(())
}

pub(super) struct IteratorIterator;

#[php_class(state = Outer, implements = "OuterIterator", uncloneable, tentative)]
impl IteratorIterator {
    fn __construct(
        vm: &mut Vm,
        this: &Object,
        #[ty("Traversable")] iterator: &Object,
        #[default(null)] class: Option<&Str>,
    ) -> Result<()> {
        if let Some(name) = class.filter(|_| !super::is_a(vm, iterator, "Iterator")) {
            let own = vm.class_of(iterator);
            let method =
                vm.load_class(name)?.filter(|&base| own.is_a(base)).and_then(|base| base.method(b"getIterator"));
            let refusal = "Class to downcast to not found or not base class or does not implement Traversable";
            let given = vm.call_on(iterator, method.ok_or_else(|| Error::exception("LogicException", refusal))?, [])?;
            let inner = iterator_of(vm, given.as_object().unwrap_or(iterator))?;
            return construct(vm, this, Some(&inner), Role::Plain);
        }
        let inner = iterator_of(vm, iterator)?;
        construct(vm, this, Some(&inner), Role::Plain)
    }

    #[php(returns = "?Iterator")]
    fn get_inner_iterator(this: &Object) -> Result<Value> {
        Ok(state(this)?.inner.get())
    }

    #[php(hook)]
    fn forward(this: &Object) -> Option<Object> {
        inner(this).ok()
    }

    fn rewind(vm: &mut Vm, this: &Object) -> Result<()> {
        rewind_inner(vm, this)?;
        fetch(vm, this).map(drop)
    }

    #[php(pure)]
    pub(super) fn valid(this: &Object) -> Result<bool> {
        Ok(state(this)?.entry.is_some())
    }

    #[php(pure)]
    pub(super) fn key(this: &Object) -> Result<Value> {
        Ok(state(this)?.entry.as_ref().map(|(key, _)| key.get()).into())
    }

    #[php(pure)]
    pub(super) fn current(this: &Object) -> Result<Value> {
        Ok(state(this)?.entry.as_ref().map(|(_, value)| value.get()).into())
    }

    fn next(vm: &mut Vm, this: &Object) -> Result<()> {
        advance_inner(vm, this)?;
        fetch(vm, this).map(drop)
    }
}

php_exports! {
    classes: IteratorIterator;
}

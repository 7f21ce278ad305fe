//! Iterators that run one element ahead.

use std::cell::RefMut;

use hathi_vm::prelude::*;

use super::is_a;
use super::outer::{
    IteratorIterator, Role, construct, fetch, inner, is_inner_valid, not_constructed, rewind_inner, state, step_inner,
};
use crate::delegate::ask;
use crate::exceptions::bad_call;

const CALL_TOSTRING: i64 = 1;
const USE_KEY: i64 = 2;
const USE_CURRENT: i64 = 4;
const USE_INNER: i64 = 8;
pub(super) const CATCH_GET_CHILD: i64 = 16;
const FULL_CACHE: i64 = 256;
const STRING_SOURCES: i64 = CALL_TOSTRING | USE_KEY | USE_CURRENT | USE_INNER;

#[derive(Default, Trace)]
pub(super) struct Cache {
    flags: i64,
    text: Option<Str>,
    children: Slot,
    entries: Array,
}

fn cache(iterator: &Object) -> Result<RefMut<'_, Cache>> {
    let cache = RefMut::filter_map(state(iterator)?, |state| {
        if let Role::Caching(cache) = &mut state.role { Some(&mut **cache) } else { None }
    });
    cache.map_err(|_| not_constructed())
}

fn full_cache<'a>(vm: &Vm, iterator: &'a Object) -> Result<RefMut<'a, Array>> {
    let cache = cache(iterator)?;
    if cache.flags & FULL_CACHE == 0 {
        return Err(bad_call(format!(
            "{} does not use a full cache (see CachingIterator::__construct)",
            vm.class_of(iterator)
        )));
    }
    Ok(RefMut::map(cache, |cache| &mut cache.entries))
}

fn check_flags(flags: i64, position: usize) -> Result<i64> {
    if (flags & STRING_SOURCES).count_ones() > 1 {
        return Err(Error::argument(
            position,
            "must contain only one of CachingIterator::CALL_TOSTRING, CachingIterator::TOSTRING_USE_KEY, \
             CachingIterator::TOSTRING_USE_CURRENT, or CachingIterator::TOSTRING_USE_INNER",
        ));
    }
    Ok(flags & 0xffff)
}

fn cached_children(vm: &mut Vm, inner: &Object, flags: i64) -> Result<Option<Object>> {
    if !ask(vm, inner, "hasChildren")? {
        return Ok(None);
    }
    let (children, class) = (vm.call_method(inner, "getChildren", [])?, vm.builtin_class("RecursiveCachingIterator"));
    vm.construct(class, [children, flags.into()]).map(Some)
}

struct CachingIterator;

#[php_class(stateless, extends = "IteratorIterator", implements = "ArrayAccess, Countable, Stringable", tentative)]
impl CachingIterator {
    const CALL_TOSTRING: i64 = CALL_TOSTRING;
    const CATCH_GET_CHILD: i64 = CATCH_GET_CHILD;
    const TOSTRING_USE_KEY: i64 = USE_KEY;
    const TOSTRING_USE_CURRENT: i64 = USE_CURRENT;
    const TOSTRING_USE_INNER: i64 = USE_INNER;
    const FULL_CACHE: i64 = FULL_CACHE;

    fn __construct(
        vm: &mut Vm,
        this: &Object,
        #[ty("Iterator")] iterator: &Object,
        #[default(CALL_TOSTRING, "CachingIterator::CALL_TOSTRING")] flags: i64,
    ) -> Result<()> {
        construct(
            vm,
            this,
            Some(iterator),
            Role::Caching(Box::new(Cache { flags: check_flags(flags, 2)?, ..Cache::default() })),
        )
    }

    fn rewind(vm: &mut Vm, this: &Object) -> Result<()> {
        rewind_inner(vm, this)?;
        cache(this)?.entries = Array::new();
        Self::next(vm, this)
    }

    fn valid(this: &Object) -> Result<bool> {
        IteratorIterator::valid(this)
    }

    fn next(vm: &mut Vm, this: &Object) -> Result<()> {
        cache(this)?.text = None;
        cache(this)?.children.set(Value::NULL);
        if !fetch(vm, this)? {
            return Ok(());
        }
        let (flags, current, inner) = (Self::get_flags(this)?, IteratorIterator::current(this)?, inner(this)?);
        if flags & FULL_CACHE != 0 {
            let key = vm.to_key(&IteratorIterator::key(this)?)?;
            cache(this)?.entries.set(key, current.clone());
        }
        if is_a(vm, this, "RecursiveCachingIterator") {
            match cached_children(vm, &inner, flags) {
                Err(error) if flags & CATCH_GET_CHILD != 0 && error.is_exception() => {}
                children => cache(this)?.children.set(children?),
            }
        }
        if flags & (CALL_TOSTRING | USE_INNER) != 0 {
            let text = vm.to_str(&if flags & USE_INNER == 0 { current } else { inner.into() })?;
            cache(this)?.text = Some(text);
        }
        step_inner(vm, this)
    }

    fn has_next(vm: &mut Vm, this: &Object) -> Result<bool> {
        is_inner_valid(vm, this)
    }

    #[php(name = "__toString", firm)]
    fn to_string(vm: &mut Vm, this: &Object) -> Result<Str> {
        match Self::get_flags(this)? & STRING_SOURCES {
            0 => Err(bad_call(format!(
                "{} does not fetch string value (see CachingIterator::__construct)",
                vm.class_of(this)
            ))),
            USE_KEY => vm.to_str(&IteratorIterator::key(this)?),
            USE_CURRENT => vm.to_str(&IteratorIterator::current(this)?),
            _ => Ok(cache(this)?.text.clone().unwrap_or_default()),
        }
    }

    fn get_flags(this: &Object) -> Result<i64> {
        Ok(cache(this)?.flags)
    }

    fn set_flags(this: &Object, flags: i64) -> Result<()> {
        let (mut cache, flags) = (cache(this)?, check_flags(flags, 1)?);
        for (flag, name) in [(CALL_TOSTRING, "CALL_TO_STRING"), (USE_INNER, "TOSTRING_USE_INNER")] {
            if cache.flags & flag > flags & flag {
                return Err(Error::exception(
                    "InvalidArgumentException",
                    format!("Unsetting flag {name} is not possible"),
                ));
            }
        }
        if cache.flags & FULL_CACHE == 0 {
            cache.entries = Array::new();
        }
        cache.flags = flags;
        Ok(())
    }

    fn offset_get(vm: &mut Vm, this: &Object, key: &Str) -> Result<Value> {
        let value = full_cache(vm, this)?.get(KeyRef::normalized(key)).map(|value| value.to_value());
        if value.is_none() {
            vm.raise(Level::WARNING, format!("Undefined array key \"{key}\""))?;
        }
        Ok(value.into())
    }

    fn offset_set(vm: &mut Vm, this: &Object, key: &Str, value: &Value) -> Result<()> {
        full_cache(vm, this).map(|mut entries| entries.set(KeyRef::normalized(key), value.clone()))
    }

    fn offset_unset(vm: &mut Vm, this: &Object, key: &Str) -> Result<()> {
        full_cache(vm, this).map(|mut entries| drop(entries.remove(KeyRef::normalized(key))))
    }

    fn offset_exists(vm: &mut Vm, this: &Object, key: &Str) -> Result<bool> {
        Ok(full_cache(vm, this)?.get(KeyRef::normalized(key)).is_some_and(|value| !value.is_null()))
    }

    fn get_cache(vm: &mut Vm, this: &Object) -> Result<Array> {
        Ok(full_cache(vm, this)?.clone())
    }

    fn count(vm: &mut Vm, this: &Object) -> Result<usize> {
        Ok(full_cache(vm, this)?.len())
    }
}

struct RecursiveCachingIterator;

#[php_class(stateless, extends = "CachingIterator", implements = "RecursiveIterator", tentative)]
impl RecursiveCachingIterator {
    fn __construct(
        vm: &mut Vm,
        this: &Object,
        #[ty("RecursiveIterator")] iterator: &Object,
        #[default(CALL_TOSTRING, "RecursiveCachingIterator::CALL_TOSTRING")] flags: i64,
    ) -> Result<()> {
        CachingIterator::__construct(vm, this, iterator, flags)
    }

    fn has_children(this: &Object) -> Result<bool> {
        Ok(!Self::get_children(this)?.is_null())
    }

    #[php(returns = "?RecursiveCachingIterator")]
    fn get_children(this: &Object) -> Result<Value> {
        Ok(cache(this)?.children.get())
    }
}

php_exports! {
    classes: CachingIterator, RecursiveCachingIterator;
}

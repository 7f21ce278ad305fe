//! `MultipleIterator`, which steps through several iterators at once.

use hathi_vm::prelude::*;

use crate::delegate::{ask, tell};
use crate::exceptions::runtime;
use crate::structures::debug_info;
use crate::structures::object_storage::Storage;

const NEED_ALL: i64 = 1;
const KEYS_ASSOC: i64 = 2;

#[derive(Default, Trace)]
struct MultipleIterator {
    iterators: Storage,
    flags: i64,
}

fn iterators(multiple: &Object) -> Vec<(Object, Value)> {
    multiple.state::<MultipleIterator>().iterators.entries()
}

fn key_of(iterator: &Object) -> Key {
    Key::Int(iterator.id().into())
}

/// What `method` gives on each iterator.
fn gather(vm: &mut Vm, multiple: &Object, method: &str) -> Result<Array> {
    let (iterators, flags) = (iterators(multiple), MultipleIterator::get_flags(multiple));
    if iterators.is_empty() {
        return Err(runtime(format!("Called {method}() on an invalid iterator")));
    }
    let mut results = Array::new();
    for (iterator, info) in iterators {
        let result = match ask(vm, &iterator, "valid")? {
            true => vm.call_method(&iterator, method, [])?,
            false if flags & NEED_ALL != 0 => {
                return Err(runtime(format!("Called {method}() with non valid sub iterator")));
            }
            false => Value::NULL,
        };
        if flags & KEYS_ASSOC == 0 {
            results.push(result);
        } else if info.is_null() {
            return Err(Error::exception("InvalidArgumentException", "Sub-Iterator is associated with NULL"));
        } else {
            results.set(vm.to_key(&info)?, result);
        }
    }
    Ok(results)
}

#[php_class(implements = "Iterator", tentative)]
impl MultipleIterator {
    const MIT_NEED_ANY: i64 = 0;
    const MIT_NEED_ALL: i64 = NEED_ALL;
    const MIT_KEYS_NUMERIC: i64 = 0;
    const MIT_KEYS_ASSOC: i64 = KEYS_ASSOC;

    fn __construct(
        this: &Object,
        #[default(NEED_ALL, "MultipleIterator::MIT_NEED_ALL | MultipleIterator::MIT_KEYS_NUMERIC")] flags: i64,
    ) {
        Self::set_flags(this, flags);
    }

    fn get_flags(this: &Object) -> i64 {
        this.state::<Self>().flags
    }

    fn set_flags(this: &Object, flags: i64) {
        this.state_mut::<Self>().flags = flags;
    }

    fn attach_iterator(
        this: &Object,
        #[ty("Iterator")] iterator: &Object,
        #[ty("string|int|null")]
        #[default(null)]
        info: &Value,
    ) -> Result<()> {
        if !info.is_null() && iterators(this).iter().any(|(_, other)| hathi_ops::identical(info, other) == Some(true)) {
            return Err(Error::exception("InvalidArgumentException", "Key duplication error"));
        }
        this.state_mut::<Self>().iterators.set(&key_of(iterator), iterator, info);
        Ok(())
    }

    fn detach_iterator(this: &Object, #[ty("Iterator")] iterator: &Object) {
        this.state_mut::<Self>().iterators.remove(&key_of(iterator));
    }

    fn contains_iterator(this: &Object, #[ty("Iterator")] iterator: &Object) -> bool {
        this.state::<Self>().iterators.has(&key_of(iterator))
    }

    fn count_iterators(this: &Object) -> usize {
        iterators(this).len()
    }

    fn rewind(vm: &mut Vm, this: &Object) -> Result<()> {
        iterators(this).iter().try_for_each(|(iterator, _)| tell(vm, iterator, "rewind"))
    }

    fn valid(vm: &mut Vm, this: &Object) -> Result<bool> {
        let (iterators, needs_all) = (iterators(this), Self::get_flags(this) & NEED_ALL != 0);
        for (iterator, _) in &iterators {
            if ask(vm, iterator, "valid")? != needs_all {
                return Ok(!needs_all);
            }
        }
        Ok(needs_all && !iterators.is_empty())
    }

    fn key(vm: &mut Vm, this: &Object) -> Result<Array> {
        gather(vm, this, "key")
    }

    fn current(vm: &mut Vm, this: &Object) -> Result<Array> {
        gather(vm, this, "current")
    }

    fn next(vm: &mut Vm, this: &Object) -> Result<()> {
        iterators(this).iter().try_for_each(|(iterator, _)| tell(vm, iterator, "next"))
    }

    #[php(name = "__debugInfo")]
    fn debug_info(vm: &mut Vm, this: &Object) -> Result<Array> {
        let storage = this.state::<Self>().iterators.describe();
        debug_info(vm, this, "SplObjectStorage", [("storage", storage)])
    }

    #[php(hook)]
    fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
        let original = original.state::<Self>();
        *copy.state_mut::<Self>() = Self { iterators: original.iterators.copy(), flags: original.flags };
        Ok(())
    }
}

php_exports! {
    classes: MultipleIterator;
}

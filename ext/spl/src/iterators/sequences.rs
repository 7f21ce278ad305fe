//! Iterators that cut, repeat or join others.

use hathi_vm::prelude::*;

use super::is_a;
use super::outer::{
    IteratorIterator, Role, advance_inner, construct, fetch, inner, is_inner_valid, not_constructed, read_inner,
    rewind_inner, state,
};
use crate::delegate::{ask, tell};
use crate::exceptions::{bad_call, out_of_bounds};

/// The offset, and the limit or -1.
fn window(iterator: &Object) -> Result<(i64, i64)> {
    if let Role::Limit { offset, limit } = state(iterator)?.role { Ok((offset, limit)) } else { Err(not_constructed()) }
}

fn is_within_limit(iterator: &Object, position: i64) -> Result<bool> {
    window(iterator).map(|(offset, limit)| limit == -1 || position.saturating_sub(offset) < limit)
}

struct LimitIterator;

#[php_class(stateless, extends = "IteratorIterator", tentative)]
impl LimitIterator {
    fn __construct(
        vm: &mut Vm,
        this: &Object,
        #[ty("Iterator")] iterator: &Object,
        #[default(0)] offset: i64,
        #[default(-1)] limit: i64,
    ) -> Result<()> {
        if offset < 0 {
            return Err(Error::argument(2, "must be greater than or equal to 0"));
        }
        if limit < -1 {
            return Err(Error::argument(3, "must be greater than or equal to -1"));
        }
        construct(vm, this, Some(iterator), Role::Limit { offset, limit })
    }

    fn rewind(vm: &mut Vm, this: &Object) -> Result<()> {
        rewind_inner(vm, this)?;
        Self::seek(vm, this, window(this)?.0).map(drop)
    }

    fn valid(this: &Object) -> Result<bool> {
        Ok(is_within_limit(this, Self::get_position(this)?)? && IteratorIterator::valid(this)?)
    }

    fn next(vm: &mut Vm, this: &Object) -> Result<()> {
        advance_inner(vm, this)?;
        if is_within_limit(this, Self::get_position(this)?)? {
            fetch(vm, this)?;
        }
        Ok(())
    }

    fn seek(vm: &mut Vm, this: &Object, offset: i64) -> Result<i64> {
        let ((start, limit), inner) = (window(this)?, inner(this)?);
        state(this)?.entry = None;
        if offset < start {
            return Err(out_of_bounds(format!("Cannot seek to {offset} which is below the offset {start}")));
        }
        if !is_within_limit(this, offset)? {
            return Err(out_of_bounds(format!(
                "Cannot seek to {offset} which is behind offset {start} plus count {limit}"
            )));
        }
        if offset != Self::get_position(this)? && is_a(vm, &inner, "SeekableIterator") {
            vm.call_method(&inner, "seek", [offset.into()])?;
            state(this)?.position = offset;
            fetch(vm, this)?;
            return Ok(offset);
        }
        if offset < Self::get_position(this)? {
            rewind_inner(vm, this)?;
        }
        while Self::get_position(this)? < offset && is_inner_valid(vm, this)? {
            advance_inner(vm, this)?;
        }
        if is_inner_valid(vm, this)? {
            fetch(vm, this)?;
        }
        Self::get_position(this)
    }

    fn get_position(this: &Object) -> Result<i64> {
        Ok(state(this)?.position)
    }
}

struct InfiniteIterator;

#[php_class(stateless, extends = "IteratorIterator", tentative)]
impl InfiniteIterator {
    fn __construct(vm: &mut Vm, this: &Object, #[ty("Iterator")] iterator: &Object) -> Result<()> {
        construct(vm, this, Some(iterator), Role::Plain)
    }

    fn next(vm: &mut Vm, this: &Object) -> Result<()> {
        advance_inner(vm, this)?;
        if !fetch(vm, this)? {
            rewind_inner(vm, this)?;
            fetch(vm, this)?;
        }
        Ok(())
    }
}

struct NoRewindIterator;

#[php_class(stateless, extends = "IteratorIterator", tentative)]
impl NoRewindIterator {
    fn __construct(vm: &mut Vm, this: &Object, #[ty("Iterator")] iterator: &Object) -> Result<()> {
        construct(vm, this, Some(iterator), Role::Plain)
    }

    fn rewind(_this: &Object) {}

    fn valid(vm: &mut Vm, this: &Object) -> Result<bool> {
        is_inner_valid(vm, this)
    }

    fn key(vm: &mut Vm, this: &Object) -> Result<Value> {
        vm.call_method(&inner(this)?, "key", [])
    }

    fn current(vm: &mut Vm, this: &Object) -> Result<Value> {
        vm.call_method(&inner(this)?, "current", [])
    }

    fn next(vm: &mut Vm, this: &Object) -> Result<()> {
        tell(vm, &inner(this)?, "next")
    }
}

/// Makes the current one of the appended iterators the inner one, if there is one.
fn enter_current(vm: &mut Vm, append: &Object) -> Result<bool> {
    let current = vm.call_method(&AppendIterator::get_array_iterator(append)?, "current", [])?.into_object();
    state(append)?.entry = None;
    state(append)?.inner.set(current.clone());
    current.map_or(Ok(false), |_| rewind_inner(vm, append).map(|()| true))
}

/// Fetches from the first iterator, from the inner one on, that has something left.
fn fetch_across(vm: &mut Vm, append: &Object) -> Result<()> {
    while !is_inner_valid(vm, append)? {
        tell(vm, &AppendIterator::get_array_iterator(append)?, "next")?;
        if !enter_current(vm, append)? {
            return Ok(());
        }
    }
    read_inner(vm, append)
}

struct AppendIterator;

#[php_class(stateless, extends = "IteratorIterator", tentative)]
impl AppendIterator {
    fn __construct(vm: &mut Vm, this: &Object) -> Result<()> {
        let class = vm.builtin_class("ArrayIterator");
        let iterators = vm.construct(class, [])?;
        construct(vm, this, None, Role::Append(Slot::new(iterators)))
    }

    fn append(vm: &mut Vm, this: &Object, #[ty("Iterator")] iterator: &Object) -> Result<()> {
        let iterators = Self::get_array_iterator(this)?;
        let is_spent = !is_inner_valid(vm, this)?;
        let skips_current = is_spent && ask(vm, &iterators, "valid")?;
        vm.call_method(&iterators, "append", [iterator.clone().into()])?;
        if skips_current {
            tell(vm, &iterators, "next")?;
        }
        if is_spent && enter_current(vm, this)? { fetch_across(vm, this) } else { Ok(()) }
    }

    fn rewind(vm: &mut Vm, this: &Object) -> Result<()> {
        tell(vm, &Self::get_array_iterator(this)?, "rewind")?;
        if enter_current(vm, this)? { fetch_across(vm, this) } else { Ok(()) }
    }

    fn valid(this: &Object) -> Result<bool> {
        IteratorIterator::valid(this)
    }

    fn current(vm: &mut Vm, this: &Object) -> Result<Value> {
        fetch(vm, this)?;
        IteratorIterator::current(this)
    }

    fn next(vm: &mut Vm, this: &Object) -> Result<()> {
        if is_inner_valid(vm, this)? {
            advance_inner(vm, this)?;
        }
        fetch_across(vm, this)
    }

    #[php(returns = "?int")]
    fn get_iterator_index(vm: &mut Vm, this: &Object) -> Result<Value> {
        vm.call_method(&Self::get_array_iterator(this)?, "key", [])
    }

    #[php(returns = "ArrayIterator")]
    fn get_array_iterator(this: &Object) -> Result<Object> {
        match &state(this)?.role {
            Role::Append(iterators) => iterators.get().into_object().ok_or_else(not_constructed),
            _ => Err(not_constructed()),
        }
    }
}

struct EmptyIterator;

#[php_class(stateless, implements = "Iterator", tentative)]
impl EmptyIterator {
    #[php(returns = "never")]
    fn current(_this: &Object) -> Result<()> {
        Err(bad_call("Accessing the value of an EmptyIterator"))
    }

    fn next(_this: &Object) {}

    #[php(returns = "never")]
    fn key(_this: &Object) -> Result<()> {
        Err(bad_call("Accessing the key of an EmptyIterator"))
    }

    #[php(returns = "false")]
    fn valid(_this: &Object) -> bool {
        false
    }

    fn rewind(_this: &Object) {}
}

php_exports! {
    classes: LimitIterator, InfiniteIterator, NoRewindIterator, AppendIterator, EmptyIterator;
}

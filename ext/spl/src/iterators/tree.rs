//! `RecursiveTreeIterator`, which draws a walk as lines of text.

use hathi_vm::prelude::*;

use super::caching::CATCH_GET_CHILD;
use super::iterator_of;
use super::recursive::{RecursiveIteratorIterator, SELF_FIRST, Walk, construct, innermost, iterators};
use crate::delegate::ask;

const BYPASS_CURRENT: i64 = 4;
const BYPASS_KEY: i64 = 8;

/// The six parts of the prefix, and the postfix.
const DRAWING: [&str; 7] = ["", "| ", "  ", "|-", "\\-", "", ""];
const POSTFIX: i64 = 6;

fn part(tree: &Object, part: i64) -> Str {
    tree.state::<Walk>().drawing.get(part as usize).cloned().unwrap_or_default()
}

fn set_part(tree: &Object, part: i64, text: &Str) -> Result<()> {
    innermost(tree)?;
    if let Some(slot) = tree.state_mut::<Walk>().drawing.get_mut(part as usize) {
        *slot = text.clone();
    }
    Ok(())
}

fn decorate(vm: &mut Vm, tree: &Object, text: &Str) -> Result<Value> {
    Ok(Str::concat(&[&RecursiveTreeIterator::get_prefix(vm, tree)?, text, &part(tree, POSTFIX)])?.into())
}

struct RecursiveTreeIterator;

#[php_class(stateless, extends = "RecursiveIteratorIterator", tentative)]
impl RecursiveTreeIterator {
    const BYPASS_CURRENT: i64 = BYPASS_CURRENT;
    const BYPASS_KEY: i64 = BYPASS_KEY;
    const PREFIX_LEFT: i64 = 0;
    const PREFIX_MID_HAS_NEXT: i64 = 1;
    const PREFIX_MID_LAST: i64 = 2;
    const PREFIX_END_HAS_NEXT: i64 = 3;
    const PREFIX_END_LAST: i64 = 4;
    const PREFIX_RIGHT: i64 = 5;

    fn __construct(
        vm: &mut Vm,
        this: &Object,
        #[ty("object")] iterator: &Object,
        #[default(BYPASS_KEY, "RecursiveTreeIterator::BYPASS_KEY")] flags: i64,
        #[default(CATCH_GET_CHILD, "CachingIterator::CATCH_GET_CHILD")] caching_iterator_flags: i64,
        #[default(SELF_FIRST, "RecursiveTreeIterator::SELF_FIRST")] mode: i64,
    ) -> Result<()> {
        let is_aggregate = super::is_a(vm, iterator, "IteratorAggregate");
        let (inner, class) = (
            if is_aggregate { iterator_of(vm, iterator)? } else { iterator.clone() },
            vm.builtin_class("RecursiveCachingIterator"),
        );
        let root = vm.construct(class, [inner.into(), caching_iterator_flags.into()])?;
        construct(vm, this, root, mode, flags)?;
        this.state_mut::<Walk>().drawing = DRAWING.map(|part| Str::new(part.as_bytes())).into();
        Ok(())
    }

    fn key(vm: &mut Vm, this: &Object) -> Result<Value> {
        let key = RecursiveIteratorIterator::key(vm, this)?;
        if this.state::<Walk>().flags & BYPASS_KEY != 0 {
            return Ok(key);
        }
        let text = vm.to_str(&key)?;
        decorate(vm, this, &text)
    }

    fn current(vm: &mut Vm, this: &Object) -> Result<Value> {
        if this.state::<Walk>().flags & BYPASS_CURRENT != 0 {
            return RecursiveIteratorIterator::current(vm, this);
        }
        let text = Self::get_entry(vm, this)?;
        decorate(vm, this, &text)
    }

    fn get_prefix(vm: &mut Vm, this: &Object) -> Result<Str> {
        let (iterators, mut prefix) = (iterators(this)?, part(this, Self::PREFIX_LEFT));
        for (level, iterator) in iterators.iter().enumerate() {
            let with_next =
                if level + 1 == iterators.len() { Self::PREFIX_END_HAS_NEXT } else { Self::PREFIX_MID_HAS_NEXT };
            prefix.append(&part(this, with_next + i64::from(!ask(vm, iterator, "hasNext")?)))?;
        }
        prefix.append(&part(this, Self::PREFIX_RIGHT))?;
        Ok(prefix)
    }

    fn set_postfix(this: &Object, postfix: &Str) -> Result<()> {
        set_part(this, POSTFIX, postfix)
    }

    fn set_prefix_part(this: &Object, part: i64, value: &Str) -> Result<()> {
        if !(Self::PREFIX_LEFT..=Self::PREFIX_RIGHT).contains(&part) {
            return Err(Error::argument(1, "must be a RecursiveTreeIterator::PREFIX_* constant"));
        }
        set_part(this, part, value)
    }

    fn get_entry(vm: &mut Vm, this: &Object) -> Result<Str> {
        let current = RecursiveIteratorIterator::current(vm, this)?;
        if current.as_array().is_some() { Ok(Str::new(b"Array")) } else { vm.to_str(&current) }
    }

    fn get_postfix(this: &Object) -> Result<Str> {
        innermost(this).map(|_| part(this, POSTFIX))
    }
}

php_exports! {
    classes: RecursiveTreeIterator;
}

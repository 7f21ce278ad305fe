//! Filters by a regular expression.

use std::cell::RefMut;

use hathi_vm::prelude::*;

use super::filters::{filter_children, inner_has_children};
use super::outer::{IteratorIterator, Role, construct, not_constructed, state};

const USE_KEY: i64 = 1;
const INVERT_MATCH: i64 = 2;

const MATCH: i64 = 0;
const GET_MATCH: i64 = 1;
const ALL_MATCHES: i64 = 2;
const SPLIT: i64 = 3;
const REPLACE: i64 = 4;

/// The slot of `$replacement`.
const REPLACEMENT: u32 = 0;

#[derive(Clone)]
pub(super) struct Matcher {
    pattern: Str,
    mode: i64,
    flags: i64,
    preg_flags: i64,
}

fn matcher(iterator: &Object) -> Result<RefMut<'_, Matcher>> {
    let matcher = RefMut::filter_map(state(iterator)?, |state| {
        if let Role::Regex(matcher) = &mut state.role { Some(&mut **matcher) } else { None }
    });
    matcher.map_err(|_| not_constructed())
}

fn check_mode(mode: i64, position: usize) -> Result<i64> {
    const MODES: &str = "must be RegexIterator::MATCH, RegexIterator::GET_MATCH, RegexIterator::ALL_MATCHES, \
                         RegexIterator::SPLIT, or RegexIterator::REPLACE";
    if (MATCH..=REPLACE).contains(&mode) { Ok(mode) } else { Err(Error::argument(position, MODES)) }
}

struct RegexIterator;

#[php_class(stateless, extends = "FilterIterator", tentative)]
#[property("replacement", ty = "?string", default = null)]
impl RegexIterator {
    const USE_KEY: i64 = USE_KEY;
    const INVERT_MATCH: i64 = INVERT_MATCH;
    const MATCH: i64 = MATCH;
    const GET_MATCH: i64 = GET_MATCH;
    const ALL_MATCHES: i64 = ALL_MATCHES;
    const SPLIT: i64 = SPLIT;
    const REPLACE: i64 = REPLACE;

    fn __construct(
        vm: &mut Vm,
        this: &Object,
        #[ty("Iterator")] iterator: &Object,
        pattern: &Str,
        #[default(MATCH, "RegexIterator::MATCH")] mode: i64,
        #[default(0)] flags: i64,
        #[default(0)] preg_flags: i64,
    ) -> Result<()> {
        let matcher = Matcher { pattern: pattern.clone(), mode: check_mode(mode, 3)?, flags, preg_flags };
        construct(vm, this, Some(iterator), Role::Regex(Box::new(matcher)))
    }

    fn accept(vm: &mut Vm, this: &Object) -> Result<bool> {
        let Matcher { pattern, mode, flags, preg_flags } = matcher(this)?.clone();
        let uses_key = flags & USE_KEY != 0;
        let subject = if uses_key { IteratorIterator::key(this)? } else { IteratorIterator::current(this)? };
        if !IteratorIterator::valid(this)? || subject.as_array().is_some() {
            return Ok(false);
        }
        let (pattern, subject, output) =
            (Value::from(pattern), Value::from(vm.to_str(&subject)?), Ref::new(Value::NULL));
        let (accepts, result) = match mode {
            SPLIT => {
                let parts = vm.call_function("preg_split", [pattern, subject, (-1).into(), preg_flags.into()])?;
                (parts.as_array().is_some_and(|parts| parts.len() > 1), parts)
            }
            REPLACE => {
                let replacement = vm.to_str(&this.get(REPLACEMENT).unref())?.into();
                let replaced = vm.call_function(
                    "preg_replace",
                    [pattern, replacement, subject, (-1).into(), output.clone().into()],
                )?;
                (hathi_ops::to_bool(&output.get()), replaced)
            }
            _ => {
                let function = if mode == ALL_MATCHES { "preg_match_all" } else { "preg_match" };
                let count = vm.call_function(function, [pattern, subject, output.clone().into(), preg_flags.into()])?;
                (hathi_ops::to_bool(&count), output.get())
            }
        };
        if let Some((key, value)) = state(this)?.entry.as_mut().filter(|_| mode != MATCH) {
            if mode == REPLACE && uses_key { key } else { value }.set(result);
        }
        Ok(accepts != (flags & INVERT_MATCH != 0))
    }

    fn get_mode(this: &Object) -> Result<i64> {
        Ok(matcher(this)?.mode)
    }

    fn set_mode(this: &Object, mode: i64) -> Result<()> {
        matcher(this)?.mode = check_mode(mode, 1)?;
        Ok(())
    }

    fn get_flags(this: &Object) -> Result<i64> {
        Ok(matcher(this)?.flags)
    }

    fn set_flags(this: &Object, flags: i64) -> Result<()> {
        matcher(this).map(|mut matcher| matcher.flags = flags)
    }

    fn get_regex(this: &Object) -> Result<Str> {
        Ok(matcher(this)?.pattern.clone())
    }

    fn get_preg_flags(this: &Object) -> Result<i64> {
        Ok(matcher(this)?.preg_flags)
    }

    fn set_preg_flags(this: &Object, preg_flags: i64) -> Result<()> {
        matcher(this).map(|mut matcher| matcher.preg_flags = preg_flags)
    }
}

struct RecursiveRegexIterator;

#[php_class(stateless, extends = "RegexIterator", implements = "RecursiveIterator", tentative)]
impl RecursiveRegexIterator {
    fn __construct(
        vm: &mut Vm,
        this: &Object,
        #[ty("RecursiveIterator")] iterator: &Object,
        pattern: &Str,
        #[default(MATCH, "RecursiveRegexIterator::MATCH")] mode: i64,
        #[default(0)] flags: i64,
        #[default(0)] preg_flags: i64,
    ) -> Result<()> {
        RegexIterator::__construct(vm, this, iterator, pattern, mode, flags, preg_flags)
    }

    fn accept(vm: &mut Vm, this: &Object) -> Result<bool> {
        match IteratorIterator::current(this)?.as_array() {
            Some(children) => Ok(!children.is_empty()),
            None => RegexIterator::accept(vm, this),
        }
    }

    fn has_children(vm: &mut Vm, this: &Object) -> Result<bool> {
        inner_has_children(vm, this)
    }

    #[php(returns = "RecursiveRegexIterator")]
    fn get_children(vm: &mut Vm, this: &Object) -> Result<Object> {
        let Matcher { pattern, mode, flags, preg_flags } = matcher(this)?.clone();
        filter_children(vm, this, [pattern.into(), mode.into(), flags.into(), preg_flags.into()])
    }
}

php_exports! {
    classes: RegexIterator, RecursiveRegexIterator;
}

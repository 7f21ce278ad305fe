//! Matching, splitting and filtering.

use std::ops::Range;

use hathi_vm::prelude::*;
use smallvec::{SmallVec, smallvec};

use crate::engine::Groups;
use crate::pattern::Pattern;

const PREG_PATTERN_ORDER: i64 = 1;
const PREG_SET_ORDER: i64 = 2;
const PREG_OFFSET_CAPTURE: i64 = 256;
const PREG_UNMATCHED_AS_NULL: i64 = 512;
const PREG_SPLIT_NO_EMPTY: i64 = 1;
const PREG_SPLIT_DELIM_CAPTURE: i64 = 2;
const PREG_SPLIT_OFFSET_CAPTURE: i64 = 4;
const PREG_GREP_INVERT: i64 = 1;

/// What a group caught, as `flags` ask for it.
#[inline(always)]
fn capture(subject: &Str, range: Option<Range<usize>>, flags: i64) -> Value {
    let offset = range.as_ref().map_or(-1, |range| range.start as i64);
    let text = match range {
        Some(range) => subject.slice(range).into(),
        None if flags & PREG_UNMATCHED_AS_NULL != 0 => Value::NULL,
        None => Str::empty().into(),
    };
    if flags & PREG_OFFSET_CAPTURE == 0 { text } else { Array::list_of(2, [text, offset.into()].into_iter()).into() }
}

impl Pattern {
    /// Lists a value for each group, under its name too if it has one.
    fn by_group(&self, values: impl ExactSizeIterator<Item = Value>, is_set: impl Fn(usize) -> bool) -> Result<Array> {
        if self.named == 0 {
            return Ok(Array::list_of(values.len(), values));
        }
        let mut array = Array::with_map_capacity(values.len() + self.named);
        for (group, (value, name)) in values.zip(&self.names).enumerate() {
            // Of several groups with one name, one that took no part does not hide another.
            if let Some(name) = name.as_ref().filter(|name| is_set(group) || !array.contains_key(name)) {
                array.set_in_map(KeyRef::Str(name), value.clone());
            }
            array.set_in_map(KeyRef::Int(group as i64), value);
        }
        Ok(array)
    }

    fn mark(&self) -> Option<Value> {
        if self.has_marks { self.regex.mark().map(Value::from) } else { None }
    }

    /// The array of one match, which must be this pattern's latest.
    pub fn match_array(&self, subject: &Str, groups: &Groups, flags: i64) -> Result<Array> {
        let count = if flags & PREG_UNMATCHED_AS_NULL != 0 { self.names.len() } else { groups.count() };
        let mut array = self.by_group((0..count).map(|group| capture(subject, groups.get(group), flags)), |group| {
            groups.get(group).is_some()
        })?;
        if let Some(mark) = self.mark() {
            array.set("MARK", mark);
        }
        Ok(array)
    }
}

fn start(subject: &[u8], offset: i64) -> Result<usize> {
    match offset {
        i64::MIN => Err(Error::argument(5, format!("must be greater than {offset}"))),
        _ if offset < 0 => Ok(subject.len().saturating_sub(offset.unsigned_abs() as usize)),
        _ => Ok(offset as usize),
    }
}

fn bad_flags() -> Error {
    Error::argument(4, "must be a PREG_* constant")
}

#[php_function(pure, or_false)]
pub fn preg_match(
    vm: &mut Vm,
    pattern: &Str,
    subject: &Str,
    #[default(null)] matches: Option<&Ref>,
    #[default(0)] flags: i64,
    #[default(0)] offset: i64,
) -> Result<Option<i64>> {
    let Some(pattern) = Pattern::get(vm, pattern)? else { return Ok(None) };
    if flags & 0xff != 0 {
        return Err(bad_flags());
    }
    let mut search = pattern.matches(subject, start(subject, offset)?);
    let groups = search.next(vm);
    let found = groups.is_some();
    if let Some(matches) = matches {
        let array = groups.map_or(Ok(Array::new()), |groups| pattern.match_array(subject, groups, flags))?;
        vm.assign(matches, array)?;
    }
    Ok((!search.has_failed).then_some(found.into()))
}

#[php_function(pure, or_false)]
fn preg_match_all(
    vm: &mut Vm,
    pattern: &Str,
    subject: &Str,
    #[default(null)] matches: Option<&Ref>,
    #[default(0)] flags: i64,
    #[default(0)] offset: i64,
) -> Result<Option<i64>> {
    let Some(pattern) = Pattern::get(vm, pattern)? else { return Ok(None) };
    let by_match = match flags & 0xff {
        0 | PREG_PATTERN_ORDER => false,
        PREG_SET_ORDER => true,
        _ => return Err(bad_flags()),
    };
    let mut search = pattern.matches(subject, start(subject, offset)?);
    let mut columns: SmallVec<[Array; 8]> =
        smallvec![Array::new(); if matches.is_some() && !by_match { pattern.names.len() } else { 0 }];
    let (mut all, mut marks, mut count) = (Array::new(), Array::new(), 0_i64);
    while let Some(groups) = search.next(vm) {
        for (group, column) in columns.iter_mut().enumerate() {
            if count == 0 {
                *column = Array::with_capacity(4);
            }
            column.push(capture(subject, groups.get(group), flags));
        }
        if by_match {
            all.push(pattern.match_array(subject, groups, flags)?);
        } else if let Some(mark) = pattern.mark() {
            marks.set(count, mark);
        }
        count += 1;
    }
    if let Some(matches) = matches {
        if !by_match {
            all = pattern.by_group(columns.into_iter().map(Value::from), |_| true)?;
        }
        if !marks.is_empty() {
            all.set("MARK", marks);
        }
        vm.assign(matches, all)?;
    }
    Ok((!search.has_failed).then_some(count))
}

#[php_function(pure, or_false)]
fn preg_split(
    vm: &mut Vm,
    pattern: &Str,
    subject: &Str,
    #[default(-1)] limit: i64,
    #[default(0)] flags: i64,
) -> Result<Option<Array>> {
    let Some(pattern) = Pattern::get(vm, pattern)? else { return Ok(None) };
    let style = if flags & PREG_SPLIT_OFFSET_CAPTURE != 0 { PREG_OFFSET_CAPTURE } else { 0 };
    let mut pieces = Array::with_capacity(4);
    let mut add = |range: Option<Range<usize>>| -> Result<bool> {
        let is_kept = flags & PREG_SPLIT_NO_EMPTY == 0 || range.as_ref().is_some_and(|range| !range.is_empty());
        if is_kept {
            pieces.push(capture(subject, range, style));
        }
        Ok(is_kept)
    };
    let mut cuts_left = if matches!(limit, -1 | 0) { i64::MAX } else { limit.saturating_sub(1) };
    let mut search = pattern.matches(subject, 0);
    let mut from = 0;
    while cuts_left > 0
        && let Some(groups) = search.next(vm)
    {
        cuts_left -= i64::from(add(Some(from..groups.whole().start))?);
        if flags & PREG_SPLIT_DELIM_CAPTURE != 0 {
            for group in 1..groups.count() {
                add(groups.get(group))?;
            }
        }
        from = groups.whole().end;
    }
    add(Some(from..subject.len()))?;
    Ok((!search.has_failed).then_some(pieces))
}

#[php_function(pure, or_false)]
fn preg_grep(vm: &mut Vm, pattern: &Str, array: &Array, #[default(0)] flags: i64) -> Result<Option<Array>> {
    let Some(pattern) = Pattern::get(vm, pattern)? else { return Ok(None) };
    let mut kept = Array::new();
    for (key, value) in array.iter() {
        let subject = vm.to_str(&value.deref_value())?;
        let mut search = pattern.matches(&subject, 0);
        let found = search.next(vm).is_some();
        if search.has_failed {
            break;
        }
        if found == (flags & PREG_GREP_INVERT == 0) {
            kept.set(key, value);
        }
    }
    Ok(Some(kept))
}

php_exports! {
    functions: preg_match, preg_match_all, preg_split, preg_grep;
    constants: PREG_PATTERN_ORDER, PREG_SET_ORDER, PREG_OFFSET_CAPTURE, PREG_UNMATCHED_AS_NULL, PREG_SPLIT_NO_EMPTY,
        PREG_SPLIT_DELIM_CAPTURE, PREG_SPLIT_OFFSET_CAPTURE, PREG_GREP_INVERT;
}

//! Parts of strings.

use std::ops::Range;

use hathi_ops::ByteTest;
use hathi_vm::prelude::*;

use crate::byte_set::{ByteSet, short_list};

/// The part of `total` items that an offset and a length select, each counting from the end if negative.
#[inline]
pub fn clamp_range(total: usize, offset: i64, length: Option<i64>) -> Range<usize> {
    let total = total as i64;
    let start = if offset < 0 { (total + offset).max(0) } else { offset.min(total) };
    let end = match length {
        None => total,
        Some(length @ ..0) => (total + length).max(start),
        Some(length) => start + length.min(total - start),
    };
    start as usize..end as usize
}

#[php_function(pure)]
fn substr(string: &Str, offset: i64, #[default(null)] length: Option<i64>) -> Str {
    let part = &string[clamp_range(string.len(), offset, length)];
    if part.len() == string.len() { string.clone() } else { Str::new_inlined(part) }
}

fn splice(string: &[u8], replacement: &[u8], offset: i64, length: Option<i64>) -> Result<Str> {
    let range = clamp_range(string.len(), offset, length);
    Ok(Str::concat(&[&string[..range.start], replacement, &string[range.end..]])?)
}

/// The values of an array, or any other value over and over.
pub(crate) fn each_or_always(value: &Value) -> impl Iterator<Item = Value> {
    let repeated = value.as_array().is_none().then(|| std::iter::repeat(value.clone()));
    value
        .as_array()
        .into_iter()
        .flat_map(Array::values)
        .map(|value| value.deref_value())
        .chain(repeated.into_iter().flatten())
}

#[php_function(pure, returns = "array|string")]
fn substr_replace(
    vm: &mut Vm,
    #[ty("array|string")] string: &Value,
    #[ty("array|string")] replace: &Value,
    #[ty("array|int")] offset: &Value,
    #[ty("array|int|null")]
    #[default(null)]
    length: &Value,
) -> Result<Value> {
    if let (Some(string), Some(replace), Some(offset), None) =
        (string.as_str(), replace.as_str(), offset.as_int(), length.as_array())
    {
        return splice(string, replace, offset, length.as_int()).map(Value::from);
    }
    let (mut replacements, mut offsets) = (each_or_always(replace), each_or_always(offset));
    let mut lengths = each_or_always(length);
    let mut next = |vm: &mut Vm, string: &Value| {
        let string = vm.to_str(string)?;
        let offset = vm.to_int(&offsets.next().unwrap_or(Value::NULL))?;
        let length = lengths.next().filter(|_| !length.is_null()).map(|length| vm.to_int(&length)).transpose()?;
        splice(&string, &vm.to_str(&replacements.next().unwrap_or(Value::NULL))?, offset, length)
    };
    let Some(strings) = string.as_array() else {
        return match [offset, length].iter().position(|argument| argument.as_array().is_some()) {
            Some(index) => Err(Error::argument_type(3 + index, "cannot be an array when working on a single string")),
            None => Ok(next(vm, string)?.into()),
        };
    };
    let mut results = Array::new();
    for (key, string) in strings.iter() {
        results.set(key, next(vm, &string.deref_value())?);
    }
    Ok(results.into())
}

const BLANKS: &str = " \n\r\t\x0b\0";

#[inline(always)]
fn trimmed(vm: &mut Vm, string: &Str, characters: &[u8], sides: [bool; 2]) -> Result<Str> {
    Ok(match characters {
        [only] => without(string, sides, |byte| byte == only),
        _ if characters == BLANKS.as_bytes() => {
            without(string, sides, |byte| *byte <= b' ' && matches!(byte, b' ' | b'\n' | b'\r' | b'\t' | 0x0b | 0))
        }
        _ => return without_listed(vm, string, characters, sides),
    })
}

#[inline(never)]
fn without_listed(vm: &mut Vm, string: &Str, characters: &[u8], sides: [bool; 2]) -> Result<Str> {
    if let Some(few) = short_list(characters) {
        return Ok(without(string, sides, |&byte| few.passes(byte)));
    }
    ByteSet::with_ranges(vm, characters).map(|set| without(string, sides, |&byte| set.contains(byte)))
}

#[inline(always)]
fn without(string: &Str, [left, right]: [bool; 2], is_dropped: impl Fn(&u8) -> bool) -> Str {
    let start = if left { string.iter().take_while(|byte| is_dropped(byte)).count() } else { 0 };
    let dropped = if right { string[start..].iter().rev().take_while(|byte| is_dropped(byte)).count() } else { 0 };
    string.slice(start..string.len() - dropped)
}

#[php_function(pure)]
fn trim(vm: &mut Vm, string: &Str, #[default(BLANKS, r#"" \n\r\t\v\x00""#)] characters: &[u8]) -> Result<Str> {
    trimmed(vm, string, characters, [true, true])
}

#[php_function(pure)]
fn ltrim(vm: &mut Vm, string: &Str, #[default(BLANKS, r#"" \n\r\t\v\x00""#)] characters: &[u8]) -> Result<Str> {
    trimmed(vm, string, characters, [true, false])
}

#[php_function(pure)]
fn rtrim(vm: &mut Vm, string: &Str, #[default(BLANKS, r#"" \n\r\t\v\x00""#)] characters: &[u8]) -> Result<Str> {
    trimmed(vm, string, characters, [false, true])
}

php_exports! {
    functions: trim, rtrim, chop = rtrim, ltrim, substr, substr_replace;
}

//! Functions that work byte by byte: codes, case, order and counts.

use hathi_ops::{decrement_string, first_where, increment_string};
use hathi_vm::prelude::*;

use crate::byte_set::ByteSet;

/// A copy of `string` after `change`.
#[inline(always)]
fn changed(string: &[u8], change: impl FnOnce(&mut [u8])) -> Result<Str> {
    let mut copy = StrBuf::try_with_capacity(string.len())?;
    copy.extend_from_slice(string);
    change(&mut copy);
    Ok(copy.finish())
}

#[inline]
pub(crate) fn lowered(string: &[u8]) -> Result<Str> {
    Ok(Str::mapped(string, |byte| [byte.to_ascii_lowercase()])?)
}

#[php_function(pure)]
fn ord(vm: &mut Vm, character: &[u8]) -> Result<i64> {
    match character.len() {
        1 => {}
        0 => vm.deprecated("Providing an empty string is deprecated")?,
        _ => vm.deprecated("Providing a string that is not one byte long is deprecated. Use ord($str[0]) instead")?,
    }
    Ok(character.first().map_or(0, |&byte| byte.into()))
}

#[php_function(pure)]
fn chr(vm: &mut Vm, codepoint: i64) -> Result<Str> {
    if u8::try_from(codepoint).is_err() {
        vm.deprecated(
            "Providing a value not in-between 0 and 255 is deprecated, this is because a byte value must be in the \
             [0, 255] interval. The value used will be constrained using % 256",
        )?;
    }
    Ok(Str::byte(codepoint as u8))
}

#[php_function(pure)]
fn strtolower(string: &Str) -> Result<Str> {
    if first_where(string, &hathi_ops::Ranges([b"AZ"])).is_some() { lowered(string) } else { Ok(string.clone()) }
}

#[php_function(pure)]
fn strtoupper(string: &Str) -> Result<Str> {
    if first_where(string, &hathi_ops::Ranges([b"az"])).is_some() {
        Ok(Str::mapped(string, |byte| [byte.to_ascii_uppercase()])?)
    } else {
        Ok(string.clone())
    }
}

#[php_function(pure)]
fn ucfirst(string: &Str) -> Result<Str> {
    match string.first() {
        Some(first @ b'a'..=b'z') => changed(string, |bytes| bytes[0] = first.to_ascii_uppercase()),
        _ => Ok(string.clone()),
    }
}

#[php_function(pure)]
fn lcfirst(string: &Str) -> Result<Str> {
    match string.first() {
        Some(first @ b'A'..=b'Z') => changed(string, |bytes| bytes[0] = first.to_ascii_lowercase()),
        _ => Ok(string.clone()),
    }
}

#[php_function(pure)]
fn ucwords(
    vm: &mut Vm,
    string: &[u8],
    #[default(" \t\r\n\x0c\x0b", r#"" \t\r\n\f\v""#)] separators: &[u8],
) -> Result<Str> {
    let separators = ByteSet::with_ranges(vm, separators)?;
    changed(string, |bytes| {
        let mut starts_word = true;
        for byte in bytes {
            if starts_word {
                byte.make_ascii_uppercase();
            }
            starts_word = separators.contains(*byte);
        }
    })
}

#[php_function(pure)]
fn strrev(string: &[u8]) -> Result<Str> {
    changed(string, <[u8]>::reverse)
}

#[php_function(pure)]
pub fn str_rot13(string: &[u8]) -> Result<Str> {
    changed(string, |bytes| {
        for byte in bytes.iter_mut().filter(|byte| byte.is_ascii_alphabetic()) {
            *byte = if byte.to_ascii_lowercase() < b'n' { *byte + 13 } else { *byte - 13 };
        }
    })
}

#[php_function]
fn str_shuffle(vm: &mut Vm, string: &[u8]) -> Result<Str> {
    changed(string, |bytes| {
        for last in (1..bytes.len()).rev() {
            bytes.swap(last, hathi_ext_math::mt_range(vm, 0, last as i64) as usize);
        }
    })
}

fn alphanumeric(string: &[u8]) -> Result<&[u8]> {
    match string {
        [] => Err(Error::argument(1, "must not be empty")),
        _ if string.iter().all(u8::is_ascii_alphanumeric) => Ok(string),
        _ => Err(Error::argument(1, "must be composed only of alphanumeric ASCII characters")),
    }
}

#[php_function(pure)]
fn str_increment(string: &[u8]) -> Result<Vec<u8>> {
    alphanumeric(string).map(increment_string)
}

#[php_function(pure)]
fn str_decrement(string: &Str) -> Result<Vec<u8>> {
    decrement_string(alphanumeric(string)?)
        .ok_or_else(|| Error::argument(1, format!("\"{string}\" is out of decrement range")))
}

#[php_function(pure, returns = "array|string")]
fn count_chars(string: &[u8], #[default(0)] mode: i64) -> Result<Value> {
    let mut counts = [0_i64; 256];
    string.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let selected = (0..=u8::MAX).zip(counts).filter(|&(_, count)| mode == 0 || (count > 0) == (mode % 2 == 1));
    match mode {
        0..=2 => {
            Ok(selected.map(|(byte, count)| (Key::Int(byte.into()), Value::from(count))).collect::<Array>().into())
        }
        3 | 4 => Ok(selected.map(|(byte, _)| byte).collect::<Vec<u8>>().into()),
        _ => Err(Error::argument(2, "must be between 0 and 4 (inclusive)")),
    }
}

php_exports! {
    functions: strtoupper, strtolower, str_increment, str_decrement, ord, chr, ucfirst, lcfirst, ucwords, strrev,
        count_chars, str_rot13, str_shuffle;
}

//! Escaping with backslashes.

use hathi_ops::{ByteTest, Ranges, each_where, first_where};
use hathi_vm::prelude::*;

use crate::byte_set::{ByteSet, short_list};

/// `string` with each byte that `needs` it passed through `write`; the same string if there is none.
#[inline(always)]
pub fn escape_bytes(
    string: &Str,
    needs: impl ByteTest,
    mut write: impl FnMut(&mut StrBuf, u8) -> Result<()>,
) -> Result<Str> {
    let Some(first) = first_where(string, &needs) else { return Ok(string.clone()) };
    let mut out = StrBuf::try_with_capacity(string.len() + string.len() / 2 + 8)?;
    let mut copied = 0;
    let string = string.as_bytes();
    each_where(
        &string[first..],
        &needs,
        #[inline(always)]
        |at| {
            out.append(&string[copied..first + at])?;
            copied = first + at + 1;
            write(&mut out, string[first + at])
        },
    )?;
    out.append(&string[copied..])?;
    Ok(out.finish())
}

/// The letters of the C escapes for the bytes from 7 to 13.
const CONTROL_LETTERS: &[u8] = b"abtnvfr";

#[php_function(pure)]
pub fn addslashes(string: &Str) -> Result<Str> {
    let needs = Ranges([b"\0\0", b"''", b"\"\"", br"\\"]);
    escape_bytes(string, needs, |out, byte| Ok(out.append(&[b'\\', if byte == 0 { b'0' } else { byte }])?))
}

#[php_function(pure)]
fn quotemeta(string: &Str) -> Result<Str> {
    static SPECIAL: ByteSet = ByteSet::of(br".\+*?[^$()]");
    escape_bytes(string, |byte: u8| SPECIAL.contains(byte), |out, byte| Ok(out.append(&[b'\\', byte])?))
}

#[php_function(pure)]
fn addcslashes(vm: &mut Vm, string: &Str, characters: &[u8]) -> Result<Str> {
    #[inline(always)]
    fn write(out: &mut StrBuf, byte: u8) -> Result<()> {
        Ok(match byte {
            b' '..=b'~' => out.append(&[b'\\', byte]),
            7..=13 => out.append(&[b'\\', CONTROL_LETTERS[usize::from(byte - 7)]]),
            _ => out.append(&[b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]),
        }?)
    }
    if let Some(few) = short_list(characters) {
        return escape_bytes(string, few, write);
    }
    let set = ByteSet::with_ranges(vm, if string.is_empty() { &[] } else { characters })?;
    escape_bytes(string, |byte: u8| set.contains(byte), write)
}

#[php_function(pure)]
fn stripslashes(string: &Str) -> Result<Str> {
    let (mut out, mut copied) = (StrBuf::new(), 0);
    while let Some(at) = memchr::memchr(b'\\', &string[copied..]).map(|offset| copied + offset) {
        out.append(&string[copied..at])?;
        out.extend(string.get(at + 1).map(|&byte| if byte == b'0' { 0 } else { byte }));
        copied = string.len().min(at + 2);
    }
    if copied == 0 {
        return Ok(string.clone());
    }
    out.append(&string[copied..])?;
    Ok(out.finish())
}

/// Takes up to `most` digits off the front of `text`.
fn take_code(text: &mut &[u8], base: u32, most: usize) -> u8 {
    let digits = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(base));
    let (code, count) = digits.fold((0, 0), |(code, count), digit| (code * base + digit, count + 1));
    *text = &text[count..];
    code as u8
}

#[php_function(pure)]
fn stripcslashes(mut string: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(string.len());
    while let Some((&byte, rest)) = string.split_first() {
        string = rest;
        out.push(match (byte, rest) {
            (b'\\', [b'x', digit, ..]) if digit.is_ascii_hexdigit() => {
                string = &rest[1..];
                take_code(&mut string, 16, 2)
            }
            (b'\\', [b'0'..=b'7', ..]) => take_code(&mut string, 8, 3),
            (b'\\', [letter, after @ ..]) => {
                string = after;
                CONTROL_LETTERS.iter().position(|known| known == letter).map_or(*letter, |index| 7 + index as u8)
            }
            _ => byte,
        });
    }
    out
}

php_exports! {
    functions: quotemeta, addcslashes, addslashes, stripcslashes, stripslashes;
}

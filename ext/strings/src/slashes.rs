//! Escaping with backslashes.

use hathi_vm::prelude::*;

use crate::byte_set::ByteSet;

/// `string` with each byte that `needs` it passed through `write`; the same string if there is none.
#[inline]
pub fn escape_bytes(
    string: &Str,
    needs: impl Fn(u8) -> bool,
    mut write: impl FnMut(&mut StrBuf, u8) -> Result<()>,
) -> Result<Str> {
    let Some(first) = string.iter().position(|&byte| needs(byte)) else { return Ok(string.clone()) };
    let mut out = StrBuf::try_with_capacity(string.len() + 8)?;
    out.append(&string[..first])?;
    for &byte in &string[first..] {
        if needs(byte) {
            write(&mut out, byte)?;
        } else {
            out.push(byte);
        }
    }
    Ok(out.finish())
}

/// The letters of the C escapes for the bytes from 7 to 13.
const CONTROL_LETTERS: &[u8] = b"abtnvfr";

#[php_function(pure)]
pub fn addslashes(string: &Str) -> Result<Str> {
    let needs = |byte| matches!(byte, 0 | b'\'' | b'"' | b'\\');
    escape_bytes(string, needs, |out, byte| Ok(out.append(&[b'\\', if byte == 0 { b'0' } else { byte }])?))
}

#[php_function(pure)]
fn quotemeta(string: &Str) -> Result<Str> {
    escape_bytes(string, |byte| br".\+*?[^$()]".contains(&byte), |out, byte| Ok(out.append(&[b'\\', byte])?))
}

#[php_function(pure)]
fn addcslashes(vm: &mut Vm, string: &Str, characters: &[u8]) -> Result<Str> {
    let set = ByteSet::with_ranges(vm, if string.is_empty() { &[] } else { characters })?;
    escape_bytes(
        string,
        |byte| set.contains(byte),
        |out, byte| {
            Ok(match byte {
                b' '..=b'~' => out.append(&[b'\\', byte]),
                7..=13 => out.append(&[b'\\', CONTROL_LETTERS[usize::from(byte - 7)]]),
                _ => out.append(&[b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]),
            }?)
        },
    )
}

#[php_function(pure)]
fn stripslashes(string: &[u8]) -> Vec<u8> {
    let mut bytes = string.iter().copied();
    std::iter::from_fn(|| match bytes.next()? {
        b'\\' => bytes.next().map(|byte| if byte == b'0' { 0 } else { byte }),
        byte => Some(byte),
    })
    .collect()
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

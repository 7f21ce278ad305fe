//! The values of number and string literals.

use bumpalo::collections::Vec as ArenaVec;

use crate::lexer::count_lines;
use crate::{Arena, Diagnostic, Severity};

/// The radix that a leading `0x`, `0o` or `0b` gives.
pub(crate) fn radix_prefix(text: &[u8]) -> Option<u32> {
    match text {
        [b'0', b'x' | b'X', ..] => Some(16),
        [b'0', b'o' | b'O', ..] => Some(8),
        [b'0', b'b' | b'B', ..] => Some(2),
        _ => None,
    }
}

/// An integer literal's radix, and its digits up to the first that is not of that radix.
fn digits(text: &[u8]) -> (u32, impl Iterator<Item = u32>) {
    let (radix, text) = match radix_prefix(text) {
        Some(radix) => (radix, &text[2..]),
        None => (if text.starts_with(b"0") { 8 } else { 10 }, text),
    };
    (radix, text.iter().filter(|&&byte| byte != b'_').map_while(move |&byte| (byte as char).to_digit(radix)))
}

/// `None` if the literal is too large.
pub(crate) fn integer(text: &[u8]) -> Option<i64> {
    let (radix, mut digits) = digits(text);
    digits.try_fold(0i64, |value, digit| value.checked_mul(radix.into())?.checked_add(digit.into()))
}

fn is_plain_digits(text: &[u8]) -> bool {
    text.iter().all(|&byte| byte.is_ascii_digit() || byte == b'_')
}

pub(crate) fn is_bad_octal(text: &[u8]) -> bool {
    text.starts_with(b"0") && is_plain_digits(text) && text.iter().any(|byte| matches!(byte, b'8' | b'9'))
}

pub(crate) fn float(text: &[u8]) -> f64 {
    if radix_prefix(text).is_some() || text.starts_with(b"0") && is_plain_digits(text) {
        let (radix, digits) = digits(text);
        return digits.fold(0.0, |value, digit| value * f64::from(radix) + f64::from(digit));
    }
    let plain: String = text.iter().filter(|&&byte| byte != b'_').map(|&byte| byte as char).collect();
    plain.parse().expect("the lexer admits only valid floats")
}

pub(crate) fn single_quoted<'a>(arena: &'a Arena, text: &'a [u8]) -> &'a [u8] {
    if !text.contains(&b'\\') {
        return text;
    }
    let mut value = ArenaVec::with_capacity_in(text.len(), arena);
    let mut at = 0;
    while at < text.len() {
        at += usize::from(text[at] == b'\\' && matches!(text.get(at + 1), Some(b'\\' | b'\'')));
        value.push(text[at]);
        at += 1;
    }
    value.into_bump_slice()
}

/// Replaces the escape sequences of text that starts on `line`, inside `quote` or a heredoc.
pub(crate) fn unescape<'a>(
    arena: &'a Arena,
    text: &'a [u8],
    quote: Option<u8>,
    line: u32,
    warnings: &mut Vec<Diagnostic>,
) -> Result<&'a [u8], Box<Diagnostic>> {
    if !text.contains(&b'\\') {
        return Ok(text);
    }
    let mut value = ArenaVec::with_capacity_in(text.len(), arena);
    let mut rest = text;
    while let Some(backslash) = memchr::memchr(b'\\', rest) {
        value.extend_from_slice_copy(&rest[..backslash]);
        rest = &rest[backslash + 1..];
        let here = || line + count_lines(&text[..text.len() - rest.len()]);
        let (length, byte) = match *rest {
            [b'n', ..] => (1, b'\n'),
            [b'r', ..] => (1, b'\r'),
            [b't', ..] => (1, b'\t'),
            [b'v', ..] => (1, 0x0b),
            [b'f', ..] => (1, 0x0c),
            [b'e', ..] => (1, 0x1b),
            [byte, ..] if byte == b'\\' || byte == b'$' || Some(byte) == quote => (1, byte),
            [b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit() => {
                let (length, code) = leading_digits(&rest[1..], 16, 2);
                (1 + length, code as u8)
            }
            [b'0'..=b'7', ..] => {
                let (length, code) = leading_digits(rest, 8, 3);
                if code > 0xff {
                    let message = format!("Octal escape sequence overflow \\{code:o} is greater than \\377");
                    warnings.push(Diagnostic::new(Severity::CompileWarning, message, here()));
                }
                (length, code as u8)
            }
            [b'u', b'{', ..] => {
                const INVALID: &str = "Invalid UTF-8 codepoint escape sequence";
                let (length, code) = leading_digits(&rest[2..], 16, usize::MAX);
                if length == 0 || rest.get(2 + length) != Some(&b'}') {
                    return Err(Diagnostic::parse_error(INVALID, here()));
                }
                match char::from_u32(code) {
                    Some(character) => value.extend_from_slice_copy(character.encode_utf8(&mut [0; 4]).as_bytes()),
                    // PHP encodes surrogates like any other code point.
                    None if code <= 0xffff => {
                        value.extend([0xed, 0x80 | (code >> 6) as u8 & 0x3f, 0x80 | code as u8 & 0x3f])
                    }
                    None => return Err(Diagnostic::parse_error(format!("{INVALID}: Codepoint too large"), here())),
                }
                rest = &rest[3 + length..];
                continue;
            }
            _ => (0, b'\\'),
        };
        value.push(byte);
        rest = &rest[length..];
    }
    value.extend_from_slice_copy(rest);
    Ok(value.into_bump_slice())
}

/// How many digits start `text`, up to `most`, and their value.
fn leading_digits(text: &[u8], radix: u32, most: usize) -> (usize, u32) {
    let digits = text.iter().take(most).map_while(|&byte| (byte as char).to_digit(radix));
    digits.fold((0, 0), |(length, value), digit| (length + 1, value.saturating_mul(radix).saturating_add(digit)))
}

//! The contents of JSON strings, in both directions.

use hathi_heap::StrBuf;
use hathi_ops::{Ranges, first_where};

use crate::error::Fault;
use crate::flags::*;

/// Marks the bytes that are not plain ASCII, and the given ones.
const fn special_bytes(listed: &[u8]) -> [bool; 256] {
    let mut table = [true; 256];
    let mut index = 0x20;
    while index < 0x80 {
        table[index] = false;
        index += 1;
    }
    index = 0;
    while index < listed.len() {
        table[listed[index] as usize] = true;
        index += 1;
    }
    table
}

static SPECIAL_IN_OUTPUT: [bool; 256] = special_bytes(b"\"\\/<>&'");
/// What is special unless a flag asks for more.
const ALWAYS_SPECIAL: Ranges<4> = Ranges([b"\x80\x1f", b"\"\"", br"\\", b"//"]);
static SPECIAL_IN_INPUT: [bool; 256] = special_bytes(b"\"\\");

#[inline(always)]
fn plain_prefix(bytes: &[u8], special: &[bool; 256]) -> usize {
    bytes.iter().position(|&byte| special[usize::from(byte)]).unwrap_or(bytes.len())
}

/// The character that the bytes start with, if they are valid UTF-8 there.
pub fn first_character(bytes: &[u8]) -> Option<char> {
    let len = bytes.first()?.leading_ones().max(1) as usize;
    std::str::from_utf8(bytes.get(..len)?).ok()?.chars().next()
}

/// How many bytes the encoder treats as one broken character.
fn broken_len(bytes: &[u8]) -> usize {
    let expected = if (0xC2..=0xF4).contains(&bytes[0]) { bytes[0].leading_ones() as usize } else { 1 };
    1 + bytes.iter().take(expected).skip(1).take_while(|byte| !matches!(byte, ..0x80 | 0xC2..=0xF4)).count()
}

/// Appends a string, quoted and escaped.
#[inline(always)]
pub fn quote(out: &mut StrBuf, bytes: &[u8], flags: Flags) -> Result<(), Fault> {
    if bytes.len() >= 16 || plain_prefix(bytes, &SPECIAL_IN_OUTPUT) < bytes.len() {
        return quote_any(out, bytes, flags);
    }
    out.push(b'"');
    out.extend_from_slice(bytes);
    out.push(b'"');
    Ok(())
}

fn quote_any(out: &mut StrBuf, mut bytes: &[u8], flags: Flags) -> Result<(), Fault> {
    out.push(b'"');
    loop {
        let (plain, rest) = bytes.split_at(match bytes.len() {
            length @ 16.. if !flags.has(JSON_HEX_TAG | JSON_HEX_AMP | JSON_HEX_APOS) => {
                first_where(bytes, &ALWAYS_SPECIAL).unwrap_or(length)
            }
            _ => plain_prefix(bytes, &SPECIAL_IN_OUTPUT),
        });
        out.extend_from_slice(plain);
        let used = match rest.first() {
            None => break,
            Some(&byte @ ..0x80) => {
                escape_ascii(out, byte, flags);
                1
            }
            Some(_) => escape_unicode(out, rest, flags)?,
        };
        bytes = &rest[used..];
    }
    out.push(b'"');
    Ok(())
}

fn escape_ascii(out: &mut StrBuf, byte: u8, flags: Flags) {
    let escape = match byte {
        b'"' if flags.has(JSON_HEX_QUOT) => "\\u0022",
        b'<' if flags.has(JSON_HEX_TAG) => "\\u003C",
        b'>' if flags.has(JSON_HEX_TAG) => "\\u003E",
        b'&' if flags.has(JSON_HEX_AMP) => "\\u0026",
        b'\'' if flags.has(JSON_HEX_APOS) => "\\u0027",
        b'/' if !flags.has(JSON_UNESCAPED_SLASHES) => "\\/",
        b'"' => "\\\"",
        b'\\' => "\\\\",
        0x08 => "\\b",
        0x0C => "\\f",
        b'\n' => "\\n",
        b'\r' => "\\r",
        b'\t' => "\\t",
        ..0x20 => return escape_unit(out, byte.into()),
        _ => return out.push(byte),
    };
    out.push_str(escape);
}

/// Appends the first character, and returns how many bytes it had.
fn escape_unicode(out: &mut StrBuf, bytes: &[u8], flags: Flags) -> Result<usize, Fault> {
    let (character, len) = match first_character(bytes) {
        Some(character) => (character, character.len_utf8()),
        None if flags.has(JSON_INVALID_UTF8_IGNORE) => return Ok(broken_len(bytes)),
        None if flags.has(JSON_INVALID_UTF8_SUBSTITUTE) => (char::REPLACEMENT_CHARACTER, broken_len(bytes)),
        None => return Err(Fault::Utf8),
    };
    let ends_line = matches!(character, '\u{2028}' | '\u{2029}') && !flags.has(JSON_UNESCAPED_LINE_TERMINATORS);
    if flags.has(JSON_UNESCAPED_UNICODE) && !ends_line {
        out.push_str(character.encode_utf8(&mut [0; 4]));
    } else {
        character.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| escape_unit(out, unit));
    }
    Ok(len)
}

fn escape_unit(out: &mut StrBuf, unit: u16) {
    let digit = |shift: u16| b"0123456789abcdef"[usize::from(unit >> shift & 15)];
    out.extend_from_slice(&[b'\\', b'u', digit(12), digit(8), digit(4), digit(0)]);
}

/// Reads a string whose opening quote is behind `input`, and moves `input` past the closing one.
/// The content is borrowed from the input if it can be, and otherwise built in `scratch`.
#[inline(always)]
pub fn unquote<'a, 'input: 'a>(
    input: &mut &'input [u8],
    scratch: &'a mut Vec<u8>,
    flags: Flags,
) -> Result<&'a [u8], Fault> {
    if let (plain, [b'"', rest @ ..]) = input.split_at(plain_prefix(input, &SPECIAL_IN_INPUT)) {
        *input = rest;
        return Ok(plain);
    }
    unescape(input, scratch, flags)?;
    Ok(scratch)
}

fn unescape(input: &mut &[u8], content: &mut Vec<u8>, flags: Flags) -> Result<(), Fault> {
    content.clear();
    loop {
        let (plain, rest) = input.split_at(plain_prefix(input, &SPECIAL_IN_INPUT));
        content.extend_from_slice(plain);
        let (character, len) = match rest {
            [b'"', after @ ..] => {
                *input = after;
                return Ok(());
            }
            [] | [..0x20, ..] => return Err(Fault::ControlCharacter),
            [b'\\', b'u', ..] => unicode_escape(rest)?,
            [b'\\', escaped @ (b'"' | b'\\' | b'/'), ..] => (Some(char::from(*escaped)), 2),
            [b'\\', b'b', ..] => (Some('\x08'), 2),
            [b'\\', b'f', ..] => (Some('\x0C'), 2),
            [b'\\', b'n', ..] => (Some('\n'), 2),
            [b'\\', b'r', ..] => (Some('\r'), 2),
            [b'\\', b't', ..] => (Some('\t'), 2),
            [b'\\', ..] => return Err(Fault::Syntax),
            _ => match first_character(rest) {
                Some(character) => (Some(character), character.len_utf8()),
                None if flags.has(JSON_INVALID_UTF8_SUBSTITUTE) => (Some(char::REPLACEMENT_CHARACTER), 1),
                None if flags.has(JSON_INVALID_UTF8_IGNORE) => (None, 1),
                None => return Err(Fault::Utf8),
            },
        };
        if let Some(character) = character {
            content.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
        *input = &rest[len..];
    }
}

/// The character of a `\uXXXX` escape or a surrogate pair of them, and their length.
fn unicode_escape(bytes: &[u8]) -> Result<(Option<char>, usize), Fault> {
    let unit_at = |start: usize| {
        let digits = bytes.get(start..start + 6)?.strip_prefix(b"\\u")?;
        digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
    };
    let units = [unit_at(0).ok_or(Fault::Syntax)?].into_iter().chain(std::iter::once_with(|| unit_at(6)).flatten());
    let character = char::decode_utf16(units).next().and_then(Result::ok).ok_or(Fault::Utf16)?;
    Ok((Some(character), 6 * character.len_utf16()))
}

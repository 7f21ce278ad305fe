//! Lengths, widths and parts of text.

use std::borrow::Cow;
use std::ops::Range;

use hathi_ext_strings::{clamp_range, left_share};
use hathi_vm::prelude::*;
use unicode_width::UnicodeWidthChar;

use crate::encoding::Encoding;
use crate::settings::{chosen, encoded};
use crate::utf8;

/// Text in which each malformed sequence is one byte, and so counts as one character.
#[inline]
pub fn repaired(text: Cow<'_, [u8]>) -> Cow<'_, [u8]> {
    if text.is_ascii() || simdutf8::basic::from_utf8(&text).is_ok() {
        return text;
    }
    let mut out = Vec::with_capacity(text.len());
    utf8::decode(&text).for_each(|character| utf8::push(&mut out, character));
    out.into()
}

/// Part of text that was decoded, as it was written.
pub fn restored(vm: &mut Vm, encoding: &Encoding, text: &[u8]) -> Str {
    if encoding.is_utf8() { Str::new(text) } else { encoded(vm, encoding, text) }
}

/// The part of `string` that `select` picks from its UTF-8 form.
#[inline]
pub fn part(vm: &mut Vm, encoding: &'static Encoding, string: &Str, select: impl Fn(&[u8]) -> Range<usize>) -> Str {
    if encoding.is_utf8() {
        let range = select(string);
        if simdutf8::basic::from_utf8(&string[range.clone()]).is_ok() {
            return string.slice(range);
        }
    }
    let text = repaired(encoding.for_slicing().decode(string));
    encoded(vm, encoding.for_slicing(), &text[select(&text)])
}

#[php_function(pure)]
fn mb_strlen(vm: &mut Vm, string: &Str, #[default(null)] encoding: Option<&[u8]>) -> Result<usize> {
    let encoding = chosen(vm, 2, encoding)?;
    Ok(match encoding.is_utf8() {
        true if string.is_ascii() => string.len(),
        true if string.is_utf8() => utf8::length(string),
        _ => utf8::length(&repaired(encoding.decode(string))),
    })
}

#[php_function(pure)]
fn mb_substr(
    vm: &mut Vm,
    string: &Str,
    start: i64,
    #[default(null)] length: Option<i64>,
    #[default(null)] encoding: Option<&[u8]>,
) -> Result<Str> {
    let encoding = chosen(vm, 4, encoding)?;
    Ok(part(vm, encoding, string, |text| utf8::range(text, start, length)))
}

#[php_function(pure)]
fn mb_strcut(
    vm: &mut Vm,
    string: &Str,
    start: i64,
    #[default(null)] length: Option<i64>,
    #[default(null)] encoding: Option<&[u8]>,
) -> Result<Str> {
    let (encoding, asked) = (chosen(vm, 4, encoding)?, clamp_range(string.len(), start, length));
    let length = length.map_or(string.len(), |length| usize::try_from(length).unwrap_or(asked.len()));
    if !encoding.is_utf8() && encoding.length_at(b"").is_none() {
        return Ok(cut_with_state(encoding, string, asked.start, length));
    }
    // The last boundary between characters from `from` up to `at`.
    let boundary = |from: usize, at: usize| match at {
        _ if at >= string.len() => string.len() - (string.len() - from) % encoding.length_at(b"").unwrap_or(1),
        _ if encoding.is_utf8() => (from..=at).rev().find(|&at| utf8::is_start(string[at])).unwrap_or(from),
        _ => encoding
            .split(&string[from..])
            .scan(from, |end, character| {
                *end += character.len();
                Some(*end)
            })
            .take_while(|&end| end <= at)
            .last()
            .unwrap_or(from),
    };
    let first = boundary(0, asked.start);
    Ok(string.slice(first..boundary(first, first.saturating_add(length))))
}

/// As many characters as fit in `length` bytes with their escapes, from the first that does not end within `start`.
fn cut_with_state(encoding: &Encoding, string: &[u8], start: usize, length: usize) -> Str {
    let before = encoding.decode(&string[..start]);
    let text = encoding.decode(string);
    let rest = &text[utf8::offset(&text, utf8::length(before.strip_suffix(b"\xff").unwrap_or(&before)))..];
    let encode = |count: usize| encoding.encode(&rest[..utf8::offset(rest, count)], |_| "?".into());
    let counts: Vec<usize> = (1..=utf8::length(rest).min(length)).collect();
    Str::new(&encode(counts.partition_point(|&count| encode(count).len() <= length)))
}

#[php_function(pure)]
fn mb_str_split(
    vm: &mut Vm,
    string: &[u8],
    #[default(1)] length: i64,
    #[default(null)] encoding: Option<&[u8]>,
) -> Result<Array> {
    if length < 1 {
        return Err(Error::argument(2, "must be greater than 0"));
    }
    let encoding = chosen(vm, 3, encoding)?.for_slicing();
    if encoding.length_at(b"").is_some() && !encoding.is_utf8() && !encoding.name.starts_with("UTF-16") {
        return Ok(encoding
            .split(string)
            .collect::<Vec<_>>()
            .chunks(length as usize)
            .map(|part| Value::from(part.concat()))
            .collect());
    }
    let text = encoding.decode(string);
    let (mut rest, mut parts) = (&*text, Array::new());
    while let Some(part @ [_, ..]) = rest.split_off(..utf8::offset(rest, length as usize)) {
        parts.push(restored(vm, encoding, part));
    }
    Ok(parts)
}

fn width(text: &[u8]) -> usize {
    // No character before U+1100 is wide.
    if text.iter().fold(true, |all, &byte| all & (byte < 0xe1)) && simdutf8::basic::from_utf8(text).is_ok() {
        return utf8::length(text);
    }
    utf8::decode(text).map(|character| if character.and_then(UnicodeWidthChar::width) == Some(2) { 2 } else { 1 }).sum()
}

#[php_function(pure)]
fn mb_strwidth(vm: &mut Vm, string: &[u8], #[default(null)] encoding: Option<&[u8]>) -> Result<usize> {
    Ok(width(&chosen(vm, 2, encoding)?.decode(string)))
}

#[php_function]
fn mb_strimwidth(
    vm: &mut Vm,
    string: &[u8],
    start: i64,
    #[name("width")] limit: i64,
    #[default("")] trim_marker: &[u8],
    #[default(null)] encoding: Option<&[u8]>,
) -> Result<Str> {
    let encoding = chosen(vm, 5, encoding)?;
    let (text, marker) = (encoding.decode(string), encoding.decode(trim_marker));
    if start.unsigned_abs() > utf8::length(&text) as u64 {
        return Err(Error::argument(2, "is out of range"));
    }
    let text = &text[utf8::range(&text, start, None)];
    if limit < 0 {
        vm.deprecated("passing a negative integer to argument #3 ($width) is deprecated")?;
    }
    let limit = if limit < 0 { limit + width(text) as i64 } else { limit };
    let limit = usize::try_from(limit).map_err(|_| Error::argument(3, "is out of range"))?;
    if width(text) <= limit {
        return Ok(encoded(vm, encoding, text));
    }
    let mut used = width(&marker);
    let fits = |character: &&[u8]| {
        used += width(character);
        used <= limit
    };
    let kept: usize = utf8::split(text).take_while(fits).map(<[u8]>::len).sum();
    Ok(if kept == 0 {
        trim_marker.into()
    } else if encoding.is_utf8() {
        Str::concat(&[&encoded(vm, encoding, &text[..kept]), trim_marker])?
    } else {
        encoded(vm, encoding, &[&text[..kept], &marker].concat())
    })
}

#[php_function]
fn mb_str_pad(
    vm: &mut Vm,
    string: &Str,
    length: i64,
    #[default(" ")] pad_string: &Str,
    #[default(1, "STR_PAD_RIGHT")] pad_type: i64,
    #[default(null)] encoding: Option<&[u8]>,
) -> Result<Str> {
    let encoding = chosen(vm, 5, encoding)?;
    let padding = (length.max(0) as usize).saturating_sub(utf8::length(&encoding.decode(string)));
    let period = utf8::length(&encoding.decode(pad_string));
    if padding == 0 {
        return Ok(string.clone());
    } else if period == 0 {
        return Err(Error::argument(3, "must not be empty"));
    }
    let left = left_share(padding, pad_type)?;
    let mut fill = |count: usize| {
        let remainder = part(vm, encoding, pad_string, |text| 0..utf8::offset(text, count % period));
        Str::concat(&[&pad_string.repeat(count / period)?, &remainder])
    };
    Ok(Str::concat(&[&fill(left)?, string, &fill(padding - left)?])?)
}

fn trimmed(
    vm: &mut Vm,
    string: &Str,
    characters: Option<&[u8]>,
    encoding: Option<&[u8]>,
    [left, right]: [bool; 2],
) -> Result<Str> {
    let encoding = chosen(vm, 3, encoding)?;
    let listed = characters.map(|characters| encoding.for_slicing().decode(characters));
    let is_trimmed = |character: &&[u8]| match &listed {
        Some(listed) => utf8::split(listed).any(|other| other == *character),
        None => utf8::decode(character).flatten().any(|c| c.is_whitespace() || matches!(c, '\0' | '\u{180e}')),
    };
    Ok(part(vm, encoding, string, |text| {
        let start = utf8::split(text).take_while(|c| left && is_trimmed(c)).map(<[u8]>::len).sum();
        let dropped: usize =
            utf8::split(&text[start..]).rev().take_while(|c| right && is_trimmed(c)).map(<[u8]>::len).sum();
        start..text.len() - dropped
    }))
}

macro_rules! trimmers {
    ($($name:ident = $sides:expr),*) => {$(
        #[php_function]
        fn $name(vm: &mut Vm, string: &Str, #[default(null)] characters: Option<&[u8]>, #[default(null)] encoding: Option<&[u8]>) -> Result<Str> {
            trimmed(vm, string, characters, encoding, $sides)
        }
    )*};
}

trimmers!(mb_trim = [true, true], mb_ltrim = [true, false], mb_rtrim = [false, true]);

php_exports! {
    functions: mb_strlen, mb_substr, mb_strcut, mb_str_split, mb_strwidth, mb_strimwidth, mb_str_pad, mb_trim, mb_ltrim, mb_rtrim;
}

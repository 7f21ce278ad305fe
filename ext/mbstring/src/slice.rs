//! Lengths, widths and parts of text.

use std::ops::Range;

use hathi_ext_strings::{clamp_range, left_share};
use hathi_vm::prelude::*;
use unicode_width::UnicodeWidthChar;

use crate::encoding::Encoding;
use crate::settings::{chosen, encoded};
use crate::utf8;

/// Part of text that was decoded, as it was written.
pub fn restored(vm: &mut Vm, encoding: &Encoding, text: &[u8]) -> Str {
    if encoding.is_utf8() { Str::new(text) } else { encoded(vm, encoding, text) }
}

/// The part of `string` that `select` picks from its UTF-8 form.
#[inline]
pub fn part(vm: &mut Vm, encoding: &'static Encoding, string: &Str, select: impl FnOnce(&[u8]) -> Range<usize>) -> Str {
    if encoding.is_utf8() {
        return string.slice(select(string));
    }
    let text = encoding.for_slicing().decode(string);
    encoded(vm, encoding.for_slicing(), &text[select(&text)])
}

#[php_function(pure)]
fn mb_strlen(vm: &mut Vm, string: &[u8], #[default(null)] encoding: Option<&[u8]>) -> Result<usize> {
    Ok(utf8::length(&chosen(vm, 2, encoding)?.decode(string)))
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
    let encoding = chosen(vm, 4, encoding)?.for_slicing();
    let text = encoding.decode(string);
    let ends = utf8::split(&text).scan(0, |end, character| {
        *end += if encoding.is_utf8() { character.len() } else { encoding.encode(character, |_| "?".into()).len() };
        Some(*end)
    });
    let ends: Vec<usize> = ends.collect();
    let boundary =
        |at: usize| ends[..ends.partition_point(|&end| end <= at)].last().map_or(0, |&end| end.min(string.len()));
    let asked = clamp_range(string.len(), start, length);
    let first = boundary(asked.start);
    let length = length.map_or(string.len(), |length| usize::try_from(length).unwrap_or(asked.len()));
    Ok(string.slice(first..boundary(first + length)))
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
    let text = encoding.decode(string);
    let (mut rest, mut parts) = (&*text, Array::new());
    while let Some(part @ [_, ..]) = rest.split_off(..utf8::offset(rest, length as usize)) {
        parts.push(restored(vm, encoding, part));
    }
    Ok(parts)
}

fn width(text: &[u8]) -> usize {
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
    Ok(encoded(vm, encoding, &[&text[..kept], &marker].concat()))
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

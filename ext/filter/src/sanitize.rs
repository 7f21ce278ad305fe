//! The filters that remove or encode bytes.

use hathi_ext_strings::{escape_bytes, htmlentities};
use hathi_vm::prelude::*;

use crate::apply::Options;
use crate::flags::*;

pub const EMAIL: &str = "!#$%&'*+-=?^_`{|}~@.[]";
pub const URL: &str = "$-_.+!*'(),{}|\\^~[]`<>#%\";/?:@&=";

/// Keeps digits, `others`, and letters if asked.
pub fn keeping(text: &Str, letters: bool, others: &str) -> Result<Option<Value>> {
    let is_kept = |byte: &u8| {
        byte.is_ascii_digit() || (letters && byte.is_ascii_alphabetic()) || others.as_bytes().contains(byte)
    };
    Ok(Some(text.iter().copied().filter(is_kept).collect::<Str>().into()))
}

pub fn number_float(_: &mut Vm, text: &Str, options: &Options) -> Result<Option<Value>> {
    let allowed =
        [(FILTER_FLAG_ALLOW_FRACTION, "."), (FILTER_FLAG_ALLOW_THOUSAND, ","), (FILTER_FLAG_ALLOW_SCIENTIFIC, "eE")];
    keeping(
        text,
        false,
        &allowed
            .into_iter()
            .filter(|(flag, _)| options.has(*flag))
            .map(|(_, bytes)| bytes)
            .chain(["+-"])
            .collect::<String>(),
    )
}

/// Drops the bytes that the flags strip, and writes those that `needs` picks with `encode`.
fn stripped(
    text: &Str,
    options: &Options,
    needs: impl Fn(u8) -> bool,
    encode: fn(u8) -> String,
) -> Result<Option<Value>> {
    let is_stripped = |byte| match byte {
        ..32 => options.has(FILTER_FLAG_STRIP_LOW),
        127.. => options.has(FILTER_FLAG_STRIP_HIGH),
        _ => byte == b'`' && options.has(FILTER_FLAG_STRIP_BACKTICK),
    };
    let write =
        |out: &mut StrBuf, byte| Ok(if is_stripped(byte) { Ok(()) } else { out.append(encode(byte).as_bytes()) }?);
    Ok(Some(escape_bytes(text, |byte: u8| is_stripped(byte) || needs(byte), write)?.into()))
}

fn entity(byte: u8) -> String {
    format!("&#{byte};")
}

/// Whether a flag asks for the byte to be encoded.
fn is_flagged(byte: u8, options: &Options) -> bool {
    match byte {
        ..32 => options.has(FILTER_FLAG_ENCODE_LOW),
        127.. => options.has(FILTER_FLAG_ENCODE_HIGH),
        _ => byte == b'&' && options.has(FILTER_FLAG_ENCODE_AMP),
    }
}

pub fn raw(_: &mut Vm, text: &Str, options: &Options) -> Result<Option<Value>> {
    let needs = |byte| is_flagged(byte, options);
    if text.is_empty() && options.has(FILTER_FLAG_EMPTY_STRING_NULL) {
        Ok(Some(Value::NULL))
    } else {
        stripped(text, options, needs, entity)
    }
}

pub fn without_tags(vm: &mut Vm, text: &Str, options: &Options) -> Result<Option<Value>> {
    let needs =
        |byte| is_flagged(byte, options) || (b"'\"".contains(&byte) && !options.has(FILTER_FLAG_NO_ENCODE_QUOTES));
    let encoded = stripped(text, options, needs, entity)?.and_then(Value::into_str).unwrap_or_default();
    // Here a `<` opens a tag even before a space.
    let tight: Vec<u8> =
        encoded.iter().flat_map(|&byte| [Some(byte), (byte == b'<').then_some(b'_')]).flatten().collect();
    let plain = hathi_ext_strings::strip_tags(vm, &tight, &Value::NULL)?;
    Ok(Some(if plain.is_empty() && options.has(FILTER_FLAG_EMPTY_STRING_NULL) { Value::NULL } else { plain.into() }))
}

pub fn encoded(_: &mut Vm, text: &Str, options: &Options) -> Result<Option<Value>> {
    stripped(
        text,
        options,
        |byte| !byte.is_ascii_alphanumeric() && !b"-._".contains(&byte),
        |byte| format!("%{byte:02X}"),
    )
}

pub fn special_chars(_: &mut Vm, text: &Str, options: &Options) -> Result<Option<Value>> {
    let needs = |byte| byte < 32 || b"'\"<>&".contains(&byte) || (byte >= 127 && options.has(FILTER_FLAG_ENCODE_HIGH));
    stripped(text, options, needs, entity)
}

pub fn full_special_chars(vm: &mut Vm, text: &Str, options: &Options) -> Result<Option<Value>> {
    let quotes = if options.has(FILTER_FLAG_NO_ENCODE_QUOTES) { 0 } else { hathi_ext_strings::ENT_QUOTES };
    Ok(Some(htmlentities(vm, text, quotes, None, false)?.into()))
}

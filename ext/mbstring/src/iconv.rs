//! The `iconv` functions, over the same encodings. They refuse malformed text.

use hathi_ops::Case;
use hathi_vm::prelude::*;

use crate::encoding::{Encoding, UTF8};
use crate::search::{Which, find};
use crate::slice::part;
use crate::utf8;

fn refuse_pair<T>(vm: &mut Vm, from: &[u8], to: &[u8]) -> Result<Option<T>> {
    vm.warning(format!("Wrong encoding, conversion from \"{}\" to \"{}\" is not allowed", Shown(from), Shown(to)))
        .map(|()| None)
}

fn refuse_text<T>(vm: &mut Vm, decoded: &[u8]) -> Result<Option<T>> {
    let is_cut_short = str::from_utf8(decoded).is_err_and(|error| error.error_len().is_none());
    let what = if is_cut_short { "incomplete multibyte" } else { "illegal" };
    vm.notice(format!("Detected an {what} character in input string")).map(|()| None)
}

/// The named encoding, if `text` is valid in it.
fn checked(vm: &mut Vm, name: Option<&[u8]>, text: &[u8]) -> Result<Option<&'static Encoding>> {
    match name.map_or(Some(UTF8), Encoding::named) {
        Some(encoding) if encoding.is_valid(text) => Ok(Some(encoding)),
        Some(encoding) => refuse_text(vm, &encoding.decode(text)),
        None => refuse_pair(vm, name.unwrap_or_default(), b"UCS-4LE"),
    }
}

/// A conversion between two encodings, of which the second may end in `//IGNORE` or `//TRANSLIT`.
pub struct Converter {
    from: &'static Encoding,
    to: &'static Encoding,
    ignores: bool,
    replaces: bool,
}

impl Converter {
    pub fn new(from: &[u8], to: &[u8]) -> Option<Self> {
        let named = |name: &[u8]| Encoding::named(name.split(|&byte| byte == b'/').next()?);
        let has_option = |option: &[u8]| to.split(|&byte| byte == b'/').any(|part| part.eq_ignore_ascii_case(option));
        Some(Self {
            from: named(from)?,
            to: named(to)?,
            ignores: has_option(b"IGNORE"),
            replaces: has_option(b"TRANSLIT"),
        })
    }

    /// `None` if the text is malformed, or has a character that the target lacks.
    pub fn convert(&self, text: &[u8]) -> Option<Vec<u8>> {
        let (text, mut has_failed) = (self.from.decode(text), false);
        let converted = self.to.encode(&text, |character| {
            let is_replaced = character.is_some() && self.replaces;
            has_failed |= !is_replaced && !self.ignores;
            if is_replaced { "?".into() } else { String::new() }
        });
        (!has_failed).then(|| converted.into_owned())
    }
}

#[php_function(or_false)]
pub fn iconv(vm: &mut Vm, from_encoding: &[u8], to_encoding: &[u8], string: &[u8]) -> Result<Option<Vec<u8>>> {
    let Some(converter) = Converter::new(from_encoding, to_encoding) else {
        return refuse_pair(vm, from_encoding, to_encoding);
    };
    converter
        .convert(string)
        .map_or_else(|| refuse_text(vm, &converter.from.decode(string)), |converted| Ok(Some(converted)))
}

#[php_function(or_false)]
fn iconv_strlen(vm: &mut Vm, string: &[u8], #[default(null)] encoding: Option<&[u8]>) -> Result<Option<usize>> {
    Ok(checked(vm, encoding, string)?.map(|encoding| utf8::length(&encoding.decode(string))))
}

#[php_function(or_false)]
fn iconv_substr(
    vm: &mut Vm,
    string: &Str,
    offset: i64,
    #[default(null)] length: Option<i64>,
    #[default(null)] encoding: Option<&[u8]>,
) -> Result<Option<Str>> {
    Ok(checked(vm, encoding, string)?
        .map(|encoding| part(vm, encoding, string, |text| utf8::range(text, offset, length))))
}

#[php_function(or_false)]
fn iconv_strpos(
    vm: &mut Vm,
    haystack: &[u8],
    needle: &[u8],
    #[default(0)] offset: i64,
    #[default(null)] encoding: Option<&[u8]>,
) -> Result<Option<usize>> {
    let encoding = checked(vm, encoding, haystack)?.filter(|_| !needle.is_empty());
    encoding.map_or(Ok(None), |encoding| find(encoding, haystack, needle, offset, Which::First, Case::Sensitive))
}

#[php_function(or_false)]
fn iconv_strrpos(
    vm: &mut Vm,
    haystack: &[u8],
    needle: &[u8],
    #[default(null)] encoding: Option<&[u8]>,
) -> Result<Option<usize>> {
    let encoding = checked(vm, encoding, haystack)?.filter(|_| !needle.is_empty());
    encoding.map_or(Ok(None), |encoding| find(encoding, haystack, needle, 0, Which::Last, Case::Sensitive))
}

php_exports! {
    functions: iconv, iconv_strlen, iconv_substr, iconv_strpos, iconv_strrpos;
}

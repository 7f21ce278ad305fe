//! The `iconv` functions. They refuse malformed text.

use hathi_ops::Case;
use hathi_vm::prelude::*;

use crate::encoding::{Encoding, UTF8};
use crate::search::{Which, find};
use crate::slice::part;
use crate::system::{Converter, Stop};
use crate::utf8;

/// The setting of this extension's own for `kind`, or else the general ones.
fn configured(vm: &Vm, kind: &str) -> Str {
    let names = [&format!("iconv.{kind}"), kind, "default_charset"];
    names.into_iter().filter_map(|name| vm.ini(name)).find(|name| !name.is_empty()).unwrap_or_else(|| UTF8.name.into())
}

pub fn internal_name(vm: &Vm) -> Str {
    configured(vm, "internal_encoding")
}

const KINDS: [&str; 3] = ["input_encoding", "output_encoding", "internal_encoding"];

fn kind_named(name: &[u8]) -> Option<&'static str> {
    KINDS.into_iter().find(|kind| kind.as_bytes().eq_ignore_ascii_case(name))
}

#[php_function(or_false, returns = "array|string|false")]
fn iconv_get_encoding(vm: &mut Vm, #[default("all")] r#type: &[u8]) -> Option<Value> {
    let all = || Array::from_iter(KINDS.map(|kind| (kind, configured(vm, kind)))).into();
    kind_named(r#type).map(|kind| configured(vm, kind).into()).or(r#type.eq_ignore_ascii_case(b"all").then(all))
}

#[php_function]
fn iconv_set_encoding(vm: &mut Vm, r#type: &[u8], encoding: &Str) -> Result<bool> {
    let Some(kind) = kind_named(r#type).filter(|_| encoding.len() < LONGEST_NAME) else {
        return refuse_long_name(vm, encoding).map(|_| false);
    };
    vm.deprecated(format!("Use of iconv.{kind} is deprecated"))?;
    vm.set_ini(format!("iconv.{kind}").as_bytes(), Some(encoding.clone()))
}

/// Text that cannot be converted passes unchanged.
#[php_function(name = "ob_iconv_handler")]
fn output_handler(vm: &mut Vm, string: &Str, _status: i64) -> Result<Str> {
    let (from, to) = (internal_name(vm), configured(vm, "output_encoding"));
    Ok(iconv(vm, &from, &to, string)?.map_or_else(|| string.clone(), Str::from))
}

const LONGEST_NAME: usize = 64;

/// Warns if a name is too long, and says whether it was.
fn refuse_long_name(vm: &mut Vm, name: &[u8]) -> Result<bool> {
    if name.len() >= LONGEST_NAME {
        vm.warning(format!("Encoding parameter exceeds the maximum allowed length of {LONGEST_NAME} characters"))?;
    }
    Ok(name.len() >= LONGEST_NAME)
}

pub fn refuse_pair<T>(vm: &mut Vm, from: &[u8], to: &[u8]) -> Result<Option<T>> {
    if refuse_long_name(vm, from)? || refuse_long_name(vm, to)? {
        return Ok(None);
    }
    vm.warning(format!("Wrong encoding, conversion from \"{}\" to \"{}\" is not allowed", Shown(from), Shown(to)))
        .map(|()| None)
}

fn refuse_text<T>(vm: &mut Vm, stop: Stop) -> Result<Option<T>> {
    let what = if stop == Stop::Incomplete { "incomplete multibyte" } else { "illegal" };
    vm.notice(format!("Detected an {what} character in input string")).map(|()| None)
}

/// The named encoding, if `text` is valid in it.
fn checked(vm: &mut Vm, name: Option<&[u8]>, text: &[u8]) -> Result<Option<&'static Encoding>> {
    match name.map_or_else(|| Encoding::named(&internal_name(vm)), Encoding::named) {
        Some(encoding) if encoding.is_valid(text) => Ok(Some(encoding)),
        Some(encoding) => {
            let is_cut_short = str::from_utf8(&encoding.decode(text)).is_err_and(|error| error.error_len().is_none());
            refuse_text(vm, if is_cut_short { Stop::Incomplete } else { Stop::Illegal })
        }
        None => refuse_pair(vm, name.unwrap_or_default(), b"UCS-4LE"),
    }
}

#[php_function(or_false)]
pub fn iconv(vm: &mut Vm, from_encoding: &[u8], to_encoding: &[u8], string: &[u8]) -> Result<Option<Vec<u8>>> {
    let converter = Converter::new(from_encoding, to_encoding)
        .filter(|_| from_encoding.len().max(to_encoding.len()) < LONGEST_NAME);
    let Some(mut converter) = converter else { return refuse_pair(vm, from_encoding, to_encoding) };
    converter.convert(string).map_or_else(|stop| refuse_text(vm, stop), |converted| Ok(Some(converted)))
}

#[php_function(pure, or_false)]
fn iconv_strlen(vm: &mut Vm, string: &[u8], #[default(null)] encoding: Option<&[u8]>) -> Result<Option<usize>> {
    let name = encoding.map_or_else(|| internal_name(vm), Str::new);
    if name.eq_ignore_ascii_case(UTF8.name.as_bytes())
        && let Ok(text) = str::from_utf8(string)
    {
        return Ok(Some(text.chars().count()));
    }
    Ok(iconv(vm, &name, b"UCS-4LE", string)?.map(|wide| wide.len() / 4))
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
    functions: iconv, iconv_strlen, iconv_substr, iconv_strpos, iconv_strrpos, iconv_get_encoding, iconv_set_encoding,
        output_handler;
    constants: ICONV_IMPL = if cfg!(target_env = "gnu") { "glibc" } else { "unknown" }, ICONV_VERSION = "unknown";
    settings: #[deprecated] "iconv.input_encoding", #[deprecated] "iconv.output_encoding",
        #[deprecated] "iconv.internal_encoding";
}

//! `setcookie` and `setrawcookie`.

use std::time::{SystemTime, UNIX_EPOCH};

use hathi_ext_strings::rawurlencode;
use hathi_vm::prelude::*;

use crate::headers::add_header;

const SEPARATORS: &str = r#"",", ";", " ", "\t", "\r", "\n", "\013", or "\014""#;
const YEAR_10000: i64 = 253_402_300_800;

#[derive(Default)]
struct Attributes {
    expires: i64,
    path: Str,
    domain: Str,
    secure: bool,
    http_only: bool,
    same_site: Str,
    partitioned: bool,
}

fn has_separator(text: &[u8]) -> bool {
    text.iter().any(|byte| b",; \t\r\n\x0b\x0c".contains(byte))
}

fn refusal(vm: &Vm, complaint: impl std::fmt::Display) -> Error {
    Error::value_error(format!("{}(): {complaint}", vm.running_name()))
}

fn from_options(vm: &mut Vm, options: &Array) -> Result<Attributes> {
    let mut attributes = Attributes::default();
    for (name, value) in options {
        let (Key::Str(name), value) = (name, value.deref_value()) else {
            return Err(refusal(vm, "option array cannot have numeric keys"));
        };
        match &*name.to_ascii_lowercase() {
            b"expires" => attributes.expires = vm.to_int(&value)?,
            b"path" => attributes.path = vm.to_str(&value)?,
            b"domain" => attributes.domain = vm.to_str(&value)?,
            b"secure" => attributes.secure = vm.to_bool(&value)?,
            b"httponly" => attributes.http_only = vm.to_bool(&value)?,
            b"samesite" => attributes.same_site = vm.to_str(&value)?,
            b"partitioned" => attributes.partitioned = vm.to_bool(&value)?,
            _ => return Err(refusal(vm, format_args!("option \"{name}\" is invalid"))),
        }
    }
    Ok(attributes)
}

fn send(vm: &mut Vm, name: &Str, value: &Str, attributes: &Attributes) -> Result<bool> {
    let Attributes { expires, path, domain, secure, http_only, same_site, partitioned } = attributes;
    if name.is_empty() {
        return Err(Error::argument(1, "must not be empty"));
    } else if has_separator(name) || name.contains(&b'=') {
        return Err(Error::argument(1, format!("cannot contain \"=\", {SEPARATORS}")));
    } else if has_separator(value) {
        return Err(Error::argument(2, format!("cannot contain {SEPARATORS}")));
    } else if let Some((option, _)) = [("path", path), ("domain", domain)].iter().find(|(_, text)| has_separator(text))
    {
        return Err(refusal(vm, format_args!("\"{option}\" option cannot contain {SEPARATORS}")));
    } else if *expires >= YEAR_10000 {
        return Err(refusal(vm, "\"expires\" option cannot have a year greater than 9999"));
    } else if *partitioned && !secure {
        return Err(refusal(vm, "\"partitioned\" option cannot be used without \"secure\" option"));
    }
    let (value, expires) = if value.is_empty() { (&Str::from("deleted"), 1) } else { (value, *expires) };
    let mut header = format!("Set-Cookie: {name}={value}");
    if expires > 0 {
        let date = vm.call_function("gmdate", [r"D, d M Y H:i:s \G\M\T".into(), expires.into()])?;
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() as i64;
        header += &format!("; expires={}; Max-Age={}", vm.to_str(&date)?, (expires - now).max(0));
    }
    let text = |label: &str, text: &Str| (!text.is_empty()).then(|| format!("; {label}={text}"));
    let flag = |label: &str, is_on: &bool| is_on.then(|| format!("; {label}"));
    let first = [text("path", path), text("domain", domain), flag("secure", secure), flag("HttpOnly", http_only)];
    header.extend(first.into_iter().chain([text("SameSite", same_site), flag("Partitioned", partitioned)]).flatten());
    add_header(vm, &hathi_heap::message_bytes(&header), false, 0)
}

fn unchanged(value: &Str) -> Result<Str> {
    Ok(value.clone())
}

macro_rules! setter {
    ($name:ident, $encode:expr) => {
        #[php_function]
        fn $name(
            vm: &mut Vm,
            call: &Call,
            name: &Str,
            #[default("")] value: &Str,
            #[ty("array|int")]
            #[default(0)]
            expires_or_options: &Value,
            #[default("")] path: &Str,
            #[default("")] domain: &Str,
            #[default(false)] secure: bool,
            #[default(false)] httponly: bool,
        ) -> Result<bool> {
            let attributes = match expires_or_options.as_array() {
                Some(_) if call.args.len() > 3 => {
                    let rule = "Expects exactly 3 arguments when argument #3 ($expires_or_options) is an array";
                    return Err(Error::exception("ArgumentCountError", format!("{}(): {rule}", vm.running_name())));
                }
                Some(options) => from_options(vm, options)?,
                None => {
                    let (expires, path, domain) =
                        (expires_or_options.as_int().unwrap_or(0), path.clone(), domain.clone());
                    Attributes { expires, path, domain, secure, http_only: httponly, ..Attributes::default() }
                }
            };
            send(vm, name, &($encode)(value)?, &attributes)
        }
    };
}

setter!(setcookie, rawurlencode);
setter!(setrawcookie, unchanged);

php_exports! {
    functions: setrawcookie, setcookie;
}

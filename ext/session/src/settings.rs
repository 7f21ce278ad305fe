//! The `session.*` settings, which cannot change under an active session, and the functions that stand for them.

use hathi_heap::Shown;
use hathi_vm::prelude::*;

use crate::format::Format;
use crate::headers::{FORBIDDEN_IN_NAME, now};
use crate::{failure, flag, may_change, number, session, setting};

/// Why a value cannot be taken.
fn objection(vm: &mut Vm, name: &str, value: &[u8]) -> Option<String> {
    let (number, shown, is_running) = (hathi_ops::str_to_int(value), Shown(value), vm.location().is_some());
    let is = |text: &str| value.eq_ignore_ascii_case(text.as_bytes());
    Some(match name {
        "save_handler" if is("user") && !session(vm).is_installing_handler => {
            "Session save handler \"user\" cannot be set by ini_set()".into()
        }
        "save_handler" if is_running && !is("user") && !is("files") => {
            format!("Session save handler \"{shown}\" cannot be found")
        }
        "serialize_handler" if is_running && Format::named(value).is_none() => {
            format!("Serialization handler \"{shown}\" cannot be found")
        }
        "name"
            if value.is_empty()
                || hathi_ops::numeric(value).is_some()
                || value.iter().any(|byte| *byte == 0 || FORBIDDEN_IN_NAME.contains(byte)) =>
        {
            let shown = Shown(value.split(|&byte| byte == 0).next()?);
            format!(
                r#"session.name "{shown}" must not be numeric, empty, contain null bytes or any of the following characters "=,;.[ \t\r\n\013\014""#
            )
        }
        "cookie_lifetime" if number < 0 => "CookieLifetime cannot be negative".into(),
        "sid_length" if !(22..=256).contains(&number) => {
            "session.configuration \"session.sid_length\" must be between 22 and 256".into()
        }
        "sid_bits_per_character" if !(4..=6).contains(&number) => {
            "session.configuration \"session.sid_bits_per_character\" must be between 4 and 6".into()
        }
        "gc_probability" if number < 0 => "session.gc_probability must be greater than or equal to 0".into(),
        "gc_divisor" if number <= 0 => "session.gc_divisor must be greater than 0".into(),
        _ => return None,
    })
}

fn deprecation(name: &str, value: &[u8]) -> Option<String> {
    Some(match name {
        "use_only_cookies" if !hathi_vm::is_on(value) => format!("Disabling session.{name} INI setting is deprecated"),
        "use_trans_sid" if hathi_vm::is_on(value) => format!("Enabling session.{name} INI setting is deprecated"),
        "referer_check" | "trans_sid_hosts" if !value.is_empty() => {
            format!("Usage of session.{name} INI setting is deprecated")
        }
        "trans_sid_tags" if value != LINK_TAGS.as_bytes() => {
            format!("Usage of session.{name} INI setting is deprecated")
        }
        "sid_length" if value != b"32" => format!("session.{name} INI setting is deprecated"),
        "sid_bits_per_character" if value != b"4" => format!("session.{name} INI setting is deprecated"),
        _ => return None,
    })
}

fn admit(vm: &mut Vm, name: &str, value: &[u8]) -> Result<bool> {
    let (name, is_running) = (name.trim_start_matches("session."), vm.location().is_some());
    let caller = if is_running { format!("{}()", vm.running_name()) } else { "PHP Startup".into() };
    if is_running && !name.starts_with("trans_sid") && !may_change(vm, "ini settings", true)? {
        return Ok(false);
    } else if let Some(objection) = objection(vm, name, value) {
        let level = if is_running || name != "save_handler" { Level::WARNING } else { Level::ERROR };
        return vm.raise(level, format!("{caller}: {objection}")).map(|()| false);
    } else if let Some(deprecation) = deprecation(name, value) {
        vm.raise(Level::DEPRECATED, format!("{caller}: {deprecation}"))?;
    }
    Ok(match (name, value.splitn(3, |&byte| byte == b';').last()) {
        ("save_path", Some(directory @ [_, ..])) if is_running => {
            !value.contains(&0) && hathi_ext_files::allows(vm, directory)?
        }
        ("cookie_lifetime", _) => hathi_ops::str_to_int(value) < i64::MAX - i64::from(i32::MAX) - now(),
        _ => true,
    })
}

pub fn change(vm: &mut Vm, name: &str, value: Str) -> Result<bool> {
    vm.set_ini(format!("session.{name}").as_bytes(), Some(value))
}

/// Gives a setting's value, and replaces it if there is a new one and it is not too late.
fn exchange(vm: &mut Vm, name: &str, part: &str, new: Option<&Str>) -> Result<Value> {
    let old = setting(vm, name);
    if let Some(new) = new {
        if !may_change(vm, part, true)? {
            return Ok(Value::FALSE);
        }
        change(vm, name, new.clone())?;
    }
    Ok(old.into())
}

fn without_nul(text: Option<&Str>) -> Result<Option<&Str>> {
    if text.is_some_and(|text| text.contains(&0)) {
        Err(Error::argument(1, "must not contain any null bytes"))
    } else {
        Ok(text)
    }
}

#[php_function(returns = "string|false")]
fn session_name(vm: &mut Vm, #[default(null)] name: Option<&Str>) -> Result<Value> {
    exchange(vm, "name", "name", without_nul(name)?)
}

#[php_function(returns = "string|false")]
fn session_save_path(vm: &mut Vm, #[default(null)] path: Option<&Str>) -> Result<Value> {
    exchange(vm, "save_path", "save path", without_nul(path)?)
}

#[php_function(returns = "string|false")]
fn session_cache_limiter(vm: &mut Vm, #[default(null)] value: Option<&Str>) -> Result<Value> {
    exchange(vm, "cache_limiter", "cache limiter", value)
}

#[php_function(returns = "string|false")]
fn session_module_name(vm: &mut Vm, #[default(null)] module: Option<&Str>) -> Result<Value> {
    let old = if crate::storage::exists(vm) { setting(vm, "save_handler").to_ascii_lowercase() } else { Vec::new() };
    match without_nul(module)? {
        None => {}
        Some(_) if !may_change(vm, "save handler module", true)? => return Ok(Value::FALSE),
        Some(name) if name.eq_ignore_ascii_case(b"user") => return Err(Error::argument(1, "cannot be \"user\"")),
        Some(name) if name.eq_ignore_ascii_case(b"files") => _ = change(vm, "save_handler", name.clone())?,
        Some(name) => {
            return failure(vm, format!("Session handler module \"{name}\" cannot be found")).map(|()| Value::FALSE);
        }
    }
    Ok(old.into())
}

#[php_function(returns = "int|false")]
fn session_cache_expire(vm: &mut Vm, #[default(null)] value: Option<i64>) -> Result<Value> {
    let old = number(vm, "cache_expire");
    let is_changed =
        exchange(vm, "cache_expire", "cache expiration", value.map(Str::from_int).as_ref())?.as_bool().is_none();
    Ok(if is_changed || session(vm).is_active { old.into() } else { Value::FALSE })
}

const COOKIE_OPTIONS: [&str; 7] = ["lifetime", "path", "domain", "secure", "partitioned", "httponly", "samesite"];

fn is_switch(option: &str) -> bool {
    matches!(option, "secure" | "partitioned" | "httponly")
}

#[php_function]
fn session_get_cookie_params(vm: &mut Vm) -> Array {
    let mut parameters = Array::new();
    for option in COOKIE_OPTIONS {
        let name = format!("cookie_{option}");
        match option {
            "lifetime" => parameters.set(option, number(vm, &name)),
            _ if is_switch(option) => parameters.set(option, flag(vm, &name)),
            _ => parameters.set(option, setting(vm, &name)),
        }
    }
    parameters
}

fn cookie_options(vm: &mut Vm, options: &Array) -> Result<[Option<Value>; 7]> {
    let mut values: [Option<Value>; 7] = Default::default();
    for (name, value) in options {
        let Key::Str(name) = name else {
            vm.warning("Argument #1 ($lifetime_or_options) must contain only string keys")?;
            continue;
        };
        match COOKIE_OPTIONS.iter().position(|option| name.eq_ignore_ascii_case(option.as_bytes())) {
            Some(index) => values[index] = Some(value.deref_value()),
            None => {
                vm.warning(format!("Argument #1 ($lifetime_or_options) contains an unrecognized key \"{name}\""))?
            }
        }
    }
    if values.iter().all(Option::is_none) {
        Err(Error::argument(1, "must contain at least 1 valid key"))
    } else {
        Ok(values)
    }
}

#[php_function]
fn session_set_cookie_params(
    vm: &mut Vm,
    #[ty("array|int")] lifetime_or_options: &Value,
    #[default(null)] path: Option<&Str>,
    #[default(null)] domain: Option<&Str>,
    #[default(null)] secure: Option<bool>,
    #[default(null)] httponly: Option<bool>,
) -> Result<bool> {
    if !flag(vm, "use_cookies") {
        return failure(vm, "Session cookies cannot be used when session.use_cookies is disabled");
    } else if !may_change(vm, "cookie parameters", true)? {
        return Ok(false);
    }
    let given = [path.map(Value::from), domain.map(Value::from), secure.map(Value::from), httponly.map(Value::from)];
    let values = match (lifetime_or_options.as_array(), given.iter().position(Option::is_some), given) {
        (Some(_), Some(index), _) => {
            return Err(Error::argument(index + 2, "must be null when argument #1 ($lifetime_or_options) is an array"));
        }
        (Some(options), None, _) => cookie_options(vm, options)?,
        (None, _, [path, domain, secure, httponly]) => {
            [Some(lifetime_or_options.clone()), path, domain, secure, None, httponly, None]
        }
    };
    for (option, value) in COOKIE_OPTIONS.into_iter().zip(values).filter_map(|(option, value)| Some((option, value?))) {
        let text = if is_switch(option) { Str::from_int(vm.to_bool(&value)?.into()) } else { vm.to_str(&value)? };
        if !change(vm, &format!("cookie_{option}"), text)? {
            return Ok(false);
        }
    }
    Ok(true)
}

const LINK_TAGS: &str = "a=href,area=href,frame=src,form=";

macro_rules! export_with_settings {
    ($($name:literal = $default:expr),*) => {
        php_exports! {
            functions: session_name, session_save_path, session_module_name, session_cache_limiter, session_cache_expire,
                session_get_cookie_params, session_set_cookie_params;
            settings: #[system] "session.auto_start" = "0", $(#[admit(admit)] $name = $default),*;
        }
    };
}

export_with_settings! {
    "session.save_path" = "", "session.name" = "PHPSESSID", "session.save_handler" = "files",
    "session.gc_probability" = "1", "session.gc_divisor" = "100", "session.gc_maxlifetime" = "1440",
    "session.serialize_handler" = "php", "session.cookie_lifetime" = "0", "session.cookie_path" = "/",
    "session.cookie_domain" = "", "session.cookie_secure" = "0", "session.cookie_partitioned" = "0",
    "session.cookie_httponly" = "0", "session.cookie_samesite" = "", "session.use_cookies" = "1",
    "session.use_only_cookies" = "1", "session.use_strict_mode" = "0", "session.referer_check" = "",
    "session.cache_limiter" = "nocache", "session.cache_expire" = "180", "session.use_trans_sid" = "0",
    "session.sid_length" = "32", "session.sid_bits_per_character" = "4", "session.lazy_write" = "1",
    "session.trans_sid_tags" = LINK_TAGS, "session.trans_sid_hosts" = ""
}

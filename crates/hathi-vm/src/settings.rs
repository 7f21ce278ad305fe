//! Ini settings. Only those that differ from their table's default are stored.

mod renewal;

use std::cell::RefCell;

use hathi_heap::Str;

use crate::{Level, Result, Table, Vm, php_exports};

/// The settings in force, with those that the engine reads often kept ready.
#[derive(Default)]
pub struct Settings {
    /// From the command line and ini files, declared or not.
    pub configured: Table<Str>,
    /// From `ini_set`, and those that have been read.
    current: RefCell<Table<Option<Str>>>,
    /// Goes up with each change, so that an extension knows when to read its settings again.
    pub generation: u64,
    pub precision: i32,
    pub serialize_precision: i32,
    /// `zend.assertions`
    pub assertions: i64,
    /// `internal_encoding` or `default_charset` has been given a value.
    has_own_charset: bool,
    /// `zend.exception_ignore_args`
    pub(crate) traces_lack_arguments: bool,
    /// `hathi.stress=stack`
    pub(crate) moves_stack: bool,
}

impl Vm {
    /// A setting's value, if it has one.
    pub fn ini(&self, name: impl AsRef<[u8]>) -> Option<Str> {
        self.declared_ini(name.as_ref()).unwrap_or_else(|| self.settings.configured.get(name.as_ref()).cloned())
    }

    /// As [`Vm::ini`], if an extension declares the setting.
    pub fn declared_ini(&self, name: &[u8]) -> Option<Option<Str>> {
        if let Some(value) = self.settings.current.borrow().get(name) {
            return Some(value.clone());
        }
        let value = self.setting(name).map(|_| self.startup_ini(name))?;
        self.settings.current.borrow_mut().insert(Str::intern(name), value.clone());
        Some(value)
    }

    /// As [`Vm::declared_ini`], and quicker for a name that has been asked for.
    #[inline]
    pub fn declared_ini_named(&self, name: &Str) -> Option<Option<Str>> {
        let known = self.settings.current.borrow().get_str(name).cloned();
        known.or_else(|| self.declared_ini(name))
    }

    /// The value that a setting had when the program started.
    pub fn startup_ini(&self, name: &[u8]) -> Option<Str> {
        let default = || Some(Str::new(self.setting(name)?.default?.as_bytes()));
        self.settings.configured.get(name).cloned().or_else(default)
    }

    pub fn ini_flag(&self, name: &str) -> bool {
        self.ini(name).as_deref().is_some_and(is_on)
    }

    /// The encoding that text has unless a function is told otherwise; `None` for UTF-8.
    #[inline]
    pub fn default_charset(&self) -> Option<Str> {
        let names = ["internal_encoding", "default_charset"].into_iter().take_while(|_| self.settings.has_own_charset);
        names.filter_map(|name| self.ini(name)).find(|name| !name.is_empty())
    }

    pub fn ini_quantity(&self, name: &str) -> i64 {
        self.ini(name).map_or(0, |size| quantity(&size))
    }

    pub fn ini_int(&self, name: &str) -> i64 {
        self.ini(name).map_or(0, |value| hathi_ops::str_to_int(&value))
    }

    /// Sets a value from the command line or an ini file.
    pub fn configure(&mut self, name: &[u8], value: &[u8]) {
        // No program runs yet, so no handler can throw.
        let setting = self.setting(name);
        if let Some(complaint) = setting.and_then(|setting| setting.check?(value)) {
            let _ = self.raise(Level::WARNING, format!("PHP Startup: {complaint}"));
            return;
        }
        if !matches!(setting.map_or(Ok(true), |setting| setting.admits(self, value)), Ok(true)) {
            return;
        }
        self.settings.configured.insert(Str::new(name), Str::new(value));
        self.settings.current.get_mut().remove(name);
        let _ =
            self.apply_setting(name, Some(value)).and_then(|_| setting.map_or(Ok(()), |setting| setting.follow(self)));
        if let Some(complaint) = self.setting_deprecation(name, value) {
            let _ = self.raise(Level::DEPRECATED, format!("PHP Startup: {complaint}"));
        }
        let listed = value.split(|byte| b", ".contains(byte)).filter(|_| name == b"disable_functions");
        for function in listed.filter(|&function| matches!(function, b"exit" | b"die")) {
            let _ = self.raise(Level::WARNING, format!("Cannot disable function {}()", hathi_heap::Shown(function)));
        }
    }

    /// What to say about giving a deprecated setting this value.
    pub fn setting_deprecation(&self, name: &[u8], value: &[u8]) -> Option<String> {
        let setting = self.setting(name).filter(|setting| setting.deprecated)?;
        let is_default = setting.default.map_or(value.is_empty(), |default| is_on(default.as_bytes()) == is_on(value));
        (!is_default).then(|| match setting.name.starts_with("assert.") {
            true => format!("{} INI setting is deprecated", setting.name),
            false if setting.name == "filter.default" => format!("The {} ini setting is deprecated", setting.name),
            false if setting.system => format!("Directive '{}' is deprecated", setting.name),
            false => format!("Use of {} is deprecated", setting.name),
        })
    }

    /// Changes a setting as `ini_set` does, and returns whether the value was accepted.
    pub fn set_ini(&mut self, name: &[u8], value: Option<Str>) -> Result<bool> {
        let is_empty = value.as_deref().is_none_or(<[u8]>::is_empty);
        let Some(setting) = self.setting(name).filter(|setting| !(setting.system || setting.non_empty && is_empty))
        else {
            return Ok(false);
        };
        if let Some(complaint) = setting.check.and_then(|check| check(value.as_deref()?)) {
            return self.warning(complaint).map(|()| false);
        }
        let wanted = value.as_deref().map_or(0, hathi_ops::str_to_int);
        if name == b"zend.assertions" && wanted != self.settings.assertions && wanted.min(self.settings.assertions) < 0
        {
            self.raise(Level::WARNING, "zend.assertions may be completely enabled or disabled only in php.ini")?;
            return Ok(false);
        }
        let accepted = setting.admits(self, value.as_deref().unwrap_or_default())?
            && self.apply_setting(name, value.as_deref())?;
        if accepted {
            match self.settings.current.get_mut().get_mut(name) {
                Some(current) => *current = value,
                None => drop(self.settings.current.get_mut().insert(Str::intern(name), value)),
            }
            setting.follow(self)?;
        }
        Ok(accepted)
    }

    pub(crate) fn apply_default_settings(&mut self) {
        for setting in EXPORTS.settings {
            let _ = self.apply_setting(setting.name.as_bytes(), setting.default.map(str::as_bytes));
        }
    }

    fn apply_setting(&mut self, name: &[u8], value: Option<&[u8]>) -> Result<bool> {
        let number = value.map_or(0, hathi_ops::str_to_int);
        let digits = number.min(i32::MAX.into()) as i32;
        match name {
            b"precision" | b"serialize_precision" if number < -1 => return Ok(false),
            b"precision" => self.settings.precision = digits,
            b"serialize_precision" => self.settings.serialize_precision = digits,
            b"zend.exception_ignore_args" => self.settings.traces_lack_arguments = value.is_some_and(is_on),
            b"zend.assertions" => self.settings.assertions = number,
            b"zend.exception_string_param_max_len" if !(0..=1_000_000).contains(&number) => return Ok(false),
            b"error_reporting" => self.errors.reporting = if value.is_some() { number } else { Level::ALL.bits() },

            b"hathi.gc_trace" => hathi_heap::collector::set_tracing(value.is_some_and(is_on)),
            b"zend.enable_gc" => hathi_heap::collector::set_enabled(value.is_some_and(is_on)),
            b"internal_encoding" | b"default_charset" => {
                self.settings.has_own_charset |= value.is_some_and(|name| name != b"UTF-8")
            }
            b"hathi.stress" => {
                self.settings.moves_stack = value == Some(b"stack");
                hathi_heap::collector::set_stressed(value == Some(b"gc"));
            }
            b"memory_limit" => {
                let limit = usize::try_from(quantity(value.unwrap_or_default())).unwrap_or(usize::MAX);
                let usage = hathi_heap::memory::usage();
                if limit < usage {
                    let message =
                        format!("Failed to set memory limit to {limit} bytes (Current memory usage is {usage} bytes)");
                    return self.raise(Level::WARNING, message).map(|()| false);
                }
                hathi_heap::memory::set_limit(Some(limit).filter(|&limit| limit != usize::MAX));
            }
            _ => {}
        }
        self.settings.generation += 1;
        Ok(true)
    }
}

impl crate::builtin::SettingDef {
    fn admits(&self, vm: &mut Vm, value: &[u8]) -> Result<bool> {
        self.admit.map_or(Ok(true), |admit| admit(vm, self.name, value))
    }

    fn follow(&self, vm: &mut Vm) -> Result<()> {
        self.then.map_or(Ok(()), |then| then(vm))
    }
}

/// Whether a setting's value means yes.
pub fn is_on(value: &[u8]) -> bool {
    [&b"on"[..], b"yes", b"true"].iter().any(|on| value.eq_ignore_ascii_case(on)) || hathi_ops::str_to_int(value) != 0
}

/// A size such as `128M`.
fn quantity(text: &[u8]) -> i64 {
    let shift = match text.trim_ascii().last().map(u8::to_ascii_lowercase) {
        Some(b'k') => 10,
        Some(b'm') => 20,
        Some(b'g') => 30,
        _ => 0,
    };
    hathi_ops::str_to_int(text).saturating_mul(1 << shift)
}

php_exports! {
    settings:
        "precision" = "14", "serialize_precision" = "-1", "memory_limit" = "128M",
        #[non_empty] "include_path" = ".:/usr/share/php", "error_log_mode" = "0644", "default_charset" = "UTF-8",
        "input_encoding", "internal_encoding", "output_encoding",
        "error_reporting", "display_errors" = "1", "log_errors" = "0", "error_log", "html_errors" = "0",
        "ignore_repeated_errors" = "0", "ignore_repeated_source" = "0", "error_prepend_string", "error_append_string",
        "fatal_error_backtraces" = "1", "zend.assertions" = "1", "zend.exception_ignore_args" = "0",
        "zend.exception_string_param_max_len" = "15", #[system] "short_open_tag" = "1",
        #[system] "zend.multibyte" = "0", #[system] "variables_order" = "EGPCS",
        "zend.enable_gc" = "1", "hathi.gc_trace" = "0", #[system] "disable_functions" = "", #[system] "auto_prepend_file", #[system] "auto_append_file", #[system] "hathi.stress" = "";
}

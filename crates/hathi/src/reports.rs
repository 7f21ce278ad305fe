//! The flags that print something and run nothing.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use hathi_ext_core::{IniFiles, extension_names};
use hathi_vm::classes::throwable;
use hathi_vm::prelude::*;

use crate::arguments::{Command, Report, USAGE};
use crate::{request, run};

pub fn line(vm: &mut Vm, text: &str) {
    vm.run_step(|vm| vm.echo(&hathi_heap::message_bytes(&format!("{text}\n"))));
}

pub fn print(vm: &mut Vm, command: &Command, report: &Report) -> crate::Result {
    match report {
        Report::Help => line(vm, USAGE),
        Report::Version => {
            let php =
                vm.find_constant(b"PHP_VERSION").ok().flatten().and_then(|version| version.value.as_str().cloned());
            line(vm, &format!("PHP {} (cli)\nHathi {}", php.unwrap_or_default(), env!("CARGO_PKG_VERSION")));
        }
        Report::Modules => line(vm, &format!("[PHP Modules]\n{}\n\n[Zend Modules]\n", extension_names(vm).join("\n"))),
        Report::Info => {
            request::define_variables(vm, None, &command.arguments);
            vm.run_main(b"phpinfo();", &Str::empty(), hathi::SourceKind::Eval);
        }
        Report::IniFiles => {
            let labels =
                ["Loaded Configuration File:", "Scan for additional .ini files in:", "Additional .ini files parsed:"];
            let mut values = vm.state::<IniFiles>().summary();
            values[..2].iter_mut().filter(|value| *value != "(none)").for_each(|value| *value = format!("\"{value}\""));
            for (label, value) in labels.into_iter().zip(values) {
                line(vm, &format!("{label:34} {value}"));
            }
        }
        Report::IniChanges => ini_changes(vm),
        Report::Highlighted => transform(vm, command, hathi_ext_tokenizer::highlighted)?,
        Report::Stripped => transform(vm, command, hathi_ext_tokenizer::stripped)?,
        Report::Function(name) => match name.to_str().and_then(|name| name.split_once("::")) {
            Some((class, method)) => reflect(vm, "ReflectionMethod", &[class.as_ref(), method.as_ref()], "__toString"),
            None => reflect(vm, "ReflectionFunction", &[name], "__toString"),
        },
        Report::Class(name) => reflect(vm, "ReflectionClass", &[name], "__toString"),
        Report::Extension(name) => reflect(vm, "ReflectionExtension", &[name], "__toString"),
        Report::ExtensionInfo(name) if !extension_names(vm).iter().any(|known| name.eq_ignore_ascii_case(known)) => {
            fail(vm, &format!("Extension '{}' not present.", name.display()));
        }
        Report::ExtensionInfo(name) => reflect(vm, "ReflectionExtension", &[name], "info"),
    }
    Ok(())
}

/// Prints a line, and sets the exit status to 1.
pub fn fail(vm: &mut Vm, text: &str) {
    line(vm, text);
    vm.run_step(|_| Err(Error::exit(1)));
}

fn ini_changes(vm: &mut Vm) {
    let change = |setting: &hathi_vm::builtin::SettingDef| {
        let value = vm.ini(setting.name).filter(|value| setting.default.is_none_or(|default| *value != default))?;
        let default = setting.default.map_or("(none)".into(), |default| format!("\"{default}\""));
        Some(format!("\n{}: {default} -> \"{value}\"", setting.name))
    };
    let mut changes: Vec<_> =
        vm.extensions.iter().flat_map(|extension| extension.settings()).filter_map(change).collect();
    changes.sort();
    line(vm, &format!("Non-default INI settings:{}", changes.concat()));
}

fn transform(vm: &mut Vm, command: &Command, transform: fn(&mut Vm, &[u8]) -> Result<Str>) -> crate::Result {
    let source = run::read(command.script.as_deref())?;
    let source =
        source.strip_prefix(b"#!").and_then(|rest| rest.splitn(2, |&byte| byte == b'\n').nth(1)).unwrap_or(&source);
    vm.run_step(|vm| transform(vm, source).and_then(|text| vm.echo(&text)));
    Ok(())
}

/// Makes a reflector, and prints what one of its methods returns.
fn reflect(vm: &mut Vm, class: &'static str, names: &[&OsStr], method: &str) {
    vm.run_step(|vm| {
        let class = vm.builtin_class(class);
        match vm.construct(class, names.iter().map(|name| name.as_bytes().into())) {
            Ok(reflector) => vm
                .call_method(&reflector, method, [])?
                .into_str()
                .map_or(Ok(()), |text| vm.echo(&[&text, &b"\n"[..]].concat())),
            Err(error) => {
                let message = vm.catch(error)?.get(throwable::MESSAGE).into_str().unwrap_or_default();
                vm.echo(format!("Exception: {message}\n").as_bytes())?;
                Err(Error::exit(1))
            }
        }
    });
}

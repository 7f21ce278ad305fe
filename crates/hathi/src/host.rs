//! Gives the VM its compiler and its files.

use std::cell::Cell;

use hathi_bytecode::{CompileWarning, Script};
use hathi_compiler::{Diagnostic, Environment, Options, Severity, Start};
use hathi_vm::SourceKind;
use hathi_vm::builtin::Passing;
use hathi_vm::prelude::*;

#[derive(Default)]
pub(crate) struct Host {
    anonymous_classes: Cell<u32>,
}

/// The VM that code is compiled for.
struct Target<'a> {
    vm: &'a Vm,
    host: &'a Host,
}

impl Environment for Target<'_> {
    fn heeds_encoding(&self) -> bool {
        self.vm.ini_flag("zend.multibyte")
    }

    fn knows_encoding(&self, name: &[u8]) -> bool {
        hathi_ext_mbstring::is_encoding(name)
    }

    fn constant(&mut self, name: &[u8]) -> Option<Value> {
        self.vm.constant_def(name).filter(|constant| constant.deprecated.is_none())?.value.constant()
    }

    fn takes_only_values(&mut self, function: &[u8]) -> bool {
        self.vm
            .function_def(function)
            .is_some_and(|function| function.params.iter().all(|parameter| parameter.passing == Passing::ByValue))
    }

    fn next_anonymous_class(&mut self) -> u32 {
        self.host.anonymous_classes.replace(self.host.anonymous_classes.get().wrapping_add(1))
    }
}

fn as_warning(diagnostic: Diagnostic) -> CompileWarning {
    let level = match diagnostic.severity {
        Severity::Deprecated => Level::DEPRECATED,
        Severity::CompileWarning => Level::COMPILE_WARNING,
        _ => Level::WARNING,
    };
    CompileWarning { level: level.bits(), message: Str::new(&diagnostic.message), line: diagnostic.line }
}

fn as_error(diagnostic: &Diagnostic) -> Error {
    let message = Shown(&diagnostic.message).to_string();
    match diagnostic.severity {
        Severity::ParseError => Error::exception("ParseError", message),
        Severity::CompileError => Error::exception("CompileError", message),
        _ => Error::fatal(message),
    }
}

impl hathi_vm::Host for Host {
    fn compile(&self, vm: &mut Vm, source: &[u8], file: &Str, kind: SourceKind) -> Result<Script> {
        let source = &*if vm.ini_flag("zend.multibyte") {
            hathi_ext_mbstring::convert_script(vm, source)?
        } else {
            source.into()
        };
        let options = Options {
            file: file.clone(),
            start: if matches!(kind, SourceKind::Eval | SourceKind::Command) { Start::Code } else { Start::File },
            short_open_tag: vm.ini_flag("short_open_tag"),
            assertions: vm.settings.assertions >= 0,
            permanent: matches!(kind, SourceKind::File | SourceKind::Command),
        };
        let mut warnings = Vec::new();
        let compiled = hathi_compiler::compile(source, &options, &mut Target { vm, host: self }, &mut warnings);
        let warnings: Box<[_]> = warnings.into_iter().map(as_warning).collect();
        match compiled {
            Ok(script) => Ok(Script { warnings, ..script }),
            Err(error) => vm.raise_compile_warnings(&warnings, file).and(Err(as_error(&error).at(file, error.line))),
        }
    }

    fn locate(&self, vm: &mut Vm, path: &[u8]) -> Option<Str> {
        hathi_ext_phar::resolve_include(vm, path)
    }

    fn is_plain_file(&self, vm: &mut Vm, path: &Str) -> bool {
        // An archive is opened as it is read.
        hathi_ext_files::is_plain_file(vm, path) && !path.windows(5).any(|part| part == b".phar")
    }

    fn read(&self, vm: &mut Vm, path: &Str) -> Result<Result<Vec<u8>, String>> {
        Ok(hathi_ext_files::read_script(vm, path)?.map(|source| hathi_ext_phar::runnable(vm, path, source)))
    }
}

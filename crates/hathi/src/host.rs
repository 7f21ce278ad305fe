//! Gives the VM its compiler and its files.

use std::cell::Cell;

use hathi_bytecode::Script;
use hathi_compiler::{Environment, Options, Severity, Start};
use hathi_vm::SourceKind;
use hathi_vm::builtin::{Passing, name_hash};
use hathi_vm::prelude::*;

#[derive(Default)]
pub(crate) struct Host {
    anonymous_classes: Cell<u32>,
}

impl Environment for &Host {
    fn constant(&mut self, name: &[u8]) -> Option<Value> {
        let hash = name_hash(name);
        let constant = crate::EXTENSIONS.iter().find_map(|extension| extension.constant(name, hash))?;
        constant.value.constant().filter(|_| constant.deprecated.is_none())
    }

    fn takes_only_values(&mut self, function: &[u8]) -> bool {
        // No built-in is in a namespace, and most calls in libraries are.
        if function.contains(&b'\\') {
            return false;
        }
        let hash = name_hash(function);
        let function = crate::EXTENSIONS.iter().find_map(|extension| extension.function(function, hash));
        function.is_some_and(|function| function.params.iter().all(|parameter| parameter.passing == Passing::ByValue))
    }

    fn next_anonymous_class(&mut self) -> u32 {
        self.anonymous_classes.replace(self.anonymous_classes.get().wrapping_add(1))
    }
}

impl hathi_vm::Host for Host {
    fn compile(&self, vm: &mut Vm, source: &[u8], file: &Str, kind: SourceKind) -> Result<Script> {
        let options = Options {
            file: file.clone(),
            start: if kind == SourceKind::Eval { Start::Code } else { Start::File },
            short_open_tag: vm.ini_flag("short_open_tag"),
            assertions: vm.settings.assertions >= 0,
            permanent: kind == SourceKind::File,
        };
        let mut warnings = Vec::new();
        let compiled = hathi_compiler::compile(source, &options, &mut &*self, &mut warnings);
        for warning in warnings {
            let level = match warning.severity {
                Severity::Deprecated => Level::DEPRECATED,
                Severity::CompileWarning => Level::COMPILE_WARNING,
                _ => Level::WARNING,
            };
            vm.raise_at(level, Shown(&warning.message).to_string(), file, warning.line)?;
        }
        compiled.map_err(|error| {
            let message = Shown(&error.message).to_string();
            let failure = match error.severity {
                Severity::ParseError => Error::exception("ParseError", message),
                Severity::CompileError => Error::exception("CompileError", message),
                _ => Error::fatal(message),
            };
            failure.at(file, error.line)
        })
    }

    fn read(&self, vm: &mut Vm, path: &Str) -> Result<Result<Vec<u8>, String>> {
        hathi_ext_files::read_script(vm, path)
    }
}

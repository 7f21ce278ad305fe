//! `hathi check`: what a project needs of PHP and Hathi lacks.

mod symbols;

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;

use hathi_compiler::{NoBuiltins, Options, Start};
use hathi_vm::prelude::*;

use crate::reports;
use symbols::{Kind, Symbol, Symbols};

/// The namespaces of PHP's own extensions. A name in any other belongs to some package.
const BUILTIN_NAMESPACES: [&str; 14] =
    ["bcmath", "dba", "dom", "ffi", "filter", "ftp", "imap", "ldap", "odbc", "pdo", "pgsql", "random", "soap", "uri"];

struct Finding {
    place: String,
    what: String,
    /// Whether the file asks if it exists.
    is_guarded: bool,
}

#[derive(Default)]
struct Project {
    files: Vec<(String, Symbols)>,
    findings: Vec<Finding>,
}

impl Project {
    fn read_source(&mut self, path: &Path, source: &[u8]) {
        let options = Options {
            file: Str::empty(),
            start: Start::File,
            short_open_tag: false,
            assertions: true,
            permanent: false,
        };
        // Projects hold templates and test fixtures that do not compile, on PHP either.
        if let Ok(script) = hathi_compiler::compile(source, &options, &mut NoBuiltins::default(), &mut Vec::new()) {
            self.files.push((path.display().to_string(), Symbols::of(&script.main)));
        }
    }

    fn read_manifest(&mut self, vm: &Vm, path: &Path, text: &[u8]) {
        let manifest: serde_json::Value = serde_json::from_slice(text).unwrap_or_default();
        let required = manifest["require"].as_object().into_iter().flat_map(|packages| packages.keys());
        for name in required.filter_map(|package| package.strip_prefix("ext-")) {
            if !vm.extensions.iter().any(|extension| extension.name.eq_ignore_ascii_case(name)) {
                let line =
                    String::from_utf8_lossy(text).lines().position(|line| line.contains(&format!("\"ext-{name}\"")));
                let place = format!("{}:{}", path.display(), line.unwrap_or(0) + 1);
                self.findings.push(Finding { place, what: format!("extension {name}"), is_guarded: false });
            }
        }
    }

    fn find_missing_symbols(&mut self, vm: &mut Vm) {
        let declared: HashSet<_> = self.files.iter().flat_map(|(_, symbols)| &symbols.declared).collect();
        for (path, symbols) in &self.files {
            let mut reported = HashSet::new();
            for used in &symbols.used {
                let candidates: Vec<_> = used.names.iter().map(|name| Symbol::new(used.kind, name)).collect();
                let (Some(name), Some(symbol)) = (used.names.last(), candidates.last()) else { continue };
                let is_known =
                    candidates.iter().any(|candidate| declared.contains(candidate)) || is_builtin(vm, used.kind, name);
                if !is_known && could_be_builtin(name) && reported.insert(symbol.clone()) {
                    let (place, what) = (format!("{path}:{}", used.line), format!("{} {name}", used.kind));
                    self.findings.push(Finding { place, what, is_guarded: symbols.tests_for(symbol) });
                }
            }
        }
    }
}

fn is_builtin(vm: &mut Vm, kind: Kind, name: &[u8]) -> bool {
    match kind {
        Kind::Function => vm.find_function(name).is_some(),
        Kind::Class => vm.find_class(name).is_some(),
        Kind::Constant => vm.find_constant(name).is_ok_and(|constant| constant.is_some()),
    }
}

fn could_be_builtin(name: &[u8]) -> bool {
    let namespace = name.iter().position(|&byte| byte == b'\\').map(|end| &name[..end]);
    namespace
        .is_none_or(|namespace| BUILTIN_NAMESPACES.iter().any(|known| namespace.eq_ignore_ascii_case(known.as_bytes())))
}

/// Exits with 1 if anything is missing that the project does not test for.
pub fn run(vm: &mut Vm, paths: &[OsString]) -> crate::Result {
    if paths.is_empty() {
        return Err("Usage: hathi check <path>...".into());
    }
    let mut project = Project::default();
    for entry in paths.iter().flat_map(|path| walkdir::WalkDir::new(path).sort_by_file_name()) {
        let entry = entry.map_err(|error| format!("hathi: {error}"))?;
        let (path, is_manifest) = (entry.path(), entry.file_name() == "composer.json");
        let is_source =
            entry.depth() == 0 || path.extension().is_some_and(|extension| extension == "php" || extension == "inc");
        if path.is_file() && (is_manifest || is_source) {
            let text = std::fs::read(path).map_err(|error| format!("hathi: {}: {error}", path.display()))?;
            if is_manifest { project.read_manifest(vm, path, &text) } else { project.read_source(path, &text) }
        }
    }
    project.find_missing_symbols(vm);
    for Finding { place, what, is_guarded } in &project.findings {
        reports::line(vm, &format!("{place}: {what}{}", if *is_guarded { " (the file tests for it)" } else { "" }));
    }
    let needed = project.findings.iter().filter(|finding| !finding.is_guarded).count();
    reports::line(vm, &format!("{} files read; {needed} uses of what Hathi lacks", project.files.len()));
    vm.lifecycle.exit_status = i32::from(needed > 0);
    Ok(())
}

//! Validating a document against a schema or its document type.

use std::path::Path;

use hathi_vm::prelude::*;
use xmloxide::validation::{ValidationResult, dtd, relaxng, xsd};

use crate::libxml::{self, Problem};
use crate::text;
use crate::tree::{Kind, Mirror, Node, on_large_stack};

#[derive(Clone, Copy)]
pub(crate) enum Grammar {
    Schema,
    RelaxNg,
    Doctype,
}

/// Finds the local files that a schema imports.
struct BesideSchema;

impl xsd::SchemaResolver for BesideSchema {
    fn resolve(&self, location: &str, base: Option<&str>) -> Option<String> {
        let directory = base.and_then(|base| Path::new(base).parent()).unwrap_or(Path::new(""));
        std::fs::read_to_string(directory.join(location.trim_start_matches("file://"))).ok()
    }
}

/// `None` if the grammar itself is not valid.
fn validate(mirror: &mut Mirror, grammar: Grammar, source: &str, base_uri: Option<String>) -> Option<ValidationResult> {
    Some(match grammar {
        Grammar::Schema => {
            let schema =
                xsd::parse_xsd_with_options(source, &xsd::XsdParseOptions { resolver: Some(&BesideSchema), base_uri });
            xsd::validate_xsd(&mirror.document, &schema.ok()?)
        }
        Grammar::RelaxNg => relaxng::validate(&mirror.document, &relaxng::parse_relaxng(source).ok()?),
        Grammar::Doctype => dtd::validate(&mut mirror.document, &dtd::parse_dtd(source).ok()?),
    })
}

fn refuse(vm: &mut Vm, grammar: Grammar) -> Result<bool> {
    let name = match grammar {
        Grammar::Schema => "Schema",
        Grammar::RelaxNg => "RelaxNG",
        Grammar::Doctype => "DTD",
    };
    vm.warning(format!("Invalid {name}")).map(|()| false)
}

pub(crate) fn against(
    vm: &mut Vm,
    document: &Node,
    grammar: Grammar,
    source: &[u8],
    path: Option<String>,
) -> Result<bool> {
    let result = Mirror::of(document, false)
        .and_then(|mut mirror| on_large_stack(|| validate(&mut mirror, grammar, &text(source), path)));
    let Some(result) = result else { return refuse(vm, grammar) };
    result.errors.into_iter().try_for_each(|error| libxml::report(vm, Problem::error(error.message)))?;
    Ok(result.is_valid)
}

pub(crate) fn against_file(vm: &mut Vm, document: &Node, grammar: Grammar, path: &[u8]) -> Result<bool> {
    match libxml::read(vm, path)? {
        Some(source) => against(vm, document, grammar, &source, Some(text(path))),
        None => refuse(vm, grammar),
    }
}

/// Only the internal subset counts, as external ones are never loaded.
pub(crate) fn against_doctype(vm: &mut Vm, document: &Node) -> Result<bool> {
    match document.children().find(|node| node.kind() == Kind::Doctype) {
        Some(doctype) => against(vm, document, Grammar::Doctype, doctype.text().as_bytes(), None),
        None => libxml::report(vm, Problem::error("no DTD found!")).map(|()| false),
    }
}

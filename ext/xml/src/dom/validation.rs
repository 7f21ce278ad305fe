//! Validating a document against a schema or its document type.

use std::path::Path;

use hathi_vm::prelude::*;
use xmloxide::validation::{ValidationResult, dtd, relaxng, xsd};

use crate::libxml::{self, Problem};
use crate::syntax::Parser;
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

/// The commonest complaints in libxml2's words.
fn reworded(message: String) -> String {
    let between = |start: &str, end: &str| message.strip_prefix(start)?.strip_suffix(end);
    if let Some(name) = between("element <", "> not declared as a global element in the schema") {
        format!("Element '{name}': No matching global declaration available for the validation root.")
    } else if let Some(name) = between("unexpected content after element: element <", ">") {
        format!("Did not expect element {name} there")
    } else {
        message
    }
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
    let is_xml = matches!(grammar, Grammar::Doctype)
        || libxml::load(vm, source, path.as_deref().unwrap_or_default(), libxml::Language::Xml, 0)?.is_some();
    if let (false, Grammar::Schema) = (is_xml, grammar) {
        libxml::report(
            vm,
            Problem::error(format!(
                "Failed to parse the XML resource '{}'.",
                path.as_deref().unwrap_or("in_memory_buffer")
            )),
        )?;
    }
    let result = Mirror::of(document, false)
        .map(|mut mirror| on_large_stack(|| validate(&mut mirror, grammar, &text(source), path)));
    let Some(result) = result.transpose()?.flatten() else { return refuse(vm, grammar) };
    result.errors.into_iter().try_for_each(|error| libxml::report(vm, Problem::error(reworded(error.message))))?;
    Ok(result.is_valid)
}

pub(crate) fn against_file(vm: &mut Vm, document: &Node, grammar: Grammar, path: &[u8]) -> Result<bool> {
    if libxml::is_too_long(path) {
        return vm
            .warning(format!(
                "Invalid {} file source",
                if let Grammar::Schema = grammar { "Schema" } else { "RelaxNG" }
            ))
            .map(|()| false);
    }
    match libxml::read(vm, path)? {
        Some(source) => against(vm, document, grammar, &source, Some(text(path))),
        None => {
            let complaint = if let Grammar::Schema = grammar {
                format!("Failed to locate the main schema resource at '{}'.", text(path))
            } else {
                format!("xmlRelaxNGParse: could not load {}", text(path))
            };
            libxml::report(vm, Problem::error(complaint)).and_then(|()| refuse(vm, grammar))
        }
    }
}

/// Loads the external subset if parsing has not. `options` are the parser's, if this is part of parsing.
pub(crate) fn against_doctype(vm: &mut Vm, document: &Node, options: i64) -> Result<bool> {
    let Some(doctype) = document.children().find(|node| node.kind() == Kind::Doctype) else {
        return libxml::report(
            vm,
            Problem::error(if options == 0 { "no DTD found!" } else { "Validation failed: no DTD found !" }),
        )
        .map(|()| false);
    };
    let system_id = doctype.details().system_id.clone();
    if !system_id.is_empty() && doctype.details().external_subset.is_none() {
        let mut parser = Parser::new(&document.details().uri, libxml::LIBXML_DTDLOAD);
        if options != 0 || !parser.external_subset(vm, &doctype)? {
            return libxml::report(vm, Problem::error(format!("Could not load the external subset \"{system_id}\"")))
                .map(|()| false);
        }
    }
    let all = doctype.text() + &doctype.details().external_subset.clone().unwrap_or_default();
    // Entities have been replaced by now.
    let declarations: String =
        all.split_inclusive(">\n").filter(|declaration| !declaration.starts_with("<!ENTITY")).collect();
    against(vm, document, Grammar::Doctype, declarations.as_bytes(), None)
}

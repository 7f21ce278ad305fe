//! Validating a document against a schema or its document type.

use hathi_vm::prelude::*;
use xmloxide::validation::{ValidationResult, dtd, relaxng};

use super::schema;
use crate::libxml::{self, Problem};
use crate::syntax::Parser;
use crate::text;
use crate::tree::{Kind, Mirror, Node, on_large_stack};

#[derive(Clone, Copy)]
pub(crate) enum Grammar {
    /// With the flags of `schemaValidate`.
    Schema {
        flags: i64,
    },
    RelaxNg,
    Doctype,
}

/// For RELAX NG or a document type. `None` if the grammar itself is not valid.
fn validate(mirror: &mut Mirror, grammar: Grammar, source: &str) -> Option<ValidationResult> {
    Some(match grammar {
        Grammar::RelaxNg => relaxng::validate(&mirror.document, &relaxng::parse_relaxng(source).ok()?),
        _ => dtd::validate(&mut mirror.document, &dtd::parse_dtd(source).ok()?),
    })
}

/// The commonest complaint in libxml2's words.
fn reworded(message: String) -> String {
    let unexpected =
        message.strip_prefix("unexpected content after element: element <").and_then(|rest| rest.strip_suffix('>'));
    unexpected.map(|name| format!("Did not expect element {name} there")).unwrap_or(message)
}

fn refuse(vm: &mut Vm, grammar: Grammar) -> Result<bool> {
    let name = match grammar {
        Grammar::Schema { .. } => "Schema",
        Grammar::RelaxNg => "RelaxNG",
        Grammar::Doctype => "DTD",
    };
    vm.warning(format!("Invalid {name}")).map(|()| false)
}

fn against_schema(vm: &mut Vm, document: &Node, source: &[u8], path: Option<&str>, flags: i64) -> Result<bool> {
    let (grammar, name) = (Grammar::Schema { flags }, path.unwrap_or("in_memory_buffer"));
    let Some(parsed) = libxml::load(vm, source, path.unwrap_or_default(), libxml::Language::Xml, schema::OPTIONS)?
    else {
        libxml::report(vm, Problem::error(format!("Failed to parse the XML resource '{name}'.")))?;
        return refuse(vm, grammar);
    };
    let Some(compiled) = schema::compile(vm, &parsed, name)? else { return refuse(vm, grammar) };
    let problems = on_large_stack(|| schema::validate(&compiled, document, flags))?;
    let is_valid = problems.is_empty();
    problems.into_iter().try_for_each(|problem| libxml::report(vm, problem)).map(|()| is_valid)
}

pub(crate) fn against(
    vm: &mut Vm,
    document: &Node,
    grammar: Grammar,
    source: &[u8],
    path: Option<String>,
) -> Result<bool> {
    match grammar {
        Grammar::Schema { flags } => return against_schema(vm, document, source, path.as_deref(), flags),
        Grammar::RelaxNg => {
            _ = libxml::load(vm, source, path.as_deref().unwrap_or_default(), libxml::Language::Xml, 0)?
        }
        Grammar::Doctype => {}
    }
    let result =
        Mirror::of(document).map(|mut mirror| on_large_stack(|| validate(&mut mirror, grammar, &text(source))));
    let Some(result) = result.transpose()?.flatten() else { return refuse(vm, grammar) };
    result.errors.into_iter().try_for_each(|error| libxml::report(vm, Problem::error(reworded(error.message))))?;
    Ok(result.is_valid)
}

pub(crate) fn against_file(vm: &mut Vm, document: &Node, grammar: Grammar, path: &[u8]) -> Result<bool> {
    if libxml::is_too_long(path) {
        return vm
            .warning(format!(
                "Invalid {} file source",
                if let Grammar::Schema { .. } = grammar { "Schema" } else { "RelaxNG" }
            ))
            .map(|()| false);
    }
    match libxml::read(vm, path)? {
        Some(source) => against(vm, document, grammar, &source, Some(text(path))),
        None => {
            let complaint = if let Grammar::Schema { .. } = grammar {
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

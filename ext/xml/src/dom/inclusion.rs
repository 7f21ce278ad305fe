//! XInclude, of documents, of their parts and of text.

use hathi_vm::prelude::*;

use crate::libxml::{self, Language, Problem};
use crate::tree::{Kind, Node};
use crate::xpath::{self, Answer};

const NAMESPACE: &str = "http://www.w3.org/2001/XInclude";

/// Bounds what documents that include each other can grow to.
const MAX_INCLUSIONS: i64 = 10_000;

fn inclusions(top: &Node, base: &str) -> Vec<(Node, String)> {
    top.subtree().filter(|node| node.data().name.is(NAMESPACE, "include")).map(|node| (node, base.into())).collect()
}

/// The nodes that an id or an `xpointer(...)` means.
fn pointed_at(vm: &mut Vm, document: &Node, pointer: &str) -> Result<Vec<Node>> {
    let Some(expression) = pointer.strip_prefix("xpointer(").and_then(|rest| rest.strip_suffix(')')) else {
        return Ok(Vec::from_iter(document.element_by_id(pointer)));
    };
    let Some(Answer::Nodes(nodes)) = xpath::query(vm, expression.as_bytes(), document, &[], xpath::NO_EXTRA)? else {
        return Ok(Vec::new());
    };
    Ok(nodes
        .into_iter()
        .filter(|node| !matches!(node.kind(), Kind::Attribute | Kind::Namespace | Kind::Document))
        .collect())
}

/// What replaces an `include` element, unless that cannot be had.
fn included(vm: &mut Vm, include: &Node, path: &str, options: i64) -> Result<Option<Vec<Node>>> {
    let setting = |wanted| include.attribute(|name| name.is("", wanted)).map(|attribute| attribute.text());
    if let Some(pointer) = setting("xpointer") {
        let is_own = setting("href").is_none_or(|href| href.is_empty());
        let document =
            if is_own { include.document() } else { libxml::load_file(vm, path.as_bytes(), Language::Xml, options)? };
        let found =
            document.as_ref().map(|document| pointed_at(vm, document, &pointer)).transpose()?.unwrap_or_default();
        if !found.is_empty() {
            return Ok(Some(found.iter().map(|node| node.copy(include.document().as_ref(), true)).collect()));
        }
    } else if let Some(stream) = libxml::open(vm, path.as_bytes(), b"rb")?
        && let Some(source) = hathi_ext_files::read_all(vm, &stream, usize::MAX)?
    {
        if setting("parse").as_deref() == Some("text") {
            return Ok(Some(vec![include.create(Kind::Text, crate::text(&source))]));
        }
        let copies = |parsed: Node| {
            parsed
                .children()
                .filter(|node| node.kind() != Kind::Doctype)
                .map(|node| node.copy(include.document().as_ref(), true))
                .collect()
        };
        return Ok(libxml::load(vm, &source, path, Language::Xml, options)?.map(copies));
    }
    Ok(include
        .children()
        .find(|child| child.data().name.is(NAMESPACE, "fallback"))
        .map(|fallback| fallback.children().collect()))
}

/// The number of inclusions, or -1 if one failed; `None` if there were none.
pub(super) fn include_all(vm: &mut Vm, document: &Node, options: i64) -> Result<Option<i64>> {
    let base = document.details().uri.clone();
    let (mut waiting, mut count) = (inclusions(document, &base), 0);
    while let Some((include, base)) = waiting.pop() {
        let Some(parent) = include.parent() else { continue };
        let target = include.attribute(|name| name.is("", "href")).map(|href| href.text()).unwrap_or_default();
        let path = libxml::resolve(&base, &target);
        let Some(nodes) = included(vm, &include, &path, options)?.filter(|_| count < MAX_INCLUSIONS) else {
            return libxml::report(vm, Problem::error(format!("could not load {path}, and no fallback was found")))
                .map(|()| Some(-1));
        };
        // A stream wrapper may have changed the document meanwhile.
        for node in nodes.iter().filter(|_| include.parent().as_ref() == Some(&parent)) {
            parent.insert(node, Some(&include));
            waiting.extend(inclusions(node, &path));
        }
        include.detach();
        count += 1;
    }
    Ok((count > 0).then_some(count))
}

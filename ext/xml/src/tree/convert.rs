//! Between Hathi's tree and `xmloxide`'s.

use std::cell::Cell;

use corosensei::stack::DefaultStack;
use hathi_vm::hathi_heap::memory::OutOfMemory;
use xmloxide::tree::{Attribute, Document, NodeKind};

use super::{Kind, Name, Node, Visit, XML_NAMESPACE};

/// `xmloxide` recurses over trees, so it gets room for the largest that it is given. Mapping that takes longer than parsing a small
/// document, so it is kept.
pub(crate) fn on_large_stack<T>(run: impl FnOnce() -> T) -> Result<T, OutOfMemory> {
    const BYTES: usize = 64 << 20;
    thread_local!(static SPARE: Cell<Option<DefaultStack>> = const { Cell::new(None) });
    let mut stack = SPARE.take().map_or_else(|| DefaultStack::new(BYTES), Ok).map_err(|_| OutOfMemory::new(BYTES))?;
    let result = corosensei::on_stack(&mut stack, run);
    SPARE.set(Some(stack));
    Ok(result)
}

/// The deepest tree that is parsed or handed over.
pub(super) const MAX_DEPTH: usize = 2048;

fn name(prefix: &Option<String>, local: &str, uri: &Option<String>) -> Name {
    let prefix = prefix.clone().unwrap_or_default();
    match uri.clone().or((prefix == "xml").then(|| XML_NAMESPACE.into())) {
        Some(uri) => Name { prefix, local: local.into(), uri },
        None => Name::plain(Name { prefix, local: local.into(), uri: String::new() }.to_string()),
    }
}

fn import_one(kind: &NodeKind, document: &Node) -> Node {
    let new = |kind, name, value: &str| Node::new(kind, name, value.into(), Some(document));
    match kind {
        NodeKind::Document => document.clone(),
        NodeKind::Element { name: local, prefix, namespace, attributes } => {
            let element = new(Kind::Element, name(prefix, local, namespace), "");
            for attribute in attributes {
                match (attribute.prefix.as_deref(), attribute.name.as_str()) {
                    (None, "xmlns") => element.declare("", &attribute.value),
                    (Some("xmlns"), prefix) => element.declare(prefix, &attribute.value),
                    _ => drop(element.add_attribute(
                        name(&attribute.prefix, &attribute.name, &attribute.namespace),
                        attribute.value.clone(),
                    )),
                }
            }
            element
        }
        NodeKind::Text { content } => document.create(Kind::Text, content),
        NodeKind::CData { content } => document.create(Kind::CData, content),
        NodeKind::Comment { content } => document.create(Kind::Comment, content),
        NodeKind::ProcessingInstruction { target, data } => {
            new(Kind::Instruction, Name::plain(target), data.as_deref().unwrap_or_default())
        }
        NodeKind::EntityRef { name, value } => {
            new(Kind::EntityReference, Name::plain(name), value.as_deref().unwrap_or_default())
        }
        NodeKind::DocumentType { name, system_id, public_id, internal_subset } => {
            let doctype = new(Kind::Doctype, Name::plain(name), internal_subset.as_deref().unwrap_or_default());
            doctype.details().public_id = public_id.clone().unwrap_or_default();
            doctype.details().system_id = system_id.clone().unwrap_or_default();
            doctype
        }
    }
}

/// A parsed document as a tree.
pub(crate) fn import(parsed: &Document) -> Node {
    let document =
        Node::new_document(parsed.version.as_deref().unwrap_or("1.0"), parsed.encoding.as_deref().unwrap_or_default());
    document.details().standalone = parsed.standalone;
    let mut waiting = vec![(parsed.root(), document.clone())];
    while let Some((id, parent)) = waiting.pop() {
        for child in parsed.children(id) {
            let node = import_one(&parsed.node(child).kind, &document);

            parent.insert(&node, None);
            waiting.push((child, node));
        }
    }
    document
}

fn present(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.into())
}

fn export_attribute(name: &Name, value: &str) -> Attribute {
    Attribute {
        name: name.local.clone(),
        value: value.into(),
        prefix: present(&name.prefix),
        namespace: present(&name.uri),
        raw_value: None,
    }
}

fn export_one(node: &Node, with_declarations: bool) -> NodeKind {
    let (name, content) = (node.data().name.clone(), node.data().value.clone());
    match node.kind() {
        Kind::Element => {
            let mut attributes: Vec<_> = node
                .attributes()
                .iter()
                .map(|attribute| export_attribute(&attribute.data().name, &attribute.text()))
                .collect();
            for (prefix, uri) in node.data().declarations.iter().filter(|_| with_declarations) {
                let written = if prefix.is_empty() { "xmlns".into() } else { format!("xmlns:{prefix}") };
                attributes.push(export_attribute(&Name::qualified(&written, ""), uri));
            }
            NodeKind::Element {
                prefix: present(&name.prefix),
                namespace: present(&name.uri),
                name: name.local,
                attributes,
            }
        }
        Kind::CData => NodeKind::CData { content },
        Kind::Comment => NodeKind::Comment { content },
        Kind::Instruction => NodeKind::ProcessingInstruction { target: name.local, data: present(&content) },
        Kind::EntityReference => NodeKind::EntityRef { name: name.local, value: present(&content) },
        Kind::Doctype => {
            let details = node.details();
            let (system_id, public_id) = (present(&details.system_id), present(&details.public_id));
            NodeKind::DocumentType { name: name.local, system_id, public_id, internal_subset: present(&content) }
        }
        _ => NodeKind::Text { content },
    }
}

/// A copy of a tree for `xmloxide` to work on.
pub(crate) struct Mirror {
    pub document: Document,
}

impl Mirror {
    /// `None` if the tree is too deep.
    pub fn of(top: &Node, with_declarations: bool) -> Option<Mirror> {
        let mut document = Document::new();
        let mut open = vec![document.root()];
        for visit in top.walk() {
            let Visit::Enter(node) = visit else {
                open.pop();
                continue;
            };
            let mut id = *open.last().filter(|_| open.len() <= MAX_DEPTH)?;
            if !matches!(node.kind(), Kind::Document | Kind::Fragment) {
                let child = document.create_node(export_one(&node, with_declarations));
                document.append_child(std::mem::replace(&mut id, child), child);
            }
            open.push(id);
        }
        Some(Mirror { document })
    }
}

impl Node {
    pub fn address(&self) -> usize {
        std::rc::Rc::as_ptr(&self.0).addr()
    }
}

//! From Hathi's tree to `xmloxide`'s.

use std::cell::Cell;

use corosensei::stack::DefaultStack;
use hathi_vm::hathi_heap::memory::OutOfMemory;
use xmloxide::tree::{Attribute, Document, NodeKind};

use super::{Kind, Name, Node, Visit};

/// Validators recurse over trees, so they get room for the largest that they are given. Mapping that takes longer than validating a small
/// document, so it is kept.
pub(crate) fn on_large_stack<T>(run: impl FnOnce() -> T) -> Result<T, OutOfMemory> {
    const BYTES: usize = 64 << 20;
    thread_local!(static SPARE: Cell<Option<DefaultStack>> = const { Cell::new(None) });
    let mut stack = SPARE.take().map_or_else(|| DefaultStack::new(BYTES), Ok).map_err(|_| OutOfMemory::new(BYTES))?;
    let result = corosensei::on_stack(&mut stack, run);
    SPARE.set(Some(stack));
    Ok(result)
}

/// The deepest tree that is validated.
pub(crate) const MAX_DEPTH: usize = 2048;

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

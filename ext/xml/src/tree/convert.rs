//! From Hathi's tree to `xmloxide`'s.

use corosensei::stack::DefaultStack;
use hathi_vm::hathi_heap::memory::OutOfMemory;
use xmloxide::tree::{Attribute, Document, NodeKind};

use super::{Kind, Name, Node, Visit};

/// Validators recurse over trees, so they get room for the largest that they are given.
pub(crate) fn on_large_stack<T>(run: impl FnOnce() -> T) -> Result<T, OutOfMemory> {
    const BYTES: usize = 64 << 20;
    Ok(corosensei::on_stack(DefaultStack::new(BYTES).map_err(|_| OutOfMemory::new(BYTES))?, run))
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

fn export_one(node: &Node) -> NodeKind {
    let (name, content) = (node.data().name.clone(), node.data().value.clone());
    match node.kind() {
        Kind::Element => {
            let attributes = node
                .attributes()
                .iter()
                .map(|attribute| export_attribute(&attribute.data().name, &attribute.text()))
                .collect();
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
    pub fn of(top: &Node) -> Option<Mirror> {
        let mut document = Document::new();
        let mut open = vec![document.root()];
        for visit in top.walk() {
            let Visit::Enter(node) = visit else {
                open.pop();
                continue;
            };
            let mut id = *open.last().filter(|_| open.len() <= MAX_DEPTH)?;
            if !matches!(node.kind(), Kind::Document | Kind::Fragment) {
                let child = document.create_node(export_one(&node));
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

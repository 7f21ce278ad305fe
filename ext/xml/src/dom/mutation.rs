//! Changing a tree within the DOM's rules.

use hathi_vm::prelude::*;

use super::{Fault, adopt, node_in, node_of};
use crate::tree::{Kind, Node};

pub(super) fn takes_children(node: &Node) -> bool {
    node.holds_children() || node.kind() == Kind::Attribute
}

/// Whether `child` may go into `parent`.
fn check(parent: &Node, child: &Node) -> Result<(), Fault> {
    match (parent.document(), child.document()) {
        (None, Some(_)) => Err(Fault::WrongDocument),
        _ if matches!(child.kind(), Kind::Entity | Kind::Notation) => Err(Fault::NoModification),
        _ if parent.kind() == Kind::Attribute && !matches!(child.kind(), Kind::Text | Kind::EntityReference) => {
            Err(Fault::Hierarchy)
        }
        _ if !takes_children(parent) || child.kind() == Kind::Document => Err(Fault::Hierarchy),
        _ if child.kind() == Kind::Attribute && !parent.is_element() => Err(Fault::Hierarchy),
        (Some(own), Some(other)) if own != other => Err(Fault::WrongDocument),
        _ if child == parent
            || child.first_child().is_some() && parent.lineage().any(|ancestor| ancestor == *child) =>
        {
            Err(Fault::Hierarchy)
        }
        _ => Ok(()),
    }
}

/// Inserts a node, an attribute or the children of a fragment.
pub(super) fn insert(parent: &Node, child: &Node, before: Option<&Node>) -> Result<(), Fault> {
    check(parent, child)?;
    if before.is_some_and(|before| before.parent().as_ref() != Some(parent) || before.kind() == Kind::Attribute) {
        return Err(Fault::NotFound);
    }
    if child.document().is_none() {
        adopt(child, parent.document().as_ref());
    }
    let before = if before == Some(child) { child.next() } else { before.cloned() };
    match child.kind() {
        Kind::Attribute => {
            let name = child.data().name.clone();
            child.edit().name = parent.attribute_name(name);
            parent.set_attribute(child);
        }
        kind => {
            parent.expose_children();
            for node in if kind == Kind::Fragment { child.children().collect() } else { vec![child.clone()] } {
                parent.insert(&node, before.as_ref());
                node.drop_repeated_declarations();
            }
        }
    }
    Ok(())
}

/// The nodes that the arguments of `append` and its like stand for.
fn nodes_given(vm: &Vm, parent: &Node, arguments: &[Value]) -> Result<Vec<Node>> {
    let given = |(index, argument): (usize, &Value)| {
        let object = argument.as_object().filter(|object| object.state_cell::<super::Handle>().is_some());
        let node = object
            .map(|object| node_in(object).ok_or(Fault::InvalidState))
            .transpose()?
            .filter(|node| node.kind() != Kind::Namespace);
        let node = node.or_else(|| Some(parent.create(Kind::Text, crate::text(argument.as_str()?))));
        let node = node.ok_or_else(|| {
            Error::argument_type(index + 1, format!("must be of type DOMNode|string, {} given", vm.type_name(argument)))
        })?;
        match check(parent, &node) {
            Err(Fault::WrongDocument) => Err(Fault::WrongDocument.into()),
            _ => Ok(node),
        }
    };
    let nodes = arguments.iter().enumerate().map(given).collect::<Result<Vec<_>>>()?;
    if nodes.iter().any(|node| node.kind() == Kind::Attribute || check(parent, node).is_err()) {
        // Several nodes are gathered in a fragment first, so they have left their places by the time that this is found.
        nodes
            .iter()
            .filter(|_| nodes.len() > 1)
            .take_while(|node| node.kind() != Kind::Attribute)
            .for_each(Node::detach);
        return Err(Fault::Hierarchy.into());
    }
    Ok(nodes)
}

/// Where nodes go, from the point of view of the node that is asked.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    First,
    Last,
    InsteadOfChildren,
    Before,
    After,
    Instead,
}

pub(super) fn place(vm: &Vm, object: &Object, place: Place, arguments: &[Value]) -> Result<()> {
    let node = node_of(vm, object)?;
    let is_inside = matches!(place, Place::First | Place::Last | Place::InsteadOfChildren);
    let parent = if is_inside { Some(node.clone()) } else { node.parent() };
    let Some(parent) = parent else { return Ok(()) };
    let nodes = nodes_given(vm, &parent, arguments)?;
    let stays = |sibling: &Node| !nodes.contains(sibling);
    let before = match place {
        Place::First => parent.children().find(stays),
        Place::Last | Place::InsteadOfChildren => None,
        Place::Before => [node.clone()].into_iter().chain(node.following()).find(stays),
        Place::After | Place::Instead => node.following().find(stays),
    };
    match place {
        Place::InsteadOfChildren => parent.remove_children(),
        Place::Instead => node.detach(),
        _ => {}
    }
    Ok(nodes.iter().try_for_each(|node| insert(&parent, node, before.as_ref()))?)
}

/// Joins neighbouring text children, and drops empty ones.
pub(super) fn merge_texts(parent: &Node) {
    for child in parent.children().filter(|child| child.kind() == Kind::Text).collect::<Vec<_>>() {
        let (text, previous) = (child.text(), child.previous().filter(|previous| previous.kind() == Kind::Text));
        if text.is_empty() || previous.inspect(|previous| previous.edit().value += &text).is_some() {
            child.detach();
        }
    }
}

/// Declares a class, with the methods of `DOMParentNode`, of `DOMChildNode`, or of both.
macro_rules! node_class {
    (parent $(, $more:ident)? $(#[$attribute:meta])* impl $name:ident { $($own:tt)* }) => {
        $crate::dom::mutation::node_class!($($more)? $(#[$attribute])* impl $name {
            $($own)*

            #[php(firm)]
            fn append(vm: &mut Vm, this: &Object, #[ty("")] nodes: &[Value]) -> Result<()> {
                place(vm, this, Place::Last, nodes)
            }

            #[php(firm)]
            fn prepend(vm: &mut Vm, this: &Object, #[ty("")] nodes: &[Value]) -> Result<()> {
                place(vm, this, Place::First, nodes)
            }

            #[php(firm)]
            fn replace_children(vm: &mut Vm, this: &Object, #[ty("")] nodes: &[Value]) -> Result<()> {
                place(vm, this, Place::InsteadOfChildren, nodes)
            }
        });
    };
    (child $(#[$attribute:meta])* impl $name:ident { $($own:tt)* }) => {
        $crate::dom::mutation::node_class!($(#[$attribute])* impl $name {
            $($own)*

            #[php(firm)]
            fn remove(vm: &mut Vm, this: &Object) -> Result<()> {
                node_of(vm, this)?.parent().ok_or(Fault::NotFound)?;
                place(vm, this, Place::Instead, &[])
            }

            #[php(firm)]
            fn before(vm: &mut Vm, this: &Object, #[ty("")] nodes: &[Value]) -> Result<()> {
                place(vm, this, Place::Before, nodes)
            }

            #[php(firm)]
            fn after(vm: &mut Vm, this: &Object, #[ty("")] nodes: &[Value]) -> Result<()> {
                place(vm, this, Place::After, nodes)
            }

            #[php(firm)]
            fn replace_with(vm: &mut Vm, this: &Object, #[ty("")] nodes: &[Value]) -> Result<()> {
                place(vm, this, Place::Instead, nodes)
            }
        });
    };
    ($(#[$attribute:meta])* impl $name:ident { $($own:tt)* }) => {
        pub(super) struct $name;

        $(#[$attribute])*
        impl $name { $($own)* }
    };
}

pub(super) use node_class;

//! The nodes along each axis, nearest first.

use super::syntax::Axis;
use crate::tree::{Kind, Node, same};

fn is_beside_children(node: &Node) -> bool {
    matches!(node.kind(), Kind::Attribute | Kind::Namespace)
}

/// One node for each namespace that is in force at an element, outermost first.
fn namespaces(element: &Node) -> Vec<Node> {
    let mut found: Vec<(String, String)> = Vec::new();
    for (prefix, uri) in element.namespaces() {
        if found.iter().all(|(known, _)| !same(known, &prefix)) {
            found.push((prefix, uri));
        }
    }
    found
        .iter()
        .rev()
        .filter(|(_, uri)| !uri.is_empty())
        .map(|(prefix, uri)| element.namespace_node(prefix, uri))
        .collect()
}

pub fn along(axis: Axis, node: &Node) -> Box<dyn Iterator<Item = Node>> {
    let (own, is_inner) = (node.clone(), !is_beside_children(node));
    match axis {
        Axis::Own => Box::new(std::iter::once(own)),
        Axis::Parent => Box::new(node.parent().into_iter()),
        Axis::Ancestor => Box::new(node.lineage().skip(1)),
        Axis::AncestorOrSelf => Box::new(node.lineage()),
        Axis::Attribute => Box::new(node.attributes().into_iter()),
        Axis::Namespace => Box::new(if node.is_element() { namespaces(node) } else { Vec::new() }.into_iter()),
        Axis::Child => Box::new(node.children().take_while(move |_| is_inner)),
        Axis::Descendant => Box::new(node.subtree().skip(1).take_while(move |_| is_inner)),
        Axis::DescendantOrSelf => Box::new(node.subtree().take(if is_inner { usize::MAX } else { 1 })),
        Axis::FollowingSibling => Box::new(node.following()),
        Axis::PrecedingSibling => Box::new(node.preceding()),
        Axis::Following => {
            let inside = node.parent().filter(|_| !is_inner).into_iter().flat_map(|owner| owner.children());
            Box::new(inside.chain(node.lineage().flat_map(|node| node.following())).flat_map(|node| node.subtree()))
        }
        Axis::Preceding => Box::new(
            node.lineage()
                .flat_map(|node| node.preceding())
                .flat_map(|node| node.subtree().collect::<Vec<_>>().into_iter().rev()),
        ),
    }
}

impl Axis {
    pub fn is_reverse(self) -> bool {
        matches!(self, Self::Ancestor | Self::AncestorOrSelf | Self::Preceding | Self::PrecedingSibling)
    }

    /// The kind of node that a name matches.
    pub fn principal(self) -> Kind {
        match self {
            Self::Attribute => Kind::Attribute,
            Self::Namespace => Kind::Namespace,
            _ => Kind::Element,
        }
    }
}

//! SimpleXML. An element object is a [`View`]: one node, or a selection among a node's children or attributes.

mod access;
pub(crate) mod element;
mod listing;

use hathi_vm::prelude::*;

use crate::dom::Held;
use crate::tree::{Kind, Name, Node};

#[derive(Clone, PartialEq)]
enum Selection {
    /// The node itself. Iterating goes over its children.
    Node,
    /// `$parent->name`
    Named(String),
    Children,
    Attributes,
}

/// The namespace that a view sees. Without one, it sees what has no prefix.
#[derive(Clone, Default)]
struct Filter {
    namespace: String,
    is_prefix: bool,
}

impl Filter {
    fn new(namespace: Option<&[u8]>, is_prefix: bool) -> Filter {
        Filter { namespace: crate::text(namespace.unwrap_or_default()), is_prefix }
    }

    fn passes(&self, name: &Name) -> bool {
        self.namespace == *if self.is_prefix || self.namespace.is_empty() { &name.prefix } else { &name.uri }
    }
}

#[derive(Clone)]
struct View {
    base: Held,
    selection: Selection,
    filter: Filter,
}

#[derive(Default)]
struct State {
    view: Option<View>,
    /// Where the methods of `Iterator` stand.
    current: Option<Node>,
    /// From `registerXPathNamespace`.
    namespaces: Vec<(String, String)>,
}

impl Trace for State {
    fn trace(&self, _: &mut Tracer) {}
}

fn view_of(object: &Object) -> Result<View> {
    object.state::<State>().view.clone().ok_or_else(|| Error::error("SimpleXMLElement is not properly initialized"))
}

pub(crate) fn first_node(object: &Object) -> Option<Node> {
    object.state_cell::<State>()?.borrow().view.as_ref()?.first()
}

impl View {
    fn of(node: Node, filter: Filter) -> View {
        View { base: node.into(), selection: Selection::Node, filter }
    }

    /// Another view with the same filter.
    fn select(&self, node: Node, selection: Selection) -> View {
        View { base: node.into(), selection, filter: self.filter.clone() }
    }

    fn selects(&self, node: &Node) -> bool {
        let data = node.data();
        matches!(data.kind, Kind::Element | Kind::Attribute)
            && self.filter.passes(&data.name)
            && !matches!(&self.selection, Selection::Named(name) if *name != data.name.local)
    }

    /// What a loop over the view gives.
    fn items(&self) -> impl Iterator<Item = Node> {
        let (base, is_attributes) = (&self.base.node, self.selection == Selection::Attributes);
        let attributes = is_attributes.then(|| base.attributes()).into_iter().flatten();
        attributes.chain(base.children().take_while(move |_| !is_attributes)).filter(|node| self.selects(node))
    }

    fn after(&self, item: &Node) -> Option<Node> {
        if self.selection == Selection::Attributes {
            self.items().skip_while(|other| other != item).nth(1)
        } else {
            item.following().find(|node| self.selects(node))
        }
    }

    /// The node that the view stands for as a value.
    fn first(&self) -> Option<Node> {
        if self.selection == Selection::Node { Some(self.base.node.clone()) } else { self.items().next() }
    }

    /// The element whose children are the view's properties.
    fn owner(&self) -> Option<Node> {
        if matches!(self.selection, Selection::Named(_)) { self.first() } else { Some(self.base.node.clone()) }
    }

    fn is_true(&self) -> bool {
        let node = &self.base.node;
        match self.selection {
            Selection::Node => {
                !node.holds_children()
                    || node.first_child().is_some()
                    || node.attribute(|name| self.filter.passes(name)).is_some()
            }
            _ => self.first().is_some(),
        }
    }

    fn bind(self, object: &Object) {
        object.set_flag(hathi_ops::FALSY_OBJECT, !self.is_true());
        object.state_mut::<State>().view = Some(self);
    }

    fn wrap(self, vm: &mut Vm, class: ClassRef) -> Result<Object> {
        vm.instantiate(class).inspect(|object| self.bind(object))
    }
}

/// A node's own text, without that of the elements in it.
fn own_text(node: &Node) -> String {
    if !node.holds_children() {
        return node.text();
    }
    node.children()
        .filter(|child| child.is_text() || child.kind() == Kind::EntityReference)
        .map(|child| child.text())
        .collect()
}

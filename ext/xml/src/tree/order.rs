//! What queries need of a tree: document order, namespace nodes and ids.

use super::{Kind, Name, Node, XML_NAMESPACE};

impl Node {
    /// A new node for a namespace that is in force at this element.
    pub fn namespace_node(&self, prefix: &str, uri: &str) -> Node {
        let node = Node::new(Kind::Namespace, Name::plain(prefix), uri.into(), self.document().as_ref());
        self.own(&node);
        node
    }

    /// Numbers the nodes below this root in document order, unless that still holds from last time.
    pub fn number_nodes(&self) {
        if let Some(document) = self.document() {
            let mut details = document.details();
            let now = (self.address(), details.revision);
            if std::mem::replace(&mut details.numbered, now) == now {
                return;
            }
        }
        for (node, order) in
            self.subtree().flat_map(|node| [node.clone()].into_iter().chain(node.attributes())).zip(0..)
        {
            node.0.borrow_mut().order = order;
        }
    }

    pub fn order(&self) -> (u32, bool) {
        self.parent()
            .filter(|_| self.kind() == Kind::Namespace)
            .map_or((self.data().order, false), |element| (element.data().order, true))
    }

    pub fn is_id(&self) -> bool {
        let is_html = || self.document().is_some_and(|document| document.details().is_html);
        self.data().is_id || self.data().name.is(XML_NAMESPACE, "id") || self.data().name.is("", "id") && is_html()
    }

    pub fn element_by_id(&self, id: &str) -> Option<Node> {
        self.subtree()
            .find(|node| node.attributes().iter().any(|attribute| attribute.is_id() && attribute.text() == id))
    }
}

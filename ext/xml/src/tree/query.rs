//! XPath.

use xmloxide::xpath::{XPathContext, XPathNode, XPathValue, parser};

use super::{Kind, Mirror, Node, Revision, on_large_stack};

/// Bounds how deeply an expression can nest.
const MAX_EXPRESSION_BYTES: usize = 16 << 10;

pub(crate) enum Answer {
    Nodes(Vec<Node>),
    Boolean(bool),
    Number(f64),
    Text(String),
}

/// Answers queries, and keeps the copy of the tree that was asked about last, with its root and revision.
#[derive(Default)]
pub(crate) struct Querier(Option<(Node, Option<Revision>, Mirror)>);

impl Querier {
    /// `None` for an expression that is not valid. Of two namespaces for a prefix, the later counts.
    pub fn query(&mut self, expression: &str, context: &Node, namespaces: &[(String, String)]) -> Option<Answer> {
        let (root, revision) = (context.root(), context.revision());
        if revision.is_none() || self.0.as_ref().is_none_or(|known| (&known.0, known.1) != (&root, revision)) {
            self.0 = Mirror::of(&root, false).map(|mirror| (root, revision, mirror));
        }
        self.0.as_ref()?.2.query(expression, context, namespaces)
    }
}

impl Mirror {
    fn query(&self, expression: &str, context: &Node, namespaces: &[(String, String)]) -> Option<Answer> {
        let start = match context.parent().filter(|_| context.kind() == Kind::Attribute) {
            Some(owner) => {
                let index = owner.attributes().iter().position(|attribute| attribute == context)?;
                XPathNode::Attribute { owner: self.id_of(&owner)?, index: index as u32 }
            }
            None => XPathNode::Node(self.id_of(context)?),
        };
        let mut evaluator = XPathContext::new_at(&self.document, start);
        namespaces
            .iter()
            .filter(|(prefix, _)| !prefix.is_empty())
            .for_each(|(prefix, uri)| evaluator.set_namespace(prefix, uri));
        let expression = Some(expression).filter(|expression| expression.len() <= MAX_EXPRESSION_BYTES)?;
        Some(match on_large_stack(|| evaluator.evaluate(&parser::parse(expression)?)).ok()? {
            XPathValue::Boolean(boolean) => Answer::Boolean(boolean),
            XPathValue::Number(number) => Answer::Number(number),
            XPathValue::String(text) => Answer::Text(text),
            XPathValue::NodeSet(found) => {
                Answer::Nodes(found.into_iter().filter_map(|found| self.node_of(found)).collect())
            }
        })
    }

    fn node_of(&self, found: XPathNode) -> Option<Node> {
        match found {
            XPathNode::Node(id) => self.nodes.get(&id.into_raw()).filter(|node| node.kind() != Kind::Doctype).cloned(),
            XPathNode::Attribute { owner, index } => {
                self.nodes.get(&owner.into_raw())?.data().attributes.get(index as usize).cloned()
            }
        }
    }
}

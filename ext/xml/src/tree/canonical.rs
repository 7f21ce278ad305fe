//! Canonical XML 1.0, inclusive and exclusive.

use std::collections::{BTreeMap, HashSet};

use super::{Kind, Node, Visit, XML_NAMESPACE, escape_text};

#[derive(Default)]
pub(crate) struct Canonical {
    pub is_exclusive: bool,
    pub with_comments: bool,
    /// The prefixes that are treated inclusively all the same.
    pub inclusive: Vec<String>,
    /// The nodes to write, if not all.
    pub chosen: Option<Vec<Node>>,
}

type Namespaces = BTreeMap<String, String>;

fn attribute(name: &str, value: &str) -> String {
    let escaped = value.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
    format!(" {name}=\"{}\"", escaped.replace('\t', "&#x9;").replace('\n', "&#xA;").replace('\r', "&#xD;"))
}

/// Namespace nodes are made anew for each query, so they are known by their element and prefix.
fn identity(node: &Node) -> (usize, Option<String>) {
    match node.parent().filter(|_| node.kind() == Kind::Namespace) {
        Some(element) => (element.address(), Some(node.data().name.local.clone())),
        None => (node.address(), None),
    }
}

impl Canonical {
    /// Writes a start tag, and gives the namespaces that are in force in the output after it.
    fn start_tag(
        &self,
        element: &Node,
        outer: &Namespaces,
        is_top: bool,
        shows: &dyn Fn(&Node) -> bool,
        out: &mut String,
    ) -> Namespaces {
        let mut attributes: Vec<Node> = element.attributes().into_iter().filter(shows).collect();
        for inherited in
            element.lineage().skip(1).take_while(|_| is_top && !self.is_exclusive).flat_map(|node| node.attributes())
        {
            if inherited.data().name.uri == XML_NAMESPACE
                && attributes.iter().all(|own| own.data().name != inherited.data().name)
            {
                attributes.push(inherited);
            }
        }
        attributes.sort_by_cached_key(|node| (node.data().name.uri.clone(), node.data().name.local.clone()));
        let is_used = |prefix: &str| {
            let named = if prefix.is_empty() { "#default" } else { prefix };
            !self.is_exclusive
                || element.data().name.prefix == prefix
                || self.inclusive.iter().any(|listed| listed == named)
                || attributes.iter().any(|node| !prefix.is_empty() && node.data().name.prefix == prefix)
        };
        let mut in_force: Namespaces = element.namespaces().collect::<Vec<_>>().into_iter().rev().collect();
        in_force.retain(|prefix, uri| prefix != "xml" && shows(&element.namespace_node(prefix, uri)));
        in_force.entry(String::new()).or_default();
        in_force.retain(|prefix, uri| is_used(prefix) && outer.get(prefix).map_or("", String::as_str) != uri);
        *out += &format!("<{}", element.data().name);
        out.extend(
            in_force.iter().map(|(prefix, uri)| attribute(format!("xmlns:{prefix}").trim_end_matches(':'), uri)),
        );
        out.extend(attributes.iter().map(|node| attribute(&node.data().name.to_string(), &node.text())));
        out.push('>');
        outer.clone().into_iter().chain(in_force).collect()
    }

    pub fn write(&self, top: &Node) -> String {
        let chosen: Option<HashSet<_>> = self.chosen.as_ref().map(|nodes| nodes.iter().map(identity).collect());
        let shows = |node: &Node| chosen.as_ref().is_none_or(|chosen| chosen.contains(&identity(node)));
        let (mut out, mut scopes, mut is_past_root) = (String::new(), vec![Namespaces::new()], false);
        for visit in top.walk() {
            let (Visit::Enter(node) | Visit::Leave(node)) = &visit;
            let is_outside = node.parent().is_some_and(|parent| parent.kind() == Kind::Document);
            is_past_root |= is_outside && node.is_element();
            let markup = match (&visit, node.kind()) {
                _ if !shows(node) => continue,
                (Visit::Enter(_), Kind::Element) => {
                    let is_top = node == top || !node.parent().is_some_and(|parent| shows(&parent));
                    let scope = self.start_tag(node, &scopes[scopes.len() - 1], is_top, &shows, &mut out);
                    scopes.push(scope);
                    continue;
                }
                (Visit::Leave(_), Kind::Element) => {
                    scopes.pop();
                    format!("</{}>", node.data().name)
                }
                (Visit::Enter(_), Kind::Text | Kind::CData | Kind::EntityReference) => {
                    escape_text(&node.text()).replace("&#13;", "&#xD;")
                }
                (Visit::Enter(_), Kind::Comment | Kind::Instruction)
                    if self.with_comments || node.kind() != Kind::Comment =>
                {
                    let markup = crate::text(&node.to_xml(Default::default()));
                    if !is_outside {
                        markup
                    } else if is_past_root {
                        format!("\n{markup}")
                    } else {
                        markup + "\n"
                    }
                }
                _ => continue,
            };
            out += &markup;
        }
        out
    }
}

//! A tree as HTML 4.

use super::{Kind, Node, Style, Visit, escape_text};

const VOID_ELEMENTS: [&str; 14] = [
    "area", "base", "basefont", "br", "col", "embed", "frame", "hr", "img", "input", "isindex", "link", "meta", "param",
];
const BOOLEAN_ATTRIBUTES: [&str; 13] = [
    "checked", "compact", "declare", "defer", "disabled", "ismap", "multiple", "nohref", "noresize", "noshade",
    "nowrap", "readonly", "selected",
];

fn is_among(node: &Node, names: &[&str]) -> bool {
    names.iter().any(|name| node.data().name.local.eq_ignore_ascii_case(name))
}

fn attribute(attribute: &Node) -> String {
    let (name, value) = (attribute.data().name.to_string(), escape_text(&attribute.text()));
    match () {
        () if is_among(attribute, &BOOLEAN_ATTRIBUTES) => format!(" {name}"),
        () if value.contains('"') && !value.contains('\'') => format!(" {name}='{value}'"),
        () => format!(" {name}=\"{}\"", value.replace('"', "&quot;")),
    }
}

fn opening(node: &Node) -> String {
    match node.kind() {
        Kind::Element => {
            format!("<{}{}>", node.data().name, node.attributes().iter().map(attribute).collect::<String>())
        }
        Kind::Attribute => attribute(node),
        Kind::Text if !node.parent().is_some_and(|parent| is_among(&parent, &["script", "style"])) => {
            escape_text(&node.text())
        }
        Kind::Text | Kind::CData => node.text(),
        Kind::Instruction => format!("<?{} {}>", node.data().name, node.text()),
        Kind::Document | Kind::Fragment => String::new(),
        kind => crate::text(&node.to_xml(Style::default())) + if kind == Kind::Doctype { "\n" } else { "" },
    }
}

impl Node {
    pub fn to_html(&self) -> String {
        let piece = |visit| match visit {
            Visit::Enter(node) => opening(&node),
            Visit::Leave(node) if node.is_element() && !is_among(&node, &VOID_ELEMENTS) => {
                format!("</{}>", node.data().name)
            }
            Visit::Leave(node) => if node.kind() == Kind::Document { "\n" } else { "" }.into(),
        };
        self.walk().take(if self.kind() == Kind::Attribute { 1 } else { usize::MAX }).map(piece).collect()
    }
}

//! A tree as XML, laid out as libxml2 does.

use std::fmt::Write;

use super::{Kind, Name, Node, Visit};

/// libxml2 indents no further than this many levels.
const MAX_INDENT: usize = 30;

#[derive(Clone, Copy, Default)]
pub(crate) struct Style {
    pub indents: bool,
    pub expands_empty_tags: bool,
    pub omits_declaration: bool,
}

fn escape(text: &str, replacement: impl Fn(char) -> Option<&'static str>) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match (character, replacement(character)) {
            (_, Some(entity)) => escaped += entity,
            ('<', _) => escaped += "&lt;",
            ('>', _) => escaped += "&gt;",
            ('&', _) => escaped += "&amp;",
            ('\r', _) => escaped += "&#13;",
            _ => escaped.push(character),
        }
    }
    escaped
}

pub(crate) fn quoted(text: &str) -> String {
    if text.contains('"') && !text.contains('\'') {
        format!("'{text}'")
    } else {
        format!("\"{}\"", text.replace('"', "&quot;"))
    }
}

pub(crate) fn escape_text(text: &str) -> String {
    escape(text, |_| None)
}

pub(crate) fn escape_attribute(text: &str) -> String {
    escape(text, |character| match character {
        '"' => Some("&quot;"),
        '\n' => Some("&#10;"),
        '\t' => Some("&#9;"),
        _ => None,
    })
}

/// XML in an encoding, with character references for what that lacks. No encoding means ASCII.
pub(crate) fn encode(xml: &str, encoding: &str) -> Vec<u8> {
    let up_to = |last: u8, reference: fn(u32) -> String| {
        let encode = |character: char| match u8::try_from(character) {
            Ok(byte) if byte <= last => vec![byte],
            _ => reference(character.into()).into(),
        };
        xml.chars().flat_map(encode).collect()
    };
    match encoding.to_ascii_lowercase().as_str() {
        _ if xml.is_ascii() => xml.into(),
        "" => up_to(0x7f, |code| format!("&#x{code:X};")),
        "ascii" | "us-ascii" => up_to(0x7f, |code| format!("&#{code};")),
        "iso-8859-1" | "latin1" => up_to(0xff, |code| format!("&#{code};")),
        label => encoding_rs::Encoding::for_label(label.as_bytes())
            .map_or_else(|| xml.into(), |encoding| encoding.encode(xml).0.into()),
    }
}

/// An element that is being written.
struct Open {
    /// Whether its children each get a line.
    indents: bool,
    /// How many namespaces were in force before it.
    outer_namespaces: usize,
}

struct Writer {
    xml: String,
    style: Style,
    open: Vec<Open>,
    /// Outermost first.
    namespaces: Vec<(String, String)>,
}

impl Writer {
    fn indents(&self) -> bool {
        self.open.last().is_some_and(|parent| parent.indents)
    }

    fn margin(&mut self) {
        self.xml += &"  ".repeat(self.open.len().min(MAX_INDENT));
    }

    fn attribute(&mut self, name: &Name, value: &str) {
        let _ = write!(self.xml, " {name}=\"{}\"", escape_attribute(value));
    }

    fn declare(&mut self, prefix: &str, uri: &str) {
        self.attribute(&Name::plain(if prefix.is_empty() { "xmlns".into() } else { format!("xmlns:{prefix}") }), uri);
        self.namespaces.push((prefix.into(), uri.into()));
    }

    /// Declares a name's namespace if nothing in force does, as after a node has been moved.
    fn ensure_declared(&mut self, name: &Name, own_from: usize) {
        let found = self.namespaces.iter().rposition(|(prefix, _)| super::same(prefix, &name.prefix));
        if !name.uri.is_empty() && found.is_none_or(|found| found < own_from && self.namespaces[found].1 != name.uri) {
            self.declare(&name.prefix, &name.uri);
        }
    }

    fn start_tag(&mut self, element: &Node) {
        let (data, outer_namespaces) = (element.data(), self.namespaces.len());
        let _ = write!(self.xml, "<{}", data.name);
        data.declarations.iter().for_each(|(prefix, uri)| self.declare(prefix, uri));
        self.ensure_declared(&data.name, outer_namespaces);
        data.attributes.iter().for_each(|attribute| self.ensure_declared(&attribute.data().name, outer_namespaces));
        data.attributes.iter().for_each(|attribute| self.attribute(&attribute.data().name, &attribute.text()));
        let is_empty = data.first_child.is_none();
        let has_text = || element.children().any(|child| child.is_text() || child.kind() == Kind::EntityReference);
        let indents = self.open.last().map_or(self.style.indents, |parent| parent.indents) && !is_empty && !has_text();
        self.xml += if is_empty && !self.style.expands_empty_tags {
            "/>"
        } else if indents {
            ">\n"
        } else {
            ">"
        };
        self.open.push(Open { indents, outer_namespaces });
    }

    fn end_tag(&mut self, element: &Node) {
        let Some(open) = self.open.pop() else { return };
        self.namespaces.truncate(open.outer_namespaces);
        if open.indents {
            self.margin();
        }
        if element.first_child().is_some() || self.style.expands_empty_tags {
            let _ = write!(self.xml, "</{}>", element.data().name);
        }
    }

    fn enter(&mut self, node: &Node) {
        if self.indents() {
            self.margin();
        }
        let (name, value) = (node.data().name.clone(), node.data().value.clone());
        match node.kind() {
            Kind::Element => self.start_tag(node),
            Kind::Attribute => self.attribute(&name, &node.text()),
            Kind::Text => self.xml += &escape_text(&value),
            Kind::CData => self.xml += &format!("<![CDATA[{}]]>", value.replace("]]>", "]]]]><![CDATA[>")),
            Kind::EntityReference => self.xml += &format!("&{name};"),
            Kind::Instruction => self.xml += &format!("<?{name}{}{value}?>", if value.is_empty() { "" } else { " " }),
            Kind::Comment => self.xml += &format!("<!--{value}-->"),
            Kind::Doctype => {
                let notations =
                    node.details().declared.clone().into_iter().filter(|declared| declared.kind() == Kind::Notation);
                let subset = notations
                    .map(|notation| {
                        format!("<!NOTATION {}{} >\n", notation.data().name.clone(), notation.external_id())
                    })
                    .collect::<String>()
                    + &value;
                let subset = if subset.is_empty() { subset } else { format!(" [\n{subset}]") };
                self.xml += &format!("<!DOCTYPE {name}{}{subset}>", node.external_id());
            }
            Kind::Document if !self.style.omits_declaration => {
                let details = node.details();
                self.xml += "<?xml";
                let standalone = details.standalone.map_or("", |standalone| if standalone { "yes" } else { "no" });
                let version = if details.version.is_empty() { "1.0" } else { &details.version };
                let parts = [("version", version), ("encoding", &details.encoding), ("standalone", standalone)];
                parts
                    .into_iter()
                    .filter(|(_, value)| !value.is_empty())
                    .for_each(|(name, value)| self.attribute(&Name::plain(name), value));
                self.xml += "?>\n";
            }
            Kind::Namespace => self.declare(&name.local, &value),
            Kind::Document | Kind::Fragment | Kind::Entity | Kind::Notation => {}
        }
    }
}

impl Node {
    /// ` SYSTEM "x"` or ` PUBLIC "x" "y"`, if it has either.
    pub fn external_id(&self) -> String {
        let details = self.details();
        match (details.public_id.as_str(), details.system_id.as_str()) {
            ("", "") => String::new(),
            ("", system) => format!(" SYSTEM {}", quoted(system)),
            (public, "") => format!(" PUBLIC {}", quoted(public)),
            (public, system) => format!(" PUBLIC {} {}", quoted(public), quoted(system)),
        }
    }

    /// A whole document is in its own encoding, and any other node in UTF-8.
    pub fn to_xml(&self, style: Style) -> Vec<u8> {
        let mut namespaces: Vec<_> = self
            .parent()
            .filter(Node::is_element)
            .unwrap_or_else(|| self.create(Kind::Fragment, ""))
            .namespaces()
            .collect();
        namespaces.reverse();
        let mut writer = Writer { xml: String::new(), style, open: Vec::new(), namespaces };
        let is_document = self.kind() == Kind::Document;
        for visit in self.walk().take(if self.kind() == Kind::Attribute { 1 } else { usize::MAX }) {
            match visit {
                Visit::Enter(node) => writer.enter(&node),
                Visit::Leave(node) => {
                    if node.is_element() {
                        writer.end_tag(&node);
                    }
                    if writer.indents() || is_document && writer.open.is_empty() && node != *self {
                        writer.xml.push('\n');
                    }
                }
            }
        }
        if is_document { encode(&writer.xml, &self.details().encoding) } else { writer.xml.into() }
    }
}

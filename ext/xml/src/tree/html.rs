//! A tree as HTML 4.

use std::fmt::Write;

use super::{Kind, Node, Style, Visit};

const VOID_ELEMENTS: [&str; 19] = [
    "area", "base", "basefont", "bgsound", "br", "col", "embed", "frame", "hr", "img", "input", "isindex", "keygen",
    "link", "meta", "param", "source", "track", "wbr",
];
/// Their text is not escaped.
const RAW_ELEMENTS: [&str; 7] = ["iframe", "noembed", "noframes", "plaintext", "script", "style", "xmp"];
/// Formatting puts these on lines of their own.
const BLOCK_ELEMENTS: [&str; 53] = [
    "address",
    "area",
    "base",
    "blockquote",
    "body",
    "caption",
    "center",
    "col",
    "colgroup",
    "dd",
    "dir",
    "div",
    "dl",
    "dt",
    "fieldset",
    "form",
    "frame",
    "frameset",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "head",
    "hr",
    "html",
    "isindex",
    "legend",
    "li",
    "link",
    "menu",
    "meta",
    "noframes",
    "noscript",
    "ol",
    "optgroup",
    "option",
    "p",
    "param",
    "pre",
    "source",
    "style",
    "table",
    "tbody",
    "td",
    "tfoot",
    "th",
    "thead",
    "title",
    "tr",
    "ul",
    "wbr",
];
const BOOLEAN_ATTRIBUTES: [&str; 13] = [
    "checked", "compact", "declare", "defer", "disabled", "ismap", "multiple", "nohref", "noresize", "noshade",
    "nowrap", "readonly", "selected",
];

fn is_among(node: &Node, names: &[&str]) -> bool {
    let own = &node.data().name.local;
    names.iter().any(|name| own.eq_ignore_ascii_case(name))
}

fn is_void(node: &Node) -> bool {
    node.is_element() && is_among(node, &VOID_ELEMENTS)
}

/// Whether the attribute takes its name for its value when it is written without one.
pub(crate) fn is_boolean(attribute: &Node) -> bool {
    is_among(attribute, &BOOLEAN_ATTRIBUTES)
}

fn holds_url(attribute: &Node) -> bool {
    let is_anchor = || is_among(attribute, &["name"]) && attribute.parent().is_some_and(|own| is_among(&own, &["a"]));
    attribute.data().name.uri.is_empty() && (is_among(attribute, &["action", "href", "src"]) || is_anchor())
}

#[derive(Clone, Copy, PartialEq)]
enum Context {
    Text,
    Attribute,
    Url,
}

/// Whether formatting may start a line between two children of the node, next to this one.
fn may_break(parent: &Node, beside: Option<Node>) -> bool {
    beside.is_some_and(|node| !matches!(node.kind(), Kind::Text | Kind::EntityReference))
        && parent.is_element()
        && !parent.data().name.local.starts_with('p')
}

struct Writer {
    html: String,
    formats: bool,
}

impl Writer {
    fn show(&mut self, shown: impl std::fmt::Display) {
        write!(self.html, "{shown}").expect("a string takes anything");
    }

    fn escape(&mut self, text: &str, context: Context) {
        for character in text.chars() {
            match (character, context) {
                ('&', _) => self.html += "&amp;",
                ('"', Context::Attribute | Context::Url) => self.html += "&quot;",
                ('<', Context::Text | Context::Attribute) => self.html += "&lt;",
                ('>', Context::Text | Context::Attribute) => self.html += "&gt;",
                (..='\x20' | '\x7f'.., Context::Url) => {
                    character.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| self.show(format_args!("%{byte:02X}")))
                }
                _ => self.html.push(character),
            }
        }
    }

    fn attribute(&mut self, attribute: &Node) {
        self.show(format_args!(" {}", attribute.data().name));
        let value = attribute.text();
        if is_boolean(attribute) || attribute.data().lacks_value && value.is_empty() {
            return;
        }
        self.html += "=\"";
        if holds_url(attribute) {
            let url = value.trim_start_matches([' ', '\t', '\n', '\r']);
            self.html += &value[..value.len() - url.len()];
            self.escape(url, Context::Url);
        } else {
            self.escape(&value, Context::Attribute);
        }
        self.html.push('"');
    }

    fn is_formatted(&self, element: &Node) -> bool {
        self.formats && is_among(element, &BLOCK_ELEMENTS)
    }

    /// Starts a line inside a block that has several children, next to its first or its last.
    fn break_inside(&mut self, element: &Node, child: fn(&Node) -> Option<Node>) {
        if self.is_formatted(element)
            && element.first_child() != element.last_child()
            && may_break(element, child(element))
        {
            self.html.push('\n');
        }
    }

    fn enter(&mut self, node: &Node) {
        match node.kind() {
            Kind::Element => {
                self.show(format_args!("<{}", node.data().name));
                for (prefix, uri) in &node.data().declarations {
                    self.show(format_args!(" xmlns{}{prefix}=\"", if prefix.is_empty() { "" } else { ":" }));
                    self.escape(uri, Context::Attribute);
                    self.html.push('"');
                }
                node.data().attributes.iter().for_each(|attribute| self.attribute(attribute));
                self.html.push('>');
                if !is_void(node) {
                    self.break_inside(node, Node::first_child);
                }
            }
            Kind::Attribute => self.attribute(node),
            Kind::Text if !node.parent().is_some_and(|parent| is_among(&parent, &RAW_ELEMENTS)) => {
                self.escape(&node.data().value, Context::Text)
            }
            Kind::Text | Kind::CData => self.html += &node.data().value,
            Kind::Instruction => self.show(format_args!("<?{} {}>", node.data().name, node.text())),
            Kind::Document | Kind::Fragment => {}
            Kind::Doctype => self.show(format_args!("{}\n", crate::text(&node.to_xml(Style::default())))),
            _ => self.show(crate::text(&node.to_xml(Style::default()))),
        }
    }

    fn leave(&mut self, node: &Node) {
        if node.kind() == Kind::Document {
            self.html.push('\n');
        } else if node.is_element() {
            if !is_void(node) {
                self.break_inside(node, Node::last_child);
                self.show(format_args!("</{}>", node.data().name));
            }
            if self.is_formatted(node) && node.parent().is_some_and(|parent| may_break(&parent, node.next())) {
                self.html.push('\n');
            }
        }
    }
}

impl Node {
    /// `formats` is `formatOutput`.
    pub fn to_html(&self, formats: bool) -> String {
        let (mut writer, mut void) = (Writer { html: String::new(), formats }, None);
        for visit in self.walk().take(if self.kind() == Kind::Attribute { 1 } else { usize::MAX }) {
            // What a program has put inside a void element is left out.
            match visit {
                Visit::Enter(node) if void.is_none() => {
                    writer.enter(&node);
                    void = Some(node).filter(is_void);
                }
                Visit::Leave(node) if void.as_ref().is_none_or(|void| *void == node) => {
                    writer.leave(&node);
                    void = None;
                }
                _ => {}
            }
        }
        writer.html
    }
}

//! A tree as HTML.

use std::fmt::Write;

use super::elements::{is_block, is_boolean, is_raw};
use crate::tree::{Kind, Node, Style, Visit};

/// Tests a node's name, in whatever case it is written.
fn is_named(node: &Node, test: impl FnOnce(&str) -> bool) -> bool {
    let name = &node.data().name.local;
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) { test(&name.to_ascii_lowercase()) } else { test(name) }
}

fn is_void(node: &Node) -> bool {
    node.is_element() && is_named(node, super::elements::is_void)
}

fn holds_url(attribute: &Node) -> bool {
    let is_in_anchor = || attribute.parent().is_some_and(|element| is_named(&element, |name| name == "a"));
    attribute.data().name.uri.is_empty()
        && is_named(attribute, |name| matches!(name, "action" | "href" | "src") || name == "name" && is_in_anchor())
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
        if is_named(attribute, is_boolean) || attribute.data().lacks_value && value.is_empty() {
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
        self.formats && is_named(element, is_block)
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
                node.attributes().iter().for_each(|attribute| self.attribute(attribute));
                self.html.push('>');
                if !is_void(node) {
                    self.break_inside(node, Node::first_child);
                }
            }
            Kind::Attribute => self.attribute(node),
            Kind::Text if !node.parent().is_some_and(|parent| is_named(&parent, is_raw)) => {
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

//! Writing XML piece by piece, with libxml2's layout.

use hathi_vm::prelude::*;

use crate::text;
use crate::tree::{encode, escape_attribute, escape_text, is_name};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Open {
    /// An element whose start tag can still get attributes.
    StartTag,
    Element,
    Attribute,
    Comment,
    CData,
    Instruction,
    /// With whether its internal subset has begun.
    Doctype(bool),
    /// A declaration in the internal subset.
    Declaration,
    Entity,
}

#[derive(Default)]
pub(super) struct Writer {
    pub is_open: bool,
    /// Null when writing to memory.
    pub stream: Slot,
    pub xml: String,
    encoding: String,
    /// Outermost first, each with its name if it is an element.
    open: Vec<(Open, String)>,
    /// For the start tag that is being written.
    declarations: String,
    pub indents: bool,
    pub indentation: Option<String>,
    /// Whether text was written last, so that the next end tag stays on its line.
    follows_text: bool,
    has_content: bool,
}

impl Trace for Writer {
    fn trace(&self, tracer: &mut Tracer) {
        self.stream.trace(tracer);
    }

    fn needs_finalizer(&self) -> bool {
        !self.stream.peek().is_null()
    }
}

impl Writer {
    pub fn to(stream: Value) -> Writer {
        Writer { is_open: true, stream: Slot::new(stream), ..Writer::default() }
    }

    fn top(&self) -> Option<Open> {
        self.open.last().map(|(open, _)| *open)
    }

    fn line_break(&mut self) {
        self.xml += if self.indents { "\n" } else { "" };
    }

    fn margin(&mut self) {
        self.xml += &self.indentation.as_deref().unwrap_or(" ").repeat(if self.indents { self.open.len() } else { 0 });
    }

    /// Ends an attribute and a start tag, if they are open, and tells whether a tag was.
    fn end_start_tag(&mut self, ending: &str) -> bool {
        self.end(Open::Attribute);
        let Some((open @ Open::StartTag, _)) = self.open.last_mut() else { return false };
        *open = Open::Element;
        self.xml += &(std::mem::take(&mut self.declarations) + ending);
        true
    }

    pub fn start(&mut self, open: Open, markup: &str, name: String) -> bool {
        let is_inline = matches!(open, Open::CData | Open::Instruction);
        if open == Open::Attribute {
            self.end(Open::Attribute);
        } else if self.end_start_tag(">") && !is_inline {
            self.line_break();
        }
        match (self.top(), open) {
            (Some(Open::StartTag), Open::Attribute) => {}
            (Some(Open::Doctype(has_subset)), Open::Declaration | Open::Entity | Open::Comment | Open::Instruction) => {
                self.begin_subset(has_subset);
                if !has_subset {
                    self.line_break();
                }
                self.margin();
            }
            (_, Open::Attribute) | (Some(_), Open::Doctype(_) | Open::Declaration | Open::Entity) => return false,
            (None | Some(Open::Element), _) if is_inline => {}
            (None | Some(Open::Element), _) => self.margin(),
            _ => return false,
        }
        self.xml += markup;
        self.open.push((open, name));
        self.has_content = false;
        true
    }

    fn begin_subset(&mut self, has_subset: bool) {
        if let Some((open, _)) = self.open.last_mut().filter(|_| !has_subset) {
            *open = Open::Doctype(true);
            self.xml += " [";
        }
    }

    /// Ends what is innermost, if it is this.
    pub fn end(&mut self, open: Open) -> bool {
        if self.open.pop_if(|(top, _)| *top == open).is_none() {
            return false;
        }
        self.xml += match open {
            Open::Attribute => "\"",
            Open::Comment => "-->",
            Open::CData => "]]>",
            Open::Instruction => "?>",
            Open::Doctype(true) => "]>",
            Open::Entity if self.has_content => "\">",
            _ => ">",
        };
        if !matches!(open, Open::Attribute | Open::CData) {
            self.line_break();
        }
        true
    }

    pub fn end_element(&mut self, may_be_short: bool) -> bool {
        let was_empty = self.end_start_tag(if may_be_short { "/>" } else { ">" });
        let Some((_, name)) = self.open.pop_if(|(top, _)| *top == Open::Element) else { return false };
        if !std::mem::take(&mut self.follows_text) && !was_empty {
            self.margin();
        }
        if !(was_empty && may_be_short) {
            self.xml += &format!("</{name}>");
        }
        self.line_break();
        true
    }

    pub fn raw(&mut self, content: &str) -> bool {
        let is_first = !std::mem::replace(&mut self.has_content, true);
        match self.top() {
            Some(Open::StartTag) => drop(self.end_start_tag(">")),
            Some(Open::Doctype(has_subset)) => self.begin_subset(has_subset),
            Some(Open::Instruction | Open::Declaration) if is_first => self.xml += " ",
            Some(Open::Entity) if is_first => self.xml += " \"",
            _ => {}
        }
        self.follows_text |= self.top() != Some(Open::Attribute) && self.top() != Some(Open::Comment);
        self.xml += content;
        true
    }

    pub fn text(&mut self, content: &[u8]) -> bool {
        let content = text(content);
        self.raw(&match self.top() {
            Some(Open::StartTag | Open::Element) => escape_text(&content).replace('"', "&quot;"),
            Some(Open::Attribute) => {
                text(&encode(&escape_attribute(&content), if self.encoding.is_empty() { "" } else { "utf-8" }))
            }
            _ => content,
        })
    }

    pub fn start_element(&mut self, prefix: Option<&[u8]>, name: String, uri: Option<&[u8]>) -> bool {
        let name = prefixed(prefix, name);
        self.start(Open::StartTag, &format!("<{name}"), name) && self.declare(prefix, uri)
    }

    pub fn start_attribute(&mut self, prefix: Option<&[u8]>, name: String, uri: Option<&[u8]>) -> bool {
        self.start(Open::Attribute, &format!(" {}=\"", prefixed(prefix, name)), String::new())
            && self.declare(prefix, uri)
    }

    fn declare(&mut self, prefix: Option<&[u8]>, uri: Option<&[u8]>) -> bool {
        let name = prefix.map_or("xmlns".into(), |prefix| format!("xmlns:{}", text(prefix)));
        let declaration = uri.map(|uri| format!(" {name}=\"{}\"", escape_attribute(&text(uri)))).unwrap_or_default();
        if !self.declarations.contains(&declaration) {
            self.declarations.insert_str(0, &declaration);
        }
        true
    }

    pub fn element_content(&mut self, content: Option<&[u8]>) -> bool {
        content.is_none_or(|content| self.text(content)) && self.end_element(true)
    }

    pub fn start_doctype(&mut self, name: &[u8], public_id: Option<&[u8]>, system_id: Option<&[u8]>) -> bool {
        let (lead, gap) = if self.indents { ("\n", "\n       ") } else { (" ", " ") };
        let ids = match (public_id.map(text), system_id.map(text)) {
            (None, None) => String::new(),
            (None, Some(system)) => format!("{lead}SYSTEM \"{system}\""),
            (Some(public), Some(system)) => format!("{lead}PUBLIC \"{public}\"{gap}\"{system}\""),
            (Some(_), None) => return false,
        };
        !name.is_empty() && self.start(Open::Doctype(false), &format!("<!DOCTYPE {}{ids}", text(name)), String::new())
    }

    pub fn start_instruction(&mut self, target: &[u8]) -> Result<bool> {
        let target = valid(target, "PI target")?;
        Ok(!target.eq_ignore_ascii_case("xml") && self.start(Open::Instruction, &format!("<?{target}"), String::new()))
    }

    pub fn start_declaration(&mut self, keyword: &str, name: &[u8]) -> Result<bool> {
        Ok(self.start(Open::Declaration, &format!("<!{keyword} {}", valid(name, "element name")?), String::new()))
    }

    pub fn start_entity(&mut self, name: &[u8], is_parameter: bool) -> Result<bool> {
        let markup = format!("<!ENTITY {}{}", if is_parameter { "% " } else { "" }, valid(name, "entity name")?);
        Ok(self.start(Open::Entity, &markup, String::new()))
    }

    pub fn external_entity(
        &mut self,
        public_id: Option<&[u8]>,
        system_id: Option<&[u8]>,
        notation: Option<&[u8]>,
    ) -> bool {
        let Some(system_id) = system_id.map(text) else { return false };
        self.xml += &public_id.map_or(" SYSTEM".into(), |public_id| format!(" PUBLIC \"{}\"", text(public_id)));
        self.xml += &format!(
            " \"{system_id}\"{}",
            notation.map_or(String::new(), |notation| format!(" NDATA {}", text(notation)))
        );
        true
    }

    pub fn end_doctype(&mut self) -> bool {
        self.end(Open::Doctype(false)) || self.end(Open::Doctype(true))
    }

    pub fn start_document(&mut self, parts: [Option<&[u8]>; 3]) -> bool {
        let values = [Some(parts[0].unwrap_or(b"1.0")), parts[1], parts[2]];
        let written = ["version", "encoding", "standalone"]
            .into_iter()
            .zip(values)
            .filter_map(|(name, value)| Some(format!(" {name}=\"{}\"", text(value?))));
        self.encoding = text(parts[1].unwrap_or_default());
        self.open.is_empty()
            && self.raw(&format!("<?xml{}?>\n", written.collect::<String>()))
            && std::mem::take(&mut self.follows_text)
    }

    pub fn end_document(&mut self) -> bool {
        while self.end_element(true) || self.top().is_some_and(|open| self.end(open)) {}
        self.xml += if self.indents { "" } else { "\n" };
        true
    }

    pub fn output(&mut self, empties: bool) -> Vec<u8> {
        let xml = if empties { std::mem::take(&mut self.xml) } else { self.xml.clone() };
        if self.encoding.is_empty() { xml.into() } else { encode(&xml, &self.encoding) }
    }
}

fn prefixed(prefix: Option<&[u8]>, name: String) -> String {
    prefix.map_or_else(|| name.clone(), |prefix| format!("{}:{name}", text(prefix)))
}

/// A name that must be valid as `role`.
pub(super) fn valid(name: &[u8], role: &str) -> Result<String> {
    let name = text(name);
    if is_name(&name) { Ok(name) } else { Err(Error::argument(2, format!("must be a valid {role}, \"{name}\" given"))) }
}

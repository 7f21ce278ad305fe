//! Document type declarations. Each markup declaration is also kept as text, in libxml2's layout.

use std::collections::HashMap;

use hathi_vm::prelude::*;

use super::input::{Input, is_blank, markup_length};
use super::references::Reference;
use super::{Parser, Stage};
use crate::libxml::{LIBXML_DTDATTR, LIBXML_DTDLOAD, LIBXML_DTDVALID, LIBXML_ERR_WARNING, LIBXML_NOENT};
use crate::tree::{Kind, Name, Node, Style, continues_name, quoted};

pub struct DeclaredAttribute {
    pub name: String,
    pub kind: String,
    pub default: Option<String>,
}

#[derive(Default)]
pub struct Grammar {
    pub is_declared: bool,
    /// There may be declarations that have not been read.
    pub is_partial: bool,
    pub entities: HashMap<String, Node>,
    parameters: HashMap<String, Node>,
    /// By the name of their element.
    pub attributes: HashMap<String, Vec<DeclaredAttribute>>,
    /// The bytes that came from external entities.
    pub loaded: usize,
    pub origin: Option<Node>,
}

/// Whether the declaration at the start of `text` ends in it.
pub fn is_whole(text: &str) -> bool {
    let is_end = |(at, _): (usize, &str)| {
        text[at + 1..].trim_start().starts_with('>') && text[..at].trim_end().ends_with(['>', '[', ';'])
    };
    markup_length(text, b"[>").is_some_and(|at| text[at..].starts_with('>') || text.match_indices(']').any(is_end))
}

/// Reads `SYSTEM "x"` or `PUBLIC "x" "y"` into a node, and says whether either was there.
fn external_id(input: &mut Input, node: &Node) -> bool {
    let is_public = input.eat("PUBLIC");
    if !is_public && !input.eat("SYSTEM") {
        return false;
    }
    input.blanks();
    node.details().public_id = is_public.then(|| input.quoted()).flatten().unwrap_or_default();
    input.blanks();
    node.details().system_id = input.quoted().unwrap_or_default();
    input.blanks();
    true
}

/// A content model or an enumeration, with spaces around its separators.
fn spaced(model: &str) -> String {
    model.replace(is_blank, "").replace('|', " | ").replace(',', " , ")
}

impl Parser {
    pub(super) fn doctype(&mut self, vm: &mut Vm) -> Result<Node> {
        self.input.eat("<!DOCTYPE");
        if !self.input.blanks() {
            self.input.fail(65, "Space required after 'DOCTYPE'");
        }
        let name = self.input.name();
        if name.is_none() {
            self.input.fail(68, "xmlParseDocTypeDecl : no DOCTYPE name !");
        }
        let doctype = self.node(Kind::Doctype, Name::plain(name.unwrap_or_default()), String::new());
        self.input.blanks();
        let has_external = external_id(&mut self.input, &doctype);
        (self.grammar.is_declared, self.grammar.is_partial, self.grammar.origin) =
            (true, has_external, Some(doctype.clone()));
        if self.input.eat("[") {
            let subset = self.subset(vm, &doctype)?;
            doctype.edit().value = subset;
            self.input.eat("]");
            self.input.blanks();
        }
        if !self.input.eat(">") && self.stage != Stage::Done {
            self.halt(61, "DOCTYPE improperly terminated");
        }
        if has_external && self.has(LIBXML_DTDLOAD | LIBXML_DTDATTR | LIBXML_DTDVALID) && self.stage != Stage::Done {
            self.external_subset(vm, &doctype)?;
        }
        Ok(doctype)
    }

    /// Loads and reads the external subset, and says whether there is one.
    pub fn external_subset(&mut self, vm: &mut Vm, doctype: &Node) -> Result<bool> {
        self.grammar.origin = Some(doctype.clone());
        let Some(text) = self.load(vm, doctype)? else { return Ok(false) };
        self.input.enter("", text, 0);
        // What it declares is not listed by the document type.
        let subset = self.subset(vm, &doctype.copy(None, false))?;
        self.input.leave();
        doctype.details().external_subset = Some(subset);
        Ok(true)
    }

    /// Reads declarations up to a `]` or the end of the text, and gives them written out.
    fn subset(&mut self, vm: &mut Vm, doctype: &Node) -> Result<String> {
        let (mut written, level) = (String::new(), self.input.suspended.len());
        while self.stage != Stage::Done {
            self.input.blanks();
            let (rest, is_nested) = (self.input.rest(), self.input.suspended.len() > level);
            if rest.is_empty() && is_nested {
                self.input.leave();
            } else if rest.starts_with("<!--") || rest.starts_with("<?") {
                let node = if rest.starts_with("<?") { self.instruction() } else { self.comment() };
                written.extend(node.map(|node| crate::text(&node.to_xml(Style::default()))));
            } else if (level > 0 || is_nested) && self.input.eat("]]>") {
            } else if self.input.rest().is_empty() || self.input.rest().starts_with(']') {
                break;
            } else if self.input.eat("%") {
                if let Some((name, text)) = self.parameter(vm)? {
                    self.enter(&name, text);
                }
            } else if (level > 0 || is_nested) && self.input.eat("<![") {
                let keyword = self.input.until("[").unwrap_or_default();
                if self.with_parameters(vm, keyword, false)?.trim() != "INCLUDE" {
                    self.input.until("]]>");
                }
            } else if let Some(text) = self.markup_declaration(vm, doctype)? {
                written += &text;
            } else {
                self.halt(118, "Content error in the internal subset");
            }
        }
        while self.input.suspended.len() > level {
            self.input.leave();
        }
        Ok(written)
    }

    /// Reads what follows a `%`, and gives the entity's name and text.
    fn parameter(&mut self, vm: &mut Vm) -> Result<Option<(String, String)>> {
        self.grammar.is_partial = true;
        let Some(name) = self.input.name().filter(|_| self.input.eat(";")) else {
            self.input.fail(25, "PEReference: expecting ';'");
            return Ok(None);
        };
        let text = match self.grammar.parameters.get(&name).cloned() {
            None => {
                self.input.complain(LIBXML_ERR_WARNING, 27, format!("PEReference: %{name}; not found"));
                None
            }
            Some(entity) if entity.details().system_id.is_empty() => Some(entity.data().value.clone()),
            Some(entity) if self.has(LIBXML_NOENT | LIBXML_DTDLOAD | LIBXML_DTDATTR | LIBXML_DTDVALID) => {
                self.load(vm, &entity)?
            }
            Some(_) => None,
        };
        Ok(text.map(|text| (format!("%{name}"), text)))
    }

    /// A text with its parameter entities replaced; in an entity's value, its character references too.
    fn with_parameters(&mut self, vm: &mut Vm, text: String, is_value: bool) -> Result<String> {
        let (mut out, level) = (String::new(), self.input.suspended.len());
        self.input.enter("", text, 0);
        while self.input.suspended.len() > level {
            out += self.input.take_while(|character| {
                !matches!(character, '%' | '&') && (is_value || !matches!(character, '"' | '\''))
            });
            let rest = self.input.rest();
            if rest.is_empty() || self.stage == Stage::Done {
                self.input.leave();
            } else if rest.starts_with(['"', '\'']) {
                out += &quoted(&self.input.quoted().unwrap_or_default());
            } else if is_value && rest.starts_with("&#") {
                out.extend(self.reference().and_then(|found| {
                    if let Reference::Character(character) = found { Some(character) } else { None }
                }));
            } else if rest.starts_with('%') && rest[1..].trim_start_matches(continues_name).starts_with(';') {
                self.input.eat("%");
                self.parameter(vm)?.map(|(name, text)| self.enter(&name, text));
            } else {
                out += self.input.take(1);
            }
        }
        Ok(out)
    }

    /// Takes in one declaration, and gives it written out; `None` if it is malformed.
    fn markup_declaration(&mut self, vm: &mut Vm, doctype: &Node) -> Result<Option<String>> {
        let Some(length) = markup_length(self.input.rest(), b">") else { return Ok(None) };
        let markup = self.input.take(length + 1)[..length].to_owned();
        let mut input = Input::default();
        input.text = self.with_parameters(vm, markup, false)?;
        let keyword = input.take_while(|character| !is_blank(character)).to_owned();
        input.blanks();
        let is_parameter = input.eat("%") && input.blanks();
        let Some(name) = input.name() else { return Ok(None) };
        input.blanks();
        Ok(match &*keyword {
            "<!ELEMENT" => Some(spaced(input.rest()))
                .filter(|model| model.starts_with('(') || model == "EMPTY" || model == "ANY")
                .map(|model| format!("<!ELEMENT {name} {model}>\n")),
            "<!ATTLIST" => self.attribute_list(vm, &name, &mut input)?,
            "<!ENTITY" => self.entity_declaration(vm, doctype, (name, is_parameter), &mut input)?,
            "<!NOTATION" => {
                let notation = Node::new(Kind::Notation, Name::plain(name), String::new(), None);
                external_id(&mut input, &notation)
                    .then(|| doctype.details().declared.push(notation))
                    .map(|()| String::new())
            }
            _ => None,
        })
    }

    fn attribute_list(&mut self, vm: &mut Vm, element: &str, input: &mut Input) -> Result<Option<String>> {
        let mut written = String::new();
        while let Some(name) = input.name() {
            input.blanks();
            let mut kind = input.name().unwrap_or_default();
            input.blanks();
            if input.rest().starts_with('(') {
                kind = format!("{kind} {})", spaced(&input.until(")").unwrap_or_default())).trim_start().into();
                input.blanks();
            }
            let presence =
                if input.eat("#") { format!(" #{}", input.name().unwrap_or_default()) } else { String::new() };
            input.blanks();
            let default = input.quoted().map(|raw| self.attribute_value(vm, raw)).transpose()?;
            input.blanks();
            let shown = default.as_ref().map_or(String::new(), |value| {
                format!(" {}", quoted(&value.replace('&', "&amp;").replace('<', "&lt;")))
            });
            let known = self.grammar.attributes.entry(element.into()).or_default();
            if known.iter().all(|other| other.name != name) {
                written += &format!("<!ATTLIST {element} {name} {kind}{presence}{shown}>\n");
                known.push(DeclaredAttribute { name, kind, default });
            }
        }
        Ok(input.rest().is_empty().then_some(written))
    }

    fn entity_declaration(
        &mut self,
        vm: &mut Vm,
        doctype: &Node,
        (name, is_parameter): (String, bool),
        input: &mut Input,
    ) -> Result<Option<String>> {
        let entity = self.node(Kind::Entity, Name::plain(&name), String::new());
        let definition = match input.quoted() {
            Some(raw) => {
                let value = self.with_parameters(vm, raw.clone(), true)?;
                entity.edit().value = value;
                format!(" {}", quoted(&raw))
            }
            None if external_id(input, &entity) => {
                let notation = (input.eat("NDATA") && input.blanks()).then(|| input.name()).flatten();
                entity.details().notation = notation.clone().unwrap_or_default();
                entity.external_id() + &notation.map_or(String::new(), |notation| format!(" NDATA {notation}"))
            }
            None => return Ok(None),
        };
        let known = if is_parameter { &mut self.grammar.parameters } else { &mut self.grammar.entities };
        if known.contains_key(&name) {
            return Ok(Some(String::new()));
        }
        known.insert(name.clone(), entity.clone());
        if !is_parameter {
            doctype.own(&entity);
            doctype.details().declared.push(entity);
        }
        Ok(Some(format!("<!ENTITY {}{name}{definition}>\n", if is_parameter { "% " } else { "" })))
    }
}

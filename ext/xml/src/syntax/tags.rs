//! Start tags, end tags, attributes and namespaces.

use std::collections::HashSet;

use hathi_vm::prelude::*;

use super::{Event, OpenElement, Parser, Stage};
use crate::libxml::{LIBXML_DTDATTR, LIBXML_ERR_WARNING, LIBXML_NSCLEAN, LIBXML_PARSEHUGE, TOO_DEEP, excessive_depth};
use crate::tree::{Kind, Name, XML_NAMESPACE, continues_name};

/// The prefix that an attribute of this name declares.
fn declared_prefix(name: &str) -> Option<&str> {
    if name == "xmlns" { Some("") } else { name.strip_prefix("xmlns:") }
}

impl Parser {
    fn tag_name(&mut self) -> Option<String> {
        let name = self.input.name()?;
        if name.len() > 50_000 && !self.has(LIBXML_PARSEHUGE) {
            self.input.fail(110, "Name too long: NCName");
            return None;
        }
        Some(name)
    }

    fn attribute(&mut self, vm: &mut Vm) -> Result<Option<(String, String)>> {
        let Some(name) = self.tag_name() else {
            self.input.fail(68, "error parsing attribute name");
            return Ok(None);
        };
        self.input.blanks();
        if !self.input.eat("=") {
            self.input.fail(41, format!("Specification mandates value for attribute {name}"));
            return Ok(None);
        }
        self.input.blanks();
        let is_quoted = self.input.rest().starts_with(['"', '\'']);
        match self.input.quoted() {
            Some(raw) => return Ok(Some((name, self.attribute_value(vm, raw)?))),
            None if is_quoted => self.input.fail(40, "AttValue: ' expected"),
            None => self.input.fail(39, "AttValue: \" or ' expected"),
        }
        Ok(None)
    }

    /// The attributes as they are written, and those that the document type adds.
    fn attributes(&mut self, vm: &mut Vm, element: &str) -> Result<Vec<(String, String)>> {
        let mut attributes = Vec::new();
        let is_at_end = |rest: &str| rest.is_empty() || rest.starts_with('>') || rest.starts_with("/>");
        self.input.blanks();
        while !is_at_end(self.input.rest()) {
            let start = self.input.at;
            attributes.extend(self.attribute(vm)?);
            if self.input.at == start
                || !(self.input.blanks() || self.input.rest().starts_with('>') || self.input.rest().starts_with("/>"))
            {
                self.input.fail(65, "attributes construct error");
                break;
            }
        }
        for declared in self.grammar.attributes.get(element).into_iter().flatten() {
            match attributes.iter_mut().find(|(name, _)| *name == declared.name) {
                Some((_, value)) if declared.kind != "CDATA" => {
                    *value = value.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
                }
                None if self.options & LIBXML_DTDATTR != 0 || declared_prefix(&declared.name).is_some() => {
                    attributes.extend(declared.default.clone().map(|value| (declared.name.clone(), value)));
                }
                _ => {}
            }
        }
        Ok(attributes)
    }

    fn namespace(&self, prefix: &str) -> Option<&str> {
        self.namespaces.iter().rev().find(|(own, _)| crate::tree::same(own, prefix)).map(|(_, uri)| &**uri)
    }

    /// A name with its namespace. One with an unknown prefix is taken whole, and the prefix is given too.
    fn resolve<'a>(&self, written: &'a str, default: &str) -> (Name, Option<&'a str>) {
        match written.split_once(':').filter(|(prefix, local)| !prefix.is_empty() && !local.is_empty()) {
            None => (Name { uri: default.into(), ..Name::plain(written) }, None),
            Some((prefix, _)) => self
                .namespace(prefix)
                .map_or((Name::plain(written), Some(prefix)), |uri| (Name::qualified(written, uri), None)),
        }
    }

    /// Puts a tag's declarations in force, and gives those that are kept.
    fn declare(&mut self, attributes: &[(String, String)]) -> Vec<(String, String)> {
        let outer = self.namespaces.len();
        for (prefix, uri) in attributes.iter().filter_map(|(name, uri)| Some((declared_prefix(name)?, uri))) {
            if !prefix.is_empty() && uri.is_empty() {
                self.input.object(200, format!("xmlns:{prefix}: Empty XML namespace is not allowed"));
            } else if prefix == "xml" && uri != XML_NAMESPACE {
                self.input.object(200, "xml namespace prefix mapped to wrong URI");
            } else if prefix != "xml" && !(self.has(LIBXML_NSCLEAN) && self.namespace(prefix) == Some(uri)) {
                if prefix.is_empty() && !uri.is_empty() && !uri.contains(':') {
                    self.input.complain(LIBXML_ERR_WARNING, 100, format!("xmlns: URI {uri} is not absolute"));
                }
                self.namespaces.push((prefix.into(), uri.clone()));
            }
        }
        self.namespaces[outer..].to_vec()
    }

    pub(super) fn start_tag(&mut self, vm: &mut Vm) -> Result<Option<Event>> {
        let line = self.input.line();
        if let Some(complaint) = excessive_depth(self.open.len(), self.options).filter(|_| !self.reports_external) {
            self.halt(TOO_DEEP, complaint);
            return Ok(None);
        }
        self.input.eat("<");
        let Some(written) = self.tag_name() else {
            self.input.fail(68, "StartTag: invalid element name");
            return Ok(None);
        };
        let (attributes, outer_namespaces) = (self.attributes(vm, &written)?, self.namespaces.len());
        let declarations = self.declare(&attributes);
        let (name, unknown) = self.resolve(&written, self.namespace("").unwrap_or_default());
        let element = self.node(Kind::Element, name, String::new());
        let mut seen = HashSet::new();
        for (name, value) in &attributes {
            if attributes.len() > 1 && !seen.insert(name) {
                self.input.fail(42, format!("Attribute {name} redefined"));
            } else if declared_prefix(name).is_none() {
                let (resolved, unknown) = self.resolve(name, "");
                if let Some(prefix) = unknown {
                    self.input.object(
                        201,
                        format!(
                            "Namespace prefix {prefix} for {} on {written} is not defined",
                            &name[prefix.len() + 1..]
                        ),
                    );
                }
                let is_id = self
                    .grammar
                    .attributes
                    .get(&written)
                    .is_some_and(|all| all.iter().any(|one| one.name == *name && one.kind == "ID"));
                element.push_attribute(resolved, value.clone()).edit().is_id = is_id;
            }
        }
        if let Some(prefix) = unknown {
            self.input
                .object(201, format!("Namespace prefix {prefix} on {} is not defined", &written[prefix.len() + 1..]));
        }
        let has_end_tag = self.input.eat(">");
        if !has_end_tag && !self.input.eat("/>") {
            self.input.fail(73, format!("Couldn't find end of Start Tag {written} line {line}"));
        }
        {
            let mut data = element.edit();
            (data.declarations, data.has_end_tag) = (declarations, has_end_tag);
        }
        self.open.push(OpenElement { node: element.clone(), line, outer_namespaces });
        Ok(Some(Event::Start(element)))
    }

    pub(super) fn end_tag(&mut self) -> Option<Event> {
        if self.input.suspended.last().is_some_and(|entity| entity.depth >= self.open.len()) {
            self.halt(85, "chunk is not well balanced");
            return None;
        }
        self.input.eat("</");
        let open = self.open.last()?;
        let written = self.input.take_while(continues_name);
        let mismatch = (!open.node.data().name.is_written(written)).then(|| {
            let written = if written.is_empty() { "unparsable" } else { written };
            format!("Opening and ending tag mismatch: {} line {} and {written}", open.node.data().name, open.line)
        });
        self.input.blanks();
        if !self.input.eat(">") {
            self.input.fail(73, "expected '>'");
        }
        mismatch.into_iter().for_each(|message| self.input.fail(76, message));
        self.close()
    }

    pub(super) fn close(&mut self) -> Option<Event> {
        let open = self.open.pop()?;
        self.namespaces.truncate(open.outer_namespaces);
        self.is_after_start = false;
        if self.open.is_empty() && self.stage != Stage::Done {
            self.stage = Stage::Epilog;
        }
        Some(Event::End(open.node))
    }
}

//! The place of an `XMLReader`. The tree is built only as far as it is asked for, and what has been passed is freed.

use hathi_vm::prelude::*;

use crate::dom::validation::{self, Grammar};
use crate::libxml::{self, LIBXML_DTDVALID, LIBXML_RECOVER};
use crate::syntax::{Builder, Parser, Step};
use crate::tree::{Kind, Node};

const CHUNK: usize = 1 << 14;

pub struct Cursor {
    pub parser: Parser,
    builder: Builder,
    /// The stream that has more input.
    stream: Option<Resource>,
    is_parsed: bool,
    pub has_started: bool,
    pub node: Option<Node>,
    pub is_at_end_tag: bool,
    /// With its source and that source's path.
    pub grammar: Option<(Grammar, Vec<u8>, Option<String>)>,
    pub is_valid: bool,
}

impl Cursor {
    pub fn new(parser: Parser, stream: Option<Resource>) -> Self {
        let builder = Builder::new(&parser.document, parser.options);
        Self {
            parser,
            builder,
            stream,
            is_parsed: false,
            has_started: false,
            node: None,
            is_at_end_tag: false,
            grammar: None,
            is_valid: false,
        }
    }

    fn is_broken(&self) -> bool {
        self.parser.input.is_broken && self.parser.options & LIBXML_RECOVER == 0
    }

    /// Parses until `is_enough` or the end.
    fn parse_until(&mut self, vm: &mut Vm, is_enough: impl Fn(&Self) -> bool) -> Result<()> {
        while !self.is_parsed && !is_enough(self) {
            match self.parser.next(vm)? {
                _ if self.is_broken() => self.is_parsed = true,
                Step::Event(event) => self.builder.add(event),
                Step::Done => self.is_parsed = true,
                Step::NeedsInput => {
                    // Asking for as much again keeps a huge node from being scanned over and over.
                    let size = CHUNK.max(self.parser.input.rest().len());
                    let stream = self.stream.as_ref().filter(|stream| !stream.is_closed());
                    let bytes = stream
                        .map(|stream| hathi_ext_files::fread(vm, stream, size as i64))
                        .transpose()?
                        .flatten()
                        .unwrap_or_default();
                    self.parser.feed(&bytes, bytes.is_empty());
                }
            }
        }
        libxml::report_all(vm, self.parser.take_problems(), self.parser.options)
    }

    fn is_open(&self, node: &Node) -> bool {
        !self.is_parsed && self.builder.current.lineage().any(|open| open == *node)
    }

    /// Parses to the end of the current node.
    pub fn complete(&mut self, vm: &mut Vm) -> Result<Option<Node>> {
        let Some(node) = self.node.clone() else { return Ok(None) };
        self.parse_until(vm, |cursor| !cursor.is_open(&node))?;
        Ok(Some(node).filter(|_| !self.is_broken()))
    }

    /// The node that `find` gives once the parser is past its start, or past its end if it is text.
    fn await_node(&mut self, vm: &mut Vm, parent: &Node, find: impl Fn() -> Option<Node>) -> Result<Option<Node>> {
        let is_whole = |node: Node| node.kind() != Kind::Text || node.next().is_some();
        self.parse_until(vm, |cursor| find().is_some_and(is_whole) || !cursor.is_open(parent))?;
        Ok(find())
    }

    /// A grammar is checked against the whole document, so that is parsed at once.
    fn validate(&mut self, vm: &mut Vm) -> Result<()> {
        let (grammar, document) = (self.grammar.take(), self.parser.document.clone());
        if grammar.is_some() || self.parser.options & LIBXML_DTDVALID != 0 {
            self.parse_until(vm, |_| false)?;
            self.is_valid = match grammar {
                _ if self.is_broken() => false,
                Some((grammar, source, path)) => validation::against(vm, &document, grammar, &source, path)?,
                None => validation::against_doctype(vm, &document, 0)?,
            };
        }
        Ok(())
    }

    /// Moves on, into the current element if `enters`, and says whether there is a node.
    pub fn advance(&mut self, vm: &mut Vm, enters: bool) -> Result<bool> {
        if !std::mem::replace(&mut self.has_started, true) {
            self.validate(vm)?;
            let document = self.parser.document.clone();
            self.node = self.await_node(vm, &document, || document.first_child())?;
        } else if let Some(node) = self.node.clone() {
            if enters && !self.is_at_end_tag && node.data().has_end_tag {
                let child = self.await_node(vm, &node, || node.first_child())?;
                (self.is_at_end_tag, self.node) = (child.is_none(), child.or(Some(node)));
            } else if let Some(parent) = node.parent() {
                let next = self.await_node(vm, &parent, || node.next())?;
                if node.kind() != Kind::Doctype && parent.first_child().as_ref() != Some(&node) {
                    node.detach();
                } else {
                    node.remove_children();
                }
                (self.is_at_end_tag, self.node) = (next.is_none(), next.or(Some(parent).filter(Node::is_element)));
            }
        }
        self.node.take_if(|_| self.parser.input.is_broken && self.parser.options & LIBXML_RECOVER == 0);
        Ok(self.node.is_some())
    }
}

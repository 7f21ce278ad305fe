//! The XML parser. It takes its input in pieces and gives one event at a time, so documents of any size can stream.
//!
//! Its problems have libxml2's words and codes, which programs show and test for. After a fatal one it reads on, to
//! report more; whoever drives it decides whether events still count.

pub mod decoding;
pub mod doctype;
mod input;
mod references;
mod tags;

use hathi_vm::prelude::*;

use self::decoding::Decoding;
use self::doctype::Grammar;
use self::input::{Input, is_blank, markup_length};
pub use self::references::predefined;
use crate::libxml::{LIBXML_ERR_WARNING, LIBXML_NOBLANKS, LIBXML_NOCDATA, LIBXML_PARSEHUGE, Problem};
use crate::tree::{Kind, Name, Node, XML_NAMESPACE};

pub enum Event {
    /// An element with its attributes. An `End` follows even if its tag is empty.
    Start(Node),
    End(Node),
    Leaf(Node),
    /// White space between tags, which `LIBXML_NOBLANKS` may drop.
    Blank(Node),
}

pub enum Step {
    Event(Event),
    NeedsInput,
    Done,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Declaration,
    Prolog,
    Content,
    Epilog,
    Done,
}

struct OpenElement {
    node: Node,
    /// The line where its tag starts.
    line: u32,
    /// How many namespaces were in force before it.
    outer_namespaces: usize,
}

pub struct Parser {
    pub document: Node,
    pub input: Input,
    pub decoding: Decoding,
    /// `LIBXML_*` flags.
    pub options: i64,
    /// A reference to an external entity is an event even where entities are replaced.
    pub reports_external: bool,
    pub grammar: Grammar,
    is_final: bool,
    stage: Stage,
    open: Vec<OpenElement>,
    namespaces: Vec<(String, String)>,
    /// The latest event was a start tag.
    is_after_start: bool,
    /// The bytes that entities have added.
    expanded: usize,
}

impl Parser {
    pub fn new(uri: &str, options: i64) -> Self {
        let document = Node::new_document("1.0", "");
        document.details().uri = uri.into();
        Self {
            document,
            input: Input::default(),
            decoding: Decoding::default(),
            options,
            reports_external: false,
            grammar: Grammar::default(),
            is_final: false,
            stage: Stage::Declaration,
            open: Vec::new(),
            namespaces: vec![("xml".into(), XML_NAMESPACE.into())],
            is_after_start: false,
            expanded: 0,
        }
    }

    pub fn feed(&mut self, bytes: &[u8], is_final: bool) {
        if !self.is_final && self.stage != Stage::Done && self.input.suspended.is_empty() {
            self.input.compact();
            self.decoding.feed(bytes, is_final, &mut self.input.text);
            self.is_final = is_final;
        }
    }

    pub fn take_problems(&mut self) -> Vec<Problem> {
        let file = self.document.details().uri.clone();
        self.input.problems.drain(..).map(|problem| Problem { file: file.clone(), ..problem }).collect()
    }

    fn has(&self, option: i64) -> bool {
        self.options & option != 0
    }

    /// Ends parsing with a fatal error.
    fn halt(&mut self, code: i64, message: impl Into<String>) {
        self.input.fail(code, message);
        self.stage = Stage::Done;
    }

    fn node(&mut self, kind: Kind, name: Name, value: String) -> Node {
        let node = Node::new(kind, name, value, Some(&self.document));
        node.edit().line = self.input.line();
        node
    }

    /// Whether the construct at the place has arrived whole.
    fn is_whole(&self) -> bool {
        const OPAQUE: [(&str, &str); 3] = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")];
        let rest = self.input.rest();
        match OPAQUE.iter().find(|(start, _)| rest.starts_with(start)) {
            _ if self.is_final || !self.input.suspended.is_empty() => true,
            Some((start, end)) => rest[start.len()..].contains(end),
            None if rest.starts_with("<!DOCTYPE") => doctype::is_whole(rest),
            None if rest.starts_with('<') => markup_length(rest, b">").is_some(),
            None if rest.starts_with('&') => rest.contains([';', '<']),
            None => rest.contains(['<', '&']),
        }
    }

    pub fn next(&mut self, vm: &mut Vm) -> Result<Step> {
        loop {
            if self.is_after_start && self.open.last().is_some_and(|open| !open.node.data().has_end_tag) {
                return Ok(self.close().map_or(Step::Done, Step::Event));
            } else if matches!(self.stage, Stage::Prolog | Stage::Epilog) {
                self.input.blanks();
            }
            if self.stage == Stage::Done {
                return Ok(Step::Done);
            } else if !self.is_whole() {
                return Ok(Step::NeedsInput);
            }
            if let Some(event) = self.construct(vm)? {
                self.is_after_start = matches!(event, Event::Start(_));
                return Ok(Step::Event(event));
            }
        }
    }

    fn construct(&mut self, vm: &mut Vm) -> Result<Option<Event>> {
        let rest = self.input.rest();
        match self.stage {
            Stage::Declaration if rest.is_empty() => self.halt(4, "Document is empty"),
            Stage::Declaration => {
                self.declaration();
                self.stage = if self.stage == Stage::Done { Stage::Done } else { Stage::Prolog };
            }
            _ if rest.starts_with("<!--") => return Ok(self.comment().map(Event::Leaf)),
            _ if rest.starts_with("<?") => return Ok(self.instruction().map(Event::Leaf)),
            Stage::Prolog if rest.starts_with("<!DOCTYPE") && !self.grammar.is_declared => {
                return Ok(Some(Event::Leaf(self.doctype(vm)?)));
            }
            Stage::Prolog if !rest.starts_with('<') && !self.input.is_broken => {
                self.halt(4, "Start tag expected, '<' not found")
            }
            Stage::Prolog if rest.starts_with('<') => {
                let event = self.start_tag(vm)?;
                self.stage = if event.is_some() && self.stage != Stage::Done { Stage::Content } else { Stage::Done };
                return Ok(event);
            }
            Stage::Epilog if !rest.is_empty() && !self.input.is_broken => {
                self.halt(5, "Extra content at the end of the document")
            }
            Stage::Prolog | Stage::Epilog | Stage::Done => self.stage = Stage::Done,
            Stage::Content if rest.is_empty() => self.end_of_text(),
            Stage::Content if rest.starts_with("</") => return Ok(self.end_tag()),
            Stage::Content if self.input.eat("<![CDATA[") => match self.input.until("]]>") {
                Some(text) => {
                    return Ok(Some(Event::Leaf(self.node(
                        if self.has(LIBXML_NOCDATA) { Kind::Text } else { Kind::CData },
                        Name::default(),
                        text,
                    ))));
                }
                None => self.input.fail(63, "CData section not finished"),
            },
            Stage::Content if self.input.rest().starts_with('<') => return self.start_tag(vm),
            Stage::Content if self.input.rest().starts_with('&') => {
                return Ok(self.reference_in_content(vm)?.map(Event::Leaf));
            }
            Stage::Content => return Ok(self.characters()),
        }
        Ok(None)
    }

    /// The document's text, or an entity's, has run out.
    fn end_of_text(&mut self) {
        let depth = self.input.suspended.last().map_or(0, |entity| entity.depth);
        if let Some(open) = self.open.get(depth..).and_then(<[_]>::last) {
            let message = format!("Premature end of data in tag {} line {}", open.node.data().name, open.line);
            if !self.input.is_broken {
                self.input.fail(77, message);
            }
            self.stage = Stage::Done;
        }
        self.input.leave();
    }

    fn pseudo_attribute(&mut self, name: &str) -> Option<String> {
        self.input.blanks();
        self.input.eat(name).then_some(())?;
        self.input.take_while(|character| character == '=' || is_blank(character));
        self.input.quoted()
    }

    fn declaration(&mut self) {
        if !self.input.rest().strip_prefix("<?xml").is_some_and(|rest| rest.starts_with(is_blank)) {
            return;
        }
        self.input.eat("<?xml");
        match self.pseudo_attribute("version") {
            None => self.input.fail(96, "Malformed declaration expecting version"),
            Some(version) if version == "1.0" => {}
            Some(version) if version.starts_with("1.") => {
                self.input.complain(LIBXML_ERR_WARNING, 97, format!("Unsupported version '{version}'"));
                self.document.details().version = version;
            }
            Some(version) => self.input.fail(108, format!("Unsupported version '{version}'")),
        }
        match self.pseudo_attribute("encoding") {
            Some(label) if !decoding::is_known(&label) => {
                return self.halt(32, format!("Unsupported encoding: {label}"));
            }
            label => self.document.details().encoding = label.unwrap_or_default(),
        }
        match self.pseudo_attribute("standalone").as_deref() {
            None => {}
            Some(answer @ ("yes" | "no")) => self.document.details().standalone = Some(answer == "yes"),
            Some(_) => self.input.fail(78, "standalone accepts only 'yes' or 'no'"),
        }
        self.input.blanks();
        if !self.input.eat("?>") {
            self.input.fail(57, "parsing XML declaration: '?>' expected");
            self.input.until(">");
        }
    }

    fn comment(&mut self) -> Option<Node> {
        self.input.eat("<!--");
        let Some(text) = self.input.until("-->") else {
            self.input.fail(45, "Comment not terminated");
            return None;
        };
        if let Some(at) = text.find("--") {
            self.input.fail(
                80,
                format!("Double hyphen within comment: <!--{}", &text[..text.floor_char_boundary(at.min(50))]),
            );
        }
        Some(self.node(Kind::Comment, Name::default(), text))
    }

    fn instruction(&mut self) -> Option<Node> {
        self.input.eat("<?");
        let Some(target) = self.input.name() else {
            self.input.fail(46, "xmlParsePI : no target name");
            return None;
        };
        if target.eq_ignore_ascii_case("xml") {
            self.input.fail(64, "XML declaration allowed only at the start of the document");
        } else if !self.input.blanks() && !self.input.rest().starts_with("?>") {
            self.input.fail(65, format!("ParsePI: PI {target} space expected"));
        }
        let data = self.input.until("?>");
        if data.is_none() {
            self.input.fail(47, format!("ParsePI: PI {target} never end ..."));
        }
        Some(self.node(Kind::Instruction, Name::plain(target), data?))
    }

    fn characters(&mut self) -> Option<Event> {
        let text = self
            .input
            .take_while(|character| character != '<' && character != '&' && references::is_allowed(character))
            .to_owned();
        if let Some(at) = text.find("]]>") {
            self.input.at -= text.len() - at;
            self.input.fail(62, "Sequence ']]>' not allowed in content");
            self.input.at += text.len() - at;
        } else if text.len() > 10_000_000 && !self.has(LIBXML_PARSEHUGE) {
            self.halt(114, "Text node too long, try XML_PARSE_HUGE");
        } else if text.is_empty() {
            let character = self.input.rest().chars().next()?;
            match character {
                decoding::INVALID => self.input.fail(81, "Invalid bytes in character encoding"),
                _ => self.input.fail(9, format!("PCDATA invalid Char value {}", u32::from(character))),
            }
            self.input.at += character.len_utf8();
            return None;
        }
        let rest = self.input.rest();
        let is_between_tags =
            text.chars().all(is_blank) && rest.starts_with('<') && !(self.is_after_start && rest.starts_with("</"));
        let node = self.node(Kind::Text, Name::default(), text);
        Some(if is_between_tags { Event::Blank(node) } else { Event::Leaf(node) })
    }
}

/// Puts events together as a tree.
pub struct Builder {
    /// The innermost element that is open, or else the top.
    pub current: Node,
    drops_blanks: bool,
}

impl Builder {
    pub fn new(top: &Node, options: i64) -> Self {
        Self { current: top.clone(), drops_blanks: options & LIBXML_NOBLANKS != 0 }
    }

    fn keeps_blanks(&self) -> bool {
        let is_text = |node: Option<Node>| node.is_some_and(|node| node.kind() == Kind::Text);
        let space = || self.current.lineage().find_map(|node| node.attribute(|name| name.is(XML_NAMESPACE, "space")));
        !self.drops_blanks
            || is_text(self.current.first_child())
            || is_text(self.current.last_child())
            || space().is_some_and(|space| space.text() == "preserve")
    }

    pub fn add(&mut self, event: Event) {
        match event {
            Event::Start(element) => {
                self.current.insert(&element, None);
                self.current = element;
            }
            Event::End(element) => self.current = element.parent().unwrap_or(element),
            Event::Blank(_) if !self.keeps_blanks() => {}
            Event::Leaf(node) | Event::Blank(node) => {
                match self.current.last_child().filter(|last| last.kind() == Kind::Text && node.kind() == Kind::Text) {
                    Some(last) => last.edit().value += &node.data().value,
                    None => self.current.insert(&node, None),
                }
            }
        }
    }
}

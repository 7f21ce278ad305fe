//! Tags and text to a tree, by libxml2's rules, which are simpler than a browser's.

use std::collections::HashSet;

use super::elements::{is_boolean, is_closed_by, is_metadata, is_raw, is_void, keeps_blanks, needs_end_tag, rank};
use crate::libxml::{LIBXML_ERR_FATAL, LIBXML_HTML_NOIMPLIED, LIBXML_NOBLANKS, Problem, TOO_DEEP, excessive_depth};
use crate::tree::{Kind, Name, Node};

const TAG_MISMATCH: i64 = 76;
const ID_REDEFINED: i64 = 513;
const MISPLACED: i64 = 800;

#[derive(Default)]
pub struct StartTag {
    pub name: String,
    /// With no value where none is written.
    pub attributes: Vec<(String, Option<String>)>,
}

pub struct Builder {
    pub document: Node,
    pub problems: Vec<Problem>,
    /// Where the token that is being added ends.
    pub line: u32,
    pub column: u32,
    /// The page is too deep, and the rest of it is left out.
    pub has_stopped: bool,
    options: i64,
    open: Vec<Node>,
    has_had_head: bool,
    has_had_body: bool,
    /// How many `html`, `head` and `body` tags have been dropped whose end tags are still to come.
    dropped: usize,
    ids: HashSet<String>,
    /// The sibling that the latest run of comments follows.
    before_comments: Option<Node>,
}

fn named<T>(element: &Node, test: impl FnOnce(&str) -> T) -> T {
    test(&element.data().name.local)
}

impl Builder {
    pub fn new(document: Node, options: i64) -> Builder {
        let (problems, open, ids, before_comments) = Default::default();
        let (has_stopped, has_had_head, has_had_body) = Default::default();
        Builder {
            document,
            problems,
            line: 1,
            column: 1,
            has_stopped,
            options,
            open,
            has_had_head,
            has_had_body,
            dropped: 0,
            ids,
            before_comments,
        }
    }

    fn complain(&mut self, code: i64, message: String) {
        let file = self.document.details().uri.clone();
        self.problems.push(Problem { code, file, line: self.line, column: self.column, ..Problem::error(message) });
    }

    fn is_in(&self, test: impl FnOnce(&str) -> bool) -> bool {
        self.open.last().is_some_and(|element| named(element, test))
    }

    fn is_open(&self, name: &str) -> bool {
        self.open.iter().any(|element| named(element, |own| own == name))
    }

    fn add(&self, kind: Kind, name: Name, value: String) -> Node {
        let node = Node::new(kind, name, value, Some(&self.document));
        node.edit().line = self.line;
        self.open.last().unwrap_or(&self.document).insert(&node, None);
        node
    }

    /// The last child of the innermost element that is no comment.
    fn last_content(&self) -> Option<Node> {
        let last = self.open.last()?.last_child()?;
        if last.kind() == Kind::Comment { self.before_comments.clone() } else { Some(last) }
    }

    pub fn comment(&mut self, text: String) {
        self.before_comments = self.last_content();
        self.add(Kind::Comment, Name::default(), text);
    }

    fn open(&mut self, name: String) -> Option<Node> {
        if let Some(complaint) = excessive_depth(self.open.len(), self.options) {
            self.complain(TOO_DEEP, complaint);
            self.problems.last_mut()?.level = LIBXML_ERR_FATAL;
            self.has_stopped = true;
            return None;
        }
        self.has_had_head |= name == "head";
        self.has_had_body |= name == "body";
        let element = self.add(Kind::Element, Name::plain(name), String::new());
        self.open.push(element.clone());
        Some(element)
    }

    /// Closes what an element of this name ends, and opens what it has to be in.
    fn make_way_for(&mut self, name: &str) {
        while self.is_in(|open| is_closed_by(open, name)) {
            self.open.pop();
        }
        if self.options & LIBXML_HTML_NOIMPLIED != 0 || name == "html" {
            return;
        }
        if self.open.is_empty() {
            self.open("html".into());
        }
        if self.open.len() == 1 && is_metadata(name) {
            if !self.has_had_head && !self.has_had_body {
                self.open("head".into());
            }
        } else if !(self.has_had_body
            || matches!(name, "body" | "frame" | "frameset" | "head" | "noframes")
            || self.is_open("head"))
        {
            self.open("body".into());
        }
    }

    /// Gives the element if it has been left open.
    pub fn start(&mut self, StartTag { name, mut attributes }: StartTag, closes_itself: bool) -> Option<Node> {
        self.make_way_for(&name);
        let is_misplaced = match &*name {
            "html" => !self.open.is_empty(),
            "head" => self.open.len() != 1,
            "body" => self.is_open("body"),
            _ => false,
        };
        if is_misplaced {
            self.complain(MISPLACED, format!("htmlParseStartTag: misplaced <{name}> tag"));
            self.dropped += 1;
            return None;
        }
        let (is_empty, is_anchor) = (closes_itself || is_void(&name), name == "a");
        let element = self.open(name)?;
        if attributes.len() > 1 {
            let mut seen = HashSet::new();
            attributes.retain(|(name, _)| seen.insert(name.clone()));
        }
        for (name, value) in attributes {
            let value = value.or_else(|| is_boolean(&name).then(|| name.clone()));
            let is_id = name == "id" || is_anchor && name == "name";
            if let Some(id) = value.as_ref().filter(|id| is_id && !id.is_empty() && !self.ids.insert((*id).clone())) {
                self.complain(ID_REDEFINED, format!("ID {id} already defined"));
            }
            let lacks_value = value.is_none();
            let attribute = element.push_attribute(Name::plain(name), value.unwrap_or_default());
            let mut data = attribute.edit();
            (data.lacks_value, data.is_id) = (lacks_value, is_id);
        }
        if is_empty {
            self.open.pop();
        }
        (!is_empty).then_some(element)
    }

    pub fn end(&mut self, name: &str) {
        if self.dropped > 0 && matches!(name, "body" | "head" | "html") {
            self.dropped -= 1;
            return;
        }
        let Some(depth) = self.open.iter().rposition(|element| named(element, |own| own == name)) else {
            return self.complain(TAG_MISMATCH, format!("Unexpected end tag : {name}"));
        };
        let inside = &self.open[depth + 1..];
        let is_held = inside.iter().any(|element| named(element, rank) > rank(name));
        let mismatched = inside.iter().rev().filter(|element| is_held || named(element, needs_end_tag));
        let complaints: Vec<_> = (mismatched.take(if is_held { 1 } else { usize::MAX }))
            .map(|element| format!("Opening and ending tag mismatch: {name} and {}", element.data().name))
            .collect();
        complaints.into_iter().for_each(|complaint| self.complain(TAG_MISMATCH, complaint));
        if !is_held {
            self.open.truncate(depth);
        }
    }

    pub fn text(&mut self, mut text: &str) {
        if self.open.is_empty() || self.is_in(|name| matches!(name, "head" | "html")) {
            let rest = text.trim_ascii_start();
            self.append(&text[..text.len() - rest.len()]);
            if rest.is_empty() {
                return;
            }
            if self.options & LIBXML_HTML_NOIMPLIED == 0 {
                self.make_way_for("p");
            }
            text = rest;
        }
        self.append(text);
    }

    /// Text outside all elements is lost.
    fn append(&mut self, text: &str) {
        let Some(parent) = self.open.last().filter(|_| !text.is_empty()) else { return };
        let kind = if named(parent, is_raw) { Kind::CData } else { Kind::Text };
        let matters = |beside: &Node| beside.kind() == Kind::Text || named(beside, keeps_blanks);
        if self.options & LIBXML_NOBLANKS != 0
            && text.trim_ascii().is_empty()
            && (named(parent, |name| matches!(name, "head" | "html"))
                || !matters(self.last_content().as_ref().unwrap_or(parent)))
        {
            return;
        }
        match parent.last_child().filter(|last| last.kind() == kind) {
            Some(last) => last.edit().value += text,
            None => drop(self.add(kind, Name::default(), text.into())),
        }
    }
}

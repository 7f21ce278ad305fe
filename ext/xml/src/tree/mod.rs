//! The tree of a document.
//!
//! A node owns its attributes, its first child and its next sibling; every other link is weak. So a subtree lives while
//! its parent or a PHP object holds it, and that object also holds the document.

mod canonical;
mod convert;
mod name;
mod order;
mod write;

use std::cell::{Ref, RefCell, RefMut};
use std::rc::{Rc, Weak};

use hathi_vm::prelude::ClassRef;
use hathi_vm::prelude::hathi_heap::weak::WeakHandle;

pub(crate) use canonical::Canonical;
pub(crate) use convert::{MAX_DEPTH, Mirror, on_large_stack};
pub(crate) use name::{Name, XML_NAMESPACE, XMLNS_NAMESPACE, continues_name, is_name, same, starts_name};
pub(crate) use write::{Style, encode, escape_attribute, escape_text, quoted};

/// With the values of the `XML_*_NODE` constants.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Element = 1,
    Attribute = 2,
    Text = 3,
    CData = 4,
    EntityReference = 5,
    Instruction = 7,
    Comment = 8,
    Document = 9,
    Doctype = 10,
    Fragment = 11,
    Notation = 12,
    Entity = 17,
    Namespace = 18,
}

/// What only a document, a document type, an entity or a notation has.
#[derive(Clone, Default)]
pub(crate) struct Details {
    pub version: String,
    pub encoding: String,
    pub standalone: Option<bool>,
    pub uri: String,
    pub is_html: bool,
    /// The boolean properties of `DOMDocument` that differ from their defaults.
    pub toggled: Vec<&'static str>,
    /// From `registerNodeClass`.
    pub classes: Vec<(ClassRef, ClassRef)>,
    pub public_id: String,
    pub system_id: String,
    /// That of an unparsed entity.
    pub notation: String,
    /// The entities and notations of a document type.
    pub declared: Vec<Node>,
    /// The declarations of a document type's external subset, once that is loaded.
    pub external_subset: Option<String>,
    /// The root whose nodes were numbered last, and the revision then.
    numbered: (usize, u64),
    /// Goes up with every change to one of the document's nodes.
    revision: u64,
    /// Goes up when an element is inserted or removed.
    element_moves: u64,
}

/// A document's address, and how often it has changed.
pub(crate) type Revision = (usize, u64);

type Link = Weak<RefCell<Data>>;

#[derive(Default)]
pub(crate) struct Data {
    pub kind: Kind,
    pub name: Name,
    pub value: String,
    /// Each prefix that an element declares, and its namespace.
    pub declarations: Vec<(String, String)>,
    pub is_id: bool,
    pub has_end_tag: bool,
    /// An attribute that HTML writes as its name alone.
    pub lacks_value: bool,
    /// Zero unless it was parsed.
    pub line: u32,
    pub details: Option<Box<Details>>,
    /// Its place in document order, after [`Node::number_nodes`].
    order: u32,
    pub wrapper: WeakHandle,
    attributes: Vec<Node>,
    first_child: Option<Node>,
    next: Option<Node>,
    last_child: Link,
    previous: Link,
    parent: Link,
    document: Link,
}

/// Frees without recursion, and cuts loose the descendants that something else holds.
impl Drop for Data {
    fn drop(&mut self) {
        let mut waiting = Vec::from_iter(self.first_child.take());
        while let Some(node) = waiting.pop() {
            let mut data = node.0.borrow_mut();
            data.previous = Link::new();
            waiting.extend(data.next.take());
            if Rc::strong_count(&node.0) == 1 {
                waiting.extend(data.first_child.take());
            }
        }
    }
}

#[derive(Clone)]
pub(crate) struct Node(Rc<RefCell<Data>>);

impl PartialEq for Node {
    fn eq(&self, other: &Node) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

fn follow(link: &Link) -> Option<Node> {
    link.upgrade().map(Node)
}

fn link(node: Option<&Node>) -> Link {
    node.map_or_else(Link::new, |node| Rc::downgrade(&node.0))
}

/// A step of a walk in document order.
pub(crate) enum Visit {
    Enter(Node),
    Leave(Node),
}

impl Node {
    pub fn new(kind: Kind, name: Name, value: String, document: Option<&Node>) -> Node {
        let mut data = Data::default();
        (data.kind, data.name, data.value, data.document) = (kind, name, value, link(document));
        data.details = matches!(kind, Kind::Document | Kind::Doctype).then(Box::default);
        Node(Rc::new(RefCell::new(data)))
    }

    pub fn new_document(version: &str, encoding: &str) -> Node {
        let document = Node::new(Kind::Document, Name::default(), String::new(), None);
        document.details().version = version.into();
        document.details().encoding = encoding.into();
        document
    }

    /// A node without a name, in the same document.
    pub fn create(&self, kind: Kind, value: impl Into<String>) -> Node {
        Node::new(kind, Name::default(), value.into(), self.document().as_ref())
    }

    pub fn data(&self) -> Ref<'_, Data> {
        self.0.borrow()
    }

    pub fn edit(&self) -> RefMut<'_, Data> {
        if let Some(document) = self.document() {
            document.details().revision += 1;
        }
        self.0.borrow_mut()
    }

    pub fn set_wrapper(&self, wrapper: WeakHandle) {
        self.0.borrow_mut().wrapper = wrapper;
    }

    pub fn details(&self) -> RefMut<'_, Details> {
        RefMut::map(self.0.borrow_mut(), |data| &mut **data.details.get_or_insert_default())
    }

    /// What is derived from a tree is good while this stays the same. `None` outside a document.
    pub fn revision(&self) -> Option<Revision> {
        self.document().map(|document| (Rc::as_ptr(&document.0).addr(), document.details().revision))
    }

    /// Like [`Node::revision`], but it changes only with the arrangement of the elements.
    pub fn element_revision(&self) -> Option<Revision> {
        self.document().map(|document| (document.address(), document.details().element_moves))
    }

    fn note_move(&self, child: &Node) {
        if let Some(document) = self.document().filter(|_| child.is_element()) {
            document.details().element_moves += 1;
        }
    }

    pub fn kind(&self) -> Kind {
        self.data().kind
    }

    pub fn is_element(&self) -> bool {
        self.kind() == Kind::Element
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind(), Kind::Text | Kind::CData)
    }

    pub fn holds_children(&self) -> bool {
        matches!(self.kind(), Kind::Element | Kind::Document | Kind::Fragment)
    }

    /// A document is its own.
    pub fn document(&self) -> Option<Node> {
        if self.kind() == Kind::Document { Some(self.clone()) } else { follow(&self.data().document) }
    }

    /// An attribute's is its element.
    pub fn parent(&self) -> Option<Node> {
        follow(&self.data().parent)
    }

    pub fn first_child(&self) -> Option<Node> {
        self.data().first_child.clone()
    }

    pub fn last_child(&self) -> Option<Node> {
        follow(&self.data().last_child)
    }

    pub fn next(&self) -> Option<Node> {
        self.data().next.clone()
    }

    pub fn previous(&self) -> Option<Node> {
        follow(&self.data().previous)
    }

    pub fn attributes(&self) -> Vec<Node> {
        self.data().attributes.clone()
    }

    pub fn children(&self) -> impl Iterator<Item = Node> + use<> {
        std::iter::successors(self.first_child(), Node::next)
    }

    pub fn following(&self) -> impl Iterator<Item = Node> + use<> {
        std::iter::successors(self.next(), Node::next)
    }

    pub fn preceding(&self) -> impl Iterator<Item = Node> + use<> {
        std::iter::successors(self.previous(), Node::previous)
    }

    /// The node itself, then its parent, and so on.
    pub fn lineage(&self) -> impl Iterator<Item = Node> + use<> {
        std::iter::successors(Some(self.clone()), Node::parent)
    }

    pub fn root(&self) -> Node {
        self.lineage().last().unwrap_or_else(|| self.clone())
    }

    pub fn walk(&self) -> impl Iterator<Item = Visit> + use<> {
        let top = self.clone();
        std::iter::successors(Some(Visit::Enter(self.clone())), move |visit| match visit {
            Visit::Enter(node) => Some(node.first_child().map_or_else(|| Visit::Leave(node.clone()), Visit::Enter)),
            Visit::Leave(node) if *node == top => None,
            Visit::Leave(node) => node.next().map(Visit::Enter).or_else(|| node.parent().map(Visit::Leave)),
        })
    }

    /// The node itself and all below it, in document order, without attributes.
    pub fn subtree(&self) -> impl Iterator<Item = Node> + use<> {
        self.walk().filter_map(|visit| if let Visit::Enter(node) = visit { Some(node) } else { None })
    }

    pub fn text(&self) -> String {
        if self.data().first_child.is_none() {
            return self.data().value.clone();
        }
        self.subtree()
            .filter(|node| node.is_text() || node.kind() == Kind::EntityReference)
            .map(|node| node.text())
            .collect()
    }

    pub fn set_text(&self, text: String) {
        self.remove_children();
        if !self.holds_children() {
            let mut data = self.edit();
            (data.value, data.lacks_value) = (text, false);
            return;
        }
        if !text.is_empty() {
            self.insert(&self.create(Kind::Text, text), None);
        }
    }

    pub fn remove_children(&self) {
        while let Some(child) = self.first_child() {
            child.detach();
        }
    }

    pub fn detach(&self) {
        let Some(parent) = self.parent() else { return };
        parent.note_move(self);
        if self.kind() == Kind::Attribute {
            parent.edit().attributes.retain(|attribute| attribute != self);
        } else {
            let (previous, next) = (self.previous(), self.edit().next.take());
            parent.join(previous.as_ref(), next.as_ref());
        }
        let mut data = self.edit();
        (data.parent, data.previous) = Default::default();
    }

    /// Makes two children neighbours; `None` is the start or the end.
    fn join(&self, left: Option<&Node>, right: Option<&Node>) {
        match right {
            Some(right) => right.edit().previous = link(left),
            None => self.edit().last_child = link(left),
        }
        match left {
            Some(left) => left.edit().next = right.cloned(),
            None => self.edit().first_child = right.cloned(),
        }
    }

    /// Moves `child` in front of `before`, which is another child, or to the end.
    pub fn insert(&self, child: &Node, before: Option<&Node>) {
        child.detach();
        self.note_move(child);
        let previous = before.map_or_else(|| self.last_child(), Node::previous);
        child.edit().parent = link(Some(self));
        self.join(previous.as_ref(), Some(child));
        self.join(Some(child), before);
    }

    /// Gives back the attribute of the same name that this one replaces.
    pub fn set_attribute(&self, attribute: &Node) -> Option<Node> {
        attribute.detach();
        attribute.edit().parent = link(Some(self));
        let name = attribute.data().name.clone();
        let position = self.data().attributes.iter().position(|other| other.data().name.is(&name.uri, &name.local));
        let Some(position) = position else {
            self.edit().attributes.push(attribute.clone());
            return None;
        };
        let old = std::mem::replace(&mut self.edit().attributes[position], attribute.clone());
        old.edit().parent = Link::new();
        Some(old)
    }

    pub fn attribute(&self, fits: impl Fn(&Name) -> bool) -> Option<Node> {
        self.data().attributes.iter().find(|attribute| fits(&attribute.data().name)).cloned()
    }

    pub fn add_attribute(&self, name: Name, value: String) -> Node {
        let attribute = Node::new(Kind::Attribute, name, value, self.document().as_ref());
        self.set_attribute(&attribute);
        attribute
    }

    /// Adds an attribute whose name is known to be new.
    pub fn push_attribute(&self, name: Name, value: String) -> Node {
        let attribute = Node::new(Kind::Attribute, name, value, self.document().as_ref());
        self.own(&attribute);
        self.edit().attributes.push(attribute.clone());
        attribute
    }

    /// Becomes the parent of a node that is not among its children.
    pub fn own(&self, node: &Node) {
        node.0.borrow_mut().parent = link(Some(self));
    }

    /// An attribute keeps its text in itself until a program asks for its children.
    pub fn expose_children(&self) {
        if self.kind() == Kind::Attribute && !self.data().value.is_empty() {
            let text = std::mem::take(&mut self.edit().value);
            self.insert(&self.create(Kind::Text, text), None);
        }
    }

    /// Puts this one node in a document.
    pub fn set_document(&self, document: Option<&Node>) {
        self.edit().document = link(document);
    }

    fn copy_alone(&self, document: Option<&Node>) -> Node {
        let data = self.data();
        let value = if data.kind == Kind::Attribute { self.text() } else { data.value.clone() };
        let copy = Node::new(data.kind, data.name.clone(), value, document);
        {
            let mut own = copy.0.borrow_mut();
            (own.declarations, own.is_id, own.details) = (data.declarations.clone(), data.is_id, data.details.clone());
            (own.line, own.lacks_value) = (data.line, data.lacks_value);
        }
        for attribute in &data.attributes {
            copy.set_attribute(&attribute.copy_alone(document));
        }
        copy
    }

    /// A copy in `document`, with the children if `is_deep`.
    pub fn copy(&self, document: Option<&Node>, is_deep: bool) -> Node {
        let top = self.copy_alone(document);
        let (document, mut parent) = (top.document(), top.clone());
        for visit in self.walk().skip(1).take_while(|_| is_deep && self.kind() != Kind::Attribute) {
            match visit {
                Visit::Enter(node) => {
                    let copy = node.copy_alone(document.as_ref());
                    parent.insert(&copy, None);
                    parent = copy;
                }
                Visit::Leave(_) => parent = parent.parent().unwrap_or(parent),
            }
        }
        top
    }
}

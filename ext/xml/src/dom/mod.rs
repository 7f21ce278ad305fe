//! The `DOM*` classes. A node has at most one object at a time, which is made when a program first reaches it.

mod callbacks;
mod document;
mod element;
mod inclusion;
mod leaves;
mod lists;
mod mutation;
mod node;
mod properties;
mod schema;
pub(crate) mod validation;
mod xpath;

use hathi_heap::weak::WeakHandle;
use hathi_vm::builtin::Exports;
use hathi_vm::prelude::*;

pub(crate) use properties::{node_name, resolve_references};

use crate::tree::{Kind, Name, Node, XML_NAMESPACE, XMLNS_NAMESPACE, is_name};

pub(crate) const PARTS: &[Exports] =
    &[EXPORTS, node::EXPORTS, document::EXPORTS, element::EXPORTS, leaves::EXPORTS, lists::EXPORTS, xpath::EXPORTS];

/// A node, and the document that it keeps alive.
#[derive(Clone)]
pub(crate) struct Held {
    pub node: Node,
    _document: Option<Node>,
    /// That of a namespace node.
    _element: Option<Node>,
}

impl From<Node> for Held {
    fn from(node: Node) -> Held {
        Held { _document: node.document(), _element: node.parent().filter(|_| node.kind() == Kind::Namespace), node }
    }
}

/// The state of a node's object, which is empty until a constructor has run.
#[derive(Default, Trace)]
pub(crate) struct Handle(#[trace(skip)] Option<Held>);

pub(crate) fn node_in(object: &Object) -> Option<Node> {
    Some(object.state_cell::<Handle>()?.borrow().0.as_ref()?.node.clone())
}

pub(crate) fn node_of(vm: &Vm, object: &Object) -> Result<Node> {
    node_in(object).ok_or_else(|| Error::error(format!("Couldn't fetch {}", vm.class_of(object))))
}

/// Makes `object` the one for `node`.
fn bind(object: &Object, node: Node) {
    if let Some(old) = node_in(object) {
        old.set_wrapper(WeakHandle::default());
    }
    node.set_wrapper(WeakHandle::new(object));
    object.state_mut::<Handle>().0 = Some(node.into());
}

pub(crate) fn wrap(vm: &mut Vm, node: Node) -> Result<Object> {
    if let Some(object) = node.data().wrapper.target() {
        return Ok(object);
    }
    let base = vm.builtin_class(match node.kind() {
        Kind::Element => "DOMElement",
        Kind::Attribute => "DOMAttr",
        Kind::Text => "DOMText",
        Kind::CData => "DOMCdataSection",
        Kind::EntityReference => "DOMEntityReference",
        Kind::Instruction => "DOMProcessingInstruction",
        Kind::Comment => "DOMComment",
        Kind::Document => "DOMDocument",
        Kind::Doctype => "DOMDocumentType",
        Kind::Fragment => "DOMDocumentFragment",
        Kind::Notation => "DOMNotation",
        Kind::Entity => "DOMEntity",
        Kind::Namespace => "DOMNameSpaceNode",
    });
    let registered = node
        .document()
        .and_then(|document| document.details().classes.iter().find(|entry| entry.0 == base).map(|entry| entry.1));
    let object = vm.instantiate(registered.unwrap_or(base))?;
    bind(&object, node);
    Ok(object)
}

fn wrap_optional(vm: &mut Vm, node: Option<Node>) -> Result<Option<Object>> {
    node.map(|node| wrap(vm, node)).transpose()
}

/// Moves a subtree, and the objects of its nodes, to a document.
fn adopt(top: &Node, document: Option<&Node>) {
    for node in top.subtree().flat_map(|node| node.attributes().into_iter().chain([node])) {
        node.set_document(document);
        let wrapper = node.data().wrapper.target();
        wrapper.inspect(|wrapper| bind(wrapper, node));
    }
}

/// With the values of the `DOM_*_ERR` constants.
#[derive(Clone, Copy)]
enum Fault {
    IndexSize = 1,
    Hierarchy = 3,
    WrongDocument = 4,
    InvalidCharacter = 5,
    NoModification = 7,
    NotFound = 8,
    NotSupported = 9,
    InvalidState = 11,
    Syntax = 12,
    Namespace = 14,
}

impl Fault {
    fn message(self) -> &'static str {
        match self {
            Fault::IndexSize => "Index Size Error",
            Fault::Hierarchy => "Hierarchy Request Error",
            Fault::WrongDocument => "Wrong Document Error",
            Fault::InvalidCharacter => "Invalid Character Error",
            Fault::NoModification => "No Modification Allowed Error",
            Fault::NotFound => "Not Found Error",
            Fault::NotSupported => "Not Supported Error",
            Fault::InvalidState => "Invalid State Error",
            Fault::Syntax => "Syntax Error",
            Fault::Namespace => "Namespace Error",
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Error {
        Error::exception("DOMException", fault.message()).with_code(fault as i64)
    }
}

/// Throws a fault, or gives `None` after a warning if the node's document has `strictErrorChecking` off.
fn checked<T>(vm: &mut Vm, node: &Node, outcome: Result<T, Fault>) -> Result<Option<T>> {
    match outcome {
        Err(fault) if !properties::is_on(node, "strictErrorChecking") => vm.warning(fault.message()).map(|()| None),
        outcome => Ok(Some(outcome?)),
    }
}

fn plain_name(name: &[u8]) -> Result<Name, Fault> {
    Some(crate::text(name)).filter(|name| is_name(name)).map(Name::plain).ok_or(Fault::InvalidCharacter)
}

fn qualified_name(uri: Option<&[u8]>, written: &[u8]) -> Result<Name, Fault> {
    let written = crate::text(written);
    let name = Name::qualified(&written, crate::text(uri.unwrap_or_default()));
    let is_well_formed =
        is_name(&written) && is_name(&name.local) && !name.local.contains(':') && !written.starts_with(':');
    let is_declaration = name.prefix == "xmlns" || written == "xmlns";
    let fits_namespace = (name.prefix.is_empty() || !name.uri.is_empty())
        && (name.prefix != "xml" || name.uri == XML_NAMESPACE)
        && is_declaration == (name.uri == XMLNS_NAMESPACE);
    if is_well_formed && fits_namespace { Ok(name) } else { Err(Fault::Namespace) }
}

#[php_class(name = "DOMException", final, stateless, extends = "Exception")]
#[property("code", default = 0)]
struct DomException;

#[php_function(returns = "DOMAttr|DOMElement")]
fn dom_import_simplexml(vm: &mut Vm, node: &Object) -> Result<Object> {
    let found = crate::simple::first_node(node)
        .or_else(|| node_in(node))
        .filter(|node| matches!(node.kind(), Kind::Element | Kind::Attribute));
    wrap(vm, found.ok_or_else(|| Error::argument_type(1, "is not a valid node type"))?)
}

php_exports! {
    functions: dom_import_simplexml;
    classes: DomException;
    constants:
        XML_ELEMENT_NODE = 1, XML_ATTRIBUTE_NODE = 2, XML_TEXT_NODE = 3, XML_CDATA_SECTION_NODE = 4, XML_ENTITY_REF_NODE = 5,
        XML_ENTITY_NODE = 6, XML_PI_NODE = 7, XML_COMMENT_NODE = 8, XML_DOCUMENT_NODE = 9, XML_DOCUMENT_TYPE_NODE = 10,
        XML_DOCUMENT_FRAG_NODE = 11, XML_NOTATION_NODE = 12, XML_HTML_DOCUMENT_NODE = 13, XML_DTD_NODE = 14,
        XML_ELEMENT_DECL_NODE = 15,
        XML_ATTRIBUTE_DECL_NODE = 16, XML_ENTITY_DECL_NODE = 17, XML_NAMESPACE_DECL_NODE = 18, XML_LOCAL_NAMESPACE = 18, DOM_INDEX_SIZE_ERR = 1, DOMSTRING_SIZE_ERR = 2, DOM_HIERARCHY_REQUEST_ERR = 3,
        DOM_WRONG_DOCUMENT_ERR = 4, DOM_INVALID_CHARACTER_ERR = 5, DOM_NO_DATA_ALLOWED_ERR = 6,
        DOM_NO_MODIFICATION_ALLOWED_ERR = 7, DOM_NOT_FOUND_ERR = 8, DOM_NOT_SUPPORTED_ERR = 9, DOM_INUSE_ATTRIBUTE_ERR = 10,
        DOM_INVALID_STATE_ERR = 11, DOM_SYNTAX_ERR = 12, DOM_INVALID_MODIFICATION_ERR = 13, DOM_NAMESPACE_ERR = 14,
        DOM_INVALID_ACCESS_ERR = 15, DOM_VALIDATION_ERR = 16;
}

//! The properties of nodes, which are read from the tree and written to it.

use std::cell::Cell;

use hathi_vm::builtin::{Touch, as_fetched};
use hathi_vm::prelude::*;

use super::lists::{Source, declared, new_list};
use super::{Fault, node_in, wrap_optional};
use crate::tree::{Kind, Name, Node, XML_NAMESPACE};
use crate::unless_empty;

/// The properties that each class adds, in the order that `var_dump` shows them.
fn own_names(class: &str) -> &'static [&'static str] {
    match class {
        "DOMNode" => &[
            "nodeName",
            "nodeValue",
            "nodeType",
            "parentNode",
            "parentElement",
            "childNodes",
            "firstChild",
            "lastChild",
            "previousSibling",
            "nextSibling",
            "attributes",
            "isConnected",
            "ownerDocument",
            "namespaceURI",
            "prefix",
            "localName",
            "baseURI",
            "textContent",
        ],
        "DOMDocument" => &[
            "doctype",
            "implementation",
            "documentElement",
            "actualEncoding",
            "encoding",
            "xmlEncoding",
            "standalone",
            "xmlStandalone",
            "version",
            "xmlVersion",
            "strictErrorChecking",
            "documentURI",
            "config",
            "formatOutput",
            "validateOnParse",
            "resolveExternals",
            "preserveWhiteSpace",
            "recover",
            "substituteEntities",
            "firstElementChild",
            "lastElementChild",
            "childElementCount",
        ],
        "DOMElement" => &[
            "tagName",
            "className",
            "id",
            "schemaTypeInfo",
            "firstElementChild",
            "lastElementChild",
            "childElementCount",
            "previousElementSibling",
            "nextElementSibling",
        ],
        "DOMDocumentFragment" => &["firstElementChild", "lastElementChild", "childElementCount"],
        "DOMCharacterData" => &["data", "length", "previousElementSibling", "nextElementSibling"],
        "DOMText" => &["wholeText"],
        "DOMAttr" => &["name", "specified", "value", "ownerElement", "schemaTypeInfo"],
        "DOMDocumentType" => &["name", "entities", "notations", "publicId", "systemId", "internalSubset"],
        "DOMEntity" => &["publicId", "systemId", "notationName", "actualEncoding", "encoding", "version"],
        "DOMNotation" => &["publicId", "systemId"],
        "DOMNameSpaceNode" => &[
            "nodeName",
            "nodeValue",
            "nodeType",
            "prefix",
            "localName",
            "namespaceURI",
            "isConnected",
            "ownerDocument",
            "parentNode",
            "parentElement",
        ],
        "DOMProcessingInstruction" => &["target", "data"],
        _ => &[],
    }
}

/// The switches of a document, and whether each starts on.
const SWITCHES: [(&str, bool); 7] = [
    ("strictErrorChecking", true),
    ("preserveWhiteSpace", true),
    ("formatOutput", false),
    ("validateOnParse", false),
    ("resolveExternals", false),
    ("recover", false),
    ("substituteEntities", false),
];

pub(super) fn is_on(node: &Node, switch: &str) -> bool {
    SWITCHES.contains(&(switch, true))
        != node.document().is_some_and(|document| document.details().toggled.contains(&switch))
}

pub(super) fn names(class: ClassRef) -> impl Iterator<Item = &'static str> {
    class.lineage().filter_map(|class| class.builtin).flat_map(|builtin| own_names(builtin.name)).copied()
}

/// The property of that name, if the class has one.
pub(super) fn find(class: ClassRef, name: &Str) -> Option<&'static str> {
    /// The addresses of a class and of an interned name, neither of which is ever freed, and the answer.
    type Entry = ((usize, usize), Option<&'static str>);
    thread_local!(static RECENT: [Cell<Entry>; 512] = const { [const { Cell::new(((0, 0), None)) }; _] });
    let (key, search) = ((std::ptr::from_ref(class).addr(), name.address()), || names(class).find(|own| name == own));
    if !name.is_interned() {
        return search();
    }
    RECENT.with(|recent| {
        let entry = &recent[(name.hash_code() ^ class.id.0) as usize % recent.len()];
        if entry.get().0 != key {
            entry.set((key, search()));
        }
        entry.get().1
    })
}

pub(crate) fn node_name(node: &Node) -> Str {
    let data = node.data();
    match data.kind {
        Kind::Text => "#text".into(),
        Kind::CData => "#cdata-section".into(),
        Kind::Comment => "#comment".into(),
        Kind::Document => "#document".into(),
        Kind::Namespace => format!("xmlns:{}", data.name).trim_end_matches(':').into(),
        Kind::Fragment => "#document-fragment".into(),
        _ if data.name.prefix.is_empty() => data.name.local.as_str().into(),
        _ => data.name.to_string().into(),
    }
}

/// The entity that a reference means.
fn declaration_of(reference: &Node) -> Option<Node> {
    let mut entities = reference.document()?.children().flat_map(|child| declared(&child, Kind::Entity));
    entities.find(|entity| entity.data().name == reference.data().name)
}

/// The node that a property leads to; the outer `None` is for other properties.
fn related(node: &Node, name: &str) -> Option<Option<Node>> {
    let attribute_beside = |offset| {
        let attributes = node.parent()?.attributes();
        attributes.get(attributes.iter().position(|other| other == node)?.checked_add_signed(offset)?).cloned()
    };
    if matches!(name, "firstChild" | "lastChild" | "childNodes") {
        node.expose_children();
    }
    Some(match name {
        "firstChild" | "lastChild" if node.kind() == Kind::EntityReference => declaration_of(node),
        "previousSibling" if node.kind() == Kind::Attribute => attribute_beside(-1),
        "nextSibling" if node.kind() == Kind::Attribute => attribute_beside(1),
        "parentNode" | "ownerElement" => node.parent(),
        "parentElement" => node.parent().filter(Node::is_element),
        "firstChild" => node.first_child(),
        "lastChild" => node.last_child(),
        "previousSibling" => node.previous(),
        "nextSibling" => node.next(),
        "ownerDocument" => node.document().filter(|document| document != node),
        "doctype" => node.children().find(|child| child.kind() == Kind::Doctype),
        "documentElement" | "firstElementChild" => node.children().find(Node::is_element),
        "lastElementChild" => std::iter::successors(node.last_child(), Node::previous).find(Node::is_element),
        "previousElementSibling" => node.preceding().find(Node::is_element),
        "nextElementSibling" => node.following().find(Node::is_element),
        _ => return None,
    })
}

fn base_uri(node: &Node) -> Value {
    let stated =
        node.lineage().find_map(|node| node.attribute(|name| name.is(XML_NAMESPACE, "base"))).map(|base| base.text());
    unless_empty(&stated.or_else(|| Some(node.document()?.details().uri.clone())).unwrap_or_default())
}

fn whole_text(node: &Node) -> String {
    let first = node.preceding().take_while(Node::is_text).last().unwrap_or_else(|| node.clone());
    std::iter::successors(Some(first), Node::next).take_while(Node::is_text).map(|text| text.text()).collect()
}

pub(super) fn read(vm: &mut Vm, node: &Node, name: &str) -> Result<Value> {
    if let Some(related) = related(node, name) {
        return wrap_optional(vm, related).map(Value::from);
    }
    let kind = node.kind();
    let attribute =
        |wanted| node.attribute(|name| name.is("", wanted)).map(|attribute| attribute.text()).unwrap_or_default();
    Ok(match name {
        "namespaceURI" if kind == Kind::Namespace => node.text().into(),
        "prefix" if kind == Kind::Namespace => node.data().name.local.as_str().into(),
        "localName" if kind == Kind::Namespace => node_name(node).rsplit(|&byte| byte == b':').next().into(),
        "publicId" if kind == Kind::Entity && node.details().notation.is_empty() => Value::NULL,
        "systemId" if kind == Kind::Entity && node.details().notation.is_empty() => Value::NULL,
        "publicId" if kind == Kind::Entity => unless_empty(&node.details().public_id),
        "notationName" => unless_empty(&node.details().notation),
        "entities" => new_list(vm, Source::Declared(node.clone().into(), Kind::Entity))?.into(),
        "notations" => new_list(vm, Source::Declared(node.clone().into(), Kind::Notation))?.into(),
        "nodeName" | "tagName" | "target" => node_name(node).into(),
        "name" => node.data().name.local.as_str().into(),
        "nodeValue"
            if matches!(
                kind,
                Kind::Document | Kind::Doctype | Kind::Fragment | Kind::EntityReference | Kind::Entity | Kind::Notation
            ) =>
        {
            Value::NULL
        }
        "textContent" if kind == Kind::Doctype => "".into(),
        "nodeValue" | "textContent" | "value" | "data" => node.text().into(),
        "nodeType" if kind == Kind::Document && node.details().is_html => 13.into(),
        "nodeType" => (kind as i64).into(),
        "childNodes" => new_list(vm, Source::Children(node.clone().into()))?.into(),
        "attributes" if kind == Kind::Element => new_list(vm, Source::Attributes(node.clone().into()))?.into(),
        "isConnected" => (node.root().kind() == Kind::Document).into(),
        "namespaceURI" => unless_empty(&node.data().name.uri),
        "prefix" => node.data().name.prefix.as_str().into(),
        "localName" if matches!(kind, Kind::Element | Kind::Attribute) => node.data().name.local.as_str().into(),
        "baseURI" => base_uri(node),
        "childElementCount" => (node.children().filter(Node::is_element).count() as i64).into(),
        "className" => attribute("class").into(),
        "id" => attribute("id").into(),
        "length" => (node.data().value.chars().count() as i64).into(),
        "wholeText" => whole_text(node).into(),
        "specified" => Value::TRUE,
        "publicId" => node.details().public_id.as_str().into(),
        "systemId" => node.details().system_id.as_str().into(),
        "internalSubset" => unless_empty(&node.text()),
        "implementation" => {
            let class = vm.builtin_class("DOMImplementation");
            vm.instantiate(class)?.into()
        }
        "actualEncoding" | "encoding" | "xmlEncoding" => unless_empty(&node.details().encoding),
        "standalone" | "xmlStandalone" => (node.details().standalone == Some(true)).into(),
        "version" | "xmlVersion" => unless_empty(&node.details().version),
        "documentURI" => unless_empty(&node.details().uri),
        _ if SWITCHES.iter().any(|&(switch, _)| switch == name) => is_on(node, name).into(),
        _ => Value::NULL,
    })
}

/// Tells whether the property can be written.
fn write(vm: &mut Vm, node: &Node, name: &'static str, value: &Value) -> Result<bool> {
    if value.as_array().is_some() && matches!(name, "nodeValue" | "textContent") {
        return Err(Error::type_error(format!(
            "Cannot assign array to property DOMNode::${name} of type {}string",
            if name == "nodeValue" { "?" } else { "" }
        )));
    }
    // libxml2 keeps C strings.
    let mut text = || vm.to_str(value).map(|text| crate::text(hathi_ops::up_to_nul(&text)));
    match name {
        _ if matches!(node.kind(), Kind::Entity | Kind::Notation | Kind::Namespace) => return Ok(false),
        "nodeValue" | "textContent" if matches!(node.kind(), Kind::Document | Kind::Doctype) => {}
        "nodeValue" | "value" if matches!(node.kind(), Kind::Element | Kind::Attribute) => {
            node.set_text(resolve_references(&text()?))
        }
        "nodeValue" | "textContent" | "data" => node.set_text(text()?),
        "className" => drop(node.add_attribute(Name::plain("class"), text()?)),
        "id" => node.add_attribute(Name::plain("id"), text()?).edit().is_id = true,
        "prefix" => {
            let prefix = text()?;
            if !node.data().name.uri.is_empty() {
                node.edit().name.prefix = prefix;
            }
        }
        "encoding" => {
            let encoding = text()?;
            encoding_rs::Encoding::for_label(encoding.as_bytes())
                .ok_or_else(|| Error::value_error("Invalid document encoding"))?;
            node.details().encoding = encoding;
        }
        "version" | "xmlVersion" => text().map(|version| node.details().version = version)?,
        "documentURI" => text().map(|uri| node.details().uri = uri)?,
        "standalone" | "xmlStandalone" => node.details().standalone = Some(hathi_ops::to_bool(value)),
        _ if SWITCHES.iter().any(|&(switch, _)| switch == name) => {
            let toggled = &mut node.details().toggled;
            toggled.retain(|&other| other != name);
            toggled.extend((hathi_ops::to_bool(value) != SWITCHES.contains(&(name, true))).then_some(name));
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// Where PHP takes text as markup, `&lt;` and its like stand for their characters.
pub(crate) fn resolve_references(text: &str) -> String {
    let number = |name: &str| {
        name.strip_prefix("#x")
            .map_or_else(|| name.strip_prefix('#')?.parse().ok(), |digits| u32::from_str_radix(digits, 16).ok())
    };
    let character = |name: &str| crate::syntax::predefined(name).or_else(|| char::from_u32(number(name)?));
    let mut parts = text.split('&');
    let mut resolved = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let (character, rest) =
            part.split_once(';').and_then(|(name, rest)| Some((character(name)?, rest))).unwrap_or(('&', part));
        resolved.push(character);
        resolved += rest;
    }
    resolved
}

pub(super) fn access(vm: &mut Vm, object: &Object, written: &Str, touch: Touch) -> Result<Value> {
    let class = vm.class_of(object);
    let name = find(class, written).unwrap_or_default();
    let is_fixed =
        || class.lineage().any(|class| *class.name == *b"DOMEntity") && own_names("DOMEntity").contains(&name);
    if matches!(touch, Touch::Write(_)) && is_fixed() {
        return Err(Error::error(format!("Cannot modify readonly property {class}::${name}")));
    }
    let node = node_in(object).ok_or(Fault::InvalidState)?;
    match touch {
        Touch::Fetch(mode) => Ok(as_fetched(read(vm, &node, name)?, mode)),
        Touch::Enter => read(vm, &node, name),
        Touch::Write(value) if write(vm, &node, name, value)? => Ok(Value::NULL),
        Touch::Write(_) => Err(Error::error(format!("Cannot modify readonly property {class}::${name}"))),
        Touch::Unset => Err(Error::error(format!("Cannot unset {class}::${name}"))),
    }
}

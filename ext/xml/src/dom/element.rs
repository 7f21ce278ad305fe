//! `DOMElement`.

use hathi_vm::prelude::*;

use super::document::not_empty;
use super::lists::{by_namespace, by_tag_name};
use super::mutation::{Place, insert, node_class, place};
use super::properties::resolve_references;
use super::{Fault, adopt, bind, node_of, plain_name, wrap, wrap_optional};
use crate::text;
use crate::tree::{Kind, Name, Node, XML_NAMESPACE, XMLNS_NAMESPACE};

pub(super) fn new_element(document: Option<&Node>, name: Name, content: String) -> Node {
    let element = Node::new(Kind::Element, name.clone(), String::new(), document);
    if !name.uri.is_empty() && name.uri != XML_NAMESPACE {
        element.declare(&name.prefix, &name.uri);
    }
    element.set_text(content);
    element
}

fn named(vm: &Vm, element: &Object, name: &[u8]) -> Result<Option<Node>> {
    let wanted = text(name);
    Ok(node_of(vm, element)?.attribute(|name| name.is_written(&wanted)))
}

fn in_namespace(vm: &Vm, element: &Object, uri: Option<&[u8]>, local: &[u8]) -> Result<Option<Node>> {
    let (uri, local) = (text(uri.unwrap_or_default()), text(local));
    Ok(node_of(vm, element)?.attribute(|name| name.is(&uri, &local)))
}

/// The prefix that an attribute of this name would declare.
fn declared_prefix(name: &[u8]) -> Option<String> {
    if name == b"xmlns" { Some(String::new()) } else { name.strip_prefix(b"xmlns:").map(text) }
}

fn declaration(vm: &Vm, element: &Object, prefix: Option<String>) -> Result<Option<String>> {
    Ok(node_of(vm, element)?
        .data()
        .declarations
        .iter()
        .find(|(own, _)| Some(own) == prefix.as_ref())
        .map(|(_, uri)| uri.clone()))
}

fn declaration_node(vm: &Vm, element: &Object, prefix: Option<String>) -> Result<Option<Node>> {
    let (node, uri) = (node_of(vm, element)?, declaration(vm, element, prefix.clone())?);
    Ok(prefix.zip(uri).map(|(prefix, uri)| node.namespace_node(&prefix, &uri)))
}

/// An attribute's value, where declarations count as attributes.
fn value(vm: &Vm, element: &Object, name: &[u8]) -> Result<Option<String>> {
    Ok(named(vm, element, name)?.map(|attribute| attribute.text()).or(declaration(vm, element, declared_prefix(name))?))
}

fn value_in_namespace(vm: &Vm, element: &Object, uri: Option<&[u8]>, local: &[u8]) -> Result<Option<String>> {
    let prefix = (uri == Some(XMLNS_NAMESPACE.as_bytes())).then(|| text(local));
    Ok(in_namespace(vm, element, uri, local)?.map(|attribute| attribute.text()).or(declaration(vm, element, prefix)?))
}

fn mark_id(attribute: Option<Node>, is_id: bool) -> Result<()> {
    attribute.ok_or(Fault::NotFound)?.edit().is_id = is_id;
    Ok(())
}

fn adjacent(word: &[u8]) -> Result<Place, Fault> {
    match &*word.to_ascii_lowercase() {
        b"beforebegin" => Ok(Place::Before),
        b"afterbegin" => Ok(Place::First),
        b"beforeend" => Ok(Place::Last),
        b"afterend" => Ok(Place::After),
        _ => Err(Fault::Syntax),
    }
}

node_class! { parent, child
#[php_class(name = "DOMElement", stateless, extends = "DOMNode", implements = "DOMParentNode, DOMChildNode", tentative)]
impl Element {
    fn __construct(this: &Object, qualified_name: &[u8], #[default(null)] value: Option<&[u8]>, #[default("")] namespace: &[u8]) -> Result<()> {
        plain_name(qualified_name)?;
        let name = super::qualified_name(Some(namespace), qualified_name)?;
        bind(this, new_element(None, name, resolve_references(&text(value.unwrap_or_default()))));
        Ok(())
    }

    fn get_attribute(vm: &mut Vm, this: &Object, qualified_name: &[u8]) -> Result<String> {
        Ok(value(vm, this, qualified_name)?.unwrap_or_default())
    }

    #[php(firm)]
    fn get_attribute_names(vm: &mut Vm, this: &Object) -> Result<Array> {
        let element = node_of(vm, this)?;
        let declared = element.data().declarations.clone().into_iter().map(|(prefix, _)| format!("xmlns:{prefix}").trim_end_matches(':').into());
        Ok(declared.chain(element.attributes().iter().map(|attribute| attribute.data().name.to_string())).map(Value::from).collect())
    }

    #[php(name = "getAttributeNS")]
    fn get_attribute_ns(vm: &mut Vm, this: &Object, namespace: Option<&[u8]>, local_name: &[u8]) -> Result<String> {
        Ok(value_in_namespace(vm, this, namespace, local_name)?.unwrap_or_default())
    }

    #[php(returns = "", or_false)]
    fn get_attribute_node(vm: &mut Vm, this: &Object, qualified_name: &[u8]) -> Result<Option<Object>> {
        let declared = declaration_node(vm, this, declared_prefix(qualified_name))?;
            wrap_optional(vm, named(vm, this, qualified_name)?.or(declared))
    }

    #[php(name = "getAttributeNodeNS", returns = "")]
    fn get_attribute_node_ns(vm: &mut Vm, this: &Object, namespace: Option<&[u8]>, local_name: &[u8]) -> Result<Option<Object>> {
        let declared = declaration_node(vm, this, (namespace == Some(XMLNS_NAMESPACE.as_bytes())).then(|| text(local_name)))?;
            wrap_optional(vm, in_namespace(vm, this, namespace, local_name)?.or(declared))
    }

    #[php(returns = "DOMNodeList")]
    fn get_elements_by_tag_name(vm: &mut Vm, this: &Object, qualified_name: &[u8]) -> Result<Object> {
        by_tag_name(vm, this, qualified_name)
    }

    #[php(name = "getElementsByTagNameNS", returns = "DOMNodeList")]
    fn get_elements_by_tag_name_ns(vm: &mut Vm, this: &Object, namespace: Option<&[u8]>, local_name: &[u8]) -> Result<Object> {
        by_namespace(vm, this, namespace, local_name)
    }

    fn has_attribute(vm: &mut Vm, this: &Object, qualified_name: &[u8]) -> Result<bool> {
        Ok(value(vm, this, qualified_name)?.is_some())
    }

    #[php(name = "hasAttributeNS")]
    fn has_attribute_ns(vm: &mut Vm, this: &Object, namespace: Option<&[u8]>, local_name: &[u8]) -> Result<bool> {
        Ok(value_in_namespace(vm, this, namespace, local_name)?.is_some())
    }

    fn remove_attribute(vm: &mut Vm, this: &Object, qualified_name: &[u8]) -> Result<bool> {
        let (was_there, prefix) = (Self::has_attribute(vm, this, qualified_name)?, declared_prefix(qualified_name));
        named(vm, this, qualified_name)?.inspect(Node::detach);
        node_of(vm, this)?.edit().declarations.retain(|(own, _)| Some(own) != prefix.as_ref());
        Ok(was_there)
    }

    #[php(name = "removeAttributeNS")]
    fn remove_attribute_ns(vm: &mut Vm, this: &Object, namespace: Option<&[u8]>, local_name: &[u8]) -> Result<()> {
        in_namespace(vm, this, namespace, local_name)?.inspect(Node::detach);
        Ok(())
    }

    #[php(returns = "")]
    fn remove_attribute_node(vm: &mut Vm, this: &Object, #[ty("DOMAttr")] attr: &Object) -> Result<Object> {
        let element = node_of(vm, this)?;
        Some(node_of(vm, attr)?).filter(|attribute| attribute.parent() == Some(element)).ok_or(Fault::NotFound)?.detach();
        Ok(attr.clone())
    }

    #[php(returns = "")]
    fn set_attribute(vm: &mut Vm, this: &Object, qualified_name: &[u8], value: &[u8]) -> Result<Value> {
        let (element, name) = (node_of(vm, this)?, plain_name(not_empty(qualified_name)?)?);
        if let Some(prefix) = declared_prefix(qualified_name) {
            element.declare(&prefix, &text(value));
            return Ok(Value::TRUE);
        }
        let attribute = named(vm, this, qualified_name)?.unwrap_or_else(|| {
            let uri = name.local.split_once(':').and_then(|(prefix, _)| element.namespace_of(prefix));
            element.add_attribute(uri.map_or_else(|| name.clone(), |uri| Name::qualified(&name.local, uri)), String::new())
        });
        attribute.set_text(text(value));
        wrap(vm, attribute).map(Value::from)
    }

    #[php(name = "setAttributeNS")]
    fn set_attribute_ns(vm: &mut Vm, this: &Object, namespace: Option<&[u8]>, qualified_name: &[u8], value: &[u8]) -> Result<()> {
        if namespace.unwrap_or_default().is_empty() && !qualified_name.contains(&b':') {
                plain_name(not_empty(qualified_name)?)?;
            }
            let (element, name) = (node_of(vm, this)?, super::qualified_name(namespace, qualified_name)?);
        match (declared_prefix(qualified_name), element.attribute(|own| own.is(&name.uri, &name.local))) {
            (Some(prefix), _) => element.declare(&prefix, &text(value)),
            (None, Some(attribute)) => attribute.set_text(text(value)),
            (None, None) => drop(element.add_attribute(element.attribute_name(name), text(value))),
        }
        Ok(())
    }

    #[php(returns = "", alias = "setAttributeNodeNS")]
    fn set_attribute_node(vm: &mut Vm, this: &Object, #[ty("DOMAttr")] attr: &Object) -> Result<Option<Object>> {
        let (element, attribute) = (node_of(vm, this)?, node_of(vm, attr)?);
        let name = attribute.data().name.clone();
        let replaced = element.attribute(|own| own.is(&name.uri, &name.local)).filter(|old| *old != attribute);
        insert(&element, &attribute, None)?;
        wrap_optional(vm, replaced)
    }

    fn set_id_attribute(vm: &mut Vm, this: &Object, qualified_name: &[u8], is_id: bool) -> Result<()> {
        mark_id(named(vm, this, qualified_name)?, is_id)
    }

    #[php(name = "setIdAttributeNS")]
    fn set_id_attribute_ns(vm: &mut Vm, this: &Object, namespace: &[u8], qualified_name: &[u8], is_id: bool) -> Result<()> {
        mark_id(in_namespace(vm, this, Some(namespace), qualified_name)?, is_id)
    }

    fn set_id_attribute_node(vm: &mut Vm, this: &Object, #[ty("DOMAttr")] attr: &Object, is_id: bool) -> Result<()> {
        let element = node_of(vm, this)?;
        mark_id(Some(node_of(vm, attr)?).filter(|attribute| attribute.parent() == Some(element)), is_id)
    }

    #[php(firm)]
    fn toggle_attribute(vm: &mut Vm, this: &Object, qualified_name: &[u8], #[default(null)] force: Option<bool>) -> Result<bool> {
        plain_name(qualified_name)?;
            let is_html = node_of(vm, this)?.document().is_some_and(|document| document.details().is_html);
            let qualified_name = &if is_html { qualified_name.to_ascii_lowercase() } else { qualified_name.into() };
            let is_there = Self::has_attribute(vm, this, qualified_name)?;
        match (is_there, force.unwrap_or(!is_there)) {
            (false, true) => Self::set_attribute(vm, this, qualified_name, b"").map(|_| true),
            (true, false) => Self::remove_attribute(vm, this, qualified_name).map(|_| false),
            _ => Ok(is_there),
        }
    }

    #[php(firm, returns = "?DOMElement")]
    fn insert_adjacent_element(vm: &mut Vm, this: &Object, r#where: &[u8], #[ty("DOMElement")] element: &Object) -> Result<Option<Object>> {
        let (own, new, at) = (node_of(vm, this)?, node_of(vm, element)?, adjacent(r#where)?);
        if new.document() != own.document() {
            new.detach();
            adopt(&new, own.document().as_ref());
        }
        place(vm, this, at, &[element.clone().into()])?;
        Ok((own.parent().is_some() || matches!(at, Place::First | Place::Last)).then(|| element.clone()))
    }

    #[php(firm)]
    fn insert_adjacent_text(vm: &mut Vm, this: &Object, r#where: &[u8], data: &Str) -> Result<()> {
        place(vm, this, adjacent(r#where)?, &[data.into()])
    }
}
}

php_exports! {
    classes: Element;
}

//! The nodes that have no children: text, comments, attributes and their like.

use hathi_vm::prelude::*;

use super::mutation::{Place, node_class, place};
use super::{Fault, bind, node_of, plain_name, wrap};
use crate::text;
use crate::tree::{Kind, Name, Node};

fn construct(object: &Object, kind: Kind, name: Name, value: &[u8]) {
    bind(object, Node::new(kind, name, text(value), None));
}

/// The bytes of `count` characters from `offset` on, or as many as there are.
fn span(node: &Node, offset: i64, count: i64) -> Result<std::ops::Range<usize>, Fault> {
    let value = &node.data().value;
    let mut bounds = value.char_indices().map(|(at, _)| at).chain([value.len()]);
    let start = usize::try_from(offset)
        .ok()
        .filter(|_| count >= 0)
        .and_then(|offset| bounds.nth(offset))
        .ok_or(Fault::IndexSize)?;
    Ok(start..if count == 0 { start } else { bounds.nth(count as usize - 1).unwrap_or(value.len()) })
}

node_class! { child
#[php_class(name = "DOMCharacterData", stateless, extends = "DOMNode", implements = "DOMChildNode", tentative)]
impl CharacterData {
    #[php(returns = "true")]
    fn append_data(vm: &mut Vm, this: &Object, data: &[u8]) -> Result<bool> {
        node_of(vm, this)?.edit().value += &text(data);
        Ok(true)
    }

    #[php(returns = "")]
    fn substring_data(vm: &mut Vm, this: &Object, offset: i64, count: i64) -> Result<String> {
        let node = node_of(vm, this)?;
        Ok(node.text()[span(&node, offset, count)?].into())
    }

    fn insert_data(vm: &mut Vm, this: &Object, offset: i64, data: &[u8]) -> Result<bool> {
        Self::replace_data(vm, this, offset, 0, data)
    }

    fn delete_data(vm: &mut Vm, this: &Object, offset: i64, count: i64) -> Result<bool> {
        Self::replace_data(vm, this, offset, count, b"")
    }

    fn replace_data(vm: &mut Vm, this: &Object, offset: i64, count: i64, data: &[u8]) -> Result<bool> {
        let node = node_of(vm, this)?;
        let span = span(&node, offset, count)?;
        node.edit().value.replace_range(span, &text(data));
        Ok(true)
    }
}
}

struct Text;

#[php_class(name = "DOMText", stateless, extends = "DOMCharacterData", tentative)]
impl Text {
    fn __construct(this: &Object, #[default("")] data: &[u8]) {
        construct(this, Kind::Text, Name::default(), data);
    }

    #[php(alias = "isElementContentWhitespace")]
    fn is_whitespace_in_element_content(vm: &mut Vm, this: &Object) -> Result<bool> {
        Ok(node_of(vm, this)?.text().trim_ascii().is_empty())
    }

    #[php(returns = "", or_false)]
    fn split_text(vm: &mut Vm, this: &Object, offset: i64) -> Result<Option<Object>> {
        if offset < 0 {
            return Err(Error::argument(1, "must be greater than or equal to 0"));
        }
        let node = node_of(vm, this)?;
        let Ok(span) = span(&node, offset, 0) else { return Ok(None) };
        let tail = node.edit().value.split_off(span.start);
        let tail = node.create(Kind::Text, tail);
        node.parent().inspect(|parent| parent.insert(&tail, node.next().as_ref()));
        wrap(vm, tail).map(Some)
    }
}

struct Comment;

#[php_class(name = "DOMComment", stateless, extends = "DOMCharacterData")]
impl Comment {
    fn __construct(this: &Object, #[default("")] data: &[u8]) {
        construct(this, Kind::Comment, Name::default(), data);
    }
}

struct CData;

#[php_class(name = "DOMCdataSection", stateless, extends = "DOMText")]
impl CData {
    fn __construct(this: &Object, data: &[u8]) {
        construct(this, Kind::CData, Name::default(), data);
    }
}

struct Attribute;

#[php_class(name = "DOMAttr", stateless, extends = "DOMNode", tentative)]
impl Attribute {
    fn __construct(this: &Object, name: &[u8], #[default("")] value: &[u8]) -> Result<()> {
        Ok(plain_name(name).map(|name| construct(this, Kind::Attribute, name, value))?)
    }

    fn is_id(vm: &mut Vm, this: &Object) -> Result<bool> {
        node_of(vm, this).map(|attribute| attribute.is_id())
    }
}

struct Instruction;

#[php_class(name = "DOMProcessingInstruction", stateless, extends = "DOMNode")]
impl Instruction {
    fn __construct(this: &Object, name: &[u8], #[default("")] value: &[u8]) -> Result<()> {
        Ok(plain_name(name).map(|name| construct(this, Kind::Instruction, name, value))?)
    }
}

struct EntityReference;

#[php_class(name = "DOMEntityReference", stateless, extends = "DOMNode")]
impl EntityReference {
    fn __construct(this: &Object, name: &[u8]) -> Result<()> {
        Ok(plain_name(name).map(|name| construct(this, Kind::EntityReference, name, b""))?)
    }
}

#[php_class(name = "DOMDocumentType", stateless, extends = "DOMNode")]
struct Doctype;

#[php_class(name = "DOMEntity", stateless, extends = "DOMNode")]
struct Entity;

#[php_class(name = "DOMNotation", stateless, extends = "DOMNode")]
struct Notation;

php_exports! {
    classes: CharacterData, Text, Comment, CData, Attribute, Instruction, EntityReference, Doctype, Entity, Notation;
}

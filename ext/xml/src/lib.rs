//! PHP's XML extensions, over one tree.
//!
//! In that [`tree`] attributes are nodes, and a node that nothing holds is freed.

mod dom;
mod html;
mod libxml;
mod parser;
mod reader;
mod simple;
mod syntax;
mod tree;
mod writer;
mod xpath;

use hathi_vm::prelude::*;

pub static LIBXML: Extension = Extension { name: "libxml", parts: &[libxml::EXPORTS, libxml::loading::EXPORTS] };
pub static DOM: Extension = Extension { name: "dom", parts: dom::PARTS };
pub static SIMPLE_XML: Extension = Extension { name: "SimpleXML", parts: &[simple::element::EXPORTS] };
pub static PARSER: Extension = Extension { name: "xml", parts: &[parser::EXPORTS, parser::events::EXPORTS] };
pub static READER: Extension = Extension { name: "xmlreader", parts: &[reader::EXPORTS] };
pub static WRITER: Extension = Extension { name: "xmlwriter", parts: &[writer::EXPORTS] };

/// The tree holds Unicode text.
fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Null for an empty text.
fn unless_empty(text: &str) -> Value {
    Some(text).filter(|text| !text.is_empty()).into()
}

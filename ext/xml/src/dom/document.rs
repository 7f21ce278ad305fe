//! `DOMDocument`, `DOMDocumentFragment` and `DOMImplementation`.

use hathi_vm::prelude::*;

use super::element::new_element;
use super::lists::{by_namespace, by_tag_name};
use super::mutation::{Place, insert, node_class, place};
use super::node::DomNode;
use super::properties::{is_on, resolve_references};
use super::validation::{self, Grammar};
use super::{Fault, adopt, bind, checked, node_in, node_of, plain_name, qualified_name, wrap, wrap_optional};
use crate::libxml::{
    self, LIBXML_DTDATTR, LIBXML_DTDVALID, LIBXML_NOBLANKS, LIBXML_NOEMPTYTAG, LIBXML_NOENT, LIBXML_NOXMLDECL,
    LIBXML_RECOVER, Language,
};
use crate::text;
use crate::tree::{Kind, Name, Node, Style, encode};

fn create(vm: &mut Vm, document: &Object, kind: Kind, name: Name, value: &[u8]) -> Result<Object> {
    let document = node_of(vm, document)?;
    wrap(vm, Node::new(kind, name, text(value), Some(&document)))
}

/// Makes a node whose name must be valid.
fn create_named(vm: &mut Vm, document: &Object, kind: Kind, name: &[u8], value: &[u8]) -> Result<Option<Object>> {
    let name = checked(vm, &node_of(vm, document)?, plain_name(name))?;
    name.map(|name| create(vm, document, kind, name, value)).transpose()
}

fn create_element(vm: &mut Vm, document: &Object, name: Result<Name, Fault>, value: &[u8]) -> Result<Option<Object>> {
    let document = node_of(vm, document)?;
    let name = checked(vm, &document, name)?;
    wrap_optional(vm, name.map(|name| new_element(Some(&document), name, resolve_references(&text(value)))))
}

pub(super) fn not_empty(argument: &[u8]) -> Result<&[u8]> {
    Some(argument).filter(|argument| !argument.is_empty()).ok_or_else(|| Error::argument(1, "must not be empty"))
}

/// Gives an object a newly parsed document, with the switches of its old one.
fn replace(object: &Object, options: i64, load: impl FnOnce(i64) -> Result<Option<Node>>) -> Result<bool> {
    let old = node_in(object).unwrap_or_else(|| Node::new_document("1.0", ""));
    let implied = [
        (!is_on(&old, "preserveWhiteSpace"), LIBXML_NOBLANKS),
        (true, libxml::TERSE),
        (is_on(&old, "recover"), LIBXML_RECOVER),
        (is_on(&old, "resolveExternals"), LIBXML_DTDATTR),
        (is_on(&old, "validateOnParse"), LIBXML_DTDVALID),
        (is_on(&old, "substituteEntities"), LIBXML_NOENT),
    ];
    let Some(document) =
        load(implied.into_iter().filter(|(is_on, _)| *is_on).fold(options, |options, (_, option)| options | option))?
    else {
        return Ok(false);
    };
    if document.details().uri.is_empty() && !document.details().is_html {
        document.details().uri = std::env::current_dir().map(|here| format!("{}/", here.display())).unwrap_or_default();
    }
    document.details().toggled = old.details().toggled.clone();
    document.details().classes = old.details().classes.clone();
    bind(object, document);
    Ok(true)
}

/// The node to save, which must be one of the document's.
fn saved_node(vm: &Vm, document: &Object, node: Option<&Object>) -> Result<Node> {
    let (document, node) = (node_of(vm, document)?, node_of(vm, node.unwrap_or(document))?);
    if node.document() == Some(document) { Ok(node) } else { Err(Fault::WrongDocument.into()) }
}

/// HTML with names for the characters beyond ASCII that have one.
fn with_entities(vm: &mut Vm, html: &str) -> Result<String> {
    let mut named = String::new();
    for part in html.as_bytes().chunk_by(|a, b| a.is_ascii() == b.is_ascii()) {
        named += &match part.is_ascii() {
            true => text(part),
            false => {
                vm.call_function("htmlentities", [part.into()])?.as_str().map(|part| text(part)).unwrap_or_default()
            }
        };
    }
    Ok(named)
}

node_class! { parent
#[php_class(name = "DOMDocument", stateless, extends = "DOMNode", implements = "DOMParentNode", tentative)]
impl Document {
    fn __construct(this: &Object, #[default("1.0")] version: &[u8], #[default("")] encoding: &[u8]) {
        bind(this, Node::new_document(&text(version), &text(encoding)));
    }

    #[php(returns = "", or_false)]
    fn create_attribute(vm: &mut Vm, this: &Object, local_name: &[u8]) -> Result<Option<Object>> {
        let attribute = create_named(vm, this, Kind::Attribute, local_name, b"")?;
        attribute.iter().filter_map(super::node_in).for_each(|node| node.edit().lacks_value = true);
        Ok(attribute)
    }

    #[php(name = "createAttributeNS", returns = "", or_false)]
    fn create_attribute_ns(vm: &mut Vm, this: &Object, namespace: Option<&[u8]>, qualified_name: &[u8]) -> Result<Option<Object>> {
        let Some(root) = node_of(vm, this)?.children().find(Node::is_element) else {
            return vm.warning("Document Missing Root Element").map(|()| None);
        };
        let name = root.attribute_name(super::qualified_name(namespace, qualified_name)?);
        create(vm, this, Kind::Attribute, name, b"").map(Some)
    }

    #[php(name = "createCDATASection", returns = "")]
    fn create_cdata_section(vm: &mut Vm, this: &Object, data: &[u8]) -> Result<Object> {
        create(vm, this, Kind::CData, Name::default(), data)
    }

    #[php(returns = "DOMComment")]
    fn create_comment(vm: &mut Vm, this: &Object, data: &[u8]) -> Result<Object> {
        create(vm, this, Kind::Comment, Name::default(), data)
    }

    #[php(returns = "DOMDocumentFragment")]
    fn create_document_fragment(vm: &mut Vm, this: &Object) -> Result<Object> {
        create(vm, this, Kind::Fragment, Name::default(), b"")
    }

    #[php(returns = "", or_false)]
    fn create_element(vm: &mut Vm, this: &Object, local_name: &[u8], #[default("")] value: &[u8]) -> Result<Option<Object>> {
        create_element(vm, this, plain_name(local_name), value)
    }

    #[php(name = "createElementNS", returns = "", or_false)]
    fn create_element_ns(vm: &mut Vm, this: &Object, namespace: Option<&[u8]>, qualified_name: &[u8], #[default("")] value: &[u8]) -> Result<Option<Object>> {
        create_element(vm, this, super::qualified_name(namespace, qualified_name), value)
    }

    #[php(returns = "", or_false)]
    fn create_entity_reference(vm: &mut Vm, this: &Object, name: &[u8]) -> Result<Option<Object>> {
        create_named(vm, this, Kind::EntityReference, name, b"")
    }

    #[php(returns = "", or_false)]
    fn create_processing_instruction(vm: &mut Vm, this: &Object, target: &[u8], #[default("")] data: &[u8]) -> Result<Option<Object>> {
        create_named(vm, this, Kind::Instruction, target, data)
    }

    #[php(returns = "DOMText")]
    fn create_text_node(vm: &mut Vm, this: &Object, data: &[u8]) -> Result<Object> {
        create(vm, this, Kind::Text, Name::default(), data)
    }

    #[php(returns = "?DOMElement")]
    fn get_element_by_id(vm: &mut Vm, this: &Object, element_id: &[u8]) -> Result<Option<Object>> {
        wrap_optional(vm, node_of(vm, this)?.element_by_id(&text(element_id)))
    }

    #[php(returns = "DOMNodeList")]
    fn get_elements_by_tag_name(vm: &mut Vm, this: &Object, qualified_name: &[u8]) -> Result<Object> {
        by_tag_name(vm, this, qualified_name)
    }

    #[php(name = "getElementsByTagNameNS", returns = "DOMNodeList")]
    fn get_elements_by_tag_name_ns(vm: &mut Vm, this: &Object, namespace: Option<&[u8]>, local_name: &[u8]) -> Result<Object> {
        by_namespace(vm, this, namespace, local_name)
    }

    #[php(returns = "", or_false)]
    fn import_node(vm: &mut Vm, this: &Object, #[ty("DOMNode")] node: &Object, #[default(false)] deep: bool) -> Result<Option<Object>> {
        let (document, node) = (node_of(vm, this)?, node_of(vm, node)?);
        if matches!(node.kind(), Kind::Document | Kind::Doctype) {
            return vm.warning("Cannot import: Node Type Not Supported").map(|()| None);
        }
        let is_own = node.document().as_ref() == Some(&document);
        let imported = if is_own { node } else { node.copy(Some(&document), deep) };
            if let Some(root) = document.children().find(Node::is_element).filter(|_| !is_own && imported.kind() == Kind::Attribute) {
                let name = imported.data().name.clone();
                imported.edit().name = root.attribute_name(name);
            }
            wrap(vm, imported).map(Some)
    }

    #[php(returns = "DOMNode|false", or_false)]
    fn adopt_node(vm: &mut Vm, this: &Object, #[ty("DOMNode")] node: &Object) -> Result<Option<Object>> {
        let (document, given) = (node_of(vm, this)?, Some(node_of(vm, node)?));
        let movable = given.filter(|node| !matches!(node.kind(), Kind::Document | Kind::Doctype | Kind::Entity | Kind::Notation));
        let adopted = checked(vm, &document, movable.ok_or(Fault::NotSupported))?.inspect(Node::detach);
        Ok(adopted.inspect(|adopted| adopt(adopted, Some(&document))).map(|_| node.clone()))
    }

    fn load(vm: &mut Vm, this: &Object, filename: &[u8], #[default(0)] options: i64) -> Result<bool> {
        replace(this, options, |options| match libxml::is_too_long(not_empty(filename)?) {
                true => Ok(None),
                false => libxml::load_file(vm, filename, Language::Xml, options),
            })
    }

    #[php(name = "loadXML")]
    fn load_xml(vm: &mut Vm, this: &Object, source: &[u8], #[default(0)] options: i64) -> Result<bool> {
        replace(this, options, |options| libxml::load(vm, not_empty(source)?, "", Language::Xml, options))
    }

    #[php(name = "loadHTML")]
    fn load_html(vm: &mut Vm, this: &Object, source: &[u8], #[default(0)] options: i64) -> Result<bool> {
        replace(this, options, |_| libxml::load(vm, not_empty(source)?, "", Language::Html, options))
    }

    #[php(name = "loadHTMLFile")]
    fn load_html_file(vm: &mut Vm, this: &Object, filename: &[u8], #[default(0)] options: i64) -> Result<bool> {
        replace(this, options, |_| libxml::load_file(vm, not_empty(filename)?, Language::Html, options))
    }

    fn normalize_document(vm: &mut Vm, this: &Object) -> Result<()> {
        DomNode::normalize(vm, this)
    }

    #[php(returns = "true")]
    fn register_node_class(vm: &mut Vm, this: &Object, base_class: &Str, extended_class: Option<&Str>) -> Result<bool> {
        let node_class = vm.builtin_class("DOMNode");
        let base = vm.load_class(base_class)?.filter(|base| base.is_a(node_class));
        let base = base.ok_or_else(|| Error::argument_type(1, format!("must be a class name derived from DOMNode, {base_class} given")))?;
        let extended = extended_class.map(|name| vm.require_class(name)).transpose()?;
        if let Some(unrelated) = extended.filter(|extended| !extended.is_a(base)) {
            return Err(Error::error(format!("must be a class name derived from {base} or null, {unrelated} given")).about_argument(2));
        }
        if extended.is_some_and(|class| class.decl.modifiers.contains(hathi_vm::hathi_bytecode::Modifiers::ABSTRACT)) {
            return Err(Error::argument(2, "must not be an abstract class"));
        }
        let document = node_of(vm, this)?;
        document.details().classes.retain(|entry| entry.0 != base);
        document.details().classes.extend(extended.map(|extended| (base, extended)));
        Ok(true)
    }

    #[php(or_false)]
    fn save(vm: &mut Vm, this: &Object, filename: &Str, #[default(0)] options: i64) -> Result<Option<i64>> {
        let xml = Self::save_xml(vm, this, None, options)?;
        libxml::save(vm, filename, xml)
    }

    #[php(name = "saveXML", returns = "string|false")]
    fn save_xml(vm: &mut Vm, this: &Object, #[ty("?DOMNode")] #[default(null)] node: Option<&Object>, #[default(0)] options: i64) -> Result<Vec<u8>> {
        let node = saved_node(vm, this, node)?;
        let (expands_empty_tags, omits_declaration) = (options & LIBXML_NOEMPTYTAG != 0, options & LIBXML_NOXMLDECL != 0);
        Ok(node.to_xml(Style { indents: is_on(&node, "formatOutput"), expands_empty_tags, omits_declaration }))
    }

    #[php(name = "saveHTML", returns = "string|false")]
    fn save_html(vm: &mut Vm, this: &Object, #[ty("?DOMNode")] #[default(null)] node: Option<&Object>) -> Result<Vec<u8>> {
        let html = saved_node(vm, this, node)?.to_html(is_on(&node_of(vm, this)?, "formatOutput"));
        let encoding = node_of(vm, this)?.details().encoding.clone();
        match node {
            Some(_) => Ok(html.into()),
            None if encoding.is_empty() => with_entities(vm, &html).map(|html| encode(&html, "ascii")),
            None => Ok(encode(&html, &encoding)),
        }
    }

    #[php(name = "saveHTMLFile", or_false)]
    fn save_html_file(vm: &mut Vm, this: &Object, filename: &Str) -> Result<Option<i64>> {
        Self::save_html(vm, this, None).and_then(|html| libxml::save(vm, filename, html))
    }

    fn schema_validate(vm: &mut Vm, this: &Object, filename: &[u8], #[default(0)] flags: i64) -> Result<bool> {
        validation::against_file(vm, &node_of(vm, this)?, Grammar::Schema { flags }, not_empty(filename)?)
    }

    fn schema_validate_source(vm: &mut Vm, this: &Object, source: &[u8], #[default(0)] flags: i64) -> Result<bool> {
        validation::against(vm, &node_of(vm, this)?, Grammar::Schema { flags }, not_empty(source)?, None)
    }

    #[php(name = "relaxNGValidate")]
    fn relax_ng_validate(vm: &mut Vm, this: &Object, filename: &[u8]) -> Result<bool> {
        validation::against_file(vm, &node_of(vm, this)?, Grammar::RelaxNg, not_empty(filename)?)
    }

    #[php(name = "relaxNGValidateSource")]
    fn relax_ng_validate_source(vm: &mut Vm, this: &Object, source: &[u8]) -> Result<bool> {
        validation::against(vm, &node_of(vm, this)?, Grammar::RelaxNg, not_empty(source)?, None)
    }

    fn validate(vm: &mut Vm, this: &Object) -> Result<bool> {
        validation::against_doctype(vm, &node_of(vm, this)?, 0)
    }

    #[php(or_false)]
    fn xinclude(vm: &mut Vm, this: &Object, #[default(0)] options: i64) -> Result<Option<i64>> {
        super::inclusion::include_all(vm, &node_of(vm, this)?, options)
    }
}
}

node_class! { parent
#[php_class(name = "DOMDocumentFragment", stateless, extends = "DOMNode", implements = "DOMParentNode", tentative)]
impl Fragment {
    fn __construct(this: &Object) {
        bind(this, Node::new(Kind::Fragment, Name::default(), String::new(), None));
    }

    #[php(name = "appendXML")]
    fn append_xml(vm: &mut Vm, this: &Object, data: &[u8]) -> Result<bool> {
        let fragment = node_of(vm, this)?;
        let document = fragment.document().ok_or(Fault::NoModification)?;
        let Some(parsed) = libxml::load(vm, &[b"<fragment>", data, b"</fragment>"].concat(), "", Language::Xml, 0)? else { return Ok(false) };
        parsed.children().flat_map(|wrapper| wrapper.children()).for_each(|child| fragment.insert(&child.copy(Some(&document), true), None));
        Ok(true)
    }
}
}

pub(super) struct Implementation;

#[php_class(name = "DOMImplementation", stateless, tentative)]
impl Implementation {
    pub(super) fn has_feature(_this: &Object, feature: &[u8], version: &[u8]) -> bool {
        matches!((&*feature.to_ascii_lowercase(), version), (b"xml", b"" | b"1.0" | b"2.0") | (b"core", b"1.0"))
    }

    #[php(returns = "", or_false)]
    fn create_document_type(
        vm: &mut Vm,
        _this: &Object,
        qualified_name: &[u8],
        #[default("")] public_id: &[u8],
        #[default("")] system_id: &[u8],
    ) -> Result<Option<Object>> {
        if text(qualified_name).contains("%00") {
            return vm.warning("URI must not contain percent-encoded NUL bytes").map(|()| None);
        }
        let doctype = Node::new(Kind::Doctype, Name::plain(text(not_empty(qualified_name)?)), String::new(), None);
        doctype.details().public_id = text(public_id);
        doctype.details().system_id = text(system_id);
        wrap(vm, doctype).map(Some)
    }

    #[php(returns = "DOMDocument")]
    fn create_document(
        vm: &mut Vm,
        _this: &Object,
        #[default(null)] namespace: Option<&[u8]>,
        #[name("qualifiedName")]
        #[default("")]
        name: &[u8],
        #[ty("?DOMDocumentType")]
        #[default(null)]
        doctype: Option<&Object>,
    ) -> Result<Object> {
        let document = Node::new_document("1.0", "");
        let root = (!name.is_empty())
            .then(|| qualified_name(namespace, name))
            .transpose()?
            .map(|name| new_element(Some(&document), name, String::new()));
        doctype.and_then(node_in).into_iter().chain(root).try_for_each(|node| insert(&document, &node, None))?;
        wrap(vm, document)
    }
}

php_exports! {
    classes: Document, Fragment, Implementation;
}

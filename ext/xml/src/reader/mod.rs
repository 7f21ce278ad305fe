//! `XMLReader`: a cursor that moves through a document as it is read.

mod cursor;

use hathi_vm::builtin::{Member, Touch, as_fetched};
use hathi_vm::prelude::*;

use self::cursor::Cursor;
use crate::dom::validation::Grammar;
use crate::dom::{node_in, wrap};
use crate::libxml::{self, LIBXML_DTDATTR, LIBXML_DTDLOAD, LIBXML_DTDVALID, LIBXML_NOENT};
use crate::syntax::{Parser, decoding};
use crate::text;
use crate::tree::{Kind, Name, Node, Style, XML_NAMESPACE, XMLNS_NAMESPACE};

const SIGNIFICANT_WHITESPACE: i64 = 14;
const END_ELEMENT: i64 = 15;
const NO_PROPERTIES: &str = "Cannot access parser properties before loading data";

const PROPERTIES: [&str; 14] = [
    "attributeCount",
    "baseURI",
    "depth",
    "hasAttributes",
    "hasValue",
    "isDefault",
    "isEmptyElement",
    "localName",
    "name",
    "namespaceURI",
    "nodeType",
    "prefix",
    "value",
    "xmlLang",
];

#[derive(Default)]
struct Reader {
    /// `None` while it is closed, and while it moves.
    cursor: Option<Box<Cursor>>,
    attribute: Option<usize>,
    /// Made for a static call of `open` or `XML`, which then returns it.
    is_implied: bool,
}

impl Trace for Reader {
    fn trace(&self, _: &mut Tracer) {}
}

impl Reader {
    fn element(&self) -> Option<Node> {
        self.cursor.as_ref()?.node.clone()
    }

    /// The declarations of the current element, and then its attributes.
    fn attributes(&self) -> Vec<Node> {
        let Some(element) = self.element() else { return Vec::new() };
        let declared = |(prefix, uri): &(String, String)| {
            let name = Name::qualified(format!("xmlns:{prefix}").trim_end_matches(':'), XMLNS_NAMESPACE);
            Node::new(Kind::Attribute, name, uri.clone(), None)
        };
        element.data().declarations.iter().map(declared).chain(element.attributes()).collect()
    }

    fn find(&self, fits: impl Fn(usize, &Name) -> bool) -> Option<(usize, String)> {
        self.attributes()
            .iter()
            .enumerate()
            .find(|(index, node)| fits(*index, &node.data().name))
            .map(|(index, node)| (index, node.text()))
    }

    /// As in libxml2, there are none to get while the cursor is on an attribute.
    fn get(&self, fits: impl Fn(usize, &Name) -> bool) -> Option<String> {
        self.find(fits).filter(|_| self.attribute.is_none()).map(|(_, value)| value)
    }

    fn move_to(&mut self, fits: impl Fn(usize, &Name) -> bool) -> bool {
        self.find(fits).map(|(index, _)| self.attribute = Some(index)).is_some()
    }

    fn property(&self, name: &str) -> Value {
        let element = self.element();
        let node = self.attribute.and_then(|index| self.attributes().get(index).cloned()).or(element.clone());
        let own = node.as_ref().map(|node| node.data().name.clone()).unwrap_or_default();
        let is = |test: fn(&Node) -> bool| node.as_ref().is_some_and(test);
        let has_value = is(|node| !matches!(node.kind(), Kind::Element | Kind::Doctype | Kind::EntityReference));
        let attribute_count = if is(Node::is_element) { self.attributes().len() } else { 0 };
        match name {
            "attributeCount" => (attribute_count as i64).into(),
            "hasAttributes" => (attribute_count > 0).into(),
            "baseURI" => {
                element.and_then(|node| Some(node.document()?.details().uri.clone())).unwrap_or_default().into()
            }
            "depth" => {
                element.map_or(0, |node| node.lineage().count() as i64 - 2 + i64::from(self.attribute.is_some())).into()
            }
            "hasValue" => has_value.into(),
            "isEmptyElement" => is(|node| node.is_element() && !node.data().has_end_tag).into(),
            "localName" if !own.local.is_empty() => own.local.into(),
            "localName" | "name" => node.as_ref().map_or_else(Str::empty, crate::dom::node_name).into(),
            "namespaceURI" => own.uri.into(),
            "prefix" => own.prefix.into(),
            "nodeType" if is(Node::is_element) && self.cursor.as_ref().is_some_and(|cursor| cursor.is_at_end_tag) => {
                END_ELEMENT.into()
            }
            "nodeType" if is(|node| node.kind() == Kind::Text && node.text().trim_ascii().is_empty()) => {
                SIGNIFICANT_WHITESPACE.into()
            }
            "nodeType" => node.map_or(0, |node| node.kind() as i64).into(),
            "value" => node.filter(|_| has_value).map(|node| node.text()).unwrap_or_default().into(),
            "xmlLang" => {
                let stated = element.and_then(|node| {
                    node.lineage().find_map(|node| node.attribute(|name| name.is(XML_NAMESPACE, "lang")))
                });
                stated.map(|language| language.text()).unwrap_or_default().into()
            }
            _ => Value::FALSE,
        }
    }
}

/// Gives what `open` returns.
fn start(reader: &Object, parser: Parser, stream: Option<Resource>) -> Value {
    let opened = Reader { cursor: Some(Box::new(Cursor::new(parser, stream))), ..Reader::default() };
    if std::mem::replace(&mut *reader.state_mut(), opened).is_implied { reader.clone().into() } else { Value::TRUE }
}

fn new_parser(uri: &[u8], encoding: Option<&[u8]>, flags: i64) -> Result<Parser> {
    hathi_ext_files::path_argument(2, encoding.unwrap_or_default())?;
    let mut parser = Parser::new(&text(uri), flags);
    parser.decoding.label = encoding.map(text);
    if parser.decoding.label.as_deref().is_none_or(decoding::is_known) {
        Ok(parser)
    } else {
        Err(Error::argument(2, "must be a valid character encoding"))
    }
}

/// The parser's option for a parser property.
fn switch(property: i64) -> Result<i64> {
    let options = [LIBXML_DTDLOAD, LIBXML_DTDATTR, LIBXML_DTDVALID, LIBXML_NOENT];
    (1..)
        .zip(options)
        .find(|(known, _)| *known == property)
        .map(|found| found.1)
        .ok_or_else(|| Error::argument(1, "must be a valid parser property"))
}

/// Has the document validated. `is_path` says that `given` names a file.
fn set_grammar(vm: &mut Vm, reader: &Object, grammar: Grammar, given: Option<&[u8]>, is_path: bool) -> Result<bool> {
    let path = given.map(|given| not_empty(1, given)).transpose()?.filter(|_| is_path);
    let is_fresh = with_cursor(vm, reader, "Schema must be set prior to reading", |_, cursor| Ok(!cursor.has_started))?;
    let source = if let Some(path) = &path { libxml::read(vm, path.as_bytes())? } else { given.map(Into::into) };
    if given.is_some() && (source.is_none() || !is_fresh) {
        return vm.warning("Schema contains errors").map(|()| false);
    }
    reader
        .state_mut::<Reader>()
        .cursor
        .iter_mut()
        .for_each(|cursor| cursor.grammar = source.clone().map(|source| (grammar, source, path.clone())));
    Ok(true)
}

fn not_empty(position: usize, argument: &[u8]) -> Result<String> {
    if argument.is_empty() { Err(Error::argument(position, "must not be empty")) } else { Ok(text(argument)) }
}

/// Lends the cursor, whose moves may run PHP code.
fn with_cursor<T>(
    vm: &mut Vm,
    object: &Object,
    refusal: &str,
    work: impl FnOnce(&mut Vm, &mut Cursor) -> Result<T>,
) -> Result<T> {
    let mut cursor = object.state_mut::<Reader>().cursor.take().ok_or_else(|| Error::error(refusal))?;
    let outcome = work(vm, &mut cursor);
    object.state_mut::<Reader>().cursor.get_or_insert(cursor);
    outcome
}

fn step(vm: &mut Vm, object: &Object, enters: bool) -> Result<bool> {
    object.state_mut::<Reader>().attribute = None;
    with_cursor(vm, object, "Data must be loaded before reading", |vm, cursor| cursor.advance(vm, enters))
}

/// The current node with all that is in it.
fn whole_node(vm: &mut Vm, object: &Object) -> Result<Option<Node>> {
    if object.state::<Reader>().cursor.is_none() {
        Ok(None)
    } else {
        with_cursor(vm, object, "", |vm, cursor| cursor.complete(vm))
    }
}

/// Each node as a piece of XML that declares its own namespaces.
fn to_xml(nodes: impl Iterator<Item = Node>) -> Vec<u8> {
    nodes.flat_map(|node| node.copy(None, true).to_xml(Style::default())).collect()
}

struct XmlReader;

#[php_class(name = "XMLReader", state = Reader, uncloneable, not_serializable, tentative)]
#[property("attributeCount", virtual, ty = "int")]
#[property("baseURI", virtual, ty = "string")]
#[property("depth", virtual, ty = "int")]
#[property("hasAttributes", virtual, ty = "bool")]
#[property("hasValue", virtual, ty = "bool")]
#[property("isDefault", virtual, ty = "bool")]
#[property("isEmptyElement", virtual, ty = "bool")]
#[property("localName", virtual, ty = "string")]
#[property("name", virtual, ty = "string")]
#[property("namespaceURI", virtual, ty = "string")]
#[property("nodeType", virtual, ty = "int")]
#[property("prefix", virtual, ty = "string")]
#[property("value", virtual, ty = "string")]
#[property("xmlLang", virtual, ty = "string")]
impl XmlReader {
    const NONE: i64 = 0;
    const ELEMENT: i64 = Kind::Element as i64;
    const ATTRIBUTE: i64 = Kind::Attribute as i64;
    const TEXT: i64 = Kind::Text as i64;
    const CDATA: i64 = Kind::CData as i64;
    const ENTITY_REF: i64 = Kind::EntityReference as i64;
    const ENTITY: i64 = 6;
    const PI: i64 = Kind::Instruction as i64;
    const COMMENT: i64 = Kind::Comment as i64;
    const DOC: i64 = Kind::Document as i64;
    const DOC_TYPE: i64 = Kind::Doctype as i64;
    const DOC_FRAGMENT: i64 = Kind::Fragment as i64;
    const NOTATION: i64 = 12;
    const WHITESPACE: i64 = 13;
    const SIGNIFICANT_WHITESPACE: i64 = SIGNIFICANT_WHITESPACE;
    const END_ELEMENT: i64 = END_ELEMENT;
    const END_ENTITY: i64 = 16;
    const XML_DECLARATION: i64 = 17;
    const LOADDTD: i64 = 1;
    const DEFAULTATTRS: i64 = 2;
    const VALIDATE: i64 = 3;
    const SUBST_ENTITIES: i64 = 4;

    #[php(returns = "")]
    fn open(
        vm: &mut Vm,
        this: &Object,
        uri: &[u8],
        #[default(null)] encoding: Option<&[u8]>,
        #[default(0)] flags: i64,
    ) -> Result<Value> {
        not_empty(1, uri)?;
        let parser = new_parser(uri, encoding, flags)?;
        match libxml::open(vm, uri, b"rb")? {
            Some(stream) => Ok(start(this, parser, Some(stream))),
            None => vm.warning("Unable to open source data").map(|()| Value::FALSE),
        }
    }

    #[php(name = "XML", returns = "")]
    fn xml(
        this: &Object,
        source: &[u8],
        #[default(null)] encoding: Option<&[u8]>,
        #[default(0)] flags: i64,
    ) -> Result<Value> {
        not_empty(1, source)?;
        let mut parser = new_parser(b"", encoding, flags)?;
        parser.feed(source, true);
        Ok(start(this, parser, None))
    }

    #[php(firm, returns = "static")]
    fn from_uri(
        vm: &mut Vm,
        class: ClassRef,
        uri: &[u8],
        #[default(null)] encoding: Option<&[u8]>,
        #[default(0)] flags: i64,
    ) -> Result<Object> {
        not_empty(1, uri)?;
        let parser = new_parser(uri, encoding, flags)?;
        let stream = libxml::open(vm, uri, b"rb")?.ok_or_else(|| Error::error("Unable to open source data"))?;
        vm.construct(class, []).inspect(|reader| drop(start(reader, parser, Some(stream))))
    }

    #[php(firm, returns = "static")]
    fn from_string(
        vm: &mut Vm,
        class: ClassRef,
        source: &[u8],
        #[default(null)] encoding: Option<&[u8]>,
        #[default(0)] flags: i64,
    ) -> Result<Object> {
        let reader = vm.construct(class, [])?;
        Self::xml(&reader, source, encoding, flags).map(|_| reader)
    }

    #[php(firm, returns = "static")]
    fn from_stream(
        vm: &mut Vm,
        class: ClassRef,
        stream: &Resource,
        #[default(null)] encoding: Option<&[u8]>,
        #[default(0)] flags: i64,
        #[default(null)] document_uri: Option<&[u8]>,
    ) -> Result<Object> {
        hathi_ext_files::borrow(stream)?;
        let parser = new_parser(document_uri.unwrap_or_default(), encoding, flags)?;
        vm.construct(class, []).inspect(|reader| drop(start(reader, parser, Some(stream.clone()))))
    }

    fn get_parser_property(vm: &mut Vm, this: &Object, property: i64) -> Result<bool> {
        with_cursor(vm, this, NO_PROPERTIES, |_, cursor| Ok(cursor.parser.options & switch(property)? != 0))
    }

    fn set_parser_property(vm: &mut Vm, this: &Object, property: i64, value: bool) -> Result<bool> {
        with_cursor(vm, this, NO_PROPERTIES, |_, cursor| {
            let (options, option) = (&mut cursor.parser.options, switch(property)?);
            *options = if value { *options | option } else { *options & !option };
            Ok(true)
        })
    }

    fn set_schema(vm: &mut Vm, this: &Object, filename: Option<&[u8]>) -> Result<bool> {
        set_grammar(vm, this, Grammar::Schema { flags: 0 }, filename, true)
    }

    #[php(name = "setRelaxNGSchema")]
    fn set_relax_ng_schema(vm: &mut Vm, this: &Object, filename: Option<&[u8]>) -> Result<bool> {
        set_grammar(vm, this, Grammar::RelaxNg, filename, true)
    }

    #[php(name = "setRelaxNGSchemaSource")]
    fn set_relax_ng_schema_source(vm: &mut Vm, this: &Object, source: Option<&[u8]>) -> Result<bool> {
        set_grammar(vm, this, Grammar::RelaxNg, source, false)
    }

    fn is_valid(this: &Object) -> bool {
        this.state::<Reader>().cursor.as_ref().is_some_and(|cursor| cursor.is_valid)
    }

    #[php(hook)]
    fn implied_object(vm: &mut Vm, class: ClassRef, method: &Str) -> Result<Option<Object>> {
        let opens = method.eq_ignore_ascii_case(b"open") || method.eq_ignore_ascii_case(b"xml");
        let reader = opens.then(|| vm.instantiate(class)).transpose()?;
        Ok(reader.inspect(|reader| reader.state_mut::<Reader>().is_implied = true))
    }

    #[php(returns = "true")]
    fn close(this: &Object) -> bool {
        *this.state_mut() = Reader::default();
        true
    }

    fn read(vm: &mut Vm, this: &Object) -> Result<bool> {
        step(vm, this, true)
    }

    fn next(vm: &mut Vm, this: &Object, #[default(null)] name: Option<&Str>) -> Result<bool> {
        while step(vm, this, false)? {
            if name.is_none_or(|name| this.state::<Reader>().property("localName").as_str() == Some(name)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn get_attribute(this: &Object, name: &[u8]) -> Result<Option<String>> {
        not_empty(1, name).map(|name| this.state::<Reader>().get(|_, own| own.is_written(&name)))
    }

    fn get_attribute_no(this: &Object, index: i64) -> Option<String> {
        this.state::<Reader>().get(|own, _| own as i64 == index)
    }

    fn get_attribute_ns(this: &Object, name: &[u8], namespace: &[u8]) -> Result<Option<String>> {
        let (name, uri) = (not_empty(1, name)?, not_empty(2, namespace)?);
        Ok(this.state::<Reader>().get(|_, own| own.is(&uri, &name)))
    }

    fn lookup_namespace(this: &Object, prefix: &[u8]) -> Result<Option<String>> {
        not_empty(1, prefix).map(|prefix| this.state::<Reader>().element()?.namespace_of(&prefix))
    }

    fn move_to_attribute(this: &Object, name: &[u8]) -> Result<bool> {
        not_empty(1, name).map(|name| this.state_mut::<Reader>().move_to(|_, own| own.is_written(&name)))
    }

    fn move_to_attribute_no(this: &Object, index: i64) -> bool {
        let mut reader = this.state_mut::<Reader>();
        reader.attribute = None;
        reader.move_to(|own, _| own as i64 == index)
    }

    fn move_to_attribute_ns(this: &Object, name: &[u8], namespace: &[u8]) -> Result<bool> {
        let (name, uri) = (not_empty(1, name)?, not_empty(2, namespace)?);
        Ok(this.state_mut::<Reader>().move_to(|_, own| own.is(&uri, &name)))
    }

    fn move_to_element(this: &Object) -> bool {
        this.state_mut::<Reader>().attribute.take().is_some()
    }

    fn move_to_first_attribute(this: &Object) -> bool {
        Self::move_to_attribute_no(this, 0)
    }

    fn move_to_next_attribute(this: &Object) -> bool {
        let next = this.state::<Reader>().attribute.map_or(0, |index| index + 1);
        this.state_mut::<Reader>().move_to(|own, _| own == next)
    }

    fn read_inner_xml(vm: &mut Vm, this: &Object) -> Result<Vec<u8>> {
        Ok(to_xml(whole_node(vm, this)?.iter().flat_map(Node::children)))
    }

    fn read_outer_xml(vm: &mut Vm, this: &Object) -> Result<Vec<u8>> {
        Ok(to_xml(whole_node(vm, this)?.into_iter()))
    }

    fn read_string(vm: &mut Vm, this: &Object) -> Result<String> {
        Ok(whole_node(vm, this)?.map(|node| node.text()).unwrap_or_default())
    }

    #[php(or_false, returns = "DOMNode|false")]
    fn expand(
        vm: &mut Vm,
        this: &Object,
        #[ty("?DOMNode")]
        #[default(null)]
        base_node: Option<&Object>,
    ) -> Result<Option<Object>> {
        if let Some(base) = base_node.filter(|base| node_in(base).is_none()) {
            return vm.warning(format!("Couldn't fetch {}", vm.class_of(base))).map(|()| None);
        } else if this.state::<Reader>().cursor.is_none() {
            return Err(Error::error("Data must be loaded before expanding"));
        }
        let (node, document) = (whole_node(vm, this)?, base_node.and_then(node_in).and_then(|base| base.document()));
        match node {
            Some(node) => wrap(vm, node.copy(document.as_ref(), true)).map(Some),
            None => vm.warning("An Error Occurred while expanding").map(|()| None),
        }
    }

    #[php(hook)]
    fn properties(_: &mut Vm, this: &Object, purpose: Purpose, mut shown: Array) -> Result<Array> {
        shown.extend(
            PROPERTIES
                .into_iter()
                .filter(|_| purpose == Purpose::Debug)
                .map(|name| (name, this.state::<Reader>().property(name))),
        );
        Ok(shown)
    }

    #[php(hook)]
    fn claims_property(_: &Vm, _: &Object, name: &Str, _: Option<ClassRef>) -> bool {
        PROPERTIES.iter().any(|own| name == own)
    }

    #[php(hook)]
    fn access(vm: &mut Vm, this: &Object, member: Member, touch: Touch) -> Result<Value> {
        let class = vm.class_of(this);
        let Member::Property(name) = member else {
            return Err(hathi_vm::builtin::not_an_array(class));
        };
        match touch {
            Touch::Fetch(mode) => Ok(as_fetched(this.state::<Reader>().property(&text(name)), mode)),
            Touch::Unset => Err(Error::error(format!("Cannot unset {class}::${name}"))),
            Touch::Enter | Touch::Write(_) => {
                Err(Error::error(format!("Cannot modify readonly property {class}::${name}")))
            }
        }
    }
}

php_exports! {
    classes: XmlReader;
}

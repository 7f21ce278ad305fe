//! `XMLReader`: a cursor over a document, which is parsed whole at the first `read`.

use hathi_vm::builtin::{Member, Touch, as_fetched};
use hathi_vm::prelude::*;

use crate::dom::validation::{self, Grammar};
use crate::dom::{Held, node_in, wrap};
use crate::libxml::{self, Language};
use crate::text;
use crate::tree::{Kind, Name, Node, Style, XML_NAMESPACE, XMLNS_NAMESPACE};

const SIGNIFICANT_WHITESPACE: i64 = 14;
const END_ELEMENT: i64 = 15;
const VALIDATE: i64 = 3;
const SUBST_ENTITIES: i64 = 4;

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
    /// The source, its name and the parser's options, until they are parsed.
    unparsed: Option<(Vec<u8>, String, i64)>,
    is_open: bool,
    node: Option<Held>,
    is_at_end_tag: bool,
    attribute: Option<usize>,
    /// Made for a static call of `open` or `XML`, which then returns it.
    is_implied: bool,
    /// By `setParserProperty`.
    switches: [bool; 4],
    grammar: Option<(Grammar, Vec<u8>, Option<String>)>,
    is_valid: bool,
}

impl Trace for Reader {
    fn trace(&self, _: &mut Tracer) {}
}

impl Reader {
    fn element(&self) -> Option<Node> {
        self.node.as_ref().map(|held| held.node.clone())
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

    fn advance(&mut self, enters: bool) -> bool {
        let Some(node) = self.element() else { return false };
        let enters = enters && !self.is_at_end_tag;
        if enters && node.first_child().is_none() && node.data().has_end_tag {
            (self.is_at_end_tag, self.attribute) = (true, None);
            return true;
        }
        let forward = node.first_child().filter(|_| enters).or_else(|| node.next());
        (self.is_at_end_tag, self.attribute) = (forward.is_none(), None);
        self.node = forward.or_else(|| node.parent().filter(Node::is_element)).map(Held::from);
        self.node.is_some()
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
            "isEmptyElement" => {
                is(|node| node.is_element() && node.first_child().is_none() && !node.data().has_end_tag).into()
            }
            "localName" if !own.local.is_empty() => own.local.into(),
            "localName" | "name" => node.as_ref().map(crate::dom::node_name).unwrap_or_default().into(),
            "namespaceURI" => own.uri.into(),
            "prefix" => own.prefix.into(),
            "nodeType" if is(Node::is_element) && self.is_at_end_tag => END_ELEMENT.into(),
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
fn start(reader: &Object, source: Vec<u8>, name: &[u8], flags: i64) -> Value {
    let opened = Reader { unparsed: Some((source, text(name), flags)), is_open: true, ..Reader::default() };
    if std::mem::replace(&mut *reader.state_mut(), opened).is_implied { reader.clone().into() } else { Value::TRUE }
}

fn switch(property: i64) -> Result<usize> {
    (1..=SUBST_ENTITIES)
        .position(|known| known == property)
        .ok_or_else(|| Error::argument(1, "must be a valid parser property"))
}

/// Has the document validated when it is parsed. `path` says that `given` names a file.
fn set_grammar(vm: &mut Vm, reader: &Object, grammar: Grammar, given: Option<&[u8]>, is_path: bool) -> Result<bool> {
    let Some(given) = given else {
        reader.state_mut::<Reader>().grammar = None;
        return Ok(true);
    };
    let path = Some(not_empty(1, given)?).filter(|_| is_path);
    if reader.state::<Reader>().unparsed.is_none() {
        return Err(Error::error("Schema must be set prior to reading"));
    }
    let source = if is_path { libxml::read(vm, given)? } else { Some(given.into()) };
    let Some(source) = source else { return vm.warning("Schema contains errors").map(|()| false) };
    reader.state_mut::<Reader>().grammar = Some((grammar, source, path));
    Ok(true)
}

fn not_empty(position: usize, argument: &[u8]) -> Result<String> {
    if argument.is_empty() { Err(Error::argument(position, "must not be empty")) } else { Ok(text(argument)) }
}

fn step(vm: &mut Vm, object: &Object, enters: bool) -> Result<bool> {
    if !object.state::<Reader>().is_open {
        return Err(Error::error("Data must be loaded before reading"));
    }
    let Some((source, name, flags)) = object.state_mut::<Reader>().unparsed.take() else {
        return Ok(object.state_mut::<Reader>().advance(enters));
    };
    let substitutes = object.state::<Reader>().switches[switch(SUBST_ENTITIES)?];
    let document = libxml::load(
        vm,
        &source,
        &name,
        Language::Xml,
        if substitutes { flags | libxml::LIBXML_NOENT } else { flags },
    )?;
    let grammar = object.state_mut::<Reader>().grammar.take();
    let validates = object.state::<Reader>().switches[switch(VALIDATE)?];
    let is_valid = match (&document, grammar) {
        (Some(document), Some((grammar, source, path))) => validation::against(vm, document, grammar, &source, path)?,
        (Some(document), None) if validates => validation::against_doctype(vm, document)?,
        _ => false,
    };
    object.state_mut::<Reader>().is_valid = is_valid;
    object.state_mut::<Reader>().node = document.as_ref().and_then(Node::first_child).map(Held::from);
    Ok(document.is_some())
}

/// Each node as a piece of XML that declares its own namespaces.
fn to_xml(nodes: impl Iterator<Item = Node>) -> Vec<u8> {
    nodes.flat_map(|node| node.copy(None, true).to_xml(Style::default())).collect()
}

struct XmlReader;

#[php_class(name = "XMLReader", state = Reader, uncloneable, not_serializable, tentative)]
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
    const VALIDATE: i64 = VALIDATE;
    const SUBST_ENTITIES: i64 = SUBST_ENTITIES;

    #[php(returns = "")]
    fn open(
        vm: &mut Vm,
        this: &Object,
        uri: &[u8],
        #[default(null)] encoding: Option<&[u8]>,
        #[default(0)] flags: i64,
    ) -> Result<Value> {
        not_empty(1, uri)?;
        match hathi_ext_files::read_script(vm, uri)? {
            Ok(source) => decoded(source, encoding).map(|source| start(this, source, uri, flags)),
            Err(_) => vm.warning("Unable to open source data").map(|()| Value::FALSE),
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
        Ok(start(this, decoded(source.into(), encoding)?, b"", flags))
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
        let source = hathi_ext_files::read_script(vm, uri)?.map_err(|_| Error::error("Unable to open source data"))?;
        let source = decoded(source, encoding)?;
        vm.construct(class, []).inspect(|reader| drop(start(reader, source, uri, flags)))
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
        #[ty("")] stream: &Value,
        #[default(null)] encoding: Option<&[u8]>,
        #[default(0)] flags: i64,
        #[default(null)] document_uri: Option<&[u8]>,
    ) -> Result<Object> {
        let source = vm.call_function("stream_get_contents", [stream.clone()])?.into_str().unwrap_or_default();
        let source = decoded(source.to_vec(), encoding)?;
        vm.construct(class, []).inspect(|reader| drop(start(reader, source, document_uri.unwrap_or_default(), flags)))
    }

    fn get_parser_property(this: &Object, property: i64) -> Result<bool> {
        if !this.state::<Reader>().is_open {
            return Err(Error::error("Cannot access parser properties before loading data"));
        }
        Ok(this.state::<Reader>().switches[switch(property)?])
    }

    fn set_parser_property(this: &Object, property: i64, value: bool) -> Result<bool> {
        Self::get_parser_property(this, property)?;
        this.state_mut::<Reader>().switches[switch(property)?] = value;
        Ok(true)
    }

    fn set_schema(vm: &mut Vm, this: &Object, filename: Option<&[u8]>) -> Result<bool> {
        set_grammar(vm, this, Grammar::Schema, filename, true)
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
        this.state::<Reader>().is_valid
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

    fn read_inner_xml(this: &Object) -> Vec<u8> {
        to_xml(this.state::<Reader>().element().iter().flat_map(Node::children))
    }

    fn read_outer_xml(this: &Object) -> Vec<u8> {
        to_xml(this.state::<Reader>().element().into_iter())
    }

    fn read_string(this: &Object) -> String {
        this.state::<Reader>().element().map(|node| node.text()).unwrap_or_default()
    }

    #[php(or_false, returns = "DOMNode|false")]
    fn expand(
        vm: &mut Vm,
        this: &Object,
        #[ty("?DOMNode")]
        #[default(null)]
        base_node: Option<&Object>,
    ) -> Result<Option<Object>> {
        if !this.state::<Reader>().is_open {
            return Err(Error::error("Data must be loaded before expanding"));
        }
        let (node, document) =
            (this.state::<Reader>().element(), base_node.and_then(node_in).and_then(|base| base.document()));
        match node {
            Some(node) => wrap(vm, node.copy(document.as_ref(), true)).map(Some),
            None => vm.warning("An Error Occurred while expanding").map(|()| None),
        }
    }

    #[php(hook)]
    fn claims_property(_: &Vm, _: &Object, name: &Str, _: Option<ClassRef>) -> bool {
        PROPERTIES.iter().any(|own| name == own)
    }

    #[php(hook)]
    fn access(vm: &mut Vm, this: &Object, member: Member, touch: Touch) -> Result<Value> {
        let class = vm.class_of(this);
        let Member::Property(name) = member else {
            return Err(Error::error(format!("Cannot use object of type {class} as array")));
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

/// A source in UTF-8, if the caller names the encoding that it is in and it declares none itself.
fn decoded(source: Vec<u8>, encoding: Option<&[u8]>) -> Result<Vec<u8>> {
    let Some(label) = encoding else { return Ok(source) };
    if label.contains(&0) {
        return Err(Error::argument(2, "must not contain any null bytes"));
    }
    let encoding = encoding_rs::Encoding::for_label(label)
        .ok_or_else(|| Error::argument(2, "must be a valid character encoding"))?;
    let declares = source
        .split(|&byte| byte == b'>')
        .next()
        .is_some_and(|start| start.windows(9).any(|part| part == b"encoding="));
    Ok(if declares { source } else { encoding.decode(&source).0.as_bytes().into() })
}

php_exports! {
    classes: XmlReader;
}

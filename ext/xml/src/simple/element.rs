//! `SimpleXMLElement`, and the functions that make one.

use std::cmp::Ordering;

use hathi_vm::builtin::{Member, Touch};
use hathi_vm::prelude::*;

use super::listing::key;
use super::{Filter, Selection, State, View, first_node, own_text, view_of};
use crate::dom::{node_in, resolve_references};
use crate::libxml::{self, Language};
use crate::text;
use crate::tree::{Kind, Name, Node, Style};
use crate::xpath::{self, Answer};

fn root_view(document: Option<Node>, filter: Filter) -> Option<View> {
    let document = document?;
    document.children().find(Node::is_element).map(|root| View::of(root, filter))
}

fn element_class(vm: &mut Vm, name: Option<&Str>) -> Result<ClassRef> {
    let base = vm.builtin_class("SimpleXMLElement");
    let Some(name) = name else { return Ok(base) };
    let refusal =
        || Error::argument_type(2, format!("must be a class name derived from SimpleXMLElement or null, {name} given"));
    vm.load_class(name)?.filter(|class| class.is_a(base)).ok_or_else(refusal)
}

fn related(vm: &mut Vm, object: &Object, view: Option<View>) -> Result<Option<Object>> {
    let class = vm.class_of(object);
    view.map(|view| view.wrap(vm, class)).transpose()
}

fn selection(vm: &mut Vm, object: &Object, selection: Selection, filter: Filter) -> Result<Option<Object>> {
    let view = view_of(object)?;
    let element = view.first().filter(|node| node.kind() != Kind::Attribute && view.selection != Selection::Attributes);
    related(vm, object, element.map(|element| View { base: element.into(), selection, filter }))
}

/// The first namespace for each prefix.
fn by_prefix(namespaces: impl Iterator<Item = (String, String)>) -> Array {
    let mut array = Array::new();
    for (prefix, uri) in namespaces {
        array.add(key(&prefix), uri);
    }
    array
}

fn current_node(object: &Object) -> Result<Node> {
    object.state::<State>().current.clone().ok_or_else(|| Error::error("Iterator not initialized or already consumed"))
}

struct Element;

#[php_class(name = "SimpleXMLElement", state = State, implements = "Stringable, Countable, RecursiveIterator", not_serializable, tentative)]
impl Element {
    fn __construct(
        vm: &mut Vm,
        this: &Object,
        data: &[u8],
        #[default(0)] options: i64,
        #[name("dataIsURL")]
        #[default(false)]
        data_is_url: bool,
        #[default("")] namespace_or_prefix: &[u8],
        #[default(false)] is_prefix: bool,
    ) -> Result<()> {
        if i32::try_from(options).is_err() {
            return Err(Error::exception("Exception", "is invalid").about_argument(2));
        }
        let document = if data_is_url {
            libxml::load_file(vm, data, Language::Xml, options)
        } else {
            libxml::load(vm, data, "", Language::Xml, options)
        };
        let view = root_view(document?, Filter::new(Some(namespace_or_prefix), is_prefix));
        view.map(|view| view.bind(this))
            .ok_or_else(|| Error::exception("Exception", "String could not be parsed as XML"))
    }

    #[php(returns = "array|false|null")]
    fn xpath(vm: &mut Vm, this: &Object, expression: &[u8]) -> Result<Value> {
        let view = view_of(this)?;
        let Some(context) = view.first().filter(|_| view.selection != Selection::Attributes) else {
            return Ok(Value::NULL);
        };
        let mut namespaces = this.state::<State>().namespaces.clone();
        namespaces.extend(context.namespaces().collect::<Vec<_>>().into_iter().rev());
        let nodes = match xpath::query(vm, expression, &context, &namespaces, xpath::NO_EXTRA)? {
            Some(Answer::Nodes(nodes)) => nodes,
            Some(_) => Vec::new(),
            None => return Ok(Value::FALSE),
        };
        let nodes = nodes.into_iter().filter_map(|node| if node.is_text() { node.parent() } else { Some(node) });
        let class = vm.class_of(this);
        let found = nodes
            .filter(|node| !matches!(node.kind(), Kind::Document | Kind::Namespace))
            .map(|node| View::of(node, Filter::default()).wrap(vm, class).map(Value::from));
        found.collect::<Result<Array>>().map(Value::from)
    }

    #[php(name = "registerXPathNamespace")]
    fn register_xpath_namespace(this: &Object, prefix: &[u8], namespace: &[u8]) -> bool {
        this.state_mut::<State>().namespaces.push((text(prefix), text(namespace)));
        !prefix.is_empty()
    }

    #[php(name = "asXML", alias = "saveXML", returns = "string|bool")]
    fn as_xml(vm: &mut Vm, this: &Object, #[default(null)] filename: Option<&Str>) -> Result<Value> {
        let Some(node) = view_of(this)?.first() else { return Ok(Value::FALSE) };
        let xml =
            node.parent().filter(|parent| parent.kind() == Kind::Document).unwrap_or(node).to_xml(Style::default());
        match filename {
            Some(filename) => Ok(libxml::save(vm, filename, xml)?.is_some().into()),
            None => Ok(xml.into()),
        }
    }

    fn get_namespaces(this: &Object, #[default(false)] recursive: bool) -> Result<Array> {
        let nodes = view_of(this)?
            .first()
            .into_iter()
            .flat_map(|top| top.subtree().take(if recursive { usize::MAX } else { 1 }));
        let names = nodes
            .flat_map(|node| [node.clone()].into_iter().chain(node.attributes()))
            .map(|node| node.data().name.clone());
        Ok(by_prefix(names.filter(|name| !name.uri.is_empty()).map(|name| (name.prefix, name.uri))))
    }

    #[php(or_false)]
    fn get_doc_namespaces(
        this: &Object,
        #[default(false)] recursive: bool,
        #[default(true)] from_root: bool,
    ) -> Result<Option<Array>> {
        let node = view_of(this)?.base.node;
        let top = if from_root {
            node.document().and_then(|document| document.children().find(Node::is_element))
        } else {
            Some(node)
        };
        Ok(top.map(|top| {
            by_prefix(
                top.subtree()
                    .take(if recursive { usize::MAX } else { 1 })
                    .flat_map(|node| node.data().declarations.clone()),
            )
        }))
    }

    #[php(returns = "?SimpleXMLElement")]
    fn children(
        vm: &mut Vm,
        this: &Object,
        #[default(null)] namespace_or_prefix: Option<&[u8]>,
        #[default(false)] is_prefix: bool,
    ) -> Result<Option<Object>> {
        selection(vm, this, Selection::Children, Filter::new(namespace_or_prefix, is_prefix))
    }

    #[php(returns = "?SimpleXMLElement")]
    fn attributes(
        vm: &mut Vm,
        this: &Object,
        #[default(null)] namespace_or_prefix: Option<&[u8]>,
        #[default(false)] is_prefix: bool,
    ) -> Result<Option<Object>> {
        selection(vm, this, Selection::Attributes, Filter::new(namespace_or_prefix, is_prefix))
    }

    #[php(returns = "?SimpleXMLElement")]
    fn add_child(
        vm: &mut Vm,
        this: &Object,
        qualified_name: &[u8],
        #[default(null)] value: Option<&[u8]>,
        #[default(null)] namespace: Option<&[u8]>,
    ) -> Result<Option<Object>> {
        if qualified_name.is_empty() {
            return Err(Error::argument(1, "must not be empty"));
        }
        let view = view_of(this)?;
        let Some(parent) = view.first().filter(Node::is_element) else {
            let reason = if view.selection == Selection::Attributes {
                " to attributes"
            } else {
                ". Parent is not a permanent member of the XML tree"
            };
            return vm
                .warning(format!("Cannot add {}{reason}", if reason.starts_with('.') { "child" } else { "element" }))
                .map(|()| None);
        };
        let written = Name::qualified(&text(qualified_name), text(namespace.unwrap_or_default()));
        let known = parent.namespaces().find(|(_, uri)| *uri == written.uri && !uri.is_empty());
        let name = match (namespace, &known) {
            (None, _) => Name { local: written.local, ..parent.data().name.clone() },
            (_, Some((prefix, _))) => Name { prefix: prefix.clone(), ..written },
            _ if written.uri.is_empty() => Name::plain(written.local),
            _ => written,
        };
        let child = Node::new(Kind::Element, name.clone(), String::new(), parent.document().as_ref());
        if namespace.is_some() && known.is_none() {
            child.declare(&name.prefix, &name.uri);
        }
        child.set_text(resolve_references(&text(value.unwrap_or_default())));
        parent.insert(&child, None);
        view.bind(this);
        related(vm, this, Some(View::of(child, Filter { namespace: name.prefix, is_prefix: true })))
    }

    fn add_attribute(
        vm: &mut Vm,
        this: &Object,
        qualified_name: &[u8],
        value: &[u8],
        #[default(null)] namespace: Option<&[u8]>,
    ) -> Result<()> {
        if qualified_name.is_empty() {
            return Err(Error::argument(1, "must not be empty"));
        }
        let view = view_of(this)?;
        let Some(element) = view.first().and_then(|node| node.lineage().find(Node::is_element)) else {
            return vm.warning("Unable to locate parent Element");
        };
        let name = Name::qualified(&text(qualified_name), text(namespace.unwrap_or_default()));
        if name.prefix.is_empty() && !name.uri.is_empty() {
            return vm.warning("Attribute requires prefix for namespace");
        }
        if element.attribute(|own| own.is(&name.uri, &name.local)).is_some() {
            return vm.warning("Attribute already exists");
        }
        element.add_attribute(
            if name.uri.is_empty() { Name::plain(name.local) } else { element.attribute_name(name) },
            text(value),
        );
        view.bind(this);
        Ok(())
    }

    fn get_name(this: &Object) -> Result<String> {
        Ok(view_of(this)?
            .first()
            .map(|node| if node.kind() == Kind::Comment { "comment".into() } else { node.data().name.local.clone() })
            .unwrap_or_default())
    }

    #[php(name = "__toString", firm)]
    fn to_string(this: &Object) -> Str {
        Str::new(first_node(this).map(|node| own_text(&node)).unwrap_or_default().as_bytes())
    }

    fn count(this: &Object) -> Result<usize> {
        Ok(view_of(this)?.items().count())
    }

    fn rewind(this: &Object) -> Result<()> {
        view_of(this).map(|view| this.state_mut::<State>().current = view.items().next())
    }

    fn valid(this: &Object) -> bool {
        current_node(this).is_ok()
    }

    #[php(returns = "SimpleXMLElement")]
    fn current(vm: &mut Vm, this: &Object) -> Result<Object> {
        view_of(this)?.select(current_node(this)?, Selection::Node).wrap(vm, vm.class_of(this))
    }

    fn key(this: &Object) -> Result<String> {
        Ok(current_node(this)?.data().name.local.clone())
    }

    fn next(this: &Object) -> Result<()> {
        let next = current_node(this).ok().zip(Some(view_of(this)?)).and_then(|(current, view)| view.after(&current));
        this.state_mut::<State>().current = next;
        Ok(())
    }

    fn has_children(this: &Object) -> bool {
        current_node(this).is_ok_and(|current| current.children().any(|child| child.is_element()))
    }

    #[php(returns = "?SimpleXMLElement")]
    fn get_children(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        Self::valid(this).then(|| Self::current(vm, this)).transpose()
    }

    #[php(hook)]
    fn claims_property(_: &Vm, _: &Object, _: &Str, _: Option<ClassRef>) -> bool {
        true
    }

    #[php(hook)]
    fn access(vm: &mut Vm, this: &Object, member: Member, touch: Touch) -> Result<Value> {
        super::access::access(vm, this, member, touch)
    }

    #[php(hook)]
    fn numeric_text(this: &Object) -> Str {
        Self::to_string(this)
    }

    #[php(hook)]
    fn properties(vm: &mut Vm, this: &Object, _: Purpose, stored: Array) -> Result<Array> {
        view_of(this).map_or(Ok(stored), |view| view.listing(vm, vm.class_of(this)))
    }

    #[php(hook)]
    fn compare(_: &mut Vm, left: &Object, right: &Object) -> Result<Option<Ordering>> {
        let base =
            |object: &Object| object.state_cell::<State>()?.borrow().view.as_ref().map(|view| view.base.node.clone());
        Ok(Some(if base(left) == base(right) { Ordering::Equal } else { Ordering::Greater }))
    }

    #[php(hook)]
    fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
        let Ok(view) = view_of(original) else { return Ok(()) };
        let node = &view.base.node;
        // The root is copied with its document.
        let document =
            node.parent().filter(|parent| parent.kind() == Kind::Document).map(|document| document.copy(None, true));
        let root = document.as_ref().and_then(|document| document.children().find(Node::is_element));
        view.select(root.unwrap_or_else(|| node.copy(node.document().as_ref(), true)), view.selection.clone())
            .bind(copy);
        Ok(())
    }
}

#[php_class(name = "SimpleXMLIterator", stateless, extends = "SimpleXMLElement")]
struct ElementIterator;

#[php_function(or_false, returns = "SimpleXMLElement|false")]
fn simplexml_load_string(
    vm: &mut Vm,
    data: &[u8],
    #[default("SimpleXMLElement", "SimpleXMLElement::class")] class_name: Option<&Str>,
    #[default(0)] options: i64,
    #[default("")] namespace_or_prefix: &[u8],
    #[default(false)] is_prefix: bool,
) -> Result<Option<Object>> {
    let class = element_class(vm, class_name)?;
    let document = if data.is_empty() { None } else { libxml::load(vm, data, "", Language::Xml, options)? };
    root_view(document, Filter::new(Some(namespace_or_prefix), is_prefix)).map(|view| view.wrap(vm, class)).transpose()
}

#[php_function(or_false, returns = "SimpleXMLElement|false")]
fn simplexml_load_file(
    vm: &mut Vm,
    filename: &[u8],
    #[default("SimpleXMLElement", "SimpleXMLElement::class")] class_name: Option<&Str>,
    #[default(0)] options: i64,
    #[default("")] namespace_or_prefix: &[u8],
    #[default(false)] is_prefix: bool,
) -> Result<Option<Object>> {
    let (class, document) = (element_class(vm, class_name)?, libxml::load_file(vm, filename, Language::Xml, options)?);
    root_view(document, Filter::new(Some(namespace_or_prefix), is_prefix)).map(|view| view.wrap(vm, class)).transpose()
}

#[php_function(returns = "?SimpleXMLElement")]
fn simplexml_import_dom(
    vm: &mut Vm,
    node: &Object,
    #[default("SimpleXMLElement", "SimpleXMLElement::class")] class_name: Option<&Str>,
) -> Result<Option<Object>> {
    let class = element_class(vm, class_name)?;
    let node = node_in(node)
        .or_else(|| first_node(node))
        .ok_or_else(|| Error::argument_type(1, "must be a valid XML node"))?;
    let view = match node.kind() {
        _ if node.document().is_none() => {
            return vm.warning("Imported Node must have associated Document").map(|()| None);
        }
        Kind::Document => root_view(Some(node), Filter::default()),
        kind => (kind == Kind::Element).then(|| View::of(node, Filter::default())),
    };
    match view {
        Some(view) => view.wrap(vm, class).map(Some),
        None => vm.warning("Invalid Nodetype to import").map(|()| None),
    }
}

php_exports! {
    functions: simplexml_load_file, simplexml_load_string, simplexml_import_dom;
    classes: Element, ElementIterator;
}

//! `DOMNode`.

use hathi_vm::builtin::{Member, Touch};
use hathi_vm::prelude::*;

use super::mutation::{insert, merge_texts, takes_children};
use super::{Fault, Handle, bind, checked, node_in, node_of, properties, wrap};
use crate::tree::{Canonical, Kind, Node};
use crate::xpath::{self, Answer};
use crate::{libxml, text};

const DISCONNECTED: i64 = 1;
const PRECEDING: i64 = 2;
const FOLLOWING: i64 = 4;
const CONTAINS: i64 = 8;
const CONTAINED_BY: i64 = 16;
const IMPLEMENTATION_SPECIFIC: i64 = 32;

fn path_step(node: &Node) -> String {
    let test = |node: &Node| match node.kind() {
        Kind::Element if node.data().name.prefix.is_empty() && !node.data().name.uri.is_empty() => "*".into(),
        Kind::Attribute => format!("@{}", node.data().name),
        Kind::Text | Kind::CData => "text()".into(),
        Kind::Comment => "comment()".into(),
        Kind::Instruction => format!("processing-instruction('{}')", node.data().name),
        _ => node.data().name.to_string(),
    };
    let own = test(node);
    let is_alike = |other: &Node| {
        if own == "*" { other.is_element() } else { other.kind() != Kind::Doctype && test(other) == own }
    };
    let before = node.preceding().filter(is_alike).count();
    if before > 0 || node.following().any(|other| is_alike(&other)) {
        format!("/{own}[{}]", before + 1)
    } else {
        format!("/{own}")
    }
}

/// Whether two nodes are equal, apart from their children.
fn is_alike(left: &Node, right: &Node) -> bool {
    let (own, other) = (left.data(), right.data());
    let has = |attribute: &Node| {
        right
            .attribute(|name| name.is(&attribute.data().name.uri, &attribute.data().name.local))
            .is_some_and(|other| other.text() == attribute.text())
    };
    (own.kind, &own.name, &own.value, own.declarations.len())
        == (other.kind, &other.name, &other.value, other.declarations.len())
        && own.declarations.iter().all(|declaration| other.declarations.contains(declaration))
        && (left.attributes().len(), left.children().count()) == (right.attributes().len(), right.children().count())
        && left.attributes().iter().all(has)
}

/// `xpath` comes with its position among the arguments.
fn canonicalize(
    vm: &mut Vm,
    node: &Node,
    mut style: Canonical,
    xpath: Option<(usize, &Array)>,
    prefixes: Option<&Array>,
) -> Result<String> {
    let document = node.document().ok_or_else(|| Error::error("Node must be associated with a document"))?;
    let texts = |list: &Array| {
        list.iter()
            .filter_map(|(key, value)| Some((key.into_str().to_string(), text(value.deref_value().as_str()?))))
            .collect::<Vec<_>>()
    };
    if let Some((position, options)) = xpath {
        let query =
            options.get("query").ok_or_else(|| Error::argument(position, "must have a \"query\" key"))?.deref_value();
        let wrong = || {
            Error::argument_type(
                position,
                format!("\"query\" option must be a string, {} given", vm.value_name(&query)),
            )
        };
        let query = query.as_str().ok_or_else(wrong)?;
        let namespaces = options.get("namespaces").and_then(|list| list.deref_value().into_array()).unwrap_or_default();
        let Some(Answer::Nodes(nodes)) = xpath::query(vm, query, node, &texts(&namespaces), xpath::NO_EXTRA)? else {
            return Err(Error::error("XPath query did not return a nodeset"));
        };
        style.chosen = Some(nodes);
    }
    if prefixes.is_some() && !style.is_exclusive {
        vm.notice("Inclusive namespace prefixes only allowed in exclusive mode.")?;
    }
    style.inclusive = prefixes.map(texts).into_iter().flatten().map(|(_, prefix)| prefix).collect();
    Ok(if node.root() != document {
        String::new()
    } else {
        style.write(if style.chosen.is_some() { &document } else { node })
    })
}

struct ParentNode;

#[php_class(name = "DOMParentNode", interface)]
impl ParentNode {
    fn append(this: &Object, #[ty("")] nodes: &[Value]);
    fn prepend(this: &Object, #[ty("")] nodes: &[Value]);
    fn replace_children(this: &Object, #[ty("")] nodes: &[Value]);
}

struct ChildNode;

#[php_class(name = "DOMChildNode", interface)]
impl ChildNode {
    fn remove(this: &Object);
    fn before(this: &Object, #[ty("")] nodes: &[Value]);
    fn after(this: &Object, #[ty("")] nodes: &[Value]);
    fn replace_with(this: &Object, #[ty("")] nodes: &[Value]);
}

pub(super) struct DomNode;

#[php_class(name = "DOMNode", state = Handle, tentative)]
impl DomNode {
    const DOCUMENT_POSITION_DISCONNECTED: i64 = DISCONNECTED;
    const DOCUMENT_POSITION_PRECEDING: i64 = PRECEDING;
    const DOCUMENT_POSITION_FOLLOWING: i64 = FOLLOWING;
    const DOCUMENT_POSITION_CONTAINS: i64 = CONTAINS;
    const DOCUMENT_POSITION_CONTAINED_BY: i64 = CONTAINED_BY;
    const DOCUMENT_POSITION_IMPLEMENTATION_SPECIFIC: i64 = IMPLEMENTATION_SPECIFIC;

    #[php(returns = "")]
    fn append_child(vm: &mut Vm, this: &Object, #[ty("DOMNode")] node: &Object) -> Result<Value> {
        Self::insert_before(vm, this, node, None)
    }

    #[php(returns = "")]
    fn insert_before(
        vm: &mut Vm,
        this: &Object,
        #[ty("DOMNode")] node: &Object,
        #[ty("?DOMNode")]
        #[default(null)]
        child: Option<&Object>,
    ) -> Result<Value> {
        let (parent, new) = (node_of(vm, this)?, node_of(vm, node)?);
        let first = if new.kind() == Kind::Fragment { new.first_child() } else { Some(new.clone()) };
        let Some(first) = first.filter(|_| takes_children(&parent)) else {
            return if takes_children(&parent) {
                vm.warning("Document Fragment is empty").map(|()| Value::FALSE)
            } else {
                Ok(Value::FALSE)
            };
        };
        let outcome = insert(&parent, &new, child.map(|child| node_of(vm, child)).transpose()?.as_ref());
        checked(vm, &parent, outcome)?.map_or(Ok(Value::FALSE), |()| wrap(vm, first).map(Value::from))
    }

    #[php(returns = "", or_false)]
    fn remove_child(vm: &mut Vm, this: &Object, #[ty("DOMNode")] child: &Object) -> Result<Option<Object>> {
        let parent = node_of(vm, this)?;
        let found = Some(node_of(vm, child)?).filter(|node| {
            node.parent().as_ref() == Some(&parent) && !matches!(node.kind(), Kind::Attribute | Kind::Entity)
        });
        Ok(checked(vm, &parent, found.ok_or(Fault::NotFound))?.inspect(Node::detach).map(|_| child.clone()))
    }

    #[php(returns = "")]
    fn replace_child(
        vm: &mut Vm,
        this: &Object,
        #[ty("DOMNode")] node: &Object,
        #[ty("DOMNode")] child: &Object,
    ) -> Result<Object> {
        let (new, old) = (node_of(vm, node)?, node_of(vm, child)?);
        if new.kind() == Kind::Attribute {
            return Err(Fault::Hierarchy.into());
        }
        insert(&node_of(vm, this)?, &new, Some(&old))?;
        if new != old {
            old.detach();
        }
        Ok(child.clone())
    }

    #[php(name = "C14N", or_false)]
    fn canonical(
        vm: &mut Vm,
        this: &Object,
        #[default(false)] exclusive: bool,
        #[default(false)] with_comments: bool,
        #[default(null)] xpath: Option<&Array>,
        #[default(null)] ns_prefixes: Option<&Array>,
    ) -> Result<Option<String>> {
        let style = Canonical { is_exclusive: exclusive, with_comments, ..Canonical::default() };
        canonicalize(vm, &node_of(vm, this)?, style, xpath.map(|query| (3, query)), ns_prefixes).map(Some)
    }

    #[php(name = "C14NFile", or_false)]
    fn canonical_file(
        vm: &mut Vm,
        this: &Object,
        uri: &Str,
        #[default(false)] exclusive: bool,
        #[default(false)] with_comments: bool,
        #[default(null)] xpath: Option<&Array>,
        #[default(null)] ns_prefixes: Option<&Array>,
    ) -> Result<Option<i64>> {
        let style = Canonical { is_exclusive: exclusive, with_comments, ..Canonical::default() };
        let xml = canonicalize(vm, &node_of(vm, this)?, style, xpath.map(|query| (4, query)), ns_prefixes)?;
        libxml::save(vm, uri, xml.into())
    }

    #[php(returns = "")]
    fn clone_node(vm: &mut Vm, this: &Object, #[default(false)] deep: bool) -> Result<Object> {
        let node = node_of(vm, this)?;
        wrap(vm, node.copy(node.document().as_ref(), deep))
    }

    fn get_line_no(vm: &mut Vm, this: &Object) -> Result<i64> {
        let node = node_of(vm, this)?;
        let element = node.lineage().find(|node| node.data().line > 0);
        Ok(element.map_or(0, |element| element.data().line.into()))
    }

    fn get_node_path(vm: &mut Vm, this: &Object) -> Result<Option<String>> {
        let node = node_of(vm, this)?;
        let steps: Vec<_> =
            node.lineage().filter(|node| node.kind() != Kind::Document).map(|node| path_step(&node)).collect();
        Ok(Some(if steps.is_empty() { "/".into() } else { steps.into_iter().rev().collect() })
            .filter(|_| node.kind() != Kind::Fragment))
    }

    fn has_attributes(vm: &mut Vm, this: &Object) -> Result<bool> {
        Ok(node_of(vm, this)?.attribute(|_| true).is_some())
    }

    fn has_child_nodes(vm: &mut Vm, this: &Object) -> Result<bool> {
        node_of(vm, this).inspect(Node::expose_children).map(|node| node.first_child().is_some())
    }

    fn is_default_namespace(vm: &mut Vm, this: &Object, namespace: &[u8]) -> Result<bool> {
        Ok(node_of(vm, this)?.namespace_of("") == Some(text(namespace)))
    }

    fn is_same_node(this: &Object, #[ty("DOMNode")] other_node: &Object) -> bool {
        this == other_node
    }

    #[php(firm)]
    fn is_equal_node(vm: &mut Vm, this: &Object, #[ty("?DOMNode")] other_node: Option<&Object>) -> Result<bool> {
        let node = node_of(vm, this)?;
        Ok(other_node
            .and_then(node_in)
            .is_some_and(|other| node.subtree().zip(other.subtree()).all(|(left, right)| is_alike(&left, &right))))
    }

    fn is_supported(_this: &Object, feature: &[u8], version: &[u8]) -> bool {
        super::document::Implementation::has_feature(_this, feature, version)
    }

    #[php(name = "lookupNamespaceURI")]
    fn lookup_namespace_uri(vm: &mut Vm, this: &Object, prefix: Option<&[u8]>) -> Result<Option<String>> {
        Ok(node_of(vm, this)?.namespace_of(&text(prefix.unwrap_or_default())))
    }

    fn lookup_prefix(vm: &mut Vm, this: &Object, namespace: &[u8]) -> Result<Option<String>> {
        Ok(node_of(vm, this)?.prefix_of(&text(namespace)))
    }

    pub(super) fn normalize(vm: &mut Vm, this: &Object) -> Result<()> {
        node_of(vm, this)
            .map(|node| node.subtree().filter(Node::holds_children).collect::<Vec<_>>().iter().for_each(merge_texts))
    }

    #[php(firm)]
    fn contains(
        vm: &mut Vm,
        this: &Object,
        #[ty("DOMNode|DOMNameSpaceNode|null")] other: Option<&Object>,
    ) -> Result<bool> {
        let node = node_of(vm, this)?;
        Ok(other.and_then(node_in).is_some_and(|other| other.lineage().any(|ancestor| ancestor == node)))
    }

    /// The options are about shadow roots, which this DOM has none of.
    #[php(firm, returns = "DOMNode")]
    fn get_root_node(vm: &mut Vm, this: &Object, #[default(null)] _options: Option<&Array>) -> Result<Object> {
        let root = node_of(vm, this)?.root();
        wrap(vm, root)
    }

    #[php(firm)]
    fn compare_document_position(vm: &mut Vm, this: &Object, #[ty("DOMNode")] other: &Object) -> Result<i64> {
        let (node, other) = (node_of(vm, this)?, node_of(vm, other)?);
        let mut in_order = node.root().subtree().flat_map(|node| {
            [node.clone()].into_iter().chain(node.attributes()).chain(super::lists::declared(&node, Kind::Entity))
        });
        Ok(match () {
            () if node == other => 0,
            () if node.root() != other.root() => {
                DISCONNECTED
                    | IMPLEMENTATION_SPECIFIC
                    | if other.address() < node.address() { PRECEDING } else { FOLLOWING }
            }
            () if node.lineage().any(|ancestor| ancestor == other) => CONTAINS | PRECEDING,
            () if other.lineage().any(|ancestor| ancestor == node) => CONTAINED_BY | FOLLOWING,
            () if node.kind() == Kind::Attribute
                && other.kind() == Kind::Attribute
                && node.parent() == other.parent() =>
            {
                IMPLEMENTATION_SPECIFIC
                    | if in_order.find(|found| *found == node || *found == other) == Some(other.clone()) {
                        PRECEDING
                    } else {
                        FOLLOWING
                    }
            }
            () if in_order.find(|found| *found == node || *found == other) == Some(other.clone()) => PRECEDING,
            () => FOLLOWING,
        })
    }

    #[php(firm)]
    fn __sleep(vm: &mut Vm, this: &Object) -> Result<Array> {
        let unless = "unless serialization methods are implemented in a subclass";
        Err(Error::exception("Exception", format!("Serialization of '{}' is not allowed, {unless}", vm.class_of(this))))
    }

    #[php(firm)]
    fn __wakeup(vm: &mut Vm, this: &Object) -> Result<()> {
        let unless = "unless unserialization methods are implemented in a subclass";
        Err(Error::exception(
            "Exception",
            format!("Unserialization of '{}' is not allowed, {unless}", vm.class_of(this)),
        ))
    }

    #[php(hook)]
    fn claims_property(vm: &Vm, this: &Object, name: &Str, _: Option<ClassRef>) -> bool {
        properties::find(vm.class_of(this), name).is_some()
    }

    #[php(hook)]
    fn access(vm: &mut Vm, this: &Object, member: Member, touch: Touch) -> Result<Value> {
        match member {
            Member::Property(name) => properties::access(vm, this, name, touch),
            Member::Element(_) => Err(hathi_vm::builtin::not_an_array(vm.class_of(this))),
        }
    }

    #[php(hook)]
    fn properties(vm: &mut Vm, this: &Object, purpose: Purpose, mut shown: Array) -> Result<Array> {
        let Some(node) = node_in(this).filter(|_| purpose == Purpose::Debug) else { return Ok(shown) };
        for name in properties::names(vm.class_of(this)) {
            let value = properties::read(vm, &node, name)?;
            shown.set(name, if value.as_object().is_some() { "(object value omitted)".into() } else { value });
        }
        Ok(shown)
    }

    #[php(hook)]
    fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
        node_in(original).inspect(|node| bind(copy, node.copy(node.document().as_ref(), true)));
        Ok(())
    }
}

struct NamespaceNode;

#[php_class(name = "DOMNameSpaceNode", state = Handle)]
impl NamespaceNode {
    fn __sleep(vm: &mut Vm, this: &Object) -> Result<Array> {
        DomNode::__sleep(vm, this)
    }

    fn __wakeup(vm: &mut Vm, this: &Object) -> Result<()> {
        DomNode::__wakeup(vm, this)
    }

    #[php(hook)]
    fn claims_property(vm: &Vm, this: &Object, name: &Str, scope: Option<ClassRef>) -> bool {
        DomNode::claims_property(vm, this, name, scope)
    }

    #[php(hook)]
    fn access(vm: &mut Vm, this: &Object, member: Member, touch: Touch) -> Result<Value> {
        DomNode::access(vm, this, member, touch)
    }

    #[php(hook)]
    fn properties(vm: &mut Vm, this: &Object, purpose: Purpose, shown: Array) -> Result<Array> {
        DomNode::properties(vm, this, purpose, shown)
    }

    #[php(hook)]
    fn clone(_: &mut Vm, original: &Object, copy: &Object) -> Result<()> {
        let again = |node: Node| Some(node.parent()?.namespace_node(&node.data().name.local, &node.text()));
        node_in(original).and_then(again).into_iter().for_each(|node| bind(copy, node));
        Ok(())
    }
}

php_exports! {
    classes: DomNode, NamespaceNode, ParentNode, ChildNode;
}

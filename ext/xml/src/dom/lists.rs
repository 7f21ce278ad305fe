//! `DOMNodeList` and `DOMNamedNodeMap`, which follow changes to the tree.

use hathi_vm::builtin::{Member, Touch, as_fetched};
use hathi_vm::prelude::*;

use super::{Held, node_of, wrap_optional};
use crate::text;
use crate::tree::{Kind, Node, Revision};

pub(super) enum Source {
    Children(Held),
    Attributes(Held),
    /// The entities or the notations of a document type.
    Declared(Held, Kind),
    /// The elements below a node; `*` stands for any namespace or name, and `None` for any namespace with the name as written.
    Tags {
        top: Held,
        uri: Option<String>,
        name: String,
    },
    Fixed(Vec<Held>),
}

#[derive(Default, Trace)]
struct List {
    #[trace(skip)]
    source: Option<Source>,
    /// The nodes, and the revision of the document at which they were listed.
    #[trace(skip)]
    listed: (Vec<Node>, Option<Revision>),
}

pub(super) fn declared(doctype: &Node, kind: Kind) -> Vec<Node> {
    let all = doctype.data().details.as_ref().map(|details| details.declared.clone());
    all.into_iter().flatten().filter(|node| node.kind() == kind).collect()
}

impl List {
    fn nodes(&mut self) -> &[Node] {
        let revision = match &self.source {
            Some(Source::Children(held) | Source::Attributes(held)) => held.node.revision(),
            Some(Source::Tags { top, .. }) => top.node.element_revision(),
            _ => Some((0, 0)),
        };
        if revision.is_none() || revision != self.listed.1 {
            self.listed = (self.source.as_ref().map(Source::list).unwrap_or_default(), revision);
        }
        &self.listed.0
    }
}

impl Source {
    fn list(&self) -> Vec<Node> {
        match self {
            Source::Children(parent) => parent.node.children().collect(),
            Source::Attributes(element) => element.node.attributes(),
            Source::Declared(doctype, kind) => declared(&doctype.node, *kind),
            Source::Fixed(nodes) => nodes.iter().map(|held| held.node.clone()).collect(),
            Source::Tags { top, uri, name } => {
                let fits = |element: &Node| {
                    let own = &element.data().name;
                    (name == "*" || own.local == *name)
                        && uri.as_ref().is_none_or(|uri| uri == "*" || crate::tree::same(uri, &own.uri))
                };
                top.node.subtree().skip(1).filter(|node| node.is_element() && fits(node)).collect()
            }
        }
    }
}

pub(super) fn new_list(vm: &mut Vm, source: Source) -> Result<Object> {
    let class = vm.builtin_class(if matches!(source, Source::Attributes(_) | Source::Declared(..)) {
        "DOMNamedNodeMap"
    } else {
        "DOMNodeList"
    });
    let list = vm.instantiate(class)?;
    list.state_mut::<List>().source = Some(source);
    Ok(list)
}

pub(super) fn by_tag_name(vm: &mut Vm, top: &Object, name: &[u8]) -> Result<Object> {
    hathi_ext_files::path_argument(1, name)?;
    new_list(vm, Source::Tags { top: node_of(vm, top)?.into(), uri: None, name: text(name) })
}

pub(super) fn by_namespace(vm: &mut Vm, top: &Object, uri: Option<&[u8]>, name: &[u8]) -> Result<Object> {
    hathi_ext_files::path_argument(1, uri.unwrap_or_default()).and(hathi_ext_files::path_argument(2, name))?;
    new_list(
        vm,
        Source::Tags { top: node_of(vm, top)?.into(), uri: Some(text(uri.unwrap_or_default())), name: text(name) },
    )
}

fn node_at(list: &Object, index: i64) -> Option<Node> {
    list.state_mut::<List>().nodes().get(usize::try_from(index).ok()?).cloned()
}

fn find(list: &Object, fits: impl Fn(&crate::tree::Name) -> bool) -> Option<Node> {
    list.state_mut::<List>().nodes().iter().find(|node| fits(&node.data().name)).cloned()
}

fn is_map(list: &Object) -> bool {
    matches!(list.state::<List>().source, Some(Source::Attributes(_) | Source::Declared(..)))
}

fn length(list: &Object) -> i64 {
    list.state_mut::<List>().nodes().len() as i64
}

fn touch_list(vm: &mut Vm, list: &Object, member: Member, touch: Touch) -> Result<Value> {
    let class = vm.class_of(list);
    let value = match (member, touch) {
        (Member::Property(_), Touch::Write(_) | Touch::Unset) => {
            return Err(Error::error(format!("Cannot modify readonly property {class}::$length")));
        }
        (_, Touch::Write(_) | Touch::Unset) => {
            return Err(hathi_vm::builtin::not_an_array(class));
        }
        (Member::Element(None), _) => return Err(Error::error(format!("Cannot access {class} without offset"))),
        (Member::Property(_), _) => length(list).into(),
        (Member::Element(Some(key)), _) => {
            let node = match key.as_str().filter(|name| hathi_ops::numeric(name).is_none()) {
                Some(name) => find(list, |own| own.is_written(&text(name))).filter(|_| is_map(list)),
                None => match vm.to_int(key)? {
                    index if is_map(list) && i32::try_from(index).is_err() | (index < 0) => {
                        return Err(Error::value_error(format!("must be between 0 and {}", i32::MAX)));
                    }
                    index => node_at(list, index),
                },
            };
            wrap_optional(vm, node)?.into()
        }
    };
    Ok(if let Touch::Fetch(mode) = touch { as_fetched(value, mode) } else { value })
}

macro_rules! list_class {
    ($name:ident, $php_name:literal, { $($own:tt)* }) => {
        struct $name;

        #[php_class(name = $php_name, state = List, implements = "IteratorAggregate, Countable", uncloneable, not_serializable, tentative)]
        impl $name {
            $($own)*

            #[php(returns = "")]
            fn item(vm: &mut Vm, this: &Object, index: i64) -> Result<Option<Object>> {
                wrap_optional(vm, node_at(this, index))
            }

            fn count(this: &Object) -> i64 {
                length(this)
            }

            #[php(firm, returns = "Iterator")]
            fn get_iterator(vm: &mut Vm, this: &Object) -> Result<Object> {
                let class = vm.builtin_class("DOMListIterator");
                let iterator = vm.instantiate(class)?;
                iterator.state_mut::<ListIterator>().list.set(this.clone());
                ListIterator::rewind(&iterator);
                Ok(iterator)
            }

            #[php(hook)]
            fn claims_property(_: &Vm, _: &Object, name: &Str, _: Option<ClassRef>) -> bool {
                *name == "length"
            }

            #[php(hook)]
            fn access(vm: &mut Vm, this: &Object, member: Member, touch: Touch) -> Result<Value> {
                touch_list(vm, this, member, touch)
            }

            #[php(hook)]
            fn properties(_: &mut Vm, this: &Object, purpose: Purpose, mut shown: Array) -> Result<Array> {
                shown.extend((purpose == Purpose::Debug).then(|| ("length", length(this))));
                Ok(shown)
            }
        }
    };
}

list_class!(NodeList, "DOMNodeList", {});

list_class!(NamedNodeMap, "DOMNamedNodeMap", {
    #[php(returns = "?DOMNode")]
    fn get_named_item(vm: &mut Vm, this: &Object, qualified_name: &[u8]) -> Result<Option<Object>> {
        wrap_optional(vm, find(this, |name| name.local.as_bytes() == qualified_name))
    }

    #[php(name = "getNamedItemNS", returns = "?DOMNode")]
    fn get_named_item_ns(
        vm: &mut Vm,
        this: &Object,
        namespace: Option<&[u8]>,
        local_name: &[u8],
    ) -> Result<Option<Object>> {
        wrap_optional(vm, find(this, |name| name.is(&text(namespace.unwrap_or_default()), &text(local_name))))
    }
});

#[derive(Default, Trace)]
struct ListIterator {
    list: Slot,
    index: i64,
    #[trace(skip)]
    node: Option<Node>,
}

#[php_class(name = "DOMListIterator", final, implements = "Iterator", uncloneable, not_serializable)]
impl ListIterator {
    fn current(vm: &mut Vm, this: &Object) -> Result<Option<Object>> {
        let node = this.state::<Self>().node.clone();
        wrap_optional(vm, node)
    }

    fn key(this: &Object) -> Value {
        let state = this.state::<Self>();
        let named = state.node.as_ref().filter(|_| state.list.peek().as_object().is_some_and(is_map));
        named.map_or(state.index.into(), |attribute| attribute.data().name.local.as_str().into())
    }

    /// Children are followed by their links, so a loop ends at one that it has removed.
    fn next(this: &Object) {
        let mut state = this.state_mut::<Self>();
        let Some(list) = state.list.get().into_object() else { return };
        state.index += 1;
        let follows_links = matches!(list.state::<List>().source, Some(Source::Children(_)));
        state.node = if follows_links { state.node.as_ref().and_then(Node::next) } else { node_at(&list, state.index) };
    }

    fn valid(this: &Object) -> bool {
        this.state::<Self>().node.is_some()
    }

    fn rewind(this: &Object) {
        let mut state = this.state_mut::<Self>();
        (state.index, state.node) = (0, state.list.get().into_object().and_then(|list| node_at(&list, 0)));
    }
}

php_exports! {
    classes: NodeList, NamedNodeMap, ListIterator;
}

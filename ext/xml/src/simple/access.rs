//! `$element->child`, `$element['attribute']` and `$elements[0]`.

use hathi_bytecode::Fetch;
use hathi_vm::builtin::{Member, Touch, as_fetched};
use hathi_vm::prelude::{ClassRef, Error, Object, Result, Value, Vm};

use super::{Selection, State, View, own_text, view_of};
use crate::text;
use crate::tree::{Kind, Name, Node};

enum Target {
    Child(String),
    Attribute(String),
    Index(usize),
    Next,
}

impl View {
    fn target(&self, vm: &mut Vm, member: Member) -> Result<Target> {
        Ok(match member {
            Member::Property(name) if self.selection == Selection::Attributes => Target::Attribute(text(name)),
            Member::Property(name) => Target::Child(text(name)),
            Member::Element(None) => Target::Next,
            Member::Element(Some(key)) => match key.as_int() {
                Some(index) => Target::Index(usize::try_from(index).unwrap_or(usize::MAX)),
                None => Target::Attribute(text(&vm.to_str(key)?)),
            },
        })
    }

    fn attribute_owner(&self) -> Option<Node> {
        if self.selection == Selection::Attributes { self.owner() } else { self.first() }
    }

    /// The nodes that a target means.
    fn matches(&self, target: &Target) -> Vec<Node> {
        match target {
            Target::Child(name) => self
                .owner()
                .map(|owner| self.select(owner, Selection::Named(name.clone())).items().collect())
                .unwrap_or_default(),
            Target::Attribute(name) => Vec::from_iter(
                self.attribute_owner()
                    .and_then(|owner| owner.attribute(|own| own.local == *name && self.filter.passes(own))),
            ),
            Target::Index(index) if self.selection == Selection::Node => {
                Vec::from_iter(self.first().filter(|_| *index == 0))
            }
            Target::Index(index) => Vec::from_iter(self.items().nth(*index)),
            Target::Next => Vec::new(),
        }
    }

    /// Adds an element in its parent's namespace.
    fn add_element(parent: &Node, local: &str) -> Option<Node> {
        let name = Name { local: local.into(), ..parent.data().name.clone() };
        let element =
            parent.is_element().then(|| Node::new(Kind::Element, name, String::new(), parent.document().as_ref()))?;
        parent.insert(&element, None);
        Some(element)
    }

    /// Makes what a target means, and the element that the view stands for if there is none.
    fn create(&self, target: &Target) -> Option<Node> {
        let named = if let Selection::Named(name) = &self.selection { Some(name) } else { None };
        let another = || View::add_element(&self.base.node, named?);
        match target {
            Target::Child(name) => View::add_element(&self.owner().or_else(another)?, name),
            Target::Attribute(name) => Some(
                self.attribute_owner()
                    .or_else(another)
                    .filter(Node::is_element)?
                    .add_attribute(Name::plain(name), String::new()),
            ),
            Target::Index(_) | Target::Next => another(),
        }
    }

    fn fetch(&self, vm: &mut Vm, class: ClassRef, target: Target, mode: Fetch) -> Result<Value> {
        let found = self.matches(&target).into_iter().next();
        let view = match (mode, target, found) {
            (Fetch::Isset, _, found) => return Ok(found.is_some().into()),
            (Fetch::Empty, _, found) => {
                let is_empty = |node: Node| {
                    node.children().all(|child| child.is_text()) && matches!(own_text(&node).as_str(), "" | "0")
                };
                return Ok(found.is_none_or(is_empty).into());
            }
            (Fetch::Quiet, _, None) => None,
            (_, Target::Child(name), _) => self.owner().map(|owner| self.select(owner, Selection::Named(name))),
            (_, _, found) => found.map(|node| self.select(node, Selection::Node)),
        };
        Ok(as_fetched(view.map(|view| view.wrap(vm, class)).transpose()?.into(), mode))
    }

    fn write(&self, vm: &mut Vm, target: &Target, value: &Value) -> Result<()> {
        let role = if matches!(target, Target::Attribute(_)) { "attributes" } else { "properties" };
        if matches!(target, Target::Next) && self.selection == Selection::Attributes {
            return Err(Error::value_error("Cannot append to an attribute list"));
        }
        if value.as_array().is_some()
            || value.as_resource().is_some()
            || value.as_object().is_some_and(|object| object.state_cell::<State>().is_none())
        {
            return Err(Error::type_error(format!(
                "It's not possible to assign a complex type to {role}, {} given",
                vm.type_name(value)
            )));
        }
        if let Target::Child(name) | Target::Attribute(name) = target
            && name.is_empty()
        {
            return Err(Error::value_error(format!(
                "Cannot create {} with an empty name",
                if role == "attributes" { "attribute" } else { "element" }
            )));
        }
        let content = text(&vm.to_str(value)?);
        if let (&Target::Index(index), Selection::Named(name)) = (target, &self.selection)
            && let count = self.items().count()
            && index > count
        {
            vm.warning(format!("Cannot add element {name} number {index} when only {count} such elements exist"))?;
        }
        match &*self.matches(target) {
            [] => self
                .create(target)
                .ok_or_else(|| Error::value_error("Cannot create unnamed attribute"))?
                .set_text(content),
            [node] => node.set_text(content),
            _ => vm.raise(
                hathi_vm::Level::WARNING,
                "Cannot assign to an array of nodes (duplicate subnodes or attr detected)",
            )?,
        }
        Ok(())
    }
}

pub(super) fn access(vm: &mut Vm, object: &Object, member: Member, touch: Touch) -> Result<Value> {
    let (view, class) = (view_of(object)?, vm.class_of(object));
    let target = view.target(vm, member)?;
    match touch {
        Touch::Fetch(mode) => return view.fetch(vm, class, target, mode),
        Touch::Enter => {
            // What is missing is made: an element by the write that follows, and its parent here.
            let made = match target {
                Target::Child(_) if view.owner().is_none() => view.create(&Target::Next).and(None),
                Target::Index(_) | Target::Next if view.matches(&target).is_empty() => view.create(&target),
                _ => None,
            };
            return match made {
                Some(element) => view.select(element, Selection::Node).wrap(vm, class).map(Value::from),
                None => view.fetch(vm, class, target, Fetch::Read),
            };
        }
        Touch::Write(value) => view.write(vm, &target, value)?,
        Touch::Unset => view.matches(&target).iter().for_each(Node::detach),
    }
    view.bind(object);
    Ok(Value::NULL)
}

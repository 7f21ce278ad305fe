//! An element as an array: what casts, `var_dump` and `json_encode` see.

use hathi_vm::prelude::{Array, ClassRef, Key, Result, Str, Value, Vm};

use super::{Selection, View, own_text};
use crate::tree::{Kind, Node};

fn is_blank(node: &Node) -> bool {
    node.is_text() && node.data().value.trim_ascii().is_empty()
}

impl View {
    /// A child as its text if it starts with some, and else as an object.
    fn child_value(&self, vm: &mut Vm, class: ClassRef, child: Node) -> Result<Value> {
        if child.first_child().is_some_and(|first| first.kind() == Kind::Text && !is_blank(&first)) {
            return Ok(own_text(&child).into());
        }
        self.select(child, Selection::Node).wrap(vm, class).map(Value::from)
    }

    pub(super) fn listing(&self, vm: &mut Vm, class: ClassRef) -> Result<Array> {
        let mut listing = Array::new();
        let Some(node) = self.owner() else { return Ok(listing) };
        if self.selection != Selection::Children {
            let attributes = self.select(node.clone(), Selection::Attributes);
            let attributes: Array = attributes
                .items()
                .map(|attribute| (key(&attribute.data().name.local), Value::from(attribute.text())))
                .collect();
            listing.extend((!attributes.is_empty()).then_some(("@attributes", attributes)));
        }
        let has_only_text = node.first_child().is_some_and(|first| first.is_text() && first.next().is_none());
        match self.selection {
            Selection::Attributes => {}
            _ if node.kind() == Kind::Attribute => drop(listing.push(node.text())),
            Selection::Named(_) if has_only_text && self.items().nth(1).is_some() => {
                for item in self.items() {
                    listing.push(self.child_value(vm, class, item)?);
                }
            }
            Selection::Node | Selection::Named(_) if has_only_text => {
                node.first_child()
                    .filter(|text| text.kind() == Kind::Text && !is_blank(text))
                    .map(|text| listing.push(text.text()));
            }
            _ => self.list_children(vm, class, &node, &mut listing)?,
        }
        Ok(listing)
    }

    /// Children that share a name become a list.
    fn list_children(&self, vm: &mut Vm, class: ClassRef, parent: &Node, listing: &mut Array) -> Result<()> {
        for child in parent.children() {
            let name = match child.kind() {
                Kind::Element if !self.filter.passes(&child.data().name) => continue,
                Kind::Element | Kind::Instruction | Kind::EntityReference => key(&child.data().name.local),
                Kind::Comment => key("comment"),
                _ => continue,
            };
            let value = self.child_value(vm, class, child)?;
            if !listing.add(&name, value.clone()) {
                listing.update(name, |earlier| {
                    let taken = earlier.take();
                    let mut list = if taken.as_array().is_some() {
                        taken.into_array().unwrap_or_default()
                    } else {
                        Array::from_iter([taken])
                    };
                    list.push(value);
                    *earlier = list.into();
                });
            }
        }
        Ok(())
    }
}

pub(super) fn key(name: &str) -> Key {
    Key::normalized(Str::new(name.as_bytes()))
}

//! One cell, and what it holds.

use std::mem::ManuallyDrop;

use crate::cell::{CellPtr, Kind};
use crate::table::{Table, heap_local, new_table};
use crate::{Array, Block, KeyRef, Object, Ref, Resource, Str, Tag, Tracer, Value, alloc, weak};

/// A counted cell. Literals and interned strings are none.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node(pub(crate) CellPtr);

/// How a cell holds something.
#[derive(Clone, Copy)]
pub enum Link<'a> {
    Element(KeyRef<'a>),
    /// As the key of an element.
    Key,
    /// In an object's declared slot.
    Slot(u32),
    /// As the array of an object's dynamic properties.
    Properties,
    /// As a reference's value.
    Content,
    /// In this field of native state.
    Field(&'static str),
    /// As a weak map's value for this key.
    WeakEntry(&'a Object),
}

/// What is held. Native state reports only cells.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    Value(&'a Value),
    Node(Node),
}

impl Target<'_> {
    #[inline]
    pub fn node(self) -> Option<Node> {
        match self {
            Target::Value(value) => Node::of(value),
            Target::Node(node) => Some(node),
        }
    }
}

impl Node {
    #[inline]
    pub fn of(value: &Value) -> Option<Node> {
        value.counted_cell().map(Node)
    }

    pub fn of_block(block: &Block) -> Node {
        Node(block.cell())
    }

    /// What the cell adds to [`memory::usage`](crate::memory::usage).
    #[inline]
    pub fn size(self) -> usize {
        alloc::charge_of(self.0)
    }

    pub fn holders(self) -> u32 {
        self.0.holders()
    }

    pub fn address(self) -> usize {
        self.0.address().addr()
    }

    pub fn is_block(self) -> bool {
        self.0.kind == Kind::Block
    }

    pub fn is_container(self) -> bool {
        self.0.kind.is_container()
    }

    /// The cell as a value, unless it is a [`Block`] or is in the middle of being freed.
    #[inline]
    pub fn value(self) -> Option<ManuallyDrop<Value>> {
        let tag = match self.0.kind {
            _ if self.holders() == 0 => return None,
            Kind::Free | Kind::Block => return None,
            Kind::Str => Tag::Str,
            Kind::Array => Tag::Array,
            Kind::Object => Tag::Object,
            Kind::Ref => Tag::Ref,
            Kind::Resource => Tag::Resource,
        };
        // SAFETY: the cell is of this kind, and the value is never dropped.
        Some(ManuallyDrop::new(unsafe { Value::from_raw(self.address() as u64, tag) }))
    }

    /// Shows all that the cell holds.
    #[inline]
    pub fn for_each_link(self, mut visit: impl FnMut(Link<'_>, Target<'_>)) {
        let cell = self.0;
        // SAFETY: each arm has tested the kind, and nothing is written meanwhile.
        unsafe {
            match cell.kind {
                _ if self.holders() == 0 => {}
                Kind::Array => for_each_element(Array::lend(&cell), visit),
                Kind::Ref => visit(Link::Content, Target::Value(&(*Ref::slot_of(cell)).peek())),
                Kind::Object => for_each_member(Object::lend(&cell), visit),
                Kind::Resource => Resource::lend(&cell)
                    .trace_edges(&mut Tracer::naming(&mut |field, node| visit(Link::Field(field), Target::Node(node)))),
                Kind::Free | Kind::Str | Kind::Block => {}
            }
        }
    }
}

#[inline]
fn for_each_element(array: &Array, mut visit: impl FnMut(Link<'_>, Target<'_>)) {
    let mut next = 0;
    while let Some((position, value)) = array.next_value(next) {
        next = position + 1;
        let Some(key) = array.key_at(position) else { continue };
        visit(Link::Element(key), Target::Value(&value));
        if let KeyRef::Str(key) = key
            && let Some(node) = Node::of(&key.as_value())
        {
            visit(Link::Key, Target::Node(node));
        }
    }
}

#[inline]
fn for_each_member(object: &Object, mut visit: impl FnMut(Link<'_>, Target<'_>)) {
    let class = object.class_id().registered();
    for slot in 0..class.all_slots as u32 {
        let link = if (slot as usize) < class.layout.typed.len() { Link::Slot(slot) } else { Link::Properties };
        // SAFETY: the class has that slot.
        let value = unsafe { object.peek_unchecked(slot) };
        visit(link, Target::Value(&value));
    }
    if object.has_attachments(class) {
        // The side table comes first, before any field has been named.
        object.trace_attachments(&mut Tracer::naming(&mut |field, node| {
            let is_properties = field.is_empty() && object.side_properties() == Some(node.0);
            visit(if is_properties { Link::Properties } else { Link::Field(field) }, Target::Node(node));
        }));
    }
    weak::for_each_entry(object, |key, value| visit(Link::WeakEntry(key), Target::Value(value)));
}

heap_local! {
    /// The addresses of the strings that were interned only because data had them as keys.
    static DATA_KEYS: Table<usize, ()> = new_table();
}

pub(crate) fn intern_data_key(key: &Str) -> Str {
    if Str::find_interned(key).is_none() {
        DATA_KEYS.with(|keys| keys.borrow_mut().insert(key.interned().address(), ()));
    }
    key.interned()
}

/// Whether a string is written in the program's source, and so tells nothing of its data.
pub fn is_literal(string: &Str) -> bool {
    !string.as_value().is_counted() && !DATA_KEYS.with(|keys| keys.borrow().contains_key(&string.address()))
}

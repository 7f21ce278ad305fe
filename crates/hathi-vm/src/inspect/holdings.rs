//! What a cell holds, under the names that the program knows.

use std::fmt;

use hathi_heap::survey::{Link, Node, Target, is_literal};
use hathi_heap::{Array, IntoKey, KeyRef, Object, Str, Value};

use super::frames::has_state;
use super::{FrameView, StackView, Variable};
use crate::classes::Closure;
use crate::{ClassRef, Vm};

/// How something is held.
#[derive(Clone, Copy)]
pub enum Label<'a> {
    /// An array's element, or a dynamic property.
    Element(KeyRef<'a>),
    Property(&'a Str),
    /// A variable of any kind, or a root.
    Named(fmt::Arguments<'a>),
    /// A part of the holder that no program can name.
    Internal(&'static str),
    /// An array that only stores the holder's variables or properties. Its elements are shown as the holder's own.
    Table,
}

pub type Visitor<'a> = &'a mut dyn FnMut(Label<'_>, Target<'_>);

/// Shows the elements of an array of variables through `show`, unless the array is shared.
pub(super) fn for_each_in_table(table: Node, visit: Visitor, show: impl Fn(KeyRef<'_>, Target<'_>, Visitor)) {
    if table.holders() > 1 {
        return visit(Label::Internal("table"), Target::Node(table));
    }
    visit(Label::Table, Target::Node(table));
    table.for_each_link(|link, target| match link {
        Link::Element(key) => show(key, target, visit),
        _ => visit(Label::Internal("key"), target),
    });
}

/// As [`for_each_in_table`], for variables that are stored by position. Each name comes after `prefix`.
pub(super) fn for_each_by_position<'a>(
    table: &Array,
    prefix: fmt::Arguments<'_>,
    name: impl Fn(usize) -> Option<&'a Str>,
    visit: Visitor,
) {
    let Some(table) = Node::of(&table.as_value()) else { return };
    for_each_in_table(table, visit, |key, target, visit| {
        match if let KeyRef::Int(at) = key { name(at as usize) } else { None } {
            Some(name) => visit(Label::Named(format_args!("{prefix}${name}")), target),
            None => visit(Label::Internal("variable"), target),
        }
    });
}

/// As [`for_each_in_table`], for variables that are stored by name. A name that comes from data is left out.
pub(super) fn for_each_by_name(table: &Value, prefix: fmt::Arguments<'_>, visit: Visitor) {
    let Some(table) = Node::of(table) else { return };
    for_each_in_table(table, visit, |key, target, visit| match key {
        KeyRef::Str(name) if is_literal(name) => visit(Label::Named(format_args!("{prefix}${name}")), target),
        _ => visit(Label::Named(format_args!("{prefix}${{…}}")), target),
    });
}

/// Shows a frame's variables, each name after `prefix`.
pub(super) fn for_each_in_frame(frame: FrameView<'_>, prefix: fmt::Arguments<'_>, visit: Visitor) {
    frame.for_each_value(&mut |variable, value| match variable {
        Variable::Table => for_each_by_name(value, prefix, visit),
        _ => visit(Label::Named(format_args!("{prefix}{variable}")), Target::Value(value)),
    });
}

fn for_each_in_stack(stack: StackView<'_>, visit: Visitor) {
    stack.block().inspect(|&block| visit(Label::Internal("stack"), Target::Node(block)));
    stack.frames().for_each(|frame| for_each_in_frame(frame, format_args!("{frame}(): "), visit));
}

impl Vm {
    /// `None` for garbage that an earlier VM left on this thread.
    pub fn class_if_own(&self, object: &Object) -> Option<ClassRef> {
        *self.symbols.by_id.get(object.class_id().index())?
    }

    /// Shows all that a cell holds.
    pub fn for_each_held(&self, node: Node, visit: Visitor) {
        match node.value().as_deref().and_then(Value::as_object) {
            Some(object) => self.for_each_member(node, object, visit),
            None => node.for_each_link(|link, target| visit(plain_label(link), target)),
        }
    }

    fn for_each_member(&self, node: Node, object: &Object, visit: Visitor) {
        let class = self.class_if_own(object);
        let is_closure = has_state::<Closure>(object);
        let has_stack = self.with_stack_of(object, |stack| for_each_in_stack(stack, visit)).is_some();
        node.for_each_link(|link, target| match (link, class) {
            (Link::Slot(slot), Some(class)) => visit(Label::Property(&class.slots[slot as usize].name), target),
            (Link::Properties, _) => for_each_dynamic_property(target, visit),
            (Link::WeakEntry(key), _) => {
                let class = self.class_if_own(key).map(|class| class.to_string()).unwrap_or_default();
                visit(Label::Named(format_args!("value for {class}")), target);
            }
            (Link::Field("stack"), _) if has_stack => {}
            (Link::Field("captured" | "statics"), _) if is_closure => {}
            (Link::Field("call"), _) if is_closure => visit(Label::Named(format_args!("$this")), target),
            _ => visit(plain_label(link), target),
        });
        if is_closure {
            let state = object.state::<Closure>();
            let decl = state.call.function.as_ref().map(|function| &function.decl);
            let captured = |at: usize| decl?.code.locals.get(decl?.captures.get(at)?.inner.0 as usize);
            for_each_by_position(&state.captured, format_args!("use "), captured, visit);
            for_each_by_position(&state.statics, format_args!("static "), |at| decl?.code.statics.get(at), visit);
        }
    }
}

fn for_each_dynamic_property(table: Target<'_>, visit: Visitor) {
    if let Some(table) = table.node() {
        for_each_in_table(table, visit, |key, target, visit| visit(Label::Element(key), target));
    } else if let Target::Value(literal) = table {
        for (key, value) in literal.as_array().into_iter().flat_map(Array::iter) {
            visit(Label::Element(key.key_ref()), Target::Value(&value));
        }
    }
}

fn plain_label(link: Link<'_>) -> Label<'_> {
    match link {
        Link::Element(key) => Label::Element(key),
        Link::Key => Label::Internal("key"),
        Link::Content => Label::Internal("value"),
        Link::Field(name) if !name.is_empty() => Label::Internal(name),
        _ => Label::Internal("state"),
    }
}

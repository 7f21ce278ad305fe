//! `Hathi\inspect`: how one value is stored.

use hashbrown::{HashMap, HashSet};
use hathi_vm::hathi_heap::survey::Node;
use hathi_vm::prelude::*;

/// Visits the edges of each cell that `start` reaches through edges for which `follow` holds.
fn walk(start: impl IntoIterator<Item = Node>, mut follow: impl FnMut(Node) -> bool) {
    let mut waiting: Vec<_> = start.into_iter().collect();
    while let Some(node) = waiting.pop() {
        node.for_each_link(|_, target| waiting.extend(target.node().filter(|&node| follow(node))));
    }
}

/// The bytes of the cell, and of all that is held only by way of it.
fn retained_bytes(start: Node) -> usize {
    let mut tallies = HashMap::new();
    walk([start], |node| {
        let tally = tallies.entry(node).or_insert(0);
        *tally += 1;
        *tally == 1 && node != start
    });
    tallies.remove(&start);
    let mut held_elsewhere: HashSet<Node> =
        tallies.iter().filter(|&(node, &tally)| node.holders() > tally).map(|(&node, _)| node).collect();
    walk(held_elsewhere.clone(), |node| node != start && held_elsewhere.insert(node));
    start.size() + tallies.keys().filter(|node| !held_elsewhere.contains(*node)).map(|node| node.size()).sum::<usize>()
}

pub(crate) fn layout(value: &Value) -> &'static str {
    match value.view() {
        View::Array(array) if array.has_list_layout() => "list",
        View::Array(array) if array.shape().is_some() => "record",
        View::Array(_) => "map",
        View::Str(_) => "bytes",
        View::Object(_) => "slots",
        View::Resource(_) => "native",
        _ => "inline",
    }
}

/// How a value is kept: its type, its layout, its size and how many hold it.
#[php_function(name = "Hathi\\inspect")]
fn inspect(vm: &mut Vm, value: &Value) -> Array {
    let variable = vm.running_frames().nth(1).and_then(|caller| caller.passed_variable());
    let is_reference =
        variable.is_some_and(|variable| variable.as_reference().is_some() && variable.holders() > Some(1));
    let node = Node::of(value);
    // The argument is one of the holders.
    let count = node.map(|node| i64::from(node.holders()) - 1);
    let is_literal = node.is_none() && (value.tag().is_str() || value.tag().is_array());
    Array::from_iter([
        ("type", Value::from(vm.type_name(value))),
        ("count", count.into()),
        ("reference", is_reference.into()),
        ("shared", (is_literal || count > Some(1)).into()),
        ("layout", layout(value).into()),
        ("own_bytes", node.map_or(0, Node::size).into()),
        ("retained_bytes", node.map_or(0, retained_bytes).into()),
    ])
}

php_exports! { functions: inspect; }

//! The tree of owners, cut down to what a picture can show.

use serde::Serialize;

use crate::format::NodeType;
use crate::snapshot::{NodeIndex, ROOT};
use crate::{Owners, classes, paths};

/// A cell gets a tile of its own if it holds one part in this many of the heap.
const PARTS: u64 = 400;
const MOST_BRANCHES: usize = 12;
const MOST_CLASSES: usize = 8;
const DEEPEST: usize = 8;

/// A holder, with tiles inside it; or, with none, all the remaining cells of one class below a holder.
#[derive(Serialize)]
pub struct Tile {
    label: String,
    path: String,
    class: String,
    bytes: u64,
    count: u64,
    tiles: Vec<Tile>,
}

fn holder(owners: &Owners<'_>, node: NodeIndex, depth: usize) -> Tile {
    let snapshot = owners.snapshot;
    let is_shown = |&node: &NodeIndex| depth < DEEPEST && owners.bytes(node) > owners.bytes(ROOT) / PARTS;
    let mut branches: Vec<_> = owners.owned(node).map(|edge| edge.to).filter(is_shown).collect();
    // The many like elements of an array read better as a count.
    if branches.len() > MOST_BRANCHES && snapshot.node(node).kind == NodeType::Array {
        branches.retain(|&branch| owners.bytes(branch) > owners.bytes(node) / MOST_BRANCHES as u64);
    }
    let path = owners.path(node);
    let leaf = |class: String, count: i64, bytes: i64| Tile {
        label: class.clone(),
        path: path.clone(),
        class,
        bytes: bytes as u64,
        count: count as u64,
        tiles: Vec::new(),
    };
    let mut rest = classes::tally(snapshot, owners.subtree(node, &branches)).into_iter();
    let mut tiles: Vec<_> =
        rest.by_ref().take(MOST_CLASSES).map(|tally| leaf(tally.class, tally.count, tally.own_bytes)).collect();
    let others = rest.map(|tally| (tally.count, tally.own_bytes)).reduce(|a, b| (a.0 + b.0, a.1 + b.1));
    tiles.extend(others.map(|(count, bytes)| leaf("other classes".into(), count, bytes)));
    tiles.extend(branches.iter().map(|&branch| holder(owners, branch, depth + 1)));
    tiles.sort_by_key(|tile| std::cmp::Reverse(tile.bytes));
    let is_group = snapshot.node(node).kind == NodeType::Synthetic;
    let step = owners.owner(node).filter(|_| !is_group).map(|(owner, edge)| paths::step(snapshot, owner, edge));
    Tile {
        label: step.unwrap_or_else(|| path.clone()),
        path,
        class: if is_group { "" } else { snapshot.class_name(node) }.into(),
        bytes: owners.bytes(node),
        count: tiles.iter().map(|tile| tile.count).sum(),
        tiles,
    }
}

pub(crate) fn of(owners: &Owners<'_>) -> Tile {
    holder(owners, ROOT, 0)
}

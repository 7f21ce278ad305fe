//! Cells counted by class, or by type for those that are not objects.

use hashbrown::HashMap;
use serde::Serialize;

use crate::format::NodeType;
use crate::snapshot::NodeIndex;
use crate::{Dominators, Snapshot};

/// Some cells of one class, or the difference between two such counts.
#[derive(Serialize)]
pub struct Tally {
    pub class: String,
    pub count: i64,
    pub own_bytes: i64,
}

#[derive(Serialize)]
pub struct ClassRow {
    #[serde(skip)]
    pub(crate) key: usize,
    #[serde(flatten)]
    pub tally: Tally,
    /// The bytes that one of its cells dominates, each counted once.
    pub retained_bytes: u64,
}

/// Largest first.
pub(crate) fn tally(snapshot: &Snapshot, nodes: impl Iterator<Item = NodeIndex>) -> Vec<Tally> {
    let mut sums: HashMap<usize, Tally> = HashMap::new();
    for node in nodes.filter(|&node| snapshot.node(node).kind != NodeType::Synthetic) {
        let empty = || Tally { class: snapshot.class_name(node).into(), count: 0, own_bytes: 0 };
        let sum = sums.entry(snapshot.class_key(node)).or_insert_with(empty);
        sum.count += 1;
        sum.own_bytes += snapshot.node(node).size as i64;
    }
    sorted(sums.into_values())
}

fn sorted(tallies: impl Iterator<Item = Tally>) -> Vec<Tally> {
    let mut tallies: Vec<_> = tallies.collect();
    tallies.sort_unstable_by(|a, b| (b.own_bytes, &a.class).cmp(&(a.own_bytes, &b.class)));
    tallies
}

/// What has changed, most growth first.
pub(crate) fn difference(before: Vec<Tally>, after: Vec<Tally>) -> Vec<Tally> {
    let mut sums: HashMap<String, (i64, i64)> = HashMap::new();
    for (sign, tallies) in [(-1, before), (1, after)] {
        for tally in tallies {
            let (count, bytes) = sums.entry(tally.class).or_default();
            (*count, *bytes) = (*count + sign * tally.count, *bytes + sign * tally.own_bytes);
        }
    }
    sorted(sums.into_iter().filter(|(_, sum)| *sum != (0, 0)).map(|(class, (count, own_bytes))| Tally {
        class,
        count,
        own_bytes,
    }))
}

/// Most retained first.
pub(crate) fn table(snapshot: &Snapshot, dominators: &Dominators) -> Vec<ClassRow> {
    // With each row, where the nodes that it has counted as retained end.
    let mut rows: HashMap<usize, (ClassRow, usize)> = HashMap::new();
    for (place, (node, dominated)) in dominators.preorder().into_iter().enumerate() {
        if snapshot.node(node).kind == NodeType::Synthetic {
            continue;
        }
        let (row, counted_to) = rows.entry(snapshot.class_key(node)).or_insert_with_key(|&key| {
            let tally = Tally { class: snapshot.class_name(node).into(), count: 0, own_bytes: 0 };
            (ClassRow { key, tally, retained_bytes: 0 }, 0)
        });
        row.tally.count += 1;
        row.tally.own_bytes += snapshot.node(node).size as i64;
        if place >= *counted_to {
            row.retained_bytes += dominators.retained(node);
            *counted_to = place + 1 + dominated as usize;
        }
    }
    let mut rows: Vec<_> = rows.into_values().map(|(row, _)| row).collect();
    rows.sort_unstable_by(|a, b| (b.retained_bytes, &a.tally.class).cmp(&(a.retained_bytes, &b.tally.class)));
    rows
}

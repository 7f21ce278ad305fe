//! The places where memory gathers, or has grown since an earlier snapshot.
//!
//! From each root the search follows a container down for as long as it has at least a quarter of its owner's
//! weight. It stops where the weight spreads out, which is at the array or the list that collects. Without an
//! earlier snapshot a node's weight is the bytes below it; with one, less the bytes below its counterpart there.

use hashbrown::HashMap;
use serde::Serialize;

use crate::classes::{self, Tally};
use crate::format::{self, EdgeType, NodeType};
use crate::snapshot::{Edge, NodeIndex, ROOT};
use crate::{Owners, Snapshot};

/// A branch is followed if it has one part in this many of its owner's weight.
const PARTS: i64 = 4;
const DEEPEST: usize = 32;
/// How many classes are listed for each holder.
const MOST_CONTENTS: usize = 4;

#[derive(Serialize)]
pub struct Holder {
    pub path: String,
    pub class: String,
    /// Without what is listed under a longer path.
    pub bytes: i64,
    pub contents: Vec<Tally>,
}

/// A node, with its counterpart in the earlier snapshot.
#[derive(Clone, Copy)]
struct Pair(NodeIndex, Option<NodeIndex>);

struct Found {
    pair: Pair,
    bytes: i64,
    branches: Vec<Pair>,
}

struct Earlier<'a> {
    owners: &'a Owners<'a>,
    /// Sorted.
    ids: Vec<(u64, NodeIndex)>,
}

struct Search<'a> {
    owners: &'a Owners<'a>,
    earlier: Option<Earlier<'a>>,
    found: Vec<Found>,
}

/// What names an edge in any snapshot, unless its key is hidden.
fn label(snapshot: &Snapshot, edge: Edge) -> Option<(EdgeType, u32, &str)> {
    match edge.kind {
        EdgeType::Element => Some((edge.kind, edge.name, "")),
        _ => Some((edge.kind, 0, snapshot.string(edge.name))).filter(|label| label.2 != format::HIDDEN_KEY),
    }
}

impl Search<'_> {
    fn weight(&self, Pair(node, counterpart): Pair) -> i64 {
        let before = self.earlier.as_ref().zip(counterpart).map_or(0, |(earlier, node)| earlier.owners.bytes(node));
        self.owners.bytes(node) as i64 - before as i64
    }

    /// The nodes below a pair that weigh at least `least`. A counterpart is the same cell, or else what was held
    /// under the same name: an array that grows moves to a new cell.
    fn branches(&self, Pair(node, counterpart): Pair, least: i64) -> Vec<Pair> {
        let snapshot = self.owners.snapshot;
        let edges: Vec<_> = self.owners.owned(node).filter(|edge| self.owners.bytes(edge.to) as i64 >= least).collect();
        let Some(Earlier { owners: before, ids }) = &self.earlier else {
            return edges.iter().map(|edge| Pair(edge.to, None)).collect();
        };
        let mut by_label: HashMap<_, _> =
            edges.iter().filter_map(|&edge| Some((label(snapshot, edge)?, None))).collect();
        for &edge in counterpart.map_or(&[][..], |node| before.snapshot.edges(node)) {
            if let Some(found) = label(before.snapshot, edge).and_then(|label| by_label.get_mut(&label)) {
                *found = Some(edge.to);
            }
        }
        let pair = |&edge: &Edge| {
            let same = ids.binary_search_by_key(&snapshot.node(edge.to).id, |&(id, _)| id).ok().map(|at| ids[at].1);
            Pair(edge.to, same.or_else(|| by_label[&label(snapshot, edge)?]))
        };
        edges.iter().map(pair).filter(|&pair| self.weight(pair) >= least).collect()
    }

    /// `classes` are those of the objects on the way here: the search does not go round a list or down a tree.
    fn descend(&mut self, pair: Pair, depth: usize, classes: &mut Vec<usize>) {
        let (snapshot, weight) = (self.owners.snapshot, self.weight(pair));
        let (known, is_object) = (classes.len(), snapshot.node(pair.0).kind == NodeType::Object);
        classes.extend(is_object.then(|| snapshot.class_key(pair.0)));
        let mut branches = if depth < DEEPEST { self.branches(pair, weight / PARTS + 1) } else { Vec::new() };
        // Many new branches that each outweigh the growth have replaced others.
        if branches.len() >= PARTS as usize {
            branches.retain(|branch| branch.1.is_some());
        }
        branches
            .retain(|&Pair(node, _)| !snapshot.edges(node).is_empty() || snapshot.node(node).kind == NodeType::Array);
        branches.retain(|&Pair(node, _)| !classes.contains(&snapshot.class_key(node)));
        branches.iter().for_each(|&branch| self.descend(branch, depth + 1, classes));
        classes.truncate(known);
        let bytes = weight - branches.iter().map(|&branch| self.weight(branch)).sum::<i64>();
        self.found.push(Found { pair, bytes, branches });
    }

    fn describe(&self, Found { pair: Pair(node, counterpart), bytes, branches }: &Found) -> Holder {
        let tally =
            |owners: &Owners, node, except: Vec<_>| classes::tally(owners.snapshot, owners.subtree(node, &except));
        let now = tally(self.owners, *node, branches.iter().map(|branch| branch.0).collect());
        let before = self.earlier.as_ref().zip(*counterpart).map(|(earlier, node)| {
            tally(earlier.owners, node, branches.iter().filter_map(|branch| branch.1).collect())
        });
        let mut contents = classes::difference(before.unwrap_or_default(), now);
        let has_more_cells = contents.iter().any(|tally| tally.count > 0);
        contents.retain(|tally| if has_more_cells { tally.count > 0 } else { tally.own_bytes > 0 });
        contents.truncate(MOST_CONTENTS);
        let snapshot = self.owners.snapshot;
        let class = if snapshot.node(*node).kind == NodeType::Synthetic { "" } else { snapshot.class_name(*node) };
        Holder { path: self.owners.path(*node), class: class.into(), bytes: *bytes, contents }
    }
}

/// Heaviest first, down to a thousandth of the first.
pub(crate) fn find<'a>(owners: &'a Owners<'a>, earlier: Option<&'a Owners<'a>>, most: usize) -> Vec<Holder> {
    let earlier = earlier.map(|owners| {
        let mut ids: Vec<_> = owners.snapshot.nodes.iter().map(|node| node.id).zip(0..).collect();
        ids.sort_unstable();
        Earlier { owners, ids }
    });
    let mut search = Search { owners, earlier, found: Vec::new() };
    for group in search.branches(Pair(ROOT, Some(ROOT)), i64::MIN) {
        let is_whole = [format::RUNTIME, format::GARBAGE].contains(&owners.snapshot.class_name(group.0));
        let starts = if is_whole { vec![group] } else { search.branches(group, 1) };
        for start in starts {
            if search.weight(start) > 0 {
                search.descend(start, 0, &mut Vec::new());
            }
        }
    }
    search.found.sort_by_key(|found| std::cmp::Reverse(found.bytes));
    let least = search.found.first().map_or(0, |first| first.bytes / 1000).max(0);
    search.found.iter().take(most).take_while(|found| found.bytes > least).map(|found| search.describe(found)).collect()
}

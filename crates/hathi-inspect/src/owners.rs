//! One path from a root to each cell.
//!
//! It is the shortest from the roots that last: statics, globals, constants and handlers. What those do not reach
//! goes to the call stack, outermost variable first, and then to the runtime and to uncollected cycles. So a method
//! that happens to be running does not take a cache away from the variable that keeps it.

use crate::format;
use crate::snapshot::{Edge, NodeIndex, ROOT, Snapshot};

const NONE: u32 = u32::MAX;

pub struct Owners<'a> {
    pub snapshot: &'a Snapshot,
    /// Each node comes after its owner.
    pub(crate) order: Vec<NodeIndex>,
    /// Each node's owner, and the index of the edge from it.
    links: Vec<(NodeIndex, u32)>,
    bytes: Vec<u64>,
}

impl<'a> Owners<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Owners<'a> {
        let mut links = vec![(NONE, NONE); snapshot.nodes.len()];
        links[ROOT as usize] = (ROOT, NONE);
        let mut owners =
            Owners { snapshot, order: vec![ROOT], links, bytes: snapshot.nodes.iter().map(|node| node.size).collect() };
        snapshot.edge_range(ROOT).for_each(|edge| owners.claim(ROOT, edge));
        let groups = owners.order[1..].to_vec();
        let runtime = groups.iter().position(|&group| snapshot.class_name(group) == format::RUNTIME).unwrap_or(0);
        let (lasting, passing) = groups.split_at(runtime.saturating_sub(1));
        let edges_of = |&group: &NodeIndex| snapshot.edge_range(group).map(move |edge| (group, edge));
        owners.spread(lasting.iter().flat_map(edges_of));
        passing.iter().flat_map(edges_of).for_each(|root| owners.spread([root]));
        for &node in owners.order[1..].iter().rev() {
            owners.bytes[owners.links[node as usize].0 as usize] += owners.bytes[node as usize];
        }
        owners
    }

    #[inline]
    fn claim(&mut self, owner: NodeIndex, edge: u32) {
        let node = self.snapshot.edges[edge as usize].to;
        if self.links[node as usize].0 == NONE {
            self.links[node as usize] = (owner, edge);
            self.order.push(node);
        }
    }

    /// Claims, breadth first, all that these edges reach.
    fn spread(&mut self, roots: impl IntoIterator<Item = (NodeIndex, u32)>) {
        let mut next = self.order.len();
        roots.into_iter().for_each(|(group, edge)| self.claim(group, edge));
        while let Some(&node) = self.order.get(next) {
            self.snapshot.edge_range(node).for_each(|edge| self.claim(node, edge));
            next += 1;
        }
    }

    /// A node's owner, and the edge from it.
    #[inline]
    pub(crate) fn owner(&self, node: NodeIndex) -> Option<(NodeIndex, Edge)> {
        let (owner, edge) = self.links[node as usize];
        Some((owner, *self.snapshot.edges.get(edge as usize)?))
    }

    /// The edges to the nodes that this one owns.
    #[inline]
    pub(crate) fn owned(&self, node: NodeIndex) -> impl Iterator<Item = Edge> {
        let edges = self.snapshot.edge_range(node).zip(self.snapshot.edges(node));
        edges.filter(|(index, edge)| self.links[edge.to as usize].1 == *index).map(|(_, &edge)| edge)
    }

    /// The bytes of a node, and of all below it.
    #[inline]
    pub(crate) fn bytes(&self, node: NodeIndex) -> u64 {
        self.bytes[node as usize]
    }

    /// A node and all below it, but for the branches that start at `except`.
    pub(crate) fn subtree(&self, node: NodeIndex, except: &[NodeIndex]) -> impl Iterator<Item = NodeIndex> {
        let mut waiting = vec![node];
        std::iter::from_fn(move || {
            let node = waiting.pop()?;
            waiting.extend(self.owned(node).map(|edge| edge.to).filter(|child| !except.contains(child)));
            Some(node)
        })
    }
}

//! Paths in PHP's notation, such as `App\Cache::$items['k']->owner`. What PHP cannot name is in braces.

use hashbrown::HashMap;
use serde::Serialize;

use crate::format::{self, EdgeType, NodeType};
use crate::snapshot::{Edge, NodeIndex, ROOT};
use crate::{Owners, Snapshot};

/// How many steps are shown at each end of a long path.
const STEPS_AT_EACH_END: usize = 12;
/// Paths that differ only after this many steps count as alike.
const DEEPEST_PATTERN: usize = 64;

/// The cells of one class that are held in the same way: by paths that differ only in keys and in repetition.
#[derive(Serialize)]
pub struct Way {
    /// The shortest of them.
    pub path: String,
    pub count: u64,
    pub own_bytes: u64,
}

pub(crate) fn step(snapshot: &Snapshot, owner: NodeIndex, edge: Edge) -> String {
    let name = || snapshot.string(edge.name);
    match (snapshot.node(owner).kind, edge.kind) {
        _ if owner == ROOT => String::new(),
        (NodeType::Synthetic, EdgeType::Element) => snapshot.class_name(owner).into(),
        (NodeType::Synthetic, _) => name().into(),
        (NodeType::Object, EdgeType::Element) => format!("->{{{}}}", edge.name),
        (_, EdgeType::Element) => format!("[{}]", edge.name),
        (NodeType::Object, EdgeType::Property) => format!("->{}", name()),
        (_, EdgeType::Property) if name() == format::HIDDEN_KEY => format!("[{}]", name()),
        (_, EdgeType::Property) => format!("['{}']", name().replace('\\', "\\\\").replace('\'', "\\'")),
        _ if snapshot.string(snapshot.node(owner).name) == format::REFERENCE => String::new(),
        _ => format!("{{{}}}", name()),
    }
}

/// The step as far as it tells patterns apart: the owner's class, and the edge unless it is a key.
type Step = (usize, Option<(EdgeType, u32)>);

impl Owners<'_> {
    pub(crate) fn path(&self, node: NodeIndex) -> String {
        let snapshot = self.snapshot;
        if snapshot.node(node).kind == NodeType::Synthetic {
            return snapshot.class_name(node).into();
        }
        let mut links: Vec<_> = std::iter::successors(self.owner(node), |&(owner, _)| self.owner(owner)).collect();
        links.reverse();
        let key = |&(owner, edge): &(NodeIndex, Edge)| (snapshot.node(owner).kind, edge.kind, edge.name);
        let runs: Vec<_> = links.chunk_by(|link, next| key(link) == key(next)).collect();
        let show = |run: &&[(NodeIndex, Edge)]| match run.len() {
            ..4 => run.iter().map(|&(owner, edge)| step(snapshot, owner, edge)).collect(),
            times => format!("({} ×{times})", step(snapshot, run[0].0, run[0].1)),
        };
        if runs.len() <= 2 * STEPS_AT_EACH_END + 1 {
            return runs.iter().map(show).collect();
        }
        let (start, end) = (&runs[..STEPS_AT_EACH_END], &runs[runs.len() - STEPS_AT_EACH_END..]);
        start.iter().map(show).chain([" … ".into()]).chain(end.iter().map(show)).collect()
    }

    /// For each node, a number that it shares with those whose paths are alike.
    fn patterns(&self) -> Vec<u32> {
        let snapshot = self.snapshot;
        let mut of_node = vec![0; snapshot.nodes.len()];
        let mut patterns: Vec<(u32, Step)> = vec![(0, (0, None))];
        let mut known: HashMap<(u32, Step), u32> = HashMap::new();
        for (node, (owner, edge)) in self.order.iter().filter_map(|&node| Some((node, self.owner(node)?))) {
            let kind = snapshot.node(owner).kind;
            let is_key = owner != ROOT && edge.kind == EdgeType::Element
                || kind == NodeType::Array && edge.kind == EdgeType::Property;
            let (above, step) =
                (of_node[owner as usize], (snapshot.class_key(owner), (!is_key).then_some((edge.kind, edge.name))));
            of_node[node as usize] = *known.entry((above, step)).or_insert_with(|| {
                let chain = || std::iter::successors(Some(above), |&at| (at != 0).then(|| patterns[at as usize].0));
                // Going through the same property again is the same way, in a list or a tree.
                let repeated = chain().find(|&at| kind == NodeType::Object && patterns[at as usize].1 == step);
                repeated.or(chain().nth(DEEPEST_PATTERN).map(|_| above)).unwrap_or_else(|| {
                    patterns.push((above, step));
                    patterns.len() as u32 - 1
                })
            });
        }
        of_node
    }

    /// For each of some classes, the commonest ways in which its cells are held.
    pub(crate) fn ways(&self, classes: &[usize], most: usize) -> Vec<Vec<Way>> {
        let (snapshot, patterns) = (self.snapshot, self.patterns());
        let mut found: HashMap<usize, HashMap<u32, (NodeIndex, u64, u64)>> =
            classes.iter().map(|&class| (class, HashMap::new())).collect();
        for &node in &self.order {
            if let Some(ways) = found.get_mut(&snapshot.class_key(node)) {
                let (_, count, bytes) = ways.entry(patterns[node as usize]).or_insert((node, 0, 0));
                (*count, *bytes) = (*count + 1, *bytes + snapshot.node(node).size);
            }
        }
        let list = |class| {
            let mut ways: Vec<_> = found[class].values().copied().collect();
            ways.sort_unstable_by_key(|&(first, _, bytes)| (std::cmp::Reverse(bytes), first));
            ways.into_iter()
                .take(most)
                .map(|(first, count, own_bytes)| Way { path: self.path(first), count, own_bytes })
                .collect()
        };
        classes.iter().map(list).collect()
    }
}

//! Which cell alone keeps each other one alive, by the Semi-NCA algorithm.
//!
//! All but the results is indexed by depth-first number, so a node's dominator always comes before it.

use crate::snapshot::{NodeIndex, ROOT, Snapshot};

const NONE: u32 = u32::MAX;

pub struct Dominators {
    /// The nodes that the root reaches, by number.
    order: Vec<NodeIndex>,
    numbers: Vec<u32>,
    dominators: Vec<u32>,
    retained: Vec<u64>,
}

/// The nodes in depth-first order, the number of each node, and the number of each one's parent.
fn search(snapshot: &Snapshot) -> (Vec<NodeIndex>, Vec<u32>, Vec<u32>) {
    let (mut order, mut numbers, mut parents) = (vec![ROOT], vec![NONE; snapshot.nodes.len()], vec![0]);
    numbers[ROOT as usize] = 0;
    let mut path = vec![(0, snapshot.edge_range(ROOT))];
    while let Some((number, edges)) = path.last_mut() {
        let Some(child) = edges.map(|edge| snapshot.edges[edge as usize].to).find(|&to| numbers[to as usize] == NONE)
        else {
            path.pop();
            continue;
        };
        numbers[child as usize] = order.len() as u32;
        parents.push(*number);
        path.push((order.len() as u32, snapshot.edge_range(child)));
        order.push(child);
    }
    (order, numbers, parents)
}

/// The edges that are not the search's own, as pairs of target and source, sorted.
fn other_edges(snapshot: &Snapshot, order: &[NodeIndex], numbers: &[u32], parents: &[u32]) -> Vec<(u32, u32)> {
    let pairs = (0..)
        .zip(order)
        .flat_map(|(from, &node)| snapshot.edges(node).iter().map(move |edge| (numbers[edge.to as usize], from)));
    let mut edges: Vec<_> = pairs.filter(|&(to, from)| parents[to as usize] != from).collect();
    edges.sort_unstable();
    edges
}

fn semidominators(parents: &[u32], mut edges: Vec<(u32, u32)>) -> Vec<u32> {
    // `least[n]` is the least semidominator from `n` up to, and not including, `ancestors[n]`.
    let (mut semi, mut least, mut ancestors) = (parents.to_vec(), parents.to_vec(), parents.to_vec());
    let mut path = Vec::new();
    for node in (1..parents.len() as u32).rev() {
        while let Some((_, from)) = edges.pop_if(|&mut (to, _)| to == node) {
            let mut top = from as usize;
            while top as u32 > node && ancestors[top] > node {
                path.push(top);
                top = ancestors[top] as usize;
            }
            while let Some(below) = path.pop() {
                (least[below], ancestors[below]) = (least[below].min(least[top]), ancestors[top]);
                top = below;
            }
            let candidate = if from > node { least[from as usize] } else { from };
            semi[node as usize] = semi[node as usize].min(candidate);
        }
        least[node as usize] = semi[node as usize];
    }
    semi
}

/// The nearest ancestor of each node's parent that is not below its semidominator. Each node also keeps a jump to
/// a farther ancestor, as in a skew-binary list, so that long chains take logarithmic time.
fn immediate_dominators(parents: Vec<u32>, semi: &[u32]) -> Vec<u32> {
    let (mut dominators, mut jumps) = (parents, vec![(0u32, 0u32); semi.len()]);
    for node in 1..semi.len() {
        let mut above = dominators[node];
        while above > semi[node] {
            let far = jumps[above as usize].0;
            above = if far > semi[node] { far } else { dominators[above as usize] };
        }
        dominators[node] = above;
        let (far, span) = jumps[above as usize];
        let (farther, next_span) = jumps[far as usize];
        jumps[node] = if span == next_span { (farther, 2 * span + 1) } else { (above, 1) };
    }
    dominators
}

impl Dominators {
    pub fn of(snapshot: &Snapshot) -> Dominators {
        let (order, numbers, parents) = search(snapshot);
        let semi = semidominators(&parents, other_edges(snapshot, &order, &numbers, &parents));
        let dominators = immediate_dominators(parents, &semi);
        let mut retained: Vec<_> = order.iter().map(|&node| snapshot.node(node).size).collect();
        for number in (1..order.len()).rev() {
            retained[dominators[number] as usize] += retained[number];
        }
        Dominators { order, numbers, dominators, retained }
    }

    /// The bytes that would be freed with a node, its own included.
    pub fn retained(&self, node: NodeIndex) -> u64 {
        self.retained.get(self.numbers[node as usize] as usize).copied().unwrap_or(0)
    }

    /// The nodes in an order in which each is followed by those that it dominates, with how many these are.
    pub(crate) fn preorder(&self) -> Vec<(NodeIndex, u32)> {
        let mut below = vec![0u32; self.order.len()];
        for number in (1..below.len()).rev() {
            below[self.dominators[number] as usize] += below[number] + 1;
        }
        let (mut listed, mut next_places) = (vec![(ROOT, below[0]); below.len()], vec![1u32; below.len()]);
        for number in 1..below.len() {
            let next = &mut next_places[self.dominators[number] as usize];
            let place = std::mem::replace(next, *next + below[number] + 1);
            (listed[place as usize], next_places[number]) = ((self.order[number], below[number]), place + 1);
        }
        listed
    }
}
